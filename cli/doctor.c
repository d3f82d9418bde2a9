/* escprobe doctor: what is usable here, what is not, and how to mend it. A runtime is usable if a sandbox starts. */
#include "base/file.h"
#include "cli/command.h"
#include "cli/host.h"
#include "cli/pool.h"
#include "model/evidence.h"
#include "runners/rootless.h"
#include "scorer/job.h"

#include <string.h>

static cJSON *add_check(cJSON *checks, const char *name, bool usable, const char *detail)
{
	cJSON *check = json_append_object(checks);
	json_set_string(check, "name", name);
	json_set(check, "usable", cJSON_CreateBool(usable));
	json_set_string(check, "detail", detail);
	return check;
}

static void check_host(const cJSON *host, cJSON *checks)
{
	bool root = json_true(host, "root"), cgroups = !same(json_string(host, "cgroup"), "none");
	cleanup_free char *nft = find_program("nft");
	add_check(checks, "root", root,
	          root ? "yes" : "no: storms are skipped and engines cannot start; use sudo for those");
	const char *restriction = userns_restriction();
	add_check(checks, "userns", !restriction, restriction ? restriction : "an ordinary user may make a lab");
	add_check(checks, "cgroups", cgroups,
	          cgroups ? json_string(host, "cgroup") : "none are mounted on /sys/fs/cgroup, and storms need them");
	add_check(checks, "nft", nft,
	          nft ? nft : "only a profile with a firewall needs it: sudo apt-get install nftables");
}

/* Returns 1 on Ctrl-C. */
static int try_sandbox(const struct lab_spec *spec, enum boundary *boundary, struct error *err)
{
	cleanup(pool_close) struct pool pool = { 0 };
	cleanup(job_free) struct job job;
	job_init(&job);
	job.probe = xstrdup("mount");
	job.profile.network = NETWORK_NONE;
	cleanup_json cJSON *request = job_to_json(&job), *reply = NULL;
	if (pool_open(&pool, 1, 0, err) < 0 ||
	    pool_start(&pool, &(struct errand){ spec, .task = ATTEMPT_TASK }, request, err) < 0)
		return -1;
	void *ticket;
	enum pool_event event;
	while ((event = pool_wait(&pool, INT64_MAX, &ticket, &reply, err)) == POOL_QUIET)
		continue;
	if (event != POOL_DONE)
		return event == POOL_INTERRUPTED ? 1 : -1;
	cleanup(evidence_free) struct evidence seen;
	if (evidence_from_json(&seen, json_get(reply, "evidence"), err) < 0)
		return -1;
	*boundary = seen.boundary;
	return seen.finished && !seen.failure
	               ? 0
	               : fail(err, "%s", seen.failure ? seen.failure : "its sandbox gave no result");
}

/* Returns 1 on Ctrl-C. */
static int check_runtime(char *name, const struct runtime_options *options, cJSON *checks, struct error *err)
{
	cleanup(runtime_free) struct runtime runtime;
	cleanup(lab_spec_free) struct lab_spec spec;
	struct error why;
	enum boundary boundary = BOUNDARY_UNKNOWN;
	int status = runtime_find(&(struct runtime_spec){ .name = name }, options, &runtime, &why);
	if (lab_spec_for(&spec, &runtime, err) < 0)
		return -1;
	if (status == 0)
		status = try_sandbox(&spec, &boundary, &why);
	if (status > 0)
		return 1;
	cleanup_free char *detail =
	        status < 0 ? xstrdup(why.message)
	                   : xformat("%s; %s", runtime.facts.version ? runtime.facts.version : runtime.facts.path,
	                             boundary == BOUNDARY_GUEST_KERNEL ? "a guest kernel" : "the host's kernel");
	cJSON *check = add_check(checks, name, status == 0, detail);
	if (json_get(runtime.facts.details, "may_load"))
		json_set(check, "may_load", cJSON_Duplicate(json_get(runtime.facts.details, "may_load"), true));
	return 0;
}

