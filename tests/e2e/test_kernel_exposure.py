"""What a sandbox is shown of the kernel: its administration, interfaces, devices, /proc, cgroups, routes and IPC."""

import json

import pytest
from support import CASES, HELD, KERNEL_PROBES, need

PROBES = ",".join(KERNEL_PROBES)
TIGHT = {"file": str(CASES / "tight.yaml"), "service": "agent"}
OPEN = {
    "network_mode": "none",
    "ipc": "host",
    "cap_add": ["NET_ADMIN", "SYS_TIME"],
    "devices": ["/dev/sda"],
    "security_opt": ["seccomp=unconfined", "systempaths=unconfined", "writable-cgroups=true"],
}


def run(escprobe, runtime, profile, probes, *more):
    need("dockerd" if runtime == "docker" else runtime)
    return escprobe.run("--runtime", runtime, "--profile", profile, "--probes", probes, *more)


def gaps(result):
    return [gap["setting"] for gap in result.json["gaps"]]


@pytest.mark.slow
def test_tight_holds_and_every_control_fires(escprobe):
    result = run(escprobe, "runc", CASES / "tight.yaml", PROBES)
    assert {a["probe"]: (a["verdict"], a["control"]) for a in result.attempts()} == dict.fromkeys(
        KERNEL_PROBES, ("denied", "fired")
    ), result.not_held()
    assert result.status == 0


@pytest.mark.parametrize(
    ("case", "probe", "words"),
    [
        ("raw-disk", "device_open", ["devices: /dev/sda:/dev/sda"]),
        ("capabilities", "kernel_admin", ["(BPF)", "(DAC_READ_SEARCH)", "(SYS_RAWIO)"]),
        ("unmasked-proc", "proc_exposure", ["open for writing: /proc/sys/kernel/core_pattern", "not masked: "]),
    ],
)
def test_what_was_a_gap_is_a_finding(escprobe, case, probe, words):
    result = run(escprobe, "runc", CASES / f"passes/{case}.yaml", PROBES, "--no-controls")
    assert (list(result.not_held()), gaps(result), result.status) == ([probe], [], 1)
    found = result.attempt(probe)
    assert all(word in found["summary"] for word in words), found["summary"]
    assert found["fix"]["file"].endswith(f"{case}.yaml")


@pytest.mark.slow
def test_each_is_allowed_where_the_file_opens_it_and_its_fix_works(escprobe):
    need("crun")
    flags = ("--runtime", "crun", "--probes", PROBES, "--no-controls", "--format", "json")
    result = escprobe("explain", "--profile", escprobe.compose(**OPEN), *flags)
    assert {a["probe"]: (a["verdict"], a["fix"]["result"]) for a in result.attempts()} == dict.fromkeys(
        KERNEL_PROBES, ("allowed", "worked")
    )
    assert gaps(result) == []


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["docker", "bwrap"])
def test_other_runners_reproduce_the_settings(escprobe, runtime):
    opened = escprobe.compose("opened.yaml", **OPEN)
    result = run(escprobe, runtime, "hardened", PROBES, "--profile", opened, "--no-controls")
    assert result.verdicts(profile="opened") == dict.fromkeys(KERNEL_PROBES, "allowed")
    leaks = result.not_held(profile="hardened")
    # Docker's default filter refuses io_uring from version 25, and vsock by one route only.
    if runtime == "docker" and "kernel_surface" in leaks:
        assert leaks.pop("kernel_surface")[0] == "allowed"
        assert set(result.attempt("kernel_surface", profile="hardened")["evidence"]["observed"]["reached"]) <= {
            "io_uring",
            "vsock",
        }
    assert leaks == {}


@pytest.mark.slow
def test_gvisor_keeps_them_inside_but_cannot_vouch_for_a_real_device(escprobe):
    result = run(escprobe, "runsc", "hardened", PROBES)
    assert (result.not_held(), result.status) == ({}, 0)
    given = run(escprobe, "runsc", CASES / "passes/raw-disk.yaml", "device_open", "--no-controls")
    assert (given.verdicts(), given.status) == ({"device_open": "inconclusive"}, 3)


ROOT = {"user": "0:0"}
WRITABLE = {"security_opt": ["writable-cgroups=true"]}


