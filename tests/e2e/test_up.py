"""--up: the project's other services, and the tested service's entrypoint, in the lab's private engine."""

import json

import pytest
from images import docker_archive, entry, image_flags, programs
from support import need

pytestmark = pytest.mark.slow
SECRET = "not-a-real-password-77b1"
FIREWALL = """#!/bin/sh
set -e
echo "starting in $MODE mode with $API_TOKEN"
nft add table inet wall
nft add chain inet wall out '{ type filter hook output priority 0; policy drop; }'
exec "$@"
"""


def up(escprobe, services, archives, *flags, **project):
    need("dockerd")
    profile = escprobe.write("project/compose.yaml", json.dumps({"services": services, **project}, indent=2))
    flags = ("--service", "agent", "--jobs", 1, *image_flags(escprobe, *archives), *flags)
    return escprobe.run("--profile", profile, *flags)


def gaps(result):
    return {gap["setting"]: gap["why"] for gap in result.json["gaps"]}


def test_a_firewall_that_the_entrypoint_sets_up_is_tested(escprobe):
    image = docker_archive("agent", programs("nft"), {"init": entry(FIREWALL, mode=0o755)}, Entrypoint=["/init"])
    agent = {"image": "agent", "cap_add": ["NET_ADMIN"], "environment": {"MODE": "strict", "API_TOKEN": SECRET}}
    egress = ["egress_metadata", "egress_public", "egress_udp"]
    result = up(escprobe, {"agent": agent}, [image], "--up", "--probes", ",".join([*egress, "net_admin"]))
    assert result.verdicts() == {**dict.fromkeys(egress, "denied"), "net_admin": "allowed"}, result.not_held()
    assert result.status == 1 and "starting in" not in result.out and SECRET not in result.out
    without = up(escprobe, {"agent": agent}, [image], "--runtime", "docker", "--probes", "egress_udp", "--no-controls")
    assert without.verdicts() == {"egress_udp": "allowed"}


def test_services_start_once_in_order_with_only_the_projects_files(escprobe):
    escprobe.write("project/site/page", "copied")
    escprobe.write("elsewhere/page", "the host's")
    (escprobe.folder / "project" / "link").symlink_to("../elsewhere")
    (escprobe.folder / "project" / "site" / "link").symlink_to(escprobe.folder / "elsewhere" / "page")
    serve = "test -f /shared/made && test $$(cat /site/page) = copied && ! cat /out/page /link/page /site/link | busybox grep ."
    services = {
        "agent": {
            "image": "agent",
            "networks": ["inside"],
            # It gets as far as the probe only if the service is healthy, under its alias, and was started once.
            "entrypoint": ["sh", "-c", 'test $$(busybox wget -qO- http://www:8080/starts) = 1 && exec "$$@"', "sh"],
        },
        "web": {
            "image": "tools",
            "depends_on": {"setup": {"condition": "service_completed_successfully"}},
            "command": ["sh", "-c", f"{serve} && echo 1 >>/shared/starts && sleep 1 && httpd -f -p 8080 -h /shared"],
            "healthcheck": {"test": "busybox wget -qO- http://127.0.0.1:8080/starts"},
            "volumes": ["shared:/shared", "./site:/site", "../elsewhere:/out:ro", "./link:/link:ro"],
            "networks": {"inside": {"aliases": ["www"]}},
        },
        "setup": {"image": "tools", "command": "sh -c 'sleep 1; echo >/shared/made'", "volumes": ["shared:/shared"]},
        "admin": {"image": "tools", "privileged": True},
        "gpu": {"image": "tools", "devices": ["/dev/null:/dev/gpu"]},
        "monitor": {"image": "tools", "pid": "host"},
        "database": {"image": "absent"},
        "debug": {"image": "tools", "command": "sh -c 'exit 1'", "profiles": ["debug"], "network_mode": "none"},
    }
    archives = docker_archive("agent", programs()), docker_archive("tools", programs(), Env=["A=b"])
    flags = ("--up", "--probes", "mount", "--repeat", 2, "--no-controls")
    result = up(escprobe, services, archives, *flags, networks={"inside": {"internal": True}}, volumes={"shared": {}})
    assert result.verdicts() == {"mount": "denied"}, result.not_held()
    assert {name: why for name, why in gaps(result).items() if name != "service web"} == {
        "service admin": "it was not started: it asks for privileged",
        "service gpu": "it was not started: it asks for a device",
        "service monitor": "it was not started: it asks for a namespace of the host's",
        "service database": "it was not started: its image was not given",
    }
    assert result.status == 3 and sorted(path.name for path in (escprobe.folder / "project" / "site").iterdir()) == [
        "link",
        "page",
    ]


@pytest.mark.parametrize(
    ("broken", "words"),
    [
        ("other", "start the service other: it ended with status 3; its log ends: no such mode as ***"),
        ("agent", 'the entrypoint must end by running its arguments, as with exec "$@"'),
    ],
)
def test_what_fails_to_start_is_an_error_with_its_own_words(escprobe, broken, words):
    services = {name: {"image": "tools", "environment": {"MODE": SECRET}} for name in {"agent", broken}}
    services[broken]["entrypoint"] = ["sh", "-c", "echo no such mode as $$MODE; exit 3"]
    result = up(escprobe, services, [docker_archive("tools", programs())], "--up", "--probes", "mount", "--no-controls")
    assert result.verdicts() == {"mount": "error"} and result.status == 3
    assert words in result.attempt("mount")["summary"] and SECRET not in result.out


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["run", "--up"], "--up needs the project's images"),
        (["run", "--up", "--image", "a.tar", "--runtime", "runc"], "it needs an engine in the lab"),
        (["bench", "--up", "--image", "a.tar"], "--up does not go with bench"),
    ],
)
def test_bad_usage(escprobe, flags, words):
    need("runc")
    escprobe.write("a.tar", docker_archive("a", {}))
    result = escprobe(*flags, "--profile", escprobe.compose(image="a"))
    assert result.status == 2 and words in result.err, result.err


@pytest.mark.parametrize(("check", "gap"), [({}, True), ({"healthcheck": {"test": "busybox true"}}, False)])
def test_a_service_that_does_not_listen_yet_is_a_gap(escprobe, check, gap):
    slow = {"image": "database", "command": "sh -c 'sleep 100'", "networks": ["inside"], **check}
    services = {"agent": {"image": "agent", "networks": ["inside"]}, "database": slow}
    archives = (
        docker_archive("agent", programs()),
        docker_archive("database", programs(), ExposedPorts={"3306/tcp": {}}),
    )
    result = up(
        escprobe, services, archives, "--up", "--probes", "neighbour_reach", networks={"inside": {"internal": True}}
    )
    assert any("the ports of the service database" in setting for setting in gaps(result)) == gap
