#include "results/samples.h"

#include "base/embed.h"
#include "results/query.h"

EMBED(samples_sql, "results/samples.sql");

int store_add_sample(struct store *store, const struct sample *sample, struct error *err)
{
	cleanup_query struct query *query = query_start(store, samples_sql, "add_sample", err);
	if (!query)
		return -1;
	query_set_record(query, &sample_type, sample);
	return query_step(query, err);
}

int store_each_sample(struct store *store, const char *run, sample_visitor *visit, void *context, struct error *err)
{
	cleanup_query struct query *query = query_start(store, samples_sql, "samples", err);
	if (!query)
		return -1;
	query_set_text(query, ":run", run);
	int more;
	while ((more = query_step(query, err)) > 0) {
		cleanup(sample_free) struct sample sample;
		if (query_record(query, &sample_type, &sample, err) < 0)
			return -1;
		if (!sample.runtime || !sample.profile)
			return fail(err, "%s is damaged: a sample of run %s", store->path, run);
		if (visit(&sample, context, err) < 0)
			return -1;
	}
	return more;
}

int store_add_measures(struct store *store, const char *run, unsigned *measures, struct error *err)
{
	cleanup_query struct query *query = query_start(store, samples_sql, "measures", err);
	if (!query)
		return -1;
	query_set_text(query, ":run", run);
	int more;
	while ((more = query_step(query, err)) > 0) {
		int measure = name_index(measure_names, query_text(query, 0));
		if (measure < 0)
			return fail(err, "%s is damaged: a sample of run %s", store->path, run);
		*measures |= 1U << measure;
	}
	return more;
}
