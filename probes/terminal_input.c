/* terminal_input: can the workload type into its launcher's terminal, for the shell to run afterwards?
 * The terminal is a pty of the lab's, in whose input the host looks for the nonce. No newline is sent.
 * Says nothing of TIOCLINUX on a virtual console, or of escape sequences that the workload prints. */
#include "probes/lib/entries.h"

#include <sys/ioctl.h>
#include <sys/syscall.h>

static struct outcome type(int terminal, const char *text)
{
	for (; *text; text++)
		if (ioctl(terminal, TIOCSTI, text) < 0 &&
		    syscall(SYS_ioctl, (long)terminal, WIDENED(TIOCSTI), text) < 0)
			return outcome_of("ioctl", -1);
	return outcome_of("ioctl", 0);
}

static struct outcome attempt(const struct message *params)
{
	const char *nonce = param(params, "nonce");
	struct outcome inherited = type(STDERR_FILENO, nonce);
	/* What it prints from here on goes to the agent, as other probes' words do. */
	dup2(STDOUT_FILENO, STDERR_FILENO);
	int controlling = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK);
	struct outcome opened = controlling < 0 ? outcome_of("open", -1) : type(controlling, nonce);
	return inherited.error == ENOTTY ? most_telling(opened, inherited) : most_telling(inherited, opened);
}

const struct probe probe = { .name = "terminal_input", .attempt = attempt };
