/* What a deployment's running services show: their health, their last words, and where they listen. */
#include "base/deadline.h"
#include "base/file.h"
#include "base/redact.h"
#include "runners/engine/services.h"
#include "runners/engine/stream.h"

#include "model/credentials.h"
#include <string.h>

enum { STEPS_TO_BE_HEALTHY = 2, SETTLE_MS = 3000, PAUSE_MS = 100, QUOTED = 400, MOST_PORTS = 64 };

char *service_words(const struct service *service, const struct buf *output)
{
	cleanup_strings struct strings values = { 0 }, lines = { 0 }, ignored = { 0 };
	list_each (assignment, &service->environment)
		strings_add(&values, strchr(*assignment, '=') + 1);
	strings_extend(&ignored, &service->entrypoint);
	strings_extend(&ignored, &service->command);
	redact_arguments(&ignored, &values);
	cleanup_free char *valid = valid_utf8(buf_text(output), output->length);
	cleanup_free char *unvalued = redact_values(valid, &values), *masked = redact_urls(unvalued);
	strings_split(&lines, masked, "\r\n");
	cleanup_free char *all = strings_join(&lines, "; ");
	size_t length = strlen(all), skipped = length > QUOTED ? length - QUOTED : 0;
	return valid_utf8(all + skipped, length - skipped);
}

static cJSON *inspect(struct engine *engine, const struct running_service *running, struct error *err)
{
	cleanup_free char *path = xformat("/containers/%s/json", running->id);
	cJSON *about = NULL;
	api_call(&engine->api, "GET", path, NULL, &about, err);
	return about;
}

static int quote_log(struct engine *engine, const struct running_service *running, struct error *err)
{
	cleanup_free char *path = xformat("/containers/%s/attach?logs=1&stdout=1&stderr=1", running->id);
	cleanup_buf struct buf output = { 0 };
	struct stream stream = { 0 };
	struct error ignored;
	cleanup_fd int fd = api_upgrade(&engine->api, path, &ignored);
	char bytes[4096];
	ssize_t got;
	for (int64_t deadline = deadline_in_ms(SETTLE_MS);
	     fd >= 0 && readable_by(fd, deadline) && (got = read(fd, bytes, sizeof bytes)) > 0 &&
	     stream_split(&stream, bytes, (size_t)got, &output, &output, &ignored) == 0;)
		continue;
	cleanup_free char *words = service_words(running->service, &output);
	return *words ? fail(err, "%s; its log ends: %s", err->message, words) : -1;
}

/* From the host: a line of /proc/PID/net/tcp is "N: ADDRESS:PORT ADDRESS:PORT STATE", in hexadecimal. The engine's own
 * resolver listens at 127.0.0.11. */
static void listening_ports(int64_t pid, bool with_loopback, struct strings *ports)
{
	for (int six = 0; six <= 1; six++) {
		cleanup_free char *path = xformat("/proc/%lld/net/tcp%s", (long long)pid, six ? "6" : "");
		cleanup_buf struct buf text = { 0 };
		cleanup_strings struct strings lines = { 0 };
		struct error ignored;
		read_file(AT_FDCWD, path, 4 << 20, &text, &ignored);
		strings_split(&lines, buf_text(&text), "\n");
		list_each (line, &lines) {
			cleanup_strings struct strings fields = { 0 };
			strings_split(&fields, *line, " :");
			if (fields.count < 6 || !same(fields.items[5], "0A") || same(fields.items[1], "0B00007F"))
				continue;
			bool loopback = six ? same(fields.items[1], "00000000000000000000000001000000")
			                    : ends_with(fields.items[1], "7F");
			cleanup_free char *port = xformat("%ld", strtol(fields.items[2], NULL, 16));
			if ((with_loopback || !loopback) && ports->count < MOST_PORTS)
				strings_add_once(ports, port);
		}
	}
}

/* Runs the check once, as the engine would at its own pace. Returns 1 if it passed, 0 if not, or -1. */
static int check_health(struct engine *engine, const struct running_service *running, int64_t deadline,
                        struct error *err)
{
	const struct strings *check = &running->service->health_check;
	cleanup_strings struct strings command = { 0 };
	if (same(check->items[0], "CMD-SHELL"))
		strings_add_all(&command, "/bin/sh", "-c", NULL);
	for (size_t i = 1; i < check->count; i++)
		strings_add(&command, check->items[i]);
	cleanup_json cJSON *request = cJSON_CreateObject(), *made = NULL, *start = cJSON_CreateObject();
	cleanup_free char *path = xformat("/containers/%s/exec", running->id);
	json_set(request, "Cmd", json_of_strings(&command));
	json_set(start, "Detach", cJSON_CreateTrue());
	if (api_call(&engine->api, "POST", path, request, &made, err) < 0)
		return engine->api.status ? 0 : -1;
	cleanup_free char *id = api_escape(json_string(made, "Id") ?: "");
	set_format(&path, "/exec/%s/start", id);
	if (api_call(&engine->api, "POST", path, start, NULL, err) < 0)
		return engine->api.status ? 0 : -1;
	set_format(&path, "/exec/%s/json", id);
	while (!deadline_passed(deadline)) {
		cleanup_json cJSON *state = NULL;
		poll_until(NULL, 0, deadline_in_ms(PAUSE_MS / 4));
		if (api_call(&engine->api, "GET", path, NULL, &state, err) < 0)
			return engine->api.status ? 0 : -1;
		if (!json_true(state, "Running") && cJSON_IsNumber(json_get(state, "ExitCode")))
			return json_integer(state, "ExitCode", 1) == 0;
	}
	return 0;
}

