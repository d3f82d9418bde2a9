/* Makes the copies of a launcher's files, in the lab. */
#include "runners/wrap/copies.h"

#include "base/file.h"
#include "model/mounts.h"
#include "runners/lab/context.h"

#include <limits.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

/* The lab's root is in memory. */
enum { MOST_MEBIBYTES = 512 };

/* A copy never takes the place of a canary, a decoy or the image: a probe that then found nothing would pass. */
static bool may_replace(const char *path)
{
	cleanup_free char *real = realpath(path, NULL);
	return real && same(real, path) && path_within(path, "/etc");
}

static bool is_users(const char *path)
{
	return path_is_users_own(path) || starts_with(path, LAB_WORK "/");
}

static int copy_file(const char *from, const char *to, const struct stat *info, int64_t *room, struct error *err)
{
	int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | (may_replace(to) ? O_TRUNC : O_EXCL);
	cleanup_fd int source = open(from, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (source < 0)
		return fail_errno(err, "read the original of %s", to);
	cleanup_fd int copy = open(to, flags, 0600);
	if (copy < 0)
		return errno == EEXIST || errno == EROFS ? 0 : fail_errno(err, "create %s", to);
	ssize_t sent;
	while ((sent = sendfile(copy, source, NULL, 1 << 20)) > 0)
		if ((*room -= sent) < 0)
			return fail(err, "the launcher's files come to more than %d MiB", MOST_MEBIBYTES);
	/* Its owner's rights go to everyone but that of writing, since the launcher may run as any user. */
	mode_t mode = (info->st_mode & 0777) | (info->st_mode & S_IXUSR ? 0555 : 0444);
	if (info->st_uid == 0)
		mode |= info->st_mode & S_ISUID;
	/* Whichever user the launcher has could change the original. */
	if (is_users(to) && !(mode & S_ISUID))
		mode |= 0666;
	return sent < 0 || fchmod(copy, mode) < 0 ? fail_errno(err, "write %s", to) : 0;
}

static int copy_link(const char *from, const char *to, struct error *err)
{
	char target[PATH_MAX] = "";
	if (readlink(from, target, sizeof target - 1) < 0 ||
	    (symlink(target, to) < 0 && errno != EEXIST && errno != EROFS))
		return fail_errno(err, "link %s", to);
	return 0;
}

/* Sockets, pipes and devices are left out, and links are not followed. */
static int copy_tree(const char *from, const char *to, const struct stat *info, int64_t *room, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	if (S_ISREG(info->st_mode))
		return copy_file(from, to, info, room, err);
	if (S_ISLNK(info->st_mode))
		return copy_link(from, to, err);
	if (!S_ISDIR(info->st_mode))
		return 0;
	if (make_folders(AT_FDCWD, to, is_users(to) || !path_is_system_or_home(to) ? 0777 : 0755, err) < 0 ||
	    list_folder(AT_FDCWD, from, &names, err) < 0)
		return -1;
	list_each (name, &names) {
		cleanup_free char *inner = xformat("%s/%s", from, *name), *inner_copy = xformat("%s/%s", to, *name);
		struct stat inner_info;
		if (lstat(inner, &inner_info) < 0)
			return fail_errno(err, "read the original of %s", inner_copy);
		if (copy_tree(inner, inner_copy, &inner_info, room, err) < 0)
			return -1;
	}
	return 0;
}

/* What is under /usr is in the lab already. */
static bool is_there(const char *place, const struct stat *original)
{
	struct stat there;
	return stat(place, &there) == 0 && there.st_dev == original->st_dev && there.st_ino == original->st_ino;
}

static int make_own_parents(const char *place, struct error *err)
{
	cleanup_free char *parent = xstrndup(place, (size_t)((strrchr(place, '/') ?: place) - place));
	if (!is_users(parent))
		return make_parents(AT_FDCWD, place, err);
	return make_own_parents(parent, err) < 0 ? -1 : make_folders(AT_FDCWD, parent, 0777, err);
}

static int copy_to(const char *original, const char *place, const struct stat *info, int64_t *room, struct error *err)
{
	if (is_there(place, info))
		return 0;
	return make_own_parents(place, err) < 0 ? -1 : copy_tree(original, place, info, room, err);
}

static int make_copy(const cJSON *copy, int64_t *room, struct error *err)
{
	const char *original = json_string(copy, "original");
	cleanup_strings struct strings places = { 0 };
	struct stat info;
	json_to_strings(json_get(copy, "places"), &places);
	if (stat(original, &info) < 0)
		return fail_errno(err, "%s", original);
	const char *real = json_string(copy, "links_to");
	if (real && copy_to(original, real, &info, room, err) < 0)
		return -1;
	list_each (place, &places)
		if ((real ? lab_link(*place, real, err) : copy_to(original, *place, &info, room, err)) < 0)
			return -1;
	/* A folder under /usr is linked to, not mounted. */
	if (umount2(original, MNT_DETACH | UMOUNT_NOFOLLOW) < 0 && errno != EINVAL)
		return fail_errno(err, "let go of the original");
	return 0;
}

int copies_make(const struct runtime *runtime, struct error *err)
{
	int64_t room = (int64_t)MOST_MEBIBYTES << 20;
	const cJSON *copy;
	cJSON_ArrayForEach (copy, json_get(runtime->settings, "copies"))
		if (make_copy(copy, &room, err) < 0)
			return fail_context(err, "copy %s into the lab", json_string(copy, "name"));
	return 0;
}
