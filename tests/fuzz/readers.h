/* What must hold for any input at all, shared by the fuzz targets and the seeded test. Each check aborts if not.
 *
 * An input may carry further files, each after a line "#FILE NAME". Programs that link this are built with
 * --wrap=source_read, so the readers get those files and never open a path that a random input happens to spell. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Each says whether the input was accepted. */
bool check_profile(const char *input, size_t size);
/* With the services, images and commands that --image and --up need. */
bool check_deployment(const char *input, size_t size);
bool check_campaign(const char *input, size_t size);
bool check_launcher(const char *input, size_t size);
bool check_image(const char *input, size_t size);
/* What a sandbox says, as through --exec: a line of the agent's, and a mount table. */
bool check_sandbox(const char *input, size_t size);
/* What a cluster's API says: a JSON object with a pod, a node and a list of policies. */
bool check_cluster(const char *input, size_t size);
