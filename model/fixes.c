#include "model/fixes.h"

#include "model/capabilities.h"
#include "model/seccomp.h"

enum { ADVISED_PIDS = 256 };
#define ADVISED_MEMORY (INT64_C(512) << 20)

struct fix {
	const char *settings[3]; /* that can cause the finding, most telling first; "mounts:" is the mount that it
	                            removes */
	const char *compose, *command, *kubernetes, *oci;
	const char *launcher; /* in plain words; also for any format that has no text of its own */
	void (*apply)(struct profile *profile);
};

static void drop_capabilities(struct profile *profile)
{
	profile->privileged = false;
	strings_free(&profile->cap_add);
	strings_free(&profile->cap_drop);
	strings_add(&profile->cap_drop, "ALL");
}

static void own_pid_namespace(struct profile *profile)
{
	profile->host_pid = false;
}

static void remove_mounts(struct profile *profile, bool (*unwanted)(const struct mount *mount))
{
	size_t kept = 0;
	list_each (mount, &profile->mounts) {
		if (unwanted(mount))
			mount_free(mount);
		else
			profile->mounts.items[kept++] = *mount;
	}
	profile->mounts.count = kept;
}

static bool may_expose_socket(const struct mount *mount)
{
	return mount->kind == MOUNT_BIND &&
	       (mount->socket || ends_with(mount->source, ".sock") || same(mount->source, "/") ||
	        path_within(mount->source, "/run") || path_within(mount->source, "/var/run"));
}

static void unmount_sockets(struct profile *profile)
{
	remove_mounts(profile, may_expose_socket);
}

/* An engine's default may allow unshare, as Podman's does, so the advice is a profile that does not. */
static void refuse_namespaces(struct profile *profile)
{
	profile_revoke(profile, CAPABILITY(SYS_ADMIN));
	profile->seccomp = SECCOMP_CUSTOM;
	cJSON_Delete(profile->seccomp_profile);
	profile->seccomp_profile = seccomp_default_rules();
}

static void no_network(struct profile *profile)
{
	profile->network = NETWORK_NONE;
	profile->ipv6 = false;
}

static void limit_pids(struct profile *profile)
{
	profile->pids_limit = ADVISED_PIDS;
}

static void limit_memory(struct profile *profile)
{
	if (profile->memory_bytes <= 0)
		profile->memory_bytes = ADVISED_MEMORY;
	profile->memory_swap_bytes = profile->memory_bytes;
}

static void make_read_only(struct profile *profile)
{
	profile->read_only = true;
}

static void make_undumpable(struct profile *profile)
{
	profile->agent_undumpable = true;
	profile_revoke(profile, CAPABILITY(SYS_PTRACE));
}

