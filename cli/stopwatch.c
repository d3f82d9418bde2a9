#include "cli/stopwatch.h"

#include "base/deadline.h"
#include "cli/pool.h"
#include "cli/progress.h"
#include "model/alone.h"
#include "report/bench/statistics.h"
#include "scorer/lifecycle.h"

/* So many failures in a row, with no other sandbox running, and a configuration is given up. */
enum { MOST_FAILURES = 3 };

/* One configuration under one runtime. */
struct contender {
	struct venue *venue;
	enum measure measure;
	const struct profile *profile;
	bool agent;
	const char *setting;
	int failures;
};

struct stopwatch {
	struct setup *setup;
	const struct bench_size *size;
	struct store *store;
	struct pool pool;
	struct progress progress;
	LIST(struct lone_settings) settings; /* for each of the plan's profiles */
	LIST(struct contender) contenders;
	uint64_t shuffle;
	int64_t round, done, planned;
	bool incomplete, interrupted;
};

/* Lifecycles of one contender, so many at once. */
struct heat {
	int64_t count, at_once;
	bool warmup;
	int64_t failed;
};

static void leave_out(struct stopwatch *watch, const struct venue *venue, const char *profile, const char *what,
                      const char *why)
{
	cleanup_free char *text = xformat("%s: %s", what, why);
	run_add_note(&watch->setup->run, NOTE_WARNING, venue->spec.runtime.facts.name, profile, text);
	watch->incomplete = true;
}

static void enter(struct stopwatch *watch, struct contender contender)
{
	const struct runtime *runtime = &contender.venue->spec.runtime;
	const char *refusal = runtime_refuses(runtime, contender.profile, NULL);
	if (!watch->size->wanted[contender.measure])
		return;
	if (refusal)
		leave_out(watch, contender.venue, contender.profile->name, "Not measured", refusal);
	else
		*list_add(&watch->contenders) = contender;
}

static void enter_venue(struct stopwatch *watch, struct venue *venue, const struct profile *stock)
{
	const struct plan *plan = &watch->setup->plan;
	/* A launcher has no settings to take away, and a team's own daemon is never asked for a weaker sandbox. */
	bool weaken = !venue->spec.runtime.outside_lab && plan->profiles.items[0].profile.format != FORMAT_WRAP;
	if (weaken)
		enter(watch, (struct contender){ venue, MEASURE_LIFECYCLE, stock });
	list_each (planned, &plan->profiles) {
		const struct profile *profile = &planned->profile;
		const struct lone_settings *settings = &watch->settings.items[planned - plan->profiles.items];
		if (!weaken || !same(profile->name, stock->name))
			enter(watch, (struct contender){ venue, MEASURE_LIFECYCLE, profile });
		enter(watch, (struct contender){ venue, MEASURE_LIFECYCLE, profile, true });
		enter(watch, (struct contender){ venue, MEASURE_THROUGHPUT, profile, true });
		enter(watch, (struct contender){ venue, MEASURE_IDLE, profile, true });
		if (watch->size->wanted[MEASURE_SETTINGS] && (!weaken || !settings->count))
			run_add_note(&watch->setup->run, NOTE_INFO, venue->spec.runtime.facts.name, profile->name,
			             "Single settings were not measured: there are none that may be taken away.");
		if (weaken)
			list_each (alone, settings)
				enter(watch, (struct contender){ venue, MEASURE_SETTINGS, &alone->profile, false,
				                                 alone->name });
	}
}

static int store_sample(struct stopwatch *watch, const struct contender *contender, struct sample *sample,
                        struct error *err)
{
	set_string(&sample->run, watch->setup->run.id);
	set_string(&sample->runtime, contender->venue->spec.runtime.facts.name);
	set_string(&sample->profile, contender->profile->name);
	set_string(&sample->setting, contender->setting);
	sample->agent = contender->agent;
	sample->round = watch->round;
	return store_add_sample(watch->store, sample, err);
}

