/* A CSV file, as a program wrote it or as a spreadsheet saved it again. Every error names the file and the line. */
#pragma once

#include "base/alloc.h"
#include "base/text.h"

struct sheet_row {
	int line;
	struct strings fields; /* without the blanks around them */
};

struct sheet {
	char *path;
	struct strings headings;
	LIST(struct sheet_row) rows; /* at least one */
	char separator;
	char decimal_mark; /* '.' or ','; 0 if the file does not show which */
};

/* Reads the rows beneath the first line that has all the columns, a list that ends with NULL. Blank rows and comments
 * are passed over. Initialises the sheet, which must be freed even on failure. */
int sheet_read(const char *path, const char *const *columns, struct sheet *sheet, struct error *err);
void sheet_free(struct sheet *sheet);

/* The row's field in that column; NULL if the sheet has no such column. */
const char *sheet_text(const struct sheet *sheet, const struct sheet_row *row, const char *column);
/* Fails with "FILE:LINE: COLUMN is "FIELD", " and the rest. */
int sheet_refuse(const struct sheet *sheet, const struct sheet_row *row, const char *column, const char *rest,
                 struct error *err);
