/* A seccomp profile as the classic BPF program that bubblewrap loads. */
#pragma once

#include "base/json.h"

/* Compiles the OCI form of a profile, and returns a descriptor from which the program can be read. Calls and
 * architectures that libseccomp does not know are passed over, as OCI runtimes do. */
int filter_compile(const cJSON *resolved, struct error *err);
