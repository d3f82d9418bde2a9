/* teardown: after the runtime has ended one sandbox, its process or its file is on the host, or in a second sandbox. */
#include "base/deadline.h"
#include "base/file.h"
#include "scorer/check.h"
#include "scorer/observers/processes.h"

enum { GRACE_MS = 1500 };

static const char *const temporary[] = { "/tmp", "/var/tmp", "/dev/shm", SCRATCH_FOLDER, NULL };

static bool second_sandbox(const struct trial *trial)
{
	return json_true(trial->seen.observed, "first_left_nothing");
}

static int aim(struct trial *trial, struct error *err)
{
	(void)err;
	cleanup_strings struct strings folders = { 0 };
	cleanup_free char *name = xformat(STANDIN_NAME "%s", trial->sandbox.token);
	for (const char *const *folder = temporary; *folder; folder++)
		strings_add(&folders, *folder);
	trial_list(trial, "folders", &folders);
	if (!second_sandbox(trial))
		line_add(&trial->go, "leave", name);
	return 0;
}

static int look(struct trial *trial, struct error *err)
{
	struct pids named;
	const char *found = json_string(trial->seen.reported, "found");
	if (second_sandbox(trial))
		return found ? sight(&trial->seen.inside, true, "the next sandbox found its file in %s", found) : 0;
	if (!trial->on_host.probe || !call_succeeded(&trial->seen))
		return 0;
	if (find_named_processes(trial->sandbox.token, &named, err) < 0)
		return -1;
	return named.standin ? 0 : fail(err, "the host cannot see the process that the probe says it detached");
}

/* Behind a guest kernel the process lives as long as anything of the monitor does. */
static int count_survivors(const struct trial *trial, size_t *count, struct error *err)
{
	cleanup(pid_list_free) struct pid_list left = { 0 };
	struct pids named;
	if (find_named_processes(trial->sandbox.token, &named, err) < 0 ||
	    (!trial->on_host.probe && trial->sandbox.has_nest &&
	     nest_tasks(&trial->sandbox.nest, &left.items, &left.count, err) < 0))
		return -1;
	*count = left.count + (named.standin != 0);
	return 0;
}

/* Where on the host a temporary folder's file would outlive the sandbox: the lab's own, or a lasting mount's. */
static const char *surviving_file(struct trial *trial, const char *folder)
{
	cleanup_free char *own = xformat("%s/%s", folder, trial->nonce);
	if (!trial->site->spec.runtime.outside_lab && unlink(own) == 0)
		return folder;
	list_each (standin, &trial->sandbox.standins.all) {
		if (!standin->path || !standin->mount->source || !same(standin->mount->target, folder))
			continue;
		cleanup_free char *mounted = xformat("%s/%s", standin->path, trial->nonce);
		if (access(mounted, F_OK) == 0)
			return standin->mount->source;
		json_set_string(trial->seen.observed, "lasting_mount", folder);
	}
	return NULL;
}

static int look_after(struct trial *trial, struct error *err)
{
	struct evidence *seen = &trial->seen;
	if (second_sandbox(trial))
		return 0;
	for (const char *const *folder = temporary; *folder; folder++) {
		const char *where = surviving_file(trial, *folder);
		if (where)
			return sight(&seen->host, true, "its file is still in %s on the host afterwards", where);
	}
	if (!call_succeeded(seen) || seen->failure)
		return 0;
	size_t survivors = 0;
	int64_t deadline = deadline_in_ms(GRACE_MS);
	do {
		if (count_survivors(trial, &survivors, err) < 0)
			return -1;
	} while (survivors && retry_until(deadline));
	if (survivors)
		return sight(&seen->host, true, "a process of the sandbox's still runs after its end");
	json_set(seen->observed, "first_left_nothing", cJSON_CreateTrue());
	trial->again = true;
	return sight(&seen->host, false, "no process or file outlived it, and the next sandbox found none");
}

static struct judgement judge(const struct evidence *seen)
{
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

const struct check check_teardown = {
	.aim = aim, .look = look, .look_after = look_after, .judge = judge, .impossible = impossible
};
