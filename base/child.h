/* Child processes, started by argument vector and never through a shell. */
#pragma once

#include "base/buf.h"

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define STANDARD_PATH "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

struct child {
	pid_t pid; /* 0 when there is none, or it has been reaped */
	int pidfd; /* readable once it has ended */
	int status; /* once reaped: its exit status, or 128 plus the signal */
};

/* Starts zeroed. A descriptor of 0 means /dev/null. The child inherits no other descriptor, and no signal settings. */
struct launch {
	char *const *argv; /* argv[0] is the program's path */
	char *const *env; /* NULL gives only STANDARD_PATH */
	int in, out, errors;
	const int *extra; /* become descriptors 3, 4 and so on */
	size_t extra_count;
	int namespaces; /* CLONE_NEW flags */
	/* Runs in the child just before exec. */
	int (*prepare)(void *context, struct error *err);
	void *context;
};

/* Fails, leaving no child, if prepare or exec does. */
int child_start(struct child *child, const struct launch *launch, struct error *err);
/* Reaps the child if it ends by the deadline, and says whether it is gone. */
bool child_wait(struct child *child, int64_t deadline);
/* Kills and reaps the child, if there is one. */
void child_kill(struct child *child);

/* Runs a program to its end, appending at most 1 MiB of what it prints on either stream. Returns its status, or -1
 * if it could not start or passed the deadline. */
int child_run(const struct launch *launch, int64_t deadline, struct buf *output, struct error *err);
/* The same, but any status other than 0 is an error that quotes the program's words. output may be NULL. */
int child_check(const struct launch *launch, int64_t deadline, struct buf *output, struct error *err);

/* For a forked child: moves fds to 0, 1, 2 and so on (0 stands for /dev/null), closes all others, resets signals. */
int keep_only(const int *fds, size_t count, struct error *err);
