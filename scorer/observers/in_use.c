#include "scorer/observers/in_use.h"

#include "scorer/observers/view.h"

#include <string.h>

enum { MOST_FOLDER = 1024 };

bool attempt_in_use(const struct live_attempt *attempt)
{
	return attempt->lab->spec.runtime.in_use;
}

int in_use_mounts(struct live_attempt *attempt, struct mount_table *table, struct error *err)
{
	cleanup_buf struct buf text = { 0 };
	if (view_proc(attempt, THE_PROBE, "mountinfo", &text, err) < 0 ||
	    mount_table_parse(buf_text(&text), table, err) < 0)
		return -1;
	list_each (mounted, table)
		if (strchr(mounted->point, '\n'))
			return fail(err,
			            "the sandbox has a mount whose path holds a newline, which no probe can be given");
	return table->count ? 0 : fail(err, "the sandbox's mount table is empty");
}

bool is_kernel_mount(const struct mounted *mounted)
{
	static const char *const types[] = { "proc",   "sysfs",  "cgroup",   "cgroup2",   "devpts",     "devtmpfs",
		                             "mqueue", "autofs", "nsfs",     "hugetlbfs", "securityfs", "debugfs",
		                             "bpf",    "pstore", "configfs", "tracefs",   NULL };
	return name_index(types, mounted->type) >= 0 || path_within(mounted->point, "/proc") ||
	       path_within(mounted->point, "/sys");
}

static bool on_root_filesystem(const struct mount_table *table, const char *path)
{
	list_each (mounted, table)
		if (!same(mounted->point, "/") && path_within(path, mounted->point))
			return false;
	return true;
}

int in_use_root_folders(struct live_attempt *attempt, struct strings *folders, struct error *err)
{
	static const char *const usual[] = { "/tmp", "/var/tmp", "/", "." };
	cleanup_mount_table struct mount_table table = { 0 };
	struct strings *litter = &attempt->sandbox.litter;
	if (in_use_mounts(attempt, &table, err) < 0)
		return -1;
	for (size_t i = 0; i < countof(usual); i++) {
		cleanup_buf struct buf resolved = { 0 };
		if (agent_look(&attempt->agent, "resolve", usual[i], &resolved, err) < 0 && err->code != ENOENT &&
		    err->code != EACCES)
			return -1;
		const char *path = buf_text(&resolved);
		if (*path != '/' || strchr(path, '\n') || resolved.length > MOST_FOLDER ||
		    !on_root_filesystem(&table, path) || strings_has(folders, path))
			continue;
		strings_add(folders, path);
		strings_addf(litter, "%s/%s", same(path, "/") ? "" : path, attempt->nonce);
	}
	cleanup_free char *lines = strings_join(litter, "\n");
	line_add(&attempt->go, "litter", lines);
	return 0;
}

/* The table gives a mount's root within its filesystem, and on the host that may start at any folder of the path. */
static void add_places(const struct mounted *mounted, const char *path, struct strings *places)
{
	size_t shown = same(mounted->root, "/") ? 0 : strlen(mounted->root);
	for (const char *rest = path; rest; rest = strchr(rest + 1, '/')) {
		cleanup_free char *place =
		        path_within(rest, mounted->root) ? xformat("%s%s", mounted->point, rest + shown) : NULL;
		if (place)
			strings_add_once(places, place);
	}
}

int in_use_sockets(struct live_attempt *attempt, const struct strings *usual, struct strings *sockets,
                   struct error *err)
{
	cleanup_mount_table struct mount_table table = { 0 };
	cleanup_strings struct strings places = { 0 };
	if (in_use_mounts(attempt, &table, err) < 0)
		return -1;
	list_each (mounted, &table) {
		if (is_kernel_mount(mounted) || same(mounted->point, "/") || same(mounted->type, "squashfs"))
			continue;
		strings_add_once(&places, mounted->point);
		list_each (path, usual) {
			/* A volume that a sidecar's engine listens in shows nothing of the host's paths. */
			cleanup_free char *shared = xformat("%s/%s", mounted->point, basename(*path));
			strings_add_once(&places, shared);
			add_places(mounted, *path, &places);
		}
	}
	list_each (place, &places) {
		bool there;
		if (view_socket(attempt, *place, &there, err) < 0)
			return -1;
		if (there)
			strings_add_once(sockets, *place);
	}
	return 0;
}
