/* One measurement of a benchmark. What was not measured is NONE. */
#pragma once

#include "base/record.h"

enum measure {
	MEASURE_LIFECYCLE, /* one sandbox, from create to destroy, with nothing else running */
	MEASURE_SETTINGS, /* the same, with one setting of the profile and no other */
	MEASURE_THROUGHPUT, /* a batch of lifecycles, so many at once */
	MEASURE_IDLE, /* a sandbox that does nothing */
	MEASURE_CONCURRENT, /* one lifecycle of a batch */
};

extern const char *const measure_names[];

/* The profile that others are compared with, and the study's own before and after its agent's fix. */
#define STOCK_PROFILE "stock"
#define PAPER_PROFILE "paper"
#define HARDENED_PROFILE "hardened"
/* The ends between which single settings lie. */
#define NO_SETTING "none"
#define ALL_SETTINGS "all"

struct sample {
	char *run;
	enum measure measure;
	char *runtime, *profile;
	bool agent; /* the sandbox ran the agent's protocol */
	char *setting;
	int64_t round; /* from 1 */
	bool warmup; /* kept, and left out of every figure but the count of failures */
	int64_t concurrency;

	int64_t create_ns, exec_ns, destroy_ns;
	int64_t total_ns; /* of the lifecycle, of the batch, or of the time spent idle */
	int64_t completed, failed; /* a batch's lifecycles */
	int64_t memory_bytes, cpu_ns; /* an idle sandbox's working set, and the processor time that it took */
	char *failure; /* why there is no measurement; or NULL */
};

DECLARE_RECORD(sample);
