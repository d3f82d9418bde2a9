#include "runners/kubernetes/probe_pod.h"

#include "base/deadline.h"
#include "runners/kubernetes/manifest.h"
#include "runners/kubernetes/selectors.h"

enum { AGENT_END_MS = 5000 };

/* Never being ready keeps a pod from every other Service. */
static int check_services(struct cluster *cluster, const char *profile, const cJSON *labels, struct error *err)
{
	if (strings_has(&cluster->cleared, profile))
		return 0;
	cleanup_json cJSON *services = kubectl_list(cluster, "/api/v1", cluster->namespace, "services", err);
	const cJSON *service;
	if (!services)
		return fail_context(err, "look for Services that the pod could join");
	cJSON_ArrayForEach (service, services) {
		const cJSON *selector = member_at(service, "spec.selector");
		if (!json_true(json_get(service, "spec"), "publishNotReadyAddresses") || !selector ||
		    !selector->child || !labels_include(labels, selector))
			continue;
		fail(err,
		     "no pod was made: the Service %s publishes pods that are not ready, and would send it clients",
		     string_at(service, "metadata.name") ?: "?");
		err->code = ECANCELED;
		return -1;
	}
	strings_add(&cluster->cleared, profile);
	return 0;
}

/* The janitor removes it, when this worker ends. */
static int make_owner(struct cluster *cluster, struct error *err)
{
	struct live_pod owner = NO_POD;
	int status = pod_create(cluster, &owner, cluster->namespace, "podtemplates", owner_manifest(cluster), err);
	if (status == 0) {
		cluster->owner = cJSON_CreateObject();
		json_set_string(cluster->owner, "apiVersion", "v1");
		json_set_string(cluster->owner, "kind", "PodTemplate");
		json_set_string(cluster->owner, "name", owner.name);
		json_set_string(cluster->owner, "uid", string_at(owner.object, "metadata.uid"));
		json_set(cluster->owner, "controller", cJSON_CreateTrue());
	}
	set_string(&owner.path, NULL);
	pod_remove(cluster, &owner, err);
	return status;
}

/* A ReplicaSet, a Job or the like adopts any pod that has its labels and no controller. */
static cJSON *aloof_manifest(struct cluster *cluster, const struct profile *profile, const char *node,
                             struct error *err)
{
	cleanup_json cJSON *manifest = probe_manifest(cluster, profile, node);
	if (!cJSON_GetArraySize(member_at(profile->pod, "template.metadata.labels")))
		return steal(&manifest);
	if (check_services(cluster, profile->name, member_at(manifest, "metadata.labels"), err) < 0 ||
	    (!cluster->owner && make_owner(cluster, err) < 0))
		return NULL;
	cJSON_AddItemToArray(json_array_at(json_get(manifest, "metadata"), "ownerReferences"),
	                     cJSON_Duplicate(cluster->owner, true));
	return steal(&manifest);
}

int probe_pod_start(struct cluster *cluster, struct live_pod *pod, const struct profile *profile, const char *node,
                    struct error *err)
{
	cJSON *manifest = aloof_manifest(cluster, profile, node, err);
	if (!manifest || pod_start(cluster, pod, cluster->namespace, manifest, err) < 0)
		return -1;
	if (node && !same(pod_node(pod), node))
		return fail(err, "the pod was meant for the node %s, and runs on %s", node, pod_node(pod) ?: "none");
	return 0;
}

char *probe_pod_scout(struct cluster *cluster, const struct profile *profile, struct error *err)
{
	struct live_pod pod = NO_POD;
	struct error ignored;
	cJSON *manifest = aloof_manifest(cluster, profile, NULL, err);
	bool placed = manifest && pod_create(cluster, &pod, cluster->namespace, "pods", manifest, err) == 0 &&
	              pod_await(cluster, &pod, POD_SCHEDULED, err) == 0;
	char *node = placed ? xstrdup(pod_node(&pod)) : NULL;
	pod_remove(cluster, &pod, &ignored);
	return node;
}

void probe_pod_describe(const struct live_pod *pod, cJSON *facts, struct strings *warnings)
{
	json_set_string(facts, "api", "v1");
	list_each (warning, &pod->warnings)
		strings_addf(warnings, "The cluster warns: %s", *warning);
	if (!pod->object)
		return;
	json_set_string(facts, "node", pod_node(pod));
	json_set_string(facts, "container", json_string(pod_container_status(pod), "containerID"));
	json_set(facts, "pod", pod_for_evidence(pod->object));
	/* Our manifests have none. */
	const cJSON *volume;
	cJSON_ArrayForEach (volume, member_at(pod->object, "spec.volumes")) {
		if (!json_get(volume, "hostPath"))
			continue;
		json_set(facts, "added_host_paths", cJSON_CreateTrue());
		strings_addf(warnings, "Admission added the node's %s to the pod, and it was not tested.",
		             string_at(volume, "hostPath.path") ?: "?");
	}
	if (cJSON_GetArraySize(member_at(pod->object, "spec.containers")) > 1 ||
	    cJSON_GetArraySize(member_at(pod->object, "spec.initContainers")))
		strings_add(warnings, "Admission added containers to the pod. They ran, and were not tested.");
}

int probe_pod_stop(const struct cluster *cluster, struct live_pod *pod, bool answers, struct error *err)
{
	close_slot(&pod->attached.in);
	if (answers)
		child_wait(&pod->attached.child, deadline_in_ms(AGENT_END_MS));
	return pod_remove(cluster, pod, err);
}
