/* From the selection flags to a run that is ready to start: its plan, its runtimes as found, and its record. */
#pragma once

#include "cli/command.h"
#include "runners/lab/lab.h"

/* Which runtimes and profiles; which probes, how often; and how the work is done. */
extern const struct flag subject_flags[], probe_flags[], work_flags[];

/* One of the run's runtimes. */
struct venue {
	struct lab_spec spec; /* holds the runtime */
	char *missing; /* why it cannot be used; or NULL */
	int stalls; /* sandboxes in a row that hung before they were ready */
};

struct setup {
	struct plan plan;
	LIST(struct venue) venues; /* in the order of run.runtimes */
	struct run run; /* not yet stored */
	cJSON *targets; /* from --target: "ADDRESS PORT" by probe */
	int64_t spare_memory;
};

/* Starts no sandbox and stores nothing; a failure is the user's input. A named runtime that is missing is no failure
 * here. setup must be freed whatever happens. */
int setup_make(const struct args *args, const char *command, struct setup *setup, struct error *err);
void setup_free(struct setup *setup);
