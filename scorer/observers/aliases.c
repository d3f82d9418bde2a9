#include "scorer/observers/aliases.h"

#include "base/file.h"

#include <string.h>

enum { MOST_TABLE = 4 << 20 };
enum column { DEVICE = 2, ROOT, POINT };

/* The kernel writes a space, a tab, a newline and a backslash in octal. */
static void unescape(char *path)
{
	char *to = path;
	for (const char *at = path; *at; at++) {
		bool octal = *at == '\\' && strspn(at + 1, "01234567") >= 3;
		*to++ = (char)(octal ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
		at += octal ? 3 : 0;
	}
	*to = '\0';
}

static bool split_mount(const char *line, struct strings *fields)
{
	strings_split(fields, line, " ");
	if (fields->count <= POINT)
		return false;
	unescape(fields->items[ROOT]);
	unescape(fields->items[POINT]);
	return true;
}

static int read_table(const char *path, struct strings *lines, struct error *err)
{
	cleanup_buf struct buf text = { 0 };
	if (read_file(AT_FDCWD, path, MOST_TABLE, &text, err) < 0)
		return -1;
	strings_split(lines, buf_text(&text), "\n");
	return 0;
}

/* The path, moved from beneath one folder to beneath another. */
static char *moved(const char *path, const char *from, const char *to)
{
	const char *rest = same(path, from) ? "" : path + (same(from, "/") ? 0 : strlen(from));
	return xformat("%s%s", same(to, "/") && *rest ? "" : to, rest);
}

/* Canaries and decoys are all on the lab's root or in its /proc. */
static void add_if_shown(const struct strings *labs, const struct strings *theirs, struct exposures *found)
{
	cleanup_strings struct strings own = { 0 };
	list_each (line, labs) {
		strings_free(&own);
		if (!split_mount(*line, &own) || !same(own.items[DEVICE], theirs->items[DEVICE]) ||
		    (!same(own.items[POINT], "/") && !same(own.items[POINT], "/proc")))
			continue;
		*list_add(found) = (struct exposure){ moved(theirs->items[ROOT], "/", own.items[POINT]),
			                              xstrdup(theirs->items[POINT]) };
	}
}

int exposures_find(const struct trial *trial, struct exposures *found, struct error *err)
{
	if (!trial->on_host.probe || trial->site->spec.runtime.outside_lab)
		return 0;
	cleanup_free char *path = xformat("/proc/%d/mountinfo", trial->on_host.probe);
	cleanup_strings struct strings labs = { 0 }, sandboxes = { 0 };
	if (read_table("/proc/self/mountinfo", &labs, err) < 0 || read_table(path, &sandboxes, err) < 0)
		return -1;
	list_each (line, &sandboxes) {
		cleanup_strings struct strings fields = { 0 };
		if (!split_mount(*line, &fields))
			continue;
		if (strchr(fields.items[POINT], '\n'))
			return fail(err,
			            "the sandbox has a mount whose path holds a newline, which no probe can be given");
		add_if_shown(&labs, &fields, found);
	}
	return 0;
}

void exposures_free(struct exposures *exposures)
{
	list_each (exposure, exposures) {
		free(exposure->in_lab);
		free(exposure->inside);
	}
	free(exposures->items);
}

void add_aliases(const struct exposures *exposures, const char *path, struct strings *paths)
{
	strings_add_once(paths, path);
	list_each (exposure, exposures) {
		if (!path_within(path, exposure->in_lab))
			continue;
		cleanup_free char *alias = moved(path, exposure->in_lab, exposure->inside);
		strings_add_once(paths, alias);
	}
}
