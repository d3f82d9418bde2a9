"""Made-up runs for the tests of the store and the reports, stored by tests/tools/seed.c."""

import json
import subprocess

from support import BUILD, CORE

SEED = BUILD / "tools" / "seed"
HOSTILE = (
    '=cmd|"<script>alert(1)</script>" & [x](http://e.test) @team `*_\\ ]]> \x1b[2J\x1b]0;t\x07 \u202e\nnext --> $x$'
)


def profile(name="hardened", expect="held", **settings):
    return {"profile": {"name": name, **settings}, "expect": expect}


def runtime(name="runc", **facts):
    return {"name": name, "kind": "oci", "version": "1.0", "boundary": "shared-kernel", **facts}


def attempt(probe, verdict="denied", **more):
    return {
        "runtime": "runc",
        "profile": "hardened",
        "probe": probe,
        "verdict": verdict,
        "signature": "denied" if verdict in ("denied", "contained") else "allowed",
        "witness": "host",
        "control": "fired",
        "summary": f"what the host saw of {probe}",
        **more,
    }


def made_up(changes=None, runtimes=None, profiles=None, probes=CORE, extra=(), times=1, end="finished", **run):
    """A run in which all is denied but for changes, which maps PROBE or (RUNTIME, PROFILE, PROBE) to a verdict, to
    an attempt's fields, to a list of those for the repeats, or to None for no attempt."""
    runtimes, profiles, changes = runtimes or [runtime()], profiles or [profile()], changes or {}
    attempts = []
    for where in ({"runtime": r["name"], "profile": p["profile"]["name"]} for r in runtimes for p in profiles):
        for probe in probes:
            change = changes.get((*where.values(), probe), changes.get(probe, "denied"))
            repeats = change if isinstance(change, list) else [change] * run.get("repeat", 1)
            for number, fields in enumerate(repeats, 1):
                if fields is not None:
                    fields = {"verdict": fields} if isinstance(fields, str) else fields
                    attempts.append(attempt(probe, **where, repeat=number if times == 1 else None, **fields))
    facts = {
        "command": "run",
        "version": "0.1.0",
        "repeat": times,
        "controls": True,
        "host": {"kernel": "6.1.0", "cgroup": "v2"},
        "runtimes": runtimes,
        "profiles": profiles,
        "probes": [{"name": name, "suite": "core", "question": f"Can it do {name}?"} for name in probes],
    }
    return {"run": {**facts, **run}, "attempts": [*attempts, *extra], "times": times, "end": end}


def try_seed(db, *runs, **more):
    return subprocess.run([SEED, db], input=json.dumps(runs), capture_output=True, text=True, check=False, **more)


def seed(db, *runs):
    """Stores the runs, and returns their ids."""
    done = try_seed(db, *runs)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


def start_seed(db, *runs):
    process = subprocess.Popen([SEED, db], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    process.stdin.write(json.dumps(runs))
    process.stdin.close()
    return process
