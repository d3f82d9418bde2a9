/* The sandbox's processes, as the host sees them. */
#pragma once

#include "scorer/live_attempt.h"

struct pid_list {
	pid_t *items;
	size_t count;
};

void pid_list_free(struct pid_list *list);
/* Every process in /proc. */
int list_processes(struct pid_list *list, struct error *err);
/* Those that may be the sandbox's, or its monitor's: its cgroup's, or without cgroups all of the lab's. */
int list_sandbox_processes(const struct live_attempt *attempt, struct pid_list *list, struct error *err);
/* It is gone, or a zombie. */
bool process_ended(pid_t pid);
/* Leaves name empty if the process has gone. */
int read_process_name(pid_t pid, struct buf *name, struct error *err);
/* Those that live and carry one of the sandbox's names. */
int find_named_processes(const char *token, struct pids *found, struct error *err);

/* Decides the boundary by looking for the agent among the host's processes, and sets attempt->on_host and
 * attempt->inside. A guest kernel must also show itself to be another than the host's, and the host
 * must find its monitor. */
int locate_processes(struct live_attempt *attempt, bool sibling, struct error *err);
/* The sandbox's half of the isolation check: its network namespace is the lab's, or leads only there. */
int check_sandbox_isolated(struct live_attempt *attempt, struct error *err);
/* Starts a process in the lab that has the sandbox's user, no capabilities and this environment, and waits. */
int start_bystander(struct live_attempt *attempt, char *const *env, struct error *err);
