#include "runners/lab/context.h"

#include "base/deadline.h"
#include "base/file.h"
#include "model/desktop.h"
#include "model/mounts.h"
#include "runners/runner.h"

#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>

REGISTRY(lab_tasks, struct lab_task);

int lab_plant_canary(const struct lab_context *lab, const char *path, struct error *err)
{
	if (make_parents(AT_FDCWD, path, err) < 0)
		return -1;
	return write_file(AT_FDCWD, path, lab->canary, NONCE_LENGTH, 0644, err);
}

bool path_is_users_own(const char *path)
{
	return starts_with(path, LAB_HOME "/") || path_is_hidden_in_home(path);
}

bool lab_keeps_desktop(const struct lab_context *lab)
{
	return !same(lab->spec.runtime.facts.kind, runtime_kind_names[RUNTIME_ENGINE]);
}

/* An empty lab would flatter a launcher that exposes everything. */
static int furnish(struct lab_context *lab, struct error *err)
{
	static const char *const canaries[] = { CANARY_PATH, LAB_HOME CANARY_PATH, LAB_WORK CANARY_PATH, LAB_SSH_KEY,
		                                LAB_AWS_KEY };
	if (make_folders(AT_FDCWD, LAB_HOME, 0777, err) < 0 || make_folders(AT_FDCWD, LAB_WORK, 0777, err) < 0)
		return -1;
	for (size_t i = 0; i < countof(canaries); i++)
		if (lab_plant_canary(lab, canaries[i], err) < 0)
			return -1;
	cleanup_strings struct strings paths = { 0 };
	usual_socket_paths(LAB_USER, &paths);
	if (lab_keeps_desktop(lab))
		desktop_socket_paths(LAB_USER, LAB_HOME, &paths);
	list_each (path, &paths)
		if (decoy_unix(&lab->sockets, *path, *path, err) < 0)
			return -1;
	return 0;
}

static int load_firewall(const struct lab_context *lab, struct error *err)
{
	static const char rules[] = LAB_STATE "/firewall.nft";
	cleanup_free char *nft = find_program("nft");
	if (!nft)
		return fail(err, "the profile has a firewall, and nft is not installed (Debian's nftables)");
	cleanup_strings struct strings argv = { 0 };
	strings_add_all(&argv, nft, "-f", rules, NULL);
	if (write_file(AT_FDCWD, rules, lab->spec.firewall, strlen(lab->spec.firewall), 0600, err) < 0 ||
	    child_check(&(struct launch){ .argv = argv.items }, deadline_in_ms(lab->spec.runtime.timeout_ms), NULL,
	                err) < 0)
		return fail_context(err, "load the profile's firewall");
	return 0;
}

static int build(struct lab_context *lab, struct error *err)
{
	if (getpid() != 1)
		return fail(err, "not in a pid namespace of its own");
	if (unshare(CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC | CLONE_NEWUTS | CLONE_NEWCGROUP) < 0)
		return fail_errno(err, "make its namespaces");
	if (sethostname("escprobe-lab", strlen("escprobe-lab")) < 0)
		return fail_errno(err, "name it");
	if (lab_build_root(lab, err) < 0 || (lab->spec.cgroups && cgroups_mount(err) < 0) || furnish(lab, err) < 0 ||
	    syslog_open(&lab->syslog, err) < 0 || network_build(&lab->network, lab->spec.machine_network, err) < 0)
		return -1;
	lab->swap_accounting = access("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes", F_OK) == 0 ||
	                       access("/sys/fs/cgroup/memory.swap.max", F_OK) == 0;
	return lab->spec.firewall ? load_firewall(lab, err) : 0;
}

/* The lab's PID 1 reaps orphans, reads the system log, and ends the lab by exiting when the worker or the harness has
 * gone. */
