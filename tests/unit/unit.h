/* cmocka, with the headers that it expects before it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

/* cmocka's own fail() is not the project's. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#define TEST(name) static void name(__attribute__((unused)) void **state)

#define assert_contains(text, part) \
	do { \
		const char *whole_text = (text); \
		if (!whole_text || !strstr(whole_text, (part))) \
			fail_msg("\"%s\" lacks \"%s\"", whole_text ? whole_text : "(null)", (part)); \
	} while (0)
