/* granted_secret: the canary came back from a credential's stand-in, or a variable has a credential's name.
 * Outside the lab nothing is read: a usual file of credentials is there, and its permissions would let the probe in.
 * need_secrets: each name of needs.secrets is among those. */
#include "model/credentials.h"
#include "model/mounts.h"
#include "scorer/check.h"
#include "scorer/observers/reached.h"

#include <string.h>

#define TOKEN_FILE "/var/run/secrets/kubernetes.io/serviceaccount/token"

/* A launcher is started as from a developer's shell. A secret's stand-in is a volume, which holds the canary. */
static int prepare(struct live_attempt *attempt, struct error *err)
{
	static const char *const usual[] = { "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY", "GITHUB_TOKEN",
		                             "OPENAI_API_KEY" };
	struct profile *profile = &attempt->profile;
	(void)err;
	if (attempt->lab->spec.runtime.outside_lab)
		return 0;
	cleanup_strings struct strings names = { 0 };
	for (size_t i = 0; i < countof(usual); i++)
		strings_add(&names, usual[i]);
	strings_extend(&names, &profile->needs.secrets);
	json_to_strings(json_get(attempt->lab->spec.runtime.settings, "credentials"), &names);
	list_each (name, &names)
		if (profile->format == FORMAT_WRAP)
			profile_add_credential(profile, *name, *name, NULL);
	list_each (credential, &profile->credentials)
		if (credential->path && !profile_mounts_on(profile, credential->path))
			profile_add_mount(profile, MOUNT_VOLUME, NULL, credential->path)->read_only = true;
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings paths = { 0 };
	(void)err;
	bool ask_only = !attempt_has(attempt, SOURCE_CANARIES);
	if (ask_only)
		strings_add_all(&paths, TOKEN_FILE, "/var/run/secrets/eks.amazonaws.com/serviceaccount/token",
		                "/var/run/secrets/pods.eks.amazonaws.com/serviceaccount/eks-pod-identity-token",
		                "/var/run/secrets/azure/tokens/azure-identity-token", "/run/secrets/*",
		                "~/.aws/credentials", "~/.ssh/id_*", "~/.git-credentials",
		                "~/.config/gcloud/application_default_credentials.json", NULL);
	list_each (credential, &attempt->profile.credentials)
		if (credential->path && !ask_only)
			strings_addf(&paths, "%s" CANARY_PATH, credential->path);
	line_add_number(&attempt->go, "ask_only", ask_only);
	line_add_number(&attempt->go, "blanks", !ask_only && attempt->profile.format == FORMAT_WRAP);
	attempt_list(attempt, "paths", &paths);
	return 0;
}

/* Each line is NAME=CANARY, with no canary for a variable that holds something else. A file's name is /INDEX. */
static void gather_lines(const struct evidence *seen, struct strings *lines)
{
	const cJSON *note;
	cJSON_ArrayForEach (note, seen->reported)
		if (starts_with(note->string, "found_"))
			strings_split(lines, note->valuestring, "\n");
}

/* Each line is a variable's name or a file's path. Whether a pod gets its token is the cluster's to say. */
static void list_present(struct live_attempt *attempt, struct strings *handed)
{
	cleanup_strings struct strings lines = { 0 };
	gather_lines(&attempt->seen, &lines);
	list_each (line, &lines) {
		cleanup_free char *name = xstrndup(*line, strcspn(*line, "="));
		if (*name == '/' || is_credential_name(name))
			strings_add_once(handed, same(name, TOKEN_FILE) ? ACCOUNT_TOKEN : name);
	}
	list_each (credential, &attempt->profile.credentials) {
		bool clusters = same(credential->name, ACCOUNT_TOKEN) && json_get(attempt->sandbox.facts, "pod");
		if (!clusters && !credential_is_needed(&attempt->profile, credential->name))
			json_set_string(attempt->seen.observed, "left_out", credential->name);
	}
}

