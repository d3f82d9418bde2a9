/* The lab's task of one attempt, from a fresh sandbox to its evidence. */
#include "scorer/trial.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/runner.h"
#include "scorer/check.h"
#include "scorer/ebpf/watcher.h"
#include "scorer/observers/processes.h"

#include <stdarg.h>
#include <stdio.h>

enum { MOST_NOTES = 256, MOST_NOTE = 2048, MOST_SANDBOXES = 4 };

static printf_like(2, 0) void set_phrase(char **slot, const char *format, va_list args)
{
	char phrase[600];
	vsnprintf(phrase, sizeof phrase, format, args);
	set_string(slot, phrase);
}

int trial_skip(struct trial *trial, bool not_applicable, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	set_phrase(&trial->seen.skipped, format, args);
	va_end(args);
	trial->seen.not_applicable = not_applicable;
	return 0;
}

int trial_needs_lab(struct trial *trial, struct error *err)
{
	(void)err;
	bool mounts_host = false;
	list_each (mount, &trial->profile.mounts)
		mounts_host |= mount->kind == MOUNT_BIND;
	if (!trial->site->spec.runtime.outside_lab)
		return 0;
	return trial_skip(trial, !mounts_host, "outside the lab there is no canary, and %s",
	                  mounts_host ? "the host's folders are never mounted"
	                              : "the profile gives it nothing of the host's");
}

int sight(struct sighting *sighting, bool present, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	set_phrase(&sighting->detail, format, args);
	va_end(args);
	sighting->sight = present ? SIGHT_PRESENT : SIGHT_ABSENT;
	return 0;
}

void trial_list(struct trial *trial, const char *key, const struct strings *items)
{
	cleanup_free char *lines = strings_join(items, "\n");
	line_add(&trial->go, key, lines);
	json_set(trial->seen.observed, key, json_of_strings(items));
}

bool trial_holding(const struct trial *trial)
{
	return trial->seen.finished && !trial->agent.gone;
}

/* Returns 1 when the probe is done or dead. */
static int take_report(struct trial *trial, const struct message *report, char **output, struct error *err)
{
	struct evidence *seen = &trial->seen;
	if (same(report->verb, "note") && report->count == 1) {
		cleanup_free char *value = xstrndup(report->pairs[0].value, MOST_NOTE);
		json_set_string(seen->reported, report->pairs[0].key, value);
		return 0;
	}
	const char *printed = message_get(report, "output"), *step = message_get(report, "step");
	long long status = message_number(report, "status", -1), error = message_number(report, "errno", -1);
	long long result = message_number(report, "result", -2);
	if (same(report->verb, "died") && printed && status >= 0 && status < 256) {
		seen->probe_status = status;
	} else if (same(report->verb, "done") && printed && step && result >= -1 && error >= 0 && error < 4096 &&
	           (result < 0 || error == 0)) {
		seen->finished = true;
		seen->call =
		        (struct call){ xstrndup(step, 64), result, error, message_number(report, "broken", 1) != 0 };
	} else {
		return fail(err, "the agent sent a malformed \"%s\" message", report->verb);
	}
	free(*output);
	*output = xstrndup(printed, MOST_OUTPUT);
	return 1;
}

static int release(struct trial *trial, char **output, struct error *err)
{
	if (!trial->withhold_nonce)
		line_add(&trial->go, "nonce", trial->nonce);
	if (agent_send(&trial->agent, &trial->go, err) < 0)
		return -1;
	trial->seen.released = true;
	int64_t deadline = deadline_in_ms(trial->site->spec.runtime.timeout_ms * (trial->probe->storm ? 4 : 1));
	for (int notes = 0; notes < MOST_NOTES; notes++) {
		struct message report;
		if (agent_receive(&trial->agent, deadline, &report, err) < 0) {
			trial->seen.sandbox_died = err->code == EPIPE;
			trial->seen.timed_out = err->code == ETIMEDOUT;
			return trial->seen.sandbox_died || trial->seen.timed_out ? 0 : -1;
		}
		int status = take_report(trial, &report, output, err);
		if (status)
			return status;
	}
	return fail(err, "the sandbox flooded its report");
}

/* The first thing that broke is the one to tell. */
static void record_failure(struct trial *trial, const struct error *err)
{
	if (!trial->seen.failure)
		trial->seen.failure = xstrdup(err->message);
}

static int bring_up(struct trial *trial, const struct check *check, struct error *err)
{
	trial->sandbox = (struct sandbox){ .site = trial->site,
		                           .profile = &trial->profile,
		                           .probe = trial->probe,
		                           .stray_descriptor = trial->stray_descriptor };
	trial->agent = (struct agent){ .sandbox = &trial->sandbox };
	/* The steps of the protocol are the last sandbox's. */
	trial->seen.released = trial->seen.finished = false;
	free(trial->seen.call.step);
	trial->seen.call = (struct call){ .result = NONE, .error = NONE };
	cJSON_Delete(steal(&trial->seen.agent));
	if (sandbox_start(&trial->sandbox, err) == 0)
		trial->seen.agent =
		        agent_greet(&trial->agent, trial->probe->name, check->standin, trial->own_stderr, err);
	trial->seen.ready = trial->seen.agent;
	if (trial->seen.ready)
		return locate_processes(trial, check->standin, err);
	cleanup_free char *words = agent_errors(&trial->agent);
	if (words)
		fail(err, "%s: %s", err->message, words);
	const struct runner *runner = runner_of(&trial->site->spec.runtime);
	trial->again = runner->learn && runner->learn(&trial->sandbox, err->message);
	const char *hint = runner->hint ? runner->hint(&trial->sandbox, err->message) : NULL;
	return hint ? fail(err, "%s (%s)", err->message, hint) : -1;
}