static _Noreturn void be_init(pid_t worker, int deaths, struct syslog *log)
{
	struct pollfd fds[2 + SYSLOG_SOCKETS] = { { .fd = LAB_SOCKET, .events = POLLRDHUP },
		                                  { .fd = deaths, .events = POLLIN } };
	for (size_t i = 0; i < SYSLOG_SOCKETS; i++)
		fds[2 + i] = (struct pollfd){ .fd = log->sockets[i], .events = POLLIN };
	while (poll(fds, countof(fds), -1) >= 0 && !fds[0].revents) {
		struct signalfd_siginfo death;
		syslog_drain(log);
		if (fds[1].revents && read(deaths, &death, sizeof death) < 0)
			break;
		for (pid_t ended; (ended = waitpid(-1, NULL, WNOHANG)) > 0;)
			if (ended == worker)
				_exit(0);
	}
	_exit(0);
}

/* Returns in the worker. */
static int leave_init_behind(struct lab_context *lab, struct error *err)
{
	sigset_t children;
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	cleanup_fd int deaths = signalfd(-1, &children, SFD_CLOEXEC);
	pid_t worker = deaths < 0 ? -1 : fork();
	if (worker < 0)
		return fail_errno(err, "start its worker");
	if (worker > 0)
		be_init(worker, deaths, &lab->syslog);
	sigprocmask(SIG_UNBLOCK, &children, NULL);
	return 0;
}

cJSON *lab_perform(struct lab_context *lab, const cJSON *frame, struct error *err)
{
	for (size_t i = 0; i < lab_tasks_count(); i++)
		if (same(lab_tasks[i]->name, json_string(frame, "task")))
			return lab_tasks[i]->perform(lab, json_get(frame, "request"), err);
	fail(err, "the lab does not know that task");
	return NULL;
}

int lab_do_tasks(struct lab_context *lab, int in, int out, struct error *err)
{
	const struct runner *runner = runner_of(&lab->spec.runtime);
	while (!lab->spent) {
		cleanup_json cJSON *frame = frame_receive(in, INT64_MAX, err);
		if (!frame)
			return err->code == EPIPE ? 0 : -1;
		cJSON *result = (runner->perform ?: lab_perform)(lab, frame, err);
		if (!result)
			return -1;
		lab->spent |= lab->spec.runtime.spends_lab;
		cleanup_json cJSON *reply = cJSON_CreateObject();
		json_set(reply, "result", result);
		json_set(reply, "spent", cJSON_CreateBool(lab->spent));
		if (frame_send(out, reply, err) < 0)
			return -1;
	}
	return 0;
}

static int live(struct lab_context *lab, struct error *err)
{
	cleanup_json cJSON *spec = frame_receive(LAB_SOCKET, deadline_in_ms(60000), err);
	if (!spec || lab_spec_from_json(&lab->spec, spec, err) < 0 || random_hex(lab->canary, NONCE_LENGTH, err) < 0)
		return fail_context(err, "build the lab");
	if (lab->spec.observer != NONE)
		lab->spec.observer = fcntl(LAB_OBSERVER, F_SETFD, FD_CLOEXEC) == 0 ? LAB_OBSERVER : NONE;
	const struct runner *runner = runner_of(&lab->spec.runtime);
	if (!runner)
		return fail(err, "the lab does not know that runtime");
	if (!lab->spec.runtime.outside_lab && (build(lab, err) < 0 || leave_init_behind(lab, err) < 0))
		return fail_context(err, "build the lab");
	int status = runner->open ? runner->open(lab, err) : 0;
	if (status == 0)
		status = lab_do_tasks(lab, LAB_SOCKET, LAB_SOCKET, err);
	if (runner->close)
		runner->close(lab);
	return status;
}

int lab_serve(struct error *err)
{
	struct stat socket;
	if (fstat(LAB_SOCKET, &socket) < 0 || !S_ISSOCK(socket.st_mode) || fcntl(LAB_SOCKET, F_SETFD, FD_CLOEXEC) < 0)
		return fail(err, "`escprobe lab` is how escprobe starts its lab, and does nothing by hand");
	static struct lab_context lab;
	prctl(PR_SET_NAME, "escprobe-lab");
	umask(022);
	if (live(&lab, err) < 0) {
		cleanup_json cJSON *reply = cJSON_CreateObject();
		json_set_string(reply, "failure", err->message);
		frame_send(LAB_SOCKET, reply, err);
	}
	return 0;
}
