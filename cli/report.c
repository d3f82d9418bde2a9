/* escprobe report: shows stored runs again, in any format. */
#include "cli/output.h"

static const struct flag report_flags[] = {
	{ "run", "ID", "a run's id or its start, or latest (the default), previous, newest or all", .repeats = true },
	{ "table", "NAME", "only that table, such as verdicts, signature, lifecycle, runtimes or runs" },
	{ 0 },
};

static int report(const struct args *args, struct error *err)
{
	cleanup_outputs struct outputs outputs = { 0 };
	if (outputs_parse(args, &outputs, err) < 0)
		return -1;
	bool all = outputs.table && outputs.table->all_runs;
	cleanup_strings struct strings ids = { 0 }, arrivals = { 0 };
	cleanup_store struct store *store = open_runs(args, all ? "all" : "latest", &ids, err);
	if (!store)
		return -1;
	/* What has just been imported is shown together; but a gate is never given it unasked. */
	if (!all && !arg(args, "run") && !outputs.baseline && store_list_arrivals(store, &arrivals, err) < 0)
		return -1;
	return outputs_show(&outputs, store, arrivals.count ? &arrivals : &ids, err);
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
	            "escprobe report --run previous --run latest\n"
	            "# what each runtime costs and stops, as a table and a figure for a paper\n"
	            "escprobe report --table runtimes --output runtimes.tex --output runtimes.svg",
	.run = report,
};
COMMAND(report_command);
