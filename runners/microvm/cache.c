#include "runners/microvm/cache.h"

#include "base/alloc.h"
#include "base/file.h"

#include <pwd.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

char *cache_home(void)
{
	const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
	if (cache && cache[0] == '/')
		return xformat("%s/escprobe", cache);
	if (!home || home[0] != '/') {
		const struct passwd *user = getpwuid(geteuid());
		home = user ? user->pw_dir : NULL;
	}
	return home ? xformat("%s/.cache/escprobe", home) : NULL;
}

char *cache_folder(struct error *err)
{
	cleanup_free char *home = cache_home(), *folder = home ? xformat("%s/snapshots", home) : NULL;
	struct stat info;
	if (!folder)
		fail(err, "neither XDG_CACHE_HOME nor HOME is set");
	else if (make_folders(AT_FDCWD, folder, 0700, err) < 0)
		return NULL;
	else if (stat(folder, &info) < 0)
		fail_errno(err, "%s", folder);
	else if (info.st_uid != geteuid() || info.st_mode & (S_IWGRP | S_IWOTH))
		fail(err, "another user may write in %s", folder);
	else
		return steal(&folder);
	return NULL;
}

int cache_hold(const char *path, struct error *err)
{
	cleanup_fd int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat info;
	if (file < 0 || flock(file, LOCK_SH) < 0 || fstat(file, &info) < 0)
		return fail_errno(err, "%s", path);
	if (info.st_nlink == 0)
		return fail(err, "%s has just been removed", path);
	futimens(file, NULL);
	return steal_fd(&file);
}

int cache_store(const char *path, int source, struct error *err)
{
	/* One that a crash leaves behind is pruned in its turn. It is not synced: readers check what they read. */
	cleanup_free char *draft = xformat("%s.XXXXXX", path);
	cleanup_fd int file = mkostemp(draft, O_CLOEXEC);
	if (file < 0)
		return fail_errno(err, "write %s", path);
	ssize_t copied = flock(file, LOCK_SH) < 0 ? -1 : 1;
	for (off_t offset = 0; copied > 0;)
		copied = sendfile(file, source, &offset, 1 << 30);
	if (copied == 0 && rename(draft, path) == 0)
		return steal_fd(&file);
	fail_errno(err, "write %s", path);
	unlink(draft);
	return -1;
}

struct entry {
	const char *name;
	int64_t bytes, used;
};

static int oldest_first(const void *a, const void *b)
{
	int64_t first = ((const struct entry *)a)->used, second = ((const struct entry *)b)->used;
	return (first > second) - (first < second);
}

void cache_prune(const char *folder, int64_t most_bytes)
{
	cleanup_fd int dir = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	cleanup_strings struct strings names = { 0 };
	LIST(struct entry) entries = { 0 };
	struct error ignored;
	struct stat info;
	int64_t total = 0;
	list_folder(dir, ".", &names, &ignored);
	list_each (name, &names) {
		if (fstatat(dir, *name, &info, AT_SYMLINK_NOFOLLOW) < 0 || !S_ISREG(info.st_mode))
			continue;
		*list_add(&entries) = (struct entry){ *name, info.st_size,
			                              info.st_mtim.tv_sec * 1000 + info.st_mtim.tv_nsec / 1000000 };
		total += info.st_size;
	}
	if (entries.count)
		qsort(entries.items, entries.count, sizeof *entries.items, oldest_first);
	for (size_t i = 0; i < entries.count && total > most_bytes; i++) {
		cleanup_fd int file = openat(dir, entries.items[i].name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
		if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0 && unlinkat(dir, entries.items[i].name, 0) == 0)
			total -= entries.items[i].bytes;
	}
	free(entries.items);
}
