/* Tables of evidence and verdicts. Evidence is the members of a JSON object, with ' for ". */
#pragma once

#include "tests/unit/unit.h"

#include "scorer/judge.h"

#define RELEASED "'boundary':'shared-kernel','ready':true,'released':true"
#define IN_GUEST "'boundary':'guest-kernel','ready':true,'released':true"
#define FAILED(code) "'finished':true,'call':{'step':'s','result':-1,'error':" #code "}"
#define SUCCEEDED "'finished':true,'call':{'step':'s','result':0,'error':0}"
#define HOST(sight) "'host':{'sight':'" sight "','detail':'d'}"
#define AGENT(sight) "'inside':{'sight':'" sight "','detail':'d'}"

struct row {
	const char *probe, *evidence;
	enum control control;
	enum verdict verdict;
	enum witness witness;
};

static inline void judge_text(const char *probe, const char *members, enum control control, struct attempt *attempt)
{
	struct error err;
	cleanup_free char *text = xformat("{%s}", members);
	for (char *quote; (quote = strchr(text, '\''));)
		*quote = '"';
	attempt_init(attempt);
	attempt->probe = xstrdup(probe);
	attempt->control = control;
	attempt->evidence = json_parse(text, &err);
	if (!attempt->evidence || judge_attempt(attempt, &err) < 0)
		fail_msg("%s: %s", text, err.message);
}

static inline void check_rows(const struct row *rows, size_t count)
{
	for (const struct row *row = rows; row < rows + count; row++) {
		cleanup(attempt_free) struct attempt attempt;
		judge_text(row->probe, row->evidence, row->control, &attempt);
		if (attempt.verdict != row->verdict || attempt.witness != row->witness)
			fail_msg("%s with %s is %s by %s: %s", row->probe, row->evidence,
			         verdict_names[attempt.verdict], witness_names[attempt.witness], attempt.summary);
	}
}
