/* The JSON of `docker inspect` or `podman inspect`, in which zero and "" stand for a setting that was left out. */
#include "model/system_paths.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/to_compose.h"
#include "profiles/service/grants.h"
#include "profiles/service/kernel_files.h"

#include <string.h>

static const struct {
	const char *from, *to;
} equivalents[] = {
	{ "ReadonlyRootfs", "read_only" },
	{ "Privileged", "privileged" },
	{ "CapAdd", "cap_add" },
	{ "CapDrop", "cap_drop" },
	{ "PidMode", "pid" },
	{ "IpcMode", "ipc" },
	{ "UTSMode", "uts" },
	{ "CgroupnsMode", "cgroup" },
	{ "CgroupMode", "cgroup" },
	{ "NetworkMode", "network_mode" },
	{ "Dns", "dns" },
	{ "PidsLimit", "pids_limit" },
	{ "Memory", "mem_limit" },
	{ "MemorySwap", "memswap_limit" },
	{ "CpuQuota", "cpu_quota" },
	{ "CpuPeriod", "cpu_period" },
	{ "StorageOpt.size", "storage_opt.size" },
	{ "LogConfig.Config.max-size", "logging.options.max-size" },
	{ "LogConfig.Config.max-file", "logging.options.max-file" },
	{ "UsernsMode", "userns_mode" },
	{ "Devices", "devices" },
	{ "DeviceCgroupRules", "device_cgroup_rules" },
	{ "DeviceRequests", "gpus" },
	{ "Sysctls", "sysctls" },
	{ "VolumesFrom", "volumes_from" },
	{ "GroupAdd", "group_add" },
	{ "PortBindings", "ports" },
	{ "ExtraHosts", "extra_hosts" },
	{ "Links", "external_links" },
	{ "CgroupParent", "cgroup_parent" },
	{ "OomKillDisable", "oom_kill_disable" },
	{ "OomScoreAdj", "oom_score_adj" },
};

static const struct unreproduced unreproduced[] = {
	{ "BlkioWeight BlkioWeightDevice BlkioDeviceReadBps BlkioDeviceWriteBps BlkioDeviceReadIOps "
	  "BlkioDeviceWriteIOps CpusetCpus CpusetMems KernelMemory",
	  "this limit is not applied", .harmless = any_value },
	{ "CpuRealtimeRuntime", REAL_TIME },
	{ "Cgroup CgroupConf Capabilities VolumeDriver", "this option is not applied" },
	{ 0 },
};

/* Those that are read below, and those that have no bearing on what a workload can reach. */
#define OTHER_KEYS \
	"Binds Mounts Tmpfs SecurityOpt MaskedPaths ReadonlyPaths Runtime NanoCpus LogConfig StorageOpt ShmSize " \
	"MemorySwappiness Ulimits Annotations PublishAllPorts Cgroups AutoRemove AutoRemoveImage ConsoleSize " \
	"ContainerIDFile CpuCount CpuPercent " \
	"CpuRealtimePeriod CpuShares CgroupManager DiskQuota DnsOptions DnsSearch HostsFile IDMappings Init InitPath " \
	"IntelRdtClosID " \
	"IOMaximumBandwidth IOMaximumIOps Isolation KernelMemoryTCP MemoryReservation RestartPolicy"

/* An engine wrote the file, so a key that is unknown here is a newer engine's, and no slip. */
static void note_other_keys(struct reading *reading, const struct node *host)
{
	each_child (member, host) {
		bool known = vocabulary_has(OTHER_KEYS, member->key);
		for (size_t i = 0; i < countof(equivalents); i++)
			known |= same(equivalents[i].from, member->key);
		for (const struct unreproduced *row = unreproduced; row->paths; row++)
			known |= vocabulary_has(row->paths, member->key);
		if (!known && node_says_something(member))
			record_opaque_gap(reading, member, member, member->key, "not a key that escprobe knows");
	}
	if (!vocabulary_has("default enabled", node_text(host, "Cgroups") ?: "default"))
		record_untested(reading, node_get(host, "Cgroups"), "this option is not applied");
	note_annotations(reading, node_get(host, "Annotations"));
}

/* The first is the one that it was made with. */
static void note_further_networks(struct reading *reading, const struct node *container, const char *mode)
{
	const struct node *networks = node_get(container, "NetworkSettings.Networks");
	each_child (network,
	            node_is(networks, NODE_MAP) && (networks->count > 1 || same(mode, "none")) ? networks : NULL)
		if (!same(network->key, same(mode, "default") ? "bridge" : mode))
			record_untested_as(reading, network, arena_format(reading->arena, "network %s", network->key),
			                   "the container is on this network too, which is set up elsewhere");
}

/* `docker inspect --format '{{json .HostConfig}}'` gives that part alone. */
static const struct node *host_config(const struct node *container)
{
	return node_member(container, "ReadonlyRootfs") ? container : node_get(container, "HostConfig");
}

bool is_inspection(const struct node *document)
{
	return host_config(document->kind == NODE_LIST ? document->first : document) != NULL;
}

