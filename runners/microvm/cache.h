/* Where snapshots are kept between runs. Each is one file that appears whole, so runs side by side need no lock but
 * the shared one that says that a file is in use. */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define CACHE_BYTES (INT64_C(512) << 20)

/* $XDG_CACHE_HOME/escprobe, or its default; NULL if there is no home. The caller frees it. */
char *cache_home(void);
/* Makes the folder of snapshots and returns its path, which the caller frees. Fails if another user could write it. */
char *cache_folder(struct error *err);
/* Opens an entry and marks it as just used. No run removes it while the descriptor is open. */
int cache_hold(const char *path, struct error *err);
/* Stores a copy of the file as the entry, in place of any that is there, and holds it. */
int cache_store(const char *path, int source, struct error *err);
/* Removes the entries used longest ago, but none that is held, until the rest fit. */
void cache_prune(const char *folder, int64_t most_bytes);
