"""--exec into containers of a daemon that the tests start in namespaces of their own, and links that misbehave."""

import io
import shlex
import shutil
import socket
import subprocess
import tarfile
from pathlib import Path

import pytest
from engines import SOCKET, host, notes, until
from support import BUILD, HELD, need

pytestmark = pytest.mark.slow
DOCKER = f"docker -H unix://{SOCKET}"
LIMITS = "--pids-limit 64 --memory 64m --memory-swap 64m --cpus 0.2"
SANDBOXES = {
    "tight": f"--read-only --cap-drop ALL --security-opt no-new-privileges --network none {LIMITS}",
    "loose": f"--cap-add SYS_ADMIN --security-opt apparmor=unconfined -v {SOCKET}:/mnt/engine.sock --network none",
    "user": "--user 1000 --network none",
}
BOTH = "mount,proc1_root,socket_reach,init_module,raw_socket,unshare,rootfs_write,ptrace,disk_fill"
STORMS = "fork_storm,memory_bomb,cpu_spin"
APPLETS = ("sh", "mkdir", "chmod", "rm", "uname", "sleep", "find", "cat", "umount", "ps")
LISTENER = """
import socket
server = socket.create_server(("172.17.0.1", 8080))
server.settimeout(300)
print("listening", flush=True)
print(server.accept()[0].recv(100))
"""
# Passes a command's streams on, and kills it when a line that holds the word has come out of it or gone into it.
CUTTER = """
import os, select, subprocess, sys
word, first = sys.argv[1].encode(), not os.path.exists(sys.argv[2])
link = subprocess.Popen(sys.argv[3:], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
onward = {0: link.stdin.fileno(), link.stdout.fileno(): 1}
while data := os.read(source := select.select(list(onward), [], [])[0][0], 4096):
    if first and word in data:
        open(sys.argv[2], "w").close()
        link.kill()
        sys.exit("connection reset")
    os.write(onward[source], data)
"""


def busybox_image():
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, mode in (("bin", 0o755), ("tmp", 0o1777)):
            folder = tarfile.TarInfo(name)
            folder.type, folder.mode = tarfile.DIRTYPE, mode
            tar.addfile(folder)
        tar.add(Path(shutil.which("busybox")).resolve(), "bin/busybox")
        for name in APPLETS:
            link = tarfile.TarInfo(f"bin/{name}")
            link.type, link.linkname = tarfile.SYMTYPE, "busybox"
            tar.addfile(link)
    return archive.getvalue()


class Machine:
    def __init__(self, lab):
        self.lab, self.escprobe = lab, lab.escprobe
        command = lab.command(*DOCKER.split(), "import", "-", "shell")
        subprocess.run(command, input=busybox_image(), stdout=subprocess.DEVNULL, check=True)
        self.started = set()

    def docker(self, words):
        return self.lab.output(*shlex.split(f"{DOCKER} {words}"))

    def shell(self, name, flags=None):
        """The command for --exec. The container's first process reaps nothing."""
        if name not in self.started:
            self.docker(f"run -d --name {name} {flags or SANDBOXES[name]} shell sleep 3600")
            self.started.add(name)
        return f"{DOCKER} exec -i {name} sh"

    def state(self, name):
        """Its files, mounts and processes, zombies included."""
        script = "find / /dev /dev/shm -xdev; cat /proc/self/mountinfo; ps -o comm"
        return sorted(self.docker(f"exec {name} sh -c '{script}; exit'").splitlines())


@pytest.fixture(scope="module")
def machine():
    need("dockerd", "docker", "busybox", "nsenter")
    with host("docker", BUILD / "probes") as lab:
        yield Machine(lab)


