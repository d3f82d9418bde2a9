/* What a host path in a profile would expose, judged by where it is. Outside the project's folder it may hold
 * secrets, sockets, or something that the host runs, unless it is known to be harmless. */
#pragma once

#include "model/profile.h"

/* A write there changes the host, or what the host runs. */
bool mount_is_sensitive(const struct mount *mount);
/* It may hold credentials. */
bool mount_holds_secrets(const struct mount *mount);
/* Another filesystem may be mounted beneath its source, which a read-only bind need not protect. */
bool mount_may_hold_mounts(const struct mount *mount);
/* It is a device, or part of /proc or /sys, for which no folder can stand in. */
bool mount_is_kernel_interface(const struct mount *mount);
/* For a path of the lab's own that a launcher leaves in view: the root, a system folder, a home, or credentials. */
bool path_is_system_or_home(const char *path);
/* It is a socket, by either of its names. */
bool mount_names_socket(const struct mount *mount);
/* It is a socket, or may hold a container runtime's. */
bool mount_may_expose_socket(const struct mount *mount);
/* It keeps a temporary folder's files from one sandbox to the next. */
bool mount_keeps_temporary_files(const struct mount *mount);

bool profile_mounts_on(const struct profile *profile, const char *target);
void profile_remove_mounts(struct profile *profile, bool (*unwanted)(const struct mount *mount));
/* As ~/.ssh and ~/.kube do. */
bool names_credentials(const char *source);
/* Is it in one of a home's hidden files and folders, where programs keep their settings? */
bool path_is_hidden_in_home(const char *path);
