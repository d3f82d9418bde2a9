#include "cli/setup.h"

#include "base/file.h"
#include "campaigns/campaign.h"
#include "cli/caveats.h"
#include "cli/host.h"
#include "model/mounts.h"
#include "runners/runner.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_DEFAULT_JOBS = 8, MOST_JOBS = 64, MOST_REPEATS = 100000 };

const struct flag subject_flags[] = {
	{ "runtime", "R[,R...]", "the runtimes to test; `escprobe list` names them", true },
	{ "profile", "NAME|FILE", "a built-in profile (default hardened), or the file that you deploy", true },
	{ "campaign", "NAME|FILE", "a file that names runtimes, profiles, probes and repeats" },
	{ "service", "NAME", "the service or container of the file to test" },
	{ "override", "FILE", "a file to merge over the profile's", true },
	{ "user", "UID[:GID]", "the user that your image runs as, or who starts the launcher" },
	{ "wrap", "'COMMAND {}'", "test a launcher; {} is the program that it confines" },
	{ "wrap-file", "PATH", "a file or folder that the launcher needs in the lab", true },
	{ "engine", "URL", "use your real Docker daemon (unix://PATH), outside the lab" },
	{ "guest-kernel", "FILE", "the kernel that microvm boots" },
	{ "guest-cmdline", "WORDS", "added to that kernel's command line" },
	{ 0 },
};

const struct flag probe_flags[] = {
	{ "probes", "SUITE|NAME[,...]", "core, extended or all, or probes by name" },
	{ "repeat", "N", "attempts of each probe (default 1)" },
	{ "no-controls", NULL, "leave out the runs that prove that each probe can succeed" },
	{ "target", "PROBE=ADDRESS:PORT", "with --engine: a listener of yours for a network probe to try", true },
	{ 0 },
};

const struct flag work_flags[] = {
	{ "jobs", "N", "sandboxes at once (default: by processors, at most 8)" },
	{ "timeout", "SECONDS", "for each step of a sandbox's life (default 30, more for a VM)" },
	{ "lab-memory", "MIB", "the cap on each lab, which bounds every storm" },
	{ 0 },
};

static int read_plan(const struct args *args, struct plan *plan, struct error *err)
{
	struct selection selection = {
		.campaign = arg(args, "campaign"),
		.profile_options = { .service = arg(args, "service"), .user = arg(args, "user") },
		.probes = arg(args, "probes"),
		.wrap = arg(args, "wrap"),
	};
	if (arg_integer(args, "repeat", 1, MOST_REPEATS, &selection.repeat, err) < 0)
		return -1;
	arg_all(args, "runtime", &selection.runtimes);
	arg_all(args, "profile", &selection.profiles);
	arg_all(args, "override", &selection.profile_options.overrides);
	arg_all(args, "wrap-file", &selection.wrap_files);
	int status = plan_make(&selection, plan, err);
	strings_free(&selection.runtimes);
	strings_free(&selection.profiles);
	strings_free(&selection.profile_options.overrides);
	strings_free(&selection.wrap_files);
	return status;
}

static int exposure_of(const struct mount *mount)
{
	return mount_is_sensitive(mount) + mount_holds_secrets(mount) + mount_may_expose_socket(mount);
}

/* Safety rule 4: a path that is a socket here gets a decoy socket, whatever it is called. A link stands for the place
 * that it leads to, if that exposes more. */
static void look_up_binds(struct profile *profile)
{
	list_each (mount, &profile->mounts) {
		struct stat info;
		if (mount->kind != MOUNT_BIND || stat(mount->source, &info) < 0)
			continue;
		mount->socket |= S_ISSOCK(info.st_mode);
		cleanup_free char *real = realpath(mount->source, NULL);
		struct mount followed = *mount;
		followed.source = real;
		if (real && exposure_of(&followed) > exposure_of(mount))
			set_string(&mount->source, real);
	}
}

static void add_default_runtime(const struct args *args, struct plan *plan)
{
	cleanup_free char *runc = find_program("runc"), *crun = find_program("crun");
	struct runtime_spec *spec = list_add(&plan->runtimes);
	spec->name = xstrdup(arg(args, "engine") ? "docker" : crun && !runc ? "crun" : "runc");
}

static int read_target(const char *text, cJSON *targets, struct error *err)
{
	cleanup_free char *name = xstrdup(text);
	char *address = strchr(name, '='), *colon = strrchr(name, ':');
	int64_t port;
	if (!address || !colon || colon < address || !parse_integer(colon + 1, &port) || port < 1 || port > 65535)
		return fail(err, "--target takes PROBE=ADDRESS:PORT, not \"%s\"", text);
	*address++ = *colon = '\0';
	bool six = *address == '[' && colon[-1] == ']';
	if (six)
		*address++ = colon[-1] = '\0';
	struct in6_addr parsed;
	if (inet_pton(six ? AF_INET6 : AF_INET, address, &parsed) != 1)
		return fail(err, "--target needs an IPv4 address, or an IPv6 one in brackets, not \"%s\"", address);
	if (!probe_find(name) || !probe_find(name)->network)
		return fail(err, "--target is for network probes, and \"%s\" is not one", name);
	if (json_get(targets, name))
		return fail(err, "--target names %s twice", name);
	cleanup_free char *target = xformat("%s %d", address, (int)port);
	json_set_string(targets, name, target);
	return 0;
}

