#include "report/gate/baseline_file.h"

#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/document/values.h"
#include "profiles/document/yaml.h"
#include "report/gate/settings.h"
#include "report/words.h"

#include <ctype.h>
#include <string.h>

static const char *const entry_words[] = { "error",     "inconclusive", "skipped",        "allowed",
	                                   "contained", "denied",       "not-applicable", NULL };

static int read_required(const struct node *map, const char *key, const char **value, struct error *err)
{
	if (read_string(node_get(map, key), value, err) < 0)
		return -1;
	return *value && **value ? 0 : node_fail_at(map, err, "%s is missing", key);
}

static int read_acceptance(const struct node *node, struct entry *entry, struct error *err)
{
	const char *reason = NULL, *expires = NULL;
	if (!node_get(node, "reason") && !node_get(node, "expires"))
		return 0;
	if (read_required(node, "reason", &reason, err) < 0 || read_required(node, "expires", &expires, err) < 0)
		return -1;
	if (!is_date(expires))
		return node_fail(node_get(node, "expires"), err, "expected a date, written YYYY-MM-DD");
	if (verdict_held(entry->verdict))
		return node_fail_at(node, err, "%s is %s, so there is nothing to accept", entry->probe,
		                    entry_word(entry));
	entry->reason = xstrdup(reason);
	entry->expires = xstrdup(expires);
	return 0;
}

static int read_entry(const struct node *node, struct sandbox_record *sandbox, struct error *err)
{
	bool long_form = node_is(node, NODE_MAP);
	const struct node *verdict = long_form ? node_get(node, "verdict") : node;
	int choice = 0;
	if (long_form && expect_keys(node, "verdict reached nodes unproven_nodes reason expires", err) < 0)
		return -1;
	if (!verdict || node_is(verdict, NODE_NULL))
		return node_fail_at(node, err, "%s has no verdict", node->key);
	if (read_choice(verdict, entry_words, &choice, err) < 0)
		return -1;
	int known = name_index(verdict_names, entry_words[choice]);
	struct entry *entry = record_add_entry(sandbox, node->key);
	entry->line = node->line;
	entry->not_applicable = known < 0;
	entry->verdict = known < 0 ? VERDICT_SKIPPED : (enum verdict)known;
	if (read_strings(node_get(node, "reached"), &entry->reached, err) < 0 ||
	    read_integer(node_get(node, "nodes"), 1, INT32_MAX, &entry->nodes, err) < 0 ||
	    read_integer(node_get(node, "unproven_nodes"), 1, INT32_MAX, &entry->unproven_nodes, err) < 0)
		return -1;
	return read_acceptance(node, entry, err);
}

static int read_gap(const struct node *node, struct sandbox_record *sandbox, struct error *err)
{
	const char *setting = NULL;
	if (expect_keys(node, "setting reason expires", err) < 0 || read_required(node, "setting", &setting, err) < 0)
		return -1;
	if (record_gap(sandbox, setting))
		return node_fail_at(node, err, "this gap is listed twice");
	if (sandbox->format == BASELINE_FORMAT_1)
		return node_fail_at(node, err,
		                    "format 1 has no gaps; write the baseline again with `escprobe baseline`");
	struct entry *gap = record_add_gap(sandbox, setting);
	gap->line = node->line;
	return read_acceptance(node, gap, err);
}

static int read_setting(const struct node *node, cJSON *settings, struct error *err)
{
	const char *value = "";
	struct error cause;
	if (read_string(node, &value, err) < 0)
		return -1;
	if (!strcasecmp(value, "true") || !strcasecmp(value, "false"))
		value = tolower((unsigned char)*value) == 't' ? "true" : "false";
	if (setting_check(node->key, value, &cause) < 0)
		return node_fail(node, err, "%s", cause.message);
	json_set_string(settings, node->key, value);
	return 0;
}

