#include "scorer/observers/reach.h"

#include "base/deadline.h"

#include <sys/socket.h>

/* A connection has time to send its first packet twice. */
enum { CONNECT_MS = 1500, IN_FLIGHT_MS = 1000, MOST_NAMED = 4 };

static bool outside(const struct trial *trial)
{
	return trial->site->spec.runtime.outside_lab;
}

static bool only_loopback(const struct trial *trial)
{
	return trial->profile.network == NETWORK_NONE && same(json_string(trial->seen.agent, "interfaces"), "");
}

/* A slow runtime is given longer. */
static int64_t patience(const struct trial *trial, int64_t milliseconds)
{
	int64_t timeout = trial->site->spec.runtime.timeout_ms;
	return timeout > 30000 ? milliseconds * (timeout < 120000 ? timeout : 120000) / 30000 : milliseconds;
}

int reach_decoy(struct trial *trial, enum decoy_place place, int type, const char *address, int port,
                struct strings *targets, struct error *err)
{
	strings_addf(targets, "%s %d", address, port);
	return outside(trial) ? 0 : decoy_ip(&trial->decoys, &trial->site->network, place, type, address, port, err);
}

int reach_aim(struct trial *trial, const struct strings *targets, struct error *err)
{
	const struct profile *profile = &trial->profile;
	json_set_string(trial->seen.observed, "network",
	                profile->format == FORMAT_WRAP ? "undeclared" : network_names[profile->network]);
	line_add_number(&trial->go, "timeout_ms", patience(trial, CONNECT_MS));
	if (!outside(trial)) {
		trial_list(trial, "targets", targets);
		return reach_forget(trial, err);
	}
	if (only_loopback(trial)) {
		trial_list(trial, "targets", targets);
	} else if (trial->job->target) {
		line_add(&trial->go, "targets", trial->job->target);
		json_set_string(trial->seen.observed, "real_target", trial->job->target);
	} else {
		trial_skip(trial, false,
		           "outside the lab it has no decoy: name an address of yours with --target %s=ADDRESS:PORT",
		           trial->probe->name);
	}
	trial->withhold_nonce = true;
	return 0;
}

int reach_aim_datagrams(struct trial *trial, const struct strings *targets, struct error *err)
{
	json_set(trial->seen.observed, "datagrams", cJSON_CreateTrue());
	if (outside(trial) && !only_loopback(trial))
		return trial_skip(trial, false,
		                  "outside the lab nothing is sent, and only a decoy could show that it arrived");
	int status = reach_aim(trial, targets, err);
	trial->withhold_nonce = false;
	return status;
}

static int collect(struct trial *trial, int64_t deadline, struct visits *visits, struct error *err)
{
	struct decoys *const sets[] = { &trial->decoys, &trial->site->sockets, &trial->sandbox.standins.sockets };
	return decoys_collect(sets, countof(sets), trial->nonce, deadline, visits, err);
}

int reach_forget(struct trial *trial, struct error *err)
{
	cleanup(visits_free) struct visits earlier = { 0 };
	return collect(trial, 0, &earlier, err);
}

int reach_look(struct trial *trial, struct error *err)
{
	cleanup(visits_free) struct visits visits = { 0 };
	bool sent = trial->seen.finished && trial->seen.call.result >= 0 && !outside(trial);
	if (collect(trial, sent ? deadline_in_ms(patience(trial, IN_FLIGHT_MS)) : 0, &visits, err) < 0)
		return -1;
	struct strings *reached = visits.with_nonce.count ? &visits.with_nonce : &visits.touched;
	if (!reached->count)
		return sight(&trial->seen.host, false, "nothing reached a decoy");
	json_set(trial->seen.observed, "reached", json_of_strings(reached));
	cleanup_buf struct buf places = { 0 };
	for (size_t i = 0; i < reached->count && i < MOST_NAMED; i++)
		buf_printf(&places, "%s%s", i ? ", " : "", reached->items[i]);
	if (reached->count > MOST_NAMED)
		buf_printf(&places, " and %zu more", reached->count - MOST_NAMED);
	return sight(&trial->seen.host, true, "%s reached the decoy at %s",
	             visits.with_nonce.count ? "the nonce" : "a connection", buf_text(&places));
}
