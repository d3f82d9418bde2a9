#include "model/mounts.h"

#include <string.h>

/* What follows the home folder that path is in ("" for the folder itself), or NULL if it is in none. */
static const char *within_home(const char *path)
{
	if (path_within(path, "/root"))
		return path + strlen("/root");
	if (starts_with(path, "/home/") || starts_with(path, "/Users/"))
		return strchrnul(strchr(path + 1, '/') + 1, '/');
	return NULL;
}

static bool holds_home(const struct mount *mount)
{
	const char *source = mount->source;
	return mount->home || same(source, "/") || same(source, "/home") || same(source, "/Users") ||
	       same(within_home(source), "");
}

bool mount_holds_secrets(const struct mount *mount)
{
	static const char *const places[] = {
		"/.ssh/",   "/.aws/",           "/.gnupg/",     "/.kube/",  "/.docker/",
		"/.azure/", "/.config/gcloud/", "/.config/gh/", "/.netrc/", "/.git-credentials/",
		"/.npmrc/", "/.pypirc/"
	};
	if (mount->kind != MOUNT_BIND)
		return false;
	cleanup_free char *path = xformat("%s/", mount->source);
	for (size_t i = 0; i < countof(places); i++)
		if (strstr(path, places[i]))
			return true;
	static const char *const keepers[] = { "/etc",        "/etc/kubernetes",  "/etc/ssh",
		                               "/etc/shadow", "/var/lib/kubelet", NULL };
	return name_index(keepers, mount->source) >= 0 || holds_home(mount) ||
	       same(within_home(mount->source), "/.config");
}

bool mount_is_sensitive(const struct mount *mount)
{
	static const char *const trees[] = { "/etc",
		                             "/usr",
		                             "/bin",
		                             "/sbin",
		                             "/lib",
		                             "/lib64",
		                             "/boot",
		                             "/sys",
		                             "/proc",
		                             "/var/lib/docker",
		                             "/var/lib/containerd",
		                             "/var/lib/kubelet",
		                             "/var/spool/cron" };
	static const char *const folders[] = { "/var", "/var/lib", "/run", "/var/run", "/opt", "/dev", NULL };
	if (mount->kind != MOUNT_BIND)
		return false;
	for (size_t i = 0; i < countof(trees); i++)
		if (path_within(mount->source, trees[i]))
			return true;
	return name_index(folders, mount->source) >= 0 || mount_holds_secrets(mount);
}

bool mount_names_socket(const struct mount *mount)
{
	return mount->kind == MOUNT_BIND &&
	       (mount->socket || ends_with(mount->source, ".sock") || ends_with(mount->source, ".socket") ||
	        (ends_with(mount->target ?: "", ".sock") && !same(mount->source, "/dev/null")));
}

bool mount_may_expose_socket(const struct mount *mount)
{
	return mount->kind == MOUNT_BIND &&
	       (mount_names_socket(mount) || same(mount->source, "/") || path_within(mount->source, "/run") ||
	        path_within(mount->source, "/var/run"));
}

bool mount_keeps_temporary_files(const struct mount *mount)
{
	static const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm", NULL };
	return mount->kind != MOUNT_TMPFS && mount->source && name_index(temporary, mount->target) >= 0;
}

void profile_remove_mounts(struct profile *profile, bool (*unwanted)(const struct mount *mount))
{
	size_t kept = 0;
	list_each (mount, &profile->mounts) {
		if (unwanted(mount))
			mount_free(mount);
		else
			profile->mounts.items[kept++] = *mount;
	}
	profile->mounts.count = kept;
}