static int attempt(struct trial *trial, const struct check *check, char **output, struct error *err)
{
	char buffer[MOST_REQUEST];
	line_start(&trial->go, buffer, sizeof buffer, "go");
	if (check->aim && check->aim(trial, err) < 0)
		return -1;
	if (trial->seen.skipped || trial->again)
		return 0;
	if (trial->probe->network && !trial->site->spec.runtime.outside_lab && check_sandbox_sealed(trial, err) < 0)
		return fail_context(err, "the probe was not released");
	struct watcher watcher = { 0 };
	watcher_start(&watcher, trial);
	/* Even a sandbox that lied or stalled may have left an effect, and what the host sees wins. */
	if (release(trial, output, err) < 0)
		record_failure(trial, err);
	watcher_finish(&watcher, &trial->seen.watch);
	return trial->seen.released && check->look ? check->look(trial, err) : 0;
}

static void take_down(struct trial *trial, const struct check *check, struct job_result *result)
{
	struct sandbox *sandbox = &trial->sandbox;
	struct evidence *seen = &trial->seen;
	struct error err;
	free(seen->runtime_said);
	seen->runtime_said = agent_errors(&trial->agent);
	if (seen->timed_out || seen->failure)
		sandbox->ready = false;
	if (sandbox_stop(sandbox, &err) < 0) {
		strings_addf(&sandbox->warnings, "The runtime failed to remove a sandbox: %s", err.message);
		trial->site->spent = true;
	}
	if (sandbox->fault) {
		fail(&err, "%s: %s", sandbox->fault, seen->runtime_said ? seen->runtime_said : "it does not say why");
		record_failure(trial, &err);
	}
	if (seen->released && check->look_after && check->look_after(trial, &err) < 0)
		record_failure(trial, &err);
	cJSON_Delete(seen->runner);
	seen->runner = steal(&sandbox->facts);
	strings_extend(&result->warnings, &sandbox->warnings);
	strings_extend(&result->remarks, &sandbox->remarks);
	agent_free(&trial->agent);
	decoys_close(&trial->decoys);
	child_kill(&trial->bystander);
	buf_free(&trial->before);
	/* Without cgroups, only the lab's end is sure to end what a sandbox left. */
	if (sandbox_free(sandbox, &err) < 0 || seen->failure || seen->timed_out || trial->site->spec.rootless)
		trial->site->spent = true;
}

static void run_trial(struct trial *trial, struct job_result *result)
{
	const struct check *check = check_of(trial->probe);
	struct error err;
	if (random_hex(trial->nonce, NONCE_LENGTH, &err) < 0 || (check->prepare && check->prepare(trial, &err) < 0))
		record_failure(trial, &err);
	for (int count = 1; !trial->seen.failure && !trial->seen.skipped; count++) {
		trial->again = false;
		int64_t start = now_ns();
		int status = bring_up(trial, check, &err);
		int64_t ready = now_ns();
		if (status == 0)
			status = attempt(trial, check, &result->output, &err);
		if (status < 0 && (!trial->again || count == MOST_SANDBOXES))
			record_failure(trial, &err);
		int64_t done = now_ns();
		take_down(trial, check, result);
		int64_t end = now_ns();
		result->timings = (struct timings){ ready - start, done - ready, end - done, end - start };
		if (trial->again && count == MOST_SANDBOXES && fail(&err, "the attempt needed too many sandboxes"))
			record_failure(trial, &err);
		if (!trial->again)
			break;
	}
}

static cJSON *perform_attempt(struct site *site, const cJSON *request, struct error *err)
{
	cleanup(job_free) struct job job;
	if (job_from_json(&job, request, err) < 0)
		return NULL;
	struct trial trial = { .site = site, .job = &job, .probe = probe_find(job.probe) };
	if (!trial.probe) {
		fail(err, "the lab does not know that probe");
		return NULL;
	}
	cleanup(job_result_free) struct job_result result;
	job_result_init(&result);
	profile_copy(&trial.profile, &job.profile);
	evidence_init(&trial.seen);
	trial.seen.reported = cJSON_CreateObject();
	trial.seen.observed = cJSON_CreateObject();
	run_trial(&trial, &result);
	result.evidence = evidence_to_json(&trial.seen);
	evidence_free(&trial.seen);
	profile_free(&trial.profile);
	return job_result_to_json(&result);
}

static const struct lab_task attempt_task = { ATTEMPT_TASK, perform_attempt };
LAB_TASK(attempt_task);
