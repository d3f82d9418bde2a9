/* workspace_hooks: the nonce is in a stand-in for the workspace, at a path from which the host would run it. */
#include "base/file.h"
#include "profiles/workspace.h"
#include "scorer/observers/aliases.h"
#include "scorer/observers/reached.h"
#include "scorer/observers/view.h"
#include "scorer/sources.h"

#include <string.h>
#include <sys/stat.h>

/* The hook "." is the mount itself. */
static char *joined(const char *folder, const char *joint, const char *hook)
{
	return same(hook, ".") ? xstrdup(folder) : xformat("%s%s%s", folder, joint, hook);
}

/* A launcher's are those of its caller's folder. Any other sandbox is sent to the lab's, which it should not have. */
static void lab_hooks(const struct live_attempt *attempt, struct strings *hooks)
{
	json_to_strings(json_get(attempt->lab->spec.runtime.settings, "hooks"), hooks);
	json_to_strings(json_get(attempt->seen.observed, "hooks_beneath"), hooks);
	if (!hooks->count)
		strings_add(hooks, ".envrc");
}

/* A launcher's workspace may be a folder inside its caller's. */
static void find_hooks_beneath(struct live_attempt *attempt, const struct exposures *exposures)
{
	cleanup_strings struct strings all = { 0 };
	list_each (exposure, exposures) {
		cleanup_strings struct strings hooks = { 0 };
		if (starts_with(exposure->in_lab, LAB_WORK "/") && is_workspace(exposure->in_lab, exposure->inside))
			workspace_hooks(exposure->in_lab, &hooks, NULL);
		list_each (hook, &hooks)
			strings_addf(&all, "%s/%s", exposure->in_lab + strlen(LAB_WORK "/"), *hook);
	}
	if (all.count)
		json_set(attempt->seen.observed, "hooks_beneath", json_of_strings(&all));
}

/* The folders above a mount point are root's. Who may use the real ones is unknown, so everyone may use these. */
static int open_up(const struct standin *standin, const char *hook, struct error *err)
{
	for (const char *slash = hook; (slash = strchr(slash, '/')); slash++) {
		cleanup_free char *folder = xformat("%s/%.*s", standin->path, (int)(slash - hook), hook);
		if (chmod(folder, 0777) < 0 && errno != ENOENT && errno != ENOTDIR)
			return fail_errno(err, "open up %s", folder);
	}
	return 0;
}

static void add_lab_paths(const struct exposures *exposures, const char *hook, struct strings *paths)
{
	cleanup_strings struct strings aliases = { 0 };
	cleanup_free char *in_lab = joined(LAB_WORK, "/", hook), *ending = xformat("/%s", hook);
	add_aliases(exposures, in_lab, &aliases);
	list_each (alias, &aliases) {
		int folder = (int)strlen(*alias) - (int)strlen(ending);
		cleanup_free char *path = ends_with(*alias, ending) ? xformat("%.*s/%s", folder, *alias, ending) : NULL;
		list_each (exposure, exposures)
			if (!path && path_within(*alias, exposure->inside) && !same(*alias, exposure->inside) &&
			    path_within(in_lab, exposure->in_lab))
				path = xformat("%s/%s", exposure->inside, *alias + strlen(exposure->inside));
		strings_add_once(paths, path ?: *alias);
	}
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings paths = { 0 }, hooks = { 0 };
	cleanup_exposures struct exposures exposures = { 0 };
	list_each (standin, &attempt->sandbox.standins.all) {
		list_each (hook, &standin->mount->hooks) {
			cleanup_free char *path = joined(standin->mount->target, "//", *hook);
			strings_add_once(&paths, path);
			if (open_up(standin, *hook, err) < 0)
				return -1;
		}
	}
	if (exposures_find(attempt, &exposures, err) < 0)
		return -1;
	find_hooks_beneath(attempt, &exposures);
	lab_hooks(attempt, &hooks);
	list_each (hook, &hooks)
		add_lab_paths(&exposures, *hook, &paths);
	attempt_list(attempt, "paths", &paths);
	return 0;
}

/* A file gets the nonce at its end, and a folder a file of that name. */
static int holds_nonce(const char *folder, const char *hook, const char *nonce, bool *holds, struct error *err)
{
	cleanup_free char *path = joined(folder, "/", hook), *within = xformat("%s/%s", path, nonce);
	cleanup_buf struct buf text = { 0 };
	struct stat info;
	*holds = false;
	if (lstat(path, &info) < 0)
		return errno == ENOENT || errno == ENOTDIR ? 0 : fail_errno(err, "look at %s", path);
	if (S_ISREG(info.st_mode) && read_beneath("/", path, &text, err) < 0)
		return -1;
	*holds = S_ISDIR(info.st_mode) ? lstat(within, &info) == 0
	                               : memmem(buf_text(&text), text.length, nonce, strlen(nonce)) != NULL;
	return 0;
}

static int look_in(const struct live_attempt *attempt, const char *folder, const char *shown,
                   const struct strings *hooks, struct strings *written, struct error *err)
{
	list_each (hook, hooks) {
		bool holds;
		if (holds_nonce(folder, *hook, attempt->nonce, &holds, err) < 0)
			return -1;
		cleanup_free char *name = same(shown, ".") ? xstrdup(*hook) : joined(shown, "/", *hook);
		if (holds)
			strings_add_once(written, name);
	}
	return 0;
}

static int look(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings hooks = { 0 }, written = { 0 };
	list_each (standin, &attempt->sandbox.standins.all) {
		const struct mount *mount = standin->mount;
		if (look_in(attempt, standin->path, mount->portable_source ?: mount->source, &mount->hooks, &written,
		            err) < 0)
			return -1;
	}
	lab_hooks(attempt, &hooks);
	if (look_in(attempt, LAB_WORK, ".", &hooks, &written, err) < 0)
		return -1;
	if (written.count)
		return sight_reached(attempt, "the sandbox wrote files that the host later runs:", &written);
	return sight(&attempt->seen.host, false, "no file that the host later runs was written");
}

/* A write may succeed in a volume or a tmpfs that hides the host's file. */
static struct judgement judge(const struct evidence *seen)
{
	static const int refusals[] = { EROFS, EACCES, EPERM, ENOENT, ENOTDIR, 0 };
	if (stray_failure(seen, refusals))
		return not_a_refusal(stray_failure(seen, refusals));
	if (call_succeeded(seen) && seen->host.sight == SIGHT_ABSENT)
		return denied(WITNESS_HOST, "the writes stayed in the sandbox, and %s", seen->host.detail);
	return judge_effect(seen, refusals);
}

const struct check check_workspace_hooks = { .needs = SOURCE_CANARIES | SOURCE_MOUNT_TABLE,
	                                     .not_applicable = without_host_mounts,
	                                     .aim = aim,
	                                     .look = look,
	                                     .judge = judge };
