/* Which settings a run's probes really cover on this host. The rest are its gaps. */
#pragma once

#include "model/run.h"

/* A probe that could not have fired in one sandbox, whatever its settings. */
struct idle_probe {
	char *runtime, *profile, *probe;
	char *setting; /* the only one that it could not test, or NULL */
	char *why; /* as it follows the probe's name */
};

/* Starts zeroed. */
struct coverage {
	LIST(struct idle_probe) idle;
	struct gaps untried; /* of probes that did not try all that they are for */
};

/* Takes note of a judged attempt, and says whether it told anything new. A check that tests several settings names
 * those that this host kept it from testing in the evidence's observed.cannot_test: {"capability BPF": "why"}. */
bool coverage_learn(struct coverage *coverage, const struct attempt *attempt);
/* Adds to the run the gaps that are known by now. */
void coverage_add_gaps(const struct coverage *coverage, const struct plan *plan, struct run *run);
void coverage_free(struct coverage *coverage);
