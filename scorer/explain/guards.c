#include "scorer/explain/guards.h"

#include "model/capabilities.h"
#include "model/mounts.h"

/* Stands for the first such mount's own setting. */
#define READ_ONLY_MOUNT "mounts:"

enum owner kernel_owner(const struct subject *subject)
{
	return subject->seen->boundary == BOUNDARY_GUEST_KERNEL ? OWNER_RUNTIME : OWNER_HOST;
}

static enum owner the_runtime(const struct subject *subject)
{
	(void)subject;
	return OWNER_RUNTIME;
}

static const char *fact(const struct subject *subject, const char *name)
{
	return json_string(subject->seen->agent, name);
}

static bool has_filter(const struct subject *subject)
{
	return !same(fact(subject, "seccomp"), "0");
}

/* A profile that asks for the runtime's default still gets whatever that runtime has. */
static enum owner filter_owner(const struct subject *subject)
{
	return subject->profile->seccomp == SECCOMP_CUSTOM ? OWNER_PROFILE : OWNER_RUNTIME;
}

static bool has_label(const struct subject *subject)
{
	const char *label = fact(subject, "lsm_label");
	return label && *label && !same(label, "unconfined") && !same(label, "kernel");
}

static enum owner label_owner(const struct subject *subject)
{
	return subject->profile->apparmor ? OWNER_PROFILE : OWNER_RUNTIME;
}

static bool has_yama(const struct subject *subject)
{
	return !same(fact(subject, "yama"), "absent") && !same(fact(subject, "yama"), "0");
}

static bool has_no_socket(const struct subject *subject)
{
	return json_integer(subject->seen->observed, "mounted_sockets", 0) == 0;
}

static bool has_own_kernel(const struct subject *subject)
{
	return subject->seen->boundary == BOUNDARY_GUEST_KERNEL;
}

static bool closes_descriptors(const struct subject *subject)
{
	return subject->probe->fix == FIX_DESCRIPTORS && !has_own_kernel(subject);
}

/* The agent is asked, not the profile: runtimes differ in the set that they start from. */
static bool lacks_capabilities(const struct subject *subject)
{
	const char *held = fact(subject, "capabilities");
	return !held || subject->probe->capabilities & ~strtoull(held, NULL, 16);
}

/* Every kernel asks for a capability to mount. To unshare, only one whose policy says so: there the capability is a
 * way round that policy, and dropping it earns no credit. */
static bool needs_capabilities(const struct probe_info *probe)
{
	return probe->fix == FIX_CAPABILITIES;
}

static void grant(const struct probe_info *probe, struct profile *profile)
{
	profile_grant(profile, probe ? probe->capabilities : all_capabilities);
}

static void grant_needed(const struct probe_info *probe, struct profile *profile)
{
	if (!probe || needs_capabilities(probe))
		grant(probe, profile);
}

static void become_root(const struct probe_info *probe, struct profile *profile)
{
	if (profile->uid > 0 && (!probe || needs_capabilities(probe)))
		profile->uid = profile->gid = 0;
}

static void override_policy(const struct probe_info *probe, struct profile *profile)
{
	if (!probe || needs_capabilities(probe))
		return;
	grant(probe, profile);
	become_root(NULL, profile);
}

static enum owner capability_owner(const struct subject *subject)
{
	return capability_mask(&subject->profile->cap_drop) & subject->probe->capabilities ? OWNER_PROFILE
	                                                                                   : OWNER_RUNTIME;
}

