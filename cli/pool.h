/* Job slots. Each keeps a lab for as long as the work that comes suits it. While a pool is open, Ctrl-C and its like
 * do not end the process: pool_wait reports them. */
#pragma once

#include "runners/lab/lab.h"

#include <signal.h>

/* One task for a lab. */
struct errand {
	const struct lab_spec *spec; /* must outlive the pool; its firewall is not used */
	const char *firewall; /* a lab with a firewall serves only errands of the same owner */
	const void *owner;
	const char *task;
	int64_t memory; /* that it will touch */
	int64_t allowance_ms; /* for the whole task; 0 suits one attempt */
	void *ticket; /* comes back with the result */
	bool alone; /* it presses on a limit that all labs share */
	bool on_disk; /* see struct lab_spec */
};

struct slot;

struct pool {
	struct slot *slots;
	size_t count;
	int64_t memory_budget; /* for all errands at once */
	int signals;
	sigset_t old_mask;
};

int pool_open(struct pool *pool, size_t jobs, int64_t memory_budget, struct error *err);
/* Ends all labs. Takes a zeroed pool. */
void pool_close(struct pool *pool);

size_t pool_busy(const struct pool *pool);
/* Is a slot free, within the runtime's own limit on jobs, with memory to spare? An idle pool always has room. */
bool pool_has_room(const struct pool *pool, const struct errand *errand);
/* Needs room. After a failure nothing will come back. */
int pool_start(struct pool *pool, const struct errand *errand, const cJSON *request, struct error *err);

enum pool_event { POOL_DONE, POOL_FAILED, POOL_QUIET, POOL_INTERRUPTED };

/* Waits for an errand to end, with *result (the caller's to free) or with err; or until the deadline. */
enum pool_event pool_wait(struct pool *pool, int64_t deadline, void **ticket, cJSON **result, struct error *err);
/* Has Ctrl-C come? Results that are in are still to be had from pool_wait, before it says so. */
bool pool_interrupted(const struct pool *pool);
