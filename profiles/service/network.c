/* The kind of network that a service ends up on, and its resolvers. */
#include "profiles/facts/facts.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <string.h>

/* A network of its own has a name and addresses that the file cannot know, unless it declares them. */
#define OWN_BRIDGE "br-e5c0e5c0e5c0"
#define OWN_SUBNET "172.29.0.0/16"
#define BRIDGE_OPTION "com.docker.network.bridge.name"
#define ENDPOINT_KEYS \
	"aliases interface_name ipv4_address ipv6_address link_local_ips mac_address driver_opts priority gw_priority"

/* Only a firewall can tell one bridge from another. */
static void leave_default_bridge(struct profile *profile)
{
	if (profile->firewall && !profile->bridge) {
		profile->bridge = xstrdup(OWN_BRIDGE);
		profile->subnet = xstrdup(OWN_SUBNET);
	}
}

/* Of a network that is set up elsewhere, a firewall meets the weaker case, with IPv6. An inspected container shows its
 * addresses. */
static struct untested *stand_in(struct reading *reading, const struct node *node, const char *setting,
                                 const char *reason)
{
	reading->profile->ipv6 |= reading->profile->firewall && reading->profile->format != FORMAT_INSPECT;
	leave_default_bridge(reading->profile);
	struct untested *note = record_harmless_for(reading, node, setting, reason, EGRESS_PROBES);
	note->harmless = false;
	return note;
}

static bool is_subnet(const char *text)
{
	cleanup_free char *copy = xstrdup(text);
	char *prefix = copy;
	struct in_addr address;
	int64_t bits;
	return inet_pton(AF_INET, strsep(&prefix, "/"), &address) == 1 && parse_integer(prefix, &bits) && bits >= 8 &&
	       bits <= 30;
}

/* The bridge and the IPv4 subnet that a definition declares. */
static int read_placement(struct reading *reading, const struct node *definition, struct error *err)
{
	struct profile *profile = reading->profile;
	if (!profile->firewall)
		return 0;
	set_string(&profile->bridge, NULL);
	set_string(&profile->subnet, NULL);
	leave_default_bridge(profile);
	struct node *bridge = node_member(node_get(definition, "driver_opts"), BRIDGE_OPTION);
	const char *name = OWN_BRIDGE;
	if (variables_expand(&reading->variables, bridge, err) < 0 || read_string(bridge, &name, err) < 0)
		return -1;
	if (!*name || strlen(name) >= IF_NAMESIZE || strpbrk(name, "/: "))
		return node_fail(bridge, err, "not a name that an interface can have");
	set_string(&profile->bridge, name);
	each_item (range, node_get(definition, "ipam.config")) {
		const struct node *subnet;
		const char *text = ":";
		if (setting_at(reading, range, "subnet", &subnet, err) < 0 || read_string(subnet, &text, err) < 0)
			return -1;
		if (strchr(text, ':'))
			continue;
		if (!is_subnet(text))
			return node_fail(subnet, err, "expected a subnet such as 172.30.0.0/24");
		set_string(&profile->subnet, text);
	}
	return 0;
}

static bool is_user_mode(const char *mode)
{
	cleanup_free char *program = xstrndup(mode, strcspn(mode, ":"));
	return vocabulary_has("slirp4netns pasta", program);
}

static int read_mode(struct reading *reading, const struct node *node, struct error *err)
{
	struct profile *profile = reading->profile;
	const char *mode = "";
	if (read_string(node, &mode, err) < 0)
		return -1;
	record_origin(reading, "network", node);
	if (same(mode, "none") || same(mode, "host")) {
		profile->network = same(mode, "none") ? NETWORK_NONE : NETWORK_HOST;
	} else if (starts_with(mode, "service:") || starts_with(mode, "container:") || starts_with(mode, "ns:")) {
		stand_in(reading, node, NULL,
		         "the network and its rules are set up elsewhere; an open bridge stands in")
		        ->unsafe_on_engine = true;
	} else if (is_user_mode(mode)) {
		set_string(&profile->user_mode_network, mode);
		record_origin(reading, "user_mode_network", node);
		stand_in(reading, node, NULL, "only Podman makes this network; elsewhere an open bridge stands in")
		        ->harmless = same(profile->runtime, "podman");
	} else if (!vocabulary_has("bridge default private", mode)) {
		cleanup_free char *meant =
		        reading->profile->format == FORMAT_COMPOSE ? nearest_word("none host bridge", mode) : NULL;
		if (meant)
			return node_fail(node, err, "did you mean %s?", meant);
		stand_in(reading, node, NULL, "this network is set up elsewhere; an open bridge stands in");
	}
	return 0;
}

