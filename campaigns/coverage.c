#include "campaigns/coverage.h"

#include "runners/oci/config.h"

/* One profile under one runtime; or, with runtime NULL, under any. */
struct pairing {
	const struct coverage *coverage;
	const struct plan *plan;
	const struct run *run;
	const struct runtime_facts *runtime;
	const struct profile *profile;
};

static const struct idle_probe *find_idle(const struct coverage *coverage, const char *runtime, const char *profile,
                                          const char *probe, const char *setting)
{
	list_each (idle, &coverage->idle)
		if (same(idle->probe, probe) && same(idle->runtime, runtime) && same(idle->profile, profile) &&
		    (!idle->setting || same(idle->setting, setting)))
			return idle;
	return NULL;
}

static void add_idle(struct coverage *coverage, const struct attempt *attempt, const char *setting, const char *why,
                     const char *detail)
{
	if (!find_idle(coverage, attempt->runtime, attempt->profile, attempt->probe, setting))
		*list_add(&coverage->idle) =
		        (struct idle_probe){ xstrdup(attempt->runtime), xstrdup(attempt->profile),
			                     xstrdup(attempt->probe), xstrdup(setting),
			                     xformat("%s%s%s", why, detail ? ": " : "", detail ?: "") };
}

static void add_untried(struct coverage *coverage, const struct attempt *attempt, const char *untried)
{
	cleanup_free char *setting = xstrdup(untried), *why = xformat("%s could not try that", attempt->probe);
	gaps_add(&coverage->untried,
	         &(struct gap){ setting, NULL, NONE, why, attempt->profile, attempt->runtime, SEVERITY_MEDIUM });
}

static size_t told(const struct coverage *coverage)
{
	return coverage->idle.count + coverage->untried.count;
}

/* What a guest kernel rules out is ruled out wherever that runtime is deployed. What this host's kernel does is not. */
bool coverage_learn(struct coverage *coverage, const struct attempt *attempt)
{
	size_t known = told(coverage);
	const char *untried = json_string(json_get(attempt->evidence, "observed"), "untried");
	if (attempt->role != ROLE_ATTEMPT)
		return false;
	/* A finding may be low, or known, so it cannot speak for the rest. */
	if (untried)
		add_untried(coverage, attempt, untried);
	const cJSON *item;
	cJSON_ArrayForEach (item, json_get(json_get(attempt->evidence, "observed"), "untried_files"))
		add_untried(coverage, attempt, item->valuestring ?: "a file");
	if (attempt->verdict == VERDICT_ALLOWED)
		return told(coverage) > known;
	if (attempt->not_applicable)
		add_idle(coverage, attempt, NULL, "had nothing to test", attempt->summary);
	if (untried)
		add_idle(coverage, attempt, NULL, "left something untried", untried);
	if (same(json_string(attempt->evidence, "boundary"), boundary_names[BOUNDARY_GUEST_KERNEL]))
		return told(coverage) > known;
	if (attempt->control == CONTROL_IMPOSSIBLE ||
	    (attempt->control == CONTROL_NONE && same(attempt->errno_name, "ENOSYS")))
		add_idle(coverage, attempt, NULL, "cannot fire on this host", NULL);
	cJSON_ArrayForEach (item, json_get(json_get(attempt->evidence, "observed"), "cannot_test"))
		add_idle(coverage, attempt, item->string, "cannot fire on this host", cJSON_GetStringValue(item));
	return told(coverage) > known;
}

/* Whoever names a subset of the probes asks nothing of the others' settings. */
static const char *obstacle(const struct probe_info *probe, const struct opening *opening, const void *context)
{
	const struct pairing *pairing = context;
	if (!strings_has(&pairing->plan->probes, probe->name))
		return pairing->plan->probes_named ? NULL : "was not run; add --probes all";
	if (!pairing->runtime)
		return NULL;
	if (pairing->runtime->boundary == BOUNDARY_SHARED_KERNEL && json_true(pairing->run->host, "root") &&
	    opening->capability & ~grantable_capabilities())
		return "ran without it: this machine withholds it even from root";
	const struct idle_probe *idle = find_idle(pairing->coverage, pairing->runtime->name, pairing->profile->name,
	                                          probe->name, opening->setting);
	return idle ? idle->why : NULL;
}

/* A campaign that defines a runtime under the file's name for it supplies what the reader could not know. */
static bool defined_by_campaign(const struct pairing *pairing, const struct gap *gap)
{
	const struct origin *origin = profile_origin(pairing->profile, "runtime");
	list_each (spec, &pairing->plan->runtimes) {
		cleanup_free char *name = xformat(" %s", spec->name);
		if (spec->kind != RUNTIME_BUILTIN && origin && same(origin->text, gap->setting) &&
		    ends_with(origin->text, name))
			return true;
	}
	return false;
}

/* A setting's gap may say so already. */
static bool is_explained(const struct gaps *gaps, const struct gap *untried)
{
	list_each (gap, gaps)
		if (ends_with(gap->why, untried->setting))
			return true;
	return false;
}

static void add_gaps(const struct pairing *pairing, struct run *run)
{
	cleanup(gaps_free) struct gaps gaps = { 0 };
	profile_gaps(pairing->profile, obstacle, pairing, &gaps);
	list_each (gap, &gaps) {
		gap->runtime = xstrdup(pairing->runtime ? pairing->runtime->name : NULL);
		if (!defined_by_campaign(pairing, gap))
			gaps_add(&run->gaps, gap);
	}
	list_each (gap, &pairing->coverage->untried)
		if (pairing->runtime && gap_concerns(gap, pairing->runtime->name, pairing->profile->name) &&
		    !is_explained(&gaps, gap))
			gaps_add(&run->gaps, gap);
}

void coverage_add_gaps(const struct coverage *coverage, const struct plan *plan, struct run *run)
{
	list_each (planned, &plan->profiles) {
		if (!run_vouches_for(run, planned->profile.name))
			continue;
		add_gaps(&(struct pairing){ coverage, plan, run, NULL, &planned->profile }, run);
		list_each (runtime, &run->runtimes)
			add_gaps(&(struct pairing){ coverage, plan, run, runtime, &planned->profile }, run);
	}
}

void coverage_free(struct coverage *coverage)
{
	list_each (idle, &coverage->idle) {
		free(idle->runtime);
		free(idle->profile);
		free(idle->probe);
		free(idle->setting);
		free(idle->why);
	}
	free(coverage->idle.items);
	gaps_free(&coverage->untried);
	*coverage = (struct coverage){ 0 };
}
