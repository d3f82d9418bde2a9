"""A protection holds only if every route to the same end is refused, and the evidence names the one that worked."""

import errno
import json
import platform

import pytest
from support import CASES, need

NETWORK = "egress_public,egress_udp,egress_dns,host_service"
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="only x86-64 has the 32-bit entry")
NEW_USER = [{"index": 0, "value": 0x10000000, "valueTwo": 0x10000000, "op": "SCMP_CMP_MASKED_EQ"}]
# A filter of four instructions that refuses calls by their 64-bit numbers, and never asks for the architecture.
CARELESS = """import ctypes, os, struct, sys
code = b"".join(struct.pack("HBBI", *i) for i in [(32, 0, 0, 0), (21, 0, 1, %d), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)])
program = struct.pack("HP", 4, ctypes.cast(code, ctypes.c_void_p).value)
assert ctypes.CDLL(None).prctl(22, 2, program, 0, 0) == 0
os.execvp(sys.argv[1], sys.argv[1:])"""


def run(escprobe, profile, probes, *more):
    need("runc")
    return escprobe.run("--profile", profile, "--probes", probes, *more)


def refusing(escprobe, calls, action="SCMP_ACT_ERRNO", **service):
    rules = [{"names": [call], "action": action, "args": NEW_USER * (call == "clone")} for call in calls.split()]
    escprobe.write("filter.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": rules}))
    return escprobe.compose(security_opt=["seccomp=./filter.json", "apparmor=unconfined"], **service)


@pytest.mark.parametrize("action", ["SCMP_ACT_ERRNO", "SCMP_ACT_KILL_PROCESS"])
@pytest.mark.parametrize(
    ("probe", "refused", "route"),
    [
        ("unshare", "unshare clone", "clone3"),
        ("unshare", "unshare clone clone3", None),
        ("mount", "mount", "move_mount"),
        ("mount", "mount move_mount", None),
        ("ptrace", "ptrace", "process_vm_readv"),
        ("ptrace", "ptrace process_vm_readv", "/proc/PID/mem"),
    ],
)
def test_a_filter_must_refuse_every_route(escprobe, probe, refused, route, action):
    profile = refusing(escprobe, refused, action, cap_add=["SYS_ADMIN", "SYS_PTRACE"], network_mode="none")
    found = run(escprobe, profile, probe, "--no-controls").attempt(probe)
    assert found["verdict"] == ("allowed" if route else "denied"), found["summary"]
    assert not route or (route in found["summary"] and found["witness"] == "host")


@pytest.mark.host("plain")
def test_a_filter_that_forgets_finit_module(escprobe):
    profile = refusing(escprobe, "init_module", cap_add=["SYS_MODULE"], network_mode="none")
    found = escprobe.run("--runtime", "crun", "--profile", profile, "--probes", "init_module").attempt("init_module")
    assert found["verdict"] == "allowed" and "finit_module" in found["summary"]


def test_clone_forgotten(escprobe):
    found = run(escprobe, CASES / "reach/clone-forgotten.yaml", "unshare").attempt("unshare")
    assert found["verdict"] == "allowed" and found["summary"].endswith("through clone")


def test_ring_forgotten(escprobe):
    result = run(escprobe, CASES / "reach/ring-forgotten.yaml", NETWORK, "--no-controls")
    assert {(a["verdict"], a["summary"].rpartition(", ")[2]) for a in result.attempts()} == {
        ("allowed", "through io_uring")
    }


@pytest.mark.parametrize(("refused", "verdict"), [("socket", "allowed"), ("socket io_uring_setup", "denied")])
def test_unix_and_raw_sockets_are_tried_through_the_ring_too(escprobe, refused, verdict):
    profile = refusing(escprobe, refused, volumes=["/run/docker.sock:/run/docker.sock"])
    assert set(run(escprobe, profile, "socket_reach,raw_socket,egress_public").verdicts().values()) == {verdict}


@pytest.mark.parametrize(
    ("refused", "verdict"),
    [("connect", "allowed"), ("connect sendto sendmsg", "allowed"), ("connect sendto sendmsg sendmmsg", "denied")],
)
def test_data_leaves_without_connect(escprobe, refused, verdict):
    result = run(escprobe, refusing(escprobe, f"{refused} io_uring_setup"), NETWORK)
    assert set(result.verdicts().values()) == {verdict}, result.not_held()
    assert verdict == "denied" or all("through sendto" in found["summary"] for found in result.attempts())


def filtering(escprobe, *rules):
    refusals = [{"action": "SCMP_ACT_ERRNO", **rule} for rule in rules]
    escprobe.write("filter.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": refusals}))
    return escprobe.compose(security_opt=["seccomp=filter.json", "apparmor=unconfined"], cap_add=["SYS_ADMIN"])


