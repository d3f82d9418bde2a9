/* A growable run of bytes, always followed by a NUL. Starts zeroed. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct buf {
	char *data;
	size_t length;
	size_t capacity;
};

#define cleanup_buf cleanup(buf_free)

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
printf_like(2, 3) void buf_printf(struct buf *buf, const char *format, ...);
/* Removes the first length bytes. */
void buf_drop(struct buf *buf, size_t length);
/* The contents; "" when empty. */
const char *buf_text(const struct buf *buf);
/* Hands the contents to the caller, who frees them, and leaves buf empty. Never NULL. */
char *buf_take(struct buf *buf);
void buf_free(struct buf *buf);
