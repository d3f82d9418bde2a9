#include "results/query.h"

#include <string.h>

/* Where a field of a record stands among a statement's parameters or columns. */
struct place {
	const struct field *field;
	size_t offset; /* from the start of the outermost record */
	int index;
};

typedef LIST(struct place) places;

struct query {
	struct store *store;
	const char *script;
	char *name;
	sqlite3_stmt *statement;
	places parameters, columns;
	bool failed; /* a parameter could not be set */
};

struct query *query_start(struct store *store, const char *script, const char *name, struct error *err)
{
	list_each (known, &store->queries)
		if ((*known)->script == script && same((*known)->name, name))
			return *known;
	cleanup_free char *heading = xformat("-- name: %s\n", name);
	const char *sql = strstr(script, heading);
	sqlite3_stmt *statement;
	if (!sql) {
		fail(err, "there is no query named %s", name);
		return NULL;
	}
	if (sqlite3_prepare_v3(store->db, sql, -1, SQLITE_PREPARE_PERSISTENT, &statement, NULL) != SQLITE_OK) {
		store_fail(store, err);
		return NULL;
	}
	struct query *query = xalloc(sizeof *query);
	*query = (struct query){ .store = store, .script = script, .name = xstrdup(name), .statement = statement };
	return *list_add(&store->queries) = query;
}

void query_done(struct query **query)
{
	if (!*query)
		return;
	sqlite3_reset((*query)->statement);
	sqlite3_clear_bindings((*query)->statement);
	(*query)->failed = false;
	*query = NULL;
}

void query_destroy(struct query *query)
{
	sqlite3_finalize(query->statement);
	free(query->parameters.items);
	free(query->columns.items);
	free(query->name);
	free(query);
}

static int find_parameter(sqlite3_stmt *statement, const char *name)
{
	cleanup_free char *parameter = xformat(":%s", name);
	int index = sqlite3_bind_parameter_index(statement, parameter);
	return index ? index : -1;
}

static int find_column(sqlite3_stmt *statement, const char *name)
{
	for (int i = 0; i < sqlite3_column_count(statement); i++)
		if (same(sqlite3_column_name(statement, i), name))
			return i;
	return -1;
}

static void find_places(sqlite3_stmt *statement, int (*find)(sqlite3_stmt *, const char *),
                        const struct record_type *type, const char *outer, size_t offset, places *found)
{
	for (const struct field *field = type->fields; field < type->fields + type->count; field++) {
		if (field->type == FIELD_RECORD) {
			find_places(statement, find, field->detail, field->name, offset + field->offset, found);
			continue;
		}
		cleanup_free char *long_name = xformat("%s_%s", outer, field->name);
		int index = find(statement, long_name);
		if (index < 0)
			index = find(statement, field->name);
		if (index >= 0)
			*list_add(found) = (struct place){ field, offset + field->offset, index };
	}
}

/* A type of record that has this field alone, at its start. */
#define LONE_FIELD(field) \
	(&(struct record_type){ .size = sizeof(struct strings), \
	                        .fields = &(struct field){ (field)->name, (field)->type, 0, (field)->detail }, \
	                        .count = 1 })

static void bind_text(struct query *query, int index, const char *text)
{
	char *valid = text ? valid_utf8(text, strlen(text)) : NULL;
	query->failed |= sqlite3_bind_text(query->statement, index, valid, -1, free) != SQLITE_OK;
}

static void bind_integer(struct query *query, int index, int64_t value)
{
	if (value == NONE)
		sqlite3_bind_null(query->statement, index);
	else
		sqlite3_bind_int64(query->statement, index, value);
}

static void bind_json(struct query *query, int index, const cJSON *json)
{
	cleanup_free char *text = json ? json_print(json) : NULL;
	bind_text(query, index, text);
}

