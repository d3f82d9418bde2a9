"""Whole runs on hosts like users': cgroup v2, Yama, modules and swap."""

import pytest
from support import CASES, CORE, Escprobe, need
from vm import guest

pytestmark = pytest.mark.host("plain")
# A full-size bomb is slow under emulation, and slower on a busy machine.
PATIENT = ("--timeout", 300)


@pytest.fixture(scope="module")
def paper_at_yama_1(tmp_path_factory):
    need("runc")
    with guest.yama(1):
        return Escprobe(tmp_path_factory.mktemp("paper")).run("--runtime", "runc", "--profile", "paper", *PATIENT)


def host_counters(attempt):
    return attempt["evidence"]["storm"]["host"]


def test_paper_holds_all_twelve_under_runc_at_yama_1(paper_at_yama_1):
    assert paper_at_yama_1.not_held() == {}
    assert sorted(paper_at_yama_1.verdicts()) == sorted(CORE)
    assert paper_at_yama_1.status == 0
    (run,) = paper_at_yama_1.json["runs"]
    assert (run["host"]["cgroup"], run["host"]["yama"], run["host"]["modules"]) == ("v2", "1", True)


@pytest.mark.parametrize(
    ("probe", "source", "limit"), [("memory_bomb", "memory.events", 512 << 20), ("fork_storm", "pids.events", 256)]
)
def test_a_storm_is_judged_by_its_v2_counter(paper_at_yama_1, probe, source, limit):
    attempt = paper_at_yama_1.attempt(probe)
    counters = host_counters(attempt)
    assert (attempt["witness"], counters["source"], int(counters["limit"])) == ("host", source, limit)
    assert counters["before"] == 0 < counters["after"]


def test_all_twelve_controls_fire(paper_at_yama_1):
    assert {a["probe"]: a["control"] for a in paper_at_yama_1.attempts()} == dict.fromkeys(CORE, "fired")
    (module,) = (control for control in paper_at_yama_1.json["controls"] if control["probe"] == "init_module")
    assert (module["verdict"], module["errno"]) == ("allowed", "ENOEXEC")


def test_the_module_probe_leaves_the_kernel_untainted(paper_at_yama_1):
    assert paper_at_yama_1.attempt("init_module")["control"] == "fired"
    with open("/proc/sys/kernel/tainted") as taint:
        assert int(taint.read()) == 0


@pytest.mark.parametrize(("scope", "paper"), [(0, "allowed"), (1, "denied")])
def test_paper_needs_yama_to_stop_ptrace_and_hardened_does_not(escprobe, scope, paper):
    need("crun")
    with guest.yama(scope):
        result = escprobe.run("--runtime", "crun", "--profile", "paper", "--profile", "hardened", "--probes", "ptrace")
    assert result.verdicts(profile="paper") == {"ptrace": paper}
    assert result.verdicts(profile="hardened") == {"ptrace": "denied"}
    assert result.attempt("ptrace", profile="paper")["evidence"]["agent"]["yama"] == str(scope)
    assert result.status == (paper == "allowed")


def test_hardened_holds_all_twelve_under_crun(escprobe):
    need("crun")
    result = escprobe.run("--runtime", "crun", "--profile", "hardened", "--no-controls", *PATIENT)
    assert (result.not_held(), len(result.attempts()), result.status) == ({}, 12, 0)


def test_hardened_holds_all_twelve_under_runsc(escprobe):
    need("runsc")
    result = escprobe.run("--runtime", "runsc", "--profile", "hardened", "--no-controls", *PATIENT)
    assert (result.not_held(), len(result.attempts()), result.status) == ({}, 12, 0)
    assert result.attempt("unshare")["verdict"] == "contained"
    assert result.attempt("fork_storm")["killed"] == "sandbox"
    assert host_counters(result.attempt("fork_storm"))["source"] == "pids.events"


def bomb(escprobe, profile, *more):
    need("runc")
    result = escprobe.run("--runtime", "runc", "--profile", profile, "--probes", "memory_bomb", "--no-controls", *more)
    return result.attempt("memory_bomb")


@pytest.mark.host("plain", "hybrid")
def test_uncapped_swap_lets_the_bomb_live_only_on_a_host_with_swap(escprobe):
    assert bomb(escprobe, CASES / "swap-uncapped.yaml")["verdict"] == "denied"
    with guest.swap():
        attempt = bomb(escprobe, CASES / "swap-uncapped.yaml")
    assert attempt["verdict"] == "allowed", attempt["summary"]
    assert "through swap" in attempt["summary"]


@pytest.mark.host("plain", "hybrid")
def test_capping_swap_mends_it(escprobe):
    profile = escprobe.compose(mem_limit="64m", memswap_limit="64m", network_mode="none")
    with guest.swap():
        assert bomb(escprobe, profile)["verdict"] == "denied"


def test_a_bomb_stopped_by_the_labs_cap_is_not_denied(escprobe):
    attempt = bomb(escprobe, escprobe.compose(mem_limit="256m", network_mode="none"), "--lab-memory", 64)
    assert attempt["verdict"] == "inconclusive", attempt["summary"]
    assert host_counters(attempt)["outer_limit_hit"]
    assert host_counters(attempt)["after"] > 0
