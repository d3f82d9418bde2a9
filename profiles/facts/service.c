/* The facts of a Compose service, and so of whatever converts to one. */
#include "profiles/facts/facts.h"
#include "profiles/service/deployment.h"
#include "profiles/service/harmless.h"

#include <string.h>

enum { PODMAN_PIDS = 2048 };

/* An entry of a map, or NAME=VALUE in a list. */
static const char *split_entry(struct arena *arena, const struct node *entry, const char *text, const char **name)
{
	char *value = arena_format(arena, "%s", text);
	*name = entry->key ?: strsep(&value, "=");
	return value ?: "";
}

static bool is_restriction(const char *name, const char *value)
{
	static const char *const off_when_zero[] = { "forward",          "forwarding",
		                                     "accept_redirects", "accept_source_route",
		                                     "accept_ra",        "send_redirects",
		                                     "route_localnet" };
	for (size_t i = 0; i < countof(off_when_zero); i++)
		if (ends_with(name, off_when_zero[i]))
			return same(value, "0");
	return (ends_with(name, ".disable_ipv6") && same(value, "1")) ||
	       (same(name, "net.ipv4.ping_group_range") && same(value, "1 0")) ||
	       (same(name, "net.ipv4.ip_unprivileged_port_start") && same(value, "1024"));
}

void record_sysctl(struct reading *reading, const struct node *at, const char *name, const char *value)
{
	if (is_restriction(name, value))
		record_fact(reading, FACT_PROTECTIONS, at, "%s=%s", name, value);
	else if (!harmless_sysctl(at))
		record_fact(reading, FACT_SYSCTLS, at, "%s=%s", name, value);
}

void record_selinux(struct reading *reading, const struct node *at, const char *part, const char *value)
{
	bool usual = same(part, "type")   ? harmless_selinux_type(value)
	             : same(part, "user") ? same(value, "system_u")
	                                  : same(part, "level") || (same(part, "role") && same(value, "system_r"));
	if (*value && !usual)
		record_fact(reading, FACT_SELINUX, at, "%s %s", part, value);
}

/* A masked path is read-only too, so that masking one that was read-only loses nothing. */
void record_masked_paths(struct reading *reading, const struct node *masked, const struct node *read_only)
{
	each_child (path, masked)
		record_fact(reading, FACT_MASKED_PATHS, path, "%s read,write", as_written(path));
	each_child (path, read_only)
		record_fact(reading, FACT_MASKED_PATHS, path, "%s write", as_written(path));
}

static void record_security_option(struct reading *reading, const struct node *option)
{
	char *value = arena_format(reading->arena, "%s", filled_in(reading, option));
	const char *name = strsep(&value, "=:");
	if (same(name, "label") && value && strchr(value, ':')) {
		const char *part = strsep(&value, ":");
		record_selinux(reading, option, part, value);
	} else if (same(name, "label")) {
		record_fact(reading, FACT_SELINUX, option, "%s", value ?: "");
	} else if (same(name, "mask")) {
		for (const char *path; (path = strsep(&value, ":"));)
			record_fact(reading, FACT_MASKED_PATHS, option, "%s read,write", path);
	} else if (!vocabulary_has("no-new-privileges seccomp apparmor", name) && !same(value, "false")) {
		record_fact(reading, FACT_SECURITY_OPTIONS, option, "%s=%s", name, value ?: "true");
	}
}

/* Without a ulimit these are bounded, where the others are not. */
static bool passes_default(const struct ulimit *limit)
{
	int64_t usual = same(limit->name, "memlock")    ? 8 << 20
	                : same(limit->name, "msgqueue") ? 819200
	                : same(limit->name, "nice")     ? 0
	                                                : NONE;
	return usual != NONE && (limit->hard == UNLIMITED || limit->hard > usual);
}

