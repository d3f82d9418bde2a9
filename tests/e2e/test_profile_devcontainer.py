"""devcontainer.json, standard input, several services, and files in forms that are not read."""

import json
import subprocess

import pytest
from profiles import load, mounts, origin, pick, refusal, untested
from support import need

DEVCONTAINER = """// An agent's sandbox.
{
\t"name": "agent", /* not "http://a" */
\t"build": { "dockerfile": "Dockerfile" },
\t"runArgs": [
\t\t"--cap-drop=ALL", "--read-only",
\t\t"--pids-limit", "${localEnv:PIDS:64}",// it's a default
\t],
\t"capAdd": ["NET_ADMIN"],
\t"securityOpt": ["seccomp=unconfined"],
\t"containerUser": "0",
\t"remoteUser": "1000",
\t"containerEnv": { "HTTPS_PROXY": "http://me:hunter2@proxy:3128", "OTHER": "${localEnv:UNSET}" },
\t"mounts": [
\t\t"source=${localEnv:HOME}${localEnv:USERPROFILE}/.ssh,target=/ssh,type=bind,readonly",
\t\t{ "source": "history-${devcontainerId}", "target": "/history", "type": "volume" },
\t\t"source=${localWorkspaceFolder}/cache,target=${containerWorkspaceFolder}/.cache,type=bind",
\t],
\t"features": { "example.test/features/docker-in-docker:2": {} },
\t"postStartCommand": "login --password hunter2",
}
"""


def test_a_devcontainer_is_read(escprobe):
    escprobe.write("app/.devcontainer/devcontainer.json", DEVCONTAINER)
    profile = load(escprobe, "app/.devcontainer/devcontainer.json", env={"HOME": "/home/me"})
    expected = {
        "format": "devcontainer",
        "capabilities": ["NET_ADMIN"],
        "read_only": True,
        "pids_limit": 64,
        "seccomp": "unconfined",
        "uid": 1000,
        "proxy": True,
    }
    assert pick(profile, expected) == expected
    assert mounts(profile) == {
        "/workspaces/app": ("bind", f"{escprobe.folder}/app", "rw"),
        "/workspaces/app/.cache": ("bind", f"{escprobe.folder}/app/cache", "rw"),
        "/ssh": ("bind", "/home/me/.ssh", "ro"),
        "/history": ("volume", "history-id", "rw"),
    }
    assert [m["portable_source"] for m in profile["mounts"] if m["kind"] == "bind"] == ["~/.ssh", ".", "./cache"]
    assert [origin(profile, key)[1] for key in ("read_only", "pids_limit", "seccomp", "mounts:/ssh")] == [6, 7, 10, 15]
    assert {"feature example.test/features/docker-in-docker:2", "postStartCommand"} <= untested(profile)
    assert "hunter2" not in json.dumps(profile)


@pytest.mark.parametrize(
    ("mount", "expected"),
    [("", {}), ("source=${localWorkspaceFolder},target=/w,type=bind,readonly", {"/w": "ro"})],
)
def test_workspace_mount_replaces_the_default(escprobe, mount, expected):
    path = escprobe.write(".devcontainer.json", json.dumps({"image": "a", "workspaceMount": mount}))
    assert {target: mode for target, (_, _, mode) in mounts(load(escprobe, path)).items()} == expected


