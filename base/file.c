#include "base/file.h"

#include "base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

int read_all(int fd, size_t limit, struct buf *out, struct error *err)
{
	char chunk[16384];
	for (size_t total = 0;;) {
		ssize_t got = read(fd, chunk, sizeof chunk);
		if (got < 0 && errno == EINTR)
			continue;
		if (got < 0)
			return fail_errno(err, "read");
		total += (size_t)got;
		if (total > limit) {
			fail(err, "larger than %zu bytes", limit);
			err->code = EFBIG;
			return -1;
		}
		buf_add(out, chunk, (size_t)got);
		if (got == 0)
			return 0;
	}
}

int read_file(int dir, const char *path, size_t limit, struct buf *out, struct error *err)
{
	cleanup_fd int fd = openat(dir, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0)
		return fail_errno(err, "%s", path);
	return read_all(fd, limit, out, err) < 0 ? fail_context(err, "%s", path) : 0;
}

char *read_text(int dir, const char *path)
{
	cleanup_buf struct buf text = { 0 };
	struct error ignored;
	return read_file(dir, path, 4 << 20, &text, &ignored) < 0 ? NULL : trim(buf_take(&text));
}

int write_all(int fd, const void *bytes, size_t length, struct error *err)
{
	for (size_t done = 0; done < length;) {
		ssize_t put = write(fd, (const char *)bytes + done, length - done);
		if (put < 0 && errno != EINTR)
			return fail_errno(err, "write");
		if (put > 0)
			done += (size_t)put;
	}
	return 0;
}

int write_file(int dir, const char *path, const void *bytes, size_t length, mode_t mode, struct error *err)
{
	cleanup_fd int fd = openat(dir, path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0600);
	if (fd < 0)
		return fail_errno(err, "create %s", path);
	if (write_all(fd, bytes, length, err) < 0)
		return fail_context(err, "%s", path);
	return fchmod(fd, mode) < 0 ? fail_errno(err, "chmod %s", path) : 0;
}

int write_setting(int dir, const char *path, struct error *err, const char *format, ...)
{
	char value[512];
	va_list args;
	va_start(args, format);
	vsnprintf(value, sizeof value, format, args);
	va_end(args);
	cleanup_fd int fd = openat(dir, path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || write(fd, value, strlen(value)) < 0)
		return fail_errno(err, "write \"%s\" to %s", value, path);
	return 0;
}

int replace_file(const char *path, const void *bytes, size_t length, struct error *err)
{
	struct stat old;
	bool exists = lstat(path, &old) == 0;
	bool in_place = exists && !S_ISREG(old.st_mode);
	cleanup_free char *draft = in_place ? xstrdup(path) : xformat("%s.%d.tmp", path, getpid());
	cleanup_fd int fd = open(draft, O_WRONLY | O_CREAT | O_CLOEXEC | (in_place ? O_TRUNC : O_EXCL), 0666);
	if (fd < 0)
		return fail_errno(err, "write %s", path);
	int status = write_all(fd, bytes, length, err) < 0 ? fail_context(err, "%s", path) : 0;
	if (in_place)
		return status;
	/* Under sudo the file stays its owner's. Nobody else may give a file away, and that is no error. */
	if (exists && fchown(fd, old.st_uid, old.st_gid) < 0 && errno != EPERM && errno != EINVAL)
		status = fail_errno(err, "write %s", path);
	if (status == 0 && ((exists && fchmod(fd, old.st_mode & 0777) < 0) || fsync(fd) < 0 || rename(draft, path) < 0))
		status = fail_errno(err, "write %s", path);
	if (status < 0)
		unlink(draft);
	return status;
}

int make_parents(int dir, const char *path, struct error *err)
{
	const char *slash = strrchr(path, '/');
	if (!slash || slash == path)
		return 0;
	cleanup_free char *parent = xstrndup(path, (size_t)(slash - path));
	return make_folders(dir, parent, 0755, err);
}

int make_folders(int dir, const char *path, mode_t mode, struct error *err)
{
	int status = mkdirat(dir, path, mode);
	if (status < 0 && errno == ENOENT) {
		if (make_parents(dir, path, err) < 0)
			return -1;
		status = mkdirat(dir, path, mode);
	}
	if (status < 0)
		return errno == EEXIST ? 0 : fail_errno(err, "make the folder %s", path);
	return fchmodat(dir, path, mode, 0) < 0 ? fail_errno(err, "chmod %s", path) : 0;
}

int list_folder(int dir, const char *path, struct strings *names, struct error *err)
{
	cleanup_fd int fd = openat(dir, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	cleanup_dir DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	if (!folder)
		return fail_errno(err, "list %s", path);
	steal_fd(&fd);
	for (;;) {
		errno = 0;
		struct dirent *entry = readdir(folder);
		if (!entry)
			break;
		if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
			strings_add(names, entry->d_name);
	}
	if (errno)
		return fail_errno(err, "list %s", path);
	strings_sort(names);
	return 0;
}

int remove_tree(int dir, const char *path, struct error *err)
{
	if (unlinkat(dir, path, 0) == 0 || errno == ENOENT)
		return 0;
	/* A mount point answers EBUSY here, before anything beneath it is touched. */
	if (unlinkat(dir, path, AT_REMOVEDIR) == 0)
		return 0;
	if (errno != ENOTEMPTY && errno != EEXIST)
		return fail_errno(err, "remove %s", path);
	cleanup_fd int folder = openat(dir, path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	cleanup_strings struct strings names = { 0 };
	if (folder < 0)
		return fail_errno(err, "remove %s", path);
	if (list_folder(folder, ".", &names, err) < 0)
		return fail_context(err, "%s", path);
	list_each (name, &names)
		if (remove_tree(folder, *name, err) < 0)
			return fail_context(err, "%s", path);
	return unlinkat(dir, path, AT_REMOVEDIR) < 0 ? fail_errno(err, "remove %s", path) : 0;
}

static char *if_program(const char *path)
{
	struct stat info;
	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) || access(path, X_OK) < 0)
		return NULL;
	return path[0] == '/' ? xstrdup(path) : realpath(path, NULL);
}

char *find_program(const char *name)
{
	if (strchr(name, '/'))
		return if_program(name);
	const char *path = getenv("PATH");
	cleanup_strings struct strings folders = { 0 };
	strings_split(&folders, path ? path : "/usr/local/bin:/usr/bin:/bin", ":");
	strings_split(&folders, "/usr/local/sbin:/usr/sbin:/sbin", ":");
	list_each (folder, &folders) {
		cleanup_free char *candidate = xformat("%s/%s", *folder, name);
		char *found = if_program(candidate);
		if (found)
			return found;
	}
	return NULL;
}

int random_hex(char *text, size_t length, struct error *err)
{
	if (getrandom(text, length, 0) != (ssize_t)length)
		return fail_errno(err, "get random bytes");
	for (size_t i = 0; i < length; i++)
		text[i] = "0123456789abcdef"[text[i] & 15];
	text[length] = '\0';
	return 0;
}
