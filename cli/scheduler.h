/* Carries out a run: each order becomes a sandbox in a job slot, a judged attempt, and a row in the store. */
#pragma once

#include "cli/setup.h"
#include "results/store.h"

struct scheduler;
struct order;

/* Called once the order's attempt is stored. It may add orders. A failure ends the run. */
typedef int order_done(struct scheduler *scheduler, const struct order *order, struct attempt *attempt,
                       struct error *err);

/* How one control came out. */
struct control_run;

/* One attempt to make. What it points to must last until it is done. */
struct order {
	struct venue *venue;
	const struct probe_info *probe;
	const struct profile *profile; /* the attempt is stored under its name */
	enum role role;
	int64_t repeat;
	struct control_run *control; /* that it waits for and relies on, or that it is; or NULL */
	order_done *done; /* or NULL */
	void *context;
};

void scheduler_add(struct scheduler *scheduler, const struct order *order);
struct store *scheduler_store(struct scheduler *scheduler);
struct run *scheduler_run(struct scheduler *scheduler);

/* What a command adds to a plain run. Each member may be NULL. */
struct follow_up {
	order_done *done; /* for each of the plan's attempts */
	/* Once all orders are done, unless the run was cut short. */
	int (*conclude)(struct run *run, void *context, struct error *err);
	void *context;
};

/* The whole of a command that runs the plan of its selection flags and reports on it. Returns as a command does. */
int carry_out(const struct args *args, const char *command, const struct follow_up *follow_up, struct error *err);