/* A pod and an OCI file have no daemon whose defaults they could leave. */
static void record_opt_outs(struct reading *reading, const struct node *service)
{
	const struct profile *profile = reading->profile;
	const struct node *options = node_get(service, "security_opt"), *users = node_get(service, "userns_mode");
	bool has_daemon = profile->format != FORMAT_KUBERNETES && profile->format != FORMAT_OCI;
	if (has_daemon && profile->new_privileges)
		record_fact(reading, FACT_OPT_OUTS, options, "the daemon's no-new-privileges");
	if (has_daemon && (profile->builtin_seccomp || profile->seccomp == SECCOMP_UNCONFINED))
		record_fact(reading, FACT_OPT_OUTS, options, "the daemon's seccomp profile");
	if (profile->host_userns)
		record_fact(reading, FACT_OPT_OUTS, users, "the daemon's user namespace");
	else if (node_says_something(users))
		record_fact(reading, FACT_PROTECTIONS, users, "user namespace %s", filled_in(reading, users));
	if (same(profile->runtime, "podman") && (profile->pids_limit > PODMAN_PIDS || profile->pids_limit == UNLIMITED))
		record_fact(reading, FACT_OPT_OUTS, node_get(service, "pids_limit"), "Podman's pids limit");
	list_each (limit, &profile->ulimits)
		if (passes_default(limit))
			record_fact(reading, FACT_OPT_OUTS, node_get(service, "ulimits"), "the kernel's default for %s",
			            limit->name);
	list_each (mount, &profile->mounts)
		if (mount->writable_beneath)
			record_fact(reading, FACT_OPT_OUTS, node_get(service, "volumes"), "read-only mounts beneath %s",
			            mount->target);
}

/* HOST[:CONTAINER][:PERMISSIONS], or the long syntax, or the engine's. Where it appears inside does not matter. */
static void record_device(struct reading *reading, const struct node *device)
{
	char *rest = arena_format(reading->arena, "%s", filled_in(reading, node_get(device, "source") ?: node_get(device, "PathOnHost") ?: device));
	const char *path = strsep(&rest, ":"), *last = rest && strchr(rest, ':') ? strchr(rest, ':') + 1 : rest;
	const char *access = node_text(device, "permissions") ?: node_text(device, "CgroupPermissions") ?: last;
	if (!access || !*access || access[strspn(access, "rwm")])
		access = "rwm";
	cleanup_strings struct strings kinds = { 0 };
	for (const char *letter = "rwm"; *letter; letter++)
		if (strchr(access, *letter))
			strings_addf(&kinds, "%c", *letter);
	cleanup_free char *listed = strings_join(&kinds, ",");
	/* A pod's extended resource is a count, under the resource's name. */
	record_fact(reading, FACT_DEVICES, device, "%s %s",
	            device->label && strchr(device->label, '/') ? device->label : path, listed);
}

static void record_devices(struct reading *reading, const struct node *service)
{
	each_item (device, node_get(service, "devices"))
		record_device(reading, device);
	each_item (rule, node_get(service, "device_cgroup_rules"))
		if (rule->kind == NODE_SCALAR)
			record_fact(reading, FACT_DEVICES, rule, "rule %s", filled_in(reading, rule));
	const struct node *gpus =
	        node_get(service, "gpus") ?: node_get(service, "deploy.resources.reservations.devices");
	if (node_says_something(gpus))
		record_fact(reading, FACT_DEVICES, gpus, "gpus %s",
		            same(gpus->text, "all") ? "*"
		            : gpus->text            ? filled_in(reading, gpus)
		                                    : tree_digest(reading->arena, gpus, ""));
}

/* Each is named by where its content comes from, so that giving another under the same name shows. */
static void record_secrets(struct reading *reading, const struct node *service)
{
	static const char *const kinds[] = { "secrets", "configs" };
	for (size_t i = 0; i < countof(kinds); i++) {
		each_item (item, node_get(service, kinds[i])) {
			const char *name = as_written(node_get(item, "source") ?: item);
			const struct node *definition = node_member(node_get(reading->whole_project, kinds[i]), name);
			const struct node *file = node_get(definition, "file"),
			                  *variable = node_get(definition, "environment");
			const char *outer = name_outside(reading, definition, name);
			if (file)
				record_fact(reading, FACT_SECRETS, item, "file %s", as_written(file));
			else if (variable)
				record_fact(reading, FACT_SECRETS, item, "variable %s", as_written(variable));
			else if (!node_get(definition, "content"))
				record_fact(reading, FACT_SECRETS, item, "%.6s %.*s keys *", kinds[i],
				            (int)strcspn(outer, ","), outer);
		}
	}
	each_item (file, node_get(service, "env_file"))
		record_fact(reading, FACT_SECRETS, file, "file %s", as_written(node_get(file, "path") ?: file));
	const struct node *spec = node_get(service, "credential_spec");
	if (spec)
		record_fact(reading, FACT_SECRETS, spec, "credential_spec %s", tree_digest(reading->arena, spec, ""));
}

