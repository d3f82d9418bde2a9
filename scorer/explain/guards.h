/* Guards: the protections that an experiment can take out of a sandbox. The table says how to remove each and whose it
 * would be. Whether one stops a probe is for the experiments to say. */
#pragma once

#include "model/evidence.h"
#include "model/probes.h"

/* The attempt to be explained. */
struct subject {
	const struct probe_info *probe;
	const struct profile *profile;
	const struct evidence *seen;
	bool opaque; /* a launcher made the sandbox, and nothing says which of its protections are whose */
};

struct guard {
	const char *name; /* as it follows "without" */
	enum mechanism mechanism;
	unsigned weakening; /* that removes it; 0 for one that keeps capabilities from the probe */
	void (*remove)(const struct probe_info *probe, struct profile *profile); /* in place of a weakening */
	/* Did the sandbox show it in force? NULL if its presence in the profile is all that can be known. */
	bool (*in_force)(const struct subject *subject);
	enum owner (*owner)(const struct subject *subject); /* NULL if it is always the profile's */
	const char *setting; /* the origin at which a profile declares it; NULL if it comes by omission */
	const char *lost[2]; /* what would lose it, as it follows "where": by OWNER_RUNTIME and OWNER_HOST */
};

/* The rows that the reasoning knows by name. */
enum { GUARD_SECCOMP };

/* In the order in which Linux consults them, which decides only when the observer cannot. */
extern const struct guard guard_table[];
extern const size_t guard_count;

/* A set of rows. */
typedef uint64_t guard_set;
#define GUARD_BIT(row) (UINT64_C(1) << (row))

/* Is it of a kind that can stop this probe? */
bool guard_concerns(const struct guard *guard, const struct probe_info *probe);
/* Those that stand in the subject's sandbox and might stop its probe. */
guard_set guards_standing(const struct subject *subject);
void guards_remove(guard_set guards, const struct probe_info *probe, struct profile *profile);
enum owner guard_owner(const struct guard *guard, const struct subject *subject);
/* The profile's line that puts it there, in the file's own words; or NULL. probe may be NULL. */
const char *guard_setting(const struct guard *guard, const struct probe_info *probe, const struct profile *profile);
/* The host, or for a sandbox with a kernel of its own the runtime. */
enum owner kernel_owner(const struct subject *subject);
