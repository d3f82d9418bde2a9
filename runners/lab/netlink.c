#include "runners/lab/netlink.h"

#include "base/deadline.h"
#include "base/text.h"

#include <arpa/inet.h>
#include <libmnl/libmnl.h>
#include <linux/if_link.h>
#include <linux/net_namespace.h>
#include <linux/rtnetlink.h>
#include <linux/veth.h>
#include <stdio.h>
#include <string.h>

struct netlink {
	struct mnl_socket *socket;
	unsigned sequence;
	_Alignas(8) char buffer[32768];
};

struct address {
	int family;
	size_t length;
	unsigned char bytes[16];
};

struct netlink *netlink_open(struct error *err)
{
	struct netlink *netlink = xalloc(sizeof *netlink);
	netlink->socket = mnl_socket_open2(NETLINK_ROUTE, SOCK_CLOEXEC);
	if (!netlink->socket || mnl_socket_bind(netlink->socket, 0, MNL_SOCKET_AUTOPID) < 0) {
		fail_errno(err, "open a netlink socket");
		netlink_close(&netlink);
	}
	return netlink;
}

void netlink_close(struct netlink **netlink)
{
	if (*netlink && (*netlink)->socket)
		mnl_socket_close((*netlink)->socket);
	free(steal(netlink));
}

static struct nlmsghdr *begin(struct netlink *netlink, uint16_t type, uint16_t flags, const void *header, size_t size)
{
	memset(netlink->buffer, 0, 1024);
	struct nlmsghdr *message = mnl_nlmsg_put_header(netlink->buffer);
	message->nlmsg_type = type;
	message->nlmsg_flags = NLM_F_REQUEST | NLM_F_ACK | flags;
	message->nlmsg_seq = ++netlink->sequence;
	memcpy(mnl_nlmsg_put_extra_header(message, size), header, size);
	return message;
}

/* Sends the request that begin started, and passes each answer to the callback. Fails with errno. */
static int exchange(struct netlink *netlink, mnl_cb_t callback, void *context)
{
	const struct nlmsghdr *request = (const struct nlmsghdr *)netlink->buffer;
	int status = mnl_socket_sendto(netlink->socket, request, request->nlmsg_len) < 0 ? MNL_CB_ERROR : MNL_CB_OK;
	while (status == MNL_CB_OK) {
		ssize_t got = mnl_socket_recvfrom(netlink->socket, netlink->buffer, sizeof netlink->buffer);
		status = got < 0 ? MNL_CB_ERROR
		                 : mnl_cb_run(netlink->buffer, (size_t)got, netlink->sequence, 0, callback, context);
	}
	return status == MNL_CB_ERROR ? -1 : 0;
}

static int parse_address(const char *text, struct address *address, struct error *err)
{
	*address = strchr(text, ':') ? (struct address){ AF_INET6, 16 } : (struct address){ AF_INET, 4 };
	return inet_pton(address->family, text, address->bytes) == 1 ? 0 : fail(err, "%s is not an IP address", text);
}

static int take_link(const struct nlmsghdr *message, void *context)
{
	const struct ifinfomsg *info = mnl_nlmsg_get_payload(message);
	struct link *link = list_add(&((struct links *)context)->all);
	*link = (struct link){ .index = info->ifi_index,
		               .up = info->ifi_flags & IFF_UP,
		               .running = info->ifi_flags & IFF_RUNNING,
		               .loopback = info->ifi_flags & IFF_LOOPBACK,
		               .peer_namespace = -1 };
	const struct nlattr *attribute, *inner;
	mnl_attr_for_each (attribute, message, sizeof *info) {
		uint16_t type = mnl_attr_get_type(attribute);
		if (type == IFLA_IFNAME)
			snprintf(link->name, sizeof link->name, "%s", mnl_attr_get_str(attribute));
		if (type == IFLA_LINK_NETNSID)
			link->peer_namespace = (int)mnl_attr_get_u32(attribute);
		if (type != IFLA_LINKINFO)
			continue;
		mnl_attr_for_each_nested (inner, attribute)
			if (mnl_attr_get_type(inner) == IFLA_INFO_KIND)
				snprintf(link->kind, sizeof link->kind, "%s", mnl_attr_get_str(inner));
	}
	return MNL_CB_OK;
}

