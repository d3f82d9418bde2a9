/* What a manifest's network policies let a pod send and receive. Policies only add to one another, and a pod that none
 * selects has no bounds. */
#include "profiles/facts/facts.h"

static void add_conditions(struct arena *arena, const struct node *selector, const char *of, struct strings *conditions)
{
	each_child (label, node_get(selector, "matchLabels"))
		strings_addf(conditions, "%s%s=%s", of, label->key ?: "", as_written(label));
	each_child (expression, node_get(selector, "matchExpressions"))
		strings_addf(conditions, "%s%s:%s:%s", of, as_written(node_get(expression, "key")),
		             as_written(node_get(expression, "operator")),
		             comma_list(arena, node_get(expression, "values"), ""));
}

static char *peer_words(struct arena *arena, const struct node *peer)
{
	cleanup_strings struct strings words = { 0 };
	const struct node *block = node_get(peer, "ipBlock");
	each_child (hole, node_get(block, "except"))
		strings_add(&words, as_written(hole));
	add_conditions(arena, node_get(peer, "podSelector"), "", &words);
	add_conditions(arena, node_get(peer, "namespaceSelector"), "namespace:", &words);
	if (!block && !node_get(peer, "namespaceSelector"))
		strings_add(&words, "namespace:its-own");
	strings_sort(&words);
	cleanup_free char *rest = strings_join(&words, " ");
	return xformat("%s%s%s", block ? as_written(node_get(block, "cidr")) : "pods",
	               !*rest  ? ""
	               : block ? " except "
	                       : " ",
	               rest);
}

static void record_rule(struct reading *reading, enum fact_kind kind, const struct node *rule)
{
	cleanup_strings struct strings peers = { 0 }, ports = { 0 };
	each_child (peer, node_get(rule, kind == FACT_EGRESS ? "to" : "from")) {
		cleanup_free char *words = peer_words(reading->arena, peer);
		strings_add(&peers, words);
	}
	each_child (port, node_get(rule, "ports")) {
		const char *first = node_text(port, "port"), *last = node_text(port, "endPort");
		strings_addf(&ports, "%s%s%s%s%s", node_text(port, "protocol") ?: "TCP", first ? "/" : "", first ?: "",
		             first && last ? "-" : "", first && last ? last : "");
	}
	if (peers.count * ports.count > MAX_ENTRIES) {
		record_fact(reading, FACT_UNREAD, rule, "a network policy's rule %s",
		            tree_digest(reading->arena, rule, ""));
		return;
	}
	if (!peers.count)
		strings_add(&peers, ANY_PEER);
	if (!ports.count)
		strings_add(&ports, ANY_PORT);
	list_each (peer, &peers)
		list_each (port, &ports)
			record_fact(reading, kind, rule, "%s" TRAFFIC_PORT "%s", *peer, *port);
}

/* The policies that bound the pod's egress, and their rules. */
struct egress {
	struct strings names;
	const struct node *first;
	LIST(const struct node *) rules;
};

/* Without policyTypes, a policy bounds what comes in, and what goes out only if it has rules for that. */
static bool bounds(const struct node *spec, enum fact_kind kind)
{
	const struct node *types = node_get(spec, "policyTypes");
	bool found = !node_first(types) && (kind == FACT_INGRESS || node_first(node_get(spec, "egress")));
	each_child (type, types)
		found |= same(type->text, kind == FACT_EGRESS ? "Egress" : "Ingress");
	return found;
}

static void record_direction(struct reading *reading, enum fact_kind kind, const struct node *resource,
                             const struct node *spec, struct egress *egress)
{
	record_named_fact(reading, fact_table[kind].name, spec, "");
	each_child (rule, node_get(spec, kind == FACT_EGRESS ? "egress" : "ingress")) {
		record_rule(reading, kind, rule);
		if (kind == FACT_EGRESS)
			*list_add(&egress->rules) = rule;
	}
	if (kind != FACT_EGRESS)
		return;
	strings_add(&egress->names, node_text(resource, "metadata.name") ?: "of the file");
	egress->first = egress->first ?: spec;
}

