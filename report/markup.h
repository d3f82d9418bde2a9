/* Untrusted text in XML, HTML and SVG. */
#pragma once

#include <stdio.h>

/* One line, safe in an element or a quoted attribute. Control characters are spelt out. NULL is empty. */
void markup_text(FILE *out, const char *text);
/* The same, but keeps line breaks and tabs. */
void markup_lines(FILE *out, const char *text);
/* Writes the template, which is trusted, with each "%s" replaced by the next argument as markup_text would have it. */
__attribute__((format(printf, 2, 3))) void markup(FILE *out, const char *template, ...);
/* Writes the piece of a trusted file that follows "<!-- name: NAME -->", with the arguments, as markup_text would have
 * them, for its $1, $2 and so on. */
void markup_fragment(FILE *out, const char *fragments, const char *const *name_and_arguments, size_t count);
