/* The runner for a launcher of the user's: a command that confines whatever stands in the place of {}. */
#include "base/file.h"
#include "runners/rootless.h"
#include "runners/runner.h"
#include "runners/wrap/copies.h"
#include "runners/wrap/needs.h"
#include "runners/wrap/process.h"
#include "runners/wrap/workspace.h"

#include <sched.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

static int find(const struct runtime_spec *spec, const struct runtime_options *options, struct runtime *runtime,
                struct error *err)
{
	(void)options;
	runtime->spends_lab = true;
	if (!(runtime->facts.path = find_program(spec->path)))
		return fail(err, "the launcher %s is missing, or is not a program", spec->path);
	list_each (argument, &spec->arguments) {
		cleanup_free char *moved = in_lab_terms(*argument);
		strings_add(&runtime->facts.flags, moved);
		if (!same(moved, *argument))
			json_set(runtime->settings, "moved", cJSON_CreateTrue());
	}
	workspace_survey(runtime, &spec->files);
	strings_free(&runtime->files);
	return needs_gather(runtime, &spec->files, err);
}

/* A file that cannot go into the lab is bad usage; a launcher that is missing is a missing runtime. */
static int check(const struct runtime_spec *spec, const struct runtime_options *options, struct error *err)
{
	(void)options;
	cleanup(runtime_free) struct runtime scratch;
	runtime_init(&scratch);
	scratch.settings = cJSON_CreateObject();
	list_each (file, &spec->files)
		if (access(*file, F_OK) == 0 && copies_add(&scratch, *file, err) < 0)
			return -1;
	return 0;
}

static void describe(const struct runtime *runtime, const struct profile *profile, struct run *run)
{
	const char *name = runtime->facts.name;
	if (profile->uid <= 0)
		run_add_note(run, NOTE_INFO, name, profile->name,
		             "The launcher was started as the lab's root. If an ordinary user starts yours, add "
		             "--user 1000.");
	if (json_true(runtime->settings, "moved"))
		run_add_note(run, NOTE_INFO, name, NULL,
		             "In the launcher's arguments, your working folder became " LAB_WORK
		             " and your home " LAB_HOME ", which stand in for them in the lab.");
	const cJSON *file;
	cJSON_ArrayForEach (file, json_get(runtime->settings, "tied")) {
		cleanup_free char *text =
		        xformat("%s spells out your home or working folder, where the lab has no canary, so what it "
		                "does with them is not tested. Write $HOME, $PWD or a relative path.",
		                file->valuestring);
		run_add_note(run, NOTE_WARNING, name, NULL, text);
	}
	if (profile->format != FORMAT_WRAP)
		run_add_note(run, NOTE_UNTESTED, name, profile->name,
		             "A launcher makes its own settings: of this profile only the user and x-escprobe were "
		             "applied.");
}

/* The control is the agent unwrapped. Its user and its consent to a tracer are the agent's own, and stay. */
static void shape_control(const struct runtime *runtime, const struct probe_info *probe, struct profile *control)
{
	(void)runtime, (void)probe;
	control->format = FORMAT_WRAP;
	control->network = NETWORK_HOST;
	control->runtime_weakened = true;
	set_string(&control->name, "control");
}

static const char *refuses(const struct runtime *runtime, const struct profile *profile, const struct probe_info *probe)
{
	(void)runtime, (void)profile;
	return held_by_accident(probe);
}

static int open_lab(struct lab_context *lab, struct error *err)
{
	return copies_make(&lab->spec.runtime, err) < 0 ? -1 : workspace_shape(&lab->spec.runtime, err);
}

/* A launcher may make cgroups of its own. It is shown the sandbox's as the root, so that those lie where storms are
 * counted; and it starts one below, because on v2 a cgroup with processes cannot hand controllers down. */
static int enter_own_cgroups(const struct attempt_cgroup *cgroup, struct error *err)
{
	if (attempt_cgroup_enter(cgroup, NULL, err) < 0)
		return -1;
	if (unshare(CLONE_NEWCGROUP | CLONE_NEWNS) < 0)
		return fail_errno(err, "give the launcher its own view of cgroups");
	list_each (hierarchy, &cgroup->hierarchies) {
		cleanup_free char *leaf = xformat("%s%s/" SANDBOX_CGROUP, hierarchy->mount, cgroup->path);
		cleanup_free char *own = xformat("%s/launcher", leaf);
		if (cgroup->hierarchies.version == 2 &&
		    (make_folders(AT_FDCWD, own, 0755, err) < 0 || cgroup_join(own, 2, err) < 0 ||
		     cgroup_delegate(leaf, err) < 0))
			return -1;
		if (mount(leaf, hierarchy->mount, NULL, MS_BIND, NULL) < 0)
			return fail_errno(err, "show the launcher its cgroup on %s", hierarchy->mount);
	}
	return 0;
}

