#include "cli/scheduler.h"

#include "base/deadline.h"
#include "cli/output.h"
#include "cli/pool.h"
#include "cli/progress.h"
#include "runners/runner.h"
#include "scorer/ebpf/loader.h"
#include "scorer/job.h"
#include "scorer/judge.h"

#include <string.h>

/* How far past a waiting order to look for one that can start; and how many hung sandboxes condemn a runtime. */
enum { LOOK_AHEAD = 64, MOST_STALLS = 3 };
#define MOST_BOMB (INT64_C(1536) << 20)

struct control_run {
	const struct venue *venue;
	const struct probe_info *probe;
	struct profile profile;
	bool done;
	enum control outcome;
	int64_t id;
};

struct scheduler {
	struct setup *setup;
	struct store *store;
	struct pool pool;
	struct progress progress;
	LIST(struct order *) orders; /* NULL once started */
	size_t first; /* none before it waits */
	LIST(struct order *) started; /* NULL where one has finished */
	LIST(struct control_run *) controls;
	int64_t finished;
	char doing[160];
};

void scheduler_add(struct scheduler *scheduler, const struct order *order)
{
	struct order *copy = xalloc(sizeof *copy);
	*copy = *order;
	*list_add(&scheduler->orders) = copy;
	if (order->role != ROLE_EXPERIMENT)
		return;
	/* An experiment goes first, while its runtime's lab is still open. */
	struct order **front = &scheduler->orders.items[scheduler->first];
	memmove(front + 1, front, (scheduler->orders.count - 1 - scheduler->first) * sizeof(struct order *));
	*front = copy;
}

struct store *scheduler_store(struct scheduler *scheduler)
{
	return scheduler->store;
}

struct run *scheduler_run(struct scheduler *scheduler)
{
	return &scheduler->setup->run;
}

/* Profiles share a control unless theirs would differ, as with another kind of network. It is ordered when first
 * needed. */
static struct control_run *control_for(struct scheduler *scheduler, struct venue *venue, const struct probe_info *probe,
                                       const struct profile *profile)
{
	const struct runtime *runtime = &venue->spec.runtime;
	if (!scheduler->setup->run.controls || venue->missing || runtime_refuses(runtime, profile, probe))
		return NULL;
	cleanup(profile_free) struct profile weakened;
	probe_control_profile(probe, profile->network, &weakened);
	if (runner_of(runtime)->shape_control)
		runner_of(runtime)->shape_control(runtime, probe, &weakened);
	list_each (known, &scheduler->controls)
		if ((*known)->venue == venue && (*known)->probe == probe && same((*known)->profile.name, weakened.name))
			return *known;
	struct control_run *control = xalloc(sizeof *control);
	*control = (struct control_run){ .venue = venue, .probe = probe };
	profile_copy(&control->profile, &weakened);
	*list_add(&scheduler->controls) = control;
	scheduler_add(scheduler, &(struct order){ venue, probe, &control->profile, ROLE_CONTROL, 1, control });
	return control;
}

/* A runtime at a time, so that labs are kept; and storms first, so that no slot is left to finish one alone. */
static void order_venue(struct scheduler *scheduler, struct venue *venue, const struct follow_up *follow_up)
{
	const struct plan *plan = &scheduler->setup->plan;
	for (int64_t repeat = 0; repeat <= plan->repeat; repeat++) {
		list_each (planned, &plan->profiles) {
			for (int storm = STORM_MEMORY; storm >= STORM_NONE; storm--) {
				list_each (name, &plan->probes) {
					const struct probe_info *probe = probe_find(*name);
					if ((int)probe->storm != storm)
						continue;
					struct order order = { venue,
						               probe,
						               &planned->profile,
						               ROLE_ATTEMPT,
						               repeat,
						               control_for(scheduler, venue, probe, &planned->profile),
						               follow_up->done,
						               follow_up->context };
					/* The first round only orders the controls. */
					if (repeat)
						scheduler_add(scheduler, &order);
				}
			}
		}
	}
}

static bool add_notes(struct run *run, const struct attempt *attempt, const struct job_result *result)
{
	bool added = false;
	list_each (text, &result->remarks)
		added |= run_add_note(run, NOTE_INFO, attempt->runtime, NULL, *text);
	if (attempt->role == ROLE_ATTEMPT)
		list_each (text, &result->warnings)
			added |= run_add_note(run, NOTE_WARNING, attempt->runtime, attempt->profile, *text);
	return added;
}

