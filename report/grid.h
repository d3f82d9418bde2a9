/* A table of plain text, which every format can show. Texts are untrusted: each format escapes them in its own way. */
#pragma once

#include "base/alloc.h"
#include "base/text.h"

/* Only ever repeats what the text says, so a format may ignore it. */
enum tone { TONE_PLAIN, TONE_GOOD, TONE_BAD, TONE_DOUBT, TONE_QUIET, TONE_STRONG };
/* ALIGN_PROSE is on the left, and wraps to fit a terminal. */
enum align { ALIGN_LEFT, ALIGN_RIGHT, ALIGN_PROSE };

struct grid_column {
	char *group; /* a heading above the neighbours that share it, or NULL */
	char *heading;
	enum align align;
};

struct grid_cell {
	char *text;
	enum tone tone;
};

struct grid_row {
	LIST(struct grid_cell) cells; /* may be fewer than the columns */
	bool rule; /* a line above it, as before totals */
};

struct grid {
	char *title;
	size_t keys; /* the columns that name a row, repeated when a wide grid is split; 1 at first */
	LIST(struct grid_column) columns;
	LIST(struct grid_row) rows;
	struct strings notes; /* sentences that go beneath */
};

struct grids {
	struct grid *items;
	size_t count;
};

/* The new grid, like a new row, is valid until the next is added. */
struct grid *grids_add(struct grids *grids, const char *title);
void grids_free(struct grids *grids);
#define cleanup_grids cleanup(grids_free)

void grid_add_column(struct grid *grid, const char *group, const char *heading, enum align align);
struct grid_row *grid_add_row(struct grid *grid);
/* Each appends a cell. NULL is an empty one. */
void row_add(struct grid_row *row, enum tone tone, const char *text);
printf_like(3, 4) void row_addf(struct grid_row *row, enum tone tone, const char *format, ...);

/* The cell, or an empty one past the row's end. */
struct grid_cell row_cell(const struct grid_row *row, size_t column);
/* How many columns, from this one on, share its group. */
size_t grid_span(const struct grid *grid, size_t column);
bool grid_has_groups(const struct grid *grid);
/* Group and heading together, for formats with one row of headings. The caller frees it. */
char *grid_full_heading(const struct grid_column *column);
