#include "model/weaken.h"

void profile_weaken(struct profile *profile, unsigned weakenings)
{
	if (weakenings & WEAK_SECCOMP) {
		profile->seccomp = SECCOMP_UNCONFINED;
		cJSON_Delete(steal(&profile->seccomp_profile));
	}
	if (weakenings & WEAK_LSM)
		set_string(&profile->apparmor, "unconfined");
	if (weakenings & WEAK_PID_NAMESPACE)
		profile->host_pid = true;
	if (weakenings & WEAK_SOCKET)
		profile_add_mount(profile, MOUNT_BIND, "/run/docker.sock", "/run/docker.sock");
	if (weakenings & WEAK_NETWORK && profile->network != NETWORK_HOST)
		profile->network = NETWORK_BRIDGE;
	if (weakenings & WEAK_PIDS)
		profile->pids_limit = NONE;
	if (weakenings & WEAK_MEMORY)
		profile->memory_bytes = profile->memory_swap_bytes = NONE;
	if (weakenings & WEAK_READ_ONLY)
		profile->read_only = false;
	if (weakenings & WEAK_DUMPABLE)
		profile->agent_undumpable = false;
	if (weakenings & WEAK_YAMA)
		profile->agent_traceable = true;
	if (weakenings & WEAK_RUNTIME)
		profile->runtime_weakened = true;
}
