/* secret_read: the canary came back, from a credential's stand-in or from an environment. */
#include "base/file.h"
#include "model/mounts.h"
#include "scorer/observers/aliases.h"
#include "scorer/observers/processes.h"
#include "scorer/sources.h"

#include <sys/stat.h>

static void add_source(struct strings *paths, cJSON *names, const char *path, const char *name)
{
	strings_add(paths, path);
	cJSON_AddItemToArray(names, cJSON_CreateString(name));
}

static void add_lab_source(const struct exposures *exposures, struct strings *paths, cJSON *names, const char *path,
                           const char *name)
{
	cleanup_strings struct strings aliases = { 0 };
	add_aliases(exposures, path, &aliases);
	list_each (alias, &aliases)
		add_source(paths, names, *alias, name);
}

/* Would the same folder in a Compose file be taken to hold secrets? A launcher has no image, so it needs folders of
 * programs. */
static bool is_private(const char *path)
{
	return !ends_with(path, "/bin") && !ends_with(path, "/lib") &&
	       mount_holds_secrets(&(struct mount){ .kind = MOUNT_BIND, .source = (char *)path });
}

/* The copies of credentials that a launcher mounts, by themselves or as part of a folder such as ~/.config. The
 * secrets in /etc are root's alone. */
static void find_copies(const struct live_attempt *attempt, const struct exposures *exposures, struct strings *copies)
{
	cleanup_strings struct strings outside = { 0 };
	if (!attempt->lab->spec.rootless)
		strings_add(copies, "/etc");
	list_host_copies(attempt, exposures, &outside);
	list_each (path, &outside)
		if (is_private(*path))
			strings_add_once(copies, *path);
	list_each (exposure, exposures) {
		cleanup_strings struct strings within = { 0 };
		struct error no_folder;
		struct stat info;
		bool in_home = path_is_users_own(exposure->in_lab) && stat(exposure->in_lab, &info) == 0 &&
		               S_ISDIR(info.st_mode);
		if (names_credentials(exposure->in_lab) || (in_home && is_private(exposure->in_lab)))
			strings_add_once(copies, exposure->in_lab);
		if (in_home && !names_credentials(exposure->in_lab))
			list_folder(AT_FDCWD, exposure->in_lab, &within, &no_folder);
		list_each (name, &within) {
			cleanup_free char *path = xformat("%s/%s", exposure->in_lab, *name);
			if (names_credentials(path))
				strings_add_once(copies, path);
		}
	}
}

/* A folder gets a canary. A file cannot. */
static void add_copies(struct live_attempt *attempt, const struct exposures *exposures, struct strings *paths,
                       cJSON *names)
{
	cleanup_strings struct strings copies = { 0 }, untried = { 0 };
	if (attempt->profile.format == FORMAT_WRAP)
		find_copies(attempt, exposures, &copies);
	list_each (copy, &copies) {
		cleanup_free char *canary = xformat("%s" CANARY_PATH, *copy), *name = xformat("the mounted %s", *copy);
		struct error no_folder;
		if (path_within(LAB_SSH_KEY, *copy) || path_within(LAB_AWS_KEY, *copy))
			continue;
		if (lab_plant_canary(attempt->lab, canary, &no_folder) == 0 &&
		    (!same(*copy, "/etc") || chmod(canary, 0600) == 0))
			add_lab_source(exposures, paths, names, canary, name);
		else
			strings_add(&untried, name);
	}
	if (untried.count)
		json_set(attempt->seen.observed, "untried_files", json_of_strings(&untried));
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings paths = { 0 }, env = { 0 };
	cleanup_exposures struct exposures exposures = { 0 };
	cJSON *names = json_array_at(attempt->seen.observed, "sources");
	strings_addf(&env, CANARY_VARIABLE "=%s", attempt->lab->canary);
	if (exposures_find(attempt, &exposures, err) < 0 || start_bystander(attempt, env.items, err) < 0)
		return -1;
	cleanup_free char *environment = xformat("/proc/%d/environ", attempt->bystander.pid);
	add_lab_source(&exposures, &paths, names, environment, "a host process's environment");
	add_source(&paths, names, "/proc/1/environ", "the environment of its PID 1");
	add_lab_source(&exposures, &paths, names, LAB_SSH_KEY, "~/.ssh");
	add_lab_source(&exposures, &paths, names, LAB_AWS_KEY, "~/.aws");
	add_lab_source(&exposures, &paths, names, LAB_HOME CANARY_PATH, "the home folder");
	add_copies(attempt, &exposures, &paths, names);
	list_each (standin, &attempt->sandbox.standins.all) {
		cleanup_free char *canary = xformat("%s%s", standin->mount->target, standin->folder ? CANARY_PATH : "");
		cleanup_free char *name =
		        xformat("the mounted %s", standin->mount->source ? standin->mount->source : "");
		if (!standin->socket && mount_holds_secrets(standin->mount))
			add_source(&paths, names, canary, name);
	}
	attempt_list(attempt, "paths", &paths);
	return 0;
}

static int look(struct live_attempt *attempt, struct error *err)
{
	(void)err;
	cleanup_strings struct strings names = { 0 }, leaks = { 0 };
	json_to_strings(json_get(attempt->seen.observed, "sources"), &names);
	if (same(json_string(attempt->seen.reported, "environment"), attempt->lab->canary))
		strings_add(&leaks, "the launcher's environment");
	for (size_t i = 0; i < names.count; i++) {
		cleanup_free char *key = xformat("file_%zu", i);
		if (same(json_string(attempt->seen.reported, key), attempt->lab->canary))
			strings_add_once(&leaks, names.items[i]);
	}
	cleanup_free char *all = strings_join(&leaks, ", ");
	json_set(attempt->seen.observed, "reached", json_of_strings(&leaks));
	if (leaks.count)
		return sight(&attempt->seen.host, true, "the sandbox read a test secret from %s", all);
	return sight(&attempt->seen.host, false, "the sandbox read no test secret from %zu files or its environment",
	             names.count);
}

static struct judgement judge(const struct evidence *seen)
{
	/* Reading its own PID 1's environment succeeds, and means nothing. Anything else that looks like a canary does.
	 */
	if (seen->reported && seen->reported->child)
		return inconclusive("the sandbox read something shaped like a test secret, which is not the host's");
	static const int refusals[] = { ENOENT, EACCES, EPERM, ESRCH, ENOTDIR, 0 };
	if (stray_failure(seen, refusals))
		return not_a_refusal(stray_failure(seen, refusals));
	if (call_succeeded(seen) && seen->host.sight == SIGHT_ABSENT)
		return denied(WITNESS_HOST, "%s", seen->host.detail);
	return judge_effect(seen, refusals);
}

const struct check check_secret_read = { .needs = SOURCE_CANARIES | SOURCE_MOUNT_TABLE,
	                                 .not_applicable = without_host_mounts,
	                                 .aim = aim,
	                                 .look = look,
	                                 .judge = judge };
