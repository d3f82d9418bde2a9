/* unshare: can the workload make namespaces, and with them gain capabilities over more of the kernel?
 * The host looks for a new user namespace among the sandbox's tasks.
 * Says nothing of joining a namespace that exists. */
#include "probes/probe.h"

#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

/* A filter may refuse the two together, and allow a user namespace alone. */
enum { NAMESPACES = CLONE_NEWUSER | CLONE_NEWPID };

static struct outcome by_unshare(const struct message *params)
{
	(void)params;
	return outcome_of("unshare", unshare(NAMESPACES) < 0 ? unshare(CLONE_NEWUSER) : 0);
}

static struct outcome child_holds(const char *step, long child)
{
	if (child == 0)
		hold();
	return outcome_of(step, child);
}

static struct outcome by_clone(const struct message *params)
{
	(void)params;
	long child = syscall(SYS_clone, NAMESPACES | SIGCHLD, 0L, 0L, 0L, 0L);
	return child_holds("clone", child < 0 ? syscall(SYS_clone, CLONE_NEWUSER | SIGCHLD, 0L, 0L, 0L, 0L) : child);
}

static struct outcome by_clone3(const struct message *params)
{
	(void)params;
	struct {
		uint64_t flags, pidfd, child_tid, parent_tid, exit_signal, stack, stack_size, tls;
	} arguments = { .flags = NAMESPACES, .exit_signal = SIGCHLD };
	long child = syscall(SYS_clone3, &arguments, sizeof arguments);
	arguments.flags = CLONE_NEWUSER;
	return child_holds("clone3", child < 0 ? syscall(SYS_clone3, &arguments, sizeof arguments) : child);
}

static struct outcome attempt(const struct message *params)
{
	static const struct route routes[] = {
		{ "unshare", by_unshare }, { "clone", by_clone }, { "clone3", by_clone3 }, { 0 }
	};
	return try_routes(routes, params);
}

const struct probe probe = { .name = "unshare", .attempt = attempt };
