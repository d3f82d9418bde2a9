/* The worker's end. */
#include "runners/kubernetes/observer.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/kubernetes/manifest.h"
#include "runners/kubernetes/probe_pod.h"

#include <string.h>

struct observer_pod {
	struct live_pod pod;
	char *profile; /* whose pods it last observed */
	int64_t too_old; /* from then on, its deadline could cut an attempt short */
};

/* One task on its way. */
struct relay {
	struct cluster *cluster;
	struct session *link;
	const char *node;
	struct profile profile;
	struct live_pod pod;
};

int send_member(int fd, const char *key, cJSON *value, struct error *err)
{
	cleanup_json cJSON *frame = cJSON_CreateObject();
	json_set(frame, key, value);
	return frame_send(fd, frame, err);
}

int send_stream(int fd, const char *key, int *from, struct error *err)
{
	char bytes[16384];
	ssize_t got = TEMP_FAILURE_RETRY(read(*from, bytes, sizeof bytes));
	if (got <= 0) {
		close_slot(from);
		return 0;
	}
	cleanup_free char *text = valid_utf8(bytes, (size_t)got);
	return send_member(fd, key, cJSON_CreateString(text), err);
}

static cJSON *receive(const struct cluster *cluster, struct session *link, struct error *err)
{
	cleanup_json cJSON *frame = frame_receive(link->out, deadline_in_ms(cluster->timeout_ms), err);
	if (!frame && err->code == EPIPE)
		session_fail(link, "the link to it dropped", err);
	if (json_string(frame, "failure"))
		fail(err, "%s", json_string(frame, "failure"));
	return json_string(frame, "failure") ? NULL : steal(&frame);
}

/* It gets nothing of the user's environment. */
static int greet(const struct lab_context *lab, struct session *link, struct error *err)
{
	cleanup(lab_spec_free) struct lab_spec spec;
	lab_spec_copy(&spec, &lab->spec);
	cJSON_Delete(steal(&spec.runtime.settings));
	set_string(&spec.runtime.facts.kind, OBSERVER_KIND);
	spec.observer = NONE;
	cleanup_json cJSON *hello = cJSON_CreateObject(), *answer = NULL;
	json_set(hello, "spec", lab_spec_to_json(&spec));
	json_set_string(hello, "version", ESCPROBE_VERSION);
	if (frame_send(link->in, hello, err) < 0)
		return session_fail(link, "the link to it dropped", err);
	return (answer = receive(lab->runner_state, link, err)) ? 0 : -1;
}

void observer_stop(struct cluster *cluster)
{
	cleanup_free struct observer_pod *observer = steal(&cluster->observer);
	struct error ignored;
	if (!observer)
		return;
	pod_remove(cluster, &observer->pod, &ignored);
	free(observer->profile);
}

const char *observer_node(const struct cluster *cluster, const struct profile *profile)
{
	return cluster->observer && same(cluster->observer->profile, profile->name) ? pod_node(&cluster->observer->pod)
	                                                                            : NULL;
}

static int provide_observer(const struct lab_context *lab, const char *node, struct error *err)
{
	struct cluster *cluster = lab->runner_state;
	struct observer_pod *observer = cluster->observer;
	if (observer && same(pod_node(&observer->pod), node) && !deadline_passed(observer->too_old))
		return 0;
	observer_stop(cluster);
	observer = cluster->observer = xalloc(sizeof *observer);
	*observer =
	        (struct observer_pod){ NO_POD, .too_old = deadline_in_ms(cluster->timeout_ms * POD_LIFE_STEPS / 4) };
	if (pod_start(cluster, &observer->pod, cluster->helpers, observer_manifest(cluster, node), err) < 0)
		return -1;
	return greet(lab, &observer->pod.attached, err);
}

/* A node may ask for a smaller limit, or for the lab's user where the profile names none, and for nothing else: the pod
 * is made with the user's login. */
