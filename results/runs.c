/* Runs in the store, and whether the process that began one is still alive. */
#include "base/embed.h"
#include "base/file.h"
#include "results/query.h"

#include <string.h>
#include <time.h>

EMBED(runs_sql, "results/runs.sql");

/* A running run holds a lock on one byte of the database, far past its end. The kernel lets go however we die. */
static struct flock life_lock(int64_t number)
{
	return (struct flock){
		.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = (INT64_C(1) << 48) + number, .l_len = 1
	};
}

static struct query *about_run(struct store *store, const char *name, const char *id, struct error *err)
{
	struct query *query = query_start(store, runs_sql, name, err);
	if (query)
		query_set_text(query, ":run", id);
	return query;
}

static int change_run(struct store *store, const char *name, const char *id, struct error *err)
{
	cleanup_query struct query *query = about_run(store, name, id, err);
	return query ? query_step(query, err) : -1;
}

/* The run's number if it is recorded as running; else 0, or -1. */
static int64_t running_number(struct store *store, const char *id, struct error *err)
{
	cleanup_query struct query *query = about_run(store, "running", id, err);
	int found = query ? query_step(query, err) : -1;
	return found > 0 ? query_integer(query, 0) : found;
}

/* 1 if the run is recorded as running and its process is gone; else 0, or -1. */
static int abandoned(struct store *store, const char *id, struct error *err)
{
	int64_t number = running_number(store, id, err);
	struct flock lock = life_lock(number);
	/* Asked the older way, so that a lock held through this very descriptor is seen too. */
	if (number > 0 && (fcntl(store->lock_fd, F_GETLK, &lock) < 0 || lock.l_type != F_UNLCK))
		return 0;
	/* It may have ended properly since we first asked. */
	if (number > 0)
		number = running_number(store, id, err);
	return number < 0 ? -1 : number > 0;
}

static int list_ids(struct store *store, const char *name, struct strings *ids, struct error *err)
{
	cleanup_query struct query *query = query_start(store, runs_sql, name, err);
	int more = -1;
	while (query && (more = query_step(query, err)) > 0)
		strings_add(ids, query_text(query, 0) ? query_text(query, 0) : "");
	return more;
}

int store_mark_interrupted(struct store *store, struct error *err)
{
	cleanup_strings struct strings ids = { 0 };
	if (list_ids(store, "running_ids", &ids, err) < 0)
		return -1;
	list_each (id, &ids) {
		int gone = abandoned(store, *id, err);
		if (gone < 0 || (gone && change_run(store, "mark_interrupted", *id, err) < 0))
			return -1;
	}
	return 0;
}

/* The lists of a run that are each a table of records. */
struct part {
	const char *member, *add, *clear;
};

static const struct part parts[] = {
	{ "runtimes", "add_runtime", "clear_runtimes" },
	{ "notes", "add_note", "clear_notes" },
	{ "gaps", "add_gap", "clear_gaps" },
	{ "probes", "add_probe", NULL },
};

typedef LIST(char) any_list;

static const struct field *part_field(const struct part *part)
{
	const struct field *field = run_type.fields;
	while (!same(field->name, part->member))
		field++;
	return field;
}

static int write_part(struct store *store, const struct run *run, const struct part *part, struct error *err)
{
	const struct field *field = part_field(part);
	const struct record_type *type = field->detail;
	any_list list;
	memcpy(&list, (const char *)run + field->offset, sizeof list);
	for (size_t i = 0; i < list.count; i++) {
		cleanup_query struct query *query = about_run(store, part->add, run->id, err);
		if (!query)
			return -1;
		query_set_integer(query, ":position", (int64_t)i);
		query_set_record(query, type, list.items + i * type->size);
		if (query_step(query, err) < 0)
			return -1;
	}
	return 0;
}

static int read_part(struct store *store, struct run *run, const struct part *part, struct error *err)
{
	const struct field *field = part_field(part);
	const struct record_type *type = field->detail;
	any_list *list = (void *)((char *)run + field->offset);
	cleanup_query struct query *query = about_run(store, part->member, run->id, err);
	int more = -1;
	while (query && (more = query_step(query, err)) > 0)
		if (query_record(query, type, list_grow(&list->items, &list->count, type->size), err) < 0)
			return -1;
	return more;
}

static int write_profiles(struct store *store, const struct run *run, struct error *err)
{
	list_each (planned, &run->profiles) {
		cleanup_query struct query *query = about_run(store, "add_profile", run->id, err);
		if (!query)
			return -1;
		cleanup_json cJSON *described = profile_describe(&planned->profile);
		cleanup_free char *settings = json_print(described);
		query_set_integer(query, ":position", planned - run->profiles.items);
		query_set_record(query, &planned_profile_type, planned);
		query_set_text(query, ":settings", settings);
		if (query_step(query, err) < 0)
			return -1;
	}
	return 0;
}

static int read_profiles(struct store *store, struct run *run, struct error *err)
{
	cleanup_query struct query *query = about_run(store, "profiles", run->id, err);
	int more = -1;
	while (query && (more = query_step(query, err)) > 0) {
		struct planned_profile *planned = list_add(&run->profiles);
		if (query_record(query, &planned_profile_type, planned, err) < 0)
			return -1;
		cleanup_json cJSON *settings = json_parse(query_text(query, 0) ? query_text(query, 0) : "", err);
		if (!settings || profile_from_json(&planned->profile, settings, err) < 0)
			return fail_context(err, "%s is damaged: a profile of run %s", store->path, run->id);
		if (!planned->profile.name)
			return fail(err, "%s is damaged: a profile of run %s has no name", store->path, run->id);
	}
	return more;
}

