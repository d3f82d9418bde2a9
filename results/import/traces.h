/* One CSV file of the Boxed study's published results, in our words. */
#pragma once

#include "model/attempt.h"
#include "model/run.h"
#include "model/sample.h"

/* What one of the study's folders holds. Its run has one runtime and one profile, which its attempts are given. */
struct publication {
	struct run run;
	LIST(struct attempt) attempts;
	LIST(struct sample) samples;
};

void publication_free(struct publication *publication);

/* Is this the name of a file that trace_read knows? */
bool is_trace(const char *name);
/* Adds the file's rows. round is the number of its folder, or NONE. */
int trace_read(const char *path, int64_t round, struct publication *publication, struct error *err);
/* N, if name is the prefix, N in digits and the suffix; or NONE. */
int64_t number_in_name(const char *name, const char *prefix, const char *suffix);
