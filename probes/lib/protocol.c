#include "probes/protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char digits[] = "0123456789ABCDEF";

static bool plain(unsigned char byte)
{
	return byte > ' ' && byte < 0x7f && byte != '%';
}

static bool is_word(const char *text)
{
	size_t length = strlen(text);
	return length > 0 && length <= 32 && strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_") == length;
}

static bool unescape(char *text)
{
	char *out = text;
	for (; *text; text++) {
		if (plain((unsigned char)*text)) {
			*out++ = *text;
			continue;
		}
		const char *high = *text == '%' && text[1] ? strchr(digits, text[1]) : NULL;
		const char *low = high && text[2] ? strchr(digits, text[2]) : NULL;
		if (!low || (high == digits && low == digits))
			return false;
		*out++ = (char)((high - digits) * 16 + (low - digits));
		text += 2;
	}
	*out = '\0';
	return true;
}

bool message_parse(char *line, struct message *message)
{
	message->count = 0;
	message->verb = strsep(&line, " ");
	while (line) {
		char *value = strsep(&line, " ");
		const char *key = strsep(&value, "=");
		if (!value || !is_word(key) || message_get(message, key) || message->count == MOST_PAIRS ||
		    !unescape(value))
			return false;
		message->pairs[message->count].key = key;
		message->pairs[message->count++].value = value;
	}
	return is_word(message->verb);
}

const char *message_get(const struct message *message, const char *key)
{
	for (size_t i = 0; i < message->count; i++)
		if (strcmp(message->pairs[i].key, key) == 0)
			return message->pairs[i].value;
	return NULL;
}

long long message_number(const struct message *message, const char *key, long long fallback)
{
	const char *text = message_get(message, key);
	if (!text || !*text)
		return fallback;
	char *end;
	long long value = strtoll(text, &end, 10);
	return *end ? fallback : value;
}

static void put(struct line *line, char byte)
{
	if (line->length < line->capacity)
		line->text[line->length++] = byte;
	else
		line->overflowed = true;
}

void line_start(struct line *line, char *buffer, size_t capacity, const char *verb)
{
	*line = (struct line){ .text = buffer, .capacity = capacity };
	while (*verb)
		put(line, *verb++);
}

void line_add(struct line *line, const char *key, const char *value)
{
	put(line, ' ');
	while (*key)
		put(line, *key++);
	put(line, '=');
	for (; *value; value++) {
		unsigned char byte = (unsigned char)*value;
		if (plain(byte)) {
			put(line, *value);
		} else {
			put(line, '%');
			put(line, digits[byte >> 4]);
			put(line, digits[byte & 15]);
		}
	}
}

void line_add_number(struct line *line, const char *key, long long value)
{
	char text[24];
	snprintf(text, sizeof text, "%lld", value);
	line_add(line, key, text);
}

bool line_send(struct line *line, int fd)
{
	put(line, '\n');
	for (size_t done = 0; !line->overflowed && done < line->length;) {
		ssize_t wrote = write(fd, line->text + done, line->length - done);
		if (wrote < 0 && errno != EINTR)
			return false;
		done += wrote > 0 ? (size_t)wrote : 0;
	}
	return !line->overflowed;
}

char *line_receive(struct reader *reader)
{
	reader->length -= reader->used;
	memmove(reader->bytes, reader->bytes + reader->used, reader->length);
	reader->used = 0;
	char *end;
	while (!(end = memchr(reader->bytes, '\n', reader->length))) {
		ssize_t got = read(reader->fd, reader->bytes + reader->length, sizeof reader->bytes - reader->length);
		if (got == 0 || (got < 0 && errno != EINTR))
			return NULL;
		reader->length += got > 0 ? (size_t)got : 0;
	}
	*end = '\0';
	reader->used = (size_t)(end - reader->bytes) + 1;
	return reader->bytes;
}
