/* Memory. These never return NULL: running out ends the process with a message and status 3, after its atexit
 * handlers. Half-built evidence or a half-built configuration could otherwise read as a pass. */
#pragma once

#include "base/error.h"

#include <stddef.h>

#define countof(array) (sizeof(array) / sizeof((array)[0]))

/* Zeroed. */
__attribute__((returns_nonnull, malloc)) void *xalloc(size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *old, size_t size);
/* NULL gives NULL. */
char *xstrdup(const char *text);
__attribute__((returns_nonnull)) char *xstrndup(const char *text, size_t length);
__attribute__((returns_nonnull)) printf_like(1, 2) char *xformat(const char *format, ...);

/* Frees *slot and stores a copy of text (which may be NULL, or point into *slot). */
void set_string(char **slot, const char *text);
printf_like(2, 3) void set_format(char **slot, const char *format, ...);

/* For libraries that report exhaustion themselves. */
_Noreturn void out_of_memory(void);

/* A growable array: LIST(struct mount) mounts; starts zeroed. */
#define LIST(type) \
	struct { \
		type *items; \
		size_t count; \
	}
/* Appends a zeroed item and yields its address, which holds until the next append. */
#define list_add(list) ((__typeof__((list)->items))list_grow(&(list)->items, &(list)->count, sizeof *(list)->items))
#define list_each(item, list) \
	for (__typeof__(*(list)->items) *item = (list)->items; item && item < (list)->items + (list)->count; item++)
__attribute__((returns_nonnull)) void *list_grow(void *items_slot, size_t *count, size_t item_size);
