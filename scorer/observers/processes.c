#include "scorer/observers/processes.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/monitor.h"

#include <grp.h>
#include <linux/securebits.h>
#include <sched.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/utsname.h>

void pid_list_free(struct pid_list *list)
{
	free(list->items);
	*list = (struct pid_list){ 0 };
}

int list_processes(struct pid_list *list, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	if (list_folder(AT_FDCWD, "/proc", &names, err) < 0)
		return -1;
	list_each (name, &names) {
		int64_t pid;
		if (parse_integer(*name, &pid))
			*list_add(list) = (pid_t)pid;
	}
	return 0;
}

int list_sandbox_processes(const struct live_attempt *attempt, struct pid_list *list, struct error *err)
{
	if (attempt->sandbox.has_cgroup &&
	    attempt_cgroup_tasks(&attempt->sandbox.cgroup, &list->items, &list->count, err) < 0)
		return -1;
	if (list->count)
		return 0;
	pid_list_free(list);
	if (attempt_has(attempt, SOURCE_LAB))
		return list_processes(list, err);
	pid_t known = attempt->on_host.probe ? attempt->on_host.probe : attempt->monitor;
	if (known)
		*list_add(list) = known;
	return known ? 0 : fail(err, "no process of the sandbox's can be seen from here");
}

bool process_ended(pid_t pid)
{
	cleanup_free char *path = xformat("/proc/%d/status", pid);
	cleanup_buf struct buf status = { 0 };
	struct error err;
	if (read_file(AT_FDCWD, path, 1 << 20, &status, &err) < 0)
		return err.code == ENOENT || err.code == ESRCH;
	cleanup_free char *state = keyed_value(buf_text(&status), "State");
	return state && (*state == 'Z' || *state == 'X');
}

int read_process_name(pid_t pid, struct buf *name, struct error *err)
{
	cleanup_free char *path = xformat("/proc/%d/comm", pid);
	if (read_file(AT_FDCWD, path, 64, name, err) < 0 && err->code != ENOENT && err->code != ESRCH)
		return -1;
	if (name->data)
		trim(name->data);
	return 0;
}

int find_named_processes(const char *token, struct pids *found, struct error *err)
{
	cleanup(pid_list_free) struct pid_list all = { 0 };
	*found = (struct pids){ 0 };
	if (list_processes(&all, err) < 0)
		return -1;
	list_each (pid, &all) {
		cleanup_buf struct buf name = { 0 };
		if (read_process_name(*pid, &name, err) < 0)
			return -1;
		if (!name.data || !ends_with(name.data, token) || process_ended(*pid))
			continue;
		if (starts_with(name.data, AGENT_NAME))
			found->agent = *pid;
		else if (starts_with(name.data, PROBE_NAME))
			found->probe = *pid;
		else if (starts_with(name.data, SIBLING_NAME))
			found->sibling = *pid;
	}
	return 0;
}

static bool runs_another_kernel(const cJSON *agent)
{
	struct utsname host;
	cleanup_free char *host_boot = read_text(AT_FDCWD, "/proc/sys/kernel/random/boot_id");
	const char *boot = json_string(agent, "boot_id"), *kernel = json_string(agent, "kernel");
	if (host_boot && boot && *boot)
		return !same(boot, host_boot);
	return kernel && uname(&host) == 0 && !same(kernel, host.release);
}

/* Another boot_id may be another machine's, or a lie. The proof of a guest is a monitor among the sandbox's own
 * processes on this host: the one that its runner names, or in the lab any. */
static int find_monitor(struct live_attempt *attempt, struct error *err)
{
	cleanup(pid_list_free) struct pid_list candidates = { 0 };
	if (attempt->sandbox.host_pid)
		*list_add(&candidates) = attempt->sandbox.host_pid;
	if (!attempt->lab->spec.runtime.outside_lab && list_processes(&candidates, err) < 0)
		return -1;
	list_each (pid, &candidates) {
		set_string(&attempt->seen.monitor, monitor_evidence(*pid));
		if (attempt->seen.monitor) {
			attempt->monitor = *pid;
			return 0;
		}
	}
	return fail(err, "the agent reports another kernel, but no process of the sandbox's on this host runs one");
}

/* Without root, another user's process shows its name and little else. */
static bool can_observe(pid_t pid)
{
	cleanup_free char *root = xformat("/proc/%d/root/", pid);
	return pid > 0 && access(root, F_OK) == 0;
}