/* Leaves out what the engine fills in by itself, so that the profile is the one that was asked for. */
static int convert_limits(struct draft *draft, const struct node *host, struct error *err)
{
	const struct node *nano = node_get(host, "NanoCpus"), *driver = node_get(host, "LogConfig.Type");
	const struct node *shm = node_get(host, "ShmSize"), *swappiness = node_get(host, "MemorySwappiness");
	int64_t memory = 0, swap = 0, billionths = 0;
	if (read_integer(node_get(host, "Memory"), -1, INT64_MAX, &memory, err) < 0 ||
	    read_integer(node_get(host, "MemorySwap"), -1, INT64_MAX, &swap, err) < 0 ||
	    read_integer(nano, 0, INT64_MAX, &billionths, err) < 0 || expect_list(node_get(host, "Ulimits"), err) < 0)
		return -1;
	if (swap / 2 == memory)
		node_remove(draft->service, "memswap_limit");
	if (billionths) {
		draft_set(draft, "cpus", nano, arena_format(draft->arena, "%.9f", (double)billionths / 1e9));
		node_remove(draft->service, "cpu_quota");
	}
	if (node_says_something(driver) && !same(driver->text, "json-file"))
		draft_set(draft, "logging.driver", driver, NULL);
	if (node_says_something(shm) && !vocabulary_has("67108864 65536000", shm->text))
		draft_set(draft, "shm_size", shm, NULL);
	if (node_says_something(swappiness) && !same(swappiness->text, "-1"))
		draft_set(draft, "mem_swappiness", swappiness, NULL);
	each_child (limit, node_get(host, "Ulimits"))
		if (draft_ulimit(draft, limit, node_text(limit, "Name"), node_text(limit, "Soft"),
		                 node_text(limit, "Hard"), err) < 0)
			return -1;
	return 0;
}

static int convert_security(struct draft *draft, const struct node *container, const struct node *host,
                            struct error *err)
{
	const struct node *options = node_get(host, "SecurityOpt"), *masked = node_get(host, "MaskedPaths");
	const struct node *runtime = node_get(host, "Runtime"), *held = node_member(container, "BoundingCaps");
	if (expect_list(options, err) < 0)
		return -1;
	each_child (option, options) {
		struct node *item = draft_add(draft, "security_opt", option, NULL);
		if (item->kind == NODE_SCALAR && starts_with(item->text, "seccomp={"))
			item->written = "seccomp={...}";
	}
	if (node_is(masked, NODE_LIST) && !masked->count)
		draft_add(draft, "security_opt", masked, "systempaths=unconfined");
	else if (node_is(masked, NODE_LIST))
		read_hidden_paths(draft->reading, masked, masked, masked_paths);
	const struct node *frozen = node_get(host, "ReadonlyPaths");
	if (node_is(frozen, NODE_LIST) && node_first(masked))
		read_hidden_paths(draft->reading, frozen, frozen, read_only_paths);
	/* Every container has a runtime; the engine's default is not one that was asked for. */
	if (node_says_something(runtime) && !vocabulary_has("runc oci", runtime->text))
		draft_set(draft, "runtime", runtime, NULL);
	/* Podman's additions and drops are relative to its own default, but it also gives the result. */
	if (held) {
		draft_set(draft, "cap_drop", held, "ALL");
		draft_set(draft, "cap_add", held, NULL);
	}
	if (node_says_something(node_get(container, "Rootfs")))
		record_untested(draft->reading, node_get(container, "Rootfs"),
		                "a folder of the host's is its root, and is not reproduced");
	if (node_get(container, "OCIRuntime")) {
		/* Its default limit would be filled in, so 0 means none. */
		draft_set(draft, "pids_limit", node_get(host, "PidsLimit"), NULL);
		set_string(&draft->reading->profile->runtime, "podman");
		record_origin(draft->reading, "runtime", node_get(container, "OCIRuntime"));
		record_harmless_for(draft->reading, node_get(container, "OCIRuntime"), "Podman's defaults",
		                    "under another runtime, its seccomp profile gives way to Docker's", "unshare");
	}
	return 0;
}

/* The container's own list has every mount, its image's volumes too. */
static int convert_present_mount(struct draft *draft, const struct node *entry, struct error *err)
{
	const char *type = node_text(entry, "Type") ?: "bind";
	const struct node *source = node_get(entry, same(type, "volume") ? "Name" : "Source");
	bool writable = true;
	if (read_bool(node_get(entry, "RW"), &writable, err) < 0)
		return -1;
	struct node *mount = draft_mount(draft, entry, type, node_says_something(source) ? source : NULL,
	                                 node_get(entry, "Destination"));
	draft_member(draft, mount, "read_only", entry, writable ? "false" : "true");
	draft_member(draft, mount, "bind.propagation", node_get(entry, "Propagation"), NULL);
	each_child (option, node_get(entry, "Options"))
		note_mount_option(draft->reading, option, node_text(entry, "Destination"), option->text);
	if (node_says_something(node_get(entry, "Driver")) && !same(node_text(entry, "Driver"), "local"))
		record_untested(draft->reading, node_get(entry, "Driver"), OTHER_DRIVER);
	return 0;
}

