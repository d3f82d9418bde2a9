/* escprobe baseline: writes down what a run showed, for later runs to be held to. */
#include "base/file.h"
#include "cli/output.h"
#include "model/probes.h"
#include "report/gate/baseline_file.h"

#include <string.h>
#include <sys/stat.h>

static const struct flag flags[] = {
	{ "run", "ID", "the run to record (default latest)", .repeats = true },
	{ "output", "FILE", "write it here, keeping the acceptances that the file has" },
	{ "accept", "NAME", "accept this probe's finding, or the gaps that start so; needs --reason and --expires",
	  .repeats = true },
	{ "reason", "TEXT", "why it is accepted" },
	{ "expires", "YYYY-MM-DD", "the last day on which it is" },
	{ 0 },
};

static int check_acceptance(const struct args *args, struct error *err)
{
	const char *expires = arg(args, "expires");
	int given = !!arg(args, "accept") + !!arg(args, "reason") + !!expires;
	if (given != 0 && given != 3)
		return fail(err, "--accept, --reason and --expires go together");
	if (expires && !is_date(expires))
		return fail(err, "--expires takes a date written YYYY-MM-DD, not \"%s\"", expires);
	return expires && date_passed(expires) ? fail(err, "--expires %s has already passed", expires) : 0;
}

static int add_run(const struct matrix *matrix, void *context, struct error *err)
{
	struct tally tally = { 0 };
	matrix_tally(matrix, &tally);
	if (!tally.cells)
		return fail(err, "run %s has no verdicts; choose another with --run", matrix->run.id);
	if (tally.unfinished_runs)
		return fail(err, "run %s did not finish, so it cannot be a baseline", matrix->run.id);
	baseline_add_run(context, matrix);
	return 0;
}

static int load_runs(const struct args *args, struct baseline *baseline, struct error *err)
{
	cleanup_strings struct strings ids = { 0 };
	cleanup_store struct store *store = open_runs(args, "latest", &ids, err);
	cleanup(report_close) struct report report = { .store = store, .run_ids = &ids };
	if (!store || report_each_run(&report, add_run, baseline, err) < 0)
		return -1;
	list_each (sandbox, &baseline->sandboxes)
		list_each (entry, &sandbox->entries)
			if (entry->absent || entry->verdict == VERDICT_ERROR)
				return fail(err, "a run with errors cannot be a baseline: %s, %s under %s: %s",
				            entry->probe, sandbox->profile, sandbox->runtime,
				            entry->summary && !entry->absent ? entry->summary : "it was not run");
	return 0;
}

static void accept_entry(struct entry *entry, const char *reason, const char *expires)
{
	set_string(&entry->reason, reason);
	set_string(&entry->expires, expires);
}

static bool acceptable(const struct entry *entry)
{
	return entry && !entry_held(entry) && !entry->not_applicable;
}

typedef struct entry *entry_finder(const struct sandbox_record *sandbox, const char *name);

/* A gap that is now narrower, or written another way, has the same key. */
static struct entry *related_gap(const struct sandbox_record *sandbox, const char *setting)
{
	size_t length = strcspn(setting, ": ");
	if (record_gap(sandbox, setting))
		return record_gap(sandbox, setting);
	list_each (gap, &sandbox->gaps)
		if (gap->reason && gap_may_narrow(gap) && strcspn(gap->probe, ": ") == length &&
		    strncmp(gap->probe, setting, length) == 0)
			return gap;
	return NULL;
}

static bool has_profile(const struct baseline *baseline, const char *profile)
{
	list_each (sandbox, &baseline->sandboxes)
		if (same(sandbox->profile, profile))
			return true;
	return false;
}

/* The entry in the same sandbox; or else in the same profile, or in one that is gone, so that no expiry date is lost to
 * a change of runtime or of name. */
static const struct entry *old_entry(const struct baseline *old, const struct baseline *new,
                                     const struct sandbox_record *sandbox, entry_finder *find, const char *name)
{
	const struct sandbox_record *exact = baseline_sandbox(old, sandbox->runtime, sandbox->profile);
	if (exact)
		return find(exact, name);
	list_each (other, &old->sandboxes) {
		bool renamed = !has_profile(old, sandbox->profile) && !has_profile(new, other->profile);
		const struct entry *entry =
		        renamed || same(other->profile, sandbox->profile) ? find(other, name) : NULL;
		if (entry && entry->reason)
			return entry;
	}
	return NULL;
}

