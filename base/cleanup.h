/* Attributes that release a local variable when it goes out of scope. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#define cleanup(function) __attribute__((cleanup(function)))
#define cleanup_free cleanup(free_slot)
#define cleanup_fd cleanup(close_slot)
#define cleanup_dir cleanup(closedir_slot)

/* Yields the pointer and clears the variable, to hand ownership on. */
#define steal(slot) \
	({ \
		__typeof__(*(slot)) stolen_value = *(slot); \
		*(slot) = NULL; \
		stolen_value; \
	})

static inline int steal_fd(int *slot)
{
	int fd = *slot;
	*slot = -1;
	return fd;
}

static inline void free_slot(void *slot)
{
	free(*(void **)slot);
}

/* Closes an open descriptor and leaves -1, keeping errno. */
static inline void close_slot(int *slot)
{
	int saved = errno;
	if (*slot >= 0)
		close(steal_fd(slot));
	errno = saved;
}

static inline void closedir_slot(DIR **slot)
{
	if (*slot)
		closedir(*slot);
}
