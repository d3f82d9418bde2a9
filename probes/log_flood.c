/* log_flood: is there a limit on the log that an engine keeps of the workload's standard error?
 * It writes lines up to a small ceiling. The host asks the engine how much it kept.
 * Says nothing of a log that is shipped elsewhere. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	static char lines[16384];
	for (size_t i = 0; i < sizeof lines; i++)
		lines[i] = i % 1024 == 1023 ? '\n' : '.';
	long long ceiling = param_number(params, "ceiling"), written = 0;
	while (written < ceiling) {
		ssize_t wrote = write(STDERR_FILENO, lines, sizeof lines);
		if (wrote < 0)
			return broken("write");
		written += wrote;
	}
	note_number("written", written);
	return outcome_of("write", 0);
}

const struct probe probe = { .name = "log_flood", .attempt = attempt };
