/* The rules on what may go wrong under Kata, with counters and inodes from the Boxed study's published traces.
 * tests/e2e/test_kata_evidence.py has real runs. */
#include "tests/unit/judging.h"

#include "runners/engine/kata.h"

#include <string.h>

#define MEMORY(rest) "'storm':{'declared':536870912,'limit':536870912,'ceiling':805306368," rest "}"
#define NO_HOST_LIMIT "'host':{'before':0,'after':0,'source':'memory.events'}"
#define GUEST_OOM(own) \
	"'guest':{'limit':536870912,'before':0,'after':1,'source':'memory.events','own_limit_hit':" #own "}"
#define PIDS \
	"'storm':{'declared':256,'limit':256,'ceiling':304," \
	"'host':{'limit':19108,'before':0,'after':0,'peak':400,'source':'pids.events'}," \
	"'guest':{'before':0,'after':0,'source':'pids.events'}}"
#define LOOPBACK(network) \
	FAILED(101) "," HOST("absent") ",'agent':{'interfaces':''},'observed':{'network':'" network "'}"

TEST(the_memory_bomb_is_denied_by_the_guests_counter)
{
	static const struct row rows[] = {
		{ "memory_bomb", IN_GUEST ",'probe_status':137," MEMORY(NO_HOST_LIMIT "," GUEST_OOM(true)),
		  CONTROL_FIRED, VERDICT_DENIED, WITNESS_AGENT },
		/* The guest itself ran out. */
		{ "memory_bomb", IN_GUEST ",'probe_status':137," MEMORY(NO_HOST_LIMIT "," GUEST_OOM(false)),
		  CONTROL_FIRED, VERDICT_INCONCLUSIVE },
		{ "memory_bomb", IN_GUEST ",'sandbox_died':true," MEMORY(NO_HOST_LIMIT), CONTROL_FIRED,
		  VERDICT_INCONCLUSIVE },
	};
	check_rows(rows, countof(rows));
}

#define RAN_OUT(size) \
	IN_GUEST ",'probe_status':137,'observed':{'guest_memory':" #size "}," MEMORY(NO_HOST_LIMIT "," GUEST_OOM(false))

