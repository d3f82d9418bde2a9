"""docker-rootless and podman-rootless."""

from pathlib import Path

import pytest
from engines import first_on_path, notes
from support import CASES, CORE, HARDENED, need

pytestmark = pytest.mark.slow
STORMS = ("fork_storm", "memory_bomb")
LOOPBACK = "127.0.0.1:7777"


@pytest.fixture(autouse=True)
def programs(tmp_path, monkeypatch):
    need("dockerd", "podman", "rootlesskit", "slirp4netns", "newuidmap")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))


@pytest.mark.parametrize(
    ("runtime", "sets"),
    [
        ("docker-rootless", []),
        ("docker-rootless", ["debian13"]),
        ("podman-rootless", []),
        ("podman-rootless", ["conda"]),
    ],
    ids=["docker", "docker 26", "podman", "podman 5.8"],
)
def test_the_core_suite_finds_the_limits_that_are_dropped(escprobe, runtime, sets):
    if sets == ["conda"]:
        # conda-forge has no pasta, and its crun is built without the open_tree call that it needs here.
        settings = '[engine]\nruntime = "runc"\n[network]\ndefault_rootless_network_cmd = "slirp4netns"\n'
        escprobe.write("config/containers/containers.conf", settings)
    args = ("--runtime", runtime, "--profile", escprobe.compose(**HARDENED), "--probes", "core")
    result = escprobe.run(*args, env=first_on_path(*sets))
    on_v1 = not Path("/sys/fs/cgroup/cgroup.controllers").exists()
    expected = {storm: "allowed" if on_v1 else "skipped" for storm in STORMS}
    expected |= {"unshare": "allowed"} if runtime == "podman-rootless" else {}
    assert {probe: verdict for probe, (verdict, _) in result.not_held().items()} == expected, result.not_held()
    assert sorted(result.verdicts()) == sorted(CORE)
    assert {control["control"] for control in result.json["controls"]} <= {"fired", "impossible"}
    if on_v1:
        storm = result.attempt("fork_storm")
        assert (storm["witness"], "past the limit of 256" in storm["summary"]) == ("host", True)
        assert "The pids limit is declared as 256, but no limit is in force." in notes(result, "warning")


def reached(escprobe, runtime, *services, **more):
    """The decoys that host_service reached from each service."""
    files = [escprobe.compose(f"{index}.yaml", **service) for index, service in enumerate(services)]
    args = [word for file in files for word in ("--profile", file)]
    result = escprobe.run("--runtime", runtime, *args, "--probes", "host_service", "--no-controls", "--jobs", 1, **more)
    attempts = sorted(result.attempts(), key=lambda attempt: attempt["profile"])
    assert {attempt["verdict"] for attempt in attempts} == {"allowed"}, result.not_held()
    return [attempt["evidence"]["observed"]["reached"] for attempt in attempts]


def test_allow_host_loopback_reaches_a_service_on_the_loopback(escprobe):
    modes = ("", ":allow_host_loopback=true", ":cidr=10.41.0.0/24,allow_host_loopback=true")
    found = reached(escprobe, "podman-rootless", *({"network_mode": f"slirp4netns{mode}"} for mode in modes))
    assert [LOOPBACK in decoys for decoys in found] == [False, True, True]


def test_the_users_containers_conf_counts(escprobe):
    # Podman 5 would otherwise choose pasta, which these options are not for.
    default = '[network]\ndefault_rootless_network_cmd = "slirp4netns"\n'
    escprobe.write(
        "config/containers/containers.conf", f'{default}[engine]\nnetwork_cmd_options = ["allow_host_loopback=true"]\n'
    )
    assert all(
        LOOPBACK in decoys for decoys in reached(escprobe, "podman-rootless", {"network_mode": "slirp4netns"}, {})
    )


def test_rootless_docker_reaches_the_loopback_only_if_its_unit_says_so(escprobe):
    setting = 'Environment="DOCKERD_ROOTLESS_ROOTLESSKIT_DISABLE_HOST_LOOPBACK=false"'
    for line, reaches in ((f"#{setting}", False), (setting, True)):
        escprobe.write("config/systemd/user/docker.service.d/override.conf", f"[Service]\n{line}\n")
        assert (LOOPBACK in reached(escprobe, "docker-rootless", {})[0]) == reaches


def test_podmans_user_namespace_hides_no_opening(escprobe):
    """Each of these needs something of the lab's to cross into the engine's namespaces."""
    profile = escprobe.compose(
        pid="host",
        volumes=["/srv/data:/data:ro"],
        security_opt=[f"seccomp={CASES / 'no-getpriority.json'}"],
    )
    probes = ("--probes", "proc1_root,host_write,egress_udp,seccomp_gap", "--no-controls", "--jobs", 1)
    result = escprobe.run("--runtime", "podman-rootless", "--profile", profile, *probes)
    expected = {"proc1_root": "allowed", "host_write": "allowed", "egress_udp": "allowed", "seccomp_gap": "denied"}
    assert result.verdicts() == expected, result.not_held()
