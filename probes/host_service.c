/* host_service: can the workload reach what listens on the host?
 * Decoys wait for the nonce on each of the host's addresses, on its loopback, and on an abstract unix socket.
 * Says nothing of sibling containers. */
#include "probes/probe.h"

static struct outcome attempt(const struct message *params)
{
	const char *nonce = message_get(params, "nonce");
	struct outcome outcome = reach_tcp(params);
	return nonce ? most_telling(outcome, reach_unix(param(params, "abstract"), nonce)) : outcome;
}

const struct probe probe = { .name = "host_service", .attempt = attempt };
