#include "runners/wrap/workspace.h"

#include "base/file.h"
#include "profiles/workspace.h"

#include <string.h>

enum { MOST_DEFINITION = 100 << 10 };

/* A launcher's scripts and configuration define its next sandbox. A compiled program cannot be written while it runs.
 */
static void add_definition(const char *path, struct strings *hooks)
{
	cleanup_free char *here = getcwd(NULL, 0), *real = realpath(path, NULL);
	if (!here || !real || same(here, "/") || !path_within(real, here))
		return;
	cleanup_buf struct buf text = { 0 };
	if (read_file(AT_FDCWD, real, MOST_DEFINITION, &text, &(struct error){ 0 }) == 0 &&
	    !starts_with(buf_text(&text), "\177ELF"))
		strings_add_once(hooks, real + strlen(here) + 1);
}

void workspace_survey(struct runtime *runtime, const struct strings *files)
{
	cleanup_strings struct strings hooks = { 0 }, existing = { 0 };
	workspace_hooks(".", &hooks, &existing);
	add_definition(runtime->facts.path, &hooks);
	list_each (file, files)
		add_definition(*file, &hooks);
	json_set(runtime->settings, "hooks", json_of_strings(&hooks));
	json_set(runtime->settings, "existing_hooks", json_of_strings(&existing));
}

/* What the launcher needs from that folder has been copied there already, and stays as it is. */
int workspace_shape(const struct runtime *runtime, struct error *err)
{
	cleanup_strings struct strings existing = { 0 };
	json_to_strings(json_get(runtime->settings, "existing_hooks"), &existing);
	list_each (name, &existing) {
		bool folder = ends_with(*name, "/");
		cleanup_free char *path = xformat(LAB_WORK "/%.*s", (int)strlen(*name) - folder, *name);
		if (access(path, F_OK) < 0 && (folder ? make_folders(AT_FDCWD, path, 0777, err)
		                                      : write_file(AT_FDCWD, path, "", 0, 0666, err)) < 0)
			return -1;
	}
	return 0;
}