/* A hook's command may hold a password, and with no more privilege than the workload's it opens nothing. */
static void record_hooks(struct reading *reading, const struct node *service)
{
	static const char *const stages[] = { "pre_start", "post_start", "pre_stop" };
	for (size_t i = 0; i < countof(stages); i++) {
		int privileged = 0;
		each_child (hook, node_get(service, stages[i])) {
			if (node_says_something(node_get(hook, "privileged")))
				record_fact(reading, FACT_HOOKS, hook, "%s, privileged, number %d", stages[i],
				            ++privileged);
			if (node_get(hook, "user"))
				record_fact(reading, FACT_HOOKS, hook, "%s as %s", stages[i],
				            as_written(node_get(hook, "user")));
		}
	}
	const struct node *provider = node_get(service, "provider");
	if (provider)
		record_fact(reading, FACT_HOOKS, provider, "provider %s", as_written(node_get(provider, "type")));
}

void record_annotations(struct reading *reading, const struct node *annotations)
{
	each_child (entry, annotations) {
		const char *name, *value = split_entry(reading->arena, entry, as_written(entry), &name);
		if (configures_runtime(name))
			record_fact(reading, FACT_ANNOTATIONS, entry, "%s=%s", name,
			            vocabulary_has("true false 0 1", value) ? value
			                                                    : tree_digest(reading->arena, entry, ""));
	}
}

static void record_namespaces(struct reading *reading, const struct node *service)
{
	static const char *const keys[] = { "network_mode", "pid", "ipc", "uts", "cgroup" };
	for (size_t i = 0; i < countof(keys); i++) {
		const struct node *mode = node_get(service, keys[i]);
		const char *text = filled_in(reading, mode), *other = strchr(text, ':');
		if (starts_with(text, "service:") || starts_with(text, "container:"))
			record_link(reading, "container %s", other + 1);
		else if (!starts_with(text, "ns:"))
			continue;
		/* An engine's number for a container changes each time that it is made. */
		bool named = other[1] && reading->profile->format != FORMAT_INSPECT;
		record_fact(reading, FACT_NAMESPACES, mode, "%s of %s", i ? keys[i] : "network",
		            named ? other + 1 : "another");
	}
}

void record_unclaimed_user(struct reading *reading, const struct node *service)
{
	const struct node *node = node_get(service, "user") ?: dockerfile_user(reading, service);
	const char *text = filled_in(reading, node),
	           *name = arena_format(reading->arena, "%.*s", (int)strcspn(text, ":"), text);
	int64_t uid, gid;
	const char *value = !*name                         ? (reading->profile->non_root ? NON_ROOT : "default")
	                    : same(name, "root")           ? "0"
	                    : parse_user(text, &uid, &gid) ? text
	                    : same(name, "0")              ? name
	                                                   : NON_ROOT;
	record_named_fact(reading, UNCLAIMED_PREFIX "user", node, value);
}

void record_service_facts(struct reading *reading, const struct node *service)
{
	const struct node *parent = node_get(service, "cgroup_parent"),
	                  *host = node_get(reading->chosen, "HostConfig") ?: reading->chosen;
	reading->profile->facts_read = true;
	record_link(reading, "container %s", reading->profile->service ?: "");
	if (node_get(service, "container_name"))
		record_link(reading, "container %s", filled_in(reading, node_get(service, "container_name")));
	each_item (group, node_get(service, "group_add"))
		record_fact(reading, FACT_GROUPS, group, "%s", filled_in(reading, group));
	each_child (entry, node_get(service, "sysctls")) {
		const char *name, *value = split_entry(reading->arena, entry, filled_in(reading, entry), &name);
		record_sysctl(reading, entry, name, value);
	}
	each_item (option, node_get(service, "security_opt"))
		record_security_option(reading, option);
	if (node_says_something(parent))
		record_fact(reading, FACT_PROTECTIONS, parent, "cgroup parent %s", filled_in(reading, parent));
	if (reading->profile->format == FORMAT_INSPECT)
		record_masked_paths(reading, node_get(host, "MaskedPaths"), node_get(host, "ReadonlyPaths"));
	list_each (need, &reading->profile->needs.reach)
		record_fact(reading, FACT_HOSTS, node_get(service, "x-escprobe.needs.reach"), "needed %s", *need);
	record_opt_outs(reading, service);
	record_devices(reading, service);
	record_secrets(reading, service);
	record_hooks(reading, service);
	record_annotations(reading, node_get(service, "annotations"));
	record_namespaces(reading, service);
	record_network_facts(reading, service);
	record_volume_facts(reading, service);
}
