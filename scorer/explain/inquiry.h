/* The reasoning of explain, for one attempt. It is pure: given the experiments so far, it names the next one or
 * concludes.
 *
 * Guards are taken away one at a time, first whichever the observer saw refuse, until the probe succeeds. Each is then
 * put back alone, and is a layer if that changes the ending. Last, the profile's own settings run without the layers
 * of the runtime and the host, and the fix is tried wherever the profile alone does not hold. */
#pragma once

#include "scorer/explain/ending.h"
#include "scorer/explain/guards.h"

struct experiment {
	guard_set removed;
	bool fixed; /* the probe's fix is then applied */
	struct ending ending;
};

struct inquiry {
	struct subject subject; /* what it points to must outlive the inquiry */
	enum control control;
	guard_set standing;
	LIST(struct experiment) experiments; /* the first is the attempt itself */
};

/* For an attempt whose verdict is held or allowed. */
void inquiry_start(struct inquiry *inquiry, const struct subject *subject, enum verdict verdict, enum control control);
void inquiry_free(struct inquiry *inquiry);

/* Is another experiment needed? If so, sets all of next but its ending. */
bool inquiry_next(const struct inquiry *inquiry, struct experiment *next);
/* Initialises the profile that an experiment runs. Its origin "experiment" says in words what was changed. */
void inquiry_profile(const struct inquiry *inquiry, const struct experiment *experiment, struct profile *profile);
void inquiry_record(struct inquiry *inquiry, const struct experiment *experiment);

/* Sets the attempt's explanation and its fix's result. What would need an experiment that was not made, or that gave
 * no verdict, is unknown. Returns the guards that are layers, or may be. */
guard_set inquiry_conclude(const struct inquiry *inquiry, struct attempt *attempt);
