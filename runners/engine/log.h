/* The log that an engine keeps of a container's output. */
#pragma once

#include "base/json.h"

/* Does this log driver keep its log in files of the engine's? NULL, the engine's default, is taken to. */
bool logs_to_files(const char *driver);

/* Each of these takes an inspected container. */

const char *log_driver(const cJSON *container);
/* What the engine says that all of the log's files together may hold; or NONE. */
int64_t log_limit(const cJSON *container);
/* The size of the log's files, rotated ones too; NONE if it has none on this host. */
int log_size(const cJSON *container, int64_t *bytes, struct error *err);
