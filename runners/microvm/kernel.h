/* The guest's kernel: where it is, which modules it needs, and the form of it that boots fastest. */
#pragma once

#include "base/buf.h"
#include "base/text.h"

/* Starts zeroed. */
struct kernel {
	char *path;
	char *release;
	struct strings modules; /* the files that a guest needs, each after those that it needs */
};

/* The given file; or with NULL the one that `make guest-kernel` unpacked, or else one that is installed. The error says
 * how to get one. */
int kernel_find(const char *given, struct kernel *kernel, struct error *err);
void kernel_free(struct kernel *kernel);

/* The release that an x86 bzImage or vmlinux names, which the caller frees; or NULL if the file is neither. */
char *kernel_release(const char *path, struct error *err);
/* Adds the files of the named modules, and of all that they need, from a folder that holds modules.dep. A module that
 * is not listed there may be built in, and is passed over. */
int kernel_modules(const char *folder, const char *const *names, struct strings *files, struct error *err);
/* The compressed kernel within a bzImage, and its size once unpacked; or NULL. */
const char *kernel_payload(const struct buf *image, size_t *length, size_t *unpacked);
/* Is it a vmlinux that QEMU can enter directly? */
bool kernel_has_pvh_entry(const struct buf *image);
