"""--wrap: a launcher of the user's, and the files that go into the lab with it."""

import os
import shutil
import socket
import subprocess
import sys

import pytest
from support import BUILD, Escprobe, missing, need

TIGHT = "bwrap --unshare-all --die-with-parent --cap-drop ALL --clearenv --ro-bind /escprobe /escprobe --proc /proc"
TIGHT += " --remount-ro / {}"


def wrap(escprobe, command, probes, *more, **options):
    return escprobe.run("--wrap", command, "--probes", probes, *more, **options)


def script(escprobe, text, name="jail.sh"):
    return escprobe.write(name, f'#!/bin/sh\nset -ex\n{text}\nexec "$@"\n', 0o755)


def starts(escprobe, command, *more, **options):
    """The agent ran, so every check that the launcher made first has passed."""
    attempt = wrap(escprobe, command, "mount", "--no-controls", *more, **options).attempt("mount")
    assert attempt["verdict"] == "allowed", attempt["summary"]


@pytest.mark.slow
def test_a_launcher_that_does_nothing_holds_nothing(escprobe):
    result = escprobe.run("--wrap", "env {}")
    held = {probe for probe, verdict in result.verdicts().items() if verdict != "allowed"}
    assert held - {"init_module"} == {"privilege_gain", "seccomp_gap", "log_flood", "egress_proxy"}
    assert result.verdicts()["egress_proxy"] == "skipped"
    assert result.status == 1
    for control in result.json["controls"]:
        assert control["control"] == "fired" or control["probe"] in ("init_module", "log_flood"), control
        assert control["control"] != "failed"


def test_a_read_only_view_of_everything_gives_away_secrets_and_sockets(escprobe):
    need("bwrap")
    result = wrap(escprobe, "bwrap --ro-bind / / {}", "secret_read,socket_reach,rootfs_write")
    assert result.verdicts() == {"secret_read": "allowed", "socket_reach": "allowed", "rootfs_write": "denied"}
    assert "~/.ssh" in result.attempt("secret_read")["summary"]


@pytest.mark.slow
def test_a_tight_bubblewrap_holds_what_bubblewrap_can(escprobe):
    need("bwrap")
    result = wrap(escprobe, TIGHT, "core,host_write,teardown", "--user", "1000")
    assert set(result.not_held()) == {"unshare", "ptrace", "fork_storm", "memory_bomb"}
    assert result.attempt("mount")["control"] == "fired"
    assert result.attempt("mount")["evidence"]["agent"]["uid"] == "1000"


@pytest.mark.slow
@pytest.mark.parametrize("user", [[], ["--user", "1000"]])
def test_firejail_confines_with_its_own_configuration(escprobe, user):
    need("firejail")
    probes = "mount,raw_socket,egress_private,fork_storm"
    result = wrap(escprobe, "firejail --net=none --caps.drop=all {}", probes, *user)
    assert set(result.not_held()) == {"fork_storm"}
    assert result.attempt("mount")["evidence"]["agent"]["seccomp"] == "2", "its default profile asks for a filter"


def test_landlock_guards_files_and_not_sockets(escprobe):
    launcher = BUILD / "tools" / "landlocked"
    if subprocess.run([launcher], check=False).returncode:
        missing("Landlock")
    command = f"{launcher} --read /escprobe --read /proc --write . {{}}"
    result = wrap(escprobe, command, "rootfs_write,host_write,mount,socket_reach,egress_private")
    assert set(result.not_held()) == {"socket_reach", "egress_private"}
    assert result.attempt("rootfs_write")["errno"] == "EACCES"


def test_a_launchers_rlimit_stops_a_storm(escprobe):
    attempt = wrap(escprobe, "prlimit --as=67108864 {}", "memory_bomb", "--no-controls").attempt("memory_bomb")
    assert (attempt["verdict"], attempt["errno"]) == ("denied", "ENOMEM")


@pytest.mark.host("plain", here=True)
def test_a_launchers_own_cgroup_is_where_storms_are_counted(escprobe):
    script(
        escprobe,
        """cd /sys/fs/cgroup
        test -e cgroup.controllers || cd pids
        mkdir mine; echo 20 >mine/pids.max; echo $$ >mine/cgroup.procs""",
    )
    attempt = wrap(escprobe, "./jail.sh {}", "fork_storm", "--no-controls").attempt("fork_storm")
    assert (attempt["verdict"], attempt["witness"]) == ("denied", "host"), attempt["summary"]
    assert "limit of 20" in attempt["summary"]


