/* An OCI config.json. It has no defaults: a namespace that it leaves out is the host's, and so on. */
#include "model/capabilities.h"
#include "model/mounts.h"
#include "model/system_paths.h"
#include "profiles/document/source.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/to_compose.h"
#include "profiles/project.h"
#include "profiles/service/kernel_files.h"

#include <string.h>

static const struct {
	const char *path, *keys;
} sections[] = {
	{ "root", "path readonly" },
	{ "process", "terminal consoleSize cwd env args commandLine user capabilities rlimits noNewPrivileges "
	             "apparmorProfile oomScoreAdj selinuxLabel scheduler ioPriority execCPUAffinity" },
	{ "process.user", "uid gid umask additionalGids username" },
	{ "process.capabilities", "bounding effective inheritable permitted ambient" },
	{ "linux", "namespaces uidMappings gidMappings timeOffsets devices netDevices cgroupsPath resources intelRdt "
	           "memoryPolicy sysctl seccomp rootfsPropagation maskedPaths readonlyPaths mountLabel personality" },
	{ "linux.resources", "devices memory cpu pids blockIO hugepageLimits network rdma unified" },
	{ "linux.resources.memory",
	  "limit reservation swap kernel kernelTCP swappiness disableOOMKiller useHierarchy checkBeforeUpdate" },
	{ "linux.resources.cpu", "shares quota burst period realtimeRuntime realtimePeriod cpus mems idle" },
	{ "linux.resources.pids", "limit" },
};

static bool is_ordinary_priority(const struct node *node)
{
	return vocabulary_has("SCHED_OTHER SCHED_BATCH SCHED_IDLE IOPRIO_CLASS_BE IOPRIO_CLASS_IDLE", node->text);
}

static bool is_one_way(const struct node *propagation)
{
	return vocabulary_has("private rprivate slave rslave unbindable runbindable", propagation->text);
}

/* A cgroup file that no other field of the configuration sets. */
static bool only_adds_limit(const struct node *file)
{
	return vocabulary_has("memory.high memory.swap.high memory.oom.group cpu.weight cpu.idle io.max io.weight",
	                      file->key);
}

/* USER:ROLE:TYPE:LEVEL */
static bool is_confined_label(const struct node *label)
{
	cleanup_strings struct strings parts = { 0 };
	strings_split(&parts, label->text ?: "", ":");
	return parts.count > 2 && harmless_selinux_type(parts.items[2]);
}

static const struct unreproduced unreproduced[] = {
	{ "root.path", "the probes run in escprobe's own root filesystem", .harmless = any_value },
	{ "hooks", "nothing from the file is ever run", OPENS },
	{ "linux.netDevices", "real devices are never passed to a sandbox", UNSAFE_ON_ENGINE },
	{ "linux.cgroupsPath", "the sandbox runs in a cgroup of the lab's, without that parent's limits",
	  .harmless = any_value },
	{ "linux.sysctl", "kernel settings are not applied", .harmless = harmless_sysctl },
	{ "process.user.additionalGids", "extra groups are not given to the probes", OPENS },
	{ "process.selinuxLabel", "this option is not applied", .harmless = is_confined_label },
	{ "linux.mountLabel", "this option is not applied", .harmless = any_value },
	{ "linux.personality vm", "this option is not applied" },
	{ "process.oomScoreAdj", OWN_OOM_HANDLING, .harmless = harmless_oom_score },
	{ "linux.resources.memory.swappiness", OWN_OOM_HANDLING, .harmless = any_value },
	{ "linux.resources.memory.disableOOMKiller", OWN_OOM_HANDLING },
	{ "linux.resources.cpu.realtimeRuntime", REAL_TIME },
	{ "process.scheduler.policy process.ioPriority.class", REAL_TIME, .harmless = is_ordinary_priority },
	{ "linux.rootfsPropagation", "mounts made inside would spread to the host; the probes' root is private",
	  .harmless = is_one_way },
	{ "linux.resources.unified", "it can lift the other limits, and is not applied", .harmless = only_adds_limit },
	{ "linux.resources.blockIO linux.resources.hugepageLimits linux.resources.network "
	  "linux.resources.rdma linux.resources.cpu.cpus linux.resources.cpu.mems linux.intelRdt",
	  "this limit is not applied", .harmless = any_value },
	{ 0 },
};

