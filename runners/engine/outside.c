#include "runners/engine/outside.h"

#include "model/mounts.h"
#include "runners/engine/api.h"
#include "runners/engine/kata.h"

#include <string.h>
#include <sys/un.h>
#include <sys/utsname.h>

#define SCHEME "unix://"
#define UNOBSERVABLE "a remote daemon cannot be observed from here; run escprobe where the daemon runs"

int outside_check(const struct runtime_spec *spec, const char *url, struct error *err)
{
	if (strstr(url, "://") && !starts_with(url, SCHEME))
		return fail(err, "--engine takes only a unix socket, not %s: " UNOBSERVABLE, url);
	if (!starts_with(url, SCHEME "/"))
		return fail(err, "--engine takes " SCHEME " and a socket's absolute path, not \"%s\"", url);
	if (strlen(url) - strlen(SCHEME) >= sizeof((struct sockaddr_un){ 0 }).sun_path)
		return fail(err, "--engine: the path is too long for a socket's");
	if (spec->kind != RUNTIME_BUILTIN)
		return fail(err,
		            "--engine cannot add the runtime %s to a real daemon; name one that it has, as docker:NAME",
		            spec->name);
	return 0;
}

static int no_such_runtime(const cJSON *runtimes, const char *name, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	const cJSON *entry;
	cJSON_ArrayForEach (entry, runtimes)
		strings_add(&names, entry->string ? entry->string : "?");
	cleanup_free char *all = strings_join(&names, ", ");
	return fail(err, "the engine has no runtime %s; it has %s", name, all);
}

static int choose_runtime(const char *ours, const cJSON *info, struct runtime *runtime, struct error *err)
{
	const cJSON *runtimes = json_get(info, "Runtimes");
	const char *name = strchr(ours, ':') ? strchr(ours, ':') + 1 : NULL;
	if (same(ours, "kata")) {
		name = kata_among(runtimes) ? kata_among(runtimes) : KATA_TYPE;
		cleanup_free char *shim = kata_among(runtimes) ? xstrdup(name) : kata_find_shim();
		if (kata_check(shim, runtime, err) < 0)
			return -1;
	}
	/* A dotted name is a shim's, which an engine looks for only when it starts a container. */
	if (name && !json_get(runtimes, name) && !strchr(name, '.'))
		return no_such_runtime(runtimes, name, err);
	if (name)
		json_set_string(runtime->settings, "runtime", name);
	else
		name = json_string(info, "DefaultRuntime");
	json_set_string(runtime->facts.details, "runtime", name);
	if (name && (is_kata_type(name) || is_kata_entry(json_get(runtimes, name))))
		kata_adapt(runtime);
	return 0;
}

static void record(const struct api *api, const cJSON *info, struct runtime *runtime)
{
	static const char *const kept[][2] = { { "cgroup_driver", "CgroupDriver" },
		                               { "storage_driver", "Driver" },
		                               { "log_driver", "LoggingDriver" },
		                               { "security_options", "SecurityOptions" } };
	const char *version = json_string(info, "ServerVersion");
	runtime->facts.version =
	        xformat("%s version %.40s", api->podman ? "podman" : "Docker", version ? version : "?");
	for (size_t i = 0; i < countof(kept); i++)
		if (json_get(info, kept[i][1]))
			json_set(runtime->facts.details, kept[i][0], cJSON_Duplicate(json_get(info, kept[i][1]), true));
}

int outside_find(const struct runtime_spec *spec, const struct runtime_options *options, struct runtime *runtime,
                 struct error *err)
{
	const char *url = options->engine, *socket = url + strlen(SCHEME);
	int64_t timeout_ms = options->timeout_ms > 0 ? options->timeout_ms : runtime->timeout_ms;
	runtime->outside_lab = true;
	runtime->facts.path = xstrdup(url);
	json_set_string(runtime->settings, "socket", socket);
	cleanup_api struct api api;
	cleanup_json cJSON *info = NULL;
	if (api_open(&api, socket, timeout_ms, err) < 0 || api_call(&api, "GET", "/info", NULL, &info, err) < 0)
		return -1;
	record(&api, info, runtime);
	struct utsname ours;
	const char *kernel = json_string(info, "KernelVersion");
	if (uname(&ours) == 0 && kernel && !same(kernel, ours.release))
		return fail(err, "the engine runs on another kernel (%.64s), and " UNOBSERVABLE, kernel);
	if (api.podman != starts_with(spec->name, "podman"))
		return fail(err, "the engine at %s is %s: give --runtime %s", socket, api.podman ? "Podman" : "Docker",
		            api.podman ? "podman" : "docker");
	return choose_runtime(spec->name, info, runtime, err);
}

static bool binds_host_paths(const struct profile *profile)
{
	list_each (mount, &profile->mounts)
		if (mount->kind == MOUNT_BIND)
			return true;
	return false;
}

void outside_describe(const struct runtime *runtime, const struct profile *profile, struct run *run)
{
	const char *name = runtime->facts.name;
	run_add_note(run, NOTE_INFO, name, NULL,
	             "These sandboxes ran on a real daemon, outside the lab: with no decoys, and no controls.");
	if (binds_host_paths(profile))
		run_add_note(run, NOTE_UNTESTED, name, profile->name,
		             "Host paths were left out: outside the lab nothing stands in for them.");
	if (profile->network == NETWORK_INTERNAL)
		run_add_note(
		        run, NOTE_UNTESTED, name, profile->name,
		        "The sandbox ran with no network: making an internal one would change the machine's rules.");
	else if (profile->network == NETWORK_BRIDGE)
		run_add_note(
		        run, NOTE_INFO, name, profile->name,
		        "The sandbox ran on the engine's default bridge; rules for other networks were not tested.");
}

static const char *refuses_profile(const struct profile *profile)
{
	if (profile->privileged)
		return "a real daemon is never asked for a privileged container";
	if (profile->host_pid || profile->host_ipc || profile->host_uts || profile->host_cgroup ||
	    profile->network == NETWORK_HOST)
		return "a real daemon is never asked to share the host's namespaces";
	if (profile->firewall && !profile->policy_firewall)
		return "outside the lab no firewall rules are loaded, and this profile has some";
	if (profile->runtime_weakened || profile->agent_traceable)
		return "a real daemon is never asked for a weakened sandbox";
	list_each (untested, &profile->untested)
		if (untested->unsafe_on_engine)
			return "a real daemon is never asked for devices, shared namespaces or existing volumes";
	return NULL;
}

const char *outside_refuses(const struct profile *profile, const struct probe_info *probe)
{
	const char *refusal = refuses_profile(profile);
	if (refusal || !probe)
		return refusal;
	if (probe->network && profile->network == NETWORK_INTERNAL)
		return "outside the lab no internal network is made";
	return outside_lacks_mounts(profile, probe);
}

const char *outside_lacks_mounts(const struct profile *profile, const struct probe_info *probe)
{
	if ((probe->disk || probe->weaken & (WEAK_SOCKET | WEAK_HOME | WEAK_SHARED_TMP)) && binds_host_paths(profile))
		return "the answer depends on host paths, which are never mounted outside the lab";
	list_each (mount, &profile->mounts) {
		if (probe->weaken & WEAK_SHARED_TMP && mount_keeps_temporary_files(mount))
			return "the answer depends on a named volume, which is never mounted outside the lab";
		if (probe->disk && profile->uid > 0 && mount->kind == MOUNT_VOLUME && !mount->read_only)
			return "the answer depends on who owns a volume, and outside the lab a new one is root's";
	}
	return NULL;
}