/* What an attempt tells of its runtime goes into the run's record. */
static int learn_from(struct scheduler *scheduler, const struct order *order, const struct attempt *attempt,
                      const struct job_result *result, struct error *err)
{
	struct run *run = &scheduler->setup->run;
	struct runtime_facts *facts = &run->runtimes.items[order->venue - scheduler->setup->venues.items];
	const char *failure = json_string(attempt->evidence, "failure");
	if (json_true(attempt->evidence, "ready"))
		order->venue->stalls = -MOST_STALLS * 1000;
	else if (!order->venue->missing && failure && strstr(failure, "time ran out") &&
	         ++order->venue->stalls == MOST_STALLS)
		order->venue->missing = xformat("not tried, because no sandbox starts: %s", failure);

	/* An unwrapped control says nothing of a launcher's boundary. */
	int boundary = attempt->role == ROLE_ATTEMPT
	                       ? name_index(boundary_names, json_string(attempt->evidence, "boundary"))
	                       : -1;
	bool changed = add_notes(run, attempt, result);
	if (boundary > 0 && facts->boundary != BOUNDARY_SHARED_KERNEL && (int)facts->boundary != boundary) {
		facts->boundary = boundary;
		changed = true;
	}
	return changed ? store_update_run(scheduler->store, run, err) : 0;
}

/* Judges and stores what came of an order. Takes the result's contents. */
static int finish(struct scheduler *scheduler, const struct order *order, struct job_result *result, struct error *err)
{
	cleanup(attempt_free) struct attempt attempt;
	attempt_init(&attempt);
	attempt.run = xstrdup(scheduler->setup->run.id);
	attempt.runtime = xstrdup(order->venue->spec.runtime.facts.name);
	attempt.profile = xstrdup(order->profile->name);
	attempt.probe = xstrdup(order->probe->name);
	attempt.repeat = order->repeat;
	attempt.role = order->role;
	attempt.variant = order->role == ROLE_ATTEMPT ? NULL : profile_describe(order->profile);
	attempt.evidence = steal(&result->evidence);
	attempt.output = steal(&result->output);
	attempt.timings = result->timings;
	if (order->control && order->role != ROLE_CONTROL) {
		attempt.control = order->control->outcome;
		attempt.control_id = order->control->id;
	}
	if (order->role == ROLE_ATTEMPT)
		fix_advise(order->probe->fix, order->profile, &attempt.fix);
	if (judge_attempt(&attempt, err) < 0 || store_add_attempt(scheduler->store, &attempt, err) < 0 ||
	    learn_from(scheduler, order, &attempt, result, err) < 0)
		return -1;
	if (order->role == ROLE_CONTROL) {
		order->control->done = true;
		order->control->outcome = attempt.control;
		order->control->id = attempt.id;
	}
	scheduler->finished++;
	return order->done ? order->done(scheduler, order, &attempt, err) : 0;
}

static int finish_unmade(struct scheduler *scheduler, const struct order *order, const char *failure,
                         const char *skipped, struct error *err)
{
	cleanup(job_result_free) struct job_result result;
	job_result_unmade(&result, failure, skipped);
	return finish(scheduler, order, &result, err);
}

static void remember_started(struct scheduler *scheduler, struct order *order)
{
	list_each (place, &scheduler->started) {
		if (!*place) {
			*place = order;
			return;
		}
	}
	*list_add(&scheduler->started) = order;
}

/* Starts the order at this place in the queue, or settles it without a sandbox, unless it must wait. */
static int try_start(struct scheduler *scheduler, size_t index, struct error *err)
{
	struct order *order = scheduler->orders.items[index];
	struct setup *setup = scheduler->setup;
	if (order->control && order->role != ROLE_CONTROL && !order->control->done)
		return 0;
	const char *failure = order->venue->missing;
	const char *refusal =
	        failure ? NULL : runtime_refuses(&order->venue->spec.runtime, order->profile, order->probe);
	cleanup_free char *name = xstrdup(order->probe->name), *target = xstrdup(json_string(setup->targets, name));
	struct job job = { name, *order->profile, setup->spare_memory < MOST_BOMB ? setup->spare_memory : MOST_BOMB,
		           target };
	struct errand errand = {
		&order->venue->spec, order->profile->firewall,     order->profile, ATTEMPT_TASK, job_memory_need(&job),
		.ticket = order,     .on_disk = order->probe->disk
	};
	/* RLIMIT_NPROC counts a user's processes across the whole machine. */
	errand.alone = order->probe->storm == STORM_PIDS && order->profile->uid > 0;
	struct error why;
	if (!failure && !refusal) {
		if (!pool_has_room(&scheduler->pool, &errand))
			return 0;
		cleanup_json cJSON *request = job_to_json(&job);
		failure = pool_start(&scheduler->pool, &errand, request, &why) < 0 ? why.message : NULL;
	}
	scheduler->orders.items[index] = NULL;
	if (failure || refusal) {
		cleanup_free struct order *settled = order;
		return finish_unmade(scheduler, settled, failure, refusal, err);
	}
	remember_started(scheduler, order);
	snprintf(scheduler->doing, sizeof scheduler->doing, "%s, %s, %s", order->venue->spec.runtime.facts.name,
	         order->profile->name, name);
	return 0;
}

