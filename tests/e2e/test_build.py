"""The package installer, against a fake apt; and the probes for arm64."""

import struct
import subprocess

import pytest
from support import ROOT, make, missing

PACKAGES = """\
build    | cmd:sh            | dash    | is here already
build    | cmd:no-such-tool  | a-tool  | builds it
runtimes | cmd:no-such-runc  | a-runc  | runs it
runtimes | cmd:no-such-crun  | clashes | would remove another
test     | cmd:no-such-tests | a-test  | tests it
"""
APT = """\
#!/bin/sh
case "$*" in *--simulate*clashes) exit 100 ;; *--simulate*|*update) exit 0 ;; esac
echo "$@" >>"$LOG"
for word; do case $word in DPkg::Path=*) PATH=${word#*=} && readlink "$(command -v deb-systemd-helper)" >>"$LOG" ;; esac; done
"""


def deps(escprobe, *groups, **env):
    log = escprobe.write("log", "")
    tools = escprobe.write("bin/apt-get", APT, 0o755).parent
    env = {
        "PATH": f"{tools}:/usr/bin:/bin",
        "LOG": log,
        "ESCPROBE_PACKAGES": escprobe.write("packages", PACKAGES),
        **env,
    }
    done = subprocess.run([ROOT / "scripts/deps.sh", *groups], env=env, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr, log.read_text().splitlines()


def test_it_installs_only_what_is_missing_and_says_why(escprobe):
    status, said, (command, service_helper) = deps(escprobe, "build", "runtimes")
    assert status == 0 and command.endswith("install a-tool a-runc") and "--no-remove" in command
    assert "builds it" in said and "Leaving out clashes" in said and "dash" not in said
    assert service_helper == "/bin/true"


def test_no_install_only_names_them(escprobe):
    status, said, commands = deps(escprobe, "build", "runtimes", NO_INSTALL="1")
    assert (status, commands) == (1, []) and "a-tool" in said and "a-runc" in said
    # A campaign compares the runtimes that are there.
    assert deps(escprobe, "runtimes", NO_INSTALL="1")[0] == 0


def test_the_probes_cross_compile_for_arm64():
    folder = ROOT / "build" / "arm64" / "probes"
    if not folder.exists():
        missing("the result of `make probes-arm64`")
    names = [source.stem for source in (ROOT / "probes").glob("*.c")]
    assert len(names) > 12
    for name in names:
        program = (folder / name).read_bytes()
        assert struct.unpack_from("<H", program, 18) == (183,) and len(program) <= 64 * 1024


@pytest.mark.slow
@pytest.mark.own_build
def test_make_campaign_compares_the_runtimes(escprobe):
    campaign = (ROOT, "campaign", f"DB={escprobe.db}", "ARGS=--probes raw_socket")
    (row,) = [line.split() for line in make(*campaign).out.splitlines() if line.startswith("raw_socket")]
    assert [cell.rstrip("*") for cell in row[1:]] == ["allowed", "denied", "allowed", "denied", "denied", "denied"]
    gated = make(*campaign, "PROFILE=stock", "RUNTIME=crun", "REPEAT=2", check=False)
    assert gated.status != 0 and "crun" in gated.out and escprobe.stored_attempts() == 8