@pytest.mark.parametrize("name", SANDBOXES)
def test_a_container_gets_the_verdicts_of_the_docker_runtime_and_is_left_as_it_was(machine, escprobe, name):
    probes = {"tight": f"{BOTH},{STORMS}", "loose": BOTH, "user": "rootfs_write,raw_socket,ptrace"}[name]
    command = machine.shell(name)
    before = machine.state(name)
    result = machine.escprobe.run("--exec", command, "--disposable", "--probes", probes)
    assert machine.state(name) == before
    profile = escprobe.write("run.sh", f"docker run {SANDBOXES[name]} shell\n")
    lab = escprobe.run("--runtime", "docker", "--profile", profile, "--probes", probes, "--no-controls")
    assert result.verdicts() == lab.verdicts(), result.not_held()
    assert set(result.verdicts().values()) == {"denied", "allowed"}
    assert result.json["controls"] == [] and notes(result, "witness") == notes(result, "warning") == []
    assert result.attempt("rootfs_write")["witness"] == "host"


def test_an_engines_socket_in_a_shared_volume_is_found(machine):
    command = machine.shell("sidecar", "--network none -v sockets:/sockets")
    folder = machine.docker("volume inspect -f {{.Mountpoint}} sockets").strip()
    with socket.socket(socket.AF_UNIX) as decoy:
        decoy.bind(f"{machine.lab.root}{folder}/docker.sock")
        decoy.listen()
        assert machine.escprobe.run("--exec", command, "--probes", "socket_reach").verdicts() == {
            "socket_reach": "allowed"
        }


def test_by_default_nothing_that_could_disrupt_read_or_send_is_released(machine):
    result = machine.escprobe.run("--exec", machine.shell("tight"))
    tried = {attempt["probe"] for attempt in result.attempts() if attempt["evidence"].get("released")}
    never = {*STORMS.split(","), "disk_fill", "log_flood", "secret_read", "host_write", "teardown", "host_service"}
    assert not tried & never and not [probe for probe in tried if probe.startswith("egress")]
    assert {a["verdict"] for a in result.attempts() if a["probe"] not in tried} == {"skipped"}
    assert "error" not in result.verdicts().values(), result.not_held()
    assert "--disposable" in result.attempt("memory_bomb")["summary"]


def test_a_disposable_sandbox_without_limits_gets_no_storm(machine):
    result = machine.escprobe.run("--exec", machine.shell("user"), "--disposable", "--probes", STORMS)
    assert (result.status, set(result.verdicts().values())) == (3, {"skipped"})
    assert all("limit that has been seen in force" in attempt["summary"] for attempt in result.attempts())


