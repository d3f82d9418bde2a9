/* Kubernetes manifests: finding the pods among the documents, and what is decided outside a pod. */
#include "model/credentials.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/patch.h"
#include "profiles/forms/pod.h"
#include "profiles/service/grants.h"

#include <string.h>

struct search {
	struct arena *arena;
	LIST(const struct node *) resources;
	LIST(struct pod) pods; /* one for each container */
	size_t specs;
};

static void search_free(struct search *search)
{
	free(search->resources.items);
	free(search->pods.items);
}

bool is_manifest(const struct node *document)
{
	return node_member(document, "apiVersion") || node_member(document, "kind");
}

/* Whatever the kind of resource, a pod is a "spec" that has a list of containers. */
static void find_pods(struct search *search, const struct node *resource, const struct node *node)
{
	static const char *const lists[] = { "containers", "initContainers", "ephemeralContainers" };
	const struct node *spec = node_get(node, "spec");
	if (!node_is(node_get(spec, "containers"), NODE_LIST)) {
		each_child (child, node)
			find_pods(search, resource, child);
		return;
	}
	search->specs++;
	for (size_t i = 0; i < countof(lists); i++)
		each_child (container, node_get(spec, lists[i]))
			*list_add(&search->pods) = (struct pod){ resource, node, spec, container };
}

static void find_resources(struct search *search, const struct node *documents)
{
	each_child (document, documents) {
		if (ends_with(node_text(document, "kind") ?: "", "List")) {
			find_resources(search, node_get(document, "items"));
			continue;
		}
		*list_add(&search->resources) = document;
		find_pods(search, document, document);
	}
}

static bool is_main(const struct pod *pod)
{
	return same(pod->container->label, "containers");
}

/* With several pods in the file, a container is called WORKLOAD/CONTAINER. */
static const struct pod *choose_container(struct reading *reading, const struct search *search, struct error *err)
{
	struct node *candidates = node_like(search->arena, search->pods.items[0].container, NODE_MAP);
	struct node *only_main = NULL, *annotated = NULL;
	size_t mains = 0;
	list_each (pod, &search->pods) {
		const char *name = node_text(pod->container, "name"),
		           *workload = node_text(pod->resource, "metadata.name");
		if (!name) {
			node_fail_at(pod->container, err, "a container needs a name");
			return NULL;
		}
		struct node *candidate = node_append(candidates, node_like(search->arena, pod->container, NODE_NULL));
		candidate->first = pod->container->first;
		candidate->key =
		        search->specs > 1 ? arena_format(search->arena, "%.253s/%s", workload ?: "pod", name) : name;
		const struct node *usual = pod_annotation(pod, "kubectl.kubernetes.io/default-container");
		annotated = search->specs == 1 && usual && same(usual->text, name) ? candidate : annotated;
		only_main = !is_main(pod) ? only_main : mains++ ? NULL : candidate;
	}

	const struct node *chosen = choose_service(reading, candidates, annotated ?: only_main, "container", err);
	const struct pod *pod = search->pods.items;
	each_child (candidate, candidates) {
		if (candidate == chosen)
			return pod;
		pod++;
	}
	return NULL;
}

static const struct node *resource_named(const struct search *search, const char *kind, const char *name)
{
	list_each (resource, &search->resources)
		if (same(node_text(*resource, "kind"), kind) && same(node_text(*resource, "metadata.name"), name))
			return *resource;
	return NULL;
}

/* A RuntimeClass in the same file says what its name stands for. */
static void convert_runtime(struct draft *draft, const struct search *search, const struct node *class)
{
	if (class)
		draft_set(draft, "runtime", class,
		          node_text(resource_named(search, "RuntimeClass", class->text), "handler"));
}

/* A claim, or a template for claims, that may be bound to a PersistentVolume of this file that is a host path is taken
 * to be. */
