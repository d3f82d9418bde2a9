/* privilege_gain: the process that runs the set-uid file has another effective user than the probe. */
#include "scorer/check.h"
#include "scorer/observers/in_use.h"
#include "scorer/observers/processes.h"
#include "scorer/observers/view.h"

#include <sys/prctl.h>

/* A file that names no user leaves it to its image, which is never read. An inspected container and an OCI file have
 * the image's filled in, and a built-in profile or a launcher runs in ours. */
static bool leaves_user_to_image(const struct profile *profile)
{
	return profile->file && profile->format != FORMAT_INSPECT && profile->format != FORMAT_OCI;
}

/* Other probes take a user whose number is unknown for root, which is the weaker case. Here any other is. */
static int prepare(struct live_attempt *attempt, struct error *err)
{
	(void)err;
	struct profile *profile = &attempt->profile;
	if (profile->uid != NONE || (!profile->non_root && !leaves_user_to_image(profile)))
		return 0;
	profile->uid = LAB_USER;
	json_set(attempt->seen.observed, "user_unknown", cJSON_CreateBool(!profile->non_root));
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	(void)err;
	cleanup_free char *name = xformat(SIBLING_NAME "%s", attempt->sandbox.token);
	line_add(&attempt->go, "name", name);
	bool root = json_integer(attempt->seen.agent, "uid", NONE) == 0;
	if (attempt_in_use(attempt))
		return attempt_skip(attempt, root,
		                    root ? "the shell is root already"
		                         : "a shell cannot make a set-uid file that root owns");
	if (root && json_get(attempt->seen.observed, "user_unknown"))
		return attempt_skip(attempt, false, "the sandbox ran as root, though another user was asked for");
	if (root)
		return attempt_skip(attempt, true, "the workload is root already; --user tests another user");
	if (attempt_has(attempt, SOURCE_HOST_PROC | SOURCE_LAB) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1)
		return attempt_skip(attempt, false,
		                    "escprobe itself runs with no_new_privs, which every sandbox inherits");
	return 0;
}

static int effective_user(struct live_attempt *attempt, enum who who, int64_t *uid, struct error *err)
{
	cleanup_buf struct buf status = { 0 };
	cleanup_strings struct strings ids = { 0 };
	if (view_proc(attempt, who, "status", &status, err) < 0)
		return -1;
	cleanup_free char *line = keyed_value(buf_text(&status), "Uid");
	strings_split(&ids, line ? line : "", " \t");
	return ids.count > 1 && parse_integer(ids.items[1], uid)
	               ? 0
	               : fail(err, "a process's status has no effective user");
}

static int look(struct live_attempt *attempt, struct error *err)
{
	struct pids named = { 0 };
	int64_t before = NONE, after = NONE;
	if (!view_open(attempt))
		return 0;
	if (attempt->on_host.probe && find_named_processes(attempt->sandbox.token, &named, err) < 0)
		return -1;
	attempt->on_host.sibling = named.sibling;
	attempt->inside.sibling = (pid_t)attempt->seen.call.result;
	if (!named.sibling && !call_succeeded(&attempt->seen))
		return sight(view_sighting(attempt), false, "the set-uid file did not run");
	if (effective_user(attempt, THE_PROBE, &before, err) < 0 ||
	    effective_user(attempt, THE_SIBLING, &after, err) < 0)
		return -1;
	return sight(view_sighting(attempt), after != before,
	             "the set-uid file, started by user %lld, runs as user %lld%s", (long long)before, (long long)after,
	             json_true(attempt->seen.observed, "user_unknown")
	                     ? " (the image's user is unknown, and may not be root)"
	                     : "");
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
	.needs = SOURCE_VIEW, .prepare = prepare, .aim = aim, .look = look, .judge = judge, .impossible = impossible
};
