#include "runners/microvm/qemu.h"

#include "base/deadline.h"
#include "base/file.h"
#include "runners/microvm/guest/protocol.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#define SAVE_SOCKET MICROVM_STATE "/save.sock"
/* QEMU's descriptors. One more keeps open the far end of a network that leads nowhere. */
#define FD_MONITOR "3"
#define FD_NETWORK "4"
#define FD_MEMORY "5"
#define FD_INCOMING "6"

enum { MOST_HEARD = 1 << 20, MOST_DEVICES = 64 << 20 };

/* The memory stays out of the stream: it is a file already. */
static const char greeting[] = "{\"execute\": \"qmp_capabilities\"}\n"
                               "{\"execute\": \"migrate-set-capabilities\", \"arguments\": {\"capabilities\": ["
                               "{\"capability\": \"x-ignore-shared\", \"state\": true}]}}\n";

void qemu_hardware(bool kvm, struct strings *argv)
{
	strings_add_all(argv, "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-smp", "1", NULL);
	/* With ACPI the kernel never sets up the PIC, which would deliver the timer's tick as a division by zero. */
	strings_add_all(argv, "-machine", "microvm,acpi=on,pic=off,pit=on,rtc=on,memory-backend=ram", "-m", NULL);
	strings_addf(argv, "%lldB", (long long)GUEST_MEMORY);
	/* With erms the kernel clears pages a byte at a time, which is slow to emulate. */
	strings_add_all(argv, "-accel", kvm ? "kvm" : "tcg,tb-size=128", "-cpu", kvm ? "host" : "max,erms=off,la57=off",
	                NULL);
	strings_add_all(argv, "-serial", "chardev:console", "-device", "virtio-serial-device,max_ports=3", "-device",
	                "virtserialport,chardev=agent,name=" GUEST_AGENT_PORT, "-device",
	                "virtserialport,chardev=errors,name=" GUEST_ERRORS_PORT, "-device",
	                "virtio-net-device,netdev=lab", "-device",
	                "virtio-9p-device,fsdev=share,mount_tag=" GUEST_SHARE_TAG, NULL);
}

/* What the hardware is connected to. */
static void add_backends(const struct qemu *qemu, int memory, bool shared, struct strings *argv)
{
	strings_add_all(argv, "-chardev", "stdio,id=agent,signal=off", "-chardev",
	                "file,id=errors,path=/dev/stderr,append=on", "-chardev",
	                "file,id=console,path=/dev/stderr,append=on", "-chardev", "socket,id=monitor,fd=" FD_MONITOR,
	                "-mon", "chardev=monitor,mode=control", "-netdev",
	                qemu->tap ? "tap,id=lab,fd=" FD_NETWORK : "socket,id=lab,fd=" FD_NETWORK, "-fsdev", NULL);
	strings_addf(argv, "local,id=share,path=%s,security_model=none,multidevs=remap", qemu->sandbox->folder);
	strings_add(argv, "-object");
	if (memory)
		strings_addf(argv, "memory-backend-file,id=ram,size=%lld,mem-path=/proc/self/fd/" FD_MEMORY ",share=%s",
		             (long long)GUEST_MEMORY, shared ? "on" : "off");
	else
		strings_addf(argv, "memory-backend-ram,id=ram,size=%lld", (long long)GUEST_MEMORY);
}

static int enter_cgroup(void *context, struct error *err)
{
	const struct sandbox *sandbox = context;
	return sandbox->has_cgroup ? attempt_cgroup_enter(&sandbox->cgroup, NULL, err) : 0;
}

static int launch(struct qemu *qemu, const struct strings *more, int memory, int incoming, struct error *err)
{
	int monitor[2] = { -1, -1 }, nowhere[2] = { -1, -1 };
	bool paired = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, monitor) == 0 &&
	              socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, nowhere) == 0;
	cleanup_fd int ours = monitor[0], theirs = monitor[1], network = nowhere[0], peer = nowhere[1];
	if (!paired)
		return fail_errno(err, "make QEMU's sockets");
	qemu->monitor = steal_fd(&ours);
	cleanup_strings struct strings argv = { 0 };
	strings_add(&argv, qemu->sandbox->lab->spec.runtime.facts.path);
	qemu_hardware(qemu->kvm, &argv);
	add_backends(qemu, memory, !incoming, &argv);
	strings_extend(&argv, more);
	const int extra[] = { theirs, qemu->tap ? qemu->tap : network, memory, incoming, peer };
	return sandbox_launch(qemu->sandbox,
	                      &(struct launch){ .argv = argv.items,
	                                        .extra = extra,
	                                        .extra_count = countof(extra),
	                                        .prepare = enter_cgroup,
	                                        .context = qemu->sandbox },
	                      err);
}

/* Appends what comes next. Returns 0 at the end. */
static ssize_t read_more(const struct qemu *qemu, int fd, struct buf *into, struct error *err)
{
	char chunk[65536];
	if (!readable_by(fd, qemu->deadline))
		return fail_timeout(err, "time ran out waiting for QEMU");
	ssize_t got = read(fd, chunk, sizeof chunk);
	buf_add(into, chunk, got > 0 ? (size_t)got : 0);
	return got < 0 && errno != ECONNRESET ? fail_errno(err, "read from QEMU") : got > 0;
}

