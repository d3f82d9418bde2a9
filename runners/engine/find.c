#include "runners/engine/find.h"

#include "base/file.h"
#include "runners/engine/kata.h"
#include "runners/engine/podman.h"
#include "runners/engine/resolver.h"
#include "runners/engine/rootless.h"
#include "runners/engine/user_config.h"
#include "runners/oci/gvisor.h"
#include "runners/program.h"

#include <string.h>

#define DAEMON_MEMORY (INT64_C(384) << 20)
/* The private daemon's name for a runtime that daemon.json does not name. */
#define OUR_NAME "escprobe"

static const char *base_name(const char *path)
{
	return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

void provide_program(struct runtime *runtime, const char *path)
{
	cleanup_strings struct strings folders = { 0 };
	cleanup_free char *folder = xstrndup(path, (size_t)(base_name(path) - path));
	json_to_strings(json_get(runtime->settings, "folders"), &folders);
	strings_add_once(&folders, folder);
	json_set(runtime->settings, "folders", json_of_strings(&folders));
	strings_add_once(&runtime->files, path);
	program_libraries(path, &runtime->files);
}

void provide_if_present(struct runtime *runtime, const char *path)
{
	if (access(path, F_OK) == 0)
		strings_add_once(&runtime->files, path);
}

char *find_helper(struct runtime *runtime, const char *name)
{
	cleanup_free char *beside = program_beside(runtime->facts.path, name);
	char *path = find_program(beside ? beside : name);
	if (path)
		provide_program(runtime, path);
	return path;
}

void provide_helpers(struct runtime *runtime, const char *names)
{
	cleanup_strings struct strings list = { 0 };
	strings_split(&list, names, " ");
	list_each (name, &list)
		free(find_helper(runtime, *name));
}

void prepare_for_daemon(struct runtime *runtime, const char *apparmor_profile)
{
	cJSON *may_load = json_array_at(runtime->facts.details, "may_load");
	runtime->own_memory_bytes += DAEMON_MEMORY;
	resolver_find(runtime);
	cJSON_AddItemToArray(may_load, cJSON_CreateString("the modules overlay, bridge, veth and br_netfilter"));
	cJSON_AddItemToArray(may_load, cJSON_CreateString("netfilter's modules for filtering and NAT"));
	if (!json_true(runtime->settings, "apparmor"))
		return;
	cleanup_free char *text = xformat("the AppArmor profile %s (only if it is absent)", apparmor_profile);
	cJSON_AddItemToArray(may_load, cJSON_CreateString(text));
	provide_if_present(runtime, "/etc/apparmor");
	provide_if_present(runtime, "/etc/apparmor.d");
}

/* containerd looks for io.containerd.NAME.v2 as containerd-shim-NAME-v2. The caller frees the path. */
static char *find_shim(const char *type)
{
	cleanup_strings struct strings parts = { 0 };
	strings_split(&parts, type, ".");
	if (strchr(type, '/') || parts.count < 2)
		return find_program(type);
	cleanup_free char *name =
	        xformat("containerd-shim-%s-%s", parts.items[parts.count - 2], parts.items[parts.count - 1]);
	char *path = find_program(name);
	return !path && same(type, KATA_TYPE) ? kata_find_shim() : path;
}

static int use_shim(cJSON *entry, struct runtime *runtime, struct error *err)
{
	const char *type = json_string(entry, "runtimeType");
	cleanup_free char *shim = find_shim(type);
	if (is_kata_type(type)) {
		if (kata_check(shim, runtime, err) < 0)
			return -1;
		kata_adapt(runtime);
		kata_provide(entry, runtime);
	}
	if (!shim)
		return fail(err, "the containerd shim for %s is not installed", type);
	provide_program(runtime, shim);
	json_set_string(runtime->facts.details, "runtime_path", shim);
	const char *config = json_string(json_get(entry, "options"), "ConfigPath");
	if (config)
		provide_if_present(runtime, config);
	return 0;
}

/* "Docker 26.1.5" for "Docker version 26.1.5, build a72d7cd". The caller frees it. */
static char *short_version(const struct runtime *runtime)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, runtime->facts.version ? runtime->facts.version : "", " ,");
	if (words.count < 3 || !same(words.items[1], "version"))
		return xstrdup(words.count ? runtime->facts.version : runtime->facts.path);
	return xformat("%s %s", words.items[0], words.items[2]);
}

static int use_oci_program(cJSON *entry, struct runtime *runtime, struct error *err)
{
	const char *program = json_string(entry, "path");
	bool packaged = same(program, "runc") || same(program, "crun") || same(program, "runsc");
	cleanup(runtime_free) struct runtime inner;
	runtime_init(&inner);
	inner.settings = cJSON_CreateObject();
	if (!program)
		return fail(err, "daemon.json gives its runtime neither a path nor a runtimeType");
	if (runtime_use_program(&inner, program, packaged ? program : NULL, err) < 0)
		return -1;
	provide_program(runtime, inner.facts.path);
	json_set_string(entry, "path", inner.facts.path);
	json_to_strings(json_get(entry, "runtimeArgs"), &runtime->facts.flags);
	json_set_string(runtime->facts.details, "runtime_path", inner.facts.path);
	cleanup_free char *outer_version = short_version(runtime), *inner_version = short_version(&inner);
	set_format(&runtime->facts.version, "%s with %s", outer_version, inner_version);
	if (!is_gvisor(&inner))
		return 0;
	gvisor_adapt(&inner);
	list_each (file, &inner.files)
		strings_add_once(&runtime->files, *file);
	const cJSON *setting;
	cJSON_ArrayForEach (setting, inner.settings)
		json_set(runtime->settings, setting->string, cJSON_Duplicate(setting, true));
	json_set(runtime->settings, "gvisor", cJSON_CreateTrue());
	runtime->own_memory_bytes += inner.own_memory_bytes;
	return 0;
}

