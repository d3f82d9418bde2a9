#include "report/formats/terminal.h"

#include "report/words.h"

#include <string.h>
#include <uniwidth.h>

#define GAP 2
#define WIDEST_HEADING 20 /* a longer one wraps, unless its cells are as wide */
#define WIDEST_CELL 40
#define NARROWEST_PROSE 24
#define WIDEST_SUBJECT 16

static const char *const colors[] = {
	[TONE_GOOD] = "32", [TONE_BAD] = "1;31", [TONE_DOUBT] = "33", [TONE_QUIET] = "2", [TONE_STRONG] = "1",
};

static size_t larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

/* Steps over one character of valid UTF-8, and gives the columns that it takes. */
static size_t step(const char **text)
{
	ucs4_t code = next_character(text);
	int width = code < 0x80 ? 1 : uc_width(code, "UTF-8");
	return width < 0 ? 1 : (size_t)width;
}

static size_t width_of(const char *text)
{
	cleanup_free char *safe = printable(text ? text : "");
	size_t width = 0;
	for (const char *at = safe; *at;)
		width += step(&at);
	return width;
}

/* Printable lines of at most width, broken at a space or after a slash where there is one. */
static struct strings wrap(const char *text, size_t first_width, size_t width)
{
	struct strings lines = { 0 };
	cleanup_free char *safe = printable(text ? text : "");
	for (const char *start = safe; *start;) {
		const char *end = start, *space = NULL, *slash = NULL;
		for (size_t used = 0, room = lines.count ? width : first_width; *end;) {
			const char *next = end;
			space = *end == ' ' && end > start ? end : space;
			used += step(&next);
			if (used > room && end > start)
				break;
			slash = *end == '/' ? next : slash;
			end = next;
		}
		end = !*end ? end : space ? space : slash ? slash : end;
		strings_addf(&lines, "%.*s", (int)(end - start), start);
		start = end + strspn(end, " ");
	}
	return lines;
}

/* Prints text that is already printable, at a column not before *at. Blanks are only ever written before text. */
static void put(struct terminal *terminal, size_t *at, size_t column, enum tone tone, const char *text)
{
	if (!*text)
		return;
	size_t blanks = column > *at ? column - *at : 0;
	if (terminal->color && colors[tone])
		fprintf(terminal->out, "%*s\033[%sm%s\033[0m", (int)blanks, "", colors[tone], text);
	else
		fprintf(terminal->out, "%*s%s", (int)blanks, "", text);
	*at += blanks + width_of(text);
}

static void end_line(struct terminal *terminal, size_t *at)
{
	fputc('\n', terminal->out);
	terminal->begun = true;
	*at = 0;
}

/* Goes on from *at, and ends the line. */
static void put_paragraph(struct terminal *terminal, size_t *at, size_t first, size_t rest, enum tone tone,
                          const char *text)
{
	cleanup_strings struct strings lines = wrap(text, TERMINAL_WIDTH - first, TERMINAL_WIDTH - rest);
	list_each (line, &lines) {
		put(terminal, at, line == lines.items ? first : rest, tone, *line);
		end_line(terminal, at);
	}
	if (*at)
		end_line(terminal, at);
}

void terminal_gap(struct terminal *terminal)
{
	if (terminal->begun)
		fputc('\n', terminal->out);
}

void terminal_line(struct terminal *terminal, size_t indent, enum tone tone, const char *text)
{
	size_t at = 0;
	put_paragraph(terminal, &at, indent, indent + GAP, tone, text);
}

static void put_remarks(struct terminal *terminal, const struct section *section, size_t margin, size_t indent)
{
	size_t at = 0;
	list_each (remark, &section->remarks) {
		cleanup_free char *subject = printable(remark->subject ? remark->subject : "");
		if (width_of(subject) > WIDEST_SUBJECT)
			put_paragraph(terminal, &at, margin, margin, TONE_PLAIN, subject);
		else
			put(terminal, &at, margin, TONE_PLAIN, subject);
		cleanup_free char *text =
		        remark->where ? xformat("%s: %s", remark->where, remark->text) : xstrdup(remark->text);
		put_paragraph(terminal, &at, indent, indent + GAP, TONE_PLAIN, text);
		list_each (aside, &remark->asides)
			put_paragraph(terminal, &at, indent, indent + GAP, TONE_PLAIN, *aside);
	}
}

void terminal_section(struct terminal *terminal, const struct section *section)
{
	size_t subjects = 0;
	list_each (remark, &section->remarks)
		subjects = remark->subject ? WIDEST_SUBJECT + 1 : subjects;
	terminal_gap(terminal);
	terminal_line(terminal, 0,
	              section->tone == TONE_BAD || section->tone == TONE_DOUBT ? section->tone : TONE_STRONG,
	              section->title);
	put_remarks(terminal, section, GAP, GAP + subjects);
}

void terminal_list(struct terminal *terminal, const struct section *section)
{
	size_t subjects = 0;
	list_each (remark, &section->remarks)
		subjects = larger(subjects, width_of(remark->subject));
	terminal_gap(terminal);
	put_remarks(terminal, section, 0, subjects + GAP);
}

/* A stretch of a line of a grid, which may run over several lines of text. */
struct box {
	size_t column; /* of the grid */
	size_t start, width;
	bool right;
	struct grid_cell content;
};

typedef LIST(struct box) boxes;

