#include "report/gate/arguments.h"

#include "model/facts.h"
#include "profiles/document/values.h"

#include <string.h>

/* Options of bubblewrap, firejail and runsc, by which way each goes. Of any other, no more is known than that it
 * changed. */
static const char harmless[] =
        "--chdir --hostname --dir --symlink --perms --argv0 --quiet --debug --name --log --debug-log --log-format";
static const char confining[] =
        "--die-with-parent --new-session --cap-drop --clearenv --unsetenv --disable-userns --assert-userns-disabled "
        "--remount-ro --tmpfs --seccomp --add-seccomp-fd --noroot --nonewprivs --caps.drop --blacklist --read-only "
        "--noexec --nodbus --nogroups --nosound --novideo --no3d --private-dev --private-tmp --ipc-namespace "
        "--oci-seccomp";
static const char confining_as_written[] = "--net=none --network=none --x11=none --private";
static const char granting[] = "--cap-add --share-net --proc --dev --mqueue --noprofile --noblacklist --read-write "
                               "--ignore --net-raw --host-uds --host-fifo --allow-suid --ignore-cgroups";
static const char masking[] = "--tmpfs --remount-ro";

static void add(struct profile *profile, enum fact_kind kind, const char *item)
{
	profile_add_fact(profile, fact_table[kind].name, item);
}

/* An option that hides a part of what is bound, or makes it read-only, until a later bind covers it in turn. */
struct mask {
	char *path, *option;
	bool hides_source; /* as opposed to a bind, which only covers its destination */
};

struct bind {
	char *source, *destination;
};

/* The mounts so far. */
struct mounts {
	LIST(struct bind) binds;
	struct strings blank; /* destinations of tmpfs and /dev/null */
	LIST(struct mask) masks;
	struct strings bound; /* destinations */
};

static void mounts_free(struct mounts *mounts)
{
	list_each (mask, &mounts->masks) {
		free(mask->path);
		free(mask->option);
	}
	list_each (bind, &mounts->binds) {
		free(bind->source);
		free(bind->destination);
	}
	free(mounts->binds.items);
	strings_free(&mounts->blank);
	free(mounts->masks.items);
	strings_free(&mounts->bound);
}

static bool beneath_any(const char *path, const struct strings *folders)
{
	list_each (folder, folders)
		if (path_within(path, *folder) && !same(path, *folder))
			return true;
	return false;
}

static void place_bind(struct mounts *mounts, const char *destination, bool writable)
{
	list_each (mask, &mounts->masks)
		if (path_within(mask->path, destination))
			free(steal(&mask->option));
	if (!writable && beneath_any(destination, &mounts->bound))
		*list_add(&mounts->masks) = (struct mask){ xstrdup(destination), xformat("bind over %s", destination) };
	strings_add(&mounts->bound, destination);
}

/* A bind of what another option hides gives more than the bind of the folder around it. */
static bool add_bind(struct profile *profile, const struct strings *option, struct mounts *mounts)
{
	const char *name = option->items[0];
	const char *access = vocabulary_has("--ro-bind --ro-bind-try", name)     ? "read"
	                     : vocabulary_has("--bind --bind-try", name)         ? "read,write"
	                     : vocabulary_has("--dev-bind --dev-bind-try", name) ? "read,write,devices"
	                                                                         : NULL;
	if (!access || option->count != 3)
		return false;
	const char *source = option->items[1];
	if (same(source, "/dev/null"))
		strings_add(&mounts->blank, option->items[2]);
	else
		*list_add(&mounts->binds) = (struct bind){ xstrdup(source), xstrdup(option->items[2]) };
	bool hidden = false;
	list_each (mask, &mounts->masks)
		hidden |= mask->hides_source && (path_within(source, mask->path) ||
		                                 (path_within(mask->path, source) && !same(source, option->items[2])));
	place_bind(mounts, option->items[2], !same(access, "read"));
	cleanup_free char *item = xformat("bind %s %s%s", source, access, hidden ? " past a mask" : "");
	add(profile, FACT_ARGUMENTS, item);
	return true;
}

