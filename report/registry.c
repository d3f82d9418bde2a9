/* The formats and tables that the linker gathered. */
#include "report/report.h"

/* What a format and a table both begin with. */
struct listed {
	const char *name;
	int order;
};

typedef LIST(const struct listed *) entries;

/* The ends of the sections that FORMAT and TABLE fill. A test program may link none. */
extern const struct listed *const first_format[] __asm__("__start_formats") __attribute__((weak));
extern const struct listed *const last_format[] __asm__("__stop_formats") __attribute__((weak));
extern const struct listed *const first_table[] __asm__("__start_tables") __attribute__((weak));
extern const struct listed *const last_table[] __asm__("__stop_tables") __attribute__((weak));

static int by_order(const void *a, const void *b)
{
	return (*(const struct listed *const *)a)->order - (*(const struct listed *const *)b)->order;
}

static const void *gather(entries *sorted, const struct listed *const *first, const struct listed *const *last)
{
	if (sorted->count)
		return sorted->items;
	for (size_t i = 0; i < ((uintptr_t)last - (uintptr_t)first) / sizeof(void *); i++)
		*list_add(sorted) = first[i];
	*list_add(sorted) = NULL;
	qsort(sorted->items, sorted->count - 1, sizeof *sorted->items, by_order);
	return sorted->items;
}

const struct format *const *all_formats(void)
{
	static entries sorted;
	return gather(&sorted, first_format, last_format);
}

const struct table *const *all_tables(void)
{
	static entries sorted;
	return gather(&sorted, first_table, last_table);
}

static const void *find(const void *all, const char *kind, const char *name, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	for (const struct listed *const *entry = all; *entry; entry++) {
		if (same((*entry)->name, name))
			return *entry;
		strings_add(&names, (*entry)->name);
	}
	cleanup_free char *known = strings_join(&names, ", ");
	fail(err, "there is no %s \"%s\"; choose from %s", kind, name, known);
	return NULL;
}

const struct format *format_find(const char *name, struct error *err)
{
	return find(all_formats(), "format", name, err);
}

const struct table *table_find(const char *name, struct error *err)
{
	return find(all_tables(), "table", name, err);
}
