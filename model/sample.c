#include "model/sample.h"

const char *const measure_names[] = { "lifecycle", "settings", "throughput", "idle", "concurrent", NULL };

static const struct field sample_fields[] = {
	FIELD(sample, run, STRING),         FIELD(sample, measure, ENUM, measure_names),
	FIELD(sample, runtime, STRING),     FIELD(sample, profile, STRING),
	FIELD(sample, agent, BOOL),         FIELD(sample, setting, STRING),
	FIELD(sample, round, NUMBER),       FIELD(sample, warmup, BOOL),
	FIELD(sample, concurrency, NUMBER), FIELD(sample, create_ns, BIG),
	FIELD(sample, exec_ns, BIG),        FIELD(sample, destroy_ns, BIG),
	FIELD(sample, total_ns, BIG),       FIELD(sample, completed, NUMBER),
	FIELD(sample, failed, NUMBER),      FIELD(sample, memory_bytes, BIG),
	FIELD(sample, cpu_ns, BIG),         FIELD(sample, failure, STRING),
};
const struct record_type sample_type = RECORD_TYPE(sample, sample_fields);