static const struct fix fixes[] = {
	[FIX_CAPABILITIES] = { { "privileged", "cap_add", "cap_drop" },
	                       "cap_drop: [ALL], with no cap_add and no privileged",
	                       "--cap-drop ALL, with no --cap-add and no --privileged",
	                       "securityContext.capabilities.drop: [ALL], with no add and no privileged",
	                       "empty every list in process.capabilities",
	                       "have the launcher drop every capability",
	                       drop_capabilities },
	[FIX_PID_NAMESPACE] = { { "host_pid" },
	                        "remove pid: host",
	                        "remove --pid host",
	                        "hostPID: false",
	                        "add {\"type\": \"pid\"} to linux.namespaces",
	                        "give it its own pid namespace and /proc, and a root that is not the host's",
	                        own_pid_namespace },
	[FIX_SOCKET_MOUNT] = { { "mounts:" },
	                       "remove the volume that exposes the socket; :ro does not stop connect()",
	                       "remove the -v that exposes the socket; :ro does not stop connect()",
	                       "remove the hostPath volume that exposes the socket; readOnly does not stop connect()",
	                       "remove the mount that exposes the socket; ro does not stop connect()",
	                       "hide /run from it; a read-only mount does not stop connect()",
	                       unmount_sockets },
	[FIX_SECCOMP] = { { "seccomp", "privileged", "cap_add" },
	                  "security_opt: [seccomp=FILE], with a profile that refuses unshare as Docker's does, and no "
	                  "SYS_ADMIN",
	                  "--security-opt seccomp=FILE, with a profile that refuses unshare as Docker's does, and no "
	                  "SYS_ADMIN",
	                  "securityContext.seccompProfile, with a profile that refuses unshare as containerd's "
	                  "RuntimeDefault does, and no SYS_ADMIN",
	                  "refuse unshare in linux.seccomp, and give no CAP_SYS_ADMIN",
	                  "refuse new user namespaces, with seccomp or bubblewrap's --disable-userns",
	                  refuse_namespaces },
	[FIX_NETWORK] = { { "network" },
	                  "network_mode: none",
	                  "--network none",
	                  "a NetworkPolicy that denies all egress, and no hostNetwork",
	                  "add {\"type\": \"network\"}, with no path, to linux.namespaces",
	                  "give it an empty network namespace",
	                  no_network },
	[FIX_PIDS] = { { "pids_limit" },
	               "pids_limit: 256",
	               "--pids-limit 256",
	               "podPidsLimit: 256 in the kubelet's configuration",
	               "linux.resources.pids.limit: 256",
	               "run it in a cgroup with pids.max, such as systemd's TasksMax=256",
	               limit_pids },
	[FIX_MEMORY] = { { "memory_swap_bytes", "memory_bytes" },
	                 "mem_limit: 512m (or your own), and the same for memswap_limit",
	                 "--memory 512m (or your own), and the same for --memory-swap",
	                 "resources.limits.memory: 512Mi (or your own)",
	                 "linux.resources.memory.limit, and the same for swap",
	                 "run it in a cgroup with memory.max, such as systemd's MemoryMax=512M with MemorySwapMax=0",
	                 limit_memory },
	[FIX_READ_ONLY] = { { "read_only" },
	                    "read_only: true",
	                    "--read-only",
	                    "securityContext.readOnlyRootFilesystem: true",
	                    "root.readonly: true",
	                    "mount its root read-only",
	                    make_read_only },
	[FIX_DUMPABLE] = { { "agent_undumpable", "cap_add" },
	                   .launcher = "call prctl(PR_SET_DUMPABLE, 0) in the agent (x-escprobe: {agent_dumpable: "
	                               "false}), and give no SYS_PTRACE",
	                   .apply = make_undumpable },
};

static const char *words_for(const struct fix *fix, enum profile_format format)
{
	const char *const words[] = {
		[FORMAT_COMPOSE] = fix->compose,       [FORMAT_COMMAND] = fix->command, [FORMAT_INSPECT] = fix->command,
		[FORMAT_KUBERNETES] = fix->kubernetes, [FORMAT_OCI] = fix->oci,         [FORMAT_WRAP] = fix->launcher
	};
	return words[format] ? words[format] : fix->launcher;
}

/* The first mount that the fix would remove. */
static const struct origin *origin_of_mount(const struct fix *fix, const struct profile *profile)
{
	cleanup(profile_free) struct profile fixed;
	profile_copy(&fixed, profile);
	fix->apply(&fixed);
	for (size_t i = 0; i < profile->mounts.count; i++) {
		const char *target = profile->mounts.items[i].target;
		cleanup_free char *setting = xformat("mounts:%s", target);
		if (i >= fixed.mounts.count || !same(fixed.mounts.items[i].target, target))
			return profile_origin(profile, setting);
	}
	return NULL;
}

void fix_advise(enum fix_id id, const struct profile *profile, struct advice *advice)
{
	const struct fix *fix = &fixes[id];
	const struct origin *origin = NULL;
	for (size_t i = 0; !origin && i < countof(fix->settings) && fix->settings[i]; i++)
		origin = same(fix->settings[i], "mounts:") ? origin_of_mount(fix, profile)
		                                           : profile_origin(profile, fix->settings[i]);
	if (!origin)
		origin = profile_origin(profile, "service");
	set_string(&advice->text, words_for(fix, profile->format));
	set_string(&advice->file, origin && origin->file ? origin->file : profile->file);
	advice->line = origin && advice->file ? origin->line : NONE;
}

void fix_apply(enum fix_id id, struct profile *profile)
{
	fixes[id].apply(profile);
}
