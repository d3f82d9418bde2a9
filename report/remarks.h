/* What a reader must be told of a run, beyond its verdicts. */
#pragma once

#include "report/report.h"
#include "report/sections.h"

/* Adds the sections that have something to say, the gravest first. */
void run_remarks(const struct report *report, const struct matrix *matrix, struct sections *sections);
/* "user: the image's own is unknown (compose.yaml:3)". The caller frees it. */
char *untested_words(const struct untested *untested);
