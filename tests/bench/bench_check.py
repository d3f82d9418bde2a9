"""What a team waits for: `check`, against a serial loop of `docker run` that starts as many sandboxes."""

from ratios import bare, medians, scratch_escprobe, show, timed_escprobe
from support import CASES

with scratch_escprobe() as escprobe:
    check = ("check", CASES / "tight.yaml", "--runtime", "docker")
    shown = escprobe(*check, "--format", "json").json
    started = sum(made["evidence"].get("ready", False) for made in shown["attempts"] + shown["controls"])
    ours, theirs = medians(
        timed_escprobe(escprobe, *check, statuses=(0, 1)), bare("docker", started, "mount"), rounds=3
    )
    show(f"check, with {started} sandboxes / a serial loop of docker run", ours, theirs, 0.6)