static int read_targets(const struct args *args, cJSON *targets, struct error *err)
{
	cleanup_strings struct strings given = { 0 };
	arg_all(args, "target", &given);
	if (given.count && !arg(args, "engine"))
		return fail(err, "--target goes with --engine: in the lab, probes try only decoys");
	list_each (text, &given)
		if (read_target(*text, targets, err) < 0)
			return -1;
	return 0;
}

static void describe_pairing(const struct runtime *runtime, const struct profile *profile, struct run *run)
{
	const char *name = runtime->facts.name;
	if (profile->runtime && !ends_with(name, profile->runtime)) {
		cleanup_free char *text =
		        xformat("The file asks for the runtime %s, and this is another.", profile->runtime);
		run_add_note(run, NOTE_INFO, name, profile->name, text);
	}
	if (runner_of(runtime)->describe)
		runner_of(runtime)->describe(runtime, profile, run);
}

static int add_venue(const struct args *args, const struct runtime_spec *spec, const struct runtime_options *options,
                     struct setup *setup, struct error *err)
{
	int64_t seconds = NONE, mebibytes = NONE;
	if (arg_integer(args, "timeout", 1, 3600, &seconds, err) < 0 ||
	    arg_integer(args, "lab-memory", 32, 1 << 20, &mebibytes, err) < 0)
		return -1;
	cleanup(runtime_free) struct runtime runtime;
	struct error why;
	struct runtime_options timed = *options;
	timed.timeout_ms = seconds == NONE ? 0 : seconds * 1000;
	bool found = runtime_find(spec, &timed, &runtime, &why) == 0;
	if (!found && spec->optional) {
		cleanup_free char *text = xformat("%s was left out: %s", spec->name, why.message);
		run_add_note(&setup->run, NOTE_INFO, NULL, NULL, text);
		return 0;
	}
	if (!found)
		complain("%s cannot run here: %s", spec->name, why.message);
	if (seconds != NONE)
		runtime.timeout_ms = seconds * 1000;
	struct venue *venue = list_add(&setup->venues);
	venue->missing = found ? NULL : xstrdup(why.message);
	runtime_facts_copy(list_add(&setup->run.runtimes), &runtime.facts);
	if (lab_spec_for(&venue->spec, &runtime, err) < 0)
		return -1;
	if (mebibytes != NONE)
		venue->spec.memory_bytes = mebibytes << 20;
	if (found)
		list_each (planned, &setup->plan.profiles)
			describe_pairing(&runtime, &planned->profile, &setup->run);
	return 0;
}

static int add_venues(const struct args *args, struct setup *setup, struct error *err)
{
	struct runtime_options options = { arg(args, "guest-kernel"), arg(args, "guest-cmdline"), arg(args, "engine") };
	if (!setup->plan.runtimes.count)
		add_default_runtime(args, &setup->plan);
	list_each (spec, &setup->plan.runtimes)
		if (runtime_check(spec, &options, err) < 0)
			return -1;
	list_each (spec, &setup->plan.runtimes)
		if (add_venue(args, spec, &options, setup, err) < 0)
			return -1;
	if (setup->venues.count)
		return 0;
	/* With none of them here, the run must fail rather than pass for want of attempts. */
	setup->plan.runtimes.items[0].optional = false;
	return add_venue(args, &setup->plan.runtimes.items[0], &options, setup, err);
}

static void describe_plan(const struct plan *plan, struct run *run)
{
	run->campaign = xstrdup(plan->name);
	run->repeat = plan->repeat;
	list_each (planned, &plan->profiles)
		planned_profile_copy(list_add(&run->profiles), planned);
	list_each (name, &plan->probes) {
		const struct probe_info *probe = probe_find(*name);
		*list_add(&run->probes) = (struct probe_facts){ xstrdup(*name), xstrdup(suite_names[probe->suite]),
			                                        xstrdup(probe->question) };
	}
}

int setup_make(const struct args *args, const char *command, struct setup *setup, struct error *err)
{
	*setup = (struct setup){ .targets = cJSON_CreateObject(), .spare_memory = host_spare_memory() };
	struct run *run = &setup->run;
	run_init(run);
	run->command = xstrdup(command);
	run->version = xstrdup(ESCPROBE_VERSION);
	run->controls = !arg(args, "no-controls") && !arg(args, "engine");
	run->host = host_facts();
	/* A sandbox spends much of its short life waiting on the kernel. */
	run->jobs = host_cpus() + 1 < MOST_DEFAULT_JOBS ? host_cpus() + 1 : MOST_DEFAULT_JOBS;
	if (arg_integer(args, "jobs", 1, MOST_JOBS, &run->jobs, err) < 0 ||
	    read_targets(args, setup->targets, err) < 0 || read_plan(args, &setup->plan, err) < 0)
		return -1;
	list_each (planned, &setup->plan.profiles)
		look_up_binds(&planned->profile);
	describe_plan(&setup->plan, run);
	list_each (planned, &setup->plan.profiles)
		note_caveats(&planned->profile, run);
	return add_venues(args, setup, err);
}

void setup_free(struct setup *setup)
{
	list_each (venue, &setup->venues) {
		lab_spec_free(&venue->spec);
		free(venue->missing);
	}
	free(setup->venues.items);
	plan_free(&setup->plan);
	run_free(&setup->run);
	cJSON_Delete(setup->targets);
}
