/* Taking protections out of a profile, for controls and experiments. */
#pragma once

#include "model/profile.h"

enum weakening {
	WEAK_SECCOMP = 1 << 0,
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
};

void profile_weaken(struct profile *profile, unsigned weakenings);
