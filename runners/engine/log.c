#include "runners/engine/log.h"

#include "base/file.h"
#include "base/record.h"

#include <string.h>
#include <sys/stat.h>

bool logs_to_files(const char *driver)
{
	return !driver || same(driver, "json-file") || same(driver, "local") || same(driver, "k8s-file");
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
	const char *driver = json_string(json_get(json_get(container, "HostConfig"), "LogConfig"), "Type");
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
