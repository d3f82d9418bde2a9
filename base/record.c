#include "base/record.h"

#include <inttypes.h>
#include <string.h>

struct any_list {
	char *items;
	size_t count;
};

#define each_field(field, type) \
	for (const struct field *field = (type)->fields; field < (type)->fields + (type)->count; field++)

static void *item_at(const struct any_list *list, const struct record_type *type, size_t index)
{
	return list->items + index * type->size;
}

static void *append(struct any_list *list, const struct record_type *type)
{
	return list_grow(&list->items, &list->count, type->size);
}

void record_init(const struct record_type *type, void *record)
{
	memset(record, 0, type->size);
	each_field (field, type) {
		void *slot = (char *)record + field->offset;
		if (field->type == FIELD_NUMBER || field->type == FIELD_BIG)
			*(int64_t *)slot = NONE;
		else if (field->type == FIELD_RECORD)
			record_init(field->detail, slot);
	}
}

void record_free(const struct record_type *type, void *record)
{
	each_field (field, type) {
		void *slot = (char *)record + field->offset;
		struct any_list *list = slot;
		if (field->type == FIELD_STRING) {
			free(*(char **)slot);
		} else if (field->type == FIELD_STRINGS) {
			strings_free(slot);
		} else if (field->type == FIELD_JSON) {
			cJSON_Delete(*(cJSON **)slot);
		} else if (field->type == FIELD_RECORD) {
			record_free(field->detail, slot);
		} else if (field->type == FIELD_LIST) {
			for (size_t i = 0; i < list->count; i++)
				record_free(field->detail, item_at(list, field->detail, i));
			free(list->items);
		}
	}
	record_init(type, record);
}

void record_copy(const struct record_type *type, void *to, const void *from)
{
	memcpy(to, from, type->size);
	each_field (field, type) {
		void *slot = (char *)to + field->offset;
		const void *source = (const char *)from + field->offset;
		if (field->type == FIELD_STRING) {
			*(char **)slot = xstrdup(*(char *const *)source);
		} else if (field->type == FIELD_STRINGS) {
			*(struct strings *)slot = (struct strings){ 0 };
			strings_extend(slot, source);
		} else if (field->type == FIELD_JSON) {
			*(cJSON **)slot = cJSON_Duplicate(*(cJSON *const *)source, true);
		} else if (field->type == FIELD_RECORD) {
			record_copy(field->detail, slot, source);
		} else if (field->type == FIELD_LIST) {
			const struct any_list *list = source;
			*(struct any_list *)slot = (struct any_list){ 0 };
			for (size_t i = 0; i < list->count; i++)
				record_copy(field->detail, append(slot, field->detail),
				            item_at(list, field->detail, i));
		}
	}
}

static void write_integer(cJSON *json, const struct field *field, int64_t value)
{
	if (value == NONE) {
		json_set_string(json, field->name, NULL);
	} else if (field->type == FIELD_NUMBER) {
		json_set_integer(json, field->name, value);
	} else {
		cleanup_free char *digits = xformat("%" PRId64, value);
		json_set_string(json, field->name, digits);
	}
}

static void write_field(cJSON *json, const struct field *field, const void *slot)
{
	const struct any_list *list = slot;
	const cJSON *const *value = slot;
	switch (field->type) {
	case FIELD_BOOL:
		json_set(json, field->name, cJSON_CreateBool(*(const bool *)slot));
		break;
	case FIELD_NUMBER:
	case FIELD_BIG:
		write_integer(json, field, *(const int64_t *)slot);
		break;
	case FIELD_REAL:
		json_set(json, field->name, cJSON_CreateNumber(*(const double *)slot));
		break;
	case FIELD_ENUM:
		json_set_string(json, field->name, ((const char *const *)field->detail)[*(const int *)slot]);
		break;
	case FIELD_STRING:
		json_set_string(json, field->name, *(char *const *)slot);
		break;
	case FIELD_STRINGS:
		json_set(json, field->name, json_of_strings(slot));
		break;
	case FIELD_JSON:
		json_set(json, field->name, *value ? cJSON_Duplicate(*value, true) : cJSON_CreateNull());
		break;
	case FIELD_RECORD:
		json_set(json, field->name, record_to_json(field->detail, slot));
		break;
	case FIELD_LIST:
		json = json_array_at(json, field->name);
		for (size_t i = 0; i < list->count; i++)
			cJSON_AddItemToArray(json, record_to_json(field->detail, item_at(list, field->detail, i)));
		break;
	}
}

