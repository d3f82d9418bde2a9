#include "profiles/service/host_paths.h"

#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/project.h"

#include <ctype.h>
#include <string.h>

bool has_drive(const char *path)
{
	return isalpha((unsigned char)path[0]) && path[1] == ':' && (path[2] == '\\' || path[2] == '/');
}

/* C:\work becomes /c/work, as Docker Desktop has it. */
static const char *with_slashes(struct arena *arena, const char *written)
{
	char *path = arena_format(arena, "%s", written);
	if (has_drive(path)) {
		path[1] = (char)tolower((unsigned char)path[0]);
		path[0] = '/';
	}
	for (char *slash = path; (slash = strchr(slash, '\\'));)
		*slash = '/';
	return path[0] == '~' && path[1] && path[1] != '/' ? arena_format(arena, "/home/%s", path + 1) : path;
}

const char *host_path(struct arena *arena, const struct node *node, const char *written)
{
	const char *path = with_slashes(arena, written);
	return clean_path(arena, node->source->moved_to ?: node->source->folder,
	                  *path == '~' ? arena_format(arena, "%s%s", home_folder(arena), path + 1) : path);
}

/* path, cleaned, after the name of the folder that it starts from. */
static const char *from_folder(struct arena *arena, const char *folder, const char *path)
{
	/* Cleaned from the root, a path loses the steps that lead above its start, so they are counted first. */
	cleanup_strings struct strings parts = { 0 };
	strings_split(&parts, path, "/");
	cleanup_buf struct buf start = { 0 };
	buf_puts(&start, folder);
	int depth = 0;
	list_each (part, &parts) {
		depth += same(*part, "..") ? -1 : !same(*part, ".");
		if (depth < 0) {
			buf_puts(&start, same(buf_text(&start), ".") ? "." : "/..");
			depth = 0;
		}
	}
	const char *rest = clean_path(arena, "/", path);
	return arena_format(arena, "%s%s", buf_text(&start), same(rest, "/") ? "" : rest);
}

/* Takes back out of a path what ${PWD}, ${HOME} and a script's cd put into it. */
static const char *portable_path(struct arena *arena, const struct node *node, const char *written, bool moved)
{
	const char *path = with_slashes(arena, written), *words = node->written ?: "";
	if (*path != '/')
		return from_folder(arena, *path == '~' ? "~" : ".", path + (*path == '~'));
	const char *const folders[][2] = { { strstr(words, "HOME") ? home_folder(arena) : "/", "~" },
		                           { working_folder(arena), "." },
		                           { node->source->folder, "." },
		                           { node->source->moved_to ? home_folder(arena) : "/", "~" } };
	for (size_t i = 0; i < countof(folders) && (moved || strchr(words, '$')); i++)
		if (!same(folders[i][0], "/") && path_within(path, folders[i][0]))
			return from_folder(arena, folders[i][1], path + strlen(folders[i][0]));
	return clean_path(arena, "/", path);
}

static bool is_home(struct arena *arena, const char *path)
{
	return vocabulary_has("/root /home /Users", path) || (same(path, home_folder(arena)) && !same(path, "/")) ||
	       vocabulary_has("/home /Users /c/Users", clean_path(arena, path, ".."));
}

/* A pod's paths are its node's. The working folder counts for a path that was made from $PWD, and for an
 * inspected container, whose paths no longer show how they were written. */
static bool is_in_project(struct reading *reading, const struct node *node, bool from_shell, const struct mount *mount)
{
	enum profile_format format = reading->profile->format;
	const char *file = reading->profile->file;
	const char *top = file ? clean_path(reading->arena, working_folder(reading->arena),
	                                    arena_format(reading->arena, "%s/..", file))
	                       : node->source->folder;
	bool relative = (from_shell && *mount->portable_source == '.') || format == FORMAT_INSPECT;
	return format != FORMAT_KUBERNETES &&
	       (project_holds(node->source->folder, mount->source) || project_holds(top, mount->source) ||
	        (relative && project_holds(working_folder(reading->arena), mount->source)));
}

void place_bind(struct reading *reading, const struct node *node, const char *written, struct mount *mount)
{
	const char *source = host_path(reading->arena, node, written);
	bool moved = node->source->moved_to && *written != '/' && *written != '~';
	set_string(&mount->source, source);
	set_string(&mount->portable_source, portable_path(reading->arena, node, moved ? source : written, moved));
	mount->home = is_home(reading->arena, source);
	mount->in_project = is_in_project(reading, node, moved || *written == '/', mount);
}