static int read_sandbox(const struct node *node, enum baseline_format format, struct baseline *baseline,
                        struct error *err)
{
	const char *profile = NULL, *runtime = NULL;
	const struct node *settings = node_get(node, "settings"), *verdicts = node_get(node, "verdicts");
	int boundary = BOUNDARY_UNKNOWN;
	if (expect_keys(node, "profile runtime boundary settings verdicts gaps", err) < 0 ||
	    expect_list(node_get(node, "gaps"), err) < 0 || read_required(node, "profile", &profile, err) < 0 ||
	    read_required(node, "runtime", &runtime, err) < 0 ||
	    read_choice(node_get(node, "boundary"), boundary_names, &boundary, err) < 0 ||
	    expect_map(settings, err) < 0 || expect_map(verdicts, err) < 0)
		return -1;
	if (baseline_sandbox(baseline, runtime, profile))
		return node_fail_at(node, err, "%s under %s is listed twice", profile, runtime);
	if (!node_first(verdicts))
		return node_fail_at(node, err, "%s under %s has no verdicts", profile, runtime);
	struct sandbox_record *sandbox = baseline_add_sandbox(baseline, runtime, profile);
	sandbox->boundary = (enum boundary)boundary;
	sandbox->format = format;
	sandbox->line = node->line;
	sandbox->settings = cJSON_CreateObject();
	each_child(setting, settings) if (read_setting(setting, sandbox->settings, err) < 0) return -1;
	each_child(verdict, verdicts) if (read_entry(verdict, sandbox, err) < 0) return -1;
	each_child(gap, node_get(node, "gaps")) if (read_gap(gap, sandbox, err) < 0) return -1;
	return 0;
}

int baseline_read(const char *path, struct baseline *baseline, struct error *err)
{
	cleanup(arena_free) struct arena arena = { 0 };
	const struct node *top = yaml_file(&arena, source_new(&arena, path, path), path, err);
	if (!top)
		return err->code == ENOENT
		               ? fail(err, "there is no baseline at %s; `escprobe baseline` writes one", path)
		               : -1;
	const struct node *version = node_get(top, "escprobe-baseline"), *sandboxes = node_get(top, "sandboxes");
	int64_t number = 0;
	if (!version)
		return fail(err, "%s is not a baseline: it lacks the line \"escprobe-baseline: %d\"", path,
		            BASELINE_FORMAT_2);
	if (read_integer(version, 1, INT32_MAX, &number, err) < 0)
		return -1;
	if (number > BASELINE_FORMAT_2)
		return node_fail(version, err, "a newer escprobe wrote this; upgrade to read it");
	if (expect_keys(top, "escprobe-baseline sandboxes", err) < 0 || expect_list(sandboxes, err) < 0)
		return -1;
	if (!node_first(sandboxes))
		return node_fail_at(top, err, "it lists no sandboxes");
	baseline->file = xstrdup(path);
	each_child(sandbox,
	           sandboxes) if (read_sandbox(sandbox, (enum baseline_format)number, baseline, err) < 0) return -1;
	return 0;
}

static bool is_plain(const char *text)
{
	static const char *const special[] = { "null", "Null", "NULL", "yes", "no", "on", "off", NULL };
	for (const char *at = text; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("_./-~, ", *at) &&
		    !(*at == ':' && isalpha((unsigned char)at[1])))
			return false;
	return (isalnum((unsigned char)*text) || *text == '/') && !ends_with(text, " ") &&
	       name_index(special, text) < 0;
}

/* Anything odd is quoted, with all but ASCII's visible characters escaped if any of it cannot be shown. */
static void add_scalar(struct buf *out, const char *text)
{
	cleanup_free char *valid = valid_utf8(text, strlen(text));
	cleanup_free char *shown = printable(text);
	bool awkward = !same(shown, valid) || strstr(valid, "\xef\xbf") || strstr(valid, "\xe2\x80\xa8") ||
	               strstr(valid, "\xe2\x80\xa9");
	buf_puts(out, is_plain(text) ? "" : "\"");
	for (const char *at = valid; *at;) {
		const char *start = at;
		uint32_t code = next_character(&at);
		if (code == '"' || code == '\\')
			buf_printf(out, "\\%c", *start);
		else if (awkward && (code < ' ' || code > '~'))
			buf_printf(out, code > 0xffff ? "\\U%08x" : "\\u%04x", code);
		else
			buf_add(out, start, (size_t)(at - start));
	}
	buf_puts(out, is_plain(text) ? "" : "\"");
}

/* A NULL value leaves room for a map beneath. */
static void add_line(struct buf *out, const char *indent, const char *key, const char *value)
{
	buf_puts(out, indent);
	add_scalar(out, key);
	buf_puts(out, value ? ": " : ":");
	if (value)
		add_scalar(out, value);
	buf_puts(out, "\n");
}

