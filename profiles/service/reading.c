#include "profiles/service/reading.h"

#include "base/redact.h"
#include "profiles/document/source.h"
#include "profiles/document/yaml.h"
#include "profiles/facts/facts.h"

#include <string.h>

static char *file_of(const struct node *node)
{
	return node->source->builtin ? NULL : xstrdup(node->source->name);
}

static int64_t line_of(const struct node *node)
{
	return node->source->builtin ? NONE : node->line;
}

void record_origin(struct reading *reading, const char *setting, const struct node *node)
{
	*list_add(&reading->profile->origins) = (struct origin){
		.setting = xstrdup(setting), .text = node_words(node), .file = file_of(node), .line = line_of(node)
	};
}

void record_claim(struct reading *reading, const char *setting, const struct node *node, bool protects)
{
	record_origin(reading, setting, node);
	reading->profile->origins.items[reading->profile->origins.count - 1].assumed = protects;
}

struct untested *record_untested_as(struct reading *reading, const struct node *node, const char *setting,
                                    const char *reason)
{
	struct untested *note = profile_add_untested(reading->profile, setting, reason);
	note->file = file_of(node);
	note->line = line_of(node);
	return note;
}

struct untested *record_opaque_gap(struct reading *reading, const struct node *node, const struct node *value,
                                   const char *setting, const char *reason)
{
	/* A volume's mount options are compared one by one. */
	const char *left_out = value && same(value->key, "driver_opts") ? "o" : "image labels";
	record_named_fact(reading, arena_format(reading->arena, "%s%s", fact_table[FACT_GAP_VALUE].name, setting), node,
	                  tree_digest(reading->arena, value, left_out));
	return record_untested_as(reading, node, setting, reason);
}

struct untested *record_untested(struct reading *reading, const struct node *node, const char *reason)
{
	cleanup_free char *words = node_words(node);
	return record_untested_as(reading, node, words, reason);
}

struct untested *record_harmless(struct reading *reading, const struct node *node, const char *setting,
                                 const char *reason)
{
	cleanup_free char *words = node_words(node);
	struct untested *note = record_untested_as(reading, node, setting ?: words, reason);
	note->harmless = true;
	return note;
}

struct untested *record_harmless_for(struct reading *reading, const struct node *node, const char *setting,
                                     const char *reason, const char *probes)
{
	cleanup_strings struct strings names = { 0 };
	strings_split(&names, probes, " ");
	list_each (name, &names)
		record_harmless(reading, node, setting, reason)->probe = xstrdup(*name);
	return &reading->profile->untested.items[reading->profile->untested.count - 1];
}

bool node_says_something(const struct node *node)
{
	if (node_is(node, NODE_SCALAR))
		return *node->text && !vocabulary_has("false False FALSE 0", node->text);
	return node_first(node) != NULL;
}

/* A map has no words of its own, so those of the members that say which thing it is are taken. */
static const char *item_words(struct arena *arena, const struct node *list, const struct node *item)
{
	const char *words = arena_keep(arena, node_words(item));
	if (item->kind != NODE_MAP)
		return words;
	const char *joint = ": ";
	words = list->label ?: "";
	each_child (member, item) {
		if (!member->written || !vocabulary_has("source path PathOnHost name devicePath privileged user type  "
		                                        "major minor host_ip published",
		                                        member->key))
			continue;
		words = arena_format(arena, "%s%s%s %.200s", words, joint, member->key, member->written);
		joint = ", ";
	}
	return arena_keep(arena, redact_urls(words));
}

/* A gate compares what bears on isolation, and accepts gaps, item by item. */
static void note_setting(struct reading *reading, const struct node *node, const struct unreproduced *row)
{
	if (!row->bearing && row->harmless == any_value) {
		record_harmless(reading, node, NULL, row->reason);
		return;
	}
	if (!row->bearing && row->harmless && node->kind == NODE_MAP) {
		each_child (member, node) {
			const char *words = arena_keep(reading->arena, node_words(member));
			record_untested_as(reading, member, arena_format(reading->arena, "%s: %s", node->label, words),
			                   row->reason)
			        ->harmless = row->harmless(member);
		}
		return;
	}
	each_item (item, node) {
		const char *words = item_words(reading->arena, node, item);
		bool command = node_get(item, "command") && !(row->harmless && row->harmless(item));
		struct untested *note = command ? record_opaque_gap(reading, item, item, words, row->reason)
		                                : record_untested_as(reading, item, words, row->reason);
		note->unsafe_on_engine = row->bearing == UNSAFE_ON_ENGINE;
		note->opens = row->bearing == OPENS;
		note->guards = row->bearing == GUARDS;
		note->harmless = row->harmless && row->harmless(item);
	}
}

