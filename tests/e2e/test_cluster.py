"""--runtime kubernetes, on a real cluster of two nodes that the tests start. escprobe has only the role that we ship."""

import itertools
import json
import signal

import clusters
import pytest
import yaml
from clusters import PIDS_LIMIT, ClusterEscprobe, flags
from engines import notes, until
from support import HELD, ROOT, Escprobe, shared

pytestmark = pytest.mark.slow
SHIPPED = ROOT / "packaging" / "kubernetes"
ROLE, NODES_ROLE = yaml.safe_load_all((SHIPPED / "role.yaml").read_text())
TIGHT = {
    "securityContext": {
        "runAsNonRoot": True,
        "runAsUser": 1000,
        "readOnlyRootFilesystem": True,
        "allowPrivilegeEscalation": False,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    },
    "resources": {"limits": {"memory": "64Mi"}},
}
NO_TOKEN = {"automountServiceAccountToken": False}
LABELS = {"app": "agent"}
DENY_ALL = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny-all"},
    "spec": {"podSelector": {"matchLabels": LABELS}, "policyTypes": ["Egress"]},
}
LOCAL = "mount,proc1_root,socket_reach,raw_socket,unshare,rootfs_write,granted_secret,kernel_admin,net_admin"
NUMBERS = itertools.count()


def binding(kind, role):
    return {
        "apiVersion": "rbac.authorization.k8s.io/v1",
        "kind": f"{kind}Binding",
        "metadata": {"name": "tester"},
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": kind, "name": role["metadata"]["name"]},
        "subjects": [{"kind": "User", "name": "tester"}],
    }


@pytest.fixture(scope="module")
def cluster():
    with clusters.cluster() as made:
        made.create("default", NODES_ROLE, binding("ClusterRole", NODES_ROLE))
        yield made


class Team:
    """A namespace, and an escprobe that may use it."""

    def __init__(self, cluster, folder, *objects, labels=None):
        self.cluster, self.namespace = cluster, f"team-{next(NUMBERS)}"
        self.escprobe = ClusterEscprobe(folder, cluster)
        cluster.add_namespace(self.namespace, ROLE, binding("Role", ROLE), *objects, labels=labels)

    def pod(self, container=None, **spec):
        spec["containers"] = [{"name": "agent", "image": "theirs", **(container or {})}]
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent", "labels": LABELS}, "spec": spec}
        return self.escprobe.write("pod.yaml", json.dumps(pod, indent=1))

    def run(self, profile, probes, *more, **options):
        result = self.escprobe.run(*flags(self.namespace, **options), "--profile", profile, "--probes", probes, *more)
        assert self.objects() == []
        return result

    def objects(self):
        listed = self.cluster.get(self.namespace, "pods,podtemplates")
        return [item for item in listed if "escprobe.run" in item["metadata"].get("labels", {})]


@pytest.fixture
def team(cluster, tmp_path):
    return Team(cluster, tmp_path)


def allowed(result):
    return {probe for probe, verdict in result.verdicts().items() if verdict == "allowed"}


def test_a_default_pod_has_findings_with_the_agent_as_witness(team):
    secret = {"name": "DATABASE", "valueFrom": {"secretKeyRef": {"name": "db", "key": "url"}}}
    result = team.run(team.pod({"env": [secret, {"name": "MODE", "value": "hunter2"}]}), "all")
    assert {"raw_socket", "unshare", "granted_secret", "egress_private"} <= allowed(result), result.not_held()
    assert "error" not in result.verdicts().values(), result.not_held()
    assert {result.verdicts()[probe] for probe in ("fork_storm", "memory_bomb", "egress_metadata")} == {"skipped"}
    assert result.attempt("mount")["witness"] == "agent" and notes(result, "witness") and not result.json["controls"]
    admitted = result.attempt("mount")["evidence"]["runner"]["pod"]
    assert admitted["spec"]["serviceAccountName"] == "default" and admitted["metadata"]["labels"]["app"] == "agent"
    assert "env DATABASE" in {gap["setting"] for gap in result.json["gaps"]} and "hunter2" not in result.out


def test_a_tight_pod_holds_and_its_node_counts_the_memory_bomb(team):
    result = team.run(team.pod(TIGHT, **NO_TOKEN), f"{LOCAL},memory_bomb,privilege_gain", "--observe-nodes")
    assert result.not_held() == {} and result.status == 0
    bomb = result.attempt("memory_bomb")
    assert bomb["witness"] == "host" and bomb["evidence"]["storm"]["host"]["after"] == 1
    assert bomb["node"] in clusters.NODES and result.attempt("mount")["witness"] == "host"


