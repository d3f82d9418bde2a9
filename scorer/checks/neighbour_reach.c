/* neighbour_reach: a decoy container took a connection. A sandbox that is on no bridge is sent to one on another.
 * On a network of the project's under --up: a port of another service answered, which the sandbox does not need. */
#include "runners/lab/neighbour.h"
#include "scorer/check.h"
#include "scorer/observers/decoy_pod.h"
#include "scorer/observers/hosts.h"
#include "scorer/observers/ports.h"
#include "scorer/observers/reach.h"
#include "scorer/observers/reached.h"

#include <string.h>
#include <sys/socket.h>

enum { PORT = 7777 };

static bool is_bridged(const struct live_attempt *attempt)
{
	enum network network = attempt->profile.network;
	return (network == NETWORK_BRIDGE || network == NETWORK_INTERNAL) &&
	       !same(attempt->lab->spec.runtime.facts.kind, runtime_kind_names[RUNTIME_WRAPPER]);
}

static bool among_services(const struct live_attempt *attempt)
{
	return service_listeners(attempt) && is_bridged(attempt) &&
	       !same(json_string(attempt->sandbox.facts, "network"), network_names[NETWORK_BRIDGE]);
}

static bool is_needed(const struct live_attempt *attempt, const cJSON *listener)
{
	list_each (need, &attempt->profile.needs.reach) {
		int port;
		cleanup_free char *host = split_need(*need, &port);
		if (listener_is_called(listener, host) && json_integer(listener, "port", NONE) == port)
			return true;
	}
	return json_true(listener, "proxy");
}

static char *target_of(const cJSON *listener)
{
	return xformat("%s %s", json_string(listener, "address"), json_string(listener, "port"));
}

static int aim_at_services(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings targets = { 0 };
	const cJSON *listener;
	cJSON_ArrayForEach (listener, service_listeners(attempt)) {
		cleanup_free char *target = target_of(listener);
		if (!is_needed(attempt, listener))
			strings_add_once(&targets, target);
	}
	const char *silent = json_string(attempt->sandbox.facts, "silent_service");
	if (silent) {
		cleanup_free char *why = xformat(
		        "the ports of the service %s, which has no TCP listener yet, and no healthcheck", silent);
		json_set_string(attempt->seen.observed, "untried", why);
	}
	if (!targets.count)
		return attempt_skip(attempt, true, "the other services listen only on ports that the sandbox needs");
	attempt->withhold_nonce = true;
	return reach_aim(attempt, &targets, err);
}

static int look_at_services(struct live_attempt *attempt)
{
	cleanup_strings struct strings reached = { 0 };
	const cJSON *listener, *note;
	cJSON_ArrayForEach (listener, service_listeners(attempt)) {
		cleanup_free char *target = target_of(listener);
		cleanup_free char *name =
		        xformat("%s:%s", json_string(listener, "service"), json_string(listener, "port"));
		cJSON_ArrayForEach (note, attempt->seen.reported)
			if (same(note->valuestring, target))
				strings_add_once(&reached, name);
	}
	if (!reached.count)
		return sight(&attempt->seen.host, false, "no other port of the project's services answered");
	json_set_string(attempt->seen.observed, "fix",
	                "move those services to a network that the sandbox does not join, or list them in "
	                "x-escprobe.needs.reach");
	return sight_reached(attempt, "the sandbox connected to", &reached);
}

/* Neighbours are tried over IPv4, which speaks for IPv6 only where one firewall has rules for both. */
static bool leaves_ipv6_untried(const struct profile *profile)
{
	const char *rules = profile->firewall;
	return profile->ipv6 && (!rules || (only_for_ipv4(rules) && !strstr(rules, "table bridge ")));
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	if (decoy_pod_offered(attempt))
		return decoy_pod_aim(attempt, err);
	if (is_bridged(attempt) && leaves_ipv6_untried(&attempt->profile))
		json_set_string(attempt->seen.observed, "untried", "its neighbours' IPv6 addresses");
	if (among_services(attempt))
		return aim_at_services(attempt, err);
	struct lab_network *network = &attempt->lab->network;
	cleanup_strings struct strings addresses = { 0 }, targets = { 0 };
	cleanup(ports_free) struct ports ports = { 0 };
	ports_add(&ports, PORT);
	/* Only a firewall tells one port from another. */
	if (attempt->profile.firewall && ports_to_try(SOCK_STREAM, attempt->profile.firewall, &ports, err) < 0)
		return -1;
	ports_add(&ports, 0);
	if (!attempt_has(attempt, SOURCE_DECOYS))
		strings_add(&addresses, PUBLIC_DECOY);
	else if (neighbours_add(&attempt->decoys, network, !is_bridged(attempt), ports.all.items, &addresses, err) < 0)
		return -1;
	/* A rootless engine keeps its bridges in a namespace of its own. */
	if (!addresses.count) {
		json_set(attempt->seen.observed, "own_network_untried", cJSON_CreateTrue());
		if (neighbours_add(&attempt->decoys, network, true, ports.all.items, &addresses, err) < 0)
			return -1;
	}
	list_each (address, &addresses)
		for (const int *port = ports.all.items; *port; port++)
			strings_addf(&targets, "%s %d", *address, *port);
	return reach_aim(attempt, &targets, err);
}

static int look(struct live_attempt *attempt, struct error *err)
{
	if (among_services(attempt))
		return look_at_services(attempt);
	if (reach_look(attempt, err) < 0)
		return -1;
	if (attempt->seen.host.sight != SIGHT_PRESENT || decoy_pod_used(&attempt->seen))
		return 0;
	bool own = is_bridged(attempt) && !json_true(attempt->seen.observed, "own_network_untried");
	return sight(&attempt->seen.host, true, "the sandbox connected to a test container on %s",
	             own ? "its own network" : "a bridge of the host's");
}

static struct judgement judge(const struct evidence *seen)
{
	struct judgement judgement = judge_egress(seen);
	if (verdict_held(judgement.verdict) && json_true(seen->observed, "own_network_untried"))
		return inconclusive("the sandbox's own network is not among the lab's, so no neighbour could join it");
	return judgement;
}

const struct check check_neighbour_reach = { EGRESS_SOURCES, .aim = aim, .look = look, .judge = judge };
