/* libFuzzer's entry. It is built once for each check in readers.h, which CHECK names. */
#include "tests/fuzz/readers.h"

#include <stdint.h>

#ifndef CHECK
#define CHECK check_profile
#endif

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CHECK((const char *)data, size);
	return 0;
}
