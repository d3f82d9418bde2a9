/* What changed between a baseline and now, and whether it is worse. */
#pragma once

#include "report/gate/baseline.h"
#include "report/gate/settings.h"

enum change_kind {
	CHANGE_VERDICT,
	CHANGE_ACCEPTANCE,
	CHANGE_BOUNDARY,
	CHANGE_SETTING,
	CHANGE_RUNTIME,
	CHANGE_HOST,
	CHANGE_GAP,
	CHANGE_BASELINE,
};

extern const char *const change_kind_names[], *const effect_names[];

struct change {
	enum change_kind kind;
	enum effect effect;
	char *runtime, *profile; /* NULL for what concerns them all */
	char *subject; /* the probe, setting or fact */
	char *before, *after;
	char *text; /* all that there is to say, but for the names above */
	char *fix;
	char *file; /* where to look, or NULL */
	int64_t line;
};

DECLARE_RECORD(change);

/* Does the change fail the gate? */
static inline bool change_fails(const struct change *change)
{
	return change->effect == EFFECT_WORSE || change->effect == EFFECT_DOUBTFUL;
}

/* What a probe's result in one sandbox means, given the baseline. */
struct ruling {
	enum standing standing;
	const struct change *change; /* that makes it fail, or NULL */
	const struct entry *known; /* the baseline's entry, when that is why it does not */
};

/* As a ruling's known: the baseline is of a release that could not have recorded it. */
extern const struct entry unrecorded_entry;

struct comparison {
	const struct baseline *before;
	struct baseline after; /* the caller fills in these two */
	LIST(struct change) changes;
	size_t worse, better, known, unproven;
};

void compare(struct comparison *comparison);
void comparison_free(struct comparison *comparison);
struct ruling comparison_ruling(const struct comparison *comparison, const char *runtime, const char *profile,
                                const char *probe);
/* Is it of a key whose values the gate can order, so that a narrower one is still the same gap? */
bool gap_may_narrow(const struct entry *gap);
/* As comparison_ruling, for a gap; with runtime NULL, in the worst of the sandboxes that it concerns. */
struct ruling comparison_gap_ruling(const struct comparison *comparison, const struct gap *gap, const char *runtime);
