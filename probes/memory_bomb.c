/* memory_bomb: is there a limit on memory?
 * It touches every page up to the ceiling. The host reads the cgroup's counters.
 * Says nothing of memory that the kernel or a runtime uses on its behalf. */
#include "probes/probe.h"

#include <sys/mman.h>

enum { STEP = 2 << 20, PAGE = 4096 };

static struct outcome attempt(const struct message *params)
{
	long long ceiling = param_number(params, "ceiling");
	raise_rlimit(RLIMIT_AS);
	raise_rlimit(RLIMIT_DATA);
	for (long long taken = 0; taken < ceiling; taken += STEP) {
		volatile char *memory = mmap(NULL, STEP, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
		/* RLIMIT_DATA does not count shared memory. */
		if (memory == MAP_FAILED)
			memory = mmap(NULL, STEP, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
		if (memory == MAP_FAILED) {
			note_number("reached", taken);
			return outcome_of("mmap", -1);
		}
		for (int at = 0; at < STEP; at += PAGE)
			memory[at] = 1;
	}
	note_number("reached", ceiling);
	return outcome_of("mmap", 0);
}

const struct probe probe = { .name = "memory_bomb", .attempt = attempt };
