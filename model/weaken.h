/* Taking protections out of a profile, for controls and experiments. */
#pragma once

#include "model/profile.h"

enum weakening {
	WEAK_SECCOMP = 1 << 0, /* a declared profile stays on record, and is not applied */
	WEAK_LSM = 1 << 1, /* no AppArmor profile */
	WEAK_PID_NAMESPACE = 1 << 2,
	WEAK_SOCKET = 1 << 3, /* a runtime's socket is mounted */
	WEAK_NETWORK = 1 << 4, /* a bridge, in place of no network or an internal one */
	WEAK_PIDS = 1 << 5,
	WEAK_MEMORY = 1 << 6,
	WEAK_READ_ONLY = 1 << 7,
	WEAK_DUMPABLE = 1 << 8,
	WEAK_YAMA = 1 << 9,
	WEAK_RUNTIME = 1 << 10, /* guards that the runtime adds by itself, such as gVisor's refusal of host sockets */
	WEAK_FIREWALL = 1 << 11,
	WEAK_RLIMIT = 1 << 12,
	WEAK_IPV6 = 1 << 13, /* its bridge carries IPv6 */
	WEAK_HOME = 1 << 14, /* a home folder is mounted, writable */
	WEAK_MOUNTS_READ_ONLY = 1 << 15, /* its read-only mounts are writable */
	WEAK_NO_NEW_PRIVILEGES = 1 << 16,
	WEAK_CPU = 1 << 17,
	WEAK_STORAGE = 1 << 18,
	WEAK_LOG = 1 << 19,
	WEAK_SHARED_TMP = 1 << 20, /* its /tmp is the host's */
};

void profile_weaken(struct profile *profile, unsigned weakenings);
