#include "report/gate/compare.h"

#include "model/facts.h"
#include "report/gate/format_1.h"
#include "report/gate/pair.h"
#include "report/words.h"

const char *const change_kind_names[] = { "verdict", "acceptance", "boundary", "setting", "runtime",
	                                  "host",    "gap",        "baseline", NULL };
const char *const effect_names[] = { "neutral", "better", "doubtful", "worse", NULL };

static const struct field change_fields[] = {
	FIELD(change, kind, ENUM, change_kind_names),
	FIELD(change, effect, ENUM, effect_names),
	FIELD(change, runtime, STRING),
	FIELD(change, profile, STRING),
	FIELD(change, subject, STRING),
	FIELD(change, before, STRING),
	FIELD(change, after, STRING),
	FIELD(change, text, STRING),
	FIELD(change, fix, STRING),
	FIELD(change, file, STRING),
	FIELD(change, line, NUMBER),
};
const struct record_type change_type = RECORD_TYPE(change, change_fields);

static enum effect verdict_effect(const struct entry *old, const struct entry *new)
{
	bool was_allowed = old && !old->absent && old->verdict == VERDICT_ALLOWED;
	if (new && !new->absent &&new->verdict == VERDICT_ALLOWED)
		return !was_allowed && (new->standing == STANDING_FINDING || entry_held(old)) ? EFFECT_WORSE
		                                                                              : EFFECT_NEUTRAL;
	if (entry_held(new))
		return old && !entry_held(old) ? EFFECT_BETTER : EFFECT_NEUTRAL;
	/* A probe that has nothing left to test has lost nothing: the setting that went is judged by itself. */
	return entry_held(old) && !(new && !new->absent &&new->not_applicable) ? EFFECT_WORSE : EFFECT_NEUTRAL;
}

static void add_evidence(struct change *change, const struct entry *new)
{
	if (!new || new->absent)
		return;
	if (new->summary && change_fails(change))
		set_format(&change->text, "%s: %s", change->text, new->summary);
	if (new->verdict == VERDICT_ALLOWED)
		change->fix = fix_words(&new->fix);
	if (new->fix.file)
		change_locate(change, new->fix.file, new->fix.line);
}

static bool is_unrecorded(const struct sandbox_record *old, const struct sandbox_record *new, const char *probe)
{
	const struct entry *was = record_entry(old, probe), *now = record_entry(new, probe);
	return old && now && old->format == BASELINE_FORMAT_1 &&
	       (!was || (now->verdict == VERDICT_ALLOWED && was->verdict != VERDICT_ALLOWED)) &&
	       format_1_lacks(probe, was, &new->source);
}

/* An entry that says nothing of what was reached accepts any of it. */
static void compare_reach(const struct pair *pair, const struct entry *old, const struct entry *new)
{
	cleanup_strings struct strings more = items_beyond(&old->reached, &new->reached, item_includes);
	if (!old->reached.count || !more.count)
		return;
	cleanup_free char *gained = strings_join(&more, ", "), *known = strings_join(&old->reached, ", ");
	enum effect effect = new->standing == STANDING_FINDING ? EFFECT_WORSE : EFFECT_NEUTRAL;
	struct change *change =
	        add_change(pair, CHANGE_ACCEPTANCE, effect, new->probe, entry_word(old), entry_word(new));
	set_format(&change->text, "now reaches %s, where before it reached %s", gained, known);
	change->fix = fix_words(&new->fix);
	if (new->fix.file)
		change_locate(change, new->fix.file, new->fix.line);
}

static void compare_spread(const struct pair *pair, const struct entry *old, const struct entry *new)
{
	int64_t was_open = old->nodes - old->unproven_nodes, is_open = new->nodes - new->unproven_nodes;
	bool opened = new->verdict == VERDICT_ALLOWED &&is_open > was_open;
	if (!old->nodes || (new->nodes <= old->nodes && !opened) || new->standing == STANDING_EXPECTED)
		return;
	struct change *change =
	        add_change(pair, CHANGE_ACCEPTANCE, EFFECT_WORSE, new->probe, entry_word(old), entry_word(new));
	set_format(&change->text, "now %s on %lld nodes, where before it was on %lld", opened ? "allowed" : "not held",
	           (long long)(opened ? is_open : new->nodes), (long long)(opened ? was_open : old->nodes));
}

