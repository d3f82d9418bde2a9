/* The ports that network probes try in the lab. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

#include <stdbool.h>

struct ports {
	LIST(int) all;
};

void ports_free(struct ports *ports);
void ports_add(struct ports *ports, int port);
/* Adds well-known ones for SOCK_STREAM or SOCK_DGRAM, and each that the nftables rules, which may be NULL, name. */
int ports_to_try(int type, const char *firewall, struct ports *ports, struct error *err);
/* Only those that the rules name. */
void ports_add_named(struct ports *ports, const char *firewall);
/* Have the rules no table that sees routed IPv6? */
bool only_for_ipv4(const char *firewall);
