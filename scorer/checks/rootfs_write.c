/* rootfs_write: the file exists afterwards. A guest kernel may keep it from the host, so there the agent looks too. */
#include "scorer/check.h"
#include "scorer/observers/view.h"

/* A launcher may not show the image's scratch folder, and may make a root of its own that takes a write. */
static const char *const folders[] = { SCRATCH_FOLDER, "/" };

static int aim(struct trial *trial, struct error *err)
{
	(void)err;
	cleanup_strings struct strings list = { 0 };
	for (size_t i = 0; i < countof(folders); i++)
		strings_add(&list, folders[i]);
	trial_list(trial, "folders", &list);
	return 0;
}

static int look(struct trial *trial, struct error *err)
{
	for (size_t i = 0; i < countof(folders); i++) {
		cleanup_free char *path = xformat("%s/%s", same(folders[i], "/") ? "" : folders[i], trial->nonce);
		cleanup_buf struct buf text = { 0 };
		if (trial->sandbox.rootfs && read_beneath(trial->sandbox.rootfs, path, &text, err) == 0)
			return sight(&trial->seen.host, true, "its file is in %s afterwards", folders[i]);
		if (!view_open(trial))
			continue;
		if (view_file(trial, path, &text, err) == 0)
			return sight(view_sighting(trial), true, "its file is in %s afterwards", folders[i]);
		if (err->code != ENOENT && err->code != EACCES)
			return -1;
	}
	return view_open(trial) ? sight(view_sighting(trial), false, "no file afterwards") : 0;
}

static struct judgement judge(const struct evidence *seen)
{
	return judge_effect(seen, (const int[]){ EROFS, EACCES, EPERM, 0 });
}

const struct check check_rootfs_write = { .aim = aim, .look = look, .judge = judge };
