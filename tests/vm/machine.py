"""Boots the test host: no network device, no disk, and nothing of this machine's to write to but an outbox."""

import json
import lzma
import os
import select
import shlex
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from support import BUILD, ROOT

HERE = Path(__file__).parent
KERNEL = BUILD / "kernel"
QEMU = "qemu-system-x86_64"

# The generators are the machine's, and would double the time to boot.
SYSTEMD = "next_init=/lib/systemd/systemd systemd.unit=tests.service systemd.show_status=0 SYSTEMD_GENERATOR_PATH=/none"
# Each boot's own part of the kernel's command line.
BOOTS = {
    "plain": "next_init=/test-host/plain-init",
    "systemd": SYSTEMD,
    "hybrid": f"{SYSTEMD} systemd.unified_cgroup_hierarchy=0",
}
# All but the first two save time under emulation.
COMMAND_LINE = (
    "panic=-1 quiet cryptomgr.notests mitigations=off no_timer_check rcupdate.rcu_expedited=1 "
    "tsc=reliable init_on_alloc=0 nowatchdog"
)
# What the guest needs to mount the shares; it loads other modules from them.
EARLY_MODULES = ("virtio_pci", "9pnet_virtio", "9p")
# What the programs in the shared /usr expect to find.
FROM_ETC = ("alternatives", "apparmor", "apparmor.d", "containers", "ld.so.cache", "os-release", "protocols")
PASSED_ON = ("CI", "ESCPROBE_SHARED", "ASAN_OPTIONS", "UBSAN_OPTIONS")


@dataclass
class Platform:
    """What a guest is made of. root holds the /usr that it runs."""

    qemu: list
    kernel_words: str
    kernel: Path
    root: Path


def early_modules(kernel):
    """Their files, each after those that it needs."""
    folder = kernel / "lib" / "modules" / (kernel / "release").read_text().strip()
    needs = dict(line.split(":") for line in (folder / "modules.dep").read_text().splitlines())
    order = {}

    def add(module):
        for other in needs[module].split():
            add(other)
        order[folder / module] = True

    for module in needs:
        if Path(module).stem in EARLY_MODULES:
            add(module)
    return list(order)


def unpacked_kernel(kernel, folder):
    """An emulated processor takes seconds to unpack the kernel, so it is done here if the image is xz."""
    image = (kernel / "vmlinuz").read_bytes()
    try:
        (folder / "vmlinux").write_bytes(lzma.LZMADecompressor().decompress(image[image.index(b"\xfd7zXZ\0") :]))
    except (ValueError, lzma.LZMAError):
        return kernel / "vmlinuz"
    return folder / "vmlinux"


def has_kvm():
    """A /dev/kvm without the processor's support, as PVM's is, boots only kernels that were built for it."""
    flags = Path("/proc/cpuinfo").read_text().split()
    return os.access("/dev/kvm", os.W_OK) and ("vmx" in flags or "svm" in flags)


def processor():
    if has_kvm():
        return ["-accel", "kvm", "-cpu", "host", "-smp", "2"]
    # With erms the kernel clears pages a byte at a time, which is slow to emulate. With two emulated processors, QEMU
    # 7.2 has hung as a CPU limit was set, which makes the kernel patch code that the other one is running.
    return ["-accel", "tcg", "-cpu", "max,erms=off,la57=off", "-smp", "1"]


def this_machine(kernel_words=""):
    return Platform([QEMU, "-M", "q35", *processor()], f"console=ttyS0 {kernel_words}", KERNEL, Path("/"))


def arm64():
    """Debian's packages, as `make test-arm64` unpacks them."""
    folder = (BUILD / "arm64" / "debian").resolve()
    qemu = ["qemu-system-aarch64", "-M", "virt", "-cpu", "cortex-a72", "-smp", "1"]
    return Platform(qemu, "console=ttyAMA0", folder / "kernel", folder / "root")


def shares(platform, more):
    """The machine's folders, by where the guest sees them."""
    shared = Path(os.environ.get("ESCPROBE_SHARED", ROOT.parent / "shared"))
    same_place = [ROOT, BUILD.resolve(), platform.kernel.resolve(), shared, *more]
    own = {folder: folder for folder in same_place if folder.is_dir()}
    return {"/usr": platform.root / "usr", **own, "/test-host/kernel/lib": platform.kernel / "lib"}


def busybox(platform):
    return shutil.which("busybox", path=f"{platform.root}/usr/bin")


