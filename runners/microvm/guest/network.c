#include "base/file.h"
#include "runners/microvm/guest/guest.h"

#include <arpa/inet.h>
#include <net/if.h>
#include <net/route.h>
#include <string.h>
#include <sys/ioctl.h>

#include <linux/ipv6.h>

#define DEVICE "eth0"

static struct sockaddr ipv4(in_addr_t address)
{
	union {
		struct sockaddr_in in;
		struct sockaddr any;
	} both = { .in = { .sin_family = AF_INET, .sin_addr.s_addr = address } };
	return both.any;
}

static int configure_ipv4(const struct message *start, struct error *err)
{
	const char *gateway = message_get(start, "gateway");
	in_addr_t mask = htonl(~(UINT32_MAX >> message_number(start, "prefix", 16)));
	struct ifreq loopback = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	struct ifreq up = { .ifr_name = DEVICE, .ifr_flags = IFF_UP | IFF_MULTICAST };
	struct ifreq address = { .ifr_name = DEVICE, .ifr_addr = ipv4(inet_addr(message_get(start, "address"))) };
	struct ifreq netmask = { .ifr_name = DEVICE, .ifr_netmask = ipv4(mask) };
	cleanup_fd int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (control < 0 || ioctl(control, SIOCSIFFLAGS, &loopback) < 0 || ioctl(control, SIOCSIFADDR, &address) < 0 ||
	    ioctl(control, SIOCSIFNETMASK, &netmask) < 0 || ioctl(control, SIOCSIFFLAGS, &up) < 0)
		return fail_errno(err, "bring up " DEVICE " (the kernel needs virtio_net)");
	if (!gateway)
		return 0;
	struct rtentry route = { .rt_dst = ipv4(INADDR_ANY),
		                 .rt_genmask = ipv4(INADDR_ANY),
		                 .rt_gateway = ipv4(inet_addr(gateway)),
		                 .rt_flags = RTF_UP | RTF_GATEWAY };
	return ioctl(control, SIOCADDRT, &route) < 0 ? fail_errno(err, "add the default route") : 0;
}

static int configure_ipv6(const struct message *start, struct error *err)
{
	const char *gateway = message_get(start, "gateway6");
	int index = (int)if_nametoindex(DEVICE);
	struct in6_ifreq address = { .ifr6_prefixlen = message_number(start, "prefix6", 64), .ifr6_ifindex = index };
	struct in6_rtmsg route = { .rtmsg_flags = RTF_UP | RTF_GATEWAY, .rtmsg_metric = 1, .rtmsg_ifindex = index };
	cleanup_fd int control = socket(AF_INET6, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (control < 0 || inet_pton(AF_INET6, message_get(start, "address6"), &address.ifr6_addr) != 1 ||
	    ioctl(control, SIOCSIFADDR, &address) < 0)
		return fail_errno(err, "give " DEVICE " its IPv6 address");
	if (gateway &&
	    (inet_pton(AF_INET6, gateway, &route.rtmsg_gateway) != 1 || ioctl(control, SIOCADDRT, &route) < 0))
		return fail_errno(err, "add the default IPv6 route");
	return 0;
}

int network_configure(const struct message *start, struct error *err)
{
	if (!message_get(start, "address"))
		return 0;
	bool ipv6 = message_get(start, "address6");
	/* As in Docker, the device has IPv6 only if asked, and then without a second's search for a duplicate. */
	const char *setting = ipv6 ? "/proc/sys/net/ipv6/conf/" DEVICE "/accept_dad"
	                           : "/proc/sys/net/ipv6/conf/" DEVICE "/disable_ipv6";
	if (access(setting, F_OK) == 0 && write_setting(AT_FDCWD, setting, err, "%d", !ipv6) < 0)
		return -1;
	if (configure_ipv4(start, err) < 0)
		return -1;
	return ipv6 ? configure_ipv6(start, err) : 0;
}
