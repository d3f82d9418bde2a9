"""Ways in which a gate could stay green although something got worse, or was not proven."""

import json
from xml.etree import ElementTree

import pytest
from gating import gate, gate_change, record, run_of, worse
from profiles import gaps, read
from seeding import made_up, on_nodes, profile, runtime, seed
from support import need

ACCEPT = ("--reason=until the next release", "--expires=2999-01-01")


def reaching(*reached):
    return {"verdict": "allowed", "evidence": {"observed": {"reached": reached}}}


def at(escprobe, severity, *flags):
    return escprobe("report", "--baseline=b.yaml", f"--fail-on={severity}", *flags)


def test_one_services_low_finding_does_not_excuse_anothers_lost_proof(escprobe):
    def two(second):
        verdicts = {("runc", "a", "rootfs_write"): "allowed", ("runc", "b", "rootfs_write"): second}
        return made_up(verdicts, profiles=[profile("a"), profile("b")], probes=["rootfs_write"])

    seed(escprobe.db, two("denied"))
    record(escprobe)
    for verdict, status in (("error", 3), ("inconclusive", 3), ("allowed", 0)):
        seed(escprobe.db, two(verdict))
        assert at(escprobe, "medium").status == status, verdict


def test_junit_has_an_error_for_a_low_probe_that_is_no_longer_run(escprobe):
    seed(escprobe.db, made_up(probes=["mount", "rootfs_write"]))
    record(escprobe)
    seed(escprobe.db, made_up(probes=["mount"]))
    shown = at(escprobe, "medium", "--format=junit")
    assert shown.status == 3 and len(ElementTree.fromstring(shown.out).findall(".//error")) == 1


def test_a_check_under_two_runtimes_is_the_latest_as_a_whole(escprobe):
    def check(verdict):
        (first,) = seed(escprobe.db, made_up({"mount": verdict}, [runtime("runsc")], [profile("agent")], ["mount"]))
        seed(escprobe.db, made_up(profiles=[profile("proxy")], probes=["mount"], part_of=first))

    check("denied")
    assert record(escprobe).read_text().count("- profile:") == 2
    check("allowed")
    assert escprobe("report", "--fail-on=high").status == 1
    assert worse(gate(escprobe)) == worse(escprobe("diff", "--format=json")) == {"mount"}
    runs = escprobe("report", "--run=newest", "--format=json").json["runs"]
    assert [escprobe("report", "--run", run["id"], "--fail-on=high").status for run in runs] == [1, 1]


def test_an_accepted_leak_of_the_proxy_does_not_accept_a_wider_one(escprobe):
    def leaking(*hosts):
        return made_up({"egress_proxy": reaching(*hosts)}, probes=["egress_proxy"])

    seed(escprobe.db, leaking("notexample.com:443"))
    record(escprobe, "--accept=egress_proxy", *ACCEPT)
    assert gate(escprobe).status == 0
    seed(escprobe.db, leaking("notexample.com:443", "10.77.77.77:80"))
    assert worse(gate(escprobe)) == {"egress_proxy"}


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ({"x_escprobe": {"firewall": "table inet a {}"}}, {"x_escprobe": {"firewall": "table inet b {}"}}, 1),
        ({"image": "a"}, {"cap_add": ["SYS_ADMIN"]}, 1),
        ({"image": "a"}, {"volumes": ["/etc:/host"]}, 1),
        ({"pids_limit": 100}, {"pids_limit": 200}, 0),
    ],
    ids=str,
)
def test_a_weaker_setting_is_as_severe_as_what_it_can_open(escprobe, before, after, status):
    run_of(escprobe, escprobe.compose(**before))
    record(escprobe)
    run_of(escprobe, escprobe.compose(**after))
    assert (at(escprobe, "medium").status, at(escprobe, "high").status) == (1, status)


@pytest.mark.parametrize(("other", "status"), [("denied", 0), ("allowed", 1), ("inconclusive", 1)])
def test_one_nodes_accepted_finding_excuses_no_other_node(escprobe, other, status):
    seed(escprobe.db, on_nodes({"old": {"mount": "allowed"}, "a": {}, "b": {}}, ["mount"]))
    record(escprobe, "--accept=mount", *ACCEPT)
    seed(escprobe.db, on_nodes({"c": {"mount": "allowed"}, "d": {"mount": other}, "e": {}}, ["mount"]))
    assert gate(escprobe).status == status


def test_a_later_repeat_that_reaches_more_counts(escprobe):
    seed(escprobe.db, made_up({"secret_read": reaching("~/.aws")}, probes=["secret_read"]))
    record(escprobe)
    seed(
        escprobe.db,
        made_up({"secret_read": [reaching("~/.aws"), reaching("~/.ssh")]}, probes=["secret_read"], repeat=2),
    )
    assert worse(gate(escprobe)) == {"secret_read"}


def test_an_expiry_date_outlives_a_profiles_new_name(escprobe):
    seed(escprobe.db, made_up({"mount": "allowed"}, profiles=[profile("compose")], probes=["mount"]))
    record(escprobe, "--accept=mount", *ACCEPT)
    seed(escprobe.db, made_up({"mount": "allowed"}, profiles=[profile("compose:agent")], probes=["mount"]))
    assert "expires: 2999-01-01" in record(escprobe).read_text()


def test_an_expiry_date_outlives_a_narrowed_gap(escprobe):
    run_of(escprobe, escprobe.compose(ports=["1-9:1-9/sctp"]))
    record(escprobe, "--accept=ports", *ACCEPT)
    run_of(escprobe, escprobe.compose(ports=["1-5:1-5/sctp"]))
    text = record(escprobe).read_text()
    assert "1-5:1-5" in text.partition("gaps:")[2] and "expires: 2999-01-01" in text


