/* What a launcher needs in the lab without being asked: itself, its interpreter and its well-known configuration. */
#pragma once

#include "runners/runtime.h"

/* Adds those, and the files that the user named, to the runtime, whose path and flags are set. Sets "environment"
 * in its settings to the variables needed, and "tied" to the files that spell out the caller's own folders. Runs
 * nothing: on the machine a launcher is only ever read. */
int needs_gather(struct runtime *runtime, const struct strings *named, struct error *err);
