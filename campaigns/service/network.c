/* The kind of network that a service ends up on, and its resolvers. */
#include "campaigns/service/reading.h"

#include <arpa/inet.h>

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
		record_untested_for(reading, node, NULL,
		                    "the network and its rules are set up elsewhere; an open bridge stands in",
		                    EGRESS_PROBES);
		profile->untested.items[profile->untested.count - 1].unsafe_on_engine = true;
	} else if (!vocabulary_has("bridge default private", mode)) {
		cleanup_free char *meant =
		        reading->profile->format == FORMAT_COMPOSE ? nearest_word("none host bridge", mode) : NULL;
		if (meant)
			return node_fail(node, err, "did you mean %s?", meant);
		record_untested_for(reading, node, NULL, "this network is set up elsewhere; an open bridge stands in",
		                    EGRESS_PROBES);
	}
	return 0;
}

/* What one network of the file gives. Leaves *kind alone for a default network that the file does not describe. */
static int read_definition(struct reading *reading, const struct node *definition, enum network *kind,
                           struct error *err)
{
	const struct node *internal, *ipv6, *external, *driver, *name;
	bool is_internal = false, has_ipv6 = false, is_external = true;
	if (!definition)
		return 0;
	if (expect_keys(definition,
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
	const char *setting = pool_format(reading->pool, "networks: %s", definition->key);
	if (external && is_external) {
		name = node_get(external, "name") ?: node_get(definition, "name");
		*kind = same(name ? name->text : definition->key, "host") ? NETWORK_HOST : NETWORK_BRIDGE;
		if (*kind == NETWORK_BRIDGE)
			record_untested_for(reading, external, setting,
			                    "this network is set up elsewhere; an open bridge stands in",
			                    EGRESS_PROBES);
	} else if ((driver && !same(driver->text, "bridge")) || node_first(node_get(definition, "driver_opts"))) {
		record_untested_for(reading, definition, setting,
		                    "its driver and options are not reproduced; a plain bridge stands in",
		                    EGRESS_PROBES);
	}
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
		return read_definition(reading, definition, &profile->network, err);
	}
	profile->network = NETWORK_INTERNAL;
	const struct node *decisive = NULL;
	each_child (entry, joined) {
		struct node *name = entry->key ? node_scalar(reading->pool, entry, entry->key) : entry;
		name->written = entry->key ?: entry->written;
		name->label = joined->label;
		const char *text = "";
		if (variables_expand(&reading->variables, name, err) < 0 || read_string(name, &text, err) < 0)
			return -1;
		const struct node *definition = node_member(reading->networks, text);
		if (!definition && !same(text, "default"))
			return node_fail(name, err, "the file's top-level networks do not define it");
		enum network kind = NETWORK_BRIDGE;
		if (read_definition(reading, definition, &kind, err) < 0)
			return -1;
		if (!decisive || kind == NETWORK_HOST ||
		    (kind == NETWORK_BRIDGE && profile->network == NETWORK_INTERNAL)) {
			profile->network = kind;
			decisive = name;
		}
	}
	record_origin(reading, "network", decisive);
	return 0;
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

int read_network(struct reading *reading, const struct node *service, struct error *err)
{
	const struct node *mode, *resolvers, *supplied = node_get(service, "x-escprobe.network_mode");
	struct node *joined = node_get(service, "networks");
	if (setting_at(reading, service, "network_mode", &mode, err) < 0 ||
	    setting_at(reading, service, "dns", &resolvers, err) < 0 || read_resolvers(reading, resolvers, err) < 0)
		return -1;
	if (mode && node_first(joined))
		return node_fail(mode, err, "it cannot be set together with networks, at %s:%d", joined->source->name,
		                 joined->line);
	if (!supplied)
		return mode ? read_mode(reading, mode, err) : read_joined(reading, joined, err);
	int kind = NETWORK_BRIDGE;
	record_origin(reading, "network", supplied);
	int status = read_choice(supplied, network_names, &kind, err);
	reading->profile->network = (enum network)kind;
	return status;
}
