#include "campaigns/images.h"

#include "model/credentials.h"
#include "runners/images/survey.h"

#include <ctype.h>
#include <string.h>

enum { MOST_NAMED = 12, MOST_VARIABLES = 1024 };

/* Compose calls an image that it builds PROJECT-SERVICE, and before version 2 PROJECT_SERVICE. */
static void add_built_names(const struct deployment *deployment, const char *service, struct strings *names)
{
	cleanup_buf struct buf project = { 0 };
	for (const char *letter = deployment->name ?: basename(deployment->folder); *letter; letter++)
		if (isalnum((unsigned char)*letter) || strchr("_-", *letter))
			buf_printf(&project, "%c", tolower((unsigned char)*letter));
	strings_addf(names, "%s-%s", buf_text(&project), service);
	strings_addf(names, "%s_%s", buf_text(&project), service);
}

int find_image(struct image_store *store, const struct image_options *options, const struct deployment *deployment,
               struct service *service, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	if (service->image)
		strings_add(&names, service->image);
	else
		add_built_names(deployment, service->name, &names);
	list_each (name, &names) {
		if (!catalog_find(&store->catalog, *name) && options->engine &&
		    image_store_fetch(store, options->engine, *name, err) < 0)
			return -1;
		const struct saved_image *image = catalog_find(&store->catalog, *name);
		if (image) {
			set_string(&service->digest, image->digest);
			set_string(&service->image, *name);
			break;
		}
	}
	return 0;
}

static void inherit_variables(const cJSON *config, struct service *service, struct team_image *image)
{
	cleanup_strings struct strings all = { 0 };
	json_to_strings(json_get(config, "Env"), &all);
	size_t inherited = all.count;
	strings_extend(&all, &service->environment);
	strings_free(&service->environment);
	for (size_t i = 0; i < all.count; i++) {
		char *value = all.items[i];
		const char *name = strsep(&value, "=");
		if (!value || !*name || (i < inherited && i >= MOST_VARIABLES))
			continue;
		service_set_variable(service, name, value);
		strings_add_once(&image->variables, name);
		if (i < inherited && *value && is_credential_name(name))
			strings_add_once(&image->credential_variables, name);
		else if (!*value)
			strings_remove(&image->credential_variables, name);
	}
}

/* An entrypoint of the file's also sets aside the image's command. */
static void inherit_commands(const cJSON *config, struct service *service)
{
	const char *folder = json_string(config, "WorkingDir");
	if (!service->own_entrypoint)
		json_to_strings(json_get(config, "Entrypoint"), &service->entrypoint);
	if (!service->own_entrypoint && !service->own_command)
		json_to_strings(json_get(config, "Cmd"), &service->command);
	if (!service->health_check.count)
		json_to_strings(json_get(json_get(config, "Healthcheck"), "Test"), &service->health_check);
	service->exposes = cJSON_GetArraySize(json_get(config, "ExposedPorts")) > 0;
	if (!service->working_dir && folder && *folder)
		service->working_dir = xstrdup(folder);
}

/* A VOLUME is writable even where the root filesystem is not. Kubernetes and OCI runtimes make none. */
static void inherit_volumes(const cJSON *config, struct profile *profile)
{
	const cJSON *volume;
	if (profile->format == FORMAT_KUBERNETES || profile->format == FORMAT_OCI)
		return;
	cJSON_ArrayForEach (volume, json_get(config, "Volumes")) {
		cleanup_strings struct strings parts = { 0 };
		strings_split(&parts, volume->string ?: "", "/");
		cleanup_free char *joined = strings_join(&parts, "/"), *target = xformat("/%s", joined);
		bool needless = !parts.count || strings_has(&parts, "..") || strings_has(&parts, ".");
		list_each (mount, &profile->mounts)
			needless |= same(mount->target, target);
		if (!needless && profile->mounts.count < MOST_VARIABLES)
			profile_add_mount(profile, MOUNT_VOLUME, NULL, target);
	}
}

static void take_account(const struct account *account, struct service *service, struct profile *profile)
{
	bool has_home = false;
	profile->uid = account->uid;
	profile->gid = account->gid;
	profile->non_root = false;
	strings_extend(&profile->image.groups, &account->groups);
	list_each (assignment, &service->environment)
		has_home |= starts_with(*assignment, "HOME=");
	if (!has_home && account->home)
		service_set_variable(service, "HOME", account->home);
}