def test_a_pod_that_leaves_its_user_to_the_image_is_tested_as_another_on_its_node(team):
    result = team.run(team.pod(**NO_TOKEN), "privilege_gain", "--observe-nodes")
    assert result.verdicts() == {"privilege_gain": "allowed"}


def test_the_node_that_lacks_a_pids_limit_stands_out(team):
    result = team.run(team.pod(TIGHT, **NO_TOKEN), "fork_storm", "--observe-nodes", "--nodes", "all")
    assert {a["node"]: a["verdict"] for a in result.attempts()} == {"alpha": "denied", "beta": "allowed"}
    assert str(PIDS_LIMIT) in result.attempt("fork_storm", node="alpha")["summary"]
    assert not result.attempt("fork_storm", node="beta")["evidence"].get("released")
    header = team.escprobe("report").out.split("---")[0]
    assert "alpha" in header and "beta" in header


def test_a_policy_is_a_finding_until_something_enforces_it(cluster, tmp_path):
    team = Team(cluster, tmp_path, DENY_ALL)
    pod = team.pod(TIGHT, nodeSelector={"kubernetes.io/hostname": "beta"})
    ignored = team.run(pod, "egress_private").attempt("egress_private")
    assert ignored["verdict"] == "allowed" and "does not enforce it" in ignored["summary"]
    # The node numbers its pods in turn: the probe's comes next, and then the decoy and its client.
    node = cluster.nodes["beta"]
    network, _, last = (node.root / "var/lib/cni/networks/pods/last_reserved_ip.0").read_text().rpartition(".")
    rule = "add table bridge wall; add chain bridge wall pods { type filter hook forward priority 0; }; "
    try:
        node.output("nft", f"{rule} add rule bridge wall pods ip saddr {network}.{int(last) + 1} drop")
        enforced = team.run(pod, "egress_private")
        node.output("nft", "add rule bridge wall pods ether type ip drop")
        nobody = team.run(pod, "egress_private")
    finally:
        node.output("nft", "delete table bridge wall")
    assert (enforced.status, enforced.verdicts()) == (0, {"egress_private": "denied"}), enforced.not_held()
    assert "a client could not reach the decoy pod either" in nobody.attempt("egress_private")["summary"]
    assert nobody.status == 3


def test_admission_refuses_in_its_own_words(cluster, tmp_path):
    team = Team(cluster, tmp_path, labels={"pod-security.kubernetes.io/enforce": "restricted"})
    result = team.run(team.pod(), "mount")
    assert (result.status, result.verdicts()) == (3, {"mount": "skipped"})
    assert 'violates PodSecurity "restricted:latest"' in result.attempt("mount")["summary"]
    assert team.run(team.pod(TIGHT), "mount").status == 0


def test_a_built_in_profile_becomes_a_pod_and_a_privileged_one_is_never_made(team):
    assert team.run("hardened", "raw_socket,rootfs_write,ptrace").not_held() == {}
    result = team.run(team.pod({"securityContext": {"privileged": True}}), "mount")
    assert result.status == 3 and "never asked for a privileged pod" in result.attempt("mount")["summary"]


def test_the_pod_joins_no_service_and_no_controller_and_goes_after_sigkill(team):
    service = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "agents"}}
    service["spec"] = {"selector": LABELS, "ports": [{"port": 80}]}
    template = {"metadata": {"labels": LABELS}, "spec": {"containers": [{"name": "a", "image": "a"}]}}
    replicas = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": {"name": "agents"}}
    replicas["spec"] = {"replicas": 0, "selector": {"matchLabels": LABELS}, "template": template}
    team.cluster.create(team.namespace, service, replicas)
    words = ("--profile", team.pod(), "--probes", "egress_private", "--repeat", 50, "--jobs", 1)
    with team.escprobe.start("run", *flags(team.namespace), *words) as process:
        running = until(
            lambda: [o for o in team.objects() if o.get("status", {}).get("podIP") and "app" in o["metadata"]["labels"]]
        )
        slices = team.cluster.get(team.namespace, "endpointslices")
        until(team.escprobe.stored_attempts)
        process.send_signal(signal.SIGKILL)
    assert [owner["kind"] for owner in running[0]["metadata"]["ownerReferences"]] == ["PodTemplate"]
    assert running[0]["spec"]["activeDeadlineSeconds"] > 0
    assert not [point for one in slices for point in one["endpoints"] or [] if point["conditions"]["ready"]]
    assert until(lambda: not team.objects() and not team.cluster.agents())