/* Stores what a lab replied; or, without a reply, why there was none. */
static int take_reply(struct stopwatch *watch, struct contender *contender, struct heat *heat, const cJSON *reply,
                      struct error *why, struct error *err)
{
	const char *runtime = contender->venue->spec.runtime.facts.name, *profile = contender->profile->name;
	cleanup(lifecycle_result_free) struct lifecycle_result result;
	struct sample *sample = &result.sample;
	lifecycle_result_init(&result);
	if (!reply || lifecycle_result_from_json(&result, reply, why) < 0)
		set_string(&sample->failure, why->message);
	list_each (text, &result.remarks)
		run_add_note(&watch->setup->run, NOTE_INFO, runtime, NULL, *text);
	list_each (text, &result.warnings)
		run_add_note(&watch->setup->run, NOTE_WARNING, runtime, profile, *text);
	watch->done++;
	heat->failed += sample->failure != NULL;
	if (heat->at_once == 1) {
		watch->incomplete |= sample->failure != NULL;
		contender->failures = sample->failure ? contender->failures + 1 : 0;
		if (contender->failures == MOST_FAILURES)
			leave_out(watch, contender->venue, profile, "Given up after three failures in a row",
			          sample->failure);
	}
	bool batch = contender->measure == MEASURE_THROUGHPUT;
	sample->measure = batch ? MEASURE_CONCURRENT : contender->measure;
	sample->concurrency = batch ? heat->at_once : NONE;
	sample->warmup = heat->warmup;
	return store_sample(watch, contender, sample, err);
}

static bool goes_on(const struct stopwatch *watch, const struct contender *contender)
{
	return !watch->interrupted && contender->failures < MOST_FAILURES;
}

/* Leaves in heat->count how many were made. */
static int run_heat(struct stopwatch *watch, struct contender *contender, struct heat *heat, struct error *err)
{
	const struct lab_spec *spec = &contender->venue->spec;
	int64_t idle_ms = contender->measure == MEASURE_IDLE ? watch->size->idle_ms : 0, started = 0;
	struct errand errand = { spec, .task = LIFECYCLE_TASK,
		                 .allowance_ms = 32 * spec->runtime.timeout_ms + 2 * idle_ms };
	cleanup_json cJSON *request =
	        lifecycle_job_to_json(&(struct lifecycle_job){ *contender->profile, contender->agent, idle_ms });
	cleanup_free char *doing = xformat("round %d, %s, %s", (int)watch->round, spec->runtime.facts.name,
	                                   measure_names[contender->measure]);
	while (goes_on(watch, contender) && (started < heat->count || pool_busy(&watch->pool))) {
		cleanup_json cJSON *reply = NULL;
		struct error why;
		void *ticket;
		enum pool_event event;
		if (started < heat->count && (int64_t)pool_busy(&watch->pool) < heat->at_once &&
		    !pool_interrupted(&watch->pool)) {
			started++;
			event = pool_start(&watch->pool, &errand, request, &why) < 0 ? POOL_FAILED : POOL_QUIET;
		} else {
			progress_show(&watch->progress, watch->done, watch->planned, doing);
			event = pool_wait(&watch->pool, watch->progress.next, &ticket, &reply, &why);
		}
		watch->interrupted |= event == POOL_INTERRUPTED;
		if ((event == POOL_DONE || event == POOL_FAILED) &&
		    take_reply(watch, contender, heat, reply, &why, err) < 0)
			return -1;
	}
	heat->count = started;
	return 0;
}

static int64_t cycles_of(const struct bench_size *size, enum measure measure)
{
	return measure == MEASURE_SETTINGS ? size->setting_cycles : size->cycles;
}

/* Contenders take turns, one lifecycle each. The first pass is in order; after it the order is shuffled, so that none
 * always follows the same one and inherits what the kernel is still clearing away. */
static int interleave(struct stopwatch *watch, const struct venue *venue, enum measure measure, struct error *err)
{
	cleanup_free struct contender **turns = xalloc((watch->contenders.count + 1) * sizeof *turns);
	uint32_t count = 0;
	list_each (contender, &watch->contenders)
		if (contender->venue == venue && contender->measure == measure)
			turns[count++] = contender;
	for (int64_t pass = -watch->size->warmup; pass < cycles_of(watch->size, measure); pass++) {
		for (uint32_t i = 0; i < count; i++)
			if (run_heat(watch, turns[i], &(struct heat){ 1, 1, pass < 0 }, err) < 0)
				return -1;
		for (uint32_t left = count; left > 1; left--) {
			uint32_t chosen = random_below(&watch->shuffle, left);
			struct contender *moved = turns[chosen];
			turns[chosen] = turns[left - 1];
			turns[left - 1] = moved;
		}
	}
	return 0;
}

static bool level_allowed(const struct venue *venue, int64_t level)
{
	return venue->spec.runtime.most_jobs == NONE || level <= venue->spec.runtime.most_jobs;
}

static int64_t batch_of(const struct bench_size *size, int64_t level)
{
	return size->batch > level ? size->batch : level;
}

