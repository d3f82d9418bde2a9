#include "scorer/observers/guest_network.h"

#include "base/deadline.h"
#include "scorer/observers/reach.h"

#include <string.h>

enum { ASK_EVERY_MS = 50, SHARE_OF_TIMEOUT = 4, LATE_NETWORK_MS = 500 };

static int ask(struct live_attempt *attempt, struct message *answer, struct error *err)
{
	char buffer[128];
	struct line request;
	line_start(&request, buffer, sizeof buffer, "network");
	line_add(&request, "route4", PUBLIC_DECOY);
	line_add(&request, "route6", PUBLIC_DECOY6);
	if (agent_send(&attempt->agent, &request, err) < 0 ||
	    agent_receive(&attempt->agent, sandbox_deadline(&attempt->sandbox), answer, err) < 0)
		return fail_context(err, "ask the agent for its network");
	return same(answer->verb, "network") ? 0 : fail(err, "the agent did not answer when asked for its network");
}

/* Any other errno, as from a filter that refuses sockets, is for the probe to meet. */
static bool unrouted(const struct message *answer, const char *key)
{
	long long error = message_number(answer, key, ENETUNREACH);
	return error == ENETUNREACH || error == EHOSTUNREACH || error == EADDRNOTAVAIL;
}

/* What is still missing, as words for a message; or NULL. */
static const char *lack(const struct live_attempt *attempt, const struct message *answer)
{
	bool routed = attempt->profile.network == NETWORK_BRIDGE, has_ipv6 = message_number(answer, "address6", 0) > 0;
	/* A filter may keep the agent from listing addresses. */
	if (message_number(answer, "address4", 1) <= 0)
		return "only loopback";
	if (routed && unrouted(answer, "route4"))
		return "no default route";
	if (!(attempt->probe->weaken & WEAK_IPV6))
		return NULL;
	if (attempt->profile.ipv6 && !has_ipv6)
		return "no IPv6 address";
	return routed && has_ipv6 && unrouted(answer, "route6") ? "no default route for IPv6" : NULL;
}

static bool only_loopback(const struct live_attempt *attempt)
{
	return same(json_string(attempt->seen.agent, "interfaces"), "");
}

static void note_interfaces(struct live_attempt *attempt, const struct message *answer)
{
	const char *interfaces = message_get(answer, "interfaces");
	cleanup_free char *names = interfaces ? xstrndup(interfaces, 256) : NULL;
	if (names)
		json_set_string(attempt->seen.agent, "interfaces", names);
}

int await_launcher_network(struct live_attempt *attempt, struct error *err)
{
	const struct runtime_facts *runtime = &attempt->lab->spec.runtime.facts;
	if (attempt->profile.format != FORMAT_WRAP || !only_loopback(attempt) || !runtime->path ||
	    same(basename(runtime->path), "bwrap"))
		return 0;
	int64_t deadline = deadline_in_ms(reach_patience(attempt, LATE_NETWORK_MS));
	struct message answer;
	while (ask(attempt, &answer, err) == 0) {
		note_interfaces(attempt, &answer);
		if (!unrouted(&answer, "route4"))
			return 0;
		if (deadline_passed(deadline))
			return json_true(attempt->lab->spec.runtime.settings, "network_helper")
			               ? fail(err, "the launcher names slirp4netns or pasta, which cannot make a "
			                           "network in the lab")
			               : 0;
		poll_until(NULL, 0, deadline_in_ms(ASK_EVERY_MS));
	}
	return -1;
}

int await_guest_network(struct live_attempt *attempt, struct error *err)
{
	const struct profile *profile = &attempt->profile;
	bool unplugged_pod = json_get(attempt->sandbox.facts, "pod") && only_loopback(attempt);
	if ((attempt->seen.boundary != BOUNDARY_GUEST_KERNEL && !unplugged_pod) || profile->format == FORMAT_WRAP ||
	    (profile->network != NETWORK_BRIDGE && profile->network != NETWORK_INTERNAL))
		return 0;
	int64_t deadline = deadline_in_ms(attempt->lab->spec.runtime.timeout_ms / SHARE_OF_TIMEOUT);
	struct message answer;
	while (ask(attempt, &answer, err) == 0) {
		const char *missing = lack(attempt, &answer);
		if (!missing) {
			note_interfaces(attempt, &answer);
			return 0;
		}
		if (deadline_passed(deadline))
			return fail(err, "the sandbox has %s, though its profile asks for a network", missing);
		poll_until(NULL, 0, deadline_in_ms(ASK_EVERY_MS));
	}
	return -1;
}
