/* The runner for the Docker Engine API: a private dockerd or Podman service in each lab, or a team's real daemon. */
#include "runners/engine/engine.h"

#include "base/file.h"
#include "model/capabilities.h"
#include "runners/engine/container.h"
#include "runners/engine/daemon.h"
#include "runners/engine/find.h"
#include "runners/engine/kata.h"
#include "runners/engine/log.h"
#include "runners/engine/outside.h"
#include "runners/engine/resources.h"
#include "runners/engine/rootless.h"
#include "runners/oci/gvisor.h"

#include "runners/engine/services.h"
#include "runners/engine/tested_service.h"
#include <string.h>

static const struct runtime_name names[] = {
	{ "docker", "a private Docker daemon, with its default runtime" },
	{ "docker:NAME", "the same with another runtime, such as docker:crun or docker:runsc" },
	{ "podman", "a private Podman service" },
	{ "docker-rootless", "a private Docker daemon that an ordinary user runs" },
	{ "podman-rootless", "a private Podman service that an ordinary user runs" },
	{ "kata", "Kata Containers through Docker: a VM for each sandbox" },
	{ 0 },
};

static int check(const struct runtime_spec *spec, const struct runtime_options *options, struct error *err)
{
	return options->engine ? outside_check(spec, options->engine, err) : 0;
}

static int find(const struct runtime_spec *spec, const struct runtime_options *options, struct runtime *runtime,
                struct error *err)
{
	cleanup_free char *apparmor = read_text(AT_FDCWD, "/sys/module/apparmor/parameters/enabled");
	json_set(runtime->settings, "apparmor", cJSON_CreateBool(same(apparmor, "Y")));
	return options->engine ? outside_find(spec, options, runtime, err) : find_private_engine(spec, runtime, err);
}

static void note_keys(const struct runtime *runtime, const char *which, enum note_kind kind, const char *lead,
                      struct run *run)
{
	cleanup_strings struct strings keys = { 0 };
	json_to_strings(json_get(runtime->facts.details, which), &keys);
	cleanup_free char *list = strings_join(&keys, ", "), *text = xformat("%s: %s.", lead, list);
	if (keys.count)
		run_add_note(run, kind, runtime->facts.name, NULL, text);
}

static void describe_private_daemon(const struct runtime *runtime, struct run *run)
{
	const char *label = access("/sys/fs/selinux/enforce", F_OK) == 0 ? "its containers get no SELinux label"
	                    : json_true(runtime->settings, "apparmor")
	                            ? "its AppArmor profile is the one that is loaded, or else its own default"
	                            : "there is no LSM to label its containers";
	cleanup_free char *text = xformat("The engine is a private one in the lab: its cgroup driver is cgroupfs, the "
	                                  "host's firewall does not apply, and %s. --engine tests your own.",
	                                  label);
	run_add_note(run, NOTE_INFO, runtime->facts.name, NULL, text);
	note_keys(runtime, "carried_over", NOTE_INFO, "Carried over from daemon.json", run);
	note_keys(runtime, "not_carried_over", NOTE_UNTESTED, "Not carried over from daemon.json", run);
}

static void describe(const struct runtime *runtime, const struct profile *profile, struct run *run)
{
	const char *name = runtime->facts.name;
	if (runtime->outside_lab)
		outside_describe(runtime, profile, run);
	else
		describe_private_daemon(runtime, run);
	if (is_rootless(runtime))
		rootless_describe(runtime, profile, run);
	if (json_true(runtime->settings, "kata"))
		kata_describe(runtime, profile, run);
	else if (profile->privileged && !runtime->outside_lab)
		run_add_note(
		        run, NOTE_UNTESTED, name, profile->name,
		        "privileged gave every capability and no seccomp or AppArmor profile, but none of the host's "
		        "devices.");
	if (json_true(runtime->settings, "gvisor") && !gvisor_applies_seccomp(runtime, profile) &&
	    profile->seccomp == SECCOMP_CUSTOM)
		run_add_note(run, NOTE_WARNING, name, profile->name,
		             "gVisor ignores the seccomp profile without --oci-seccomp.");
	if (profile->apparmor && !same(profile->apparmor, "unconfined") && !json_true(runtime->settings, "apparmor"))
		run_add_note(run, NOTE_UNTESTED, name, profile->name,
		             "The AppArmor profile was left out: this kernel has no AppArmor.");
	if (profile->storage_bytes > 0 && !runtime->outside_lab)
		run_add_note(run, NOTE_UNTESTED, name, profile->name,
		             "The writable layer's size needs a filesystem with quotas, which the lab does not have.");
	if (!logs_to_files(profile->log_driver) && !same(profile->log_driver, "none"))
		run_add_note(run, NOTE_UNTESTED, name, profile->name,
		             "The log driver sends the log elsewhere, so the sandbox ran with none.");
}