void note_unreproduced(struct reading *reading, const struct node *map, const struct unreproduced *table)
{
	for (; table->paths; table++) {
		cleanup_strings struct strings paths = { 0 };
		strings_split(&paths, table->paths, " ");
		list_each (path, &paths)
			if (node_says_something(node_get(map, *path)))
				note_setting(reading, node_get(map, *path), table);
	}
}

bool configures_runtime(const char *annotation)
{
	return starts_with(annotation, "run.oci.") || starts_with(annotation, "dev.gvisor.") ||
	       starts_with(annotation, "io.katacontainers.");
}

#define DECIDED_OUTSIDE "what it adds to the sandbox is decided outside the file"

/* These hand it a device, a network or an identity, or have a container added to its pod. */
static bool grants_access(const char *annotation)
{
	static const char *const prefixes[] = { "io.kubernetes.cri-o.",
		                                "org.systemd.property.",
		                                "cdi.k8s.io/",
		                                "k8s.v1.cni.cncf.io/networks",
		                                "io.podman.annotations.volumes-from",
		                                "iam.amazonaws.com/role",
		                                "eks.amazonaws.com/role-arn",
		                                "iam.gke.io/gcp-service-account",
		                                "azure.workload.identity/use",
		                                "istio-injection",
		                                "istio.io/rev",
		                                "dapr.io/enabled" };
	for (size_t i = 0; i < countof(prefixes); i++)
		if (starts_with(annotation, prefixes[i]))
			return true;
	const char *name = annotation + strcspn(annotation, "/=");
	return *name == '/' && memmem(name, strcspn(name, "="), "inject", strlen("inject"));
}

void note_annotations(struct reading *reading, const struct node *annotations)
{
	each_child (entry, annotations) {
		const char *name = entry->key ?: entry->text ?: "";
		const char *setting = arena_format(reading->arena, "annotation %.*s", (int)strcspn(name, "="), name);
		if (configures_runtime(name))
			record_untested_as(reading, entry, setting, "it configures the runtime, and is not passed on")
			        ->opens = true;
		else if (grants_access(name) && !vocabulary_has("false disabled", entry->text))
			record_opaque_gap(reading, entry, entry, setting, DECIDED_OUTSIDE);
	}
}

void note_labels(struct reading *reading, const struct node *labels)
{
	each_child (label, labels)
		if (label->key && grants_access(label->key) && !vocabulary_has("false disabled", label->text))
			record_opaque_gap(reading, label, label, arena_format(reading->arena, "label %s", label->key),
			                  DECIDED_OUTSIDE);
}

int note_unknown_key(struct reading *reading, const struct node *member, const char *vocabulary, struct error *err)
{
	if (vocabulary_has(vocabulary, member->key))
		return 0;
	if (refuse_near_miss(member, vocabulary, err) < 0)
		return -1;
	cleanup_free char *name = xstrndup(member->key, strcspn(member->key, "="));
	record_opaque_gap(reading, member, member, name, "not a key that escprobe knows");
	return 0;
}

int note_unknown_keys(struct reading *reading, const struct node *map, const char *vocabulary, struct error *err)
{
	if (expect_map(map, err) < 0)
		return -1;
	each_child (member, map)
		if (!starts_with(member->key, "x-") && note_unknown_key(reading, member, vocabulary, err) < 0)
			return -1;
	return 0;
}

int setting_at(struct reading *reading, const struct node *map, const char *path, const struct node **node,
               struct error *err)
{
	struct node *found = node_get(map, path);
	if (node_is(found, NODE_LIST) && expect_list(found, err) < 0)
		return -1;
	if (variables_expand(&reading->variables, found, err) < 0)
		return -1;
	each_item (item, found)
		if (item->kind == NODE_SCALAR && is_curly_quote(item->text))
			return node_fail_at(item, err, CURLY_QUOTE);
	*node = node_is(found, NODE_SCALAR) && !*found->text ? NULL : found;
	return 0;
}

struct node *referenced_file(struct reading *reading, const struct node *at, const char *path, struct source **source,
                             struct error *err)
{
	struct arena *arena = reading->arena;
	const char *whole = clean_path(arena, at->source->moved_to ?: at->source->folder, path),
	           *here = working_folder(arena);
	const char *name = path_within(whole, here) && strlen(whole) > strlen(here) && !same(here, "/")
	                           ? whole + strlen(here) + 1
	                           : whole;
	*source = source_new(arena, whole, at->expanded ? at->written : name);
	if (strstr(path, "://") || starts_with(path, "git@")) {
		node_fail(at, err, "escprobe fetches nothing; give it the output of `docker compose config`");
		return NULL;
	}
	struct node *map = yaml_file(arena, *source, whole, err);
	if (!map)
		fail_context(err, "%s:%d", at->source->name, at->line);
	return map;
}