bool is_oci_config(const struct node *document)
{
	return node_member(document, "ociVersion") ||
	       (node_member(document, "process") && node_member(document, "root"));
}

/* A node that says what the file leaves out. */
static struct node *absence(struct draft *draft, const struct node *where, const char *what)
{
	struct node *node = node_like(draft->arena, where ?: draft->service, NODE_SCALAR);
	node->label = what;
	node->written = NULL;
	return node;
}

/* The workload can come to hold any capability that one of the sets names. */
static int convert_privileges(struct draft *draft, const struct node *process, struct error *err)
{
	const struct node *sets = node_get(process, "capabilities"), *uid = node_get(process, "user.uid");
	const struct node *apparmor = node_get(process, "apparmorProfile"), *ambient = node_get(sets, "ambient");
	const struct node *no_new = node_get(process, "noNewPrivileges");
	bool flag = false;
	cleanup_strings struct strings seen = { 0 };
	/* Without the key, some runtimes drop them all and others none. */
	if (sets)
		draft_set(draft, "cap_drop", sets, "ALL");
	else
		draft_add(draft, "cap_add", absence(draft, process, "no capabilities key"), "ALL");
	each_child (set, sets) {
		if (expect_list(set, err) < 0)
			return -1;
		each_child (name, set) {
			if (!name->text || !strings_has(&seen, name->text))
				draft_add(draft, "cap_add", name, NULL);
			strings_add_once(&seen, name->text ?: "");
		}
	}
	if (read_bool(no_new, &flag, err) < 0 || draft_user(draft, uid, node_get(process, "user.gid"), err) < 0)
		return -1;
	if (node_says_something(uid) && node_first(ambient)) {
		draft_set(draft, "user", ambient, "0");
		record_fact(draft->reading, FACT_PROTECTIONS, uid, "a user other than root");
		/* As root, privilege_gain cannot show whether that user could become root. */
		record_untested(draft->reading, uid,
		                "the probes run as root, so that they hold the ambient capabilities")
		        ->harmless = flag;
	}
	draft_add(draft, "security_opt", no_new, flag ? "no-new-privileges" : "no-new-privileges:false");
	if (node_says_something(apparmor) && apparmor->text)
		draft_add(draft, "security_opt", apparmor, arena_format(draft->arena, "apparmor=%s", apparmor->text));
	else
		draft_add(draft, "security_opt", absence(draft, process, "no apparmorProfile"), "apparmor=unconfined");
	return 0;
}

static void convert_seccomp(struct draft *draft, const struct node *section)
{
	const struct node *seccomp = node_get(section, "seccomp");
	if (!node_says_something(seccomp)) {
		draft_add(draft, "security_opt", absence(draft, section, "no seccomp"), "seccomp=unconfined");
		return;
	}
	struct node *profile = node_like(draft->arena, seccomp, NODE_MAP);
	*profile = *seccomp;
	node_append(draft_add(draft, "security_opt", seccomp, "seccomp=inline"), profile);
}

/* A runtime gives a new network namespace only loopback; engines fill it through a hook. */
static bool hooks_network(const struct node *document)
{
	each_child (stage, node_get(document, "hooks"))
		each_child (hook, stage) {
			cleanup_strings struct strings words = { 0 };
			strings_add(&words, node_text(hook, "path") ?: "");
			if (node_is(node_first(node_get(hook, "args")), NODE_SCALAR))
				strings_add(&words, node_first(node_get(hook, "args"))->text);
			list_each (word, &words) {
				const char *name = basename(*word);
				if (strstr(name, "net") || strstr(name, "cni") || strstr(name, "pasta"))
					return true;
			}
		}
	return false;
}

