/* A small Landlock launcher. Usage: landlocked [--read PATH | --write PATH]... PROGRAM [ARGUMENT]...
 * With no arguments it says, by its status, whether this kernel has Landlock. */
#include <err.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define READ (LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR)
/* Every right of Landlock's first version. */
#define ALL ((LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1)

static void allow(int ruleset, const char *folder, __u64 rights)
{
	struct landlock_path_beneath_attr rule = { rights, open(folder, O_PATH | O_CLOEXEC) };
	if (rule.parent_fd < 0 || syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
		err(1, "%s", folder);
	close(rule.parent_fd);
}

int main(int argc, char **argv)
{
	struct landlock_ruleset_attr handled = { .handled_access_fs = ALL };
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, &handled, sizeof handled, 0), at = 1;
	if (ruleset < 0)
		err(1, "make a ruleset");
	if (argc == 1)
		return 0;
	for (; at + 2 < argc && strncmp(argv[at], "--", 2) == 0; at += 2)
		allow(ruleset, argv[at + 1], strcmp(argv[at], "--write") == 0 ? ALL : READ);
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
		err(1, "confine itself");
	execv(argv[at], argv + at);
	err(1, "%s", argv[at]);
}
