/* Volumes, binds, tmpfs, and the files of configs and secrets. */
#include "model/mounts.h"
#include "model/credentials.h"
#include "profiles/document/source.h"
#include "profiles/facts/facts.h"
#include "profiles/project.h"
#include "profiles/service/host_paths.h"

#include <limits.h>
#include <string.h>

/* A mount as it was asked for. */
struct request {
	enum mount_kind kind;
	const char *source, *target;
	bool read_only, recursive_read_only, writable_beneath, socket;
	int64_t size_bytes;
};

void note_mount_option(struct reading *reading, const struct node *node, const char *target, const char *option)
{
	if (vocabulary_has("shared rshared", option))
		record_untested(reading, node, "mounts made inside would spread to the host; the stand-in is private")
		        ->unsafe_on_engine = true;
	else if (option && *option && !harmless_mount_option(option))
		record_untested_as(reading, node,
		                   arena_format(reading->arena, "the option %.*s on %.200s", (int)strcspn(option, "="),
		                                option, target ?: "a mount"),
		                   "the mount's stand-in does not have it");
}

/* A named volume can be a host folder in disguise. Its options may hold a password, and are not filled in. */
static int resolve_volume(struct reading *reading, const struct node *node, struct request *request, struct error *err)
{
	const struct node *definition = node_member(reading->volumes, request->source), *device;
	const char *options = node_text(definition, "driver_opts.o"), *type = node_text(definition, "driver_opts.type");
	const struct node *external = node_get(definition, "external");
	bool local = same(node_text(definition, "driver") ?: "local", "local");
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, options ?: "", ", ");
	if (note_unknown_keys(reading, definition, "name driver driver_opts external labels", err) < 0)
		return -1;
	record_volume_options(reading, node, request->target, &words);
	bool may_bind = options && strchr(options, '$') && vocabulary_has("none bind", type ?: "none");
	if (may_bind || strings_has(&words, "bind") || strings_has(&words, "rbind")) {
		if (setting_at(reading, definition, "driver_opts.device", &device, err) < 0 ||
		    read_string(device, &request->source, err) < 0)
			return -1;
		request->kind = device ? MOUNT_BIND : MOUNT_VOLUME;
		list_each (word, &words)
			note_mount_option(reading, node, request->target, may_bind ? NULL : *word);
	}
	bool plain =
	        request->kind == MOUNT_BIND || same(type, "tmpfs") || !node_first(node_get(definition, "driver_opts"));
	if (node_says_something(external) || node_is(external, NODE_MAP))
		record_untested(reading, node, "an existing volume is never mounted; an empty one stands in")
		        ->unsafe_on_engine = true;
	else if (!local || !plain)
		record_opaque_gap(reading, node, node_get(definition, "driver_opts"),
		                  arena_keep(reading->arena, node_words(node)), OTHER_DRIVER)
		        ->opens = request->kind != MOUNT_BIND && (type || !local);
	return 0;
}

/* A later mount replaces an earlier one on the same target. */
static int add_mount(struct reading *reading, const struct node *node, struct request *request, struct error *err)
{
	struct profile *profile = reading->profile;
	if (!request->target || *request->target != '/')
		return node_fail(node, err, "the path in the container must be absolute");
	const char *target = clean_path(reading->arena, "/", request->target);
	if (same(target, "/"))
		return node_fail(node, err, "nothing can be mounted over the container's root");
	if (request->kind == MOUNT_VOLUME && request->source && resolve_volume(reading, node, request, err) < 0)
		return -1;
	if (request->kind == MOUNT_BIND && (!request->source || !*request->source))
		return node_fail(node, err, "a bind mount needs a source");
	if (strlen(target) >= PATH_MAX || (request->source && strlen(request->source) >= PATH_MAX))
		return node_fail(node, err, "the path is too long");

	list_each (earlier, &profile->mounts)
		if (same(earlier->target, target)) {
			mount_free(earlier);
			*earlier = profile->mounts.items[--profile->mounts.count];
			break;
		}
	struct mount *mount = profile_add_mount(profile, request->kind,
	                                        request->kind == MOUNT_VOLUME ? request->source : NULL, target);
	if (request->kind == MOUNT_BIND)
		place_bind(reading, node, request->source, mount);
	mount->read_only = request->read_only;
	mount->recursive_read_only = request->read_only && request->recursive_read_only;
	mount->writable_beneath = request->read_only && request->writable_beneath;
	mount->socket = request->socket;
	mount->size_bytes = request->size_bytes > 0 ? request->size_bytes : NONE;
	record_origin(reading, arena_format(reading->arena, "mounts:%s", target), node);
	if (request->kind == MOUNT_BIND && same(mount->source, "/proc"))
		record_untested(reading, node,
		                "the host's /proc can lead to its processes' roots and environments; an empty folder "
		                "stands in");
	else if (mount_is_kernel_interface(mount) && !mount_names_socket(mount))
		record_untested(reading, node,
		                "the host's devices and kernel files are never passed on; an empty folder stands in");
	return 0;
}

