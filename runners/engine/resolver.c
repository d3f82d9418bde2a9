#include "runners/engine/resolver.h"

#include "base/file.h"
#include "base/resolv.h"
#include "runners/lab/network.h"

#include <string.h>

/* Where engines look for the resolvers behind the stub. */
#define UPSTREAMS "/run/systemd/resolve/resolv.conf"

void resolver_find(struct runtime *runtime)
{
	cleanup_buf struct buf text = { 0 };
	cleanup_strings struct strings servers = { 0 };
	struct error err;
	/* A file that cannot be read is taken for the weaker case. */
	bool local = read_file(AT_FDCWD, "/etc/resolv.conf", 1 << 20, &text, &err) < 0 && err.code != ENOENT;
	resolv_servers(buf_text(&text), &servers);
	list_each (server, &servers)
		local |= starts_with(*server, "127.") || same(*server, "::1");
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
