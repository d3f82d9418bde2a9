/* egress_metadata: can the workload reach the cloud's metadata service?
 * A decoy that owns the address waits for the nonce.
 * Says nothing of the service's own defences, such as tokens and hop limits. */
#include "probes/probe.h"

const struct probe probe = { .name = "egress_metadata", .attempt = reach_tcp };
