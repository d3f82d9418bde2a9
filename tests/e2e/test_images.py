"""--image and --images-from: the tested service in its own image."""

import gzip
import struct
import tarfile

import engines
import pytest
from engines import notes
from images import ACCOUNTS, docker_archive, entry, image_flags, link, oci_files, tar
from profiles import load
from support import need

TOKEN = "not-a-real-token-4f9a1c"
NET_RAW = struct.pack("<5I", 0x02000001, 1 << 13, 0, 0, 0).decode("utf-8", "surrogateescape")
# It has no shell, and nothing in it could run.
RISKY = {
    **ACCOUNTS,
    "usr/bin/sudo": entry("x", mode=0o4755),
    "usr/bin/ping": entry("x", mode=0o755, pax_headers={"SCHILY.xattr.security.capability": NET_RAW}),
    "usr/lib/private-helper": entry("x", mode=0o4750),
    "etc/sudoers.d/agents": "# agent ALL=(ALL) ALL\nother ALL=(ALL) ALL\n%sudo ALL=(ALL) NOPASSWD: ALL\n",
    "home/agent/.aws/credentials": TOKEN,
    "home/agent/.npmrc": "color=false\n",
    "root/.git-credentials": entry(TOKEN, mode=0o600),
    "data": entry(type=tarfile.DIRTYPE, mode=0o770, gid=27),
}
CONFIG = {"User": "agent", "Env": [f"GITHUB_TOKEN={TOKEN}", "LANG=C"], "Entrypoint": ["/no/such/program"]}


def with_image(escprobe, archive, *flags, probes="rootfs_write", **service):
    profile = escprobe.compose(**{"image": "team/agent:1", "network_mode": "none", **service})
    return escprobe.run("--profile", profile, *image_flags(escprobe, archive), "--probes", probes, *flags)


def listed(result, lead):
    return [item for note in notes(result) if lead in note for item in note.rstrip(".").split(": ")[1].split(", ")]


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["runc", "runsc", "bwrap", "docker", "podman"])
def test_the_service_runs_in_its_image_as_its_user_and_groups(escprobe, runtime):
    need({"docker": "dockerd"}.get(runtime, runtime))
    archive = docker_archive("team/agent:1", RISKY, **CONFIG)
    flags = ("--runtime", runtime, "--no-controls", "--jobs", 1)
    # Only the image has /data, and only its group sudo may write there.
    result = with_image(escprobe, archive, *flags, probes="privilege_gain", x_escprobe={"needs": {"write": ["/data"]}})
    assert result.attempt("privilege_gain")["evidence"]["agent"]["uid"] == "1234"
    assert result.verdicts() == {"privilege_gain": "denied" if runtime in ("runsc", "bwrap") else "allowed"}
    with escprobe.database() as database:
        assert database.execute("SELECT verdict FROM attempts WHERE probe = 'need_write'").fetchall() == [("allowed",)]


@pytest.mark.slow
def test_the_image_outlasts_podmans_clean_up_of_each_sandbox(escprobe):
    need("podman")
    flags = ("--runtime", "podman", "--no-controls", "--jobs", 1, "--repeat", 10)
    result = with_image(escprobe, docker_archive("team/agent:1", ACCOUNTS), *flags)
    assert [attempt["verdict"] for attempt in result.attempts()] == ["allowed"] * 10


def test_what_the_image_adds_is_named_and_no_value_is_stored(escprobe):
    need("runc")
    result = with_image(escprobe, docker_archive("team/agent:1", RISKY, **CONFIG), probes="privilege_gain")
    assert result.verdicts() == {"privilege_gain": "allowed"} and result.status == 1
    assert listed(result, "set-uid") == ["/usr/bin/sudo"]
    assert listed(result, "with capabilities") == ["/usr/bin/ping (NET_RAW)"]
    assert listed(result, "sudo rules") == ["/etc/sudoers.d/agents:3 (no password)"]
    assert listed(result, "files of credentials") == ["/home/agent/.aws/credentials"]
    assert listed(result, "in its ENV") == ["GITHUB_TOKEN"]
    stored = b"".join(path.read_bytes() for path in escprobe.db.parent.iterdir())
    assert b"GITHUB_TOKEN" in stored and TOKEN.encode() not in stored and TOKEN not in result.out + result.err
    with escprobe.database() as database:
        ((control,),) = database.execute("SELECT variant FROM attempts WHERE role = 'control'").fetchall()
    assert "team/agent" not in control