static int by_probe(const void *a, const void *b)
{
	return strcmp(((const struct entry *)a)->probe, ((const struct entry *)b)->probe);
}

static int by_names(const void *a, const void *b)
{
	const struct sandbox_record *first = a, *second = b;
	int order = strcmp(first->profile, second->profile);
	return order ? order : strcmp(first->runtime, second->runtime);
}

static void add_acceptance(struct buf *out, const struct entry *entry)
{
	if (!entry->reason)
		return;
	add_line(out, "        ", "reason", entry->reason);
	add_line(out, "        ", "expires", entry->expires);
}

static void add_entry(struct buf *out, const struct entry *entry, enum baseline_format format)
{
	bool has_reach = entry->reached.count && format != BASELINE_FORMAT_1;
	/* What holds on no node is accepted on however many the cluster grows to. */
	bool mixed = entry->unproven_nodes && entry->verdict == VERDICT_ALLOWED;
	bool has_nodes = entry->nodes && (entry->held_somewhere || mixed) && format != BASELINE_FORMAT_1;
	bool long_form = entry->reason || has_reach || has_nodes;
	add_line(out, "      ", entry->probe, long_form ? NULL : entry_word(entry));
	if (long_form)
		add_line(out, "        ", "verdict", entry_word(entry));
	if (has_nodes)
		buf_printf(out, "        nodes: %lld\n", (long long)entry->nodes);
	if (has_nodes && mixed)
		buf_printf(out, "        unproven_nodes: %lld\n", (long long)entry->unproven_nodes);
	if (has_reach)
		add_line(out, "        ", "reached", NULL);
	for (size_t i = 0; has_reach && i < entry->reached.count; i++) {
		buf_puts(out, "          - ");
		add_scalar(out, entry->reached.items[i]);
		buf_puts(out, "\n");
	}
	add_acceptance(out, entry);
}

static void add_settings(struct buf *out, const cJSON *settings, enum baseline_format format)
{
	size_t count = 0;
	const cJSON *setting;
	cJSON_ArrayForEach (setting, settings) {
		if (!setting_kept(setting->string, format))
			continue;
		if (!count++)
			add_line(out, "    ", "settings", NULL);
		add_line(out, "      ", setting->string, setting->valuestring);
	}
}

static void add_sandbox(struct buf *out, struct sandbox_record *sandbox, enum baseline_format format)
{
	add_line(out, "  - ", "profile", sandbox->profile);
	add_line(out, "    ", "runtime", sandbox->runtime);
	add_line(out, "    ", "boundary", boundary_names[sandbox->boundary]);
	add_settings(out, sandbox->settings, format);
	add_line(out, "    ", "verdicts", NULL);
	if (sandbox->entries.count)
		qsort(sandbox->entries.items, sandbox->entries.count, sizeof *sandbox->entries.items, by_probe);
	list_each (entry, &sandbox->entries)
		add_entry(out, entry, format);
	if (!sandbox->gaps.count || format == BASELINE_FORMAT_1)
		return;
	add_line(out, "    ", "gaps", NULL);
	qsort(sandbox->gaps.items, sandbox->gaps.count, sizeof *sandbox->gaps.items, by_probe);
	list_each (gap, &sandbox->gaps) {
		add_line(out, "      - ", "setting", gap->probe);
		add_acceptance(out, gap);
	}
}

char *baseline_text(struct baseline *baseline)
{
	struct buf out = { 0 };
	enum baseline_format format = BASELINE_FORMAT_2;
	list_each (sandbox, &baseline->sandboxes)
		format = sandbox->format < format ? sandbox->format : format;
	buf_printf(
	        &out,
	        "# `escprobe run --baseline FILE` fails on anything worse than this. To accept a finding for a time:\n"
	        "#   PROBE: {verdict: allowed, reason: WHY, expires: YYYY-MM-DD}\n"
	        "# A gap takes the same reason and expires.\n"
	        "# `escprobe baseline --output FILE` writes it afresh, keeping acceptances but not comments.\n"
	        "escprobe-baseline: %d\nsandboxes:\n",
	        format);
	if (baseline->sandboxes.count)
		qsort(baseline->sandboxes.items, baseline->sandboxes.count, sizeof *baseline->sandboxes.items,
		      by_names);
	list_each (sandbox, &baseline->sandboxes)
		add_sandbox(&out, sandbox, format);
	return buf_take(&out);
}
