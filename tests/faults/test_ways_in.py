"""`make faults`: failed calls in each way in. Of each kind, at most FAULTS are tried, spread over the whole run."""

import os
import shutil

import pytest
from faulting import KINDS, with_fault
from support import BUILD
from ways_in import WAYS

NEVER = 1 << 40
# These start a daemon or a pod for each run, and so get a tenth as many.
SLOW = ("up", "kubernetes")


@pytest.mark.parametrize("way", WAYS)
def test_no_fault_passes_crashes_or_damages(tmp_path, way):
    most = int(os.environ["FAULTS"]) // (10 if way in SLOW else 1)
    with WAYS[way](tmp_path) as (escprobe, flags):
        escprobe.program = shutil.copy(BUILD / "tools" / "escprobe-faulty", tmp_path / "escprobe")

        def calls(kind, nth):
            in_lab = way not in ("exec", "kubernetes")
            return with_fault(escprobe, kind, nth, False, *flags, "--probes=rootfs_write", in_lab=in_lab)

        for kind in KINDS[:3]:
            total = calls(kind, NEVER)
            chosen = {1 + number * total // most for number in range(most)}
            fired = sum(calls(kind, nth) >= nth for nth in sorted(chosen))
            print(f"\n{way}: {fired} faults among {total} calls of the kind {kind}", end="")
            assert fired > len(chosen) // 2
