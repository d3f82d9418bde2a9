/* Checks a seccomp profile and turns it into JSON. Only the keys below are kept, so the path of a listener, which is a
 * socket of the host's, never reaches a runtime. */
#include "profiles/service/reading.h"

#include <string.h>

static const char *const actions[] = {
	"SCMP_ACT_ALLOW", "SCMP_ACT_ERRNO", "SCMP_ACT_KILL", "SCMP_ACT_KILL_PROCESS", "SCMP_ACT_KILL_THREAD",
	"SCMP_ACT_TRAP",  "SCMP_ACT_TRACE", "SCMP_ACT_LOG",  "SCMP_ACT_NOTIFY",       NULL,
};
static const char *const comparisons[] = {
	"SCMP_CMP_NE", "SCMP_CMP_LT", "SCMP_CMP_LE",        "SCMP_CMP_EQ",
	"SCMP_CMP_GE", "SCMP_CMP_GT", "SCMP_CMP_MASKED_EQ", NULL,
};

enum shape { TEXT, TEXTS, NUMBER, ACTION, COMPARISON, OBJECT, OBJECTS, DROPPED };

/* Each table ends with a zeroed row. */
struct key {
	const char *name;
	enum shape shape;
	bool required;
	const struct key *keys;
};

static const struct key filter_keys[] = { { "arches", TEXTS }, { "caps", TEXTS }, { "minKernel", TEXT }, { 0 } };
static const struct key architecture_keys[] = { { "architecture", TEXT, true }, { "subArchitectures", TEXTS }, { 0 } };
static const struct key argument_keys[] = {
	{ "index", NUMBER }, { "value", NUMBER }, { "valueTwo", NUMBER }, { "op", COMPARISON, true }, { 0 },
};
static const struct key rule_keys[] = {
	{ "names", TEXTS },
	{ "name", TEXT },
	{ "action", ACTION, true },
	{ "errnoRet", NUMBER },
	{ "errno", TEXT },
	{ "args", OBJECTS, .keys = argument_keys },
	{ "includes", OBJECT, .keys = filter_keys },
	{ "excludes", OBJECT, .keys = filter_keys },
	{ 0 },
};
static const struct key profile_keys[] = {
	{ "defaultAction", ACTION, true },
	{ "defaultErrnoRet", NUMBER },
	{ "defaultErrno", TEXT },
	{ "architectures", TEXTS },
	{ "archMap", OBJECTS, .keys = architecture_keys },
	{ "flags", TEXTS },
	{ "syscalls", OBJECTS, .keys = rule_keys },
	{ "listenerPath", DROPPED },
	{ "listenerMetadata", DROPPED },
	{ 0 },
};

static int convert_object(struct reading *reading, const struct node *map, const struct key *keys, cJSON *object,
                          struct error *err);

/* Arguments are 64 bits wide, more than a double holds, so a large one keeps its digits as text. */
static int convert_number(const struct node *node, cJSON *object, struct error *err)
{
	const char *text = "";
	if (read_string(node, &text, err) < 0)
		return -1;
	errno = 0;
	unsigned long long number = strtoull(text, NULL, 10);
	if (errno || !*text || text[strspn(text, "0123456789")] || (text[0] == '0' && text[1]))
		return node_fail(node, err, "expected a whole number from 0 to 2^64 - 1");
	if (same(node->key, "index") && number > 5)
		return node_fail(node, err, "a system call's arguments are numbered 0 to 5");
	json_set(object, node->key, number > UINT32_MAX ? cJSON_CreateRaw(text) : cJSON_CreateNumber((double)number));
	return 0;
}

static int convert_choice(struct reading *reading, const struct node *node, const char *const *names, cJSON *object,
                          struct error *err)
{
	int choice = 0;
	if (read_choice(node, names, &choice, err) < 0)
		return -1;
	bool notifies = same(names[choice], "SCMP_ACT_NOTIFY");
	if (notifies)
		record_untested(reading, node,
		                "the listener that would decide is not contacted, so these calls are allowed");
	json_set_string(object, node->key, notifies ? "SCMP_ACT_ALLOW" : names[choice]);
	return 0;
}

static int convert_member(struct reading *reading, const struct node *node, const struct key *key, cJSON *object,
                          struct error *err)
{
	cleanup_strings struct strings texts = { 0 };
	const char *text = NULL;
	switch (key->shape) {
	case TEXT:
		if (read_string(node, &text, err) < 0)
			return -1;
		json_set_string(object, key->name, text);
		return 0;
	case TEXTS:
		if (expect_list(node, err) < 0 || read_strings(node, &texts, err) < 0)
			return -1;
		json_set(object, key->name, json_of_strings(&texts));
		return 0;
	case NUMBER:
		return convert_number(node, object, err);
	case ACTION:
	case COMPARISON:
		return convert_choice(reading, node, key->shape == ACTION ? actions : comparisons, object, err);
	case OBJECT:
		return convert_object(reading, node, key->keys, json_object_at(object, key->name), err);
	case OBJECTS:
		if (expect_list(node, err) < 0)
			return -1;
		cJSON *array = json_array_at(object, key->name);
		each_child (item, node)
			if (convert_object(reading, item, key->keys, json_append_object(array), err) < 0)
				return -1;
		return 0;
	case DROPPED:
		break;
	}
	return 0;
}

static int convert_object(struct reading *reading, const struct node *map, const struct key *keys, cJSON *object,
                          struct error *err)
{
	if (expect_map(map, err) < 0)
		return -1;
	cleanup_strings struct strings names = { 0 };
	for (const struct key *key = keys; key->name; key++)
		strings_add(&names, key->name);
	/* Engines pass over keys that they do not know, and people keep comments in them. */
	cleanup_free char *vocabulary = strings_join(&names, " ");
	each_child (member, map)
		if (refuse_near_miss(member, vocabulary, err) < 0)
			return -1;
	for (const struct key *key = keys; key->name; key++) {
		const struct node *member = node_get(map, key->name);
		if (!member && key->required)
			return node_fail_at(map, err, "a seccomp profile needs \"%s\" here", key->name);
		if (member && convert_member(reading, member, key, object, err) < 0)
			return -1;
	}
	if (keys == rule_keys && !node_get(map, "names") && !node_get(map, "name"))
		return node_fail_at(map, err, "a seccomp profile needs \"names\" here");
	return 0;
}

int read_seccomp(struct reading *reading, const struct node *document, struct error *err)
{
	cleanup_json cJSON *json = cJSON_CreateObject();
	if (convert_object(reading, document, profile_keys, json, err) < 0)
		return -1;
	/* Conditions are Docker's and Podman's. containerd and an OCI runtime pass over them, and apply the rule. */
	cJSON *rule;
	cJSON_ArrayForEach(rule, json_get(json, "syscalls"))
	{
		bool plain = reading->profile->format == FORMAT_KUBERNETES || reading->profile->format == FORMAT_OCI;
		bool allows = same(json_string(rule, "action"), "SCMP_ACT_ALLOW");
		if (plain && !allows && json_get(rule, "name"))
			return node_fail_at(
			        document, err,
			        "only Docker reads a seccomp rule's \"name\"; write \"names\", with a list");
		if (!plain || !allows)
			continue;
		cJSON_DeleteItemFromObjectCaseSensitive(rule, "includes");
		cJSON_DeleteItemFromObjectCaseSensitive(rule, "excludes");
	}
	reading->profile->seccomp = SECCOMP_CUSTOM;
	cJSON_Delete(reading->profile->seccomp_profile);
	reading->profile->seccomp_profile = steal(&json);
	return 0;
}
