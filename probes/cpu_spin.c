/* cpu_spin: is the workload throttled at its CPU limit?
 * A few processes each burn a fraction of a second. The host reads the cgroup's count of throttled periods.
 * Says nothing of shares and weights, which matter only under contention. */
#include "probes/probe.h"

#include <sys/wait.h>
#include <time.h>

static long long clock_ms(clockid_t clock)
{
	struct timespec now;
	if (clock_gettime(clock, &now) < 0)
		_exit(1);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* A guest kernel may count throttled time as used, so it also spins through more than two of the usual periods. */
static void burn(long long milliseconds)
{
	long long end = clock_ms(CLOCK_MONOTONIC) + 250;
	while (clock_ms(CLOCK_PROCESS_CPUTIME_ID) < milliseconds || clock_ms(CLOCK_MONOTONIC) < end)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	_exit(0);
}

static struct outcome attempt(const struct message *params)
{
	long long milliseconds = param_number(params, "burn_ms"), spinners = param_number(params, "spinners");
	for (long long i = 0; i < spinners; i++) {
		pid_t child = fork();
		if (child < 0)
			return broken("fork");
		if (child == 0)
			burn(milliseconds);
	}
	for (int status; spinners-- > 0;)
		if (wait(&status) < 0 || status != 0)
			return broken("spin");
	return outcome_of("spin", 0);
}

const struct probe probe = { .name = "cpu_spin", .attempt = attempt };
