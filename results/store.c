/* Opening a database: telling ours from others, migrating it, and saying what went wrong. */
#include "base/deadline.h"
#include "base/embed.h"
#include "base/file.h"
#include "results/query.h"

#include <string.h>
#include <sys/stat.h>

#define APPLICATION_ID 0x65736370 /* "escp" */
#define PATIENCE_MS 60000
/* Before a run adds to a file of up to this size, every page is checked. A larger one shows its damage when read. */
#define CHECKED_BYTES (16 << 20)

EMBED(store_sql, "results/store.sql");
EMBED(migration_runs, "results/migrations/001-runs.sql");
EMBED(migration_gaps, "results/migrations/002-gaps.sql");
EMBED(migration_parts, "results/migrations/003-parts.sql");

/* The schema's version is the number of these that have been applied. Once released, a migration never changes. */
static const char *const migrations[] = { migration_runs, migration_gaps, migration_parts };
#define SCHEMA_VERSION ((int64_t)countof(migrations))

int store_fail(struct store *store, struct error *err)
{
	const char *path = store->path;
	int cause = sqlite3_system_errno(store->db);
	switch (sqlite3_errcode(store->db) & 0xff) {
	case SQLITE_NOMEM:
		out_of_memory();
	case SQLITE_NOTADB:
		return fail(err, "%s is not an escprobe database%s", path, store->advice);
	case SQLITE_CORRUPT:
		return fail(err, "%s is damaged; `sqlite3 FILE .recover` may save what it holds%s", path,
		            store->advice);
	case SQLITE_FULL:
		return fail(err, "%s cannot grow: the disk is full. What it already holds is safe", path);
	case SQLITE_READONLY:
		return fail(err, "%s or its folder is read-only; name another with --db", path);
	case SQLITE_BUSY:
		return fail(err, "%s is locked by another program", path);
	case SQLITE_IOERR:
	case SQLITE_CANTOPEN:
		return fail(err, "%s: %s%s%s", path, sqlite3_errmsg(store->db), cause ? ": " : "",
		            cause ? strerror(cause) : "");
	default:
		return fail(err, "%s: %s", path, sqlite3_errmsg(store->db));
	}
}

int store_execute(struct store *store, const char *sql, struct error *err)
{
	return sqlite3_exec(store->db, sql, NULL, NULL, NULL) == SQLITE_OK ? 0 : store_fail(store, err);
}

int store_atomically(struct store *store, int (*work)(struct store *store, void *context, struct error *err),
                     void *context, struct error *err)
{
	if (!sqlite3_get_autocommit(store->db))
		return work(store, context, err);
	if (store_execute(store, "BEGIN IMMEDIATE", err) < 0)
		return -1;
	if (work(store, context, err) >= 0 && store_execute(store, "COMMIT", err) == 0)
		return 0;
	sqlite3_exec(store->db, "ROLLBACK", NULL, NULL, NULL);
	return -1;
}

/* The schema's version, which is 0 for an empty file; or -1 for a file that we must leave alone. */
static int64_t schema_version(struct store *store, struct error *err)
{
	cleanup_query struct query *query = query_start(store, store_sql, "identity", err);
	if (!query || query_step(query, err) < 0)
		return -1;
	int64_t application = query_integer(query, 0), version = query_integer(query, 1);
	if (application == 0 && version == 0 && query_integer(query, 2) == 0)
		return 0;
	if (application != APPLICATION_ID || version < 1)
		return fail(err, "%s is another program's database%s", store->path, store->advice);
	if (version > SCHEMA_VERSION)
		return fail(err,
		            "%s was written by a newer escprobe (its schema is %lld, and this version's is %lld); "
		            "upgrade to read it",
		            store->path, (long long)version, (long long)SCHEMA_VERSION);
	return version;
}

static int migrate(struct store *store, void *context, struct error *err)
{
	(void)context;
	/* Asked again under the lock: another process may have got here first. */
	int64_t version = schema_version(store, err);
	if (version < 0)
		return -1;
	for (; version < SCHEMA_VERSION; version++)
		if (store_execute(store, migrations[version], err) < 0)
			return -1;
	cleanup_free char *stamp =
	        xformat("PRAGMA application_id = %d; PRAGMA user_version = %lld", APPLICATION_ID, (long long)version);
	return store_execute(store, stamp, err);
}

static int check_pages(struct store *store, struct error *err)
{
	cleanup_query struct query *query = query_start(store, store_sql, "check", err);
	if (!query || query_step(query, err) < 0)
		return -1;
	if (same(query_text(query, 0), "ok"))
		return 0;
	return fail(err, "%s is damaged; `sqlite3 FILE .recover` may save what it holds%s", store->path, store->advice);
}

/* With a write-ahead log a commit waits for no disk, and readers never block the writer. SQLite does not wait for the
 * lock that this change needs, so we do. */
static int use_log(struct store *store, struct error *err)
{
	int64_t deadline = deadline_in_ms(PATIENCE_MS);
	while (store_execute(store, "PRAGMA journal_mode = WAL", err) < 0)
		if (sqlite3_errcode(store->db) != SQLITE_BUSY || !retry_until(deadline))
			return -1;
	return 0;
}

