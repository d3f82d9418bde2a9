#include "report/report.h"

#include "model/facts.h"
#include "model/probes.h"
#include "results/samples.h"

int report_each_run(struct report *report, run_visitor *visit, void *context, struct error *err)
{
	list_each (id, report->run_ids) {
		if (!same(report->latest.run.id, *id)) {
			matrix_free(&report->latest);
			if (matrix_load(report->store, *id, &report->latest, err) < 0) {
				matrix_free(&report->latest);
				return -1;
			}
		}
		if (visit(&report->latest, context, err) < 0)
			return -1;
	}
	return 0;
}

static int count_run(const struct matrix *matrix, void *context, struct error *err)
{
	struct report *report = context;
	matrix_tally(matrix, &report->tally);
	list_each (column, &matrix->columns)
		list_each (cell, &column->cells)
			if (cell_standing(cell, column->expect) == STANDING_FINDING)
				strings_add_once(&report->found, matrix_probe(matrix, column, cell));
	if (report->baseline)
		baseline_add_run(&report->comparison.after, matrix);
	if (matrix->run.command)
		strings_add_once(&report->commands, matrix->run.command);
	return store_add_measures(report->store, matrix->run.id, &report->measures, err);
}

static int count_gaps(const struct matrix *matrix, void *context, struct error *err)
{
	(void)err;
	struct report *report = context;
	list_each (gap, &matrix->run.gaps) {
		if (report_gap_ruling(report, gap, NULL).standing == STANDING_EXPECTED)
			report->known_gaps++;
		else
			strings_add_once(&report->gaps, gap->setting);
	}
	return 0;
}

int report_open(struct report *report, struct error *err)
{
	if (report_each_run(report, count_run, report, err) < 0)
		return -1;
	report->comparison.before = report->baseline;
	if (report->baseline)
		compare(&report->comparison);
	return report->tally.gaps ? report_each_run(report, count_gaps, report, err) : 0;
}

void report_close(struct report *report)
{
	matrix_free(&report->latest);
	comparison_free(&report->comparison);
	strings_free(&report->found);
	strings_free(&report->gaps);
	strings_free(&report->commands);
}

bool report_unproven(const struct report *report)
{
	return report->tally.unfinished_runs || report->tally.unproven_needs || report->gaps.count ||
	       (report->baseline ? report->comparison.unproven : report->tally.unproven);
}

/* High, unless probes would show what the setting opens, and none of those is high. */
static enum severity setting_severity(const char *name)
{
	const struct compared *rule = compared_find(name);
	bool covered = rule == &fact_table[FACT_SIZE], high = false;
	for (enum setting_id id = 0; id < SETTING_COUNT; id++) {
		for (size_t i = 0; rule == &setting_table[id]->compared && i < probe_count; i++) {
			covered |= probe_covers(&probe_table[i], id);
			high |= probe_covers(&probe_table[i], id) && probe_table[i].risk.severity >= SEVERITY_HIGH;
		}
	}
	return covered && !high ? SEVERITY_MEDIUM : SEVERITY_HIGH;
}

enum severity change_severity(const struct change *change)
{
	return change->kind == CHANGE_BOUNDARY  ? SEVERITY_HIGH
	       : change->kind == CHANGE_SETTING ? setting_severity(change->subject)
	                                        : probe_severity(change->subject);
}

enum standing change_standing(const struct report *report, const struct change *change)
{
	if (!change_fails(change))
		return STANDING_EXPECTED;
	if (change_severity(change) >= report->fail_on)
		return STANDING_FINDING;
	return change->kind == CHANGE_SETTING || same(change->after, verdict_names[VERDICT_ALLOWED])
	               ? STANDING_EXPECTED
	               : STANDING_UNPROVEN;
}

enum standing report_standing(const struct report *report)
{
	enum standing worst = report_unproven(report) ? STANDING_UNPROVEN : STANDING_EXPECTED;
	list_each (change, &report->comparison.changes)
		worst = change_standing(report, change) > worst ? change_standing(report, change) : worst;
	list_each (probe, &report->found)
		if (!report->baseline && probe_severity(*probe) >= report->fail_on)
			return STANDING_FINDING;
	return report->tally.broken_needs ? STANDING_FINDING : worst;
}

struct ruling report_ruling(const struct report *report, const struct matrix *matrix, const struct column *column,
                            const struct cell *cell)
{
	if (!report->baseline || cell_held(cell))
		return (struct ruling){ cell_standing(cell, column->expect) };
	return comparison_ruling(&report->comparison, column->runtime, column->profile,
	                         matrix_probe(matrix, column, cell));
}

struct ruling report_gap_ruling(const struct report *report, const struct gap *gap, const char *runtime)
{
	return report->baseline ? comparison_gap_ruling(&report->comparison, gap, runtime)
	                        : (struct ruling){ STANDING_UNPROVEN };
}
