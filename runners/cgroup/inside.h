/* Cgroups inside the lab, whose cgroup namespace has the cage as its root. */
#pragma once

#include "runners/cgroup/hierarchy.h"

/* Mounts the cage's hierarchies on /sys/fs/cgroup: on v1 without the unified one. On v2 it moves the lab's processes
 * to the child "lab" and enables the controllers. Needs /proc and /sys, and mounts nothing whose root is not a cage. */
int cgroups_mount(struct error *err);

/* What counters.c remembers from nest_watch. */
struct nest_watch {
	char *memory, *pids, *cpu, *cpu_usage; /* the sandbox's own cgroup for each controller, or NULL */
	int64_t memory_limit, swap_limit, pids_limit, millicores;
	int64_t earlier_kills, other_pids; /* OOM kills so far, and tasks in the nest that are not the sandbox's */
	int64_t cage_ooms, cage_refusals, cage_pids_peak;
	int leaf_oom, nest_oom; /* v1: eventfds; 0 for none */
};

/* The parent cgroup of one attempt, without limits. The runtime makes the sandbox's own beneath it. Starts zeroed. */
struct nest {
	char *path; /* such as "/a12"; NULL if there is none */
	struct hierarchies hierarchies;
	struct nest_watch watch;
};

/* The name that nest_enter gives the sandbox's cgroup. */
#define NEST_LEAF "sandbox"

/* NONE leaves one unlimited. */
struct nest_limits {
	int64_t memory_bytes;
	int64_t swap_bytes; /* on top of memory_bytes: 0 is no swap */
	int64_t pids;
	int64_t millicores; /* 1000 is one processor */
};

/* On failure there is nothing to remove. */
int nest_make(struct nest *nest, const char *name, struct error *err);
/* For a forked child of a runner that sets no limits itself: makes NEST_LEAF and joins it. limits may be NULL. */
int nest_enter(const struct nest *nest, const struct nest_limits *limits, struct error *err);
/* The processes in the nest and beneath it. The caller frees *pids. */
int nest_tasks(const struct nest *nest, pid_t **pids, size_t *count, struct error *err);
/* Kills them all, and waits until none is left. Reaps nothing. */
int nest_kill(const struct nest *nest, struct error *err);
/* Kills what is left and removes the nest from every hierarchy. Leaves it zeroed even on failure, and takes one so. */
int nest_remove(struct nest *nest, struct error *err);

/* The nest's folder for a controller, or NULL if that is not mounted. The caller frees it. */
char *nest_folder(const struct nest *nest, const char *controller);
/* Forgets what nest_watch found. */
void nest_unwatch(struct nest *nest);
