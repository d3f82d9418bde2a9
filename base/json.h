/* cJSON with its traps closed: lookups match case, parsing takes the whole text, and large integers keep their digits.
 */
#pragma once

#include "base/text.h"

#include <cjson/cJSON.h>

#define cleanup_json cleanup(json_delete_slot)

static inline void json_delete_slot(cJSON **slot)
{
	cJSON_Delete(*slot);
}

/* Refuses anything after the value. The error names the line. */
cJSON *json_parse(const char *text, struct error *err);
/* Compact text, which the caller frees. */
char *json_print(const cJSON *value);

/* Each takes a NULL object, and gives NULL, the fallback or false for a member that is absent or of another type. */
cJSON *json_get(const cJSON *object, const char *key);
const char *json_string(const cJSON *object, const char *key);
/* From a number, or from a string of digits. */
int64_t json_integer(const cJSON *object, const char *key, int64_t fallback);
bool json_true(const cJSON *object, const char *key);

/* Adds the member or replaces it, taking ownership of value, which it returns. */
cJSON *json_set(cJSON *object, const char *key, cJSON *value);
/* NULL gives null. Bytes that are not UTF-8 are replaced. */
void json_set_string(cJSON *object, const char *key, const char *text);
/* A number with all its digits. */
void json_set_integer(cJSON *object, const char *key, int64_t value);
/* The member, made as an empty object or array if it is absent. */
cJSON *json_object_at(cJSON *object, const char *key);
cJSON *json_array_at(cJSON *object, const char *key);
/* Appends an empty object to an array, and returns it. */
cJSON *json_append_object(cJSON *array);
cJSON *json_of_strings(const struct strings *list);
/* Adds the strings in an array; other items are passed over. */
void json_to_strings(const cJSON *array, struct strings *list);