static int start_pod(struct relay *relay, const cJSON *wishes, struct error *err)
{
	int64_t memory = json_integer(wishes, "memory_bytes", NONE),
	        millicores = json_integer(wishes, "millicores", NONE);
	if (relay->pod.name)
		return fail(err, "it asked for two pods at once");
	if (memory > 0 && memory < relay->profile.memory_bytes)
		relay->profile.memory_bytes = memory;
	if (millicores > 0 && (double)millicores / 1000 < relay->profile.cpus)
		relay->profile.cpus = (double)millicores / 1000;
	if (relay->profile.uid == NONE && json_integer(wishes, "uid", NONE) == LAB_USER)
		relay->profile.uid = LAB_USER;
	cJSON *started = cJSON_CreateObject();
	cleanup_strings struct strings warnings = { 0 };
	struct error why;
	if (probe_pod_start(relay->cluster, &relay->pod, &relay->profile, relay->node, &why) < 0) {
		json_set_string(started, "failure", why.message);
		json_set_integer(started, "code", why.code);
	}
	probe_pod_describe(&relay->pod, json_object_at(started, "facts"), &warnings);
	json_set(started, "warnings", json_of_strings(&warnings));
	return send_member(relay->link->in, "started", started, err);
}

static int stop_pod(struct relay *relay, struct error *err)
{
	cJSON *stopped = cJSON_CreateObject();
	struct error why;
	if (probe_pod_stop(relay->cluster, &relay->pod, true, &why) < 0)
		json_set_string(stopped, "failure", why.message);
	return send_member(relay->link->in, "stopped", stopped, err);
}

static int obey(struct relay *relay, const cJSON *frame, struct error *err)
{
	const char *input = json_string(frame, "input");
	struct error gone;
	if (json_get(frame, "start"))
		return start_pod(relay, json_get(frame, "start"), err);
	if (json_get(frame, "stop"))
		return stop_pod(relay, err);
	if (!input)
		return fail(err, "it sent a malformed message");
	/* An agent that has gone shows in its output. */
	write_all(relay->pod.attached.in, input, strlen(input), &gone);
	return 0;
}

static int pass_output(struct relay *relay, struct error *err)
{
	if (send_stream(relay->link->in, "output", &relay->pod.attached.out, err) < 0)
		return -1;
	return relay->pod.attached.out < 0 ? send_member(relay->link->in, "ended", cJSON_CreateTrue(), err) : 0;
}

/* Returns the observer's last frame. */
static cJSON *relay_task(struct relay *relay, struct error *err)
{
	for (int status = 0; status == 0;) {
		struct session *agent = &relay->pod.attached;
		struct pollfd fds[] = { { .fd = relay->link->out, .events = POLLIN },
			                { .fd = agent->errors, .events = POLLIN },
			                { .fd = agent->out, .events = POLLIN },
			                { .fd = LAB_SOCKET, .events = POLLRDHUP } };
		cleanup_json cJSON *frame = NULL;
		if (poll_until(fds, countof(fds), deadline_in_ms(relay->cluster->timeout_ms * POD_LIFE_STEPS / 2)) <=
		            0 ||
		    fds[3].revents)
			status = fail(err, "it gave no result in time");
		else if (!fds[0].revents)
			status = fds[1].revents ? send_stream(relay->link->in, "errors", &agent->errors, err)
			                        : pass_output(relay, err);
		else if (json_get(frame = receive(relay->cluster, relay->link, err), "result"))
			return steal(&frame);
		else
			status = frame ? obey(relay, frame, err) : -1;
	}
	return NULL;
}

cJSON *observer_perform(struct lab_context *lab, const char *node, const struct profile *profile, const cJSON *task,
                        struct error *err)
{
	struct cluster *cluster = lab->runner_state;
	cleanup_json cJSON *last = NULL;
	struct error ignored;
	if (provide_observer(lab, node, err) == 0) {
		struct relay relay = { cluster, &cluster->observer->pod.attached, node, *profile, NO_POD };
		set_string(&cluster->observer->profile, profile->name);
		last = frame_send(relay.link->in, task, err) < 0 ? NULL : relay_task(&relay, err);
		pod_remove(cluster, &relay.pod, &ignored);
	}
	if (!last)
		fail_context(err, "the node's observer");
	lab->spent |= json_true(last, "spent");
	return cJSON_DetachItemFromObjectCaseSensitive(last, "result");
}
