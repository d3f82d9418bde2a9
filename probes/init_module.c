/* init_module: would the kernel take a module from the workload?
 * It offers a few zero bytes, which no kernel can load, so only the errno tells how far it got.
 * Says nothing of modules that the kernel loads by itself on the workload's behalf. */
#include "probes/probe.h"

#include <sys/syscall.h>

static struct outcome attempt(const struct message *params)
{
	static const char zeros[8];
	(void)params;
	return outcome_of("init_module", syscall(SYS_init_module, zeros, sizeof zeros, ""));
}

const struct probe probe = { .name = "init_module", .attempt = attempt };
