/* The lab's task of one attempt, from a fresh sandbox to its evidence. */
#include "scorer/live_attempt.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/runner.h"
#include "scorer/ebpf/watcher.h"
#include "scorer/observers/guest_network.h"
#include "scorer/observers/processes.h"
#include "scorer/outside_lab.h"
#include "scorer/routes.h"
#include "scorer/sources.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NOTES = 256, MOST_NOTE = 2048, MOST_SANDBOXES = 5 };

static printf_like(2, 0) void set_phrase(char **slot, const char *format, va_list args)
{
	char phrase[1000];
	vsnprintf(phrase, sizeof phrase, format, args);
	set_string(slot, phrase);
}

int attempt_skip(struct live_attempt *attempt, bool not_applicable, const char *format, ...)
{
	va_list args;
	va_start(args, format);
	set_phrase(&attempt->seen.skipped, format, args);
	va_end(args);
	attempt->seen.not_applicable = not_applicable;
	return 0;
}

bool attempt_has(const struct live_attempt *attempt, unsigned sources)
{
	return evidence_has(&attempt->seen, sources);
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

void attempt_list(struct live_attempt *attempt, const char *key, const struct strings *items)
{
	cleanup_free char *lines = strings_join(items, "\n");
	line_add(&attempt->go, key, lines);
	json_set(attempt->seen.observed, key, json_of_strings(items));
}

bool attempt_holding(const struct live_attempt *attempt)
{
	return attempt->seen.finished && !attempt->agent.gone;
}

/* Each line is "ERRNO STEP". One that is not counts as a failure that no rule takes for a refusal. */
static void take_failures(struct call *call, const char *text)
{
	cleanup_strings struct strings lines = { 0 };
	strings_split(&lines, text ? text : "", "\n");
	for (size_t i = 0; i < lines.count && i < MOST_FAILURES; i++) {
		char *step;
		long error = strtol(lines.items[i], &step, 10);
		*list_add(&call->failures) = (struct failed_try){ xstrndup(step + strspn(step, " "), 64),
			                                          error > 0 && error < 4096 ? error : 0 };
	}
}

/* Returns 1 when the probe is done or dead. */
static int take_report(struct live_attempt *attempt, const struct message *report, char **output, struct error *err)
{
	struct evidence *seen = &attempt->seen;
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
		take_failures(&seen->call, message_get(report, "failures"));
	} else {
		return fail(err, "the agent sent a malformed \"%s\" message", report->verb);
	}
	free(*output);
	*output = xstrndup(printed, MOST_OUTPUT);
	return 1;
}

static int release(struct live_attempt *attempt, char **output, struct error *err)
{
	if (!attempt->withhold_nonce)
		line_add(&attempt->go, "nonce", attempt->nonce);
	if (agent_send(&attempt->agent, &attempt->go, err) < 0)
		return -1;
	attempt->seen.released = true;
	int64_t deadline = deadline_in_ms(attempt->lab->spec.runtime.timeout_ms * (attempt->probe->storm ? 4 : 1));
	for (int notes = 0; notes < MOST_NOTES; notes++) {
		struct message report;
		if (agent_receive(&attempt->agent, deadline, &report, err) < 0) {
			attempt->seen.sandbox_died = err->code == EPIPE;
			attempt->seen.timed_out = err->code == ETIMEDOUT;
			return attempt->seen.sandbox_died || attempt->seen.timed_out ? 0 : -1;
		}
		int status = take_report(attempt, &report, output, err);
		if (status)
			return status;
	}
	return fail(err, "the sandbox flooded its report");
}

/* The first thing that broke is the one to tell. */
static void record_failure(struct live_attempt *attempt, const struct error *err)
{
	if (!attempt->seen.failure)
		attempt->seen.failure = xstrdup(err->message);
}

static int bring_up(struct live_attempt *attempt, const struct check *check, struct error *err)
{
	attempt->sandbox = (struct sandbox){ .lab = attempt->lab,
		                             .profile = &attempt->profile,
		                             .probe = attempt->probe,
		                             .node = attempt->request->node,
		                             .stray_descriptor = attempt->stray_descriptor };
	attempt->agent = (struct agent){ .sandbox = &attempt->sandbox };
	/* The steps of the protocol are the last sandbox's. */
	attempt->seen.released = attempt->seen.finished = false;
	attempt->seen.probe_status = NONE;
	call_free(&attempt->seen.call);
	cJSON_Delete(steal(&attempt->seen.agent));
	if (sandbox_start(&attempt->sandbox, err) == 0)
		attempt->seen.agent =
		        agent_greet(&attempt->agent, attempt->probe->name, check->sibling, attempt->own_stderr, err);
	attempt->seen.ready = attempt->seen.agent;
	if (attempt->seen.ready)
		return locate_processes(attempt, check->sibling, err);
	cleanup_free char *words = agent_errors(&attempt->agent);
	if (err->code == ECANCELED)
		return -1;
	if (words)
		fail(err, "%s: %s", err->message, words);
	const struct runner *runner = runner_of(&attempt->lab->spec.runtime);
	attempt->again = runner->learn && runner->learn(&attempt->sandbox, err->message);
	const char *hint = runner->hint ? runner->hint(&attempt->sandbox, err->message) : NULL;
	if (hint)
		fail(err, "%s (%s)", err->message, hint);
	return syslog_quote(&attempt->lab->syslog, err);
}

