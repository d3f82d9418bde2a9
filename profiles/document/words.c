#include "profiles/document/words.h"

#include "base/buf.h"
#include "profiles/document/values.h"

#include <ctype.h>
#include <string.h>

enum { MAX_WORDS = 100000 };

static const char operators[] = ";|&<>";

struct scanner {
	const char *at;
	int line;
	bool templates;
	bool curly; /* a word had a typographic quote where a real one would open */
};

static char take(struct scanner *scanner)
{
	scanner->line += *scanner->at == '\n';
	return *scanner->at++;
}

static void add_literal(struct scanner *scanner, struct buf *word)
{
	char c = take(scanner);
	if (c == '$' && scanner->templates)
		buf_puts(word, "$");
	buf_add(word, &c, 1);
}

/* Passes a mark that joins two lines. Pasting often leaves blanks after it, and writers put comments there. */
static bool skip_continuation(struct scanner *scanner, bool between_words)
{
	if (!*scanner->at || !strchr(between_words ? "\\`^" : "\\", *scanner->at))
		return false;
	const char *end = scanner->at + 1 + strspn(scanner->at + 1, " \t");
	if (between_words && *end == '#' && end > scanner->at + 1)
		end = strchrnul(end, '\n');
	if (*end && *end != '\n')
		return false;
	scanner->at = end;
	if (*end)
		take(scanner);
	return true;
}

/* A space, a tab, or the no-break space of a web page. */
static size_t blank_length(const char *text)
{
	return *text == ' ' || *text == '\t' ? 1 : starts_with(text, "\xc2\xa0") ? 2 : 0;
}

static void skip_blanks(struct scanner *scanner)
{
	for (bool continued = false;;) {
		if (blank_length(scanner->at)) {
			scanner->at += blank_length(scanner->at);
		} else if (skip_continuation(scanner, true)) {
			continued = true;
		} else if (*scanner->at == '#' && scanner->templates) {
			/* A line commented out in the middle of a command does not end it. */
			scanner->at = strchrnul(scanner->at, '\n');
			if (continued && *scanner->at)
				take(scanner);
		} else {
			return;
		}
	}
}

/* Copies ${...}, $(...) or `...` whole. */
static int scan_substitution(struct scanner *scanner, struct buf *word)
{
	bool backquote = take(scanner) == '`';
	char open = backquote ? '\0' : take(scanner), close = backquote ? '`' : open == '{' ? '}' : ')';
	const char *start = scanner->at;
	for (int depth = 1; depth;) {
		if (!*scanner->at)
			return -1;
		char c = take(scanner);
		depth += (c == open) - (c == close);
	}
	cleanup_free char *inside = trim(xstrndup(start, (size_t)(scanner->at - 1 - start)));
	if (strcasecmp(inside, "pwd") == 0)
		buf_puts(word, "${PWD}");
	else if (open == '{')
		buf_printf(word, "${%s}", inside);
	else if (*inside != '#') /* `# ...` is a way to write a comment inside a command */
		buf_printf(word, "$(%s)", inside);
	return 0;
}

static bool word_ends(const char *at)
{
	return !*at || *at == '\n' || blank_length(at) || strchr(operators, *at);
}

/* The backslashes of a Windows path, as in C:\work or ${PWD}\work, are no escapes. */
static bool in_windows_path(const struct buf *word)
{
	const char *text = buf_text(word) + (word->length > 4096 ? word->length : 0);
	const char *value = strrchr(text, '=') ? strrchr(text, '=') + 1 : text;
	return (isalpha((unsigned char)value[0]) && value[1] == ':') || same(value, ".") || same(value, "${PWD}") ||
	       starts_with(value, ".\\") || starts_with(value, "${PWD}\\");
}

/* The length of the name in a batch file's %NAME%, or 0. Shorter ones are an escape in a URL, or a format. */
static int batch_variable(const char *at)
{
	int length = 0;
	while (*at == '%' && length < 100 && (isalnum((unsigned char)at[1 + length]) || at[1 + length] == '_'))
		length++;
	return length >= 3 && at[1 + length] == '%' && !isdigit((unsigned char)at[1]) ? length : 0;
}

/* Fails if a quote or a substitution is not closed. */
static int scan_word(struct scanner *scanner, struct buf *word)
{
	char quote = '\0';
	while (quote ? *scanner->at : !word_ends(scanner->at)) {
		const char *at = scanner->at;
		if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = quote ? '\0' : *at;
			scanner->at++;
		} else if (quote == '\'') {
			add_literal(scanner, word);
		} else if (skip_continuation(scanner, false)) {
			continue;
		} else if (*at == '\\' && (quote ? strchr("\"\\$`", at[1]) != NULL
		                                 : !isalnum((unsigned char)at[1]) || !in_windows_path(word))) {
			scanner->at++;
			add_literal(scanner, word);
		} else if (scanner->templates && (*at == '`' || starts_with(at, "${") || starts_with(at, "$("))) {
			if (scan_substitution(scanner, word) < 0)
				return -1;
		} else if (scanner->templates && strncasecmp(at, "%cd%", 4) == 0) {
			buf_puts(word, "${PWD}");
			scanner->at += 4;
		} else if (scanner->templates && batch_variable(at)) {
			buf_printf(word, "${%.*s}", batch_variable(at), at + 1);
			scanner->at += batch_variable(at) + 2;
		} else {
			scanner->curly |= !quote && (!word->length || strchr("=:,", at[-1])) && is_curly_quote(at);
			buf_add(word, &(char){ take(scanner) }, 1);
		}
	}
	return quote ? -1 : 0;
}