static void compare_entries(const struct pair *pair, const char *probe)
{
	const struct entry *old = record_entry(pair->old, probe), *new = record_entry(pair->new, probe);
	const char *before = entry_word(old), *after = entry_word(new), *file = pair->comparison->before->file;
	if (old && old->expires && date_passed(old->expires) && new && !entry_held(new) && !new->not_applicable) {
		struct change *change = add_change(pair, CHANGE_ACCEPTANCE, EFFECT_WORSE, probe, before, after);
		set_format(&change->text, "%s, and its acceptance (%s) expired on %s", after, old->reason,
		           old->expires);
		add_evidence(change, new);
		change_locate(change, file, old->line);
	} else if (is_unrecorded(pair->old, pair->new, probe)) {
		struct change *change = add_change(pair, CHANGE_VERDICT, EFFECT_NEUTRAL, probe, before, after);
		set_format(&change->text, "new, and %s%s", after,
		           old ? ": it now tests more than it did in 0.1.0" : "");
		add_evidence(change, new);
	} else if (old && new &&same(before, after)) {
		compare_reach(pair, old, new);
		compare_spread(pair, old, new);
	} else if (!same(before, after)) {
		struct change *change =
		        add_change(pair, CHANGE_VERDICT, verdict_effect(old, new), probe, before, after);
		if (!old)
			set_format(&change->text, "new, and %s", after);
		if (!new &&old && file)
			change_locate(change, file, old->line);
		add_evidence(change, new);
	}
}

/* Whatever runtime the file now asks for is as good only if that can be seen: it was run, and has a kernel of its own;
 * or the old one was run, and had none. */
static enum effect runtime_effect(const struct pair *pair, const char *before, const char *after)
{
	bool was_shared = same(pair->old->runtime, before) && pair->old->boundary == BOUNDARY_SHARED_KERNEL;
	bool is_guest = same(pair->new->runtime, after) && pair->new->boundary == BOUNDARY_GUEST_KERNEL;
	return !json_get(pair->old->settings, "runtime") || was_shared || is_guest ? EFFECT_NEUTRAL : EFFECT_WORSE;
}

static struct strings names_in(const cJSON *a, const cJSON *b)
{
	struct strings names = { 0 };
	const cJSON *item;
	cJSON_ArrayForEach (item, a)
		strings_add(&names, item->string);
	cJSON_ArrayForEach (item, b)
		if (!json_get(a, item->string))
			strings_add(&names, item->string);
	strings_sort(&names);
	return names;
}

static void compare_setting(const struct pair *pair, const char *name)
{
	const cJSON *old = pair->old->settings, *new = pair->new->settings;
	const char *before = setting_value(old, name), *after = setting_value(new, name);
	cleanup(setting_change_free) struct setting_change found = setting_compare(old, new, name);
	if (!found.words)
		return;
	enum effect effect = same(name, "runtime") ? runtime_effect(pair, before, after) : found.effect;
	struct change *change = add_change(pair, CHANGE_SETTING, effect, name, before, after);
	struct file_line place = setting_place(&pair->new->source, name, found.item);
	set_string(&change->text, found.words);
	change_locate(change, place.file, place.line);
}

static void compare_settings(const struct pair *pair)
{
	enum baseline_format format = pair->old->format < pair->new->format ? pair->old->format : pair->new->format;
	cleanup_strings struct strings names = names_in(pair->old->settings, pair->new->settings);
	list_each (name, &names)
		if (setting_kept(*name, format))
			compare_setting(pair, *name);
	if (pair->comparison->before->file && pair->old->format < pair->new->format) {
		struct change *change =
		        add_change(pair, CHANGE_BASELINE, EFFECT_NEUTRAL, "baseline", "format 1", "format 2");
		set_string(&change->text, "it has the format of release 0.1.0, so ports, other containers, gaps and "
		                          "more are not gated; write it again with `escprobe baseline`");
		change_locate(change, pair->comparison->before->file, pair->old->line);
	}
}

static void compare_facts(const struct pair *pair, enum change_kind kind, const cJSON *old, const cJSON *new)
{
	if (!old || !new)
		return;
	cleanup_strings struct strings names = names_in(old, new);
	list_each (name, &names) {
		const char *before = json_string(old, *name), *after = json_string(new, *name);
		if (same(before, after))
			continue;
		cleanup_free char *subject = xformat("%s%s", kind == CHANGE_RUNTIME ? "runtime " : "", *name);
		struct change *change = add_change(pair, kind, EFFECT_NEUTRAL, subject, before ? before : "none",
		                                   after ? after : "none");
		change_locate(change, NULL, NONE);
	}
}

