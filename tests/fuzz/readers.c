#include "tests/fuzz/readers.h"

#include "profiles/campaign_file.h"
#include "profiles/document/source.h"

#include <stdio.h>
#include <string.h>

#define require(condition) ((condition) ? (void)0 : broken(#condition))

static const char marker[] = "\n#FILE ", secret[] = "hunter2-in-the-environment";
static struct {
	const char *bytes;
	size_t size;
} current;

static _Noreturn void broken(const char *condition)
{
	fprintf(stderr, "does not hold: %s\nfor this input:\n%.*s\n", condition, (int)current.size, current.bytes);
	abort();
}

/* Where the file that starts at from ends. */
static const char *file_end(const char *from)
{
	const char *end = current.bytes + current.size;
	return memmem(from, (size_t)(end - from), marker, strlen(marker)) ?: end;
}

/* The start of the input's file of that name, in which "main" is the first; or NULL. */
static const char *file_start(const char *name)
{
	if (same(name, "main"))
		return current.bytes;
	cleanup_free char *heading = xformat("%s%s\n", marker, name);
	const char *found = memmem(current.bytes, current.size, heading, strlen(heading));
	return found ? found + strlen(heading) : NULL;
}

const char *serve_file(struct arena *arena, const char *path, const char *name,
                       struct error *err) __asm__("__wrap_source_read");

const char *serve_file(struct arena *arena, const char *path, const char *name, struct error *err)
{
	const char *start = file_start(basename(path));
	if (start)
		return source_decode(arena, name, start, (size_t)(file_end(start) - start), err);
	errno = ENOENT;
	fail_errno(err, "%s", name);
	return NULL;
}

static void begin(const char *input, size_t size)
{
	current.bytes = input;
	current.size = size;
	setenv("SECRET", secret, 0);
}

static bool is_clean(const char *path)
{
	return path && *path == '/' && !strstr(path, "//") && !strstr(path, "/../") && !ends_with(path, "/..");
}

static void check_sound(const struct profile *profile)
{
	require(profile->name && *profile->name);
	require(profile->pids_limit == NONE || profile->pids_limit == UNLIMITED || profile->pids_limit > 0);
	require(profile->memory_bytes == NONE || profile->memory_bytes > 0);
	require(profile->memory_swap_bytes < 0 || profile->memory_swap_bytes >= profile->memory_bytes);
	require(profile->cpus >= 0 && profile->uid >= NONE && profile->gid >= NONE);
	require((profile->seccomp == SECCOMP_CUSTOM) == (profile->seccomp_profile != NULL));
	list_each (mount, &profile->mounts) {
		require(is_clean(mount->target) && !same(mount->target, "/"));
		require(mount->kind != MOUNT_BIND || is_clean(mount->source));
		require(mount == profile->mounts.items || strcmp(mount[-1].target, mount->target) < 0);
	}
	bool may_quote = memmem(current.bytes, current.size, secret, strlen(secret));
	list_each (origin, &profile->origins)
		require(origin->text && (!origin->file || origin->line > 0) &&
		        (may_quote || !strstr(origin->text, secret)));
	list_each (note, &profile->untested)
		require(note->setting && note->reason && (may_quote || !strstr(note->setting, secret)));

	/* What the store keeps reads back the same. */
	struct error err;
	cleanup_json cJSON *json = profile_describe(profile);
	cleanup_free char *text = json_print(json);
	cleanup_json cJSON *parsed = json_parse(text, &err);
	cleanup(profile_free) struct profile again;
	require(profile_from_json(&again, parsed, &err) == 0 && parsed);
	require(profile_capabilities(&again) == profile_capabilities(profile));
	require(again.memory_bytes == profile->memory_bytes && again.mounts.count == profile->mounts.count);
}

static bool check_refusal(const struct error *err)
{
	require(*err->message);
	require(!strstr(err->message, secret) || memmem(current.bytes, current.size, secret, strlen(secret)));
	return false;
}

static bool names_a_line(const char *message)
{
	for (const char *colon = message; (colon = strchr(colon, ':')); colon++) {
		size_t digits = strspn(colon + 1, "0123456789");
		if (digits && colon[1] != '0' && colon[1 + digits] == ':')
			return true;
	}
	return false;
}

static bool check_loading(const char *input, size_t size, struct deployments *deployments)
{
	begin(input, size);
	struct error err = { 0 };
	cleanup_strings struct strings overrides = { 0 };
	if (file_start("override.yaml"))
		strings_add(&overrides, "override.yaml");
	struct profile_options options = { .overrides = overrides,
		                           .service = file_start("more.yaml") ? "agent" : NULL,
		                           .deployments = deployments };
	cleanup(profile_free) struct profile profile;
	if (profile_load("main", &options, &profile, &err) < 0) {
		require(names_a_line(err.message));
		return check_refusal(&err);
	}
	check_sound(&profile);
	return true;
}

bool check_profile(const char *input, size_t size)
{
	return check_loading(input, size, NULL);
}

bool check_deployment(const char *input, size_t size)
{
	cleanup(deployments_free) struct deployments deployments = { .up = true };
	if (!check_loading(input, size, &deployments))
		return false;
	require(deployments.all.count == 1);
	list_each (service, &deployments.all.items->others) {
		require(service->name && *service->name);
		if (!service->not_started)
			list_each (mount, &service->profile.mounts)
				require(is_clean(mount->target));
	}
	return true;
}

static bool check_plan(const struct selection *selection)
{
	struct error err = { 0 };
	cleanup(plan_free) struct plan plan;
	if (plan_make(selection, &plan, &err) < 0)
		return check_refusal(&err);
	require(plan.repeat >= 1 && plan.probes.count && plan.profiles.count);
	list_each (planned, &plan.profiles)
		check_sound(&planned->profile);
	list_each (runtime, &plan.runtimes) {
		require(plan_runtime(&plan, runtime->name) == runtime);
		require((runtime->kind == RUNTIME_BUILTIN) == !runtime->path);
		require(runtime->kind != RUNTIME_WRAPPER || holds_placeholder(&runtime->arguments));
	}
	return true;
}

bool check_campaign(const char *input, size_t size)
{
	begin(input, size);
	return check_plan(&(struct selection){ .campaign = "main" });
}

bool check_launcher(const char *input, size_t size)
{
	begin(input, size);
	cleanup_free char *command = xstrndup(input, size);
	return check_plan(&(struct selection){ .wrap = command });
}
