#include "base/text.h"

#include "base/alloc.h"
#include "base/buf.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool same(const char *a, const char *b)
{
	return a && b ? strcmp(a, b) == 0 : a == b;
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);
	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool path_within(const char *path, const char *folder)
{
	size_t length = same(folder, "/") ? 0 : strlen(folder);
	return strncmp(path, folder, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

char *trim(char *text)
{
	size_t start = 0, end = strlen(text);
	while (end > 0 && isspace((unsigned char)text[end - 1]))
		end--;
	while (start < end && isspace((unsigned char)text[start]))
		start++;
	memmove(text, text + start, end - start);
	text[end - start] = '\0';
	return text;
}

int name_index(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (same(names[i], name))
			return i;
	return -1;
}

bool parse_integer(const char *text, int64_t *value)
{
	if (!text || !isdigit((unsigned char)text[text[0] == '-']))
		return false;
	char *end;
	errno = 0;
	long long parsed = strtoll(text, &end, 10);
	if (errno || *end)
		return false;
	*value = parsed;
	return true;
}

char *keyed_value(const char *text, const char *key)
{
	size_t length = strlen(key);
	for (const char *line = text; *line;) {
		const char *end = strchrnul(line, '\n');
		if (strncmp(line, key, length) == 0 && line[length] && strchr(": \t", line[length])) {
			const char *value = line + length + 1;
			return trim(xstrndup(value, (size_t)(end - value)));
		}
		line = *end ? end + 1 : end;
	}
	return NULL;
}

/* Decodes one character and gives its length, or 0 if the bytes are not UTF-8. */
static size_t decode(const unsigned char *bytes, size_t available, uint32_t *point)
{
	static const uint32_t least[] = { 0, 1, 0x80, 0x800, 0x10000 };
	size_t length = bytes[0] < 0x80 ? 1 : bytes[0] < 0xc0 ? 0 : bytes[0] < 0xe0 ? 2 : bytes[0] < 0xf0 ? 3 : 4;
	if (length == 0 || length > available || bytes[0] > 0xf4)
		return 0;
	*point = length == 1 ? bytes[0] : bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*point = *point << 6 | (bytes[i] & 0x3fU);
	}
	bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
	return *point < least[length] || *point > 0x10ffff || surrogate ? 0 : length;
}

uint32_t next_character(const char **text)
{
	uint32_t point = 0;
	size_t step = decode((const unsigned char *)*text, strnlen(*text, 4), &point);
	*text += step ? step : 1;
	return step ? point : 0xfffd;
}

static char *sanitise(const char *bytes, size_t length, bool spell_controls)
{
	struct buf out = { 0 };
	for (size_t at = 0; at < length;) {
		uint32_t point = 0;
		size_t step = decode((const unsigned char *)bytes + at, length - at, &point);
		bool control = point < 0x20 || (point >= 0x7f && point < 0xa0);
		bool reorders = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
		if (step == 0)
			buf_puts(&out, "\xef\xbf\xbd");
		else if (spell_controls && point == '\n')
			buf_puts(&out, "\\n");
		else if (spell_controls && (control || reorders))
			buf_printf(&out, control ? "\\x%02x" : "\\u%04x", point);
		else
			buf_add(&out, bytes + at, step);
		at += step ? step : 1;
	}
	return buf_take(&out);
}

char *valid_utf8(const char *bytes, size_t length)
{
	return sanitise(bytes, length, false);
}

char *printable(const char *text)
{
	return sanitise(text, strlen(text), true);
}

void strings_add(struct strings *list, const char *text)
{
	char *copy = xstrdup(text);
	*list_add(list) = copy;
}

void strings_addf(struct strings *list, const char *format, ...)
{
	char *text;
	va_list args;
	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	*list_add(list) = text;
}

void strings_add_all(struct strings *list, ...)
{
	va_list args;
	va_start(args, list);
	for (const char *text; (text = va_arg(args, const char *));)
		strings_add(list, text);
	va_end(args);
}

void strings_add_once(struct strings *list, const char *text)
{
	if (!strings_has(list, text))
		strings_add(list, text);
}

void strings_extend(struct strings *list, const struct strings *more)
{
	list_each (item, more)
		strings_add(list, *item);
}

void strings_split(struct strings *list, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t length = strcspn(text, separators);
		*list_add(list) = xstrndup(text, length);
		text += length;
	}
}

bool strings_has(const struct strings *list, const char *text)
{
	list_each (item, list)
		if (same(*item, text))
			return true;
	return false;
}

void strings_remove(struct strings *list, const char *text)
{
	struct strings kept = { 0 };
	list_each (item, list)
		if (!same(*item, text))
			strings_add(&kept, *item);
	strings_free(list);
	*list = kept;
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strings_sort(struct strings *list)
{
	if (list->count > 1)
		qsort(list->items, list->count, sizeof *list->items, compare_strings);
}

char *strings_join(const struct strings *list, const char *separator)
{
	struct buf out = { 0 };
	for (size_t i = 0; i < list->count; i++)
		buf_printf(&out, "%s%s", i ? separator : "", list->items[i]);
	return buf_take(&out);
}

void strings_free(struct strings *list)
{
	list_each (item, list)
		free(*item);
	free(list->items);
	*list = (struct strings){ 0 };
}

char *path_moved(const char *path, const char *from, const char *to)
{
	const char *rest = same(path, from) ? "" : path + (same(from, "/") ? 0 : strlen(from));
	return xformat("%s%s", same(to, "/") && *rest ? "" : to, rest);
}
