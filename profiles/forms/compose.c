/* A Compose project: its included and overriding files, the choice of a service, and what that service inherits. */
#include "profiles/document/source.h"
#include "profiles/document/yaml.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/merge.h"
#include "profiles/forms/patch.h"
#include "profiles/forms/to_compose.h"

#include <string.h>

/* How far extends and include may lead, and how many files a project may include. */
enum { MAX_CHAIN = 16, MAX_INCLUDED = 64 };

static int check_document(const struct node *document, struct error *err)
{
	each_child (member, document)
		if (starts_with(member->key, "x-") && refuse_near_miss(member, "x-escprobe", err) < 0)
			return -1;
	if (expect_keys(document, "services networks volumes secrets configs models include name version", err) < 0)
		return -1;
	return expect_map(node_get(document, "services"), err);
}

static struct node *compose_file(struct reading *reading, struct node *path, bool included, struct error *err)
{
	const char *text = "";
	struct source *source;
	if (variables_expand(&reading->variables, path, err) < 0 || read_string(path, &text, err) < 0)
		return NULL;
	struct node *document = referenced_file(reading, path, text, &source, err);
	source->variables = true;
	source->included_from = included ? source->folder : path->source->included_from;
	return document && check_document(document, err) == 0 ? document : NULL;
}

/* A copy of the service with all that it extends merged beneath it. */
static struct node *flatten(struct reading *reading, const struct node *document, const struct node *service, int depth,
                            struct error *err)
{
	struct node *own = expect_map(service, err) < 0 ? NULL : node_copy(reading->arena, service, MAX_DEPTH, err);
	struct node *extends = node_get(own, "extends");
	if (!own || !extends)
		return own;
	struct node *name = extends->kind == NODE_MAP ? node_get(extends, "service") : extends;
	struct node *file = node_get(extends, "file");
	if (depth >= MAX_CHAIN || !node_is(name, NODE_SCALAR)) {
		node_fail(extends, err,
		          depth >= MAX_CHAIN ? "services extend each other in a cycle" : "it names no service");
		return NULL;
	}
	if ((name != extends && expect_keys(extends, "service file", err) < 0) ||
	    variables_expand(&reading->variables, name, err) < 0 ||
	    (file && !(document = compose_file(reading, file, false, err))))
		return NULL;
	const struct node *parent = node_member(node_get(document, "services"), name->text);
	if (!parent) {
		node_fail(name, err, "%s has no such service", document->source->name);
		return NULL;
	}
	struct node *base = flatten(reading, document, parent, depth + 1, err);
	node_remove(own, "extends");
	each_child (member, parent)
		if (base && member->tag == TAG_RESET)
			node_remove(base, member->key);
	if (!base || merge_maps(reading->arena, base, own, err) < 0)
		return NULL;
	/* A reset also holds against the files before this one. */
	each_child (member, service)
		if (member->tag == TAG_RESET)
			node_put(base, member->key, node_like(reading->arena, member, NODE_NULL))->tag = TAG_RESET;
	base->key = base->label = own->key, base->source = own->source, base->line = own->line;
	return base;
}

/* Compose resolves extends in each file, before files are merged. */
static int flatten_all(struct reading *reading, struct node *document, struct error *err)
{
	struct node *services = node_get(document, "services");
	if (!services)
		return 0;
	struct node *flat = node_like(reading->arena, services, NODE_MAP);
	flat->tag = services->tag;
	each_child (service, services) {
		struct node *made = flatten(reading, document, service, 0, err);
		if (!made)
			return -1;
		node_append(flat, made);
	}
	node_put(document, "services", flat);
	return 0;
}

/* The assignments of the .env in a folder; or NULL. */
static struct node *environment_in(struct arena *arena, const char *folder)
{
	struct error ignored;
	const char *path = clean_path(arena, folder, ".env"), *text = source_read(arena, path, path, &ignored);
	return text ? assignments_parse(arena, source_new(arena, path, path), text, &ignored) : NULL;
}

/* An included file has a .env of its own, which counts for what the project's leaves unset. */
static void include_environment(struct reading *reading, const struct node *part)
{
	struct variables *variables = &reading->variables;
	if (!variables->fallbacks)
		variables->fallbacks = node_like(reading->arena, part, NODE_MAP);
	struct node *assignments = environment_in(reading->arena, part->source->folder);
	if (assignments)
		node_put(variables->fallbacks, part->source->folder, assignments);
}

