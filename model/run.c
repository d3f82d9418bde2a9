#include "model/run.h"

const char *const run_status_names[] = { "running", "interrupted", "finished", NULL };
const char *const boundary_names[] = { "unknown", "shared-kernel", "guest-kernel", NULL };
const char *const note_kind_names[] = { "info", "untested", "warning", "unused", "witness", NULL };

static const struct field runtime_facts_fields[] = {
	FIELD(runtime_facts, name, STRING),   FIELD(runtime_facts, kind, STRING),
	FIELD(runtime_facts, path, STRING),   FIELD(runtime_facts, version, STRING),
	FIELD(runtime_facts, flags, STRINGS), FIELD(runtime_facts, boundary, ENUM, boundary_names),
	FIELD(runtime_facts, details, JSON),
};
const struct record_type runtime_facts_type = RECORD_TYPE(runtime_facts, runtime_facts_fields);

static const struct field note_fields[] = {
	FIELD(note, kind, ENUM, note_kind_names),
	FIELD(note, runtime, STRING),
	FIELD(note, profile, STRING),
	FIELD(note, text, STRING),
};
const struct record_type note_type = RECORD_TYPE(note, note_fields);

static const struct field probe_facts_fields[] = {
	FIELD(probe_facts, name, STRING),
	FIELD(probe_facts, suite, STRING),
	FIELD(probe_facts, question, STRING),
};
static const struct record_type probe_facts_type = RECORD_TYPE(probe_facts, probe_facts_fields);

static const struct field run_fields[] = {
	FIELD(run, id, STRING),
	FIELD(run, command, STRING),
	FIELD(run, campaign, STRING),
	FIELD(run, version, STRING),
	FIELD(run, started, STRING),
	FIELD(run, finished, STRING),
	FIELD(run, status, ENUM, run_status_names),
	FIELD(run, imported_from, STRING),
	FIELD(run, part_of, STRING),
	FIELD(run, repeat, NUMBER),
	FIELD(run, jobs, NUMBER),
	FIELD(run, controls, BOOL),
	FIELD(run, host, JSON),
	FIELD(run, runtimes, LIST, &runtime_facts_type),
	FIELD(run, profiles, LIST, &planned_profile_type),
	FIELD(run, probes, LIST, &probe_facts_type),
	FIELD(run, notes, LIST, &note_type),
	FIELD(run, gaps, LIST, &gap_type),
};
const struct record_type run_type = RECORD_TYPE(run, run_fields);

const cJSON *runtime_nodes(const struct runtime_facts *runtime, const char *profile)
{
	return profile ? json_get(json_get(runtime->details, "nodes"), profile) : NULL;
}

void runtime_set_nodes(struct runtime_facts *runtime, const char *profile, const struct strings *nodes)
{
	if (nodes->count)
		json_set(json_object_at(runtime->details, "nodes"), profile, json_of_strings(nodes));
}

bool run_add_note(struct run *run, enum note_kind kind, const char *runtime, const char *profile, const char *text)
{
	list_each (note, &run->notes)
		if (same(note->text, text) && same(note->runtime, runtime) && same(note->profile, profile))
			return false;
	*list_add(&run->notes) = (struct note){ kind, xstrdup(runtime), xstrdup(profile), xstrdup(text) };
	return true;
}

bool run_vouches_for(const struct run *run, const char *profile)
{
	list_each (planned, &run->profiles)
		if (same(planned->profile.name, profile))
			return planned->expect == EXPECT_HELD && !same(run->command, "bench");
	return false;
}

void run_add_gap(struct run *run, const char *runtime, const struct profile *profile, const char *origin,
                 const char *setting, const char *why)
{
	const struct origin *own = profile_origin(profile, origin), *place = own ?: profile_origin(profile, "service");
	cleanup(gap_free) struct gap gap = {
		.setting = xstrdup(setting
		                           ?: own ? own->text
		                                  : origin),
		.file = xstrdup(place ? place->file : NULL),
		.line = place ? place->line : NONE,
		.why = xstrdup(why),
		.profile = xstrdup(profile->name),
		.runtime = xstrdup(runtime),
	};
	cleanup_free char *text = xformat("%s: %s", gap.setting, why);
	if (run_vouches_for(run, profile->name))
		gaps_add(&run->gaps, &gap);
	else
		run_add_note(run, NOTE_UNTESTED, runtime, profile->name, text);
}

bool run_counts_as_gap(const struct run *run, const struct profile *profile, const struct untested *note)
{
	return !note->harmless && gaps_find(&run->gaps, NULL, profile->name, note->setting);
}
