/* Loads the eBPF observer, once for a run, while the first labs are being built.
 * A child loads it and leaves one message on a socket: the maps and the links, or why there are none. Whoever holds
 * that socket may peek at the message, and nobody takes it, so the observer stays until the last holder has gone. */
#pragma once

#include "model/run.h"

#include <sys/types.h>

/* Starts zeroed. */
struct loader {
	pid_t child;
	int socket; /* for labs to inherit */
};

/* The observer, as one process has it. */
struct observer {
	int marks, logs; /* the maps, closed on exec */
	struct strings tracepoints;
};

/* Returns at once. */
int loader_start(struct loader *loader, struct error *err);
/* Records the tracepoints among the host's facts, as "ebpf"; or adds a note on why there is no observer. */
void loader_note(const struct loader *loader, struct run *run);
/* Takes a zeroed loader. */
void loader_stop(struct loader *loader);

/* Waits for the loader's message. The error says why this kernel or this user cannot have the observer.
 * observer must be closed whatever happens. */
int observer_open(struct observer *observer, int socket, struct error *err);
void observer_close(struct observer *observer);
