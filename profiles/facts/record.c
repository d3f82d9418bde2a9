#include "base/buf.h"
#include "base/digest.h"
#include "base/redact.h"
#include "model/credentials.h"
#include "profiles/facts/facts.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Past this many, the last stands for all the rest. */
enum { MAX_FACTS = 4096 };

void record_named_fact(struct reading *reading, const char *name, const struct node *at, const char *item)
{
	struct profile *profile = reading->profile;
	if (profile->facts.count > MAX_FACTS) {
		struct fact *rest = &profile->facts.items[MAX_FACTS];
		cleanup_free char *both = xformat("%s %s %s", rest->item, name, item), *digest = text_digest(both);
		set_string(&rest->name, fact_table[FACT_UNREAD].name);
		set_format(&rest->item, "further facts %s", digest);
		return;
	}
	struct fact *fact = profile_add_fact(profile, name, item);
	if (at && !at->source->builtin) {
		fact->file = xstrdup(at->source->name);
		fact->line = at->line;
	}
}

printf_like(1, 0) static char *formatted(const char *format, va_list arguments)
{
	char *text;
	if (vasprintf(&text, format, arguments) < 0)
		out_of_memory();
	return text;
}

void record_fact(struct reading *reading, enum fact_kind kind, const struct node *at, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cleanup_free char *item = formatted(format, arguments);
	va_end(arguments);
	record_named_fact(reading, fact_table[kind].name, at, item);
}

void record_link(struct reading *reading, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	cleanup_free char *link = formatted(format, arguments);
	va_end(arguments);
	strings_add(reading->links, link);
}

/* A converted node's words are those of what it came from, so they are used only to keep a variable's value out. */
const char *as_written(const struct node *node)
{
	if (!node_is(node, NODE_SCALAR))
		return "";
	return (node->source->variables && node->expanded && node->written ? node->written : node->text) ?: "";
}

const char *filled_in(struct reading *reading, const struct node *node)
{
	struct error unset;
	if (!node_is(node, NODE_SCALAR) || !node->text)
		return "";
	struct node *copy = node_like(reading->arena, node, NODE_SCALAR);
	*copy = *node;
	return variables_expand(&reading->variables, copy, &unset) < 0 ? node->text : copy->text;
}

const char *comma_list(struct arena *arena, const struct node *list, const char *otherwise)
{
	cleanup_strings struct strings items = { 0 };
	each_item (item, list)
		if (*as_written(item))
			strings_add(&items, as_written(item));
	strings_sort(&items);
	return items.count ? arena_keep(arena, strings_join(&items, ",")) : otherwise;
}

/* Without what may be a credential's value, since a digest lets a guess be checked. */
static char *digested_text(const struct node *node, bool is_variable)
{
	const char *text = as_written(node);
	if (is_variable || (node && node->key && is_credential_name(node->key)))
		return xstrndup(text, node->key ? 0 : strcspn(text, "="));
	struct buf kept = { 0 };
	for (const char *name = text, *at = text; *at; at++) {
		cleanup_free char *before = *at == '=' ? xstrndup(name, (size_t)(at - name)) : NULL;
		buf_add(&kept, at, 1);
		if (before && is_credential_name(before))
			at += strcspn(at + 1, " ,;\n");
		if (strchr("= ,;\n\"'", *at))
			name = at + 1;
	}
	cleanup_free char *whole = buf_take(&kept);
	return redact_urls(whole);
}

static char *digest_of(const struct node *node, const char *left_out, bool is_variable)
{
	cleanup_strings struct strings parts = { 0 };
	each_child (child, node) {
		cleanup_free char *digest = vocabulary_has(left_out, child->key)
		                                    ? NULL
		                                    : digest_of(child, left_out, same(node->key, "environment"));
		if (digest)
			strings_addf(&parts, "%s=%s", child->key ?: "", digest);
	}
	if (node_is(node, NODE_MAP))
		strings_sort(&parts);
	if (node && node->tag)
		strings_addf(&parts, "!%d", node->tag);
	cleanup_free char *own = digested_text(node, is_variable);
	strings_add(&parts, own);
	cleanup_free char *whole = strings_join(&parts, " ");
	return text_digest(whole);
}

const char *tree_digest(struct arena *arena, const struct node *node, const char *left_out)
{
	return arena_keep(arena, digest_of(node, left_out, false));
}

const char *name_outside(struct reading *reading, const struct node *definition, const char *key)
{
	const struct node *name = node_get(definition, "external.name") ?: node_get(definition, "name");
	return name ? filled_in(reading, name) : key;
}
