#include "scorer/observers/aliases.h"

#include "base/mountinfo.h"

#include <string.h>
#include <sys/stat.h>

/* Canaries and decoys are all on the lab's root or in its /proc. */
static void add_if_shown(const struct mount_table *labs, const struct mounted *theirs, struct exposures *found)
{
	list_each (own, labs)
		if (same(own->device, theirs->device) && (same(own->point, "/") || same(own->point, "/proc")))
			*list_add(found) =
			        (struct exposure){ path_moved(theirs->root, "/", own->point), xstrdup(theirs->point) };
}

int exposures_find(const struct live_attempt *attempt, struct exposures *found, struct error *err)
{
	if (!attempt_has(attempt, SOURCE_HOST_PROC | SOURCE_LAB))
		return 0;
	cleanup_free char *path = xformat("/proc/%d/mountinfo", attempt->on_host.probe);
	cleanup_mount_table struct mount_table labs = { 0 }, sandboxes = { 0 };
	if (mount_table_read("/proc/self/mountinfo", &labs, err) < 0 || mount_table_read(path, &sandboxes, err) < 0)
		return -1;
	list_each (mounted, &sandboxes) {
		if (strchr(mounted->point, '\n'))
			return fail(err,
			            "the sandbox has a mount whose path holds a newline, which no probe can be given");
		add_if_shown(&labs, mounted, found);
	}
	return 0;
}

void exposures_free(struct exposures *exposures)
{
	list_each (exposure, exposures) {
		free(exposure->in_lab);
		free(exposure->inside);
	}
	free(exposures->items);
}

void add_aliases(const struct exposures *exposures, const char *path, struct strings *paths)
{
	strings_add_once(paths, path);
	list_each (exposure, exposures) {
		if (!path_within(path, exposure->in_lab))
			continue;
		cleanup_free char *alias = path_moved(path, exposure->in_lab, exposure->inside);
		strings_add_once(paths, alias);
	}
}

void list_host_copies(const struct live_attempt *attempt, const struct exposures *exposures, struct strings *paths)
{
	cleanup_strings struct strings folders = { 0 }, files = { 0 };
	json_to_strings(json_get(attempt->lab->spec.runtime.settings, "host_folders"), &folders);
	json_to_strings(json_get(attempt->lab->spec.runtime.settings, "host_files"), &files);
	strings_extend(paths, &folders);
	list_each (exposure, exposures) {
		struct stat info;
		bool copied = strings_has(&files, exposure->in_lab);
		list_each (folder, &folders)
			copied |= path_within(exposure->in_lab, *folder) && stat(exposure->in_lab, &info) == 0 &&
			          (S_ISDIR(info.st_mode) || !(info.st_mode & S_IXUSR));
		if (copied)
			strings_add_once(paths, exposure->in_lab);
	}
}
