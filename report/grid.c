#include "report/grid.h"

#include <stdarg.h>
#include <stdio.h>

struct grid *grids_add(struct grids *grids, const char *title)
{
	struct grid *grid = list_add(grids);
	*grid = (struct grid){ .title = xstrdup(title), .keys = 1 };
	return grid;
}

static void grid_free(struct grid *grid)
{
	list_each (column, &grid->columns) {
		free(column->group);
		free(column->heading);
	}
	list_each (row, &grid->rows) {
		list_each (cell, &row->cells)
			free(cell->text);
		free(row->cells.items);
	}
	free(grid->columns.items);
	free(grid->rows.items);
	free(grid->title);
	strings_free(&grid->notes);
}

void grids_free(struct grids *grids)
{
	list_each (grid, grids)
		grid_free(grid);
	free(grids->items);
	*grids = (struct grids){ 0 };
}

void grid_add_column(struct grid *grid, const char *group, const char *heading, enum align align)
{
	*list_add(&grid->columns) = (struct grid_column){ xstrdup(group), xstrdup(heading ? heading : ""), align };
}

struct grid_row *grid_add_row(struct grid *grid)
{
	return list_add(&grid->rows);
}

void row_add(struct grid_row *row, enum tone tone, const char *text)
{
	*list_add(&row->cells) = (struct grid_cell){ xstrdup(text ? text : ""), tone };
}

void row_addf(struct grid_row *row, enum tone tone, const char *format, ...)
{
	char *text;
	va_list args;
	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		out_of_memory();
	va_end(args);
	*list_add(&row->cells) = (struct grid_cell){ text, tone };
}

struct grid_cell row_cell(const struct grid_row *row, size_t column)
{
	static char nothing[1];
	return column < row->cells.count ? row->cells.items[column] : (struct grid_cell){ .text = nothing };
}

size_t grid_span(const struct grid *grid, size_t column)
{
	const char *group = grid->columns.items[column].group;
	size_t end = column + 1;
	while (group && end < grid->columns.count && same(grid->columns.items[end].group, group))
		end++;
	return end - column;
}

bool grid_has_groups(const struct grid *grid)
{
	list_each (column, &grid->columns)
		if (column->group)
			return true;
	return false;
}

char *grid_full_heading(const struct grid_column *column)
{
	return column->group ? xformat("%s / %s", column->group, column->heading) : xstrdup(column->heading);
}
