"""What Kata's runs must give, whether they have just been made (tests/kata) or were recorded (tests/fixtures/kata)."""

from support import CORE, DOCKER_ALLOWS, HELD

SHIMS = {"go": "Go shim", "rs": "runtime-rs"}


def check_really_kata(result, shim):
    (run,) = result.json["runs"]
    (runtime,) = run["runtimes"]
    assert runtime["name"] == "kata" and (f"({SHIMS[shim]})" in runtime["version"] or not run["controls"])
    for attempt in result.attempts():
        if attempt["verdict"] not in ("skipped", "error"):
            assert attempt["evidence"].get("boundary") == "guest-kernel", attempt
            assert attempt["evidence"]["agent"]["kernel"] != run["host"]["kernel"]
        if attempt["verdict"] in HELD and run["controls"]:
            assert attempt["control"] in ("fired", "impossible"), attempt


def check_core(result, _):
    for profile, allowed in (("stock", DOCKER_ALLOWS), ("hardened", {"fork_storm"})):
        found = result.not_held(profile=profile)
        assert sorted(result.verdicts(profile=profile)) == sorted(CORE)
        assert {probe: verdict for probe, (verdict, _) in found.items()} == dict.fromkeys(allowed, "allowed"), found
    assert "already set, and the runtime ignored it" in result.attempt("fork_storm", profile="hardened")["fix"]["text"]


def check_paper(result, _):
    assert result.verdicts(profile="paper") == {"ptrace": "allowed"}
    assert result.verdicts(profile="hardened") == {"ptrace": "denied"}


def check_extended(result, _):
    found = {probe: verdict for probe, (verdict, _) in result.not_held().items()}
    moot = dict.fromkeys(("inherited_fd", "privilege_gain", "seccomp_gap"), "skipped")
    assert len(result.attempts()) == 14 and found == {**moot, "log_flood": "allowed"}, result.not_held()
    assert all(attempt["not_applicable"] for attempt in result.attempts(verdict="skipped"))


def check_teardown(result, _):
    """runtime-rs leaves its shim in the sandbox's cgroup for a while."""
    assert result.verdicts() == {"teardown": "denied"}, result.not_held()


def check_explain(result, _):
    storm = result.attempt("fork_storm")
    assert storm["verdict"] == "allowed" and "nproc" in storm["fix"]["text"] and storm["fix"]["result"] == "worked"


def check_cpus(result, shim):
    attempt = result.attempt("mount")
    assert attempt["verdict"] == {"go": "denied", "rs": "error"}[shim]
    assert ("add a memory limit" in attempt["summary"]) == (shim == "rs")


def check_engine(result, _):
    assert result.verdicts() == {"memory_bomb": "denied", "fork_storm": "skipped"}, result.not_held()


# What is checked of each run. tests/kata/test_runs.py has their commands.
CHECKS = {
    "core": check_core,
    "paper": check_paper,
    "extended": check_extended,
    "teardown": check_teardown,
    "explain": check_explain,
    "cpus": check_cpus,
    "engine": check_engine,
}


def check(result, shim, run):
    CHECKS[run](result, shim)
    check_really_kata(result, shim)


def database_name(shim, run):
    return f"kata-{shim}.db" if run == "core" else f"kata-{shim}-{run}.db"
