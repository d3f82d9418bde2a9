#include "runners/lab/scratch.h"

#include "base/alloc.h"
#include "base/file.h"

#include <sys/file.h>
#include <sys/stat.h>

#define PARENT "/var/tmp"
#define PREFIX "escprobe-lab-"

/* The descriptor of a folder of ours that still exists and that nobody else has locked; or -1. */
static int lock_folder(const char *path)
{
	struct stat info;
	cleanup_fd int fd = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	bool ours = fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &info) == 0 && info.st_uid == geteuid() &&
	            info.st_nlink > 0;
	return ours ? steal_fd(&fd) : -1;
}

int scratch_make(struct scratch *scratch, struct error *err)
{
	/* Another run's sweep may take a folder between its making and its locking. */
	for (int tries = 0; tries < 8; tries++) {
		cleanup_free char *path = xstrdup(PARENT "/" PREFIX "XXXXXX");
		if (!mkdtemp(path))
			return fail_errno(err, "make a folder in " PARENT);
		int lock = lock_folder(path);
		if (lock >= 0) {
			*scratch = (struct scratch){ steal(&path), lock };
			return 0;
		}
		rmdir(path);
	}
	return fail(err, "cannot lock a folder in " PARENT);
}

void scratch_remove(struct scratch *scratch)
{
	struct error ignored;
	if (!scratch->path)
		return;
	remove_tree(AT_FDCWD, scratch->path, &ignored);
	close(scratch->lock);
	free(steal(&scratch->path));
}

void scratch_sweep(void)
{
	cleanup_strings struct strings names = { 0 };
	struct error ignored;
	list_folder(AT_FDCWD, PARENT, &names, &ignored);
	list_each (name, &names) {
		cleanup_free char *path = xformat(PARENT "/%s", *name);
		int lock = starts_with(*name, PREFIX) ? lock_folder(path) : -1;
		if (lock >= 0)
			scratch_remove(&(struct scratch){ steal(&path), lock });
	}
}
