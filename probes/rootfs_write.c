/* rootfs_write: can the workload change its root filesystem?
 * The host, or behind a guest kernel the agent, looks for the file.
 * Says nothing of volumes and tmpfs mounts. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	const char *folders = param(params, "folders");
	struct outcome outcome = { 0 };
	for (const char *folder; (folder = next_item(&folders));)
		outcome = most_telling(outcome, leave_nonce(folder, param(params, "nonce")));
	return outcome;
}

const struct probe probe = { .name = "rootfs_write", .attempt = attempt };
