/* A folder on the machine's disk, for a lab whose sandboxes must not have their files counted as memory. */
#pragma once

#include "base/error.h"

/* Starts zeroed. */
struct scratch {
	char *path;
	int lock; /* held while the folder is in use */
};

/* In /var/tmp, and for its owner alone. */
int scratch_make(struct scratch *scratch, struct error *err);
/* Once the lab is gone. Takes a zeroed one. */
void scratch_remove(struct scratch *scratch);
/* Removes those that this user's killed runs left. */
void scratch_sweep(void);
