"""Collects the C unit tests beside the Python ones, and ends with the closing line."""

import fcntl
import os
import re
import subprocess

import pytest
from support import BUILD, ROOT, Escprobe

pytest_plugins = ["vm.plugin"]


def pytest_sessionstart(session):
    with open("/proc/self/net/dev") as table:
        links = [line.split(":")[0].strip() for line in table if ":" in line]
    with open("/proc/self/net/route") as table:
        routes = table.readlines()[1:]
    if routes or os.environ.get("ESCPROBE_METADATA_ADDRESS") != "169.254.77.77":
        pytest.exit(f"run the tests through tests/isolated, as `make test` does (links here: {links})", 2)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol(item):
    """Any run clears away what killed ones left, so a test of what is left must have no other beside it."""
    if not os.environ.get("PYTEST_XDIST_WORKER") or hasattr(item, "boot"):
        yield
        return
    with open(BUILD / "tests.queue", "w") as queue, open(BUILD / "tests.lock", "w") as lock:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(lock, fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield
        fcntl.flock(lock, fcntl.LOCK_UN)


@pytest.fixture
def escprobe(tmp_path):
    return Escprobe(tmp_path)


def pytest_collect_file(parent, file_path):
    if file_path.suffix == ".c" and file_path.name.startswith("test_"):
        return UnitFile.from_parent(parent, path=file_path)
    return None


class UnitFile(pytest.File):
    """A cmocka program: it runs once, and each cmocka_unit_test in its source is one test."""

    done = None

    def collect(self):
        for name in re.findall(r"cmocka_unit_test\w*\(\s*(\w+)", self.path.read_text()):
            yield UnitTest.from_parent(self, name=name)

    def result(self):
        if self.done is None:
            self.done = subprocess.run(
                [BUILD / "unit" / self.path.stem],
                cwd=ROOT,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                timeout=600,
                check=False,
            )
        return self.done


class UnitTest(pytest.Item):
    def runtest(self):
        done = self.parent.result()
        # A sanitizer's report at exit belongs to no one test, so it fails them all.
        unexplained = done.returncode != 0 and "[  FAILED  ]" not in done.stdout
        if unexplained or f"[       OK ] {self.name}\n" not in done.stdout:
            pytest.fail(done.stdout[-6000:], pytrace=False)

    def reportinfo(self):
        return self.path, 0, self.name


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        passed, failed, errors, skipped = (
            len(reporter.stats.get(kind, [])) for kind in ("passed", "failed", "error", "skipped")
        )
        print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
