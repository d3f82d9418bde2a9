"""The test host is what the other tests take it for, and passes no test that did not pass in it."""

import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from support import BUILD, ROOT
from vm import guest


@pytest.mark.host("plain", "systemd", "hybrid")
def test_it_has_what_users_hosts_have():
    assert {"yama", "apparmor"} <= set(Path("/sys/kernel/security/lsm").read_text().split(","))
    assert Path("/proc/modules").read_text()
    assert Path("/sys/kernel/btf/vmlinux").exists()
    assert Path("/sys/fs/cgroup/cgroup.controllers").exists() == (guest.BOOT != "hybrid")
    assert (Path("/proc/1/comm").read_text() == "systemd\n") == (guest.BOOT != "plain")


@pytest.mark.host("plain")
def test_it_has_no_network_card_no_disk_and_cannot_write_to_the_machine():
    classes = {(device / "class").read_text()[:4] for device in Path("/sys/bus/pci/devices").iterdir()}
    assert "0x02" not in classes
    assert [disk.name for disk in Path("/sys/block").iterdir() if "virtual" not in disk.resolve().parts] == []
    for folder in (ROOT, BUILD, Path("/usr")):
        with pytest.raises(OSError) as refusal:
            (folder / "written-by-the-test-host").touch()
        assert refusal.value.errno == errno.EROFS


def test_its_settings_cannot_be_changed_on_the_machine_by_mistake(monkeypatch):
    monkeypatch.setattr(guest, "BOOT", None)
    with pytest.raises(AssertionError, match="mark the test `host`"), guest.sysctl("no.such.setting", 1):
        pass


@pytest.mark.slow
def test_each_outcome_is_reported_as_it_was():
    argv = [sys.executable, "-B", "-m", "pytest", "-vv", "--host", "plain", "tests/vm/samples.py"]
    said = subprocess.run(argv, cwd=ROOT, capture_output=True, text=True, timeout=900, check=False).stdout
    outcomes = dict(re.findall(r"^\S+::test_(\w+)@plain ([A-Z]+)", said, re.MULTILINE))
    if set(outcomes.values()) == {"SKIPPED"}:
        pytest.skip("the test host cannot boot here")
    assert outcomes == {
        "passes": "PASSED",
        "fails": "FAILED",
        "is_skipped": "SKIPPED",
        "ends_the_guest": "FAILED",
        "comes_too_late": "FAILED",
    }, said
    assert "assert 'plain' == 'another'" in said
    assert "Power down" in said


def test_without_leave_to_install_the_kernel_is_named_or_taken_from_the_cache(tmp_path):
    def fetch():
        settings = {**os.environ, "NO_INSTALL": "1", "XDG_CACHE_HOME": str(tmp_path / "cache")}
        argv = [ROOT / "scripts" / "guest-kernel.sh", tmp_path / "kernel"]
        return subprocess.run(argv, env=settings, capture_output=True, text=True, check=True).stderr

    assert "linux-image-" in fetch()
    assert list(tmp_path.iterdir()) == []
    cached = tmp_path / "cache" / "escprobe" / "kernel"
    cached.mkdir(parents=True)
    (cached / "vmlinuz").write_text("a kernel")
    assert fetch() == ""
    assert (tmp_path / "kernel" / "vmlinuz").read_text() == "a kernel"
