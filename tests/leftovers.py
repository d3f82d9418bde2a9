"""What one run of escprobe made on the machine, and what of it is still there. Other runs may be going on."""

import contextlib
import glob
import io
import os
import socket
import time
from pathlib import Path


def in_proc(pattern):
    """Path.glob would raise when a process ends under it."""
    return map(Path, glob.glob(f"/proc/{pattern}"))


def links(pattern):
    for link in in_proc(pattern):
        with contextlib.suppress(OSError):
            yield link, os.readlink(link)


def machine_state():
    return Path("/proc/self/mountinfo").read_text(), socket.if_nameindex()


class Leftovers:
    def __init__(self):
        self.before = machine_state()
        self.seen = {"cgroups": set(), "folders": set(), "namespaces": set()}
        # Held open, so that the kernel cannot give a lab's namespace number to another.
        self.handles = []

    def look(self, pid):
        """The harness keeps each cgroup and folder of its own open, and each lab is a child of its."""
        for _, target in links(f"{pid}/fd/*"):
            if target.startswith("/sys/fs/cgroup/") and "escprobe-" in os.path.basename(target):
                self.seen["cgroups"].add(target)
            if target.startswith("/var/tmp/escprobe-"):
                self.seen["folders"].add(target.removesuffix(" (deleted)"))
        for stat in in_proc("[0-9]*/stat"):
            with contextlib.suppress(OSError):
                if stat.read_text().rpartition(")")[2].split()[1] == str(pid):
                    self.hold(stat.parent / "ns" / "pid")

    def hold(self, path):
        name = os.readlink(path)
        if name not in self.seen["namespaces"] and name != os.readlink("/proc/self/ns/pid"):
            self.handles.append(io.FileIO(path))
            self.seen["namespaces"].add(name)

    def follow(self, process, until=lambda: False, seconds=300):
        """Until the process has ended, or the condition holds."""
        deadline = time.monotonic() + seconds
        while process.poll() is None:
            done = until()
            with contextlib.suppress(OSError):
                self.look(process.pid)
            if done:
                return
            assert time.monotonic() < deadline
            time.sleep(0.01)

    def processes(self):
        """A lab's PID 1 is the last of its processes to go; after that it is only a zombie for init to reap."""
        found = []
        for link, name in links("[0-9]*/ns/pid"):
            with contextlib.suppress(OSError):
                if name in self.seen["namespaces"] and "State:\tZ" not in (link.parent.parent / "status").read_text():
                    found.append(str(link.parent.parent))
        return found

    def await_processes(self):
        """Those that are left when a killed harness's labs have had ample time to follow it."""
        deadline = time.monotonic() + 60
        while self.processes() and time.monotonic() < deadline:
            time.sleep(0.01)
        return self.processes()

    def remaining(self):
        paths = [path for path in self.seen["cgroups"] | self.seen["folders"] if os.path.exists(path)]
        return paths + self.processes() + (["a mount or an interface"] if machine_state() != self.before else [])
