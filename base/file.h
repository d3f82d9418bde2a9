/* Whole files and folders. A dir argument is a folder's descriptor, or AT_FDCWD. */
#pragma once

#include "base/buf.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/types.h>

/* Appends all that fd holds. More than limit bytes is an error with code EFBIG. */
int read_all(int fd, size_t limit, struct buf *out, struct error *err);
int read_file(int dir, const char *path, size_t limit, struct buf *out, struct error *err);
/* A small text file without its surrounding white space, or NULL. The caller frees it. */
char *read_text(int dir, const char *path);
int write_all(int fd, const void *bytes, size_t length, struct error *err);
/* Creates or replaces a file, with exactly this mode. */
int write_file(int dir, const char *path, const void *bytes, size_t length, mode_t mode, struct error *err);
/* Writes to a file that the kernel provides, in /proc or a cgroup. */
printf_like(4, 5) int write_setting(int dir, const char *path, struct error *err, const char *format, ...);
/* Replaces a user's file in one step, so that a failure leaves the old one. A device or pipe is written in place. */
int replace_file(const char *path, const void *bytes, size_t length, struct error *err);

/* Like mkdir -p; the last folder gets exactly this mode if it is new. */
int make_folders(int dir, const char *path, mode_t mode, struct error *err);
/* Makes the folders above path. */
int make_parents(int dir, const char *path, struct error *err);
/* The names in a folder, sorted, without "." and "..". */
int list_folder(int dir, const char *path, struct strings *names, struct error *err);
/* Like rm -rf, following no links and staying on one filesystem. */
int remove_tree(int dir, const char *path, struct error *err);

/* The absolute path of a program, looked for on PATH and in the sbin folders; or NULL. The caller frees it. */
char *find_program(const char *name);
/* Fills text with length random hexadecimal digits and a NUL. */
int random_hex(char *text, size_t length, struct error *err);
