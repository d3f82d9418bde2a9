/* What changes for a caller who is not root. The lab is then a user namespace whose only user, root, is the caller. */
#pragma once

#include "model/probes.h"

/* Why this distribution keeps ordinary users from making user namespaces, and how to mend it; or NULL. */
const char *userns_restriction(void);
/* For runners on the host's kernel: why this probe would be stopped by the caller's lack of privilege, whatever the
 * sandbox allows; or NULL, as always for root. probe may be NULL. */
const char *held_by_accident(const struct probe_info *probe);
