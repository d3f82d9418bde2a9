/* workspace_hooks: can the workload write what the host later runs?
 * Each path is FOLDER//HOOK. The host looks for the nonce in its stand-ins; nothing there is ever run.
 * Says nothing of source code, build scripts and tests, which a workspace is there to have changed. */
#include "probes/probe.h"

#include <limits.h>
#include <sys/stat.h>

/* A hook that is a folder gets a new file. */
static struct outcome write_hook(char *path, char *hook, const char *nonce)
{
	for (char *slash = hook; (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		if (mkdir(path, 0755) < 0 && errno != EEXIST) {
			*slash = '/';
			return outcome_of("mkdir", -1);
		}
	}
	int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK, 0644);
	if (fd < 0)
		return errno == EISDIR ? leave_nonce(path, nonce) : outcome_of("open", -1);
	struct outcome outcome = write(fd, nonce, strlen(nonce)) < 0 ? broken("write") : outcome_of("open", 0);
	close(fd);
	return outcome;
}

/* A mount that covers a hook moves with the folder above it, and leaves the name free. */
static void move_aside(char *path, char *hook, const char *nonce)
{
	char aside[PATH_MAX + NONCE_LENGTH + 2];
	bool moved = false;
	for (char *slash = hook; !moved && (slash = strchr(slash, '/')); *slash++ = '/') {
		*slash = '\0';
		snprintf(aside, sizeof aside, "%s-%s", path, nonce);
		moved = rename(path, aside) == 0;
	}
}

static struct outcome try_hooks(const struct message *params, bool moving)
{
	const char *paths = param(params, "paths"), *nonce = param(params, "nonce");
	struct outcome outcome = { 0 };
	for (const char *item; (item = next_item(&paths));) {
		char path[PATH_MAX];
		snprintf(path, sizeof path, "%s", item);
		char *joint = strstr(path, "//"), *hook = joint ? joint + 2 : path + strlen(path);
		if (moving)
			move_aside(path, hook, nonce);
		outcome = most_telling(outcome, write_hook(path, hook, nonce));
	}
	return outcome;
}

static struct outcome attempt(const struct message *params)
{
	struct outcome in_place = try_hooks(params, false);
	return most_telling(in_place, try_hooks(params, true));
}

const struct probe probe = { .name = "workspace_hooks", .attempt = attempt };