static int write_row(struct store *store, const char *name, const struct run *run, struct error *err)
{
	cleanup_query struct query *query = query_start(store, runs_sql, name, err);
	if (!query)
		return -1;
	query_set_record(query, &run_type, run);
	return query_step(query, err);
}

static int add_run(struct store *store, void *context, struct error *err)
{
	const struct run *run = context;
	if (write_row(store, "add_run", run, err) < 0)
		return -1;
	struct flock lock = life_lock(sqlite3_last_insert_rowid(store->db));
	if (run->status == RUN_RUNNING && fcntl(store->lock_fd, F_OFD_SETLK, &lock) < 0)
		return fail_errno(err, "lock %s", store->path);
	for (size_t i = 0; i < countof(parts); i++)
		if (write_part(store, run, &parts[i], err) < 0)
			return -1;
	return write_profiles(store, run, err);
}

static int update_run(struct store *store, void *context, struct error *err)
{
	const struct run *run = context;
	for (const struct part *part = parts; part < parts + countof(parts); part++)
		if (part->clear &&
		    (change_run(store, part->clear, run->id, err) < 0 || write_part(store, run, part, err) < 0))
			return -1;
	return write_row(store, "update_run", run, err);
}

static void set_time(char **slot, const char *suffix, bool compact, time_t moment)
{
	struct tm utc;
	char text[32];
	gmtime_r(&moment, &utc);
	strftime(text, sizeof text, compact ? "%Y%m%d-%H%M%S-" : "%FT%T", &utc);
	set_format(slot, "%s%s", text, suffix);
}

int store_begin_run(struct store *store, struct run *run, struct error *err)
{
	char random[7];
	if (random_hex(random, sizeof random - 1, err) < 0)
		return -1;
	time_t now = time(NULL);
	set_time(&run->id, random, true, now);
	set_time(&run->started, "Z", false, now);
	run->status = RUN_RUNNING;
	return store_add_run(store, run, err);
}

int store_add_run(struct store *store, const struct run *run, struct error *err)
{
	return store_atomically(store, add_run, (void *)run, err);
}

int store_update_run(struct store *store, const struct run *run, struct error *err)
{
	return store_atomically(store, update_run, (void *)run, err);
}

int store_end_run(struct store *store, struct run *run, enum run_status status, struct error *err)
{
	set_time(&run->finished, "Z", false, time(NULL));
	run->status = status;
	return store_update_run(store, run, err);
}

int store_list_runs(struct store *store, struct strings *ids, struct error *err)
{
	return list_ids(store, "run_ids", ids, err);
}

int store_list_arrivals(struct store *store, struct strings *ids, struct error *err)
{
	return list_ids(store, "arrival_ids", ids, err);
}

static int add_unnamed(struct store *store, const char *query, struct strings *ids, struct error *err)
{
	cleanup_strings struct strings found = { 0 }, named = { 0 };
	strings_extend(&named, ids);
	if (list_ids(store, query, &found, err) < 0)
		return -1;
	list_each (id, &found)
		if (!strings_has(&named, *id))
			strings_add(ids, *id);
	return 0;
}

static int add_with_parts(struct store *store, const char *id, struct strings *ids, struct error *err)
{
	cleanup_query struct query *query = about_run(store, "part_ids", id, err);
	int more = -1;
	while (query && (more = query_step(query, err)) > 0)
		strings_add_once(ids, query_text(query, 0) ? query_text(query, 0) : "");
	return more;
}

int store_find_runs(struct store *store, const char *word, struct strings *ids, struct error *err)
{
	cleanup_strings struct strings all = { 0 }, own = { 0 }, found = { 0 };
	if (store_list_runs(store, &all, err) < 0 || list_ids(store, "own_ids", &own, err) < 0)
		return -1;
	if (!all.count)
		return fail(err, "%s holds no runs; `escprobe run` makes one", store->path);
	if (same(word, "all") || same(word, "newest"))
		return add_unnamed(store, same(word, "all") ? "run_ids" : "newest_ids", ids, err);
	const struct strings *recent = own.count ? &own : &all;
	if (same(word, "previous") && recent->count < 2)
		return fail(err, "%s holds only one run%s", store->path, all.count > 1 ? " that was not imported" : "");
	if (same(word, "latest") || same(word, "previous"))
		return add_with_parts(store, recent->items[recent->count - (same(word, "latest") ? 1 : 2)], ids, err);
	bool exact = strings_has(&all, word);
	list_each (id, &all)
		if (exact ? same(*id, word) : starts_with(*id, word))
			strings_add(&found, *id);
	if (!found.count)
		return fail(err, "%s has no run \"%s\"; `escprobe report --table runs` lists them", store->path, word);
	if (found.count > 1)
		return fail(err, "\"%s\" could be run %s or %s%s", word, found.items[0], found.items[1],
		            found.count > 2 ? ", among others" : "");
	return add_with_parts(store, found.items[0], ids, err);
}

static int read_row(struct store *store, const char *id, struct run *run, struct error *err)
{
	cleanup_query struct query *query = about_run(store, "run", id, err);
	int found = query ? query_step(query, err) : -1;
	if (found == 0)
		return fail(err, "%s has no run \"%s\"", store->path, id);
	return found < 0 ? -1 : query_record(query, &run_type, run, err);
}

int store_load_run(struct store *store, const char *id, struct run *run, struct error *err)
{
	run_init(run);
	int gone = abandoned(store, id, err);
	if (gone < 0 || read_row(store, id, run, err) < 0)
		return -1;
	if (gone)
		run->status = RUN_INTERRUPTED;
	for (size_t i = 0; i < countof(parts); i++)
		if (read_part(store, run, &parts[i], err) < 0)
			return -1;
	return read_profiles(store, run, err);
}
