/* The format of resolv.conf. */
#pragma once

#include "base/text.h"

/* Adds its name servers as the C library reads them: the first three that are addresses. */
void resolv_servers(const char *text, struct strings *servers);
