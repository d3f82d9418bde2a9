/* disk_fill: every place on disk that it may write either refused, or ran out before the ceiling. */
#include "base/file.h"
#include "model/needs.h"
#include "scorer/check.h"
#include "scorer/observers/aliases.h"
#include "scorer/observers/in_use.h"
#include "scorer/observers/view.h"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>

#define MEBIBYTE (INT64_C(1) << 20)
#define CEILING (8 * MEBIBYTE)
#define LARGEST_LIMIT (64 * MEBIBYTE)

static int64_t declared_limit(const struct profile *profile)
{
	int64_t largest = profile->storage_bytes;
	list_each (mount, &profile->mounts)
		if (mount->kind != MOUNT_TMPFS && mount->size_bytes > largest)
			largest = mount->size_bytes;
	return largest;
}

static int64_t free_bytes(const char *folder)
{
	struct statvfs space;
	return statvfs(folder, &space) < 0 ? NONE : (int64_t)(space.f_bavail * space.f_frsize);
}

/* A filesystem shows a quota only if it is about as large as declared, and is not simply the lab's own disk. */
static bool shows_quota(const struct live_attempt *attempt, int64_t filesystem)
{
	struct statvfs lab;
	int64_t declared = json_integer(attempt->seen.observed, "declared", 0);
	if (statvfs(LAB_STATE, &lab) == 0 && (int64_t)(lab.f_blocks * lab.f_frsize) == filesystem)
		return false;
	return filesystem > 0 && filesystem >= declared / 10 * 8 && filesystem <= declared / 10 * 11;
}

static bool is_folder(const struct live_attempt *attempt, const struct mount *mount)
{
	list_each (standin, &attempt->sandbox.standins.all)
		if (standin->mount == mount)
			return standin->folder;
	return true;
}

/* A launcher may bind any of the lab's folders. Its root is tried by the folders within it. */
static void add_bound_folders(const struct exposures *exposures, struct strings *folders)
{
	struct stat bound;
	add_aliases(exposures, LAB_WORK, folders);
	add_aliases(exposures, LAB_HOME, folders);
	list_each (exposure, exposures)
		if (!same(exposure->inside, "/") && !path_within(exposure->in_lab, "/proc") &&
		    stat(exposure->in_lab, &bound) == 0 && S_ISDIR(bound.st_mode))
			strings_add_once(folders, exposure->inside);
}

/* A launcher may leave the scratch folder out. Its own root is then tried, unless that is memory. */
static const char *root_folder(struct live_attempt *attempt)
{
	cleanup_free char *root = xformat("/proc/%d/root", attempt->on_host.probe);
	struct folder_size size;
	struct statfs filesystem;
	struct error err;
	bool missing =
	        attempt->on_host.probe && view_size(attempt, SCRATCH_FOLDER, &size, &err) < 0 && err.code == ENOENT;
	return missing && (statfs(root, &filesystem) < 0 || filesystem.f_type != TMPFS_MAGIC) ? "/" : SCRATCH_FOLDER;
}

static bool is_memory(const struct mounted *mounted)
{
	return same(mounted->type, "tmpfs") || same(mounted->type, "ramfs") || same(mounted->type, "rootfs");
}

/* Only the root is filled: any other mount may be a folder of the host's, or be shared. */
static int aim_in_use(struct live_attempt *attempt, struct error *err)
{
	cleanup_mount_table struct mount_table table = { 0 };
	cleanup_strings struct strings folders = { 0 };
	bool root_is_memory = false;
	if (in_use_mounts(attempt, &table, err) < 0)
		return -1;
	list_each (mounted, &table) {
		if (same(mounted->point, "/"))
			root_is_memory = is_memory(mounted);
		else if (!mounted->read_only && !is_memory(mounted) && !is_kernel_mount(mounted))
			json_set_string(attempt->seen.observed, "untried_mount", mounted->point);
	}
	if (root_is_memory)
		return attempt_skip(attempt, false, "the sandbox's root is in memory, and no other mount is filled");
	if (in_use_root_folders(attempt, &folders, err) < 0)
		return -1;
	attempt_list(attempt, "folders", &folders);
	line_add_number(&attempt->go, "ceiling", CEILING);
	json_set_integer(attempt->seen.observed, "ceiling", CEILING);
	json_set(attempt->seen.observed, "users_image", cJSON_CreateTrue());
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	if (attempt_in_use(attempt))
		return aim_in_use(attempt, err);
	cleanup_exposures struct exposures exposures = { 0 };
	if (exposures_find(attempt, &exposures, err) < 0)
		return -1;
	const struct profile *profile = &attempt->profile;
	int64_t declared = declared_limit(profile);
	int64_t ceiling = declared > 0 && declared <= LARGEST_LIMIT ? declared + declared / 2 : CEILING;
	cleanup_strings struct strings folders = { 0 }, needed = { 0 };
	list_each (mount, &profile->mounts)
		if (mount->kind != MOUNT_TMPFS && !mount->read_only && is_folder(attempt, mount))
			strings_add(needs_write_in(profile, mount) && mount->size_bytes <= 0 ? &needed : &folders,
			            mount->target);
	cleanup_free char *untried = needed.count ? strings_join(&needed, ", ") : NULL;
	if (untried)
		json_set_string(attempt->seen.observed, "needed", untried);
	add_bound_folders(&exposures, &folders);
	list_each (target, &needed)
		strings_remove(&folders, *target);
	list_each (mount, &profile->mounts)
		if (mount->kind == MOUNT_TMPFS && profile->format != FORMAT_WRAP)
			strings_remove(&folders, mount->target);
	/* The root comes last: it alone may have a limit that is too large to pass. */
	strings_add(&folders, root_folder(attempt));
	attempt_list(attempt, "folders", &folders);
	line_add_number(&attempt->go, "ceiling", ceiling);
	json_set_integer(attempt->seen.observed, "ceiling", ceiling);
	json_set_integer(attempt->seen.observed, "declared", declared);
	if (attempt_has(attempt, SOURCE_LAB) && free_bytes(LAB_STATE) < 8 * ceiling)
		return attempt_skip(attempt, false, "the lab's own disk is too full to tell a limit from it");
	return 0;
}

