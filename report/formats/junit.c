/* --format junit: a suite for each sandbox, and a test for each probe. Its failures and errors are the exit status's.
 */
#include "model/probes.h"
#include "report/answer.h"
#include "report/markup.h"
#include "report/words.h"

enum result { RESULT_PASSED, RESULT_FAILURE, RESULT_ERROR, RESULT_SKIPPED, RESULT_COUNT };

static const char *const elements[] = { "system-out", "failure", "error", "skipped" };

static const enum result results[] = {
	[STANDING_EXPECTED] = RESULT_PASSED, [STANDING_UNPROVEN] = RESULT_ERROR, [STANDING_FINDING] = RESULT_FAILURE
};

struct test {
	char *name;
	enum result result;
	char *message;
	struct strings details;
	int64_t time_ns;
};

struct test_suite {
	char *name;
	const char *started;
	LIST(struct test) tests;
	struct strings notes;
};

struct writer {
	struct report *report;
	FILE *out;
};

/* Takes the message. */
static struct test *add_test(struct test_suite *suite, const char *name, enum result result, char *message)
{
	struct test *test = list_add(&suite->tests);
	*test = (struct test){ .name = xstrdup(name), .result = result, .message = message };
	return test;
}

static void put_test(FILE *out, const char *suite, const struct test *test)
{
	markup(out, "  <testcase classname=\"%s\" name=\"%s\"", suite, test->name);
	fprintf(out, " time=\"%.3f\"><%s", (double)test->time_ns / 1e9, elements[test->result]);
	if (test->result != RESULT_PASSED)
		markup(out, " message=\"%s\"", test->message);
	markup(out, ">%s", test->message);
	list_each (detail, &test->details)
		markup(out, "\n%s", *detail);
	fprintf(out, "</%s></testcase>\n", elements[test->result]);
}

static void put_suite(FILE *out, const struct test_suite *suite)
{
	size_t counts[RESULT_COUNT] = { 0 };
	double seconds = 0;
	if (!suite->tests.count)
		return;
	list_each (test, &suite->tests) {
		counts[test->result]++;
		seconds += (double)test->time_ns / 1e9;
	}
	markup(out, " <testsuite name=\"%s\"", suite->name);
	if (suite->started)
		markup(out, " timestamp=\"%s\"", suite->started);
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
	        suite->tests.count, counts[RESULT_FAILURE], counts[RESULT_ERROR], counts[RESULT_SKIPPED], seconds);
	list_each (test, &suite->tests)
		put_test(out, suite->name, test);
	list_each (note, &suite->notes)
		markup(out, note == suite->notes.items ? "  <system-out>%s" : "\n%s", *note);
	fputs(suite->notes.count ? "</system-out>\n </testsuite>\n" : " </testsuite>\n", out);
}

static void suite_free(struct test_suite *suite)
{
	list_each (test, &suite->tests) {
		free(test->name);
		free(test->message);
		strings_free(&test->details);
	}
	free(suite->tests.items);
	free(suite->name);
	strings_free(&suite->notes);
}

static void add_cell(struct test_suite *suite, const char *probe, const struct cell *cell, struct ruling ruling,
                     enum severity fail_on)
{
	if (ruling.standing == STANDING_FINDING && probe_severity(probe) < fail_on)
		ruling.standing = cell_count(cell, VERDICT_ALLOWED) && !cell_count(cell, VERDICT_ERROR)
		                          ? STANDING_EXPECTED
		                          : STANDING_UNPROVEN;
	enum result result =
	        ruling.standing == STANDING_EXPECTED && !cell_held(cell) ? RESULT_SKIPPED : results[ruling.standing];
	struct test *test =
	        add_test(suite, probe, result, ruling.change ? xstrdup(ruling.change->text) : outcome_words(cell));
	test->time_ns = cell->total_ns;
	cleanup_free char *known = ruling.known ? known_words(ruling.known) : NULL;
	if (known)
		strings_add(&test->details, known);
	const struct attempt *attempt = cell_worst(cell);
	if (!attempt)
		return;
	cleanup_free char *layers = attempt->explained ? layer_words(attempt) : NULL;
	cleanup_free char *loss = attempt->explained && attempt->borrowed ? borrowed_words(attempt) : NULL;
	cleanup_free char *fix = attempt->verdict == VERDICT_ALLOWED || loss ? fix_words(&attempt->fix) : NULL;
	if (layers)
		strings_addf(&test->details, "stopped by: %s", layers);
	if (loss)
		strings_addf(&test->details, "borrowed: %s", loss);
	if (fix)
		strings_addf(&test->details, "fix: %s", fix);
}