static void print_wrapped(const char *text, int indent)
{
	cleanup_free char *safe = printable(text);
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, safe, " ");
	int column = indent;
	list_each (word, &words) {
		if (column > indent && column + 1 + (int)strlen(*word) > 100)
			column = printf("\n%*s", indent, "") - 1;
		column += printf("%s%s", column > indent ? " " : "", *word);
	}
	putchar('\n');
}

static void print_check(const cJSON *check)
{
	cleanup_strings struct strings loads = { 0 };
	int indent = printf("  %-4s %-13s ", json_true(check, "usable") ? "ok" : "no", json_string(check, "name"));
	print_wrapped(json_string(check, "detail"), indent);
	json_to_strings(json_get(check, "may_load"), &loads);
	cleanup_free char *all = strings_join(&loads, ", "), *line = xformat("it may load on this machine: %s", all);
	if (loads.count)
		print_wrapped(line, printf("%*s", indent, ""));
	fflush(stdout);
}

static void print_host(const cJSON *host, const cJSON *checks)
{
	cleanup_strings struct strings lsms = { 0 };
	const cJSON *check;
	json_to_strings(json_get(host, "lsms"), &lsms);
	cleanup_free char *names = strings_join(&lsms, ", ");
	printf("Linux %s on %s; Yama %s; security modules: %s\n\nThis machine\n", json_string(host, "kernel"),
	       json_string(host, "architecture"), json_string(host, "yama"), names);
	cJSON_ArrayForEach (check, checks)
		print_check(check);
	puts("\nRuntimes, each tried with one sandbox in a lab");
}

static int choose_runtimes(const struct args *args, const struct runtime_options *options, struct strings *names,
                           struct error *err)
{
	cleanup_strings struct strings given = { 0 }, all = { 0 }, summaries = { 0 };
	arg_all(args, "runtime", &given);
	list_each (list, &given)
		strings_split(names, *list, ",");
	list_each (name, names)
		if (runtime_check(&(struct runtime_spec){ .name = *name }, options, err) < 0)
			return -1;
	runtime_names(&all, &summaries);
	for (size_t i = 0; !given.count && i < all.count; i++)
		if (!ends_with(all.items[i], ":NAME") && !starts_with(summaries.items[i], "another name"))
			strings_add(names, all.items[i]);
	return 0;
}

static int doctor(const struct args *args, struct error *err)
{
	struct runtime_options options = { .guest_kernel = arg(args, "guest-kernel") };
	cleanup_strings struct strings names = { 0 };
	bool json;
	if (arg_table_or_json(args, &json, err) < 0 || choose_runtimes(args, &options, &names, err) < 0)
		return -1;
	cleanup_json cJSON *report = cJSON_CreateObject();
	cJSON *host = json_set(report, "host", host_facts()), *checks = json_array_at(report, "checks");
	cJSON *runtimes = json_array_at(report, "runtimes");
	check_host(host, checks);
	if (!json)
		print_host(host, checks);
	size_t usable = 0;
	list_each (name, &names) {
		int status = check_runtime(*name, &options, runtimes, err);
		if (status)
			return status < 0 ? -1 : EXIT_UNPROVEN;
		const cJSON *check = cJSON_GetArrayItem(runtimes, cJSON_GetArraySize(runtimes) - 1);
		usable += json_true(check, "usable");
		if (!json)
			print_check(check);
	}
	cleanup_free char *text = json_print(report);
	if (json)
		puts(text);
	return (arg(args, "runtime") ? usable == names.count : usable > 0) ? EXIT_AS_EXPECTED : EXIT_UNPROVEN;
}

static const struct flag flags[] = {
	{ "runtime", "R[,R...]", "check only these, and exit 3 unless all are usable", true },
	{ "guest-kernel", "FILE", "the kernel that microvm boots" },
	{ 0 },
};

static const struct command doctor_command = {
	.name = "doctor",
	.order = 110,
	.summary = "say what is usable on this machine, and how to mend what is not",
	.flags = { flags, table_or_json_flags },
	.examples = "sudo escprobe doctor\nsudo escprobe doctor --runtime docker --format json\n",
	.run = doctor,
};
COMMAND(doctor_command);
