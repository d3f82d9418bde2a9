#include "base/alloc.h"

#include <cjson/cJSON.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void out_of_memory(void)
{
	static bool leaving;
	fputs("escprobe: out of memory\n", stderr);
	/* Exit handlers allocate too. */
	if (leaving)
		_exit(3);
	leaving = true;
	exit(3);
}

void *xalloc(size_t size)
{
	void *memory = calloc(1, size ? size : 1);
	if (!memory)
		out_of_memory();
	return memory;
}

void *xrealloc(void *old, size_t size)
{
	void *memory = realloc(old, size ? size : 1);
	if (!memory)
		out_of_memory();
	return memory;
}

/* cJSON drops a member silently when it cannot allocate it. */
__attribute__((constructor)) static void make_cjson_fail_loudly(void)
{
	cJSON_InitHooks(&(cJSON_Hooks){ .malloc_fn = xalloc, .free_fn = free });
}

char *xstrdup(const char *text)
{
	return text ? xstrndup(text, strlen(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(xalloc(length + 1), text, length);
}

static printf_like(1, 0) char *format_list(const char *format, va_list args)
{
	char *text;
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	return text;
}

char *xformat(const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = format_list(format, args);
	va_end(args);
	return text;
}

void set_string(char **slot, const char *text)
{
	char *copy = xstrdup(text);
	free(*slot);
	*slot = copy;
}

void set_format(char **slot, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	char *text = format_list(format, args);
	va_end(args);
	free(*slot);
	*slot = text;
}

void *list_grow(void *items_slot, size_t *count, size_t item_size)
{
	char *items;
	memcpy(&items, items_slot, sizeof items);
	/* Capacity is the next power of two, so it need not be stored. One spare item stays zeroed, which ends a
	 * list of pointers with NULL. */
	if ((*count & (*count - 1)) == 0)
		items = xrealloc(items, ((*count ? *count * 2 : 1) + 1) * item_size);
	memcpy(items_slot, &items, sizeof items);
	return memset(items + (*count)++ * item_size, 0, 2 * item_size);
}
