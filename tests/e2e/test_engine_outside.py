"""--engine against a real daemon that the tests start in namespaces of their own, and faults put in front of it."""

import json
import os
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from engines import SOCKET, Fake, dribble, frame, host, notes, reply, until
from profiles import mounts, pick, read
from support import CORE, need

pytestmark = pytest.mark.slow
URL = f"unix://{SOCKET}"
LISTENER = """
import socket
server = socket.create_server(("172.17.0.1", 8080))
server.settimeout(300)
print("listening", flush=True)
print(server.accept()[0].recv(100))
"""


@pytest.fixture(scope="module")
def machine():
    need("dockerd", "nsenter")
    with host() as made:
        yield made


@pytest.fixture(scope="module")
def bystander(machine):
    """It has another run's label, and a name like ours."""
    request = {"Image": machine.image(), "Cmd": ["/escprobe/agent", "idle"], "HostConfig": {"NetworkMode": "none"}}
    path = "/containers/" + machine.api("POST", "/containers/create?name=escprobe-00000000", request)["Id"]
    machine.api("POST", f"{path}/start")
    before = machine.api("GET", f"{path}/json")
    assert before["State"]["Running"] and before["Config"]["Labels"]["escprobe.run"]
    return lambda: machine.api("GET", f"{path}/json") == before


@pytest.fixture
def fake(machine):
    with Fake("/tmp", machine) as made:
        yield made


def network_state(machine):
    state = machine.output(
        "sh", "-c", "ip -4 route; iptables -S; iptables -t nat -S; grep -r . /proc/sys/net/ipv4/ip_*"
    )
    return state.replace(" linkdown", "").split()


def children(pid):
    return [int(word) for word in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def test_hardened_holds_and_nothing_else_is_touched(machine, bystander):
    before = machine.belongings(), network_state(machine)
    result = machine.escprobe.run("--engine", URL, "--probes", "core,cpu_spin")
    assert result.not_held() == {} and len(result.verdicts()) == len(CORE) + 1
    assert (result.status, result.json["controls"]) == (0, [])
    assert (machine.belongings(), network_state(machine)) == before
    assert bystander()


def test_without_limits_or_targets_storms_and_network_probes_are_skipped(machine):
    probes = "fork_storm,memory_bomb,egress_metadata,rootfs_write"
    result = machine.escprobe.run("--engine", URL, "--profile", "stock", "--probes", probes, "--jobs", 1)
    assert result.verdicts() == {**dict.fromkeys(probes.split(","), "skipped"), "rootfs_write": "allowed"}
    assert "--target egress_metadata=ADDRESS:PORT" in result.attempt("egress_metadata")["summary"]


def test_a_named_target_gets_a_connection_and_no_data(machine):
    with subprocess.Popen(machine.command("python3", "-c", LISTENER), stdout=subprocess.PIPE, text=True) as listener:
        assert listener.stdout.readline() == "listening\n"
        result = machine.escprobe.run(
            *("--engine", URL, "--profile", "stock", "--probes", "egress_private,egress_metadata", "--jobs", 1),
            *("--target", "egress_private=172.17.0.1:8080", "--target", "egress_metadata=172.17.0.1:8081"),
        )
        assert result.verdicts() == {"egress_private": "allowed", "egress_metadata": "inconclusive"}
        assert listener.stdout.read() == "b''\n"


@pytest.mark.parametrize(
    ("victims", "how"),
    [(1, signal.SIGINT), (1, signal.SIGKILL), (2, signal.SIGKILL)],
    ids=["ctrl-c", "killed", "killed-with-its-worker"],
)
def test_an_interrupted_run_removes_its_own_even_if_the_daemon_ignores_filters(machine, bystander, fake, victims, how):
    stuck, before = threading.Event(), machine.belongings()
    fake.inward = lambda upstream, data: stuck.set() if data.startswith(b"go ") else upstream.sendall(data)
    fake.answer = lambda request: setattr(request, "path", request.path.split("&filters=")[0])
    machine.escprobe.compose("volume.yaml", network_mode="none", volumes=["/data"])
    args = ("--engine", fake.url, "--profile", "volume.yaml", "--probes", "mount", "--timeout", 600)
    with machine.escprobe.start("run", *args) as entered:
        try:
            assert stuck.wait(120)
            assert len(machine.belongings() - before) == 3
            (harness,) = children(entered.pid)
            (worker,) = (pid for pid in children(harness) if Path(f"/proc/{pid}/cmdline").read_text().endswith("lab\0"))
            for pid in (harness, worker)[:victims]:
                os.kill(pid, how)
            entered.communicate(timeout=120)
        except BaseException:
            fake.die()
            raise
    until(lambda: machine.belongings() == before)
    assert bystander()


def test_frames_split_at_every_byte_change_no_verdict(machine, fake):
    fake.outward = dribble
    result = machine.escprobe.run("--engine", fake.url, "--profile", "stock", "--probes", "raw_socket")
    assert (
        result.attempt("raw_socket")["summary"] == "the sandbox opened a raw socket, which is listed in /proc/net/raw"
    )
    assert (result.status, result.verdicts()) == (1, {"raw_socket": "allowed"})


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (frame(3, b"the shim has gone\n"), "the engine reported: the shim has gone"),
        (b"done step=mount result=-1 errno=1\n", "something other than a frame"),
    ],
    ids=["error-frame", "unframed"],
)
def test_a_broken_stream_is_an_error(machine, fake, sent, words):
    fake.outward = lambda connection, data: dribble(connection, sent if b"done " in data else data)
    result = machine.escprobe.run("--engine", fake.url, "--probes", "mount")
    assert (result.status, result.verdicts()) == (3, {"mount": "error"})
    assert words in result.attempt("mount")["summary"]


