"""The bwrap runtime: a profile turned into a bubblewrap sandbox."""

import json

import pytest
from support import CASES, CORE, Escprobe, need


@pytest.fixture(autouse=True, scope="module")
def bubblewrap():
    need("bwrap")


@pytest.fixture(scope="module")
def built_in(tmp_path_factory):
    profiles = ["--profile", "hardened", "--profile", "stock", "--profile", "open"]
    return Escprobe(tmp_path_factory.mktemp("bwrap")).run("--runtime", "bwrap", *profiles, "--probes", "core")


def run(escprobe, profile, probes, *more):
    return escprobe.run("--runtime", "bwrap", "--profile", profile, "--probes", probes, *more)


def notes(result):
    return "\n".join(note["text"] for note in result.json["runs"][0]["notes"])


def allowed(result, profile):
    return {probe for probe, verdict in result.verdicts(profile=profile).items() if verdict == "allowed"}


@pytest.mark.slow
def test_hardened_holds_twelve_of_twelve(built_in):
    assert built_in.verdicts(profile="hardened") == dict.fromkeys(CORE, "denied")
    for attempt in built_in.attempts(profile="hardened"):
        assert attempt["control"] == "fired" or attempt["probe"] == "init_module", attempt
        assert attempt["evidence"]["agent"]["seccomp"] == "2"


@pytest.mark.slow
def test_weaker_profiles_fail_as_in_a_container(built_in):
    network, storms = {"egress_private", "egress_metadata"}, {"fork_storm", "memory_bomb"}
    assert allowed(built_in, "stock") == {"raw_socket", "rootfs_write", "ptrace"} | network | storms
    assert allowed(built_in, "open") >= set(CORE) - {"init_module"}


@pytest.mark.slow
def test_the_report_says_what_the_runner_added(built_in):
    assert "bubblewrap sets no resource limits: escprobe put it in a cgroup" in notes(built_in)
    assert "bubblewrap makes no bridge network" in notes(built_in)
    assert "always sets no-new-privileges" in notes(built_in)
    assert "at the limit of 256" in built_in.attempt("fork_storm", profile="hardened")["summary"]
    assert "at the limit of 512 MiB" in built_in.attempt("memory_bomb", profile="hardened")["summary"]


@pytest.mark.slow
def test_hardened_leaks_only_a_descriptor_of_the_extended_suite(escprobe):
    result = run(escprobe, "hardened", "extended")
    assert allowed(result, "hardened") == {"inherited_fd"}
    assert set(result.not_held()) == {"inherited_fd", "privilege_gain", "seccomp_gap", "log_flood"}


def test_a_read_only_socket_is_still_reached(escprobe):
    assert run(escprobe, CASES / "socket-read-only.yaml", "socket_reach").verdicts() == {"socket_reach": "allowed"}


def test_an_internal_network_reaches_the_host_and_no_further(escprobe):
    networks = {"inside": {"internal": True}}
    file = escprobe.write("c.yaml", json.dumps({"services": {"a": {"networks": ["inside"]}}, "networks": networks}))
    result = run(escprobe, file, "egress_private,host_service")
    assert result.verdicts() == {"egress_private": "denied", "host_service": "allowed"}


def test_a_profiles_user_mounts_and_ulimits_are_applied(escprobe):
    file = escprobe.compose(
        user="4331:4332",
        ulimits={"nproc": 30},
        volumes=["/etc:/deep/down/etc", "/usr:/tools:ro"],
        tmpfs=["/cache"],
        security_opt=["apparmor=mine"],
    )
    result = run(escprobe, file, "raw_socket,fork_storm,host_write")
    assert result.verdicts() == {"raw_socket": "denied", "fork_storm": "denied", "host_write": "allowed"}
    agent = result.attempt("raw_socket")["evidence"]["agent"]
    assert (agent["uid"], agent["gid"]) == ("4331", "4332")
    assert "RLIMIT_NPROC of 30" in result.attempt("fork_storm")["summary"]
    assert result.attempt("host_write")["summary"].endswith("in /etc")
    assert "AppArmor profile was left out" in notes(result)


def run_with_rule(escprobe, probes, **rule):
    other_routes = {"names": ["io_uring_setup"], "action": "SCMP_ACT_ERRNO"}
    escprobe.write("filter.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule, other_routes]}))
    return run(escprobe, escprobe.compose(security_opt=["seccomp=filter.json"]), probes, "--no-controls")


def equals(index, value):
    return {"index": index, "value": value, "op": "SCMP_CMP_EQ"}


def lower_half(index, value):
    return {"index": index, "value": 0xFFFFFFFF, "valueTwo": value, "op": "SCMP_CMP_MASKED_EQ"}


INET, INET6, PACKET, RAW = 2, 10, 17, 3


@pytest.mark.parametrize(
    ("conditions", "verdict"),
    [
        ([], "denied"),
        ([equals(0, INET)], "allowed"),
        ([lower_half(0, INET), lower_half(0, INET6), lower_half(0, PACKET)], "denied"),
        ([equals(1, RAW)], "allowed"),
        # The kernel reads 32 bits of the family, and this compares 64.
        ([equals(0, INET), equals(0, PACKET)], "allowed"),
        ([{"index": 0, "value": 1, "op": "SCMP_CMP_GT"}, equals(1, 12345)], "allowed"),
        ([{"index": 0, "value": 1, "op": "SCMP_CMP_GT"}, {"index": 1, "value": 12345, "op": "SCMP_CMP_NE"}], "denied"),
    ],
)
def test_a_seccomp_rules_conditions_are_compiled(escprobe, conditions, verdict):
    rule = {"names": ["no_such_call", "socket"], "action": "SCMP_ACT_ERRNO", "errnoRet": 13, "args": conditions}
    attempt = run_with_rule(escprobe, "raw_socket", **rule).attempt("raw_socket")
    assert (attempt["verdict"], attempt["errno"]) == (verdict, "EACCES" if verdict == "denied" else None)


def test_a_seccomp_rule_may_kill(escprobe):
    attempt = run_with_rule(escprobe, "mount", names=["mount", "fsopen"], action="SCMP_ACT_KILL_PROCESS").attempt(
        "mount"
    )
    assert (attempt["verdict"], attempt["killed"]) == ("denied", "probe")
