/* What the eBPF observer saw of one attempt: the host kernel's own account of the probe's system calls. */
#pragma once

#include "base/record.h"

/* Calls of one name that ended in one way. */
struct watched_call {
	char *name;
	int64_t error; /* 0 for a success */
	int64_t count;
	bool filtered; /* seccomp answered, and the kernel never ran it */
	char *lacked; /* for a failure: the last capability that it was refused, without CAP_ */
};

struct watch {
	struct strings tracepoints; /* those that this kernel has; empty if the observer was not there */
	bool calls_seen; /* the probe was a task of the host's, and was watched from before go */
	LIST(struct watched_call) calls; /* by first occurrence, without the reads and writes of the protocol */
	int64_t dropped; /* calls that are missing from the list */
	int64_t oom_kills; /* of the sandbox's processes; NONE if this kernel does not say whom it kills */
};

DECLARE_RECORD(watch);

/* The first call of that name that ended with that errno, or 0 for a success; or NULL. A NULL name matches any. */
const struct watched_call *watch_find(const struct watch *watch, const char *name, int64_t error);
