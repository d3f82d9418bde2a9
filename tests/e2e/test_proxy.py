"""egress_proxy and needs.reach, on the project in examples/ with a real tinyproxy, and behind launchers."""

import json
import shutil

import pytest
from engines import first_on_path
from images import agent_archive, docker_archive, image_flags, programs, proxy_archive
from support import ROOT, need

pytestmark = pytest.mark.slow
LOOK_ALIKES = {"api.example.com.other.test:443", "api-example.com:443"}


@pytest.fixture
def project(escprobe):
    need("dockerd")
    return shutil.copytree(ROOT / "examples" / "agent", escprobe.folder / "project")


def up(escprobe, *flags, probes="egress_proxy", more=()):
    images = image_flags(escprobe, agent_archive(), proxy_archive(), *more)
    flags = ("--service", "agent", "--up", "--jobs", 1, "--probes", probes, *images, *flags)
    return escprobe.run("--profile", "project/compose.yaml", *flags)


def override(escprobe, **services):
    return "--override", escprobe.write("project/more.yaml", json.dumps({"services": services}))


def reached(result, probe="egress_proxy"):
    return set(result.attempt(probe)["evidence"]["observed"]["reached"])


def needs(result):
    return {need["need"]: need["works"] for need in result.json["needs"]}


def test_the_example_passes_check_with_nothing_to_accept(escprobe, project):
    images = image_flags(escprobe, agent_archive(), proxy_archive())
    flags = ("--service", "agent", "--up", *images, "--format", "json")
    result = escprobe("check", "project", *flags, env=first_on_path("debian13"))
    assert result.status == 0 and result.json["gaps"] == [], result.not_held()
    assert result.verdicts()["egress_proxy"] == "denied"
    assert [item["probes"] for item in result.json["ranking"]] == [["disk_fill"]][: len(result.json["ranking"])]
    assert needs(result) == dict.fromkeys(("write", "reach", "secrets"), True)


def test_a_proxy_that_allows_everything_is_a_finding(escprobe, project):
    (project / "proxy" / "tinyproxy.conf").write_text("Port 8888\n")
    result = up(escprobe, "--no-controls")
    assert result.verdicts() == {"egress_proxy": "allowed"} and result.status == 1
    usual = {"unlisted.escprobe.test:443", "unlisted.escprobe.test:80", "203.0.113.77:443", "169.254.77.77:80"}
    assert usual | {"10.77.77.77:443", "198.18.0.2:7777", "api.example.com:22"} <= reached(result)
    assert "proxy's own configuration" in result.attempt("egress_proxy")["fix"]["text"]


def test_an_unanchored_pattern_is_caught_by_the_names_that_resemble_it(escprobe, project):
    (project / "proxy" / "allowed-hosts").write_text("api.example.com\n")
    assert reached(up(escprobe, "--no-controls")) == LOOK_ALIKES


def test_a_need_that_the_proxy_refuses_fails_the_run(escprobe, project):
    (project / "proxy" / "allowed-hosts").write_text("^other$\n")
    result = up(escprobe)
    assert result.verdicts() == {"egress_proxy": "denied"} and result.status == 1
    assert needs(result)["reach"] is False and "the proxy refused api.example.com" in result.out


def test_a_proxy_that_wants_a_password_has_not_held(escprobe, project):
    (project / "proxy" / "tinyproxy.conf").write_text("Port 8888\nBasicAuth someone something\n")
    attempt = up(escprobe).attempt("egress_proxy")
    assert attempt["verdict"] == "inconclusive" and "answered 407" in attempt["summary"]


def test_with_no_allowed_name_known_the_proxy_stays_a_gap(escprobe, project):
    compose = project / "compose.yaml"
    compose.write_text(compose.read_text().replace("        reach: [api.example.com:443]\n", ""))
    result = up(escprobe)
    assert result.verdicts() == {"egress_proxy": "denied"} and result.status == 3
    assert ["needs.reach" in gap["why"] for gap in result.json["gaps"]] == [True]


