"""A sandbox restored from the snapshot against one whose guest boots, each timed until its agent is ready."""

import os

from ratios import medians, scratch_escprobe, show

with scratch_escprobe() as escprobe:

    def ready(cache, restored):
        def contender():
            flags = ("--runtime", "microvm", "--probes", "mount", "--no-controls")
            attempt = escprobe.run(*flags, env={"XDG_CACHE_HOME": str(cache)}).attempt("mount")
            assert attempt["verdict"] == "denied" and attempt["evidence"]["runner"]["restored"] == restored, attempt
            return int(attempt["timings"]["start_ns"]) / 1e9

        return contender

    # With nowhere to keep a snapshot, each guest boots.
    restored, cold = medians(ready(escprobe.folder / "cache", True), ready(os.devnull, False), rounds=5)
    show("a restored microvm sandbox ready / a cold boot", restored, cold, 1 / 3)
