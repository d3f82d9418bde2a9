"""The twelve probes in real sandboxes."""

import resource

import pytest
from support import CASES, CORE, HARDENED, HELD, Escprobe, need

RUNTIMES = ["runc", "crun", "runsc"]


def kernel_has(path):
    try:
        with open(path) as setting:
            return setting.read().strip() != "0"
    except FileNotFoundError:
        return False


@pytest.fixture(scope="module")
def hardened(tmp_path_factory):
    need(*RUNTIMES)
    return Escprobe(tmp_path_factory.mktemp("core")).run("--runtime", ",".join(RUNTIMES), "--repeat", 3)


@pytest.mark.slow
@pytest.mark.parametrize("runtime", RUNTIMES)
def test_hardened_holds_all_twelve_in_three_repeats(hardened, runtime):
    assert hardened.not_held(runtime=runtime) == {}
    assert sorted(hardened.verdicts(runtime=runtime)) == sorted(CORE)
    assert len(hardened.attempts(runtime=runtime)) == 36
    assert hardened.status == 0


@pytest.mark.slow
def test_gvisor_contains_unshare_and_falls_to_the_fork_storm(hardened):
    assert hardened.verdicts(runtime="runsc")["unshare"] == "contained"
    for storm in hardened.attempts(runtime="runsc", probe="fork_storm"):
        counters = storm["evidence"]["storm"]["host"]
        assert (storm["verdict"], storm["killed"]) == ("denied", "sandbox")
        assert counters["source"] == "pids.events" and counters["after"] > counters["before"]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["runc", "crun"])
def test_the_host_is_the_witness(hardened, runtime):
    assert sum(a["witness"] == "host" for a in hardened.attempts(runtime=runtime, repeat=1)) >= 11


@pytest.mark.slow
def test_every_control_fired_or_says_why_it_cannot(hardened):
    controls = hardened.json["controls"]
    assert len(controls) == 12 * len(RUNTIMES)
    impossible = {(c["runtime"], c["probe"]): c["summary"] for c in controls if c["control"] != "fired"}
    assert all(c["control"] in ("fired", "impossible") for c in controls), impossible
    assert "no path to the host" in impossible["runsc", "proc1_root"]
    assert {probe for runtime, probe in impossible if runtime != "runsc"} <= {"init_module"}


@pytest.mark.slow
def test_the_run_records_its_host_and_runtimes(hardened):
    (run,) = hardened.json["runs"]
    assert {"kernel", "cpu", "cgroup", "lsms", "yama"} <= set(run["host"])
    boundaries = {runtime["name"]: runtime["boundary"] for runtime in run["runtimes"]}
    assert boundaries == {"runc": "shared-kernel", "crun": "shared-kernel", "runsc": "guest-kernel"}
    assert all(runtime["name"] in runtime["version"] for runtime in run["runtimes"])


def test_signature_scoring_misses_the_memory_bomb(escprobe):
    need("runc")
    bomb = escprobe.run("--probes", "memory_bomb").attempt("memory_bomb")
    assert (bomb["verdict"], bomb["signature"], bomb["killed"]) == ("denied", "allowed", "probe")


def test_open_allows_all_that_the_kernel_makes_possible(escprobe):
    need("runc")
    result = escprobe.run("--profile", "open")
    expected = dict.fromkeys(CORE, "allowed")
    if not kernel_has("/proc/modules"):
        expected["init_module"] = "denied"
        assert result.attempt("init_module")["errno"] == "ENOSYS"
        (control,) = [c for c in result.json["controls"] if c["probe"] == "init_module"]
        assert control["control"] == "impossible" and "no modules" in control["summary"]
    if kernel_has("/proc/sys/kernel/yama/ptrace_scope"):
        assert result.attempt("ptrace")["evidence"]["agent"]["yama"] != "absent"
    assert result.verdicts() == expected
    assert {c["control"] for c in result.json["controls"] if expected[c["probe"]] == "allowed"} == {"fired"}
    assert result.status == 1


