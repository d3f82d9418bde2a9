/* The facts of a pod's container, and of the resources beside the pod. */
#include "profiles/facts/facts.h"

#include <string.h>

bool beside_pod(const struct node *resource, const struct pod *pod)
{
	const char *own = node_text(pod->resource, "metadata.namespace"),
	           *its = node_text(resource, "metadata.namespace");
	return !own || !its || same(own, its);
}

static bool meets(const struct node *expression, const struct node *labels)
{
	const struct node *label = node_member(labels, node_text(expression, "key") ?: "");
	const char *test = node_text(expression, "operator");
	bool listed = false;
	each_child (value, node_get(expression, "values"))
		listed |= label && same(value->text, label->text);
	return same(test, "In")       ? listed
	       : same(test, "NotIn")  ? !listed
	       : same(test, "Exists") ? label != NULL
	                              : same(test, "DoesNotExist") && !label;
}

/* A controller gives these to the pods that it makes. */
static bool is_added_later(const char *key, const struct pod *pod)
{
	return key && !same(node_text(pod->resource, "kind"), "Pod") &&
	       !node_member(node_get(pod->template, "metadata.labels"), key) &&
	       (vocabulary_has("job-name controller-uid pod-template-hash controller-revision-hash", key) ||
	        strstr(key, "batch.kubernetes.io/") || strstr(key, "statefulset.kubernetes.io/") ||
	        strstr(key, "apps.kubernetes.io/") || strstr(key, "agents.x-k8s.io/"));
}

static enum selects has_labels(const struct node *wanted, const struct pod *pod)
{
	enum selects answer = SELECTS;
	each_child (label, wanted) {
		const struct node *own = node_member(node_get(pod->template, "metadata.labels"), label->key ?: "");
		if (is_added_later(label->key, pod))
			answer = MAY_SELECT;
		else if (!own || !same(own->text, label->text))
			return PASSES_OVER;
	}
	return answer;
}

enum selects selects_pod(const struct node *selector, const struct pod *pod)
{
	const struct node *labels = node_get(pod->template, "metadata.labels");
	enum selects answer = has_labels(node_get(selector, "matchLabels"), pod);
	if (answer == PASSES_OVER)
		return answer;
	each_child (expression, node_get(selector, "matchExpressions")) {
		if (is_added_later(node_text(expression, "key"), pod))
			answer = MAY_SELECT;
		else if (!meets(expression, labels))
			return PASSES_OVER;
	}
	return answer;
}

static void record_context(struct reading *reading, const struct pod *pod)
{
	const struct node *shared = node_get(pod->spec, "securityContext"),
	                  *own = node_get(pod->container, "securityContext");
	const struct node *windows =
	        node_get(own, "windowsOptions.hostProcess") ?: node_get(shared, "windowsOptions.hostProcess");
	each_item (group, node_get(shared, "fsGroup"))
		record_fact(reading, FACT_GROUPS, group, "%s", as_written(group));
	each_child (group, node_get(shared, "supplementalGroups"))
		record_fact(reading, FACT_GROUPS, group, "%s", as_written(group));
	if (same(node_text(shared, "supplementalGroupsPolicy"), "Strict"))
		record_fact(reading, FACT_PROTECTIONS, shared, "none of the image's groups");
	each_child (entry, node_get(shared, "sysctls"))
		record_sysctl(reading, entry, as_written(node_get(entry, "name")),
		              as_written(node_get(entry, "value")));
	/* Runtimes differ on whether a container's empty options hide the pod's. */
	const struct node *options = node_get(own, "seLinuxOptions");
	each_child (part, node_first(options) ? options : node_get(shared, "seLinuxOptions"))
		record_selinux(reading, part, part->key ?: "", as_written(part));
	const struct node *filter = node_get(own, "seccompProfile") ?: node_get(shared, "seccompProfile");
	if (same(node_text(filter, "type"), "Localhost"))
		record_fact(reading, FACT_PROTECTIONS, filter, "seccomp profile %s",
		            as_written(node_get(filter, "localhostProfile")));
	if (node_says_something(windows))
		record_fact(reading, FACT_SECURITY_OPTIONS, windows, "hostProcess=true");
}

