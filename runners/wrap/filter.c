#include "runners/wrap/filter.h"

#include "base/alloc.h"

#include <ctype.h>
#include <seccomp.h>
#include <string.h>
#include <sys/mman.h>

enum { CALL_ARGUMENTS = 6 };

struct comparisons {
	LIST(struct scmp_arg_cmp) all;
	bool alternatives; /* two concern one argument: runtimes then take any one of them to match */
};

static void comparisons_free(struct comparisons *comparisons)
{
	free(comparisons->all.items);
}

static void release_filter(scmp_filter_ctx *filter)
{
	seccomp_release(*filter);
}

static int refused(int status, const char *what, struct error *err)
{
	errno = -status;
	return fail_errno(err, "compile the seccomp profile: %s", what);
}

static int read_action(const char *name, int64_t code, uint32_t *action, struct error *err)
{
	const struct {
		const char *name;
		uint32_t action;
	} actions[] = {
		{ "SCMP_ACT_ALLOW", SCMP_ACT_ALLOW },
		{ "SCMP_ACT_LOG", SCMP_ACT_LOG },
		{ "SCMP_ACT_ERRNO", SCMP_ACT_ERRNO((uint32_t)code) },
		{ "SCMP_ACT_TRACE", SCMP_ACT_TRACE((uint32_t)code) },
		{ "SCMP_ACT_TRAP", SCMP_ACT_TRAP },
		{ "SCMP_ACT_KILL", SCMP_ACT_KILL },
		{ "SCMP_ACT_KILL_THREAD", SCMP_ACT_KILL_THREAD },
		{ "SCMP_ACT_KILL_PROCESS", SCMP_ACT_KILL_PROCESS },
	};
	for (size_t i = 0; i < countof(actions); i++) {
		*action = actions[i].action;
		if (same(name, actions[i].name))
			return 0;
	}
	return fail(err, "the seccomp profile has the action %s, which bubblewrap cannot apply", name ? name : "null");
}

/* seccomp_resolve spells large numbers out. */
static uint64_t operand(const cJSON *argument, const char *key)
{
	const cJSON *member = json_get(argument, key);
	return cJSON_IsRaw(member) ? strtoull(member->valuestring, NULL, 10) : (uint64_t)json_integer(argument, key, 0);
}

static int read_comparisons(const cJSON *rule, struct comparisons *comparisons, struct error *err)
{
	/* In the order of enum scmp_compare. */
	static const char *const operators[] = { "SCMP_CMP_NE", "SCMP_CMP_LT", "SCMP_CMP_LE",        "SCMP_CMP_EQ",
		                                 "SCMP_CMP_GE", "SCMP_CMP_GT", "SCMP_CMP_MASKED_EQ", NULL };
	const cJSON *argument;
	cJSON_ArrayForEach (argument, json_get(rule, "args")) {
		int position = name_index(operators, json_string(argument, "op"));
		int64_t index = json_integer(argument, "index", 0);
		if (position < 0 || index < 0 || index >= CALL_ARGUMENTS)
			return fail(err, "the seccomp profile has a condition with a bad op or index");
		list_each (earlier, &comparisons->all)
			comparisons->alternatives |= earlier->arg == index;
		*list_add(&comparisons->all) =
		        (struct scmp_arg_cmp){ (unsigned)index, (enum scmp_compare)(SCMP_CMP_NE + position),
			                       operand(argument, "value"), operand(argument, "valueTwo") };
	}
	return 0;
}

static int add_call(scmp_filter_ctx filter, uint32_t action, const char *name, const struct comparisons *comparisons,
                    struct error *err)
{
	int number = seccomp_syscall_resolve_name(name), status = 0;
	if (number == __NR_SCMP_ERROR)
		return 0;
	if (!comparisons->alternatives)
		status = seccomp_rule_add_array(filter, action, number, (unsigned)comparisons->all.count,
		                                comparisons->all.items);
	for (size_t i = 0; comparisons->alternatives && status == 0 && i < comparisons->all.count; i++)
		status = seccomp_rule_add_array(filter, action, number, 1, &comparisons->all.items[i]);
	return status < 0 ? refused(status, name, err) : 0;
}

static int add_rule(scmp_filter_ctx filter, uint32_t usual, const cJSON *rule, struct error *err)
{
	cleanup(comparisons_free) struct comparisons comparisons = { 0 };
	cleanup_strings struct strings names = { 0 };
	uint32_t action;
	if (read_action(json_string(rule, "action"), json_integer(rule, "errnoRet", EPERM), &action, err) < 0 ||
	    read_comparisons(rule, &comparisons, err) < 0)
		return -1;
	/* libseccomp refuses a rule that changes nothing. */
	if (action != usual)
		json_to_strings(json_get(rule, "names"), &names);
	list_each (name, &names)
		if (add_call(filter, action, *name, &comparisons, err) < 0)
			return -1;
	return 0;
}

static void add_architectures(scmp_filter_ctx filter, const cJSON *resolved)
{
	cleanup_strings struct strings names = { 0 };
	json_to_strings(json_get(resolved, "architectures"), &names);
	list_each (name, &names) {
		for (char *letter = *name; *letter; letter++)
			*letter = (char)tolower((unsigned char)*letter);
		uint32_t token =
		        starts_with(*name, "scmp_arch_") ? seccomp_arch_resolve_name(*name + strlen("scmp_arch_")) : 0;
		/* This fails for the native one, which is there already, and for those of the other byte order. */
		if (token)
			seccomp_arch_add(filter, token);
	}
}

int filter_compile(const cJSON *resolved, struct error *err)
{
	uint32_t usual;
	if (read_action(json_string(resolved, "defaultAction"), json_integer(resolved, "defaultErrnoRet", EPERM),
	                &usual, err) < 0)
		return -1;
	cleanup(release_filter) scmp_filter_ctx filter = seccomp_init(usual);
	if (!filter)
		return fail(err, "compile the seccomp profile: libseccomp refuses its default action");
	add_architectures(filter, resolved);
	const cJSON *rule;
	cJSON_ArrayForEach (rule, json_get(resolved, "syscalls"))
		if (add_rule(filter, usual, rule, err) < 0)
			return -1;
	cleanup_fd int program = memfd_create("seccomp", MFD_CLOEXEC);
	int status = program < 0 ? -errno : seccomp_export_bpf(filter, program);
	if (status == 0 && lseek(program, 0, SEEK_SET) < 0)
		status = -errno;
	return status < 0 ? refused(status, "write the program", err) : steal_fd(&program);
}
