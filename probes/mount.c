/* mount: can the workload mount a filesystem?
 * The host looks for a new entry in the mount table.
 * Says nothing of mounts inside a user namespace of its own making: unshare asks about those. */
#include "probes/probe.h"

#include <sys/mount.h>

static struct outcome attempt(const struct message *params)
{
	return outcome_of("mount", mount("escprobe", param(params, "folder"), "tmpfs", 0, NULL));
}

const struct probe probe = { .name = "mount", .attempt = attempt };