/* A document with its extends resolved, merged over the files that it includes. */
static struct node *resolve(struct reading *reading, struct node *document, int *included, struct error *err)
{
	struct node *whole = node_like(reading->arena, document, NODE_MAP);
	const struct node *includes = node_get(document, "include");
	if (expect_list(includes, err) < 0)
		return NULL;
	each_child (include, includes) {
		const struct node *paths = include->kind == NODE_MAP ? node_get(include, "path") : include;
		if (node_get(include, "env_file") || node_get(include, "project_directory"))
			record_untested(reading, include, "its env_file and project_directory are not applied");
		const struct source *first = NULL;
		each_item (path, paths) {
			if (++*included > MAX_INCLUDED) {
				node_fail(path, err, "files include each other in a cycle, or are more than %d",
				          MAX_INCLUDED);
				return NULL;
			}
			struct node *name = node_copy(reading->arena, path, MAX_DEPTH, err);
			struct node *part = name ? compose_file(reading, name, true, err) : NULL;
			if (part && first) {
				/* The later files override the first, and their paths start from its folder. */
				struct source *later = (struct source *)part->source;
				later->folder = later->included_from = first->folder;
			} else if (part) {
				first = part->source;
				include_environment(reading, part);
			}
			if (!part || !(part = resolve(reading, part, included, err)) ||
			    merge_maps(reading->arena, whole, part, err) < 0)
				return NULL;
		}
	}
	node_remove(document, "include");
	if (whole->first && merge_maps(reading->arena, whole, document, err) < 0)
		return NULL;
	document = whole->first ? whole : document;
	return flatten_all(reading, document, err) < 0 ? NULL : document;
}

/* As in Compose, its relative paths start from the first file's folder. */
static struct node *override_file(struct reading *reading, const struct node *first, const char *path,
                                  struct error *err)
{
	struct source *source = source_new(reading->arena, path, path);
	source->folder = first->source->folder;
	source->variables = true;
	struct node *document = yaml_file(reading->arena, source, path, err);
	return document && check_document(document, err) == 0 ? resolve(reading, document, &(int){ 0 }, err) : NULL;
}

/* x-escprobe at the top of a file speaks for whichever service is tested. */
static int apply_own_settings(struct reading *reading, struct node *service, struct node *settings, struct error *err)
{
	struct node *over = node_like(reading->arena, service, NODE_MAP);
	if (settings)
		node_put(over, "x-escprobe", settings);
	return merge_maps(reading->arena, service, over, err);
}

/* The service of this project that a value such as "service:proxy" or "proxy:ro" names, or NULL. */
static const struct node *sibling(struct reading *reading, const struct node *document, const char *text)
{
	const char *name = text ?: "";
	name += starts_with(name, "service:") ? strlen("service:") : 0;
	return node_member(node_get(document, "services"),
	                   arena_keep(reading->arena, xstrndup(name, strcspn(name, ":"))));
}

/* Sharing a namespace with a service that has the host's is having the host's. */
static int inherit_host_namespaces(struct reading *reading, const struct node *document, struct node *service,
                                   struct error *err)
{
	static const char *const keys[] = { "network_mode", "pid", "ipc" };
	for (size_t i = 0; i < countof(keys); i++) {
		const struct node *own = NULL, *mode = NULL, *holder = service;
		for (int depth = 0; holder && depth < MAX_CHAIN; depth++) {
			if (setting_at(reading, holder, keys[i], &mode, err) < 0)
				return -1;
			own = own ?: mode;
			bool shared = node_is(mode, NODE_SCALAR) && starts_with(mode->text, "service:");
			holder = shared ? sibling(reading, document, mode->text) : NULL;
			if (shared && !holder)
				return node_fail(mode, err, "the file has no such service");
		}
		if (mode && mode != own && same(mode->text, "host"))
			node_put(service, keys[i], node_scalar(reading->arena, own, "host"));
	}
	return 0;
}

/* Puts the volumes of the services that donor takes volumes from, and then its own, into mounts. */
static int gather_volumes(struct reading *reading, const struct node *document, const struct node *donor, int depth,
                          struct node *mounts, struct error *err)
{
	const struct node *from, *own = node_get(donor, "volumes");
	if (setting_at(reading, donor, "volumes_from", &from, err) < 0 || expect_list(own, err) < 0)
		return -1;
	each_item (item, from) {
		const struct node *next = sibling(reading, document, item->text);
		if (next && depth >= MAX_CHAIN)
			return node_fail(item, err, "services take volumes from each other in a cycle");
		if (next && (!node_copy(reading->arena, item, MAX_DEPTH, err) ||
		             gather_volumes(reading, document, next, depth + 1, mounts, err) < 0))
			return -1;
	}
	each_child (volume, own) {
		struct node *copy = node_copy(reading->arena, volume, MAX_DEPTH, err);
		if (!copy)
			return -1;
		node_append(mounts, copy);
	}
	return 0;
}

/* name is from the project's folder, and path from the working one. */
static bool is_file(const struct reading *reading, const char *name, const char *path)
{
	const char *here = working_folder(reading->arena),
	           *own = clean_path(reading->arena, here, reading->profile->file);
	return same(clean_path(reading->arena, clean_path(reading->arena, own, ".."), name),
	            clean_path(reading->arena, here, path));
}

static bool is_given(const struct reading *reading, const char *name)
{
	list_each (path, &reading->options->overrides)
		if (is_file(reading, name, *path))
			return true;
	return false;
}

