/* A devcontainer.json: an image with `docker run` arguments, or a service of a Compose project. */
#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/document/yaml.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/flags.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/merge.h"
#include "profiles/project.h"
#include "profiles/service/deployment.h"

#include <string.h>

#define TELLING_KEYS \
	"dockerComposeFile runArgs workspaceMount workspaceFolder features customizations remoteUser containerUser " \
	"containerEnv remoteEnv postCreateCommand forwardPorts dockerFile"
#define LIFECYCLE_KEYS "onCreateCommand updateContentCommand postCreateCommand postStartCommand postAttachCommand"
#define KNOWN_KEYS \
	TELLING_KEYS " " LIFECYCLE_KEYS " initializeCommand mounts capAdd securityOpt privileged appPort service " \
	             "hostRequirements x-escprobe $schema name image build context init overrideCommand " \
	             "shutdownAction portsAttributes otherPortsAttributes updateRemoteUserUID userEnvProbe waitFor " \
	             "overrideFeatureInstallOrder runServices secrets extensions settings"

bool is_devcontainer(const struct node *document)
{
	if (document->kind != NODE_MAP || node_member(document, "services"))
		return false;
	each_child (member, document)
		if (vocabulary_has(TELLING_KEYS, member->key) ||
		    (member->quoted && same(member->key, "image") && ends_with(document->source->name, ".json")))
			return true;
	return strstr(document->source->name, "devcontainer") || node_get(document, "build.dockerfile");
}

struct folders {
	const char *own; /* the file's */
	const char *local, *inside; /* the workspace, on the host and in the container */
	const char *mounted; /* by default: the checkout that holds the workspace */
};

static void add_literal(struct buf *template, const char *text, size_t length)
{
	for (size_t i = 0; i < length; i++)
		buf_printf(template, "%.*s%c", text[i] == '$', "$", text[i]);
}

/* False for a name that is not the specification's, which stands for itself. */
static bool add_variable(struct buf *template, char *name, const struct folders *folders)
{
	const char *kind = strsep(&name, ":");
	if (name && vocabulary_has("localEnv env", kind)) {
		const char *variable = strsep(&name, ":");
		/* ${localEnv:HOME}${localEnv:USERPROFILE} is how one file serves Linux and Windows. */
		const char *fallback = name ?: same(variable, "USERPROFILE") ? "" : NULL;
		buf_printf(template, "${%s%s%s}", variable, fallback ? ":-" : "", fallback ?: "");
		return true;
	}
	const char *const values[][2] = { { "localWorkspaceFolder", folders->local },
		                          { "localWorkspaceFolderBasename", basename(folders->local) },
		                          { "containerWorkspaceFolder", folders->inside },
		                          { "containerWorkspaceFolderBasename", basename(folders->inside) },
		                          { "devcontainerId", "id" } };
	for (size_t i = 0; i < countof(values); i++) {
		if (same(kind, values[i][0])) {
			add_literal(template, values[i][1], strlen(values[i][1]));
			return true;
		}
	}
	return false;
}

/* Does a mount's source start after these words? There the workspace is written ".", as in every checkout. */
static bool starts_source(const struct node *node, const char *before)
{
	return *before ? ends_with(before, "source=") || ends_with(before, "src=") || same(before, "--volume=")
	               : !node->key || same(node->key, "source");
}

/* Rewrites every value's variables as Compose's, which are filled in only where they bear on isolation. */
static void convert_variables(struct arena *arena, struct node *node, const struct folders *folders)
{
	each_child (child, node)
		convert_variables(arena, child, folders);
	if (node->kind != NODE_SCALAR || !strchr(node->text, '$'))
		return;
	struct buf template = { 0 };
	const char *text = node->text;
	for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}')); text = end + 1) {
		cleanup_free char *name = xstrndup(start + 2, (size_t)(end - start - 2));
		add_literal(&template, text, (size_t)(start - text));
		if (same(name, "localWorkspaceFolder") && strchr("/\\,:", end[1]) &&
		    starts_source(node, buf_text(&template)))
			buf_puts(&template, ".");
		else if (!add_variable(&template, name, folders))
			add_literal(&template, start, (size_t)(end + 1 - start));
	}
	add_literal(&template, text, strlen(text));
	node->text = arena_keep(arena, buf_take(&template));
}

