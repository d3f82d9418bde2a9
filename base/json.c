#include "base/json.h"

#include "base/alloc.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

cJSON *json_parse(const char *text, struct error *err)
{
	const char *end = text;
	cJSON *value = cJSON_ParseWithOpts(text, &end, true);
	if (value)
		return value;
	int line = 1;
	for (const char *at = text; at < end && *at; at++)
		line += *at == '\n';
	fail(err, "line %d: not valid JSON", line);
	return NULL;
}

char *json_print(const cJSON *value)
{
	char *text = value ? cJSON_PrintUnformatted(value) : xstrdup("null");
	if (!text)
		out_of_memory();
	return text;
}

cJSON *json_get(const cJSON *object, const char *key)
{
	return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

const char *json_string(const cJSON *object, const char *key)
{
	return cJSON_GetStringValue(json_get(object, key));
}

int64_t json_integer(const cJSON *object, const char *key, int64_t fallback)
{
	const cJSON *member = json_get(object, key);
	int64_t value = fallback;
	if (!member)
		return fallback;
	if (cJSON_IsNumber(member) && member->valuedouble > -9e18 && member->valuedouble < 9e18)
		value = (int64_t)member->valuedouble;
	else if (cJSON_IsString(member) || cJSON_IsRaw(member))
		parse_integer(member->valuestring, &value);
	return value;
}

bool json_true(const cJSON *object, const char *key)
{
	return cJSON_IsTrue(json_get(object, key));
}

cJSON *json_set(cJSON *object, const char *key, cJSON *value)
{
	if (json_get(object, key))
		cJSON_ReplaceItemInObjectCaseSensitive(object, key, value);
	else
		cJSON_AddItemToObject(object, key, value);
	return value;
}

static cJSON *string_or_null(const char *text)
{
	if (!text)
		return cJSON_CreateNull();
	cleanup_free char *valid = valid_utf8(text, strlen(text));
	return cJSON_CreateString(valid);
}

void json_set_string(cJSON *object, const char *key, const char *text)
{
	json_set(object, key, string_or_null(text));
}

void json_set_integer(cJSON *object, const char *key, int64_t value)
{
	const int64_t exact = INT64_C(100000000000000);
	char digits[24];
	snprintf(digits, sizeof digits, "%" PRId64, value);
	json_set(object, key,
	         value > -exact && value < exact ? cJSON_CreateNumber((double)value) : cJSON_CreateRaw(digits));
}

cJSON *json_object_at(cJSON *object, const char *key)
{
	cJSON *member = json_get(object, key);
	return cJSON_IsObject(member) ? member : json_set(object, key, cJSON_CreateObject());
}

cJSON *json_array_at(cJSON *object, const char *key)
{
	cJSON *member = json_get(object, key);
	return cJSON_IsArray(member) ? member : json_set(object, key, cJSON_CreateArray());
}

cJSON *json_append_object(cJSON *array)
{
	cJSON *item = cJSON_CreateObject();
	cJSON_AddItemToArray(array, item);
	return item;
}

cJSON *json_of_strings(const struct strings *list)
{
	cJSON *array = cJSON_CreateArray();
	list_each (item, list)
		cJSON_AddItemToArray(array, string_or_null(*item));
	return array;
}

void json_to_strings(const cJSON *array, struct strings *list)
{
	const cJSON *item;
	cJSON_ArrayForEach (item, array)
		if (cJSON_IsString(item))
			strings_add(list, item->valuestring);
}
