/* The keys of a Compose service: which are read, which are only named in the report, and which do not matter. */
#include "profiles/document/source.h"
#include "profiles/service/grants.h"
#include "profiles/service/kernel_files.h"
#include "profiles/service/reading.h"

#include "model/credentials.h"
#include "profiles/service/host_paths.h"
#include <string.h>

/* The keys that this folder reads. */
#define READ_KEYS \
	"read_only privileged cap_add cap_drop security_opt user volumes tmpfs use_api_socket runtime pid ipc uts " \
	"cgroup userns_mode network_mode networks dns pids_limit mem_limit memswap_limit cpus cpu_quota cpu_period " \
	"deploy " \
	"ulimits storage_opt logging environment env_file configs secrets ports x-escprobe"
/* Those that have no bearing on what a workload can reach. */
#define IDLE_KEYS \
	"annotations attach build command container_name cpu_shares depends_on develop dns_opt dns_search " \
	"domainname entrypoint expose extends healthcheck hostname image init label_file labels links mac_address " \
	"mem_reservation platform profiles pull_policy pull_refresh_after restart scale stdin_open " \
	"stop_grace_period stop_signal tty working_dir"

static const struct unreproduced unreproduced[] = {
	{ "devices device_cgroup_rules", "real devices are never passed to a sandbox; device_open tries a decoy",
	  UNSAFE_ON_ENGINE, any_value },
	{ "gpus", "real devices are never passed to a sandbox", UNSAFE_ON_ENGINE },
	{ "post_start pre_stop", "nothing from the file is ever run", OPENS, harmless_hook },
	{ "develop.watch", "`docker compose watch` copies its files in and runs its command, and was not run",
	  .harmless = harmless_watch },
	{ "pre_start provider", "nothing from the file is ever run", OPENS },
	{ "sysctls", "kernel settings are not applied", .harmless = harmless_sysctl },
	{ "volumes_from", "only the volumes that this file lists get a stand-in", UNSAFE_ON_ENGINE },
	{ "group_add", "extra groups are not given to the probes", OPENS },
	{ "extra_hosts", "the hosts that it names are not contacted", .harmless = any_value },
	{ "external_links models", "what it lets the workload reach is not started" },
	{ "credential_spec", "this file is not mounted, and the workload can read it", OPENS },
	{ "cgroup_parent", "the sandbox runs in a cgroup of the lab's, without that parent's limits", GUARDS,
	  any_value },
	{ "oom_kill_disable", OWN_OOM_HANDLING },
	{ "oom_score_adj", OWN_OOM_HANDLING, .harmless = harmless_oom_score },
	{ "mem_swappiness", OWN_OOM_HANDLING, .harmless = any_value },
	{ "cpu_rt_runtime", REAL_TIME },
	{ "blkio_config cpuset cpu_count cpu_percent cpu_rt_period shm_size isolation", "this limit is not applied",
	  .harmless = any_value },
	{ 0 },
};

/* What people write by analogy with other tools. */
static const struct {
	const char *keys;
	const char *meant;
} slips[] = {
	{ "memory mem memory_limit", "mem_limit" },
	{ "memory_swap memory-swap swap_limit", "memswap_limit" },
	{ "pids", "pids_limit" },
	{ "cpu cpu_limit", "cpus" },
	{ "network net", "network_mode" },
	{ "readOnlyRootFilesystem read_only_rootfs readonly_rootfs", "read_only" },
	{ "capabilities drop_capabilities", "cap_drop" },
	{ "no_new_privileges no-new-privileges seccomp apparmor security_options securityContext", "security_opt" },
	{ "mounts", "volumes" },
	{ "resources limits", "deploy.resources.limits" },
	{ "agent_dumpable firewall needs escprobe", "x-escprobe" },
};

static int check_key(struct reading *reading, const struct node *member, const char *known, struct error *err)
{
	if (vocabulary_has(known, member->key))
		return 0;
	if (starts_with(member->key, "x-"))
		return refuse_near_miss(member, "x-escprobe", err);
	for (size_t i = 0; i < countof(slips); i++)
		if (vocabulary_has(slips[i].keys, member->key))
			return node_fail_at(member, err, "unknown key \"%s\"; did you mean %s?", member->key,
			                    slips[i].meant);
	return note_unknown_key(reading, member, known, err);
}

/* A hook is named by its keys, and never by its command, which may hold a password. */
static int check_hooks(const struct node *service, struct error *err)
{
	each_child (member, service)
		each_item (hook, vocabulary_has("pre_start post_start pre_stop", member->key) ? member : NULL)
			if (hook->kind == NODE_SCALAR || hook->kind == NODE_LIST)
				return node_fail_at(hook, err, "%s: each hook needs the key \"command\"", member->key);
	return 0;
}

