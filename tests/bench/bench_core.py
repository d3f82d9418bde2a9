"""The harness against a shell loop of the bare runtime, which runs the same configuration, agent and probes."""

import os

from ratios import bare, medians, peak_mebibytes, scratch_escprobe, show, show_memory, timed_escprobe
from support import CORE

with scratch_escprobe() as escprobe:

    def run(*args):
        return timed_escprobe(escprobe, "run", "--no-controls", *args)

    print(f"Ratios of medians, interleaved, on {len(os.sched_getaffinity(0))} processors")
    for runtime, rounds in (("runc", 11), ("runsc", 3), ("docker", 3)):
        for repeat in (1, 3):
            campaign = run("--runtime", runtime, "--repeat", repeat)
            ours, theirs = medians(campaign, bare(runtime, repeat, *CORE), rounds=rounds)
            show(f"{12 * repeat} hardened attempts / a serial loop of {runtime} run", ours, theirs, 0.7)

    serial = ("--jobs", 1, "--probes", "mount", "--repeat")
    few, many, theirs, lab = medians(
        run(*serial, 10), run(*serial, 100), bare("runc", 100, "mount"), bare("lab", 20), rounds=7
    )
    show("one attempt at --jobs 1 / one runc run", many / 100, theirs / 100, 1.15)
    show("the lab up and down / one runc run", lab / 20, theirs / 100, 3)
    show("100 attempts / 10 attempts", many, few, 11)
    show_memory(
        "the harness's peak memory in a campaign", peak_mebibytes(escprobe, "run", "--campaign", "comparison"), 32
    )
