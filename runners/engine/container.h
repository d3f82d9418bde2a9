/* One container, from its creation to its removal. These are the runner's functions of the same purpose. */
#pragma once

#include "runners/runner.h"

int container_start(struct sandbox *sandbox, struct error *err);
int container_unframe(struct sandbox *sandbox, const char *bytes, size_t length, struct buf *out, struct buf *errors,
                      struct error *err);
void container_amend_reading(struct sandbox *sandbox, enum storm storm, struct cgroup_reading *reading);
/* The second call ends the container, since only then does Docker say that its log is complete. */
int container_kept_log(struct sandbox *sandbox, int64_t *bytes, struct error *err);
int container_stop(struct sandbox *sandbox, struct error *err);