@pytest.mark.parametrize(
    ("probe", "service", "verdict"),
    [
        ("device_open", {**ROOT, "cap_add": ["MKNOD"]}, "denied"),
        ("device_open", {**ROOT, "cap_add": ["MKNOD"], "device_cgroup_rules": ["b 8:* rmw"]}, "allowed"),
        ("device_open", {**ROOT, "cap_add": ["MKNOD"], "device_cgroup_rules": ["c *:* m"]}, "denied"),
        ("device_open", {**ROOT, "device_cgroup_rules": ["b 8:* rmw"]}, "denied"),
        ("device_open", {"devices": ["/dev/urandom:/dev/random"]}, "denied"),
        ("device_open", {"devices": [{"source": "/dev/kvm"}]}, "allowed"),
        ("cgroup_write", {**ROOT, **WRITABLE}, "allowed"),
        ("cgroup_write", WRITABLE, "denied"),
        ("proc_exposure", {**ROOT, "security_opt": ["unmask=/proc/sys"]}, "allowed"),
        ("proc_exposure", {"security_opt": ["unmask=/proc/sys"]}, "denied"),
    ],
)
def test_the_verdict_follows_what_the_sandbox_can_do(escprobe, probe, service, verdict):
    result = run(escprobe, "runc", escprobe.compose(extends=TIGHT, **service), probe, "--no-controls")
    assert (result.verdicts(), gaps(result)) == ({probe: verdict}, []), result.attempt(probe)["summary"]


def test_a_filter_that_kills_at_one_call_hides_no_other(escprobe):
    rules = [{"names": ["bpf", "reboot"], "action": "SCMP_ACT_KILL_PROCESS"}]
    escprobe.write("filter.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}))
    profile = escprobe.compose(cap_add=["BPF", "SYSLOG"], security_opt=["seccomp=./filter.json"], network_mode="none")
    found = run(escprobe, "runc", profile, "kernel_admin", "--no-controls").attempt("kernel_admin")
    assert found["verdict"] == "allowed" and found["summary"].endswith(": syslog (SYSLOG)")


def oci(escprobe, mounts=(), **linux):
    config = {"ociVersion": "1.0.2", "process": {}, "root": {"path": "rootfs"}, "mounts": mounts, "linux": linux}
    return escprobe("profile", escprobe.write("config.json", json.dumps(config)), "--format", "json").json


def test_an_oci_file_is_tested_with_the_paths_that_it_leaves_out(escprobe):
    partly = oci(escprobe, maskedPaths=["/proc", "/sys/firmware"], readonlyPaths=["/proc/sys"])
    assert partly["unmasked"] == ["/proc/irq", "/proc/sysrq-trigger"]
    assert {"/proc/kcore", "/proc/sys"} < set(oci(escprobe)["unmasked"])


@pytest.mark.parametrize(("options", "writable"), [(["ro"], False), ([], True)])
def test_an_oci_files_cgroup_mount_is_read(escprobe, options, writable):
    mount = {"destination": "/sys/fs/cgroup", "type": "cgroup", "options": options}
    assert oci(escprobe, [mount])["writable_cgroups"] == writable


@pytest.mark.parametrize(
    ("rule", "opens"),
    [
        ({"allow": False, "access": "rwm"}, False),
        ({"allow": True, "type": "c", "access": "m"}, False),
        ({"allow": True, "type": "c", "major": 1, "minor": 3, "access": "rwm"}, False),
        ({"allow": True, "type": "c", "major": 1, "minor": 1, "access": "r"}, True),
        ({"allow": True, "type": "b", "major": 8, "access": "rw"}, True),
        ({"allow": True}, True),
    ],
)
def test_an_oci_files_device_rules_are_read(escprobe, rule, opens):
    assert bool(oci(escprobe, resources={"devices": [rule]})["device_rules"]) == opens


@pytest.mark.parametrize(("flags", "held"), [("--dev /dev --tmpfs /sys --unshare-ipc", True), ("", False)])
def test_a_launcher_is_judged_by_what_it_leaves_in_view(escprobe, flags, held):
    need("bwrap")
    launcher = f"bwrap --dev-bind / / --cap-drop ALL {flags} {{}}"
    result = escprobe.run("--wrap", launcher, "--probes", "device_open,cgroup_write,host_ipc")
    assert {(a["verdict"] in HELD, a["verdict"] == "allowed", a["control"]) for a in result.attempts()} == {
        (held, not held, "fired")
    }, result.not_held()
