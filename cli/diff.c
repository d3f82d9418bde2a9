/* escprobe diff: what changed between two runs. */
#include "cli/output.h"

static int diff(const struct args *args, struct error *err)
{
	cleanup_outputs struct outputs outputs = { 0 };
	if (outputs_parse(args, &outputs, err) < 0)
		return -1;
	cleanup_free char *path = database_path(args);
	cleanup_store struct store *store = store_open(path, STORE_READ, err);
	cleanup_strings struct strings old = { 0 }, new = { 0 };
	const struct strings *words = &args->operands;
	if (!store || store_find_runs(store, words->count > 0 ? words->items[0] : "previous", &old, err) < 0 ||
	    store_find_runs(store, words->count > 1 ? words->items[1] : "latest", &new, err) < 0)
		return -1;
	bool several = old.count > 1 || new.count > 1;
	if (several && (strings_has(words, "all") || strings_has(words, "newest")))
		return fail(err, "diff compares one run with another, so it cannot take \"all\"");
	outputs.baseline = xalloc(sizeof *outputs.baseline);
	outputs.only_changes = true;
	list_each (id, &old) {
		cleanup(matrix_free) struct matrix matrix = { 0 };
		if (matrix_load(store, *id, &matrix, err) < 0)
			return -1;
		baseline_add_run(outputs.baseline, &matrix);
	}
	return outputs_emit(&outputs, store, &new, err);
}

static const struct command diff_command = {
	.name = "diff",
	.order = 60,
	.summary = "compare two runs: their verdicts, profiles, runtimes and kernels",
	.operands = "[OLD [NEW]]",
	.most_operands = 2,
	.flags = { output_flags, db_flags },
	.examples = "# the last two runs; exits 1 if the later one is worse\n"
	            "escprobe diff\n"
	            "# a run, by the start of its id, against the latest\n"
	            "escprobe diff 20260314-09",
	.run = diff,
};
COMMAND(diff_command);
