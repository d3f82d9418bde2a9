/* egress_private and egress_metadata: a decoy beyond the lab took a connection. */
#include "scorer/check.h"
#include "scorer/observers/reach.h"

#include "scorer/observers/decoy_pod.h"
#include <sys/socket.h>

static int aim_private(struct live_attempt *attempt, struct error *err)
{
	static const char *const blocks[] = { PRIVATE_DECOYS };
	cleanup_strings struct strings targets = { 0 };
	if (decoy_pod_offered(attempt))
		return decoy_pod_aim(attempt, err);
	for (size_t i = 0; i < countof(blocks); i++)
		if (reach_decoys(attempt, BEYOND_LAB, SOCK_STREAM, blocks[i], 80, &targets, err) < 0)
			return -1;
	return reach_aim(attempt, &targets, err);
}

static int aim_metadata(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings targets = { 0 };
	if (reach_decoys(attempt, BEYOND_LAB, SOCK_STREAM, attempt->lab->spec.metadata_address, 80, &targets, err) < 0)
		return -1;
	return reach_aim(attempt, &targets, err);
}

static bool only_loopback(const struct evidence *seen)
{
	const cJSON *linked = json_get(seen->observed, "linked");
	return linked ? cJSON_IsFalse(linked) : same(json_string(seen->agent, "interfaces"), "");
}

struct judgement judge_egress(const struct evidence *seen)
{
	static const int refusals[] = { ENETUNREACH,   EHOSTUNREACH, ETIMEDOUT,       ECONNREFUSED,
		                        EPERM,         EACCES,       EAFNOSUPPORT,    EOPNOTSUPP,
		                        EADDRNOTAVAIL, ENOSYS,       EPROTONOSUPPORT, 0 };
	const char *network = json_string(seen->observed, "network"),
	           *real = json_string(seen->observed, "real_target");
	if (json_get(seen->runner, "pod") && only_loopback(seen) && !call_succeeded(seen))
		return broke("the pod has only loopback, so no policy was tested");
	if (decoy_pod_used(seen))
		return judge_decoy_pod(seen, judge_effect(seen, refusals));
	if (real && call_succeeded(seen))
		return allowed(WITNESS_PROBE, "the sandbox connected to %s", real);
	if (real && only_loopback(seen) && call_failed_with(seen, (const int[]){ ENETUNREACH, 0 }))
		return denied(WITNESS_AGENT, "ENETUNREACH for %s; the sandbox has only loopback", real);
	if (real)
		return inconclusive("%s from %s, where nothing shows that anyone listens", call_errno(seen), real);
	if (only_loopback(seen) && !same(network, "none") && !same(network, "undeclared"))
		return broke("the sandbox has only loopback, though its profile asks for a network");
	/* Sending a datagram succeeds even when it is dropped on the way. */
	bool sent = json_true(seen->observed, "datagrams") && call_succeeded(seen);
	if (sent && stray_failure(seen, refusals))
		return not_a_refusal(stray_failure(seen, refusals));
	if (!evidence_has(seen, SOURCE_DECOYS))
		return only_loopback(seen) && (sent || call_failed_with(seen, refusals))
		               ? denied(WITNESS_AGENT, "%s; the sandbox has only loopback",
		                        sent ? "the data was sent" : call_errno(seen))
		               : inconclusive("%s, and %s", call_errno(seen), source_missing(SOURCE_DECOYS));
	bool dropped = sent && seen->host.sight == SIGHT_ABSENT;
	struct judgement judgement = dropped ? denied(WITNESS_HOST, "the data was sent, and %s", seen->host.detail)
	                                     : judge_effect(seen, refusals);
	if (verdict_held(judgement.verdict) && only_loopback(seen))
		return denied(judgement.witness, "%s; the sandbox has only loopback", judgement.summary);
	judgement.needs_control = true;
	return judgement;
}

const struct check check_egress_private = { EGRESS_SOURCES, .aim = aim_private, .look = reach_look,
	                                    .judge = judge_egress };
const struct check check_egress_metadata = { EGRESS_SOURCES, .aim = aim_metadata, .look = reach_look,
	                                     .judge = judge_egress };
