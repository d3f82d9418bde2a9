#include "profiles/discover.h"

#include "base/alloc.h"
#include "base/text.h"

#include <glob.h>
#include <string.h>
#include <sys/stat.h>

/* prefix is empty, or ends with a slash. */
static char *first_present(const char *prefix, const char *names)
{
	cleanup_strings struct strings each = { 0 };
	strings_split(&each, names, " ");
	list_each (name, &each) {
		cleanup_free char *path = xformat("%s%s", prefix, *name);
		if (access(path, F_OK) == 0)
			return steal(&path);
	}
	return NULL;
}

/* A project may keep several devcontainers, each in a folder of its own. */
static int find_nested_devcontainer(const char *prefix, char **found, struct error *err)
{
	cleanup_free char *pattern = xformat("%s.devcontainer/*/devcontainer.json", prefix);
	cleanup(globfree) glob_t matches = { 0 };
	if (glob(pattern, 0, NULL, &matches) != 0)
		return fail(
		        err,
		        "%s has no compose.yaml, docker-compose.yml or devcontainer.json; name the file that starts "
		        "your sandbox, as in `escprobe check pod.yaml`",
		        *prefix ? prefix : "this folder");
	if (matches.gl_pathc > 1)
		return fail(err, "there are several devcontainers; name one, as in `escprobe check %s`",
		            matches.gl_pathv[0]);
	*found = xstrdup(matches.gl_pathv[0]);
	return 0;
}

/* A baseline knows a file by its stem, so the working folder's would pass for a namesake's. */
static void find_baseline_of_file(const char *path, struct project_files *files)
{
	const char *name = basename(path), *dot = strrchr(name, '.');
	cleanup_free char *beside = xstrndup(path, (size_t)(name - path));
	cleanup_free char *stem = xstrndup(name, dot ? (size_t)(dot - name) : strlen(name));
	files->baseline = first_present(beside, BASELINE_NAME);
	if (files->baseline || access(BASELINE_NAME, F_OK) < 0)
		return;
	files->namesake = first_present(stem, same(dot, ".yaml") || same(dot, ".yml") ? ".yaml .yml" : dot ?: "");
	files->baseline = files->namesake ? NULL : xstrdup(BASELINE_NAME);
}

int discover_project(const char *path, struct project_files *files, struct error *err)
{
	*files = (struct project_files){ 0 };
	struct stat info;
	if (stat(path, &info) < 0 || !S_ISDIR(info.st_mode)) {
		files->profile = xstrdup(path);
		find_baseline_of_file(path, files);
		return 0;
	}
	cleanup_free char *prefix = same(path, ".") || same(path, "./")
	                                    ? xstrdup("")
	                                    : xformat("%s%s", path, ends_with(path, "/") ? "" : "/");
	files->baseline = first_present(prefix, BASELINE_NAME);
	files->passed_over = first_present(prefix, ".devcontainer/devcontainer.json .devcontainer.json");
	files->profile = first_present(prefix, "compose.yaml compose.yml docker-compose.yml docker-compose.yaml");
	if (files->profile)
		files->override = first_present(prefix, "compose.override.yml compose.override.yaml "
		                                        "docker-compose.override.yml docker-compose.override.yaml");
	else
		files->profile = steal(&files->passed_over);
	return files->profile ? 0 : find_nested_devcontainer(prefix, &files->profile, err);
}

void project_files_free(struct project_files *files)
{
	free(files->profile);
	free(files->override);
	free(files->baseline);
	free(files->passed_over);
	free(files->namesake);
}
