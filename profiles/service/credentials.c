/* The credentials that a service is handed. Only their names are kept. */
#include "model/credentials.h"

#include "profiles/document/source.h"
#include "profiles/service/grants.h"

#include <string.h>

void record_credential(struct reading *reading, const struct node *node, const char *name, const char *variable,
                       const char *path)
{
	struct profile *profile = reading->profile;
	size_t known = profile->credentials.count;
	if (known < MAX_ENTRIES)
		profile_add_credential(profile, name, variable, path);
	if (profile->credentials.count == known)
		return;
	struct node *shown = node_like(reading->arena, node, NODE_SCALAR);
	shown->label = NULL;
	shown->written = name;
	record_origin(reading, arena_format(reading->arena, "credentials:%s", name), shown);
	if (!known)
		record_origin(reading, "credentials", shown);
}

bool holds_url_password(const char *value)
{
	const char *scheme_end = value ? strstr(value, "://") : NULL;
	if (!scheme_end)
		return false;
	const char *user = scheme_end + strlen("://");
	size_t length = strcspn(user, "@/ ");
	return user[length] == '@' && length && memchr(user, ':', length - 1);
}

/* With its variables filled in, if they are set. */
static const char *whole_text(struct reading *reading, const struct node *entry)
{
	struct error unset;
	if (entry->key ? entry->kind == NODE_NULL : entry->text && !strpbrk(entry->text, "=$"))
		entry = node_scalar(reading->arena, entry,
		                    arena_format(reading->arena, "${%s}", entry->key ?: entry->text));
	if (!entry->text || !strchr(entry->text, '$'))
		return entry->text;
	struct node *copy = node_copy(reading->arena, entry, MAX_DEPTH, &unset);
	return copy && variables_expand(&reading->variables, copy, &unset) == 0 ? copy->text : entry->text;
}

/* A name with no value at all takes the caller's. */
void find_credentials(struct reading *reading, const struct node *entries)
{
	each_child (entry, entries) {
		const char *text = entry->key ?: entry->text ?: "";
		size_t length = strcspn(text, "=");
		bool blank =
		        entry->key ? entry->kind == NODE_SCALAR && same(entry->text, "") : same(text + length, "=");
		cleanup_free char *name = xstrndup(text, length);
		if (!blank && (is_credential_name(name) || strings_has(&reading->profile->needs.secrets, name) ||
		               holds_url_password(entry->text) || holds_url_password(whole_text(reading, entry))))
			record_credential(reading, entry, name, name, NULL);
		else if (!blank && (!entry->key || entry->kind == NODE_NULL) && strpbrk(name, "$*"))
			record_untested_as(
			        reading, entry, arena_format(reading->arena, "environment: %.40s", name),
			        "the names that it passes on are not written out, and may be of credentials");
	}
}

/* Podman's NAME[,type=env][,target=TARGET] */
static void read_options(struct arena *arena, const char **name, const char **target, bool *variable)
{
	char *rest = arena_format(arena, "%s", *name);
	for (const char *option; (option = strsep(&rest, ","));) {
		if (!strchr(option, '='))
			*name = option;
		else if (starts_with(option, "source="))
			*name = strchr(option, '=') + 1;
		else if (starts_with(option, "target="))
			*target = strchr(option, '=') + 1;
		*variable |= same(option, "type=env");
	}
}

int read_secrets(struct reading *reading, const struct node *secrets, struct error *err)
{
	each_item (secret, secrets) {
		const char *name = secret->kind == NODE_SCALAR ? secret->text : node_text(secret, "source");
		const char *target = node_text(secret, "target");
		bool variable = false;
		if (!name)
			return node_fail_at(secret, err, "secrets: each needs a name, or a source");
		read_options(reading->arena, &name, &target, &variable);
		const char *path = clean_path(reading->arena, "/run/secrets", target ?: name);
		if (same(path, "/") || strchr(path, '\n'))
			return node_fail_at(secret, err, "secrets: no secret can be mounted at that path");
		record_credential(reading, secret,
		                  arena_format(reading->arena, "secret %.*s", (int)strcspn(name, "="), name),
		                  variable ? target ?: name : NULL, variable ? NULL : path);
	}
	return 0;
}
