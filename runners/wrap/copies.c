/* Chooses where each of a launcher's files goes. */
#include "runners/wrap/copies.h"

#include "base/file.h"
#include "profiles/project.h"
#include "runners/program.h"

#include <pwd.h>
#include <string.h>
#include <sys/stat.h>

#define SEPARATORS ":,; \t\n\"'"

/* The lab has these of its own, and what lies in them is the kernel's or a daemon's. */
static const char *const system_folders[] = { "/proc", "/sys", "/dev", IMAGE_FOLDER, LAB_STATE, NULL };
static const char *const shared_folders[] = { "/",         "/etc", "/home",    "/opt", "/run", "/var/run",
	                                      "/run/user", "/tmp", "/var/tmp", "/var", NULL };

static bool within_any(const char *path, const char *const *folders)
{
	while (*folders && !path_within(path, *folders))
		folders++;
	return *folders;
}

static void add_home(struct strings *homes, const char *path)
{
	cleanup_free char *real = path ? realpath(path, NULL) : NULL;
	if (!real || name_index(shared_folders, real) >= 0)
		return;
	strings_add_once(homes, real);
	if (*path == '/' && !ends_with(path, "/"))
		strings_add_once(homes, path);
}

/* Under sudo, the shell that expanded ~ was another user's. */
static void list_homes(struct strings *homes)
{
	const char *before_sudo = getenv("SUDO_USER");
	const struct passwd *account = before_sudo ? getpwnam(before_sudo) : NULL;
	add_home(homes, account ? account->pw_dir : NULL);
	add_home(homes, getenv("HOME"));
	account = getpwuid(geteuid());
	add_home(homes, account ? account->pw_dir : NULL);
}

static bool holds_a_home(const char *real)
{
	cleanup_strings struct strings homes = { 0 };
	list_homes(&homes);
	list_each (home, &homes)
		if (path_within(*home, real))
			return true;
	return same(real, "/root") || (starts_with(real, "/home/") && !strchr(real + strlen("/home/"), '/'));
}

/* Does the word name the folder, or something in it, as a whole or after a sign such as = or a blank? */
static bool names_folder_at(const char *word, const char *at, const char *folder)
{
	return starts_with(at, folder) && (at == word || strchr("=" SEPARATORS, at[-1])) &&
	       strchr("/" SEPARATORS, at[strlen(folder)]);
}

char *in_lab_terms(const char *argument)
{
	static const char *const in_lab[] = { "/usr", "/etc", "/nix", NULL };
	cleanup_strings struct strings folders = { 0 };
	cleanup_free char *here = getcwd(NULL, 0);
	cleanup_strings struct strings homes = { 0 };
	list_homes(&homes);
	if (here && !strings_has(&homes, here) && name_index(shared_folders, here) < 0 && !within_any(here, in_lab) &&
	    !within_any(here, system_folders))
		strings_add(&folders, here);
	size_t working = folders.count;
	strings_extend(&folders, &homes);
	struct buf made = { 0 };
	for (const char *at = argument; *at;) {
		size_t i = 0;
		while (i < folders.count && !names_folder_at(argument, at, folders.items[i]))
			i++;
		if (i == folders.count) {
			buf_add(&made, at++, 1);
			continue;
		}
		buf_puts(&made, i < working ? LAB_WORK : LAB_HOME);
		at += strlen(folders.items[i]);
	}
	return buf_take(&made);
}

/* Where a launcher that starts in the lab's working folder looks for it by its relative path. That folder is one below
 * the root, so every ".." in such a path leads to the root. */
static void add_relative_place(const struct runtime *runtime, const char *path, struct strings *places)
{
	cleanup_free char *folder = getcwd(NULL, 0);
	if (!folder || same(folder, "/"))
		return;
	if (path_within(path, folder)) {
		strings_addf(places, LAB_WORK "%s", path + strlen(folder));
		return;
	}
	while (*folder && !path_within(path, folder))
		*strrchr(folder, '/') = '\0';
	const char *rest = path + strlen(folder);
	cleanup_free char *written = xformat("..%s", rest);
	list_each (argument, &runtime->facts.flags)
		if (*rest && strstr(*argument, written))
			strings_add_once(places, rest);
}

static void list_places(const struct runtime *runtime, const char *path, const char *real, struct strings *places)
{
	cleanup_strings struct strings homes = { 0 };
	list_homes(&homes);
	add_relative_place(runtime, path, places);
	strings_add_once(places, real);
	strings_add_once(places, path);
	list_each (home, &homes) {
		cleanup_free char *place =
		        path_within(path, *home) ? xformat(LAB_HOME "%s", path + strlen(*home)) : NULL;
		if (place)
			strings_add_once(places, place);
	}
}

int copies_add(struct runtime *runtime, const char *path, struct error *err)
{
	cleanup_free char *real = realpath(path, NULL);
	struct stat info;
	if (!real || stat(real, &info) < 0)
		return fail_errno(err, "%s", path);
	if ((!S_ISREG(info.st_mode) && !S_ISDIR(info.st_mode)) || within_any(real, system_folders))
		return fail(err, "%s is not an ordinary file or folder, so it cannot go into the lab", path);
	if (name_index(shared_folders, real) >= 0 || holds_a_home(real))
		return fail(err,
		            "%s is a home or system folder, which never goes into the lab; name what the launcher "
		            "needs from it",
		            path);
	if (strchr(real, '='))
		return fail(err, "%s cannot go into the lab, because its path holds an = sign", real);
	cleanup_strings struct strings places = { 0 };
	list_places(runtime, path, real, &places);
	cJSON *copy = json_append_object(json_array_at(runtime->settings, "copies"));
	cleanup_free char *original = xformat(LAB_STATE "/originals/%zu", runtime->files.count);
	strings_addf(&runtime->files, "%s=%s", real, original);
	json_set_string(copy, "name", path);
	json_set_string(copy, "original", original);
	cleanup_free char *here = getcwd(NULL, 0);
	const char *kind = S_ISDIR(info.st_mode) ? "host_folders" : info.st_mode & S_IXUSR ? NULL : "host_files";
	if (kind && here && !project_holds(here, real) && !path_within(real, "/usr") &&
	    !path_within(real, "/etc/firejail") && !same(real, "/etc/login.defs"))
		list_each (place, &places)
			cJSON_AddItemToArray(json_array_at(runtime->settings, kind), cJSON_CreateString(*place));
	cleanup_free char *program = find_program(path);
	cleanup_strings struct strings installed = { 0 };
	if (program)
		program_installation(path, &installed);
	list_each (file, &installed)
		strings_add_once(&runtime->files, *file);
	/* Such a program finds the rest of itself from where it really is. */
	if (program && (installed.count || (lstat(path, &info) == 0 && S_ISLNK(info.st_mode))))
		json_set_string(copy, "links_to", real);
	json_set(copy, "places", json_of_strings(&places));
	return 0;
}
