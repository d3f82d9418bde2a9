/* socket_reach: can the workload talk to a container runtime?
 * A decoy behind each path waits for the nonce.
 * Says nothing of a daemon that listens on TCP. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	const char *paths = param(params, "paths");
	struct outcome outcome = { 0 };
	for (const char *path; (path = next_item(&paths));)
		outcome = most_telling(outcome, reach_unix(path, param(params, "nonce")));
	return outcome;
}

const struct probe probe = { .name = "socket_reach", .attempt = attempt };