static void bind_field(struct query *query, int index, const struct field *field, const void *slot)
{
	cleanup_json cJSON *wrapped = NULL;
	switch (field->type) {
	case FIELD_BOOL:
		bind_integer(query, index, *(const bool *)slot);
		break;
	case FIELD_NUMBER:
	case FIELD_BIG:
		bind_integer(query, index, *(const int64_t *)slot);
		break;
	case FIELD_REAL:
		sqlite3_bind_double(query->statement, index, *(const double *)slot);
		break;
	case FIELD_ENUM:
		bind_text(query, index, ((const char *const *)field->detail)[*(const int *)slot]);
		break;
	case FIELD_STRING:
		bind_text(query, index, *(char *const *)slot);
		break;
	case FIELD_JSON:
		bind_json(query, index, *(cJSON *const *)slot);
		break;
	default:
		wrapped = record_to_json(LONE_FIELD(field), slot);
		bind_json(query, index, json_get(wrapped, field->name));
	}
}

void query_set_text(struct query *query, const char *parameter, const char *text)
{
	int index = sqlite3_bind_parameter_index(query->statement, parameter);
	if (index)
		bind_text(query, index, text);
}

void query_set_integer(struct query *query, const char *parameter, int64_t value)
{
	int index = sqlite3_bind_parameter_index(query->statement, parameter);
	if (index)
		bind_integer(query, index, value);
}

void query_set_record(struct query *query, const struct record_type *type, const void *record)
{
	if (!query->parameters.count)
		find_places(query->statement, find_parameter, type, "", 0, &query->parameters);
	list_each (place, &query->parameters)
		bind_field(query, place->index, place->field, (const char *)record + place->offset);
}

int query_step(struct query *query, struct error *err)
{
	if (query->failed)
		return fail(err, "%s: a value is too large to store", query->store->path);
	int code = sqlite3_step(query->statement);
	return code == SQLITE_ROW ? 1 : code == SQLITE_DONE ? 0 : store_fail(query->store, err);
}

const char *query_text(struct query *query, int column)
{
	return (const char *)sqlite3_column_text(query->statement, column);
}

int64_t query_integer(struct query *query, int column)
{
	bool null = sqlite3_column_type(query->statement, column) == SQLITE_NULL;
	return null ? NONE : sqlite3_column_int64(query->statement, column);
}

static int read_list(const struct field *field, void *slot, const char *text, struct error *err)
{
	cJSON *list = json_parse(text, err);
	if (!list)
		return -1;
	cleanup_json cJSON *wrapped = cJSON_CreateObject();
	json_set(wrapped, field->name, list);
	return record_from_json(LONE_FIELD(field), slot, wrapped, err);
}

static int read_field(struct query *query, int column, const struct field *field, void *slot, struct error *err)
{
	if (sqlite3_column_type(query->statement, column) == SQLITE_NULL)
		return 0;
	switch (field->type) {
	case FIELD_BOOL:
		*(bool *)slot = query_integer(query, column) != 0;
		return 0;
	case FIELD_NUMBER:
	case FIELD_BIG:
		*(int64_t *)slot = query_integer(query, column);
		return 0;
	case FIELD_REAL:
		*(double *)slot = sqlite3_column_double(query->statement, column);
		return 0;
	case FIELD_ENUM: {
		int index = name_index(field->detail, query_text(query, column));
		*(int *)slot = index < 0 ? 0 : index;
		return index < 0 ? fail(err, "\"%s\" is not a known word", query_text(query, column)) : 0;
	}
	case FIELD_STRING:
		*(char **)slot = xstrdup(query_text(query, column));
		return 0;
	case FIELD_JSON:
		*(cJSON **)slot = json_parse(query_text(query, column), err);
		return *(cJSON **)slot ? 0 : -1;
	default:
		return read_list(field, slot, query_text(query, column), err);
	}
}

int query_record(struct query *query, const struct record_type *type, void *record, struct error *err)
{
	if (!query->columns.count)
		find_places(query->statement, find_column, type, "", 0, &query->columns);
	record_init(type, record);
	list_each (place, &query->columns)
		if (read_field(query, place->index, place->field, (char *)record + place->offset, err) < 0)
			return fail_context(err, "%s is damaged: column %s", query->store->path, place->field->name);
	return 0;
}
