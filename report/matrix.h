/* One run, summed up: probes down, runtime and profile across. Its size does not grow with the repeats. */
#pragma once

#include "results/store.h"

/* What a result means for the exit status. */
enum standing { STANDING_EXPECTED, STANDING_UNPROVEN, STANDING_FINDING };

/* The repeats of a cell that came out alike. */
struct outcome {
	struct attempt first; /* brief, as struct attempt_filter has it, with what any of them reached */
	size_t count;
};

struct cell {
	LIST(struct outcome) outcomes;
	size_t attempts;
	size_t missing; /* planned, and not in the store */
	int64_t total_ns;
};

struct column {
	char *runtime, *profile;
	char *title; /* for readers: the runtime, and the column's nodes if the run chose some */
	size_t nodes; /* how many, each with the same verdicts; or 0 */
	enum expect expect;
	const struct runtime_facts *facts; /* each is NULL if the run does not describe it */
	const struct profile *settings;
	LIST(struct cell) cells; /* one for each of the matrix's probes */
};

struct matrix {
	struct run run;
	struct strings probes;
	LIST(struct column) columns; /* by runtime, then by profile, then by the size of a group of nodes */
	LIST(struct attempt) needs; /* the checks of declared needs; fix has the place of the first such need */
	LIST(struct attempt) failed_controls; /* the first for each runtime, network and probe */
};

/* Counts of cells, and so of probes in sandboxes, however many times each was repeated. */
struct tally {
	size_t cells;
	size_t held, allowed, untested, inapplicable; /* add up to cells */
	size_t broken_needs, unproven_needs;
	size_t should_hold, findings, unproven, borrowed;
	size_t gaps; /* of whole runs only */
	size_t unfinished_runs; /* interrupted, still running, or with no attempt where some were wanted */
};

/* The matrix must be freed even on failure. */
int matrix_load(struct store *store, const char *run, struct matrix *matrix, struct error *err);
void matrix_free(struct matrix *matrix);
/* NULL if the run has none such. Of several groups of nodes, the largest. */
const struct column *matrix_column(const struct matrix *matrix, const char *runtime, const char *profile);
const struct cell *matrix_cell(const struct matrix *matrix, const struct column *column, const char *probe);
/* The name of a column's cell's probe. */
const char *matrix_probe(const struct matrix *matrix, const struct column *column, const struct cell *cell);
/* What the probe asks, or NULL. */
const char *matrix_question(const struct matrix *matrix, const char *probe);

/* What the run expected of a profile; of one that it does not describe, that it holds. */
enum expect run_expectation(const struct run *run, const char *profile);
/* A need is checked the other way round: it is a finding if it held. */
enum standing need_standing(const struct attempt *need);
enum standing attempt_standing(const struct attempt *attempt, enum expect expect);

/* The first attempt with the least reassuring verdict, which speaks for the cell; NULL if none was made. */
const struct attempt *cell_worst(const struct cell *cell);
size_t cell_count(const struct cell *cell, enum verdict verdict);
/* Was every planned repeat made, and did each hold? */
bool cell_held(const struct cell *cell);
bool cell_disagrees(const struct cell *cell);
/* How many repeats signature scoring got wrong, and how many lost their whole sandbox. */
size_t cell_signature_mistakes(const struct cell *cell);
size_t cell_sandboxes_killed(const struct cell *cell);
/* An attempt that explain found to be borrowed, or NULL. */
const struct attempt *cell_borrowed(const struct cell *cell);
enum standing cell_standing(const struct cell *cell, enum expect expect);

/* Each adds to the tally. */
void column_tally(const struct column *column, struct tally *tally);
void matrix_tally(const struct matrix *matrix, struct tally *tally);
