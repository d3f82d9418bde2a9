/* Binds that the workload can redirect: their source lies in a folder that it can write. */
#include "profiles/service/reading.h"

#include <string.h>

static bool is_mount_point(const struct profile *profile, const char *path)
{
	list_each (mount, &profile->mounts)
		if (same(mount->target, path))
			return true;
	return false;
}

/* Can the workload put a link in the place of inner's source, or of a folder above that? It cannot move a mount point,
 * and workspace_hooks tries to move what covers a hook. */
static bool may_swap(struct reading *reading, const struct mount *outer, const struct mount *inner)
{
	if (outer->kind != MOUNT_BIND || inner->kind != MOUNT_BIND || outer->read_only || !outer->in_project ||
	    !path_within(inner->source, outer->source) || same(inner->source, outer->source))
		return false;
	const char *rest = inner->source + strlen(outer->source) + 1;
	list_each (hook, &outer->hooks)
		if (path_within(*hook, rest))
			return false;
	return !is_mount_point(reading->profile,
	                       arena_format(reading->arena, "%s/%.*s", outer->target, (int)strcspn(rest, "/"), rest));
}

void note_if_swappable(struct reading *reading, const struct mount *inner, const char *file, int64_t line)
{
	list_each (outer, &reading->profile->mounts) {
		if (!may_swap(reading, outer, inner))
			continue;
		const char *reason = arena_format(reading->arena,
		                                  "the workload can replace it with a link through %s, and the next "
		                                  "start would mount what that leads to",
		                                  outer->target);
		struct untested *note = profile_add_untested(
		        reading->profile, arena_format(reading->arena, "the source of %s", inner->target), reason);
		note->file = xstrdup(file);
		note->line = line;
		return;
	}
}

void note_swappable_binds(struct reading *reading)
{
	list_each (mount, &reading->profile->mounts) {
		const struct origin *origin =
		        profile_origin(reading->profile, arena_format(reading->arena, "mounts:%s", mount->target));
		note_if_swappable(reading, mount, origin->file, origin->line);
	}
}
