#include "base/decode.h"

#include "base/alloc.h"
#include "base/buf.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>
#include <unistr.h>

#define MARK "\xef\xbb\xbf"

/* In place. Returns the number of the last line. */
static int unify_line_ends(char *text)
{
	const char *from = text;
	int line = 1;
	while (starts_with(from, MARK))
		from += strlen(MARK);
	for (; *from; from++) {
		if (*from == '\r' && from[1] == '\n')
			continue;
		*text = *from == '\r' ? '\n' : *from;
		line += *text++ == '\n';
	}
	*text = '\0';
	return line;
}

/* Each adds the text as UTF-8, and returns how many of the bytes were text. */
static size_t add_utf8(struct buf *text, const char *bytes, size_t length)
{
	const char *bad = (const char *)u8_check((const uint8_t *)bytes, length);
	buf_add(text, bytes, bad ? (size_t)(bad - bytes) : length);
	return text->length;
}

/* iconv would load a module of the machine's for this, which the static program cannot. */
static size_t add_utf16(struct buf *text, const char *bytes, size_t length)
{
	cleanup_free uint16_t *units = memcpy(xalloc(length), bytes, length);
	if (*units != 0xfeff)
		swab(bytes, units, (ssize_t)length);
	const uint16_t *bad = u16_check(units, length / 2);
	size_t count = bad ? (size_t)(bad - units) : length / 2, size;
	cleanup_free uint8_t *narrow = u16_to_u8(units, count, NULL, &size);
	if (!narrow)
		out_of_memory();
	buf_add(text, (const char *)narrow, size);
	return 2 * count;
}

char *decode_text(const char *name, const char *bytes, size_t length, struct error *err)
{
	bool wide = length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
	cleanup_buf struct buf decoded = { 0 };
	size_t taken = (wide ? add_utf16 : add_utf8)(&decoded, bytes, length);
	cleanup_free char *text = xstrdup(buf_text(&decoded));
	bool whole = taken == length, has_nul = strlen(text) != decoded.length;
	int line = unify_line_ends(text);
	if (has_nul)
		fail(err,
		     "%s:%d: not text: it holds a NUL byte, as UTF-16 with no byte-order mark does; save it as UTF-8",
		     name, line);
	else if (!whole)
		fail(err, "%s:%d: not text in %s: the byte 0x%02x does not belong there; save it as UTF-8", name, line,
		     wide ? "UTF-16" : "UTF-8", (unsigned char)bytes[taken]);
	return whole && !has_nul ? steal(&text) : NULL;
}
