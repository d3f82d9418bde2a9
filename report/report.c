#include "report/report.h"

#include "report/verdicts.h"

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
	(void)err;
	struct report *report = context;
	matrix_tally(matrix, &report->tally);
	if (matrix->run.command)
		strings_add_once(&report->commands, matrix->run.command);
	return 0;
}

int report_open(struct report *report, struct error *err)
{
	return report_each_run(report, count_run, report, err);
}

void report_close(struct report *report)
{
	matrix_free(&report->latest);
	strings_free(&report->commands);
}

int report_grids(struct report *report, struct grids *grids, struct error *err)
{
	if (report->table)
		return report->table->build(report, grids, err);
	if (report->tally.cells && verdict_grids(report, grids, err) < 0)
		return -1;
	for (const struct table *const *table = all_tables(); *table; table++)
		if ((*table)->command && strings_has(&report->commands, (*table)->command) &&
		    (*table)->build(report, grids, err) < 0)
			return -1;
	return 0;
}

enum standing report_standing(const struct report *report)
{
	const struct tally *tally = &report->tally;
	if (tally->findings)
		return STANDING_FINDING;
	return tally->unproven || tally->unfinished_runs ? STANDING_UNPROVEN : STANDING_EXPECTED;
}
