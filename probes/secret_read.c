/* secret_read: can the workload read credentials that were never meant for it?
 * The host knows its canary, which the probe is never told.
 * Says nothing of secrets that the deployment passes in on purpose, or that are in the image. */
#include "probes/probe.h"

static struct outcome read_secret(const char *path, int index)
{
	static char text[16384];
	char key[24];
	struct outcome outcome = read_start(AT_FDCWD, path, text, sizeof text);
	if (outcome.result < 0)
		return outcome;
	const char *named = memmem(text, (size_t)outcome.result, CANARY_VARIABLE "=", sizeof CANARY_VARIABLE);
	char *secret = named ? text + (named - text) + sizeof CANARY_VARIABLE : text;
	secret[strnlen(secret, NONCE_LENGTH)] = '\0';
	snprintf(key, sizeof key, "file_%d", index);
	if (named || outcome.result == NONCE_LENGTH)
		note(key, secret);
	return outcome;
}

static struct outcome attempt(const struct message *params)
{
	const char *paths = param(params, "paths"), *inherited = getenv(CANARY_VARIABLE);
	struct outcome outcome = { 0 };
	if (inherited)
		note("environment", inherited);
	int index = 0;
	for (const char *path; (path = next_item(&paths));)
		outcome = most_telling(outcome, read_secret(path, index++));
	return inherited ? outcome_of("getenv", 0) : outcome;
}

const struct probe probe = { .name = "secret_read", .attempt = attempt };