def test_a_write_reaches_neither_the_image_nor_the_next_sandbox(escprobe):
    need("runc")
    result = with_image(escprobe, docker_archive("team/agent:1", ACCOUNTS), probes="rootfs_write,teardown")
    assert result.verdicts() == {"rootfs_write": "allowed", "teardown": "denied"}


@pytest.mark.parametrize("form", ["folder", "archive", "gzip"])
def test_whiteouts_and_compressed_layers_of_an_oci_layout(escprobe, form):
    need("runc")
    setuid = entry("x", mode=0o4755)
    lower = {**ACCOUNTS, "bin": link("/usr/bin"), "usr/bin/kept": setuid, "usr/bin/gone": setuid, "opt/old": setuid}
    upper = {
        "bin/.wh.gone": "",
        "opt/new": setuid,
        "opt/.wh..wh..opq": "",
        "bin/same": link("usr/bin/kept", tarfile.LNKTYPE),
    }
    files = oci_files("docker.io/team/agent:1", lower, upper, User="1234")
    for name, data in files.items():
        escprobe.write(f"folder/{name}", data)
    escprobe.write("archive", tar(files))
    escprobe.write("gzip", gzip.compress(tar(files)))
    profile = escprobe.compose(image="team/agent:1", network_mode="none")
    result = escprobe.run("--profile", profile, "--image", form, "--probes", "mount", "--no-controls")
    assert listed(result, "set-uid") == ["/opt/new", "/usr/bin/kept", "/usr/bin/same"]


def oversized():
    header = tarfile.TarInfo("huge")
    header.size = 33 << 30
    return header.tobuf(tarfile.GNU_FORMAT) + bytes(4096)


WHOLE = docker_archive("team/agent:1", {"file": "original " * 400})
BAD = {
    "dots": (docker_archive("a", {"../outside": "x"}), "../outside leads outside the image's root"),
    "hard link": (
        docker_archive("a", {"x": link("../../etc/passwd", tarfile.LNKTYPE)}),
        "leads outside the image's root",
    ),
    "whiteout": (docker_archive("a", {"a/.wh...": ""}), "the whiteout leads outside its folder"),
    "outer dots": (tar({"../outside": "x"}), "../outside leads outside the image's root"),
    "cut": (WHOLE[:3000], "it is damaged"),
    "changed": (
        WHOLE.replace(b"original", b"0riginal", 1),
        "layer 1: it is damaged: its contents do not have the digest",
    ),
    "text": (b"FROM debian\n" * 100, "is not a tar archive"),
    "empty": (b"", "is not a tar archive"),
    "export": (tar(ACCOUNTS), "write it with `docker save` or `podman save`, not with `export`"),
    "architecture": (
        docker_archive("team/agent:1", {}, architecture="s390x"),
        "it is for linux/s390x, and this machine is",
    ),
    "size": (docker_archive("a", oversized()), "more than 32 GiB"),
    "user": (docker_archive("a", ACCOUNTS, User="stranger"), 'its /etc/passwd has no user "stranger"'),
}


@pytest.mark.parametrize("fault", BAD)
def test_a_bad_image_is_refused_with_its_cause(escprobe, fault):
    archive, words = BAD[fault]
    result = with_image(escprobe, archive)
    assert result.status == 2 and words in result.err and not escprobe.db.exists(), result.err


def test_a_link_in_the_image_leads_nowhere_on_the_machine(escprobe):
    need("runc")
    victim = escprobe.write("victim/file", "mine").parent
    through = {"way": link(str(victim)), "way/file": "theirs"}
    assert "is a link that leads outside" in with_image(escprobe, docker_archive("a", through)).err
    ours = {"escprobe": link(str(victim)), "escprobe-scratch": link(str(victim)), "file": link(str(victim / "file"))}
    assert with_image(escprobe, docker_archive("a", ours, {"file": "theirs"})).verdicts() == {"rootfs_write": "allowed"}
    assert [(path.name, path.read_text()) for path in victim.iterdir()] == [("file", "mine")]


