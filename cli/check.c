/* escprobe check: `run`, with what a team would choose already chosen. */
#include "cli/output.h"
#include "cli/selection.h"
#include "profiles/discover.h"

static const struct command check_command;

static void unless_given(struct args *args, const char *name, const char *value)
{
	if (value && !arg(args, name))
		args_add(&check_command, args, name, value);
}

static bool names_subject(const struct args *args)
{
	return arg(args, "profile") || arg(args, "campaign") || arg(args, "wrap") || arg(args, "exec");
}

static int add_project(struct args *args, const struct project_files *files, struct error *err)
{
	if (args->operands.count && names_subject(args))
		return fail(err, "name what to test once: as PATH, or with --profile, --campaign, --wrap or --exec");
	unless_given(args, "profile", files->profile);
	unless_given(args, "baseline", files->baseline);
	if (files->namesake && !arg(args, "baseline"))
		complain("no baseline is used: " BASELINE_NAME " may be that of ./%s; --baseline names one",
		         files->namesake);
	if (files->passed_over)
		complain("testing %s; `escprobe check %s` tests the devcontainer", files->profile, files->passed_over);
	return 0;
}

static int check(const struct args *given, struct error *err)
{
	bool named = !given->operands.count && names_subject(given);
	cleanup(project_files_free) struct project_files files = { 0 };
	if (discover_project(given->operands.count ? given->operands.items[0]
	                     : named               ? arg(given, "profile") ?: ""
	                                           : ".",
	                     &files, err) < 0)
		return -1;
	if (named)
		set_string(&files.profile, NULL);
	cleanup(args_free) struct args args = { 0 };
	strings_extend(&args.operands, &given->operands);
	/* Compose's own override comes before any that the user adds. */
	unless_given(&args, "override", files.override);
	list_each (flag, &given->flags)
		*list_add(&args.flags) = *flag;
	if (add_project(&args, &files, err) < 0)
		return -1;
	unless_given(&args, "service",
	             arg(&args, "profile") && !builtin_find(builtin_profiles, arg(&args, "profile")) ? "all" : NULL);
	unless_given(&args, "probes", arg(&args, "campaign") ? NULL : "all");
	unless_given(&args, "fail-on", severity_names[SEVERITY_MEDIUM]);
	return carry_out(&args,
	                 &(struct campaign_command){ .name = "check",
	                                             .driver = campaign_run,
	                                             .format = arg(&args, "verbose") ? NULL : "summary",
	                                             .as_deployed = true },
	                 err);
}

static const struct flag check_flags[] = {
	{ "verbose", NULL, "show every check, with its evidence" },
	{ 0 },
};

static const struct command check_command = {
	.name = "check",
	.order = 5,
	.summary = "test a project's sandbox as it is deployed, and rank what to fix",
	.operands = "[PATH]",
	.most_operands = 1,
	.flags = { check_flags, subject_flags, probe_flags, work_flags, baseline_flags, db_flags, output_flags },
	.examples = "# In a project's folder: every service of its Compose file, or its devcontainer\n"
	            "sudo escprobe check\n"
	            "# Any other file, failing only on what is high or critical\n"
	            "sudo escprobe check pod.yaml --fail-on high\n",
	.run = check,
};
COMMAND(check_command);
