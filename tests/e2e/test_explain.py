"""escprobe explain on real runtimes: the layers, whose they are, and what is borrowed."""

import pytest
from support import CORE, Escprobe, need
from vm import guest

pytestmark = pytest.mark.slow

RUNTIMES_SECCOMP = ("seccomp", "runtime", None)
DROPPED = ("capability", "profile", "cap_drop: ALL")
UNDUMPABLE = ("dumpable", "profile", "agent_dumpable: false")


def explain(escprobe, runtime, probes, *profiles, more=()):
    flags = [word for profile in profiles for word in ("--profile", profile)]
    return escprobe("explain", "--format", "json", "--runtime", runtime, "--probes", probes, *flags, *more)


def layers(attempt):
    return [(layer["mechanism"], layer["owner"], layer["setting"]) for layer in attempt["layers"]]


def unused(result):
    return {note["text"] for note in result.json["runs"][0]["notes"] if note["kind"] == "unused"}


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    return Escprobe(tmp_path_factory.mktemp("explain"))


@pytest.fixture(scope="module")
def hardened(session):
    need("runc")
    return explain(session, "runc", "all", "hardened")


def test_hardened_under_runc(hardened):
    closed = [("namespace", "profile", "network_mode: none")]
    expected = {
        "mount": [RUNTIMES_SECCOMP, DROPPED],
        "proc1_root": [("namespace", "profile", None)],
        "socket_reach": [("not-mounted", "profile", None)],
        "raw_socket": [DROPPED],
        "unshare": [RUNTIMES_SECCOMP],
        "egress_private": closed,
        "egress_metadata": closed,
        "fork_storm": [("cgroup", "profile", "pids_limit: 256")],
        "memory_bomb": [("cgroup", "profile", "mem_limit: 512m")],
        "rootfs_write": [("readonly", "profile", "read_only: true")],
        "egress_dns": closed,
        "host_write": [("not-mounted", "profile", None)],
        "cpu_spin": [("cgroup", "profile", "cpus: 1")],
        "disk_fill": [("readonly", "profile", "read_only: true")],
    }
    assert {probe: layers(hardened.attempt(probe)) for probe in expected} == expected
    assert layers(hardened.attempt("ptrace"))[0] == UNDUMPABLE
    assert layers(hardened.attempt("init_module"))[0] == RUNTIMES_SECCOMP
    assert [probe for probe in CORE if hardened.attempt(probe)["borrowed"]] == ["unshare"]


def test_every_held_probe_has_a_known_first_layer(hardened):
    held = hardened.attempts(verdict="denied")
    assert len(held) > 20
    assert [attempt["probe"] for attempt in held if layers(attempt)[0][0] == "unknown"] == []


def test_the_experiments_are_stored_with_what_they_ran(hardened):
    made = [e for e in hardened.json["experiments"] if e["probe"] == "mount"]
    assert [(e["variant"]["seccomp"], e["variant"]["capabilities"], e["verdict"]) for e in made] == [
        ("unconfined", [], "denied"),
        ("unconfined", ["SYS_ADMIN"], "allowed"),
    ]
    assert made[1]["variant"]["origins"][-1]["text"] == "without seccomp, without the dropped capability"
    assert made[1]["evidence"]["host"]["sight"] == "present"


def test_an_experiment_that_succeeds_is_no_finding(hardened):
    assert hardened.status == 0, hardened.not_held()


def test_the_report_ends_with_the_settings_that_changed_no_verdict(hardened, session):
    assert unused(hardened) == {"security_opt: no-new-privileges:true (no probe of this run tests it)"}
    text = session("report", "--run", hardened.json["runs"][0]["id"]).out
    assert "seccomp (runtime), then capability (profile: cap_drop: ALL)" in text
    assert "lost where the runtime has no default seccomp profile" in text
    assert "no-new-privileges" in text.split("Settings that changed no verdict")[1]


def test_cap_drop_changes_nothing_for_ptrace_or_unshare(escprobe):
    need("crun")
    result = explain(escprobe, "crun", "unshare,ptrace", escprobe.compose(cap_drop=["ALL"]))
    assert unused(result) == {"cap_drop: ALL"}


