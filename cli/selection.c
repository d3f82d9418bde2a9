#include "cli/selection.h"

#include "campaigns/check.h"
#include "cli/output.h"
#include "cli/progress.h"

enum { MOST_JOBS = 64, MOST_REPEATS = 100000 };

const struct flag subject_flags[] = {
	{ "runtime", "R[,R...]", "the runtimes to test; `escprobe list` names them", true },
	{ "profile", "NAME|FILE",
	  "a built-in profile (default hardened), or the file that you deploy; - reads it from standard input", true },
	{ "campaign", "NAME|FILE", "a file that names runtimes, profiles, probes and repeats" },
	{ "service", "NAME", "a service or container of the file to test, or all", true },
	{ "override", "FILE", "a file to merge over the profile's", true },
	{ "user", "UID[:GID]", "the user that your image runs as, or who starts the launcher" },
	{ "image", "FILE", "test in your own image: an archive from docker save or podman save, or an OCI layout",
	  true },
	{ "images-from", "URL", "read the file's images from a local engine (unix://PATH)" },
	{ "up", NULL, "with images: start the project's other services, and run the entrypoint" },
	{ "wrap", "'COMMAND {}'", "test a launcher; {} is the program that it confines" },
	{ "wrap-file", "PATH", "a file or folder that the launcher needs in the lab", true },
	{ "engine", "URL", "use your real Docker daemon (unix://PATH), outside the lab" },
	{ "exec", "'COMMAND'", "test a running sandbox of yours, outside the lab; COMMAND gives a shell in it" },
	{ "disposable", NULL, "with --exec: the sandbox may be brought down, so storms and disk_fill run" },
	{ "exec-programs", "FOLDER", "with --exec: the agent and probes to send, built for another architecture" },
	{ "context", "NAME", "with --runtime kubernetes: kubectl's context for your real cluster" },
	{ "namespace", "NAME", "the namespace in which its pods run" },
	{ "probe-image", "REF", "the image that `escprobe image` wrote, as the nodes can pull it" },
	{ "nodes", "all|NAME[,...]", "run every probe on each of these nodes" },
	{ "observe-nodes", NULL, "judge from each node, through a privileged pod" },
	{ "helper-namespace", "NAME", "the namespace of that pod and of the decoy pod (default: the same)" },
	{ "guest-kernel", "FILE", "the kernel that microvm boots" },
	{ "guest-cmdline", "WORDS", "added to that kernel's command line" },
	{ 0 },
};

const struct flag probe_flags[] = {
	{ "probes", "SUITE|NAME[,...]", "core, extended, exposure or all, or probes by name" },
	{ "repeat", "N", "attempts of each probe (default 1)" },
	{ "no-controls", NULL, "leave out the runs that prove that each probe can succeed" },
	{ "target", "PROBE=ADDRESS:PORT", "outside the lab: a listener of yours for a network probe to try", true },
	{ 0 },
};

const struct flag work_flags[] = {
	{ "jobs", "N", "sandboxes at once (default: by processors, at most 8)" },
	{ "timeout", "SECONDS", "for each step of a sandbox's life (default 30, more for a VM)" },
	{ "lab-memory", "MIB", "the cap on each lab, which bounds every storm" },
	{ 0 },
};

void setup_options_free(struct setup_options *options)
{
	strings_free(&options->selection.runtimes);
	strings_free(&options->selection.profiles);
	strings_free(&options->selection.profile_options.overrides);
	strings_free(&options->selection.wrap_files);
	strings_free(&options->selection.services);
	strings_free(&options->targets);
	strings_free(&options->images.files);
}

