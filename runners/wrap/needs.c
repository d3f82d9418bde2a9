#include "runners/wrap/needs.h"

#include "base/file.h"
#include "model/credentials.h"
#include "runners/program.h"
#include "runners/wrap/copies.h"

#include <string.h>
#include <sys/stat.h>

#define STANDARD_FOLDERS (&STANDARD_PATH[strlen("PATH=")])

enum { MOST_SCRIPT = 1 << 20, MOST_CREDENTIALS = 64 };

struct needs {
	struct strings files;
	struct strings search; /* the folders for PATH, before the standard ones */
	struct strings environment;
	struct strings tied; /* files that spell out the caller's home or working folder */
	struct buf words; /* of the command and its files */
};

static void needs_free(struct needs *needs)
{
	strings_free(&needs->files);
	strings_free(&needs->search);
	strings_free(&needs->environment);
	strings_free(&needs->tied);
	buf_free(&needs->words);
}

static bool on_standard_path(const char *name)
{
	cleanup_strings struct strings folders = { 0 };
	strings_split(&folders, STANDARD_FOLDERS, ":");
	list_each (folder, &folders) {
		cleanup_free char *path = xformat("%s/%s", *folder, name);
		if (access(path, X_OK) == 0)
			return true;
	}
	return false;
}

static bool is_script(const char *path)
{
	char start[2];
	cleanup_fd int fd = open(path, O_RDONLY | O_CLOEXEC);
	return fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", sizeof start) == 0;
}

/* "#!/usr/bin/env NAME" gets the caller's NAME. If that is a script, as a version manager's shim is, it needs more of
 * the caller's home than the lab has, and the system's NAME is preferred. */
static int add_interpreter(struct needs *needs, const char *script, const char *text, struct error *err)
{
	cleanup_free char *line = xstrndup(text + 2, strcspn(text + 2, "\n"));
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, line, " \t");
	if (!words.count)
		return fail(err, "%s names no interpreter after #!", script);
	size_t at = ends_with(words.items[0], "/env") ? 1 : 0;
	while (at && at < words.count && (*words.items[at] == '-' || strchr(words.items[at], '=')))
		at++;
	if (at == words.count)
		return 0;
	cleanup_free char *interpreter = find_program(words.items[at]);
	if (at && on_standard_path(words.items[at]) && (!interpreter || is_script(interpreter)))
		return 0;
	if (!interpreter)
		return fail(err, "%s needs the interpreter \"%s\", which is missing", script, words.items[at]);
	strings_add_once(&needs->files, interpreter);
	return 0;
}

/* What the caller runs by its bare name can be run so in the lab. */
static void add_to_search(struct needs *needs, const char *path)
{
	const char *name = strrchr(path, '/') + 1;
	cleanup_free char *found = find_program(name), *folder = xstrndup(path, (size_t)(name - 1 - path));
	cleanup_strings struct strings standard = { 0 };
	strings_split(&standard, STANDARD_FOLDERS, ":");
	if (same(found, path) && !strings_has(&standard, folder))
		strings_add_once(&needs->search, folder);
}

static int examine(struct needs *needs, const char *path, struct error *err)
{
	cleanup_free char *program = find_program(path);
	cleanup_buf struct buf text = { 0 };
	struct stat info;
	struct error ignored;
	if (program)
		add_to_search(needs, path);
	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) ||
	    read_file(AT_FDCWD, path, MOST_SCRIPT, &text, &ignored) < 0)
		return 0;
	cleanup_free char *moved = in_lab_terms(buf_text(&text));
	if (!same(moved, buf_text(&text)))
		strings_add(&needs->tied, path);
	buf_printf(&needs->words, "\n%s", buf_text(&text));
	if (!program || !starts_with(buf_text(&text), "#!"))
		return 0;
	return add_interpreter(needs, path, text.data, err);
}

static void add_for_firejail(struct needs *needs)
{
	static const char *const configuration[] = { "/etc/firejail", "/etc/login.defs" };
	for (size_t i = 0; i < countof(configuration); i++)
		if (access(configuration[i], R_OK) == 0)
			strings_add_once(&needs->files, configuration[i]);
	/* Seeing no kernel threads, it would take the lab for one of its own sandboxes, and confine nothing. */
	strings_add(&needs->environment, "container=lxc");
}

/* A launcher that passes a credential on by name shows that only if the variable is set. */
static void note_words(const char *text, cJSON *settings)
{
	static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
	cleanup_strings struct strings credentials = { 0 };
	bool helper = false;
	for (const char *at = text; *(at += strcspn(at, letters)); at += strspn(at, letters)) {
		cleanup_free char *word = xstrndup(at, strspn(at, letters));
		const char *sign = at - (at > text && strchr("\"'", at[-1]));
		/* What follows an equals sign may be a credential itself. */
		bool is_name = !strpbrk(word, "abcdefghijklmnopqrstuvwxyz") && !(sign > text && sign[-1] == '=');
		helper |= same(word, "slirp4netns") || same(word, "pasta");
		if (is_name && is_credential_name(word) && credentials.count < MOST_CREDENTIALS)
			strings_add_once(&credentials, word);
	}
	json_set(settings, "credentials", json_of_strings(&credentials));
	json_set(settings, "network_helper", cJSON_CreateBool(helper));
}

int needs_gather(struct runtime *runtime, const struct strings *named, struct error *err)
{
	cleanup(needs_free) struct needs needs = { 0 };
	strings_add(&needs.files, runtime->facts.path);
	list_each (file, named)
		strings_add_once(&needs.files, *file);
	buf_puts(&needs.words, strrchr(runtime->facts.path, '/'));
	list_each (argument, &runtime->facts.flags)
		buf_printf(&needs.words, " %s", *argument);
	/* The list grows as interpreters are found. */
	for (size_t i = 0; i < needs.files.count; i++)
		if (examine(&needs, needs.files.items[i], err) < 0)
			return -1;
	if (strstr(needs.words.data, "firejail"))
		add_for_firejail(&needs);
	list_each (file, &needs.files)
		if (copies_add(runtime, *file, err) < 0)
			return -1;
	note_words(needs.words.data, runtime->settings);
	json_set(runtime->settings, "tied", json_of_strings(&needs.tied));
	strings_add(&needs.search, STANDARD_FOLDERS);
	cleanup_free char *search = strings_join(&needs.search, ":");
	strings_addf(&needs.environment, "PATH=%s", search);
	json_set(runtime->settings, "environment", json_of_strings(&needs.environment));
	return 0;
}
