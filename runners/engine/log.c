#include "runners/engine/log.h"

#include "base/file.h"
#include "base/record.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

bool logs_to_files(const char *driver)
{
	return !driver || same(driver, "json-file") || same(driver, "local") || same(driver, "k8s-file");
}

static const cJSON *log_config(const cJSON *container)
{
	return json_get(json_get(container, "HostConfig"), "LogConfig");
}

const char *log_driver(const cJSON *container)
{
	return json_string(log_config(container), "Type");
}

/* Log drivers count in powers of 1000. */
static double bytes_of(const char *size)
{
	static const char units[] = "kmgtp";
	char *rest;
	double bytes = strtod(size, &rest);
	rest += *rest == ' ';
	const char *unit = *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
	for (const char *step = units; unit && step <= unit; step++)
		bytes *= 1000;
	return bytes;
}

int64_t log_limit(const cJSON *container)
{
	const cJSON *options = json_get(log_config(container), "Config");
	const char *size = json_string(options, "max-size"), *files = json_string(options, "max-file");
	/* The local driver rotates unasked. */
	bool local = same(log_driver(container), "local");
	double each = size ? bytes_of(size) : local ? 20 << 20 : 0;
	double bytes = each * (files ? strtod(files, NULL) : local ? 5 : 1);
	return bytes >= 1 && bytes < 0x1p62 ? (int64_t)bytes : NONE;
}

/* Docker does not say where the local driver writes, which is beside the container's other files. */
static char *log_path(const cJSON *container, const char *driver)
{
	const char *path = json_string(container, same(driver, "local") ? "HostnamePath" : "LogPath");
	if (!path || *path != '/')
		return NULL;
	if (!same(driver, "local"))
		return xstrdup(path);
	return xformat("%.*s/local-logs/container.log", (int)(strrchr(path, '/') - path), path);
}

int log_size(const cJSON *container, int64_t *bytes, struct error *err)
{
	const char *driver = log_driver(container);
	*bytes = NONE;
	if (!logs_to_files(driver))
		return 0;
	cleanup_free char *folder = log_path(container, driver);
	if (!folder)
		return fail(err, "the engine does not say where it keeps the log");
	char *stem = strrchr(folder, '/');
	*stem++ = '\0';
	cleanup_strings struct strings names = { 0 };
	if (list_folder(AT_FDCWD, folder, &names, err) < 0)
		return fail_context(err, "look at the engine's log");
	list_each (name, &names) {
		cleanup_free char *path = xformat("%s/%s", folder, *name);
		struct stat info;
		if (starts_with(*name, stem) && lstat(path, &info) == 0)
			*bytes = (*bytes == NONE ? 0 : *bytes) + info.st_size;
	}
	return *bytes == NONE ? fail(err, "the engine's log is not at %s/%s", folder, stem) : 0;
}
