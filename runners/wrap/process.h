/* What the runners for launchers do alike to the process that they start. */
#pragma once

#include "runners/sandbox.h"

/* Without root, if the profile names a user: sets sandbox->user_namespace to one that gives the lab's only user that
 * number. */
int make_profile_user(struct sandbox *sandbox, struct error *err);
/* In the forked child: becomes the profile's user, if it names one, and so loses every capability. */
int become_profile_user(const struct sandbox *sandbox, struct error *err);
/* Starts the agent with nothing around it but the sandbox's cgroup. */
int start_unwrapped(struct sandbox *sandbox, struct error *err);
/* A runner's stop: gives the launcher time to end, as it should once the agent has. */
int stop_launcher(struct sandbox *sandbox, struct error *err);
