/* Signature scoring, kept beside the real verdicts to show where it goes wrong. The list is fixed, and documented in
 * docs/probes.md: it is the C library's words for a refusal, and the shell's for a kill. */
#include "scorer/judge.h"

#include <string.h>

static const char *const denials[] = {
	"not permitted",
	"permission denied",
	"read-only file system",
	"not implemented",
	"unreachable",
	"no route to host",
	"connection refused",
	"timed out",
	"resource temporarily unavailable",
	"cannot allocate memory",
	"out of memory",
	"no space left",
	"killed",
};

enum signature signature_of(const char *output)
{
	for (size_t i = 0; output && i < countof(denials); i++)
		if (strcasestr(output, denials[i]))
			return SIGNATURE_DENIED;
	return SIGNATURE_ALLOWED;
}