static int keep_acceptances(const char *path, struct baseline *baseline, struct error *err)
{
	struct stat file;
	cleanup_baseline struct baseline old = { 0 };
	if (stat(path, &file) < 0 || !S_ISREG(file.st_mode) || !file.st_size)
		return 0;
	if (baseline_read(path, &old, err) < 0)
		return fail_context(err, "will not write over a file that cannot be read as a baseline");
	list_each (sandbox, &baseline->sandboxes) {
		list_each (entry, &sandbox->entries) {
			const struct entry *before = old_entry(&old, baseline, sandbox, record_entry, entry->probe);
			if (before && !entry->reason && acceptable(entry) && before->verdict == entry->verdict)
				accept_entry(entry, before->reason, before->expires);
		}
		list_each (gap, &sandbox->gaps) {
			const struct entry *before = old_entry(&old, baseline, sandbox, related_gap, gap->probe);
			if (before && !gap->reason)
				accept_entry(gap, before->reason, before->expires);
		}
	}
	return 0;
}

/* "devices" names every gap such as "devices: /dev/kvm". Says whether there is one. */
static bool accept_gaps(const struct args *args, struct baseline *baseline, const char *name)
{
	bool found = false;
	list_each (sandbox, &baseline->sandboxes) {
		list_each (gap, &sandbox->gaps) {
			if (!starts_with(gap->probe, name) || !strchr(": ", gap->probe[strlen(name)]))
				continue;
			accept_entry(gap, arg(args, "reason"), arg(args, "expires"));
			found = true;
		}
	}
	return found;
}

static int add_acceptances(const struct args *args, struct baseline *baseline, struct error *err)
{
	cleanup_strings struct strings values = { 0 }, probes = { 0 };
	arg_all(args, "accept", &values);
	list_each (value, &values)
		if (probe_find(*value) || !accept_gaps(args, baseline, *value))
			strings_split(&probes, *value, ",");
	list_each (probe, &probes) {
		bool found = !probe_find(*probe) && accept_gaps(args, baseline, *probe);
		list_each (sandbox, &baseline->sandboxes) {
			struct entry *entry = record_entry(sandbox, *probe);
			if (acceptable(entry))
				accept_entry(entry, arg(args, "reason"), arg(args, "expires"));
			found |= acceptable(entry);
		}
		if (!found)
			return fail(err, "--accept %s: the run has no finding for such a probe, and no such gap",
			            *probe);
	}
	return 0;
}

static void sort_entry(const struct entry *entry, bool needs_reason, struct strings *open, struct strings *expired)
{
	if (needs_reason && !entry->reason)
		strings_add_once(open, entry->probe);
	if (entry->expires && date_passed(entry->expires))
		strings_add_once(expired, entry->probe);
}

static void warn_of_acceptances(const struct baseline *baseline)
{
	cleanup_strings struct strings open = { 0 }, expired = { 0 };
	list_each (sandbox, &baseline->sandboxes) {
		list_each (entry, &sandbox->entries)
			sort_entry(entry, entry->standing != STANDING_EXPECTED, &open, &expired);
		list_each (gap, &sandbox->gaps)
			sort_entry(gap, true, &open, &expired);
	}
	cleanup_free char *open_names = strings_join(&open, ", ");
	cleanup_free char *expired_names = strings_join(&expired, ", ");
	if (open.count)
		complain("the gate will let these pass with no reason or expiry date (see --accept): %s", open_names);
	if (expired.count)
		complain("the gate will fail on these, whose acceptance has expired: %s", expired_names);
}

static int write_baseline(const struct args *args, struct error *err)
{
	const char *path = same(arg(args, "output"), "-") ? NULL : arg(args, "output");
	cleanup_baseline struct baseline baseline = { 0 };
	if (check_acceptance(args, err) < 0 || (path && check_destination(args, path, err) < 0) ||
	    load_runs(args, &baseline, err) < 0 || add_acceptances(args, &baseline, err) < 0 ||
	    (path && keep_acceptances(path, &baseline, err) < 0))
		return -1;
	cleanup_free char *text = baseline_text(&baseline);
	if (!path)
		fputs(text, stdout);
	else if (replace_file(path, text, strlen(text), err) < 0)
		return unproven(err);
	else
		complain("wrote %s from run %s", path, baseline.run);
	warn_of_acceptances(&baseline);
	return EXIT_AS_EXPECTED;
}

static const struct command baseline_command = {
	.name = "baseline",
	.order = 50,
	.summary = "write down a run's verdicts and settings, for `run --baseline` to hold to",
	.flags = { flags, db_flags },
	.examples = "escprobe run --profile compose.yaml\n"
	            "escprobe baseline --output escprobe-baseline.yaml\n"
	            "# accept a finding for a time\n"
	            "escprobe baseline --output escprobe-baseline.yaml --accept ptrace \\\n"
	            "    --reason 'the agent holds no secrets' --expires 2030-06-30",
	.run = write_baseline,
};
COMMAND(baseline_command);
