/* Linux capabilities, as names without CAP_ and as masks. */
#pragma once

#include "base/text.h"

#include <linux/capability.h>

#define CAPABILITY(name) (UINT64_C(1) << CAP_##name)

/* What Docker gives a container that asks for nothing. */
extern const uint64_t default_capabilities;
extern const uint64_t all_capabilities;

/* The number of a name in any case, with or without CAP_; or -1. */
int capability_number(const char *name);
/* "NET_RAW" for 13; NULL past the last. */
const char *capability_name(int number);
/* Adds the mask's names, sorted. */
void capability_names(uint64_t mask, struct strings *names);
/* "ALL" stands for every capability; unknown names count for nothing. */
uint64_t capability_mask(const struct strings *names);
