#include "profiles/document/node.h"

#include "base/buf.h"
#include "base/redact.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COPIED = 16 << 20, MAX_WORDS = 200 };

void *arena_keep(struct arena *arena, void *block)
{
	return *list_add(&arena->blocks) = block;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	char *text;
	va_list args;
	va_start(args, format);
	int length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		out_of_memory();
	return arena_keep(arena, text);
}

void arena_free(struct arena *arena)
{
	list_each (block, &arena->blocks)
		free(*block);
	free(arena->blocks.items);
	strings_free(&arena->paths_read);
	*arena = (struct arena){ 0 };
}

struct node *node_like(struct arena *arena, const struct node *like, enum node_kind kind)
{
	struct node *node = arena_keep(arena, xalloc(sizeof *node));
	*node = (struct node){
		.kind = kind, .label = like->label, .written = like->written, .source = like->source, .line = like->line
	};
	return node;
}

struct node *node_scalar(struct arena *arena, const struct node *like, const char *text)
{
	struct node *node = node_like(arena, like, NODE_SCALAR);
	node->text = text;
	return node;
}

struct node *node_copy(struct arena *arena, const struct node *node, int room, struct error *err)
{
	arena->copied += sizeof *node + (node->text ? strlen(node->text) : 0) + (node->key ? strlen(node->key) : 0);
	if (arena->copied > MAX_COPIED) {
		node_fail_at(node, err, "aliases or references repeat this too often: over %d MiB", MAX_COPIED >> 20);
		return NULL;
	}
	if (room <= 0 && node->kind >= NODE_LIST) {
		node_fail_at(node, err, "an alias nests this more than %d levels deep", MAX_DEPTH);
		return NULL;
	}
	struct node *copy = node_like(arena, node, node->kind);
	*copy = *node;
	copy->first = copy->last = copy->next = NULL;
	copy->count = 0;
	each_child (child, node) {
		struct node *made = node_copy(arena, child, room - 1, err);
		if (!made)
			return NULL;
		node_append(copy, made);
	}
	return copy;
}

struct node *node_append(struct node *parent, struct node *child)
{
	child->next = NULL;
	*(parent->last ? &parent->last->next : &parent->first) = child;
	parent->count++;
	return parent->last = child;
}

struct node *node_put(struct node *map, const char *key, struct node *child)
{
	node_remove(map, key);
	child->key = key;
	return node_append(map, child);
}

void node_remove(struct node *map, const char *key)
{
	struct node *before = NULL;
	each_child (child, map) {
		if (same(child->key, key)) {
			*(before ? &before->next : &map->first) = child->next;
			map->last = map->last == child ? before : map->last;
			map->count--;
			return;
		}
		before = child;
	}
}

static struct node *member(const struct node *map, const char *key, size_t length)
{
	if (node_is(map, NODE_MAP))
		each_child (child, map)
			if (strncmp(child->key, key, length) == 0 && !child->key[length])
				return child;
	return NULL;
}

struct node *node_member(const struct node *map, const char *key)
{
	return member(map, key, strlen(key));
}

struct node *node_get(const struct node *map, const char *path)
{
	size_t length = strcspn(path, ".");
	struct node *found = member(map, path, length);
	if (!found || found->kind == NODE_NULL || found->tag == TAG_RESET)
		return NULL;
	return path[length] ? node_get(found, path + length + 1) : found;
}

const char *node_text(const struct node *map, const char *path)
{
	const struct node *found = node_get(map, path);
	return node_is(found, NODE_SCALAR) ? found->text : NULL;
}

char *node_words(const struct node *node)
{
	cleanup_buf struct buf words = { 0 };
	const char *label = node->label ?: "";
	const char *joint = !*label ? "" : *label == '-' ? " " : ": ";
	buf_printf(&words, "%.*s", MAX_WORDS, label);
	each_item (item, node) {
		if (words.length > MAX_WORDS)
			break;
		if (!item->written || !*item->written)
			continue;
		/* One slip of indentation puts NAME=VALUE from an environment into another key's list. */
		cleanup_free char *shown = redact_urls(item->written);
		size_t name = strspn(shown, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
		int length = (int)(name && shown[name] == '=' ? name + 1 : strcspn(shown, "\n"));
		buf_printf(&words, "%s%.*s%s", joint, length, shown, shown[length] ? " ..." : "");
		joint = ", ";
	}
	if (words.length <= MAX_WORDS)
		return buf_take(&words);
	size_t cut = MAX_WORDS;
	while (cut > 0 && (words.data[cut] & 0xc0) == 0x80)
		cut--;
	return xformat("%.*s ...", (int)cut, words.data);
}

int node_fail(const struct node *node, struct error *err, const char *format, ...)
{
	char cause[sizeof err->message];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof cause, format, args);
	va_end(args);
	cleanup_free char *words = node_words(node);
	return node_fail_at(node, err, "%s%s%s", words, *words ? ": " : "", cause);
}

int node_fail_at(const struct node *node, struct error *err, const char *format, ...)
{
	char cause[sizeof err->message];
	va_list args;
	va_start(args, format);
	vsnprintf(cause, sizeof cause, format, args);
	va_end(args);
	return fail(err, "%s:%d: %s", node->source->name, node->line, cause);
}
