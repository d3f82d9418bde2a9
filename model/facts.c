#include "model/facts.h"

#include "model/settings/row.h"

#include <string.h>

#define GRANTS ORDER_GRANTS, "none", ";", .includes = item_includes
#define GUARDS ORDER_GUARDS, "none", ";", .includes = item_includes
#define TRAFFIC ORDER_GRANTS, ANY_PEER TRAFFIC_PORT ANY_PORT, ";", .includes = traffic_includes

const struct compared fact_table[FACT_COUNT] = {
	[FACT_ANNOTATIONS] = { "annotations", ORDER_GRANTS, "none", ";" },
	[FACT_ARGUMENTS] = { "arguments", GRANTS },
	[FACT_CONFINING_ARGUMENTS] = { "confining_arguments", ORDER_GUARDS, "none", ";" },
	[FACT_CONTAINERS] = { "containers", ORDER_GRANTS, "none", ";" },
	[FACT_DEVICES] = { "devices", GRANTS },
	[FACT_EGRESS] = { "egress", TRAFFIC },
	[FACT_EGRESS_PAST_CLAIM] = { "egress_past_claim", ORDER_GRANTS, "none", ";", .includes = traffic_includes },
	[FACT_GAP_VALUE] = { "value of ", ORDER_UNKNOWN, "none", ";" },
	[FACT_GROUPS] = { "groups", ORDER_GRANTS, "none", ";" },
	[FACT_HOOKS] = { "hooks", ORDER_GRANTS, "none", ";" },
	[FACT_HOSTS] = { "hosts", ORDER_GRANTS, "none", ";" },
	[FACT_INGRESS] = { "ingress_policy", TRAFFIC },
	[FACT_MASKED_PATHS] = { "masked_paths", GUARDS },
	[FACT_MOUNT_OPTIONS] = { "options ", ORDER_GUARDS, "none", ";" },
	[FACT_NAMESPACES] = { "shared_namespaces", ORDER_GRANTS, "none", ";" },
	[FACT_NETWORK_OPTIONS] = { "network_options", ORDER_GRANTS, "none", ";" },
	[FACT_OPT_OUTS] = { "opt_outs", ORDER_GRANTS, "none", ";" },
	[FACT_OTHER_ARGUMENTS] = { "other_arguments", ORDER_UNKNOWN, "none", ";" },
	[FACT_PERMISSIONS] = { "permissions", GRANTS },
	[FACT_POLICIES] = { "policies", ORDER_POLICY, "none" },
	[FACT_PORTS] = { "ports", GRANTS },
	[FACT_PROTECTIONS] = { "protections", ORDER_GUARDS, "none", ";" },
	[FACT_SECRETS] = { "secrets", GRANTS },
	[FACT_SECURITY_OPTIONS] = { "security_options", ORDER_GRANTS, "none", ";" },
	[FACT_SELINUX] = { "selinux", ORDER_GRANTS, "none", ";" },
	[FACT_SERVICE_ACCOUNT] = { "service_account", ORDER_GRANTS, "none", ";" },
	[FACT_SIZE] = { "size ", ORDER_LIMIT, "none" },
	[FACT_SYSCTLS] = { "sysctls", ORDER_GRANTS, "none", ";" },
	[FACT_UNREAD] = { "unread", ORDER_GRANTS, "none", ";" },
	[FACT_VOLUMES] = { "volumes", GRANTS },
};

const char *compared_own_name(const char *name)
{
	const char *space = starts_with(name, CONTAINER_PREFIX) ? strchr(name + strlen(CONTAINER_PREFIX), ' ') : NULL;
	return space ? space + 1 : name;
}

static bool is_named(const struct compared *rule, const char *name)
{
	return rule->name && (ends_with(rule->name, " ") ? starts_with(name, rule->name) : same(name, rule->name));
}

const struct compared *compared_find(const char *name)
{
	name = compared_own_name(name);
	name += starts_with(name, UNCLAIMED_PREFIX) ? strlen(UNCLAIMED_PREFIX) : 0;
	for (size_t id = 0; id < SETTING_COUNT; id++)
		if (is_named(&setting_table[id]->compared, name))
			return &setting_table[id]->compared;
	for (size_t kind = 0; kind < FACT_COUNT; kind++)
		if (is_named(&fact_table[kind], name))
			return &fact_table[kind];
	return NULL;
}

static void put(cJSON *values, const struct compared *rule, const char *name, const char *value)
{
	if (value && (!same(value, rule->usual) || starts_with(name, UNCLAIMED_PREFIX)))
		json_set_string(values, name, value);
}

static void put_setting(cJSON *values, const struct compared *rule, const struct profile *profile)
{
	cleanup_free char *value = rule->value ? rule->value(profile) : NULL;
	cleanup_json cJSON *family = cJSON_CreateObject();
	put(values, rule, rule->name, value);
	if (rule->family)
		rule->family(profile, family);
	const cJSON *member;
	cJSON_ArrayForEach (member, family) {
		cleanup_free char *name = xformat("%s%s", rule->name, member->string);
		put(values, rule, name, member->valuestring);
	}
}

/* A set that is empty and need not be says so with the one item "", which gives way to any other. */
static void put_facts(cJSON *values, const struct profile *profile, const char *name)
{
	cleanup_strings struct strings items = { 0 };
	list_each (fact, &profile->facts)
		if (same(fact->name, name) && fact->item && *fact->item)
			strings_add_once(&items, fact->item);
	cleanup_free char *value = set_value(&items, "; ");
	put(values, compared_find(name), name, value);
}

cJSON *profile_compared(const struct profile *profile)
{
	cJSON *values = cJSON_CreateObject();
	cleanup_strings struct strings names = { 0 };
	for (size_t id = 0; id < SETTING_COUNT; id++)
		put_setting(values, &setting_table[id]->compared, profile);
	list_each (fact, &profile->facts)
		if (fact->name && compared_find(fact->name))
			strings_add_once(&names, fact->name);
	list_each (name, &names)
		put_facts(values, profile, *name);
	return values;
}

struct fact *profile_add_fact(struct profile *profile, const char *name, const char *item)
{
	const struct compared *rule = compared_find(name);
	bool is_set = !rule || rule->ordering != ORDER_RANKED;
	cleanup_free char *text = is_set && same(item, "none") ? xstrdup("\"none\"") : xstrdup(item);
	for (char *separator = text; (separator = strchr(separator, ';'));)
		*separator = ':';
	struct fact *fact = list_add(&profile->facts);
	*fact = (struct fact){ xstrdup(name), xstrdup(trim(text)), .line = NONE };
	return fact;
}
