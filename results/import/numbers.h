/* The numbers of a sheet, with either decimal mark and with or without marks between thousands. */
#pragma once

#include "results/import/sheet.h"

/* The decimal mark that the numbers in these columns show, or else that the separator implies; or 0. */
char sheet_decimal_mark(const struct sheet *sheet, const char *const *columns);
/* A number that is not negative, times the unit, and rounded. */
int sheet_amount(const struct sheet *sheet, const struct sheet_row *row, const char *column, double unit,
                 int64_t *value, struct error *err);
/* A whole number that is at least least. */
int sheet_integer(const struct sheet *sheet, const struct sheet_row *row, const char *column, int64_t least,
                  int64_t *value, struct error *err);
