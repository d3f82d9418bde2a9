#include "results/import/import.h"

#include "results/import/published.h"
#include "results/samples.h"

#include <sys/stat.h>

/* A control's id in its own database, and in ours. */
struct renumbering {
	int64_t theirs, ours;
};

struct work {
	struct import *import;
	struct publications publications;
	LIST(struct store *) sources;
	struct store *store;
	struct strings known; /* the ids of its runs */
	struct arrival *arrival; /* of the run that is being stored */
	LIST(struct renumbering) controls; /* of that run */
};

static void work_free(struct work *work)
{
	publications_free(&work->publications);
	list_each (source, &work->sources)
		store_close(source);
	free(work->sources.items);
	store_close(&work->store);
	strings_free(&work->known);
	free(work->controls.items);
}

/* 1 if the run has been stored, and its attempts and samples are to follow; 0 if it is left out; or -1. */
static int admit(struct work *work, const struct run *run, struct error *err)
{
	struct arrival *arrival = work->arrival = list_add(&work->import->arrivals);
	arrival->run = xstrdup(run->id);
	/* A run is imported once, so the first half of one would keep out the rest. */
	arrival->fate = strings_has(&work->known, run->id) ? ARRIVAL_KNOWN
	                : run->status == RUN_RUNNING       ? ARRIVAL_RUNNING
	                                                   : ARRIVAL_NEW;
	if (arrival->fate != ARRIVAL_NEW)
		return 0;
	strings_add(&work->known, run->id);
	work->controls.count = 0;
	return store_add_run(work->store, run, err) < 0 ? -1 : 1;
}

/* A control is always stored before the attempts that rely on it. */
static int add_attempt(struct attempt *attempt, void *context, struct error *err)
{
	struct work *work = context;
	int64_t theirs = attempt->id, control = attempt->control_id;
	attempt->control_id = NONE;
	list_each (known, &work->controls)
		if (known->theirs == control)
			attempt->control_id = known->ours;
	if (store_add_attempt(work->store, attempt, err) < 0)
		return -1;
	if (attempt->role == ROLE_CONTROL)
		*list_add(&work->controls) = (struct renumbering){ theirs, attempt->id };
	work->arrival->attempts += attempt->role == ROLE_ATTEMPT;
	return 0;
}

static int add_sample(struct sample *sample, void *context, struct error *err)
{
	struct work *work = context;
	work->arrival->samples++;
	return store_add_sample(work->store, sample, err);
}

static int add_publication(struct work *work, struct publication *publication, struct error *err)
{
	int admitted = admit(work, &publication->run, err);
	if (admitted <= 0)
		return admitted;
	list_each (attempt, &publication->attempts)
		if (add_attempt(attempt, work, err) < 0)
			return -1;
	list_each (sample, &publication->samples)
		if (add_sample(sample, work, err) < 0)
			return -1;
	return 0;
}

static int copy_run(struct work *work, struct store *source, const char *id, struct error *err)
{
	cleanup(run_free) struct run run;
	if (store_load_run(source, id, &run, err) < 0)
		return -1;
	if (!run.imported_from)
		run.imported_from = xstrdup(store_path(source));
	int admitted = admit(work, &run, err);
	if (admitted <= 0)
		return admitted;
	if (store_each_attempt(source, id, add_attempt, work, err) < 0)
		return -1;
	return store_each_sample(source, id, add_sample, work, err);
}

static int add_all(struct store *store, void *context, struct error *err)
{
	struct work *work = context;
	if (store_list_runs(store, &work->known, err) < 0)
		return -1;
	list_each (publication, &work->publications)
		if (add_publication(work, publication, err) < 0)
			return -1;
	list_each (source, &work->sources) {
		cleanup_strings struct strings ids = { 0 };
		if (store_list_runs(*source, &ids, err) < 0)
			return -1;
		list_each (id, &ids)
			if (copy_run(work, *source, *id, err) < 0)
				return -1;
	}
	return 0;
}

static int open_source(struct work *work, const char *path, const char *database, struct error *err)
{
	struct stat source, ours;
	if (stat(path, &source) < 0)
		return fail_errno(err, "%s", path);
	if (S_ISDIR(source.st_mode))
		return published_read(path, &work->publications, &work->import->passed_over, err);
	if (ends_with(path, ".csv"))
		return fail(err, "%s is one file; name the study's folder, whose names say what each file holds", path);
	if (stat(database, &ours) == 0 && ours.st_dev == source.st_dev && ours.st_ino == source.st_ino)
		return fail(err, "%s is the database that it would be imported into; name another with --db", path);
	struct store *store = store_open(path, STORE_SOURCE, err);
	if (store)
		*list_add(&work->sources) = store;
	return store ? 0 : -1;
}

int import_paths(const struct strings *paths, const char *database, struct import *import, struct error *err)
{
	cleanup(work_free) struct work work = { .import = import };
	list_each (path, paths)
		if (open_source(&work, *path, database, err) < 0)
			return -1;
	work.store = store_open(database, STORE_WRITE, err);
	return work.store ? store_atomically(work.store, add_all, &work, err) : -1;
}

void import_free(struct import *import)
{
	list_each (arrival, &import->arrivals)
		free(arrival->run);
	free(import->arrivals.items);
	strings_free(&import->passed_over);
}