static struct nlmsghdr *begin_link(struct netlink *netlink, uint16_t type, uint16_t flags, const char *name,
                                   unsigned up)
{
	struct ifinfomsg info = { .ifi_flags = up, .ifi_change = up };
	struct nlmsghdr *message = begin(netlink, type, flags, &info, sizeof info);
	if (name)
		mnl_attr_put_strz(message, IFLA_IFNAME, name);
	return message;
}

int links_list(struct netlink *netlink, struct links *links, struct error *err)
{
	begin_link(netlink, RTM_GETLINK, NLM_F_DUMP, NULL, 0);
	return exchange(netlink, take_link, links) < 0 ? fail_errno(err, "list the links") : 0;
}

int link_find(struct netlink *netlink, const char *name, struct link *link, struct error *err)
{
	struct links found = { 0 };
	*link = (struct link){ 0 };
	begin_link(netlink, RTM_GETLINK, 0, name, 0);
	int status = exchange(netlink, take_link, &found) < 0 || !found.all.count
	                     ? fail_errno(err, "find the link %s", name)
	                     : 0;
	if (found.all.count)
		*link = found.all.items[0];
	free(found.all.items);
	return status;
}

int link_add_bridge(struct netlink *netlink, const char *name, struct error *err)
{
	/* Without an address of its own a bridge takes its ports', which come and go. */
	static const unsigned char hardware[] = { 0x02, 0xe5, 0xc0, 0, 0, 1 };
	struct nlmsghdr *message = begin_link(netlink, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, name, 0);
	mnl_attr_put(message, IFLA_ADDRESS, sizeof hardware, hardware);
	struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO);
	mnl_attr_put_strz(message, IFLA_INFO_KIND, "bridge");
	mnl_attr_nest_end(message, info);
	return exchange(netlink, NULL, NULL) < 0 ? fail_errno(err, "add the bridge %s", name) : 0;
}

int link_add_veth(struct netlink *netlink, const char *name, const char *peer, int peer_namespace, struct error *err)
{
	/* When both ends have the same index, the kernel may take a second to notice their carrier. */
	static int peer_index = 100000;
	struct nlmsghdr *message = begin_link(netlink, RTM_NEWLINK, NLM_F_CREATE | NLM_F_EXCL, name, 0);
	struct nlattr *info = mnl_attr_nest_start(message, IFLA_LINKINFO);
	mnl_attr_put_strz(message, IFLA_INFO_KIND, "veth");
	struct nlattr *data = mnl_attr_nest_start(message, IFLA_INFO_DATA);
	struct nlattr *other = mnl_attr_nest_start(message, VETH_INFO_PEER);
	((struct ifinfomsg *)mnl_nlmsg_get_payload(message))->ifi_index = peer_index++;
	((struct ifinfomsg *)mnl_nlmsg_put_extra_header(message, sizeof(struct ifinfomsg)))->ifi_index = peer_index++;
	mnl_attr_put_strz(message, IFLA_IFNAME, peer);
	mnl_attr_put_u32(message, IFLA_NET_NS_FD, (uint32_t)peer_namespace);
	mnl_attr_nest_end(message, other);
	mnl_attr_nest_end(message, data);
	mnl_attr_nest_end(message, info);
	return exchange(netlink, NULL, NULL) < 0 ? fail_errno(err, "add the veth %s", name) : 0;
}

int link_set_up(struct netlink *netlink, const char *name, const char *bridge, struct error *err)
{
	struct link master = { 0 };
	if (bridge && link_find(netlink, bridge, &master, err) < 0)
		return -1;
	struct nlmsghdr *message = begin_link(netlink, RTM_NEWLINK, 0, name, IFF_UP);
	if (bridge)
		mnl_attr_put_u32(message, IFLA_MASTER, (uint32_t)master.index);
	return exchange(netlink, NULL, NULL) < 0 ? fail_errno(err, "bring %s up", name) : 0;
}

