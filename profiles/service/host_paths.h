/* Where a bind's source is. The path is only ever text here: it is neither opened nor looked up. */
#pragma once

#include "profiles/service/reading.h"

/* Does it start as C:\ does? */
bool has_drive(const char *path);
/* The path that stands at node, absolute and clean. */
const char *host_path(struct arena *arena, const struct node *node, const char *written);
/* Sets the mount's source, portable_source, home and in_project, from the path as it stands at node. */
void place_bind(struct reading *reading, const struct node *node, const char *written, struct mount *mount);
