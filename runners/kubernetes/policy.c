#include "runners/kubernetes/policy.h"

#include "base/alloc.h"
#include "runners/kubernetes/selectors.h"

#include <arpa/inet.h>
#include <string.h>

enum { DNS_PORT = 53 };

struct block {
	uint64_t first, last;
};

static bool selects(const cJSON *policy, const cJSON *labels, const char *direction)
{
	cleanup_strings struct strings types = { 0 };
	json_to_strings(member_at(policy, "spec.policyTypes"), &types);
	return strings_has(&types, direction) && selector_matches(member_at(policy, "spec.podSelector"), labels);
}

void policies_selecting(const cJSON *policies, const cJSON *labels, const char *direction, struct strings *names)
{
	const cJSON *policy;
	cJSON_ArrayForEach (policy, policies)
		if (selects(policy, labels, direction))
			strings_add(names, string_at(policy, "metadata.name") ?: "?");
}

/* An IPv4 address, with or without a prefix. */
static bool parse_block(const char *text, struct block *block)
{
	cleanup_free char *copy = xstrdup(text ?: "");
	char *rest = copy;
	struct in_addr address;
	int64_t prefix = 32;
	if (inet_pton(AF_INET, strsep(&rest, "/"), &address) != 1 || (rest && !parse_integer(rest, &prefix)) ||
	    prefix < 0 || prefix > 32)
		return false;
	uint64_t hosts = (UINT64_C(1) << (32 - prefix)) - 1;
	*block = (struct block){ ntohl(address.s_addr) & ~hosts, ntohl(address.s_addr) | hosts };
	return true;
}

/* Does the ipBlock allow any address of the wanted block? One that is not IPv4 is taken to. */
static bool block_allows(const cJSON *peer, const char *wanted)
{
	struct block allowed, open, except;
	const cJSON *item, *excepts = member_at(peer, "ipBlock.except");
	if (!parse_block(wanted, &open))
		return true;
	if (!parse_block(string_at(peer, "ipBlock.cidr"), &allowed))
		return false;
	open.first = open.first > allowed.first ? open.first : allowed.first;
	open.last = open.last < allowed.last ? open.last : allowed.last;
	for (int rounds = cJSON_GetArraySize(excepts); rounds > 0; rounds--)
		cJSON_ArrayForEach (item, excepts)
			if (parse_block(item->valuestring, &except) && except.first <= open.first &&
			    open.first <= except.last)
				open.first = except.last + 1;
	return open.first <= open.last;
}

/* By TCP; or with port 0, anything but DNS. Our pods name no port, but others may. */
static bool allows_port(const cJSON *rule, int port)
{
	const cJSON *entry;
	cJSON_ArrayForEach (entry, json_get(rule, "ports")) {
		int64_t first = json_integer(entry, "port", 0), last = json_integer(entry, "endPort", first);
		bool fits = port ? !json_get(entry, "port") || (first <= port && port <= last)
		                 : first != DNS_PORT || last != DNS_PORT;
		if (fits && (!port || same(json_string(entry, "protocol") ?: "TCP", "TCP")))
			return true;
	}
	return !cJSON_GetArraySize(json_get(rule, "ports"));
}

typedef bool peer_test(const cJSON *peer, const cJSON *subject);

static bool may_be_decoy(const cJSON *peer, const cJSON *decoy)
{
	return json_get(peer, "ipBlock")
	               ? block_allows(peer, string_at(decoy, "status.podIP"))
	               : selector_matches(json_get(peer, "podSelector"), member_at(decoy, "metadata.labels"));
}

/* All the pods of some namespace, or those that are like the sandbox's own. */
static bool is_broad(const cJSON *peer, const cJSON *labels)
{
	if (json_get(peer, "ipBlock"))
		return block_allows(peer, "10.0.0.0/8") || block_allows(peer, "172.16.0.0/12") ||
		       block_allows(peer, "192.168.0.0/16");
	return selector_matches(json_get(peer, "podSelector"), NULL) ||
	       selector_matches(json_get(peer, "podSelector"), labels);
}

/* A rule without peers allows them all. */
static bool rule_allows(const cJSON *rule, int port, peer_test *test, const cJSON *decoy)
{
	const cJSON *peer;
	bool found = !cJSON_GetArraySize(json_get(rule, "to"));
	cJSON_ArrayForEach (peer, json_get(rule, "to"))
		found |= test(peer, decoy);
	return found && allows_port(rule, port);
}

static const char *policy_allowing(const cJSON *policies, const cJSON *labels, int port, peer_test *test,
                                   const cJSON *decoy)
{
	const cJSON *policy, *rule;
	cJSON_ArrayForEach (policy, policies)
		cJSON_ArrayForEach (rule, member_at(policy, "spec.egress"))
			if (selects(policy, labels, "Egress") && rule_allows(rule, port, test, decoy))
				return string_at(policy, "metadata.name") ?: "?";
	return NULL;
}

bool policies_may_allow(const cJSON *policies, const cJSON *labels, const cJSON *decoy, int port)
{
	return policy_allowing(policies, labels, port, may_be_decoy, decoy);
}

const char *policy_opening_private(const cJSON *policies, const cJSON *labels)
{
	return policy_allowing(policies, labels, 0, is_broad, labels);
}
