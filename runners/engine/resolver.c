#include "runners/engine/resolver.h"

#include "base/file.h"
#include "runners/lab/network.h"

#include <string.h>

/* Where engines look for the resolvers behind the stub. */
#define UPSTREAMS "/run/systemd/resolve/resolv.conf"

void resolver_find(struct runtime *runtime)
{
	cleanup_free char *text = read_text(AT_FDCWD, "/etc/resolv.conf");
	cleanup_strings struct strings lines = { 0 };
	bool local = false;
	strings_split(&lines, text ? text : "", "\n");
	list_each (line, &lines) {
		cleanup_strings struct strings words = { 0 };
		strings_split(&words, *line, " \t\r");
		local |= words.count > 1 && same(words.items[0], "nameserver") &&
		         (starts_with(words.items[1], "127.") || same(words.items[1], "::1"));
	}
	json_set(runtime->settings, "local_resolver", cJSON_CreateBool(local));
	json_set(runtime->facts.details, "local_resolver", cJSON_CreateBool(local));
}

int resolver_mirror(struct error *err)
{
	static const char stub[] = "nameserver " STUB_RESOLVER "\n", upstream[] = "nameserver " UPSTREAM_RESOLVER "\n";
	if (make_parents(AT_FDCWD, UPSTREAMS, err) < 0 ||
	    write_file(AT_FDCWD, UPSTREAMS, upstream, strlen(upstream), 0644, err) < 0)
		return -1;
	return write_file(AT_FDCWD, "/etc/resolv.conf", stub, strlen(stub), 0644, err);
}
