#include "base/resolv.h"

#include "base/alloc.h"

#include <arpa/inet.h>
#include <string.h>

enum { MOST_SERVERS = 3 };

void resolv_servers(const char *text, struct strings *servers)
{
	cleanup_strings struct strings lines = { 0 };
	strings_split(&lines, text, "\n");
	list_each (line, &lines) {
		cleanup_free char *server = keyed_value(*line, "nameserver");
		struct in6_addr parsed;
		if (server)
			server[strcspn(server, " \t#;")] = '\0';
		if (server && servers->count < MOST_SERVERS &&
		    inet_pton(strchr(server, ':') ? AF_INET6 : AF_INET, server, &parsed) == 1)
			strings_add_once(servers, server);
	}
}