static bool says_nothing(const struct field *field, const void *slot, const cJSON *value)
{
	if (field->type == FIELD_ENUM)
		return *(const int *)slot == 0;
	if (field->type == FIELD_REAL)
		return *(const double *)slot == 0;
	bool container = cJSON_IsArray(value) || cJSON_IsObject(value);
	return cJSON_IsNull(value) || cJSON_IsFalse(value) || (container && !value->child);
}

cJSON *record_to_json(const struct record_type *type, const void *record)
{
	cJSON *json = cJSON_CreateObject();
	each_field (field, type) {
		const void *slot = (const char *)record + field->offset;
		write_field(json, field, slot);
		if (type->sparse && says_nothing(field, slot, json_get(json, field->name)))
			cJSON_DeleteItemFromObjectCaseSensitive(json, field->name);
	}
	return json;
}

static int read_list(const struct field *field, struct any_list *list, const cJSON *array, struct error *err)
{
	const cJSON *item;
	if (!cJSON_IsArray(array))
		return fail(err, "not a list");
	cJSON_ArrayForEach (item, array)
		if (record_from_json(field->detail, append(list, field->detail), item, err) < 0)
			return -1;
	return 0;
}

static int read_field(const struct field *field, void *slot, const cJSON *json, struct error *err)
{
	const cJSON *value = json_get(json, field->name);
	if (!value || cJSON_IsNull(value))
		return 0;
	switch (field->type) {
	case FIELD_BOOL:
		*(bool *)slot = cJSON_IsTrue(value);
		return cJSON_IsBool(value) ? 0 : fail(err, "not true or false");
	case FIELD_NUMBER:
	case FIELD_BIG:
		*(int64_t *)slot = json_integer(json, field->name, INT64_MIN);
		return *(int64_t *)slot != INT64_MIN ? 0 : fail(err, "not an integer");
	case FIELD_REAL:
		*(double *)slot = value->valuedouble;
		return cJSON_IsNumber(value) ? 0 : fail(err, "not a number");
	case FIELD_ENUM: {
		int index = name_index(field->detail, cJSON_GetStringValue(value));
		*(int *)slot = index < 0 ? 0 : index;
		return index < 0 ? fail(err, "not a known word") : 0;
	}
	case FIELD_STRING:
		*(char **)slot = xstrdup(cJSON_GetStringValue(value));
		return cJSON_IsString(value) ? 0 : fail(err, "not a string");
	case FIELD_STRINGS:
		json_to_strings(value, slot);
		return cJSON_IsArray(value) ? 0 : fail(err, "not a list");
	case FIELD_JSON:
		*(cJSON **)slot = cJSON_Duplicate(value, true);
		return 0;
	case FIELD_RECORD:
		return record_from_json(field->detail, slot, value, err);
	case FIELD_LIST:
		return read_list(field, slot, value, err);
	}
	return 0;
}

int record_from_json(const struct record_type *type, void *record, const cJSON *json, struct error *err)
{
	record_init(type, record);
	if (!cJSON_IsObject(json))
		return fail(err, "not a JSON object");
	each_field (field, type) {
		if (read_field(field, (char *)record + field->offset, json, err) < 0)
			return fail_context(err, "%s", field->name);
	}
	return 0;
}
