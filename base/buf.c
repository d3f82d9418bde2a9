#include "base/buf.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static char *make_room(struct buf *buf, size_t more)
{
	if (!buf->data || buf->length + more >= buf->capacity) {
		buf->capacity = (buf->length + more) * 3 / 2 + 64;
		buf->data = xrealloc(buf->data, buf->capacity);
	}
	return buf->data + buf->length;
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
	char *end = make_room(buf, length);
	if (length)
		memcpy(end, bytes, length);
	end[length] = '\0';
	buf->length += length;
}

void buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_printf(struct buf *buf, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	int length = vsnprintf(NULL, 0, format, args);
	va_end(args);
	if (length < 0)
		out_of_memory();
	va_start(args, format);
	vsnprintf(make_room(buf, (size_t)length), (size_t)length + 1, format, args);
	va_end(args);
	buf->length += (size_t)length;
}

void buf_drop(struct buf *buf, size_t length)
{
	if (!buf->data)
		return;
	if (length > buf->length)
		length = buf->length;
	buf->length -= length;
	memmove(buf->data, buf->data + length, buf->length + 1);
}

const char *buf_text(const struct buf *buf)
{
	return buf->data ? buf->data : "";
}

char *buf_take(struct buf *buf)
{
	char *text = buf->data ? buf->data : xalloc(1);
	*buf = (struct buf){ 0 };
	return text;
}

void buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
