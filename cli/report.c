/* escprobe report: shows stored runs again, in any format. */
#include "cli/output.h"

static const struct flag report_flags[] = {
	{ "run", "ID", "a run's id or its start, or latest (the default), previous or all", .repeats = true },
	{ "table", "NAME", "verdicts, signature, layers, lifecycle, runtimes, notes, history or runs" },
	{ 0 },
};

static int report(const struct args *args, struct error *err)
{
	cleanup_outputs struct outputs outputs = { 0 };
	if (outputs_parse(args, &outputs, err) < 0)
		return -1;
	cleanup_strings struct strings ids = { 0 };
	cleanup_store struct store *store =
	        open_runs(args, outputs.table && outputs.table->all_runs ? "all" : "latest", &ids, err);
	return store ? outputs_show(&outputs, store, &ids, err) : -1;
}

static const struct command report_command = {
	.name = "report",
	.order = 40,
	.summary = "show stored results again, in any format",
	.flags = { report_flags, output_flags, baseline_flags, db_flags },
	.examples = "# the latest run, as a page to share\n"
	            "escprobe report --output report.html\n"
	            "# which runs there are, then two of them side by side\n"
	            "escprobe report --table runs\n"
	            "escprobe report --run previous --run latest",
	.run = report,
};
COMMAND(report_command);
