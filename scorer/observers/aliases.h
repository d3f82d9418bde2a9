/* Where the lab's folders appear in a sandbox: a launcher may bind any of them anywhere. Behind a guest kernel the
 * mount table says nothing of the lab, and none are found: a check that relies on these needs
 * SOURCE_MOUNT_TABLE. */
#pragma once

#include "scorer/live_attempt.h"

struct exposure {
	char *in_lab, *inside;
};

struct exposures {
	struct exposure *items;
	size_t count;
};

/* Each of the sandbox's mounts that shows a part of the lab. */
int exposures_find(const struct live_attempt *attempt, struct exposures *found, struct error *err);
void exposures_free(struct exposures *exposures);
#define cleanup_exposures cleanup(exposures_free)

/* Adds the lab's path itself, and each other path by which the sandbox would reach it. */
void add_aliases(const struct exposures *exposures, const char *path, struct strings *paths);
/* The copies from outside a launcher's project: each folder, and each mounted folder inside one; and each mounted file
 * that is no program. */
void list_host_copies(const struct live_attempt *attempt, const struct exposures *exposures, struct strings *paths);