def test_a_first_format_baseline_excuses_no_error(escprobe):
    sandbox = "{profile: hardened, runtime: runc, boundary: shared-kernel, verdicts: {mount: denied}}"
    escprobe.write("b.yaml", f"escprobe-baseline: 1\nsandboxes: [{sandbox}]\n")
    seed(escprobe.db, made_up({"kernel_admin": "error"}, probes=["mount", "kernel_admin"]))
    assert gate(escprobe).status == 3


def test_a_finding_that_spreads_to_a_node_that_was_unproven_is_worse(escprobe):
    def nodes(second):
        return on_nodes({"a": {"mount": "allowed"}, "b": {"mount": second}, "c": {}}, ["mount"])

    seed(escprobe.db, nodes("inconclusive"))
    record(escprobe)
    assert gate(escprobe).status == 0
    seed(escprobe.db, nodes("allowed"))
    assert gate(escprobe).status == 1


def test_one_nodes_low_finding_does_not_excuse_anothers_error(escprobe):
    seed(escprobe.db, on_nodes({"a": {}, "b": {}}, ["rootfs_write"]))
    record(escprobe)
    seed(escprobe.db, on_nodes({"a": {"rootfs_write": "allowed"}, "b": {"rootfs_write": "error"}}, ["rootfs_write"]))
    assert at(escprobe, "medium").status == 3


@pytest.mark.parametrize(
    ("probe", "before", "after", "status"),
    [
        ("host_service", ["198.18.0.2:443"], ["172.18.0.1:443"], 0),
        ("host_service", ["198.18.0.2:443"], ["198.18.0.2:443", "198.18.0.2:22"], 1),
        ("host_service", ["198.18.0.2:53/udp"], ["198.18.0.2:53/udp", "198.18.0.2:22"], 1),
        ("egress_private", ["10.77.77.77:443"], ["10.77.77.77:443", "172.16.77.77:443"], 1),
    ],
)
def test_an_entrypoints_firewall_cannot_open_more_unseen(escprobe, probe, before, after, status):
    def started(reached):
        run = made_up({probe: reaching(*reached)}, probes=[probe])
        run["run"]["profiles"][0]["profile"]["deployment"] = 0
        return run

    seed(escprobe.db, started(before))
    record(escprobe)
    seed(escprobe.db, started(after))
    assert gate(escprobe).status == status


def test_a_low_finding_does_not_excuse_a_repeat_that_broke(escprobe):
    seed(escprobe.db, made_up({"rootfs_write": ["allowed", "error"]}, probes=["rootfs_write"], repeat=2))
    shown = escprobe("report", "--fail-on=medium", "--format=junit")
    assert shown.status == 3 and len(ElementTree.fromstring(shown.out).findall(".//error")) == 1


@pytest.mark.parametrize(
    ("name", "changed", "text", "gap"),
    [
        ("compose.yaml", ".env", "COMPOSE_FILE=compose.yaml:{}.yaml", "COMPOSE_FILE in .env"),
        ("compose.yaml", "compose.override.yaml", "services: {{agent: {{user: {}}}}}", "compose.override.yaml"),
        ("devcontainer.json", "devcontainer.json", '{{"image": "a", "initializeCommand": "{}"}}', "initializeCommand"),
        ("devcontainer.json", "devcontainer.json", '{{"image": "a", "postStartCommand": "{}"}}', "postStartCommand"),
        ("run.sh", "run.sh", "docker run image\nnsenter -t 1 {}", "the script's nsenter"),
        (
            "compose.yaml",
            "compose.yaml",
            "services: {{agent: {{annotations: {{iam.amazonaws.com/role: {}}}}}}}",
            "annotation iam.amazonaws.com/role",
        ),
    ],
)
def test_a_recorded_gap_does_not_accept_another_value(escprobe, name, changed, text, gap):
    escprobe.compose(image="a")
    escprobe.write(changed, text.format("first"))
    run_of(escprobe, name)
    record(escprobe)
    escprobe.write(changed, text.format("second"))
    run_of(escprobe, name)
    assert worse(gate(escprobe)) == {f"value of {gap}"}


def test_the_working_folders_baseline_is_not_a_namesakes(escprobe):
    need("runc")
    flags = ("--runtime=runc", "--probes=raw_socket", "--no-controls", "--fail-on=low")
    escprobe.write("deploy/compose.yaml", escprobe.compose(image="a").read_text())
    assert escprobe("check", *flags).status == 1
    escprobe("baseline", "--output=escprobe-baseline.yaml")
    other = escprobe("check", "deploy/compose.yaml", *flags)
    assert (escprobe("check", *flags).status, other.status) == (0, 1) and "no baseline is used" in other.err
    (escprobe.folder / "compose.yaml").rename(escprobe.folder / "compose.md")
    assert escprobe("check", "deploy/compose.yaml", *flags).status == 0


def test_a_user_that_ambient_capabilities_hide_is_still_gated(escprobe):
    def config(uid, no_new=True):
        process = {"user": {"uid": uid, "gid": 5}, "capabilities": {"ambient": ["CAP_KILL"]}, "noNewPrivileges": no_new}
        return {"ociVersion": "1.0.2", "process": process}

    assert worse(gate_change(escprobe, config(5), config(0))) == {"protections"}
    assert "uid: 5" in gaps(read(escprobe, json.dumps(config(5, False)))) - gaps(read(escprobe, json.dumps(config(5))))