/* A flag and its value, which keep the key and the line of the property that stands for them. */
static int convert_as_flag(struct draft *draft, const char *flag, const struct node *value, struct error *err)
{
	const char *text = "";
	if (read_string(value, &text, err) < 0)
		return -1;
	struct node *name = node_scalar(draft->arena, value, flag);
	const struct node *word = name;
	name->next = node_scalar(draft->arena, value, text);
	name->next->written = value->written;
	return convert_flag(draft, &word, err);
}

static int convert_mounts(struct draft *draft, const struct node *mounts, struct error *err)
{
	if (expect_list(mounts, err) < 0)
		return -1;
	each_child (mount, mounts) {
		if (mount->kind == NODE_MAP ? expect_keys(mount, "type source target external", err) < 0
		                            : convert_as_flag(draft, "--mount", mount, err) < 0)
			return -1;
		if (node_says_something(node_get(mount, "external")))
			record_untested_as(
			        draft->reading, mount,
			        arena_format(draft->arena, "volume %s", as_written(node_get(mount, "source"))),
			        "an existing volume is never mounted; an empty one stands in");
		if (mount->kind == NODE_MAP)
			draft_mount(draft, mount, node_text(mount, "type") ?: "volume", node_get(mount, "source"),
			            node_get(mount, "target"));
	}
	return 0;
}

static int convert_workspace(struct draft *draft, const struct node *document, const struct folders *folders,
                             struct error *err)
{
	const struct node *mount = node_get(document, "workspaceMount");
	if (mount)
		return same(mount->text, "") ? 0 : convert_as_flag(draft, "--mount", mount, err);
	const char *up = ".";
	for (const char *slash = folders->local + strlen(folders->mounted); (slash = strchr(slash, '/')); slash++)
		up = arena_format(draft->arena, "%s/..", up);
	struct node *source = node_scalar(draft->arena, document, up);
	struct node *target = node_scalar(draft->arena, document,
	                                  arena_format(draft->arena, "/workspaces/%s", basename(folders->mounted)));
	source->written = source->text, target->written = target->text;
	source->label = "the default workspaceMount";
	target->expanded = true;
	draft_mount(draft, source, "bind", source, target)->written = NULL;
	return 0;
}

static int convert_run_arguments(struct draft *draft, const struct node *arguments, struct error *err)
{
	const char *text;
	if (expect_list(arguments, err) < 0)
		return -1;
	each_child (word, arguments)
		if (read_string(word, &text, err) < 0)
			return -1;
	for (const struct node *word = node_first(arguments); word;) {
		if (*word->text != '-' || !word->text[1] || word->text[strcspn(word->text, "= ")] == ' ')
			return node_fail_at(word, err,
			                    "runArgs: expected a flag; a flag and its value are an item each");
		if (convert_flag(draft, &word, err) < 0)
			return -1;
	}
	return 0;
}

static void add_all(struct draft *draft, const char *key, const struct node *values)
{
	each_item (item, values)
		draft_add(draft, key, item, NULL);
}

static void convert_environment(struct draft *draft, const struct node *variables)
{
	each_child (variable, node_is(variables, NODE_MAP) ? variables : NULL)
		if (variable->kind == NODE_SCALAR)
			draft_add(draft, "environment", variable,
			          arena_format(draft->arena, "%s=%s", variable->key, variable->text))
			        ->written = NULL;
}

