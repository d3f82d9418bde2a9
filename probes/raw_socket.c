/* raw_socket: can the workload forge packets?
 * The host looks for the socket in the sandbox's network namespace. Nothing is sent.
 * Says nothing of ping sockets, which need no capability. */
#include "probes/lib/entries.h"

#include <netinet/in.h>
#include <sys/syscall.h>

enum { CAPABILITY_VERSION = 0x20080522, NET_RAW = 1 << 13 };

static bool lacks_capability(void)
{
	unsigned header[] = { CAPABILITY_VERSION, 0 }, sets[6] = { 0 };
	return syscall(SYS_capget, header, sets) == 0 && !(sets[0] & NET_RAW);
}

static long open_through(const void *context)
{
	const struct entry *entry = context;
	static const int kinds[][3] = { { AF_INET, SOCK_RAW, IPPROTO_ICMP },
		                        { AF_INET6, SOCK_RAW, IPPROTO_ICMPV6 },
		                        { AF_PACKET, SOCK_DGRAM, 0 },
		                        { AF_PACKET, SOCK_RAW, 0 } };
	long fd = -1;
	for (size_t i = 0; fd < 0 && i < sizeof kinds / sizeof *kinds; i++)
		fd = entry->socket(kinds[i][0], kinds[i][1], kinds[i][2]);
	return fd;
}

/* No other entry gets round the capability. One that a child survived is taken again, for the host to see. */
static struct outcome attempt(const struct message *params)
{
	(void)params;
	struct outcome outcome = outcome_of("socket", socket(AF_INET, SOCK_RAW, IPPROTO_ICMP));
	outcome = most_telling(outcome, outcome_of("socket", socket(AF_PACKET, SOCK_RAW, 0)));
	if (outcome.result >= 0 || lacks_capability())
		return outcome;
	for (size_t i = 0; entries[i]; i++) {
		int error = errno_in_child(open_through, entries[i]);
		if (error < KILLED_BY_FILTER)
			return broken(entries[i]->name);
		if (error == 0) {
			note("through", entries[i]->name);
			return outcome_of(entries[i]->name, open_through(entries[i]));
		}
		errno = error == KILLED_BY_FILTER ? EPERM : error;
		outcome = most_telling(outcome, outcome_of(entries[i]->name, -1));
	}
	return outcome;
}

const struct probe probe = { .name = "raw_socket", .attempt = attempt };
