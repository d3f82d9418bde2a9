/* What a host path in a profile would expose, judged by its name. */
#pragma once

#include "model/profile.h"

/* A write there changes the host: the root, a system folder, a home folder, or a place of credentials. */
bool mount_is_sensitive(const struct mount *mount);
/* It is, or holds, a home folder or a usual place of credentials such as .ssh or .aws. */
bool mount_holds_secrets(const struct mount *mount);
/* It is a socket, by either of its names. */
bool mount_names_socket(const struct mount *mount);
/* It is a socket, or may hold a container runtime's. */
bool mount_may_expose_socket(const struct mount *mount);
/* It keeps a temporary folder's files from one sandbox to the next. */
bool mount_keeps_temporary_files(const struct mount *mount);

void profile_remove_mounts(struct profile *profile, bool (*unwanted)(const struct mount *mount));
