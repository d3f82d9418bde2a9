/* A benchmark's samples in the store. */
#pragma once

#include "model/sample.h"
#include "results/store.h"

int store_add_sample(struct store *store, const struct sample *sample, struct error *err);

typedef int sample_visitor(struct sample *sample, void *context, struct error *err);
/* Calls visit on each sample of a run, in the order stored, until one call fails. visit must not use this store. */
int store_each_sample(struct store *store, const char *run, sample_visitor *visit, void *context, struct error *err);
/* Sets the bit 1 << measure for each that the run has a sample of. */
int store_add_measures(struct store *store, const char *run, unsigned *measures, struct error *err);
