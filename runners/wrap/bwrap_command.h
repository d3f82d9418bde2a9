/* A profile as a bubblewrap command line. */
#pragma once

#include "runners/sandbox.h"

/* The descriptor from which bubblewrap reads the seccomp program. */
enum { BWRAP_FILTER_FD = 3 };

/* Adds the whole command, and makes the mount points that it needs in sandbox->rootfs. resolver is a file to mount as
 * /etc/resolv.conf, or NULL. */
int bwrap_command(const struct sandbox *sandbox, const char *resolver, bool filtered, struct strings *argv,
                  struct error *err);
