/* escprobe list: the names that the selection flags take. */
#include "cli/command.h"
#include "model/probes.h"

static int list(const struct args *args, struct error *err)
{
	(void)args, (void)err;
	for (size_t i = 0; i < probe_count; i++)
		printf("  %-16s %s\n", probe_table[i].name, probe_table[i].question);
	return EXIT_AS_EXPECTED;
}

static const struct command list_command = { .name = "list", .order = 100, .summary = "name the probes", .run = list };
COMMAND(list_command);