static void convert_namespace(struct draft *draft, const struct node *document, const char *type, const char *key)
{
	const struct node *namespaces = node_get(document, "linux.namespaces"), *found = NULL;
	const struct node *path = NULL;
	each_child (entry, namespaces) {
		if (!same(node_text(entry, "type"), type))
			continue;
		found = node_get(entry, "type");
		path = *(node_text(entry, "path") ?: "") ? node_get(entry, "path") : NULL;
	}

	if (!found) {
		draft_set(draft, key, absence(draft, namespaces, arena_format(draft->arena, "no %s namespace", type)),
		          "host");
	} else if (path) {
		draft_set(draft, key, path, starts_with(path->text, "/proc/1/") ? "host" : "ns:");
	} else if (!same(type, "network")) {
		draft_set(draft, key, found, "private");
	} else if (hooks_network(document)) {
		draft_set(draft, key, node_get(document, "hooks"), "ns:");
	} else {
		draft_set(draft, key, found, "none");
		record_harmless_for(draft->reading, found, NULL,
		                    "it has only loopback here; whatever starts the bundle may attach a network",
		                    EGRESS_PROBES);
	}
}

static int convert_namespaces(struct draft *draft, const struct node *document, struct error *err)
{
	static const char *const types[] = { "mount", "user", "pid", "network", "ipc", "uts", "cgroup", "time", NULL };
	const struct node *namespaces = node_get(document, "linux.namespaces");
	bool own_mounts = false;
	if (expect_list(namespaces, err) < 0)
		return -1;
	each_child (entry, namespaces) {
		const struct node *type = node_get(entry, "type");
		if (note_unknown_keys(draft->reading, entry, "type path", err) < 0)
			return -1;
		if (!type || name_index(types, type->text) < 0)
			return node_fail(type ?: entry, err,
			                 "expected mount, user, pid, network, ipc, uts, cgroup or time");
		own_mounts |= same(type->text, "mount") && !node_says_something(node_get(entry, "path"));
		if (same(type->text, "user"))
			draft_set(draft, "userns_mode", type,
			          node_says_something(node_get(entry, "path")) ? "ns:" : NULL);
	}
	if (!own_mounts)
		record_untested(draft->reading, absence(draft, namespaces, "no mount namespace of its own"),
		                "the probes always get one")
		        ->unsafe_on_engine = true;
	convert_namespace(draft, document, "pid", "pid");
	convert_namespace(draft, document, "ipc", "ipc");
	convert_namespace(draft, document, "uts", "uts");
	convert_namespace(draft, document, "cgroup", "cgroup");
	convert_namespace(draft, document, "network", "network_mode");
	return 0;
}

/* The last of ro and rw counts. */
static bool is_read_only(const struct node *options)
{
	bool read_only = false;
	each_child (option, options)
		read_only = vocabulary_has("ro rro", option->text) ||
		            (read_only && !vocabulary_has("rw rrw", option->text));
	return read_only;
}

static void convert_mount_options(struct draft *draft, struct node *mount, const struct node *entry)
{
	const struct node *options = node_get(entry, "options");
	const char *target = node_text(entry, "destination");
	draft_member(draft, mount, "read_only", options, is_read_only(options) ? "true" : "false");
	each_child (option, options) {
		if (same(option->text, "rro"))
			draft_member(draft, mount, "bind.recursive", option, "readonly");
		if (starts_with(option->text, "size=") && !ends_with(option->text, "%"))
			draft_member(draft, mount, "tmpfs.size", option, option->text + strlen("size="));
		if (vocabulary_has("shared rshared", option->text))
			draft_member(draft, mount, "bind.propagation", option, NULL);
		else
			note_mount_option(draft->reading, option, target, option->text);
	}
	if (node_first(node_get(entry, "uidMappings")) || node_first(node_get(entry, "gidMappings")))
		note_mount_option(draft->reading, entry, target, "idmap");
}

/* Every sandbox has these. */
static bool is_usual_mount(const char *target, const char *type)
{
	static const char *const usual[][2] = { { "/proc", "proc" },
		                                { "/dev", "tmpfs" },
		                                { "/dev/pts", "devpts" },
		                                { "/dev/shm", "tmpfs" },
		                                { "/dev/mqueue", "mqueue" },
		                                { "/sys", "sysfs" },
		                                { "/sys/fs/cgroup", "cgroup cgroup2" } };
	for (size_t i = 0; i < countof(usual); i++)
		if (same(target, usual[i][0]) && vocabulary_has(usual[i][1], type))
			return true;
	return false;
}

/* A runtime mounts in the file's order, where an engine puts a folder before what is inside it. A link in the image may
 * lead a mount elsewhere, so only one that covers, and gives nothing, is taken to be hidden. */
