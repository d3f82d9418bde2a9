/* A published port, the hosts that a service is told of, and the options of its networks. */
#include "profiles/facts/facts.h"

#include <string.h>

#define BRIDGE "com.docker.network.bridge."

void record_port(struct reading *reading, const struct node *at, const char *port, const char *protocol,
                 const char *address)
{
	/* What is no port may be a secret in the wrong place. */
	if (port[strspn(port, "0123456789-")] && reading->profile->format != FORMAT_KUBERNETES) {
		record_fact(reading, FACT_UNREAD, at, "port %s", tree_digest(reading->arena, at, ""));
		return;
	}
	protocol = !protocol || !strcasecmp(protocol, "tcp") ? "tcp" : !strcasecmp(protocol, "udp") ? "udp" : protocol;
	if (!address || !*address || vocabulary_has("0.0.0.0 :: [::]", address))
		address = "*";
	else if (starts_with(address, "127.") || vocabulary_has("::1 [::1]", address))
		address = "loopback";
	/* Whoever can reach another address of the host's is no better placed than someone on the host. */
	record_fact(reading, FACT_PORTS, at, "%s/%s on %s%s", port, protocol, address,
	            vocabulary_has("* loopback", address) ? "" : ",loopback");
}

enum option_effect { OPTION_HARMLESS, OPTION_RESTRICTS, OPTION_OPENS };

static enum option_effect network_option_effect(const char *name, const char *value)
{
	if (vocabulary_has("isolate no_default_route", name))
		return vocabulary_has("true 1 strict", value) ? OPTION_RESTRICTS : OPTION_HARMLESS;
	if (!starts_with(name, BRIDGE))
		return vocabulary_has("com.docker.network.driver.mtu com.docker.network.container_iface_prefix mtu",
		                      name)
		               ? OPTION_HARMLESS
		               : OPTION_OPENS;
	name += strlen(BRIDGE);
	if (starts_with(name, "gateway_mode_ipv"))
		return same(value, "isolated") ? OPTION_RESTRICTS : same(value, "nat") ? OPTION_HARMLESS : OPTION_OPENS;
	if (vocabulary_has("enable_icc enable_ip_masquerade", name))
		return vocabulary_has("false 0", value) ? OPTION_RESTRICTS : OPTION_HARMLESS;
	if (same(name, "inhibit_ipv4"))
		return vocabulary_has("true 1", value) ? OPTION_RESTRICTS : OPTION_HARMLESS;
	if (same(name, "host_binding_ipv4"))
		return starts_with(value, "127.") ? OPTION_RESTRICTS : OPTION_HARMLESS;
	return same(name, "name") ? OPTION_HARMLESS : OPTION_OPENS;
}

/* A restriction counts only while every network that the service joins has it, whatever they are called. */
static void record_joined(struct reading *reading, const struct node *at, const char *name,
                          struct strings *restrictions, bool first)
{
	const struct node *definition = node_member(reading->networks, name), *driver = node_get(definition, "driver");
	const struct node *external = node_get(definition, "external");
	cleanup_strings struct strings own = { 0 };
	const struct node *own_name = node_get(external, "name") ?: node_get(definition, "name");
	record_link(reading, "network %s", name);
	if (own_name)
		record_link(reading, "network %s", filled_in(reading, own_name));
	if (node_says_something(external))
		record_fact(reading, FACT_NETWORK_OPTIONS, at, "external network %s",
		            name_outside(reading, definition, name));
	if (driver && !same(driver->text, "bridge"))
		record_fact(reading, FACT_NETWORK_OPTIONS, driver, "driver %s", filled_in(reading, driver));
	each_child (option, node_get(definition, "driver_opts")) {
		const char *value = filled_in(reading, option);
		enum option_effect effect = network_option_effect(option->key, value);
		const char *brief = option->key + (starts_with(option->key, BRIDGE) ? strlen(BRIDGE) : 0);
		if (effect == OPTION_RESTRICTS)
			strings_addf(&own, "%s=%s", brief, value);
		else if (effect == OPTION_OPENS)
			record_fact(reading, FACT_NETWORK_OPTIONS, option, "%s=%s", brief, as_written(option));
	}
	if (first)
		strings_extend(restrictions, &own);
	for (size_t i = restrictions->count; i-- > 0;)
		if (i < restrictions->count && !strings_has(&own, restrictions->items[i]))
			strings_remove(restrictions, arena_format(reading->arena, "%s", restrictions->items[i]));
}

static void record_networks(struct reading *reading, const struct node *service)
{
	const struct node *joined = node_get(service, "networks"), *mode = node_get(service, "network_mode");
	const char *name = filled_in(reading, mode);
	cleanup_strings struct strings restrictions = { 0 };
	if (reading->profile->user_mode_network)
		record_fact(reading, FACT_NETWORK_OPTIONS, mode, "%s", reading->profile->user_mode_network);
	else if (*name && !strchr(name, ':') && !vocabulary_has("none host bridge default private", name))
		record_fact(reading, FACT_NETWORK_OPTIONS, mode, "external network %s", name);
	if (*name && !same(name, "none"))
		record_link(reading, "network %s", same(name, "bridge") ? "default" : name);
	each_child (network, node_get(reading->chosen, "NetworkSettings.Networks"))
		if (network->key && !same(network->key, "none"))
			record_link(reading, "network %s", same(network->key, "bridge") ? "default" : network->key);
	if (!*name && !node_first(joined))
		record_joined(reading, service, "default", &restrictions, true);
	each_child (entry, joined)
		record_joined(reading, entry, entry->key ?: filled_in(reading, entry), &restrictions,
		              entry == joined->first);
	list_each (restriction, &restrictions)
		record_fact(reading, FACT_PROTECTIONS, joined ?: service, NETWORK_PROTECTION "%s", *restriction);
}

/* A name gives no route that the network lacks, but one for the host itself shows that the host is meant to answer. */
static void record_hosts(struct reading *reading, const struct node *service)
{
	each_child (entry, node_get(service, "extra_hosts"))
		if (ends_with(filled_in(reading, entry), "host-gateway"))
			record_fact(reading, FACT_HOSTS, entry, "host-gateway");
	each_item (link, node_get(service, "external_links"))
		record_fact(reading, FACT_HOSTS, link, "container %s", filled_in(reading, link));
}

void record_network_facts(struct reading *reading, const struct node *service)
{
	record_networks(reading, service);
	record_hosts(reading, service);
}