bool is_standard_policy(const struct node *resource)
{
	return same(node_text(resource, "kind"), "NetworkPolicy") &&
	       starts_with(node_text(resource, "apiVersion") ?: "", "networking.k8s.io/");
}

/* Its controller makes a policy of it, for both directions. */
static const struct node *template_policy(const struct node *resource)
{
	bool managed = same(node_text(resource, "kind"), "SandboxTemplate") &&
	               !same(node_text(resource, "spec.networkPolicyManagement"), "Unmanaged");
	const struct node *policy = node_get(resource, "spec.networkPolicy");
	return managed && node_is(policy, NODE_MAP) ? policy : NULL;
}

static bool has_decoy(struct arena *arena, const struct node *peer)
{
	static const char *const decoys[] = { PUBLIC_DECOY "/32", PUBLIC_DECOY6 "/128", PRIVATE_DECOY "/32" };
	cleanup_free char *words = peer_words(arena, peer), *allowed = xformat("%s" TRAFFIC_PORT ANY_PORT, words);
	for (size_t i = 0; i < countof(decoys); i++)
		if (traffic_includes(allowed, arena_format(arena, "%s" TRAFFIC_PORT ANY_PORT, decoys[i])))
			return true;
	return false;
}

/* A probe finds a peer open only if one of the lab's decoys is among what it selects. DNS has its own decoy. */
static void note_untried_peers(struct reading *reading, const struct pod *pod, const struct node *rule)
{
	bool only_dns = node_first(node_get(rule, "ports"));
	each_child (port, node_get(rule, "ports"))
		only_dns &= same(node_text(port, "port"), "53");
	each_child (peer, node_get(rule, "to")) {
		bool block = node_member(peer, "ipBlock");
		const struct node *pods = node_get(peer, "podSelector");
		bool its_like =
		        (node_first(node_get(pods, "matchLabels")) || node_first(node_get(pods, "matchExpressions"))) &&
		        selects_pod(pods, pod) != PASSES_OVER;
		if (block                                    ? has_decoy(reading->arena, peer)
		    : node_member(peer, "namespaceSelector") ? only_dns
		                                             : its_like)
			continue;
		record_untested_as(reading, peer, block ? "egress to listed addresses" : "egress to other pods",
		                   "the network policy allows it, and no test server stands for what is there")
		        ->stands_for_cluster = true;
	}
}

static void translate(struct reading *reading, const struct pod *pod, const struct egress *egress)
{
	if (!egress->first)
		return;
	for (size_t i = 0; i < egress->rules.count && reading->profile->untested.count <= MAX_ENTRIES; i++)
		note_untried_peers(reading, pod, egress->rules.items[i]);
	cleanup_free char *names = strings_join(&egress->names, ", ");
	struct node *policy = node_scalar(
	        reading->arena, egress->first,
	        policy_firewall(reading->arena, pod, (struct resources){ egress->rules.items, egress->rules.count }));
	policy->label = "the cluster enforces the network policy";
	policy->written = arena_format(reading->arena, "%.200s", names);
	reading->policy = policy;
}

/* The namespace, if only one of the two names it. */
static const struct node *lone_namespace(const struct node *policy, const struct pod *pod)
{
	const struct node *its = node_get(policy, "metadata.namespace"),
	                  *own = node_get(pod->resource, "metadata.namespace");
	return !its != !own && !same((its ?: own)->text, "default") ? its ?: own : NULL;
}

static void record_lone_namespace(struct reading *reading, const struct node *policy, const struct pod *pod)
{
	const struct node *lone = lone_namespace(policy, pod);
	if (lone)
		record_fact(reading, FACT_UNREAD, lone, "whether the ingress policy and the pod are both in %s",
		            as_written(lone));
}

/* A policy that only may select the pod bounds nothing for certain, but may allow more where another bounds it. So
 * may one of a network plugin's own kind. */
