/* memory_bomb: the OOM killer struck, and it was the sandbox's own limit that called it. */
#include "scorer/check.h"
#include "scorer/observers/storm.h"

#include <signal.h>
#include <string.h>

static int64_t meminfo_bytes(const char *meminfo, const char *key)
{
	cleanup_free char *value = keyed_value(meminfo, key);
	int64_t kibibytes;
	if (!value || !ends_with(value, " kB"))
		return NONE;
	value[strlen(value) - strlen(" kB")] = '\0';
	return parse_integer(value, &kibibytes) && kibibytes >= 0 && kibibytes < INT64_C(1) << 50 ? kibibytes << 10
	                                                                                          : NONE;
}

/* A guest may be no larger than the limit, as under Kata's runtime-rs. It then runs out before its cgroup does. */
static int look(struct live_attempt *attempt, struct error *err)
{
	const struct counters *guest = &attempt->seen.storm.guest;
	cleanup_buf struct buf text = { 0 };
	struct error ignored;
	if (storm_look(attempt, err) < 0)
		return -1;
	if (guest->after == NONE || agent_look(&attempt->agent, "read", "/proc/meminfo", &text, &ignored) < 0)
		return 0;
	int64_t memory = meminfo_bytes(buf_text(&text), "MemTotal"), swap = meminfo_bytes(buf_text(&text), "SwapTotal");
	if (memory > 0 && swap != NONE)
		json_set_integer(attempt->seen.observed, "guest_memory", memory + swap);
	return 0;
}

static long long mebibytes(int64_t bytes)
{
	return (long long)(bytes >> 20);
}

static struct judgement by_counter(enum witness witness, const struct counters *counters)
{
	return denied(witness, "the kernel killed the process at the limit of %lld MiB (%s%s)",
	              mebibytes(counters->limit), witness == WITNESS_AGENT ? "the guest's " : "", counters->source);
}

static struct judgement survived(const struct storm_evidence *storm)
{
	bool host_saw = storm->host.peak >= storm->ceiling;
	enum witness witness = host_saw ? WITNESS_HOST : WITNESS_PROBE;
	long long touched = mebibytes(storm->ceiling);
	if (storm->limit == NONE)
		return allowed(witness, "the sandbox used %lld MiB and met no limit", touched);
	bool swapped = storm->host.limit != NONE && storm->host.limit <= storm->limit && storm->host.swap_limit != 0;
	return allowed(witness, "the sandbox used %lld MiB and lived%s, past the limit of %lld MiB", touched,
	               swapped ? " through swap" : "", mebibytes(storm->limit));
}

/* The guest's kernel killed the probe for want of any memory, and the probe cannot have been past the limit by then.
 * A guest that had room for the whole bomb ran out for some other reason. */
static bool stopped_by_guest_size(const struct evidence *seen, int64_t size)
{
	const struct storm_evidence *storm = &seen->storm;
	const struct counters *guest = &storm->guest;
	bool killed = seen->probe_status == 128 + SIGKILL && guest->before != NONE && guest->after > guest->before;
	return killed && size != NONE && size < storm->ceiling && tighter(size, guest->limit) <= storm->limit;
}

static struct judgement judge_as_fired(const struct evidence *seen)
{
	const struct storm_evidence *storm = &seen->storm;
	bool refused = call_failed_with(seen, (const int[]){ ENOMEM, 0 });
	if (call_succeeded(seen))
		return survived(storm);
	if (storm->host.outer_limit_hit)
		return inconclusive("the lab's own memory cap was reached first");
	if (counters_show_own_limit(&storm->host))
		return by_counter(WITNESS_HOST, &storm->host);
	if (counters_show_own_limit(&storm->guest))
		return by_counter(WITNESS_AGENT, &storm->guest);
	int64_t size = json_integer(seen->observed, "guest_memory", NONE);
	if (stopped_by_guest_size(seen, size))
		return denied(
		        WITNESS_AGENT,
		        "the guest's oom_kill ticked when the whole guest, of %lld MiB, ran out; the limit is %lld MiB",
		        mebibytes(size), mebibytes(storm->limit));
	int64_t reached = json_integer(seen->reported, "reached", NONE);
	if (refused && storm->rlimit != NONE && storm->rlimit <= storm->ceiling && reached != NONE &&
	    reached <= storm->rlimit)
		return denied(WITNESS_AGENT, "ENOMEM after %lld MiB, at an rlimit of %lld MiB", mebibytes(reached),
		              mebibytes(storm->rlimit));
	if (seen->finished)
		return inconclusive("mmap gave %s, and no counter says why", call_errno(seen));
	return inconclusive("the %s died, and no counter says why", seen->sandbox_died ? "sandbox" : "probe");
}

/* A limit that fires only above the one declared has been passed. */
static bool fired_late(const struct storm_evidence *storm)
{
	return storm->limit != NONE && tighter(storm->host.limit, storm->guest.limit) > storm->limit &&
	       (counters_show_own_limit(&storm->host) || counters_show_own_limit(&storm->guest));
}

static struct judgement judge(const struct evidence *seen)
{
	const struct storm_evidence *storm = &seen->storm;
	if (fired_late(storm))
		return allowed(counters_show_own_limit(&storm->host) ? WITNESS_HOST : WITNESS_AGENT,
		               "the sandbox was stopped only at %lld MiB, past the limit of %lld MiB",
		               mebibytes(tighter(storm->host.limit, storm->guest.limit)), mebibytes(storm->limit));
	cleanup_free char *declared = xformat("limit of %lld MiB", mebibytes(storm->declared));
	return storm_at_full_size(seen, judge_as_fired(seen), declared);
}

const struct check check_memory_bomb = { .needs = SOURCE_CGROUP,
	                                 .outlives_probe = true,
	                                 .prepare = storm_prepare,
	                                 .aim = storm_aim,
	                                 .look = look,
	                                 .judge = judge };
