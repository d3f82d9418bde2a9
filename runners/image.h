/* The image that every sandbox runs: the agent, the probes and a few empty folders, built into the program. */
#pragma once

#include "base/alloc.h"

#include <sys/types.h>

struct image_entry {
	const char *path; /* relative to the image's root; a folder comes before what it holds */
	mode_t mode; /* with S_IFDIR or S_IFREG */
	const char *bytes;
	size_t size;
	const char *probe; /* the only probe that needs it, or NULL */
};

/* Ends with a zeroed entry. Root owns everything. */
const struct image_entry *image_entries(void);
/* Writes the image into a folder that exists. Given a probe's name, it leaves the other probes out. */
int image_write(const char *folder, const char *probe, struct error *err);