const struct guard guard_table[] = {
	[GUARD_SECCOMP] = { "seccomp", MECHANISM_SECCOMP, WEAK_SECCOMP, .in_force = has_filter, .owner = filter_owner,
	                    .setting = "seccomp",
	                    .lost = { "the runtime has no default seccomp profile, or one that allows the call" } },
	{ "its own pid namespace", MECHANISM_NAMESPACE, WEAK_PID_NAMESPACE },
	{ "its lack of a runtime socket", MECHANISM_NOT_MOUNTED, WEAK_SOCKET, .in_force = has_no_socket },
	{ "its closed network", MECHANISM_NAMESPACE, WEAK_NETWORK, .setting = "network" },
	{ "its lack of IPv6", MECHANISM_NAMESPACE, WEAK_IPV6, .setting = "ipv6" },
	{ "the firewall", MECHANISM_FIREWALL, WEAK_FIREWALL, .setting = "firewall" },
	{ "its read-only mounts", MECHANISM_READONLY, WEAK_MOUNTS_READ_ONLY, .setting = READ_ONLY_MOUNT },
	{ "its lack of a home folder", MECHANISM_NOT_MOUNTED, WEAK_HOME },
	{ "its own /tmp", MECHANISM_NOT_MOUNTED, WEAK_SHARED_TMP },
	{ "the read-only root", MECHANISM_READONLY, WEAK_READ_ONLY, .setting = "read_only" },
	{ "the storage limit", MECHANISM_RLIMIT, WEAK_STORAGE, .setting = "storage_bytes" },
	{ "the log limit", MECHANISM_RLIMIT, WEAK_LOG, .setting = "log_max_bytes" },
	{ "its ulimits", MECHANISM_RLIMIT, WEAK_RLIMIT, .setting = "ulimits" },
	{ "the CPU limit", MECHANISM_CGROUP, WEAK_CPU, .setting = "cpus" },
	{ "the pids limit", MECHANISM_CGROUP, WEAK_PIDS, .setting = "pids_limit" },
	{ "the memory limit", MECHANISM_CGROUP, WEAK_MEMORY, .setting = "memory_bytes" },
	{ "no-new-privileges", MECHANISM_CAPABILITY, WEAK_NO_NEW_PRIVILEGES, .setting = "no_new_privileges" },
	{ "the undumpable agent", MECHANISM_DUMPABLE, WEAK_DUMPABLE, .setting = "agent_undumpable" },
	{ "Yama", MECHANISM_YAMA, WEAK_YAMA, .in_force = has_yama, .owner = kernel_owner,
	  .lost = { "the runtime's guest kernel has no Yama of its own",
	            "the host has no Yama, or has kernel.yama.ptrace_scope at 0" } },
	{ "AppArmor", MECHANISM_LSM, WEAK_LSM, .in_force = has_label, .owner = label_owner, .setting = "apparmor",
	  .lost = { "the runtime applies no AppArmor profile, or the host has no AppArmor" } },
	{ "the dropped capability", MECHANISM_CAPABILITY, .remove = grant_needed, .in_force = lacks_capabilities,
	  .owner = capability_owner, .setting = "cap_drop",
	  .lost = { "the runtime grants the capability by default" } },
	{ "the unprivileged user", MECHANISM_CAPABILITY, .remove = become_root, .setting = "uid" },
	{ "the runtime's own guards", MECHANISM_GUEST_KERNEL, WEAK_RUNTIME, .in_force = has_own_kernel,
	  .owner = the_runtime, .lost = { "the runtime shares the host's kernel, or has its own guards off" } },
	{ "the closing of descriptors", MECHANISM_NOT_MOUNTED, WEAK_RUNTIME, .in_force = closes_descriptors,
	  .owner = the_runtime, .lost = { "the runtime passes its own descriptors on" } },
	{ "the kernel's policy for the unprivileged", MECHANISM_UNKNOWN, .remove = override_policy,
	  .in_force = lacks_capabilities, .owner = kernel_owner,
	  .lost = { "the runtime's guest kernel allows it without a capability",
	            "the host's kernel allows it without a capability" } },
};
const size_t guard_count = countof(guard_table);

static void remove_guard(const struct guard *guard, const struct probe_info *probe, struct profile *profile)
{
	if (guard->remove)
		guard->remove(probe, profile);
	else
		profile_weaken(profile, guard->weakening);
}

void guards_remove(guard_set guards, const struct probe_info *probe, struct profile *profile)
{
	for (size_t row = 0; row < guard_count; row++)
		if (guards & GUARD_BIT(row))
			remove_guard(&guard_table[row], probe, profile);
}

static bool in_profile(const struct guard *guard, const struct probe_info *probe, const struct profile *profile)
{
	cleanup(profile_free) struct profile without;
	profile_copy(&without, profile);
	remove_guard(guard, probe, &without);
	cleanup_json cJSON *before = profile_to_json(profile), *after = profile_to_json(&without);
	cleanup_free char *old = json_print(before), *new = json_print(after);
	return !same(old, new);
}

bool guard_concerns(const struct guard *guard, const struct probe_info *probe)
{
	return guard->weakening ? (probe->weaken & guard->weakening) != 0 : probe->capabilities != 0;
}

guard_set guards_standing(const struct subject *subject)
{
	guard_set standing = 0;
	for (size_t row = 0; row < guard_count; row++) {
		const struct guard *guard = &guard_table[row];
		/* A filter can refuse any call at all. */
		if ((row == GUARD_SECCOMP || guard_concerns(guard, subject->probe)) &&
		    (!guard->in_force || guard->in_force(subject)) &&
		    in_profile(guard, subject->probe, subject->profile))
			standing |= GUARD_BIT(row);
	}
	return standing;
}

enum owner guard_owner(const struct guard *guard, const struct subject *subject)
{
	return guard->owner ? guard->owner(subject) : OWNER_PROFILE;
}

/* Of a list such as cap_drop, the item that names one of the probe's capabilities. */
static const struct origin *item_for(const struct probe_info *probe, const struct profile *profile, const char *list)
{
	cleanup_strings struct strings names = { 0 };
	capability_names(probe ? probe->capabilities : 0, &names);
	strings_add(&names, "ALL");
	list_each (name, &names) {
		cleanup_free char *setting = xformat("%s:%s", list, *name);
		if (profile_origin(profile, setting))
			return profile_origin(profile, setting);
	}
	return NULL;
}

static const struct origin *read_only_mount(const struct profile *profile)
{
	list_each (mount, &profile->mounts) {
		cleanup_free char *setting = xformat("mounts:%s", mount->target);
		if (mount->kind == MOUNT_BIND && mount->read_only && mount_is_sensitive(mount))
			return profile_origin(profile, setting);
	}
	return NULL;
}

const char *guard_setting(const struct guard *guard, const struct probe_info *probe, const struct profile *profile)
{
	if (!guard->setting || !in_profile(guard, probe, profile))
		return NULL;
	const struct origin *origin = same(guard->setting, READ_ONLY_MOUNT) ? read_only_mount(profile)
	                                                                    : item_for(probe, profile, guard->setting);
	if (!origin)
		origin = profile_origin(profile, guard->setting);
	return origin ? origin->text : NULL;
}
