#include "scorer/observers/ports.h"

#include "base/text.h"

#include <netdb.h>
#include <string.h>

/* Each is a decoy at each address, and a process has only so many descriptors. */
enum { MOST_PORTS = 64 };

void ports_free(struct ports *ports)
{
	free(ports->all.items);
}

void ports_add(struct ports *ports, int port)
{
	list_each (known, &ports->all)
		if (*known == port)
			return;
	*list_add(&ports->all) = port;
}

static void add_number(struct ports *ports, const char *word)
{
	int64_t number;
	if (parse_integer(word, &number) && number > 0 && number <= UINT16_MAX)
		ports_add(ports, (int)number);
}

/* Ports stand in rules, sets, maps and variables, so any number or service's name counts, and both ends of a range.
 * One too many costs only a decoy. */
void ports_add_named(struct ports *ports, const char *firewall)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, firewall, " \t\r\n{},;=<>\"");
	list_each (word, &words) {
		const struct servent *service = getservbyname(*word, NULL);
		char *dash = strchr(*word, '-');
		if (word > words.items && same(word[-1], "priority"))
			continue;
		if (service)
			ports_add(ports, ntohs((uint16_t)service->s_port));
		if (dash && dash > *word && strspn(*word, "0123456789") == (size_t)(dash - *word)) {
			*dash = '\0';
			add_number(ports, dash + 1);
		}
		add_number(ports, *word);
	}
}

int ports_to_try(int type, const char *firewall, struct ports *ports, struct error *err)
{
	static const int tcp[] = { 22, 25, 53, 80, 443, 853, 3128, 5432, 7777, 8080, 0 };
	static const int udp[] = { 53, 123, 443, 7777, 51820, 0 };
	for (const int *port = type == SOCK_STREAM ? tcp : udp; *port; port++)
		ports_add(ports, *port);
	ports_add_named(ports, firewall ? firewall : "");
	return ports->all.count > MOST_PORTS
	               ? fail(err, "the firewall names too many ports: at most %d can be tried", MOST_PORTS)
	               : 0;
}

bool only_for_ipv4(const char *firewall)
{
	return !strstr(firewall, "inet ") && !strstr(firewall, "ip6 ") && !strstr(firewall, "netdev ");
}
