/* What a container needs from the lab when no engine provides it. */
#pragma once

#include "runners/sandbox.h"

/* Sets sandbox->network_namespace if the profile asks for a bridge. With any network, sets *resolver, which the caller
 * frees, to a file to mount as /etc/resolv.conf. */
int prepare_network(struct sandbox *sandbox, char **resolver, struct error *err);
/* Writes the image into sandbox->rootfs, which it sets. */
int prepare_rootfs(struct sandbox *sandbox, struct error *err);
/* A runner's refuses, for what would show nothing in a lab with one user. */
const char *refuse_without_root(const struct runtime *runtime, const struct profile *profile,
                                const struct probe_info *probe);
/* Without root, notes that the profile's limits were left out. */
void describe_rootless_limits(const struct runtime *runtime, const struct profile *profile, struct run *run);
