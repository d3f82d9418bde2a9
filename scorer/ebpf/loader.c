#include "scorer/ebpf/loader.h"

#include "base/alloc.h"
#include "base/child.h"
#include "base/deadline.h"
#include "base/embed.h"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>

EMBED(observer_object, "ebpf/observer.bpf.o");

enum { LOAD_MS = 60000, MAPS = 2, MOST_DESCRIPTORS = 8, LOADER_SOCKET = 3 };

static const struct tracepoint {
	const char *name, *program;
	bool required;
} tracepoints[] = {
	{ "sys_enter", "call_entered", true },
	{ "sys_exit", "call_ended", true },
	{ "cap_capable", "capability_checked", false },
	{ "mark_victim", "victim_chosen", false },
};

/* With descriptors, the text names the tracepoints. Without, it is the error. */
struct parcel {
	char text[sizeof((struct error){ 0 }).message];
	int fds[MOST_DESCRIPTORS];
	size_t count;
};

union rights {
	struct cmsghdr header;
	char space[CMSG_SPACE(MOST_DESCRIPTORS * sizeof(int))];
};

/* Each program takes a pointer first. An older mark_victim gives only a pid. */
static bool kernel_has(const struct btf *kernel, const char *tracepoint)
{
	cleanup_free char *name = xformat("btf_trace_%s", tracepoint);
	int id = btf__find_by_name_kind(kernel, name, BTF_KIND_TYPEDEF);
	if (id < 0)
		return false;
	const struct btf_type *pointer = btf__type_by_id(kernel, btf__type_by_id(kernel, id)->type);
	const struct btf_type *function = btf__type_by_id(kernel, pointer->type);
	return btf_is_func_proto(function) && btf_vlen(function) > 1 &&
	       btf_is_ptr(btf__type_by_id(kernel, btf_params(function)[1].type));
}

static int choose_programs(struct bpf_object *object, struct error *err)
{
	struct btf *kernel = btf__load_vmlinux_btf();
	if (!kernel)
		return fail(err, "this kernel has no BTF");
	int status = 0;
	for (const struct tracepoint *point = tracepoints; point < tracepoints + countof(tracepoints); point++) {
		bool there = kernel_has(kernel, point->name);
		bpf_program__set_autoload(bpf_object__find_program_by_name(object, point->program), there);
		if (!there && point->required)
			status = fail(err, "this kernel has no %s tracepoint", point->name);
	}
	btf__free(kernel);
	return status;
}

/* Nothing is released: the process is about to end. */
static int load(struct parcel *parcel, struct error *err)
{
	if (geteuid() != 0)
		return fail(err, "it needs root");
	libbpf_set_print(NULL);
	struct bpf_object *object = bpf_object__open_mem(observer_object, embedded_size(observer_object), NULL);
	if (!object)
		return fail_errno(err, "libbpf could not read it");
	if (choose_programs(object, err) < 0)
		return -1;
	if (bpf_object__load(object) < 0)
		return fail_errno(err, "the kernel refused it");
	parcel->fds[parcel->count++] = bpf_object__find_map_fd_by_name(object, "marks");
	parcel->fds[parcel->count++] = bpf_object__find_map_fd_by_name(object, "logs");
	for (const struct tracepoint *point = tracepoints; point < tracepoints + countof(tracepoints); point++) {
		struct bpf_program *program = bpf_object__find_program_by_name(object, point->program);
		struct bpf_link *link = bpf_program__autoload(program) ? bpf_program__attach(program) : NULL;
		if (!link && point->required)
			return fail_errno(err, "the kernel would not attach it to %s", point->name);
		if (!link)
			continue;
		size_t length = strlen(parcel->text);
		snprintf(parcel->text + length, sizeof parcel->text - length, "%s ", point->name);
		parcel->fds[parcel->count++] = bpf_link__fd(link);
	}
	return 0;
}

static int send_parcel(int socket, struct parcel *parcel)
{
	union rights rights = { .header = { CMSG_LEN(parcel->count * sizeof(int)), SOL_SOCKET, SCM_RIGHTS } };
	memcpy(CMSG_DATA(&rights.header), parcel->fds, parcel->count * sizeof(int));
	struct msghdr message = { .msg_iov = &(struct iovec){ parcel->text, strlen(parcel->text) },
		                  .msg_iovlen = 1,
		                  .msg_control = &rights,
		                  .msg_controllen = parcel->count ? CMSG_SPACE(parcel->count * sizeof(int)) : 0 };
	return sendmsg(socket, &message, MSG_NOSIGNAL) < 0 ? -1 : 0;
}

static _Noreturn void be_loader(int socket)
{
	struct parcel parcel = { 0 };
	struct error err;
	if (keep_only((const int[]){ 0, 0, 0, socket }, LOADER_SOCKET + 1, &err) < 0)
		_exit(1);
	if (load(&parcel, &err) < 0) {
		parcel.count = 0;
		memcpy(parcel.text, err.message, sizeof parcel.text);
	}
	_exit(send_parcel(LOADER_SOCKET, &parcel) < 0);
}

int loader_start(struct loader *loader, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "make a socket for the eBPF observer");
	cleanup_fd int ours = ends[0], theirs = ends[1];
	pid_t child = fork();
	if (child < 0)
		return fail_errno(err, "start the eBPF observer's loader");
	if (child == 0)
		be_loader(theirs);
	*loader = (struct loader){ child, steal_fd(&ours) };
	return 0;
}

void loader_stop(struct loader *loader)
{
	if (!loader->child)
		return;
	close(loader->socket);
	kill(loader->child, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(loader->child, NULL, 0));
	*loader = (struct loader){ 0 };
}

static int peek_parcel(int socket, struct parcel *parcel, struct error *err)
{
	union rights rights;
	struct msghdr message = { .msg_iov = &(struct iovec){ parcel->text, sizeof parcel->text - 1 },
		                  .msg_iovlen = 1,
		                  .msg_control = &rights,
		                  .msg_controllen = sizeof rights };
	if (!readable_by(socket, deadline_in_ms(LOAD_MS)))
		return fail(err, "it did not load in time");
	if (recvmsg(socket, &message, MSG_PEEK | MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <= 0)
		return fail(err, "its loader died");
	if (CMSG_FIRSTHDR(&message)) {
		parcel->count = (rights.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
		memcpy(parcel->fds, CMSG_DATA(&rights.header), parcel->count * sizeof(int));
	}
	return 0;
}

int observer_open(struct observer *observer, int socket, struct error *err)
{
	struct parcel parcel = { .fds = { -1, -1 } };
	int status = peek_parcel(socket, &parcel, err);
	*observer = (struct observer){ .marks = parcel.fds[0], .logs = parcel.fds[1] };
	for (size_t link = MAPS; link < parcel.count; link++)
		close(parcel.fds[link]);
	if (status < 0)
		return -1;
	if (parcel.count < MAPS)
		return fail(err, "%s", parcel.text);
	strings_split(&observer->tracepoints, parcel.text, " ");
	return 0;
}

void observer_close(struct observer *observer)
{
	close_slot(&observer->marks);
	close_slot(&observer->logs);
	strings_free(&observer->tracepoints);
}

void loader_note(const struct loader *loader, struct run *run)
{
	cleanup(observer_close) struct observer observer;
	struct error why;
	if (observer_open(&observer, loader->socket, &why) < 0) {
		cleanup_free char *text = xformat(
		        "The eBPF observer is off (%s), so the errno of a call is the probe's word.", why.message);
		run_add_note(run, NOTE_INFO, NULL, NULL, text);
	}
	json_set(run->host, "ebpf", json_of_strings(&observer.tracepoints));
}
