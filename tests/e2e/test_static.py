"""`make static`: one file, in a root that holds nothing else but a runtime."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from images import agent_archive, programs
from support import BUILD, CORE, ROOT, Escprobe, make, missing, need

pytestmark = [pytest.mark.slow, pytest.mark.own_build]
ENTER = """mount --bind root root && cd root && mkdir dev proc sys tmp old
for place in dev proc sys; do mount --rbind /$place $place; done
pivot_root . old && exec /escprobe "$@" """


@pytest.fixture(scope="module")
def program():
    if not (BUILD / "static").exists():
        missing("`make static-libraries`, which needs Debian,")
    make(ROOT, "static", f"BUILD={BUILD}")
    return BUILD / "escprobe-static"


def test_it_runs_the_core_suite_where_there_is_only_runc(program, tmp_path):
    need("runc")
    root = tmp_path / "root"
    root.mkdir()
    subprocess.run(["tar", "-x", "-C", root, "--exclude=bin/*"], input=programs("runc"), check=True)
    (root / "usr/bin").mkdir(exist_ok=True)
    shutil.copy(Path(shutil.which("runc")), root / "usr/bin")
    shutil.copy(program, root / "escprobe")
    (root / "wide.yaml").write_text("# \U0001f512\nservices: {a: {read_only: true}}", encoding="utf-16")
    words = ["run", "--profile=hardened", "--profile=/wide.yaml", "--format=json"]
    command = ["unshare", "--mount", "sh", "-ec", ENTER, "sh", *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stdout[-2000:] + done.stderr
    verdicts = {(made["profile"], made["probe"]): made["verdict"] for made in json.loads(done.stdout)["attempts"]}
    assert {verdicts["hardened", probe] for probe in CORE} == {"denied"}
    assert (verdicts["wide", "rootfs_write"], verdicts["wide", "raw_socket"]) == ("denied", "allowed")


def test_it_drives_docker_and_reads_an_image(program, tmp_path):
    need("dockerd")
    escprobe = Escprobe(tmp_path, program)
    flags = ("--profile", escprobe.compose(image="example-agent"), "--image", escprobe.write("a.tar", agent_archive()))
    attempt = escprobe.run("--runtime=docker", *flags, "--probes=mount").attempt("mount")
    assert (attempt["verdict"], attempt["evidence"]["agent"]["uid"]) == ("denied", "1234")