static int check_keys(struct reading *reading, const struct node *service, struct error *err)
{
	const char *known = READ_KEYS " " IDLE_KEYS;
	for (const struct unreproduced *row = unreproduced; row->paths; row++)
		known = arena_format(reading->arena, "%s %s", known, row->paths);
	if (expect_map(service, err) < 0 || check_hooks(service, err) < 0)
		return -1;
	each_child (member, service)
		if (check_key(reading, member, known, err) < 0)
			return -1;
	note_unreproduced(reading, service, unreproduced);
	note_annotations(reading, node_get(service, "annotations"));
	return 0;
}

static int read_read_only(struct reading *reading, const struct node *node, struct error *err)
{
	record_origin(reading, "read_only", node);
	return read_bool(node, &reading->profile->read_only, err);
}

/* Comes after the security options, which it undoes. */
static int read_privileged(struct reading *reading, const struct node *node, struct error *err)
{
	struct profile *profile = reading->profile;
	record_origin(reading, "privileged", node);
	if (read_bool(node, &profile->privileged, err) < 0)
		return -1;
	if (!profile->privileged)
		return 0;
	record_untested(reading, node, "it also gives the host's devices, which are never passed to a sandbox")
	        ->unsafe_on_engine = true;
	if (profile->seccomp == SECCOMP_CUSTOM)
		record_harmless(reading, node, "the seccomp profile",
		                "most engines ignore it for a privileged container, so it is not applied");
	cJSON_Delete(steal(&profile->seccomp_profile));
	profile->seccomp = SECCOMP_UNCONFINED;
	record_origin(reading, "seccomp", node);
	if (!profile->apparmor) {
		profile->apparmor = xstrdup("unconfined");
		record_origin(reading, "apparmor", node);
	}
	return 0;
}

/* pid, ipc, uts and cgroup. */
static int read_namespace(struct reading *reading, const struct node *node, struct error *err)
{
	struct profile *profile = reading->profile;
	const char *mode = "";
	if (read_string(node, &mode, err) < 0)
		return -1;
	bool *host = same(node->key, "pid")   ? &profile->host_pid
	             : same(node->key, "ipc") ? &profile->host_ipc
	             : same(node->key, "uts") ? &profile->host_uts
	                                      : &profile->host_cgroup;
	*host = same(mode, "host");
	record_origin(reading, arena_format(reading->arena, "host_%s", node->key), node);
	if (starts_with(mode, "service:") || starts_with(mode, "container:") || starts_with(mode, "ns:")) {
		struct untested *note =
		        record_untested(reading, node, "the probes get a namespace of their own instead");
		note->unsafe_on_engine = true;
		note->probe = host == &profile->host_pid ? xstrdup("proc1_root") : NULL;
	} else if (!vocabulary_has("host private shareable none", mode)) {
		return node_fail(node, err, "expected host, private, service:NAME or container:NAME");
	}
	return 0;
}

/* "host" leaves a daemon's remapping of users. */
static int read_user_namespace(struct reading *reading, const struct node *node, struct error *err)
{
	(void)err;
	struct untested *note =
	        record_untested(reading, node, "user namespaces are not reproduced: the probes run without one");
	note->opens = reading->profile->host_userns = same(node->text, "host");
	note->guards = !note->opens;
	note->harmless = !starts_with(node->text ?: "", "container:") && !starts_with(node->text ?: "", "ns:");
	return 0;
}

/* Our name for a runtime or a runtime class whose name shows what it is; or NULL. */
static const char *known_runtime(const char *name)
{
	if (strcasestr(name, "runsc") || strcasestr(name, "gvisor"))
		return "runsc";
	if (strcasestr(name, "kata"))
		return "kata";
	if (vocabulary_has("runc io.containerd.runc.v2", name) || ends_with(name, "/runc"))
		return "runc";
	return same(name, "crun") || ends_with(name, "/crun") ? "crun" : NULL;
}

static int read_runtime(struct reading *reading, const struct node *node, struct error *err)
{
	const char *name = "";
	if (read_string(node, &name, err) < 0)
		return -1;
	set_string(&reading->profile->runtime_name, name);
	/* Podman's defaults apply whichever of these runs beneath it. */
	if (same(reading->profile->runtime, "podman") && vocabulary_has("runc crun", known_runtime(name)))
		record_harmless(reading, node, NULL, "Podman's own choice of runtime is used");
	else if (known_runtime(name))
		set_string(&reading->profile->runtime, known_runtime(name));
	else
		record_untested(reading, node, "not a runtime that escprobe knows; a campaign can define it");
	if (known_runtime(name) && !vocabulary_has("runsc gvisor kata runc crun", name) &&
	    !starts_with(name, "io.containerd."))
		record_untested(reading, node, "the flags and configuration behind this name are set elsewhere");
	record_origin(reading, "runtime", node);
	return 0;
}

static int check_platform(const struct node *node, struct error *err)
{
	return node->text && strncasecmp(node->text, "windows", strlen("windows")) == 0
	               ? node_fail(node, err, "escprobe tests only Linux sandboxes")
	               : 0;
}

