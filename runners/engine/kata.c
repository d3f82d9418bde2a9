#include "runners/engine/kata.h"

#include "base/child.h"
#include "base/deadline.h"
#include "base/file.h"
#include "runners/engine/find.h"

#include <string.h>

#define SHIM "containerd-shim-kata-v2"
#define RUST_SHIM "runtime-rs"
#define GO_SHIM "Go shim"
#define STARVED_GUEST \
	"with a CPU limit and no memory limit, Kata's runtime-rs gives the guest only its overhead_memory, 32 MiB by " \
	"default, which is too little to boot: add a memory limit"
#define RELEASE(major, minor) ((major)*1000 + (minor))

enum { TIMEOUT_MS = 120000, MOST_JOBS = 2 };

bool is_kata_type(const char *type)
{
	const char *name = type && strrchr(type, '/') ? strrchr(type, '/') + 1 : type;
	return name && (starts_with(name, "io.containerd.kata") || starts_with(name, "containerd-shim-kata"));
}

bool is_kata_entry(const cJSON *entry)
{
	const char *type = json_string(entry, "runtimeType"), *path = json_string(entry, "path");
	return type ? is_kata_type(type) : entry && entry->string && !(path && *path) && strstr(entry->string, "kata");
}

const char *kata_among(const cJSON *runtimes)
{
	const cJSON *entry;
	cJSON_ArrayForEach (entry, runtimes)
		if (entry->string && is_kata_entry(entry))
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

/* The first MAJOR.MINOR in a text that names a release, as a RELEASE; 0 if there is none. */
static long release_in(const char *text)
{
	char *rest;
	const char *number = text ? strpbrk(text, "0123456789") : NULL;
	long major = number ? strtol(number, &rest, 10) : 0;
	return number && major < 1000 && *rest == '.' ? RELEASE(major, strtol(rest + 1, NULL, 10) % 1000) : 0;
}

/* "Docker 26.1.5" for "Docker version 26.1.5+dfsg1, build a72d7cd". The caller frees it. */
static char *release_name(const char *product, const char *text)
{
	const char *number = text ? strpbrk(text, "0123456789") : NULL;
	return number ? xformat("%s %.*s", product, (int)strspn(number, "0123456789."), number) : xstrdup(product);
}

char *kata_release(const char *said)
{
	cleanup_free char *name = release_name("Kata", strstr(said, "version: "));
	const char *shim = strstr(said, "(Rust)") ? RUST_SHIM : strstr(said, "(Golang)") ? GO_SHIM : NULL;
	return shim ? xformat("%s (%s)", name, shim) : steal(&name);
}

char *kata_mismatch(const char *docker, const char *kata)
{
	long engine = release_in(docker), shim = release_in(kata);
	bool rust = strstr(kata, RUST_SHIM);
	const char *why = NULL;
	if (engine && engine < RELEASE(26, 0))
		why = "Kata needs Docker 26 or later";
	else if (shim && engine >= RELEASE(29, 5) && shim < RELEASE(3, 32))
		why = "Docker 29.5 and later ask for a time namespace, which needs Kata 3.32 or later";
	else if (shim && engine && shim < RELEASE(3, rust ? 30 : 29))
		why = rust ? "Docker 26 and later need Kata 3.30 or later, or the guest gets no network"
		           : "Docker 26 and later need Kata 3.29 or later, or the guest gets no network";
	return why ? xformat("%s cannot run %s: %s", docker, kata, why) : NULL;
}

/* The first line of a program's --version; "" if it has none to give. The caller frees it. */
static char *ask_version(const char *program)
{
	cleanup_strings struct strings argv = { 0 };
	cleanup_buf struct buf said = { 0 };
	struct error ignored;
	strings_add_all(&argv, program, "--version", NULL);
	if (child_check(&(struct launch){ .argv = argv.items }, deadline_in_ms(TIMEOUT_MS), &said, &ignored) < 0)
		return xstrdup("");
	return xstrndup(buf_text(&said), strcspn(buf_text(&said), "\n"));
}

int kata_check(const char *shim, struct runtime *runtime, struct error *err)
{
	cleanup_strings struct strings lacks = { 0 };
	cleanup_free char *said = shim && *shim == '/' ? ask_version(shim) : xstrdup("");
	cleanup_free char *docker = release_name("Docker", runtime->facts.version), *kata = kata_release(said);
	cleanup_free char *mismatch = kata_mismatch(docker, kata);
	if (!shim)
		strings_add(&lacks, "Kata is not installed (no " SHIM " in daemon.json, on PATH or in /opt/kata)");
	if (access("/dev/kvm", F_OK) < 0)
		strings_add(&lacks, "there is no KVM (/dev/kvm)");
	if (access("/dev/vhost-vsock", F_OK) < 0)
		strings_add(&lacks, "there is no /dev/vhost-vsock (the module vhost_vsock)");
	if (!runtime->facts.path)
		strings_add(&lacks, "Docker 26 or later is not installed");
	if (mismatch)
		strings_add(&lacks, mismatch);
	if (!lacks.count) {
		set_format(&runtime->facts.version, "%s with %s", docker, kata);
		return 0;
	}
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
	/* A guest has 2 GiB by default. The Go shim adds the container's limit; runtime-rs takes that in its place. */
	runtime->own_memory_bytes += INT64_C(2560) << 20;
}

/* Kata looks for drop-in files beside the file that its configuration's path leads to. */
static void provide_config(cJSON *options, struct runtime *runtime)
{
	const char *named = json_string(options, "ConfigPath");
	cleanup_free char *config = named ? realpath(named, NULL) : NULL;
	if (!config)
		return;
	cleanup_free char *drop_ins = xformat("%.*s/config.d", (int)(strrchr(config, '/') - config), config);
	json_set_string(options, "ConfigPath", config);
	provide_if_present(runtime, drop_ins);
}

void kata_provide(cJSON *entry, struct runtime *runtime)
{
	static const char *const devices[] = { "/dev/kvm", "/dev/vhost-vsock", "/dev/vhost-net", "/dev/net/tun" };
	provide_if_present(runtime, "/opt/kata");
	provide_if_present(runtime, "/etc/kata-containers");
	provide_config(cJSON_GetObjectItemCaseSensitive(entry, "options"), runtime);
	for (size_t i = 0; i < countof(devices); i++)
		if (access(devices[i], F_OK) == 0)
			strings_add_once(&runtime->devices, devices[i]);
	cJSON_AddItemToArray(json_array_at(runtime->facts.details, "may_load"),
	                     cJSON_CreateString("the modules for KVM, vhost and traffic control that Kata uses"));
}

/* runtime-rs sizes a guest by its limits once there is either, and takes a missing memory limit for 0. */
static bool may_starve_guest(const struct runtime *runtime, const struct profile *profile)
{
	bool go_shim = runtime->facts.version && strstr(runtime->facts.version, GO_SHIM);
	return !go_shim && profile->cpus > 0 && profile->memory_bytes <= 0;
}

const char *kata_hint(const struct runtime *runtime, const struct profile *profile)
{
	return may_starve_guest(runtime, profile) ? STARVED_GUEST : NULL;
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