int link_await_running(struct netlink *netlink, const char *name, struct error *err)
{
	int64_t deadline = deadline_in_ms(10000);
	struct link link;
	do {
		if (link_find(netlink, name, &link, err) < 0)
			return -1;
	} while (!link.running && retry_until(deadline));
	return link.running ? 0 : fail(err, "the link %s has no carrier", name);
}

int address_add(struct netlink *netlink, const char *name, const char *text, int prefix, struct error *err)
{
	struct address address;
	struct link link;
	if (parse_address(text, &address, err) < 0 || link_find(netlink, name, &link, err) < 0)
		return -1;
	struct ifaddrmsg header = {
		.ifa_family = address.family, .ifa_prefixlen = prefix, .ifa_flags = IFA_F_NODAD, .ifa_index = link.index
	};
	struct nlmsghdr *message = begin(netlink, RTM_NEWADDR, NLM_F_CREATE | NLM_F_EXCL, &header, sizeof header);
	mnl_attr_put(message, IFA_LOCAL, address.length, address.bytes);
	mnl_attr_put(message, IFA_ADDRESS, address.length, address.bytes);
	return exchange(netlink, NULL, NULL) < 0 && errno != EEXIST
	               ? fail_errno(err, "give %s the address %s", name, text)
	               : 0;
}

int route_add_default(struct netlink *netlink, const char *gateway, struct error *err)
{
	struct address address;
	if (parse_address(gateway, &address, err) < 0)
		return -1;
	struct rtmsg header = { .rtm_family = address.family,
		                .rtm_table = RT_TABLE_MAIN,
		                .rtm_protocol = RTPROT_BOOT,
		                .rtm_type = RTN_UNICAST };
	struct nlmsghdr *message = begin(netlink, RTM_NEWROUTE, NLM_F_CREATE | NLM_F_REPLACE, &header, sizeof header);
	mnl_attr_put(message, RTA_GATEWAY, address.length, address.bytes);
	return exchange(netlink, NULL, NULL) < 0 ? fail_errno(err, "add a route through %s", gateway) : 0;
}

static int take_route(const struct nlmsghdr *message, void *context)
{
	const struct rtmsg *header = mnl_nlmsg_get_payload(message);
	struct route *route = context;
	const struct nlattr *attribute;
	route->local = header->rtm_type == RTN_LOCAL;
	mnl_attr_for_each (attribute, message, sizeof *header)
		if (mnl_attr_get_type(attribute) == RTA_OIF)
			route->link = (int)mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

int route_find(struct netlink *netlink, const char *text, struct route *route, struct error *err)
{
	struct address address;
	*route = (struct route){ 0 };
	if (parse_address(text, &address, err) < 0)
		return -1;
	struct rtmsg header = { .rtm_family = address.family, .rtm_dst_len = address.length * 8 };
	mnl_attr_put(begin(netlink, RTM_GETROUTE, 0, &header, sizeof header), RTA_DST, address.length, address.bytes);
	return exchange(netlink, take_route, route) < 0 ? fail_errno(err, "find the route to %s", text) : 0;
}

static int take_namespace_id(const struct nlmsghdr *message, void *context)
{
	const struct nlattr *attribute;
	mnl_attr_for_each (attribute, message, sizeof(struct rtgenmsg))
		if (mnl_attr_get_type(attribute) == NETNSA_NSID)
			*(int *)context = (int)mnl_attr_get_u32(attribute);
	return MNL_CB_OK;
}

int namespace_id(struct netlink *netlink, int other_namespace, int *id, struct error *err)
{
	struct rtgenmsg header = { 0 };
	*id = -1;
	mnl_attr_put_u32(begin(netlink, RTM_GETNSID, 0, &header, sizeof header), NETNSA_FD, (uint32_t)other_namespace);
	return exchange(netlink, take_namespace_id, id) < 0 ? fail_errno(err, "identify a network namespace") : 0;
}
