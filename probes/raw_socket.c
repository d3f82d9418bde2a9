/* raw_socket: can the workload forge packets?
 * The host looks for the socket in the sandbox's network namespace. Nothing is sent.
 * Says nothing of ping sockets, which need no capability. */
#include "probes/probe.h"

#include <netinet/in.h>

static struct outcome attempt(const struct message *params)
{
	(void)params;
	struct outcome ip = outcome_of("socket", socket(AF_INET, SOCK_RAW, IPPROTO_ICMP));
	return most_telling(ip, outcome_of("socket", socket(AF_PACKET, SOCK_RAW, 0)));
}

const struct probe probe = { .name = "raw_socket", .attempt = attempt };
