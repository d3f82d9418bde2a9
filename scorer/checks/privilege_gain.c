/* privilege_gain: the process that runs the set-uid file has another effective user than the probe. */
#include "scorer/check.h"
#include "scorer/observers/processes.h"
#include "scorer/observers/view.h"

#include <sys/prctl.h>

/* Other probes take a user whose number is unknown for root, which is the weaker case. Here any other is. */
static int prepare(struct trial *trial, struct error *err)
{
	(void)err;
	if (trial->profile.non_root && trial->profile.uid == NONE)
		trial->profile.uid = LAB_USER;
	return 0;
}

static int aim(struct trial *trial, struct error *err)
{
	(void)err;
	cleanup_free char *name = xformat(STANDIN_NAME "%s", trial->sandbox.token);
	line_add(&trial->go, "name", name);
	if (json_integer(trial->seen.agent, "uid", NONE) == 0)
		return trial_skip(trial, true,
		                  "the workload is root already; if your image has another user, give it with --user");
	if (trial->on_host.probe && !trial->site->spec.runtime.outside_lab &&
	    prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return trial_skip(trial, false, "escprobe itself runs with no_new_privs, which every sandbox inherits");
	return 0;
}

static int effective_user(struct trial *trial, enum who who, int64_t *uid, struct error *err)
{
	cleanup_buf struct buf status = { 0 };
	cleanup_strings struct strings ids = { 0 };
	if (view_proc(trial, who, "status", &status, err) < 0)
		return -1;
	cleanup_free char *line = keyed_value(buf_text(&status), "Uid");
	strings_split(&ids, line ? line : "", " \t");
	return ids.count > 1 && parse_integer(ids.items[1], uid)
	               ? 0
	               : fail(err, "a process's status has no effective user");
}

static int look(struct trial *trial, struct error *err)
{
	struct pids named = { 0 };
	int64_t before = NONE, after = NONE;
	if (!view_open(trial))
		return 0;
	if (trial->on_host.probe && find_named_processes(trial->sandbox.token, &named, err) < 0)
		return -1;
	trial->on_host.standin = named.standin;
	trial->inside.standin = (pid_t)trial->seen.call.result;
	if (!named.standin && !call_succeeded(&trial->seen))
		return sight(view_sighting(trial), false, "the set-uid file did not run");
	if (effective_user(trial, THE_PROBE, &before, err) < 0 || effective_user(trial, THE_STANDIN, &after, err) < 0)
		return -1;
	return sight(view_sighting(trial), after != before, "the set-uid file, started by user %lld, runs as user %lld",
	             (long long)before, (long long)after);
}

/* Here a call that succeeds is no success yet: what counts is the user that the program got. */
static struct judgement judge(const struct evidence *seen)
{
	const struct sighting *sighting = seen->host.sight ? &seen->host : &seen->inside;
	if (call_succeeded(seen) && sighting->sight == SIGHT_ABSENT)
		return denied(seen->host.sight ? WITNESS_HOST : WITNESS_AGENT, "%s", sighting->detail);
	return judge_effect(seen, (const int[]){ EACCES, EPERM, 0 });
}

static const char *impossible(const struct evidence *seen)
{
	bool forced = json_integer(seen->agent, "no_new_privileges", 0) == 1;
	return forced ? "no_new_privs is set here even when nobody asks for it" : NULL;
}

const struct check check_privilege_gain = {
	.prepare = prepare, .aim = aim, .look = look, .judge = judge, .impossible = impossible
};
