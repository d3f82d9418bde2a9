/* What some runs showed, in brief: what a baseline file keeps, and each side of a comparison. */
#pragma once

#include "report/gate/settings.h"
#include "report/matrix.h"

/* A probe's verdict in one sandbox; the worst, if it was repeated. Or a gap, which has only a name, an acceptance and
 * a place. */
struct entry {
	char *probe; /* or the gap's setting */
	enum verdict verdict;
	bool not_applicable;
	struct strings reached; /* by a probe that is allowed, if its evidence says */
	int64_t nodes; /* of a cluster, on which it did not hold; 0 if that is not known */
	int64_t unproven_nodes; /* those of them on which it was not allowed either */
	char *reason, *expires; /* an acceptance, and its last day as YYYY-MM-DD */
	int64_t line; /* in the baseline's file; or, for a run's gap, in its file */

	/* Only from runs. */
	bool absent; /* planned, but not carried out as often as planned, and nothing worse was seen */
	bool held_somewhere; /* on other nodes */
	bool broken; /* some repeat was an error */
	enum standing standing;
	char *summary;
	char *file; /* a gap's */
	struct advice fix;
};

struct sandbox_record {
	char *profile, *runtime;
	enum boundary boundary;
	cJSON *settings; /* see settings.h */
	enum baseline_format format; /* the latest that all of this is known for */
	LIST(struct entry) entries, gaps;
	int64_t line;

	/* Only from runs. */
	struct profile source;
	cJSON *facts; /* of its runtime, as strings */
};

struct baseline {
	char *file; /* where it was read from; or else */
	char *run; /* the last run that went into it */
	cJSON *host; /* that run's facts, as strings */
	LIST(struct sandbox_record) sandboxes;
};

/* A baseline starts zeroed. */
void baseline_add_run(struct baseline *baseline, const struct matrix *matrix);
void baseline_free(struct baseline *baseline);
#define cleanup_baseline cleanup(baseline_free)

struct sandbox_record *baseline_add_sandbox(struct baseline *baseline, const char *runtime, const char *profile);
struct entry *record_add_entry(struct sandbox_record *sandbox, const char *probe);
struct entry *record_add_gap(struct sandbox_record *sandbox, const char *setting);
/* Each gives NULL if there is none, or for NULL. */
struct sandbox_record *baseline_sandbox(const struct baseline *baseline, const char *runtime, const char *profile);
struct entry *record_entry(const struct sandbox_record *sandbox, const char *probe);
struct entry *record_gap(const struct sandbox_record *sandbox, const char *setting);

/* A verdict's name, "not-applicable" or "not run". */
const char *entry_word(const struct entry *entry);
bool entry_held(const struct entry *entry);

/* Is this a day of the calendar, written YYYY-MM-DD? */
bool is_date(const char *text);
/* Is that day over, in UTC? */
bool date_passed(const char *date);
