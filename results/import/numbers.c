#include "results/import/numbers.h"

#include "base/buf.h"

#include <math.h>
#include <string.h>

#define DIGITS "0123456789"
#define LARGEST_AMOUNT 1e17
#define LARGEST_INTEGER 1e9

/* Steps over a mark between thousands, if three digits and no more follow it. */
static bool skip_grouping(const char **at, char decimal_mark)
{
	const char *const marks[] = { decimal_mark == ',' ? "." : ",", " ", "'", "\u2019", "\u202f" };
	for (size_t i = 0; i < countof(marks); i++) {
		if (starts_with(*at, marks[i]) && strspn(*at + strlen(marks[i]), DIGITS) == 3) {
			*at += strlen(marks[i]);
			return true;
		}
	}
	return false;
}

/* NAN unless all of text is a number with this decimal mark. An apostrophe in front is how a spreadsheet marks text. */
static double read_number(const char *text, char decimal_mark)
{
	cleanup_buf struct buf plain = { 0 };
	const char *at = text + (*text == '\'');
	buf_add(&plain, at, *at == '-');
	at += *at == '-' || *at == '+';
	size_t digits = strspn(at, DIGITS);
	bool may_group = digits >= 1 && digits <= 3 && *at != '0';
	buf_add(&plain, at, digits);
	for (at += digits; may_group && skip_grouping(&at, decimal_mark); at += 3)
		buf_add(&plain, at, 3);
	if (*at == decimal_mark)
		buf_printf(&plain, ".%s", at + 1);
	else if (*at == 'e' || *at == 'E')
		buf_puts(&plain, at);
	else if (*at)
		return NAN;
	char *end;
	double value = strtod(buf_text(&plain), &end);
	return *end || !plain.length || !isfinite(value) ? NAN : value;
}

char sheet_decimal_mark(const struct sheet *sheet, const char *const *columns)
{
	size_t points = 0, commas = 0;
	bool any_comma = false;
	list_each (row, &sheet->rows) {
		for (const char *const *column = columns; *column; column++) {
			const char *text = sheet_text(sheet, row, *column);
			bool point = !isnan(read_number(text, '.')), comma = !isnan(read_number(text, ','));
			points += point && !comma;
			commas += comma && !point;
			any_comma |= comma && strchr(text, ',');
		}
	}
	/* The majority decides, so that a stray number is the one that is refused. */
	if (points != commas)
		return points > commas ? '.' : ',';
	return !any_comma ? '.' : sheet->separator == ';' && !points ? ',' : 0;
}

static int read_field(const struct sheet *sheet, const struct sheet_row *row, const char *column, double *value,
                      struct error *err)
{
	const char *text = sheet_text(sheet, row, column);
	*value = read_number(text, sheet->decimal_mark ? sheet->decimal_mark : '.');
	if (!sheet->decimal_mark && strchr(text, ',') && !isnan(read_number(text, ',')))
		return sheet_refuse(sheet, row, column,
		                    "and the file does not show what its comma means; write it as in 1234.5", err);
	if (!isnan(*value))
		return 0;
	bool other = !isnan(read_number(text, '.')) || !isnan(read_number(text, ','));
	return sheet_refuse(sheet, row, column,
	                    other ? "but the file's other numbers have another decimal mark" : "not a number", err);
}

int sheet_amount(const struct sheet *sheet, const struct sheet_row *row, const char *column, double unit,
                 int64_t *value, struct error *err)
{
	double number;
	if (read_field(sheet, row, column, &number, err) < 0)
		return -1;
	if (number < 0 || number * unit > LARGEST_AMOUNT)
		return sheet_refuse(sheet, row, column, number < 0 ? "which is negative" : "which is too large", err);
	*value = llround(number * unit);
	return 0;
}

int sheet_integer(const struct sheet *sheet, const struct sheet_row *row, const char *column, int64_t least,
                  int64_t *value, struct error *err)
{
	double number;
	if (read_field(sheet, row, column, &number, err) < 0)
		return -1;
	cleanup_free char *rest = xformat("not a whole number from %lld to %.0f", (long long)least, LARGEST_INTEGER);
	if (number != floor(number) || number < (double)least || number > LARGEST_INTEGER)
		return sheet_refuse(sheet, row, column, rest, err);
	*value = (int64_t)number;
	return 0;
}