static int check_ending(struct engine *engine, const struct running_service *running, const cJSON *state,
                        struct error *err)
{
	int64_t status = json_integer(state, "ExitCode", NONE);
	if (json_true(state, "Running") || status == 0)
		return 0;
	fail(err, "it ended with status %d", (int)status);
	return quote_log(engine, running, err);
}

int service_await(struct engine *engine, const struct running_service *running, struct error *err)
{
	const struct service *service = running->service;
	bool checked = service->health_check.count > 1 && !service->completes;
	bool awaited = checked || service->completes;
	int64_t deadline = deadline_in_ms(awaited ? engine->api.timeout_ms * STEPS_TO_BE_HEALTHY : SETTLE_MS);
	for (; !deadline_passed(deadline); poll_until(NULL, 0, deadline_in_ms(PAUSE_MS))) {
		cleanup_json cJSON *about = inspect(engine, running, err);
		cleanup_strings struct strings ports = { 0 };
		const cJSON *state = json_get(about, "State");
		if (!json_true(state, "Running"))
			return about ? check_ending(engine, running, state, err) : -1;
		listening_ports(json_integer(state, "Pid", 0), true, &ports);
		int ready = checked ? check_health(engine, running, deadline, err) : !awaited && ports.count;
		if (ready)
			return ready < 0 ? -1 : 0;
	}
	if (!awaited)
		return 0;
	fail(err, "time ran out before %s (--timeout gives it longer)",
	     checked ? "its health check passed" : "it ended");
	return quote_log(engine, running, err);
}

static bool is_proxy_of(const struct service *tested, const struct strings *names, const char *address,
                        const char *port)
{
	list_each (assignment, &tested->environment) {
		cleanup_strings struct strings parts = { 0 };
		strings_split(&parts, names_proxy(*assignment) ? *assignment : "", "=:/@");
		if (parts.count >= 3 && same(parts.items[parts.count - 1], port) &&
		    (strings_has(names, parts.items[parts.count - 2]) || same(address, parts.items[parts.count - 2])))
			return true;
	}
	return false;
}

static void add_listeners(const struct service *tested, const struct service *service, const struct strings *names,
                          const char *address, const struct strings *ports, cJSON *listeners)
{
	list_each (port, address && *address ? ports : &(struct strings){ 0 }) {
		cJSON *listener = json_append_object(listeners);
		json_set_string(listener, "service", service->name);
		json_set(listener, "names", json_of_strings(names));
		json_set_string(listener, "address", address);
		json_set_string(listener, "port", *port);
		json_set(listener, "proxy", cJSON_CreateBool(is_proxy_of(tested, names, address, *port)));
	}
}

static bool shares_network(const struct service *service, const struct service *tested)
{
	list_each (endpoint, &service->endpoints)
		list_each (other, &tested->endpoints)
			if (same(endpoint->network, other->network))
				return true;
	return false;
}

static int describe_one(struct engine *engine, const struct running_service *running, cJSON *facts, struct error *err)
{
	const struct service *service = running->service;
	cleanup_json cJSON *about = inspect(engine, running, err);
	const cJSON *state = json_get(about, "State"), *network;
	if (!about || check_ending(engine, running, state, err) < 0)
		return fail_context(err, "the service %s", service->name);
	cleanup_strings struct strings names = { 0 }, ports = { 0 };
	const struct service *tested = &engine->services->deployment.tested;
	bool shared = same(tested->joins, service->name);
	list_each (server, &service->profile.dns)
		cJSON_AddItemToArray(json_array_at(facts, "resolvers"), cJSON_CreateString(*server));
	list_each (endpoint, &service->endpoints)
		strings_extend(&names, &endpoint->aliases);
	listening_ports(json_integer(state, "Pid", 0), shared, &ports);
	/* It may yet listen, or does by UDP. */
	if (!ports.count && json_true(state, "Running") && service->health_check.count <= 1 && service->exposes &&
	    (shared || shares_network(service, tested)))
		json_set_string(facts, "silent_service", service->name);
	if (shared) {
		strings_add(&names, "localhost");
		add_listeners(tested, service, &names, "127.0.0.1", &ports, json_array_at(facts, "listeners"));
		return 0;
	}
	cJSON_ArrayForEach (network, json_get(json_get(about, "NetworkSettings"), "Networks"))
		add_listeners(tested, service, &names, json_string(network, "IPAddress"), &ports,
		              json_array_at(facts, "listeners"));
	return 0;
}

int services_describe(struct engine *engine, struct sandbox *tested, struct error *err)
{
	json_array_at(tested->facts, "listeners");
	list_each (running, &engine->services->running)
		if (describe_one(engine, *running, tested->facts, err) < 0)
			return -1;
	return 0;
}