static bool has_other_options(const struct node *definition)
{
	each_child (option, node_get(definition, "driver_opts"))
		if (!same(option->key, BRIDGE_OPTION))
			return true;
	return false;
}

/* What one network of the file gives. Leaves *kind alone for a default network that the file does not describe. */
static int read_definition(struct reading *reading, const struct node *definition, enum network *kind,
                           struct error *err)
{
	const struct node *internal, *ipv6, *external, *driver, *name;
	bool is_internal = false, has_ipv6 = false, is_external = true;
	if (!definition)
		return 0;
	if (note_unknown_keys(
	            reading, definition,
	            "internal enable_ipv4 enable_ipv6 external driver driver_opts attachable ipam labels name",
	            err) < 0 ||
	    setting_at(reading, definition, "internal", &internal, err) < 0 ||
	    setting_at(reading, definition, "enable_ipv6", &ipv6, err) < 0 ||
	    setting_at(reading, definition, "external", &external, err) < 0 ||
	    setting_at(reading, definition, "driver", &driver, err) < 0 || read_bool(internal, &is_internal, err) < 0 ||
	    read_bool(ipv6, &has_ipv6, err) < 0 ||
	    (node_is(external, NODE_SCALAR) && read_bool(external, &is_external, err) < 0))
		return -1;
	*kind = is_internal ? NETWORK_INTERNAL : NETWORK_BRIDGE;
	if (has_ipv6) {
		reading->profile->ipv6 = true;
		record_origin(reading, "ipv6", ipv6);
	}
	const char *setting = arena_format(reading->arena, "networks: %s", definition->key);
	name = node_get(external, "name") ?: node_get(definition, "name");
	/* Compose joins a network that already has the name, whatever the file says of it. */
	if ((external && is_external) || (name && vocabulary_has("host bridge", name->text))) {
		*kind = same(name ? name->text : definition->key, "host") ? NETWORK_HOST : NETWORK_BRIDGE;
		if (*kind == NETWORK_BRIDGE)
			stand_in(reading, external ?: name, setting,
			         "this network is set up elsewhere; an open bridge stands in");
	} else if ((driver && !same(driver->text, "bridge")) || has_other_options(definition)) {
		struct untested *note = record_harmless_for(
		        reading, definition, setting,
		        "its driver and options are not reproduced; a plain bridge stands in", EGRESS_PROBES);
		note->harmless = !driver || same(driver->text, "bridge");
		each_child (option, node_get(definition, "driver_opts"))
			note->harmless &= harmless_bridge_option(option);
		note->opens = !note->harmless;
	}
	if (!same(node_text(definition, "ipam.driver") ?: "default", "default"))
		record_untested_as(reading, definition, arena_format(reading->arena, "%s: ipam", setting),
		                   "its driver decides the addresses and routes, and is not run");
	return 0;
}

/* The most open of the networks that the service joins decides. */
static int read_joined(struct reading *reading, struct node *joined, struct error *err)
{
	struct profile *profile = reading->profile;
	if (expect_map(reading->networks, err) < 0 ||
	    (node_is(joined, NODE_MAP) ? expect_map(joined, err) : expect_list(joined, err)) < 0)
		return -1;
	if (!node_first(joined)) {
		const struct node *definition = node_get(reading->networks, "default");
		if (node_get(definition, "internal"))
			record_origin(reading, "network", node_get(definition, "internal"));
		if (read_definition(reading, definition, &profile->network, err) < 0)
			return -1;
		return profile->format == FORMAT_COMPOSE ? read_placement(reading, definition, err) : 0;
	}
	profile->network = NETWORK_INTERNAL;
	const struct node *decisive = NULL;
	each_child (entry, joined) {
		struct node *name = entry->key ? node_scalar(reading->arena, entry, entry->key) : entry;
		name->written = entry->key ?: entry->written;
		name->label = joined->label;
		const char *text = "";
		if (variables_expand(&reading->variables, name, err) < 0 || read_string(name, &text, err) < 0)
			return -1;
		const struct node *definition = node_member(reading->networks, text);
		if (!definition && !same(text, "default"))
			return node_fail(name, err, "the file's top-level networks do not define it");
		if (entry->kind == NODE_MAP && note_unknown_keys(reading, entry, ENDPOINT_KEYS, err) < 0)
			return -1;
		if (node_first(node_get(entry, "driver_opts")))
			record_opaque_gap(reading, entry, node_get(entry, "driver_opts"),
			                  arena_format(reading->arena, "networks: %s: driver_opts", entry->key),
			                  "they can set the interface's kernel settings, and are not applied");
		enum network kind = NETWORK_BRIDGE;
		if (read_definition(reading, definition, &kind, err) < 0)
			return -1;
		if (profile->firewall && kind == NETWORK_BRIDGE && profile->network == NETWORK_BRIDGE)
			return node_fail(
			        name, err,
			        "a second way out, and a firewall is tested on one at a time; run once for each, "
			        "with an override that says networks: !override [%s]",
			        name->written ?: text);
		if (!decisive || kind == NETWORK_HOST ||
		    (kind == NETWORK_BRIDGE && profile->network == NETWORK_INTERNAL)) {
			profile->network = kind;
			decisive = name;
		}
	}
	record_origin(reading, "network", decisive);
	return read_placement(reading, node_member(reading->networks, decisive ? decisive->text : ""), err);
}