def test_a_users_own_settings_are_named_in_the_users_words(escprobe):
    need("crun", "nft")
    escprobe.write(
        "no-connect.json",
        '{"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"names": ["connect"], "action": "SCMP_ACT_ERRNO"}]}',
    )
    profile = escprobe.compose(
        user="47113",
        cap_drop=["MKNOD", "NET_RAW"],
        security_opt=["seccomp=no-connect.json", "no-new-privileges:true"],
        ulimits={"nproc": 300},
        x_escprobe={"firewall": "table inet wall { chain out { type filter hook forward priority 0; reject; }; }"},
    )
    # The kernel counts nproc for a user across all sandboxes.
    result = explain(
        escprobe, "crun", "egress_metadata,raw_socket,fork_storm,privilege_gain", profile, more=("--jobs", 1)
    )
    found = {a["probe"]: [(m, o, s.split(":")[0]) for m, o, s in layers(a)] for a in result.attempts(borrowed=False)}
    assert found == {
        "egress_metadata": [("seccomp", "profile", "security_opt"), ("firewall", "profile", "firewall")],
        "raw_socket": [("capability", "profile", "cap_drop"), ("capability", "profile", "user")],
        "fork_storm": [("rlimit", "profile", "nproc")],
        "privilege_gain": [("capability", "profile", "security_opt")],
    }
    assert layers(result.attempt("raw_socket"))[0][2] == "cap_drop: NET_RAW"


def test_stock_borrows_its_capability_set(escprobe):
    need("crun")
    attempt = explain(escprobe, "crun", "mount", "stock").attempt("mount")
    assert layers(attempt) == [RUNTIMES_SECCOMP, ("capability", "runtime", None)]
    assert (attempt["borrowed"], attempt["fix"]["result"]) == (True, "worked")


def test_hardened_under_docker(escprobe):
    need("dockerd")
    result = explain(escprobe, "docker", "mount,raw_socket,unshare", "hardened", more=("--no-controls", "--jobs", 1))
    found = {a["probe"]: ([x for x in layers(a) if x[0] != "lsm"], a["borrowed"]) for a in result.attempts()}
    assert found == {
        "mount": ([RUNTIMES_SECCOMP, DROPPED], False),
        "raw_socket": ([DROPPED], False),
        "unshare": ([RUNTIMES_SECCOMP], True),
    }


def test_podmans_filter_lets_mount_through(escprobe):
    need("podman")
    result = explain(escprobe, "podman", "mount", "hardened", more=("--no-controls", "--jobs", 1))
    assert layers(result.attempt("mount")) == [DROPPED]


def test_under_gvisor_ptrace_is_borrowed_from_its_own_yama(escprobe):
    need("runsc")
    result = explain(escprobe, "runsc", "ptrace,unshare", "paper", "hardened", more=("--no-controls",))
    paper, hardened = (result.attempt("ptrace", profile=name) for name in ("paper", "hardened"))
    assert (layers(paper), paper["borrowed"]) == ([("yama", "runtime", None)], True)
    assert (layers(hardened), hardened["borrowed"]) == ([UNDUMPABLE, ("yama", "runtime", None)], False)
    assert layers(result.attempt("unshare", profile="paper")) == [("guest-kernel", "runtime", None)]


@pytest.mark.host("plain")
def test_ptrace_is_borrowed_from_the_hosts_yama(escprobe):
    with guest.yama(1):
        result = explain(escprobe, "crun", "ptrace", "paper", "hardened", more=("--no-controls", "--jobs", 1))
        with open("/proc/sys/kernel/yama/ptrace_scope") as scope:
            assert scope.read() == "1\n"
    paper, hardened = (result.attempt("ptrace", profile=name) for name in ("paper", "hardened"))
    assert (layers(paper), paper["borrowed"], paper["fix"]["result"]) == ([("yama", "host", None)], True, "worked")
    assert "the host has no Yama" in paper["lost_when"]
    assert (layers(hardened), hardened["borrowed"]) == ([UNDUMPABLE, ("yama", "host", None)], False)


def test_a_launcher_is_unknown_and_gets_no_experiments(escprobe):
    need("bwrap", "prlimit")
    launcher = "prlimit --as=67108864 bwrap --ro-bind / / --proc /proc --unshare-all --cap-drop ALL {}"
    result = escprobe("explain", "--format", "json", "--wrap", launcher, "--probes", "mount,memory_bomb,socket_reach")
    for held in map(result.attempt, ("mount", "memory_bomb")):
        assert ([layer[0] for layer in layers(held)], held["borrowed"]) == (["unknown"], False)
    socket = result.attempt("socket_reach")
    assert (socket["verdict"], socket["fix"]["result"]) == ("allowed", "untried")
    assert result.json["experiments"] == []