void add_image_origin(struct profile *profile, const char *setting, const char *text)
{
	const struct origin *place = profile_origin(profile, "service");
	struct origin origin = { xstrdup(setting), valid_utf8(text, strlen(text)), xstrdup(place ? place->file : NULL),
		                 place ? place->line : NONE };
	*list_add(&profile->origins) = origin;
}

static void add_credential(struct profile *profile, const char *name)
{
	cleanup_free char *setting = xformat("credentials:%s", name), *words = xformat("%s, in the image's ENV", name);
	if (!profile_origin(profile, setting))
		add_image_origin(profile, setting, words);
	profile_add_credential(profile, name, name, NULL);
}

/* The label is one object, or a list of them. */
static bool metadata_opens(const char *label)
{
	static const char *const keys[] = { "privileged", "capAdd", "securityOpt", "mounts" };
	struct error ignored;
	cleanup_json cJSON *parsed = json_parse(label, &ignored);
	bool opens = !parsed;
	for (const cJSON *part = parsed && cJSON_IsArray(parsed) ? parsed->child : parsed; part; part = part->next)
		for (size_t i = 0; i < countof(keys); i++)
			opens |= json_true(part, keys[i]) || cJSON_GetArraySize(json_get(part, keys[i])) > 0;
	return opens;
}

static void settle_metadata(const cJSON *config, struct profile *profile)
{
	const char *label = json_string(json_get(config, "Labels"), "devcontainer.metadata");
	list_each (note, &profile->untested) {
		if (!same(note->setting, UNTESTED_METADATA))
			continue;
		note->harmless = !label || !metadata_opens(label);
		set_string(&note->reason, note->harmless
		                                  ? "it adds no capability, security option or mount"
		                                  : "it adds privileged, a capability, a security option or a mount, "
		                                    "which was not applied");
	}
}

int adopt_image(struct image_store *store, struct service *service, struct profile *profile, bool tested,
                struct error *err)
{
	cleanup_free char *id = xformat("sha256:%s", service->digest);
	const struct saved_image *saved = catalog_find(&store->catalog, id);
	const cJSON *config = json_get(saved->config, "config");
	cleanup_fd int root = image_store_unpack(store, saved, tested, err);
	if (root < 0)
		return -1;
	const char *user = service->user ?: json_string(config, "User");
	profile->image.name = valid_utf8(service->image, strnlen(service->image, 200));
	profile->image.digest = xstrdup(saved->digest);
	inherit_variables(config, service, &profile->image);
	inherit_commands(config, service);
	inherit_volumes(config, profile);
	settle_metadata(config, profile);
	cleanup(account_free) struct account account;
	if (account_find(root, user, &service->groups, &account, err) < 0 ||
	    (tested && image_survey(root, &account, service->working_dir, &profile->image, err) < 0))
		return fail_context(err, "the image %s", profile->image.name);
	take_account(&account, service, profile);
	list_each (name, &profile->image.credential_variables)
		add_credential(profile, *name);
	cleanup_free char *words = xformat("USER %.64s, in the image", user ?: "");
	if (!service->user && user && *user)
		add_image_origin(profile, "uid", words);
	return 0;
}

static void note_list(const struct profile *profile, const char *lead, const struct strings *items, struct run *run)
{
	cleanup_buf struct buf text = { 0 };
	buf_printf(&text, "The image %s %s: ", profile->image.name, lead);
	for (size_t i = 0; i < items->count && i < MOST_NAMED; i++)
		buf_printf(&text, "%s%s", i ? ", " : "", items->items[i]);
	buf_puts(&text, items->count > MOST_NAMED ? " and more." : ".");
	if (items->count)
		run_add_note(run, NOTE_WARNING, NULL, profile->name, buf_text(&text));
}

void note_image(const struct profile *profile, struct run *run)
{
	const struct team_image *image = &profile->image;
	cleanup_free char *text = xformat("The image is %s (%.12s), and its user %lld.", image->name, image->digest,
	                                  (long long)profile->uid);
	run_add_note(run, NOTE_INFO, NULL, profile->name, text);
	note_list(profile, "has set-uid or set-gid files that its user can run", &image->setuid_files, run);
	note_list(profile, "has files with capabilities that its user can run", &image->capable_files, run);
	note_list(profile, "has sudo rules for its user", &image->sudo_rules, run);
	note_list(profile, "has files of credentials that its user can read", &image->credential_files, run);
	note_list(profile, "has credentials in its ENV", &image->credential_variables, run);
}
