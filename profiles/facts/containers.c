/* The other containers of a file that the workload can reach. Whoever takes one over has what that one was given. */
#include "profiles/facts/facts.h"
#include "profiles/forms/flags.h"
#include "profiles/service/neighbours.h"

#include <string.h>

/* The file is read once more for each, up to so many bytes in all. */
enum { MOST_READ_AGAIN = 16 << 20, MOST_CONTAINERS = 64 };

/* What may hold a secret, or changes with every release. */
#define NOT_DIGESTED \
	"environment env command args entrypoint healthcheck build image labels annotations logging " \
	"Env Cmd Args State"

/* The containers of one pod have these in common, and the workload's own say it all. */
#define SETTINGS_OF_POD \
	"host_pid host_ipc host_uts network ipv6 egress egress_past_claim ingress_policy policies protections " \
	"service_account " \
	"permissions sysctls groups shared_namespaces annotations"

/* Two mounts meet if one's source holds the other's, and at least one may write. */
static bool links_meet(const char *first, const char *second)
{
	const char *a = strchr(first, ' ') + 1, *b = strchr(second, ' ') + 1;
	bool writes[] = { starts_with(first, WRITES_LINK), starts_with(second, WRITES_LINK) };
	bool mounts = (writes[0] || starts_with(first, READS_LINK)) && (writes[1] || starts_with(second, READS_LINK));
	if (!mounts)
		return same(first, second);
	return (writes[0] || writes[1]) &&
	       (same(a, b) || (*a == '/' && *b == '/' && (path_within(a, b) || path_within(b, a))));
}

static bool share_a_link(const struct strings *own, const struct strings *other, const char *prefix)
{
	list_each (first, own)
		list_each (second, other)
			if (starts_with(*first, prefix) && links_meet(*first, *second))
				return true;
	return false;
}

/* A closed network, which an override may supply, leads to no other container. */
static const char *what_is_shared(const struct reading *reading, const struct strings *other)
{
	const struct strings *own = reading->links;
	if (share_a_link(own, other, POD_LINK))
		return "its pod";
	if (share_a_link(own, other, "container "))
		return "a namespace or a volume";
	if (reading->profile->network != NETWORK_NONE && share_a_link(own, other, "network "))
		return "a network";
	return share_a_link(own, other, READS_LINK) || share_a_link(own, other, WRITES_LINK) ? "a volume" : NULL;
}

static bool is_isolated(const struct strings *links)
{
	list_each (link, links)
		if (!starts_with(*link, "container "))
			return false;
	return true;
}

/* Its limits and its resolvers are its own affair, and an assumption is about the workload. */
static bool bears_on_workload(const char *name, bool same_pod)
{
	const struct compared *rule = compared_find(name);
	return rule->ordering != ORDER_LIMIT && rule->ordering != ORDER_NONE &&
	       !vocabulary_has("shares guards agent_dumpable firewall", name) &&
	       !starts_with(name, fact_table[FACT_MOUNT_OPTIONS].name) && !starts_with(name, UNCLAIMED_PREFIX) &&
	       rule != &fact_table[FACT_GAP_VALUE] && !(same_pod && vocabulary_has(SETTINGS_OF_POD, name));
}

static void record_settings(struct reading *reading, const struct node *at, const char *name,
                            const struct profile *other, bool same_pod)
{
	cleanup_json cJSON *settings = profile_compared(other);
	const cJSON *setting;
	cJSON_ArrayForEach(setting, settings)
	{
		if (!bears_on_workload(setting->string, same_pod))
			continue;
		const char *whole = arena_format(reading->arena, CONTAINER_PREFIX "%s %s", name, setting->string);
		cleanup_strings struct strings items = { 0 };
		strings_split(&items, same(setting->valuestring, "none") ? " " : setting->valuestring, ";");
		list_each (item, &items)
			record_named_fact(reading, whole, at, *item);
	}
}

/* A bind is compared as a mount, and a pod names its own. */
static void record_shared_volumes(struct reading *reading, const struct node *at, const char *name,
                                  const struct strings *other)
{
	list_each (own, reading->links) {
		const char *volume = strchr(*own, ' ') + 1;
		bool writes = starts_with(*own, WRITES_LINK);
		if ((!writes && !starts_with(*own, READS_LINK)) || *volume == '/' ||
		    reading->profile->format == FORMAT_KUBERNETES)
			continue;
		if (strings_has(other, arena_format(reading->arena, READS_LINK " %s", volume)) ||
		    strings_has(other, arena_format(reading->arena, WRITES_LINK " %s", volume)))
			record_fact(reading, FACT_VOLUMES, at, "%s %s with %s", volume, writes ? "read,write" : "read",
			            name);
	}
}

/* Of a command, only the flags that bear on isolation, with the word after each. */
static const char *digest_unread(struct arena *arena, const struct node *container)
{
	if (container->kind != NODE_LIST)
		return tree_digest(arena, container, NOT_DIGESTED);
	struct node *flags = node_like(arena, container, NODE_LIST);
	bool wanted = false;
	each_child (word, container) {
		bool flag = is_isolation_flag(word->text) || vocabulary_has("-v -p -u", word->text);
		if (flag || wanted)
			node_append(flags, node_scalar(arena, word, word->text));
		wanted = flag && !strchr(word->text, '=');
	}
	return tree_digest(arena, flags, "");
}

void record_other_containers(struct reading *reading, container_reader *read, const void *context)
{
	size_t count = 0, each = reading->arena->read + reading->arena->copied;
	each_child (candidate, reading->candidates) {
		if (candidate == reading->chosen)
			continue;
		cleanup_strings struct strings links = { 0 };
		cleanup(profile_free) struct profile other;
		struct profile_options options = { .service = candidate->key,
			                           .overrides = reading->options->overrides,
			                           .links = &links };
		struct error unread;
		fail(&unread, "the file has too many containers");
		profile_init(&other);
		count++;
		bool was_read = count <= MOST_CONTAINERS && count * each <= MOST_READ_AGAIN &&
		                read(context, &options, &other, &unread) == 0;
		if (was_read)
			note_neighbour(reading, candidate, what_is_shared(reading, &links), &other);
		else
			note_unread_neighbour(reading, candidate, is_isolated(reading->links), unread.message);
		if (was_read && !share_a_link(reading->links, &links, ""))
			continue;
		char *name = arena_format(reading->arena, "%s", candidate->key);
		for (char *space = name; (space = strchr(space, ' '));)
			*space = '_';
		record_fact(reading, FACT_CONTAINERS, candidate, "%s", name);
		record_shared_volumes(reading, candidate, name, &links);
		if (share_a_link(reading->links, &links, "network ") && !share_a_link(reading->links, &links, POD_LINK))
			record_fact(reading, FACT_NETWORK_OPTIONS, candidate, "a network with %s", name);
		if (was_read)
			record_settings(reading, candidate, name, &other,
			                share_a_link(reading->links, &links, POD_LINK));
		else
			record_fact(reading, FACT_UNREAD, candidate, "container %s %s", name,
			            digest_unread(reading->arena, candidate));
	}
}
