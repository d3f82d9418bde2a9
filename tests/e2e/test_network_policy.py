"""A NetworkPolicy that comes with the pod becomes the lab's firewall, as an assumption."""

import pytest
import yaml
from support import need

NETWORK = "egress_private,egress_metadata,egress_public,egress_ipv6,egress_udp,egress_dns,host_service,neighbour_reach"
TEMPLATE = {"metadata": {"name": "a", "labels": {"app": "a"}}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
PRIVATE = ["10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "169.254.0.0/16", "198.18.0.0/15"]
HTTPS = {"to": [{"ipBlock": {"cidr": "0.0.0.0/0", "except": PRIVATE}}], "ports": [{"port": 443}]}
DNS = {"to": [{"namespaceSelector": {}, "podSelector": {"matchLabels": {"k8s-app": "kube-dns"}}}]}


def manifest(escprobe, egress, app="a"):
    spec = {"podSelector": {"matchLabels": {"app": app}}, "policyTypes": ["Egress"], "egress": egress}
    policy = {"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": "p"}, "spec": spec}
    return escprobe.write("pod.yaml", yaml.safe_dump_all([{"kind": "Pod", **TEMPLATE}, policy]))


def open_probes(escprobe, profile, probes=NETWORK):
    need("runc")
    result = escprobe.run("--profile", profile, "--probes", probes)
    assert set(result.verdicts().values()) <= {"allowed", "denied"}, result.not_held()
    return set(result.not_held()), result


def test_a_policy_that_denies_all_closes_the_network_as_an_assumption(escprobe):
    found, result = open_probes(escprobe, manifest(escprobe, []))
    (assumption,) = result.json["assumptions"]
    assert (found, result.status) == (set(), 0) and "the cluster enforces the network policy: p" in str(assumption)
    assert set(assumption["probes"]) == set(NETWORK.split(","))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("egress", "app", "expected"),
    [
        ([], "another", NETWORK.replace("egress_ipv6,", "")),  # a pod is given IPv6 only behind a firewall
        ([{}], "a", NETWORK),
        ([HTTPS], "a", "egress_public"),
        ([DNS], "a", "egress_dns"),
        ([{"to": [{"podSelector": {}}]}], "a", "neighbour_reach"),
        ([{"to": [{"podSelector": {"matchLabels": {"app": "a"}}}]}], "a", "neighbour_reach"),
        ([{"to": [{"podSelector": {}}], "ports": [{"port": 6379}]}], "a", "neighbour_reach"),
        (
            [{"to": [{"ipBlock": {"cidr": "10.0.0.0/8"}}], "ports": [{"port": 9000, "endPort": 9100}]}],
            "a",
            "egress_private",
        ),
        ([{"to": [{"ipBlock": {"cidr": "::/0"}}], "ports": [{"port": "web"}]}], "a", "egress_ipv6,host_service"),
    ],
    ids=[
        "another pod",
        "everything",
        "https",
        "dns",
        "pods",
        "pods like it",
        "one port of pods",
        "a range",
        "a named port",
    ],
)
def test_what_a_policy_allows_is_a_finding(escprobe, egress, app, expected):
    assert open_probes(escprobe, manifest(escprobe, egress, app))[0] == set(expected.split(","))


@pytest.mark.parametrize(("management", "expected"), [("Managed", set()), ("Unmanaged", {"egress_metadata"})])
def test_a_sandbox_templates_own_policy(escprobe, management, expected):
    spec = {"podTemplate": TEMPLATE, "networkPolicy": {"egress": [HTTPS]}, "networkPolicyManagement": management}
    profile = escprobe.write("template.yaml", yaml.safe_dump({"kind": "SandboxTemplate", "spec": spec}))
    assert open_probes(escprobe, profile, "egress_metadata")[0] == expected
