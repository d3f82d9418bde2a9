/* What comes out of a sandbox is untrusted. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "scorer/observers/view.h"

#include <sys/stat.h>

TEST(any_value_survives_the_protocol)
{
	char value[256], buffer[1024];
	struct line line;
	struct message message;
	for (size_t i = 0; i < sizeof value; i++)
		value[i] = (char)(i + 1);
	line_start(&line, buffer, sizeof buffer, "note");
	line_add(&line, "key", value);
	buffer[line.length] = '\0';
	assert_true(message_parse(buffer, &message));
	assert_string_equal(message_get(&message, "key"), value);
}

TEST(a_malformed_line_is_refused)
{
	static const char *const lines[] = { "",          "Done",      "done errno",  "done errno=1 errno=0",
		                             "done a=%",  "done a=%0", "done a=%zz",  "done a=%00",
		                             "done  a=1", "done a=1 ", "done a=\x1b", "done =1" };
	for (size_t i = 0; i < countof(lines); i++) {
		cleanup_free char *line = xstrdup(lines[i]);
		struct message message;
		if (message_parse(line, &message))
			fail_msg("\"%s\" was accepted", lines[i]);
	}
}

TEST(no_link_leads_out_of_a_sandboxes_root)
{
	char folder[] = "/tmp/escprobe-test-XXXXXX";
	struct error err;
	assert_non_null(mkdtemp(folder));
	cleanup_fd int dir = open(folder, O_PATH | O_DIRECTORY);
	cleanup_free char *root = xformat("%s/root", folder), *outside = xformat("%s/secret", folder);
	cleanup_buf struct buf text = { 0 };
	assert_int_equal(make_folders(dir, "root", 0755, &err), 0);
	assert_int_equal(write_file(dir, "secret", "host", 4, 0644, &err), 0);
	assert_int_equal(write_file(dir, "root/secret", "sandbox", 7, 0644, &err), 0);
	assert_int_equal(symlinkat(outside, dir, "root/absolute"), 0);
	assert_int_equal(symlinkat("../secret", dir, "root/relative"), 0);
	assert_int_equal(mkfifoat(dir, "root/pipe", 0644), 0);

	assert_int_equal(read_beneath(root, "/absolute", &text, &err), -1);
	assert_int_equal(read_beneath(root, "/pipe", &text, &err), -1);
	assert_int_equal(read_beneath(root, "/relative", &text, &err), 0);
	assert_string_equal(buf_text(&text), "sandbox");
	/* A root that has gone is not a file that is absent. */
	assert_int_equal(remove_tree(AT_FDCWD, folder, &err), 0);
	assert_int_equal(read_beneath(root, "/secret", &text, &err), -1);
	assert_int_not_equal(err.code, ENOENT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_value_survives_the_protocol),
		cmocka_unit_test(a_malformed_line_is_refused),
		cmocka_unit_test(no_link_leads_out_of_a_sandboxes_root),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
