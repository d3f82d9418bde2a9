/* Published ports. An entry is never quoted, since a misplaced line of the environment could stand there. */
#include "model/ports.h"

#include "profiles/facts/facts.h"
#include "profiles/service/grants.h"

#include <arpa/inet.h>
#include <string.h>

/* As written; any may be NULL or empty. */
struct mapping {
	const char *address, *published, *target, *protocol;
};

/* PORT or FIRST-LAST. 0 and nothing leave the choice to the engine. */
static bool parse_range(const char *text, int64_t *first, int64_t *count)
{
	cleanup_free char *copy = xstrdup(text && *text ? text : "0");
	char *rest = copy;
	int64_t last;
	if (!parse_integer(strsep(&rest, "-"), first) || !parse_integer(rest ?: copy, &last) || *first > last ||
	    last > UINT16_MAX)
		return false;
	*count = last - *first + 1;
	*first = *first ?: NONE;
	return true;
}

/* Leaves NULL for every address of IPv4. */
static bool parse_address(const char *text, char **address)
{
	struct in6_addr bytes;
	char canonical[INET6_ADDRSTRLEN];
	if (!text || !*text)
		return true;
	cleanup_free char *bare = xstrndup(text + (*text == '['), strcspn(text + (*text == '['), "]"));
	int family = strchr(bare, ':') ? AF_INET6 : AF_INET;
	if (inet_pton(family, bare, &bytes) != 1)
		return false;
	*address = same(bare, "0.0.0.0") ? NULL : xstrdup(inet_ntop(family, &bytes, canonical, sizeof canonical));
	return true;
}

/* What cannot be read, as when a variable is unset, takes the weaker case: some port, on every address. */
static void add_port(struct reading *reading, const struct node *node, const struct mapping *mapping)
{
	struct profile *profile = reading->profile;
	struct port port = { .udp = mapping->protocol && strcasecmp(mapping->protocol, "udp") == 0 };
	int64_t host_count = 1;
	parse_address(mapping->address, &port.address);
	if (!parse_range(mapping->target, &port.target, &port.count) || port.target == NONE) {
		port.target = NONE;
		port.count = 1;
	}
	if (!parse_range(mapping->published, &port.published, &host_count) || host_count < port.count)
		port.published = NONE;
	if (mapping->target)
		record_port(reading, node, mapping->target, mapping->protocol, mapping->address);
	else
		record_fact(reading, FACT_PORTS, node, "exposed on *");
	bool first_open = !port_is_local(&port) && !profile_origin(profile, "ports");
	*list_add(&profile->ports) = port;
	struct node *shown = node_like(reading->arena, node, NODE_SCALAR);
	shown->written = arena_keep(reading->arena, port_text(&port));
	record_origin(reading, arena_format(reading->arena, "ports:%s", shown->written), shown);
	if (first_open)
		record_origin(reading, "ports", shown);
	if (!port_is_local(&port) && mapping->protocol && strcasecmp(mapping->protocol, "sctp") == 0)
		record_untested(reading, shown, "a port for SCTP is tried with TCP");
}

/* A variable that is still there may hold the separator. */
static const char *cut_last(char *text, char separator)
{
	char *last = NULL;
	for (char *at = text; *at; at++) {
		if (starts_with(at, "${") && strchr(at, '}'))
			at = strchr(at, '}');
		else if (*at == separator)
			last = at;
	}
	if (last)
		*last++ = '\0';
	return last;
}

/* [[ADDRESS:][PUBLISHED]:]TARGET[/PROTOCOL] */
static struct mapping short_mapping(struct arena *arena, const char *written)
{
	char *text = trim(arena_format(arena, "%s", written));
	struct mapping mapping = { .protocol = cut_last(text, '/') };
	mapping.target = cut_last(text, ':');
	if (!mapping.target) {
		mapping.target = text;
		return mapping;
	}
	mapping.published = cut_last(text, ':');
	*(mapping.published ? &mapping.address : &mapping.published) = text;
	return mapping;
}

/* "80/tcp": [{"HostIp": "", "HostPort": "8080"}] */
static void read_bindings(struct reading *reading, const struct node *bindings)
{
	struct mapping mapping = short_mapping(reading->arena, bindings->key);
	each_child (binding, bindings) {
		mapping.address = node_text(binding, "HostIp");
		mapping.published = node_text(binding, "HostPort");
		if (reading->profile->ports.count < MAX_ENTRIES)
			add_port(reading, binding, &mapping);
		else
			record_untested_as(reading, bindings, "further published ports", "there are too many to read");
	}
}

void record_unnumbered_port(struct reading *reading, const struct node *node)
{
	add_port(reading, node, &(struct mapping){ 0 });
}

static struct mapping long_mapping(const struct node *entry)
{
	return (struct mapping){ node_text(entry, "host_ip"), node_text(entry, "published"),
		                 node_text(entry, "target") ?: "", node_text(entry, "protocol") };
}

/* A command's --publish-all stands among them as true or false. */
static void read_entry(struct reading *reading, struct node *entry)
{
	struct error unset;
	variables_expand(&reading->variables, entry, &unset);
	struct mapping mapping =
	        entry->kind == NODE_SCALAR ? short_mapping(reading->arena, entry->text) : long_mapping(entry);
	if (same(entry->text, "true"))
		record_unnumbered_port(reading, entry);
	else if (!same(entry->text, "false"))
		add_port(reading, entry, &mapping);
}

int read_ports(struct reading *reading, struct node *ports, struct error *err)
{
	bool inspected = node_is(ports, NODE_MAP) && reading->profile->format == FORMAT_INSPECT;
	if (!node_says_something(ports))
		return 0;
	if ((inspected ? expect_map(ports, err) : expect_list(ports, err)) < 0)
		return -1;
	each_child (entry, ports) {
		if (inspected)
			read_bindings(reading, entry);
		else
			read_entry(reading, entry);
	}
	return 0;
}