/* Does the command, which ends its line, only copy its here-document? Any other may hand it to a shell. */
static bool is_text(const struct node *command)
{
	const struct node *name = node_first(command);
	name = name && same(name->text, "sudo") ? name->next : name;
	return name && vocabulary_has("cat tee", name->text);
}

/* One that names an engine may be a script for later, and is read as commands. */
static void skip_document(struct scanner *scanner, const char *delimiter)
{
	const char *line = scanner->at;
	for (; *line; line = strchrnul(line, '\n'), line += *line == '\n') {
		cleanup_free char *text = trim(xstrndup(line, strcspn(line, "\n")));
		if (strstr(text, "docker ") || strstr(text, "podman ") || strstr(text, "nerdctl "))
			return;
		if (same(text, delimiter))
			break;
	}
	while (*line && scanner->at < line)
		take(scanner);
}

struct node *shell_commands(struct arena *arena, const struct source *source, const char *text, struct error *err)
{
	return shell_commands_placed(arena, source, text, NULL, err);
}

struct node *shell_commands_placed(struct arena *arena, const struct source *source, const char *text,
                                   struct word_places *places, struct error *err)
{
	struct scanner scanner = { .at = text, .line = 1, .templates = true };
	struct node place = { .source = source, .line = 1 };
	struct node *commands = node_like(arena, &place, NODE_LIST), *command = NULL;
	bool redirected = false, conditional = false, opens_document = false;
	const char *delimiter = NULL;
	for (size_t count = 0; skip_blanks(&scanner), *scanner.at;) {
		place.line = scanner.line;
		if (!word_ends(scanner.at)) {
			cleanup_buf struct buf word = { 0 };
			size_t start = (size_t)(scanner.at - text);
			bool comment = starts_with(scanner.at, "`#");
			if (scan_word(&scanner, &word) < 0 || ++count > MAX_WORDS) {
				node_fail_at(&place, err,
				             count > MAX_WORDS ? "too many words" : "a quote is not closed");
				return NULL;
			}
			if (scanner.curly && !(command && vocabulary_has("echo printf", command->first->text))) {
				node_fail_at(&place, err, CURLY_QUOTE);
				return NULL;
			}
			scanner.curly = false;
			/* As the 2 of 2>FILE. */
			bool descriptor = (*scanner.at == '<' || *scanner.at == '>') && word.length == 1 &&
			                  isdigit((unsigned char)text[start]);
			if (redirected && opens_document && same(buf_text(&word), "-"))
				continue;
			if (redirected && opens_document)
				delimiter = arena_format(arena, "%s", buf_text(&word) + (*buf_text(&word) == '-'));
			if (!comment && !redirected && !descriptor) {
				command = command ?: node_append(commands, node_like(arena, &place, NODE_LIST));
				command->conditional = conditional;
				node_append(command, node_scalar(arena, &place, arena_keep(arena, buf_take(&word))));
				if (places)
					*list_add(places) = (struct word_place){ command->last, start,
						                                 (size_t)(scanner.at - text) };
			}
			redirected = false;
			continue;
		}
		char c = take(&scanner);
		opens_document = c == '<' && scanner.at - text > 2 && scanner.at[-2] == '<' && scanner.at[-3] != '<';
		if (c == '\n' && delimiter && is_text(command))
			skip_document(&scanner, delimiter);
		delimiter = c == '\n' ? NULL : delimiter;
		if ((c == '&' || c == '|') && *scanner.at == c)
			conditional = true;
		else if (command && (c == '\n' || c == ';'))
			conditional = false;
		redirected = c == '<' || c == '>' || (redirected && c == '&');
		command = redirected ? command : NULL;
	}
	return commands;
}

int split_words(const char *text, struct strings *words, struct error *err)
{
	struct scanner scanner = { .at = text };
	while (skip_blanks(&scanner), *scanner.at) {
		cleanup_buf struct buf word = { 0 };
		if (*scanner.at == '\n')
			take(&scanner);
		else if (word_ends(scanner.at))
			return fail(err, "\"%c\" needs a shell, and none is used; quote it, or use a script",
			            *scanner.at);
		else if (scan_word(&scanner, &word) < 0)
			return fail(err, "a quote is not closed");
		else if (scanner.curly)
			return fail(err, CURLY_QUOTE);
		else
			strings_add(words, buf_text(&word));
	}
	return 0;
}