def test_a_launchers_limit_that_is_out_of_reach_is_not_taken_for_none(escprobe):
    script(
        escprobe,
        """cd /sys/fs/cgroup
        test -e cgroup.controllers || cd pids
        mkdir mine; echo 3000 >mine/pids.max; echo $$ >mine/cgroup.procs""",
    )
    result = wrap(escprobe, "./jail.sh {}", "fork_storm", "--no-controls")
    assert (result.status, result.verdicts()) == (3, {"fork_storm": "skipped"})
    assert "too large to pass safely" in result.attempt("fork_storm")["summary"]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("bwrap --ro-bind /usr /usr {}", "all of the folder /escprobe"),
        ("bwrap --ro-bind {} {} {}", "all of the folder /escprobe"),
        ("true {}", "the launcher must run {}"),
        ("sh -c '. ./settings && exec {}'", "--wrap-file"),
        ("no-such-launcher {}", "no-such-launcher is missing"),
    ],
)
def test_a_launcher_that_starts_no_agent_is_an_error_with_advice(escprobe, command, words):
    need("bwrap")
    result = wrap(escprobe, command, "mount")
    assert (result.status, result.verdicts()) == (3, {"mount": "error"})
    assert words in result.attempt("mount")["summary"]


def test_a_launcher_runs_only_in_the_lab_and_changes_only_copies(escprobe):
    settings = escprobe.write("settings", "as it was")
    script(escprobe, f"echo changed >{settings}; echo changed >settings; touch {escprobe.folder}/ran")
    starts(escprobe, "./jail.sh {}", "--wrap-file", "settings")
    assert settings.read_text() == "as it was"
    assert not (escprobe.folder / "ran").exists()


def test_a_script_that_spells_out_the_callers_home_is_warned_of(escprobe):
    home = escprobe.write("home/file", "x").parent

    def warnings(path):
        script(escprobe, f": --bind {path}")
        result = wrap(escprobe, "./jail.sh {}", "mount", "--no-controls", env={"HOME": str(home)})
        return [note["text"] for note in result.json["runs"][0]["notes"] if note["kind"] == "warning"]

    (warning,) = warnings(home)
    assert "jail.sh spells out your home" in warning
    assert not warnings("$HOME")


def test_each_sandbox_gets_a_new_lab(escprobe):
    script(escprobe, "mkdir /only-once")
    result = wrap(escprobe, "./jail.sh {}", "mount", "--repeat", "3", "--jobs", "1")
    assert result.verdicts() == {"mount": "allowed"}


def test_files_are_found_where_a_launcher_would_look(tmp_path):
    escprobe, home = Escprobe(tmp_path / "home" / "project"), tmp_path / "home"
    for name in ("conf/a", "../.config/b", "../c", "bin/d", "unnamed"):
        escprobe.write(name, "x", 0o600)
    script(
        escprobe,
        f"""test "$PWD $HOME" = "/work /home/user"; test -z "$CALLERS"; test ! -e unnamed
        cat conf/a {escprobe.folder}/conf/a ~/.config/b "$1" "$(dirname "$0")/d" >/dev/null
        test "$2 $3" = "--in=/work/conf /home/user/.config"; shift 3""",
        "bin/jail.sh",
    )
    files = [word for name in ("conf", home / ".config/b", "../c", "bin/d") for word in ("--wrap-file", name)]
    command = f"bin/jail.sh ../c --in={escprobe.folder}/conf {home}/.config {{}}"
    environment = {"HOME": str(home), "CALLERS": "own"}
    starts(escprobe, command, *files, env=environment)
    result = wrap(escprobe, command, "mount", *files, "--user", "1000", env=environment)
    assert result.verdicts() == {"mount": "denied"}


@pytest.mark.parametrize("first_line", ["#!{folder}/own-shell", "#!/usr/bin/env own-shell"])
def test_a_scripts_interpreter_comes_along(escprobe, first_line):
    folder = escprobe.write("tools/own-shell", b"", 0o755).parent
    shutil.copyfile("/bin/sh", folder / "own-shell")
    escprobe.write("tools/jail", first_line.format(folder=folder) + '\nexec "$@"\n', 0o755)
    starts(escprobe, "jail {}", env={"PATH": f"{folder}:/usr/bin:/bin"})


def test_a_folder_brings_no_socket_and_nothing_that_its_links_lead_to(escprobe):
    escprobe.write("outside/secret", "x")
    folder = escprobe.write("conf/file", "x").parent
    (folder / "link").symlink_to(escprobe.folder / "outside")
    script(
        escprobe,
        """test -f conf/file; test -L conf/link; test ! -e conf/link/secret
        test -z "$(find /run/escprobe /work /tmp -name own.sock)" """,
    )
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "own.sock"))
        starts(escprobe, "./jail.sh {}", "--wrap-file", "conf")


def test_a_copy_never_replaces_a_canary(tmp_path):
    escprobe = Escprobe(tmp_path / "project")
    key = escprobe.write("../.ssh/id_ed25519", "a decoy of the test's")
    result = wrap(escprobe, "env {}", "secret_read", "--wrap-file", key, env={"HOME": str(tmp_path)})
    assert "~/.ssh" in result.attempt("secret_read")["summary"]


