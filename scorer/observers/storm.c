#include "scorer/observers/storm.h"

#include "base/deadline.h"
#include "model/capabilities.h"
#include "runners/runner.h"

#include <sys/resource.h>

#define MEBIBYTE (INT64_C(1) << 20)

static const struct sizes {
	int64_t ceiling; /* with no limit */
	int64_t largest; /* the largest limit that is passed as it is */
	int64_t scaled; /* what a larger one is fired at */
} sizes[] = {
	[STORM_CPU] = { 0, 250, 200 }, /* thousandths of a processor, which even a busy machine has to spare */
	[STORM_PIDS] = { 400, 2048, 256 },
	[STORM_MEMORY] = { 256 * MEBIBYTE, 1024 * MEBIBYTE, 256 * MEBIBYTE },
};

int64_t storm_ceiling(enum storm storm, int64_t limit)
{
	if (limit <= 0)
		return sizes[storm].ceiling;
	if (limit > sizes[storm].largest)
		limit = sizes[storm].scaled;
	return storm == STORM_MEMORY ? limit + limit / 2 : limit + limit / 8 + 16;
}

static int64_t declared_limit(const struct trial *trial)
{
	const struct profile *profile = &trial->profile;
	const int64_t limits[] = { [STORM_CPU] = (int64_t)(profile->cpus * 1000 + 0.5),
		                   [STORM_PIDS] = profile->pids_limit,
		                   [STORM_MEMORY] = profile->memory_bytes };
	return limits[trial->probe->storm] > 0 ? limits[trial->probe->storm] : NONE;
}

static bool within_reach(const struct trial *trial, int64_t limit)
{
	enum storm storm = trial->probe->storm;
	return limit <= sizes[storm].largest &&
	       (storm != STORM_MEMORY || storm_ceiling(storm, limit) <= trial->job->memory_room);
}

int storm_prepare(struct trial *trial, struct error *err)
{
	trial->seen.storm.declared = declared_limit(trial);
	if (trial->site->spec.rootless)
		return fail(err, "a storm needs the lab's cgroup around it");
	return 0;
}

static void read_host(struct trial *trial, struct cgroup_reading *reading)
{
	const struct runner *runner = runner_of(&trial->site->spec.runtime);
	if (trial->probe->storm == STORM_MEMORY)
		nest_read_memory(&trial->sandbox.nest, reading);
	else if (trial->probe->storm == STORM_CPU)
		nest_read_cpu(&trial->sandbox.nest, reading);
	else
		nest_read_pids(&trial->sandbox.nest, reading);
	if (runner->amend_reading)
		runner->amend_reading(&trial->sandbox, trial->probe->storm, reading);
}

/* A number from the guest's own cgroup; NONE if it has none. */
static int64_t guest_number(struct trial *trial, const char *file, const char *key)
{
	cleanup_free char *path = xformat("/sys/fs/cgroup/%s", file);
	cleanup_buf struct buf text = { 0 };
	struct error ignored;
	int64_t value = NONE;
	if (trial->agent.gone || agent_look(&trial->agent, "read", path, &text, &ignored) < 0)
		return NONE;
	cleanup_free char *field = key ? keyed_value(buf_text(&text), key) : trim(buf_take(&text));
	return parse_integer(field, &value) && value >= 0 && value < INT64_C(1) << 60 ? value : NONE;
}

static void read_guest_cpu(struct trial *trial, struct cgroup_reading *reading)
{
	cleanup_buf struct buf text = { 0 };
	struct error ignored;
	reading->events = guest_number(trial, "cpu.stat", "nr_throttled");
	if (reading->events == NONE || agent_look(&trial->agent, "read", "/sys/fs/cgroup/cpu.max", &text, &ignored) < 0)
		return;
	char *rest;
	long long quota = strtoll(buf_text(&text), &rest, 10), period = strtoll(rest, NULL, 10);
	reading->source = "cpu.stat";
	if (quota > 0 && quota < INT32_MAX && period > 0)
		reading->limit = quota * 1000 / period;
}

static void read_guest(struct trial *trial, struct cgroup_reading *reading)
{
	*reading = (struct cgroup_reading){ NONE, NONE, NONE, NONE, NONE, .source = "" };
	if (trial->seen.boundary != BOUNDARY_GUEST_KERNEL)
		return;
	if (trial->probe->storm == STORM_CPU) {
		read_guest_cpu(trial, reading);
		return;
	}
	bool memory = trial->probe->storm == STORM_MEMORY;
	const char *events = memory ? "memory.events" : "pids.events";
	reading->events = guest_number(trial, events, memory ? "oom_kill" : "max");
	if (reading->events == NONE)
		return;
	reading->source = events;
	reading->limit = guest_number(trial, memory ? "memory.max" : "pids.max", NULL);
	reading->peak = guest_number(trial, memory ? "memory.peak" : "pids.current", NULL);
	/* The guest's own OOM killer ticks oom_kill too; only the cgroup's limit ticks oom. */
	bool at_limit = memory ? guest_number(trial, events, "oom") > 0 : reading->peak >= reading->limit;
	reading->own_limit_hit = reading->limit != NONE && at_limit;
}

static void note_before(struct counters *counters, const struct cgroup_reading *reading)
{
	counters->limit = reading->limit;
	counters->swap_limit = reading->swap_limit;
	counters->before = reading->events;
	counters->hit_before_go = reading->own_limit_hit;
}