/* entries is a list of NAME=VALUE, or holds values by name. Only the names are looked at. */
static void find_proxy(struct reading *reading, const struct node *entries)
{
	each_child (entry, entries) {
		const char *name = entry->key ?: entry->text;
		bool blank = entry->key && entry->kind == NODE_SCALAR && !*entry->text;
		if (reading->profile->proxy || !name || blank || !names_proxy(name))
			continue;
		struct node *shown = node_like(reading->arena, entry, NODE_SCALAR);
		shown->label = entries->label;
		shown->written = arena_format(reading->arena, "%.*s", (int)strcspn(name, "="), name);
		reading->profile->proxy = true;
		record_origin(reading, "proxy", shown);
	}
}

/* Files of secrets are often absent where a configuration is tested, so one that cannot be read is no error. */
static void read_env_file(struct reading *reading, const struct node *file, const struct node *written)
{
	cleanup(arena_free) struct arena scratch = { 0 };
	struct error ignored;
	struct node *filled = node_copy(&scratch, written, MAX_DEPTH, &ignored);
	bool named = filled && variables_expand(&reading->variables, filled, &ignored) == 0;
	const char *name = written->text, *path = host_path(&scratch, file, named ? filled->text : name);
	strings_add_once(&reading->arena->paths_read, path);
	const char *text = named ? source_read(&scratch, path, name, &ignored) : NULL;
	/* sudo changes the home in which it is looked for. */
	bool absent = named && !strchr(name, '~') && !strstr(name, "$HOME") && !strstr(name, "${HOME") &&
	              access(path, F_OK) < 0;
	const struct node *entries =
	        text ? env_file_parse(&scratch, source_new(&scratch, path, name), text, &ignored) : NULL;
	find_proxy(reading, entries);
	find_credentials(reading, entries);
	reading->profile->unnamed_variables |= !entries;
	if (!entries && !(absent && same(node_text(file, "required"), "false")))
		record_untested_as(reading, file, "env_file",
		                   "it cannot be read here, so the credentials that it may hand over are unknown");
}

static void read_environment(struct reading *reading, const struct node *service)
{
	const struct node *files = node_get(service, "env_file");
	find_proxy(reading, node_get(service, "environment"));
	find_credentials(reading, node_get(service, "environment"));
	static const char *const stages[] = { "pre_start", "post_start", "pre_stop" };
	for (size_t i = 0; i < countof(stages); i++)
		each_child (hook, node_get(service, stages[i]))
			find_credentials(reading, node_get(hook, "environment"));
	each_item (file, files) {
		const struct node *name = file->kind == NODE_SCALAR ? file : node_get(file, "path");
		if (node_is(name, NODE_SCALAR) && files->count <= MAX_ENTRIES)
			read_env_file(reading, file, name);
	}
}

static int compare_mounts(const void *a, const void *b)
{
	return strcmp(((const struct mount *)a)->target, ((const struct mount *)b)->target);
}

int service_read(struct reading *reading, struct node *service, struct error *err)
{
	static const struct {
		const char *key;
		int (*read)(struct reading *reading, const struct node *node, struct error *err);
	} readers[] = {
		{ "x-escprobe", read_claims },
		{ "runtime", read_runtime },
		{ "read_only", read_read_only },

		{ "cap_drop", read_cap_drop },
		{ "cap_add", read_cap_add },
		{ "security_opt", read_security_options },
		{ "privileged", read_privileged },
		{ "user", read_user },
		{ "pid", read_namespace },
		{ "ipc", read_namespace },
		{ "uts", read_namespace },
		{ "cgroup", read_namespace },
		{ "userns_mode", read_user_namespace },
		{ "tmpfs", read_tmpfs },
		{ "volumes", read_volumes },
		{ "configs", read_mounted_files },
		{ "secrets", read_mounted_files },
		{ "use_api_socket", read_api_socket },
	};
	const struct node *platform = node_get(service, "platform");
	if (check_keys(reading, service, err) < 0 || (platform && check_platform(platform, err) < 0))
		return -1;
	for (size_t i = 0; i < countof(readers); i++) {
		const struct node *node;
		if (setting_at(reading, service, readers[i].key, &node, err) < 0 ||
		    (node && readers[i].read(reading, node, err) < 0))
			return -1;
	}
	read_environment(reading, service);
	read_devices(reading, service);
	if (read_secrets(reading, node_get(service, "secrets"), err) < 0 ||
	    read_ports(reading, node_get(service, "ports"), err) < 0)
		return -1;
	/* A folder comes before what is mounted inside it. */
	struct profile *profile = reading->profile;
	if (profile->mounts.count)
		qsort(profile->mounts.items, profile->mounts.count, sizeof *profile->mounts.items, compare_mounts);
	return read_limits(reading, service, err) < 0 ? -1 : read_network(reading, service, err);
}
