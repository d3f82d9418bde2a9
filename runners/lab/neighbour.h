/* A decoy container: a network namespace of the lab's on a bridge, in which a decoy listens. */
#pragma once

#include "runners/lab/decoys.h"

/* Puts one on each of the lab's bridges that a sandbox has joined, whoever made it; or, with apart, on a bridge that no
 * sandbox joins. ports ends with 0. Adds their addresses. Each goes with its decoy. */
int neighbours_add(struct decoys *decoys, struct lab_network *network, bool apart, const int *ports,
                   struct strings *addresses, struct error *err);
