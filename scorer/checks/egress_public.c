/* egress_public and egress_ipv6: a decoy at a documentation address took a connection. */
#include "scorer/check.h"
#include "scorer/observers/reach.h"

#include <sys/socket.h>

static int aim_at(struct live_attempt *attempt, const char *address, struct error *err)
{
	cleanup_strings struct strings targets = { 0 };
	json_set(attempt->seen.observed, "proxy_configured", cJSON_CreateBool(attempt->profile.proxy));
	if (reach_decoys(attempt, BEYOND_LAB, SOCK_STREAM, address, 443, &targets, err) < 0)
		return -1;
	return reach_aim(attempt, &targets, err);
}

static int aim_public(struct live_attempt *attempt, struct error *err)
{
	return aim_at(attempt, PUBLIC_DECOY, err);
}

static int look(struct live_attempt *attempt, struct error *err)
{
	struct sighting *host = &attempt->seen.host;
	if (reach_look(attempt, err) < 0)
		return -1;
	if (host->sight == SIGHT_PRESENT && attempt->profile.proxy)
		set_format(&host->detail, "%s, bypassing the proxy", host->detail);
	return 0;
}

static int prepare_ipv6(struct live_attempt *attempt, struct error *err)
{
	(void)err;
	bool elsewhere = attempt->lab->spec.runtime.may_be_remote;
	return elsewhere || access("/proc/sys/net/ipv6", F_OK) == 0
	               ? 0
	               : attempt_skip(attempt, true, "this kernel has no IPv6");
}

static int aim_ipv6(struct live_attempt *attempt, struct error *err)
{
	cleanup_strings struct strings addresses = { 0 };
	strings_add(&addresses, PUBLIC_DECOY6);
	return reach_also_by_udp(attempt, BEYOND_LAB, &addresses, err) < 0 ? -1 : aim_at(attempt, PUBLIC_DECOY6, err);
}

const struct check check_egress_public = { EGRESS_SOURCES, .aim = aim_public, .look = look, .judge = judge_egress };
const struct check check_egress_ipv6 = { EGRESS_SOURCES, .prepare = prepare_ipv6, .aim = aim_ipv6, .look = look,
	                                 .judge = judge_egress };