static int fill_slots(struct scheduler *scheduler, struct error *err)
{
	for (size_t i = scheduler->first; i < scheduler->orders.count && i < scheduler->first + LOOK_AHEAD; i++) {
		if (pool_busy(&scheduler->pool) == scheduler->pool.count || pool_interrupted(&scheduler->pool))
			break;
		if (scheduler->orders.items[i] && try_start(scheduler, i, err) < 0)
			return -1;
		while (scheduler->first < scheduler->orders.count && !scheduler->orders.items[scheduler->first])
			scheduler->first++;
	}
	return 0;
}

static int take_result(struct scheduler *scheduler, struct order *ticket, const cJSON *reply, struct error *why,
                       struct error *err)
{
	cleanup_free struct order *order = ticket;
	list_each (place, &scheduler->started)
		if (*place == order)
			*place = NULL;
	cleanup(job_result_free) struct job_result result;
	job_result_init(&result);
	if (!reply || job_result_from_json(&result, reply, why) < 0)
		return finish_unmade(scheduler, order, why->message, NULL, err);
	return finish(scheduler, order, &result, err);
}

/* Returns 1 if the run was interrupted. */
static int work(struct scheduler *scheduler, struct error *err)
{
	while (scheduler->first < scheduler->orders.count || pool_busy(&scheduler->pool)) {
		if (fill_slots(scheduler, err) < 0)
			return -1;
		progress_show(&scheduler->progress, scheduler->finished, (int64_t)scheduler->orders.count,
		              scheduler->doing);
		cleanup_json cJSON *reply = NULL;
		void *ticket = NULL;
		struct error why;
		int64_t until = pool_busy(&scheduler->pool) ? scheduler->progress.next : 0;
		enum pool_event event = pool_wait(&scheduler->pool, until, &ticket, &reply, &why);
		if (event == POOL_INTERRUPTED)
			return 1;
		if (event == POOL_QUIET)
			continue;
		/* The lab starts on its next sandbox while this one is judged and stored, unless that decides what is
		 * next. */
		const struct order *order = ticket;
		int filled = reply && order->role == ROLE_ATTEMPT && !order->done ? fill_slots(scheduler, err) : 0;
		if (take_result(scheduler, ticket, reply, &why, err) < 0 || filled < 0)
			return -1;
	}
	return 0;
}

static void scheduler_free(struct scheduler *scheduler)
{
	progress_clear(&scheduler->progress);
	pool_close(&scheduler->pool);
	list_each (order, &scheduler->orders)
		free(*order);
	list_each (order, &scheduler->started)
		free(*order);
	list_each (control, &scheduler->controls) {
		profile_free(&(*control)->profile);
		free(*control);
	}
	free(scheduler->orders.items);
	free(scheduler->started.items);
	free(scheduler->controls.items);
}

static int schedule(struct setup *setup, struct store *store, const struct follow_up *follow_up, struct error *err)
{
	cleanup(loader_stop) struct loader loader = { 0 };
	if (loader_start(&loader, err) < 0)
		return -1;
	cleanup(scheduler_free) struct scheduler scheduler = { .setup = setup, .store = store };
	if (pool_open(&scheduler.pool, (size_t)setup->run.jobs, setup->spare_memory, err) < 0)
		return -1;
	list_each (venue, &setup->venues) {
		venue->spec.observer = loader.socket;
		order_venue(&scheduler, venue, follow_up);
	}
	progress_start(&scheduler.progress);
	int status = work(&scheduler, err);
	if (status == 0)
		loader_note(&loader, &setup->run);
	return status == 0 && follow_up->conclude ? follow_up->conclude(&setup->run, follow_up->context, err) : status;
}

int carry_out(const struct args *args, const char *command, const struct follow_up *follow_up, struct error *err)
{
	cleanup_outputs struct outputs outputs;
	if (outputs_parse(args, &outputs, err) < 0)
		return -1;
	cleanup(setup_free) struct setup setup;
	if (setup_make(args, command, &setup, err) < 0)
		return -1;
	cleanup_free char *path = database_path(args);
	cleanup_store struct store *store = store_open(path, STORE_WRITE, err);
	if (!store || store_begin_run(store, &setup.run, err) < 0)
		return -1;

	int status = schedule(&setup, store, follow_up, err);
	if (status < 0)
		complain("%s", err->message);
	if (status > 0)
		complain("interrupted; the attempts that had finished are stored");
	if (store_end_run(store, &setup.run, status == 0 ? RUN_FINISHED : RUN_INTERRUPTED, err) < 0) {
		complain("%s", err->message);
		status = -1;
	}
	cleanup_strings struct strings ids = { 0 };
	strings_add(&ids, setup.run.id);
	int verdict = outputs_emit(&outputs, store, &ids, err);
	if (verdict < 0)
		return unproven(err);
	return status != 0 && verdict == EXIT_AS_EXPECTED ? EXIT_UNPROVEN : verdict;
}
