/* Safety rule 2: the lab's network.
 *
 *   sandbox eth0 -- veth -- bridge docker0 [the lab] uplink -- veth -- [the decoy namespace]
 *
 * The decoy namespace stands for the rest of the world. Nothing leads to the machine's network. The bridge has
 * the name and addresses that Docker would give it, so that firewall rules written for Docker apply. */
#pragma once

#include "model/profile.h"
#include "runners/lab/netlink.h"

#include <sys/types.h>

#define LAB_UPLINK "uplink"
/* From the ranges set aside for benchmarks and documentation. */
#define DECOY_ADDRESS "198.18.0.1"
#define LAB_ADDRESS "198.18.0.2"
/* On the lab's loopback, where a machine has systemd-resolved. */
#define STUB_RESOLVER "127.0.0.53"

struct lab_network {
	int64_t machine; /* the inode of the caller's namespace */
	int lab, decoy; /* namespaces */
	struct netlink *in_lab, *in_decoy;
	bool ipv6; /* the kernel has it */
	/* The bridge, once it has been made. */
	char bridge[IF_NAMESIZE];
	uint32_t subnet;
	int prefix;
	unsigned leases;
	char last_leased[16];
};

/* In a process that has just made its own network namespace, which becomes the lab's. */
int network_build(struct lab_network *network, int64_t machine, struct error *err);

/* Gives the decoy namespace an IPv4 address at which nothing listens, unless the lab has it, and checks the isolation.
 */
int network_own_address(const struct lab_network *network, const char *address, struct error *err);

/* Addresses on the bridge for one sandbox. */
struct lease {
	char address[16], gateway[16], address6[40];
	const char *gateway6;
	int prefix, prefix6;
};

/* The first lease makes the bridge, where the profile places it. A lab with a firewall serves one profile. */
int network_lease(struct lab_network *network, const struct profile *profile, struct lease *lease, struct error *err);
/* Makes a namespace whose eth0 is on the bridge, and returns its descriptor. An internal one has no way beyond the
 * bridge. It goes, with its veth, when the descriptor and its processes have. */
int network_join_bridge(struct lab_network *network, const struct profile *profile, struct error *err);
/* Makes a namespace with only loopback, and returns its descriptor and a netlink socket in it. */
int network_make_namespace(const struct lab_network *network, struct netlink **netlink, struct error *err);
/* A socket that belongs to another namespace. Fails with errno. */
int network_socket_in(const struct lab_network *network, int namespace, int family, int type, int protocol);

/* The isolation checks. Each fails unless it can show what it says. */

/* This process is in the lab's namespace, no link leads out of the lab or the decoy namespace, and the address is the
 * decoy namespace's or the lab's own. */
int isolation_check_target(const struct lab_network *network, const char *address, struct error *err);
/* The process is in the lab's namespace, or in one whose links all lead to the lab. Sets *linked if it has any but
 * loopback. */
int isolation_check_process(const struct lab_network *network, pid_t pid, bool *linked, struct error *err);
/* A netlink socket in another namespace. */
struct netlink *network_netlink_in(const struct lab_network *network, int namespace, struct error *err);