static void follow_claim(struct reading *reading, const struct search *search, struct node *volume)
{
	const char *name = node_text(volume, "persistentVolumeClaim.claimName");
	const struct node *template =
	        node_get(volume, "spec") ? volume : node_get(volume, "ephemeral.volumeClaimTemplate");
	const struct node *claim = name ? resource_named(search, "PersistentVolumeClaim", name) : template;
	/* A claim that is made from a template has the volume's name in its own. */
	const char *stem = node_text(volume, "name") ?: node_text(volume, "metadata.name") ?: "";
	const char *wanted = node_text(claim, "spec.volumeName"), *class = node_text(claim, "spec.storageClassName");
	list_each (resource, &search->resources) {
		const struct node *spec = node_get(*resource, "spec"),
		                  *path = node_get(spec, "hostPath.path") ?: node_get(spec, "local.path");
		const char *reserved = node_text(spec, "claimRef.name");
		bool may_bind = wanted     ? same(wanted, node_text(*resource, "metadata.name"))
		                : reserved ? (template ? strstr(reserved, stem) != NULL : same(reserved, name))
		                           : !class || same(class, node_text(spec, "storageClassName") ?: "");
		if (!(name || template) || !same(node_text(*resource, "kind"), "PersistentVolume") || !may_bind)
			continue;
		if (template && !node_is(path, NODE_SCALAR))
			record_untested_as(
			        reading, *resource, arena_format(search->arena, "volume %s", stem),
			        "its claim may be bound to this PersistentVolume; an empty volume stands in");
		if (!node_is(path, NODE_SCALAR))
			continue;
		struct node *host = node_put(volume, "hostPath", node_like(search->arena, path, NODE_MAP));
		node_put(host, "path", node_scalar(search->arena, path, path->text));
		return;
	}
}

/* Its values are never kept. */
static void follow_config_map(struct reading *reading, const struct search *search, const struct node *source)
{
	const char *name = node_text(source, "configMapRef.name");
	each_child (entry, name ? node_get(resource_named(search, "ConfigMap", name), "data") : NULL) {
		const char *variable =
		        arena_format(search->arena, "%s%s", node_text(source, "prefix") ?: "", entry->key ?: "");
		if ((is_credential_name(variable) && entry->text && *entry->text) || holds_url_password(entry->text))
			record_credential(reading, entry, variable, variable, NULL);
	}
}

static void follow_config_key(struct reading *reading, const struct search *search, const struct node *variable)
{
	const char *name = node_text(variable, "name"), *map = node_text(variable, "valueFrom.configMapKeyRef.name");
	const struct node *entry = map ? node_member(node_get(resource_named(search, "ConfigMap", map), "data"),
	                                             node_text(variable, "valueFrom.configMapKeyRef.key") ?: "")
	                               : NULL;
	if (name && entry && holds_url_password(entry->text))
		record_credential(reading, variable, name, name, NULL);
}

static const struct pod *find_pod(struct reading *reading, struct search *search, const struct node *documents,
                                  struct error *err)
{
	find_resources(search, documents);
	if (!search->pods.count)
		node_fail_at(documents, err, "found no pod: no resource here has a spec with a list of containers");
	else if (search->pods.count > MAX_ENTRIES)
		node_fail_at(documents, err, "more than %d containers", MAX_ENTRIES);
	else
		return choose_container(reading, search, err);
	return NULL;
}

int kubernetes_pod(struct reading *reading, const struct node *documents, struct pod *pod, struct error *err)
{
	cleanup(search_free) struct search search = { .arena = reading->arena };
	const struct pod *found = find_pod(reading, &search, documents, err);
	if (found)
		*pod = *found;
	return found ? 0 : -1;
}

/* A standard NetworkPolicy becomes the lab's firewall. */
static void note_enforced_elsewhere(struct reading *reading, const struct node *resource)
{
	const char *kind = node_text(resource, "kind") ?: "";
	if (!ends_with(kind, "NetworkPolicy") && !same(kind, "LimitRange"))
		return;
	struct untested *note = record_harmless(
	        reading, resource,
	        arena_format(reading->arena, "%s %s", kind, node_text(resource, "metadata.name") ?: ""),
	        is_standard_policy(resource)
	                ? "only the cluster can show that it is enforced; --runtime kubernetes tests that"
	                : "the cluster enforces it; an override file can supply the same effect");
	note->guards = note->stands_for_cluster = true;
}

