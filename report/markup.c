#include "report/markup.h"

#include "base/alloc.h"
#include "report/words.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

void markup_text(FILE *out, const char *text)
{
	static const char special[] = "<>&\"'";
	static const char *const entities[] = { "&lt;", "&gt;", "&amp;", "&quot;", "&#39;" };
	cleanup_free char *safe = printable(text ? text : "");
	for (const char *at = safe; *at;) {
		const char *start = at, *found = strchr(special, *at);
		uint32_t code = next_character(&at);
		if (found)
			fputs(entities[found - special], out);
		else if (code == 0xfffe || code == 0xffff) /* XML has no way to write these */
			fprintf(out, "\\u%x", code);
		else
			fwrite_unlocked(start, 1, (size_t)(at - start), out);
	}
}

void markup_lines(FILE *out, const char *text)
{
	for (const char *at = text ? text : ""; *at;) {
		size_t length = strcspn(at, "\n\t");
		cleanup_free char *line = xstrndup(at, length);
		markup_text(out, line);
		at += length;
		if (*at)
			fputc(*at++, out);
	}
}

void markup(FILE *out, const char *template, ...)
{
	va_list args;
	va_start(args, template);
	for (const char *hole; (hole = strstr(template, "%s")); template = hole + 2) {
		fwrite(template, 1, (size_t)(hole - template), out);
		markup_text(out, va_arg(args, const char *));
	}
	fputs(template, out);
	va_end(args);
}

void markup_fragment(FILE *out, const char *fragments, const char *const *name_and_arguments, size_t count)
{
	char heading[64];
	int length = snprintf(heading, sizeof heading, "<!-- name: %s -->\n", name_and_arguments[0]);
	const char *at = strstr(fragments, heading);
	if (!at)
		abort();
	at += length;
	for (const char *end = strstr(at, "<!-- name: "), *hole; at < end; at = hole + 2) {
		hole = memchr(at, '$', (size_t)(end - at));
		fwrite(at, 1, (size_t)((hole ? hole : end) - at), out);
		if (!hole)
			break;
		size_t index = (size_t)(hole[1] - '0');
		markup_text(out, index < count ? name_and_arguments[index] : NULL);
	}
}
