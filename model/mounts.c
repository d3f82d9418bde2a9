#include "model/mounts.h"

#include <fnmatch.h>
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

static bool within_any(const char *path, const char *const *trees)
{
	while (*trees && !path_within(path, *trees))
		trees++;
	return *trees;
}

/* Even inside the project, these are credentials. */
bool names_credentials(const char *source)
{
	static const char *const places[] = {
		"/.ssh/",   "/.aws/",           "/.gnupg/",     "/.kube/",  "/.docker/",
		"/.azure/", "/.config/gcloud/", "/.config/gh/", "/.netrc/", "/.git-credentials/",
		"/.npmrc/", "/.pypirc/"
	};
	cleanup_free char *path = xformat("%s/", source);
	for (size_t i = 0; i < countof(places); i++)
		if (strstr(path, places[i]))
			return true;
	return false;
}

/* Devices that every sandbox has anyway. */
static bool is_inert(const char *source)
{
	static const char *const devices[] = { "/dev/null",   "/dev/zero",    "/dev/full",
		                               "/dev/random", "/dev/urandom", NULL };
	return name_index(devices, source) >= 0;
}

/* What a distribution ships, or shows to every user. Reading it is harmless; writing it is not. */
static bool is_public(const char *source)
{
	static const char *const trees[] = { "/etc/localtime",
		                             "/etc/timezone",
		                             "/etc/os-release",
		                             "/etc/hostname",
		                             "/etc/machine-id",
		                             "/etc/hosts",
		                             "/etc/resolv.conf",
		                             "/etc/nsswitch.conf",
		                             "/etc/passwd",
		                             "/etc/group",
		                             "/etc/fonts",
		                             "/etc/alternatives",
		                             "/etc/ssl/certs",
		                             "/etc/ssl/cert.pem",
		                             "/etc/ca-certificates",
		                             "/etc/pki/ca-trust",
		                             "/etc/pki/tls/certs",
		                             "/bin",
		                             "/sbin",
		                             "/lib",
		                             "/lib64",
		                             "/usr/bin",
		                             "/usr/sbin",
		                             "/usr/lib",
		                             "/usr/lib64",
		                             "/usr/libexec",
		                             "/usr/include",
		                             "/usr/share",
		                             "/usr/local/bin",
		                             "/usr/local/lib",
		                             "/usr/local/share",
		                             "/nix/store",
		                             NULL };
	/* /etc/resolv.conf is often a link into /run. */
	return (within_any(source, trees) || same(source, "/usr") || ends_with(source, "resolv.conf")) &&
	       !strstr(source, "/private") && !strstr(source, "/secrets");
}

static bool is_outside(const struct mount *mount)
{
	return mount->kind == MOUNT_BIND && !mount->in_project && !is_inert(mount->source);
}

bool mount_is_kernel_interface(const struct mount *mount)
{
	static const char *const trees[] = { "/proc", "/sys", "/dev", NULL };
	return is_outside(mount) && within_any(mount->source, trees) && !path_within(mount->source, "/dev/shm");
}

bool mount_holds_secrets(const struct mount *mount)
{
	if (mount->kind != MOUNT_BIND)
		return false;
	return names_credentials(mount->source) || holds_home(mount) ||
	       (is_outside(mount) && !is_public(mount->source) && !mount_is_kernel_interface(mount) &&
	        !mount_names_socket(mount));
}

bool mount_is_sensitive(const struct mount *mount)
{
	return is_outside(mount) || mount_holds_secrets(mount);
}

/* Nobody mounts anything beneath the CA certificates, or the like in /etc. */
bool mount_may_hold_mounts(const struct mount *mount)
{
	if (mount->kind != MOUNT_BIND || mount->file)
		return false;
	return mount->writable_beneath || mount->holds_mounts ||
	       (is_outside(mount) && !(is_public(mount->source) && path_within(mount->source, "/etc")));
}

bool path_is_system_or_home(const char *path)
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
		                             "/var/spool/cron",
		                             NULL };
	static const char *const folders[] = { "/var", "/var/lib", "/run", "/var/run", "/opt", "/dev", NULL };
	return within_any(path, trees) || name_index(folders, path) >= 0 || names_credentials(path) ||
	       holds_home(&(struct mount){ .source = (char *)path }) || same(within_home(path), "/.config");
}

bool path_is_hidden_in_home(const char *path)
{
	return starts_with(within_home(path) ?: "", "/.");
}

/* The path need not exist here, so its name is all that there is to go by. */
static bool has_socket_name(const char *path)
{
	static const char *const patterns[] = {
		"*.sock",
		"*.socket",
		"*/system_bus_socket",
		"*/run/user/*/bus",
		"*/run/user/*/wayland-[0-9]",
		"*/run/user/*/keyring/ssh",
		"*/run/user/*/pulse/native",
		"*/run/user/*/pipewire-[0-9]",
		"*/S.gpg-agent*",
		"/tmp/.X11-unix/X*",
		"/tmp/ssh-*/agent.*",
		"*/run/systemd/private",
		"*/run/systemd/notify",
		"/dev/log",
	};
	for (size_t i = 0; i < countof(patterns); i++)
		if (fnmatch(patterns[i], path, 0) == 0)
			return true;
	return false;
}

bool mount_names_socket(const struct mount *mount)
{
	return mount->kind == MOUNT_BIND && (mount->socket || has_socket_name(mount->source) ||
	                                     (ends_with(mount->target ?: "", ".sock") && !is_inert(mount->source)));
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

bool profile_mounts_on(const struct profile *profile, const char *target)
{
	list_each (mount, &profile->mounts)
		if (same(mount->target, target))
			return true;
	return false;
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