/* As daemon.json would define it. */
static cJSON *entry_for(const char *program, const struct strings *arguments)
{
	cJSON *entry = cJSON_CreateObject();
	bool shim = starts_with(base_name(program), "containerd-shim-") || starts_with(program, "io.containerd.");
	json_set_string(entry, shim ? "runtimeType" : "path", program);
	if (arguments && arguments->count)
		json_set(entry, "runtimeArgs", json_of_strings(arguments));
	return entry;
}

/* The user's name for the runtime beneath Docker; NULL for Docker's own runc. */
static const char *wanted_name(const struct runtime_spec *spec, const cJSON *user)
{
	const char *name = json_string(user, "default-runtime");
	if (spec->kind == RUNTIME_BUILTIN && same(spec->name, "kata"))
		return kata_among(json_get(user, "runtimes")) ? kata_among(json_get(user, "runtimes")) : KATA_TYPE;
	if (spec->kind == RUNTIME_BUILTIN && strchr(spec->name, ':'))
		name = strchr(spec->name, ':') + 1;
	return same(name, "runc") || same(name, "io.containerd.runc.v2") || same(name, "") ? NULL : name;
}

static int choose_runtime(const struct runtime_spec *spec, bool defines_runtime, const cJSON *user,
                          struct runtime *runtime, struct error *err)
{
	const char *name = defines_runtime ? spec->path : wanted_name(spec, user);
	if (!name) {
		cleanup_free char *runc = find_helper(runtime, "runc");
		return runc ? 0 : fail(err, "Docker's runc is not installed");
	}
	const cJSON *known = defines_runtime ? NULL : json_get(json_get(user, "runtimes"), name);
	cJSON *entry =
	        known ? cJSON_Duplicate(known, true) : entry_for(name, defines_runtime ? &spec->arguments : NULL);
	/* A client of the daemon knows Kata only by its name. */
	const char *ours = is_kata_entry(entry) ? OUR_NAME "-kata" : OUR_NAME;
	json_set(json_object_at(json_object_at(runtime->settings, "config"), "runtimes"), ours, entry);
	json_set_string(runtime->settings, "runtime", ours);
	json_set_string(runtime->facts.details, "runtime", name);
	json_set(runtime->settings, "undefined_runtime", cJSON_CreateBool(!known && !defines_runtime));
	if (json_string(entry, "runtimeType"))
		return use_shim(entry, runtime, err);
	if (use_oci_program(entry, runtime, err) < 0)
		return known || defines_runtime ? -1 : fail_context(err, "daemon.json names no runtime %s", name);
	return 0;
}

static int find_docker(const struct runtime_spec *spec, bool defines_daemon, struct runtime *runtime, struct error *err)
{
	bool kata = spec->kind == RUNTIME_BUILTIN && same(spec->name, "kata");
	cleanup_json cJSON *user = user_config_read(is_rootless(runtime), err);
	if (!user)
		return -1;
	/* Without dockerd, Kata's own check says so along with all else that is missing. */
	if (runtime_use_program(runtime, defines_daemon ? spec->path : "dockerd", defines_daemon ? NULL : "docker.io",
	                        err) < 0 &&
	    !kata)
		return -1;
	if (choose_runtime(spec, spec->kind != RUNTIME_BUILTIN && !defines_daemon, user, runtime, err) < 0 ||
	    user_config_carry(user, runtime, err) < 0)
		return -1;
	cleanup_free char *containerd = find_helper(runtime, "containerd");
	if (!containerd)
		return fail(err, "dockerd is installed, but not the containerd that it needs");
	json_set_string(runtime->settings, "containerd", containerd);
	provide_helpers(runtime, "containerd-shim-runc-v2 docker-init docker-proxy iptables");
	prepare_for_daemon(runtime, "docker-default");
	return 0;
}

int find_private_engine(const struct runtime_spec *spec, struct runtime *runtime, struct error *err)
{
	bool defined = spec->kind != RUNTIME_BUILTIN;
	bool rootless = !defined && name_index(rootless_engines, spec->name) >= 0;
	const char *program = defined ? spec->path : same(spec->name, "podman-rootless") ? "podman" : spec->name;
	json_set(runtime->settings, "rootless", cJSON_CreateBool(rootless));
	bool podman = same(base_name(program), "podman"), dockerd = defined && same(base_name(program), "dockerd");
	if (podman || dockerd) {
		json_set(runtime->settings, "daemon_flags", json_of_strings(&spec->arguments));
		json_set(runtime->facts.details, "daemon_flags", json_of_strings(&spec->arguments));
	}
	if ((podman ? podman_find(program, runtime, err) : find_docker(spec, dockerd, runtime, err)) < 0 ||
	    (rootless && rootless_find(runtime, err) < 0))
		return -1;
	return geteuid() == 0 ? 0 : fail(err, "a private engine needs root: use sudo");
}
