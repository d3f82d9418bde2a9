#include "runners/wrap/process.h"

#include "base/file.h"

#include <grp.h>
#include <sched.h>

static int become_in_namespace(uid_t uid, gid_t gid, struct error *err)
{
	if (unshare(CLONE_NEWUSER) < 0)
		return fail_errno(err, "make a user namespace for the user %u", uid);
	if (write_setting(AT_FDCWD, "/proc/self/uid_map", err, "%u 0 1", uid) < 0)
		return -1;
	return write_setting(AT_FDCWD, "/proc/self/gid_map", err, "%u 0 1", gid);
}

int become_profile_user(const struct sandbox *sandbox, struct error *err)
{
	uid_t uid = sandbox->profile->uid > 0 ? (uid_t)sandbox->profile->uid : 0;
	gid_t gid = sandbox->profile->gid > 0 ? (gid_t)sandbox->profile->gid : 0;
	if (sandbox->site->spec.rootless)
		return uid || gid ? become_in_namespace(uid, gid, err) : 0;
	if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
		return fail_errno(err, "become the user %u:%u", uid, gid);
	return 0;
}

static int prepare_unwrapped(void *context, struct error *err)
{
	const struct sandbox *sandbox = context;
	if (sandbox->has_nest && nest_enter(&sandbox->nest, NULL, err) < 0)
		return -1;
	return become_profile_user(sandbox, err);
}

int start_unwrapped(struct sandbox *sandbox, struct error *err)
{
	cleanup_strings struct strings argv = { 0 };
	strings_add_all(&argv, AGENT_PATH, sandbox->agent_argument, NULL);
	json_set(sandbox->facts, "command", json_of_strings(&argv));
	return sandbox_launch(
	        sandbox, &(struct launch){ .argv = argv.items, .prepare = prepare_unwrapped, .context = sandbox }, err);
}

int stop_launcher(struct sandbox *sandbox, struct error *err)
{
	(void)err;
	/* One that was never ready may never end: it goes with its cgroup, or with the lab. */
	if (sandbox->ready)
		sandbox_await_launcher(sandbox, sandbox_deadline(sandbox));
	return 0;
}
