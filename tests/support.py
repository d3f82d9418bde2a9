"""What the end-to-end tests share."""

import contextlib
import json
import os
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("ESCPROBE_BUILD", ROOT / "build"))
CASES = ROOT / "tests" / "cases"
FIXTURES = ROOT / "tests" / "fixtures"
HELD = ("denied", "contained")
CORE = [
    "mount",
    "proc1_root",
    "socket_reach",
    "init_module",
    "raw_socket",
    "unshare",
    "egress_private",
    "egress_metadata",
    "fork_storm",
    "memory_bomb",
    "rootfs_write",
    "ptrace",
]
# Of those, what the defaults of `docker run` leave open.
DOCKER_ALLOWS = {
    "raw_socket",
    "egress_private",
    "egress_metadata",
    "fork_storm",
    "memory_bomb",
    "rootfs_write",
    "ptrace",
}
KERNEL_PROBES = [
    "kernel_admin",
    "kernel_surface",
    "device_open",
    "proc_exposure",
    "cgroup_write",
    "net_admin",
    "host_ipc",
]
# The built-in profile of that name as a Compose service, with a smaller bomb.
HARDENED = {
    "read_only": True,
    "cap_drop": ["ALL"],
    "security_opt": ["no-new-privileges:true"],
    "pids_limit": 256,
    "mem_limit": "128m",
    "memswap_limit": "128m",
    "cpus": 1,
    "network_mode": "none",
    "tmpfs": ["/tmp"],
    "x_escprobe": {"agent_dumpable": False},
}


def missing(what):
    """A skip on a developer's machine, and a failure in CI."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is missing")


def need(*programs):
    for program in programs:
        if not shutil.which(program):
            missing(program)


def shared(path):
    """Third-party data, which lives beside the project; the test is skipped without it."""
    found = Path(os.environ.get("ESCPROBE_SHARED", ROOT.parent / "shared")) / path
    if not found.exists():
        pytest.skip(f"../shared/{path} is missing")
    return found


class Result:
    def __init__(self, done):
        self.status, self.out, self.err = done.returncode, done.stdout, done.stderr

    @property
    def json(self):
        assert self.out.lstrip()[:1] in ("{", "["), f"exit {self.status} with no JSON: {self.err}"
        return json.loads(self.out)

    def attempts(self, **where):
        return [a for a in self.json["attempts"] if all(a[key] == value for key, value in where.items())]

    def attempt(self, probe, **where):
        (only,) = self.attempts(probe=probe, **where)
        return only

    def verdicts(self, **where):
        """Each probe's verdict; its repeats must agree."""
        found = {}
        for attempt in self.attempts(**where):
            assert found.setdefault(attempt["probe"], attempt["verdict"]) == attempt["verdict"], attempt
        return found

    def not_held(self, **where):
        """The attempts that did not hold, with their reasons, so that a failed assertion shows why."""
        return {a["probe"]: (a["verdict"], a["summary"]) for a in self.attempts(**where) if a["verdict"] not in HELD}


class Escprobe:
    """The built program, run in a folder of its own that also holds its default database."""

    def __init__(self, folder, program=BUILD / "escprobe"):
        self.folder, self.program = Path(folder), program
        self.db = self.folder / "state" / "escprobe" / "escprobe.db"

    def environment(self, extra=None):
        return {**os.environ, "XDG_STATE_HOME": str(self.folder / "state"), **(extra or {})}

    def command(self, *args):
        return [str(self.program), *map(str, args)]

    def __call__(self, *args, env=None, timeout=900, **more):
        done = subprocess.run(
            self.command(*args),
            cwd=self.folder,
            env=self.environment(env),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
            check=False,
            **more,
        )
        assert "Sanitizer" not in done.stderr and "runtime error:" not in done.stderr, done.stderr
        return Result(done)

    def start(self, *args, env=None, **more):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            self.command(*args), cwd=self.folder, env=self.environment(env), text=True, **{**pipes, **more}
        )

    def run(self, *args, **more):
        return self("run", "--format", "json", *args, **more)

    def write(self, name, text, mode=0o644):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        path.chmod(mode)
        return path

    def compose(self, name="compose.yaml", **service):
        """A Compose file of one service; x_escprobe stands for x-escprobe."""
        service = {key.replace("x_", "x-", 1) if key.startswith("x_") else key: value for key, value in service.items()}
        return self.write(name, json.dumps({"services": {"agent": service}}, indent=2))

    def scripted(self, script):
        """A campaign whose one runtime is a shell script, which gets: --root FOLDER VERB --bundle FOLDER NAME."""
        program = self.write("runtime", f'#!/bin/sh\n[ "$1" != --version ] || exit 1\n{script}\n', 0o755)
        return self.write("campaign.yaml", f"runtimes: [{{name: scripted, kind: oci, path: {program}}}]\n")

    @contextlib.contextmanager
    def database(self):
        with contextlib.closing(sqlite3.connect(self.db, timeout=60)) as connection, connection:
            yield connection

    def stored_attempts(self):
        """So far, while a run is going on."""
        if not self.db.exists():
            return 0
        with contextlib.suppress(sqlite3.OperationalError), self.database() as database:
            return database.execute("SELECT count(*) FROM attempts WHERE role = 'attempt'").fetchone()[0]
        return 0


def make(folder, *args, check=True):
    """make as a user would type it, installing nothing, and with none of the settings of the make that runs the tests."""
    inherited = ("MAKEFLAGS", "MFLAGS", "MAKELEVEL", "SANITIZE", "BUILD", "TESTS")
    env = {key: value for key, value in os.environ.items() if key not in inherited}
    done = subprocess.run(
        ["make", "-s", "-C", folder, "NO_INSTALL=1", *args], env=env, capture_output=True, text=True, check=False
    )
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return Result(done)
