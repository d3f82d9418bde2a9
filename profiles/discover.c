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
static char *baseline_of_file(const char *path)
{
	const char *name = basename(path);
	cleanup_free char *beside = xstrndup(path, (size_t)(name - path));
	cleanup_free char *pattern = xformat("%.*s.*", (int)((strrchr(name, '.') ?: strchr(name, '\0')) - name), name);
	cleanup(globfree) glob_t namesakes = { 0 };
	bool has_namesake = glob(pattern, 0, NULL, &namesakes) == 0;
	return first_present(beside, BASELINE_NAME) ?: has_namesake ? NULL : first_present("", BASELINE_NAME);
}

int discover_project(const char *path, struct project_files *files, struct error *err)
{
	*files = (struct project_files){ 0 };
	struct stat info;
	if (stat(path, &info) < 0 || !S_ISDIR(info.st_mode)) {
		files->profile = xstrdup(path);
		files->baseline = baseline_of_file(path);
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
}
