#include "scorer/explain/unused.h"

void usage_count(struct usage *usage, const struct probe_info *probe, guard_set credited)
{
	guard_set concerned = 0;
	for (size_t row = 0; row < guard_count; row++)
		if (guard_concerns(&guard_table[row], probe))
			concerned |= GUARD_BIT(row);
	usage->tested |= concerned;
	usage->credited |= credited & (concerned | GUARD_BIT(GUARD_SECCOMP));
}

void usage_unused(const struct usage *usage, const struct profile *profile, struct strings *phrases)
{
	for (size_t row = 0; row < guard_count; row++) {
		const char *setting = guard_setting(&guard_table[row], NULL, profile);
		if (setting && !(usage->credited & GUARD_BIT(row)))
			strings_addf(phrases, "%s%s", setting,
			             usage->tested & GUARD_BIT(row) ? "" : " (no probe of this run tests it)");
	}
}
