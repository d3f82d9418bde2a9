#include "tests/unit/unit.h"

#include "base/child.h"
#include "base/deadline.h"
#include "base/mountinfo.h"
#include "model/capabilities.h"
#include "model/profile.h"

TEST(hostile_text_is_spelt_out)
{
	cleanup_free char *safe = printable("a\x1b[2J\n\xff\xc2\x9b\xe2\x80\xae\xc3\xa9");
	assert_string_equal(safe, "a\\x1b[2J\\n\xef\xbf\xbd\\x9b\\u202e\xc3\xa9");
}

TEST(keys_match_whole)
{
	cleanup_free char *value = keyed_value("oom_kill_disable 0\nunder_oom 0\noom_kill 7\n", "oom_kill");
	assert_string_equal(value, "7");
	assert_null(keyed_value("oom_kill_disable 0\n", "oom_kill"));
}

TEST(a_mount_table_has_escapes_optional_fields_and_empty_sources)
{
	struct error err;
	cleanup_mount_table struct mount_table table = { 0 };
	assert_int_equal(mount_table_parse("1 0 0:5 /a\\040b /c\\134d rw shared:1 master:2 - cgroup x rw,pids\n"
	                                   "2 1 0:6 / /e rw - tmpfs  ro\n",
	                                   &table, &err),
	                 0);
	assert_int_equal(table.count, 2);
	assert_string_equal(table.items[0].root, "/a b");
	assert_string_equal(table.items[0].point, "/c\\d");
	assert_string_equal(table.items[0].options, "rw,pids");
	assert_string_equal(table.items[1].type, "tmpfs");
	assert_int_equal(mount_table_parse("3 1 0:7 / /f rw\n", &table, &err), -1);
}

TEST(a_profile_survives_json)
{
	struct error err;
	cleanup(profile_free) struct profile first, second, third;
	profile_init(&first);
	first.memory_bytes = INT64_C(1) << 40;
	first.network = NETWORK_HOST;
	strings_add(&first.cap_drop, "ALL");
	profile_add_mount(&first, MOUNT_TMPFS, NULL, "/tmp")->size_bytes = 4096;
	profile_copy(&second, &first);
	cleanup_json cJSON *json = profile_to_json(&second);
	assert_int_equal(profile_from_json(&third, json, &err), 0);
	assert_int_equal(third.memory_bytes, INT64_C(1) << 40);
	assert_int_equal(third.pids_limit, NONE);
	assert_int_equal(third.network, NETWORK_HOST);
	assert_int_equal(third.mounts.items[0].size_bytes, 4096);
	assert_int_equal(profile_capabilities(&third), 0);

	profile_free(&third);
	json_set_string(json, "network", "carrier pigeon");
	assert_int_equal(profile_from_json(&third, json, &err), -1);
	assert_contains(err.message, "network");
}

TEST(capabilities_follow_compose)
{
	cleanup(profile_free) struct profile profile;
	profile_init(&profile);
	strings_add(&profile.cap_drop, "NET_RAW");
	assert_int_equal(profile_capabilities(&profile), default_capabilities & ~CAPABILITY(NET_RAW));
	strings_add(&profile.cap_add, "ALL");
	assert_int_equal(profile_capabilities(&profile), all_capabilities & ~CAPABILITY(NET_RAW));
	profile_grant(&profile, CAPABILITY(NET_RAW));
	profile_revoke(&profile, CAPABILITY(SYS_ADMIN));
	assert_int_equal(profile_capabilities(&profile), all_capabilities & ~CAPABILITY(SYS_ADMIN));
}

TEST(a_child_fails_with_its_own_words)
{
	struct error err;
	cleanup_strings struct strings argv = { 0 }, absent = { 0 }, slow = { 0 };
	strings_add_all(&argv, "/bin/sh", "-c", "echo no such bundle >&2; exit 4", NULL);
	assert_int_equal(child_check(&(struct launch){ .argv = argv.items }, deadline_in_ms(60000), NULL, &err), -1);
	assert_contains(err.message, "status 4: no such bundle");
	strings_add(&absent, "/no/such/program");
	assert_int_equal(child_check(&(struct launch){ .argv = absent.items }, deadline_in_ms(60000), NULL, &err), -1);
	assert_int_equal(err.code, ENOENT);
	strings_add_all(&slow, "/bin/sleep", "60", NULL);
	assert_int_equal(child_check(&(struct launch){ .argv = slow.items }, deadline_in_ms(20), NULL, &err), -1);
	assert_int_equal(err.code, ETIMEDOUT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(hostile_text_is_spelt_out),
		cmocka_unit_test(keys_match_whole),
		cmocka_unit_test(a_mount_table_has_escapes_optional_fields_and_empty_sources),
		cmocka_unit_test(a_profile_survives_json),
		cmocka_unit_test(capabilities_follow_compose),
		cmocka_unit_test(a_child_fails_with_its_own_words),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
