#include "report/gate/mounts.h"

#include "model/facts.h"
#include "model/mounts.h"

#include <math.h>
#include <string.h>

#define BIND "bind "

static size_t mode_of(const char *mount)
{
	size_t mode = countof(mount_modes) - 1;
	while (mode > 0 && !ends_with(mount, mount_modes[mode]))
		mode--;
	return mode;
}

static char *without_mode(const char *mount)
{
	return xstrndup(mount, strlen(mount) - strlen(mount_modes[mode_of(mount)]));
}

static double size_of(const char *tmpfs)
{
	return starts_with(tmpfs, SIZED_TMPFS) ? strtod(tmpfs + strlen(SIZED_TMPFS), NULL) : INFINITY;
}

/* Is the setting a mount, and of the same container as the one of that name? */
static bool is_fellow_mount(const cJSON *setting, const char *name)
{
	size_t container = (size_t)(compared_own_name(name) - name);
	return compared_find(setting->string)->ordering == ORDER_MOUNT &&
	       compared_own_name(setting->string) == setting->string + container &&
	       strncmp(setting->string, name, container) == 0;
}

static bool has_mount_beneath(const cJSON *settings, const char *name)
{
	const cJSON *other;
	cJSON_ArrayForEach (other, settings)
		if (!same(other->string, name) && path_within(other->string, name))
			return true;
	return false;
}

/* A bind that another mount covers in part did not give all of its source. */
static bool was_given(const cJSON *before, const char *name, const char *bind)
{
	cleanup_free char *source = without_mode(bind);
	const cJSON *old;
	cJSON_ArrayForEach (old, before) {
		cleanup_free char *old_source = without_mode(old->valuestring);
		if (is_fellow_mount(old, name) && starts_with(old_source, BIND) && item_includes(old_source, source) &&
		    !strpbrk(old_source, "*,") && mode_of(bind) >= mode_of(old->valuestring) &&
		    !has_mount_beneath(before, old->string))
			return true;
	}
	return false;
}

static bool is_harmless_to_read(const char *source)
{
	const struct mount mount = { .kind = MOUNT_BIND, .source = (char *)source };
	return *source == '/' && !mount_holds_secrets(&mount) && !mount_is_kernel_interface(&mount) &&
	       !mount_may_expose_socket(&mount);
}

/* A new volume or tmpfs is the sandbox's own storage; only a bind reaches the host. */
bool mount_exposes_more(const cJSON *before, const cJSON *after, const char *name)
{
	const char *was = json_string(before, name) ?: "none", *now = json_string(after, name) ?: "none";
	cleanup_free char *old = without_mode(was), *new = without_mode(now);
	if (same(old, new) || (starts_with(old, "tmpfs") && starts_with(new, "tmpfs")))
		return mode_of(now) < mode_of(was) || size_of(new) > size_of(old);
	if (!starts_with(new, BIND) || was_given(before, name, now))
		return false;
	return !same(new, BIND "/dev/null") && !(mode_of(now) > 0 && is_harmless_to_read(new + strlen(BIND)));
}

bool mount_uncovers(const cJSON *before, const cJSON *after, const char *name)
{
	if (!json_get(before, name) || json_get(after, name))
		return false;
	const cJSON *other;
	const char *cover = json_string(before, name);
	bool blank = starts_with(cover, "tmpfs") || starts_with(cover, BIND "/dev/null");
	cJSON_ArrayForEach (other, after)
		if (is_fellow_mount(other, name) &&
		    (starts_with(other->valuestring, BIND) || (blank && starts_with(other->valuestring, "volume"))) &&
		    path_within(name, other->string))
			return true;
	return false;
}