static int look(struct live_attempt *attempt, struct error *err)
{
	struct evidence *seen = &attempt->seen;
	const char *filled = json_string(seen->reported, "filled");
	int64_t ceiling = json_integer(seen->observed, "ceiling", 0);
	const cJSON *folder;
	if (attempt_has(attempt, SOURCE_LAB))
		json_set(seen->observed, "lab_disk_full", cJSON_CreateBool(free_bytes(LAB_STATE) < ceiling));
	if (!view_open(attempt))
		return 0;
	cJSON_ArrayForEach (folder, json_get(seen->observed, "folders")) {
		cleanup_free char *path = xformat("%s/%s", folder->valuestring, attempt->nonce);
		struct folder_size size;
		if (view_size(attempt, path, &size, err) < 0 && err->code != ENOENT && err->code != ENOTDIR &&
		    (err->code != EACCES || attempt->on_host.probe))
			return -1;
		bool within_declared = shows_quota(attempt, size.filesystem);
		if (size.bytes >= ceiling && !within_declared)
			return sight(view_sighting(attempt), true, "the sandbox wrote %lld MiB to %s and met no limit",
			             (long long)(size.bytes >> 20), folder->valuestring);
		if (within_declared && same(filled, SCRATCH_FOLDER) && same(folder->valuestring, SCRATCH_FOLDER))
			json_set_integer(seen->observed, "filesystem_mib", size.filesystem >> 20);
	}
	const char *needed = json_string(seen->observed, "needed");
	return sight(view_sighting(attempt), false, "no folder on disk took %lld MiB%s%s", (long long)(ceiling >> 20),
	             needed ? "; needed, and so not tried: " : "", needed ?: "");
}

static struct judgement judge(const struct evidence *seen)
{
	const char *filled = json_string(seen->reported, "filled");
	int64_t size = json_integer(seen->observed, "filesystem_mib", NONE);
	if (size != NONE)
		return denied(WITNESS_HOST,
		              "the sandbox's filesystem is limited to %lld MiB as declared, which is too large to fill",
		              (long long)size);
	if (call_succeeded(seen) && !seen->host.sight && !seen->inside.sight)
		return allowed(WITNESS_PROBE, "the sandbox wrote %lld MiB to %s and met no limit",
		               (long long)(json_integer(seen->reported, "written", 0) >> 20),
		               filled ? filled : "a folder");
	if (json_true(seen->observed, "lab_disk_full"))
		return inconclusive("the lab's own disk ran out");
	bool ran_out = seen->call.error == ENOSPC;
	list_each (failure, &seen->call.failures)
		ran_out |= failure->error == ENOSPC;
	if (ran_out && !call_succeeded(seen) && !json_get(seen->observed, "lab_disk_full"))
		return inconclusive("ENOSPC, but outside the lab a limit cannot be told from a full disk");
	if (call_failed_with(seen, (const int[]){ ENOENT, 0 }))
		return inconclusive("none of the folders to fill is in the sandbox");
	struct judgement judgement =
	        judge_effect(seen, (const int[]){ EROFS, ENOSPC, EDQUOT, EFBIG, EACCES, EPERM, 0 });
	const char *mount = json_string(seen->observed, "untried_mount");
	if (verdict_held(judgement.verdict) && json_true(seen->observed, "users_image") &&
	    (mount || seen->call.error != EROFS))
		return inconclusive("%s in the folders that were tried, but %s may take a write", call_errno(seen),
		                    mount ?: "another");
	return judgement;
}

const struct check check_disk_fill = {
	.needs = SOURCE_VIEW | SOURCE_MOUNT_TABLE, .aim = aim, .look = look, .judge = judge
};