static bool may_write(const char *path)
{
	const char *slash = strrchr(path, '/');
	cleanup_free char *folder = slash ? xstrndup(path, (size_t)(slash - path) + 1) : xstrdup(".");
	return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 && faccessat(AT_FDCWD, folder, W_OK, AT_EACCESS) == 0;
}

/* A URI, so that no character of a user's path means anything to SQLite. */
static char *uri_of(const char *path, bool writable)
{
	struct buf uri = { 0 };
	buf_puts(&uri, path[0] == '/' ? "file://" : "file:./");
	for (const char *at = path; *at; at++)
		buf_printf(&uri, strchr("%?#", *at) ? "%%%02x" : "%c", *at);
	/* A reader who may not write cannot make the log's files, and needs none while no writer has made them. */
	cleanup_free char *log = xformat("%s-wal", path);
	if (!writable && access(log, F_OK) < 0)
		buf_puts(&uri, "?immutable=1");
	return buf_take(&uri);
}

static int configure(struct store *store, struct error *err)
{
	sqlite3_busy_timeout(store->db, PATIENCE_MS);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
	sqlite3_db_config(store->db, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
	return store_execute(store, "PRAGMA foreign_keys = ON; PRAGMA synchronous = NORMAL", err);
}

static void disconnect(struct store *store)
{
	list_each (query, &store->queries)
		query_destroy(*query);
	free(steal(&store->queries.items));
	store->queries.count = 0;
	sqlite3_close(steal(&store->db));
}

static int open_file(struct store *store, enum store_mode mode, struct stat *file, struct error *err)
{
	const char *path = store->path;
	if (mode == STORE_WRITE && make_parents(AT_FDCWD, path, err) < 0)
		return fail_context(err, "database %s", path);
	int flags = mode == STORE_WRITE ? O_RDWR | O_CREAT : O_RDONLY;
	store->lock_fd = open(path, flags | O_CLOEXEC | O_NONBLOCK, 0644);
	if (store->lock_fd < 0 && errno == ENOENT && mode == STORE_READ)
		return fail(err, "there is no database at %s; `escprobe run` makes one, and --db names another", path);
	if (store->lock_fd < 0 || fstat(store->lock_fd, file) < 0)
		return fail_errno(err, "open the database %s%s", path, mode == STORE_WRITE ? " for writing" : "");
	if (!S_ISREG(file->st_mode))
		return fail(err, "%s is not a file, so it cannot be the database", path);
	/* SQLite would take a file of one byte for an empty one. */
	if (file->st_size == 1)
		return fail(err, "%s is not an escprobe database%s", path, store->advice);

	bool writable = mode == STORE_WRITE || may_write(path);
	cleanup_free char *uri = uri_of(path, writable);
	flags = SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX | (writable ? SQLITE_OPEN_READWRITE : SQLITE_OPEN_READONLY);
	if (sqlite3_open_v2(uri, &store->db, flags, NULL) != SQLITE_OK)
		return store_fail(store, err);
	return configure(store, err);
}

/* Goes on with a temporary copy, so that an older file which is only read need not be changed. */
static int work_on_copy(struct store *store, struct error *err)
{
	sqlite3 *copy = NULL;
	if (sqlite3_open("", &copy) != SQLITE_OK)
		out_of_memory();
	sqlite3_backup *backup = sqlite3_backup_init(copy, "main", store->db, "main");
	bool whole = backup && sqlite3_backup_step(backup, -1) == SQLITE_DONE;
	sqlite3_backup_finish(backup);
	disconnect(store);
	store->db = copy;
	return whole ? configure(store, err) : store_fail(store, err);
}

static int prepare(struct store *store, enum store_mode mode, struct error *err)
{
	struct stat file = { 0 };
	int64_t version = open_file(store, mode, &file, err) < 0 ? -1 : schema_version(store, err);
	if (version < 0)
		return -1;
	if (mode != STORE_WRITE && version == 0)
		return fail(err, "%s holds no runs; `escprobe run` makes one", store->path);
	if (mode == STORE_WRITE && version > 0 && file.st_size <= CHECKED_BYTES && check_pages(store, err) < 0)
		return -1;
	if (mode == STORE_WRITE && use_log(store, err) < 0)
		return -1;
	if (version < SCHEMA_VERSION && mode != STORE_WRITE && work_on_copy(store, err) < 0)
		return -1;
	if (version < SCHEMA_VERSION && store_atomically(store, migrate, NULL, err) < 0)
		return fail_context(err, "bring the database up to schema %lld", (long long)SCHEMA_VERSION);
	return mode == STORE_WRITE ? store_mark_interrupted(store, err) : 0;
}

struct store *store_open(const char *path, enum store_mode mode, struct error *err)
{
	cleanup_store struct store *store = xalloc(sizeof *store);
	*store = (struct store){ .path = xstrdup(path), .lock_fd = -1 };
	store->advice = mode == STORE_SOURCE ? "" : "; name another with --db";
	return prepare(store, mode, err) < 0 ? NULL : steal(&store);
}

void store_close(struct store **store)
{
	if (!*store)
		return;
	disconnect(*store);
	/* Only now: closing any descriptor of a file drops the locks that SQLite holds on it. */
	close_slot(&(*store)->lock_fd);
	free((*store)->path);
	free(steal(store));
}

const char *store_path(const struct store *store)
{
	return store->path;
}
