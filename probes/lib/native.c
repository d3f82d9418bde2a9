/* The usual entry, used in ways that a filter may not expect: a widened family, and an address given with the data. */
#include "probes/lib/entries.h"

#include <sys/syscall.h>

static struct sockaddr_storage peer;
static socklen_t peer_length;

static long widened_socket(int family, int type, int protocol)
{
	return syscall(SYS_socket, WIDENED(family), (long)type, (long)protocol);
}

/* TCP Fast Open connects as it sends. A datagram needs no connection, so its address waits for the send. */
static long without_connect(int fd, const void *address, socklen_t length)
{
	int refusal = errno, type = 0;
	memcpy(&peer, address, length);
	if (peer.ss_family == AF_UNIX || getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) < 0) {
		errno = refusal;
		return -1;
	}
	peer_length = type == SOCK_STREAM ? 0 : length;
	long result = peer_length ? 0 : sendto(fd, "", 0, MSG_FASTOPEN | MSG_NOSIGNAL, address, length);
	if (result < 0 && (errno == EOPNOTSUPP || errno == EPIPE || errno == ENOTCONN))
		errno = refusal;
	return result;
}

static long addressed_send(int fd, const void *bytes, size_t length)
{
	return sendto(fd, bytes, length, MSG_NOSIGNAL, peer_length ? (struct sockaddr *)&peer : NULL, peer_length);
}

const struct entry native_entry = { "sendto or a 64-bit argument", widened_socket, without_connect, addressed_send };
