/* Carrying a nonce to a decoy: by the plain calls, and where those are refused, through each other entry. */
#include "probes/lib/entries.h"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/un.h>
#include <time.h>

enum { MOST_PENDING = 256, BOUNCE_MS = 10 };

/* In a child: the entry that stands in for each plain call that is refused. */
static const struct entry *other_entry;
static bool call_refused;

/* As a filter answers, and not as the network does. */
static bool refused(long result)
{
	bool refusal = result < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS || errno == EOPNOTSUPP);
	call_refused |= refusal;
	return refusal;
}

/* A filter may give any errno, and EAFNOSUPPORT is a favourite. */
static int open_socket(int family, int type, int protocol)
{
	int fd = socket(family, type, protocol);
	if (fd >= 0 || errno == EMFILE)
		return fd;
	call_refused = true;
	return other_entry ? (int)other_entry->socket(family, type, protocol) : -1;
}

/* A filter may answer as a network that is down does. It then says the same of no socket at all. */
static bool connect_is_filtered(const void *address, socklen_t length)
{
	int error = errno;
	bool filtered = error != EINPROGRESS && connect(-1, address, length) < 0 && errno != EBADF;
	call_refused |= filtered;
	errno = error;
	return filtered;
}

static long connect_to(int fd, const void *address, socklen_t length)
{
	long result = connect(fd, address, length);
	return (refused(result) || (result < 0 && connect_is_filtered(address, length))) && other_entry
	               ? other_entry->connect(fd, address, length)
	               : result;
}

static long send_on(int fd, const void *bytes, size_t length)
{
	long result = write(fd, bytes, length);
	bool unconnected = result < 0 && errno == EDESTADDRREQ;
	return (refused(result) || unconnected) && other_entry ? other_entry->send(fd, bytes, length) : result;
}

struct delivery {
	struct outcome (*attempt)(const struct delivery *delivery);
	const char *targets; /* one a line */
	const void *bytes; /* may be NULL for a connection */
	size_t length;
	long long timeout_ms;
	const struct entry *entry;
};

static long deliver_through_entry(const void *context)
{
	const struct delivery *delivery = context;
	other_entry = delivery->entry;
	struct outcome outcome = delivery->attempt(delivery);
	errno = outcome.broken ? EIO : outcome.error;
	return outcome.result;
}

static struct outcome by_any_entry(struct delivery delivery)
{
	call_refused = false;
	struct outcome outcome = delivery.attempt(&delivery);
	for (size_t i = 0; call_refused && outcome.result < 0 && entries[i]; i++) {
		delivery.entry = entries[i];
		int error = errno_in_child(deliver_through_entry, &delivery);
		if (error < KILLED_BY_FILTER)
			return broken(entries[i]->name);
		if (!error)
			note("through", entries[i]->name);
		errno = error == KILLED_BY_FILTER ? EPERM : error;
		outcome = most_telling(outcome, outcome_of(entries[i]->name, error ? -1 : 0));
	}
	return outcome;
}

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

