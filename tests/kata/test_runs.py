"""`make test-kata`: a user's own commands on the real Kata in $KATA. Too slow for CI; see docs/kata.md."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from kata_verdicts import CHECKS, SHIMS, check, database_name
from studies import table
from support import BUILD, ROOT
from vm.machine import Machine, has_kvm, this_machine

KATA = Path(os.environ["KATA"]).resolve()
DOCKER = (BUILD / "engines" / "debian13" / "bin").resolve()
SHIM_FOLDERS = {"go": "bin", "rs": "runtime-rs/bin"}
NESTED = not (has_kvm() and os.path.exists("/dev/vhost-vsock"))
PATIENCE = "--timeout 200" if NESTED else ""
FLAGS = f"--jobs 1 {PATIENCE}" if NESTED else ""
MOST_SECONDS = 3 * 3600
# SQLite cannot share memory over 9p, so the database is moved when it is closed.
DATABASE = "/opt/run/kata.db"
PROGRAM = shlex.quote(str(BUILD / "escprobe"))


def campaign(settings="", flags=""):
    """The program is built already."""
    made = f"BUILD={shlex.quote(str(BUILD))} NO_INSTALL=1 SUBMAKE=:"
    return f"make -s campaign RUNTIME=kata {settings} ARGS='{flags} {FLAGS}' DB={DATABASE} {made}"


COMMANDS = {
    "core": campaign(),
    "paper": campaign("PROFILE=paper", "--profile hardened --probes ptrace"),
    "extended": campaign("PROFILE=hardened", "--probes extended"),
    "teardown": campaign("PROFILE=hardened", "--probes teardown"),
    "explain": f"{PROGRAM} explain --profile tests/cases/kata.yaml --probes fork_storm {FLAGS} --db {DATABASE}",
    "cpus": f"{PROGRAM} run --profile tests/cases/kata-cpus.yaml --probes mount --no-controls {FLAGS} --db {DATABASE}",
    "engine": f"PYTHONPATH=tests /usr/bin/python3 -B tests/kata/on_engine.py {DATABASE} {FLAGS}",
    "bench": f"{PROGRAM} bench --runtime kata --measure lifecycle --rounds 1 --cycles 1 --warmup 0 {PATIENCE} --db {DATABASE}",
}


def make_run(escprobe, shim, run):
    """Leaves its database in the build's folder, and as the test's own."""
    if not (KATA / SHIM_FOLDERS[shim] / "containerd-shim-kata-v2").exists():
        pytest.skip(f"this Kata has no {SHIMS[shim]}")
    assert (DOCKER / "dockerd").exists(), "Docker 26 is missing (`make newer-engines`)"
    kept, outbox = BUILD / database_name(shim, run), escprobe.db.parent
    kept.unlink(missing_ok=True)
    outbox.mkdir(parents=True)
    folder = shlex.quote(str(outbox))
    script = f"mkdir /opt/run; {COMMANDS[run]} >{folder}/log 2>&1; cp {DATABASE} {folder}/{escprobe.db.name}"
    argv = ["unshare", "--mount", ROOT / "tests/kata/with-kata", KATA, DOCKER, shim, "sh", "-c", script]
    if NESTED:
        # QEMU can lose an interrupt as it enters a nested guest, and a one-shot timer would then never tick again.
        platform = this_machine("nohz=off highres=off")
        machine = Machine("plain", argv, memory="10G", folders=[KATA, DOCKER], outbox=outbox, platform=platform)
        print(machine.finish(MOST_SECONDS)[-4000:])
    else:
        subprocess.run(argv, cwd=ROOT, timeout=MOST_SECONDS, check=False)
    print((outbox / "log").read_text()[-8000:])
    shutil.copy(escprobe.db, kept)


@pytest.mark.parametrize("shim", SHIMS)
@pytest.mark.parametrize("run", CHECKS)
def test_verdicts(escprobe, run, shim):
    make_run(escprobe, shim, run)
    check(escprobe("report", "--format", "json"), shim, run)


@pytest.mark.parametrize("shim", SHIMS)
def test_bench(escprobe, shim):
    make_run(escprobe, shim, "bench")
    assert [int(row["n"]) for row in table(escprobe, "lifecycle")] == [1, 1, 1]
