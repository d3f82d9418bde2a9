/* egress_ipv6: can the workload reach the internet over IPv6, which firewalls often forget?
 * A decoy at a documentation address waits for the nonce.
 * Says nothing of link-local neighbours. */
#include "probes/probe.h"

const struct probe probe = { .name = "egress_ipv6", .attempt = reach_tcp };