int setup_options_from_flags(const struct args *args, const char *command, struct setup_options *options,
                             struct error *err)
{
	*options = (struct setup_options){
		.command = command,
		.selection = {
			.campaign = arg(args, "campaign"),
			.profile_options = { .user = arg(args, "user") },
			.probes = arg(args, "probes"),
			.wrap = arg(args, "wrap"),
			.exec = arg(args, "exec"),
		},
		.runtime = { arg(args, "guest-kernel"), arg(args, "guest-cmdline"), arg(args, "engine") },
		.images = { .engine = arg(args, "images-from"), .up = arg(args, "up") != NULL },
		.no_controls = arg(args, "no-controls") != NULL,
	};
	options->runtime.cluster = (struct cluster_options){ .context = arg(args, "context"),
		                                             .namespace = arg(args, "namespace"),
		                                             .helper_namespace = arg(args, "helper-namespace"),
		                                             .probe_image = arg(args, "probe-image"),
		                                             .nodes = arg(args, "nodes"),
		                                             .observe_nodes = arg(args, "observe-nodes") != NULL };
	options->runtime.exec_programs = arg(args, "exec-programs");
	options->runtime.disposable = arg(args, "disposable") != NULL;
	arg_all(args, "runtime", &options->selection.runtimes);
	arg_all(args, "profile", &options->selection.profiles);
	arg_all(args, "override", &options->selection.profile_options.overrides);
	arg_all(args, "wrap-file", &options->selection.wrap_files);
	arg_all(args, "image", &options->images.files);
	arg_all(args, "target", &options->targets);
	arg_all(args, "service", &options->selection.services);
	if (options->selection.services.count == 1 && !same(arg(args, "service"), "all")) {
		options->selection.profile_options.service = arg(args, "service");
		strings_free(&options->selection.services);
	}
	int64_t seconds = 0, mebibytes = 0;
	if (arg_integer(args, "jobs", 1, MOST_JOBS, &options->jobs, err) < 0 ||
	    arg_integer(args, "repeat", 1, MOST_REPEATS, &options->selection.repeat, err) < 0 ||
	    arg_integer(args, "timeout", 1, 3600, &seconds, err) < 0 ||
	    arg_integer(args, "lab-memory", 32, 1 << 20, &mebibytes, err) < 0)
		return -1;
	options->runtime.timeout_ms = seconds * 1000;
	options->lab_memory_bytes = mebibytes << 20;
	return 0;
}

static void name_missing_runtimes(const struct setup *setup)
{
	list_each (entry, &setup->runtimes)
		if (entry->missing)
			complain("%s cannot run here: %s", entry->spec.runtime.facts.name, entry->missing);
}

int setup_from_flags(const struct args *args, const char *command, struct setup *setup, struct error *err)
{
	cleanup(setup_options_free) struct setup_options options;
	*setup = (struct setup){ 0 };
	if (setup_options_from_flags(args, command, &options, err) < 0 || setup_make(&options, setup, err) < 0)
		return -1;
	name_missing_runtimes(setup);
	return 0;
}

/* The run has been begun. Returns false if it was cut short, having said why. */
static bool drive(struct setup *setup, struct store *store, campaign_driver *driver)
{
	struct error err;
	struct progress_line line = progress_line_start();
	int status = driver(setup, store, &line.progress, &err);
	progress_line_clear(&line);
	if (status)
		complain("%s", status < 0 ? err.message : "interrupted; the attempts that had finished are stored");
	if (store_end_run(store, &setup->run, status == 0 ? RUN_FINISHED : RUN_INTERRUPTED, &err) == 0)
		return status == 0;
	complain("%s", err.message);
	return false;
}

int carry_out(const struct args *args, const struct campaign_command *command, struct error *err)
{
	cleanup_outputs struct outputs outputs;
	if (outputs_parse_as(args, command->format, &outputs, err) < 0)
		return -1;
	cleanup(setup_options_free) struct setup_options options;
	cleanup(setups_free) struct setups setups = { 0 };
	if (setup_options_from_flags(args, command->name, &options, err) < 0 ||
	    (command->as_deployed ? setups_as_deployed(&options, &setups, err)
	                          : setup_make(&options, list_add(&setups), err)) < 0)
		return -1;
	cleanup_free char *path = database_path(args);
	cleanup_store struct store *store = store_open(path, STORE_WRITE, err);
	if (!store)
		return -1;

	cleanup_strings struct strings ids = { 0 };
	bool whole = true;
	for (struct setup *setup = setups.items; whole && setup < setups.items + setups.count; setup++) {
		name_missing_runtimes(setup);
		set_string(&setup->run.part_of, ids.count ? ids.items[0] : NULL);
		if (store_begin_run(store, &setup->run, err) < 0)
			return ids.count ? unproven(err) : -1;
		strings_add(&ids, setup->run.id);
		whole = drive(setup, store, command->driver);
	}
	int verdict = outputs_emit(&outputs, store, &ids, err);
	if (verdict < 0)
		return unproven(err);
	return !whole && verdict == EXIT_AS_EXPECTED ? EXIT_UNPROVEN : verdict;
}