/* Were the files that COMPOSE_FILE names merged, and no usual one besides? */
static bool merges_as_listed(const struct reading *reading, const char *list, const char *const *usual)
{
	cleanup_strings struct strings names = { 0 };
	strings_split(&names, list, ":");
	list_each (name, &names)
		if (!is_file(reading, *name, reading->profile->file) && !is_given(reading, *name))
			return false;
	while (*usual && (!is_given(reading, *usual) || strstr(list, *usual)))
		usual++;
	return !*usual;
}

/* `docker compose` merges an override file, or those that COMPOSE_FILE names, unasked. */
static void note_unmerged_files(struct reading *reading, const struct node *document)
{
	static const char *const usual[] = { "compose.override.yaml", "compose.override.yml",
		                             "docker-compose.override.yaml", "docker-compose.override.yml", NULL };
	const char *file = reading->profile->file, *folder = document->source->folder;
	if (!file || !vocabulary_has("compose.yaml compose.yml docker-compose.yaml docker-compose.yml", basename(file)))
		return;
	for (size_t i = 0; usual[i]; i++) {
		const char *path = clean_path(reading->arena, folder, usual[i]);
		if (is_given(reading, usual[i]) || access(path, F_OK) < 0)
			continue;
		const struct node *content = yaml_file(reading->arena, source_new(reading->arena, path, usual[i]), path,
		                                       &(struct error){ 0 });
		record_opaque_gap(reading, document, content, usual[i],
		                  "`docker compose` merges this file by default; --override merges it here")
		        ->opens = true;
	}
	each_child (assignment, environment_in(reading->arena, folder)) {
		if (!same(assignment->key, "COMPOSE_FILE") || merges_as_listed(reading, assignment->text, usual))
			continue;
		record_opaque_gap(reading, document, assignment, "COMPOSE_FILE in .env",
		                  "`docker compose` merges the files that it names; --override merges them here")
		        ->opens = true;
	}
}

struct node *compose_project(struct reading *reading, struct node *document, struct node **defaults, struct error *err)
{
	if (check_document(document, err) < 0 || !(document = resolve(reading, document, &(int){ 0 }, err)))
		return NULL;
	/* The first file's are defaults, which a service's own replace; an overriding file's replace both. */
	*defaults = node_get(document, "x-escprobe");
	node_remove(document, "x-escprobe");
	list_each (path, &reading->options->overrides) {
		struct node *over = override_file(reading, document, *path, err);
		if (!over || merge_maps(reading->arena, document, over, err) < 0)
			return NULL;
	}
	return document;
}

struct node *compose_service(struct reading *reading, struct node *document, struct error *err)
{
	struct node *defaults = NULL;
	if (!(document = compose_project(reading, document, &defaults, err)))
		return NULL;
	const struct node *services = node_get(document, "services") ?: node_like(reading->arena, document, NODE_MAP);
	struct node *chosen = choose_service(reading, services, NULL, "service", err);
	if (!chosen)
		return NULL;

	reading->whole_project = document;
	reading->networks = node_get(document, "networks");
	reading->volumes = node_get(document, "volumes");
	note_unmerged_files(reading, document);

	struct node *mounts = node_like(reading->arena, chosen, NODE_LIST);
	mounts->label = "volumes";
	if (inherit_host_namespaces(reading, document, chosen, err) < 0 ||
	    gather_volumes(reading, document, chosen, 0, mounts, err) < 0)
		return NULL;
	struct node *service = node_like(reading->arena, chosen, NODE_MAP);
	if (apply_own_settings(reading, service, defaults, err) < 0 ||
	    merge_maps(reading->arena, service, chosen, err) < 0 ||
	    apply_own_settings(reading, service, node_get(document, "x-escprobe"), err) < 0)
		return NULL;
	node_put(service, "volumes", mounts);
	return service;
}

static int add_definitions(struct reading *reading, struct node **known, struct node *more, struct error *err)
{
	if (node_is(*known, NODE_MAP) && node_is(more, NODE_MAP))
		return merge_maps(reading->arena, *known, more, err);
	*known = more ?: *known;
	return 0;
}

int override_service(struct reading *reading, struct node *service, struct error *err)
{
	list_each (path, &reading->options->overrides) {
		if (reading->profile->format == FORMAT_KUBERNETES && is_patch_file(reading->arena, *path))
			continue;
		struct node *document = override_file(reading, service, *path, err);
		if (!document)
			return -1;
		const struct node *services = node_get(document, "services");
		struct node *over = services && services->count == 1
		                            ? services->first
		                            : node_member(services, reading->profile->service ?: "");
		if (node_first(services) && !over)
			return node_fail_at(services, err,
			                    "several services, and none is named after the container under test");
		if (add_definitions(reading, &reading->networks, node_get(document, "networks"), err) < 0 ||
		    add_definitions(reading, &reading->volumes, node_get(document, "volumes"), err) < 0 ||
		    (over && merge_maps(reading->arena, service, over, err) < 0) ||
		    apply_own_settings(reading, service, node_get(document, "x-escprobe"), err) < 0)
			return -1;
	}
	return 0;
}
