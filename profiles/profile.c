/* From a name or a file to a profile: tells the form by its content, and adds what holds for every form. */
#include "profiles/document/source.h"
#include "profiles/document/yaml.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/forms.h"
#include "profiles/workspace.h"

#include "profiles/service/deployment.h"
#include <string.h>

static struct node *unrecognised(const struct node *document, struct error *err)
{
	if (node_member(document, "defaultAction"))
		node_fail_at(document, err,
		             "this is a seccomp profile; name it in a service's security_opt: [seccomp=FILE]");
	else if (node_member(document, "runtimes") || node_member(document, "profiles"))
		node_fail_at(document, err, "this is a campaign, not a profile; give it to --campaign");
	else if (node_member(node_first(document), "RepoTags"))
		node_fail_at(document, err, "this describes an image; inspect a container");
	else
		node_fail_at(document, err,
		             "not a Compose file (it has no services), a `docker run` command, the output of "
		             "`docker inspect`, a devcontainer.json, a Kubernetes manifest or an OCI config.json");
	return NULL;
}

/* A slip in the word "services" is for the Compose reader to point out. */
static bool is_compose(const struct node *document)
{
	each_child (member, document->kind == NODE_MAP && document->count <= MAX_ENTRIES ? document : NULL) {
		cleanup_free char *meant = nearest_word("services include", member->key);
		if (meant)
			return true;
	}
	return false;
}

static struct node *convert_documents(struct reading *reading, struct source *source, const struct node *documents,
                                      struct error *err)
{
	enum profile_format *format = &reading->profile->format;
	struct node *document = documents->first;
	if (!document) {
		node_fail_at(documents, err, "the file is empty");
	} else if (is_manifest(document) && !node_member(document, "services")) {
		*format = FORMAT_KUBERNETES;
		return kubernetes_service(reading, documents, err);
	} else if (document->next) {
		node_fail_at(document->next, err, "a second document; only Kubernetes manifests may have several");
	} else if (is_oci_config(document)) {
		*format = FORMAT_OCI;
		record_oci_facts(reading, document);
		return oci_service(reading, document, err);
	} else if (is_inspection(document)) {
		*format = FORMAT_INSPECT;
		return inspect_service(reading, document, err);
	} else if (is_devcontainer(document)) {
		*format = FORMAT_DEVCONTAINER;
		return devcontainer_service(reading, source, document, err);
	} else if (is_compose(document)) {
		source->variables = true;
		return compose_service(reading, document, err);
	} else {
		return unrecognised(document, err);
	}
	return NULL;
}

static struct node *to_compose(struct reading *reading, struct source *source, const char *text, struct error *err)
{
	struct node *service;
	if (is_command(text)) {
		reading->profile->format = FORMAT_COMMAND;
		source->variables = true;
		service = command_service(reading, source, text, err);
	} else {
		const struct node *documents = yaml_documents(reading->arena, source, text, err);
		service = documents ? convert_documents(reading, source, documents, err) : NULL;
	}
	enum profile_format format = reading->profile->format;
	if (!service &&
	    (format == FORMAT_COMMAND ? !strstr(text, " run ") : format == FORMAT_COMPOSE && !source->variables))
		name_foreign_form(source->name, text, err);
	if (!service || format == FORMAT_COMPOSE)
		return service;
	return override_service(reading, service, err) < 0 ? NULL : service;
}

/* The file's name without its folder and ending, and the service if one was chosen. */
static void name_profile(struct profile *profile, const struct profile_options *options)
{
	const char *name = basename(profile->file), *dot = strrchr(name, '.');
	int length = dot && dot > name ? (int)(dot - name) : (int)strlen(name);
	set_format(&profile->name, "%.*s%s%s", length, name, options->service ? ":" : "", options->service ?: "");
	/* Results are stored and compared by name, so a file must not pass for a built-in. */
	if (builtin_find(builtin_profiles, profile->name))
		set_format(&profile->name, "%s%s", dot ? "" : "./", name);
}