static void put_boxes(struct terminal *terminal, const boxes *row)
{
	cleanup_free struct strings *lines = xalloc(sizeof *lines * (row->count + 1));
	size_t height = 0, at = 0;
	for (size_t i = 0; i < row->count; i++) {
		lines[i] = wrap(row->items[i].content.text, row->items[i].width, row->items[i].width);
		height = larger(height, lines[i].count);
	}
	for (size_t line = 0; line < height; line++) {
		for (size_t i = 0; i < row->count; i++) {
			const struct box *box = &row->items[i];
			const char *text = line < lines[i].count ? lines[i].items[line] : "";
			size_t slack = box->right ? box->width - smaller(box->width, width_of(text)) : 0;
			put(terminal, &at, box->start + slack, box->content.tone, text);
		}
		end_line(terminal, &at);
	}
	for (size_t i = 0; i < row->count; i++)
		strings_free(&lines[i]);
}

static void put_rule(struct terminal *terminal, const boxes *block)
{
	char dashes[TERMINAL_WIDTH + 1] = "";
	size_t at = 0;
	list_each (box, block)
		memset(dashes, '-', smaller(box->start + box->width, TERMINAL_WIDTH));
	put(terminal, &at, 0, TONE_QUIET, dashes);
	end_line(terminal, &at);
}

static void put_groups(struct terminal *terminal, const struct grid *grid, const boxes *block)
{
	boxes groups = { 0 };
	list_each (box, block) {
		char *group = grid->columns.items[box->column].group;
		struct box *last = groups.count ? &groups.items[groups.count - 1] : NULL;
		if (last && same(last->content.text, group))
			last->width = box->start + box->width - last->start;
		else
			*list_add(&groups) = (struct box){ .start = box->start,
				                           .width = box->width,
				                           .content = { group, TONE_STRONG } };
	}
	put_boxes(terminal, &groups);
	free(groups.items);
}

static void put_block(struct terminal *terminal, const struct grid *grid, boxes *block)
{
	put_groups(terminal, grid, block);
	list_each (box, block)
		box->content = (struct grid_cell){ grid->columns.items[box->column].heading, TONE_STRONG };
	put_boxes(terminal, block);
	put_rule(terminal, block);
	list_each (row, &grid->rows) {
		if (row->rule)
			put_rule(terminal, block);
		list_each (box, block)
			box->content = row_cell(row, box->column);
		put_boxes(terminal, block);
	}
}

static size_t natural_width(const struct grid *grid, size_t index)
{
	const struct grid_column *column = &grid->columns.items[index];
	size_t width = larger(GAP, smaller(width_of(column->heading), WIDEST_HEADING));
	if (grid_span(grid, index) == 1 && (index == 0 || !same(column[-1].group, column->group)))
		width = larger(width, smaller(width_of(column->group), WIDEST_HEADING));
	list_each (row, &grid->rows)
		width = larger(width, width_of(row_cell(row, index).text));
	if (column->align == ALIGN_PROSE)
		return smaller(width, TERMINAL_WIDTH / 2 + WIDEST_HEADING);
	return smaller(width, WIDEST_CELL);
}

static size_t total_width(const size_t *widths, size_t first, size_t count)
{
	size_t total = 0;
	for (size_t i = first; i < first + count; i++)
		total += widths[i] + GAP;
	return total;
}

/* Narrows the widest of the first count columns that may give way, until together they fit the room. */
static void squeeze(const struct grid *grid, size_t *widths, size_t count, size_t room, bool only_prose)
{
	while (total_width(widths, 0, count) > room) {
		size_t *widest = NULL;
		for (size_t i = 0; i < count; i++)
			if ((!only_prose || grid->columns.items[i].align == ALIGN_PROSE) &&
			    (!widest || widths[i] > *widest))
				widest = &widths[i];
		if (!widest || *widest <= (only_prose ? NARROWEST_PROSE : GAP))
			return;
		--*widest;
	}
}

static void add_box(boxes *block, const struct grid *grid, const size_t *widths, size_t index, size_t *used)
{
	*list_add(block) = (struct box){ index, *used, widths[index], grid->columns.items[index].align == ALIGN_RIGHT };
	*used += widths[index] + GAP;
}

void terminal_grid(struct terminal *terminal, const struct grid *grid)
{
	const size_t count = grid->columns.count, keys = smaller(grid->keys, count), room = TERMINAL_WIDTH + GAP;
	cleanup_free size_t *widths = xalloc(sizeof *widths * (count + 1));
	for (size_t i = 0; i < count; i++)
		widths[i] = natural_width(grid, i);
	squeeze(grid, widths, count, room, true);
	size_t widest = 0;
	for (size_t i = keys; i < count; i++)
		widest = larger(widest, widths[i]);
	squeeze(grid, widths, keys, room - widest - GAP, false);

	size_t next = keys;
	do {
		boxes block = { 0 };
		size_t used = 0;
		for (size_t i = 0; i < keys; i++)
			add_box(&block, grid, widths, i, &used);
		if (next > keys)
			terminal_gap(terminal);
		/* A group stays whole unless it is too wide even alone. */
		for (size_t first = next; next < count; add_box(&block, grid, widths, next++, &used)) {
			bool opens = !same(grid->columns.items[next].group, grid->columns.items[next - 1].group);
			if (next > first && used + total_width(widths, next, opens ? grid_span(grid, next) : 1) > room)
				break;
		}
		put_block(terminal, grid, &block);
		free(block.items);
	} while (next < count);
	list_each (note, &grid->notes)
		terminal_line(terminal, 0, TONE_QUIET, *note);
}
