#include "profiles/document/markdown.h"

#include "profiles/document/values.h"

#include <ctype.h>
#include <string.h>

#define SHELLS "sh bash zsh fish shell console shell-session shellsession terminal powershell pwsh ps1 cmd bat"

bool is_markdown(const char *name, const char *text)
{
	if (ends_with(name, ".md") || ends_with(name, ".mdx") || ends_with(name, ".markdown"))
		return true;
	return starts_with(text + strspn(text, " \t\n"), "```") || (!starts_with(text, "#!") && strstr(text, "\n```"));
}

struct block {
	char *start, *end; /* of its code */
	bool is_shell, may_be_shell;
};

static char *next_line(char *line)
{
	char *end = strchrnul(line, '\n');
	return end + (*end != '\0');
}

/* The run of three or more backquotes or tildes that the line starts with; or NULL. */
static char *fence_of(char *line, size_t *length)
{
	char *fence = line + strspn(line, " \t");
	*length = strspn(fence, *fence == '~' ? "~" : "`");
	return *length >= 3 ? fence : NULL;
}

/* The first block from *at, which moves past it. One that is never closed runs to the end. */
static bool next_block(char **at, struct block *block)
{
	char *fence = NULL, *closing;
	size_t length = 0, other;
	for (; **at && !(fence = fence_of(*at, &length)); *at = next_line(*at))
		continue;
	if (!fence)
		return false;
	const char *info = fence + length + strspn(fence + length, " \t{.");
	cleanup_free char *language = xstrndup(info, strcspn(info, " \t\n},"));
	for (char *letter = language; *letter; letter++)
		*letter = (char)tolower((unsigned char)*letter);
	block->is_shell = vocabulary_has(SHELLS, language);
	block->may_be_shell = block->is_shell || !*language || vocabulary_has("text txt docker", language);
	block->start = block->end = next_line(*at);
	while (*block->end && !((closing = fence_of(block->end, &other)) && *closing == *fence && other >= length))
		block->end = next_line(block->end);
	*at = next_line(block->end);
	return true;
}

static bool holds(const struct block *block, const char *word)
{
	return memmem(block->start, (size_t)(block->end - block->start), word, strlen(word));
}

static bool calls_engine(const struct block *block)
{
	return block->may_be_shell && (holds(block, "docker") || holds(block, "podman") || holds(block, "nerdctl"));
}

static void blank(char *from, const char *to)
{
	for (; from < to; from++)
		*from = *from == '\n' ? '\n' : ' ';
}

/* Keeps what may set a variable, with the lines that a backslash or an open quote joins to it. */
static void keep_assignments(const struct block *block)
{
	bool joined = false, quoted = false;
	for (char *line = block->start, *next; line < block->end; line = next) {
		next = next_line(line);
		bool kept = joined || quoted || memchr(line, '=', (size_t)(next - line));
		for (const char *at = line; kept && at < next; at++)
			quoted ^= *at == '\'' || *at == '"';
		joined = kept && next - line > 1 && next[-2] == '\\';
		if (!kept)
			blank(line, next);
	}
}

void keep_fenced_code(char *text)
{
	struct block block;
	bool commands = false;
	int blocks = 0;
	for (char *at = text; next_block(&at, &block); blocks++)
		commands |= calls_engine(&block) &&
		            (holds(&block, " run") || holds(&block, "\u00a0run") || holds(&block, " create"));
	char *kept = text;
	for (char *at = text; next_block(&at, &block);) {
		bool left_out = blocks > 1 && (commands ? !calls_engine(&block) : block.is_shell);
		bool exports = commands && block.is_shell && holds(&block, "export ") && *block.end;
		if (left_out && !exports)
			continue;
		blank(kept, block.start);
		kept = block.end;
		/* A reader may or may not run another block, and what a subshell sets is as much in doubt. */
		if (left_out) {
			keep_assignments(&block);
			block.start[-2] = '(';
			*kept++ = ')';
		}
	}
	blank(kept, kept + strlen(kept));
}
