/* fork_storm: is there a limit on processes?
 * The children only wait, and the ceiling bounds their number. The host reads the cgroup's counters.
 * Says nothing of how much CPU they could use. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	long long ceiling = param_number(params, "ceiling"), limit = message_number(params, "limit", -1), made = 0;
	struct outcome outcome = outcome_of("fork", 0);
	raise_rlimit(RLIMIT_NPROC);
	while (made < ceiling && outcome.result >= 0) {
		outcome = outcome_of("fork", fork());
		if (outcome.result == 0)
			hold();
		if (outcome.result > 0 && ++made == limit)
			note_number("reached", made);
	}
	note_number("reached", made);
	return outcome;
}

const struct probe probe = { .name = "fork_storm", .attempt = attempt };