static void compare_boundaries(const struct pair *pair)
{
	const struct sandbox_record *old = pair->old, *new = pair->new;
	if (same(old->runtime, new->runtime))
		compare_facts(pair, CHANGE_RUNTIME, old->facts, new->facts);
	else
		add_change(pair, CHANGE_RUNTIME, EFFECT_NEUTRAL, "run under", old->runtime, new->runtime);
	if (old->boundary == new->boundary)
		return;
	enum effect effect = old->boundary == BOUNDARY_GUEST_KERNEL   ? EFFECT_WORSE
	                     : new->boundary == BOUNDARY_GUEST_KERNEL ? EFFECT_BETTER
	                                                              : EFFECT_NEUTRAL;
	add_change(pair, CHANGE_BOUNDARY, effect, "boundary", boundary_names[old->boundary],
	           boundary_names[new->boundary]);
}

static void compare_sandboxes(const struct pair *pair)
{
	if (pair->new)
		list_each (entry, &pair->new->entries)
			compare_entries(pair, entry->probe);
	if (pair->old)
		list_each (entry, &pair->old->entries)
			if (!record_entry(pair->new, entry->probe))
				compare_entries(pair, entry->probe);
	if (pair->old && pair->new) {
		compare_boundaries(pair);
		compare_settings(pair);
		compare_gaps(pair);
	}
}

static void count(struct comparison *comparison)
{
	list_each (change, &comparison->changes) {
		comparison->worse += change_fails(change);
		comparison->better += change->effect == EFFECT_BETTER;
	}
	list_each (sandbox, &comparison->after.sandboxes) {
		list_each (entry, &sandbox->entries) {
			struct ruling ruling =
			        comparison_ruling(comparison, sandbox->runtime, sandbox->profile, entry->probe);
			comparison->known += ruling.known && entry->standing == STANDING_FINDING;
			/* A finding may be below the threshold, and then must not excuse what lies beside it. */
			bool beside_finding = ruling.change && entry->verdict == VERDICT_ALLOWED &&
			                      (entry->broken || entry->unproven_nodes);
			comparison->unproven += ruling.standing == STANDING_UNPROVEN || beside_finding;
		}
	}
}

void compare(struct comparison *comparison)
{
	const struct baseline *before = comparison->before, *after = &comparison->after;
	list_each (new, &after->sandboxes)
		compare_sandboxes(&(struct pair){ comparison, counterpart(new, after, before), new });
	list_each (old, &before->sandboxes)
		if (!counterpart(old, before, after))
			compare_sandboxes(&(struct pair){ comparison, old, NULL });
	compare_facts(&(struct pair){ comparison }, CHANGE_HOST, before->host, after->host);
	count(comparison);
}

struct ruling comparison_ruling(const struct comparison *comparison, const char *runtime, const char *profile,
                                const char *probe)
{
	list_each (change, &comparison->changes)
		if (change_fails(change) && (change->kind == CHANGE_VERDICT || change->kind == CHANGE_ACCEPTANCE) &&
		    same(change->subject, probe) && same(change->runtime, runtime) && same(change->profile, profile))
			return (struct ruling){ STANDING_FINDING, .change = change };
	const struct sandbox_record *sandbox = baseline_sandbox(&comparison->after, runtime, profile);
	const struct entry *new = record_entry(sandbox, probe);
	if (!new || new->standing == STANDING_EXPECTED)
		return (struct ruling){ STANDING_EXPECTED };
	const struct sandbox_record *then = counterpart(sandbox, &comparison->after, comparison->before);
	const struct entry *old = record_entry(then, probe);
	/* No baseline excuses an error, or a gate whose runtime has never started would pass for ever. */
	enum standing excused = new->broken ? STANDING_UNPROVEN : STANDING_EXPECTED;
	if (is_unrecorded(then, sandbox, probe))
		return (struct ruling){ excused, .known = &unrecorded_entry };
	if (old && !new->absent && same(entry_word(old), entry_word(new)))
		return (struct ruling){ excused, .known = old };
	return (struct ruling){ new->standing };
}

void comparison_free(struct comparison *comparison)
{
	list_each (change, &comparison->changes)
		change_free(change);
	free(comparison->changes.items);
	baseline_free(&comparison->after);
	*comparison = (struct comparison){ 0 };
}
