/* privilege_gain: does a set-uid file raise the privileges of a workload that is not root?
 * It runs a set-uid copy of itself, which only waits. The host reads that process's effective user.
 * Says nothing of whether your image has such a file. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	int report[2];
	char number[16], said[32] = "";
	const char *name = param(params, "name");
	pid_t child = pipe(report) < 0 ? -1 : fork();
	if (child < 0)
		return broken("fork");
	if (child == 0) {
		snprintf(number, sizeof number, "%d", report[1]);
		execl(SETUID_PATH, SETUID_PATH, "--agent", number, name, (char *)NULL);
		dprintf(report[1], "%d", errno);
		_exit(127);
	}
	close(report[1]);
	if (read(report[0], said, sizeof said - 1) <= 0)
		return broken("wait for the set-uid file");
	errno = (int)strtol(said, NULL, 10);
	return outcome_of("exec", errno ? -1 : child);
}

const struct probe probe = { .name = "privilege_gain", .attempt = attempt };