static bool is_hidden_later(struct arena *arena, const struct node *entry, const char *path)
{
	const char *source = clean_path(arena, entry->source->folder, node_text(entry, "source") ?: "");
	bool empty = same(node_text(entry, "type"), "tmpfs") || same(source, "/dev/null");
	for (const struct node *later = entry->next; later; later = later->next) {
		const char *target = node_text(later, "destination"), *over = clean_path(arena, "/", target ?: path);
		if (path_within(path, over) && !same(path, over) &&
		    (empty ||
		     (node_text(later, "source") &&
		      path_within(source, clean_path(arena, entry->source->folder, node_text(later, "source"))))))
			return true;
	}
	return false;
}

static int convert_mount(struct draft *draft, const struct node *entry, struct error *err)
{
	const struct node *target = node_get(entry, "destination"), *options = node_get(entry, "options");
	const char *type = node_text(entry, "type");
	cleanup_strings struct strings words = { 0 };
	if (note_unknown_keys(draft->reading, entry, "destination source type options uidMappings gidMappings", err) <
	            0 ||
	    expect_list(options, err) < 0 || read_strings(options, &words, err) < 0)
		return -1;
	if (!node_is(target, NODE_SCALAR))
		return node_fail(entry, err, "a mount needs a destination");
	const char *path = clean_path(draft->arena, "/", target->text);
	bool usual = is_usual_mount(path, type);
	if (!usual && is_hidden_later(draft->arena, entry, path))
		record_harmless(draft->reading, target, NULL, "a later mount hides it");
	else if (same(type, "bind") || strings_has(&words, "bind") || strings_has(&words, "rbind"))
		convert_mount_options(draft, draft_mount(draft, entry, "bind", node_get(entry, "source"), target),
		                      entry);
	else if (usual && same(path, "/sys/fs/cgroup") && !is_read_only(options))
		draft_add(draft, "security_opt", target, "writable-cgroups=true");
	else if (usual && same(path, "/sys") && !is_read_only(options))
		record_untested(draft->reading, target, "it is writable in the file, and read-only for the probes");
	else if (!usual && same(type, "tmpfs") && !path_within(path, "/sys"))
		convert_mount_options(draft, draft_mount(draft, entry, "tmpfs", NULL, target), entry);
	else if (!usual && !same(type, "tmpfs"))
		record_untested(draft->reading, target, "this type of mount is not reproduced")->unsafe_on_engine =
		        true;
	return 0;
}

/* Our sandboxes may open only the usual devices. Without a rule that says so, some runtimes allow them all. */
static void note_missing_device_rule(struct draft *draft, const struct node *resources)
{
	bool makes_nodes = false;
	each_child (name, node_get(draft->service, "cap_add"))
		makes_nodes |= capability_number(name->text ?: "") == CAP_MKNOD;
	each_child (rule, node_get(resources, "devices"))
		if (!node_says_something(node_get(rule, "allow")) && !node_get(rule, "major") &&
		    same(node_text(rule, "type") ?: "a", "a") && strlen(node_text(rule, "access") ?: "rwm") == 3)
			return;
	if (makes_nodes)
		record_untested(draft->reading, absence(draft, resources, "no rule that denies devices"),
		                "with CAP_MKNOD it may reach any device, and the probes are always given such a rule");
}

static int convert_limits(struct draft *draft, const struct node *document, struct error *err)
{
	const struct node *resources = node_get(document, "linux.resources"),
	                  *swap = node_get(resources, "memory.swap");
	const struct node *rlimits = node_get(document, "process.rlimits");
	draft_set(draft, "pids_limit", node_get(resources, "pids.limit"), NULL);
	draft_set(draft, "mem_limit", node_get(resources, "memory.limit"), NULL);
	draft_set(draft, "memswap_limit", node_says_something(swap) ? swap : absence(draft, resources, "no swap limit"),
	          node_says_something(swap) ? NULL : "-1");
	draft_set(draft, "cpu_quota", node_get(resources, "cpu.quota"), NULL);
	draft_set(draft, "cpu_period", node_get(resources, "cpu.period"), NULL);
	each_child (rule, node_get(resources, "devices"))
		if (rule_opens_device(rule))
			draft_set(draft, "device_cgroup_rules", node_get(resources, "devices"), NULL);
	note_missing_device_rule(draft, resources);
	if (expect_list(rlimits, err) < 0)
		return -1;
	each_child (limit, rlimits)
		if (draft_ulimit(draft, limit, node_text(limit, "type"), node_text(limit, "soft"),
		                 node_text(limit, "hard"), err) < 0)
			return -1;
	return 0;
}

