/* Adds other people's results to a store: the study's published folders, and other databases. */
#pragma once

#include "results/store.h"

/* What became of one run of a source. */
struct arrival {
	char *run;
	enum { ARRIVAL_NEW, ARRIVAL_KNOWN, ARRIVAL_RUNNING } fate; /* only a new one is stored */
	size_t attempts, samples;
};

struct import {
	LIST(struct arrival) arrivals;
	struct strings passed_over; /* CSV files that are not the study's traces */
};

/* Stores all that the paths hold, or on failure nothing. import starts zeroed, and must be freed even on failure. */
int import_paths(const struct strings *paths, const char *database, struct import *import, struct error *err);
void import_free(struct import *import);