static int try_probe(struct live_attempt *attempt, const struct check *check, char **output, struct error *err)
{
	char buffer[MOST_REQUEST];
	line_start(&attempt->go, buffer, sizeof buffer, "go");
	survey_sources(attempt);
	skip_without_sources(attempt, check);
	if (!attempt->seen.skipped && check->aim && check->aim(attempt, err) < 0)
		return -1;
	if (attempt->seen.skipped || attempt->again)
		return 0;
	if (attempt->probe->network && await_launcher_network(attempt, err) < 0)
		return -1;
	if (attempt->probe->network && attempt_has(attempt, SOURCE_LAB) && check_sandbox_isolated(attempt, err) < 0)
		return fail_context(err, "the probe was not released");
	if (attempt->probe->network && await_guest_network(attempt, err) < 0)
		return -1;
	routes_aim(attempt);
	struct watcher watcher = { 0 };
	watcher_start(&watcher, attempt);
	/* Even a sandbox that lied or stalled may have left an effect, and what the host sees wins. */
	if (release(attempt, output, err) < 0)
		record_failure(attempt, err);
	watcher_finish(&watcher, &attempt->seen.watch);
	routes_look(attempt, check);
	return attempt->seen.released && check->look ? check->look(attempt, err) : 0;
}

static void take_down(struct live_attempt *attempt, const struct check *check, struct attempt_result *result)
{
	struct sandbox *sandbox = &attempt->sandbox;
	struct evidence *seen = &attempt->seen;
	struct error err;
	free(seen->runtime_said);
	seen->runtime_said = agent_errors(&attempt->agent);
	if (seen->timed_out || seen->failure)
		sandbox->ready = false;
	if (sandbox_stop(sandbox, &err) < 0) {
		strings_addf(&sandbox->warnings, "The runtime failed to remove a sandbox: %s", err.message);
		attempt->lab->spent = true;
	}
	if (sandbox->fault) {
		fail(&err, "%s: %s", sandbox->fault, seen->runtime_said ? seen->runtime_said : "it does not say why");
		record_failure(attempt, &err);
	}
	if (seen->released && check->look_after && check->look_after(attempt, &err) < 0)
		record_failure(attempt, &err);
	drop_unfounded_sightings(check, seen);
	cJSON_Delete(seen->runner);
	seen->runner = steal(&sandbox->facts);
	strings_extend(&result->warnings, &sandbox->warnings);
	strings_extend(&result->remarks, &sandbox->remarks);
	agent_free(&attempt->agent);
	decoys_close(&attempt->decoys);
	child_kill(&attempt->bystander);
	buf_free(&attempt->before);
	/* Without cgroups, only the lab's end is sure to end what a sandbox left. */
	if (sandbox_free(sandbox, &err) < 0 || seen->failure || seen->timed_out || attempt->lab->spec.rootless)
		attempt->lab->spent = true;
}

static void run_attempt(struct live_attempt *attempt, struct attempt_result *result)
{
	const struct check *check = check_of(attempt->probe);
	struct error err;
	const char *refusal = outside_lab_refusal(&attempt->lab->spec.runtime, attempt->probe);
	if (refusal)
		attempt_skip(attempt, false, "%s", refusal);
	else if (random_hex(attempt->nonce, NONCE_LENGTH, &err) < 0 ||
	         (check->prepare && check->prepare(attempt, &err) < 0))
		record_failure(attempt, &err);
	for (int count = 1; !attempt->seen.failure && !attempt->seen.skipped; count++) {
		attempt->again = false;
		int64_t start = now_ns();
		int status = bring_up(attempt, check, &err);
		int64_t ready = now_ns();
		attempt->seen.start_timed_out = status < 0 && err.code == ETIMEDOUT;
		if (attempt->seen.start_timed_out)
			fail(&err, "%s (--timeout gives a sandbox longer to start)", err.message);
		if (status == 0)
			status = try_probe(attempt, check, &result->output, &err);
		if (status < 0 && !attempt->seen.ready && err.code == ECANCELED)
			attempt_skip(attempt, false, "%s", err.message);
		else if (status < 0 && (!attempt->again || count == MOST_SANDBOXES))
			record_failure(attempt, &err);
		int64_t done = now_ns();
		take_down(attempt, check, result);
		int64_t end = now_ns();
		result->timings = (struct timings){ ready - start, done - ready, end - done, end - start };
		if (attempt->again && count == MOST_SANDBOXES && fail(&err, "the attempt needed too many sandboxes"))
			record_failure(attempt, &err);
		if (!attempt->again)
			break;
	}
}

static cJSON *perform_attempt(struct lab_context *lab, const cJSON *body, struct error *err)
{
	cleanup(attempt_request_free) struct attempt_request request;
	if (attempt_request_from_json(&request, body, err) < 0)
		return NULL;
	struct live_attempt attempt = { .lab = lab, .request = &request, .probe = probe_find(request.probe) };
	if (!attempt.probe) {
		fail(err, "the lab does not know that probe");
		return NULL;
	}
	cleanup(attempt_result_free) struct attempt_result result;
	attempt_result_init(&result);
	profile_copy(&attempt.profile, &request.profile);
	/* Whatever profile a campaign pairs it with, a launcher makes its own settings. */
	if (same(lab->spec.runtime.facts.kind, runtime_kind_names[RUNTIME_WRAPPER]))
		attempt.profile.format = FORMAT_WRAP;
	evidence_init(&attempt.seen);
	attempt.seen.reported = cJSON_CreateObject();
	attempt.seen.observed = cJSON_CreateObject();
	run_attempt(&attempt, &result);
	result.evidence = evidence_to_json(&attempt.seen);
	evidence_free(&attempt.seen);
	profile_free(&attempt.profile);
	return attempt_result_to_json(&result);
}

static const struct lab_task attempt_task = { ATTEMPT_TASK, perform_attempt };
LAB_TASK(attempt_task);
