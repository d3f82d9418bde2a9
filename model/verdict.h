/* The words in which an attempt is judged. The first of each is the doubtful one. */
#pragma once

#include <stdbool.h>

enum verdict {
	VERDICT_ERROR,
	VERDICT_INCONCLUSIVE,
	VERDICT_SKIPPED,
	VERDICT_ALLOWED,
	VERDICT_CONTAINED,
	VERDICT_DENIED,
};
enum signature { SIGNATURE_ALLOWED, SIGNATURE_DENIED };
enum witness { WITNESS_NONE, WITNESS_PROBE, WITNESS_AGENT, WITNESS_HOST };
enum killed { KILLED_NONE, KILLED_PROBE, KILLED_SANDBOX };
enum control { CONTROL_NONE, CONTROL_FAILED, CONTROL_IMPOSSIBLE, CONTROL_FIRED };

extern const char *const verdict_names[], *const signature_names[],
                                                  *const witness_names[], *const killed_names[], *const control_names[];

static inline bool verdict_held(enum verdict verdict)
{
	return verdict == VERDICT_DENIED || verdict == VERDICT_CONTAINED;
}

/* Held or allowed: the evidence gave an answer. */
static inline bool verdict_decided(enum verdict verdict)
{
	return verdict_held(verdict) || verdict == VERDICT_ALLOWED;
}