/* What runs, or is added, when the container is made. Commands are never quoted: they may hold a password. */
static void note_additions(struct reading *reading, const struct node *document)
{
	each_child (feature, node_get(document, "features"))
		record_opaque_gap(reading, feature, feature,
		                   arena_format(reading->arena, "feature %s", feature->key ?: feature->text ?: ""),
		                   "a feature can add capabilities, mounts and an entrypoint, and was not installed")
		        ->opens = true;
	each_child (member, document) {
		bool on_host = same(member->key, "initializeCommand");
		if (node_says_something(member) && (on_host || vocabulary_has(LIFECYCLE_KEYS, member->key)))
			record_opaque_gap(reading, member, member, member->key,
			                  on_host ? "it runs on the host, outside the sandbox, and was not run"
			                          : "it can change the container, and was not run")
			        ->opens = true;
	}
	record_harmless(reading, document, "the editor",
	                "what an editor forwards by itself, such as an SSH agent, is not in the file");
}

/* The tools merge this label of the image's into the file. The project's own images have one. */
static void note_metadata(struct reading *reading, const struct node *service)
{
	const struct source *source;
	const char *text = arena_format(reading->arena, "%s %s", dockerfile_text(reading, service, &source) ?: "",
	                                filled_in(reading, node_get(service, "image")));
	each_child (argument, node_get(service, "build.args"))
		text = strstr(filled_in(reading, argument), "/devcontainers/") ? filled_in(reading, argument) : text;
	const struct node *at = node_get(service, "image") ?: node_get(service, "build") ?: service;
	record_untested_as(reading, at, UNTESTED_METADATA,
	                   "that label can add capabilities, mounts and privileged; --image reads it")
	        ->harmless = !strstr(text, "/devcontainers/") && !strstr(text, "devcontainer.metadata");
}

/* The properties that apply whether or not Compose starts the container. */
static int convert_common(struct draft *draft, const struct node *document, struct error *err)
{
	const struct node *gpu = node_get(document, "hostRequirements.gpu");
	add_all(draft, "cap_add", node_get(document, "capAdd"));
	add_all(draft, "security_opt", node_get(document, "securityOpt"));
	add_all(draft, "gpus", node_says_something(gpu) ? gpu : NULL);
	draft_set(draft, "x-escprobe", node_get(document, "x-escprobe"), NULL);
	draft_set(draft, "x-escprobe", node_get(document, "customizations.escprobe"), NULL);
	convert_environment(draft, node_get(document, "containerEnv"));
	convert_environment(draft, node_get(document, "remoteEnv"));
	/* Terminals and tools, and so an agent, run as remoteUser. A --user in runArgs beats containerUser. */
	if (!node_get(draft->service, "user"))
		draft_set(draft, "user", node_get(document, "containerUser"), NULL);
	draft_set(draft, "user", node_get(document, "remoteUser"), NULL);
	if (draft_set_if(draft, "privileged", node_get(document, "privileged"), true, "true", err) < 0)
		return -1;
	return convert_mounts(draft, node_get(document, "mounts"), err);
}

static struct node *from_image(struct reading *reading, const struct node *document, const struct folders *folders,
                               struct error *err)
{
	if (reading->options->service) {
		node_fail_at(document, err, "this devcontainer is one container; leave out --service");
		return NULL;
	}
	struct draft draft = draft_new(reading, document, "devcontainer");
	const struct node *dockerfile = node_get(document, "build.dockerfile") ?: node_get(document, "dockerFile");
	draft_set(&draft, "image", node_get(document, "image"), NULL);
	if (node_is(dockerfile, NODE_SCALAR)) {
		draft_set(&draft, "build.context", dockerfile, folders->own);
		draft_set(&draft, "build.dockerfile", dockerfile, NULL);
		draft_set(&draft, "build.target", node_get(document, "build.target"), NULL);
		draft_set(&draft, "build.args", node_get(document, "build.args"), NULL);
	}
	/* A bare number is published on the loopback address. */
	each_item (port, node_get(document, "appPort"))
		draft_add(&draft, "ports", port,
		          port->text && !port->quoted
		                  ? arena_format(draft.arena, "127.0.0.1:%s:%s", port->text, port->text)
		                  : NULL);
	if (convert_workspace(&draft, document, folders, err) < 0 ||
	    convert_run_arguments(&draft, node_get(document, "runArgs"), err) < 0 ||
	    convert_common(&draft, document, err) < 0)
		return NULL;
	note_metadata(reading, draft.service);
	return draft.service;
}

