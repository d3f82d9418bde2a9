#include "profiles/forms/merge.h"

#include "profiles/document/values.h"

#include <string.h>

/* Some keys take one value for a list of one, and some a list for a map. Two spellings meet in the fuller one. */
static struct node *spelt_as(struct arena *arena, struct node *node, enum node_kind kind)
{
	if (node->kind == kind)
		return node;
	struct node *fuller = node_like(arena, node, kind);
	fuller->key = node->key;
	fuller->written = NULL;
	each_item (item, node) {
		if (item->kind != NODE_SCALAR)
			continue;
		struct node *entry = node_scalar(arena, item, item->text);
		entry->expanded = item->expanded;
		if (kind == NODE_LIST) {
			node_append(fuller, entry);
			continue;
		}
		size_t length = strcspn(item->text, "=");
		entry->kind = item->text[length] ? NODE_SCALAR : NODE_NULL;
		entry->text = item->text + length + (item->text[length] == '=');
		entry->written = NULL;
		node_put(fuller, arena_keep(arena, xstrndup(item->text, length)), entry);
	}
	return fuller;
}

static enum node_kind common_kind(const struct node *base, const struct node *over)
{
	if (vocabulary_has("tmpfs dns env_file cap_add cap_drop security_opt", over->key) && base->kind != NODE_MAP &&
	    over->kind != NODE_MAP)
		return NODE_LIST;
	if (vocabulary_has("networks environment sysctls", over->key) && base->kind >= NODE_LIST &&
	    over->kind >= NODE_LIST)
		return NODE_MAP;
	return base->kind == over->kind ? base->kind : NODE_SCALAR;
}

static int merge_member(struct arena *arena, struct node *map, struct node *over, struct error *err)
{
	struct node *base = node_member(map, over->key);
	if (over->tag == TAG_RESET) {
		node_remove(map, over->key);
		return 0;
	}
	/* A variable with no value takes the caller's. */
	if (base && over->kind == NODE_NULL && over->tag != TAG_OVERRIDE && !same(map->key, "environment"))
		return 0;
	enum node_kind kind = base && base->tag != TAG_RESET && !over->tag ? common_kind(base, over) : NODE_SCALAR;
	/* One log driver's options mean nothing to another. */
	const char *driver = node_text(base, "driver"), *next_driver = node_text(over, "driver");
	if (kind < NODE_LIST || (same(over->key, "logging") && driver && next_driver && !same(driver, next_driver))) {
		node_put(map, over->key, over);
		return 0;
	}
	if (base->count > MAX_ENTRIES || over->count > MAX_ENTRIES)
		return node_fail_at(over, err, "%s: more than %d entries", over->key, MAX_ENTRIES);
	/* Compose takes no !reset out of these while they are a list. */
	if (base->kind == NODE_LIST && over->kind == NODE_MAP && vocabulary_has("environment sysctls", over->key))
		each_child (member, over)
			if (member->tag == TAG_RESET)
				node_remove(over, member->key);
	if (base->kind != kind)
		base = node_put(map, base->key, spelt_as(arena, base, kind));
	over = spelt_as(arena, over, kind);
	if (kind == NODE_MAP)
		return merge_maps(arena, base, over, err);
	for (struct node *item = over->first, *next; item; item = next) {
		next = item->next;
		node_append(base, item);
	}
	return 0;
}

int merge_maps(struct arena *arena, struct node *base, struct node *over, struct error *err)
{
	if (expect_map(base, err) < 0 || expect_map(over, err) < 0)
		return -1;
	base->kind = NODE_MAP;
	for (struct node *member = over->first, *next; member; member = next) {
		next = member->next;
		if (merge_member(arena, base, member, err) < 0)
			return -1;
	}
	return 0;
}
