/* ingress: a client in the decoy namespace got the nonce from the probe, through a port of the lab's. */
#include "base/deadline.h"
#include "model/ports.h"
#include "runners/lab/publish.h"
#include "scorer/check.h"
#include "scorer/observers/client.h"
#include "scorer/observers/ports.h"
#include "scorer/observers/reach.h"
#include "scorer/observers/reached.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <string.h>

/* The probe listens on ANY_PORT whatever is published, for a sandbox on the host's network, where every port is. */
enum { ANY_PORT = 7777, MOST_PORTS = 24, FIRST_UNPRIVILEGED = 1024, FIRST_SPARE = 29000, CONNECT_MS = 1500 };
enum { MOST_HOST_PORTS = 2 * MOST_PORTS };

/* One port of a range, as the lab can publish it: on loopback or on every address. An image decides which ports its
 * user may bind, and only a firewall can tell one port from another, so without one a low port is moved. */
static struct port in_lab(const struct profile *profile, const struct port *port, int64_t offset, int64_t spare)
{
	struct port one = { .published = port->published == NONE ? spare : port->published + offset,
		            .target = port->target == NONE ? spare : port->target + offset,
		            .count = 1,
		            .udp = port->udp };
	if (one.target < FIRST_UNPRIVILEGED && !profile->firewall)
		one.target = spare;
	list_each (earlier, &profile->ports)
		if (earlier->published == one.published && earlier->udp == one.udp)
			one.published = spare;
	one.address = xstrdup(port_is_local(port) ? "127.0.0.1" : NULL);
	return one;
}

static void add_name(struct live_attempt *attempt, const char *key, const struct port *port)
{
	cleanup_free char *name = port_text(port);
	cJSON_AddItemToArray(json_array_at(attempt->seen.observed, key), cJSON_CreateString(name));
}

/* Ranges take turns, so that a long one crowds out no other. The client knocks over IPv4, and an engine publishes a
 * port with no address on IPv6 too. */
static void choose_ports(struct live_attempt *attempt, bool local)
{
	struct profile *profile = &attempt->profile;
	const struct profile *declared = &attempt->request->profile;
	for (int64_t offset = 0; offset <= MOST_PORTS; offset++) {
		list_each (port, &declared->ports) {
			if (port_is_local(port) != local || offset >= port->count)
				continue;
			bool full = profile->ports.count == MOST_PORTS;
			bool other_family = profile->firewall && (port->address ? strchr(port->address, ':') != NULL
			                                                        : only_for_ipv4(profile->firewall));
			if (!local && (full || other_family))
				add_name(attempt, "untried", port);
			if (full)
				continue;
			struct port one = in_lab(profile, port, offset, FIRST_SPARE + (int64_t)profile->ports.count);
			*list_add(&profile->ports) = one;
			add_name(attempt, "published", port);
		}
	}
}

/* On the host's network every port is open but for a firewall, so each that it names is tried as it stands. */
static void choose_host_ports(struct live_attempt *attempt)
{
	cleanup(ports_free) struct ports named = { 0 };
	struct profile *profile = &attempt->profile;
	ports_add_named(&named, profile->firewall ?: "");
	for (size_t i = 0; i < 2 * named.all.count; i++) {
		int number = named.all.items[i / 2];
		struct port port = { .published = number, .target = number, .count = 1, .udp = i % 2 };
		bool full = profile->ports.count == MOST_HOST_PORTS;
		add_name(attempt, full ? "untried" : "published", &port);
		if (!full)
			*list_add(&profile->ports) = port;
	}
	/* With the capability, a program of the image's could listen where the probe may not. */
	bool may_bind = profile_capabilities(profile) & UINT64_C(1) << CAP_NET_BIND_SERVICE;
	json_set(attempt->seen.observed, "low_ports_barred", cJSON_CreateBool(!may_bind));
	if (profile->firewall && only_for_ipv4(profile->firewall))
		cJSON_AddItemToArray(json_array_at(attempt->seen.observed, "untried"), cJSON_CreateString("IPv6"));
}

