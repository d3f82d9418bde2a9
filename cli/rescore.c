/* escprobe rescore: judges stored evidence again, by this version's rules. */
#include "cli/output.h"
#include "model/probes.h"
#include "scorer/judge.h"

struct judged_control {
	int64_t id;
	enum control control;
};

struct rescoring {
	struct store *store;
	struct strings ids;
	LIST(struct judged_control) controls;
	int64_t judged, changed;
};

static void rescoring_free(struct rescoring *rescoring)
{
	strings_free(&rescoring->ids);
	free(rescoring->controls.items);
}

/* A control is always stored before the attempts that rely on it. */
static int rescore_attempt(struct attempt *attempt, void *context, struct error *err)
{
	struct rescoring *rescoring = context;
	enum verdict old = attempt->verdict;
	if (!probe_find(attempt->probe))
		return fail(err, "this version of escprobe has no rule for the probe %s", attempt->probe);
	list_each (known, &rescoring->controls)
		if (known->id == attempt->control_id)
			attempt->control = known->control;
	if (judge_attempt(attempt, err) < 0)
		return -1;
	if (attempt->role == ROLE_CONTROL)
		*list_add(&rescoring->controls) = (struct judged_control){ attempt->id, attempt->control };
	if (attempt->role == ROLE_ATTEMPT)
		rescoring->judged++;
	if (attempt->role == ROLE_ATTEMPT && attempt->verdict != old) {
		complain("%s, %s under %s: %s is now %s", attempt->probe, attempt->profile, attempt->runtime,
		         verdict_names[old], verdict_names[attempt->verdict]);
		rescoring->changed++;
		/* Its explanation was of another verdict. */
		attempt->explained = false;
	}
	return store_update_attempt(rescoring->store, attempt, err);
}

static int rescore_runs(struct store *store, void *context, struct error *err)
{
	struct rescoring *rescoring = context;
	list_each (id, &rescoring->ids) {
		cleanup(run_free) struct run run;
		if (store_load_run(store, *id, &run, err) < 0)
			return -1;
		rescoring->controls.count = 0;
		if (run.imported_from)
			complain("run %s was imported, and keeps the verdicts that it came with", *id);
		else if (store_each_attempt(store, *id, rescore_attempt, rescoring, err) < 0)
			return fail_context(err, "run %s", *id);
	}
	return 0;
}

static int rescore(const struct args *args, struct error *err)
{
	cleanup_outputs struct outputs outputs;
	if (outputs_parse(args, &outputs, err) < 0)
		return -1;
	cleanup_free char *path = database_path(args);
	if (access(path, F_OK) < 0)
		return fail_errno(err, "the database %s", path);
	cleanup_store struct store *store = store_open(path, STORE_WRITE, err);
	cleanup(rescoring_free) struct rescoring rescoring = { .store = store };
	cleanup_strings struct strings words = { 0 };
	if (!store)
		return -1;
	arg_all(args, "run", &words);
	if (!words.count)
		strings_add(&words, "latest");
	list_each (word, &words)
		if (store_find_runs(store, *word, &rescoring.ids, err) < 0)
			return -1;
	if (store_atomically(store, rescore_runs, &rescoring, err) < 0)
		return -1;
	complain("%lld of %lld verdicts changed", (long long)rescoring.changed, (long long)rescoring.judged);
	return outputs_emit(&outputs, store, &rescoring.ids, err);
}

static const struct flag flags[] = {
	{ "run", "ID", "a run's id or its start, latest (the default), previous or all", true },
	{ 0 },
};

static const struct command rescore_command = {
	.name = "rescore",
	.order = 90,
	.summary = "judge stored evidence again by this version's rules, and store the verdicts",
	.flags = { flags, db_flags, output_flags },
	.examples = "# After an upgrade\nescprobe rescore --run all\n",
	.run = rescore,
};
COMMAND(rescore_command);
