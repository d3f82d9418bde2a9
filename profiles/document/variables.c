#include "profiles/document/variables.h"

#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/document/values.h"

#include <ctype.h>
#include <pwd.h>
#include <string.h>

/* A user has these without setting them, so a default would test another sandbox than the one that the user starts. */
#define SESSION_VARIABLES "SSH_AUTH_SOCK XDG_RUNTIME_DIR WAYLAND_DISPLAY DBUS_SESSION_BUS_ADDRESS"

enum { MAX_SPENT = 16 << 20 };

struct expansion {
	struct variables *variables;
	const struct node *node; /* the setting, which errors point at */
	const struct node *assignment; /* while filling in a line of the file, that line: it sees only those above */
	int depth;
	struct error *err;
};

const char *home_folder(struct arena *arena)
{
	const char *home = getenv("HOME");
	if (home && *home == '/')
		return clean_path(arena, "/", home);
	const struct passwd *user = getpwuid(getuid());
	return clean_path(arena, "/", user ? user->pw_dir : "/root");
}

static size_t name_length(const char *text)
{
	size_t length = 0;
	while (isalpha((unsigned char)text[length]) || text[length] == '_' ||
	       (length && isdigit((unsigned char)text[length])))
		length++;
	return length;
}

/* Reads an assignment's value as a template, in which "$$" is a dollar. Returns where it ends, or NULL. */
static const char *assigned_value(const char *at, struct buf *value, int *line)
{
	char quote = *at == '"' || *at == '\'' ? *at++ : '\n';
	for (; *at && *at != quote; at++) {
		if (quote == '\n' && *at == '#' && isblank((unsigned char)at[-1]))
			break;
		bool escaped = *at == '\\' && quote != '\n' && at[1] &&
		               (at[1] == quote || (quote == '"' && strchr("\\$n", at[1])));
		at += escaped;
		*line += *at == '\n';
		if (*at == '$' && (escaped || quote == '\''))
			buf_puts(value, "$");
		buf_add(value, escaped && *at == 'n' ? "\n" : at, 1);
	}
	if (quote == '\n' && value->data)
		trim(value->data);
	return quote == '\n' || *at ? strchrnul(at, '\n') : NULL;
}

static struct node *parse_lines(struct arena *arena, const struct source *source, const char *text, bool keep_bare,
                                struct error *err)
{
	struct node place = { .source = source, .line = 1 };
	struct node *list = node_like(arena, &place, NODE_LIST);
	for (const char *at = text; *at; at += *at == '\n', place.line++) {
		at += strspn(at, " \t");
		if (starts_with(at, "export "))
			at += 7 + strspn(at + 7, " \t");
		size_t length = strcspn(at, "=: \t\n#");
		const char *sign = at + length + strspn(at + length, " \t");
		if (!*sign || *sign == '\n' || *sign == '#') {
			if (length && keep_bare)
				node_append(list, node_like(arena, &place, NODE_NULL))->key =
				        arena_keep(arena, xstrndup(at, length));
			at = strchrnul(sign, '\n');
			continue;
		}
		struct node *assignment = node_append(list, node_scalar(arena, &place, NULL));
		assignment->key = arena_keep(arena, xstrndup(at, length));
		cleanup_buf struct buf value = { 0 };
		bool assigns = length && (*sign == '=' || *sign == ':');
		at = assigns ? assigned_value(sign + 1 + strspn(sign + 1, " \t"), &value, &place.line) : NULL;
		if (!at) {
			node_fail_at(assignment, err, assigns ? "a quote is not closed" : "expected NAME=VALUE");
			return NULL;
		}
		assignment->text = arena_keep(arena, buf_take(&value));
	}
	return list;
}

struct node *assignments_parse(struct arena *arena, const struct source *source, const char *text, struct error *err)
{
	return parse_lines(arena, source, text, false, err);
}

struct node *env_file_parse(struct arena *arena, const struct source *source, const char *text, struct error *err)
{
	return parse_lines(arena, source, text, true, err);
}

static int load_file(struct variables *variables, struct error *err)
{
	if (variables->assignments || !variables->file)
		return 0;
	struct arena *arena = variables->arena;
	const char *text = source_read(arena, variables->file, variables->file_name, err);
	/* A folder of that name is usually a Python environment. */
	if (!text && (err->code == ENOENT || err->code == EISDIR))
		text = "";
	if (text)
		variables->assignments =
		        assignments_parse(arena, source_new(arena, variables->file, variables->file_name), text, err);
	return variables->assignments ? 0 : -1;
}

static int expand(struct expansion at, const char *text, size_t length, struct buf *out);

static const struct node *assigned(struct expansion at, const struct node *assignments, const char *name)
{
	const struct node *found = NULL;
	each_child (assignment, assignments) {
		if (assignment == at.assignment)
			break;
		at.variables->spent++;
		found = same(assignment->key, name) ? assignment : found;
	}
	return found;
}