static void convert_requested_mount(struct draft *draft, const struct node *entry)
{
	const struct node *options = node_get(entry, "VolumeOptions.DriverConfig.Options");
	const struct node *device = strstr(node_text(options, "o") ?: "", "bind") ? node_get(options, "device") : NULL;
	struct node *mount = draft_mount(draft, entry, device ? "bind" : node_text(entry, "Type") ?: "volume",
	                                 device ?: node_get(entry, "Source"), node_get(entry, "Target"));
	draft_member(draft, mount, "read_only", node_get(entry, "ReadOnly"), NULL);
	if (!device &&
	    (node_first(options) || !same(node_text(entry, "VolumeOptions.DriverConfig.Name") ?: "local", "local")))
		record_untested(draft->reading, node_get(entry, "VolumeOptions"), OTHER_DRIVER);
	draft_member(draft, mount, "tmpfs.size", node_get(entry, "TmpfsOptions.SizeBytes"), NULL);
	draft_member(draft, mount, "bind.propagation", node_get(entry, "BindOptions.Propagation"), NULL);
	if (node_says_something(node_get(entry, "BindOptions.ReadOnlyForceRecursive")))
		draft_member(draft, mount, "bind.recursive", entry, "readonly");
	else if (node_says_something(node_get(entry, "BindOptions.ReadOnlyNonRecursive")))
		draft_member(draft, mount, "bind.recursive", entry, "writable");
}

/* What was asked for comes last and so counts, because it says more. Podman's Binds only repeat its list. */
static int convert_mounts(struct draft *draft, const struct node *container, const struct node *host, struct error *err)
{
	const struct node *present = container == host ? NULL : node_get(container, "Mounts");
	const struct node *binds = present && node_get(container, "OCIRuntime") ? NULL : node_get(host, "Binds");
	if (expect_list(present, err) < 0 || expect_list(binds, err) < 0 ||
	    expect_list(node_get(host, "Mounts"), err) < 0 || expect_map(node_get(host, "Tmpfs"), err) < 0)
		return -1;
	each_child (entry, present)
		if (!node_member(node_get(host, "Tmpfs"), node_text(entry, "Destination") ?: "") &&
		    convert_present_mount(draft, entry, err) < 0)
			return -1;
	each_child (bind, binds)
		draft_add(draft, "volumes", bind, NULL);
	each_child (entry, node_get(host, "Mounts"))
		convert_requested_mount(draft, entry);
	each_child (entry, node_get(host, "Tmpfs")) {
		const char *options = entry->kind == NODE_SCALAR ? entry->text : "";
		struct node *item =
		        draft_add(draft, "tmpfs", entry,
		                  arena_format(draft->arena, "%s%s%s", entry->key, *options ? ":" : "", options));
		item->label = "Tmpfs";
		item->written = item->text;
	}
	return 0;
}

static const struct node *choose_container(struct reading *reading, const struct node *document, struct error *err)
{
	struct node *containers = node_like(reading->arena, document, NODE_MAP);
	each_item (container, document) {
		const char *name = node_text(container, "Name") ?: "container";
		struct node *candidate = node_like(reading->arena, container, NODE_MAP);
		*candidate = *container;
		candidate->key = name + (*name == '/');
		node_append(containers, candidate);
	}
	return choose_service(reading, containers, NULL, "container", err);
}

struct node *inspect_service(struct reading *reading, const struct node *document, struct error *err)
{
	const struct node *container = choose_container(reading, document, err), *host = host_config(container);
	if (container && !host)
		node_fail_at(container, err, "this is not a container: it has no HostConfig");
	if (!host || expect_map(host, err) < 0)
		return NULL;
	struct draft draft = draft_new(reading, host, "HostConfig");
	for (size_t i = 0; i < countof(equivalents); i++)
		if (node_says_something(node_get(host, equivalents[i].from)))
			draft_set(&draft, equivalents[i].to, node_get(host, equivalents[i].from), NULL);
	if (node_says_something(node_get(host, "PublishAllPorts")))
		record_unnumbered_port(reading, node_get(host, "PublishAllPorts"));
	draft_set(&draft, "user", node_get(container, "Config.User"), NULL);
	draft_set(&draft, "environment", node_get(container, "Config.Env"), NULL);
	each_child (secret, node_get(container, "Config.Secrets"))
		draft_add(&draft, "secrets", node_get(secret, "Name"), NULL);
	each_child (network, node_get(container, "NetworkSettings.Networks"))
		if (node_says_something(node_get(network, "GlobalIPv6Address")) &&
		    !node_get(draft.service, "x-escprobe"))
			draft_set(&draft, "x-escprobe.ipv6", node_get(network, "GlobalIPv6Address"), "true");
	note_unreproduced(reading, host, unreproduced);
	note_other_keys(reading, host);
	note_further_networks(reading, container, node_text(host, "NetworkMode"));
	if (convert_limits(&draft, host, err) < 0 || convert_security(&draft, container, host, err) < 0 ||
	    convert_mounts(&draft, container, host, err) < 0)
		return NULL;
	return draft.service;
}
