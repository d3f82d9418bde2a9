/* What a service's mounts bring in that their stand-ins do not show, and the options that restrict them. */
#include "base/redact.h"
#include "profiles/document/source.h"
#include "profiles/facts/facts.h"

#include <string.h>

static const char *named_for(struct reading *reading, enum fact_kind family, const char *target)
{
	return arena_format(reading->arena, "%s%s", fact_table[family].name,
	                    clean_path(reading->arena, "/", target ?: ""));
}

void record_mount_restriction(struct reading *reading, const struct node *at, const char *target, const char *option)
{
	record_named_fact(reading, named_for(reading, FACT_MOUNT_OPTIONS, target), at, option);
}

void record_volume_options(struct reading *reading, const struct node *at, const char *target,
                           const struct strings *words)
{
	list_each (word, words) {
		if (vocabulary_has("ro nodev noexec nosuid", *word) || starts_with(*word, "size="))
			record_mount_restriction(reading, at, target, *word);
		else if (starts_with(*word, "addr="))
			record_fact(reading, FACT_VOLUMES, at, "server %s", *word + strlen("addr="));
	}
}

/* A limit has one value, so the first for a target counts. */
void record_size(struct reading *reading, const struct node *at, const char *target, double size)
{
	const char *name = named_for(reading, FACT_SIZE, target);
	list_each (fact, &reading->profile->facts)
		if (same(fact->name, name))
			return;
	if (size > 0 && size < 1e18)
		record_named_fact(reading, name, at, arena_format(reading->arena, "%.0f", size));
}

/* The last of an option and its opposite counts. */
void record_mount_options(struct reading *reading, const struct node *at, const char *target, const char *options)
{
	cleanup_strings struct strings words = { 0 }, kept = { 0 };
	strings_split(&words, options, ", ");
	list_each (word, &words) {
		const char *plain = *word + (vocabulary_has("rnodev rnoexec rnosuid rdev rexec rsuid", *word) ? 1 : 0);
		if (vocabulary_has("dev exec suid symfollow", plain))
			strings_remove(&kept, arena_format(reading->arena, "no%s", plain));
		else if (vocabulary_has("nodev noexec nosuid nosymfollow newinstance subset=pid O", plain) ||
		         (starts_with(plain, "hidepid=") && !vocabulary_has("hidepid=0 hidepid=off", plain)))
			strings_add_once(&kept, plain);
	}
	list_each (option, &kept)
		record_mount_restriction(reading, at, target, *option);
}

/* Docker and Podman restrict a tmpfs unless they are told otherwise. */
static const char *tmpfs_defaults(const struct reading *reading)
{
	enum profile_format format = reading->profile->format;
	return format == FORMAT_KUBERNETES || format == FORMAT_OCI ? "" : "nodev,noexec,nosuid";
}

static void record_propagation(struct reading *reading, const struct node *at, const char *target, const char *options)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, options, ", ");
	if (strings_has(&words, "shared") || strings_has(&words, "rshared"))
		record_fact(reading, FACT_VOLUMES, at, "propagation out,in at %s", target);
	else if (strings_has(&words, "slave") || strings_has(&words, "rslave"))
		record_fact(reading, FACT_VOLUMES, at, "propagation in at %s", target);
}

static void record_entry(struct reading *reading, const struct node *entry)
{
	if (entry->kind == NODE_SCALAR) {
		char *options = arena_format(reading->arena, "%s", filled_in(reading, entry));
		const char *last = strrchr(options, ':'), *target = strstr(options, ":/");
		if (!target || last == target)
			return;
		target = arena_format(reading->arena, "%.*s", (int)(last - target - 1), target + 1);
		record_mount_options(reading, entry, target, last + 1);
		record_propagation(reading, entry, target, last + 1);
		return;
	}
	const char *target = filled_in(reading, node_get(entry, "target")), *type = node_text(entry, "type");
	if (same(type, "tmpfs"))
		record_mount_options(reading, entry, target, tmpfs_defaults(reading));
	else if (type && !vocabulary_has("bind volume", type))
		record_fact(reading, FACT_VOLUMES, entry, "%s %s", type, as_written(node_get(entry, "source")));
	if (node_get(entry, "volume.subpath"))
		record_mount_restriction(
		        reading, entry, target,
		        arena_format(reading->arena, "subpath=%s", as_written(node_get(entry, "volume.subpath"))));
	record_propagation(reading, entry, target, node_text(entry, "bind.propagation") ?: "");
}

/* A volume's other options may hold a password. */
static void record_definition(struct reading *reading, const char *name)
{
	const struct node *definition = node_member(reading->volumes, name),
	                  *external = node_get(definition, "external");
	const char *driver = node_text(definition, "driver") ?: "local",
	           *type = node_text(definition, "driver_opts.type");
	cleanup_free char *device = redact_urls(as_written(node_get(definition, "driver_opts.device")));
	if (node_says_something(external) || node_get(definition, "name"))
		record_fact(reading, FACT_VOLUMES, definition, "existing %s", name_outside(reading, definition, name));
	if ((type && !same(type, "tmpfs")) || !same(driver, "local"))
		record_fact(reading, FACT_VOLUMES, definition, "%s %s", type ?: driver, !*device ? name : strrchr(device, '@') ?: device);
}

void record_volume_facts(struct reading *reading, const struct node *service)
{
	each_item (entry, node_get(service, "tmpfs")) {
		char *options = arena_format(reading->arena, "%s", filled_in(reading, entry));
		const char *target = strsep(&options, ":");
		record_mount_options(reading, entry, target,
		                     arena_format(reading->arena, "%s,%s", tmpfs_defaults(reading), options ?: ""));
	}
	each_child (entry, node_get(service, "volumes"))
		record_entry(reading, entry);
	each_item (donor, node_get(service, "volumes_from")) {
		const char *text = filled_in(reading, donor);
		text += starts_with(text, "container:") ? strlen("container:") : 0;
		int length = (int)strcspn(text, ":");
		record_link(reading, "container %.*s", length, text);
		record_fact(reading, FACT_VOLUMES, donor, "those of %.*s %s", length, text,
		            ends_with(text, ":ro") ? "read" : "read,write");
	}
	list_each (mount, &reading->profile->mounts) {
		if (mount->source && mount->kind == MOUNT_VOLUME)
			record_definition(reading, mount->source);
		/* Two keys can stand for one volume of the engine's. */
		const struct node *own_name =
		        mount->source ? node_get(node_member(reading->volumes, mount->source), "name") : NULL;
		if (mount->source && !same(mount->source, "/dev/null"))
			record_link(reading, "%s %s", mount->read_only ? READS_LINK : WRITES_LINK,
			            own_name ? filled_in(reading, own_name) : mount->source);
	}
}
