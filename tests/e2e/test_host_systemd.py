"""Runs from where systemd puts a CI runner or a person at a terminal, and what they leave behind."""

import contextlib
import glob
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest
from support import Escprobe, need

pytestmark = pytest.mark.host("systemd")
CGROUPS = Path("/sys/fs/cgroup")


class InLoginScope(Escprobe):
    """In a scope like the one that logind makes for a session: in a user's slice, and not delegated."""

    def command(self, *args):
        scope = ["systemd-run", "--scope", "--quiet", "--collect", "--slice=user-0.slice"]
        return scope + super().command(*args)


@pytest.fixture(params=["service", "login"])
def caller(request, tmp_path):
    assert "/system.slice/tests.service\n" in Path("/proc/self/cgroup").read_text()
    need("runc", "crun")
    return (Escprobe if request.param == "service" else InLoginScope)(tmp_path)


@pytest.fixture
def small(escprobe):
    return escprobe.compose(mem_limit="32m", memswap_limit="32m", pids_limit=32, cpus=1, network_mode="none")


def processes():
    """The command lines of all but the kernel's own threads."""
    found = set()
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found.add((process / "cmdline").read_bytes())
    return found - {b""}


def traces():
    """All that a run could leave. A slice is systemd's, and stays once something has used it."""
    units = ["systemctl", "list-units", "--all", "--plain", "--no-legend", "--type=scope"]
    return {
        "cgroups": {folder for folder, _, _ in os.walk(CGROUPS) if not folder.endswith(".slice")},
        "units": subprocess.run(units, capture_output=True, text=True, check=True).stdout.split(),
        "processes": processes(),
        "mounts": Path("/proc/self/mountinfo").read_text(),
        "temporary": {path for path in Path("/tmp").iterdir() if not path.name.startswith("pytest-")},
    }


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.1)


@contextlib.contextmanager
def leaving_nothing():
    """systemd removes a scope a moment after its last process ends."""
    wait_until(lambda: not glob.glob(f"{CGROUPS}/**/run-*.scope", recursive=True))
    before = traces()
    yield
    wait_until(lambda: traces() == before)
    assert traces() == before


@pytest.mark.host("systemd", "hybrid")
def test_both_storms_are_denied_and_nothing_is_left(caller, small):
    with leaving_nothing():
        result = caller.run("--runtime", "runc,crun", "--profile", small, "--probes", "memory_bomb,fork_storm")
    assert (result.not_held(), result.status) == ({}, 0)
    assert [attempt["control"] for attempt in result.attempts()] == ["fired"] * 4


@pytest.mark.host("systemd", "hybrid")
def test_runsc_gets_the_cgroups_that_it_needs(escprobe):
    need("runsc")
    profile = escprobe.compose(mem_limit="128m", memswap_limit="128m", network_mode="none")
    arguments = ["--probes", "memory_bomb", "--no-controls", "--timeout", 300]
    with leaving_nothing():
        result = escprobe.run("--runtime", "runsc", "--profile", profile, *arguments)
    assert (result.not_held(), result.status) == ({}, 0)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL], ids=["interrupted", "killed"])
def test_a_run_that_is_cut_short_leaves_nothing(caller, small, ending):
    def sandboxes():
        return [folder for folder, _, _ in os.walk(CGROUPS) if folder.endswith("/sandbox")]

    arguments = ["--runtime", "crun", "--profile", small, "--probes", "fork_storm", "--repeat", 1000, "--no-controls"]
    with leaving_nothing(), caller.start("run", *arguments, start_new_session=True) as run:
        seen = []
        wait_until(lambda: seen.extend(sandboxes()) or seen)
        # A terminal's Ctrl-C goes to the whole process group.
        (os.killpg if ending == signal.SIGINT else os.kill)(run.pid, ending)
        run.communicate(timeout=120)
    assert seen
    assert all(
        Path(folder).match("/sys/fs/cgroup/system.slice/escprobe-*.scope/escprobe-*/*/sandbox") for folder in seen
    )


def test_the_labs_cap_firing_ends_neither_the_run_nor_its_scope(escprobe):
    need("crun")
    profile = escprobe.compose(mem_limit="256m", network_mode="none", read_only=True)
    arguments = ["--probes", "memory_bomb,rootfs_write", "--lab-memory", 64, "--repeat", 2, "--jobs", 1]
    with leaving_nothing():
        result = escprobe.run("--runtime", "crun", "--profile", profile, "--no-controls", *arguments)
    assert result.verdicts() == {"memory_bomb": "inconclusive", "rootfs_write": "denied"}
    assert (len(result.attempts()), result.status) == (4, 3)
