"""The lab cgroup and the counters, on this machine's cgroups and on each kind that the test host has."""

import contextlib
import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from support import BUILD
from vm import guest

MIB = 1 << 20
everywhere = pytest.mark.host("plain", "systemd", "hybrid", here=True)
leaf_kept_or_gone = pytest.mark.parametrize("gone", [0, 1], ids=["kept", "deleted"])


def in_cgroup(mode, prefix=(), **options):
    argv = [*prefix, BUILD / "tools" / "in_cgroup", mode, *(f"{key}={value}" for key, value in options.items())]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout or "null")


def whose(reading):
    return [limit for limit in ("own", "outer") if reading[limit]]


@contextlib.contextmanager
def held_lab_cgroup():
    """A process that owns an empty lab cgroup, and that lab cgroup's folders, which it keeps open."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([BUILD / "tools" / "in_cgroup", "hold"], **pipes) as owner:
        assert owner.stdout.readline() == b"held\n"
        links = [link.readlink() for link in Path(f"/proc/{owner.pid}/fd").iterdir()]
        folders = [link for link in links if link.name.startswith("escprobe-")]
        assert folders
        yield owner, folders


@contextlib.contextmanager
def callers_cgroup(child="", **limits):
    """A prefix that runs a command in a v2 cgroup with these limits, or in a child of it without controllers."""
    guest.only_in_guest()
    folder = Path("/sys/fs/cgroup/caller")
    (folder.parent / "cgroup.subtree_control").write_text("+memory +pids")
    (folder / child).mkdir(parents=True)
    for name, value in limits.items():
        (folder / name.replace("_", ".")).write_text(str(value))
    try:
        yield ["sh", "-c", f'echo 0 >{folder / child}/cgroup.procs && exec "$@"', "sh"]
    finally:
        if child:
            (folder / child).rmdir()
        folder.rmdir()


@everywhere
@leaf_kept_or_gone
def test_an_oom_kill_is_laid_to_the_limit_that_caused_it(gone):
    own = in_cgroup("memory", own=16 * MIB, use=40 * MIB, gone=gone)
    assert (whose(own), own["events"], own["limit"], own["swap_limit"]) == (["own"], 1, 16 * MIB, 0)
    outer = in_cgroup("memory", own=128 * MIB, outer=16 * MIB, use=40 * MIB, gone=gone)
    assert (whose(outer), outer["events"], outer["limit"]) == (["outer"], 1, 128 * MIB)
    neither = in_cgroup("memory", own=64 * MIB, use=4 * MIB, gone=gone)
    assert (whose(neither), neither["events"]) == ([], 0)


@everywhere
@leaf_kept_or_gone
def test_a_refused_fork_is_laid_to_the_limit_that_caused_it(gone):
    own = in_cgroup("pids", own=10, use=20, gone=gone, by_pid=gone)
    assert (whose(own), own["limit"], own["peak"], own["tasks"]) == (["own"], 10, 10, 0 if gone else 10)
    assert (own["source"], own["events"]) in [("pids.events", 11)] + [("pids.peak", -1)] * gone
    assert whose(in_cgroup("pids", own=50, outer=10, use=20, gone=gone)) == ["outer"]
    assert whose(in_cgroup("pids", own=10, use=5, gone=gone)) == []


@everywhere
def test_a_cpu_limit_throttles():
    reading = in_cgroup("cpu", own=10)
    assert reading["limit"] == 10
    assert reading["events"] > 0
    unit = 1000 if reading["version"] == 1 else 1
    assert 0 < reading["usage_before"] // unit <= reading["current"] <= reading["usage_after"] // unit


@everywhere
@pytest.mark.alone
def test_a_lab_cgroup_outlasts_a_sweep_and_goes_when_its_owner_exits():
    with held_lab_cgroup() as (_, folders):
        in_cgroup("sweep")
        assert all(folder.exists() for folder in folders)
    assert not any(folder.exists() for folder in folders)


@everywhere
@pytest.mark.alone
def test_a_killed_owners_lab_cgroup_is_cleared():
    with held_lab_cgroup() as (owner, folders):
        (folders[0] / "a1" / "sandbox").mkdir(parents=True)
        owner.kill()
    # Under systemd it is not the sweep but the end of the scope that clears it, a moment later.
    deadline = time.monotonic() + 30
    while any(folder.exists() for folder in folders):
        assert time.monotonic() < deadline
        in_cgroup("sweep")


@pytest.mark.host("hybrid")
def test_on_v1_the_lab_cgroup_is_beneath_the_callers_own_cgroup():
    with held_lab_cgroup() as (_, folders):
        assert Path("/sys/fs/cgroup/memory/system.slice/tests.service") in [folder.parent for folder in folders]
        assert {"cpu,cpuacct", "pids", "systemd"} <= {folder.parts[4] for folder in folders}
    assert in_cgroup("pids", own=5)["version"] == 1


@pytest.mark.host("hybrid")
@leaf_kept_or_gone
def test_on_v1_the_callers_limit_is_an_outer_one(gone):
    prefix = ["systemd-run", "--scope", "--quiet", "-p", "MemoryMax=32M"]
    reading = in_cgroup("memory", prefix, own=128 * MIB, use=64 * MIB, gone=gone)
    assert (whose(reading), reading["granted_memory"]) == (["outer"], 32 * MIB)


@pytest.mark.host("systemd", "hybrid")
def test_the_machine_running_out_is_not_the_sandboxs_limit():
    free = int(re.search(r"MemFree: *(\d+)", Path("/proc/meminfo").read_text())[1]) * 1024
    # Reserving huge pages takes the memory away without touching it. choom points the OOM killer at the bomb.
    with guest.sysctl("vm.nr_hugepages", (free - 100 * MIB) // (2 * MIB)):
        reading = in_cgroup("memory", ["choom", "-n", "1000", "--"], own=2048 * MIB, outer=2560 * MIB, use=1536 * MIB)
    assert (whose(reading), reading["events"]) == (["outer"], 1)


@pytest.mark.host("systemd", "hybrid")
def test_reloading_systemd_lets_nothing_out_of_the_lab_cgroup():
    with held_lab_cgroup() as (_, folders), subprocess.Popen(["cat"], stdin=subprocess.PIPE) as inmate:
        capped = [folder for folder in folders if (folder / "pids.max").exists() or (folder / "memory.stat").exists()]
        for folder in folders:
            (folder / "cgroup.procs").write_text(str(inmate.pid))
        subprocess.run(["systemctl", "daemon-reload"], check=True)
        assert {(folder / "cgroup.procs").read_text() for folder in capped} == {f"{inmate.pid}\n"}


@pytest.mark.host("plain")
def test_a_lab_cgroup_beside_its_caller_is_capped_no_higher():
    with callers_cgroup(memory_max=32 * MIB, pids_max=40) as prefix:
        reading = in_cgroup("memory", prefix, own=128 * MIB, use=64 * MIB)
    assert (reading["version"], reading["granted_memory"], reading["granted_pids"]) == (2, 32 * MIB, 40)
    assert whose(reading) == ["outer"]


@pytest.mark.host("plain")
@pytest.mark.parametrize(
    ("cgroup", "advice"), [("", "first move them into a child cgroup"), ("bare", "lacks the memory controller")]
)
def test_a_container_in_which_no_lab_cgroup_can_be_made_is_told_why(cgroup, advice):
    contain = 'umount /sys/fs/cgroup && mount -t cgroup2 none /sys/fs/cgroup && exec "$@"'
    with callers_cgroup(cgroup) as prefix, pytest.raises(AssertionError, match=advice):
        in_cgroup("pids", [*prefix, "unshare", "--cgroup", "--mount", "sh", "-c", contain, "sh"])


@pytest.mark.host("plain", "hybrid")
def test_the_lab_cgroup_bounds_swap_too():
    with guest.swap():
        assert whose(in_cgroup("memory", outer=16 * MIB, use=24 * MIB, swap=-1)) == []
        assert whose(in_cgroup("memory", outer=16 * MIB, use=64 * MIB, swap=-1)) == ["outer"]


@pytest.mark.host("plain")
def test_swap_that_the_caller_withholds_is_an_outer_limit():
    bomb = {"own": 16 * MIB, "use": 24 * MIB}
    with callers_cgroup(memory_swap_max=0) as prefix:
        assert whose(in_cgroup("memory", prefix, swap=16 * MIB, **bomb)) == ["own"]
        with guest.swap():
            assert whose(in_cgroup("memory", prefix, swap=16 * MIB, **bomb)) == ["own", "outer"]
            assert whose(in_cgroup("memory", prefix, swap=0, **bomb)) == ["own"]


@pytest.mark.host("systemd")
def test_under_systemd_the_lab_cgroup_is_in_a_delegated_scope_capped_like_its_caller():
    with held_lab_cgroup() as (_, (folder,)):
        assert os.getxattr(folder.parent, "trusted.delegate") == b"1"
    assert not folder.parent.exists()
    prefix = ["systemd-run", "--scope", "--quiet", "-p", "MemoryMax=32M", "-p", "TasksMax=40"]
    reading = in_cgroup("memory", prefix, own=128 * MIB, use=64 * MIB)
    assert (whose(reading), reading["granted_memory"], reading["granted_pids"]) == (["outer"], 32 * MIB, 40)


@pytest.mark.host("systemd")
def test_systemd_run_may_warn_and_is_quoted_if_it_fails(escprobe):
    prefix = ["env", f"PATH={escprobe.folder}:{os.environ['PATH']}"]
    escprobe.write("systemd-run", '#!/bin/sh\necho A warning >&2; exec /usr/bin/systemd-run "$@"\n', 0o755)
    assert whose(in_cgroup("pids", prefix, own=5, use=9)) == ["own"]
    escprobe.write("systemd-run", "#!/bin/sh\necho Failed to connect to bus >&2; exit 1\n", 0o755)
    with pytest.raises(AssertionError, match="delegated scope from systemd: systemd-run: Failed to connect to bus"):
        in_cgroup("pids", prefix)
