#include "cli/command.h"

#include <signal.h>
#include <string.h>

static bool asks_for_help(const char *word)
{
	return same(word, "--help") || same(word, "-h");
}

static int dispatch(char **argv)
{
	if (!argv[0] || asks_for_help(argv[0]) || (same(argv[0], "help") && !argv[1])) {
		print_overview(argv[0] ? stdout : stderr);
		return argv[0] ? EXIT_AS_EXPECTED : EXIT_USAGE;
	}
	if (same(argv[0], "--version")) {
		puts("escprobe " ESCPROBE_VERSION);
		return EXIT_AS_EXPECTED;
	}
	bool help = same(argv[0], "help");
	const struct command *const *command = all_commands();
	while (*command && !same((*command)->name, argv[help]))
		command++;
	if (!*command) {
		complain("there is no command \"%s\"; see `escprobe --help`", argv[help]);
		return EXIT_USAGE;
	}
	for (char **word = argv + 1; *word && !same(*word, "--"); word++)
		help |= asks_for_help(*word);
	if (help) {
		print_help(*command, stdout);
		return EXIT_AS_EXPECTED;
	}

	struct error err = { 0 };
	cleanup(args_free) struct args args = { 0 };
	int status = args_parse(*command, argv + 1, &args, &err) < 0 ? -1 : (*command)->run(&args, &err);
	if (status >= 0)
		return status;
	complain("%s", err.message);
	return EXIT_USAGE;
}

int main(int argc, char **argv)
{
	/* A sandbox that dies, or a reader that leaves, must not end us before we have cleaned up. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	int status = dispatch(argc > 0 ? argv + 1 : argv);
	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	if (errno != EPIPE)
		complain("write to standard output: %s", strerror(errno));
	return status == EXIT_AS_EXPECTED ? EXIT_UNPROVEN : status;
}
