/* Hooks: the files of a workspace that the host later runs. Safety rule 5: only the names and types of real paths are
 * looked at. */
#pragma once

#include "model/profile.h"

/* Adds the hooks that a workspace in this folder has or could be given, as paths from the folder. If existing is not
 * NULL it gets those that are there, and the folders above them that are; a folder's name ends with a slash. */
void workspace_hooks(const char *folder, struct strings *hooks, struct strings *existing);
/* Is the folder that is mounted from source at target one? */
bool is_workspace(const char *source, const char *target);
/* Sets the hooks of each bind mount. project is the folder of the profile's file, and read has the other files that it
 * was made from. */
void find_mounted_hooks(struct profile *profile, const char *project, const struct strings *read);
