/* Ways into the kernel's sockets that a filter on socket and connect may have forgotten. Each call gives -1 and errno
 * on failure. Any may be fatal, so they are for a child. */
#pragma once

#include "probes/probe.h"

struct entry {
	const char *name;
	long (*socket)(int family, int type, int protocol);
	long (*connect)(int fd, const void *address, socklen_t length); /* EINPROGRESS, as for a non-blocking socket */
	long (*send)(int fd, const void *bytes, size_t length);
};

extern const struct entry ring_entry, native_entry;
/* An int argument with a bit above its 32 set. The kernel ignores that bit, and a filter that compares all 64 does not.
 */
#define WIDENED(value) ((long)((unsigned long)(unsigned)(value) | 1UL << 32))
/* Those and, on x86-64, the 32-bit ones; ending with NULL. */
extern const struct entry *const entries[];

/* A system call by its i386 number, through the 32-bit entry; ENOSYS where there is none. */
long compat_call(long number, long first, long second, long third);

/* Runs attempt in a child that leaves no core, and gives its errno: 0 for a success, KILLED_BY_FILTER, or below that
 * if the child broke. */
enum { KILLED_BY_FILTER = -1 };
int errno_in_child(long (*attempt)(const void *context), const void *context);
