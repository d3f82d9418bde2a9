/* Progress on standard error: a line that is redrawn on a terminal, and an occasional plain one elsewhere. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct progress {
	int64_t started, next; /* when it is next shown */
	bool terminal, drawn;
};

void progress_start(struct progress *progress);
/* Short work shows nothing. */
void progress_show(struct progress *progress, int64_t done, int64_t total, const char *doing);
/* Takes the line off the terminal, before anything else is printed. */
void progress_clear(struct progress *progress);
