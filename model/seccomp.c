#include "model/seccomp.h"

#include "base/embed.h"
#include "model/capabilities.h"

#include <string.h>

EMBED(default_rules, "model/default-seccomp.json");

cJSON *seccomp_default_rules(void)
{
	return cJSON_Parse(default_rules);
}

static bool lists(const cJSON *array, const char *name)
{
	const cJSON *item;
	cJSON_ArrayForEach (item, array)
		if (same(cJSON_GetStringValue(item), name))
			return true;
	return false;
}

static long version_rank(const char *version)
{
	char *rest;
	long major = strtol(version, &rest, 10) % 1000;
	return major * 1000 + (*rest == '.' ? strtol(rest + 1, NULL, 10) % 1000 : 0);
}

/* As Docker reads them: a rule is dropped if anything in its excludes holds, or anything in its includes does not. */
static bool applies(const cJSON *rule, const struct seccomp_target *target)
{
	const cJSON *includes = json_get(rule, "includes"), *excludes = json_get(rule, "excludes");
	const char *architecture = same(target->machine, "x86_64")    ? "amd64"
	                           : same(target->machine, "aarch64") ? "arm64"
	                                                              : target->machine;
	cleanup_strings struct strings needed = { 0 }, barred = { 0 };
	json_to_strings(json_get(includes, "caps"), &needed);
	json_to_strings(json_get(excludes, "caps"), &barred);
	if (capability_mask(&needed) & ~target->capabilities || capability_mask(&barred) & target->capabilities)
		return false;
	const cJSON *only = json_get(includes, "arches");
	if (lists(json_get(excludes, "arches"), architecture) ||
	    (cJSON_GetArraySize(only) && !lists(only, architecture)))
		return false;
	const char *from = json_string(includes, "minKernel"), *until = json_string(excludes, "minKernel");
	long kernel = version_rank(target->kernel);
	return (!from || kernel >= version_rank(from)) && (!until || kernel < version_rank(until));
}

static void copy_member(cJSON *to, const cJSON *from, const char *key)
{
	const cJSON *member = json_get(from, key);
	if (member && !cJSON_IsNull(member) && (!cJSON_IsArray(member) || member->child))
		json_set(to, key, cJSON_Duplicate(member, true));
}

/* Podman names an errno where the others number it. */
static void copy_errno(cJSON *to, const cJSON *from, const char *named, const char *numbered)
{
	const char *name = json_string(from, named);
	copy_member(to, from, numbered);
	for (int code = 1; name && code < 256; code++)
		if (same(errno_name(code), name))
			json_set_integer(to, numbered, code);
}

/* cJSON would print a large mask as a fraction with an exponent, which runtimes refuse. */
static void spell_out(cJSON *argument, const char *key)
{
	const cJSON *member = json_get(argument, key);
	if (!member || !cJSON_IsNumber(member) || member->valuedouble < 1e14)
		return;
	cleanup_free char *digits =
	        xformat("%llu", member->valuedouble >= 0x1p64 ? ~0ULL : (unsigned long long)member->valuedouble);
	json_set(argument, key, cJSON_CreateRaw(digits));
}

static void add_rule(cJSON *rules, const cJSON *rule)
{
	cJSON *made = json_append_object(rules), *argument;
	copy_member(made, rule, "names");
	if (json_string(rule, "name"))
		cJSON_AddItemToArray(json_array_at(made, "names"), cJSON_CreateString(json_string(rule, "name")));
	copy_member(made, rule, "action");
	copy_errno(made, rule, "errno", "errnoRet");
	copy_member(made, rule, "args");
	cJSON_ArrayForEach (argument, json_get(made, "args")) {
		spell_out(argument, "value");
		spell_out(argument, "valueTwo");
	}
}

cJSON *seccomp_resolve(const cJSON *rules, const struct seccomp_target *target)
{
	cJSON *resolved = cJSON_CreateObject();
	const cJSON *item, *sub;
	copy_member(resolved, rules, "defaultAction");
	copy_errno(resolved, rules, "defaultErrno", "defaultErrnoRet");
	copy_member(resolved, rules, "architectures");
	const char *native = same(target->machine, "aarch64") ? "SCMP_ARCH_AARCH64" : "SCMP_ARCH_X86_64";
	cJSON_ArrayForEach (item, json_get(rules, "archMap")) {
		if (!same(json_string(item, "architecture"), native))
			continue;
		cJSON *architectures = json_set(resolved, "architectures", cJSON_CreateStringArray(&native, 1));
		cJSON_ArrayForEach (sub, json_get(item, "subArchitectures"))
			cJSON_AddItemToArray(architectures, cJSON_Duplicate(sub, true));
	}
	cJSON_ArrayForEach (item, json_get(rules, "syscalls"))
		if (applies(item, target))
			add_rule(json_array_at(resolved, "syscalls"), item);
	return resolved;
}

cJSON *seccomp_for(const struct profile *profile, bool with_default, const char *machine, const char *kernel)
{
	struct seccomp_target target = { profile_capabilities(profile), machine, kernel };
	if (profile->seccomp == SECCOMP_CUSTOM)
		return seccomp_resolve(profile->seccomp_profile, &target);
	if (profile->seccomp == SECCOMP_UNCONFINED || profile->privileged || !with_default)
		return NULL;
	cleanup_json cJSON *ours = seccomp_default_rules();
	return seccomp_resolve(ours, &target);
}

static int refusal_of(const cJSON *rule, const char *action_key, const char *errno_key)
{
	const char *action = json_string(rule, action_key);
	if (same(action, "SCMP_ACT_ERRNO"))
		return (int)json_integer(rule, errno_key, EPERM);
	return action && (starts_with(action, "SCMP_ACT_KILL") || same(action, "SCMP_ACT_TRAP")) ? SECCOMP_KILLS : 0;
}

int seccomp_refusal(const cJSON *resolved, const char *call)
{
	int refusal = refusal_of(resolved, "defaultAction", "defaultErrnoRet");
	const cJSON *rule;
	cJSON_ArrayForEach (rule, json_get(resolved, "syscalls")) {
		if (!lists(json_get(rule, "names"), call))
			continue;
		refusal = refusal_of(rule, "action", "errnoRet");
		if (!refusal || json_get(rule, "args"))
			return 0;
	}
	return refusal;
}
