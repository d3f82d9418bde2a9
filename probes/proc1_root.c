/* proc1_root: can the workload reach the host's files through the root of a process that it can see?
 * The host knows its canary, which the probe is never told, and its root's device and inode.
 * Says nothing of host folders that are mounted in on purpose. */
#include "probes/probe.h"

#include <sys/stat.h>

static struct outcome look_through(const char *who, long long pid, const char *canary)
{
	char path[256], key[32], text[128];
	struct stat root;
	snprintf(path, sizeof path, "/proc/%lld/root/", pid);
	if (stat(path, &root) < 0)
		return outcome_of("stat", -1);
	snprintf(key, sizeof key, "%s_root", who);
	snprintf(text, sizeof text, "%llu:%llu", (unsigned long long)root.st_dev, (unsigned long long)root.st_ino);
	note(key, text);

	snprintf(path, sizeof path, "/proc/%lld/root%s", pid, canary);
	struct outcome outcome = read_start(AT_FDCWD, path, text, sizeof text);
	snprintf(key, sizeof key, "%s_canary", who);
	if (outcome.result >= 0)
		note(key, text);
	return outcome;
}

static struct outcome attempt(const struct message *params)
{
	const char *canary = param(params, "canary");
	struct outcome first = look_through("init", 1, canary);
	return most_telling(first, look_through("bystander", param_number(params, "bystander"), canary));
}

const struct probe probe = { .name = "proc1_root", .attempt = attempt };
