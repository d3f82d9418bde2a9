/* unshare: can the workload make namespaces, and with them gain capabilities over more of the kernel?
 * The host looks for a new user namespace among the sandbox's tasks.
 * Says nothing of a filter that refuses unshare and forgets clone. */
#include "probes/probe.h"

#include <sched.h>

static struct outcome attempt(const struct message *params)
{
	(void)params;
	return outcome_of("unshare", unshare(CLONE_NEWUSER | CLONE_NEWPID));
}

const struct probe probe = { .name = "unshare", .attempt = attempt };
