#include "profiles/forms/pod.h"

#include "model/capabilities.h"
#include "profiles/document/source.h"

#include <math.h>
#include <string.h>

#define SHARED_CONTEXT "runAsUser runAsGroup runAsNonRoot seccompProfile appArmorProfile seLinuxOptions windowsOptions"
#define CONTAINER_CONTEXT "capabilities privileged readOnlyRootFilesystem allowPrivilegeEscalation procMount"
#define POD_CONTEXT \
	"fsGroup fsGroupChangePolicy supplementalGroups supplementalGroupsPolicy sysctls seLinuxChangePolicy"

static const char pod_keys[] =
        "containers initContainers ephemeralContainers volumes securityContext runtimeClassName hostNetwork hostPID "
        "hostIPC hostUsers shareProcessNamespace automountServiceAccountToken serviceAccount serviceAccountName "
        "resources resourceClaims dnsConfig dnsPolicy hostAliases activeDeadlineSeconds affinity enableServiceLinks "
        "hostname hostnameOverride imagePullSecrets nodeName nodeSelector os overhead preemptionPolicy priority "
        "priorityClassName readinessGates restartPolicy schedulerName schedulingGates setHostnameAsFQDN subdomain "
        "terminationGracePeriodSeconds tolerations topologySpreadConstraints";
static const char container_keys[] =
        "name image securityContext resources volumeMounts volumeDevices env envFrom lifecycle ports args command "
        "imagePullPolicy livenessProbe readinessProbe startupProbe resizePolicy restartPolicy restartPolicyRules stdin "
        "stdinOnce targetContainerName terminationMessagePath terminationMessagePolicy tty workingDir";

static bool harmless_selinux_option(const struct node *member)
{
	return same(member->key, "type") ? harmless_selinux_type(member->text)
	                                 : same(member->key, "level") || !node_says_something(member);
}

static bool harmless_windows_option(const struct node *member)
{
	return same(member->key, "runAsUserName") || !node_says_something(member);
}

static const struct unreproduced pod_unreproduced[] = {
	{ "shareProcessNamespace", "the other containers' processes are not there for the probes to reach", OPENS },
	{ "securityContext.sysctls", "kernel settings are not applied", .harmless = harmless_sysctl },
	/* It is the group that owns the pod's own volumes. */
	{ "securityContext.fsGroup", "extra groups are not given to the probes", OPENS, any_value },
	{ "securityContext.supplementalGroups", "extra groups are not given to the probes", OPENS },
	{ "securityContext.seLinuxOptions", "this option is not applied", .harmless = harmless_selinux_option },
	{ "securityContext.windowsOptions", "this option is not applied", .harmless = harmless_windows_option },
	{ "hostAliases", "the hosts that it names are not contacted", .harmless = any_value },
	{ 0 },
};
static const struct unreproduced container_unreproduced[] = {
	{ "volumeDevices resources.claims", "real devices are never passed to a sandbox", UNSAFE_ON_ENGINE },
	{ "lifecycle", "nothing from the file is ever run", .harmless = any_value },
	{ "lifecycle.postStart.httpGet.host lifecycle.postStart.tcpSocket.host lifecycle.preStop.httpGet.host "
	  "lifecycle.preStop.tcpSocket.host livenessProbe.httpGet.host livenessProbe.tcpSocket.host "
	  "readinessProbe.httpGet.host readinessProbe.tcpSocket.host startupProbe.httpGet.host "
	  "startupProbe.tcpSocket.host",
	  "the kubelet connects to it from the node, past any network policy" },
	{ "securityContext.seLinuxOptions", "this option is not applied", .harmless = harmless_selinux_option },
	{ "securityContext.windowsOptions", "this option is not applied", .harmless = harmless_windows_option },
	{ 0 },
};

const struct node *pod_annotation(const struct pod *pod, const char *name)
{
	const struct node *value = node_member(node_get(pod->template, "metadata.annotations"), name);
	return node_is(value, NODE_SCALAR) ? value : NULL;
}

int draft_quantity(struct draft *draft, struct node *map, const char *path, const struct node *from, bool bytes,
                   struct error *err)
{
	double amount = 0;
	if (read_quantity(from, &amount, err) < 0)
		return -1;
	draft_member(draft, map, path, from,
	             arena_format(draft->arena, "%.*f", bytes ? 0 : 3, bytes ? ceil(amount) : amount));
	return 0;
}

/* A protection at the wrong level protects nothing, and the API server may drop it without a word. */
static int check_level(struct reading *reading, const struct node *map, const char *keys, const char *misplaced,
                       const char *home, struct error *err)
{
	if (expect_map(map, err) < 0)
		return -1;
	each_child (member, map)
		if (vocabulary_has(misplaced, member->key))
			return node_fail_at(member, err, "%s has no effect here; it belongs in %s", member->key, home);
	return note_unknown_keys(reading, map, keys, err);
}

