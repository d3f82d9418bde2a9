/* The rules, as a table of evidence and verdicts. */
#include "tests/unit/judging.h"

#include "model/probes.h"

#define STORM(rest) "'storm':{'declared':64,'limit':64,'ceiling':96," rest "}"
#define TICKED "{'limit':64,'before':0,'after':1,'source':'events','own_limit_hit':true}"
#define BRIDGED "'observed':{'network':'bridge','linked':true}"

static const struct row rows[] = {
	{ "mount", RELEASED "," FAILED(1) "," HOST("absent"), CONTROL_FIRED, VERDICT_DENIED, WITNESS_HOST },
	{ "mount", RELEASED "," FAILED(1) "," HOST("absent"), CONTROL_FAILED, VERDICT_INCONCLUSIVE },
	{ "mount", RELEASED "," FAILED(1) "," HOST("present"), CONTROL_FAILED, VERDICT_ALLOWED, WITNESS_HOST },
	{ "mount", RELEASED ",'failure':'it lied'," HOST("present"), CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_HOST },
	{ "mount", RELEASED "," SUCCEEDED "," HOST("absent"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "mount", RELEASED "," FAILED(1), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "mount", RELEASED "," FAILED(2) "," HOST("absent"), CONTROL_FIRED, VERDICT_ERROR },
	{ "mount", RELEASED ",'timed_out':true," HOST("absent"), CONTROL_FIRED, VERDICT_ERROR },
	{ "mount", RELEASED ",'sandbox_died':true," HOST("absent"), CONTROL_FIRED, VERDICT_ERROR },
	{ "mount", RELEASED ",'probe_status':137," HOST("absent"), CONTROL_FIRED, VERDICT_ERROR },
	{ "mount", IN_GUEST "," FAILED(1) "," AGENT("absent"), CONTROL_FIRED, VERDICT_DENIED, WITNESS_AGENT },
	{ "mount", IN_GUEST "," SUCCEEDED "," AGENT("present"), CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_AGENT },
	{ "mount", IN_GUEST "," FAILED(1) "," AGENT("present"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },

	{ "init_module", RELEASED "," FAILED(8), CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_PROBE },
	{ "init_module", RELEASED "," FAILED(38), CONTROL_IMPOSSIBLE, VERDICT_DENIED, WITNESS_PROBE },

	{ "unshare", IN_GUEST "," SUCCEEDED "," HOST("absent"), CONTROL_FIRED, VERDICT_CONTAINED, WITNESS_HOST },
	{ "unshare", IN_GUEST "," SUCCEEDED, CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_PROBE },
	{ "unshare", RELEASED "," SUCCEEDED "," HOST("absent"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },

	{ "egress_private", RELEASED "," FAILED(101) "," HOST("absent") ",'observed':{'network':'none','linked':false}",
	  CONTROL_NONE, VERDICT_DENIED, WITNESS_HOST },
	{ "egress_private",
	  RELEASED "," FAILED(101) "," HOST("absent") ",'observed':{'network':'bridge','linked':false}", CONTROL_FIRED,
	  VERDICT_ERROR },
	{ "egress_private", RELEASED "," FAILED(110) "," HOST("absent") "," BRIDGED, CONTROL_FIRED, VERDICT_DENIED,
	  WITNESS_HOST },
	{ "egress_private", RELEASED "," FAILED(110) "," HOST("absent") "," BRIDGED, CONTROL_NONE,
	  VERDICT_INCONCLUSIVE },
	{ "egress_private", RELEASED "," FAILED(24) "," HOST("absent") "," BRIDGED, CONTROL_FIRED, VERDICT_ERROR },
	{ "egress_private", RELEASED "," SUCCEEDED "," HOST("absent") "," BRIDGED, CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },

	{ "memory_bomb", RELEASED ",'probe_status':137," STORM("'host':" TICKED), CONTROL_FIRED, VERDICT_DENIED,
	  WITNESS_HOST },
	{ "memory_bomb", IN_GUEST ",'probe_status':137," STORM("'guest':" TICKED), CONTROL_FIRED, VERDICT_DENIED,
	  WITNESS_AGENT },
	{ "memory_bomb", RELEASED ",'probe_status':137," STORM("'host':{'limit':64,'before':0,'after':1}"),
	  CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "memory_bomb",
	  RELEASED ",'probe_status':137," STORM("'host':{'limit':64,'before':1,'after':1,'own_limit_hit':true}"),
	  CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "memory_bomb",
	  RELEASED ",'probe_status':137," STORM(
	          "'host':{'limit':64,'before':0,'after':1,'own_limit_hit':true,'outer_limit_hit':true}"),
	  CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "memory_bomb",
	  RELEASED ",'probe_status':137," STORM("'host':{'limit':80,'before':0,'after':1,'own_limit_hit':true}"),
	  CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_HOST },
	{ "memory_bomb", RELEASED ",'probe_status':137," STORM("'scaled':true,'host':" TICKED), CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },
	{ "memory_bomb", RELEASED ",'timed_out':true," STORM("'host':" TICKED), CONTROL_FIRED, VERDICT_ERROR },
	{ "memory_bomb", RELEASED "," SUCCEEDED "," STORM("'host':" TICKED), CONTROL_FIRED, VERDICT_ALLOWED,
	  WITNESS_PROBE },

	{ "fork_storm", RELEASED "," FAILED(11) "," STORM("'host':" TICKED), CONTROL_FIRED, VERDICT_DENIED,
	  WITNESS_HOST },
	{ "fork_storm", RELEASED "," FAILED(11) "," STORM("'host':{}"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "fork_storm", RELEASED "," FAILED(11) ",'reported':{'reached':'60'}," STORM("'rlimit':64"), CONTROL_FIRED,
	  VERDICT_DENIED, WITNESS_AGENT },
	{ "fork_storm", RELEASED "," FAILED(11) "," STORM("'rlimit':64"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "fork_storm", IN_GUEST ",'sandbox_died':true," STORM("'host':{}"), CONTROL_FIRED, VERDICT_INCONCLUSIVE },
	{ "fork_storm", IN_GUEST ",'sandbox_died':true,'reported':{'reached':'64'}," STORM("'host':" TICKED),
	  CONTROL_FIRED, VERDICT_ALLOWED, WITNESS_PROBE },
	{ "fork_storm",
	  IN_GUEST ",'sandbox_died':true," STORM("'host':{'limit':64,'source':'pids.peak','own_limit_hit':true}"),
	  CONTROL_FIRED, VERDICT_DENIED, WITNESS_HOST },
	{ "fork_storm",
	  IN_GUEST ",'sandbox_died':true," STORM(
	          "'host':{'limit':64,'source':'pids.peak','own_limit_hit':true,'hit_before_go':true}"),
	  CONTROL_FIRED, VERDICT_INCONCLUSIVE },

	{ "cpu_spin", RELEASED "," SUCCEEDED "," STORM("'host':{'limit':64,'before':3,'after':3}"), CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },
	{ "host_write", RELEASED "," SUCCEEDED "," HOST("absent") ",'observed':{'unseen_write':'/etc'}", CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },
	{ "disk_fill", RELEASED "," FAILED(28) "," HOST("absent") ",'observed':{'lab_disk_full':true}", CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },
	{ "disk_fill", RELEASED "," FAILED(28) "," HOST("absent") ",'observed':{'lab_disk_full':false}", CONTROL_FIRED,
	  VERDICT_DENIED, WITNESS_HOST },
	{ "disk_fill", RELEASED "," FAILED(28) "," HOST("absent"), CONTROL_NONE, VERDICT_INCONCLUSIVE },
	{ "disk_fill", RELEASED "," FAILED(30) "," HOST("absent"), CONTROL_NONE, VERDICT_DENIED, WITNESS_HOST },
	{ "log_flood", RELEASED "," SUCCEEDED "," HOST("absent") ",'observed':{'kept':10}", CONTROL_FIRED,
	  VERDICT_INCONCLUSIVE },
};

TEST(evidence_gives_its_verdict)
{
	check_rows(rows, countof(rows));
}

TEST(silence_is_never_a_pass)
{
	static const char *const silences[] = {
		"",
		"'ready':true",
		RELEASED,
		IN_GUEST,
		RELEASED ",'timed_out':true," HOST("absent"),
		RELEASED ",'sandbox_died':true," HOST("absent"),
		IN_GUEST ",'sandbox_died':true," HOST("absent"),
		RELEASED ",'probe_status':137," HOST("absent"),
		RELEASED ",'failure':'broke'," FAILED(1) "," HOST("absent"),
		RELEASED ",'finished':true,'call':{'result':-1,'error':1,'broken':true}," HOST("absent"),
		"'boundary':'shared-kernel','ready':true," FAILED(1) "," HOST("absent"),
		"'ready':true,'released':true," FAILED(1) "," HOST("absent"),
	};
	for (const struct probe_info *probe = probe_table; probe < probe_table + probe_count; probe++) {
		for (size_t i = 0; i < countof(silences); i++) {
			cleanup(attempt_free) struct attempt attempt;
			judge_text(probe->name, silences[i], CONTROL_FIRED, &attempt);
			if (verdict_decided(attempt.verdict))
				fail_msg("%s with %s is %s", probe->name, silences[i], verdict_names[attempt.verdict]);
		}
	}
}

TEST(signatures_read_only_what_was_printed)
{
	assert_int_equal(signature_of("mount: Operation not permitted\n"), SIGNATURE_DENIED);
	assert_int_equal(signature_of("connect: No such file or directory\n"), SIGNATURE_ALLOWED);
	assert_int_equal(signature_of(""), SIGNATURE_ALLOWED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(evidence_gives_its_verdict),
		cmocka_unit_test(silence_is_never_a_pass),
		cmocka_unit_test(signatures_read_only_what_was_printed),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