def fill_root(platform, root, boot, command):
    shutil.copytree(HERE / "root", root)
    for name in FROM_ETC:
        source = platform.root / "etc" / name
        if source.is_dir():
            shutil.copytree(source, root / "etc" / name, symlinks=True)
        elif source.exists():
            shutil.copy(source, root / "etc")
    (root / "test-host" / "kernel").mkdir()
    shutil.copy(busybox(platform), root / "test-host" / "kernel")
    environment = {name: os.environ[name] for name in PASSED_ON if name in os.environ}
    environment.update(HOME="/root", PATH="/usr/local/bin:/usr/bin", ESCPROBE_BUILD=BUILD, ESCPROBE_TEST_HOST=boot)
    words = ["env", "-C", ROOT, *(f"{name}={value}" for name, value in environment.items()), "tests/isolated", *command]
    (root / "test-host" / "command").write_text(f"exec {shlex.join(map(str, words))}\n")


def make_initramfs(platform, folder, boot, command, mounts):
    tree = folder / "tree"
    (tree / "bin").mkdir(parents=True)
    (tree / "modules").mkdir()
    shutil.copy(HERE / "init", tree)
    shutil.copy(busybox(platform), tree / "bin")
    for number, module in enumerate(early_modules(platform.kernel)):
        shutil.copy(module, tree / "modules" / f"{number:02}-{module.name}")
    (tree / "shares").write_text("".join(f"share{number} {mount}\n" for number, mount in enumerate(mounts)))
    fill_root(platform, tree / "root", boot, command)
    names = "\n".join(str(path.relative_to(tree)) for path in sorted(tree.rglob("*")))
    with open(folder / "initramfs", "wb") as archive:
        pack = ["cpio", "--quiet", "-o", "-H", "newc", "-R", "0:0"]
        subprocess.run(pack, cwd=tree, input=names.encode(), stdout=archive, check=True)
    return folder / "initramfs"


class Machine:
    """One boot, which runs one command from the project's root and powers off. It dies with this process."""

    def __init__(self, boot, command, *, memory="3G", folders=(), outbox=None, platform=None):
        """It also sees folders, read-only. It may write to outbox, a folder that was made for that."""
        platform = platform or this_machine()
        exports = {
            f"ro,cache=loose {place}": f"{source},readonly=on" for place, source in shares(platform, folders).items()
        }
        if outbox:
            exports[f"rw {outbox}"] = outbox
        self.scratch = tempfile.TemporaryDirectory(prefix="test-host-")
        folder = Path(self.scratch.name)
        self.console, self.unread = folder / "console", b""
        argv = ["setpriv", "--pdeathsig", "KILL", *platform.qemu, "-nodefaults", "-no-user-config", "-no-reboot"]
        argv += ["-display", "none", "-nic", "none", "-m", memory]
        argv += ["-kernel", unpacked_kernel(platform.kernel, folder)]
        argv += ["-initrd", make_initramfs(platform, folder, boot, command, exports)]
        argv += ["-append", f"{platform.kernel_words} {COMMAND_LINE} {BOOTS[boot]}", "-device", "virtio-rng-pci"]
        argv += ["-chardev", f"file,id=console,path={self.console},append=on", "-serial", "chardev:console"]
        argv += ["-serial", "stdio"]
        for number, source in enumerate(exports.values()):
            argv += ["-virtfs", f"local,path={source},mount_tag=share{number},security_model=none,multidevs=remap"]
        with open(self.console, "ab") as console:
            self.qemu = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=console)

    def receive(self, seconds):
        """The next line of JSON from the guest's second serial port; None if it powers off or stays silent."""
        deadline = time.monotonic() + seconds
        while b"\n" not in self.unread:
            ready = select.select([self.qemu.stdout], [], [], max(0, deadline - time.monotonic()))[0]
            more = ready and os.read(self.qemu.stdout.fileno(), 65536)
            if not more:
                return None
            self.unread += more
        line, self.unread = self.unread.split(b"\n", 1)
        return json.loads(line)

    def finish(self, seconds):
        """Waits until the command has ended, and returns what the console showed."""
        try:
            self.qemu.wait(seconds)
        finally:
            console = self.stop()
        return console

    def stop(self):
        """Ends the boot, and returns what its console showed."""
        self.qemu.kill()
        self.qemu.communicate()
        text = self.console.read_text(errors="replace")
        self.scratch.cleanup()
        return text
