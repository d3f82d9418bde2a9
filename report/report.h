/* A report on some runs of a store. A format or a table is one file that describes itself. */
#pragma once

#include "report/grid.h"
#include "report/matrix.h"

#include <stdio.h>

struct report {
	struct store *store;
	const struct strings *run_ids;
	const struct table *table; /* the only one to show, or NULL for the whole report */
	bool color;

	/* Filled in by report_open. */
	struct tally tally;
	struct strings commands; /* that made the runs */
	struct matrix latest; /* the last run that was visited */
};

/* Reads the runs once, to count. The report must be closed even on failure. */
int report_open(struct report *report, struct error *err);
void report_close(struct report *report);

typedef int run_visitor(const struct matrix *matrix, void *context, struct error *err);
/* Visits the runs in turn, with one in memory at a time. A visitor must not call this again. */
int report_each_run(struct report *report, run_visitor *visit, void *context, struct error *err);
/* Adds the grids of the chosen table; or else of the tables that the runs call for. */
int report_grids(struct report *report, struct grids *grids, struct error *err);
/* What the report means for the exit status. */
enum standing report_standing(const struct report *report);

struct format {
	const char *name;
	int order; /* its place in lists */
	const char *extension; /* as in ".json": a file so named gets this format unless another is asked for */
	/* The caller looks for errors on out. */
	int (*write)(struct report *report, FILE *out, struct error *err);
};

struct table {
	const char *name;
	int order;
	const char *command; /* a whole report shows it when one of its runs was made by this command; or NULL */
	bool all_runs; /* it compares runs, so it takes every one unless some are named */
	/* Adds any number of grids. */
	int (*build)(struct report *report, struct grids *grids, struct error *err);
};

/* At file scope: each makes its variable known. */
#define FORMAT(variable) \
	static const struct format *const variable##_entry __attribute__((used, section("formats"))) = &variable
#define TABLE(variable) \
	static const struct table *const variable##_entry __attribute__((used, section("tables"))) = &variable

/* By order. Each ends with NULL. */
const struct format *const *all_formats(void);
const struct table *const *all_tables(void);
/* The error lists the names that there are. */
const struct format *format_find(const char *name, struct error *err);
const struct table *table_find(const char *name, struct error *err);
