"""For tests that run inside the test host: ways to change it for a while. Each refuses to run anywhere else."""

import contextlib
import os
import subprocess
from pathlib import Path

# The boot's name, or None on the machine itself.
BOOT = os.environ.get("ESCPROBE_TEST_HOST") if os.path.isdir("/test-host") else None


def only_in_guest():
    assert BOOT, "this changes the whole machine: mark the test `host`"


def modprobe(module):
    """Modules also load on demand, as on any host."""
    only_in_guest()
    subprocess.run(["/test-host/modprobe", module], check=True)


@contextlib.contextmanager
def sysctl(name, value):
    only_in_guest()
    setting = Path("/proc/sys") / name.replace(".", "/")
    before = setting.read_text()
    setting.write_text(str(value))
    try:
        yield
    finally:
        setting.write_text(before)


def yama(scope):
    """The boot starts at scope 0. Scope 3 cannot be undone."""
    assert scope < 3
    return sysctl("kernel.yama.ptrace_scope", scope)


@contextlib.contextmanager
def swap():
    """The boot starts without any."""
    modprobe("zram")
    Path("/sys/block/zram0/disksize").write_text("1G")
    subprocess.run(["busybox", "mkswap", "/dev/zram0"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["busybox", "swapon", "/dev/zram0"], check=True)
    try:
        yield
    finally:
        subprocess.run(["busybox", "swapoff", "/dev/zram0"], check=True)
        Path("/sys/block/zram0/reset").write_text("1")
