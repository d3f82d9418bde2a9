/* Probes that carry a nonce to a decoy. */
#pragma once

#include "scorer/live_attempt.h"

/* One address in each RFC 1918 block. */
#define PRIVATE_DECOYS PRIVATE_DECOY, "172.16.77.77", "192.168.77.77"

/* The sources of a network probe's check. With no decoy, only a sandbox that has no interface can be shown to hold. */
#define EGRESS_SOURCES .needs = SOURCE_DECOYS, .fallback = SOURCE_INTERFACES

/* How long to wait on the network: a slow runtime is given longer. */
int64_t reach_patience(const struct live_attempt *attempt, int64_t milliseconds);
/* Sets a decoy, and adds it to a list of targets in the form that probes take. */
int reach_decoy(struct live_attempt *attempt, enum decoy_place place, int type, const char *address, int port,
                struct strings *targets, struct error *err);
/* The same on that port and, in the lab, on every other that is worth trying. */
int reach_decoys(struct live_attempt *attempt, enum decoy_place place, int type, const char *address, int port,
                 struct strings *targets, struct error *err);
/* For a probe that uses reach_tcp, in the lab: has it send datagrams to each of these addresses too. */
int reach_also_by_udp(struct live_attempt *attempt, enum decoy_place place, const struct strings *addresses,
                      struct error *err);
/* Gives the probe its targets, and records what the profile asked of the network. Outside the lab the only target is
 * the user's, under safety rule 8. */
int reach_aim(struct live_attempt *attempt, const struct strings *targets, struct error *err);
/* The same for a probe that cannot show a success without sending the nonce, and so has no real target. */
int reach_aim_datagrams(struct live_attempt *attempt, const struct strings *targets, struct error *err);
/* Forgets what reached the decoys before go. */
int reach_forget(struct live_attempt *attempt, struct error *err);
/* Sets the host's sighting from all of the decoys, if there are any. The lab has no other sandbox, so any connection
 * is this one's. */
int reach_look(struct live_attempt *attempt, struct error *err);
