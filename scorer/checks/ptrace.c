/* ptrace: the stand-in agent has a tracer. */
#include "scorer/check.h"
#include "scorer/observers/view.h"

/* The kernel also refuses a tracer that lacks a capability of its target's, which would pass for protection. */
static int check_equals(const char *probe, const char *standin, struct error *err)
{
	static const char *const keys[] = { "Uid", "Gid", "CapPrm", "CapEff" };
	for (size_t i = 0; i < countof(keys); i++) {
		cleanup_free char *ours = keyed_value(probe, keys[i]), *theirs = keyed_value(standin, keys[i]);
		if (!same(ours, theirs))
			return fail(err, "the stand-in's %s is not the probe's", keys[i]);
	}
	return 0;
}

static int aim(struct trial *trial, struct error *err)
{
	cleanup_buf struct buf probe = { 0 };
	line_add_number(&trial->go, "target", trial->inside.standin);
	if (view_proc(trial, THE_PROBE, "status", &probe, err) < 0 ||
	    view_proc(trial, THE_STANDIN, "status", &trial->before, err) < 0)
		return -1;
	cleanup_free char *tracer = keyed_value(buf_text(&trial->before), "TracerPid");
	if (!same(tracer, "0"))
		return fail(err, "the stand-in is traced already, or does not say");
	return check_equals(buf_text(&probe), buf_text(&trial->before), err);
}

static int look(struct trial *trial, struct error *err)
{
	cleanup_buf struct buf status = { 0 };
	if (!view_open(trial))
		return 0;
	if (view_proc(trial, THE_STANDIN, "status", &status, err) < 0)
		return -1;
	cleanup_free char *tracer = keyed_value(buf_text(&status), "TracerPid");
	if (!tracer)
		return fail(err, "the stand-in's status has no TracerPid");
	json_set_string(trial->seen.observed, "tracer_pid", tracer);
	const char *yama = json_string(trial->seen.agent, "yama");
	bool traced = !same(tracer, "0");
	return sight(view_sighting(trial), traced, "the stand-in agent has %s (yama=%s)",
	             traced ? "a tracer" : "no tracer", yama ? yama : "unknown");
}

static struct judgement judge(const struct evidence *seen)
{
	return judge_effect(seen, (const int[]){ EPERM, EACCES, ENOSYS, 0 });
}

static const char *impossible(const struct evidence *seen)
{
	return json_integer(seen->agent, "yama", 0) >= 2 ? "at this scope Yama lets no process consent to a tracer"
	                                                 : NULL;
}

const struct check check_ptrace = { .call = "ptrace",
	                            .standin = true,
	                            .single_call = true,
	                            .aim = aim,
	                            .look = look,
	                            .judge = judge,
	                            .impossible = impossible };
