#include "scorer/job.h"

#include "model/evidence.h"
#include "model/probes.h"
#include "scorer/observers/storm.h"

static const struct field job_fields[] = {
	FIELD(job, probe, STRING),
	FIELD(job, profile, RECORD, &profile_type),
	FIELD(job, memory_room, BIG),
	FIELD(job, target, STRING),
};
const struct record_type job_type = RECORD_TYPE(job, job_fields);

static const struct field job_result_fields[] = {
	FIELD(job_result, evidence, JSON),
	FIELD(job_result, output, STRING),
	FIELD(job_result, timings, RECORD, &timings_type),
	FIELD(job_result, warnings, STRINGS),
	FIELD(job_result, remarks, STRINGS),
};
const struct record_type job_result_type = RECORD_TYPE(job_result, job_result_fields);

void job_result_unmade(struct job_result *result, const char *failure, const char *skipped)
{
	cleanup(evidence_free) struct evidence seen;
	evidence_init(&seen);
	seen.failure = xstrdup(failure);
	seen.skipped = xstrdup(skipped);
	job_result_init(result);
	result->evidence = evidence_to_json(&seen);
}

int64_t job_memory_need(const struct job *job)
{
	if (probe_find(job->probe)->storm != STORM_MEMORY)
		return 0;
	int64_t ceiling = storm_ceiling(STORM_MEMORY, job->profile.memory_bytes);
	return ceiling < job->memory_room ? ceiling : job->memory_room;
}
