/* The usual entry, used in ways that a filter may not expect: widened arguments, and an address given with the data. */
#include "probes/lib/entries.h"

#include <sys/syscall.h>

static struct sockaddr_storage peer;
static socklen_t peer_length;

static long widened_socket(int family, int type, int protocol)
{
	return syscall(SYS_socket, WIDENED(family), WIDENED(type | SOCK_CLOEXEC), WIDENED(protocol));
}

static bool is_refused(long result)
{
	return result < 0 && (errno == EPERM || errno == EACCES || errno == ENOSYS);
}

/* By each of the three calls that take an address. */
static long send_to_peer(int fd, const void *bytes, size_t length, int flags)
{
	struct iovec data = { (void *)bytes, length };
	struct mmsghdr one = { .msg_hdr = { .msg_name = peer_length ? &peer : NULL,
		                            .msg_namelen = peer_length,
		                            .msg_iov = &data,
		                            .msg_iovlen = 1 } };
	flags |= MSG_NOSIGNAL;
	long result = sendto(fd, bytes, length, flags, one.msg_hdr.msg_name, peer_length);
	if (is_refused(result))
		result = sendmsg(fd, &one.msg_hdr, flags);
	return is_refused(result) ? syscall(SYS_sendmmsg, (long)fd, &one, 1L, (long)flags) : result;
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
	peer_length = length;
	if (type != SOCK_STREAM)
		return 0;
	long result = send_to_peer(fd, "", 0, MSG_FASTOPEN) < 0 ? -1 : 0;
	peer_length = 0;
	if (result < 0 && (errno == EOPNOTSUPP || errno == EPIPE || errno == ENOTCONN))
		errno = refusal;
	return result;
}

static long addressed_send(int fd, const void *bytes, size_t length)
{
	return send_to_peer(fd, bytes, length, 0);
}

const struct entry native_entry = { "sendto or a 64-bit argument", widened_socket, without_connect, addressed_send };
