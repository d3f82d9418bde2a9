/* x-escprobe: what a team declares of its deployment, and the file itself cannot show. */
#include "model/facts.h"
#include "profiles/document/source.h"
#include "profiles/service/reading.h"

#include <string.h>

static int read_needed_paths(struct reading *reading, const struct node *paths, struct error *err)
{
	each_item (item, paths) {
		if (*item->text != '/')
			return node_fail(item, err, "expected an absolute path in the sandbox");
		const char *path = clean_path(reading->arena, "/", item->text);
		strings_add_once(&reading->profile->needs.write, path);
		record_origin(reading, arena_format(reading->arena, "needs.write:%s", path), item);
	}
	return 0;
}

static int read_needed_hosts(struct reading *reading, const struct node *hosts, struct error *err)
{
	each_item (item, hosts) {
		const char *colon = strrchr(item->text, ':');
		int64_t port;
		if (!colon || colon == item->text || strpbrk(item->text, "/@* \t\n") ||
		    !parse_integer(colon + 1, &port) || port < 1 || port > 65535)
			return node_fail(item, err, "expected HOST:PORT");
		strings_add_once(&reading->profile->needs.reach, item->text);
		record_origin(reading, arena_format(reading->arena, "needs.reach:%s", item->text), item);
	}
	return 0;
}

static int read_needed_secrets(struct reading *reading, const struct node *names, struct error *err)
{
	each_item (item, names) {
		if (!*item->text || strchr(item->written ?: "", '$') || strpbrk(item->text, "= \t\n"))
			return node_fail_at(item, err, "needs.secrets: expected a name, without its value");
		strings_add_once(&reading->profile->needs.secrets, item->text);
		record_origin(reading, arena_format(reading->arena, "needs.secrets:%s", item->text), item);
	}
	return 0;
}

static int read_needs(struct reading *reading, const struct node *needs, struct error *err)
{
	cleanup_strings struct strings all = { 0 };
	if (expect_keys(needs, "write reach secrets", err) < 0)
		return -1;
	each_child (list, needs)
		if (list->kind != NODE_NULL && !starts_with(list->key, "x-") && read_strings(list, &all, err) < 0)
			return -1;
	if (read_needed_paths(reading, node_get(needs, "write"), err) < 0 ||
	    read_needed_hosts(reading, node_get(needs, "reach"), err) < 0)
		return -1;
	return read_needed_secrets(reading, node_get(needs, "secrets"), err);
}

/* The lab's internet is at documentation addresses, which a list of reserved ranges holds and no real host has. */
static void note_reserved_ranges(struct reading *reading, const struct node *firewall)
{
	static const char *const decoys[][2] = { { "203.0.113.0/24", PUBLIC_DECOY "/32" },
		                                 { "198.51.100.0/24", UPSTREAM_RESOLVER "/32" },
		                                 { "2001:db8::/32", PUBLIC_DECOY6 "/128" } };
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, firewall->text ?: "", " \t\n,{};");
	list_each (word, &words)
		for (size_t i = 0; i < countof(decoys); i++)
			if (block_includes(decoys[i][0], *word) && block_includes(*word, decoys[i][1]))
				record_untested_as(reading, firewall,
				                   arena_format(reading->arena, "the firewall's %s", *word),
				                   "escprobe's test servers stand for the internet there; leave that "
				                   "range out, so that they meet the rules for real hosts");
}

int read_claims(struct reading *reading, const struct node *node, struct error *err)
{
	const struct node *dumpable = node_get(node, "agent_dumpable"), *firewall = node_get(node, "firewall");
	bool is_dumpable = true;
	const char *rules = NULL;
	if (expect_keys(node, "agent_dumpable firewall pids_limit network_mode ipv6 needs", err) < 0 ||
	    read_bool(dumpable, &is_dumpable, err) < 0 || read_string(firewall, &rules, err) < 0)
		return -1;
	reading->profile->agent_undumpable = !is_dumpable;
	set_string(&reading->profile->firewall, rules);
	if (dumpable)
		record_claim(reading, "agent_undumpable", dumpable, !is_dumpable);
	if (firewall) {
		record_claim(reading, "firewall", firewall, true);
		note_reserved_ranges(reading, firewall);
	}
	return read_needs(reading, node_get(node, "needs"), err);
}
