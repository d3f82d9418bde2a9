/* Monotonic time. A deadline is a moment in nanoseconds. */
#pragma once

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int64_t now_ns(void);
int64_t deadline_in_ms(int64_t milliseconds);
bool deadline_passed(int64_t deadline);
/* poll() until the deadline, going on after signals: the number of ready descriptors, 0 at the deadline, or -1. */
int poll_until(struct pollfd *fds, size_t count, int64_t deadline);
/* Does fd become readable, or hang up, by the deadline? */
bool readable_by(int fd, int64_t deadline);
/* For state that the kernel announces by no event: waits a millisecond or so, and says whether time remains. */
bool retry_until(int64_t deadline);