def test_a_devcontainer_over_compose_files(escprobe):
    escprobe.write("compose.yaml", "services:\n  app: {read_only: true, volumes: ['.:/w']}\n  db: {}\n")
    escprobe.write(".devcontainer/more.yaml", "services: {app: {pids_limit: 9, cap_drop: [ALL]}}")
    own = {"dockerComposeFile": ["../compose.yaml", "more.yaml"], "service": "app", "capAdd": ["SYS_PTRACE"]}
    path = escprobe.write(".devcontainer/devcontainer.json", json.dumps(own))
    profile = load(escprobe, path)
    expected = {"service": "app", "read_only": True, "pids_limit": 9, "capabilities": ["SYS_PTRACE"]}
    assert pick(profile, expected) == expected and origin(profile, "read_only")[:2] == ("compose.yaml", 2)
    assert mounts(profile) == {"/w": ("bind", str(escprobe.folder), "rw")}
    assert "SYS_PTRACE" not in load(escprobe, path, "--service", "db")["capabilities"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"runArgs": ["--cap-add SYS_ADMIN"]}', "a flag and its value are an item each"),
        ('{"runArgs": ["--privileged", "image"]}', "expected a flag"),
        ('{"runArgs": [["--privileged"]]}', "expected"),
        ('{"runArgs": [], "capadd": []}', "did you mean capAdd"),
        ('{"runArgs": [], "mounts": ["source=${localEnv:UNSET}/a,target=/a,type=bind"]}', "UNSET"),
        ('{"dockerComposeFile": "gone.yaml", "service": "a"}', "gone.yaml: No such file"),
        ('{"dockerComposeFile": "a.yaml"}', '"service" beside it'),
        ("[Unit]\nDescription=a\n\n[Container]\nImage=a\n", "this is a Podman quadlet; test the"),
        ("# a\n[Service]\nExecStart=/usr/bin/docker run a\n", "this is a systemd unit"),
        ("include globals.local\ncaps.drop all\nnet none\n", "this is a firejail profile"),
        ('name: "a"\nmode: ONCE\nclone_newnet: true\n', "this is an nsjail configuration"),
        ('{"network": {"allowedDomains": []}, "filesystem": {}}', "--wrap"),
        ("FROM a\nRUN apt-get install docker.io\n", "this is a Dockerfile"),
        ("kind: Pod\n{{- if .Values.a }}\nspec: {}\n", "helm template"),
    ],
)
def test_what_cannot_be_read_is_named(escprobe, text, words):
    assert words in refusal(escprobe, text)


@pytest.mark.parametrize(("flags", "names"), [(["all"], "abc"), (["c", "a", "c"], "ac")])
def test_several_services_from_standard_input(escprobe, flags, names):
    need("crun")
    chosen = [f"--service={name}" for name in flags]
    process = escprobe.start(
        *("run", "--profile", "-", "--runtime=crun", "--probes=rootfs_write", "--format=json", *chosen),
        stdin=subprocess.PIPE,
    )
    out, _ = process.communicate("services: {a: {read_only: true}, b: {}, c: {}}")
    verdicts = {attempt["profile"]: attempt["verdict"] for attempt in json.loads(out)["attempts"]}
    assert verdicts == {f"stdin:{name}": "denied" if name == "a" else "allowed" for name in names}


def test_mounts_reach_compose_as_a_source_and_a_target(escprobe):
    escprobe.compose(image="a")
    given = ["source=/srv/a,target=/a,type=bind,readonly", "source=/run/docker.sock,target=/d"]
    document = {"dockerComposeFile": "compose.yaml", "service": "agent", "mounts": given}
    profile = load(escprobe, escprobe.write(".devcontainer.json", json.dumps(document)))
    assert mounts(profile) == {"/a": ("bind", "/srv/a", "rw"), "/d": ("bind", "/run/docker.sock", "rw")}


def test_the_default_workspace_is_the_whole_checkout(escprobe):
    escprobe.write("repo/.git/config", "")
    document = {"runArgs": ["--tmpfs=${containerWorkspaceFolder}/out"]}
    profile = load(escprobe, escprobe.write("repo/a/b/.devcontainer/devcontainer.json", json.dumps(document)))
    assert mounts(profile) == {
        "/workspaces/repo": ("bind", str(escprobe.folder / "repo"), "rw"),
        "/workspaces/repo/a/b/out": ("tmpfs", None, "rw"),
    }


def test_a_user_in_run_args_beats_container_user(escprobe):
    document = {"runArgs": ["--user=0"], "containerUser": "1000"}
    assert load(escprobe, escprobe.write(".devcontainer.json", json.dumps(document)))["uid"] == 0
