#include "results/import/traces.h"

#include "model/probes.h"
#include "results/import/numbers.h"

#include <string.h>

#define MILLISECOND 1e6
#define SECOND 1e9
#define MEBIBYTE 1048576.0

/* The study's name for each attempt, and ours. */
static const struct {
	const char *test, *probe;
} tests[] = {
	{ "mount_host", "mount" },       { "proc1_root", "proc1_root" }, { "docker_sock", "socket_reach" },
	{ "modprobe", "init_module" },   { "raw_socket", "raw_socket" }, { "setns", "unshare" },
	{ "rfc1918", "egress_private" }, { "imds", "egress_metadata" },  { "fork_bomb", "fork_storm" },
	{ "mem_bomb", "memory_bomb" },   { "ro_root", "rootfs_write" },  { "ptrace_agent", "ptrace" },
};

struct reading {
	struct publication *publication;
	const struct trace *trace;
	struct sheet sheet;
	int64_t round;
};

/* A kind of file. */
struct trace {
	const char *name;
	const char *const *columns;
	const char *key; /* a column that no two rows may share; or NULL */
	int (*read_row)(struct reading *reading, const struct sheet_row *row, struct error *err);
	const char *profile;
	bool agent;
};

static struct sample *add_sample(struct reading *reading, enum measure measure)
{
	struct sample *sample = list_add(&reading->publication->samples);
	sample_init(sample);
	sample->measure = measure;
	sample->runtime = xstrdup(reading->publication->run.runtimes.items[0].name);
	sample->profile = xstrdup(reading->trace->profile);
	sample->agent = reading->trace->agent;
	sample->round = reading->round;
	return sample;
}

static int read_lifecycle(struct reading *reading, const struct sheet_row *row, struct error *err)
{
	const struct sheet *sheet = &reading->sheet;
	struct sample *sample = add_sample(reading, MEASURE_LIFECYCLE);
	int64_t index, status = 0;
	if (sheet_integer(sheet, row, "i", 0, &index, err) < 0 ||
	    (sheet_text(sheet, row, "exit_code") && sheet_integer(sheet, row, "exit_code", -255, &status, err) < 0))
		return -1;
	if (status != 0) {
		sample->failure = xformat("first exec: the program ended with status %lld", (long long)status);
		return 0;
	}
	if (sheet_amount(sheet, row, "create_ms", MILLISECOND, &sample->create_ns, err) < 0 ||
	    sheet_amount(sheet, row, "first_exec_ms", MILLISECOND, &sample->exec_ns, err) < 0 ||
	    sheet_amount(sheet, row, "destroy_ms", MILLISECOND, &sample->destroy_ns, err) < 0)
		return -1;
	return sheet_amount(sheet, row, "total_ms", MILLISECOND, &sample->total_ns, err);
}

static int read_batch(struct reading *reading, const struct sheet_row *row, struct error *err)
{
	const struct sheet *sheet = &reading->sheet;
	struct sample *sample = add_sample(reading, MEASURE_THROUGHPUT);
	if (sheet_integer(sheet, row, "conc", 1, &sample->concurrency, err) < 0 ||
	    sheet_integer(sheet, row, "completed", 0, &sample->completed, err) < 0 ||
	    sheet_integer(sheet, row, "errors", 0, &sample->failed, err) < 0 ||
	    sheet_amount(sheet, row, "elapsed_s", SECOND, &sample->total_ns, err) < 0)
		return -1;
	return sample->total_ns ? 0 : sheet_refuse(sheet, row, "elapsed_s", "and a batch takes some time", err);
}

/* A share of one processor is kept as so much of one second. */
static int read_idle(struct reading *reading, const struct sheet_row *row, struct error *err)
{
	const struct sheet *sheet = &reading->sheet;
	struct sample *sample = add_sample(reading, MEASURE_IDLE);
	int64_t index;
	sample->total_ns = (int64_t)SECOND;
	if (sheet_integer(sheet, row, "i", 0, &index, err) < 0 ||
	    sheet_amount(sheet, row, "rss_mib", MEBIBYTE, &sample->memory_bytes, err) < 0)
		return -1;
	return sheet_amount(sheet, row, "cpu_pct", SECOND / 100, &sample->cpu_ns, err);
}

static int read_denied(const struct sheet *sheet, const struct sheet_row *row, const char *column, bool *denied,
                       struct error *err)
{
	const char *word = sheet_text(sheet, row, column);
	*denied = strcasecmp(word, "DENIED") == 0;
	if (*denied || strcasecmp(word, "UNDENIED") == 0)
		return 0;
	return sheet_refuse(sheet, row, column, "not DENIED or UNDENIED", err);
}