static int read_resolvers(struct reading *reading, const struct node *node, struct error *err)
{
	each_item (item, node) {
		const char *text = "";
		struct in6_addr address;
		if (read_string(item, &text, err) < 0)
			return -1;
		if (inet_pton(AF_INET, text, &address) != 1 && inet_pton(AF_INET6, text, &address) != 1)
			return node_fail(item, err, "expected an IP address");
		strings_add_once(&reading->profile->dns, text);
	}
	if (reading->profile->dns.count)
		record_origin(reading, "dns", node);
	return 0;
}

/* What something outside the file decides. It answers the notes on the network, which follow the earlier ones. */
static int read_supplied(struct reading *reading, const struct node *service, size_t earlier, struct error *err)
{
	struct profile *profile = reading->profile;
	const struct node *mode = node_get(service, "x-escprobe.network_mode"),
	                  *ipv6 = node_get(service, "x-escprobe.ipv6");
	int kind = (int)profile->network;
	/* A pod's file does not say. */
	if (ipv6 && profile->format != FORMAT_KUBERNETES)
		record_named_fact(reading, UNCLAIMED_PREFIX "ipv6", ipv6,
		                  profile->ipv6 && profile_origin(profile, "ipv6") ? "true" : "false");
	if (read_choice(mode, network_names, &kind, err) < 0 || read_bool(ipv6, &profile->ipv6, err) < 0)
		return -1;
	if (ipv6)
		record_claim(reading, "ipv6", ipv6, !profile->ipv6);
	if (profile->network == NETWORK_HOST && kind != NETWORK_HOST) {
		record_harmless(
		        reading, mode, NULL,
		        "it is not applied: the file shares the host's network, which no network policy confines");
	} else if (mode) {
		record_named_fact(reading, UNCLAIMED_PREFIX "network", mode, network_names[profile->network]);
		record_claim(reading, "network", mode, kind != NETWORK_HOST);
		profile->network = (enum network)kind;
		while (profile->untested.count > earlier)
			untested_free(&profile->untested.items[--profile->untested.count]);
	}
	profile->ipv6 &= profile->network != NETWORK_NONE;
	return 0;
}

int read_network(struct reading *reading, const struct node *service, struct error *err)
{
	const struct node *mode, *resolvers;
	struct node *joined = node_get(service, "networks");
	if (setting_at(reading, service, "network_mode", &mode, err) < 0 ||
	    setting_at(reading, service, "dns", &resolvers, err) < 0 || read_resolvers(reading, resolvers, err) < 0)
		return -1;
	if (mode && node_first(joined))
		return node_fail(mode, err, "it cannot be set together with networks, at %s:%d", joined->source->name,
		                 joined->line);
	size_t earlier = reading->profile->untested.count;
	/* Whether a cluster has IPv6 is not in its pods, so its rules are tested as if it had. */
	reading->profile->ipv6 = reading->profile->format == FORMAT_KUBERNETES && reading->profile->firewall && !mode;
	if ((mode ? read_mode(reading, mode, err) : read_joined(reading, joined, err)) < 0)
		return -1;
	return read_supplied(reading, service, earlier, err);
}