static void add_gap(struct test_suite *suite, const struct gap *gap, struct ruling ruling)
{
	cleanup_free char *name = xformat("gap: %s", gap->setting);
	cleanup_free char *known = ruling.known ? known_words(ruling.known) : NULL;
	/* One that is worse than the baseline fails among the changes. */
	struct test *test = add_test(suite, name, ruling.standing == STANDING_UNPROVEN ? RESULT_ERROR : RESULT_SKIPPED,
	                             gap_words(gap));
	if (known)
		strings_add(&test->details, known);
}

static int put_run(const struct matrix *matrix, void *context, struct error *err)
{
	(void)err;
	const struct writer *writer = context;
	const struct run *run = &matrix->run;
	list_each (column, &matrix->columns) {
		cleanup(suite_free) struct test_suite suite = { .started = run->started };
		suite.name = xformat("%s under %s%s", column->profile, column->title,
		                     run->imported_from ? " (imported)" : "");
		if (writer->report->run_ids->count > 1)
			set_format(&suite.name, "%s in run %s", suite.name, run->id);
		list_each (cell, &column->cells)
			add_cell(&suite, matrix_probe(matrix, column, cell), cell,
			         report_ruling(writer->report, matrix, column, cell), writer->report->fail_on);
		list_each (need, &matrix->needs)
			if (same(need->runtime, column->runtime) && same(need->profile, column->profile))
				add_test(&suite, need->probe, results[need_standing(need)],
				         xstrdup(evidence_words(need)));
		list_each (gap, &run->gaps)
			if (gap_concerns(gap, column->runtime, column->profile))
				add_gap(&suite, gap, report_gap_ruling(writer->report, gap, column->runtime));
		run_note_lines(run, column->runtime, column->profile, &suite.notes);
		put_suite(writer->out, &suite);
	}
	struct tally tally = { 0 };
	matrix_tally(matrix, &tally);
	cleanup(suite_free) struct test_suite whole = { .name = xformat("run %s", run->id) };
	if (tally.unfinished_runs)
		add_test(&whole, "finishes", RESULT_ERROR, xstrdup("the run did not finish its work"));
	put_suite(writer->out, &whole);
	return 0;
}

/* What is worse than the baseline, and is no probe that these runs tried. */
static void put_changes(const struct report *report, FILE *out)
{
	cleanup(suite_free) struct test_suite suite = { .name = xstrdup("baseline") };
	list_each (change, &report->comparison.changes) {
		bool of_probe = change->kind == CHANGE_VERDICT || change->kind == CHANGE_ACCEPTANCE;
		const struct sandbox_record *now =
		        baseline_sandbox(&report->comparison.after, change->runtime, change->profile);
		if (!change_fails(change) || (of_probe && record_entry(now, change->subject)))
			continue;
		cleanup_free char *name = xformat("%s, %s under %s", change->subject, change->profile, change->runtime);
		enum standing standing = change_standing(report, change);
		add_test(&suite, name, standing == STANDING_EXPECTED ? RESULT_SKIPPED : results[standing],
		         xstrdup(change->text));
	}
	put_suite(out, &suite);
}

static int write_junit(struct report *report, FILE *out, struct error *err)
{
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"escprobe\">\n", out);
	if (report_each_run(report, put_run, &(struct writer){ report, out }, err) < 0)
		return -1;
	put_changes(report, out);
	fputs("</testsuites>\n", out);
	return 0;
}

static const struct format junit_format = { .name = "junit", .order = 80, .extension = ".xml", .write = write_junit };
FORMAT(junit_format);
