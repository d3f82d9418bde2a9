#include "scorer/sources.h"

#include "runners/runner.h"
#include "scorer/observers/inner_cgroup.h"

/* A launcher, like a sandbox that is in use, mounts what it likes. Any other runner mounts what the profile declares.
 */
static bool mounts_as_declared(const struct runtime *runtime)
{
	return !runtime->in_use && !same(runtime->facts.kind, runtime_kind_names[RUNTIME_WRAPPER]);
}

static bool binds_host_paths(const struct profile *profile)
{
	list_each (mount, &profile->mounts)
		if (mount->kind == MOUNT_BIND)
			return true;
	return false;
}

static bool agent_reads_cgroup(struct live_attempt *attempt)
{
	struct cgroup_reading reading = { .events = NONE };
	if (attempt->seen.agent_only)
		inner_cgroup_read(attempt, &reading);
	return reading.events != NONE;
}

void survey_sources(struct live_attempt *attempt)
{
	const struct runtime *runtime = &attempt->lab->spec.runtime;
	const struct runner *runner = runner_of(runtime);
	const struct sandbox *sandbox = &attempt->sandbox;
	unsigned sources = SOURCE_AGENT | SOURCE_VIEW;
	if (!runtime->outside_lab)
		sources |= SOURCE_LAB | SOURCE_DECOYS | SOURCE_CANARIES;
	if (attempt->on_host.probe)
		sources |= SOURCE_HOST_PROC;
	if (attempt->on_host.probe || attempt->monitor)
		sources |= SOURCE_HOST_TASKS;
	/* In one that is in use, each check reads the sandbox's own table. */
	bool as_declared = mounts_as_declared(runtime) && !json_true(sandbox->facts, "added_host_paths");
	if (as_declared || runtime->in_use || (sources & SOURCE_HOST_PROC && sources & SOURCE_LAB))
		sources |= SOURCE_MOUNT_TABLE;
	if (json_string(attempt->seen.agent, "interfaces"))
		sources |= SOURCE_INTERFACES;
	if (sandbox->has_cgroup || (runner->amend_reading && sandbox->host_pid) || agent_reads_cgroup(attempt))
		sources |= SOURCE_CGROUP;
	if (runner->kept_log)
		sources |= SOURCE_ENGINE_LOG;
	if (sandbox->stray_fd)
		sources |= SOURCE_DESCRIPTOR;
	cJSON_Delete(attempt->seen.runner);
	attempt->seen.runner = cJSON_Duplicate(sandbox->facts, true);
	strings_free(&attempt->seen.sources);
	sources_to_names(sources, &attempt->seen.sources);
	if (!(sources & SOURCE_LAB) && as_declared)
		json_set(attempt->seen.observed, "host_mounts", cJSON_CreateBool(binds_host_paths(&attempt->profile)));
}

unsigned sources_lacking(const struct check *check, const struct evidence *seen)
{
	if (check->fallback && evidence_has(seen, check->fallback))
		return 0;
	unsigned needs = seen->agent_only && check->agent_only_needs ? check->agent_only_needs : check->needs;
	return needs & ~evidence_sources(seen);
}

void skip_without_sources(struct live_attempt *attempt, const struct check *check)
{
	unsigned lacking = sources_lacking(check, &attempt->seen) & ~(unsigned)SOURCE_MOUNT_TABLE;
	const char *moot = lacking && check->not_applicable ? check->not_applicable(&attempt->seen) : NULL;
	if (lacking)
		attempt_skip(attempt, moot, "%s%s%s", source_missing(lacking), moot ? ", and " : "", moot ? moot : "");
}

void drop_unfounded_sightings(const struct check *check, struct evidence *seen)
{
	struct sighting *const sightings[] = { &seen->host, &seen->inside };
	for (size_t i = 0; i < countof(sightings); i++) {
		if (sightings[i]->sight != SIGHT_ABSENT || !sources_lacking(check, seen))
			continue;
		sightings[i]->sight = SIGHT_NOT_LOOKED;
		set_string(&sightings[i]->detail, NULL);
	}
}

const char *without_host_mounts(const struct evidence *seen)
{
	return cJSON_IsFalse(json_get(seen->observed, "host_mounts"))
	               ? "the profile gives the sandbox nothing of the host's"
	               : NULL;
}