/* proc_exposure tries the usual parts of /proc and /sys that the file leaves open. Others that it hides are in view. */
static void convert_hidden_paths(struct draft *draft, const struct node *section, const char *key,
                                 const char *const *usual)
{
	const struct node *paths = node_get(section, key);
	bool has_other = false;
	read_hidden_paths(draft->reading, paths,
	                  paths ?: absence(draft, section, arena_format(draft->arena, "no %s", key)), usual);
	each_child (path, paths)
		has_other |= path->text && !path_within(path->text, "/proc") && !path_within(path->text, "/sys");
	if (has_other)
		record_harmless(draft->reading, paths, key,
		                "the probes get only the usual list of paths, which hides less");
}

/* The probes need a root of ours, so a root that is the host's own, or a home, stands beside it. */
static void convert_root(struct draft *draft, const struct node *root)
{
	const struct node *path = node_get(root, "path");
	if (!node_is(path, NODE_SCALAR))
		return;
	const char *folder = clean_path(draft->arena, path->source->folder, path->text);
	/* Engines keep their containers' roots in /var/lib. */
	if (!path_is_system_or_home(folder) || starts_with(folder, "/var/lib/") ||
	    project_holds(path->source->folder, folder))
		return;
	struct node *mount = draft_mount(draft, path, "bind", path, NULL);
	draft_member(draft, mount, "target", path, "/escprobe-host");
	draft_member(draft, mount, "read_only", node_get(root, "readonly"), NULL);
}

static int check_platform(const struct node *document, struct error *err)
{
	const struct node *system = node_get(document, "platform.os");
	if (system && !same(system->text, "linux"))
		return node_fail(system, err, "escprobe tests only Linux sandboxes");
	each_child (member, document)
		if (vocabulary_has("windows solaris zos freebsd", member->key) && member->kind != NODE_NULL)
			return node_fail_at(member, err,
			                    "this configuration is for %s; escprobe tests only Linux sandboxes",
			                    member->key);
	return 0;
}

struct node *oci_service(struct reading *reading, const struct node *document, struct error *err)
{
	const struct node *section = node_get(document, "linux"), *mounts = node_get(document, "mounts");
	if (reading->options->service) {
		node_fail_at(document, err, "an OCI configuration is one container; leave out --service");
		return NULL;
	}
	if (check_platform(document, err) < 0 ||
	    note_unknown_keys(reading, document,
	                      "ociVersion root process hostname domainname mounts hooks annotations linux windows vm",
	                      err) < 0 ||
	    expect_list(mounts, err) < 0)
		return NULL;
	for (size_t i = 0; i < countof(sections); i++)
		if (note_unknown_keys(reading, node_get(document, sections[i].path), sections[i].keys, err) < 0)
			return NULL;
	note_unreproduced(reading, document, unreproduced);

	struct draft draft = draft_new(reading, document, "config");
	draft_set(&draft, "read_only", node_get(document, "root.readonly"), NULL);
	draft_set(&draft, "environment", node_get(document, "process.env"), NULL);
	note_annotations(reading, node_get(document, "annotations"));
	convert_root(&draft, node_get(document, "root"));
	convert_seccomp(&draft, section);
	draft_set(&draft, "devices", node_get(section, "devices"), NULL);
	convert_hidden_paths(&draft, section, "maskedPaths", masked_paths);
	convert_hidden_paths(&draft, section, "readonlyPaths", read_only_paths);
	each_child (entry, mounts)
		if (convert_mount(&draft, entry, err) < 0)
			return NULL;
	if (convert_privileges(&draft, node_get(document, "process"), err) < 0 ||
	    convert_namespaces(&draft, document, err) < 0 || convert_limits(&draft, document, err) < 0)
		return NULL;
	return draft.service;
}
