/* Attempts in the store. Each write is one statement, and so one transaction. */
#include "base/embed.h"
#include "results/query.h"

EMBED(attempts_sql, "results/attempts.sql");

/* Attempts are read so many at a time, and visited with no query open: a visitor may then read and write freely, and a
 * slow one holds up no other process. */
#define BATCH 32

struct batch {
	struct attempt items[BATCH];
	size_t count;
};

static int write_attempt(struct store *store, const char *name, const struct attempt *attempt, struct error *err)
{
	cleanup_query struct query *query = query_start(store, attempts_sql, name, err);
	if (!query)
		return -1;
	query_set_record(query, &attempt_type, attempt);
	return query_step(query, err);
}

int store_add_attempt(struct store *store, struct attempt *attempt, struct error *err)
{
	if (write_attempt(store, "add_attempt", attempt, err) < 0)
		return -1;
	attempt->id = sqlite3_last_insert_rowid(store->db);
	return 0;
}

static int no_attempt(const struct store *store, int64_t id, struct error *err)
{
	return fail(err, "%s has no attempt %lld", store->path, (long long)id);
}

int store_update_attempt(struct store *store, const struct attempt *attempt, struct error *err)
{
	if (write_attempt(store, "update_attempt", attempt, err) < 0)
		return -1;
	return sqlite3_changes(store->db) ? 0 : no_attempt(store, attempt->id, err);
}

int store_load_attempt(struct store *store, int64_t id, struct attempt *attempt, struct error *err)
{
	attempt_init(attempt);
	cleanup_query struct query *query = query_start(store, attempts_sql, "attempt", err);
	if (!query)
		return -1;
	query_set_integer(query, ":id", id);
	int found = query_step(query, err);
	return found < 0 ? -1 : found ? query_record(query, &attempt_type, attempt, err) : no_attempt(store, id, err);
}

static void batch_free(struct batch *batch)
{
	while (batch->count)
		attempt_free(&batch->items[--batch->count]);
}

static int read_batch(struct store *store, struct attempt_filter filter, int64_t after, struct batch *batch,
                      struct error *err)
{
	cleanup_query struct query *query =
	        query_start(store, attempts_sql, filter.brief ? "next_brief_attempts" : "next_attempts", err);
	if (!query)
		return -1;
	query_set_text(query, ":run", filter.run);
	query_set_text(query, ":role", filter.role);
	query_set_integer(query, ":after", after);
	query_set_integer(query, ":count", BATCH);
	int more = 0;
	while (batch->count < BATCH && (more = query_step(query, err)) > 0) {
		struct attempt *attempt = &batch->items[batch->count++];
		if (query_record(query, &attempt_type, attempt, err) < 0)
			return -1;
		if (attempt->id <= after || !attempt->runtime || !attempt->profile || !attempt->probe)
			return fail(err, "%s is damaged: attempt %lld", store->path, (long long)attempt->id);
	}
	return more;
}

int store_each_matching(struct store *store, struct attempt_filter filter, attempt_visitor *visit, void *context,
                        struct error *err)
{
	for (int64_t after = 0;;) {
		cleanup(batch_free) struct batch batch = { 0 };
		if (read_batch(store, filter, after, &batch, err) < 0)
			return -1;
		for (size_t i = 0; i < batch.count; i++) {
			after = batch.items[i].id;
			if (visit(&batch.items[i], context, err) < 0)
				return -1;
		}
		if (batch.count < BATCH)
			return 0;
	}
}

int store_each_attempt(struct store *store, const char *run, attempt_visitor *visit, void *context, struct error *err)
{
	return store_each_matching(store, (struct attempt_filter){ .run = run }, visit, context, err);
}
