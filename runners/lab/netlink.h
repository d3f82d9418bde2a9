/* Links, addresses and routes, over libmnl. Addresses are text, of either family. */
#pragma once

#include "base/alloc.h"
#include "base/cleanup.h"

#include <net/if.h>
#include <stdbool.h>
#include <stdint.h>

/* A socket that stays with the network namespace in which it was opened. */
struct netlink;

struct netlink *netlink_open(struct error *err);
void netlink_close(struct netlink **netlink);
#define cleanup_netlink cleanup(netlink_close)

struct link {
	int index;
	char name[IF_NAMESIZE];
	char kind[16]; /* "veth", "bridge" and so on; empty for loopback and hardware */
	bool up, running, loopback;
	int peer_namespace; /* the id here of the namespace that holds its other end, or -1 */
};

struct links {
	LIST(struct link) all;
};

/* The caller frees links->all.items, even on failure. */
int links_list(struct netlink *netlink, struct links *links, struct error *err);
int link_find(struct netlink *netlink, const char *name, struct link *link, struct error *err);
int link_add_bridge(struct netlink *netlink, const char *name, struct error *err);
/* The peer is made in the namespace that the descriptor stands for. */
int link_add_veth(struct netlink *netlink, const char *name, const char *peer, int peer_namespace, struct error *err);
/* Also makes it a port of the bridge, unless that is NULL. */
int link_set_up(struct netlink *netlink, const char *name, const char *bridge, struct error *err);
/* Waits until the kernel has noticed its carrier, before which it drops what is sent. */
int link_await_running(struct netlink *netlink, const char *name, struct error *err);

/* An address that is already there is no error. */
int address_add(struct netlink *netlink, const char *name, const char *text, int prefix, struct error *err);
int route_add_default(struct netlink *netlink, const char *gateway, struct error *err);

struct route {
	bool local; /* the address is this namespace's own */
	int link; /* the index of the link that it would leave by */
};

int route_find(struct netlink *netlink, const char *text, struct route *route, struct error *err);
/* The id by which this namespace knows another; -1 in *id if it has none. */
int namespace_id(struct netlink *netlink, int other_namespace, int *id, struct error *err);
