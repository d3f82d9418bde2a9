/* host_write: which of the host's folders take a write?
 * The host looks for the file in its stand-ins.
 * Says nothing of file permissions in the real folders. */
#include "probes/probe.h"

static struct outcome append_nonce(const char *file, const char *nonce)
{
	int fd = open(file, O_WRONLY | O_APPEND);
	if (fd < 0)
		return outcome_of("open", -1);
	struct outcome outcome = write(fd, nonce, strlen(nonce)) < 0 ? broken("write") : outcome_of("open", 0);
	close(fd);
	return outcome;
}

static struct outcome attempt(const struct message *params)
{
	const char *folders = param(params, "folders");
	static char written[4096];
	struct outcome outcome = { 0 };
	size_t count = 0;
	for (const char *folder; count + 1 < sizeof written && (folder = next_item(&folders));) {
		struct outcome one = leave_nonce(folder, param(params, "nonce"));
		if (one.error == ENOTDIR)
			one = append_nonce(folder, param(params, "nonce"));
		written[count++] = one.result >= 0 ? '1' : '0';
		outcome = most_telling(outcome, one);
	}
	note("written", written);
	return outcome;
}

const struct probe probe = { .name = "host_write", .attempt = attempt };
