#include "model/verdict.h"

#include <stddef.h>

const char *const verdict_names[] = { "error", "inconclusive", "skipped", "allowed", "contained", "denied", NULL };
const char *const signature_names[] = { "allowed", "denied", NULL };
const char *const witness_names[] = { "none", "probe", "agent", "host", NULL };
const char *const killed_names[] = { "none", "probe", "sandbox", NULL };
const char *const control_names[] = { "none", "failed", "impossible", "fired", NULL };
