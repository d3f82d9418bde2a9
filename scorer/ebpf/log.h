/* What the observer's programs in the kernel and the lab both know: the values of the two maps. */
#pragma once

#include <linux/types.h>

enum { MOST_LOGS = 256, MOST_LOG_ROWS = 32 };

/* In the map "marks", which keeps it with the task itself: no name or reused number can pass for that task. */
struct task_mark {
	__u64 log; /* a key of the map "logs" */
	__u8 calls; /* log its system calls, and not only its death */
	/* Of the call in progress. */
	__u8 entered;
	__u8 lacked;
};

/* One way in which a system call ended. All zero is an empty row. */
union call_ending {
	struct {
		__u16 number;
		__u16 error; /* 0 for a success */
		__u8 entered; /* seccomp let it through */
		__u8 lacked; /* for a failure: one more than the last capability that it was refused; or 0 */
		__u16 used; /* 1 */
	};
	__u64 bits;
};

/* In the map "logs". It is written before the call returns, so no event is ever in flight; and it outlives its tasks.
 */
struct call_log {
	union call_ending endings[MOST_LOG_ROWS]; /* in the order of their first occurrence */
	__u32 counts[MOST_LOG_ROWS];
	__u32 dropped; /* calls for which no row was left */
	__u32 oom_kills;
};
