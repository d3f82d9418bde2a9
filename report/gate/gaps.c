/* Gaps, then and now. One that the baseline records passes, until its acceptance expires. */
#include "model/facts.h"
#include "profiles/document/values.h"
#include "report/gate/pair.h"
#include "report/gate/settings.h"

#include <string.h>

#define A_GAP "a gap"
#define NO_GAP "no gap"

/* Keys whose every value is among the facts, which say whether a new value is weaker. */
#define ORDERED_KEYS \
	"ports -p --publish devices --device --device-cgroup-rule device_cgroup_rules volumes_from --volumes-from"

static char *key_of(const struct entry *gap)
{
	return xstrndup(gap->probe, strcspn(gap->probe, ": "));
}

bool gap_may_narrow(const struct entry *gap)
{
	cleanup_free char *key = key_of(gap);
	return vocabulary_has(ORDERED_KEYS, key);
}

static const struct change *failure_at(const struct pair *pair, const struct entry *gap)
{
	list_each (change, &pair->comparison->changes)
		if (change->kind == CHANGE_SETTING && change_fails(change) &&
		    same(change->profile, pair->new->profile) && same(change->runtime, pair->new->runtime) &&
		    (!gap || (change->line == gap->line && same(change->file, gap->file))))
			return change;
	return NULL;
}

static bool egress_narrowed(const struct pair *pair)
{
	cleanup(setting_change_free) struct setting_change change =
	        setting_compare(pair->old->settings, pair->new->settings, fact_table[FACT_EGRESS].name);
	return change.effect == EFFECT_BETTER;
}

/* A gap that was made narrower, or written another way, is still the baseline's. */
static const struct entry *recorded(const struct pair *pair, const struct entry *gap)
{
	cleanup_free char *key = key_of(gap);
	const struct entry *exact = record_gap(pair->old, gap->probe);
	/* Egress that was narrowed until no decoy is within it. */
	static const struct entry wider_egress = { .line = NONE };
	if (!exact && same(key, "egress") && egress_narrowed(pair) && !failure_at(pair, NULL))
		return &wider_egress;
	if (exact || !gap_may_narrow(gap) || failure_at(pair, NULL))
		return exact;
	list_each (old, &pair->old->gaps) {
		cleanup_free char *old_key = key_of(old);
		if (same(key, old_key) && !record_gap(pair->new, old->probe))
			return old;
	}
	return NULL;
}

/* As opposed to one that only may. */
static bool is_known_to_open(const struct profile *profile, const struct entry *gap)
{
	list_each (note, &profile->untested)
		if (same(note->setting, gap->probe) && (note->opens || note->unsafe_on_engine))
			return true;
	return false;
}

static void compare_gap(const struct pair *pair, const struct entry *gap)
{
	const struct entry *old = recorded(pair, gap);
	bool recordable = pair->old->format != BASELINE_FORMAT_1;
	if (old && old->expires && date_passed(old->expires)) {
		struct change *change = add_change(pair, CHANGE_ACCEPTANCE, EFFECT_WORSE, gap->probe, A_GAP, A_GAP);
		set_format(&change->text, "a gap, and its acceptance (%s) expired on %s", old->reason, old->expires);
		change_locate(change, pair->comparison->before->file, old->line);
	} else if (!old && !failure_at(pair, gap)) {
		enum effect effect =
		        recordable && is_known_to_open(&pair->new->source, gap) ? EFFECT_WORSE : EFFECT_NEUTRAL;
		struct change *change = add_change(pair, CHANGE_GAP, effect, gap->probe, NO_GAP, A_GAP);
		set_string(&change->text, "new, and a gap");
		change_locate(change, gap->file, gap->line);
	}
}

void compare_gaps(const struct pair *pair)
{
	list_each (gap, &pair->new->gaps)
		compare_gap(pair, gap);
	list_each (gap, &pair->old->gaps)
		if (!record_gap(pair->new, gap->probe))
			set_string(&add_change(pair, CHANGE_GAP, EFFECT_NEUTRAL, gap->probe, A_GAP, NO_GAP)->text,
			           "no longer a gap");
}

static struct ruling ruling_in(const struct pair *pair, const struct entry *gap)
{
	list_each (change, &pair->comparison->changes)
		if (change_fails(change) && same(change->after, A_GAP) && same(change->subject, gap->probe) &&
		    same(change->runtime, pair->new->runtime) && same(change->profile, pair->new->profile))
			return (struct ruling){ STANDING_FINDING, .change = change };
	const struct entry *known = !pair->old                               ? NULL
	                            : pair->old->format == BASELINE_FORMAT_1 ? &unrecorded_entry
	                                                                     : recorded(pair, gap);
	return (struct ruling){ known ? STANDING_EXPECTED : STANDING_UNPROVEN, .known = known };
}

struct ruling comparison_gap_ruling(const struct comparison *comparison, const struct gap *gap, const char *runtime)
{
	struct ruling worst = { STANDING_UNPROVEN };
	bool first = true;
	list_each (sandbox, &comparison->after.sandboxes) {
		const struct entry *entry = record_gap(sandbox, gap->setting);
		if (!entry || !gap_concerns(gap, sandbox->runtime, sandbox->profile) ||
		    (runtime && !same(runtime, sandbox->runtime)))
			continue;
		struct pair pair = { (struct comparison *)comparison,
			             counterpart(sandbox, &comparison->after, comparison->before), sandbox };
		struct ruling ruling = ruling_in(&pair, entry);
		if (first || ruling.standing > worst.standing)
			worst = ruling;
		first = false;
	}
	return worst;
}