static int prepare(void *context, struct error *err)
{
	const struct sandbox *sandbox = context;
	if (sandbox->has_cgroup && enter_own_cgroups(&sandbox->cgroup, err) < 0)
		return -1;
	if (chdir(LAB_WORK) < 0)
		return fail_errno(err, "enter " LAB_WORK);
	return become_profile_user(sandbox, err);
}

/* Within a longer word, such as a shell's command, the agent's argument goes into the same word. */
static void add_argument(const struct sandbox *sandbox, const char *word, bool last, struct strings *argv)
{
	const char *mode = last ? sandbox->agent_argument : NULL;
	if (same(word, "{}")) {
		strings_add_all(argv, AGENT_PATH, mode, NULL);
		return;
	}
	cleanup_buf struct buf made = { 0 };
	for (const char *mark; (mark = strstr(word, "{}")); word = mark + 2) {
		buf_printf(&made, "%.*s" AGENT_PATH, (int)(mark - word), word);
		if (mode && !strstr(mark + 2, "{}"))
			buf_printf(&made, " %s", mode);
	}
	strings_addf(argv, "%s%s", buf_text(&made), word);
}

static void build_command(const struct sandbox *sandbox, struct strings *argv)
{
	const struct runtime_facts *facts = &sandbox->lab->spec.runtime.facts;
	char **last = NULL;
	list_each (word, &facts->flags)
		if (strstr(*word, "{}"))
			last = word;
	strings_add(argv, facts->path);
	list_each (word, &facts->flags)
		add_argument(sandbox, *word, word == last, argv);
}

static int start(struct sandbox *sandbox, struct error *err)
{
	if (make_profile_user(sandbox, err) < 0)
		return -1;
	if (sandbox->profile->runtime_weakened)
		return start_unwrapped(sandbox, err);
	cleanup_strings struct strings argv = { 0 }, env = { 0 };
	const char *user = sandbox->profile->uid > 0 ? "user" : "root";
	build_command(sandbox, &argv);
	json_set(sandbox->facts, "command", json_of_strings(&argv));
	json_to_strings(json_get(sandbox->lab->spec.runtime.settings, "environment"), &env);
	strings_addf(&env, "USER=%s", user);
	strings_addf(&env, "LOGNAME=%s", user);
	strings_add_all(&env, "HOME=" LAB_HOME, "PWD=" LAB_WORK, "SHELL=/bin/sh", NULL);
	struct launch launch = { .argv = argv.items, .env = env.items, .prepare = prepare, .context = sandbox };
	return sandbox_launch(sandbox, &launch, err);
}

static const char *hint(const struct sandbox *sandbox, const char *words)
{
	if (sandbox->profile->runtime_weakened)
		return NULL;
	struct stat program;
	if (sandbox->lab->spec.rootless && stat(sandbox->lab->spec.runtime.facts.path, &program) == 0 &&
	    program.st_mode & S_ISUID)
		return "a set-uid launcher needs a lab with the real root: use sudo, and --user to say who starts it";
	if (strstr(words, IMAGE_FOLDER "/") || strstr(words, IMAGE_FOLDER ":"))
		return "the launcher must let the agent read and run all of the folder " IMAGE_FOLDER
		       ", as `--ro-bind " IMAGE_FOLDER " " IMAGE_FOLDER "` does for bwrap";
	if (strstr(words, "No such file") || strstr(words, "not found") || strstr(words, "cannot open"))
		return "of this machine's files the lab has /usr and what --wrap-file names; the agent "
		       "needs " IMAGE_FOLDER;
	return "the launcher must run {}, expose " IMAGE_FOLDER ", and pass on its standard input and output";
}

static const struct runner launcher_runner = {
	.kind = "wrapper",
	.order = 90,
	.defines = RUNTIME_WRAPPER,
	.check = check,
	.find = find,
	.describe = describe,
	.shape_control = shape_control,
	.refuses = refuses,
	.open = open_lab,
	.start = start,
	.hint = hint,
	.stop = stop_launcher,
};
RUNNER(launcher_runner);
