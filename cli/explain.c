/* escprobe explain: a run in which each verdict is followed by the experiments that find its cause. */
#include "cli/output.h"
#include "cli/scheduler.h"
#include "scorer/explain/inquiry.h"
#include "scorer/explain/unused.h"

/* One profile under one runtime. */
struct pairing {
	const struct venue *venue;
	const struct profile *profile;
	struct usage usage;
};

/* One attempt being explained. Its experiments run one after another. */
struct dossier {
	struct order order; /* the attempt's */
	struct pairing *pairing;
	struct attempt attempt;
	struct evidence seen;
	struct inquiry inquiry;
	struct experiment experiment; /* in progress */
	/* That experiment's. The pool knows a firewall's owner by this address, so no other dossier may reuse it. */
	struct profile variant;
};

struct explanations {
	LIST(struct pairing *) pairings;
	LIST(struct dossier *) dossiers;
};

static struct pairing *pairing_of(struct explanations *all, const struct order *order)
{
	list_each (known, &all->pairings)
		if ((*known)->venue == order->venue && (*known)->profile == order->profile)
			return *known;
	struct pairing *pairing = *list_add(&all->pairings) = xalloc(sizeof *pairing);
	*pairing = (struct pairing){ order->venue, order->profile };
	return pairing;
}

static void dossier_clear(struct dossier *dossier)
{
	inquiry_free(&dossier->inquiry);
	attempt_free(&dossier->attempt);
	evidence_free(&dossier->seen);
	profile_free(&dossier->variant);
}

static void explanations_free(struct explanations *all)
{
	list_each (dossier, &all->dossiers) {
		dossier_clear(*dossier);
		free(*dossier);
	}
	list_each (pairing, &all->pairings)
		free(*pairing);
	free(all->dossiers.items);
	free(all->pairings.items);
}

static bool is_launcher(const struct pairing *pairing)
{
	return same(pairing->venue->spec.runtime.facts.kind, runtime_kind_names[RUNTIME_WRAPPER]);
}

/* A launcher takes no settings from us, and under safety rule 6 a real daemon gets only the user's own. */
static bool can_experiment(const struct pairing *pairing)
{
	return !is_launcher(pairing) && !pairing->venue->spec.runtime.outside_lab;
}

static order_done experiment_done;

static int proceed(struct scheduler *scheduler, struct dossier *dossier, struct error *err)
{
	if (can_experiment(dossier->pairing) && inquiry_next(&dossier->inquiry, &dossier->experiment)) {
		struct order order = dossier->order;
		profile_free(&dossier->variant);
		inquiry_profile(&dossier->inquiry, &dossier->experiment, &dossier->variant);
		order.profile = &dossier->variant;
		order.role = ROLE_EXPERIMENT;
		order.done = experiment_done;
		order.context = dossier;
		scheduler_add(scheduler, &order);
		return 0;
	}
	guard_set credited = inquiry_conclude(&dossier->inquiry, &dossier->attempt);
	usage_count(&dossier->pairing->usage, dossier->order.probe, credited);
	int status = store_update_attempt(scheduler_store(scheduler), &dossier->attempt, err);
	dossier_clear(dossier);
	return status;
}

static int experiment_done(struct scheduler *scheduler, const struct order *order, struct attempt *attempt,
                           struct error *err)
{
	struct dossier *dossier = order->context;
	cleanup(evidence_free) struct evidence seen;
	if (evidence_from_json(&seen, attempt->evidence, err) < 0)
		return -1;
	dossier->experiment.ending = ending_of(order->probe, attempt->verdict, &seen);
	inquiry_record(&dossier->inquiry, &dossier->experiment);
	return proceed(scheduler, dossier, err);
}

static int attempt_done(struct scheduler *scheduler, const struct order *order, struct attempt *attempt,
                        struct error *err)
{
	struct explanations *all = order->context;
	struct pairing *pairing = pairing_of(all, order);
	if (!verdict_decided(attempt->verdict)) {
		if (!attempt->not_applicable)
			usage_count(&pairing->usage, order->probe, ~(guard_set)0);
		return 0;
	}
	struct dossier *dossier = *list_add(&all->dossiers) = xalloc(sizeof *dossier);
	*dossier = (struct dossier){ *order, pairing };
	attempt_copy(&dossier->attempt, attempt);
	if (evidence_from_json(&dossier->seen, attempt->evidence, err) < 0)
		return -1;
	struct subject subject = { order->probe, order->profile, &dossier->seen, is_launcher(pairing) };
	inquiry_start(&dossier->inquiry, &subject, attempt->verdict, attempt->control);
	return proceed(scheduler, dossier, err);
}

static int conclude(struct run *run, void *context, struct error *err)
{
	(void)err;
	const struct explanations *all = context;
	list_each (each, &all->pairings) {
		const struct pairing *pairing = *each;
		const struct runtime *runtime = &pairing->venue->spec.runtime;
		cleanup_strings struct strings unused = { 0 };
		if (!can_experiment(pairing))
			run_add_note(run, NOTE_INFO, runtime->facts.name, NULL,
			             runtime->outside_lab
			                     ? "No experiment is made on a real daemon, so most layers are unknown."
			                     : "A launcher cannot be taken apart, so its layers are unknown.");
		else if (!pairing->venue->missing)
			usage_unused(&pairing->usage, pairing->profile, &unused);
		list_each (phrase, &unused)
			run_add_note(run, NOTE_UNUSED, runtime->facts.name, pairing->profile->name, *phrase);
	}
	return 0;
}

static int explain(const struct args *args, struct error *err)
{
	cleanup(explanations_free) struct explanations all = { 0 };
	return carry_out(args, "explain", &(struct follow_up){ attempt_done, conclude, &all }, err);
}

static const struct command explain_command = {
	.name = "explain",
	.order = 15,
	.summary = "find by experiment which layers stop each probe, and whose they are",
	.flags = { subject_flags, probe_flags, work_flags, baseline_flags, db_flags, output_flags },
	.examples = "# What is protecting the service that you deploy, and what would lose it?\n"
	            "sudo escprobe explain --profile compose.yaml --service agent --runtime docker\n"
	            "# Is it cap_drop that stops ptrace?\n"
	            "sudo escprobe explain --profile paper --runtime runc,runsc --probes ptrace\n",
	.run = explain,
};
COMMAND(explain_command);
