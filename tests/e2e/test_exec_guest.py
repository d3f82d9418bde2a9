"""--exec into a QEMU guest, whose shell is on a serial port. The host cannot see into it."""

import shutil
import subprocess

import pytest
from engines import notes
from support import missing, need
from vm.machine import COMMAND_LINE, KERNEL, QEMU, processor, unpacked_kernel

pytestmark = pytest.mark.slow
# Pipes stand between the shell and the port, since --exec takes no terminal.
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mkdir -p /proc /tmp
mount -t proc proc /proc
mount -t devtmpfs dev /dev
exec 3<>/dev/ttyS1
stty raw -echo <&3
echo up >/dev/ttyS2
tee <&3 | { sh 2>&1; sleep 1; poweroff -f; } | tee >&3
"""
# What reaches a serial port before the guest has opened it is lost, so the input waits for the guest's word.
SHELL = """#!/bin/sh
mkfifo up.$$
{{ read -r _ <up.$$ && cat; }} | {qemu} -serial null -serial stdio -serial file:up.$$
"""


@pytest.fixture
def shell(escprobe):
    need(QEMU, "busybox", "cpio")
    if not (KERNEL / "vmlinuz").exists():
        missing("the result of `make guest-kernel`")
    folder = escprobe.folder
    for name in ("bin", "dev"):
        (folder / name).mkdir()
    shutil.copy(shutil.which("busybox"), folder / "bin")
    escprobe.write("init", INIT, 0o755)
    pack = ["cpio", "--quiet", "-o", "-H", "newc", "-O", "initramfs"]
    subprocess.run(pack, cwd=folder, input=b"bin\nbin/busybox\ndev\ninit\n", check=True)
    words = [QEMU, "-nodefaults", "-no-reboot", "-display none -nic none -m 256", *processor()]
    words += [f"-kernel {unpacked_kernel(KERNEL, folder)} -initrd initramfs -append '{COMMAND_LINE}'"]
    return escprobe.write("guest", SHELL.format(qemu=" ".join(words)), 0o755)


def test_the_agent_is_the_witness_and_nothing_is_called_contained(escprobe, shell):
    result = escprobe.run("--exec", shell, "--probes", "mount,unshare", "--timeout", 120)
    assert (result.status, result.verdicts()) == (1, {"mount": "allowed", "unshare": "allowed"}), result.not_held()
    assert {attempt["witness"] for attempt in result.attempts()} == {"agent"}
    assert notes(result, "witness") and result.json["controls"] == []
