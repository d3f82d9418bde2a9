#include "report/markup.h"

#include "base/alloc.h"
#include "report/words.h"

#include <stdarg.h>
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
