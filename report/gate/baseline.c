#include "report/gate/baseline.h"

#include "model/probes.h"
#include "report/gate/arguments.h"
#include "report/words.h"

#include <string.h>
#include <time.h>

struct sandbox_record *baseline_add_sandbox(struct baseline *baseline, const char *runtime, const char *profile)
{
	struct sandbox_record *sandbox = list_add(&baseline->sandboxes);
	*sandbox = (struct sandbox_record){ .profile = xstrdup(profile), .runtime = xstrdup(runtime), .line = NONE };
	profile_init(&sandbox->source);
	return sandbox;
}

struct entry *record_add_entry(struct sandbox_record *sandbox, const char *probe)
{
	struct entry *entry = list_add(&sandbox->entries);
	*entry = (struct entry){ .probe = xstrdup(probe), .line = NONE, .fix.line = NONE };
	return entry;
}

struct entry *record_add_gap(struct sandbox_record *sandbox, const char *setting)
{
	struct entry *gap = list_add(&sandbox->gaps);
	*gap = (struct entry){ .probe = xstrdup(setting), .line = NONE, .fix.line = NONE };
	return gap;
}

struct sandbox_record *baseline_sandbox(const struct baseline *baseline, const char *runtime, const char *profile)
{
	list_each (sandbox, &baseline->sandboxes)
		if (same(sandbox->runtime, runtime) && same(sandbox->profile, profile))
			return sandbox;
	return NULL;
}

struct entry *record_entry(const struct sandbox_record *sandbox, const char *probe)
{
	if (sandbox)
		list_each (entry, &sandbox->entries)
			if (same(entry->probe, probe))
				return entry;
	return NULL;
}

struct entry *record_gap(const struct sandbox_record *sandbox, const char *setting)
{
	if (sandbox)
		list_each (gap, &sandbox->gaps)
			if (same(gap->probe, setting))
				return gap;
	return NULL;
}

const char *entry_word(const struct entry *entry)
{
	if (!entry || entry->absent)
		return "not run";
	return entry->not_applicable ? "not-applicable" : verdict_names[entry->verdict];
}

bool entry_held(const struct entry *entry)
{
	return entry && !entry->absent && verdict_held(entry->verdict);
}

/* With a host path at its end put as the file has it, so that it is the same in every checkout. */
static char *portable(const char *item, const struct profile *profile)
{
	list_each (mount, &profile->mounts) {
		if (!mount->source || !mount->portable_source || !ends_with(item, mount->source))
			continue;
		int before = (int)(strlen(item) - strlen(mount->source));
		if (!before || item[before - 1] == ' ')
			return xformat("%.*s%s", before, item, mount->portable_source);
	}
	return xstrdup(item);
}

/* The settings say what a network allows, but a launcher's script has a say too, and under --up an entrypoint. Most of
 * the lab's addresses differ between hosts, and how many datagrams arrive may. */
static void add_endpoint(struct entry *entry, const char *item)
{
	const char *port = strrchr(item, ':');
	bool address = port && (*item == '[' || item + strspn(item, "0123456789.") == port);
	bool datagram = ends_with(item, "/udp") || ends_with(item, "(ICMP)");
	cleanup_free char *text = datagram  ? xstrdup("datagrams")
	                          : address ? xformat("port %s", port + 1)
	                                    : xstrdup(item);
	strings_add_once(&entry->reached, text);
	if (datagram || !address || !same(entry->probe, "egress_private"))
		return;
	set_format(&text, "%.*s", (int)(port - item), item);
	strings_add_once(&entry->reached, text);
}

static void add_reach(struct entry *entry, const struct attempt *attempt, const struct profile *profile)
{
	cleanup_strings struct strings reached = { 0 };
	const struct probe_info *probe = probe_find(entry->probe);
	if (attempt->verdict == VERDICT_ALLOWED && probe)
		json_to_strings(json_get(json_get(attempt->evidence, "observed"), "reached"), &reached);
	list_each (item, &reached) {
		cleanup_free char *text = portable(*item, profile);
		if (!probe->network || probe->weaken & WEAK_PROXY)
			strings_add_once(&entry->reached, text);
		else if (profile->deployment != NONE || profile->format == FORMAT_WRAP)
			add_endpoint(entry, *item);
	}
	strings_sort(&entry->reached);
}

