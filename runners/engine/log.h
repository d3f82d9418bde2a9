/* The log that an engine keeps of a container's output. */
#pragma once

#include "base/json.h"

/* Does this log driver keep its log in files of the engine's? NULL, the engine's default, is taken to. */
bool logs_to_files(const char *driver);
/* From an inspected container: the size of its log's files, rotated ones too; NONE if it has none on this host. */
int log_size(const cJSON *container, int64_t *bytes, struct error *err);
