/* The tree that a YAML or JSON file becomes. Every node knows its file, its line and the words that stand there. */
#pragma once

#include "base/alloc.h"
#include "base/text.h"

/* Owns nodes and their strings, and frees them all at once. Starts zeroed. */
struct arena {
	LIST(void *) blocks;
	struct strings paths_read; /* by source_read */
	size_t read; /* bytes that source_read has read */
	size_t copied; /* bytes' worth of nodes that node_copy has made */
};

/* Takes over a block from the heap, and returns it. */
__attribute__((returns_nonnull)) void *arena_keep(struct arena *arena, void *block);
__attribute__((returns_nonnull)) printf_like(2, 3) char *arena_format(struct arena *arena, const char *format, ...);
void arena_free(struct arena *arena);

struct source {
	const char *name; /* as messages show it */
	const char *folder; /* absolute: where its relative paths start */
	const char *moved_to; /* or where they start after a script's cd */
	const char *included_from; /* the folder of the included project that it belongs to, or NULL */
	bool builtin;
	bool variables; /* its values may hold ${NAME} */
};

enum node_kind { NODE_NULL, NODE_SCALAR, NODE_LIST, NODE_MAP };
/* Compose's tags, which say how a value meets the one that it is merged over. */
enum node_tag { TAG_NONE, TAG_RESET, TAG_OVERRIDE };

struct node {
	enum node_kind kind;
	enum node_tag tag;
	const char *key; /* in its map */
	/* A scalar's value. It may come from the environment, so messages never quote it. */
	const char *text;
	/* What the file says, and messages quote: the key or flag, and the value before any variable is filled in. */
	const char *label, *written;
	bool quoted;
	bool conditional; /* a shell command that follows && or || */
	bool expanded; /* its variables have been filled in */
	const struct source *source;
	int line;
	size_t count;
	struct node *first, *last, *next;
};

enum { MAX_DEPTH = 64 };

/* The items of a list or the members of a map; none for NULL. */
#define each_child(child, parent) for (struct node *child = node_first(parent); child; child = child->next)
/* The items of a list. Any other node stands for a list of itself alone. */
#define each_item(item, list) \
	for (const struct node *item = node_is(list, NODE_LIST) ? node_first(list) : (list); item; \
	     item = item == (list) ? NULL : item->next)

static inline bool node_is(const struct node *node, enum node_kind kind)
{
	return node && node->kind == kind;
}

static inline struct node *node_first(const struct node *node)
{
	return node ? node->first : NULL;
}

/* A new node with the place and the words of like. */
__attribute__((returns_nonnull)) struct node *node_like(struct arena *arena, const struct node *like,
                                                        enum node_kind kind);
__attribute__((returns_nonnull)) struct node *node_scalar(struct arena *arena, const struct node *like,
                                                          const char *text);
/* A deep copy; or NULL if it is more than room levels deep, or the arena has copied far more than any honest file
 * needs. */
struct node *node_copy(struct arena *arena, const struct node *node, int room, struct error *err);

/* child must be in no other list or map. Each returns it. */
struct node *node_append(struct node *parent, struct node *child);
/* Replaces any member that has the key. */
struct node *node_put(struct node *map, const char *key, struct node *child);
void node_remove(struct node *map, const char *key);

/* Each takes NULL, and a node that is no map. The member, even if its value is null. */
struct node *node_member(const struct node *map, const char *key);
/* Follows keys joined by dots. NULL if the value is absent or null. */
struct node *node_get(const struct node *map, const char *path);
/* The same, for a scalar's text. */
const char *node_text(const struct node *map, const char *path);

/* The node in its file's own words, as in "cap_drop: ALL" or "--memory 512m". The caller frees it. */
char *node_words(const struct node *node);
/* Fails with "FILE:LINE: WORDS: cause". */
printf_like(3, 4) int node_fail(const struct node *node, struct error *err, const char *format, ...);
/* Fails with "FILE:LINE: cause", for a node whose value may be a secret. */
printf_like(3, 4) int node_fail_at(const struct node *node, struct error *err, const char *format, ...);
