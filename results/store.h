/* The SQLite store. Every write is one transaction, and several processes may share a file. */
#pragma once

#include "model/attempt.h"
#include "model/run.h"

struct store;

enum store_mode {
	STORE_READ, /* the file must exist */
	STORE_WRITE, /* it is made, with its folder, if it does not */
};

/* Migrates an older database. A foreign, damaged or newer one is refused and left as it is. */
struct store *store_open(const char *path, enum store_mode mode, struct error *err);
void store_close(struct store **store);
#define cleanup_store cleanup(store_close)

/* Gives the run its id, its start time and RUN_RUNNING, and stores it. If this process dies before store_end_run,
 * readers see the run as interrupted. */
int store_begin_run(struct store *store, struct run *run, struct error *err);
/* Stores the runtimes and the notes as they now are. */
int store_update_run(struct store *store, const struct run *run, struct error *err);
/* The same, and gives the run its end time and status. */
int store_end_run(struct store *store, struct run *run, enum run_status status, struct error *err);

/* Gives the attempt its id. */
int store_add_attempt(struct store *store, struct attempt *attempt, struct error *err);
/* Rewrites a stored attempt's judgement, fix and explanation. Its evidence, output and timings never change. */
int store_update_attempt(struct store *store, const struct attempt *attempt, struct error *err);

/* Adds the ids of all runs, oldest first. */
int store_list_runs(struct store *store, struct strings *ids, struct error *err);
/* Initialises the run, which must be freed even on failure. */
int store_load_run(struct store *store, const char *id, struct run *run, struct error *err);
/* Calls visit on each attempt of a run, controls and experiments too, in the order stored, until one call fails.
 * visit may change the attempt and pass it to store_update_attempt. */
int store_each_attempt(struct store *store, const char *run,
                       int (*visit)(struct attempt *attempt, void *context, struct error *err), void *context,
                       struct error *err);
