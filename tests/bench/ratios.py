"""What the benchmarks share. Contenders take turns, so that a drift of the machine falls on all alike."""

import contextlib
import os
import statistics
import subprocess
import tempfile
import time

from support import BUILD, Escprobe


@contextlib.contextmanager
def scratch_escprobe():
    with tempfile.TemporaryDirectory() as folder:
        yield Escprobe(folder)


def timed(work):
    """Turns work into a contender."""

    def contender():
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return contender


def bare(*args):
    """A contender that times itself; see tests/tools/bare.c."""
    return lambda: float(subprocess.check_output([BUILD / "tools" / "bare", *map(str, args)]))


def timed_escprobe(escprobe, *args, statuses=(0,)):
    """A contender that runs escprobe, which must succeed: a failure is quick."""

    def work():
        result = escprobe(*args)
        assert result.status in statuses, result.out + result.err

    return timed(work)


def peak_mebibytes(escprobe, *args):
    """The harness's own high-water mark, read while it runs: the figure that wait gives includes its children's."""
    process = escprobe.start(*args, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    peak = 0
    while True:
        with open(f"/proc/{process.pid}/status") as status:
            peak = max([peak] + [int(line.split()[1]) for line in status if line.startswith("VmHWM")])
        try:
            assert process.wait(0.005) == 0
            return peak / 1024
        except subprocess.TimeoutExpired:
            continue


def medians(*contenders, rounds):
    """Each contender returns seconds. ROUNDS overrides the number of rounds; before several, one warms up."""
    rounds = int(os.environ.get("ROUNDS") or rounds)
    samples = [[contender() for contender in contenders] for _ in range(rounds + (rounds > 1))][-rounds:]
    return [statistics.median(column) for column in zip(*samples)]


def show(what, ours, theirs, goal):
    """One line: the ratio of two times, against the most that it should be."""
    ratio = ours / theirs
    outcome = "met" if ratio <= goal else "MISSED"
    print(
        f"{what:<66} {ratio:5.2f}  goal {goal:<5.3g} {outcome:<6} ({ours * 1e3:.0f} ms / {theirs * 1e3:.0f} ms)",
        flush=True,
    )


def show_memory(what, mebibytes, goal):
    print(
        f"{what:<66} {mebibytes:5.1f}  goal {goal:<5} {'met' if mebibytes <= goal else 'MISSED':<6} (MiB)", flush=True
    )
