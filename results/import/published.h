/* The Boxed study's folder of published results: a run for each folder in it that holds traces. */
#pragma once

#include "results/import/traces.h"

struct publications {
	struct publication *items;
	size_t count;
};

/* Adds what is at or beneath the folder, and the paths of the CSV files there that are no trace. A run's id comes from
 * its folder's name and its values, however they were spelt or ordered. */
int published_read(const char *folder, struct publications *found, struct strings *passed_over, struct error *err);
void publications_free(struct publications *publications);
