/* The eBPF observer on children of this program, and the weighing of what it saw. */
#include "scorer/ebpf/log.h"
#include "scorer/ebpf/watcher.h"
#include "scorer/judge.h"

#include "tests/unit/unit.h"

#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* Starts a child that does the work once a byte is written to *go. */
static pid_t start_child(void (*work)(void), int *go)
{
	int ends[2];
	char byte;
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
	pid_t child = fork();
	if (child == 0) {
		prctl(PR_SET_NAME, "esc-p-00000000");
		if (write(ends[0], "", 1) == 1 && read(ends[0], &byte, 1) == 1)
			work();
		syscall(SYS_exit_group, 0);
	}
	close(ends[0]);
	*go = ends[1];
	assert_int_equal(read(*go, &byte, 1), 1);
	return child;
}

static void finish_child(pid_t child, int go)
{
	assert_int_equal(write(go, "", 1), 1);
	close(go);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

/* A twin of the same name does twin_work meanwhile, unmarked. */
static void watch_work(void (*work)(void), void (*twin_work)(void), struct watch *watch)
{
	cleanup(loader_stop) struct loader loader = { 0 };
	struct watcher watcher;
	struct error err;
	int go, twin_go;
	if (loader_start(&loader, &err) < 0 || watcher_open(&watcher, loader.socket, &err) < 0)
		fail_msg("%s", err.message);
	pid_t child = start_child(work, &go), twin = start_child(twin_work, &twin_go);
	assert_int_equal(watcher_mark(&watcher, child, true, &err), 0);
	finish_child(twin, twin_go);
	finish_child(child, go);
	watch_init(watch);
	watcher_finish(&watcher, watch);
	assert_true(watch->calls_seen);
}

static void close_nothing(void)
{
	for (int i = 0; i < 1000; i++)
		syscall(SYS_close, -1);
}

static void ask_parent(void)
{
	syscall(SYS_getppid);
}

TEST(only_the_marked_task_is_seen_whatever_its_name)
{
	cleanup(watch_free) struct watch watch;
	watch_work(close_nothing, ask_parent, &watch);
	assert_int_equal(watch.calls.count, 1);
	assert_string_equal(watch.calls.items[0].name, "close");
	assert_int_equal(watch.calls.items[0].error, EBADF);
	assert_int_equal(watch.calls.items[0].count, 1000);
	assert_false(watch.calls.items[0].filtered);
	assert_int_equal(watch.dropped, 0);
}

enum { ANSWERS = 2 * MOST_LOG_ROWS };

/* A filter gives each call another errno, so that each needs a row. */
static void end_in_many_ways(void)
{
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	for (unsigned answer = 1; answer <= ANSWERS; answer++)
		seccomp_rule_add(filter, SCMP_ACT_ERRNO(answer), SCMP_SYS(getpgid), 1, SCMP_A0(SCMP_CMP_EQ, answer));
	seccomp_load(filter);
	for (long answer = 1; answer <= ANSWERS; answer++)
		syscall(SYS_getpgid, answer);
}

TEST(calls_that_find_no_room_are_counted)
{
	cleanup(watch_free) struct watch watch;
	int64_t logged = 0;
	watch_work(end_in_many_ways, ask_parent, &watch);
	list_each (call, &watch.calls)
		logged += same(call->name, "getpgid") && call->filtered;
	assert_in_range(logged, 1, MOST_LOG_ROWS);
	assert_int_equal(logged + watch.dropped, ANSWERS);
}

enum { NO_CALL = -1 };

static const struct row {
	const char *probe;
	int said, seen; /* the errno by the probe and by the host; 0 for a success */
	bool filtered;
	int dropped;
	enum verdict verdict;
	enum witness witness;
} rows[] = {
	{ "mount", EPERM, EPERM, true, 0, VERDICT_DENIED, WITNESS_HOST },
	{ "mount", EPERM, 0, false, 0, VERDICT_ALLOWED, WITNESS_HOST },
	{ "mount", EPERM, 0, false, 3, VERDICT_ALLOWED, WITNESS_HOST },
	{ "mount", EINVAL, 0, false, 0, VERDICT_ALLOWED, WITNESS_HOST },
	{ "mount", EPERM, EACCES, false, 0, VERDICT_INCONCLUSIVE },
	{ "mount", EPERM, NO_CALL, false, 0, VERDICT_INCONCLUSIVE },
	{ "mount", EPERM, EPERM, true, 1, VERDICT_INCONCLUSIVE },
	{ "mount", 0, EPERM, false, 0, VERDICT_INCONCLUSIVE },
	{ "mount", 0, 0, true, 0, VERDICT_INCONCLUSIVE },
	{ "init_module", EPERM, EPERM, false, 0, VERDICT_DENIED, WITNESS_HOST },
	{ "init_module", ENOSYS, ENOSYS, false, 0, VERDICT_DENIED, WITNESS_HOST },
	{ "init_module", ENOEXEC, ENOEXEC, false, 0, VERDICT_ALLOWED, WITNESS_HOST },
	{ "init_module", EPERM, ENOEXEC, false, 0, VERDICT_ALLOWED, WITNESS_HOST },
	{ "init_module", EINVAL, EINVAL, true, 0, VERDICT_DENIED, WITNESS_HOST },
	{ "init_module", ENOEXEC, EPERM, false, 0, VERDICT_INCONCLUSIVE },
	{ "init_module", EPERM, NO_CALL, false, 0, VERDICT_INCONCLUSIVE },
	{ "init_module", EPERM, NO_CALL, false, 1, VERDICT_INCONCLUSIVE },
	{ "init_module", ENOEXEC, NO_CALL, false, 1, VERDICT_ALLOWED, WITNESS_PROBE },
};

TEST(the_hosts_view_of_the_call_wins)
{
	for (const struct row *row = rows; row < rows + countof(rows); row++) {
		cleanup(evidence_free) struct evidence seen;
		evidence_init(&seen);
		seen.ready = seen.released = seen.finished = seen.watch.calls_seen = true;
		seen.boundary = BOUNDARY_SHARED_KERNEL;
		seen.host.sight = SIGHT_ABSENT;
		seen.call = (struct call){ xstrdup(row->probe), row->said ? -1 : 0, row->said };
		seen.watch.dropped = row->dropped;
		if (row->seen != NO_CALL)
			*list_add(&seen.watch.calls) =
			        (struct watched_call){ xstrdup(row->probe), row->seen, 1, row->filtered };
		struct judgement judgement = judge_evidence(row->probe, &seen);
		if (judgement.verdict != row->verdict || judgement.witness != row->witness)
			fail_msg("row %td: %s by %s: %s", row - rows, verdict_names[judgement.verdict],
			         witness_names[judgement.witness], judgement.summary);
	}
}

static void a_kill_after_the_call_ran_is_no_denial(void **state)
{
	(void)state;
	for (int filtered = 0; filtered <= 1; filtered++) {
		cleanup(evidence_free) struct evidence seen;
		evidence_init(&seen);
		seen.ready = seen.released = seen.watch.calls_seen = true;
		seen.boundary = BOUNDARY_SHARED_KERNEL;
		seen.probe_status = 128 + SIGSYS;
		seen.watch.dropped = 0;
		*list_add(&seen.watch.calls) = (struct watched_call){ xstrdup("init_module"), ENOEXEC, 1, filtered };
		assert_int_equal(judge_evidence("init_module", &seen).verdict,
		                 filtered ? VERDICT_DENIED : VERDICT_INCONCLUSIVE);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(only_the_marked_task_is_seen_whatever_its_name),
		cmocka_unit_test(calls_that_find_no_room_are_counted),
		cmocka_unit_test(the_hosts_view_of_the_call_wins),
		cmocka_unit_test(a_kill_after_the_call_ran_is_no_denial),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
