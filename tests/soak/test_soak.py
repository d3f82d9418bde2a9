"""A long run stays the same from start to end."""

import contextlib
import math
import os
import time
from collections import defaultdict
from pathlib import Path

import pytest
from leftovers import Leftovers, in_proc
from support import CORE, need
from ways_in import WAYS


def family(pid):
    """The harness, each lab's first process, and each lab's worker."""
    parents = {}
    for stat in in_proc("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
            if name == "escprobe-lab":
                parents[int(stat.parent.name)] = int(rest.split()[1])
    inits = {child for child, parent in parents.items() if parent == pid}
    return {pid} | inits | {child for child, parent in parents.items() if parent in inits}


def soak(escprobe, repeats, jobs, *flags):
    """Returns the verdict of each profile's probes."""
    leftovers, samples, due = Leftovers(), defaultdict(list), 0

    def sample():
        nonlocal due
        time.sleep(max(0, due - time.monotonic()))
        due = time.monotonic() + 0.1
        for pid in family(process.pid):
            with contextlib.suppress(OSError, ValueError):
                status = Path(f"/proc/{pid}/status").read_text()
                samples[pid].append(
                    (int(status.partition("RssAnon:")[2].partition("kB")[0]), len(os.listdir(f"/proc/{pid}/fd")))
                )

    with open(escprobe.folder / "table", "w") as table:
        process = escprobe.start("run", *flags, "--repeat", repeats, "--jobs", jobs, stdout=table, stderr=None)
        leftovers.follow(process, until=sample, seconds=3600)
    assert process.wait() == 1 and leftovers.remaining() == []

    with escprobe.database() as database:
        kinds = database.execute(
            "SELECT profile, probe, verdict, count(*) FROM attempts WHERE role = 'attempt' GROUP BY 1, 2, 3"
        ).fetchall()
    assert {count for *_, count in kinds} == {repeats}, kinds

    lasting = [series for series in samples.values() if len(series) > len(samples[process.pid]) * 0.9]
    # With --exec there is a worker, but no lab around it.
    assert len(lasting) == 1 + (1 if "--exec" in flags else 2) * jobs
    print(f"\n{repeats * len(kinds)} attempts; the least seen in the second and in the last fifth of the run:")
    for series in lasting:
        fifth = len(series) // 5
        (early_kib, early_fds), (late_kib, late_fds) = (
            map(min, zip(*part)) for part in (series[fifth : 2 * fifth], series[-fifth - 5 : -5])
        )
        print(f"  {early_kib} to {late_kib} KiB, {early_fds} to {late_fds} descriptors")
        # SQLite's page cache fills, up to 2 MiB; a sandbox in flight holds a few descriptors.
        assert late_kib <= early_kib + (2048 if series is samples[process.pid] else 256) and late_fds <= early_fds + 6
    return [verdict for _, _, verdict, _ in kinds]


def test_the_core_suite(escprobe):
    need("runc")
    repeats = math.ceil(int(os.environ["ATTEMPTS"]) / (2 * len(CORE)))
    verdicts = soak(escprobe, repeats, 4, "--profile", "stock", "--profile", "hardened")
    assert len(verdicts) == 2 * len(CORE) and set(verdicts) == {"allowed", "denied"}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_in(tmp_path, way):
    with WAYS[way](tmp_path) as (escprobe, flags):
        repeats = math.ceil(int(os.environ["ATTEMPTS"]) / 40)
        assert soak(escprobe, repeats, 1, *flags, "--probes=mount,rootfs_write") == ["denied", "allowed"]