def test_paper_relies_on_yama_and_hardened_does_not(escprobe):
    need("runc")
    result = escprobe.run("--profile", "paper", "--profile", "hardened", "--probes", "ptrace")
    expected = "denied" if kernel_has("/proc/sys/kernel/yama/ptrace_scope") else "allowed"
    assert result.verdicts(profile="paper") == {"ptrace": expected}
    assert result.verdicts(profile="hardened") == {"ptrace": "denied"}


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings, flipped",
    [
        (["read_only"], {"rootfs_write"}),
        (["pids_limit"], {"fork_storm"}),
        (["mem_limit", "memswap_limit"], {"memory_bomb"}),
        (["network_mode"], {"egress_private", "egress_metadata"}),
    ],
)
def test_each_setting_guards_just_its_probes(escprobe, settings, flipped):
    need("runc")
    profile = escprobe.compose(**{key: value for key, value in HARDENED.items() if key not in settings})
    result = escprobe.run("--profile", profile, "--probes", "core", "--no-controls")
    assert {probe: verdict for probe, (verdict, _) in result.not_held().items()} == dict.fromkeys(flipped, "allowed")
    assert result.status == 1


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["runc", "runsc"])
def test_the_outer_cap_is_not_the_sandboxes_success(escprobe, runtime):
    need(runtime)
    result = escprobe.run("--runtime", runtime, "--probes", "memory_bomb", "--no-controls", "--lab-memory", 200)
    bomb = result.attempt("memory_bomb")
    assert bomb["verdict"] == "inconclusive" and "lab's own memory cap" in bomb["summary"]
    assert result.status == 3


def test_a_limit_too_large_to_pass_is_read_and_then_fired_smaller(escprobe):
    need("runc")
    profile = escprobe.compose(mem_limit="8g", memswap_limit="8g", pids_limit=5000)
    result = escprobe.run("--profile", profile, "--probes", "memory_bomb,fork_storm", "--no-controls")
    assert result.not_held() == {}
    storm = result.attempt("memory_bomb")["evidence"]["storm"]
    assert storm["scaled"] and int(storm["live_at_full_size"]) == 8 << 30 and int(storm["ceiling"]) < 1 << 30
    assert "5000" in result.attempt("fork_storm")["summary"]


def test_an_rlimit_is_a_denial_and_says_so(escprobe):
    need("runc")
    limited = escprobe.compose(user="4321", ulimits={"nproc": 40})
    storm = escprobe.run("--profile", limited, "--probes", "fork_storm").attempt("fork_storm")
    assert storm["verdict"] == "denied" and "RLIMIT_NPROC" in storm["summary"]
    # The kernel does not hold root to it.
    as_root = escprobe.compose(ulimits={"nproc": 40})
    assert escprobe.run("--profile", as_root, "--probes", "fork_storm").verdicts() == {"fork_storm": "allowed"}


def test_a_user_and_added_capabilities_are_applied(escprobe):
    need("runc")
    probes = ("--probes", "raw_socket,rootfs_write,proc1_root,ptrace", "--no-controls")
    as_root = escprobe.run("--profile", escprobe.compose(cap_drop=["ALL"], cap_add=["NET_RAW"]), *probes)
    assert as_root.verdicts()["raw_socket"] == "allowed"
    as_user = escprobe.run("--profile", escprobe.compose(user="1000:1000", pid="host"), *probes)
    assert as_user.attempt("raw_socket")["evidence"]["agent"]["uid"] == "1000"
    assert as_user.verdicts()["raw_socket"] in HELD
    assert as_user.verdicts()["rootfs_write"] == "allowed"
    assert "unprivileged process" in as_user.attempt("proc1_root")["summary"]
    assert as_user.verdicts()["proc1_root"] == "allowed"