/* Appends the variable's value and returns 1; or returns 0 if it is unset. */
static int look_up(struct expansion at, const char *name, struct buf *out)
{
	const char *value = getenv(name);
	if (!value && load_file(at.variables, at.err) < 0)
		return -1;
	const struct node *found =
	        value && !at.variables->is_script ? NULL : assigned(at, at.variables->assignments, name);
	if (!value && !found && at.node->source->included_from)
		found = assigned(at, node_member(at.variables->fallbacks, at.node->source->included_from), name);
	if (found && !found->text)
		return node_fail(at.node, at.err,
		                 "the file sets %s more than once, or under a condition; write the value out", name);
	if (found) {
		at.assignment = found;
		return expand(at, found->text, strlen(found->text), out) < 0 ? -1 : 1;
	}
	if (!value && same(name, "HOME"))
		value = home_folder(at.variables->arena);
	if (!value && same(name, "PWD"))
		value = working_folder(at.variables->arena);
	if (value) {
		at.variables->spent += strlen(value);
		buf_puts(out, value);
	}
	return value != NULL;
}

static int malformed(struct expansion at)
{
	const char *cause = "a malformed ${...}; write $$ for a dollar sign";
	return at.assignment ? node_fail_at(at.assignment, at.err, "%s", cause)
	                     : node_fail(at.node, at.err, "%s", cause);
}

static int unset(struct expansion at, const char *name)
{
	if (at.assignment)
		return node_fail_at(at.assignment, at.err, "%s needs a variable that is not set", at.assignment->key);
	return node_fail(at.node, at.err, "%s has no value; set it in the environment%s%s, or give a default", name,
	                 at.variables->file ? " or in " : "", at.variables->file ? at.variables->file_name : "");
}

/* text is NAME alone, or followed by one of - + ? (after a colon, to treat empty as unset) and a word. */
static int substitute(struct expansion at, const char *text, size_t length, struct buf *out)
{
	size_t used = name_length(text);
	cleanup_free char *name = xstrndup(text, used);
	bool colon = used < length && text[used] == ':';
	char sign = used + colon < length ? text[used + colon] : '\0';
	if (!used || (used < length && !(sign && strchr("-+?", sign))))
		return malformed(at);
	cleanup_buf struct buf value = { 0 };
	int found = look_up(at, name, &value);
	if (found < 0)
		return -1;
	if (!found && getenv("SUDO_USER") && !getenv("ESCPROBE_ENVIRONMENT_KEPT") &&
	    vocabulary_has(SESSION_VARIABLES, name))
		return node_fail(at.node, at.err, "sudo clears %s; pass it on with --preserve-env=%s, or set it blank",
		                 name, name);
	bool set = found && (value.length || !colon);
	if (sign == (set ? '+' : '-'))
		return expand(at, text + used + colon + 1, length - used - colon - 1, out);
	if (!set && sign != '+')
		return unset(at, name);
	buf_puts(out, buf_text(&value));
	return 0;
}

const char *closing_brace(const char *text, const char *end)
{
	for (int open = 0; text < end; text++)
		if ((open += (*text == '{') - (*text == '}')) == 0)
			return text;
	return NULL;
}

static int expand(struct expansion at, const char *text, size_t length, struct buf *out)
{
	at.variables->spent += length + 16;
	if (++at.depth > MAX_DEPTH || at.variables->spent > MAX_SPENT)
		return node_fail(at.node, at.err, "its variables nest too deeply or grow too large");
	for (const char *end = text + length; text < end;) {
		char next = *text == '$' && text + 1 < end ? text[1] : '\0';
		size_t name = next ? name_length(text + 1) : 0;
		if (next == '{') {
			const char *close = closing_brace(text + 1, end);
			if (!close)
				return malformed(at);
			if (substitute(at, text + 2, (size_t)(close - text - 2), out) < 0)
				return -1;
			text = close + 1;
		} else if (name) {
			if (substitute(at, text + 1, name, out) < 0)
				return -1;
			text += 1 + name;
		} else if (next && at.variables->is_script && strchr("0123456789@*", next)) {
			return node_fail(at.node, at.err, "the script's arguments are not known; write the value out");
		} else if (next == '(') {
			return node_fail(at.node, at.err, "commands are never run; write the value out");
		} else {
			buf_add(out, text, 1);
			text += next == '$' ? 2 : 1;
		}
	}
	return 0;
}

int variables_expand(struct variables *variables, struct node *node, struct error *err)
{
	each_child (child, node)
		if (variables_expand(variables, child, err) < 0)
			return -1;
	if (!node_is(node, NODE_SCALAR) || node->expanded || !node->source->variables || !strchr(node->text, '$'))
		return 0;
	cleanup_buf struct buf value = { 0 };
	struct expansion start = { .variables = variables, .node = node, .err = err };
	if (expand(start, node->text, strlen(node->text), &value) < 0)
		return -1;
	node->text = arena_keep(variables->arena, valid_utf8(buf_text(&value), value.length));
	node->expanded = true;
	return 0;
}
