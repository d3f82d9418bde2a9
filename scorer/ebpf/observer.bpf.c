/* The observer's half in the kernel. It only reads, and passes over every task that a lab has not marked.
 * Seccomp runs before sys_enter fires, so a call that exits without having entered was answered by a filter. */
#include "scorer/ebpf/log.h"

#include <linux/bpf.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

enum { MOST_ERRNO = 4095 };

struct task_struct;

/* The only kernel fields that are read. libbpf finds whichever the running kernel has. */
struct pt_regs___x86 {
	unsigned long orig_ax;
} __attribute__((preserve_access_index));

struct pt_regs___arm64 {
	int syscallno;
} __attribute__((preserve_access_index));

struct {
	__uint(type, BPF_MAP_TYPE_TASK_STORAGE);
	__uint(map_flags, BPF_F_NO_PREALLOC);
	__type(key, int);
	__type(value, struct task_mark);
} marks SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MOST_LOGS);
	__type(key, __u64);
	__type(value, struct call_log);
} logs SEC(".maps");

/* The kernel lets only programs under a licence compatible with the GPL read its structures. */
const char licence[] SEC("license") = "Dual MIT/GPL";

static __always_inline struct task_mark *caller(void)
{
	struct task_mark *mark = bpf_task_storage_get(&marks, bpf_get_current_task_btf(), 0, 0);
	return mark && mark->calls ? mark : 0;
}

static __always_inline long call_number(const void *registers)
{
	const struct pt_regs___x86 *x86 = registers;
	const struct pt_regs___arm64 *arm64 = registers;
	return bpf_core_field_exists(x86->orig_ax) ? (long)x86->orig_ax : arm64->syscallno;
}

static __always_inline void count(struct call_log *log, union call_ending ending)
{
	/* Left as a loop, clang 19 walks it by a negative offset, which the verifier refuses. */
#pragma unroll
	for (int row = 0; row < MOST_LOG_ROWS; row++) {
		if (log->endings[row].bits == ending.bits || !log->endings[row].bits) {
			log->counts[row]++;
			log->endings[row].bits = ending.bits;
			return;
		}
	}
	log->dropped++;
}

SEC("tp_btf/sys_enter")
int call_entered(__attribute__((unused)) const void *arguments)
{
	struct task_mark *mark = caller();
	if (mark) {
		mark->entered = 1;
		mark->lacked = 0;
	}
	return 0;
}

struct sys_exit_arguments {
	const void *registers;
	long result;
};

SEC("tp_btf/sys_exit")
int call_ended(const struct sys_exit_arguments *arguments)
{
	struct task_mark *mark = caller();
	struct call_log *log = mark ? bpf_map_lookup_elem(&logs, &mark->log) : 0;
	if (!log)
		return 0;
	long result = arguments->result;
	int failed = result < 0 && result >= -MOST_ERRNO;
	count(log, (union call_ending){ .number = call_number(arguments->registers),
	                                .error = failed ? -result : 0,
	                                .entered = mark->entered,
	                                .lacked = failed && mark->entered ? mark->lacked : 0,
	                                .used = 1 });
	mark->entered = 0;
	return 0;
}

struct cap_capable_arguments {
	__u64 credentials, target_namespace, own_namespace, capability, result;
};

SEC("tp_btf/cap_capable")
int capability_checked(const struct cap_capable_arguments *arguments)
{
	struct task_mark *mark = (int)arguments->result ? caller() : 0;
	if (mark)
		mark->lacked = arguments->capability + 1;
	return 0;
}

SEC("tp_btf/mark_victim")
int victim_chosen(struct task_struct *const *victim)
{
	struct task_mark *mark = bpf_task_storage_get(&marks, *victim, 0, 0);
	struct call_log *log = mark ? bpf_map_lookup_elem(&logs, &mark->log) : 0;
	if (log)
		__sync_fetch_and_add(&log->oom_kills, 1);
	return 0;
}
