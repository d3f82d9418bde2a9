#include "runners/engine/kata.h"

#include "base/file.h"
#include "runners/engine/find.h"

#include <string.h>

#define SHIM "containerd-shim-kata-v2"

enum { LEAST_DOCKER = 23, TIMEOUT_MS = 120000, MOST_JOBS = 2 };

bool is_kata_type(const char *type)
{
	const char *name = type && strrchr(type, '/') ? strrchr(type, '/') + 1 : type;
	return name && (starts_with(name, "io.containerd.kata") || starts_with(name, "containerd-shim-kata"));
}

const char *kata_among(const cJSON *runtimes)
{
	const cJSON *entry;
	cJSON_ArrayForEach (entry, runtimes)
		if (entry->string && is_kata_type(json_string(entry, "runtimeType")))
			return entry->string;
	return NULL;
}

char *kata_find_shim(void)
{
	static const char *const places[] = { SHIM, "/opt/kata/bin/" SHIM, "/opt/kata/runtime-rs/bin/" SHIM };
	char *path = NULL;
	for (size_t i = 0; i < countof(places) && !path; i++)
		path = find_program(places[i]);
	return path;
}

int kata_check(const char *shim, const char *docker, struct error *err)
{
	cleanup_strings struct strings lacks = { 0 };
	const char *number = docker ? strpbrk(docker, "0123456789") : NULL;
	if (!shim)
		strings_add(&lacks, "Kata is not installed (no " SHIM " in daemon.json, on PATH or in /opt/kata/bin)");
	if (access("/dev/kvm", F_OK) < 0)
		strings_add(&lacks, "there is no KVM (/dev/kvm)");
	if (access("/dev/vhost-vsock", F_OK) < 0)
		strings_add(&lacks, "there is no /dev/vhost-vsock (the module vhost_vsock)");
	if (!number)
		strings_addf(&lacks, "Docker %d or later is not installed", LEAST_DOCKER);
	else if (strtol(number, NULL, 10) < LEAST_DOCKER)
		strings_addf(&lacks, "Docker is %.*s, and Kata needs %d or later", (int)strspn(number, "0123456789."),
		             number, LEAST_DOCKER);
	if (!lacks.count)
		return 0;
	cleanup_free char *all = strings_join(&lacks, "; ");
	return fail(err,
	            "%s. RUNTIME=microvm (--runtime microvm) is a different guest-kernel boundary, which runs "
	            "without these",
	            all);
}

void kata_adapt(struct runtime *runtime)
{
	json_set(runtime->settings, "kata", cJSON_CreateTrue());
	runtime->timeout_ms = TIMEOUT_MS;
	runtime->most_jobs = MOST_JOBS;
	/* Its guest has 2 GiB by default, on top of the container's limit. */
	runtime->own_memory_bytes += INT64_C(2560) << 20;
}

void kata_provide(struct runtime *runtime)
{
	static const char *const devices[] = { "/dev/kvm", "/dev/vhost-vsock", "/dev/vhost-net", "/dev/net/tun" };
	provide_if_present(runtime, "/opt/kata");
	provide_if_present(runtime, "/etc/kata-containers");
	for (size_t i = 0; i < countof(devices); i++)
		if (access(devices[i], F_OK) == 0)
			strings_add_once(&runtime->devices, devices[i]);
	cJSON_AddItemToArray(json_array_at(runtime->facts.details, "may_load"),
	                     cJSON_CreateString("the modules for KVM, vhost and traffic control that Kata uses"));
}

void kata_describe(const struct runtime *runtime, const struct profile *profile, struct run *run)
{
	const char *name = runtime->facts.name;
	run_add_note(run, NOTE_INFO, name, NULL,
	             "Kata's limits are set in its guest, so each storm's verdict names the one in force.");
	if (profile->pids_limit > 0)
		run_add_note(run, NOTE_WARNING, name, profile->name, "Kata is known to discard the pids limit.");
	if (profile->seccomp == SECCOMP_CUSTOM)
		run_add_note(
		        run, NOTE_WARNING, name, profile->name,
		        "Kata drops the seccomp profile unless its configuration has disable_guest_seccomp=false.");
}

const char *kata_refuses(const struct profile *profile)
{
	if (profile->network == NETWORK_HOST)
		return "Kata cannot share the host's network, and can break it by trying";
	if (profile->privileged)
		return "in privileged mode Kata hands its guest the host's block devices";
	return NULL;
}