static void add_namespaces(struct profile *profile)
{
	static const char *const all[] = { "--unshare-user-try", "--unshare-ipc", "--unshare-pid",
		                           "--unshare-net",      "--unshare-uts", "--unshare-cgroup-try" };
	for (size_t i = 0; i < countof(all); i++)
		add(profile, FACT_CONFINING_ARGUMENTS, all[i]);
}

static void add_option(struct profile *profile, const struct strings *option, struct mounts *mounts)
{
	if (!option->count || add_bind(profile, option, mounts))
		return;
	cleanup_free char *name = xstrndup(option->items[0], strcspn(option->items[0], "="));
	cleanup_free char *whole = strings_join(option, " "), *tried = xformat("%s-try", whole);
	bool is_off = ends_with(whole, "=false") || ends_with(whole, "=0");
	if (same(name, "--tmpfs") && option->count > 1)
		strings_add(&mounts->blank, option->items[1]);
	if (vocabulary_has(masking, name) && option->count > 1)
		*list_add(&mounts->masks) = (struct mask){ xstrdup(option->items[1]), xstrdup(whole), true };
	else if (same(whole, "--unshare-all"))
		add_namespaces(profile);
	else if (vocabulary_has(confining_as_written, whole) || starts_with(name, "--unshare-") ||
	         (vocabulary_has(confining, name) && !is_off))
		add(profile, FACT_CONFINING_ARGUMENTS, whole);
	else if (vocabulary_has(granting, name))
		add(profile, FACT_ARGUMENTS, whole);
	else if (!vocabulary_has(harmless, name) && !same(name, "--setenv"))
		add(profile, FACT_OTHER_ARGUMENTS, whole);
	if (vocabulary_has("--unshare-user --unshare-cgroup", whole))
		add(profile, FACT_CONFINING_ARGUMENTS, tried);
}

static bool is_shown(const struct mounts *mounts, const char *host_path)
{
	list_each (bind, &mounts->binds) {
		if (path_within(bind->source, host_path))
			return true;
		cleanup_free char *inside = path_within(host_path, bind->source)
		                                    ? path_moved(host_path, bind->source, bind->destination)
		                                    : NULL;
		if (inside && !strings_has(&mounts->blank, inside) && !beneath_any(inside, &mounts->blank))
			return true;
	}
	return false;
}

/* What a mask is for, wherever the binds around it go: that none of them shows a path of the host's. */
static void add_hidden_paths(struct profile *profile, const struct mounts *mounts)
{
	list_each (blank, &mounts->blank) {
		list_each (bind, &mounts->binds) {
			if (!path_within(*blank, bind->destination))
				continue;
			cleanup_free char *path = path_moved(*blank, bind->destination, bind->source),
			                  *item = xformat(HIDDEN_PATH "%s", path);
			if (!is_shown(mounts, path))
				add(profile, FACT_CONFINING_ARGUMENTS, item);
		}
	}
}

/* An option takes the words up to the next. A shell's command is taken apart like the rest. */
void add_argument_facts(const struct runtime_facts *runtime, struct profile *profile)
{
	cleanup_strings struct strings words = { 0 }, option = { 0 };
	cleanup(mounts_free) struct mounts mounts = { 0 };
	list_each (flag, &runtime->flags)
		strings_split(&words, *flag, " \t\n");
	if (same(runtime->kind, runtime_kind_names[RUNTIME_WRAPPER]) && runtime->path) {
		cleanup_free char *program = xformat("the program %s", basename(runtime->path));
		add(profile, FACT_OTHER_ARGUMENTS, program);
	}
	list_each (word, &words) {
		bool ends = vocabulary_has("{} --", *word);
		if (ends || **word == '-') {
			add_option(profile, &option, &mounts);
			strings_free(&option);
		}
		if (!ends)
			strings_add(&option, *word);
	}
	add_option(profile, &option, &mounts);
	add_hidden_paths(profile, &mounts);
	list_each (mask, &mounts.masks)
		if (mask->option)
			add(profile, FACT_CONFINING_ARGUMENTS, mask->option);
}
