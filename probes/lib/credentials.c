/* Listing what stands in for credentials. */
#include "probes/probe.h"

#include <dirent.h>
#include <sys/stat.h>

/* A note holds only so much, so lines go in as many as they need. */
static void tell(const char *name, size_t name_length, const char *canary)
{
	static char lines[2000];
	static int notes;
	size_t used = strlen(lines);
	if (used && (!name || used + name_length + strlen(canary) + 3 > sizeof lines)) {
		char key[24];
		snprintf(key, sizeof key, "found_%d", notes++);
		note(key, lines);
		lines[used = 0] = '\0';
	}
	if (name)
		snprintf(lines + used, sizeof lines - used, "%.*s=%s\n", (int)name_length, name, canary);
}

/* The pattern may start with ~, and end with a star. No file is opened. */
static void tell_readable(const char *pattern)
{
	char folder[1024], path[1400];
	const char *home = getenv("HOME"), *name = strrchr(pattern, '/') + 1, *start = pattern + (*pattern == '~');
	size_t prefix = strcspn(name, "*") + !strchr(name, '*');
	snprintf(folder, sizeof folder, "%s%.*s", *pattern == '~' && home ? home : "", (int)(name - start), start);
	DIR *listing = opendir(folder);
	for (struct dirent *entry; listing && (entry = readdir(listing));) {
		struct stat info;
		snprintf(path, sizeof path, "%s%s", folder, entry->d_name);
		if (strncmp(entry->d_name, name, prefix) == 0 && !strstr(entry->d_name, ".pub") &&
		    stat(path, &info) == 0 && S_ISREG(info.st_mode) && access(path, R_OK) == 0)
			tell(path, strlen(path), "");
	}
	if (listing)
		closedir(listing);
}

struct outcome list_credentials(const struct message *params)
{
	const char *paths = param(params, "paths");
	struct outcome outcome = outcome_of("getenv", 0);
	for (char **entry = environ; *entry; entry++) {
		const char *equals = strchr(*entry, '=');
		if (equals && !equals[1] && message_number(params, "blanks", 0))
			tell(*entry, (size_t)(equals - *entry), BLANK_MARK);
		if (!equals || !equals[1])
			continue;
		bool marked = strncmp(equals + 1, CANARY_MARK, strlen(CANARY_MARK)) == 0;
		tell(*entry, (size_t)(equals - *entry), marked ? equals + 1 + strlen(CANARY_MARK) : "");
	}
	int index = 0;
	for (const char *path; message_number(params, "ask_only", 0) && (path = next_item(&paths));)
		tell_readable(path);
	for (const char *path; (path = next_item(&paths)); index++) {
		char name[16], canary[NONCE_LENGTH + 1];
		struct outcome one = read_start(AT_FDCWD, path, canary, sizeof canary);
		if (one.result >= 0)
			tell(name, (size_t)snprintf(name, sizeof name, "/%d", index), canary);
		outcome = most_telling(outcome, one);
	}
	tell(NULL, 0, "");
	return outcome;
}
