"""Usage: on_engine.py DATABASE FLAG...; runs the storms with --engine, against a daemon with Kata in a lab."""

import shutil
import sys

from engines import SOCKET, host

with host("kata") as machine:
    flags = ("--engine", f"unix://{SOCKET}", "--runtime", "kata", "--probes", "memory_bomb,fork_storm", *sys.argv[2:])
    result = machine.escprobe("run", "--db", "kata.db", *flags)
    print(result.err, result.out)
    shutil.copy(machine.escprobe.folder / "kata.db", sys.argv[1])
