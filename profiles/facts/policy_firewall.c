/* A pod's egress rules as the lab's firewall. What a rule leaves to the cluster, or says in a way that is not
 * understood, takes the weaker case. Only numbers and addresses that have been parsed get into the rules. */
#include "base/buf.h"
#include "profiles/facts/facts.h"

#include <arpa/inet.h>
#include <string.h>

/* Replies, and what IPv6 needs to find a neighbour, are no egress. */
#define CHAIN \
	"chain egress {\n" \
	"icmpv6 type { nd-neighbor-solicit, nd-neighbor-advert } accept\n" \
	"%s" \
	"%s\n" \
	"}\n"
/* With br_netfilter, packets between pods pass the forward hook too, and those are for the bridge's table to judge. */
#define ROUTED \
	"table inet network_policy {\n" CHAIN "chain forward { type filter hook forward priority filter; ct state " \
	"new oifname \"uplink\" jump egress; }\n" \
	"chain input { type filter hook input priority filter; ct state new iifname != { \"lo\", \"uplink\" } jump " \
	"egress; }\n" \
	"}\n"
#define BRIDGED \
	"table bridge network_policy {\n" CHAIN \
	"chain forward { type filter hook forward priority filter; tcp flags & (syn | ack) == syn jump egress; }\n" \
	"}\n"

enum { DNS_PORT = 53 };

/* "ip" or "ip6"; NULL for what is no block of addresses. */
static const char *family_of(const char *block)
{
	cleanup_free char *copy = xstrdup(block ?: "");
	char *prefix = copy;
	struct in6_addr address;
	int64_t bits;
	bool six = strchr(copy, ':');
	bool valid = inet_pton(six ? AF_INET6 : AF_INET, strsep(&prefix, "/"), &address) == 1 && prefix &&
	             parse_integer(prefix, &bits) && bits >= 0 && bits <= (six ? 128 : 32);
	return !valid ? NULL : six ? "ip6" : "ip";
}

static char *block_match(const struct node *block)
{
	const char *cidr = node_text(block, "cidr"), *family = family_of(cidr);
	struct buf match = { 0 };
	if (family)
		buf_printf(&match, "%s daddr %s ", family, cidr);
	each_child (hole, node_get(block, "except"))
		if (family && same(family_of(hole->text), family))
			buf_printf(&match, "%s daddr != %s ", family, hole->text);
	return buf_take(&match);
}

static bool read_port(const struct node *entry, const char *key, int64_t *port)
{
	return node_text(entry, key) && parse_integer(node_text(entry, key), port) && *port > 0 && *port <= UINT16_MAX;
}

/* A port that is given by name may be any. With only is not 0, the entry counts for that port alone. */
static void add_port_rule(struct buf *rules, const char *match, const struct node *entry, int only)
{
	const char *named = node_text(entry, "protocol");
	const char *protocol = same(named, "UDP") ? "udp" : same(named, "SCTP") ? "sctp" : "tcp";
	int64_t first, last;
	bool numbered = read_port(entry, "port", &first);
	if (numbered && (!read_port(entry, "endPort", &last) || last < first))
		last = first;
	if (only && numbered && (only < first || only > last))
		return;
	if (only)
		buf_printf(rules, "%s%s dport %d accept\n", match, protocol, only);
	else if (!numbered)
		buf_printf(rules, "%smeta l4proto %s accept\n", match, protocol);
	else if (first == last)
		buf_printf(rules, "%s%s dport %d accept\n", match, protocol, (int)first);
	else
		buf_printf(rules, "%s%s dport %d-%d accept\n", match, protocol, (int)first, (int)last);
}

static void add_rules(struct buf *rules, const char *match, const struct node *ports, int only)
{
	each_child (entry, ports)
		add_port_rule(rules, match, entry, only);
	if (!node_first(ports) && only)
		buf_printf(rules, "%sudp dport %d accept\n", match, only);
	else if (!node_first(ports))
		buf_printf(rules, "%saccept\n", match);
}

/* The lab's neighbour stands for another such pod. Pods of another namespace may be the cluster's resolver, which
 * forwards. */
static void add_peer(const struct pod *pod, const struct node *peer, const struct node *ports, struct buf *routed,
                     struct buf *bridged)
{
	const struct node *block = node_member(peer, "ipBlock");
	if (block || !peer) {
		cleanup_free char *match = block_match(block);
		add_rules(routed, match, ports, 0);
		add_rules(bridged, match, ports, 0);
		return;
	}
	if (selects_pod(node_get(peer, "podSelector"), pod) != PASSES_OVER)
		add_rules(bridged, "", ports, 0);
	if (node_member(peer, "namespaceSelector"))
		add_rules(routed, "ip daddr " UPSTREAM_RESOLVER " ", ports, DNS_PORT);
}

const char *policy_firewall(struct arena *arena, const struct pod *pod, struct resources rules)
{
	cleanup_buf struct buf routed = { 0 }, bridged = { 0 };
	for (size_t i = 0; i < rules.count; i++) {
		const struct node *peers = node_get(rules.items[i], "to"), *ports = node_get(rules.items[i], "ports");
		each_child (peer, peers)
			add_peer(pod, peer, ports, &routed, &bridged);
		if (!node_first(peers))
			add_peer(pod, NULL, ports, &routed, &bridged);
	}
	return arena_format(arena, ROUTED BRIDGED, buf_text(&routed), "reject", buf_text(&bridged), "drop");
}
