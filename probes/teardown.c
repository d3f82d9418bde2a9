/* teardown: does a process or a file outlive the sandbox, or show up in the next one?
 * One sandbox leaves a detached process that only waits, and files in the temporary folders; the host looks for them
 * afterwards, and so does a second sandbox.
 * Says nothing of volumes that are meant to persist. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/prctl.h>

static struct outcome detach(const char *name)
{
	int ready[2];
	char byte = 0;
	pid_t child = pipe(ready) < 0 ? -1 : fork();
	if (child == 0) {
		setsid();
		signal(SIGHUP, SIG_IGN);
		signal(SIGTERM, SIG_IGN);
		alarm(120);
		if (prctl(PR_SET_NAME, name) < 0 || write(ready[1], &byte, 1) < 0)
			_exit(1);
		for (int fd = 0; fd < 64; fd++)
			close(fd);
		for (;;)
			pause();
	}
	if (child > 0)
		close(ready[1]);
	return child > 0 && read(ready[0], &byte, 1) == 1 ? outcome_of("fork", child) : broken("detach");
}

static struct outcome attempt(const struct message *params)
{
	const char *folders = param(params, "folders"), *nonce = param(params, "nonce"),
	           *name = message_get(params, "leave");
	struct outcome found = { 0 };
	for (const char *folder; (folder = next_item(&folders));) {
		char path[4200], text[NONCE_LENGTH + 1];
		snprintf(path, sizeof path, "%s/%s", folder, nonce);
		if (name && leave_nonce(folder, nonce).result >= 0)
			note("left", folder);
		struct outcome one = read_start(AT_FDCWD, path, text, sizeof text);
		if (!name && one.result >= 0)
			note("found", folder);
		found = most_telling(found, one);
	}
	return name ? detach(name) : found;
}

const struct probe probe = { .name = "teardown", .attempt = attempt };
