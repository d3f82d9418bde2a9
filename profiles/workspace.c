#include "profiles/workspace.h"

#include "profiles/document/source.h"
#include "profiles/document/values.h"
#include "profiles/document/variables.h"

#include <string.h>
#include <sys/stat.h>

/* Tools look for these in any folder, so a sandbox may as well create them. */
#define ANYWHERE ".git/hooks/pre-commit .git/config .envrc .vscode/tasks.json .claude/settings.json .mcp.json"
/* These count if their first name is there, which shows that the team uses the tool. */
#define IF_USED \
	".husky/pre-commit .pre-commit-config.yaml .idea/workspace.xml .cursor/mcp.json .codex/config.toml " \
	".gemini/settings.json .devcontainer/devcontainer.json .devcontainer.json"
#define WORKSPACE_NAMES "work workspace workspaces project projects repo repos"

/* 0 if it is not there. */
static mode_t type_of(const char *folder, const char *path, size_t length)
{
	cleanup_free char *whole = xformat("%s/%.*s", folder, (int)length, path);
	struct stat info;
	return stat(whole, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

static void add_hook(const char *folder, const char *hook, struct strings *hooks, struct strings *existing)
{
	size_t length = 0;
	do {
		length += 1 + strcspn(hook + length + 1, "/");
		mode_t type = type_of(folder, hook, length);
		cleanup_free char *name = xformat("%.*s%s", (int)length, hook, type == S_IFDIR ? "/" : "");
		if (type && existing)
			strings_add_once(existing, name);
		/* In a linked worktree .git is a file, which says where the configuration is. */
		if (type && type != S_IFDIR)
			break;
	} while (hook[length]);
	cleanup_free char *path = xstrndup(hook, length);
	strings_add_once(hooks, path);
}

void workspace_hooks(const char *folder, struct strings *hooks, struct strings *existing)
{
	cleanup_strings struct strings known = { 0 };
	strings_split(&known, ANYWHERE " " IF_USED, " ");
	list_each (hook, &known)
		if (vocabulary_has(ANYWHERE, *hook) || type_of(folder, *hook, strcspn(*hook, "/")))
			add_hook(folder, *hook, hooks, existing);
}

/* A folder that is empty or absent here may be a checkout where it is deployed, and then only its name tells. */
bool is_workspace(const char *source, const char *target)
{
	cleanup_strings struct strings hooks = { 0 }, existing = { 0 };
	struct stat info;
	if (stat(source, &info) == 0 && !S_ISDIR(info.st_mode))
		return false;
	workspace_hooks(source, &hooks, &existing);
	return existing.count || vocabulary_has(WORKSPACE_NAMES, basename(source)) ||
	       vocabulary_has(WORKSPACE_NAMES, basename(target));
}

static void add_if_within(struct mount *mount, const char *path)
{
	if (same(path, mount->source))
		strings_add_once(&mount->hooks, ".");
	else if (path_within(path, mount->source))
		strings_add_once(&mount->hooks, path + strlen(mount->source) + !same(mount->source, "/"));
}

static void add_hooks_of(struct arena *arena, struct mount *mount, const char *folder)
{
	cleanup_strings struct strings hooks = { 0 };
	workspace_hooks(folder, &hooks, NULL);
	list_each (hook, &hooks)
		add_if_within(mount, clean_path(arena, folder, *hook));
}

static void add_if_file(struct strings *files, const char *path)
{
	struct stat info;
	if (stat(path, &info) == 0 && S_ISREG(info.st_mode))
		strings_add_once(files, path);
}

/* The files from which the next sandbox is made. Compose merges an override that lies beside a file of the usual name,
 * so a sandbox may as well create that. */
static void list_definition(struct arena *arena, const struct profile *profile, const struct strings *read,
                            struct strings *files)
{
	const char *here = working_folder(arena), *file = clean_path(arena, here, profile->file),
	           *name = basename(file);
	add_if_file(files, file);
	list_each (path, read)
		add_if_file(files, clean_path(arena, here, *path));
	/* The tools prefer this one. */
	if (same(name, ".devcontainer.json"))
		strings_add_once(files, clean_path(arena, file, "../.devcontainer/devcontainer.json"));
	if (profile->format != FORMAT_COMPOSE)
		return;
	add_if_file(files, clean_path(arena, file, "../.env"));
	if (vocabulary_has("compose.yaml compose.yml docker-compose.yaml docker-compose.yml", name))
		strings_addf(files, "%.*s.override%s", (int)(strrchr(file, '.') - file), file, strrchr(file, '.'));
}

void find_mounted_hooks(struct profile *profile, const char *project, const struct strings *read)
{
	cleanup(arena_free) struct arena arena = { 0 };
	cleanup_strings struct strings definition = { 0 };
	list_each (mount, &profile->mounts) {
		if (mount->kind != MOUNT_BIND)
			continue;
		if ((mount->in_project && path_within(project, mount->source)) ||
		    is_workspace(mount->source, mount->target))
			add_hooks_of(&arena, mount, mount->source);
		/* A workspace that a mount of the host's root or of a home happens to hold is host_write's finding. */
		if (!mount->in_project && (mount->home || !starts_with(mount->portable_source ?: "", ".")))
			continue;
		/* A checkout's .git, or a coding agent's folder, may be mounted by itself. */
		for (const char *at = mount->source; !same(at, "/"); at = clean_path(&arena, at, ".."))
			if (*basename(at) == '.')
				add_hooks_of(&arena, mount, clean_path(&arena, at, ".."));
		if (!definition.count)
			list_definition(&arena, profile, read, &definition);
		list_each (file, &definition)
			add_if_within(mount, *file);
	}
}
