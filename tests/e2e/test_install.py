"""Installed copies do the main job with the checkout gone."""

import os
import re
import shutil
import subprocess
import tarfile

import pytest
from interface import commands, flags
from support import BUILD, ROOT, Escprobe, make, need


def check_main_job(folder, program):
    installed = Escprobe(folder, program)
    result = installed.run()
    assert result.status == 0 and len(result.attempts()) == 12 and result.not_held() == {}
    assert installed.stored_attempts() == 12


def files_under(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


@pytest.mark.slow
@pytest.mark.own_build
def test_a_clone_installs_packs_and_uninstalls(tmp_path):
    need("git", "runc", "dpkg-shlibdeps")
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    clone, prefix, staged, unpacked = (tmp_path / name for name in ("clone", "prefix", "staged", "unpacked"))
    subprocess.run(["git", "-c", "safe.directory=*", "clone", "-q", ROOT.as_uri(), clone], check=True)
    make(clone, "install", "CFLAGS=-O0", f"PREFIX={prefix}")
    make(clone, "install", f"DESTDIR={staged}", "PREFIX=/usr")
    assert {"escprobe", "escprobe.1", "_escprobe", "probes.md"} <= {path.name for path in files_under(staged / "usr")}
    make(clone, "uninstall", f"DESTDIR={staged}", "PREFIX=/usr")
    assert files_under(staged) == []

    make(clone, "dist", "deb")
    (archive,), (package,) = clone.glob("build/*.tar.gz"), clone.glob("build/*.deb")
    with tarfile.open(archive) as source:
        assert f"{archive.name.removesuffix('.tar.gz')}/Makefile" in source.getnames()
    assert "libsqlite3" in subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    subprocess.run(["dpkg-deb", "--extract", package, unpacked], check=True)

    shutil.rmtree(clone)
    check_main_job(prefix, prefix / "bin/escprobe")
    check_main_job(unpacked, unpacked / "usr/bin/escprobe")


def test_every_command_has_help_with_examples_and_is_in_the_man_page(escprobe):
    need("groff")
    assert re.fullmatch(r"escprobe \d+\.\d+\.\d+\n", escprobe("--version").out)
    page = subprocess.run(
        ["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
        input=escprobe("manual", "man").out,
        capture_output=True,
        text=True,
        check=True,
    )
    assert page.stderr == ""
    assert {"run", "report", "rescore", "list", "doctor", "profile", "baseline", "diff"} <= set(commands(escprobe))
    for command in commands(escprobe):
        text = escprobe(command, "--help").out
        assert f"escprobe {command}" in text.partition("Examples:")[2] and f"escprobe {command}" in page.stdout
        assert all(flag in page.stdout for flag in flags(escprobe, command))


@pytest.mark.parametrize(
    "line, offered",
    [
        ("escprobe res", ["rescore"]),
        ("escprobe run --no-c", ["--no-controls"]),
        ("escprobe run --runtime cr", ["crun"]),
        ("escprobe run --format sa", ["sarif"]),
        ("escprobe run --profile ha", ["hardened", "handmade.yaml"]),
    ],
)
def test_bash_completes(escprobe, line, offered):
    escprobe.write("handmade.yaml", "")
    script = (
        escprobe("manual", "bash").out
        + f'COMP_WORDS=({line}); COMP_CWORD={line.count(" ")}; _escprobe; echo "${{COMPREPLY[@]}}"'
    )
    assert subprocess.check_output(["bash", "-c", script], cwd=escprobe.folder, text=True).split() == offered


def test_zsh_completes(escprobe):
    need("zsh")
    folder = escprobe.write("functions/_escprobe", escprobe("manual", "zsh").out).parent
    script = f"""
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell 'fpath=({folder} $fpath); autoload compinit; compinit -u -D; escprobe() {{ print -r "got:${{*}}:end"; }}'
        zpty -w shell $'escprobe ru\\t--runtime cr\\t--profile hard\\t--no-c\\t'
        zpty -r shell said '*got:r*:end*'
        print -r $said"""
    said = subprocess.check_output(
        ["zsh", "-fc", script], text=True, timeout=30, env={**os.environ, "TERM": "vt100"}, cwd=BUILD
    )
    assert "got:run --runtime crun --profile hardened --no-controls:end" in said