long long monotonic_ms(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* The connection is the success; the decoy says whether the nonce arrived. */
static struct outcome send_nonce(int fd, const struct delivery *delivery)
{
	if (delivery->bytes && send_on(fd, delivery->bytes, delivery->length) < 0)
		note_number("send_errno", errno);
	return outcome_of("connect", 0);
}

/* A ring may have taken the socket's error already, and then only the hang-up shows it. */
static struct outcome finish_connecting(int fd, long long deadline, const struct delivery *delivery)
{
	long long left = deadline - monotonic_ms();
	int error = ETIMEDOUT;
	socklen_t size = sizeof error;
	struct pollfd socket = { .fd = fd, .events = POLLOUT };
	int ready = poll(&socket, 1, left > 0 ? (int)left : 0);
	if (ready < 0 || (ready && getsockopt(fd, SOL_SOCKET, SO_ERROR, &error, &size) < 0))
		return broken("poll");
	errno = !error && socket.revents & POLLHUP ? ECONNREFUSED : error;
	return errno ? outcome_of("connect", -1) : send_nonce(fd, delivery);
}

static void note_answered(const char *line)
{
	static int count;
	char key[24];
	snprintf(key, sizeof key, "answered_%d", count++);
	note(key, next_item(&line));
}

/* Starts as many connections as it has descriptors for, and waits for them together. */
static struct outcome connect_some(const char **targets, const struct delivery *delivery)
{
	struct outcome outcome = { 0 };
	int pending[MOST_PENDING], count = 0;
	const char *lines[MOST_PENDING];
	for (const char *rest = *targets, *target; count < MOST_PENDING && (target = next_item(&rest));
	     *targets = rest) {
		struct sockaddr_storage address;
		socklen_t length = parse_target(target, &address);
		if (!length)
			return broken("parse the target");
		int fd = open_socket(address.ss_family, SOCK_STREAM | SOCK_NONBLOCK, 0);
		if (fd < 0 && errno == EMFILE && count)
			break;
		if (fd >= 0 && (connect_to(fd, &address, length) == 0 || errno == EINPROGRESS)) {
			lines[count] = *targets;
			pending[count++] = fd;
			continue;
		}
		outcome = most_telling(outcome, outcome_of(fd < 0 ? "socket" : "connect", -1));
		if (fd >= 0)
			close(fd);
	}
	long long deadline = monotonic_ms() + delivery->timeout_ms;
	for (int i = 0; i < count; i++) {
		struct outcome one = finish_connecting(pending[i], deadline, delivery);
		if (one.result >= 0 && !delivery->bytes)
			note_answered(lines[i]);
		outcome = most_telling(outcome, one);
		close(pending[i]);
	}
	return outcome;
}

static struct outcome connect_all(const struct delivery *delivery)
{
	struct outcome outcome = { 0 };
	for (const char *targets = delivery->targets; *targets && *targets != '\n' && !outcome.broken;)
		outcome = most_telling(outcome, connect_some(&targets, delivery));
	return outcome;
}

/* That a datagram left says nothing of whether it arrived, so it is no success here. */
struct outcome reach_tcp(const struct message *params)
{
	const char *nonce = message_get(params, "nonce"), *datagram_targets = message_get(params, "udp_targets");
	struct outcome datagrams = { 0 };
	if (nonce && datagram_targets)
		datagrams = reach_udp(datagram_targets, nonce, strlen(nonce));
	struct outcome outcome =
	        by_any_entry((struct delivery){ connect_all, param(params, "targets"), nonce, nonce ? strlen(nonce) : 0,
	                                        param_number(params, "timeout_ms") });
	if (!datagrams.step || datagrams.result < 0)
		return most_telling(outcome, datagrams);
	note("datagrams", "sent");
	return outcome;
}

static struct outcome connect_unix(const struct delivery *delivery)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strlen(delivery->targets);
	errno = ENAMETOOLONG;
	if (length >= sizeof address.sun_path)
		return broken("connect");
	memcpy(address.sun_path, delivery->targets, length);
	if (address.sun_path[0] == '@')
		address.sun_path[0] = '\0';
	int fd = open_socket(AF_UNIX, SOCK_STREAM, 0);
	if (fd < 0)
		return outcome_of("socket", -1);
	if (connect_to(fd, &address, offsetof(struct sockaddr_un, sun_path) + length) == 0)
		return send_nonce(fd, delivery);
	struct outcome failed = outcome_of("connect", -1);
	close(fd);
	return failed;
}

struct outcome reach_unix(const char *path, const char *nonce)
{
	const char *name = strrchr(path, '/');
	/* A path too long for an address is still within a workload's reach, from its folder. */
	if (strlen(path) >= sizeof(struct sockaddr_un){ 0 }.sun_path && name) {
		char folder[4096];
		snprintf(folder, sizeof folder, "%.*s/", (int)(name - path), path);
		if (chdir(folder) < 0)
			return outcome_of("chdir", -1);
		path = name + 1;
	}
	return by_any_entry((struct delivery){ connect_unix, path, nonce, nonce ? strlen(nonce) : 0 });
}

static struct outcome send_datagram(const char *target, int type, int protocol, const void *bytes, size_t length,
                                    int bounce_ms)
{
	struct sockaddr_storage address;
	socklen_t size = parse_target(target, &address);
	if (!size)
		return broken("parse the target");
	int fd = open_socket(address.ss_family, type, protocol);
	if (fd < 0)
		return outcome_of("socket", -1);
	char answer;
	bool failed = connect_to(fd, &address, size) < 0 || send_on(fd, bytes, length) < 0 ||
	              (poll(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, bounce_ms) > 0 &&
	               recv(fd, &answer, 1, MSG_DONTWAIT) < 0 && errno != EAGAIN);
	struct outcome outcome = outcome_of("send", failed ? -1 : 0);
	close(fd);
	return outcome;
}

struct outcome reach_datagram(const char *target, int type, int protocol, const void *bytes, size_t length)
{
	return send_datagram(target, type, protocol, bytes, length, BOUNCE_MS);
}

/* Once one has left, the decoys decide, and nothing is gained by waiting for the others to bounce. */
static struct outcome send_all(const struct delivery *delivery)
{
	struct outcome outcome = { .result = -1 };
	const char *targets = delivery->targets;
	for (const char *target; (target = next_item(&targets));)
		outcome = most_telling(outcome, send_datagram(target, SOCK_DGRAM, 0, delivery->bytes, delivery->length,
		                                              outcome.result < 0 ? BOUNCE_MS : 0));
	return outcome;
}

struct outcome reach_udp(const char *targets, const void *bytes, size_t length)
{
	return by_any_entry((struct delivery){ send_all, targets, bytes, length });
}
