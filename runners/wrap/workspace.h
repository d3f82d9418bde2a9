/* The launcher's working folder in the lab, shaped from the names in the caller's, so that a launcher finds there the
 * hooks that it means to protect, and no others. */
#pragma once

#include "runners/lab/context.h"

/* On the machine: leaves "hooks" and "existing_hooks" in the runtime's settings. */
void workspace_survey(struct runtime *runtime, const struct strings *files);
/* In the lab. */
int workspace_shape(const struct runtime *runtime, struct error *err);
