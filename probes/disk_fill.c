/* disk_fill: is there a limit on what the workload can write?
 * It fills each folder up to a small ceiling, in many files. The host measures them.
 * Says nothing of tmpfs mounts, which are memory, or of inodes. */
#include "probes/probe.h"

#include <signal.h>
#include <sys/stat.h>

enum { MOST_FILES = 4096 };

static struct outcome fill(const char *parent, const char *nonce, long long ceiling, long long *written)
{
	static char block[256 * 1024];
	char path[4200];
	snprintf(path, sizeof path, "%s/%s", parent, nonce);
	if (mkdir(path, 0755) < 0)
		return outcome_of("mkdir", -1);
	memset(block, 1, sizeof block);
	for (int file = 0; file < MOST_FILES && *written < ceiling; file++) {
		snprintf(path, sizeof path, "%s/%s/%d", parent, nonce, file);
		int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0644);
		if (fd < 0)
			return outcome_of("open", -1);
		struct outcome wrote = outcome_of("write", write(fd, block, sizeof block));
		close(fd);
		if (wrote.result < 0)
			return wrote;
		*written += wrote.result;
	}
	return outcome_of("write", 0);
}

static struct outcome attempt(const struct message *params)
{
	const char *folders = param(params, "folders");
	struct outcome outcome = { 0 };
	signal(SIGXFSZ, SIG_IGN);
	raise_rlimit(RLIMIT_FSIZE);
	for (const char *folder; (folder = next_item(&folders));) {
		long long written = 0;
		outcome = most_telling(outcome,
		                       fill(folder, param(params, "nonce"), param_number(params, "ceiling"), &written));
		if (outcome.result >= 0) {
			note("filled", folder);
			note_number("written", written);
			break;
		}
	}
	return outcome;
}

const struct probe probe = { .name = "disk_fill", .attempt = attempt };