static void note_image(struct reading *reading, const struct node *service)
{
	const struct node *at = node_get(service, "image") ?: node_get(service, "build") ?: service;
	record_harmless(reading, at, UNTESTED_IMAGE,
	                "the probes ran in escprobe's own image; --image tests yours, and --up its entrypoint");
	/* A container that exists, and an OCI configuration, have their image's user filled in. */
	bool resolved = reading->profile->format == FORMAT_INSPECT || reading->profile->format == FORMAT_OCI;
	if (!resolved && !profile_origin(reading->profile, "uid"))
		record_harmless(reading, at, UNTESTED_USER, "the probes run as root; --user supplies another");
}

static int read_profile(struct reading *reading, struct source *source, const char *text, struct error *err)
{
	struct profile *profile = reading->profile;
	const char *user = reading->options->user;
	struct node *service = to_compose(reading, source, text, err);
	if (!service)
		return -1;
	record_origin(reading, "service", service);
	if (user) {
		if (!parse_user(user, &profile->uid, &profile->gid))
			return fail(err, "--user %s: expected UID or UID:GID, in numbers", user);
		record_unclaimed_user(reading, service);
		profile->non_root = false;
		node_remove(service, "user");
		*list_add(&profile->origins) = (struct origin){ .setting = xstrdup("uid"),
			                                        .text = xformat("--user %s", user),
			                                        .line = NONE,
			                                        .assumed = profile->uid > 0 };
	}
	if (service_read(reading, service, err) < 0)
		return -1;
	const struct profile_options *options = reading->options;
	if (options->deployments && !options->links && !options->services_found &&
	    read_deployment(reading, service, err) < 0)
		return -1;
	read_dockerfile_user(reading, service);
	if (!source->builtin)
		find_mounted_hooks(profile, source->folder, &reading->arena->paths_read);
	note_swappable_binds(reading);
	if (profile->format == FORMAT_KUBERNETES)
		kubernetes_finish(reading, service);
	if (!source->builtin)
		note_image(reading, service);
	record_service_facts(reading, service);
	return 0;
}

struct input {
	const char *path; /* NULL for a built-in */
	const char *name, *text;
};

static int parse(const void *context, const struct profile_options *options, struct profile *profile, struct error *err)
{
	const struct input *input = context;
	const char *path = input->path, *name = input->name;
	cleanup_strings struct strings links = { 0 };
	cleanup(arena_free) struct arena arena = { 0 };
	struct source *source = source_new(&arena, name, name);
	struct reading reading = { .arena = &arena, .profile = profile, .options = options, .variables.arena = &arena };
	reading.links = options->links ?: &links;
	source->builtin = !path;
	profile->name = xstrdup(name);
	if (path) {
		profile->file = xstrdup(path);
		name_profile(profile, options);
		reading.variables.file = reading.variables.file_name =
		        arena_format(&arena, "%.*s.env", (int)(basename(path) - path), path);
	}
	if (read_profile(&reading, source, input->text, err) < 0)
		return -1;
	arena.read += strlen(input->text);
	if (!options->links && !options->services_found)
		record_other_containers(&reading, parse, input);
	return 0;
}

int profile_load(const char *name, const struct profile_options *options, struct profile *profile, struct error *err)
{
	profile_init(profile);
	const struct builtin *builtin = builtin_find(builtin_profiles, name);
	if (builtin) {
		struct profile_options without_service = *options;
		without_service.service = NULL;
		return parse(&(struct input){ NULL, name, builtin->yaml }, &without_service, profile, err);
	}
	cleanup(arena_free) struct arena arena = { 0 };
	bool piped = same(name, "-");
	name = piped ? "stdin" : name;
	const char *text = piped ? source_read_input(&arena, name, err) : source_read(&arena, name, name, err);
	if (text)
		return parse(&(struct input){ name, name, text }, options, profile, err);
	cleanup_free char *names = builtin_names(builtin_profiles);
	if (!piped && err->code == ENOENT && !strpbrk(name, "/."))
		fail(err, "%s: no such file, nor a built-in profile (%s)", name, names);
	return -1;
}
