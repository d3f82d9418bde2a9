"""The harness against a shell loop of the bare runtime, which runs the same configuration, agent and probes."""

import os
import subprocess

from ratios import medians, scratch_escprobe, show, show_memory, timed_escprobe
from support import BUILD, CORE


def bare(*args):
    return lambda: float(subprocess.check_output([BUILD / "tools" / "bare", *map(str, args)]))


def peak_mebibytes(escprobe, *args):
    """The harness's own high-water mark, read while it runs: the figure that wait gives includes its children's."""
    process = escprobe.start(*args, stdout=subprocess.DEVNULL, stderr=None)
    peak = 0
    while True:
        with open(f"/proc/{process.pid}/status") as status:
            peak = max([peak] + [int(line.split()[1]) for line in status if line.startswith("VmHWM")])
        try:
            assert process.wait(0.005) == 0
            return peak / 1024
        except subprocess.TimeoutExpired:
            continue


with scratch_escprobe() as escprobe:

    def run(*args):
        return timed_escprobe(escprobe, "run", "--no-controls", *args)

    print(f"Ratios of medians, interleaved, on {len(os.sched_getaffinity(0))} processors")
    for runtime, rounds in (("runc", 9), ("runsc", 3)):
        ours, theirs = medians(run("--runtime", runtime), bare(runtime, 1, *CORE), rounds=rounds)
        show(f"twelve hardened attempts / a serial loop of {runtime} run", ours, theirs, 0.7)

    serial = ("--jobs", 1, "--probes", "mount", "--repeat")
    few, many, theirs, lab = medians(
        run(*serial, 10), run(*serial, 100), bare("runc", 100, "mount"), bare("lab", 20), rounds=3
    )
    show("one attempt at --jobs 1 / one runc run", many / 100, theirs / 100, 1.15)
    show("the lab up and down / one runc run", lab / 20, theirs / 100, 3)
    show("100 attempts / 10 attempts", many, few, 11)
    show_memory(
        "the harness's peak memory in a campaign", peak_mebibytes(escprobe, "run", "--campaign", "comparison"), 32
    )
