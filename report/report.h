/* A report on some runs of a store. A format or a table is one file that describes itself. */
#pragma once

#include "base/registry.h"
#include "model/risk.h"
#include "report/gate/compare.h"
#include "report/grid.h"

#include <stdio.h>

struct report {
	struct store *store;
	const struct strings *run_ids;
	const struct table *table; /* the only one to show, or NULL for the whole report */
	const struct baseline *baseline; /* to hold the runs to, or NULL */
	bool only_changes; /* show how they differ from it, and no more */
	bool color;
	enum severity fail_on; /* a finding below it fails nothing */

	/* Filled in by report_open. */
	struct tally tally;
	struct comparison comparison; /* empty without a baseline */
	struct strings found; /* the probes that have a finding */
	struct strings gaps; /* the settings that are gaps, and that no baseline answers for */
	size_t known_gaps; /* the others */
	struct strings commands; /* that made the runs */
	unsigned measures; /* that they have samples of, each the bit 1 << measure */
	struct matrix latest; /* the last run that was visited */
};

/* Reads the runs once, to count. The report must be closed even on failure. */
int report_open(struct report *report, struct error *err);
void report_close(struct report *report);

typedef int run_visitor(const struct matrix *matrix, void *context, struct error *err);
/* Visits the runs in turn, with one in memory at a time. A visitor must not call this again. */
int report_each_run(struct report *report, run_visitor *visit, void *context, struct error *err);
enum severity change_severity(const struct change *change);
/* What a change means for the exit status. Below the threshold, a lost proof or a new gap is still unproven. */
enum standing change_standing(const struct report *report, const struct change *change);
/* What the report means for the exit status. */
enum standing report_standing(const struct report *report);
/* Is anything unproven, whether or not there are findings too? */
bool report_unproven(const struct report *report);
/* What one cell means for it, given the baseline if there is one. */
struct ruling report_ruling(const struct report *report, const struct matrix *matrix, const struct column *column,
                            const struct cell *cell);

/* The same for a gap in one of the sandboxes that it concerns; with runtime NULL, for the worst of them. */
struct ruling report_gap_ruling(const struct report *report, const struct gap *gap, const char *runtime);

struct format {
	const char *name;
	int order; /* its place in lists */
	const char *extension; /* as in ".json": a file so named gets this format unless another is asked for */
	bool figure; /* it shows a table's figure, so it cannot show a table that has none */
	/* The caller looks for errors on out. */
	int (*write)(struct report *report, FILE *out, struct error *err);
};

struct table {
	const char *name;
	int order;
	unsigned measures; /* a whole report shows it when its runs have samples of any of these */
	bool all_runs; /* it compares runs, so it takes every one unless some are named */
	/* Adds any number of grids. */
	int (*build)(struct report *report, struct grids *grids, struct error *err);
	/* Writes the same as a figure: one <svg> element, whose text is escaped. May be NULL. */
	int (*draw)(struct report *report, FILE *out, struct error *err);
};

/* At file scope: each makes its variable known. */
#define FORMAT(variable) REGISTER(formats, variable)
#define TABLE(variable) REGISTER(tables, variable)

/* By order. Each ends with NULL. */
const struct format *const *all_formats(void);
const struct table *const *all_tables(void);
/* The error lists the names that there are. */
const struct format *format_find(const char *name, struct error *err);
const struct table *table_find(const char *name, struct error *err);
