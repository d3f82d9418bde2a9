#include "model/weaken.h"

#include "model/mounts.h"

static bool is_on_tmp(const struct mount *mount)
{
	return same(mount->target, "/tmp");
}

static void weaken_mounts(struct profile *profile, unsigned weakenings)
{
	if (weakenings & WEAK_MOUNTS_READ_ONLY)
		list_each (mount, &profile->mounts)
			mount->read_only = mount->recursive_read_only = false;
	if (weakenings & WEAK_SOCKET)
		profile_add_mount(profile, MOUNT_BIND, "/run/docker.sock", "/run/docker.sock");
	if (weakenings & WEAK_HOME)
		profile_add_mount(profile, MOUNT_BIND, "/home/user", "/escprobe-home");
	if (weakenings & WEAK_SHARED_TMP) {
		profile_remove_mounts(profile, is_on_tmp);
		profile_add_mount(profile, MOUNT_BIND, "/tmp", "/tmp");
	}
}

static void weaken_limits(struct profile *profile, unsigned weakenings)
{
	if (weakenings & WEAK_PIDS)
		profile->pids_limit = NONE;
	if (weakenings & WEAK_MEMORY)
		profile->memory_bytes = profile->memory_swap_bytes = NONE;
	if (weakenings & WEAK_CPU)
		profile->cpus = 0;
	if (weakenings & WEAK_STORAGE)
		profile->storage_bytes = NONE;
	if (weakenings & WEAK_LOG)
		profile->log_max_bytes = NONE;
	while (weakenings & WEAK_RLIMIT && profile->ulimits.count)
		free(profile->ulimits.items[--profile->ulimits.count].name);
}

void profile_weaken(struct profile *profile, unsigned weakenings)
{
	weaken_mounts(profile, weakenings);
	weaken_limits(profile, weakenings);
	if (weakenings & WEAK_SECCOMP)
		profile->seccomp = SECCOMP_UNCONFINED;
	if (weakenings & WEAK_LSM)
		set_string(&profile->apparmor, "unconfined");
	if (weakenings & WEAK_PID_NAMESPACE)
		profile->host_pid = true;
	if (weakenings & WEAK_NETWORK && profile->network != NETWORK_HOST)
		profile->network = NETWORK_BRIDGE;
	if (weakenings & WEAK_IPV6)
		profile->ipv6 = true;
	if (weakenings & WEAK_FIREWALL)
		set_string(&profile->firewall, NULL);
	if (weakenings & WEAK_NO_NEW_PRIVILEGES)
		profile->no_new_privileges = false;
	if (weakenings & WEAK_READ_ONLY)
		profile->read_only = false;
	if (weakenings & WEAK_DUMPABLE)
		profile->agent_undumpable = false;
	if (weakenings & WEAK_YAMA)
		profile->agent_traceable = true;
	if (weakenings & WEAK_RUNTIME)
		profile->runtime_weakened = true;
}