static int read_volume_options(struct reading *reading, const struct node *node, const char *text,
                               struct request *request, struct error *err)
{
	cleanup_strings struct strings options = { 0 };
	strings_split(&options, text, ", ");
	list_each (option, &options) {
		bool slip = strncasecmp(*option, "read", 4) == 0 || vocabulary_has("RO Ro r r/o", *option);
		if (slip || **option == '/')
			return node_fail(node, err,
			                 "unknown option after the second colon; ro makes a mount read-only");
		note_mount_option(reading, node, request->target, *option);
	}
	request->recursive_read_only = strings_has(&options, "rro");
	request->read_only = strings_has(&options, "ro") || request->recursive_read_only;
	return request->read_only && strings_has(&options, "rw") ? node_fail(node, err, "both ro and rw") : 0;
}

/* [SOURCE:]TARGET[:OPTIONS] */
static int read_short_volume(struct reading *reading, const struct node *node, struct error *err)
{
	char *first = trim(arena_format(reading->arena, "%s", node->text));
	/* In "v:/data", v is a volume and no drive. */
	bool drive = has_drive(first) && strstr(first + 2, ":/");
	char *rest = first + (drive ? 2 : 0);
	strsep(&rest, ":");
	const char *second = strsep(&rest, ":");
	struct request request = { .kind = MOUNT_VOLUME, .target = second ?: first, .source = second ? first : NULL };
	if (second && !*first)
		return node_fail(node, err, "the part before the colon is empty");
	if (second && (drive || strchr("/.~\\", *first) || strchr(first, '/')))
		request.kind = MOUNT_BIND;
	else if (second && strpbrk(first, "%$()`"))
		return node_fail(node, err,
		                 "the part before the colon is neither a path nor a volume's name; write the path out");
	if (rest && read_volume_options(reading, node, rest, &request, err) < 0)
		return -1;
	return add_mount(reading, node, &request, err);
}

/* A type that is not reproduced leaves *kind alone, and is a gap. */
static int read_mount_type(struct reading *reading, const struct node *type, const struct node *shown,
                           enum mount_kind *kind, struct error *err)
{
	const char *text = "";
	if (read_string(type, &text, err) < 0)
		return -1;
	for (int i = 0; mount_kind_names[i]; i++) {
		if (strcasecmp(text, mount_kind_names[i]) == 0) {
			*kind = (enum mount_kind)i;
			return 0;
		}
	}
	cleanup_free char *meant = nearest_word("bind volume tmpfs", text);
	if (meant)
		return node_fail(type, err, "not a type of mount; did you mean %s?", meant);
	record_untested(reading, shown, "this type of mount is not reproduced; a plain volume stands in");
	return 0;
}

static int check_mount_keys(struct reading *reading, const struct node *node, struct error *err)
{
	static const char *const parts[][2] = { { "bind", "propagation create_host_path selinux recursive" },
		                                { "volume", "labels nocopy subpath" },
		                                { "tmpfs", "size mode" },
		                                { "image", "subpath" } };
	if (note_unknown_keys(reading, node, "type source target read_only bind volume tmpfs image consistency", err) <
	    0)
		return -1;
	for (size_t i = 0; i < countof(parts); i++)
		if (note_unknown_keys(reading, node_get(node, parts[i][0]), parts[i][1], err) < 0)
			return -1;
	return 0;
}

static int read_long_volume(struct reading *reading, const struct node *node, struct error *err)
{
	enum { ENABLED, DISABLED, WRITABLE, READ_ONLY };
	static const char *const recursions[] = { "enabled", "disabled", "writable", "readonly", NULL };
	const struct node *source = node_get(node, "source"), *target = node_get(node, "target");
	struct request request = { .kind = MOUNT_VOLUME };
	int recursion = ENABLED;
	if (check_mount_keys(reading, node, err) < 0 ||
	    read_choice(node_get(node, "bind.recursive"), recursions, &recursion, err) < 0 ||
	    read_string(source, &request.source, err) < 0 || read_string(target, &request.target, err) < 0 ||
	    read_bool(node_get(node, "read_only"), &request.read_only, err) < 0 ||
	    read_bool(node_get(node, "x-socket"), &request.socket, err) < 0 ||
	    read_size(node_get(node, "tmpfs.size"), &request.size_bytes, err) < 0)
		return -1;
	if (!node_get(node, "type") || !target)
		return node_fail(node, err, "a mount needs a type and a target");
	struct node *shown = node_like(reading->arena, node, NODE_SCALAR);
	if (!shown->written)
		shown->written = arena_format(reading->arena, "%s%s%s%s", source ? source->written : "",
		                              source ? ":" : "", target->written, request.read_only ? ":ro" : "");
	if (read_mount_type(reading, node_get(node, "type"), shown, &request.kind, err) < 0)
		return -1;
	/* No volume can have such a name, and Compose's short syntax, which a devcontainer's tools write, makes it a
	 * bind. */
	if (request.kind == MOUNT_VOLUME && same(node_text(node, "type"), "volume") && request.source &&
	    strchr("/.~", *request.source ?: ' '))
		request.kind = MOUNT_BIND;
	request.recursive_read_only = recursion == READ_ONLY;
	request.writable_beneath = recursion == WRITABLE;
	note_mount_option(reading, shown, request.target, node_text(node, "bind.propagation"));
	return add_mount(reading, shown, &request, err);
}

