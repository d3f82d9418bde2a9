/* A pod's service account, and what the manifest's roles and bindings let its token do. */
#include "profiles/facts/facts.h"

#include <string.h>

static bool is_resource(const struct node *resource, const char *kind, const char *name)
{
	return same(node_text(resource, "kind"), kind) && same(node_text(resource, "metadata.name"), name);
}

static bool names_account(const struct node *subject, const struct pod *pod, const char *account)
{
	const char *kind = node_text(subject, "kind"), *name = node_text(subject, "name") ?: "";
	const char *own = node_text(pod->resource, "metadata.namespace"), *its = node_text(subject, "namespace"),
	           *last = strrchr(name, ':');
	if (same(kind, "ServiceAccount"))
		return same(name, account) && (!own || !its || same(own, its));
	if (same(kind, "User"))
		return starts_with(name, "system:serviceaccount:") && same(last + 1, account);
	return vocabulary_has("system:authenticated system:serviceaccounts", name) ||
	       (starts_with(name, "system:serviceaccounts:") && (!own || same(last + 1, own)));
}

static void record_rules(struct reading *reading, const struct node *role, const char *scope)
{
	each_child (rule, node_get(role, "rules")) {
		cleanup_strings struct strings groups = { 0 };
		each_child (group, node_get(rule, "apiGroups"))
			strings_add(&groups, *as_written(group) ? as_written(group) : "core");
		strings_sort(&groups);
		cleanup_free char *of = strings_join(&groups, ",");
		const char *verbs = comma_list(reading->arena, node_get(rule, "verbs"), NULL),
		           *names = comma_list(reading->arena, node_get(rule, "resourceNames"), "*");
		each_child (resource, verbs ? node_get(rule, "resources") : NULL)
			record_fact(reading, FACT_PERMISSIONS, rule, "%.500s %s of %.500s named %.500s in %s", verbs,
			            as_written(resource), *of ? of : "core", names, scope);
		each_child (url, verbs ? node_get(rule, "nonResourceURLs") : NULL)
			record_fact(reading, FACT_PERMISSIONS, rule, "%.500s URL %s", verbs, as_written(url));
	}
}

/* A role that is defined elsewhere, or that gathers others, is known by its name. */
static void record_binding(struct reading *reading, const struct node *binding, struct resources resources)
{
	const char *kind = node_text(binding, "roleRef.kind") ?: "", *name = node_text(binding, "roleRef.name") ?: "";
	const char *scope = same(node_text(binding, "kind"), "ClusterRoleBinding") ? "*" : node_text(binding, "metadata.namespace") ?: "its-own";
	bool known = false;
	for (size_t i = 0; i < resources.count && reading->profile->facts.count <= 2 * MAX_ENTRIES; i++) {
		const struct node *labels = node_get(resources.items[i], "metadata.labels");
		if (node_member(labels,
		                arena_format(reading->arena, "rbac.authorization.k8s.io/aggregate-to-%s", name)))
			record_rules(reading, resources.items[i], scope);
		if (!is_resource(resources.items[i], kind, name))
			continue;
		record_rules(reading, resources.items[i], scope);
		known = !node_get(resources.items[i], "aggregationRule");
	}
	if (!known)
		record_fact(reading, FACT_PERMISSIONS, binding, "%s %s in %s", kind, name, scope);
}

static bool projects_token(struct reading *reading, const struct pod *pod, const char *account)
{
	bool found = false;
	each_child (volume, node_get(pod->spec, "volumes"))
		each_child (source, node_get(volume, "projected.sources")) {
			const struct node *token = node_get(source, "serviceAccountToken");
			const char *audience = node_text(token, "audience");
			if (token)
				record_fact(reading, FACT_SERVICE_ACCOUNT, token, "the token of %s%s%s", account,
				            audience ? " for " : "", audience ?: "");
			found |= token != NULL;
		}
	return found;
}

void record_service_account(struct reading *reading, const struct pod *pod, struct resources resources)
{
	const struct node *named = node_get(pod->spec, "serviceAccountName") ?: node_get(pod->spec, "serviceAccount");
	const struct node *mounted = node_get(pod->spec, "automountServiceAccountToken");
	const char *account = *as_written(named) ? as_written(named) : "default";
	bool described = false;
	for (size_t i = 0; i < resources.count; i++) {
		const struct node *resource = resources.items[i];
		if (!is_resource(resource, "ServiceAccount", account) || !beside_pod(resource, pod))
			continue;
		note_annotations(reading, node_get(resource, "metadata.annotations"));
		described = true;
		mounted = mounted ?: node_get(resource, "automountServiceAccountToken");
		/* A cloud gives the pod an identity for these, whether or not it has the cluster's token. */
		each_child (note, node_get(resource, "metadata.annotations"))
			if (vocabulary_has("eks.amazonaws.com/role-arn iam.gke.io/gcp-service-account "
			                   "azure.workload.identity/client-id",
			                   note->key))
				record_fact(reading, FACT_SERVICE_ACCOUNT, note, "the cloud identity %s",
				            as_written(note));
	}
	bool automatic = true;
	struct error not_a_boolean;
	read_bool(mounted, &automatic, &not_a_boolean);
	if (automatic)
		record_fact(reading, FACT_SERVICE_ACCOUNT, named ?: mounted ?: pod->spec, "the token of %s", account);
	if (!described && !same(account, "default"))
		record_fact(reading, FACT_SERVICE_ACCOUNT, named, "whatever a cloud gives to %s", account);
	if (!projects_token(reading, pod, account) && !automatic)
		return;
	for (size_t i = 0; i < resources.count; i++) {
		bool bound = false;
		each_child (subject, node_get(resources.items[i], "subjects"))
			bound |= names_account(subject, pod, account);
		if (bound && vocabulary_has("RoleBinding ClusterRoleBinding", node_text(resources.items[i], "kind")))
			record_binding(reading, resources.items[i], resources);
	}
}