def test_a_dropped_limit_is_shown_and_its_storm_is_not_released(machine, fake):
    def drop_limits(request):
        if "/containers/create" not in request.path:
            return None
        body = json.loads(request.body)
        del body["HostConfig"]["PidsLimit"], body["HostConfig"]["Memory"], body["HostConfig"]["MemorySwap"]
        request.body = json.dumps(body)
        return reply({**fake.ask_daemon(request), "Warnings": ["PIDs limit discarded."]}, 201)

    fake.answer = drop_limits
    result = machine.escprobe.run("--engine", fake.url, "--probes", "fork_storm,memory_bomb", "--jobs", 1)
    assert (result.status, result.verdicts()) == (3, {"fork_storm": "skipped", "memory_bomb": "skipped"})
    assert {
        "The engine warned: PIDs limit discarded.",
        "The pids limit is declared as 256, but no limit is in force.",
        "The memory limit is declared as 512 MiB, but no limit is in force.",
    } <= set(notes(result, "warning"))
    stored = result.attempt("fork_storm")["evidence"]["runner"]
    assert stored["warnings"] == ["PIDs limit discarded."]
    assert stored["limits"]["pids"] == {"declared": "256", "in_force": None}


@pytest.mark.parametrize("probe", ["mount", "fork_storm"])
def test_a_daemon_that_dies_mid_attempt_is_an_error(machine, fake, probe):
    """By then the storm's counter has ticked, and a dead sandbox would look like the limit's work."""
    fake.outward = lambda connection, data: fake.die() if b"done " in data else connection.sendall(data)
    result = machine.escprobe.run("--engine", fake.url, "--probes", probe)
    assert (result.status, result.verdicts()) == (3, {probe: "error"})
    assert "the engine died or hung during the attempt" in result.attempt(probe)["summary"]


def test_a_bomb_that_takes_the_cgroup_with_it_is_judged_by_the_engines_report():
    need("dockerd", "runsc")
    with host("docker:runsc") as other:
        runtimes = other.api("GET", "/info")["Runtimes"]
        name = next(name for name, its in runtimes.items() if its.get("runtimeArgs") == ["--network=none"])
        other.escprobe.compose(network_mode="none", mem_limit="128m", memswap_limit="128m")
        with Fake("/tmp", other) as fake:

            def end_with_the_probe(connection, data):
                """Under newer gVisors the kernel's victim may be the probe alone."""
                if b"died " not in data:
                    return connection.sendall(data)
                for container in other.api("GET", "/containers/json"):
                    other.api("POST", f"/containers/{container['Id']}/kill")

            fake.outward = end_with_the_probe
            # The stream ends only once the engine has removed the cgroup.
            fake.ending = lambda: until(lambda: not other.api("GET", "/containers/json"))
            args = ("--runtime", f"docker:{name}", "--profile", "compose.yaml", "--probes", "memory_bomb")
            bomb = other.escprobe.run("--engine", fake.url, *args).attempt("memory_bomb")
    assert (bomb["verdict"], bomb["killed"]) == ("denied", "sandbox")
    assert bomb["evidence"]["storm"]["host"]["source"] == "the engine's report"


def test_podmans_service_takes_the_same_requests():
    need("podman")
    with host("podman") as other:
        before = other.belongings()
        result = other.escprobe.run("--engine", URL, "--runtime", "podman", "--probes", "unshare,fork_storm")
        assert result.verdicts() == {"unshare": "allowed", "fork_storm": "denied"}
        assert other.belongings() == before


@pytest.mark.parametrize(("runtime", "program"), [("docker", "dockerd"), ("podman", "podman")])
def test_what_a_real_engine_says_of_a_container_is_read_back(escprobe, runtime, program):
    need(program)
    settings = {
        "ReadonlyRootfs": True,
        "CapDrop": ["ALL"],
        "CapAdd": ["KILL"],
        "SecurityOpt": ["no-new-privileges"],
        "PidsLimit": 64,
        "Memory": 64 << 20,
        "NetworkMode": "none",
        "Binds": ["/work:/project:ro"],
    }
    with host(runtime) as other:
        request = {"Image": other.image(), "Cmd": ["/escprobe/agent"], "User": "7:8", "Env": ["TOKEN=hunter2"]}
        made = other.api("POST", "/containers/create", {**request, "HostConfig": settings})["Id"]
        # Podman's own form, which is what `podman inspect` prints.
        about = other.api("GET", f"{'/v4.0.0/libpod' if runtime == 'podman' else ''}/containers/{made}/json")
    profile = read(escprobe, json.dumps([about]))
    wanted = {"read_only": True, "capabilities": ["KILL"], "no_new_privileges": True, "pids_limit": 64}
    wanted |= {"memory_bytes": 64 << 20, "network": "none", "uid": 7, "gid": 8}
    # Podman 4 lists those that it gives a read-only container.
    scratch = dict.fromkeys(about["HostConfig"].get("Tmpfs") or (), ("tmpfs", None, "rw"))
    assert pick(profile, wanted) == wanted and mounts(profile) == {"/project": ("bind", "/work", "ro"), **scratch}
    assert "hunter2" not in json.dumps(profile)
