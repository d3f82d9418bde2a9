/* The one boot behind all of a run's sandboxes. */
#pragma once

#include "runners/microvm/qemu.h"

/* Where a lab has the snapshot, read-only. */
#define LAB_SNAPSHOT MICROVM_STATE "/snapshot"

/* On the machine. Takes the runtime's snapshot from the cache, or boots a guest in a lab to make it. Sets "guest" in
 * the runtime's settings to the snapshot's facts, and passes the snapshot into its labs. If none can be kept, it sets
 * "cold" to the reason instead, and passes the boot files. */
int boot_once(struct runtime *runtime, struct error *err);