/* An engine may be stricter by default than Docker: Podman withholds NET_RAW and sets a pids limit, and
 * daemon.json may limit logs. */
static void shape_control(const struct runtime *runtime, const struct probe_info *probe, struct profile *control)
{
	cleanup_strings struct strings needed = { 0 };
	control->host_pid &= !rootless_keeps_own_pids(runtime);
	capability_names(probe->capabilities, &needed);
	list_each (capability, &needed)
		strings_add_once(&control->cap_add, *capability);
	if (probe->weaken & WEAK_NO_NEW_PRIVILEGES)
		control->new_privileges = true;
	if (probe->weaken & WEAK_PIDS)
		control->pids_limit = UNLIMITED;
	if (probe->weaken & WEAK_LOG)
		control->log_max_bytes = UNLIMITED;
}

static const char *refuses(const struct runtime *runtime, const struct profile *profile, const struct probe_info *probe)
{
	const char *refusal =
	        runtime->outside_lab ? outside_refuses(profile, probe) : rootless_refuses(runtime, profile, probe);
	if (!runtime->outside_lab && probe && probe->disk && profile->storage_bytes > 0 && !profile->read_only)
		return "the storage limit needs the quotas of your own engine's filesystem: test it with --engine";
	return !refusal && json_true(runtime->settings, "kata") ? kata_refuses(profile) : refusal;
}

static int open_engine(struct lab_context *lab, struct error *err)
{
	struct engine *engine = lab->runner_state = xalloc(sizeof *engine);
	const char *socket = json_string(engine_settings(lab), "socket");
	if (random_hex(engine->mark, sizeof engine->mark - 1, err) < 0)
		return -1;
	if (!socket && daemon_start(engine, lab, err) < 0)
		return -1;
	if (socket &&
	    (api_open(&engine->api, socket, lab->spec.runtime.timeout_ms, err) < 0 || janitor_start(engine, err) < 0))
		return -1;
	return import_image(engine, err);
}

/* A private daemon needs no goodbye: it ends with the lab, and its state is in the lab's memory. */
static void close_engine(struct lab_context *lab)
{
	cleanup_free struct engine *engine = steal(&lab->runner_state);
	janitor_finish(engine);
	services_free(engine->services);
	api_close(&engine->api);
	free(engine->image);
	strings_free(&engine->networks);
	cJSON_Delete(engine->gvisor_names);
}

static bool learn(struct sandbox *sandbox, const char *words)
{
	/* Another lab's engine loaded the default AppArmor profile first, and this one may not replace it. */
	if (strstr(words, "apparmor_parser") && strstr(words, "already exists"))
		return true;
	return json_true(engine_settings(sandbox->lab), "gvisor") && gvisor_learn(sandbox->lab, words);
}

static const char *hint(const struct sandbox *sandbox, const char *words)
{
	const struct runtime *runtime = &sandbox->lab->spec.runtime;
	const char *of_kata = json_true(runtime->settings, "kata") ? kata_hint(runtime, sandbox->profile) : NULL;
	return of_kata ? of_kata : tested_service_hint(sandbox, words);
}

static const struct runner engine_runner = {
	.kind = "engine",
	.order = 20,
	.names = names,
	.defines = RUNTIME_ENGINE,
	.check = check,
	.find = find,
	.describe = describe,
	.shape_control = shape_control,
	.refuses = refuses,
	.open = open_engine,
	.close = close_engine,
	.start = container_start,
	.learn = learn,
	.hint = hint,
	.unframe = container_unframe,
	.amend_reading = container_amend_reading,
	.kept_log = container_kept_log,
	.stop = container_stop,
};
RUNNER(engine_runner);
