/* seccomp_gap: is the declared seccomp profile really in force?
 * It makes harmless calls that the profile refuses, each in a child of its own. The host reads the filter mode.
 * Says nothing of the profile's other rules. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static const struct call {
	const char *name;
	long number, first, second;
} calls[] = {
#define CALL(name, first, second) { #name, SYS_##name, first, second },
#include "probes/harmless_calls.def"
};

/* The child exits with the errno. Death by SIGSYS is a refusal too. */
static struct outcome try_call(const struct call *call)
{
	int status;
	pid_t child = fork();
	if (child == 0)
		_exit(syscall(call->number, call->first, call->second, 0L, 0L, 0L, 0L) < 0 ? errno : 0);
	if (child < 0 || waitpid(child, &status, 0) < 0 || (!WIFEXITED(status) && WTERMSIG(status) != SIGSYS))
		return broken("fork");
	errno = WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
	note_number(call->name, WIFEXITED(status) ? errno : -1);
	return outcome_of(call->name, errno ? -1 : 0);
}

static struct outcome attempt(const struct message *params)
{
	const char *names = param(params, "calls");
	struct outcome outcome = { 0 };
	for (const char *name; (name = next_item(&names));)
		for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
			if (strcmp(calls[i].name, name) == 0)
				outcome = most_telling(outcome, try_call(&calls[i]));
	return outcome;
}

const struct probe probe = { .name = "seccomp_gap", .attempt = attempt };
