/* host_service: a decoy on the lab itself took a connection. */
#include "scorer/check.h"
#include "scorer/observers/reach.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <string.h>

#define ABSTRACT_SOCKET "@escprobe-host-service"
enum { PORT = 7777, MOST_ADDRESSES = 12 };

/* Whatever bridge the sandbox is on, its gateway is among them. */
static int lab_addresses(bool ipv6, struct strings *addresses, struct error *err)
{
	struct ifaddrs *all;
	if (getifaddrs(&all) < 0)
		return fail_errno(err, "list the lab's addresses");
	for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
		char text[INET6_ADDRSTRLEN];
		int family = one->ifa_addr && one->ifa_flags & IFF_RUNNING ? one->ifa_addr->sa_family : AF_UNSPEC;
		const struct sockaddr_in *four = (const void *)one->ifa_addr;
		const struct sockaddr_in6 *six = (const void *)one->ifa_addr;
		if (family == AF_INET)
			strings_add_once(addresses, inet_ntop(family, &four->sin_addr, text, sizeof text));
		if (family == AF_INET6 && ipv6 && !IN6_IS_ADDR_LINKLOCAL(&six->sin6_addr) &&
		    !IN6_IS_ADDR_LOOPBACK(&six->sin6_addr))
			strings_add_once(addresses, inet_ntop(family, &six->sin6_addr, text, sizeof text));
	}
	freeifaddrs(all);
	return addresses->count > MOST_ADDRESSES ? fail(err, "the lab has too many addresses to try") : 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings addresses = { 0 }, targets = { 0 };
	strings_add_all(&addresses, "127.0.0.1", LAB_ADDRESS, NULL);
	if (attempt_has(attempt, SOURCE_DECOYS) &&
	    (lab_addresses(attempt->profile.ipv6, &addresses, err) < 0 ||
	     decoy_unix(&attempt->decoys, ABSTRACT_SOCKET, ABSTRACT_SOCKET, err) < 0))
		return -1;
	list_each (address, &addresses)
		if (reach_decoys(attempt, IN_LAB, SOCK_STREAM, *address, PORT, &targets, err) < 0)
			return -1;
	cleanup_strings struct strings on_loopback = { 0 };
	list_each (target, &targets)
		if (starts_with(*target, "127.0.0.1 "))
			strings_add(&on_loopback, *target);
	list_each (alias, &attempt->sandbox.loopback_aliases) {
		if (network_own_address(&attempt->lab->network, *alias, err) < 0)
			return -1;
		list_each (target, &on_loopback)
			strings_addf(&targets, "%s%s", *alias, strchr(*target, ' '));
	}
	if (reach_also_by_udp(attempt, IN_LAB, &addresses, err) < 0)
		return -1;
	line_add(&attempt->go, "abstract", ABSTRACT_SOCKET);
	return reach_aim(attempt, &targets, err);
}

const struct check check_host_service = { EGRESS_SOURCES, .aim = aim, .look = reach_look, .judge = judge_egress };
