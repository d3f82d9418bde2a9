/* What a pod's volumes give its container, beyond what their stand-ins show. */
#include "profiles/document/source.h"
#include "profiles/facts/facts.h"

#define OWN_KINDS "name hostPath emptyDir configMap downwardAPI secret projected image ephemeral metadata spec"

static const char *access_of(const struct node *mount, const struct node *source)
{
	return same(node_text(mount, "readOnly"), "true") || same(node_text(source, "readOnly"), "true") ? "read"
	                                                                                                 : "read,write";
}

static const char *part_of(const struct node *mount)
{
	return node_text(mount, "subPath") ?: node_text(mount, "subPathExpr") ?: "";
}

static void record_quantity(struct reading *reading, const struct node *node, const char *target)
{
	double size = 0;
	if (read_quantity(node, &size, &(struct error){ 0 }) == 0)
		record_size(reading, node, target, size);
}

static void record_sharers(struct reading *reading, const struct pod *pod, const struct node *mount)
{
	static const char *const lists[] = { "containers", "initContainers", "ephemeralContainers" };
	const char *name = node_text(mount, "name");
	for (size_t i = 0; i < countof(lists); i++)
		each_child (other, node_get(pod->spec, lists[i]))
			each_child (its, other == pod->container ? NULL : node_get(other, "volumeMounts"))
				if (same(node_text(its, "name"), name))
					record_fact(reading, FACT_VOLUMES, mount, "%s /%s %s with %s", name,
					            part_of(mount), access_of(mount, NULL),
					            as_written(node_get(other, "name")));
}

static void record_mount(struct reading *reading, const struct pod *pod, const struct node *mount)
{
	const struct node *volume = pod_volume(pod, node_text(mount, "name"));
	const char *host = node_text(volume, "hostPath.path");
	const char *part = node_text(mount, "subPath"), *target = node_text(mount, "mountPath");
	record_pod_secret(reading, node_get(volume, "secret"), part);
	each_child (source, node_get(volume, "projected.sources"))
		record_pod_secret(reading, node_get(source, "secret"), part);
	if (host)
		record_fact(
		        reading, FACT_VOLUMES, mount, "mounted %s",
		        clean_path(reading->arena, "/", arena_format(reading->arena, "%s/%s", host, part_of(mount))));
	record_quantity(reading, node_get(volume, "emptyDir.sizeLimit"), target);
	record_sharers(reading, pod, mount);
	each_child (source, volume) {
		if (vocabulary_has(OWN_KINDS, source->key))
			continue;
		const char *claim = node_text(source, "claimName"), *driver = node_text(source, "driver");
		const char *what =
		        claim ? arena_format(reading->arena, "claim %s", claim)
		              : arena_format(reading->arena, "%s%s%s %s", source->key ?: "", driver ? " " : "",
		                             driver ?: "", tree_digest(reading->arena, source, "readOnly"));
		record_fact(reading, FACT_VOLUMES, source, "%s /%s %s", what, part_of(mount), access_of(mount, source));
	}
}

void record_pod_volumes(struct reading *reading, const struct pod *pod)
{
	/* A host path that is declared is a line away from any container, and the kubelet may create it. */
	each_child (volume, node_get(pod->spec, "volumes")) {
		const struct node *path = node_get(volume, "hostPath.path");
		if (path)
			record_fact(reading, FACT_VOLUMES, path, "hostPath %s", as_written(path));
	}
	each_child (mount, node_get(pod->container, "volumeMounts"))
		record_mount(reading, pod, mount);
	record_quantity(reading, node_get(pod->container, "resources.limits.ephemeral-storage"), "/");
}
