/* --help, from the subcommands' descriptions. */
#include "cli/command.h"

void print_overview(FILE *out)
{
	fputs("escprobe checks that a sandbox enforces what you believe it does.\n\n"
	      "Usage: escprobe COMMAND [FLAGS]\n\nCommands:\n",
	      out);
	for (const struct command *const *command = all_commands(); *command; command++)
		if ((*command)->order)
			fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
	fputs("\nExit status:\n"
	      "  0  all as expected\n"
	      "  1  something is allowed that should hold, or got worse than the baseline\n"
	      "  2  bad usage or input; nothing was started or stored\n"
	      "  3  no finding, but something could not be tested or proven\n\n"
	      "`escprobe COMMAND --help` has its flags and examples; `escprobe --version` prints the version.\n",
	      out);
}

void print_help(const struct command *command, FILE *out)
{
	fprintf(out, "escprobe %s: %s\n\nUsage: escprobe %s%s%s%s\n%s", command->name, command->summary, command->name,
	        command->operands ? " " : "", command->operands ? command->operands : "",
	        command->flags[0] ? " [FLAGS]" : "", command->flags[0] ? "\nFlags:\n" : "");
	for (const struct flag *const *group = command->flags; *group; group++) {
		for (const struct flag *flag = *group; flag->name; flag++) {
			cleanup_free char *form = xformat("--%s %s%s", flag->name, flag->value ? flag->value : "",
			                                  flag->repeats ? "..." : "");
			fprintf(out, "  %-31s %s\n", form, flag->help);
		}
	}
	cleanup_strings struct strings lines = { 0 };
	strings_split(&lines, command->examples ? command->examples : "", "\n");
	if (lines.count)
		fputs("\nExamples:\n", out);
	list_each (line, &lines)
		fprintf(out, "  %s\n", *line);
}
