#include "runners/sandbox.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/images/rootfs.h"
#include "runners/runner.h"

static const struct runner *runner(const struct sandbox *sandbox)
{
	return runner_of(&sandbox->lab->spec.runtime);
}

int64_t sandbox_deadline(const struct sandbox *sandbox)
{
	return deadline_in_ms(sandbox->lab->spec.runtime.timeout_ms);
}

int sandbox_start(struct sandbox *sandbox, struct error *err)
{
	struct lab_context *lab = sandbox->lab;
	sandbox->to_agent = sandbox->from_agent = sandbox->errors = sandbox->network_namespace = -1;
	sandbox->facts = cJSON_CreateObject();
	if (random_hex(sandbox->token, TOKEN_LENGTH, err) < 0)
		return -1;
	if (!lab->spec.runtime.outside_lab) {
		sandbox->folder = xformat(LAB_SANDBOXES "/%s", sandbox->token);
		if (make_folders(AT_FDCWD, sandbox->folder, 0755, err) < 0 ||
		    standins_make(&sandbox->standins, lab, sandbox->profile, sandbox->folder, err) < 0)
			return -1;
	}
	if (lab->spec.cgroups) {
		if (attempt_cgroup_make(&sandbox->cgroup, sandbox->token, err) < 0)
			return -1;
		sandbox->has_cgroup = true;
	}
	syslog_forget(&lab->syslog);
	return runner(sandbox)->start(sandbox, err);
}

/* A script's redirections take descriptors up to 9, so a user's launcher gets the stray one under each number to this.
 */
enum { LAST_STRAY = 12 };

int sandbox_launch(struct sandbox *sandbox, const struct launch *launch, struct error *err)
{
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, errors[2] = { -1, -1 };
	int status = pipe2(in, O_CLOEXEC) < 0 || pipe2(out, O_CLOEXEC) < 0 || pipe2(errors, O_CLOEXEC) < 0
	                     ? fail_errno(err, "make the agent's pipes")
	                     : 0;
	cleanup_fd int their_in = in[0], their_out = out[1], their_errors = errors[1];
	sandbox->to_agent = in[1];
	sandbox->from_agent = out[0];
	sandbox->errors = errors[0];
	cleanup_strings struct strings env = { 0 };
	for (char *const *entry = launch->env; entry && *entry; entry++)
		strings_add(&env, *entry);
	if (!launch->env)
		strings_add(&env, STANDARD_PATH);
	strings_addf(&env, CANARY_VARIABLE "=%s", sandbox->lab->canary);
	/* A user's launcher passes on what it likes. A runtime is told the sandbox's variables, and has none of them.
	 */
	bool users = same(sandbox->lab->spec.runtime.facts.kind, runtime_kind_names[RUNTIME_WRAPPER]);
	if (users)
		strings_extend(&env, &sandbox->standins.variables);
	struct launch piped = *launch;
	piped.env = env.items;

	bool stray = sandbox->stray_descriptor && !sandbox->profile->runtime_hardened;
	cleanup_fd int folder = stray ? open(LAB_WORK, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
	cleanup_free int *extra = xalloc((launch->extra_count + LAST_STRAY) * sizeof *extra);
	for (size_t i = 0; i < launch->extra_count; i++)
		extra[i] = launch->extra[i];
	piped.extra = extra;
	if (stray && folder < 0)
		return fail_errno(err, "open %s", LAB_WORK);
	if (stray) {
		sandbox->stray_fd = 3 + (int)piped.extra_count;
		do
			extra[piped.extra_count++] = folder;
		while (users && 3 + piped.extra_count <= LAST_STRAY);
	}
	piped.in = their_in;
	piped.out = their_out;
	piped.errors = their_errors;
	if (status == 0 && sandbox->probe && sandbox->probe->weaken & WEAK_TERMINAL)
		return terminal_launch(sandbox, &piped, err);
	return status < 0 ? -1 : child_start(&sandbox->launcher, &piped, err);
}

void sandbox_await_launcher(struct sandbox *sandbox, int64_t deadline)
{
	struct pollfd fds[] = { { .fd = sandbox->launcher.pidfd, .events = POLLIN },
		                { .fd = sandbox->from_agent, .events = POLLIN },
		                { .fd = sandbox->errors, .events = POLLIN } };
	while (sandbox->launcher.pid && !deadline_passed(deadline) && poll_until(fds, 3, deadline) > 0 &&
	       !fds[0].revents) {
		char discarded[16384];
		for (size_t i = 1; i < countof(fds); i++)
			if (fds[i].revents && read(fds[i].fd, discarded, sizeof discarded) <= 0)
				fds[i].fd = -1;
	}
	sandbox->launcher_killed = !child_wait(&sandbox->launcher, 0);
	if (sandbox->launcher_killed)
		child_kill(&sandbox->launcher);
}

int sandbox_stop(struct sandbox *sandbox, struct error *err)
{
	close_slot(&sandbox->to_agent);
	return runner(sandbox)->stop(sandbox, err);
}

int sandbox_free(struct sandbox *sandbox, struct error *err)
{
	int status = 0;
	child_kill(&sandbox->launcher);
	close_slot(&sandbox->from_agent);
	close_slot(&sandbox->errors);
	terminal_close(&sandbox->terminal);
	close_slot(&sandbox->network_namespace);
	if (sandbox->user_namespace > 0)
		close(sandbox->user_namespace);
	if (sandbox->has_cgroup)
		status = attempt_cgroup_remove(&sandbox->cgroup, err);
	team_rootfs_unmount(sandbox);
	standins_free(&sandbox->standins);
	if (status == 0 && sandbox->folder)
		status = remove_tree(AT_FDCWD, sandbox->folder, err);
	free(sandbox->folder);
	free(sandbox->rootfs);
	free(sandbox->programs);
	free(sandbox->own_folder);
	strings_free(&sandbox->litter);
	cJSON_Delete(sandbox->facts);
	strings_free(&sandbox->loopback_aliases);
	strings_free(&sandbox->warnings);
	strings_free(&sandbox->remarks);
	*sandbox = (struct sandbox){ 0 };
	return status;
}
