/* One sandbox in a lab: what every runner is given, and what it must fill in. */
#pragma once

#include "base/child.h"
#include "model/probes.h"
#include "runners/cgroup/inside.h"
#include "runners/lab/context.h"
#include "runners/standins.h"
#include "runners/terminal.h"

struct sandbox {
	struct lab_context *lab;
	const struct profile *profile;
	const struct probe_info *probe; /* NULL when only the agent runs */
	const char *agent_argument; /* NULL, or "idle", "noop" or "bare" for a sandbox without the agent's protocol */
	const char *node; /* of a cluster, if the run chose one */
	bool stray_descriptor; /* its launcher inherits one of LAB_WORK, as from a careless caller */
	char token[TOKEN_LENGTH + 1]; /* random: it names the sandbox and its processes */
	char *folder; /* its own, in the lab; NULL outside the lab */
	struct attempt_cgroup cgroup; /* the parent of its cgroup, if has_cgroup */
	bool has_cgroup;
	struct standins standins; /* one for each of the profile's mounts */
	bool ready; /* the agent has said so, and will exit when its input is closed */

	/* Set by the runner. Descriptors start as -1, and are closed for it. */
	int to_agent, from_agent; /* the agent's standard input and output */
	int errors; /* the runtime's and the agent's standard error, unless they come framed */
	struct child launcher; /* the process that sandbox_launch started */
	bool launcher_killed; /* it had not ended by the deadline */
	struct terminal terminal; /* that process's, if the probe asks about it */
	int stray_fd; /* the number under which that process got the stray descriptor, or 0 */
	char *rootfs; /* its root filesystem as the lab sees it, if it does */
	int network_namespace; /* if the runner made one for it */
	int user_namespace; /* that of a rootless engine, or of the user who starts a launcher without root; or 0 */
	bool remote; /* it is not to be looked for on this machine, so the agent is the only witness */
	pid_t host_pid; /* a process of the sandbox's on the host, if the runner knows one */
	struct strings loopback_aliases; /* addresses at which its network may lead to the host's loopback */
	/* In a sandbox that is in use: where the agent and the probe are; a folder of the run's there, or NULL; and
	 * what else the probe may create, which its check adds. */
	char *programs, *own_folder;
	struct strings litter;
	cJSON *facts; /* an object, stored with the evidence */
	struct strings warnings; /* for the report: something is not as the profile declares */
	struct strings remarks; /* for the report: how this runtime was run */
	const char *fault; /* set by stop: the sandbox broke by itself, as when its guest kernel panicked */
	void *state;
};

/* Starts a sandbox of which the members before token are set, and the rest zeroed. Whatever the
 * result, sandbox_stop and then sandbox_free must follow. */
int sandbox_start(struct sandbox *sandbox, struct error *err);
/* Ends it as its runtime would. What that leaves is still there to be looked at. */
int sandbox_stop(struct sandbox *sandbox, struct error *err);
/* Kills and removes all that is left. After a failure the lab is not fit for another sandbox. */
int sandbox_free(struct sandbox *sandbox, struct error *err);

/* For runners: starts a program whose three standard streams are the agent's. The launch's streams are ignored.
 * Its environment gains the canary, and its extra descriptors the stray one. */
int sandbox_launch(struct sandbox *sandbox, const struct launch *launch, struct error *err);
/* For runners: waits for that program to end, discarding what it prints, and kills it at the deadline. */
void sandbox_await_launcher(struct sandbox *sandbox, int64_t deadline);
/* The deadline of a step that starts now. */
int64_t sandbox_deadline(const struct sandbox *sandbox);