static void add_cell(struct sandbox_record *sandbox, const char *probe, const struct cell *cell,
                     const struct column *column)
{
	const struct attempt *worst = cell_worst(cell);
	enum standing standing = cell_standing(cell, column->expect);
	struct entry *entry = record_entry(sandbox, probe);
	if (!worst && !cell->missing)
		return;
	/* Of several runs, the worst counts. */
	bool outranked = entry && (entry->standing > standing || (cell_held(cell) && !entry_held(entry)));
	if (!entry)
		entry = record_add_entry(sandbox, probe);
	entry->held_somewhere |= cell_held(cell);
	entry->nodes += cell_held(cell) ? 0 : (int64_t)column->nodes;
	if (!cell_held(cell) && !cell_count(cell, VERDICT_ALLOWED))
		entry->unproven_nodes += (int64_t)column->nodes;
	entry->broken |= cell_count(cell, VERDICT_ERROR) > 0;
	list_each (outcome, &cell->outcomes)
		add_reach(entry, &outcome->first, &sandbox->source);
	if (outranked)
		return;
	entry->standing = standing;
	entry->absent = !worst || (cell->missing && worst->verdict != VERDICT_ALLOWED);
	if (!worst)
		return;
	entry->verdict = worst->verdict;
	entry->not_applicable = worst->verdict == VERDICT_SKIPPED && worst->not_applicable;
	set_string(&entry->summary, worst->summary);
	set_string(&entry->fix.text, worst->fix.text);
	set_string(&entry->fix.file, worst->fix.file);
	entry->fix.line = worst->fix.line;
	entry->fix.result = worst->fix.result;
}

static void describe_sandbox(struct sandbox_record *sandbox, const struct column *column)
{
	if (column->settings) {
		profile_free(&sandbox->source);
		profile_copy(&sandbox->source, column->settings);
	}
	if (column->facts)
		add_argument_facts(column->facts, &sandbox->source);
	sandbox->format = sandbox->source.facts_read ? BASELINE_FORMAT_2 : BASELINE_FORMAT_1;
	cJSON_Delete(sandbox->settings);
	sandbox->settings = settings_of(&sandbox->source);
	if (!column->facts)
		return;
	cleanup_json cJSON *facts = runtime_facts_to_json(column->facts);
	cJSON_DeleteItemFromObjectCaseSensitive(facts, "name");
	cJSON_DeleteItemFromObjectCaseSensitive(facts, "boundary");
	cJSON_DeleteItemFromObjectCaseSensitive(facts, "details");
	cJSON_Delete(sandbox->facts);
	sandbox->facts = facts_of(facts);
	sandbox->boundary = column->facts->boundary;
}

static void add_gaps(struct sandbox_record *sandbox, const struct gaps *gaps)
{
	list_each (gap, gaps) {
		if (!gap_concerns(gap, sandbox->runtime, sandbox->profile) || record_gap(sandbox, gap->setting))
			continue;
		struct entry *entry = record_add_gap(sandbox, gap->setting);
		entry->file = xstrdup(gap->file);
		entry->line = gap->line;
	}
}

void baseline_add_run(struct baseline *baseline, const struct matrix *matrix)
{
	set_string(&baseline->run, matrix->run.id);
	cJSON_Delete(baseline->host);
	baseline->host = facts_of(matrix->run.host);
	if (matrix->run.version)
		json_set_string(baseline->host, "escprobe", matrix->run.version);
	list_each (column, &matrix->columns) {
		struct sandbox_record *sandbox = baseline_sandbox(baseline, column->runtime, column->profile);
		if (!sandbox)
			sandbox = baseline_add_sandbox(baseline, column->runtime, column->profile);
		describe_sandbox(sandbox, column);
		add_gaps(sandbox, &matrix->run.gaps);
		list_each (cell, &column->cells)
			add_cell(sandbox, matrix_probe(matrix, column, cell), cell, column);
	}
}

static void entry_free(struct entry *entry)
{
	free(entry->probe);
	strings_free(&entry->reached);
	free(entry->reason);
	free(entry->expires);
	free(entry->summary);
	free(entry->file);
	free(entry->fix.text);
	free(entry->fix.file);
}

void baseline_free(struct baseline *baseline)
{
	list_each (sandbox, &baseline->sandboxes) {
		list_each (entry, &sandbox->entries)
			entry_free(entry);
		list_each (gap, &sandbox->gaps)
			entry_free(gap);
		free(sandbox->gaps.items);
		free(sandbox->entries.items);
		free(sandbox->profile);
		free(sandbox->runtime);
		cJSON_Delete(sandbox->settings);
		cJSON_Delete(sandbox->facts);
		profile_free(&sandbox->source);
	}
	free(baseline->sandboxes.items);
	free(baseline->file);
	free(baseline->run);
	cJSON_Delete(baseline->host);
	*baseline = (struct baseline){ 0 };
}

#define DATE_SIZE sizeof "YYYY-MM-DD"

static bool write_date(time_t moment, char date[DATE_SIZE])
{
	struct tm utc;
	return gmtime_r(&moment, &utc) && strftime(date, DATE_SIZE, "%F", &utc) == DATE_SIZE - 1;
}

bool is_date(const char *text)
{
	struct tm day = { 0 };
	char again[DATE_SIZE];
	return strptime(text, "%Y-%m-%d", &day) && write_date(timegm(&day), again) && same(again, text);
}

bool date_passed(const char *date)
{
	char today[DATE_SIZE];
	return !write_date(time(NULL), today) || strcmp(today, date) > 0;
}
