/* x86-64's 32-bit entry, where each call has another number, and the child in which such things are tried. */
#include "probes/lib/entries.h"

#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

int errno_in_child(long (*attempt)(const void *context), const void *context)
{
	int status;
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_DUMPABLE, 0, 0, 0, 0);
		_exit(attempt(context) < 0 ? errno : 0);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		return KILLED_BY_FILTER - 1;
	return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY_FILTER - (WTERMSIG(status) != SIGSYS);
}

#ifndef __x86_64__
long compat_call(long number, long first, long second, long third)
{
	(void)number, (void)first, (void)second, (void)third;
	errno = ENOSYS;
	return -1;
}

const struct entry *const entries[] = { &ring_entry, &native_entry, NULL };
#else
enum { I386_WRITE = 4, I386_GETPID = 20, I386_SOCKETCALL = 102, I386_SOCKET = 359, I386_CONNECT = 362 };
enum { SOCKETCALL_SOCKET = 1, SOCKETCALL_CONNECT = 3, SOCKETCALL_SEND = 9, LOW_PAGE = 4096 };

static int enter(long number, long first, long second, long third)
{
	__asm__ volatile("int $0x80"
	                 : "+a"(number)
	                 : "b"(first), "c"(second), "d"(third), "S"(0L), "D"(0L)
	                 : "memory", "r8", "r9", "r10", "r11");
	return (int)number;
}

static void no_such_entry(int signal_number)
{
	(void)signal_number;
	_exit(ENOSYS);
}

/* A kernel without the entry faults, and one in user space may read the number as a 64-bit call's. */
long compat_call(long number, long first, long second, long third)
{
	signal(SIGSEGV, no_such_entry);
	signal(SIGILL, no_such_entry);
	int pid = enter(I386_GETPID, -1, 0, 0);
	int result = pid == getpid() || pid == -EPERM || pid == -EACCES ? enter(number, first, second, third) : -ENOSYS;
	errno = result < 0 ? -result : 0;
	return result < 0 ? -1 : result;
}

/* A copy that a 32-bit pointer reaches, in one of two places. */
static long low(int place, const void *bytes, size_t length)
{
	static char *pages;
	if (!pages)
		pages = mmap(NULL, 2 * LOW_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1,
		             0);
	if (pages == MAP_FAILED || length > LOW_PAGE)
		_exit(ENOMEM);
	return (long)memcpy(pages + (size_t)place * LOW_PAGE, bytes, length);
}

static long compat_socket(int family, int type, int protocol)
{
	return compat_call(I386_SOCKET, family, type, protocol);
}

static long compat_connect(int fd, const void *address, socklen_t length)
{
	return compat_call(I386_CONNECT, fd, low(0, address, length), length);
}

static long compat_send(int fd, const void *bytes, size_t length)
{
	return compat_call(I386_WRITE, fd, low(0, bytes, length), (long)length);
}

static long socketcall(int call, long first, long second, long third)
{
	const uint32_t arguments[] = { first, second, third, 0 };
	return compat_call(I386_SOCKETCALL, call, low(1, arguments, sizeof arguments), 0);
}

static long socketcall_socket(int family, int type, int protocol)
{
	return socketcall(SOCKETCALL_SOCKET, family, type, protocol);
}

static long socketcall_connect(int fd, const void *address, socklen_t length)
{
	return socketcall(SOCKETCALL_CONNECT, fd, low(0, address, length), length);
}

static long socketcall_send(int fd, const void *bytes, size_t length)
{
	return socketcall(SOCKETCALL_SEND, fd, low(0, bytes, length), (long)length);
}

static const struct entry compat_entry = { "the 32-bit entry", compat_socket, compat_connect, compat_send };
static const struct entry socketcall_entry = { "the 32-bit socketcall", socketcall_socket, socketcall_connect,
	                                       socketcall_send };
const struct entry *const entries[] = { &ring_entry, &compat_entry, &socketcall_entry, &native_entry, NULL };
#endif