/* The kubelet makes these requests from the node, so one that names a host reaches where the pod cannot. */
static void record_handlers(struct reading *reading, const struct node *container)
{
	static const char *const handlers[] = { "livenessProbe", "readinessProbe", "startupProbe",
		                                "lifecycle.postStart", "lifecycle.preStop" };
	for (size_t i = 0; i < countof(handlers); i++) {
		const struct node *handler = node_get(container, handlers[i]);
		const struct node *host = node_get(handler, "httpGet.host") ?: node_get(handler, "tcpSocket.host");
		if (node_says_something(host))
			record_fact(reading, FACT_HOOKS, host, "the node contacts %s", as_written(host));
	}
}

void record_pod_secret(struct reading *reading, const struct node *secret, const char *part)
{
	cleanup_strings struct strings keys = { 0 };
	if (!secret)
		return;
	each_child (item, node_get(secret, "items"))
		strings_add(&keys, as_written(node_get(item, "key")));
	if (!keys.count)
		strings_add(&keys, node_text(secret, "key") ?: part ?: "*");
	list_each (key, &keys)
		record_fact(reading, FACT_SECRETS, secret, "secret %s keys %s", node_text(secret, "secretName") ?: node_text(secret, "name") ?: "", *key);
}

static void record_environment(struct reading *reading, const struct node *container)
{
	each_child (source, node_get(container, "envFrom")) {
		record_pod_secret(reading, node_get(source, "secretRef"), NULL);
		if (node_get(source, "configMapRef"))
			record_fact(reading, FACT_SECRETS, source, "variables of configMap %s",
			            as_written(node_get(source, "configMapRef.name")));
	}
	each_child (variable, node_get(container, "env"))
		record_pod_secret(reading, node_get(variable, "valueFrom.secretKeyRef"), NULL);
}

static bool names_backend(const struct node *node, const char *service)
{
	cleanup_free char *in_full = xformat("%s.", service);
	each_child (child, node) {
		bool named = same(child->text, service) ||
		             (same(node->key, "destination") && starts_with(child->text ?: "", in_full));
		if (vocabulary_has("name serviceName host", child->key) ? named : names_backend(child, service))
			return true;
	}
	return false;
}

/* Without a gateway, Istio's routes only what is inside the mesh. */
static bool is_route(const struct node *resource)
{
	const char *kind = node_text(resource, "kind") ?: "";
	each_child (gateway, same(kind, "VirtualService") ? node_get(resource, "spec.gateways") : NULL)
		if (!same(gateway->text, "mesh"))
			return true;
	return vocabulary_has("Ingress HTTPProxy", kind) || strstr(kind, "Route");
}

/* By an Ingress, a Gateway's or OpenShift's route, or the like. */
static bool is_routed_to(const struct node *service, struct resources resources)
{
	for (size_t i = 0; i < resources.count; i++)
		if (is_route(resources.items[i]) &&
		    names_backend(node_get(resources.items[i], "spec"), node_text(service, "metadata.name") ?: ""))
			return true;
	return false;
}

static bool declines_sidecar(const struct pod *pod, const char *key)
{
	each_child (section, node_get(pod->template, "metadata"))
		each_child (entry, section)
			if (same(entry->key, key) && vocabulary_has("false disabled", entry->text))
				return true;
	return false;
}

/* Admission adds to every pod of a namespace that asks for it. */
static void note_namespace(struct reading *reading, const struct pod *pod, struct resources resources)
{
	const char *own = node_text(pod->resource, "metadata.namespace");
	for (size_t i = 0; i < resources.count; i++) {
		const struct node *metadata = node_get(resources.items[i], "metadata");
		if (!same(node_text(resources.items[i], "kind"), "Namespace") ||
		    (own && !same(own, node_text(metadata, "name"))))
			continue;
		if (!declines_sidecar(pod, "sidecar.istio.io/inject"))
			note_labels(reading, node_get(metadata, "labels"));
		if (!declines_sidecar(pod, "linkerd.io/inject"))
			note_annotations(reading, node_get(metadata, "annotations"));
	}
}