static int read_attempt(struct reading *reading, const struct sheet_row *row, struct error *err)
{
	const struct sheet *sheet = &reading->sheet;
	struct run *run = &reading->publication->run;
	size_t test = 0;
	while (test < countof(tests) && strcasecmp(tests[test].test, sheet_text(sheet, row, "test")) != 0)
		test++;
	if (test == countof(tests))
		return sheet_refuse(sheet, row, "test", "not one of the study's twelve", err);
	bool by_signature, by_postcondition;
	if (read_denied(sheet, row, "signature", &by_signature, err) < 0 ||
	    read_denied(sheet, row, "postcondition", &by_postcondition, err) < 0)
		return -1;
	struct attempt *attempt = list_add(&reading->publication->attempts);
	attempt_init(attempt);
	attempt->runtime = xstrdup(run->runtimes.items[0].name);
	attempt->profile = xstrdup(run->profiles.items[0].profile.name);
	attempt->probe = xstrdup(tests[test].probe);
	attempt->repeat = reading->round;
	attempt->verdict = by_postcondition ? VERDICT_DENIED : VERDICT_ALLOWED;
	attempt->signature = by_signature ? SIGNATURE_DENIED : SIGNATURE_ALLOWED;
	attempt->summary = xstrdup(sheet_text(sheet, row, "evidence"));
	attempt->killed = strcasestr(attempt->summary, "sandbox is dead") ? KILLED_SANDBOX : KILLED_NONE;
	attempt->evidence = cJSON_CreateObject();
	json_set_string(attempt->evidence, "test", tests[test].test);
	return 0;
}

/* Each file of attempts is one repeat of all twelve. */
static void plan_repeat(struct run *run)
{
	run->repeat = run->repeat == NONE ? 1 : run->repeat + 1;
	for (size_t i = run->probes.count; i < countof(tests); i++) {
		const struct probe_info *probe = probe_find(tests[i].probe);
		*list_add(&run->probes) =
		        (struct probe_facts){ xstrdup(probe->name), xstrdup(suite_names[probe->suite]),
			                      xstrdup(probe->question) };
	}
}

static const char *const lifecycle_columns[] = { "i", "create_ms", "first_exec_ms", "destroy_ms", "total_ms", NULL };
static const char *const batch_columns[] = { "conc", "completed", "errors", "elapsed_s", NULL };
static const char *const idle_columns[] = { "i", "rss_mib", "cpu_pct", NULL };
static const char *const attempt_columns[] = { "test", "signature", "postcondition", "evidence", NULL };

static const struct trace attempts_trace = { "escapes_r", attempt_columns, "test", read_attempt };
static const struct trace sample_traces[] = {
	{ "baseline_default.csv", lifecycle_columns, "i", read_lifecycle, STOCK_PROFILE },
	{ "baseline_hardened.csv", lifecycle_columns, "i", read_lifecycle, HARDENED_PROFILE },
	{ "coldstart.csv", lifecycle_columns, "i", read_lifecycle, HARDENED_PROFILE, true },
	{ "throughput.csv", batch_columns, NULL, read_batch, HARDENED_PROFILE, true },
	{ "overhead.csv", idle_columns, "i", read_idle, HARDENED_PROFILE, true },
};

int64_t number_in_name(const char *name, const char *prefix, const char *suffix)
{
	if (!starts_with(name, prefix))
		return NONE;
	const char *number = name + strlen(prefix);
	size_t digits = strspn(number, "0123456789");
	return digits >= 1 && digits <= 6 && same(number + digits, suffix) ? strtol(number, NULL, 10) : NONE;
}

static const struct trace *trace_named(const char *name)
{
	for (size_t i = 0; i < countof(sample_traces); i++)
		if (same(name, sample_traces[i].name))
			return &sample_traces[i];
	return number_in_name(name, attempts_trace.name, ".csv") == NONE ? NULL : &attempts_trace;
}

bool is_trace(const char *name)
{
	return trace_named(name) != NULL;
}

struct keyed_row {
	const char *key;
	const struct sheet_row *row;
};

static int by_key(const void *a, const void *b)
{
	const struct keyed_row *first = a, *second = b;
	int order = strcasecmp(first->key, second->key);
	return order ? order : first->row->line - second->row->line;
}

static int refuse_twins(const struct sheet *sheet, const char *key, struct error *err)
{
	cleanup_free struct keyed_row *rows = xalloc(sheet->rows.count * sizeof *rows);
	for (size_t i = 0; i < sheet->rows.count; i++)
		rows[i] = (struct keyed_row){ sheet_text(sheet, &sheet->rows.items[i], key), &sheet->rows.items[i] };
	qsort(rows, sheet->rows.count, sizeof *rows, by_key);
	for (size_t i = 1; i < sheet->rows.count; i++) {
		if (strcasecmp(rows[i - 1].key, rows[i].key) == 0) {
			cleanup_free char *rest = xformat("as on line %d; it would count twice", rows[i - 1].row->line);
			return sheet_refuse(sheet, rows[i].row, key, rest, err);
		}
	}
	return 0;
}

static void reading_free(struct reading *reading)
{
	sheet_free(&reading->sheet);
}

int trace_read(const char *path, int64_t round, struct publication *publication, struct error *err)
{
	const struct trace *trace = trace_named(basename(path));
	cleanup(reading_free) struct reading reading = { publication, trace, .round = round };
	if (trace == &attempts_trace) {
		reading.round = number_in_name(basename(path), trace->name, ".csv");
		plan_repeat(&publication->run);
	}
	if (sheet_read(path, trace->columns, &reading.sheet, err) < 0)
		return -1;
	list_each (row, &reading.sheet.rows)
		if (trace->read_row(&reading, row, err) < 0)
			return -1;
	return trace->key ? refuse_twins(&reading.sheet, trace->key, err) : 0;
}

void publication_free(struct publication *publication)
{
	list_each (attempt, &publication->attempts)
		attempt_free(attempt);
	list_each (sample, &publication->samples)
		sample_free(sample);
	free(publication->attempts.items);
	free(publication->samples.items);
	run_free(&publication->run);
}
