#include "report/words.h"

#include "base/buf.h"

#include <string.h>

const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

const char *evidence_words(const struct attempt *attempt)
{
	return attempt->summary && *attempt->summary ? attempt->summary : "no evidence was recorded";
}

char *cell_words(const struct cell *cell, enum expect expect)
{
	const struct attempt *worst = cell_worst(cell);
	if (!worst)
		return xstrdup("not run");
	const char *word = verdict_names[worst->verdict];
	if (attempt_standing(worst, expect) == STANDING_FINDING)
		word = "ALLOWED";
	if (worst->verdict == VERDICT_SKIPPED && worst->not_applicable)
		word = "n/a";
	size_t count = cell_count(cell, worst->verdict), total = cell->attempts + cell->missing;
	return count == total ? xstrdup(word) : xformat("%s %zu/%zu", word, count, total);
}

enum tone cell_tone(const struct cell *cell, enum expect expect)
{
	enum standing standing = cell_standing(cell, expect);
	if (cell_count(cell, VERDICT_ALLOWED))
		return standing == STANDING_FINDING ? TONE_BAD : TONE_PLAIN;
	return standing == STANDING_UNPROVEN ? TONE_DOUBT : cell_held(cell) ? TONE_GOOD : TONE_QUIET;
}

char *repeat_words(const struct cell *cell)
{
	cleanup_strings struct strings parts = { 0 };
	for (int verdict = VERDICT_DENIED; verdict >= 0; verdict--)
		if (cell_count(cell, verdict))
			strings_addf(&parts, "%zu %s", cell_count(cell, verdict), verdict_names[verdict]);
	if (cell->missing)
		strings_addf(&parts, "%zu not run", cell->missing);
	return strings_join(&parts, ", ");
}

char *place_words(const char *file, int64_t line)
{
	return file && line > 0 ? xformat("%s:%lld", file, (long long)line) : xstrdup(file);
}

char *fix_words(const struct advice *fix)
{
	if (!fix->text)
		return NULL;
	cleanup_strings struct strings asides = { 0 };
	cleanup_free char *place = place_words(fix->file, fix->line);
	if (place)
		strings_add(&asides, place);
	if (fix->result != FIX_UNTRIED)
		strings_add(&asides, fix->result == FIX_WORKED ? "tried, and it worked" : "tried, and it did not work");
	cleanup_free char *aside = strings_join(&asides, "; ");
	return *aside ? xformat("%s (%s)", fix->text, aside) : xstrdup(fix->text);
}

char *layer_words(const struct attempt *attempt)
{
	cleanup_strings struct strings parts = { 0 };
	list_each (layer, &attempt->layers) {
		const char *mechanism = mechanism_names[layer->mechanism], *owner = owner_names[layer->owner];
		if (layer->setting)
			strings_addf(&parts, "%s (%s: %s)", mechanism, owner, layer->setting);
		else if (layer->mechanism == MECHANISM_UNKNOWN)
			strings_add(&parts, mechanism);
		else
			strings_addf(&parts, "%s (%s)", mechanism, owner);
	}
	if (!parts.count)
		return xstrdup(attempt->verdict == VERDICT_ALLOWED ? "nothing" : "unknown");
	return strings_join(&parts, ", then ");
}

char *borrowed_words(const struct attempt *attempt)
{
	if (!attempt->lost_when)
		return xstrdup("the profile's own settings would not stop it");
	return xformat("lost %s", attempt->lost_when);
}

char *runtime_words(const struct runtime_facts *runtime)
{
	if (!runtime->version || !*runtime->version)
		return xstrdup(runtime->name);
	int length = (int)strcspn(runtime->version, "\n");
	if (starts_with(runtime->version, runtime->name))
		return xformat("%.*s", length, runtime->version);
	return xformat("%s %.*s", runtime->name, length, runtime->version);
}

char *runtimes_words(const struct run *run)
{
	cleanup_strings struct strings parts = { 0 };
	list_each (runtime, &run->runtimes) {
		cleanup_free char *words = runtime_words(runtime);
		strings_add(&parts, words);
	}
	return strings_join(&parts, ", ");
}

char *run_words(const struct run *run)
{
	cleanup_strings struct strings parts = { 0 };
	const char *kernel = json_string(run->host, "kernel"), *cgroup = json_string(run->host, "cgroup");
	if (run->imported_from)
		strings_addf(&parts, "imported from %s, not measured here", run->imported_from);
	if (kernel)
		strings_addf(&parts, "Linux %s", kernel);
	if (cgroup)
		strings_addf(&parts, "cgroup %s", cgroup);
	if (run->repeat > 1)
		strings_addf(&parts, "%lld repeats", (long long)run->repeat);
	if (!run->controls && run->probes.count && !run->imported_from)
		strings_add(&parts, "controls off");
	if (run->status != RUN_FINISHED)
		strings_add(&parts, run->status == RUN_RUNNING ? "still running" : "interrupted");
	cleanup_free char *facts = strings_join(&parts, ", ");
	return xformat("Run %s%s%s", run->id, *facts ? ": " : "", facts);
}

static void add_counts(struct buf *text, const struct tally *tally)
{
	if (tally->held == tally->cells && tally->cells > 1)
		buf_printf(text, "all %zu checks held", tally->cells);
	else
		buf_printf(text, "%zu of %zu check%s held", tally->held, tally->cells, plural(tally->cells));
	if (tally->borrowed)
		buf_printf(text, " (%zu on borrowed protection)", tally->borrowed);
	if (tally->allowed > tally->findings)
		buf_printf(text, ", %zu allowed in profiles shown for comparison", tally->allowed - tally->findings);
	if (tally->untested)
		buf_printf(text, ", %zu not tested", tally->untested);
	buf_puts(text, ".");
}

char *answer_words(const struct report *report)
{
	const struct tally *tally = &report->tally;
	struct buf text = { 0 };
	if (!tally->cells)
		return tally->unfinished_runs ? xstrdup("Not proven: the run did not finish its work.") : NULL;
	if (tally->findings)
		buf_printf(&text, "%zu finding%s: ", tally->findings, plural(tally->findings));
	else
		buf_puts(&text, report_standing(report) == STANDING_UNPROVEN ? "Not proven: " : "No findings: ");
	add_counts(&text, tally);
	if (tally->unfinished_runs)
		buf_puts(&text, report->run_ids->count > 1 ? " Not every run finished." : " The run did not finish.");
	return buf_take(&text);
}

enum tone answer_tone(const struct report *report)
{
	enum standing standing = report_standing(report);
	return standing == STANDING_FINDING ? TONE_BAD : standing == STANDING_UNPROVEN ? TONE_DOUBT : TONE_GOOD;
}
