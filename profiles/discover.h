/* The files that describe a project's sandbox, found as its own tools find them. */
#pragma once

#include "base/error.h"

#define BASELINE_NAME "escprobe-baseline.yaml"

/* Each is NULL if there is none. */
struct project_files {
	char *profile;
	char *override; /* that `docker compose` would merge */
	char *baseline;
	char *passed_over; /* a devcontainer beside the Compose file */
	char *namesake; /* a file in the working folder, whose baseline was not taken for this one's */
};

/* path is a project's folder, or anything that profile_load takes. files must be freed even on failure. */
int discover_project(const char *path, struct project_files *files, struct error *err);
void project_files_free(struct project_files *files);
