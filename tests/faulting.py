"""One run of escprobe-faulty, in which the Nth call of a kind fails; see tests/faults/inject.c."""

import os
import shutil
import struct

from support import HELD

KINDS = ["allocation", "file read", "process start", "database write"]
PLAN = struct.Struct("qqq512s")


def with_fault(escprobe, kind, nth, only_while_observing, *args, in_lab=True):
    """Runs a campaign in which everything is allowed, checks what came of it, and returns how many calls of the kind
    it made. The fault fired if that is nth or more."""
    plan = escprobe.write("escprobe.faults", PLAN.pack(KINDS.index(kind), nth, only_while_observing, b""))
    shutil.rmtree(escprobe.db.parent, ignore_errors=True)
    result = escprobe.run("--jobs", 1, "--no-controls", *args)
    _, countdown, _, cgroup = PLAN.unpack(plan.read_bytes())
    fired, cgroup = countdown <= 0, cgroup.partition(b"\0")[0]
    what = f"{kind} {nth}: exit {result.status}: {result.err}"
    assert result.status in (1, 2, 3) if fired else result.status == 1, what + result.out
    assert result.status == 1 or result.err or "error" in result.out or "inconclusive" in result.out, what
    assert (fired or cgroup or not in_lab) and not os.path.exists(cgroup), f"{what}: {cgroup} is left"
    if escprobe.db.exists():
        with escprobe.database() as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)], what
            if database.execute("SELECT 1 FROM sqlite_master WHERE name = 'attempts'").fetchone():
                stored = database.execute("SELECT verdict, summary FROM attempts").fetchall()
                assert not [row for row in stored if row[0] in HELD], what
    return nth - countdown
