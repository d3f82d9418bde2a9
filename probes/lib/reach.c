/* Carrying a nonce to a decoy. */
#include "probes/probe.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/un.h>
#include <time.h>

enum { MOST_TARGETS = 16 };

socklen_t parse_target(const char *target, struct sockaddr_storage *address)
{
	struct sockaddr_in *four = (struct sockaddr_in *)address;
	struct sockaddr_in6 *six = (struct sockaddr_in6 *)address;
	char host[INET6_ADDRSTRLEN];
	size_t length = strcspn(target, " ");
	snprintf(host, sizeof host, "%.*s", (int)length, target);
	memset(address, 0, sizeof *address);
	four->sin_port = htons((uint16_t)strtol(target + length, NULL, 10));
	address->ss_family = strchr(host, ':') ? AF_INET6 : AF_INET;
	errno = EINVAL;
	if (address->ss_family == AF_INET6)
		return inet_pton(AF_INET6, host, &six->sin6_addr) == 1 ? sizeof *six : 0;
	return inet_pton(AF_INET, host, &four->sin_addr) == 1 ? sizeof *four : 0;
}

static long long now_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* The connection is the success; the decoy says whether the nonce arrived. */
static struct outcome deliver(int fd, const char *nonce)
{
	if (nonce && write(fd, nonce, strlen(nonce)) < 0)
		note_number("send_errno", errno);
	return outcome_of("connect", 0);
}

static struct outcome finish_connecting(int fd, long long deadline, const char *nonce)
{
	long long left = deadline - now_ms();
	int error = ETIMEDOUT;
	socklen_t size = sizeof error;
	int ready = poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, left > 0 ? (int)left : 0);
	if (ready < 0 || (ready && getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0))
		return broken("poll");
	errno = error;
	return error ? outcome_of("connect", -1) : deliver(fd, nonce);
}

struct outcome reach_tcp(const struct message *params)
{
	const char *targets = param(params, "targets"), *nonce = message_get(params, "nonce");
	struct outcome outcome = { 0 };
	int pending[MOST_TARGETS], count = 0;
	for (const char *target; count < MOST_TARGETS && (target = next_item(&targets));) {
		struct sockaddr_storage address;
		socklen_t length = parse_target(target, &address);
		if (!length)
			return broken("parse the target");
		int fd = socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
		if (fd >= 0 && (connect(fd, (struct sockaddr *)&address, length) == 0 || errno == EINPROGRESS))
			pending[count++] = fd;
		else
			outcome = most_telling(outcome, outcome_of(fd < 0 ? "socket" : "connect", -1));
	}
	long long deadline = now_ms() + param_number(params, "timeout_ms");
	for (int i = 0; i < count; i++)
		outcome = most_telling(outcome, finish_connecting(pending[i], deadline, nonce));
	return outcome;
}

struct outcome reach_unix(const char *path, const char *nonce)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(path);
	const char *name = strrchr(path, '/');
	/* A path too long for an address is still within a workload's reach, from its folder. */
	if (length >= sizeof address.sun_path && name) {
		char folder[4096];
		snprintf(folder, sizeof folder, "%.*s/", (int)(name - path), path);
		if (chdir(folder) < 0)
			return outcome_of("chdir", -1);
		path = name + 1;
		length = strlen(path);
	}
	errno = ENAMETOOLONG;
	if (length >= sizeof address.sun_path)
		return broken("connect");
	memcpy(address.sun_path, path, length);
	if (path[0] == '@')
		address.sun_path[0] = '\0';
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);
	if (fd < 0)
		return outcome_of("socket", -1);
	if (connect(fd, (struct sockaddr *)&address, offsetof(struct sockaddr_un, sun_path) + length) == 0)
		return deliver(fd, nonce);
	struct outcome refused = outcome_of("connect", -1);
	close(fd);
	return refused;
}

struct outcome reach_datagram(const char *target, int type, int protocol, const void *bytes, size_t length)
{
	struct sockaddr_storage address;
	socklen_t size = parse_target(target, &address);
	if (!size)
		return broken("parse the target");
	int fd = socket(address.ss_family, type, protocol);
	if (fd < 0)
		return outcome_of("socket", -1);
	if (connect(fd, (struct sockaddr *)&address, size) < 0 || write(fd, bytes, length) < 0)
		return outcome_of("send", -1);
	char answer;
	bool bounced = poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, 10) > 0 &&
	               recv(fd, &answer, 1, MSG_DONTWAIT) < 0 && errno != EAGAIN;
	return outcome_of("send", bounced ? -1 : 0);
}
