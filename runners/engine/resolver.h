/* An engine forwards a container's lookups to a resolver on the host's loopback from the host's own namespace, past
 * whatever confines the container. So a private engine's lab has such a resolver when the machine does. */
#pragma once

#include "runners/runtime.h"

/* On the machine: sets local_resolver in the runtime's settings and details. */
void resolver_find(struct runtime *runtime);
/* In the lab: names STUB_RESOLVER, as systemd-resolved would. */
int resolver_mirror(struct error *err);
