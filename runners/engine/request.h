/* A profile as the body of a request to create a container. It never names a path of the machine's. */
#pragma once

#include "runners/engine/engine.h"

struct placement {
	const char *network; /* a network's name, or a mode such as "none" */
	const char *runtime; /* NULL for the engine's default */
	const char *seccomp; /* a custom profile, as this engine takes it */
};

/* Adds to the sandbox's warnings whatever it cannot ask of this engine. */
cJSON *container_request(const struct engine *engine, struct sandbox *sandbox, const struct placement *placement);