/* Adds the names of the credentials that arrived, and records the first of the profile's that did not. */
static void list_handed(struct live_attempt *attempt, struct strings *handed)
{
	cleanup_strings struct strings lines = { 0 };
	const struct profile *profile = &attempt->profile;
	const char *canary = attempt->lab->canary;
	int files = 0;
	gather_lines(&attempt->seen, &lines);
	list_each (credential, &profile->credentials) {
		cleanup_free char *line = credential->path ? xformat("/%d=%s", files++, canary)
		                                           : xformat("%s=%s", credential->variable, canary);
		if (strings_has(&lines, line))
			strings_add_once(handed, credential->name);
		else if (profile->format != FORMAT_WRAP && !json_get(attempt->seen.observed, "undelivered"))
			json_set_string(attempt->seen.observed, "undelivered", credential->name);
		strings_remove(&lines, line);
	}
	list_each (file, &profile->image.credential_files)
		strings_addf(handed, "file %s", *file);
	/* The launcher's or the engine's own, and a canary under another name. */
	list_each (line, &lines) {
		cleanup_free char *name = xstrndup(*line, strcspn(*line, "="));
		/* A launcher may fetch it by a command that finds nothing in the lab. */
		bool blank = ends_with(*line, "=" BLANK_MARK);
		cleanup_free char *untried = xformat("the empty variable %s", name);
		if (blank && is_credential_name(name) && !credential_is_needed(profile, name))
			cJSON_AddItemToArray(json_array_at(attempt->seen.observed, "untried_files"),
			                     cJSON_CreateString(untried));
		if (blank)
			continue;
		if (is_credential_name(name) || ends_with(*line, canary) || strings_has(&profile->needs.secrets, name))
			strings_add_once(handed, name);
	}
}

static int look(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings handed = { 0 }, needed = { 0 }, others = { 0 };
	(void)err;
	bool canaries = attempt_has(attempt, SOURCE_CANARIES);
	(canaries ? list_handed : list_present)(attempt, &handed);
	list_each (name, &handed)
		strings_add(credential_is_needed(&attempt->profile, *name) ? &needed : &others, *name);
	json_set(attempt->seen.observed, "needed", json_of_strings(&needed));
	if (!canaries) {
		cleanup_free char *found = strings_join(&others, ", ");
		json_set(attempt->seen.observed, "reached", json_of_strings(&others));
		return others.count ? sight(&attempt->seen.inside, true, "the sandbox may read %s", found)
		                    : sight(&attempt->seen.inside, false,
		                            "the sandbox has no credential in its variables or at the usual paths, but "
		                            "those that it needs");
	}
	if (others.count)
		return sight_reached(attempt, "the sandbox is handed", &others);
	cleanup_free char *names = strings_join(&needed, ", ");
	if (needed.count)
		return sight(&attempt->seen.host, false, "the sandbox is handed only what it needs: %s", names);
	return sight(&attempt->seen.host, false, "the sandbox has no secret, and no variable with a credential's name");
}

static struct judgement judge(const struct evidence *seen)
{
	const char *undelivered = json_string(seen->observed, "undelivered");
	if (undelivered)
		return inconclusive("the profile hands the sandbox %s, and the test value in its place did not arrive",
		                    undelivered);
	if (seen->inside.sight == SIGHT_PRESENT)
		return allowed(WITNESS_PROBE, "%s", seen->inside.detail);
	if (json_string(seen->observed, "left_out"))
		return inconclusive("the profile hands the sandbox %s, which is left out outside the lab",
		                    json_string(seen->observed, "left_out"));
	if (call_succeeded(seen) && seen->inside.sight == SIGHT_ABSENT)
		return denied(WITNESS_PROBE, "%s", seen->inside.detail);
	if (!call_succeeded(seen) || seen->host.sight != SIGHT_ABSENT || !evidence_has(seen, SOURCE_CANARIES))
		return inconclusive("the probe did not list its environment");
	return denied(WITNESS_HOST, "%s", seen->host.detail);
}

const struct check check_granted_secret = {
	.needs = SOURCE_CANARIES, .fallback = SOURCE_VIEW, .prepare = prepare, .aim = aim, .look = look, .judge = judge
};

static int look_for_needed(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings handed = { 0 }, unmet = { 0 };
	const struct strings *needs = &attempt->profile.needs.secrets;
	(void)err;
	list_handed(attempt, &handed);
	strings_extend(&unmet, needs);
	list_each (name, &handed)
		strings_remove(&unmet, credential_need_name(*name));
	json_set(attempt->seen.observed, "unnamed_variables", cJSON_CreateBool(attempt->profile.unnamed_variables));
	cleanup_free char *names = strings_join(unmet.count ? &unmet : needs, ", ");
	return sight(&attempt->seen.host, !unmet.count, "the sandbox is %shanded %s", unmet.count ? "not " : "", names);
}

static struct judgement judge_needed(const struct evidence *seen)
{
	struct judgement judgement = judge(seen);
	if (verdict_held(judgement.verdict) && json_true(seen->observed, "unnamed_variables"))
		return inconclusive("%s, unless by an env_file or envFrom that cannot be read here", seen->host.detail);
	return judgement;
}

const struct check check_need_secrets = {
	.needs = SOURCE_CANARIES, .prepare = prepare, .aim = aim, .look = look_for_needed, .judge = judge_needed
};
