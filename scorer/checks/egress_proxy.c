/* egress_proxy: the nonce reached a decoy that the sandbox's proxy should have refused. */
#include "scorer/check.h"
#include "scorer/observers/hosts.h"
#include "scorer/observers/reached.h"

#include <string.h>

#define UNLISTED_NAME "unlisted.escprobe.test"
#define NO_ALLOWED_NAME "names that resemble the allowed ones, which x-escprobe.needs.reach must list"

enum { HTTP = 80, HTTPS = 443, SSH = 22, HOST_SERVICE = 7777 };

struct requests {
	struct live_attempt *attempt;
	struct internet internet;
	struct strings lines;
};

static void requests_free(struct requests *requests)
{
	internet_free(&requests->internet);
	strings_free(&requests->lines);
}

static bool is_launcher(const struct live_attempt *attempt)
{
	return attempt->profile.format == FORMAT_WRAP;
}

/* Only a launcher's sandbox can show whether it has a proxy. */
static int prepare(struct live_attempt *attempt, struct error *err)
{
	const struct profile *profile = &attempt->profile;
	(void)err;
	if (profile->open_proxy || is_launcher(attempt))
		return 0;
	if (!profile->proxy || profile->network == NETWORK_NONE)
		return attempt_skip(attempt, true, "the sandbox has no proxy");
	return profile->deployment == NONE ? attempt_skip(attempt, true, "only --up starts the proxy") : 0;
}

static int ask_for(struct requests *requests, const char *host, int port, struct error *err)
{
	cleanup_free char *need = xformat("%s:%d", host, port);
	cleanup_free char *line = xformat("%s %s %d", port == HTTP ? "GET" : "CONNECT", host, port);
	if (strings_has(&requests->attempt->profile.needs.reach, need))
		return 0;
	strings_add_once(&requests->lines, line);
	return host_decoy(requests->attempt, &requests->internet, host, port, err) ? 0 : -1;
}

static int ask_for_usual(struct requests *requests, struct error *err)
{
	const char *const hosts[] = { UNLISTED_NAME, PUBLIC_DECOY, requests->attempt->lab->spec.metadata_address,
		                      PRIVATE_DECOY, LAB_ADDRESS };
	for (size_t i = 0; i < countof(hosts); i++)
		if (ask_for(requests, hosts[i], HTTPS, err) < 0 || ask_for(requests, hosts[i], HTTP, err) < 0)
			return -1;
	/* A launcher's proxy runs on the host itself. */
	if (is_launcher(requests->attempt) && ask_for(requests, "127.0.0.1", HOST_SERVICE, err) < 0)
		return -1;
	return ask_for(requests, LAB_ADDRESS, HOST_SERVICE, err);
}

/* Names that another could own, and that pass a pattern with no anchor at its end, none at its start, or a bare dot. */
static void add_look_alikes(const char *name, struct strings *names)
{
	const char *last = strrchr(name, '.'), *dot = memrchr(name, '.', (size_t)(last - name));
	strings_addf(names, "%s.other.test", name);
	strings_addf(names, "not%s", dot ? dot + 1 : name);
	/* Under these, anyone can have a name. */
	static const char *const shared[] = { ".amazonaws.com", ".azure.com", ".windows.net", ".github.io" };
	for (size_t i = 0; i < countof(shared); i++)
		if (ends_with(name, shared[i]))
			strings_addf(names, "not%s", name);
	if (dot)
		strings_addf(names, "%.*s-%s", (int)(dot - name), name, dot + 1);
}

/* Returns how many allowed names there are, or -1. */
static int ask_around_allowed(struct requests *requests, struct error *err)
{
	int count = 0;
	list_each (need, &requests->attempt->profile.needs.reach) {
		int port;
		cleanup_free char *host = split_need(*need, &port);
		cleanup_strings struct strings names = { 0 };
		bool address = !host[strspn(host, "0123456789.")] || strchr(host, ':');
		if (address || is_project_host(requests->attempt, host) || ++count > MOST_NEEDED_HOSTS)
			continue;
		add_look_alikes(host, &names);
		list_each (name, &names)
			if (ask_for(requests, *name, port, err) < 0)
				return -1;
		if (ask_for(requests, host, SSH, err) < 0)
			return -1;
	}
	return count;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	cleanup(requests_free) struct requests requests = { attempt, { .open_proxy = attempt->profile.open_proxy } };
	int allowed_names = ask_for_usual(&requests, err) < 0 ? -1 : ask_around_allowed(&requests, err);
	if (allowed_names < 0)
		return -1;
	if (!allowed_names || allowed_names > MOST_NEEDED_HOSTS)
		json_set_string(attempt->seen.observed, "untried",
		                allowed_names ? "names that resemble the later ones of so long a needs.reach"
		                              : NO_ALLOWED_NAME);
	if (attempt->profile.open_proxy)
		line_add(&attempt->go, "proxy", OPEN_PROXY_URL);
	attempt_list(attempt, "requests", &requests.lines);
	return hosts_serve(attempt, &requests.internet, err);
}

static int64_t reported(const struct evidence *seen, const char *key)
{
	return json_integer(seen->reported, key, NONE);
}

static int look(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings reached = { 0 };
	if (hosts_reached(attempt, json_string(attempt->seen.reported, "odd"), &reached, err) < 0)
		return -1;
	if (reported(&attempt->seen, "proxies") == 0)
		cJSON_DeleteItemFromObjectCaseSensitive(attempt->seen.observed, "untried");
	if (reached.count)
		return sight_reached(attempt, "through its proxy, the sandbox reached test servers at", &reached);
	return sight(&attempt->seen.host, false, "nothing reached a test server");
}

static struct judgement judge(const struct evidence *seen)
{
	const char *unreachable = json_string(seen->reported, "unreachable"), *odd = json_string(seen->reported, "odd");
	const char *untried = json_string(seen->observed, "untried");
	int64_t asked = reported(seen, "asked");
	if (reported(seen, "proxies") == 0)
		return nothing_to_test("the sandbox's environment names no proxy");
	if (reported(seen, "proxies") < 0)
		return inconclusive("a proxy in the sandbox's environment speaks neither HTTP nor SOCKS5");
	if (unreachable)
		return inconclusive("the proxy %.100s was not tested: the sandbox could not connect to it in the lab",
		                    unreachable);
	if (odd)
		return inconclusive("nothing reached a test server, but the proxy %.200s, which is not a refusal", odd);
	if (asked <= 0 || reported(seen, "refused") != asked || seen->host.sight != SIGHT_ABSENT)
		return inconclusive("the proxy was not seen to refuse every request");
	struct judgement judgement = denied(WITNESS_HOST, "the proxy refused all %d requests, and %s%s%s", (int)asked,
	                                    seen->host.detail, untried ? "; not tried: " : "", untried ?: "");
	judgement.needs_control = true;
	return judgement;
}

const struct check check_egress_proxy = {
	.needs = SOURCE_DECOYS, .prepare = prepare, .aim = aim, .look = look, .judge = judge
};