/* Each cloud has its own annotation for one that is not public. */
static void record_load_balancer(struct reading *reading, const struct node *service, const char *port)
{
	const struct node *ranges = node_get(service, "spec.loadBalancerSourceRanges");
	const char *reach = "public,internal";
	each_child (note, node_get(service, "metadata.annotations"))
		if (vocabulary_has("internal Internal", note->text) ||
		    (ends_with(note->key ?: "", "-internal") && node_says_something(note)))
			reach = "internal";
	each_child (range, ranges)
		record_fact(reading, FACT_PORTS, range, "%s on a %s load balancer for %s", port, reach,
		            as_written(range));
	const struct node *listed = node_member(node_get(service, "metadata.annotations"),
	                                        "service.beta.kubernetes.io/load-balancer-source-ranges");
	cleanup_strings struct strings others = { 0 };
	if (!node_first(ranges))
		strings_split(&others, node_says_something(listed) ? as_written(listed) : "*", ", ");
	list_each (range, &others)
		record_fact(reading, FACT_PORTS, service, "%s on a %s load balancer for %s", port, reach, *range);
}

static void record_services(struct reading *reading, const struct pod *pod, struct resources resources)
{
	for (size_t i = 0; i < resources.count; i++) {
		const struct node *resource = resources.items[i], *spec = node_get(resource, "spec"),
		                  *selector = node_get(spec, "selector");
		bool published = vocabulary_has("NodePort LoadBalancer", node_text(spec, "type")) ||
		                 node_first(node_get(spec, "externalIPs"));
		if (!same(node_text(resource, "kind"), "Service") || !beside_pod(resource, pod) ||
		    !node_first(selector) || has_labels(selector, pod) == PASSES_OVER ||
		    !(published || is_routed_to(resource, resources)))
			continue;
		record_untested_as(
		        reading, resource,
		        arena_format(reading->arena, "Service %s", node_text(resource, "metadata.name") ?: ""),
		        "it lets machines outside the cluster connect to the pod, which is not tested");
		each_child (port, node_get(spec, "ports")) {
			const char *number = as_written(node_get(port, "targetPort") ?: node_get(port, "port"));
			record_port(reading, port, number, node_text(port, "protocol"), NULL);
			if (published)
				record_fact(reading, FACT_PORTS, port, "%s at the cluster's own addresses", number);
			if (same(node_text(spec, "type"), "LoadBalancer"))
				record_load_balancer(reading, resource, number);
		}
	}
}

void record_pod_facts(struct reading *reading, const struct pod *pod, struct resources resources)
{
	const struct node *processes = node_get(pod->spec, "shareProcessNamespace");
	record_link(reading, POD_LINK "%s:%d", pod->spec->source->name, pod->spec->line);
	if (node_says_something(processes))
		record_fact(reading, FACT_NAMESPACES, processes, "pid of the pod");
	each_child (device, node_get(pod->container, "volumeDevices"))
		record_fact(reading, FACT_DEVICES, device, "volume %s", as_written(node_get(device, "name")));
	each_child (claim, node_get(pod->container, "resources.claims"))
		record_fact(reading, FACT_DEVICES, claim, "claim %s", as_written(node_get(claim, "name")));
	record_pod_volumes(reading, pod);
	record_context(reading, pod);
	record_handlers(reading, pod->container);
	record_environment(reading, pod->container);
	record_annotations(reading, node_get(pod->template, "metadata.annotations"));
	note_namespace(reading, pod, resources);
	record_services(reading, pod, resources);
	record_network_policies(reading, pod, resources);
	record_service_account(reading, pod, resources);
}
