/* How a service starts: its image, user, commands, variables and health check. */
#include "model/credentials.h"
#include "profiles/document/source.h"
#include "profiles/document/words.h"
#include "profiles/project.h"
#include "profiles/service/deployment.h"

#include <string.h>

static int read_text_at(struct reading *reading, const struct node *map, const char *path, char **slot,
                        struct error *err)
{
	const struct node *node;
	const char *text = NULL;
	if (setting_at(reading, map, path, &node, err) < 0 || read_string(node, &text, err) < 0)
		return -1;
	set_string(slot, text);
	return 0;
}

/* A value with a variable that is not set here gives the fallback. Messages never quote it. */
static const char *filled_in(struct reading *reading, const struct node *node, const char *fallback)
{
	struct error ignored;
	struct node *copy = node_copy(reading->arena, node, MAX_DEPTH, &ignored);
	return copy && variables_expand(&reading->variables, copy, &ignored) == 0 && copy->text ? copy->text : fallback;
}

static int read_command(struct reading *reading, const struct node *node, struct strings *words, struct error *err)
{
	if (node_is(node, NODE_MAP))
		return node_fail_at(node, err, "%s: expected a string or a list", node->key);
	each_child (word, node)
		strings_add(words, filled_in(reading, word, STAND_IN_VALUE));
	if (node_is(node, NODE_SCALAR) && split_words(filled_in(reading, node, "$"), words, err) < 0)
		return node_fail_at(node, err, "%s cannot be split into words; write it as a list", node->key);
	if (node_is(node, NODE_SCALAR) && strings_has(words, "$"))
		return node_fail_at(node, err, "%s holds a variable that is not set", node->key);
	return 0;
}

/* entries is a list of NAME=VALUE, or holds values by name. One without a value would come from the caller's
 * environment, which stays out of the lab. */
static void read_variables(struct reading *reading, const struct node *entries, struct service *service)
{
	each_child (entry, entries) {
		const char *text = entry->key ?: entry->text ?: "";
		const char *name = arena_format(reading->arena, "%.*s", (int)strcspn(text, "="), text);
		bool valued = entry->key ? entry->kind == NODE_SCALAR : strchr(text, '=') != NULL;
		const char *value = valued ? filled_in(reading, entry, NULL) : NULL;
		if (value && !entry->key)
			value = strchr(value, '=') ? strchr(value, '=') + 1 : NULL;
		if (*name)
			service_set_variable(service, name, value ?: is_credential_name(name) ? STAND_IN_VALUE : "");
	}
}

static void read_variable_files(struct reading *reading, const struct node *files, struct service *service)
{
	each_item (file, files) {
		const struct node *named = file->kind == NODE_SCALAR ? file : node_get(file, "path");
		const char *name = named ? filled_in(reading, named, NULL) : NULL;
		cleanup_free char *path =
		        name ? project_file(
		                       file->source->folder,
		                       clean_path(reading->arena, file->source->moved_to ?: file->source->folder, name))
		             : NULL;
		struct error ignored;
		const char *text = path ? source_read(reading->arena, path, name, &ignored) : NULL;
		if (text)
			read_variables(reading,
			               assignments_parse(reading->arena, source_new(reading->arena, path, name), text,
			                                 &ignored),
			               service);
	}
}

static void read_health_check(struct reading *reading, const struct node *check, struct service *service)
{
	const struct node *test = node_get(check, "test");
	if (same(node_text(check, "disable"), "true")) {
		strings_add(&service->health_check, "NONE");
		return;
	}
	if (node_is(test, NODE_SCALAR))
		strings_add(&service->health_check, "CMD-SHELL");
	each_item (word, test)
		strings_add(&service->health_check, filled_in(reading, word, STAND_IN_VALUE));
}

/* From a map, or from a list of items that have the joint or "=" in them. */
static void read_pairs(struct reading *reading, const struct node *pairs, char joint, struct strings *list)
{
	each_child (pair, pairs) {
		char *text = arena_format(reading->arena, "%s%s%s", pair->key ?: "", pair->key ? "=" : "",
		                          filled_in(reading, pair, ""));
		if (strchr(text, '='))
			*strchr(text, '=') = joint;
		if (strchr(text, joint))
			strings_add(list, text);
	}
}

int read_launch(struct reading *reading, const struct node *node, struct service *service, struct error *err)
{
	const struct node *groups, *entrypoint = node_get(node, "entrypoint"), *command = node_get(node, "command");
	const char *image = node_get(node, "image") ? filled_in(reading, node_get(node, "image"), "") : "";
	service->image = xstrdup(*image ? image : NULL);
	if (read_text_at(reading, node, "user", &service->user, err) < 0 ||
	    read_text_at(reading, node, "working_dir", &service->working_dir, err) < 0 ||
	    setting_at(reading, node, "group_add", &groups, err) < 0 || read_strings(groups, &service->groups, err) < 0)
		return -1;
	read_variable_files(reading, node_get(node, "env_file"), service);
	read_variables(reading, node_get(node, "environment"), service);
	if (!reading->options->deployments->up)
		return 0;
	service->own_entrypoint = entrypoint;
	service->own_command = command;
	read_health_check(reading, node_get(node, "healthcheck"), service);
	read_pairs(reading, node_get(node, "extra_hosts"), ':', &service->extra_hosts);
	read_pairs(reading, node_get(node, "sysctls"), '=', &service->sysctls);
	if (read_text_at(reading, node, "hostname", &service->hostname, err) < 0 ||
	    read_command(reading, entrypoint, &service->entrypoint, err) < 0)
		return -1;
	/* The agent takes the place of the tested service's command. */
	return service->profile.service ? read_command(reading, command, &service->command, err) : 0;
}