/* Reads the monitor up to an event. A command that it refuses is a failure. */
static int await_event(struct qemu *qemu, const char *event, struct error *err)
{
	for (;;) {
		const char *end = strchr(buf_text(&qemu->heard), '\n');
		if (!end) {
			ssize_t more =
			        qemu->heard.length < MOST_HEARD ? read_more(qemu, qemu->monitor, &qemu->heard, err) : 0;
			if (more <= 0)
				return more < 0 ? -1 : fail(err, "QEMU ended");
			continue;
		}
		cleanup_free char *line = xstrndup(qemu->heard.data, (size_t)(end - qemu->heard.data));
		buf_drop(&qemu->heard, strlen(line) + 1);
		cleanup_json cJSON *message = json_parse(line, err);
		const char *refusal = json_string(json_get(message, "error"), "desc");
		if (!message || refusal)
			return fail(err, "QEMU said: %s", refusal ? refusal : line);
		if (same(json_string(message, "event"), event))
			return 0;
	}
}

/* Stops early if QEMU has gone, which its monitor then shows. */
static int send_all(const struct qemu *qemu, int socket, const char *bytes, size_t length, struct error *err)
{
	struct pollfd writable = { .fd = socket, .events = POLLOUT };
	for (size_t done = 0; done < length;) {
		if (poll_until(&writable, 1, qemu->deadline) <= 0)
			return fail_timeout(err, "time ran out writing to QEMU");
		ssize_t sent = send(socket, bytes + done, length - done, MSG_DONTWAIT | MSG_NOSIGNAL);
		if (sent < 0 && errno != EAGAIN)
			break;
		done += sent > 0 ? (size_t)sent : 0;
	}
	return 0;
}

static int migrate(struct qemu *qemu, const char *command, const char *uri, struct error *err)
{
	cleanup_free char *text =
	        xformat("%s{\"execute\": \"%s\", \"arguments\": {\"uri\": \"%s\"}}\n", greeting, command, uri);
	return send_all(qemu, qemu->monitor, text, strlen(text), err);
}

/* With no hardware clock to measure it against, the kernel may wait for ever to learn the processor's rate. Under
 * emulation the guest's counter is the machine's. */
static long long counter_kilohertz(void)
{
#ifdef __x86_64__
	int64_t best_doubt = INT64_MAX;
	long long best = 0;
	for (int tries = 0; tries < 3; tries++) {
		int64_t before = now_ns(), first = (int64_t)__builtin_ia32_rdtsc(), start = now_ns();
		poll(NULL, 0, 5);
		int64_t end = now_ns(), last = (int64_t)__builtin_ia32_rdtsc(), doubt = now_ns() - end + start - before;
		if (doubt < best_doubt) {
			best_doubt = doubt;
			best = (long long)((double)(last - first) * 1e6 / (double)(end - start));
		}
	}
	return best;
#else
	return 0;
#endif
}

int qemu_boot(struct qemu *qemu, const char *command_line, int memory, struct error *err)
{
	cleanup_strings struct strings more = { 0 };
	strings_add_all(&more, "-kernel", BOOT_KERNEL, "-initrd", BOOT_INITRAMFS, "-append", NULL);
	if (qemu->kvm)
		strings_add(&more, command_line);
	else
		strings_addf(&more, "tsc=reliable tsc_early_khz=%lld %s", counter_kilohertz(), command_line);
	return launch(qemu, &more, memory, 0, err);
}

int qemu_save(struct qemu *qemu, struct snapshot *snapshot, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX, .sun_path = SAVE_SOCKET };
	cleanup_fd int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	unlink(SAVE_SOCKET);
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 1) < 0)
		return fail_errno(err, "listen on " SAVE_SOCKET);
	if (migrate(qemu, "migrate", "unix:" SAVE_SOCKET, err) < 0)
		return -1;
	cleanup_fd int stream =
	        readable_by(listener, qemu->deadline) ? accept4(listener, NULL, NULL, SOCK_CLOEXEC) : -1;
	ssize_t more = stream >= 0;
	while (more > 0 && snapshot->devices.length < MOST_DEVICES)
		more = read_more(qemu, stream, &snapshot->devices, err);
	return more < 0 ? -1 : await_event(qemu, "STOP", err);
}

int qemu_restore(struct qemu *qemu, const struct snapshot *snapshot, struct error *err)
{
	int ends[2];
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "make QEMU's sockets");
	cleanup_fd int ours = ends[0], theirs = ends[1];
	cleanup_strings struct strings more = { 0 };
	strings_add_all(&more, "-incoming", "defer", NULL);
	if (launch(qemu, &more, snapshot->memory, theirs, err) < 0)
		return -1;
	close_slot(&theirs);
	if (migrate(qemu, "migrate-incoming", "fd:" FD_INCOMING, err) < 0 ||
	    send_all(qemu, ours, snapshot->devices.data, snapshot->devices.length, err) < 0)
		return -1;
	shutdown(ours, SHUT_WR);
	return await_event(qemu, "RESUME", err);
}

void qemu_end(struct qemu *qemu)
{
	child_kill(&qemu->sandbox->launcher);
	if (qemu->monitor)
		close(qemu->monitor);
	qemu->monitor = 0;
	buf_free(&qemu->heard);
}
