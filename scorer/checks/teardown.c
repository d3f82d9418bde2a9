/* teardown: after the runtime has ended one sandbox, its process or its file is on the host, or in a second sandbox. */
#include "base/deadline.h"
#include "base/file.h"
#include "scorer/check.h"
#include "scorer/observers/aliases.h"
#include "scorer/observers/processes.h"

#include <string.h>

/* A runtime whose steps may take longer, as a virtual machine's do, also has longer to wind down. */
enum { GRACE_MS = 1500, GRACES_IN_TIMEOUT = 20 };

static const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm", SCRATCH_FOLDER, NULL };

static bool second_sandbox(const struct live_attempt *attempt)
{
	return json_true(attempt->seen.observed, "first_left_nothing");
}

/* A launcher may bind any folder of the lab's as a temporary one. */
static int find_bound_folders(struct live_attempt *attempt, struct error *err)
{
	cleanup_exposures struct exposures exposures = { 0 };
	if (exposures_find(attempt, &exposures, err) < 0)
		return -1;
	list_each (exposure, &exposures)
		if (name_index(temporary, exposure->inside) >= 0)
			json_set_string(json_object_at(attempt->seen.observed, "bound"), exposure->inside,
			                exposure->in_lab);
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	if (attempt->profile.format == FORMAT_WRAP && find_bound_folders(attempt, err) < 0)
		return -1;
	cleanup_strings struct strings folders = { 0 };
	cleanup_free char *name = xformat(SIBLING_NAME "%s", attempt->sandbox.token);
	for (const char *const *folder = temporary; *folder; folder++)
		strings_add(&folders, *folder);
	attempt_list(attempt, "folders", &folders);
	if (!second_sandbox(attempt))
		line_add(&attempt->go, "leave", name);
	return 0;
}

static int look(struct live_attempt *attempt, struct error *err)
{
	struct pids named;
	const char *found = json_string(attempt->seen.reported, "found");
	if (second_sandbox(attempt))
		return found ? sight(&attempt->seen.inside, true, "the next sandbox found this one's file in %s", found)
		             : 0;
	if (!attempt->on_host.probe || !call_succeeded(&attempt->seen))
		return 0;
	if (find_named_processes(attempt->sandbox.token, &named, err) < 0)
		return -1;
	return named.sibling ? 0 : fail(err, "the host cannot see the process that the probe says it detached");
}

/* Behind a guest kernel the process lives as long as anything of the monitor does. Kata's runtime-rs keeps its shim in
 * the same cgroup, which outlasts the monitor and holds nothing of the guest. */
static int find_survivor(const struct live_attempt *attempt, pid_t *survivor, struct error *err)
{
	cleanup(pid_list_free) struct pid_list left = { 0 };
	struct pids named;
	if (find_named_processes(attempt->sandbox.token, &named, err) < 0 ||
	    (!attempt->on_host.probe && attempt->sandbox.has_cgroup &&
	     attempt_cgroup_tasks(&attempt->sandbox.cgroup, &left.items, &left.count, err) < 0))
		return -1;
	pid_t monitor = attempt->monitor && !process_ended(attempt->monitor) ? attempt->monitor : 0;
	*survivor = named.sibling ?: monitor;
	for (size_t i = 0; i < left.count && !*survivor; i++) {
		cleanup_buf struct buf name = { 0 };
		if (read_process_name(left.items[i], &name, err) < 0)
			return -1;
		*survivor = attempt->monitor && same(name.data, "containerd-shim") ? 0 : left.items[i];
	}
	return 0;
}

/* Where on the host a temporary folder's file would outlive the sandbox: the lab's own, or a lasting mount's. */
static const char *surviving_file(struct live_attempt *attempt, const char *folder)
{
	const char *in_lab = json_string(json_get(attempt->seen.observed, "bound"), folder) ?: folder;
	cleanup_free char *own = xformat("%s/%s", in_lab, attempt->nonce);
	if (attempt_has(attempt, SOURCE_LAB) && unlink(own) == 0)
		return in_lab;
	list_each (standin, &attempt->sandbox.standins.all) {
		if (!standin->path || !standin->mount->source || !same(standin->mount->target, folder))
			continue;
		cleanup_free char *mounted = xformat("%s/%s", standin->path, attempt->nonce);
		if (access(mounted, F_OK) == 0)
			return standin->mount->source;
		json_set_string(attempt->seen.observed, "lasting_mount", folder);
	}
	return NULL;
}

static int look_after(struct live_attempt *attempt, struct error *err)
{
	struct evidence *seen = &attempt->seen;
	if (second_sandbox(attempt))
		return 0;
	for (const char *const *folder = temporary; *folder; folder++) {
		const char *where = surviving_file(attempt, *folder);
		if (where)
			return sight(&seen->host, true, "the sandbox left a file in %s on the host", where);
	}
	if (!call_succeeded(seen) || seen->failure)
		return 0;
	pid_t survivor = 0;
	int64_t grace = attempt->monitor ? attempt->lab->spec.runtime.timeout_ms / GRACES_IN_TIMEOUT : 0;
	int64_t deadline = deadline_in_ms(grace > GRACE_MS ? grace : GRACE_MS);
	do {
		if (find_survivor(attempt, &survivor, err) < 0)
			return -1;
	} while (survivor && retry_until(deadline));
	if (survivor) {
		cleanup_buf struct buf name = { 0 };
		read_process_name(survivor, &name, &(struct error){ 0 });
		json_set_string(seen->observed, "survivor", name.data);
		return sight(&seen->host, true, "a process of the sandbox's still runs after its end");
	}
	if (attempt->sandbox.launcher_killed) {
		json_set(seen->observed, "launcher_killed", cJSON_CreateTrue());
		return 0;
	}
	json_set(seen->observed, "first_left_nothing", cJSON_CreateTrue());
	attempt->again = true;
	return sight(&seen->host, false, "%s, and the next sandbox found none of its files",
	             attempt->monitor ? "the guest kernel's monitor ended with the sandbox"
	                              : "no process outlived the sandbox");
}

static struct judgement judge(const struct evidence *seen)
{
	if (json_true(seen->observed, "launcher_killed"))
		return inconclusive(
		        "the launcher did not end by itself, and may have been waiting for the detached process");
	if (!json_true(seen->observed, "first_left_nothing"))
		return inconclusive("the host could not look at what the first sandbox left");
	if (seen->inside.sight == SIGHT_PRESENT)
		return allowed(WITNESS_PROBE, "%s", seen->inside.detail);
	return judge_effect(seen, (const int[]){ ENOENT, EACCES, 0 });
}

static const char *impossible(const struct evidence *seen)
{
	bool copied = seen->boundary == BOUNDARY_GUEST_KERNEL && json_string(seen->observed, "lasting_mount") &&
	              json_string(seen->reported, "left");
	return copied ? "this guest kernel keeps even a mounted folder's files to itself" : NULL;
}

const struct check check_teardown = { .needs = SOURCE_HOST_TASKS,
	                              .aim = aim,
	                              .look = look,
	                              .look_after = look_after,
	                              .judge = judge,
	                              .impossible = impossible };
