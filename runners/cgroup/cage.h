/* The cage: a cgroup of the harness's own around one lab, which bounds every storm whatever the sandbox does. */
#pragma once

#include "base/error.h"

#include <stdint.h>

struct cage;

struct cage_limits {
	int64_t memory_bytes; /* and as much swap again, so that a sandbox that may swap can be seen to */
	int64_t pids;
};

/* 1 (hybrid too), 2, or 0 if no cgroups are mounted. */
int cgroup_version(void);

/* Makes a cgroup named escprobe-* beneath the caller's own, in every mounted hierarchy. On v2, where a cgroup with
 * processes cannot have limited children, it goes into a delegated scope under systemd, and otherwise beneath the
 * nearest cgroup above the caller's that can; either way it is capped no higher than the caller.
 * The cage keeps descriptors open in this process, which must leave them so. */
int cage_make(struct cage **made, const struct cage_limits *limits, struct error *err);
/* The tightest of what was asked for and the caller's own limits. */
struct cage_limits cage_granted(const struct cage *cage);
/* Moves this process, which must have one thread, into the cage: the lab's first, before it unshares its cgroup
 * namespace. It uses the machine's /sys/fs/cgroup and none of the cage's descriptors. */
int cage_enter(const struct cage *cage, struct error *err);
/* Removes the cage and all cgroups in it, once the lab's processes are dead or dying, and leaves NULL. Takes NULL.
 * This also happens at exit. In a forked child it only frees memory. */
void cage_remove(struct cage **slot);
/* Removes the cages that killed runs left in the place where ours would go, and never one whose owner lives. */
void cage_sweep(void);
