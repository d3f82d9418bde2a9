/* How an attempt or an experiment ended, in just enough detail to tell one refusal from another. */
#pragma once

#include "model/evidence.h"
#include "model/probes.h"

enum ending_kind { ENDED_UNDECIDED, ENDED_REFUSED, ENDED_CONTAINED, ENDED_ALLOWED };
/* What the eBPF observer saw of seccomp's part in a refusal. */
enum filtering { FILTER_UNSEEN, FILTER_PASSED, FILTER_REFUSED };

struct ending {
	enum ending_kind kind;
	int64_t error; /* NONE if the probe died */
	int64_t limit; /* at which a storm was stopped; or NONE */
	enum filtering filtering;
	uint64_t lacked; /* the capabilities that the observer saw refused */
	enum mechanism evident; /* what the evidence itself says stopped it, if it does */
};

struct ending ending_of(const struct probe_info *probe, enum verdict verdict, const struct evidence *seen);
/* Could one and the same thing have caused both? */
bool ending_alike(const struct ending *a, const struct ending *b);
