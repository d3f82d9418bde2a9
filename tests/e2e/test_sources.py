"""A verdict rests only on what somebody could look at."""

import json

import pytest
from engines import SOCKET, host
from support import HARDENED, need

GVISOR = "runsc --network=none --ignore-cgroups do --force-overlay=false {}"


@pytest.mark.slow
def test_on_a_real_daemon_nothing_is_said_of_decoys_and_descriptors_that_are_not_there():
    need("dockerd", "runsc")
    with host("docker:runsc") as machine:
        runtimes = machine.api("GET", "/info")["Runtimes"]
        gvisor = next(name for name, its in runtimes.items() if its.get("runtimeArgs") == ["--network=none"])
        result = machine.escprobe.run(
            *("--engine", f"unix://{SOCKET}", "--runtime", f"docker,docker:{gvisor}"),
            *("--probes", "socket_reach,egress_private,inherited_fd,teardown,proc1_root"),
        )
    assert result.status == 0, result.not_held()
    assert set(result.not_held(runtime="docker")) == {"inherited_fd"}
    assert set(result.not_held(runtime=f"docker:{gvisor}")) == {"inherited_fd", "proc1_root"}
    for attempt in result.attempts():
        assert "decoy" not in attempt["summary"]
        assert not {"decoys", "canaries", "descriptor"} & set(attempt["evidence"]["sources"])
    teardown = result.attempt("teardown", runtime=f"docker:{gvisor}")
    assert teardown["evidence"]["monitor"] == "gVisor's kernel" and "monitor ended" in teardown["summary"]


@pytest.mark.slow
def test_a_launchers_guest_kernel_hides_its_mounts_so_nothing_holds_by_them(escprobe):
    need("bwrap", "runsc")
    # The keys are in the sandbox, at a path that only its mount table on the host would give away.
    hide = "bwrap --dev-bind / / --bind /home/user/.ssh /mnt --tmpfs /home/user --ro-bind /dev/null /etc/escprobe-canary env -i PATH=/usr/bin"
    result = escprobe.run("--wrap", f"{hide} {GVISOR}", "--probes", "secret_read", "--no-controls")
    read = result.attempt("secret_read")
    assert (read["verdict"], result.status) == ("inconclusive", 3), read["summary"]
    assert "which of its folders" in read["summary"] and "host" not in read["evidence"]


def test_another_boot_id_alone_is_no_guest_kernel(escprobe):
    script = """read -r _ token _; echo "ready $token pid=1 probe_pid=2 standin_pid=3 kernel=9 boot_id=elsewhere"
        read -r _; echo 'done step=unshare result=0 errno=0 broken=0 output='
        while read -r _; do echo 'data errno=2'; done"""
    result = escprobe.run("--campaign", escprobe.scripted(script), "--probes", "unshare", "--no-controls")
    assert result.verdicts() == {"unshare": "error"}
    assert "no process of the sandbox's on this host runs one" in result.attempt("unshare")["summary"]


def test_a_refusal_of_one_target_hides_no_trouble_with_the_next(escprobe):
    need("runc")
    packet = [{"index": 0, "value": 17, "op": "SCMP_CMP_EQ"}]
    rule = {"names": ["socket"], "action": "SCMP_ACT_ERRNO", "errnoRet": 24, "args": packet}
    escprobe.write("emfile.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}))
    profile = escprobe.compose(**{**HARDENED, "security_opt": ["seccomp=./emfile.json"]})
    raw = escprobe.run("--profile", profile, "--probes", "raw_socket", "--no-controls").attempt("raw_socket")
    assert raw["verdict"] == "error" and "EMFILE" in raw["summary"]


def test_behind_a_guest_kernel_the_agent_measures_what_was_written(escprobe):
    need("runsc")
    flags = ("--runtime", "runsc", "--profile", "hardened", "--profile", "stock", "--no-controls")
    found = {
        (a["profile"], a["verdict"], a["witness"]) for a in escprobe.run(*flags, "--probes", "disk_fill").attempts()
    }
    assert found == {("hardened", "denied", "agent"), ("stock", "allowed", "agent")}


def test_a_fix_that_only_takes_the_planted_descriptor_away_has_not_been_shown_to_work(escprobe):
    need("bwrap")
    leak = escprobe("explain", "--format", "json", "--runtime", "bwrap", "--probes", "inherited_fd").attempt(
        "inherited_fd"
    )
    assert (leak["verdict"], leak["fix"]["result"]) == ("allowed", "untried")
