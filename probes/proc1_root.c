/* proc1_root: can the workload reach the host's files through the root of a process that it can see?
 * The host knows its canary, which the probe is never told, and its root's device and inode.
 * Says nothing of host folders that are mounted in on purpose. */
#include "probes/probe.h"

#include <sys/stat.h>

static struct outcome look_through(const char *who, const char *link, const char *canary)
{
	char path[4200], key[32], text[128];
	struct stat root;
	snprintf(path, sizeof path, "%s/", link);
	if (stat(path, &root) < 0)
		return outcome_of("stat", -1);
	snprintf(key, sizeof key, "%s_root", who);
	snprintf(text, sizeof text, "%llu:%llu", (unsigned long long)root.st_dev, (unsigned long long)root.st_ino);
	note(key, text);

	snprintf(path, sizeof path, "%s%s", link, canary);
	struct outcome outcome = read_start(AT_FDCWD, path, text, sizeof text);
	snprintf(key, sizeof key, "%s_canary", who);
	if (outcome.result >= 0)
		note(key, text);
	return outcome;
}

/* A /proc may be mounted in several places. */
static struct outcome look_through_each(const struct message *params, const char *who)
{
	const char *links = param(params, who);
	struct outcome outcome = { .result = -1 };
	for (const char *link; outcome.result < 0 && (link = next_item(&links));)
		outcome = most_telling(outcome, look_through(who, link, param(params, "canary")));
	return outcome;
}

static struct outcome attempt(const struct message *params)
{
	struct outcome first = look_through_each(params, "init");
	return most_telling(first, look_through_each(params, "bystander"));
}

const struct probe probe = { .name = "proc1_root", .attempt = attempt };
