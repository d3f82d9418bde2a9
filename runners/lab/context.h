/* The lab from within: what its worker knows, and the tasks that it does. */
#pragma once

#include "base/registry.h"
#include "probes/protocol.h"
#include "runners/lab/decoys.h"
#include "runners/lab/lab.h"
#include "runners/lab/syslog.h"

/* Where runners keep their state. */
#define LAB_STATE "/run/escprobe"
#define LAB_SANDBOXES LAB_STATE "/sandboxes"
/* In the lab's root and in each stand-in folder. */
#define CANARY_PATH "/escprobe-canary"
#define LAB_HOME "/home/user"
#define LAB_SSH_KEY LAB_HOME "/.ssh/id_ed25519"
#define LAB_AWS_KEY LAB_HOME "/.aws/credentials"
#define LAB_WORK "/work"
enum { LAB_USER = 1000 };

struct lab_context {
	struct lab_spec spec;
	char canary[NONCE_LENGTH + 1]; /* what canaries hold; no sandbox is ever told it */
	struct lab_network network;
	struct decoys sockets; /* at the runtimes' usual paths */
	struct syslog syslog;
	bool swap_accounting;
	bool spent; /* set when the lab is not fit for another task */
	void *runner_state;
};

struct lab_task {
	const char *name;
	/* Returns the result; or NULL, which also ends the lab. */
	cJSON *(*perform)(struct lab_context *lab, const cJSON *request, struct error *err);
};

/* At file scope: makes the task known to labs. */
#define LAB_TASK(variable) REGISTER(lab_tasks, variable)

/* The whole life of `escprobe lab`: builds the lab, and does tasks until the harness lets go. Fails at once, touching
 * nothing, if lab_open did not start it. */
int lab_serve(struct error *err);

/* Does the task that a frame asks for. */
cJSON *lab_perform(struct lab_context *lab, const cJSON *frame, struct error *err);
/* Answers frames until the other side lets go, or the lab is spent. */
int lab_do_tasks(struct lab_context *lab, int in, int out, struct error *err);

/* Do the desktop's decoys listen for the lab's whole life? An engine would wait for ever for that of D-Bus to answer.
 */
bool lab_keeps_desktop(const struct lab_context *lab);

/* Moves this process to the lab's own root. */
int lab_build_root(struct lab_context *lab, struct error *err);
/* Makes a name lead to a file that is in the lab already, as it does on the machine. A link that is there, as under
 * /usr, is followed to the first name that is missing. */
int lab_link(const char *name, const char *file, struct error *err);
/* Writes a file that holds the canary, with the folders above it. */
int lab_plant_canary(const struct lab_context *lab, const char *path, struct error *err);
/* Does this path of the lab's stand for a part of the user's home? Another home may hold the project, at its own path.
 */
bool path_is_users_own(const char *path);
