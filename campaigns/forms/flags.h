/* The flags of `docker run` and `podman run`. */
#pragma once

#include "campaigns/forms/restate.h"

/* Restates the flag at *word, or the group of one-letter flags there, and moves *word past it and its value. */
int restate_flag(struct draft *draft, const struct node **word, struct error *err);
/* Is the word a flag that bears on isolation? */
bool is_isolation_flag(const char *word);
