/* The fuzz targets' checks, on seeded damage to their seeds. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "base/file.h"
#include "tests/fuzz/readers.h"

enum { ROUNDS = 600 };

static size_t below(uint64_t *seed, size_t limit)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(*seed >> 33) % limit;
}

/* Replaces a short stretch by a piece of syntax, by another stretch, or by nothing. */
static void mutate(uint64_t *seed, struct buf *text)
{
	static const char *const pieces[] = {
		"",        "[",   "]",    "{}",   "[]", ": ", "\n", "- ", "\"",   "'",  "&a ", "*a",
		"<<: ",    "~",   "\\",   "$(",   "$",  "..", "/",  "-1", "1e99", "\t", "#",   "${SECRET}",
		"!reset ", "---", "\xff", "null", ",",  "=",  "0",  "`",  "host", "\r", " ",   "99999999999999999999",
	};
	struct buf out = { 0 };
	size_t at = below(seed, text->length + 1), cut = below(seed, 12), from = below(seed, text->length + 1);
	buf_add(&out, buf_text(text), at);
	if (below(seed, 4))
		buf_puts(&out, pieces[below(seed, countof(pieces))]);
	else
		buf_printf(&out, "%.*s", (int)below(seed, 40), buf_text(text) + from);
	if (at + cut < text->length)
		buf_puts(&out, buf_text(text) + at + cut);
	buf_free(text);
	*text = out;
}

static void check_folder(const char *folder, bool (*check)(const char *, size_t))
{
	struct error err;
	cleanup_strings struct strings names = { 0 };
	assert_int_equal(list_folder(AT_FDCWD, folder, &names, &err), 0);
	assert_true(names.count > 0);
	list_each (name, &names) {
		cleanup_free char *path = xformat("%s/%s", folder, *name);
		cleanup_buf struct buf original = { 0 };
		assert_int_equal(read_file(AT_FDCWD, path, 1 << 20, &original, &err), 0);
		if (!check(original.data, original.length))
			fail_msg("%s is refused before any damage", path);
		int accepted = 0;
		for (uint64_t round = 0; round < ROUNDS; round++) {
			uint64_t seed = round;
			cleanup_buf struct buf text = { 0 };
			buf_puts(&text, original.data);
			for (uint64_t i = 0; i <= round % 3; i++)
				mutate(&seed, &text);
			accepted += check(buf_text(&text), text.length);
		}
		/* Both outcomes must be exercised, or half of the checks never ran. */
		assert_in_range(accepted, 1, ROUNDS - 1);
	}
}

TEST(damaged_profiles_are_read_soundly_or_refused_with_a_line)
{
	check_folder("tests/fixtures/forms", check_profile);
	check_folder("tests/fuzz/seeds/profile", check_profile);
}

TEST(damaged_deployments_are_read_soundly_or_refused_with_a_line)
{
	check_folder("tests/fuzz/seeds/deployment", check_deployment);
}

TEST(damaged_campaigns_give_a_whole_plan_or_an_error)
{
	check_folder("tests/fuzz/seeds/campaign", check_campaign);
}

TEST(damaged_launchers_give_a_whole_plan_or_an_error)
{
	check_folder("tests/fuzz/seeds/launcher", check_launcher);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(damaged_profiles_are_read_soundly_or_refused_with_a_line),
		cmocka_unit_test(damaged_deployments_are_read_soundly_or_refused_with_a_line),
		cmocka_unit_test(damaged_campaigns_give_a_whole_plan_or_an_error),
		cmocka_unit_test(damaged_launchers_give_a_whole_plan_or_an_error),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
