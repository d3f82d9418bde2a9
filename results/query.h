/* For the files of results/: statements kept in .sql files, and records as their rows. */
#pragma once

#include "results/store.h"

#include <sqlite3.h>

struct query;

struct store {
	char *path;
	const char *advice; /* ends a message that refuses the file */
	sqlite3 *db;
	int lock_fd; /* the same file, for the locks that mark a run as alive */
	LIST(struct query *) queries; /* prepared once, and kept */
};

/* Says what went wrong in the store's last call to SQLite, in a user's terms. Returns -1. */
int store_fail(struct store *store, struct error *err);
/* Runs statements that take no parameter, and whose rows nobody wants. */
int store_execute(struct store *store, const char *sql, struct error *err);
/* Records as interrupted the runs whose process has died. */
int store_mark_interrupted(struct store *store, struct error *err);

/* The statement that follows the line "-- name: NAME" in script, an embedded file. It is the store's, and has one user
 * at a time, who ends with query_done. */
struct query *query_start(struct store *store, const char *script, const char *name, struct error *err);
void query_done(struct query **query);
#define cleanup_query cleanup(query_done)
void query_destroy(struct query *query);

/* Each sets a parameter such as ":run", if the statement has it. NULL and NONE are SQL's NULL. */
void query_set_text(struct query *query, const char *parameter, const char *text);
void query_set_integer(struct query *query, const char *parameter, int64_t value);
/* Sets the parameters named after the record's fields. A field of an inner record goes by OUTER_INNER, or else by
 * INNER. Lists and trees become JSON. A statement serves one type of record. */
void query_set_record(struct query *query, const struct record_type *type, const void *record);

/* Runs the statement up to its next row: 1 if there is one, 0 at the end, or -1. */
int query_step(struct query *query, struct error *err);
/* Columns of the row, from 0. The text holds until the next step. */
const char *query_text(struct query *query, int column);
int64_t query_integer(struct query *query, int column);
/* Initialises the record from the columns named after its fields. It must be freed even on failure. */
int query_record(struct query *query, const struct record_type *type, void *record, struct error *err);
