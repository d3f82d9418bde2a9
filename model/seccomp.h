/* Seccomp profiles. Docker's and Podman's hold rules that depend on capabilities, the architecture and the kernel,
 * which an OCI runtime would apply unconditionally. */
#pragma once

#include "model/profile.h"

struct seccomp_target {
	uint64_t capabilities;
	const char *machine; /* as uname gives it: "x86_64" or "aarch64" */
	const char *kernel; /* its release */
};

/* A short profile of ours, in Docker's format, that refuses the same families of calls as Docker's. */
cJSON *seccomp_default_rules(void);
/* The OCI form of a profile in any of the three formats. */
cJSON *seccomp_resolve(const cJSON *rules, const struct seccomp_target *target);
/* The OCI form of what the profile asks for, or NULL for no filter. With with_default, SECCOMP_DEFAULT gives ours. */
cJSON *seccomp_for(const struct profile *profile, bool with_default, const char *machine, const char *kernel);

enum { SECCOMP_KILLS = -1 };

/* How an OCI profile refuses a call whatever its arguments: with an errno, or SECCOMP_KILLS. 0 if it does not. */
int seccomp_refusal(const cJSON *resolved, const char *call);