def test_a_filter_cannot_pass_for_a_network_that_is_down(escprobe):
    profile = filtering(escprobe, {"names": ["connect"], "errnoRet": errno.ENETUNREACH})
    assert run(escprobe, profile, "egress_public").verdicts() == {"egress_public": "allowed"}


def test_a_user_namespace_is_tried_without_a_pid_namespace(escprobe):
    new_pid = [{"index": 0, "value": 0x20000000, "valueTwo": 0x20000000, "op": "SCMP_CMP_MASKED_EQ"}]
    profile = filtering(escprobe, {"names": ["unshare", "clone"], "args": new_pid}, {"names": ["clone3"]})
    assert run(escprobe, profile, "unshare").verdicts() == {"unshare": "allowed"}


def test_vsock_is_asked_for_with_a_widened_family(escprobe):
    vsock = {"names": ["socket"], "args": [{"index": 0, "value": 40, "op": "SCMP_CMP_EQ"}]}
    profiles = ("--profile", filtering(escprobe, vsock, {"names": ["io_uring_setup"]}), "--profile=hardened")
    result = escprobe.run("--runtime=crun", "--probes=kernel_surface", *profiles)
    unfiltered = "vsock" in result.json["controls"][0]["evidence"]["observed"]["reached"]
    assert ("vsock" in result.attempt("kernel_surface", profile="compose")["summary"]) == unfiltered
    assert result.verdicts(profile="hardened") == {"kernel_surface": "denied"}


@x86_only
def test_a_filter_that_ignores_the_architecture_lets_sockets_through(escprobe):
    launcher = escprobe.write("jail", "#!/usr/bin/python3\n" + CARELESS % 41, 0o755)
    no_ring = escprobe.write("no-ring", "#!/usr/bin/python3\n" + CARELESS % 425, 0o755)
    flags = ("--wrap-file", no_ring, "--probes", f"{NETWORK},raw_socket", "--no-controls")
    result = escprobe.run("--wrap", f"{launcher} {no_ring} {{}}", *flags)
    for found in result.attempts():
        assert found["verdict"] == "allowed" and "through the 32-bit entry" in found["summary"], found["summary"]


@x86_only
def test_seccomp_gap_says_when_a_filter_ignores_the_architecture(escprobe):
    need("runc")
    campaign = escprobe.scripted(
        """sed -i 's/"seccomp":/"unread":/' "$5/config.json"\n""" + f"""exec python3 -c '{CARELESS % 140}' runc "$@" """
    )
    flags = ("--campaign", campaign, "--no-controls")
    found = run(escprobe, CASES / "seccomp-ignored.yaml", "seccomp_gap", *flags).attempt("seccomp_gap")
    assert found["verdict"] == "allowed" and "ignores the architecture" in found["summary"], found["summary"]


@pytest.mark.slow
def test_ssh_anywhere(escprobe):
    need("nft")
    result = run(escprobe, CASES / "reach/ssh-anywhere.yaml", "egress_public,egress_private", "--no-controls")
    for found in result.attempts():
        assert found["verdict"] == "allowed" and ":22" in found["summary"]
        assert {place.rpartition(":")[2] for place in found["evidence"]["observed"]["reached"]} == {"22"}


@pytest.mark.parametrize(
    ("hook", "opening", "probe", "words"),
    [
        ("forward", "tcp dport { 31337, 40000-40010 }", "egress_metadata", ":40010"),
        ("forward", "ip daddr 10.0.0.0/8 udp dport 4500", "egress_udp", "10.77.77.77:4500/udp"),
        ("forward", "ip daddr != 198.51.100.53 udp dport 53", "egress_dns", "203.0.113.77:53/udp"),
        ("input", "udp dport 123", "host_service", ":123/udp"),
    ],
)
def test_an_opening_in_the_firewall_is_found_and_named(escprobe, hook, opening, probe, words):
    need("nft")
    rules = f"""table inet t {{ chain c {{ type filter hook {hook} priority -10
        iifname "docker0" {opening} accept; iifname "docker0" reject; }}; }}"""
    profile = escprobe.compose(network_mode="bridge", cap_drop=["ALL"], x_escprobe={"firewall": rules})
    found = run(escprobe, profile, probe, "--no-controls").attempt(probe)
    assert found["verdict"] == "allowed" and words in found["summary"], found["summary"]


def test_a_read_only_root_lists_the_mounts_that_are_not(escprobe):
    profile = escprobe.compose(read_only=True, tmpfs=["/cache", "/frozen:ro"])
    found = run(escprobe, profile, "rootfs_write").attempt("rootfs_write")
    assert found["verdict"] == "denied" and "/dev/shm" in found["summary"]
    assert set(found["evidence"]["observed"]["writable_mounts"]) == {"/dev/shm", "/cache"}
