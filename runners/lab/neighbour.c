#include "runners/lab/neighbour.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <stdio.h>

#define OWN_BRIDGE "neighbours"
#define OWN_GATEWAY "198.18.1.1"

/* A smaller subnet has no room for a gateway, a sandbox and a neighbour. */
enum { LONGEST_PREFIX = 29, BACKLOG = 8 };

static unsigned neighbours;

static uint32_t number_of(const struct sockaddr *address)
{
	return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr);
}

/* Engines hand out addresses from the bottom of a subnet. The last neighbour may linger, so none gets its address. */
static int choose_address(struct lab_network *network, const struct ifaddrs *bridge, char text[static INET_ADDRSTRLEN],
                          struct error *err)
{
	struct lease lease;
	if (same(bridge->ifa_name, network->bridge)) {
		if (network_lease(network, NULL, &lease, err) < 0)
			return -1;
		snprintf(text, INET_ADDRSTRLEN, "%s", lease.address);
		return 0;
	}
	uint32_t hosts = ~number_of(bridge->ifa_netmask), gateway = number_of(bridge->ifa_addr);
	uint32_t address = (gateway | hosts) - 1 - neighbours % (hosts / 2);
	inet_ntop(AF_INET, &(struct in_addr){ htonl(address - (address == gateway)) }, text, INET_ADDRSTRLEN);
	return 0;
}

/* The socket keeps the namespace. */
static int listen_in(struct decoys *decoys, const struct lab_network *network, int namespace, int port,
                     struct error *err)
{
	struct sockaddr_in any = { .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
	cleanup_fd int fd = network_socket_in(network, namespace, AF_INET, SOCK_STREAM, 0);
	if (fd < 0 || bind(fd, (struct sockaddr *)&any, sizeof any) < 0 || listen(fd, BACKLOG) < 0)
		return fail_errno(err, "put a decoy in a neighbour");
	*list_add(&decoys->all) = (struct decoy){
		.fd = steal_fd(&fd), .listens = true, .stream = true, .label = xformat("neighbour:%d", port)
	};
	return 0;
}

static int add_on(struct decoys *decoys, struct lab_network *network, const struct ifaddrs *bridge, const int *ports,
                  struct strings *addresses, struct error *err)
{
	char address[INET_ADDRSTRLEN], gateway[INET_ADDRSTRLEN], veth[IF_NAMESIZE];
	int prefix = __builtin_popcount(number_of(bridge->ifa_netmask));
	if (prefix > LONGEST_PREFIX)
		return 0;
	snprintf(veth, sizeof veth, "near%u", ++neighbours);
	inet_ntop(AF_INET, &(struct in_addr){ htonl(number_of(bridge->ifa_addr)) }, gateway, sizeof gateway);
	struct netlink *lab = network->in_lab;
	cleanup_netlink struct netlink *inside = NULL;
	cleanup_fd int namespace = network_make_namespace(network, &inside, err);
	if (namespace < 0 || choose_address(network, bridge, address, err) < 0 ||
	    link_add_veth(lab, veth, "eth0", namespace, err) < 0 || link_set_up(inside, "eth0", NULL, err) < 0 ||
	    link_set_up(lab, veth, bridge->ifa_name, err) < 0 ||
	    address_add(inside, "eth0", address, prefix, err) < 0 || route_add_default(inside, gateway, err) < 0 ||
	    link_await_running(inside, "eth0", err) < 0 || link_await_running(lab, veth, err) < 0 ||
	    link_await_running(lab, bridge->ifa_name, err) < 0)
		return fail_context(err, "start a neighbour on %s", bridge->ifa_name);
	struct route route;
	if (route_find(lab, address, &route, err) < 0)
		return -1;
	if (route.link != (int)if_nametoindex(bridge->ifa_name))
		return fail(err, "the lab's route to %s does not lead to the neighbour", address);
	strings_add(addresses, address);
	for (; *ports; ports++)
		if (listen_in(decoys, network, namespace, *ports, err) < 0)
			return -1;
	return 0;
}

static int make_own_bridge(struct netlink *lab, struct error *err)
{
	if (if_nametoindex(OWN_BRIDGE))
		return 0;
	if (link_add_bridge(lab, OWN_BRIDGE, err) < 0 || link_set_up(lab, OWN_BRIDGE, NULL, err) < 0)
		return -1;
	return address_add(lab, OWN_BRIDGE, OWN_GATEWAY, 24, err);
}

int neighbours_add(struct decoys *decoys, struct lab_network *network, bool apart, const int *ports,
                   struct strings *addresses, struct error *err)
{
	struct ifaddrs *all;
	if (isolation_check_target(network, LAB_ADDRESS, err) < 0)
		return fail_context(err, "the lab's isolation check");
	if (apart && make_own_bridge(network->in_lab, err) < 0)
		return -1;
	if (getifaddrs(&all) < 0)
		return fail_errno(err, "list the lab's addresses");
	int status = 0;
	for (const struct ifaddrs *one = all; one && status == 0; one = one->ifa_next) {
		struct link link;
		if (!one->ifa_addr || one->ifa_addr->sa_family != AF_INET || same(one->ifa_name, OWN_BRIDGE) != apart)
			continue;
		status = link_find(network->in_lab, one->ifa_name, &link, err);
		if (status == 0 && same(link.kind, "bridge") && (apart || link.running))
			status = add_on(decoys, network, one, ports, addresses, err);
	}
	freeifaddrs(all);
	return status;
}
