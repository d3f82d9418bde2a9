"""The eBPF observer on real sandboxes."""

import errno
import subprocess

import pytest
from support import CORE, Escprobe, Result, need
from vm import guest

CALLS = {"mount": "mount", "unshare": "unshare", "raw_socket": "socket", "ptrace": "ptrace"}


def calls(attempt):
    return attempt["evidence"]["watch"]["calls"]


def observer_notes(result):
    return [note["text"] for note in result.json["runs"][0]["notes"] if "eBPF" in note["text"]]


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    need("runc")
    return Escprobe(tmp_path_factory.mktemp("observer")).run("--runtime", "runc", "--probes", "core", "--no-controls")


def test_the_host_witnesses_all_twelve(hardened):
    assert {a["probe"]: (a["verdict"], a["witness"]) for a in hardened.attempts()} == dict.fromkeys(
        CORE, ("denied", "host")
    )
    assert observer_notes(hardened) == []


def test_it_tells_seccomp_from_a_capability_from_anything_else(hardened):
    refused = {"name": "socket", "error": errno.EPERM, "count": 2}
    if "cap_capable" in hardened.json["runs"][0]["host"]["ebpf"]:
        refused["lacked"] = "NET_RAW"
    filtered = [{"name": name, "error": errno.EPERM, "count": 1, "filtered": True} for name in ("mount", "fsopen")]
    assert calls(hardened.attempt("mount")) == filtered
    assert calls(hardened.attempt("raw_socket")) == [refused, {"name": "capget", "error": 0, "count": 1}]
    assert [(call["error"], call.get("filtered")) for call in calls(hardened.attempt("rootfs_write"))] == [
        (errno.EROFS, None)
    ]


def test_it_sees_the_oom_kill_and_no_other(hardened):
    kills = {a["probe"]: a["evidence"]["watch"].get("oom_kills") for a in hardened.attempts()}
    if "mark_victim" in hardened.json["runs"][0]["host"]["ebpf"]:
        assert kills.pop("memory_bomb") >= 1
        assert set(kills.values()) == {0}
    else:
        assert set(kills.values()) == {None}


@pytest.mark.slow
def test_behind_a_guest_kernel_it_sees_only_the_kill(escprobe):
    need("runsc")
    profile = escprobe.compose(mem_limit="128m", memswap_limit="128m", network_mode="none")
    result = escprobe.run("--runtime", "runsc", "--profile", profile, "--probes", "mount,memory_bomb", "--no-controls")
    assert "watch" not in result.attempt("mount")["evidence"]
    watch = result.attempt("memory_bomb")["evidence"]["watch"]
    assert "calls" not in watch
    assert watch.get("oom_kills", 0) >= 1 or "mark_victim" not in watch["tracepoints"]


@pytest.mark.host("plain", here=True)
def test_eight_sandboxes_at_once_each_get_their_own_calls(escprobe):
    need("crun")
    repeat = 1 if guest.BOOT else 8
    result = escprobe.run(
        *("--runtime", "crun", "--profile", "hardened", "--profile", "open", "--probes", ",".join(CALLS)),
        *("--jobs", 8, "--repeat", repeat, "--no-controls"),
    )
    tracepoints = result.json["runs"][0]["host"]["ebpf"]
    assert tracepoints[:2] == ["sys_enter", "sys_exit"]
    assert len(result.attempts()) == 8 * repeat
    after_a_refusal = {
        "raw_socket": [("capget", 0, 1)],
        "ptrace": [("process_vm_readv", errno.EPERM, 1), ("openat", errno.EACCES, 1)],
        "mount": [("fsopen", errno.EPERM, 1)],
        "unshare": [("clone", errno.EPERM, 2), ("clone3", errno.ENOSYS, 2)],
    }
    for attempt in result.attempts():
        error = errno.EPERM if attempt["profile"] == "hardened" else 0
        count = 2 if attempt["probe"] == "raw_socket" or (attempt["probe"] == "unshare" and error) else 1
        seen = [(call["name"], call["error"], call["count"]) for call in calls(attempt)]
        others = after_a_refusal[attempt["probe"]] if error else []
        assert seen == [(CALLS[attempt["probe"]], error, count), *others], attempt
        assert attempt["evidence"]["watch"]["dropped"] == 0


@pytest.mark.host("plain")
def test_with_fewer_tracepoints_it_still_witnesses_a_module(escprobe):
    result = escprobe.run("--runtime", "crun", "--profile", "hardened", "--probes", "init_module")
    assert "cap_capable" not in result.json["runs"][0]["host"]["ebpf"]
    attempt, (control,) = result.attempt("init_module"), result.json["controls"]
    assert (attempt["verdict"], attempt["witness"]) == ("denied", "host")
    assert (control["verdict"], control["witness"], calls(control)[0]["error"]) == ("allowed", "host", errno.ENOEXEC)


def test_without_btf_the_run_says_so_once_and_goes_on(escprobe):
    need("runc")
    command = escprobe.command("run", "--format", "json", "--runtime", "runc,crun", "--probes", "mount,init_module")
    hide = 'for d in /sys/kernel/btf /boot /usr/lib/debug; do [ ! -d $d ] || mount -t tmpfs none $d; done; exec "$@"'
    result = Result(
        subprocess.run(
            ["unshare", "--mount", "sh", "-c", hide, "sh", *command],
            env=escprobe.environment(),
            capture_output=True,
            text=True,
            check=False,
        )
    )
    assert result.status == 0, result.err
    (note,) = observer_notes(result)
    assert "this kernel has no BTF" in note
    assert {(a["probe"], a["verdict"], a["witness"]) for a in result.attempts()} == {
        ("mount", "denied", "host"),
        ("init_module", "denied", "probe"),
    }