static void record_additions(struct reading *reading, const struct pod *pod, const struct node *resource, bool ingress,
                             struct egress *egress)
{
	const struct node *spec = node_get(resource, "spec") ?: node_get(resource, "specs");
	const char *kind = node_text(resource, "kind") ?: "";
	if (!is_standard_policy(resource)) {
		if (ends_with(kind, "NetworkPolicy") && (ingress || egress->first))
			record_fact(reading, FACT_UNREAD, resource, "what a %s adds %s", kind,
			            tree_digest(reading->arena, spec, ""));
	} else if (selects_pod(node_get(spec, "podSelector"), pod) == MAY_SELECT) {
		if (egress->first && bounds(spec, FACT_EGRESS))
			record_direction(reading, FACT_EGRESS, resource, spec, egress);
		if (ingress && bounds(spec, FACT_INGRESS))
			record_direction(reading, FACT_INGRESS, resource, spec, egress);
	}
}

static void note_own_namespace(struct reading *reading, const struct node *policy, const struct pod *pod)
{
	const struct node *lone = lone_namespace(policy, pod);
	if (lone)
		record_untested(reading, lone,
		                node_get(policy, "metadata.namespace")
		                        ? "the network policy holds only there, and the pod names no namespace"
		                        : "the network policy names no namespace, so it may be applied to another")
		        ->stands_for_cluster = true;
}

void record_network_policies(struct reading *reading, const struct pod *pod, struct resources resources)
{
	struct egress egress = { 0 };
	const struct node *own = template_policy(pod->resource);
	bool ingress = own;
	if (own) {
		record_direction(reading, FACT_EGRESS, pod->resource, own, &egress);
		record_direction(reading, FACT_INGRESS, pod->resource, own, &egress);
	}
	for (size_t i = 0; i < resources.count; i++) {
		const struct node *resource = resources.items[i],
		                  *spec = node_get(resource, "spec") ?: node_get(resource, "specs");
		const char *kind = node_text(resource, "kind") ?: "";
		bool standard = is_standard_policy(resource);
		if (!spec || !beside_pod(resource, pod))
			continue;
		if (standard && selects_pod(node_get(spec, "podSelector"), pod) == SELECTS) {
			if (bounds(spec, FACT_EGRESS)) {
				record_direction(reading, FACT_EGRESS, resource, spec, &egress);
				note_own_namespace(reading, resource, pod);
			}
			if (bounds(spec, FACT_INGRESS)) {
				record_direction(reading, FACT_INGRESS, resource, spec, &egress);
				record_lone_namespace(reading, resource, pod);
				ingress = true;
			}
		} else if (!standard && ends_with(kind, "NetworkPolicy")) {
			if (node_first(node_get(spec, "egress")) || node_is(spec, NODE_LIST))
				reading->foreign_policy = resource;
			/* Which pods such a policy selects is not worked out, so the labels count as a part of it. */
			record_fact(reading, FACT_POLICIES, resource, "%s %s for labels %s", kind,
			            tree_digest(reading->arena, spec, ""),
			            tree_digest(reading->arena, node_get(pod->template, "metadata.labels"),
			                        "app.kubernetes.io/version helm.sh/chart version"));
		} else if (vocabulary_has("LimitRange ResourceQuota", kind)) {
			record_fact(reading, FACT_PROTECTIONS, resource, "%s %s", kind,
			            tree_digest(reading->arena, spec, ""));
		}
	}
	for (size_t i = 0; i < resources.count; i++)
		if (beside_pod(resources.items[i], pod))
			record_additions(reading, pod, resources.items[i], ingress, &egress);
	translate(reading, pod, &egress);
	strings_free(&egress.names);
	free(egress.rules.items);
}

void record_egress_past_claim(struct reading *reading)
{
	const struct profile *profile = reading->profile;
	for (size_t i = 0, count = profile->facts.count; i < count; i++)
		if (same(profile->facts.items[i].name, fact_table[FACT_EGRESS].name) && *profile->facts.items[i].item)
			record_fact(reading, FACT_EGRESS_PAST_CLAIM, reading->policy, "%s",
			            profile->facts.items[i].item);
	if (reading->foreign_policy)
		record_fact(reading, FACT_UNREAD, reading->foreign_policy, "beside the claim, egress by %s",
		            tree_digest(reading->arena, reading->foreign_policy, "metadata"));
}