static int check_keys(struct reading *reading, const struct pod *pod, struct error *err)
{
	const struct node *context = node_get(pod->container, "securityContext");
	if (check_level(reading, pod->spec, pod_keys, SHARED_CONTEXT " " CONTAINER_CONTEXT, "a securityContext", err) <
	            0 ||
	    check_level(reading, pod->container, container_keys, SHARED_CONTEXT " " CONTAINER_CONTEXT,
	                "the container's securityContext", err) < 0 ||
	    check_level(reading, node_get(pod->spec, "securityContext"), SHARED_CONTEXT " " POD_CONTEXT,
	                CONTAINER_CONTEXT, "the container's securityContext", err) < 0 ||
	    check_level(reading, context, SHARED_CONTEXT " " CONTAINER_CONTEXT, POD_CONTEXT,
	                "the pod's securityContext", err) < 0 ||
	    note_unknown_keys(reading, node_get(context, "capabilities"), "add drop", err) < 0)
		return -1;
	return note_unknown_keys(reading, node_get(pod->container, "resources"), "limits requests claims", err);
}

/* The container's setting beats the pod's. */
static const struct node *in_context(const struct pod *pod, const char *key)
{
	return node_get(node_get(pod->container, "securityContext"), key)
	               ?: node_get(node_get(pod->spec, "securityContext"), key);
}

/* Runtimes add and then drop, where Docker drops and then adds. Dropping ALL comes first in both. containerd puts CAP_
 * before every name, and CRI-O before those that lack it, so such a name may be added and yet not dropped. */
static int convert_capabilities(struct draft *draft, const struct node *capabilities, struct error *err)
{
	const struct node *adds = node_get(capabilities, "add"), *drops = node_get(capabilities, "drop");
	cleanup_strings struct strings names = { 0 };
	uint64_t dropped = 0;
	if (read_strings(adds, &names, err) < 0 || read_strings(drops, &names, err) < 0)
		return -1;
	each_item (item, drops) {
		int number = capability_number(item->text);
		if (strncasecmp(item->text, "CAP_", 4) == 0) {
			record_harmless(draft->reading, item, NULL,
			                "Kubernetes names capabilities without CAP_, so this drops nothing");
			continue;
		}
		draft_add(draft, "cap_drop", item, NULL);
		dropped |= number < 0 ? 0 : UINT64_C(1) << number;
	}
	each_item (item, adds)
		if (capability_number(item->text) < 0 || !(dropped >> capability_number(item->text) & 1))
			draft_add(draft, "cap_add", item, NULL);
	return 0;
}

enum profile_type { RUNTIME_DEFAULT, UNCONFINED, LOCALHOST };

/* A seccompProfile or an appArmorProfile. */
static int read_profile_type(const struct node *node, int *type, const char **local, struct error *err)
{
	static const char *const types[] = { "RuntimeDefault", "Unconfined", "Localhost", NULL };
	if (expect_keys(node, "type localhostProfile", err) < 0 ||
	    read_choice(node_get(node, "type"), types, type, err) < 0)
		return -1;
	*local = node_text(node, "localhostProfile");
	if (node && (!node_get(node, "type") || (*type == LOCALHOST && !*local)))
		return node_fail(node, err, "it needs a type, and for Localhost a localhostProfile");
	return 0;
}

/* A node's profile is looked for beside the manifest. */
static int convert_seccomp(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *node = in_context(pod, "seccompProfile");
	int type = UNCONFINED;
	const char *local, *value = "unconfined";
	if (read_profile_type(node, &type, &local, err) < 0)
		return -1;
	struct node *shown = node_like(draft->arena, node ?: pod->container, NODE_SCALAR);
	shown->label = node ? node->label : "no seccompProfile";
	shown->written = type == LOCALHOST ? local : node_text(node, "type");
	if (type == RUNTIME_DEFAULT)
		value = "builtin";
	for (const char *path = type == LOCALHOST ? local : NULL; path; path = strchr(path, '/')) {
		path += *path == '/';
		if (*path && access(clean_path(draft->arena, shown->source->folder, path), F_OK) == 0) {
			value = arena_format(draft->arena, "./%s", path);
			break;
		}
	}
	draft_add(draft, "security_opt", shown, arena_format(draft->arena, "seccomp=%s", value));
	return 0;
}