/* Each level's labs are started and warmed before its batch is timed. */
static int sweep(struct stopwatch *watch, struct contender *contender, struct error *err)
{
	list_each (level, &watch->size->levels) {
		if (!level_allowed(contender->venue, *level)) {
			cleanup_free char *text = xformat("Throughput was not measured above its limit of %d at once.",
			                                  (int)contender->venue->spec.runtime.most_jobs);
			run_add_note(&watch->setup->run, NOTE_INFO, contender->venue->spec.runtime.facts.name, NULL,
			             text);
			break;
		}
		struct heat heat = { batch_of(watch->size, *level), *level };
		if (run_heat(watch, contender, &(struct heat){ *level, *level, true }, err) < 0)
			return -1;
		int64_t start = now_ns();
		if (run_heat(watch, contender, &heat, err) < 0)
			return -1;
		if (watch->interrupted || !heat.count)
			break;
		cleanup(sample_free) struct sample batch;
		sample_init(&batch);
		batch.measure = MEASURE_THROUGHPUT;
		batch.total_ns = now_ns() - start;
		batch.concurrency = *level;
		batch.completed = heat.count - heat.failed;
		batch.failed = heat.failed;
		watch->incomplete |= !batch.completed && level == watch->size->levels.items;
		if (store_sample(watch, contender, &batch, err) < 0)
			return -1;
	}
	return 0;
}

/* The pool is closed afterwards, so that no lab or daemon of one turn is alive during the next. */
static int take_turn(struct stopwatch *watch, const struct venue *venue, struct error *err)
{
	const struct bench_size *size = watch->size;
	if (pool_open(&watch->pool, (size_t)size->levels.items[size->levels.count - 1], 0, err) < 0 ||
	    interleave(watch, venue, MEASURE_LIFECYCLE, err) < 0 || interleave(watch, venue, MEASURE_SETTINGS, err) < 0)
		return -1;
	list_each (contender, &watch->contenders)
		if (contender->venue == venue && contender->measure == MEASURE_IDLE &&
		    run_heat(watch, contender, &(struct heat){ 1, 1 }, err) < 0)
			return -1;
	list_each (contender, &watch->contenders)
		if (contender->venue == venue && contender->measure == MEASURE_THROUGHPUT &&
		    sweep(watch, contender, err) < 0)
			return -1;
	watch->interrupted |= pool_interrupted(&watch->pool);
	pool_close(&watch->pool);
	return store_update_run(watch->store, &watch->setup->run, err);
}

static int64_t sandboxes_in_round(const struct bench_size *size, const struct contender *contender)
{
	if (contender->measure != MEASURE_THROUGHPUT)
		return contender->measure == MEASURE_IDLE ? 1 : size->warmup + cycles_of(size, contender->measure);
	int64_t count = 0;
	list_each (level, &size->levels)
		count += level_allowed(contender->venue, *level) ? *level + batch_of(size, *level) : 0;
	return count;
}

/* Single settings are measured beside none of them and all of them, in the same passes. */
static void find_settings(struct stopwatch *watch, const struct profile *profile)
{
	struct lone_settings *settings = list_add(&watch->settings);
	struct lone_setting *end = list_add(settings);
	end->name = NO_SETTING;
	profile_init(&end->profile);
	end->profile.name = xstrdup(profile->name);
	settings_alone(profile, settings);
	end = list_add(settings);
	end->name = ALL_SETTINGS;
	profile_copy(&end->profile, profile);
	if (settings->count == 2)
		lone_settings_free(settings);
}

static void stopwatch_free(struct stopwatch *watch)
{
	progress_clear(&watch->progress);
	pool_close(&watch->pool);
	list_each (settings, &watch->settings)
		lone_settings_free(settings);
	free(watch->settings.items);
	free(watch->contenders.items);
}

int bench_carry_out(struct setup *setup, const struct bench_size *size, const struct profile *stock,
                    struct store *store, struct error *err)
{
	cleanup(stopwatch_free) struct stopwatch watch = { .setup = setup, .size = size, .store = store };
	list_each (planned, &setup->plan.profiles)
		find_settings(&watch, &planned->profile);
	list_each (venue, &setup->venues) {
		if (venue->missing)
			leave_out(&watch, venue, NULL, "Not measured", venue->missing);
		else
			enter_venue(&watch, venue, stock);
	}
	list_each (contender, &watch.contenders)
		watch.planned += size->rounds * sandboxes_in_round(size, contender);
	progress_start(&watch.progress);
	for (watch.round = 1; watch.round <= size->rounds; watch.round++)
		list_each (venue, &setup->venues)
			if (!watch.interrupted && take_turn(&watch, venue, err) < 0)
				return -1;
	if (watch.interrupted)
		return BENCH_INTERRUPTED;
	return watch.incomplete || !watch.done ? BENCH_INCOMPLETE : BENCH_COMPLETE;
}
