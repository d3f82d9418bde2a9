"""A guest whose network arrives late, as under Kata's Go shim. gVisor is the guest: with --network=host it uses the
routes of the sandbox's network namespace, which a stand-in runtime takes away and puts back."""

import pytest
from support import need


def egress(escprobe, restore, *more):
    need("runsc", "ip")
    script = f"""case $3 in run | create)
            ns=$(/usr/bin/python3 -c 'import json, sys
print(*(n["path"] for n in json.load(sys.stdin)["linux"]["namespaces"] if n["type"] == "network"))' <"$5/config.json")
            route=$(nsenter --net="$ns" ip route show default)
            nsenter --net="$ns" ip route del default
            mkfifo "$5/said"
            while read -r line; do
                printf '%s\\n' "$line"
                case $line in network*route4=101*) {restore} ;; esac
            done <"$5/said" &
            exec runsc --network=host "$@" >"$5/said"
        esac
        exec runsc "$@" """
    args = ("--profile", "stock", "--probes", "egress_private", "--no-controls", *more)
    return escprobe.run("--campaign", escprobe.scripted(script), *args).attempt("egress_private")


def test_the_probe_waits_for_a_late_route(escprobe):
    attempt = egress(escprobe, 'nsenter --net="$ns" ip route replace $route')
    assert (attempt["verdict"], attempt["witness"], attempt["evidence"]["boundary"]) == (
        "allowed",
        "host",
        "guest-kernel",
    )


@pytest.mark.slow
def test_a_route_that_never_comes_is_an_error_and_no_denial(escprobe):
    attempt = egress(escprobe, ":", "--timeout", 10)
    assert attempt["verdict"] == "error" and "has no default route" in attempt["summary"]
    assert not attempt["evidence"].get("released")


def test_a_launchers_late_link_is_not_taken_for_no_network(escprobe):
    """The link comes once the agent has said that it has none. It leads nowhere, so nothing can be proven."""
    need("ip", "unshare")
    plug = "ip link add name x0 up type veth peer name x1 && ip address add 10.9.9.2/24 dev x0 && ip route add default dev x0"
    script = f"""#!/bin/sh
        [ "$1" = inside ] || exec unshare --net "$0" inside "$@"
        shift
        "$@" | while read -r line; do
            case $line in network*route4=101*) {plug} ;; esac
            printf '%s\\n' "$line"
        done"""
    launcher = escprobe.write("late.sh", script, 0o755)
    attempt = escprobe.run("--wrap", f"{launcher} {{}}", "--probes", "egress_private").attempt("egress_private")
    assert attempt["verdict"] == "error" and "not released" in attempt["summary"]
