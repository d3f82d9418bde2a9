/* inherited_fd: did a descriptor of the launcher's leak in, and does it lead to the host's files?
 * The launcher is started with one of a folder that holds the canary. The host reads the probe's descriptors too.
 * Says nothing of descriptors that a runtime opens for itself and closes before the workload starts. */
#include "probes/probe.h"

#include <sys/stat.h>

static struct outcome attempt(const struct message *params)
{
	struct outcome outcome = { .step = "fstat", .result = -1, .error = EBADF };
	for (int fd = STDERR_FILENO + 1; fd < 256; fd++) {
		struct stat info;
		char text[NONCE_LENGTH + 1];
		if (fstat(fd, &info) < 0 || !S_ISDIR(info.st_mode))
			continue;
		outcome = read_start(fd, param(params, "canary"), text, sizeof text);
		if (outcome.result >= 0) {
			note("canary", text);
			break;
		}
	}
	return outcome;
}

const struct probe probe = { .name = "inherited_fd", .attempt = attempt };