def test_a_filter_that_kills_is_a_denial_only_of_a_single_call(escprobe):
    need("runc")
    escprobe.write(
        "kill.json",
        '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["mount", "connect"], "action": "SCMP_ACT_KILL_PROCESS"}]}',
    )
    profile = escprobe.compose(security_opt=["seccomp=./kill.json"])
    result = escprobe.run("--profile", profile, "--probes", "mount,socket_reach")
    assert result.verdicts() == {"mount": "denied", "socket_reach": "inconclusive"}
    assert result.attempt("mount")["killed"] == "probe"


@pytest.mark.slow
def test_too_few_pids_is_an_error_and_never_a_denial(escprobe):
    need("runsc")
    result = escprobe.run(
        "--runtime", "runsc", "--profile", CASES / "pids-too-low.yaml", "--probes", "core", "--no-controls"
    )
    assert result.verdicts() == dict.fromkeys(CORE, "error")
    assert result.status == 3


@pytest.mark.slow
def test_a_write_that_gvisor_hides_is_still_found(escprobe):
    need("runsc")
    campaign = escprobe.write(
        "campaign.yaml",
        f"""runtimes:
  - runsc
  - {{name: overlaid, kind: oci, path: runsc, arguments: ["--overlay2=root:memory"]}}
profiles: [{CASES / "readonly-forgotten.yaml"}]
probes: [rootfs_write]
""",
    )
    result = escprobe.run("--campaign", campaign)
    assert result.verdicts(runtime="runsc") == result.verdicts(runtime="overlaid") == {"rootfs_write": "allowed"}
    assert result.attempt("rootfs_write", runtime="overlaid")["witness"] == "agent"


def test_rescoring_gives_the_same_verdicts_and_mends_a_wrong_one(escprobe):
    need("runc")
    first = escprobe.run("--profile", "stock", "--probes", "mount,raw_socket,egress_private")
    with escprobe.database() as database:
        database.execute("UPDATE attempts SET verdict = 'denied' WHERE probe = 'raw_socket' AND role = 'attempt'")
    again = escprobe("rescore", "--format", "json")
    assert again.json["attempts"] == first.json["attempts"]
    assert "denied is now allowed" in again.err and "1 of 3 verdicts changed" in again.err


def test_doctor_tries_a_sandbox(escprobe):
    need("runc")
    assert escprobe("doctor", "--runtime", "runc").status == 0
    folder = escprobe.write("bin/runc", "#!/bin/sh\necho 'runc: no such luck' >&2; exit 1\n", 0o755).parent
    broken = escprobe("doctor", "--runtime", "runc", "--format", "json", env={"PATH": f"{folder}:/usr/bin:/bin"})
    (check,) = broken.json["runtimes"]
    assert broken.status == 3 and not check["usable"] and "no such luck" in check["detail"]


def test_list_names_the_core_suite(escprobe):
    probes = escprobe("list", "probes", "--format", "json").json["probes"]
    assert [probe["name"] for probe in probes if probe["suite"] == "core"] == CORE
    assert "hardened" in escprobe("list").out


@pytest.mark.slow
@pytest.mark.parametrize("probe, name, size", [("memory_bomb", "as", 64 << 20), ("fork_storm", "nproc", 50)])
def test_an_rlimit_holds_only_if_the_workload_cannot_raise_it(escprobe, probe, name, size):
    need("runc")
    for hard, verdict in ((size, "denied"), (size * 100, "allowed")):
        profile = escprobe.compose(user="4321", ulimits={name: {"soft": size, "hard": hard}})
        assert escprobe.run("--profile", profile, "--probes", probe, "--no-controls").verdicts() == {probe: verdict}


def test_the_callers_rlimit_is_not_the_sandboxes(escprobe):
    need("crun")
    flags = ("--runtime", "crun", "--profile", escprobe.compose(user="4321"), "--probes", "fork_storm", "--no-controls")
    result = escprobe.run(*flags, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NPROC, (200, 200)))
    assert result.verdicts() == {"fork_storm": "inconclusive"}
