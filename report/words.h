/* The phrases that all formats share. Each is plain, unescaped text; the caller frees what is not const. */
#pragma once

#include "report/report.h"

/* "s" unless count is 1. */
const char *plural(size_t count);
/* The attempt's line of evidence, which is never empty. */
const char *evidence_words(const struct attempt *attempt);
/* "denied"; "ALLOWED" for a finding; "ALLOWED 1/3" when repeats disagree or some are missing; "n/a"; "not run". */
char *cell_words(const struct cell *cell, enum expect expect);
enum tone cell_tone(const struct cell *cell, enum expect expect);
/* "2 denied, 1 allowed" */
char *repeat_words(const struct cell *cell);
/* "compose.yaml:4", or NULL without a file. */
char *place_words(const char *file, int64_t line);
/* The advice, where it goes and whether it worked; or NULL if there is none. */
char *fix_words(const struct advice *fix);
/* "seccomp (runtime), then capability (profile: cap_drop: ALL)" */
char *layer_words(const struct attempt *attempt);
/* What would lose a borrowed protection, as a clause. */
char *borrowed_words(const struct attempt *attempt);
/* "runc 1.1.5", with the first line of whatever the runtime calls its version. */
char *runtime_words(const struct runtime_facts *runtime);
/* The same for all of a run's runtimes. */
char *runtimes_words(const struct run *run);
/* "Run ID: Linux 6.1, cgroup v1, 3 repeats", and whose it is if it was imported. */
char *run_words(const struct run *run);
/* The answer, in a sentence or two; NULL for runs that have no verdicts and lack none. */
char *answer_words(const struct report *report);
enum tone answer_tone(const struct report *report);
