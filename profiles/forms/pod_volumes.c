/* A container's volumeMounts, joined to the pod's volumes. */
#include "profiles/forms/pod.h"

const struct node *pod_volume(const struct pod *pod, const char *name)
{
	each_child (volume, node_get(pod->spec, "volumes"))
		if (same(node_text(volume, "name"), name))
			return volume;
	each_child (claim, node_get(pod->resource, "spec.volumeClaimTemplates"))
		if (same(node_text(claim, "metadata.name"), name))
			return claim;
	return NULL;
}

static int convert_host_path(struct draft *draft, struct node *mount, const struct node *entry, const struct node *host,
                             struct error *err)
{
	const struct node *path = node_get(host, "path"), *type = node_get(host, "type");
	if (note_unknown_keys(draft->reading, host, "path type", err) < 0)
		return -1;
	if (!node_is(path, NODE_SCALAR) || *path->text != '/')
		return node_fail(path ?: host, err, "a hostPath needs an absolute path");
	draft_member(draft, mount, "type", host, "bind");
	draft_member(draft, mount, "source", path,
	             arena_format(draft->arena, "%s/%s", path->text, node_text(entry, "subPath") ?: ""));
	if (type && same(type->text, "Socket"))
		draft_member(draft, mount, "x-socket", type, "true");
	if (type && vocabulary_has("CharDevice BlockDevice", type->text))
		draft_add(draft, "devices", path, NULL);
	if (node_get(entry, "subPathExpr"))
		record_harmless(draft->reading, node_get(entry, "subPathExpr"), NULL,
		                "the whole of the host path stands in");
	return 0;
}

static int convert_empty_dir(struct draft *draft, struct node *mount, const struct node *folder, struct error *err)
{
	const struct node *size = node_get(folder, "sizeLimit");
	if (note_unknown_keys(draft->reading, folder, "medium sizeLimit", err) < 0)
		return -1;
	if (same(node_text(folder, "medium"), "Memory")) {
		draft_member(draft, mount, "type", folder, "tmpfs");
		node_remove(mount, "source");
		return draft_quantity(draft, mount, "tmpfs.size", size, true, err);
	}
	if (size)
		record_harmless(draft->reading, size, NULL,
		                "the kubelet enforces it by eviction, which is not reproduced");
	return 0;
}

/* A template's claim gets a new, empty volume, unless it asks for a certain one or for another's contents. */
static bool claims_new_volume(const struct node *spec)
{
	return !node_get(spec, "volumeName") && !node_get(spec, "selector") && !node_get(spec, "dataSource") &&
	       !node_get(spec, "dataSourceRef");
}

/* What a volume leads to that an empty one does not; or NULL. */
static const char *unknown_storage(struct arena *arena, const struct node *volume)
{
	const struct node *claim = node_get(volume, "ephemeral.volumeClaimTemplate.spec") ?: node_get(volume, "spec");
	if (claim ? !claims_new_volume(claim) : node_get(volume, "persistentVolumeClaim") != NULL)
		return "the cluster decides what its claim is bound to; an empty volume stands in";
	each_child (member, claim ? NULL : volume)
		if (member->kind != NODE_NULL &&
		    !vocabulary_has("name emptyDir configMap secret projected downwardAPI image", member->key))
			return arena_format(arena,
			                    "a volume of the type %.40s is not reproduced; an empty one stands in",
			                    member->key);
	return NULL;
}

static int convert_mount(struct draft *draft, const struct pod *pod, const struct node *entry, struct error *err)
{
	const struct node *name = node_get(entry, "name"), *target = node_get(entry, "mountPath");
	if (note_unknown_keys(draft->reading, entry,
	                      "name mountPath readOnly recursiveReadOnly subPath subPathExpr mountPropagation",
	                      err) < 0)
		return -1;
	if (!node_is(name, NODE_SCALAR) || !node_is(target, NODE_SCALAR))
		return node_fail(entry, err, "a mount needs a name and a mountPath");
	const struct node *volume = pod_volume(pod, name->text);
	if (!volume)
		return node_fail(name, err, "the pod has no such volume");
	if (expect_map(volume, err) < 0)
		return -1;
	each_child (member, volume)
		if (refuse_near_miss(member, "name hostPath emptyDir", err) < 0)
			return -1;

	struct node *mount = draft_mount(draft, entry, "volume", name, NULL);
	draft_member(draft, mount, "target", target, arena_format(draft->arena, "/%s", target->text));
	draft_member(draft, mount, "read_only", node_get(entry, "readOnly"), NULL);
	if (node_get(volume, "configMap") || node_get(volume, "secret") || node_get(volume, "projected") ||
	    node_get(volume, "downwardAPI") || node_get(volume, "image"))
		draft_member(draft, mount, "read_only", entry, "true");
	if (same(node_text(entry, "recursiveReadOnly"), "Enabled"))
		draft_member(draft, mount, "bind.recursive", entry, "readonly");
	if (same(node_text(entry, "mountPropagation"), "Bidirectional"))
		draft_member(draft, mount, "bind.propagation", entry, "rshared");
	if (same(node_text(entry, "mountPropagation"), "HostToContainer"))
		draft_member(draft, mount, "bind.propagation", entry, "rslave");
	if (node_get(volume, "hostPath"))
		return convert_host_path(draft, mount, entry, node_get(volume, "hostPath"), err);
	/* These end with the pod, as a volume without a name does with its container. */
	if (node_member(volume, "emptyDir") || node_member(volume, "ephemeral"))
		node_remove(mount, "source");
	const char *unknown = unknown_storage(draft->arena, volume);
	if (unknown)
		record_untested_as(draft->reading, entry, arena_format(draft->arena, "volume %s", name->text), unknown);
	return convert_empty_dir(draft, mount, node_get(volume, "emptyDir"), err);
}

int convert_pod_volumes(struct draft *draft, const struct pod *pod, struct error *err)
{
	const struct node *mounts = node_get(pod->container, "volumeMounts");
	if (expect_list(mounts, err) < 0 || expect_list(node_get(pod->spec, "volumes"), err) < 0)
		return -1;
	each_child (entry, mounts)
		if (convert_mount(draft, pod, entry, err) < 0)
			return -1;
	return 0;
}