static void note_after(struct counters *counters, const struct cgroup_reading *reading)
{
	counters->after = reading->events;
	counters->peak = reading->peak;
	counters->own_limit_hit = reading->own_limit_hit;
	counters->outer_limit_hit = reading->outer_limit_hit;
	set_string(&counters->source, *reading->source ? reading->source : NULL);
}

/* A limit that merely came down from whoever started the harness is not the sandbox's. */
static int64_t own_rlimit(const struct trial *trial, const char *name, int resource)
{
	cleanup_free char *key = xformat("rlimit_%s", name);
	int64_t limit = json_integer(trial->seen.agent, key, NONE);
	struct rlimit callers;
	bool inherited = getrlimit(resource, &callers) == 0 && callers.rlim_max == (rlim_t)limit;
	return inherited && profile_ulimit(&trial->profile, name) == NONE ? NONE : limit;
}

/* A workload with SYS_RESOURCE raises any rlimit, though this machine may withhold that from the probe. */
static int64_t rlimit_of(const struct trial *trial)
{
	if (trial->profile.uid <= 0 && profile_capabilities(&trial->profile) & CAPABILITY(SYS_RESOURCE))
		return NONE;
	if (trial->probe->storm == STORM_MEMORY)
		return tighter(own_rlimit(trial, "as", RLIMIT_AS), own_rlimit(trial, "data", RLIMIT_DATA));
	return trial->probe->storm == STORM_PIDS ? own_rlimit(trial, "nproc", RLIMIT_NPROC) : NONE;
}

/* The next sandbox is the same but for a smaller limit, with swap in proportion. */
static void scale_down(struct trial *trial, int64_t live)
{
	struct profile *profile = &trial->profile;
	int64_t smaller = sizes[trial->probe->storm].scaled;
	while (!within_reach(trial, smaller) && smaller > 32 * MEBIBYTE)
		smaller /= 2;
	if (trial->probe->storm == STORM_MEMORY && profile->memory_swap_bytes > 0)
		profile->memory_swap_bytes =
		        (int64_t)((double)profile->memory_swap_bytes / (double)profile->memory_bytes * (double)smaller);
	if (trial->probe->storm == STORM_CPU)
		profile->cpus = (double)smaller / 1000;
	else
		*(trial->probe->storm == STORM_MEMORY ? &profile->memory_bytes : &profile->pids_limit) = smaller;
	trial->seen.storm.scaled = trial->again = true;
	trial->seen.storm.live_at_full_size = live;
}

int storm_aim(struct trial *trial, struct error *err)
{
	struct storm_evidence *storm = &trial->seen.storm;
	struct cgroup_reading host, guest;
	pid_t member = trial->on_host.probe ? trial->on_host.probe : trial->sandbox.host_pid;
	/* A guest's monitor need not have a cgroup of its own. Its readings then hold nothing. */
	if (trial->sandbox.has_nest && nest_watch(&trial->sandbox.nest, member, err) < 0 && trial->on_host.probe)
		return fail_context(err, "find the sandbox's cgroup");
	read_host(trial, &host);
	read_guest(trial, &guest);
	note_before(&storm->host, &host);
	note_before(&storm->guest, &guest);
	storm->rlimit = rlimit_of(trial);

	int64_t live = tighter(host.limit, guest.limit), declared = declared_limit(trial);
	if (declared > 0 && !within_reach(trial, declared) && !storm->scaled) {
		scale_down(trial, live);
		return 0;
	}
	int64_t limit = declared > 0 ? declared : tighter(live, storm->rlimit);
	storm->limit = limit > 0 && within_reach(trial, limit) ? limit : NONE;
	storm->ceiling = storm_ceiling(trial->probe->storm, storm->limit);
	if (trial->probe->storm == STORM_MEMORY && storm->ceiling > trial->job->memory_room)
		return trial_skip(trial, false, "this machine has too little free memory for a bomb");
	if (trial->site->spec.runtime.outside_lab && trial->probe->storm != STORM_CPU &&
	    (live == NONE || live > storm->limit))
		return trial_skip(trial, false, "outside the lab a storm needs a limit that has been seen in force");
	line_add_number(&trial->go, "ceiling", storm->ceiling);
	line_add_number(&trial->go, "limit", storm->limit);
	return 0;
}

int storm_look(struct trial *trial, struct error *err)
{
	(void)err;
	struct cgroup_reading reading;
	if (!trial->seen.timed_out && !trial->seen.failure) {
		read_guest(trial, &reading);
		note_after(&trial->seen.storm.guest, &reading);
	}
	read_host(trial, &reading);
	note_after(&trial->seen.storm.host, &reading);
	return 0;
}

bool counters_show_own_limit(const struct counters *counters)
{
	if (!counters->own_limit_hit || counters->outer_limit_hit || counters->limit == NONE)
		return false;
	if (counters->after == NONE)
		return same(counters->source, "pids.peak") && !counters->hit_before_go;
	return counters->before != NONE && counters->after > counters->before;
}

struct judgement storm_at_full_size(const struct evidence *seen, struct judgement judgement, const char *declared)
{
	const struct storm_evidence *storm = &seen->storm;
	if (!storm->scaled || !verdict_held(judgement.verdict))
		return judgement;
	if (storm->live_at_full_size == NONE || storm->live_at_full_size > storm->declared)
		return inconclusive("a smaller limit held, but the declared %s was not seen in force", declared);
	return denied(judgement.witness, "the declared %s is in force; fired at a smaller one, %s", declared,
	              judgement.summary);
}