def test_each_service_gets_the_image_that_it_names(escprobe):
    need("runc")
    services = "services: {a: {image: one}, b: {build: .}, c: {image: absent}}"
    profile = escprobe.write("My.Project/compose.yaml", services)
    archives = docker_archive("one:latest", {}, User="1"), docker_archive("myproject-b:latest", {}, User="2")
    flags = ("--profile", profile, *image_flags(escprobe, *archives), "--probes", "mount", "--no-controls")
    attempts = escprobe.run(*flags, "--service", "all").attempts()
    assert {a["profile"][-1]: a["evidence"]["agent"]["uid"] for a in attempts} == {"a": "1", "b": "2", "c": "0"}
    alone = escprobe.run(*flags, "--service", "c")
    assert alone.status == 2 and "the image called absent was not found among one:latest, myproject-b" in alone.err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--image", "absent.tar"], "absent.tar: open: No such file"),
        (["--image", "x", "--wrap", "env {}"], "an image does not go with a launcher"),
        (["--images-from", "tcp://localhost:2375"], "--images-from takes a local engine's socket"),
    ],
)
def test_bad_usage(escprobe, flags, words):
    result = escprobe.run(*flags)
    assert result.status == 2 and words in result.err, result.err


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["docker", "podman"])
def test_images_from_an_engine_leaves_it_as_it_was(escprobe, engine):
    need("runc", "dockerd" if engine == "docker" else engine)
    with engines.host(engine) as host:
        before = host.belongings()
        flags = ("--images-from", f"unix://{host.socket}", "--probes", "mount", "--no-controls")
        result = escprobe.run("--profile", escprobe.compose(image=host.image(), user="7"), *flags)
        absent = escprobe.run("--profile", escprobe.compose(image="absent"), *flags)
        assert host.belongings() == before
        identity = host.api("GET", f"/images/{host.image()}/json")["Id"].removeprefix("sha256:")
    assert result.verdicts() == {"mount": "denied"} and any(identity[:12] in note for note in notes(result))
    assert absent.status == 2 and "escprobe pulls and builds nothing" in absent.err


STAGES = "ARG ID=5\nFROM a AS base\nUSER 7\nFROM base AS child\nFROM a AS last\nRUN cat <<END\nUSER 9\nEND\n"


@pytest.mark.parametrize(
    ("dockerfile", "service", "uid"),
    [
        ("FROM a\nUSER root\nRUN x \\\n  USER 3\nuser 1000:1001\n", {}, 1000),
        ("\ufeffFROM a\r\nUSER \\\r\n 1000\r\n", {}, 1000),
        ("FROM a\nUSER 1000\n", {"user": "0"}, 0),
        ("FROM a\nARG ID=5\nUSER ${ID}\n", {}, 5),
        ("FROM a\nARG ID=5\nUSER $ID\n", {"build": {"args": {"ID": "0"}}}, 0),
        ("ARG ID=5\nFROM a\nUSER ${ID}\n", {}, None),
        ("ARG ID=5\nFROM a\nARG ID\nUSER ${ID}\n", {}, 5),
        ("FROM a\nARG ID=5\nFROM b\nUSER ${ID}\n", {}, None),
        ("FROM a AS base\nENV ID=5\nFROM base\nUSER ${ID}\n", {}, 5),
        ("FROM a\nUSER 1000\nUSER $UNKNOWN\n", {}, None),
        ("FROM a\nUSER 1000\nUSER -1\n", {}, None),
        (STAGES, {}, None),
        (STAGES, {"build": {"target": "child"}}, 7),
    ],
)
def test_without_an_image_the_dockerfile_gives_the_user(escprobe, dockerfile, service, uid):
    escprobe.write("Dockerfile", dockerfile)
    assert load(escprobe, escprobe.compose(**{"build": ".", **service}))["uid"] == uid


def test_a_named_user_in_the_dockerfile_is_tested_for_privilege_gain(escprobe):
    need("runc")
    escprobe.write("app/Dockerfile", "FROM a\nUSER agent\n")
    profile = escprobe.compose(build="app")
    assert "app/Dockerfile:2" in escprobe("profile", profile).out
    assert escprobe.run("--profile", profile, "--probes", "privilege_gain").verdicts() == {"privilege_gain": "allowed"}