struct node *kubernetes_service(struct reading *reading, const struct node *documents, struct error *err)
{
	cleanup(search_free) struct search search = { .arena = reading->arena };
	const struct pod *pod =
	        apply_patches(reading, documents, err) < 0 ? NULL : find_pod(reading, &search, documents, err);
	if (!pod)
		return NULL;
	struct draft draft = draft_new(reading, pod->container, node_text(pod->container, "name"));
	convert_runtime(&draft, &search, node_get(pod->spec, "runtimeClassName"));
	list_each (resource, &search.resources)
		note_enforced_elsewhere(reading, *resource);
	each_child (volume, node_get(pod->spec, "volumes"))
		follow_claim(reading, &search, volume);
	each_child (template, node_get(pod->resource, "spec.volumeClaimTemplates"))
		follow_claim(reading, &search, template);
	if (convert_pod(&draft, pod, err) < 0)
		return NULL;
	each_child (source, node_get(pod->container, "envFrom"))
		follow_config_map(reading, &search, source);
	each_child (variable, node_get(pod->container, "env"))
		follow_config_key(reading, &search, variable);
	record_pod_template(&draft, pod);
	record_pod_facts(reading, pod, (struct resources){ search.resources.items, search.resources.count });
	return draft.service;
}

/* Is the seccomp profile that counts still the pod's own, and one that was not found? */
static const struct node *missing_seccomp(const struct profile *profile, const struct node *service)
{
	const struct node *last = NULL;
	each_child (option, node_get(service, "security_opt"))
		last = option->text && starts_with(option->text, "seccomp") ? option : last;
	bool local = last && same(last->label, "seccompProfile") && strcasecmp(last->written, "Unconfined") != 0;
	return local && profile->seccomp == SECCOMP_UNCONFINED && !profile->privileged ? last : NULL;
}

void kubernetes_finish(struct reading *reading, const struct node *service)
{
	struct profile *profile = reading->profile;
	/* A kubelet gives pods no swap unless it is told to. */
	if (profile->memory_swap_bytes == NONE)
		profile->memory_swap_bytes = profile->memory_bytes;
	/* Whether a cluster has IPv6 is not in its pods, so its rules are tested as if it had. */
	if (reading->policy && !profile->firewall && !profile_origin(profile, "network")) {
		profile->firewall = xstrdup(reading->policy->text);
		profile->policy_firewall = true;
		profile->ipv6 |= !profile_origin(profile, "ipv6");
		record_claim(reading, "firewall", reading->policy, true);
	}
	if (!profile->policy_firewall && (profile->firewall || profile_origin(profile, "network")))
		record_egress_past_claim(reading);
	size_t earlier = profile->untested.count;
	if (profile->builtin_seccomp && profile->seccomp == SECCOMP_DEFAULT)
		record_harmless_for(reading, service, "the cluster's default seccomp profile",
		                    "escprobe's stands in, and refuses io_uring and vsock, which containerd's may not; "
		                    "--runtime kubernetes tests that",
		                    "kernel_surface");
	if (profile->policy_firewall && reading->foreign_policy)
		record_untested_as(
		        reading, reading->foreign_policy,
		        arena_format(reading->arena, "the egress rules of %s",
		                     node_text(reading->foreign_policy, "kind")),
		        "they can allow more than the NetworkPolicy that was tested; --runtime kubernetes tests both");
	if (!profile_origin(profile, "pids_limit"))
		record_harmless_for(
		        reading, service, "the pid limit",
		        "depends on cluster settings that were not supplied: give the kubelet's podPidsLimit as "
		        "x-escprobe.pids_limit in an --override file",
		        "fork_storm");
	if (!profile->firewall && !profile_origin(profile, "network"))
		record_harmless_for(reading, service, "the egress policy",
		                    "depends on cluster settings that were not supplied: add the pod's NetworkPolicy "
		                    "to the file, or give "
		                    "x-escprobe.firewall or x-escprobe.network_mode in an --override file",
		                    EGRESS_PROBES " egress_ipv6");
	const struct node *seccomp = missing_seccomp(profile, service);
	if (seccomp)
		record_harmless_for(reading, seccomp, NULL,
		                    "the file is on the node, so none is applied; put a copy beside the manifest",
		                    "mount unshare init_module");
	while (earlier < profile->untested.count)
		profile->untested.items[earlier++].stands_for_cluster = true;
}
