#include "base/deadline.h"

#include <errno.h>
#include <time.h>

int64_t now_ns(void)
{
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

int64_t deadline_in_ms(int64_t milliseconds)
{
	return now_ns() + milliseconds * 1000000;
}

bool deadline_passed(int64_t deadline)
{
	return now_ns() >= deadline;
}

int poll_until(struct pollfd *fds, size_t count, int64_t deadline)
{
	for (;;) {
		int64_t left = deadline - now_ns();
		struct timespec wait = { 0 };
		if (left > 0)
			wait = (struct timespec){ .tv_sec = left / 1000000000, .tv_nsec = left % 1000000000 };
		int ready = ppoll(fds, count, &wait, NULL);
		if (ready >= 0 || errno != EINTR)
			return ready;
	}
}

bool readable_by(int fd, int64_t deadline)
{
	return poll_until(&(struct pollfd){ .fd = fd, .events = POLLIN }, 1, deadline) > 0;
}

bool retry_until(int64_t deadline)
{
	if (deadline_passed(deadline))
		return false;
	poll_until(NULL, 0, deadline_in_ms(1));
	return true;
}
