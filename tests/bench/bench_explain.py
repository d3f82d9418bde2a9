"""What the experiments cost, against the plain run that they follow."""

from ratios import medians, scratch_escprobe, show, timed_escprobe

with scratch_escprobe() as escprobe:
    selection = ("--runtime", "runc", "--profile", "hardened", "--probes", "core")
    ours, theirs = medians(
        timed_escprobe(escprobe, "explain", *selection),
        timed_escprobe(escprobe, "run", "--no-controls", *selection),
        rounds=5,
    )
    show("explaining all twelve under runc / a run with controls off", ours, theirs, 8)
