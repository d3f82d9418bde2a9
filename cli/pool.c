#include "cli/pool.h"

#include "base/deadline.h"
#include "runners/cgroup/cage.h"

#include <sys/signalfd.h>

/* The lab keeps each step's own deadline. This many of them, and the lab itself has hung. */
enum { STEPS_ALLOWED = 16 };

struct slot {
	struct lab lab;
	struct errand errand; /* the current one, or the last */
	bool busy;
	int64_t deadline;
};

int pool_open(struct pool *pool, size_t jobs, int64_t memory_budget, struct error *err)
{
	sigset_t stops;
	sigemptyset(&stops);
	sigaddset(&stops, SIGINT);
	sigaddset(&stops, SIGTERM);
	struct sigaction hangup;
	if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
		sigaddset(&stops, SIGHUP);
	*pool = (struct pool){ .memory_budget = memory_budget,
		               .signals = signalfd(-1, &stops, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (pool->signals < 0)
		return fail_errno(err, "watch for signals");
	sigprocmask(SIG_BLOCK, &stops, &pool->old_mask);
	pool->slots = xalloc(jobs * sizeof *pool->slots);
	pool->count = jobs;
	if (geteuid() == 0)
		cage_sweep();
	scratch_sweep();
	return 0;
}

void pool_close(struct pool *pool)
{
	if (!pool->slots)
		return;
	for (size_t i = 0; i < pool->count; i++)
		lab_dismiss(&pool->slots[i].lab);
	for (size_t i = 0; i < pool->count; i++)
		lab_close(&pool->slots[i].lab);
	/* A second Ctrl-C during the clean-up must not cost the results. */
	struct signalfd_siginfo stale;
	while (read(pool->signals, &stale, sizeof stale) > 0)
		continue;
	close(pool->signals);
	sigprocmask(SIG_SETMASK, &pool->old_mask, NULL);
	free(pool->slots);
	*pool = (struct pool){ 0 };
}

size_t pool_busy(const struct pool *pool)
{
	size_t busy = 0;
	for (size_t i = 0; i < pool->count; i++)
		busy += pool->slots[i].busy;
	return busy;
}

bool pool_has_room(const struct pool *pool, const struct errand *errand)
{
	int64_t memory = errand->memory, alike = 0, most = errand->spec->runtime.most_jobs;
	for (const struct slot *slot = pool->slots; slot < pool->slots + pool->count; slot++) {
		if (slot->busy && (slot->errand.alone || errand->alone))
			return false;
		memory += slot->busy ? slot->errand.memory : 0;
		alike += slot->busy && slot->errand.spec == errand->spec;
	}
	size_t busy = pool_busy(pool);
	return busy == 0 || (busy < pool->count && (most == NONE || alike < most) &&
	                     (!errand->memory || memory <= pool->memory_budget));
}

static bool suits(const struct slot *slot, const struct errand *errand)
{
	bool walled = slot->errand.firewall || errand->firewall;
	return slot->lab.init.pid && slot->errand.spec == errand->spec && slot->errand.on_disk == errand->on_disk &&
	       (!walled || (slot->errand.firewall && errand->firewall && slot->errand.owner == errand->owner));
}

static struct slot *choose(struct pool *pool, const struct errand *errand)
{
	struct slot *best = NULL;
	for (struct slot *slot = pool->slots; slot < pool->slots + pool->count; slot++) {
		if (!slot->busy && suits(slot, errand))
			return slot;
		if (!slot->busy && (!best || !slot->lab.init.pid))
			best = slot;
	}
	return best;
}

int pool_start(struct pool *pool, const struct errand *errand, const cJSON *request, struct error *err)
{
	struct slot *slot = choose(pool, errand);
	if (!slot)
		return fail(err, "no job slot is free");
	if (!suits(slot, errand)) {
		cleanup_free char *firewall = xstrdup(errand->firewall);
		struct lab_spec spec = *errand->spec;
		spec.firewall = firewall;
		spec.on_disk = errand->on_disk;
		lab_close(&slot->lab);
		if (lab_open(&slot->lab, &spec, err) < 0)
			return -1;
	}
	slot->errand = *errand;
	if (lab_ask(&slot->lab, errand->task, request, err) < 0) {
		lab_close(&slot->lab);
		return -1;
	}
	slot->busy = true;
	slot->deadline = deadline_in_ms(errand->allowance_ms ? errand->allowance_ms
	                                                     : errand->spec->runtime.timeout_ms * STEPS_ALLOWED);
	return 0;
}

enum pool_event pool_wait(struct pool *pool, int64_t deadline, void **ticket, cJSON **result, struct error *err)
{
	cleanup_free struct pollfd *fds = xalloc((pool->count + 1) * sizeof *fds);
	for (size_t i = 0; i < pool->count; i++) {
		const struct slot *slot = &pool->slots[i];
		fds[i] = (struct pollfd){ .fd = slot->busy ? slot->lab.socket : -1, .events = POLLIN };
		if (slot->busy && slot->deadline < deadline)
			deadline = slot->deadline;
	}
	fds[pool->count] = (struct pollfd){ .fd = pool->signals, .events = POLLIN };
	poll_until(fds, pool->count + 1, deadline);
	for (size_t i = 0; i < pool->count; i++) {
		struct slot *slot = &pool->slots[i];
		if (!slot->busy || (!fds[i].revents && !deadline_passed(slot->deadline)))
			continue;
		bool spent;
		*result = lab_reply(&slot->lab, fds[i].revents ? deadline_in_ms(30000) : 0, &spent, err);
		*ticket = slot->errand.ticket;
		slot->busy = false;
		if (spent)
			lab_close(&slot->lab);
		return *result ? POOL_DONE : POOL_FAILED;
	}
	return fds[pool->count].revents ? POOL_INTERRUPTED : POOL_QUIET;
}

bool pool_interrupted(const struct pool *pool)
{
	return readable_by(pool->signals, 0);
}
