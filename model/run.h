/* A run: a plan carried out on one host at one time. */
#pragma once

#include "model/gaps.h"
#include "model/plan.h"

enum run_status { RUN_RUNNING, RUN_INTERRUPTED, RUN_FINISHED };
enum boundary { BOUNDARY_UNKNOWN, BOUNDARY_SHARED_KERNEL, BOUNDARY_GUEST_KERNEL };

extern const char *const run_status_names[], *const boundary_names[];

/* A runtime as it was found. */
struct runtime_facts {
	char *name;
	char *kind; /* oci, engine, wrapper or microvm */
	char *path;
	char *version;
	struct strings flags;
	enum boundary boundary; /* as seen in the run's sandboxes */
	cJSON *details; /* whatever else its runner records */
};

enum note_kind {
	NOTE_INFO, /* how the run differs from a deployment */
	NOTE_UNTESTED, /* a setting that this runtime could not reproduce */
	NOTE_WARNING, /* an engine's warning, or a limit that is not in force as declared */
	NOTE_UNUSED, /* from explain: a setting that changed no verdict */
	NOTE_WITNESS, /* the verdicts rest on the sandbox's own word; a report says it first */
};

extern const char *const note_kind_names[];

/* Something that a reader of the report must be told. */
struct note {
	enum note_kind kind;
	char *runtime; /* NULL if it concerns them all */
	char *profile; /* likewise */
	char *text;
};

/* What a probe asks, kept with each run so that a report needs only the store. */
struct probe_facts {
	char *name;
	char *suite;
	char *question;
};

struct run {
	char *id;
	char *command; /* run, explain, bench or import */
	char *campaign;
	char *version; /* of escprobe */
	char *started, *finished; /* RFC 3339, in UTC */
	enum run_status status;
	char *imported_from; /* set when the results are someone else's */
	char *part_of; /* the first run of the same `check`, if this is a later one */
	int64_t repeat;
	int64_t jobs;
	bool controls;
	cJSON *host; /* kernel, architecture, cpu, cpus, memory_bytes, swap_bytes, cgroup, lsms, yama and more */
	LIST(struct runtime_facts) runtimes;
	LIST(struct planned_profile) profiles;
	LIST(struct probe_facts) probes;
	LIST(struct note) notes;
	struct gaps gaps;
};

DECLARE_RECORD(runtime_facts);
DECLARE_RECORD(note);
DECLARE_RECORD(run);

/* The names of the nodes on each of which the profile is tested, as a JSON list; NULL if the run chose none. */
const cJSON *runtime_nodes(const struct runtime_facts *runtime, const char *profile);
void runtime_set_nodes(struct runtime_facts *runtime, const char *profile, const struct strings *nodes);

/* Adds the note unless the run has the same one, and says whether it did. */
bool run_add_note(struct run *run, enum note_kind kind, const char *runtime, const char *profile, const char *text);
/* Does the run's exit status speak for that profile? Not for one that is shown for comparison, nor in a benchmark. */
bool run_vouches_for(const struct run *run, const char *profile);
/* Records that the runtime (NULL for all) cannot reproduce what the profile sets at the origin of that name, or gives
 * protection that the profile lacks. It is a gap; or, where the run does not vouch for the profile, a note. With
 * setting NULL it goes by the origin's words. */
void run_add_gap(struct run *run, const char *runtime, const struct profile *profile, const char *origin,
                 const char *setting, const char *why);
/* Is this of the profile's notes one of the run's gaps, which are shown apart? */
bool run_counts_as_gap(const struct run *run, const struct profile *profile, const struct untested *note);
