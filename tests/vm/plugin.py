"""Runs tests inside the test host, and reports each as a test of this run, named NAME@BOOT.

A test goes there if it is marked `host(BOOT...)`, is named in subset.txt, or if `--host BOOT` is given. Each boot
starts once, and runs a pytest of its own that sends every outcome back over a serial port (see reporter.py)."""

import fnmatch
import os
import platform
from pathlib import Path

import pytest
from support import missing, need

from vm.guest import BOOT
from vm.machine import BOOTS, KERNEL, QEMU, Machine

SILENCE_SECONDS = 600
WORKER = os.environ.get("PYTEST_XDIST_WORKER")
boots = {}


def pytest_addoption(parser):
    parser.addoption("--host", choices=BOOTS, help="run every selected test in this boot of the test host instead")


def pytest_configure(config):
    config.addinivalue_line("markers", "host(*boots, here=False): runs in these boots of the test host, and here if so")


def subset():
    lines = (Path(__file__).parent / "subset.txt").read_text().splitlines()
    return [line.split(maxsplit=1) for line in lines if line.strip() and not line.startswith("#")]


def places(item, named, forced):
    """The boots in which a test runs, and whether it also runs on this machine."""
    marker = item.get_closest_marker("host")
    here = not marker or marker.kwargs.get("here", False)
    if forced:
        return [forced] if here or forced in marker.args else [], False
    wanted = {boot for boot, pattern in named if fnmatch.fnmatchcase(item.nodeid, pattern)}
    wanted.update(marker.args if marker else ())
    if wanted - BOOTS.keys() or not (wanted or here):
        raise pytest.UsageError(f"{item.nodeid} must name its boots from: {', '.join(BOOTS)}")
    return wanted, here


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    if BOOT:
        return
    named, local, remote = subset(), [], {boot: [] for boot in BOOTS}
    for item in items:
        wanted, here = places(item, named, config.getoption("host"))
        local += [item] if here else []
        for boot in wanted:
            test = GuestTest.from_parent(item.parent, name=f"{item.name}@{boot}", boot=boot, original=item.nodeid)
            test.add_marker(pytest.mark.slow)
            test.add_marker(pytest.mark.host(boot))
            remote[boot].append(test)
    hosted = [test for tests in remote.values() for test in tests]
    if not WORKER:
        items[:] = local + hosted
        return
    # A boot, or a file, stays with one worker. The boots take longest, and so go first.
    items[:] = hosted + local
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.boot if isinstance(item, GuestTest) else item.path.stem))


def pytest_sessionfinish():
    for boot in boots.values():
        boot.stop()


def can_boot(name):
    return name != "hybrid" or "# CONFIG_MEMCG_V1 is not set" not in (KERNEL / "config").read_text()


def start_boots(session, due):
    """An emulated guest keeps one processor busy, so those whose tests come later start as soon as one is free."""
    selected = [item for item in session.items if isinstance(item, GuestTest) and can_boot(item.boot)]
    for name in dict.fromkeys(item.boot for item in selected):
        free = not WORKER and sum(boot.running() for boot in boots.values()) < len(os.sched_getaffinity(0))
        if name not in boots and (free or name == due):
            boots[name] = Boot(name, [item.original for item in selected if item.boot == name])


class Boot:
    """A running boot, and the outcomes that it has sent."""

    def __init__(self, name, tests):
        pytest_in_guest = ["/usr/bin/python3", "-B", "-m", "pytest", "-p", "vm.reporter", "--tb=short", "--color=no"]
        settings = ["PYTHONPATH=tests", "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1"]
        self.waiting, self.outcomes, self.console = set(tests), {}, ""
        self.machine = Machine(name, ["env", *settings, *pytest_in_guest, *tests])

    def running(self):
        return bool(self.machine) and self.machine.qemu.poll() is None

    def outcome(self, test):
        while self.machine and test not in self.outcomes:
            message = self.machine.receive(SILENCE_SECONDS)
            if message:
                self.outcomes[message["test"]] = message
                self.waiting.discard(message["test"])
            if not message or not self.waiting:
                self.stop()
        lost = {"outcome": "failed", "text": f"the test host ended or hung before this test:\n{self.console[-6000:]}"}
        return self.outcomes.get(test, lost)

    def stop(self):
        if self.machine:
            self.console, self.machine = self.machine.stop(), None


class GuestTest(pytest.Item):
    def __init__(self, *, boot, original, **more):
        super().__init__(**more)
        self.boot, self.original = boot, original

    def runtest(self):
        if platform.machine() != "x86_64":
            pytest.skip("the test host runs this machine's programs on an x86-64 kernel")
        need(QEMU, "busybox", "cpio", "setpriv", *([] if self.boot == "plain" else ["systemd-run"]))
        if not (KERNEL / "vmlinuz").exists():
            missing("the guest kernel (`make guest-kernel`)")
        if not can_boot(self.boot):
            pytest.skip("the distribution's kernel has no memory controller for cgroup v1")
        start_boots(self.session, self.boot)
        result = boots[self.boot].outcome(self.original)
        if result["outcome"] == "skipped":
            pytest.skip(result["text"])
        if result["outcome"] != "passed":
            pytest.fail(result["text"], pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name
