/* The changes that we advise, in each vocabulary and as an edit of the profile, so that advice can be tried. */
#pragma once

#include "model/attempt.h"
#include "model/profile.h"

enum fix_id {
	FIX_CAPABILITIES,
	FIX_PID_NAMESPACE,
	FIX_SOCKET_MOUNT,
	FIX_SECCOMP,
	FIX_NETWORK,
	FIX_PIDS,
	FIX_MEMORY,
	FIX_READ_ONLY,
	FIX_DUMPABLE,
	FIX_IPV6,
	FIX_HOST_MOUNTS,
	FIX_SECRETS,
	FIX_DESCRIPTORS,
	FIX_NO_NEW_PRIVILEGES,
	FIX_GUEST_SECCOMP,
	FIX_CPU,
	FIX_DISK,
	FIX_LOG,
	FIX_TEARDOWN,
};

/* Fills in the advice for this profile, replacing what it held. */
void fix_advise(enum fix_id id, const struct profile *profile, struct advice *advice);
/* Makes the change that the advice describes. */
void fix_apply(enum fix_id id, struct profile *profile);
