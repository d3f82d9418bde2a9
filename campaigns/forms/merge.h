/* Compose's rules for laying one file, or one service, over another. */
#pragma once

#include "campaigns/document/node.h"

/* Maps merge key by key, lists are joined, and anything else is replaced; !override replaces, and !reset removes.
 * over is taken apart. */
int merge_maps(struct pool *pool, struct node *base, struct node *over, struct error *err);
