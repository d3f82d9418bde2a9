/* Structs described by a table of fields, so that one piece of code copies, frees, writes and reads them all.
 * A field's JSON key is its member's name. A record owns all that it points to. */
#pragma once

#include "base/alloc.h"
#include "base/json.h"

/* A number that was not declared, or not measured. It is null in JSON. */
#define NONE INT64_C(-1)

enum field_type {
	FIELD_BOOL,
	FIELD_NUMBER, /* int64_t, starting as NONE */
	FIELD_BIG, /* the same, but a string in JSON, because it can pass 2^31 */
	FIELD_REAL, /* double */
	FIELD_ENUM, /* detail: its names, ending with NULL */
	FIELD_STRING,
	FIELD_STRINGS,
	FIELD_JSON, /* cJSON * */
	FIELD_RECORD, /* detail: its struct record_type */
	FIELD_LIST, /* a LIST of records; detail: their struct record_type */
};

struct field {
	const char *name;
	enum field_type type;
	size_t offset;
	const void *detail;
};

struct record_type {
	size_t size;
	const struct field *fields;
	size_t count;
	bool sparse; /* leave out of the JSON the fields that still have their starting value */
};

#define FIELD(owner, member, kind, ...) \
	{ \
		.name = #member, .type = FIELD_##kind, .offset = offsetof(struct owner, member), __VA_ARGS__ \
	}
#define RECORD_TYPE(owner, table, ...) \
	{ \
		.size = sizeof(struct owner), .fields = (table), .count = countof(table), __VA_ARGS__ \
	}

/* Zeroes the record and sets its numbers to NONE. */
void record_init(const struct record_type *type, void *record);
/* Releases what the record owns, and leaves it as record_init does. */
void record_free(const struct record_type *type, void *record);
/* to is overwritten, not freed. */
void record_copy(const struct record_type *type, void *to, const void *from);
cJSON *record_to_json(const struct record_type *type, const void *record);
/* Overwrites the record, which must be freed even on failure. Absent and unknown members are passed over; one of
 * the wrong type is an error. */
int record_from_json(const struct record_type *type, void *record, const cJSON *json, struct error *err);

/* Declares NAME_type, and typed NAME_init, _free, _copy, _to_json and _from_json for struct NAME. */
#define DECLARE_RECORD(name) \
	extern const struct record_type name##_type; \
	static inline void name##_init(struct name *record) \
	{ \
		record_init(&name##_type, record); \
	} \
	static inline void name##_free(struct name *record) \
	{ \
		record_free(&name##_type, record); \
	} \
	static inline void name##_copy(struct name *to, const struct name *from) \
	{ \
		record_copy(&name##_type, to, from); \
	} \
	static inline cJSON *name##_to_json(const struct name *record) \
	{ \
		return record_to_json(&name##_type, record); \
	} \
	static inline int name##_from_json(struct name *record, const cJSON *json, struct error *err) \
	{ \
		return record_from_json(&name##_type, record, json, err); \
	} \
	struct name