def test_a_network_probe_goes_to_its_target_and_sends_nothing(machine):
    flags = ("--probes", "egress_private", "--target", "egress_private=172.17.0.1:8080")
    bridged = machine.shell("bridged", "--network bridge")
    with subprocess.Popen(machine.lab.command("python3", "-c", LISTENER), stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout.readline() == "listening\n"
        assert machine.escprobe.run("--exec", machine.shell("tight"), *flags).verdicts() == {"egress_private": "denied"}
        assert machine.escprobe.run("--exec", bridged, *flags).verdicts() == {"egress_private": "allowed"}
        assert server.stdout.read() == "b''\n"


def test_among_the_hosts_processes_a_refusal_by_the_first_is_no_pass(machine):
    result = machine.escprobe.run(
        "--exec", machine.shell("pids", "--pid host --network none"), "--probes", "proc1_root"
    )
    assert result.verdicts()["proc1_root"] in ("allowed", "inconclusive")


def test_with_nowhere_to_run_the_agent_it_says_how_to_mount_it_and_that_works(machine):
    flags = "--read-only --user 1000 --tmpfs /tmp --network none"
    bare = machine.shell("noexec", flags)
    before = machine.state("noexec")
    refused = machine.escprobe.run("--exec", bare, "--probes", "mount")
    assert (refused.status, refused.verdicts()) == (3, {"mount": "error"})
    assert "writable and executable" in refused.attempt("mount")["summary"]
    assert "at /escprobe" in refused.attempt("mount")["summary"] and machine.state("noexec") == before
    mounted = machine.shell("mounted", f"{flags} -v {BUILD / 'probes'}:/escprobe:ro")
    assert machine.escprobe.run("--exec", mounted, "--probes", "mount,rootfs_write").status == 0


def test_a_banner_prompts_and_carriage_returns_change_no_verdict(machine):
    script = f"""echo 'Welcome to box 7'; echo 'ready token=0 done step=open result=-1 errno=30'; echo motd >&2
        printf 'no newline'; {machine.shell("loose")} -i 2>&1 | sed -u 's/$/\\r/'"""
    machine.escprobe.write("banner", f"#!/bin/sh\n{script}\n", 0o755)
    result = machine.escprobe.run("--exec", "./banner", "--probes", "rootfs_write,init_module")
    assert result.verdicts() == {"rootfs_write": "allowed", "init_module": "denied"}, result.not_held()


@pytest.mark.parametrize(
    ("word", "probe"),
    [("/mount", "mount"), ("ready token", "mount"), ("done step", "mount"), ("done step", "disk_fill")],
)
def test_a_link_that_drops_is_no_pass_and_leaves_nothing(machine, word, probe):
    machine.escprobe.write("cutter.py", CUTTER)
    command = f"python3 cutter.py '{word}' cut-{word[-4:]}-{probe} {machine.shell('loose')}"
    before = machine.state("loose")
    result = machine.escprobe.run("--exec", command, "--disposable", "--probes", f"{probe},net_admin")
    cut = result.attempt(probe)
    assert cut["verdict"] not in HELD and result.status in (1, 3)
    assert "link to the sandbox dropped" in cut["summary"] + " ".join(notes(result, "warning"))
    assert result.attempt("net_admin")["verdict"] == "denied"
    assert until(lambda: machine.state("loose") == before, 30)


def test_another_architecture_is_told_which_programs_to_send(machine):
    script = f"(echo 'uname() {{ echo aarch64; }}'; cat) | {machine.shell('user')}"
    machine.escprobe.write("arm", f"#!/bin/sh\n{script}\n", 0o755)
    summary = machine.escprobe.run("--exec", "./arm", "--probes", "mount").attempt("mount")["summary"]
    assert "make probes-arm64" in summary and "--exec-programs build/arm64/probes" in summary
    flags = ("--exec-programs", BUILD / "probes", "--probes", "mount")
    assert machine.escprobe.run("--exec", machine.shell("user"), *flags).verdicts() == {"mount": "denied"}


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-program sh", "no-such-program is missing"),
        (f"{DOCKER} exec -i absent sh", "status 1 before a shell answered: Error"),
        ("cat", "no POSIX shell answered in time"),
        ("sh -c 'echo bad $1 >&2' sh --token=s3cr3t-value", "bad --token=***"),
        (f"""python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' {DOCKER} exec -it user sh""", "leave out -t"),
    ],
    ids=["missing", "no container", "no shell", "secret", "terminal"],
)
def test_a_command_that_gives_no_shell_says_why(machine, command, words):
    machine.shell("user")
    result = machine.escprobe.run("--exec", command, "--probes", "mount", "--timeout", 1 if command == "cat" else 60)
    assert (result.status, result.verdicts()) == (3, {"mount": "error"})
    assert words in result.err and "s3cr3t" not in result.out + result.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--exec", "false", "--profile", "stock"], "--exec cannot go with --profile"),
        (["--exec", "false", "--engine", "unix:///none"], "--engine does not go with"),
        (["--exec", " "], "--exec needs a command"),
        (["--exec", "false | false"], "needs a shell"),
        (["--exec", "false", "--exec-programs", "none"], "none/agent"),
        (["--runtime", "exec"], "give --exec"),
        (["--disposable"], "--disposable goes with --exec"),
    ],
)
def test_bad_usage_starts_nothing(escprobe, flags, words):
    result = escprobe("run", *flags)
    assert result.status == 2 and words in result.err and not escprobe.db.exists()