static int convert_apparmor(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *node = in_context(pod, "appArmorProfile");
	const char *name = node_text(pod->container, "name") ?: "", *local;
	const struct node *old = pod_annotation(
	        pod, arena_format(draft->arena, "container.apparmor.security.beta.kubernetes.io/%s", name));
	int type = RUNTIME_DEFAULT;
	if (read_profile_type(node, &type, &local, err) < 0)
		return -1;
	if (!node && old && !same(old->text, "runtime/default")) {
		type = starts_with(old->text, "localhost/") ? LOCALHOST : UNCONFINED;
		local = basename(old->text);
	}
	if (type != RUNTIME_DEFAULT)
		draft_add(draft, "security_opt", node ?: old,
		          arena_format(draft->arena, "apparmor=%s", type == LOCALHOST ? local : "unconfined"));
	return 0;
}

static int convert_context(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *escalation = in_context(pod, "allowPrivilegeEscalation"),
	                  *proc = in_context(pod, "procMount");
	bool escalates = true, non_root = false;
	if (read_bool(escalation, &escalates, err) < 0 ||
	    read_bool(in_context(pod, "runAsNonRoot"), &non_root, err) < 0)
		return -1;
	draft->reading->profile->non_root = non_root && !in_context(pod, "runAsUser");
	draft_add(draft, "security_opt", escalation, escalates ? "no-new-privileges:false" : "no-new-privileges");
	if (proc && !same(proc->text, "Default"))
		draft_add(draft, "security_opt", proc, "systempaths=unconfined");
	draft_set(draft, "read_only", in_context(pod, "readOnlyRootFilesystem"), NULL);
	draft_set(draft, "privileged", in_context(pod, "privileged"), NULL);
	if (draft_user(draft, in_context(pod, "runAsUser"), in_context(pod, "runAsGroup"), err) < 0 ||
	    convert_capabilities(draft, in_context(pod, "capabilities"), err) < 0 ||
	    convert_seccomp(draft, pod, err) < 0)
		return -1;
	return convert_apparmor(draft, pod, err);
}

static int convert_limits(struct draft *draft, const struct node *limits, struct error *err)
{
	if (expect_map(limits, err) < 0 ||
	    draft_quantity(draft, draft->service, "mem_limit", node_get(limits, "memory"), true, err) < 0 ||
	    draft_quantity(draft, draft->service, "cpus", node_get(limits, "cpu"), false, err) < 0)
		return -1;
	each_child (limit, limits) {
		if (strchr(limit->key, '/'))
			draft_add(draft, "devices", limit, NULL);
		else if (same(limit->key, "ephemeral-storage"))
			record_harmless(draft->reading, limit, NULL,
			                "the kubelet enforces it by eviction, which is not reproduced");
		else if (starts_with(limit->key, "hugepages-"))
			record_harmless(draft->reading, limit, NULL, "this limit is not applied");
		else if (note_unknown_key(draft->reading, limit, "memory cpu ephemeral-storage", err) < 0)
			return -1;
	}
	return 0;
}

static int convert_reach(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *network = node_get(pod->spec, "hostNetwork");
	draft_set(draft, "dns", node_get(pod->spec, "dnsConfig.nameservers"), NULL);
	each_child (variable, node_get(pod->container, "env"))
		if (node_says_something(node_get(variable, "value")) || node_get(variable, "valueFrom"))
			draft_add(draft, "environment", node_get(variable, "name"), NULL);
	if (draft_set_if(draft, "network_mode", network, true, "host", err) < 0 ||
	    draft_set_if(draft, "uts", network, true, "host", err) < 0 ||
	    draft_set_if(draft, "pid", node_get(pod->spec, "hostPID"), true, "host", err) < 0 ||
	    draft_set_if(draft, "ipc", node_get(pod->spec, "hostIPC"), true, "host", err) < 0 ||
	    draft_set_if(draft, "userns_mode", node_get(pod->spec, "hostUsers"), false, "private", err) < 0)
		return -1;
	return 0;
}

int convert_pod(struct draft *draft, const struct pod *pod, struct error *err)
{
	if (check_keys(draft->reading, pod, err) < 0)
		return -1;
	note_unreproduced(draft->reading, pod->spec, pod_unreproduced);
	note_unreproduced(draft->reading, pod->container, container_unreproduced);
	note_annotations(draft->reading, node_get(pod->template, "metadata.annotations"));
	note_labels(draft->reading, node_get(pod->template, "metadata.labels"));
	draft_set(draft, "image", node_get(pod->container, "image"), NULL);
	if (convert_context(draft, pod, err) < 0 ||
	    convert_limits(draft, node_get(pod->spec, "resources.limits"), err) < 0 ||
	    convert_limits(draft, node_get(pod->container, "resources.limits"), err) < 0 ||
	    convert_reach(draft, pod, err) < 0)
		return -1;
	return convert_pod_volumes(draft, pod, err) < 0 ? -1 : convert_pod_grants(draft, pod, err);
}
