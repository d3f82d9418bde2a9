"""Fails the Nth call of a kind, for N = 1, 2, ... until none fires; and kills the harness at seeded moments."""

import itertools
import json
import os
import random
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from faulting import KINDS, with_fault
from leftovers import Leftovers
from support import BUILD, Escprobe, need

pytestmark = pytest.mark.slow
WORKERS = 2
# Lets through every probe that a bare runtime can let through.
LEAKY = {
    "cap_add": ["ALL"],
    "security_opt": ["seccomp=unconfined", "apparmor=unconfined"],
    "pid": "host",
    "network_mode": "host",
    "volumes": ["/run/docker.sock:/run/docker.sock", "/home/someone:/home/agent"],
}


def sweep(tmp_path, kind, only_while_observing, service, *args, stride=1):
    """Returns how many faults fired."""
    need("crun")

    # Before any thread forks: its child would hold another's copy open for writing, and keep that from running.
    for worker in range(WORKERS):
        (tmp_path / str(worker)).mkdir()
        shutil.copy(BUILD / "tools" / "escprobe-faulty", tmp_path / str(worker) / "escprobe")

    def share(worker):
        escprobe = Escprobe(tmp_path / str(worker), tmp_path / str(worker) / "escprobe")
        profile = ("--runtime", "crun", "--profile", escprobe.compose(**service))
        numbers = itertools.count(1 + worker * stride, WORKERS * stride)
        return sum(
            1
            for _ in itertools.takewhile(
                lambda nth: with_fault(escprobe, kind, nth, only_while_observing, *profile, *args) >= nth, numbers
            )
        )

    with ThreadPoolExecutor(WORKERS) as workers:
        return sum(workers.map(share, range(WORKERS)))


@pytest.mark.parametrize("kind", KINDS)
def test_no_fault_in_a_campaign_passes_crashes_or_damages(tmp_path, kind):
    stride = 23 if kind == "allocation" and not os.environ.get("EVERY_ALLOCATION") else 1
    fired = sweep(tmp_path, kind, False, {"cap_drop": ["NET_RAW"]}, "--probes", "rootfs_write", stride=stride)
    print(f"{fired} faults of the kind {kind}")
    assert fired > 5


@pytest.mark.parametrize(
    "probe",
    [
        *["mount", "proc1_root", "socket_reach", "raw_socket", "unshare", "egress_private", "fork_storm", "ptrace"],
        *["egress_dns", "host_write", "secret_read", "teardown"],
    ],
)
def test_no_failed_read_blinds_an_observer(tmp_path, probe):
    service = {"volumes": ["/tmp:/tmp"]} if probe == "teardown" else LEAKY
    assert sweep(tmp_path, "file read", True, service, "--probes", probe) > 5


@pytest.mark.alone
def test_sigkill_at_fifty_moments(escprobe):
    need("crun")
    moments, kept = random.Random(50), 0
    flags = (
        "--runtime",
        "crun",
        "--profile",
        "stock",
        "--probes",
        "rootfs_write,egress_private,fork_storm,disk_fill",
        "--no-controls",
    )
    escprobe.run(*flags)
    leftovers = Leftovers()
    for _ in range(50):
        process = escprobe.start("run", *flags, "--repeat", 1000)
        moment = time.monotonic() + moments.uniform(0, 0.3)
        leftovers.follow(process, until=lambda moment=moment: time.monotonic() > moment)
        finished = escprobe.stored_attempts()
        process.kill()
        process.communicate()
        assert leftovers.await_processes() == []
        assert escprobe.stored_attempts() >= finished >= kept
        kept = finished

    assert escprobe.run(*flags).status == 1
    assert leftovers.seen["cgroups"] and leftovers.remaining() == []
    report = json.loads(escprobe("report", "--run", "all", "--format", "json").out)
    statuses = [run["status"] for run in report["runs"]]
    assert statuses.count("finished") == 2 and set(statuses) == {"finished", "interrupted"}
    assert {attempt["verdict"] for attempt in report["attempts"]} == {"allowed"}
    with escprobe.database() as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_two_runs_share_one_database(escprobe):
    need("crun")
    flags = (
        "run",
        "--runtime",
        "crun",
        "--probes",
        "mount,rootfs_write",
        "--repeat",
        10,
        "--format",
        "json",
        "--profile",
    )
    runs = {profile: escprobe.start(*flags, profile) for profile in ("stock", "hardened")}
    for profile, process in runs.items():
        attempts = json.loads(process.communicate()[0])["attempts"]
        assert [attempt["profile"] for attempt in attempts] == [profile] * 20
        assert process.returncode == (1 if profile == "stock" else 0)
    assert escprobe.stored_attempts() == 40


def test_a_disk_that_fills_during_a_run_ends_it_and_keeps_what_was_stored(escprobe):
    need("crun")
    script = f"""mkdir disk; mount -t tmpfs -o size=600k disk disk
        {escprobe.program} run --db disk/db --runtime crun --probes mount --repeat 2000 >/dev/null; echo $?
        mount -o remount,size=16m disk; {escprobe.program} report --db disk/db --format json"""
    done = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script], cwd=escprobe.folder, capture_output=True, text=True, check=True
    )
    status, _, report = done.stdout.partition("\n")
    assert status == "3" and "full" in done.stderr
    assert json.loads(report)["runs"][0]["status"] == "interrupted"
    assert {attempt["verdict"] for attempt in json.loads(report)["attempts"]} == {"denied"}