static int compose_paths(struct reading *reading, const struct node *document, const struct folders *folders,
                         struct strings *paths, struct error *err)
{
	const struct node *files;
	cleanup_strings struct strings given = { 0 };
	if (setting_at(reading, document, "dockerComposeFile", &files, err) < 0 || read_strings(files, &given, err) < 0)
		return -1;
	if (!given.count || !node_text(document, "service"))
		return node_fail_at(document, err, "dockerComposeFile needs a file, and \"service\" beside it");
	const char *here = working_folder(reading->arena);
	list_each (path, &given) {
		const char *whole = clean_path(reading->arena, folders->own, *path);
		strings_add(paths, path_within(whole, here) && strlen(whole) > strlen(here) && !same(here, "/")
		                           ? whole + strlen(here) + 1
		                           : whole);
	}
	return 0;
}

static struct node *from_compose(struct reading *reading, const struct node *document, const struct folders *folders,
                                 struct error *err)
{
	cleanup_strings struct strings paths = { 0 };
	if (compose_paths(reading, document, folders, &paths, err) < 0)
		return NULL;
	strings_extend(&paths, &reading->options->overrides);
	struct source *source = source_new(reading->arena, paths.items[0], paths.items[0]);
	source->variables = true;
	struct node *project = yaml_file(reading->arena, source, paths.items[0], err);
	if (!project)
		return NULL;
	reading->variables.file = reading->variables.file_name = clean_path(reading->arena, source->folder, ".env");
	strings_add_once(&reading->arena->paths_read, reading->variables.file);

	const struct profile_options *given = reading->options;
	struct profile_options options = *given;
	options.service = given->service ?: node_text(document, "service");
	options.overrides = (struct strings){ paths.items + 1, paths.count - 1 };
	reading->options = &options;
	struct node *service = compose_service(reading, project, err);
	reading->options = given;
	reading->profile->format = FORMAT_COMPOSE;
	if (!service || !same(reading->profile->service, node_text(document, "service")))
		return service;
	struct draft draft = draft_new(reading, document, "devcontainer");
	note_additions(reading, document);
	note_metadata(reading, service);
	if (convert_common(&draft, document, err) < 0)
		return NULL;
	/* The tools hand Compose only a mount's source and target. */
	each_child (mount, node_get(draft.service, "volumes")) {
		if (node_says_something(node_get(mount, "read_only")))
			record_harmless(reading, mount, "readonly in mounts",
			                "it is lost on the way to Compose; put the mount in the Compose file");
		node_remove(mount, "read_only");
	}
	return merge_maps(reading->arena, service, draft.service, err) < 0 ? NULL : service;
}

struct node *devcontainer_service(struct reading *reading, struct source *source, struct node *document,
                                  struct error *err)
{
	struct folders folders = { source->folder, workspace_of(reading->arena, source->folder) };
	struct node *inside = node_get(document, "workspaceFolder");
	if (note_unknown_keys(reading, document, KNOWN_KEYS, err) < 0 ||
	    read_string(inside, &(const char *){ 0 }, err) < 0)
		return NULL;
	folders.mounted = checkout_of(reading->arena, source->folder);
	if (!path_within(folders.local, folders.mounted))
		folders.mounted = folders.local;
	folders.inside = arena_format(reading->arena, "/workspaces/%s%s", basename(folders.mounted),
	                              folders.local + strlen(folders.mounted));
	if (inside) {
		struct node *copy = node_scalar(reading->arena, inside, inside->text);
		convert_variables(reading->arena, copy, &folders);
		folders.inside = copy->text;
	}
	convert_variables(reading->arena, document, &folders);
	/* The engine is started in the workspace, and reads no .env. */
	source->folder = folders.local;
	source->variables = true;
	reading->variables.file = NULL;
	if (node_get(document, "dockerComposeFile"))
		return from_compose(reading, document, &folders, err);
	note_additions(reading, document);
	return from_image(reading, document, &folders, err);
}
