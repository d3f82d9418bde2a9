#include "profiles/document/source.h"

#include "base/decode.h"
#include "base/file.h"
#include "profiles/document/markdown.h"

#include <string.h>
#include <sys/stat.h>

enum { MAX_READ = 16 << 20 };

const char *working_folder(struct arena *arena)
{
	char *folder = getcwd(NULL, 0);
	return folder ? arena_keep(arena, folder) : "/";
}

const char *clean_path(struct arena *arena, const char *folder, const char *path)
{
	cleanup_free char *whole = xformat("%s/%s", *path == '/' ? "" : folder, path);
	char *clean = arena_keep(arena, xalloc(strlen(whole) + 2)), *end = clean, *rest = whole;
	for (const char *part; (part = strsep(&rest, "/"));) {
		if (same(part, ".."))
			end = memrchr(clean, '/', (size_t)(end - clean)) ?: clean;
		else if (*part && !same(part, "."))
			end = stpcpy(stpcpy(end, "/"), part);
	}
	*end = '\0';
	return *clean ? clean : "/";
}

struct source *source_new(struct arena *arena, const char *path, const char *name)
{
	struct source *source = arena_keep(arena, xalloc(sizeof *source));
	source->name = arena_format(arena, "%s", name);
	source->folder = clean_path(arena, working_folder(arena), arena_format(arena, "%s/..", path));
	return source;
}

/* The length of the comment that starts here, if one does. */
static size_t comment_length(const char *at)
{
	const char *end = starts_with(at, "/*") ? strstr(at + 2, "*/") : NULL;
	return end ? (size_t)(end + 2 - at) : starts_with(at, "//") ? strcspn(at, "\n") : 0;
}

/* Blanks the comments that people, and devcontainer.json, put in JSON. Lines keep their numbers. YAML in braces reads
 * as before: there, a word such as a URL may hold slashes. */
static void blank_json_comments(char *text)
{
	char *at = text + strspn(text, " \t\n");
	if (!*at || !strchr("{[/", *at))
		return;
	for (bool in_string = false, in_word = false; *at; at++) {
		for (size_t left = in_string || in_word ? 0 : comment_length(at); left; left--)
			at[left - 1] = at[left - 1] == '\n' ? '\n' : ' ';
		if (in_string && *at == '\\' && at[1])
			at++;
		else if (*at == '"' || *at == '\n')
			in_string = *at == '"' && !in_string;
		in_word = !strchr(" \t\n,{}[]\"", *at) && !(*at == ':' && at > text && at[-1] == '"');
	}
}

const char *source_decode(struct arena *arena, const char *name, const char *bytes, size_t length, struct error *err)
{
	char *text = decode_text(name, bytes, length, err);
	if (!text)
		return NULL;
	if (is_markdown(name, text))
		keep_fenced_code(text);
	blank_json_comments(text);
	return arena_keep(arena, text);
}

static const char *read_text_from(struct arena *arena, int fd, const char *name, struct error *err)
{
	cleanup_buf struct buf bytes = { 0 };
	int outcome = read_all(fd, MAX_FILE_SIZE, &bytes, err);
	arena->read += bytes.length;
	if (outcome == 0)
		return source_decode(arena, name, buf_text(&bytes), bytes.length, err);
	if (err->code == EFBIG)
		fail(err, "larger than %d MiB", MAX_FILE_SIZE >> 20);
	fail_context(err, "%s", name);
	return NULL;
}

const char *source_read_input(struct arena *arena, const char *name, struct error *err)
{
	/* It can be read only once, and each of its services is a profile. */
	static char *kept;
	if (!kept)
		kept = xstrdup(read_text_from(arena, STDIN_FILENO, name, err));
	return kept;
}

const char *source_read(struct arena *arena, const char *path, const char *name, struct error *err)
{
	struct stat status;
	/* Opening a device can act on it, and opening a named pipe waits for a writer. */
	if (stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))) {
		fail(err, "%s: a device, not a file", name);
		return NULL;
	}
	cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (fd < 0 || fcntl(fd, F_SETFL, 0) < 0) {
		fail_errno(err, "%s", name);
		return NULL;
	}
	if (arena->read > MAX_READ) {
		fail(err, "%s: the files that refer to each other come to more than %d MiB", name, MAX_READ >> 20);
		return NULL;
	}
	strings_add(&arena->paths_read, path);
	return read_text_from(arena, fd, name, err);
}