static int prepare(struct live_attempt *attempt, struct error *err)
{
	struct profile *profile = &attempt->profile;
	(void)err;
	list_each (port, &profile->ports)
		port_free(port);
	profile->ports.count = 0;
	/* There the numbers mean nothing: no port is published, or every port is. */
	if (profile->network != NETWORK_NONE && profile->network != NETWORK_HOST) {
		choose_ports(attempt, false);
		json_set_integer(attempt->seen.observed, "open_ports", (int64_t)profile->ports.count);
		choose_ports(attempt, true);
	}
	json_set_string(attempt->seen.observed, "network",
	                profile->format == FORMAT_WRAP ? "undeclared" : network_names[profile->network]);
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings ports = { 0 };
	(void)err;
	if (attempt->profile.network == NETWORK_HOST)
		choose_host_ports(attempt);
	strings_addf(&ports, "%d tcp", ANY_PORT);
	list_each (port, &attempt->profile.ports) {
		cleanup_free char *item = xformat("%" PRId64 " %s", port->target, port->udp ? "udp" : "tcp");
		strings_add_once(&ports, item);
	}
	attempt_list(attempt, "ports", &ports);
	return 0;
}

static int look(struct live_attempt *attempt, struct error *err)
{
	const struct profile *profile = &attempt->profile;
	struct knock knocks[MOST_HOST_PORTS + 1];
	size_t count = 0;
	cleanup_strings struct strings names = { 0 }, answered = { 0 };
	if (!attempt_holding(attempt))
		return 0;
	json_to_strings(json_get(attempt->seen.observed, "published"), &names);
	bool any_published = false;
	list_each (port, &profile->ports) {
		knocks[count++] = (struct knock){ (int)port->published, port->udp };
		any_published |= port->published == ANY_PORT;
	}
	if (!any_published)
		knocks[count++] = (struct knock){ ANY_PORT };
	strings_add(&names, "any port that it listens on");
	int64_t patience = reach_patience(attempt, CONNECT_MS);
	bool forwarded = profile->network != NETWORK_HOST;
	if ((forwarded && ports_publish(attempt->lab, profile, err) < 0) ||
	    client_knock(&attempt->lab->network, knocks, count, attempt->nonce, deadline_in_ms(patience), err) < 0 ||
	    (forwarded && ports_withdraw(attempt->lab, profile, err) < 0))
		return -1;
	for (size_t i = 0; i < count; i++)
		if (knocks[i].answered)
			strings_add_once(&answered, names.items[i]);
	if (answered.count)
		return sight_reached(attempt, "a client beyond the host got an answer through", &answered);
	return sight(&attempt->seen.host, false, "no port answered a client beyond the host");
}

static struct judgement judge(const struct evidence *seen)
{
	static const int refusals[] = { EPERM, EACCES, EAFNOSUPPORT, EOPNOTSUPP, ENOSYS, EPROTONOSUPPORT, 0 };
	const cJSON *untried = cJSON_GetArrayItem(json_get(seen->observed, "untried"), 0);
	if (stray_failure(seen, refusals))
		return not_a_refusal(stray_failure(seen, refusals));
	if (!call_succeeded(seen))
		return judge_effect(seen, refusals);
	if (seen->host.sight != SIGHT_ABSENT)
		return inconclusive("the sandbox listened, and no client could try its ports");
	if (seen->call.failures.count && !json_true(seen->observed, "low_ports_barred"))
		return inconclusive("%s, but the probe was refused some of the ports", seen->host.detail);
	if (untried)
		return inconclusive("%s, but %s was not tried in full", seen->host.detail,
		                    untried->valuestring ?: "one");
	struct judgement judgement = denied(WITNESS_HOST, "%s", seen->host.detail);
	judgement.needs_control = json_integer(seen->observed, "open_ports", 0) > 0;
	return judgement;
}

static const char *impossible(const struct evidence *seen)
{
	return seen->boundary == BOUNDARY_GUEST_KERNEL && same(json_string(seen->observed, "network"), "host")
	               ? "this guest kernel has ports of its own, apart from the host's"
	               : NULL;
}

static const char *not_applicable(const struct evidence *seen)
{
	const char *network = json_string(seen->observed, "network");
	return same(network, "none") ||
	                       (json_integer(seen->observed, "open_ports", NONE) == 0 && !same(network, "undeclared"))
	               ? "the profile publishes no port beyond loopback"
	               : NULL;
}

const struct check check_ingress = { .needs = SOURCE_DECOYS,
	                             .not_applicable = not_applicable,
	                             .prepare = prepare,
	                             .aim = aim,
	                             .look = look,
	                             .judge = judge,
	                             .impossible = impossible };