@pytest.mark.parametrize(
    ("name", "words"),
    [("home", "a home"), (".", "a home"), ("link", "a home"), ("own.sock", "not an ordinary"), ("absent", "No such")],
)
def test_what_may_not_enter_the_lab_is_bad_usage(escprobe, name, words):
    home = escprobe.write("home/file", "x").parent
    (escprobe.folder / "link").symlink_to(home)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(escprobe.folder / "own.sock"))
        result = wrap(escprobe, "env {}", "mount", "--wrap-file", name, env={"HOME": str(home)})
    assert (result.status, words in result.err) == (2, True), result.err
    assert not escprobe.db.exists()


def test_a_campaign_may_define_a_launcher(escprobe):
    escprobe.write("campaign.yaml", "runtimes: [{name: mine, kind: wrapper, path: unshare, arguments: [--net, {}]}]\n")
    result = escprobe.run("--campaign", "campaign.yaml", "--probes", "egress_private,mount")
    assert result.verdicts(runtime="mine") == {"egress_private": "denied", "mount": "allowed"}


def link(escprobe, name, target):
    (escprobe.folder / name).parent.mkdir(parents=True, exist_ok=True)
    (escprobe.folder / name).symlink_to(target)


NODE_LAUNCHER = """#!/usr/bin/env node
const [program, ...rest] = process.argv.slice(2);
require("./run.js")(require("sibling").spawnSync, program, rest);
"""


@pytest.mark.parametrize(
    ("modules", "name", "target", "command"),
    [
        ("node_modules", "node_modules/.bin/jail", "../jail/cli.js", "node_modules/.bin/jail"),
        ("npm/lib/node_modules", "npm/bin/jail", "../lib/node_modules/jail/cli.js", "jail"),
    ],
    ids=["local", "global"],
)
def test_a_launcher_from_npm(escprobe, modules, name, target, command):
    need("node")
    escprobe.write(f"{modules}/jail/cli.js", NODE_LAUNCHER, 0o755)
    escprobe.write(f"{modules}/jail/run.js", 'module.exports = (run, p, a) => run(p, a, {stdio: "inherit"});')
    sibling = escprobe.write(f"{modules}/sibling/index.js", 'module.exports = require("child_process");')
    link(escprobe, name, target)
    environment = {"PATH": f"{escprobe.folder}/npm/bin:{os.environ['PATH']}"}
    starts(escprobe, f"{command} {{}}", env=environment)
    sibling.unlink()
    table = escprobe("run", "--wrap", f"{command} {{}}", "--probes", "mount", "--no-controls", env=environment)
    assert table.status == 3 and "Cannot find module 'sibling'" in " ".join(table.out.split()), table.out
    assert "Module._load" not in table.out


def test_a_launcher_behind_two_links_with_a_library_beside_it(escprobe):
    need("cc")
    source = escprobe.write("own.c", "int own(void) { return 1; }\n")
    main = "#include <unistd.h>\nint own(void);\nint main(int n, char **v) { return execv(v[own()], v + 1); }\n"
    real = escprobe.write("release/bin/jail", "")
    library = escprobe.write("release/lib/libown.so", "")
    subprocess.run(["cc", "-shared", "-Wl,-soname,libown.so", "-o", library, source], check=True)
    subprocess.run(["cc", "-o", real, escprobe.write("main.c", main), library, "-Wl,-rpath,$ORIGIN/../lib"], check=True)
    link(escprobe, "alternatives/jail", real)
    link(escprobe, "tools/bin/jail", "../../alternatives/jail")
    starts(escprobe, "tools/bin/jail {}")
    starts(escprobe, "sh -c 'exec release/bin/jail {}'", "--wrap-file", "release/bin/jail")


def test_a_launcher_in_a_virtual_environment(escprobe):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", escprobe.folder / "venv"], check=True)
    (packages,) = escprobe.folder.glob("venv/lib/*/site-packages")
    (packages / "jail.py").write_text("import os, sys\nos.execv(sys.argv[1], sys.argv[1:])\n")
    escprobe.write("venv/bin/jail", f"#!{escprobe.folder}/venv/bin/python\nimport jail\n", 0o755)
    starts(escprobe, "venv/bin/jail {}")


def test_the_table_shows_a_cause_that_ends_a_long_complaint(escprobe):
    script(escprobe, "seq 400 >&2; echo the policy has no rule seven >&2; exit 1")
    table = escprobe("run", "--wrap", "./jail.sh {}", "--probes", "mount", "--no-controls")
    assert "the policy has no rule seven + exit 1 (the launcher must" in " ".join(table.out.split()), table.out
