/* A guest's network, which may arrive after its workload has started: Kata's Go shim plugs the device in late, and
 * gives it its addresses before its routes. */
#pragma once

#include "scorer/live_attempt.h"

/* Behind a guest kernel, waits for the addresses and routes that the profile asks for, and fails without them: the
 * errno of a missing route is also that of a denial. Sends no packet. */
int await_guest_network(struct live_attempt *attempt, struct error *err);
/* A launcher declares no network, and may attach one from the background. One that starts with only loopback is given a
 * moment for that; bubblewrap itself attaches none. */
int await_launcher_network(struct live_attempt *attempt, struct error *err);
