/* Strings, lists of them, and numbers written as text. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

#include <stdbool.h>
#include <stdint.h>

/* NULL equals only NULL. */
bool same(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* Is path the folder itself, or beneath it? Both are absolute and clean. */
bool path_within(const char *path, const char *folder);
/* Cuts white space from both ends, in place. */
char *trim(char *text);
/* The position of name in a list that ends with NULL, or -1. */
int name_index(const char *const *names, const char *name);
/* A whole decimal integer and nothing else. */
bool parse_integer(const char *text, int64_t *value);
/* What follows key and its colon or blanks, on the line of text that starts with that whole key; or NULL.
 * Reads /proc/PID/status and cgroup event files. The caller frees it. */
char *keyed_value(const char *text, const char *key);

/* Steps over one character of UTF-8, and gives its code; U+FFFD for a byte that starts none. */
uint32_t next_character(const char **text);
/* A copy that is valid UTF-8 with no NUL: other bytes become U+FFFD. The caller frees it. */
char *valid_utf8(const char *bytes, size_t length);
/* A copy that is safe on one line of a terminal: controls and direction overrides are spelt out, as in \x1b. */
char *printable(const char *text);

/* Owned strings. Starts zeroed; once it has an item it also ends with NULL, so it serves as an argument vector. */
struct strings {
	char **items;
	size_t count;
};

#define cleanup_strings cleanup(strings_free)

void strings_add(struct strings *list, const char *text);
printf_like(2, 3) void strings_addf(struct strings *list, const char *format, ...);
/* Adds each argument up to the NULL. */
__attribute__((sentinel)) void strings_add_all(struct strings *list, ...);
void strings_add_once(struct strings *list, const char *text);
void strings_extend(struct strings *list, const struct strings *more);
/* Adds the non-empty parts of text between any of the separators. */
void strings_split(struct strings *list, const char *text, const char *separators);
bool strings_has(const struct strings *list, const char *text);
void strings_remove(struct strings *list, const char *text);
void strings_sort(struct strings *list);
/* The caller frees it. */
char *strings_join(const struct strings *list, const char *separator);
void strings_free(struct strings *list);
/* A path that is within one folder, moved to beneath another. The caller frees it. */
char *path_moved(const char *path, const char *from, const char *to);