int read_volumes(struct reading *reading, const struct node *node, struct error *err)
{
	if (expect_list(node, err) < 0 || expect_map(reading->volumes, err) < 0)
		return -1;
	each_child (item, node)
		if ((item->kind == NODE_SCALAR ? read_short_volume : read_long_volume)(reading, item, err) < 0)
			return -1;
	return 0;
}

static int read_tmpfs_size(struct reading *reading, const struct node *item, const char *size, struct request *request,
                           struct error *err)
{
	if (!ends_with(size, "%"))
		return read_size(node_scalar(reading->arena, item, size), &request->size_bytes, err);
	record_harmless(reading, item, NULL, "a size that is a share of the host's memory is not applied");
	record_size(reading, item, request->target, strtod(size, NULL));
	return 0;
}

/* TARGET[:OPTIONS] */
int read_tmpfs(struct reading *reading, const struct node *node, struct error *err)
{
	each_item (item, node) {
		const char *text = "";
		if (read_string(item, &text, err) < 0)
			return -1;
		char *options = trim(arena_format(reading->arena, "%s", text));
		struct request request = { .kind = MOUNT_TMPFS, .target = strsep(&options, ":") };
		for (const char *option; (option = strsep(&options, ","));) {
			if (vocabulary_has("ro rw", option))
				request.read_only = same(option, "ro");
			else if (starts_with(option, "size=") &&
			         read_tmpfs_size(reading, item, option + 5, &request, err) < 0)
				return -1;
			note_mount_option(reading, item, request.target, option);
		}
		if (add_mount(reading, item, &request, err) < 0)
			return -1;
	}
	return 0;
}

int read_api_socket(struct reading *reading, const struct node *node, struct error *err)
{
	struct request request = { MOUNT_BIND, "/var/run/docker.sock", "/var/run/docker.sock", .socket = true };
	bool used = false;
	if (read_bool(node, &used, err) < 0)
		return -1;
	return used ? add_mount(reading, node, &request, err) : 0;
}

/* Compose binds the file, whatever it is. An ordinary one of the project's exposes nothing, and needs no stand-in. */
static int bind_file(struct reading *reading, const struct node *entry, const struct node *file, const char *target,
                     struct error *err)
{
	cleanup(mount_free) struct mount mount = { .kind = MOUNT_BIND, .target = xstrdup(target) };
	struct request request = { .kind = MOUNT_BIND, .target = target, .read_only = true };
	if (read_string(file, &request.source, err) < 0)
		return -1;
	struct node *shown = node_like(reading->arena, file, NODE_SCALAR);
	shown->label = arena_format(reading->arena, "%s: file", entry->label ?: "");
	place_bind(reading, shown, request.source, &mount);
	if (bind_exposes_host(reading->profile, &mount))
		return add_mount(reading, shown, &request, err);
	note_if_swappable(reading, &mount, file->source->name, file->line);
	return 0;
}

/* A config's text is the project's own, unless it is absent or has a credential filled in. */
static bool is_handed_in(const struct node *content)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, as_written(content), " \t\n\"'=:-}");
	list_each (word, &words)
		if (**word == '$' && (*word)[1] != '$' && is_credential_name(*word + strspn(*word, "${")))
			return true;
	return !content;
}

int read_mounted_files(struct reading *reading, const struct node *node, struct error *err)
{
	bool secrets = same(node->key, "secrets");
	const struct node *definitions = node_get(reading->whole_project, node->key), *file;
	each_item (entry, node) {
		const char *name = entry->text ?: node_text(entry, "source") ?: "";
		const struct node *definition = node_member(definitions, name);
		const char *target =
		        clean_path(reading->arena, secrets ? "/run/secrets" : "/", node_text(entry, "target") ?: name);
		if (note_unknown_keys(reading, entry->kind == NODE_MAP ? entry : NULL, "source target uid gid mode",
		                      err) < 0 ||
		    note_unknown_keys(
		            reading, definition,
		            "name file content environment external labels driver driver_opts template_driver",
		            err) < 0 ||
		    setting_at(reading, definition, "file", &file, err) < 0 ||
		    (file && bind_file(reading, entry, file, target, err) < 0))
			return -1;
		if (!secrets && !file && is_handed_in(node_get(definition, "content")))
			record_untested_as(reading, entry, arena_format(reading->arena, "config %s", name),
			                   "it comes from outside the file, may hold a secret, and is not mounted");
	}
	return 0;
}
