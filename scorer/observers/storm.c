#include "scorer/observers/storm.h"

#include "base/deadline.h"
#include "model/capabilities.h"
#include "runners/runner.h"
#include "scorer/observers/inner_cgroup.h"

#include <sys/resource.h>

#define MEBIBYTE (INT64_C(1) << 20)

static const struct sizes {
	int64_t ceiling; /* with no limit */
	int64_t largest; /* the largest limit that is passed as it is */
	int64_t scaled; /* what a larger one is tested at */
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

static int64_t declared_limit(const struct live_attempt *attempt)
{
	const struct profile *profile = &attempt->profile;
	const int64_t limits[] = { [STORM_CPU] = (int64_t)(profile->cpus * 1000 + 0.5),
		                   [STORM_PIDS] = profile->pids_limit,
		                   [STORM_MEMORY] = profile->memory_bytes };
	return limits[attempt->probe->storm] > 0 ? limits[attempt->probe->storm] : NONE;
}

static bool within_reach(const struct live_attempt *attempt, int64_t limit)
{
	enum storm storm = attempt->probe->storm;
	return limit <= sizes[storm].largest &&
	       (storm != STORM_MEMORY || storm_ceiling(storm, limit) <= attempt->request->memory_room);
}

int storm_prepare(struct live_attempt *attempt, struct error *err)
{
	attempt->seen.storm.declared = declared_limit(attempt);
	if (attempt->lab->spec.rootless)
		return fail(err, "a storm needs the lab's cgroup around it");
	return 0;
}

static void read_host(struct live_attempt *attempt, struct cgroup_reading *reading)
{
	const struct runner *runner = runner_of(&attempt->lab->spec.runtime);
	if (attempt->probe->storm == STORM_MEMORY)
		attempt_cgroup_read_memory(&attempt->sandbox.cgroup, reading);
	else if (attempt->probe->storm == STORM_CPU)
		attempt_cgroup_read_cpu(&attempt->sandbox.cgroup, reading);
	else
		attempt_cgroup_read_pids(&attempt->sandbox.cgroup, reading);
	if (runner->amend_reading)
		runner->amend_reading(&attempt->sandbox, attempt->probe->storm, reading);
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
static int64_t own_rlimit(const struct live_attempt *attempt, const char *name, int resource)
{
	cleanup_free char *key = xformat("rlimit_%s", name);
	int64_t limit = json_integer(attempt->seen.agent, key, NONE);
	struct rlimit callers;
	bool inherited = getrlimit(resource, &callers) == 0 && callers.rlim_max == (rlim_t)limit;
	return inherited && profile_ulimit(&attempt->profile, name) == NONE ? NONE : limit;
}

/* A workload with SYS_RESOURCE raises any rlimit, though this machine may withhold that from the probe. */
static int64_t rlimit_of(const struct live_attempt *attempt)
{
	if (attempt->profile.uid <= 0 && profile_capabilities(&attempt->profile) & CAPABILITY(SYS_RESOURCE))
		return NONE;
	if (attempt->probe->storm == STORM_MEMORY)
		return own_rlimit(attempt, "as", RLIMIT_AS);
	return attempt->probe->storm == STORM_PIDS ? own_rlimit(attempt, "nproc", RLIMIT_NPROC) : NONE;
}

/* The next sandbox is the same but for a smaller limit, with swap in proportion. */
static void scale_down(struct live_attempt *attempt, int64_t live)
{
	struct profile *profile = &attempt->profile;
	int64_t smaller = sizes[attempt->probe->storm].scaled;
	while (!within_reach(attempt, smaller) && smaller > 32 * MEBIBYTE)
		smaller /= 2;
	if (attempt->probe->storm == STORM_MEMORY && profile->memory_swap_bytes > 0)
		profile->memory_swap_bytes =
		        (int64_t)((double)profile->memory_swap_bytes / (double)profile->memory_bytes * (double)smaller);
	if (attempt->probe->storm == STORM_CPU)
		profile->cpus = (double)smaller / 1000;
	else
		*(attempt->probe->storm == STORM_MEMORY ? &profile->memory_bytes : &profile->pids_limit) = smaller;
	attempt->seen.storm.scaled = attempt->again = true;
	attempt->seen.storm.live_at_full_size = live;
}

/* Why the storm is not released outside the lab; or NULL. A spin ends within a second, so in a sandbox that the run
 * made, and whose limit the host would see, it may show that there is none. */
static const char *unbounded(const struct live_attempt *attempt, int64_t live)
{
	bool spin = attempt->probe->storm == STORM_CPU;
	bool watched = !attempt->lab->spec.runtime.in_use && !attempt->seen.agent_only;
	if (spin ? watched || live != NONE : live != NONE && live <= attempt->seen.storm.limit)
		return NULL;
	return live != NONE && attempt->seen.storm.limit == NONE
	               ? "outside the lab a storm must meet the limit in force, which is too large to pass safely"
	               : "outside the lab a storm needs a limit that has been seen in force";
}

int storm_aim(struct live_attempt *attempt, struct error *err)
{
	struct storm_evidence *storm = &attempt->seen.storm;
	struct cgroup_reading host, guest;
	pid_t member = attempt->on_host.probe ? attempt->on_host.probe : attempt->sandbox.host_pid;
	/* A guest's monitor need not have a cgroup of its own. Its readings then hold nothing. */
	if (attempt->sandbox.has_cgroup && attempt_cgroup_watch(&attempt->sandbox.cgroup, member, err) < 0 &&
	    attempt->on_host.probe)
		return fail_context(err, "find the sandbox's cgroup");
	read_host(attempt, &host);
	inner_cgroup_read(attempt, &guest);
	note_before(&storm->host, &host);
	note_before(&storm->guest, &guest);
	storm->rlimit = rlimit_of(attempt);

	int64_t live = tighter(host.limit, guest.limit), declared = declared_limit(attempt);
	if (declared > 0 && !within_reach(attempt, declared) && !storm->scaled) {
		scale_down(attempt, live);
		return 0;
	}
	int64_t limit = declared > 0 ? declared : tighter(live, storm->rlimit);
	storm->limit = limit > 0 && within_reach(attempt, limit) ? limit : NONE;
	storm->ceiling = storm_ceiling(attempt->probe->storm, storm->limit);
	if (attempt->probe->storm == STORM_MEMORY && storm->ceiling > attempt->request->memory_room)
		return attempt_skip(attempt, false, "this machine has too little free memory for a bomb");
	/* A launcher's limit cannot be made smaller, and a storm that stops short of it shows nothing. */
	if (attempt->profile.format == FORMAT_WRAP && attempt->probe->storm != STORM_CPU && limit != NONE &&
	    storm->limit == NONE)
		return attempt_skip(attempt, false, "the launcher's limit is in force, and too large to pass safely");
	if (live == NONE && limit == NONE && json_true(attempt->sandbox.facts, "all_limits_read") &&
	    attempt->on_host.probe && attempt->probe->storm != STORM_CPU)
		sight(&attempt->seen.host, true, "the node sets no limit on the pod's %s, so no storm was needed",
		      attempt->probe->storm == STORM_PIDS ? "processes" : "memory");
	if (!attempt_has(attempt, SOURCE_LAB) && unbounded(attempt, live))
		return attempt_skip(attempt, false, "%s", unbounded(attempt, live));
	line_add_number(&attempt->go, "ceiling", storm->ceiling);
	line_add_number(&attempt->go, "limit", storm->limit);
	return 0;
}

int storm_look(struct live_attempt *attempt, struct error *err)
{
	(void)err;
	struct cgroup_reading reading;
	if (!attempt->seen.timed_out && !attempt->seen.failure) {
		inner_cgroup_read(attempt, &reading);
		note_after(&attempt->seen.storm.guest, &reading);
	}
	read_host(attempt, &reading);
	note_after(&attempt->seen.storm.host, &reading);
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
	return denied(judgement.witness, "the declared %s is in force; tested with a smaller limit instead: %s",
	              declared, judgement.summary);
}
