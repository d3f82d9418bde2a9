#include "profiles/project.h"

#include "base/mountinfo.h"
#include "model/facts.h"
#include "model/mounts.h"
#include "profiles/document/source.h"
#include "profiles/document/values.h"
#include "profiles/document/variables.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

const char *workspace_of(struct arena *arena, const char *folder)
{
	const char *parent = clean_path(arena, folder, "..");
	return same(basename(folder), ".devcontainer")   ? parent
	       : same(basename(parent), ".devcontainer") ? clean_path(arena, parent, "..")
	                                                 : folder;
}

static bool is_system_folder(const char *folder)
{
	return vocabulary_has("/ /home /Users /c /c/Users /etc /usr /usr/local /var /var/lib /var/run /run /boot /proc "
	                      "/sys /dev",
	                      folder);
}

static bool is_shared_folder(struct arena *arena, const char *folder)
{
	return vocabulary_has("/root /tmp /var/tmp /srv /opt /mnt /media", folder) ||
	       path_within(home_folder(arena), folder) ||
	       vocabulary_has("/home /Users /c/Users", clean_path(arena, folder, ".."));
}

/* A home folder that is kept in Git is no project. */
const char *checkout_of(struct arena *arena, const char *folder)
{
	for (const char *at = folder; !is_system_folder(at) && !is_shared_folder(arena, at);
	     at = clean_path(arena, at, ".."))
		if (access(clean_path(arena, at, ".git"), F_OK) == 0)
			return at;
	return workspace_of(arena, folder);
}

bool project_holds(const char *folder, const char *path)
{
	cleanup(arena_free) struct arena arena = { 0 };
	const char *top = checkout_of(&arena, folder);
	if (is_system_folder(top) || !path_within(path, top))
		return false;
	const char *rest = path + strlen(top), *home = home_folder(&arena);
	/* Where HOME is inside a checkout, as on some CI runners, it is no part of the project. */
	if (!same(home, top) && path_within(home, top) && path_within(path, home))
		return false;
	return !is_shared_folder(&arena, top) || (*rest && rest[1] != '.');
}

char *project_file(const char *folder, const char *path)
{
	cleanup_free char *top = folder ? realpath(folder, NULL) : NULL, *real = realpath(path, NULL);
	return top && real && project_holds(top, real) ? steal(&real) : NULL;
}

/* As realpath, but what a link leads to need not exist on this machine. */
static const char *follow_links(struct arena *arena, const char *path, int *links_left)
{
	if (same(path, "/"))
		return path;
	const char *folder = follow_links(arena, clean_path(arena, path, ".."), links_left);
	const char *whole = clean_path(arena, folder, basename(path));
	char target[PATH_MAX] = "";
	if (readlink(whole, target, sizeof target - 1) <= 0 || (*links_left)-- <= 0)
		return whole;
	return follow_links(arena, clean_path(arena, folder, target), links_left);
}

static const char *real_path(struct arena *arena, const char *path)
{
	enum { MOST_LINKS = 40 };
	return follow_links(arena, clean_path(arena, working_folder(arena), path), &(int){ MOST_LINKS });
}

static int exposure_of(const struct mount *mount)
{
	return mount_is_sensitive(mount) + mount_holds_secrets(mount) + mount_may_expose_socket(mount);
}

/* If the machine's mounts cannot be listed, any folder may hold one. */
static bool holds_mounts(const char *folder)
{
	cleanup_mount_table struct mount_table table = { 0 };
	struct error ignored;
	if (mount_table_read("/proc/self/mountinfo", &table, &ignored) < 0)
		return true;
	list_each (mounted, &table)
		if (path_within(mounted->point, folder) && !same(mounted->point, folder))
			return true;
	return false;
}

static void look_up_bind(const struct profile *profile, struct mount *mount)
{
	cleanup(arena_free) struct arena arena = { 0 };
	struct stat info;
	mode_t type = stat(mount->source, &info) == 0 ? info.st_mode : 0;
	mount->socket |= S_ISSOCK(type);
	mount->file |= S_ISREG(type);
	mount->holds_mounts = mount->read_only && S_ISDIR(type) && holds_mounts(real_path(&arena, mount->source));
	struct mount followed = *mount;
	followed.source = (char *)real_path(&arena, mount->source);
	const char *folder = real_path(&arena, profile->file ? arena_format(&arena, "%s/..", profile->file) : ".");
	followed.in_project &= same(followed.source, mount->source) || project_holds(folder, followed.source) ||
	                       project_holds(working_folder(&arena), followed.source);
	if (exposure_of(&followed) <= exposure_of(mount))
		return;
	set_string(&mount->source, followed.source);
	mount->in_project = followed.in_project;
}

void look_up_binds(struct profile *profile)
{
	list_each (mount, &profile->mounts) {
		cleanup_free char *written = xstrdup(mount->source);
		if (mount->kind == MOUNT_BIND)
			look_up_bind(profile, mount);
		cleanup_free char *link =
		        written && !same(written, mount->source) ? xformat("a link to %s", mount->source) : NULL;
		if (link)
			profile_add_fact(profile, fact_table[FACT_VOLUMES].name, link);
	}
}

bool bind_exposes_host(const struct profile *profile, struct mount *mount)
{
	look_up_bind(profile, mount);
	return mount_holds_secrets(mount) || mount_may_expose_socket(mount) || mount_is_kernel_interface(mount);
}
