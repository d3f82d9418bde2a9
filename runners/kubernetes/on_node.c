/* The observer's end: a runner whose sandboxes the worker makes, and which reads their cgroups on the node. */
#include "base/deadline.h"
#include "base/file.h"
#include "runners/kubernetes/observer.h"
#include "runners/kubernetes/pod_cgroup.h"
#include "runners/kubernetes/selectors.h"
#include "runners/runner.h"

#include <sched.h>
#include <string.h>
#include <sys/wait.h>

struct observed {
	struct pod_cgroup cgroup;
	pid_t pump; /* while it lives, it alone uses the link */
};

/* 1 once the worker has removed the pod, or -1 if it could not. */
static int deliver(const cJSON *frame, int *output, int errors)
{
	const char *out = json_string(frame, "output"), *said = json_string(frame, "errors");
	struct error unread;
	if (out)
		write_all(*output, out, strlen(out), &unread);
	if (said)
		write_all(errors, said, strlen(said), &unread);
	if (json_get(frame, "ended"))
		close_slot(output);
	return !frame || string_at(frame, "stopped.failure") ? -1 : json_get(frame, "stopped") != NULL;
}

/* Moves the agent's streams between their pipes and the link. The end of its input stops the pod. */
static _Noreturn void be_pump(int input, int output, int errors)
{
	struct error err;
	int status = fcntl(errors, F_SETFL, O_NONBLOCK);
	while (status == 0) {
		struct pollfd fds[] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .fd = input, .events = POLLIN } };
		poll_until(fds, countof(fds), INT64_MAX);
		if (fds[1].revents) {
			status = send_stream(STDOUT_FILENO, "input", &input, &err);
			if (status == 0 && input < 0)
				status = send_member(STDOUT_FILENO, "stop", cJSON_CreateTrue(), &err);
			continue;
		}
		cleanup_json cJSON *frame = frame_receive(STDIN_FILENO, INT64_MAX, &err);
		status = deliver(frame, &output, errors);
	}
	_exit(status < 0);
}

static int start_pump(struct sandbox *sandbox, struct observed *observed, struct error *err)
{
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	bool piped = pipe(in) == 0 && pipe(out) == 0 && pipe(errors) == 0;
	cleanup_fd int input = in[0], output = out[1], said = errors[1];
	sandbox->to_agent = in[1];
	sandbox->from_agent = out[0];
	sandbox->errors = errors[0];
	if (!piped || (observed->pump = fork()) < 0)
		return fail_errno(err, "relay the agent's streams");
	if (observed->pump > 0)
		return 0;
	close(in[1]);
	close(out[0]);
	close(errors[0]);
	be_pump(input, output, said);
}

static int start(struct sandbox *sandbox, struct error *err)
{
	struct observed *observed = sandbox->state = xalloc(sizeof *observed);
	cJSON *wishes = cJSON_CreateObject();
	json_set_integer(wishes, "memory_bytes", sandbox->profile->memory_bytes);
	json_set_integer(wishes, "uid", sandbox->profile->uid);
	json_set_integer(wishes, "millicores", (int64_t)(sandbox->profile->cpus * 1000 + 0.5));
	cleanup_json cJSON *frame = NULL;
	if (send_member(STDOUT_FILENO, "start", wishes, err) < 0 ||
	    !(frame = frame_receive(STDIN_FILENO, INT64_MAX, err)) || start_pump(sandbox, observed, err) < 0)
		return -1;
	cJSON *started = json_get(frame, "started");
	cJSON_Delete(sandbox->facts);
	sandbox->facts = cJSON_DetachItemFromObjectCaseSensitive(started, "facts") ?: cJSON_CreateObject();
	json_to_strings(json_get(started, "warnings"), &sandbox->warnings);
	if (json_string(started, "failure")) {
		fail(err, "%s", json_string(started, "failure"));
		err->code = (int)json_integer(started, "code", 0);
		return -1;
	}
	if (pod_cgroup_find(&observed->cgroup, string_at(sandbox->facts, "pod.metadata.uid"),
	                    json_string(sandbox->facts, "container"), err) < 0)
		return -1;
	sandbox->host_pid = observed->cgroup.member;
	json_set(sandbox->facts, "all_limits_read", cJSON_CreateBool(pod_cgroup_whole(&observed->cgroup)));
	return 0;
}

static void amend_reading(struct sandbox *sandbox, enum storm storm, struct cgroup_reading *reading)
{
	const struct observed *observed = sandbox->state;
	pod_cgroup_read(&observed->cgroup, storm, reading);
}

static int stop(struct sandbox *sandbox, struct error *err)
{
	cleanup_free struct observed *observed = steal(&sandbox->state);
	int status = 1;
	close_slot(&sandbox->from_agent);
	if (observed && observed->pump > 0)
		TEMP_FAILURE_RETRY(waitpid(observed->pump, &status, 0));
	if (observed)
		pod_cgroup_free(&observed->cgroup);
	return status ? fail(err, "its pod was not deleted; escprobe keeps trying for ten minutes") : 0;
}

static const struct runner node_runner = {
	.kind = OBSERVER_KIND, .start = start, .amend_reading = amend_reading, .stop = stop
};
RUNNER(node_runner);

/* The node's /proc and /sys/fs/cgroup, and cgroups by the names that they have there. */
static int enter_node(struct error *err)
{
	cleanup_fd int cgroups = open("/proc/1/ns/cgroup", O_RDONLY | O_CLOEXEC);
	cleanup_fd int mounts = open("/proc/1/ns/mnt", O_RDONLY | O_CLOEXEC);
	if (cgroups < 0 || mounts < 0 || setns(cgroups, CLONE_NEWCGROUP) < 0 || setns(mounts, CLONE_NEWNS) < 0)
		return fail_errno(err, "enter the node's namespaces");
	return 0;
}

static int serve(struct lab_context *lab, struct error *err)
{
	cleanup_json cJSON *hello = frame_receive(STDIN_FILENO, INT64_MAX, err);
	if (!hello || lab_spec_from_json(&lab->spec, json_get(hello, "spec"), err) < 0 ||
	    random_hex(lab->canary, NONCE_LENGTH, err) < 0)
		return -1;
	if (!same(json_string(hello, "version"), ESCPROBE_VERSION) ||
	    !same(lab->spec.runtime.facts.kind, OBSERVER_KIND))
		return fail(err, "the image is of escprobe " ESCPROBE_VERSION "; write it again with `escprobe image`");
	lab->spec.runtime.outside_lab = true;
	/* A node sees a pod's processes, or the monitor that runs them; if neither, something is wrong. */
	lab->spec.runtime.may_be_remote = false;
	if (enter_node(err) < 0 || send_member(STDOUT_FILENO, "ready", cJSON_CreateTrue(), err) < 0)
		return -1;
	return lab_do_tasks(lab, STDIN_FILENO, STDOUT_FILENO, err);
}

int observer_serve(struct error *err)
{
	static struct lab_context lab;
	if (isatty(STDIN_FILENO) || isatty(STDOUT_FILENO))
		return fail(err,
		            "`escprobe observer` is what --observe-nodes runs on a node, and does nothing by hand");
	if (serve(&lab, err) < 0)
		return send_member(STDOUT_FILENO, "failure", cJSON_CreateString(err->message), err);
	return 0;
}
