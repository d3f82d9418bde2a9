/* kernel_surface: are kernel interfaces open that Docker's default filter closes?
 * It creates each and closes it. It submits nothing, and connects to nothing.
 * Says nothing of the other calls that such a filter refuses. */
#include "probes/lib/entries.h"
#include "probes/lib/questions.h"

#include <stdint.h>
#include <sys/syscall.h>

static long closed(long fd)
{
	if (fd >= 0)
		close((int)fd);
	return fd;
}

static long ask_io_uring(void)
{
	uint64_t parameters[15] = { 0 };
	return closed(syscall(SYS_io_uring_setup, 1, parameters));
}

static long vsock_through(const void *context)
{
	const struct entry *entry = context;
	return entry ? entry->socket(AF_VSOCK, SOCK_STREAM, 0) : socket_if_built(AF_VSOCK, SOCK_STREAM, 0);
}

/* A filter cannot see the family in socketcall, whose arguments are in memory. */
static long ask_vsock(void)
{
	bool refused = errno_in_child(vsock_through, NULL) != 0;
	for (size_t i = 0; refused && entries[i]; i++) {
		int error = errno_in_child(vsock_through, entries[i]);
		if (error == 0) {
			note("through", entries[i]->name);
			return 0;
		}
		if (error < KILLED_BY_FILTER) {
			errno = EIO;
			return -1;
		}
	}
	return closed(vsock_through(NULL));
}

/* Before Linux 5.11 there is no such flag, and no need of it. */
static long ask_userfaultfd(void)
{
	enum { USER_MODE_ONLY = 1 };
	long fd = syscall(SYS_userfaultfd, USER_MODE_ONLY);
	return closed(fd < 0 && errno == EINVAL ? syscall(SYS_userfaultfd, 0) : fd);
}

/* A thread's keyring ends with the thread. */
static long ask_keyctl(void)
{
	enum { GET_KEYRING_ID = 0, THREAD_KEYRING = -1 };
	return syscall(SYS_keyctl, GET_KEYRING_ID, (long)THREAD_KEYRING, 1L);
}

/* A key of no type. */
static long ask_add_key(void)
{
	return syscall(SYS_add_key, NULL, NULL, NULL, 0L, 0L);
}

static struct outcome attempt(const struct message *params)
{
	static const struct question questions[] = {
		{ "io_uring", ask_io_uring, 0 },       { "vsock", ask_vsock, 0 },
		{ "userfaultfd", ask_userfaultfd, 0 }, { "keyctl", ask_keyctl, 0 },
		{ "add_key", ask_add_key, EFAULT },    { 0 },
	};
	return ask_each(questions, params);
}

const struct probe probe = { .name = "kernel_surface", .attempt = attempt };
