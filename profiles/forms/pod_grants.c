/* What a pod's container is handed: host ports, secrets and a service account's token. */
#include "profiles/forms/pod.h"

#include "model/credentials.h"
#include "profiles/document/source.h"
#include "profiles/service/grants.h"

#define TOKEN_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount"

static void convert_ports(struct draft *draft, const struct pod *pod)
{
	each_child (port, node_get(pod->container, "ports")) {
		const struct node *published = node_get(port, "hostPort");
		if (node_says_something(published))
			draft_add(draft, "ports", published,
			          arena_format(draft->arena, "%s:%s:%s/%s", node_text(port, "hostIP") ?: "",
			                       node_text(port, "hostPort") ?: "",
			                       node_text(port, "containerPort") ?: "",
			                       node_text(port, "protocol") ?: "tcp"));
	}
}

/* The names that envFrom brings are in the cluster, so one variable stands for them. */
static void record_secret_variables(struct draft *draft, const struct pod *pod)
{
	each_child (variable, node_get(pod->container, "env")) {
		const char *name = node_text(variable, "name");
		if (name &&
		    (node_get(variable, "valueFrom.secretKeyRef") || holds_url_password(node_text(variable, "value"))))
			record_credential(draft->reading, variable, name, name, NULL);
	}
	draft->reading->profile->unnamed_variables |= node_says_something(node_get(pod->container, "envFrom"));
	each_child (source, node_get(pod->container, "envFrom"))
		if (node_get(source, "secretRef"))
			record_credential(
			        draft->reading, source,
			        arena_format(draft->arena, "secret %s", node_text(source, "secretRef.name") ?: ""),
			        arena_format(draft->arena, "SECRET_%zu", draft->reading->profile->credentials.count),
			        NULL);
}

static bool holds_secret(const struct node *volume)
{
	each_child (source, node_get(volume, "projected.sources"))
		if (node_get(source, "secret") || node_get(source, "serviceAccountToken") ||
		    node_get(source, "podCertificate"))
			return true;
	return node_get(volume, "secret") || same(node_text(volume, "csi.driver"), "secrets-store.csi.k8s.io");
}

static void record_secret_volumes(struct draft *draft, const struct pod *pod)
{
	each_child (mount, node_get(pod->container, "volumeMounts"))
		each_child (volume, node_get(pod->spec, "volumes"))
			if (same(node_text(volume, "name"), node_text(mount, "name")) && holds_secret(volume))
				record_credential(draft->reading, mount,
				                  arena_format(draft->arena, "volume %s", node_text(mount, "name")),
				                  NULL, clean_path(draft->arena, "/", node_text(mount, "mountPath")));
}

int convert_pod_grants(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *automount = node_get(pod->spec, "automountServiceAccountToken");
	bool token = true;
	if (read_bool(automount, &token, err) < 0)
		return -1;
	if (token)
		record_credential(draft->reading, automount ?: pod->spec, ACCOUNT_TOKEN, NULL, TOKEN_FOLDER);
	convert_ports(draft, pod);
	record_secret_variables(draft, pod);
	record_secret_volumes(draft, pod);
	return 0;
}