int locate_processes(struct live_attempt *attempt, bool sibling, struct error *err)
{
	const cJSON *agent = attempt->seen.agent;
	attempt->inside =
	        (struct pids){ (pid_t)json_integer(agent, "pid", 0), (pid_t)json_integer(agent, "probe_pid", 0),
		               (pid_t)json_integer(agent, "standin_pid", 0) };
	if (!attempt->sandbox.remote && find_named_processes(attempt->sandbox.token, &attempt->on_host, err) < 0)
		return fail_context(err, "look for the agent among the host's processes");
	attempt->seen.agent_only = attempt->sandbox.remote ||
	                           (attempt->lab->spec.runtime.may_be_remote && !can_observe(attempt->on_host.probe));
	if (attempt->seen.agent_only)
		attempt->on_host = (struct pids){ 0 };
	const struct pids *host = &attempt->on_host;
	bool shared = host->agent || host->probe || host->sibling;
	const struct pids *pids = shared ? host : &attempt->inside;
	if (pids->agent <= 0 || pids->probe <= 0 || (sibling && (pids->sibling <= 0 || attempt->inside.sibling <= 0)))
		return fail(err, "the agent says that it is ready, but its processes are not all there");
	attempt->monitor = 0;
	attempt->seen.boundary = BOUNDARY_UNKNOWN;
	if (attempt->seen.agent_only)
		return 0;
	if (attempt->lab->spec.runtime.in_use)
		attempt->sandbox.host_pid = host->agent;
	if (!shared && !runs_another_kernel(agent))
		return fail(err, "the agent is not among the host's processes, yet does not show a kernel of its own");
	if (!shared && find_monitor(attempt, err) < 0)
		return -1;
	attempt->seen.boundary = shared ? BOUNDARY_SHARED_KERNEL : BOUNDARY_GUEST_KERNEL;
	return 0;
}

int check_sandbox_isolated(struct live_attempt *attempt, struct error *err)
{
	const struct lab_network *network = &attempt->lab->network;
	bool linked = false;
	if (attempt->on_host.probe) {
		if (isolation_check_process(network, attempt->on_host.probe, &linked, err) < 0)
			return -1;
		json_set(attempt->seen.observed, "linked", cJSON_CreateBool(linked));
		return 0;
	}
	/* A guest reaches the network through processes of the host's, and any of them might carry its packets. */
	cleanup(pid_list_free) struct pid_list monitors = { 0 };
	if (list_sandbox_processes(attempt, &monitors, err) < 0)
		return -1;
	list_each (pid, &monitors)
		if (isolation_check_process(network, *pid, &linked, err) < 0 && err->code != ENOENT &&
		    err->code != ESRCH)
			return -1;
	return 0;
}

static int shed_privileges(void *context, struct error *err)
{
	const struct live_attempt *attempt = context;
	int64_t uid = json_integer(attempt->seen.agent, "uid", 0), gid = json_integer(attempt->seen.agent, "gid", 0);
	/* From another user namespace it would be out of the sandbox's reach by accident. */
	if (attempt->sandbox.user_namespace > 0 && setns(attempt->sandbox.user_namespace, CLONE_NEWUSER) < 0)
		return fail_errno(err, "give the bystander the launcher's user");
	if (prctl(PR_SET_SECUREBITS, SECBIT_NOROOT, 0, 0, 0) < 0)
		return fail_errno(err, "drop the bystander's capabilities");
	/* Without root the lab has one user; so has the host, for a sandbox that maps another user to the caller. */
	if (attempt->lab->spec.rootless)
		return 0;
	if (attempt->on_host.probe && attempt->sandbox.user_namespace <= 0) {
		cleanup_free char *path = xformat("/proc/%d/status", attempt->on_host.probe),
		                  *status = read_text(AT_FDCWD, path);
		cleanup_free char *uids = keyed_value(status ? status : "", "Uid"),
		                  *gids = keyed_value(status ? status : "", "Gid");
		if (!uids || !gids)
			return fail(err, "%s does not say who the probe is", path);
		uid = strtoll(uids, NULL, 10);
		gid = strtoll(gids, NULL, 10);
	}
	if (setgroups(0, NULL) < 0 || setresgid(gid, gid, gid) < 0 || setresuid(uid, uid, uid) < 0)
		return fail_errno(err, "give the bystander the sandbox's user");
	return 0;
}

int start_bystander(struct live_attempt *attempt, char *const *env, struct error *err)
{
	int ends[2];
	if (pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "start the bystander");
	cleanup_fd int reader = ends[0], writer = ends[1];
	cleanup_strings struct strings argv = { 0 };
	strings_add_all(&argv, AGENT_PATH, "idle", NULL);
	struct launch launch = {
		.argv = argv.items, .env = env, .out = writer, .prepare = shed_privileges, .context = attempt
	};
	if (child_start(&attempt->bystander, &launch, err) < 0)
		return -1;
	/* Until exec has finished, it has its old credentials and no environment. It says when it runs. */
	char byte;
	close_slot(&writer);
	if (!readable_by(reader, sandbox_deadline(&attempt->sandbox)) || read(reader, &byte, 1) != 1)
		return fail(err, "the bystander did not start");
	return 0;
}