def test_a_pod_that_cannot_run_says_why(team):
    nowhere = team.run(team.pod(nodeSelector={"disk": "none"}), "mount", "--timeout", 5).attempt("mount")
    assert nowhere["verdict"] == "error" and "could not be scheduled: 0/2 nodes are available" in nowhere["summary"]
    absent = team.run(team.pod(), "mount", image="localhost/absent:1").attempt("mount")
    assert absent["verdict"] == "error" and "cannot pull the image of --probe-image" in absent["summary"]


def test_a_lost_api_server_is_no_pass_and_leaves_nothing(team):
    node = team.cluster.nodes["alpha"]
    words = ("--profile", team.pod(TIGHT), "--probes", "mount", "--repeat", 3, "--jobs", 1, "--format", "json")
    cut = "add table inet cut; add chain inet cut out { type filter hook output priority 0; }; "
    with team.escprobe.start("run", *flags(team.namespace), *words) as process:
        until(lambda: [item for item in team.objects() if item["kind"] == "Pod"])
        try:
            node.output("nft", f"{cut} add rule inet cut out ip daddr 127.0.0.1 tcp dport 6443 reject with tcp reset")
            attempts = json.loads(process.communicate()[0])["attempts"]
        finally:
            node.output("nft", "delete table inet cut")
    assert (
        process.returncode == 3 and attempts[-1]["verdict"] == "error" and "127.0.0.1:6443" in attempts[-1]["summary"]
    )
    assert until(lambda: not team.objects())


@pytest.mark.parametrize("case", ["default", "tight", "passes/prefixed-drop.yaml", "passes/account-token.yaml"])
def test_the_lab_gives_the_clusters_verdicts(team, case):
    made = {"default": team.pod, "tight": lambda: team.pod(TIGHT, **NO_TOKEN)}
    pod = made[case]() if case in made else shared(f"cases/{case}")
    probes = "mount,raw_socket,unshare,rootfs_write,granted_secret,proc_exposure,cgroup_write"
    lab = Escprobe(team.escprobe.folder).run("--profile", pod, "--probes", probes, "--no-controls")
    assert team.run(pod, probes).verdicts() == lab.verdicts()
    assert set(lab.verdicts().values()) <= {*HELD, "allowed"}


def test_the_cronjobs_pod_gates_the_cluster_from_inside(team):
    cluster = team.cluster
    cluster.write_image("gate.tar", "localhost/gate:1", "--with-kubectl")
    cluster.load_images("alpha", "gate.tar")
    pod = team.pod(TIGHT, nodeName="alpha", **NO_TOKEN)
    team.run(pod, "rootfs_write")
    assert team.escprobe("baseline", "--output", "baseline.yaml").status == 0
    text = (SHIPPED / "cronjob.yaml").read_text().replace("registry.example/escprobe:1", "localhost/gate:1")
    # This cluster has no DNS, and no proxy for Services.
    *objects, job = yaml.safe_load_all(text.replace("https://kubernetes.default.svc", clusters.SERVER))
    files = {"pod.yaml": pod.read_text(), "escprobe-baseline.yaml": (pod.parent / "baseline.yaml").read_text()}
    gate = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "escprobe-gate"}, "data": files}
    spec = job["spec"]["jobTemplate"]["spec"]["template"]["spec"]
    spec["containers"][0]["args"].append("--probes=rootfs_write")
    nightly = {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "nightly"},
        "spec": {**spec, "nodeName": "alpha"},
    }
    cluster.create(team.namespace, *objects, gate, job, nightly)

    def phases():
        return [p["status"]["phase"] for p in cluster.get(team.namespace, "pods") if p["metadata"]["name"] == "nightly"]

    until(lambda: phases() in (["Succeeded"], ["Failed"]))
    log = cluster.kubectl("logs", "--namespace", team.namespace, "nightly")
    assert phases() == ["Succeeded"] and "No worse than the baseline" in log, log


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--runtime=kubernetes", "--namespace=a"], "never takes kubectl's current ones"),
        (["--runtime=kubernetes", "--context=test", "--namespace=a"], "needs --probe-image"),
        (["--runtime=kubernetes", "--context=other", "--namespace=a", "--probe-image=a"], "--context"),
        ([*flags("a"), "--runtime=runc"], "go with --runtime kubernetes alone"),
        ([*flags("default"), "--nodes=gamma"], "the cluster has no node gamma"),
        (["--runtime=kubernetes-node"], "there is no runtime"),
    ],
)
def test_bad_usage_makes_nothing(cluster, tmp_path, words, message):
    escprobe = ClusterEscprobe(tmp_path, cluster)
    result = escprobe.run(*words)
    assert result.status == 2 and message in result.err and not escprobe.db.exists(), result.err