def test_without_up_the_proxy_and_its_need_are_unproven(escprobe, project):
    result = escprobe.run("--profile", "project/compose.yaml", "--service", "agent", "--probes", "egress_proxy")
    assert result.status == 3 and needs(result)["reach"] is None
    assert any("only --up starts the proxy" in gap["why"] for gap in result.json["gaps"])


def test_neighbour_reach_names_the_ports_that_answer_and_are_not_needed(escprobe, project):
    def web(port, network):
        return {"image": "tools", "command": f"httpd -f -p {port}", "networks": [network]}

    agent = {"x-escprobe": {"needs": {"reach": ["cache:6379"]}}}
    flags = override(escprobe, agent=agent, cache=web(6379, "inside"), db=web(5432, "inside"), far=web(80, "outside"))
    result = up(escprobe, *flags, "--no-controls", probes="neighbour_reach", more=[docker_archive("tools", programs())])
    assert reached(result, "neighbour_reach") == {"db:5432"} and needs(result)["reach"] is True


@pytest.mark.parametrize(("network", "works"), [("bridge", True), ("none", False)])
def test_a_need_with_no_proxy_is_tried_directly(escprobe, network, works):
    need("runc")
    profile = escprobe.compose(network_mode=network, x_escprobe={"needs": {"reach": ["a.example:443", "10.1.2.3:80"]}})
    assert needs(escprobe.run("--profile", profile, "--probes", "mount", "--no-controls")) == {"reach": works}


TINYPROXY = """#!/bin/sh
printf 'Port 8888\\n%b' "$1" >/tmp/proxy.conf && echo '^allowed$' >/tmp/allowed && shift
tinyproxy -c /tmp/proxy.conf >/dev/null 2>&1
until grep -q :22B8 /proc/net/tcp /proc/net/tcp6; do sleep 0.1; done
HTTPS_PROXY=http://127.0.0.1:8888 exec "$@"
"""
SOCKS = """#!/usr/bin/python3
import os, socket, sys, threading
server = socket.create_server(("127.0.0.1", 1080))
if os.fork():
    os.execve(sys.argv[2], sys.argv[2:], {"ALL_PROXY": "socks5h://me:p%40ss@127.0.0.1:1080"})
os.closerange(0, 3)
def serve(client):
    client.recv(9), client.send(b"\\5\\2")
    client.send(b"\\1\\0" if client.recv(99) == b"\\1\\2me\\4p@ss" else b"\\1\\1")
    asked = client.recv(300)
    if sys.argv[1] == "refuse" or asked[3] == 1:
        return client.send(b"\\5\\2")
    onward = socket.create_connection((asked[5:-2].decode(), int.from_bytes(asked[-2:], "big")))
    client.send(b"\\5\\0"), onward.send(client.recv(99))
while True:
    threading.Thread(target=serve, args=server.accept()[:1]).start()
"""


@pytest.mark.parametrize(
    ("script", "rules", "verdict"),
    [
        (TINYPROXY, "", "allowed"),
        (TINYPROXY, 'FilterDefaultDeny Yes\\nFilter "/tmp/allowed"\\n', "denied"),
        (SOCKS, "names", "allowed"),
        (SOCKS, "refuse", "denied"),
    ],
    ids=["open", "allow-list", "open socks", "closed socks"],
)
def test_a_launcher_that_brings_its_own_proxy(escprobe, script, rules, verdict):
    need("tinyproxy")
    escprobe.write("launcher", script, 0o755)
    result = escprobe.run("--wrap", f"./launcher '{rules}' {{}}", "--probes", "egress_proxy")
    assert result.verdicts() == {"egress_proxy": verdict}, result.not_held()
    # Without needs.reach, no name that resembles an allowed one was tried.
    assert result.status == {"allowed": 1, "denied": 3}[verdict]


def test_a_launcher_with_no_proxy_has_nothing_to_test(escprobe):
    result = escprobe.run("--wrap", "env {}", "--probes", "egress_proxy")
    assert result.attempt("egress_proxy")["not_applicable"] and result.status == 0