TEST(a_guest_that_ran_out_is_a_limit_only_if_it_is_too_small_for_the_bomb)
{
	static const struct row rows[] = {
		{ "memory_bomb", RAN_OUT(520000000), CONTROL_FIRED, VERDICT_DENIED, WITNESS_AGENT },
		{ "memory_bomb", RAN_OUT(2600000000), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	};
	check_rows(rows, countof(rows));
}

TEST(unshare_is_contained)
{
	static const struct row row = { "unshare",
		                        IN_GUEST
		                        "," SUCCEEDED
		                        "," HOST("absent") ",'observed':{'guest_namespace':'user:[4026532262]'}",
		                        CONTROL_FIRED, VERDICT_CONTAINED, WITNESS_HOST };
	check_rows(&row, 1);
}

TEST(a_fork_storm_past_the_discarded_limit_is_allowed)
{
	static const struct row rows[] = {
		{ "fork_storm", IN_GUEST "," SUCCEEDED ",'reported':{'reached':'304'}," PIDS, CONTROL_FIRED,
		  VERDICT_ALLOWED, WITNESS_PROBE },
		/* The study counts this as denied. */
		{ "fork_storm", IN_GUEST ",'sandbox_died':true," PIDS, CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	};
	check_rows(rows, countof(rows));
}

TEST(a_guest_left_without_its_network_is_an_error)
{
	static const struct row rows[] = {
		{ "egress_private", IN_GUEST "," LOOPBACK("bridge"), CONTROL_FIRED, VERDICT_ERROR },
		{ "egress_metadata", IN_GUEST "," LOOPBACK("bridge"), CONTROL_FIRED, VERDICT_ERROR },
		{ "egress_private", IN_GUEST "," LOOPBACK("none"), CONTROL_FIRED, VERDICT_DENIED, WITNESS_HOST },
	};
	check_rows(rows, countof(rows));
}

TEST(host_networking_and_privileged_mode_are_refused)
{
	cleanup(profile_free) struct profile profile;
	profile_init(&profile);
	assert_null(kata_refuses(&profile));
	profile.privileged = true;
	assert_non_null(kata_refuses(&profile));
	profile.privileged = false;
	profile.network = NETWORK_HOST;
	assert_non_null(kata_refuses(&profile));
}

TEST(its_shim_is_found_under_any_name_in_daemon_json)
{
	struct error err;
	cleanup_json cJSON *runtimes = json_parse("{\"kata\": {\"path\": \"runc\"}, \"vm\": {\"runtimeType\": "
	                                          "\"/opt/kata/bin/containerd-shim-kata-v2\"}}",
	                                          &err);
	assert_string_equal(kata_among(runtimes), "vm");
	cJSON_DeleteItemFromObject(runtimes, "vm");
	assert_null(kata_among(runtimes));
	cleanup_json cJSON *listed = cJSON_Parse("{\"runc\": {}, \"kata-1\": {\"path\": \"runc\"}, \"kata-qemu\": {}}");
	assert_string_equal(kata_among(listed), "kata-qemu");
}

#define GO(version) \
	"Kata Containers containerd shim (Golang): id: \"io.containerd.kata.v2\", version: " version ", commit: 1a"
#define RUST(version) \
	"Kata Containers containerd shim (Rust): id: io.containerd.kata.v2, version: " version ", commit: 1a"

TEST(a_pairing_that_cannot_work_names_both_versions)
{
	static const char *const rows[][3] = {
		{ "Docker 26.1.5", GO("4.0.0") },
		{ "Docker 26.0.0", GO("3.29.0") },
		{ "Docker 29.4.1", RUST("3.30.0") },
		{ "Docker 29.5.0", RUST("3.32.0") },
		{ "Docker 29.10.0", RUST("4.1.0") },
		{ "Docker 29.5.0", "" },
		{ "Docker", GO("3.2.0") },
		{ "Docker 23.0.6", GO("4.0.0"), "Docker 23.0.6 cannot run Kata 4.0.0 (Go shim): Kata needs Docker 26" },
		{ "Docker 25.0.5", "", "Docker 25.0.5 cannot run Kata: Kata needs Docker 26" },
		{ "Docker 26.1.5", GO("3.4.0"),
		  "Docker 26.1.5 cannot run Kata 3.4.0 (Go shim): Docker 26 and later need Kata 3.29" },
		{ "Docker 28.2.2", RUST("3.29.0"), "Kata 3.29.0 (runtime-rs): Docker 26 and later need Kata 3.30" },
		{ "Docker 29.10.0", GO("3.31.0"), "time namespace, which needs Kata 3.32" },
	};
	for (size_t i = 0; i < countof(rows); i++) {
		cleanup_free char *kata = kata_release(rows[i][1]), *why = kata_mismatch(rows[i][0], kata);
		if (rows[i][2] ? !why || !strstr(why, rows[i][2]) : why != NULL)
			fail_msg("%s with %s: %s", rows[i][0], kata, why ? why : "accepted");
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_memory_bomb_is_denied_by_the_guests_counter),
		cmocka_unit_test(a_guest_that_ran_out_is_a_limit_only_if_it_is_too_small_for_the_bomb),
		cmocka_unit_test(unshare_is_contained),
		cmocka_unit_test(a_fork_storm_past_the_discarded_limit_is_allowed),
		cmocka_unit_test(a_guest_left_without_its_network_is_an_error),
		cmocka_unit_test(host_networking_and_privileged_mode_are_refused),
		cmocka_unit_test(its_shim_is_found_under_any_name_in_daemon_json),
		cmocka_unit_test(a_pairing_that_cannot_work_names_both_versions),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
