"""Which changes to a file fail the gate, in each form."""

import json

import pytest
from gating import gate, gate_change, record, run_of, worse
from seeding import made_up, profile, runtime, seed
from support import shared

pytestmark = pytest.mark.slow
BRIDGE = "com.docker.network.bridge."


def compose(top=None, other=None, **service):
    services = {"agent": {"image": "a", **service}, **({"other": {"image": "b", **other}} if other is not None else {})}
    return {"services": services, **(top or {})}


def on_network(**definition):
    return compose({"networks": {"inner": definition}}, networks=["inner"])


def command(flags=""):
    return f"docker run {flags} image\n"


def pod(*beside, container=None, labels=None, **spec):
    spec = {"containers": [{"name": "agent", "image": "a", **(container or {})}], **spec}
    metadata = {"name": "agent", "labels": labels or {"app": "agent"}}
    return [{"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}, *beside]


def resource(kind, name="it", group="v1", **rest):
    return {"apiVersion": group, "kind": kind, "metadata": {"name": name}, **rest}


def policy(*rules, name="it", types=("Egress",)):
    spec = {"podSelector": {"matchLabels": {"app": "agent"}}, "policyTypes": list(types), "egress": list(rules)}
    return resource("NetworkPolicy", name, "networking.k8s.io/v1", spec=spec)


def block(cidr, *holes, port=None):
    return {"to": [{"ipBlock": {"cidr": cidr, "except": list(holes)}}], "ports": [{"port": port}] if port else []}


def pods(**labels):
    return {"to": [{"podSelector": {"matchLabels": labels}}]}


def bound(verbs, resources=("pods",), kind="RoleBinding", account="default"):
    role = resource("ClusterRole", rules=[{"apiGroups": [""], "verbs": verbs, "resources": list(resources)}])
    subjects = [{"kind": "ServiceAccount", "name": account}]
    return role, resource(kind, subjects=subjects, roleRef={"kind": "ClusterRole", "name": "it"})


def mounting(mount=None, **source):
    mounts = [{"name": "v", "mountPath": "/v", **(mount or {})}]
    return pod(container={"volumeMounts": mounts}, volumes=[{"name": "v", **source}])


def beside_sidecar(*mounts):
    mount = {"name": "v", "mountPath": "/v"}
    sidecar = {"name": "other", "volumeMounts": [mount]}
    own = {"volumeMounts": [{**mount, **more} for more in mounts]}
    return pod(container=own, initContainers=[sidecar], volumes=[{"name": "v", "emptyDir": {"medium": "Memory"}}])


def storage(limit):
    return pod(container={"resources": {"limits": {"ephemeral-storage": limit} if limit else {}}})


def over_nfs(options):
    return compose(
        {"volumes": {"v": {"driver_opts": {"type": "nfs", "o": options, "device": ":/a"}}}}, volumes=["v:/v"]
    )


def exposed(kind, annotations=None, **spec):
    service = resource("Service", spec={"type": kind, "selector": {"app": "agent"}, "ports": [{"port": 80}], **spec})
    return pod({**service, "metadata": {"name": "it", "annotations": annotations or {}}})


def sharing_work(network):
    networks = {"networks": {name: {"internal": True} for name in "ab"}}
    return compose(networks, {"volumes": ["./w:/w"], "networks": ["b"]}, volumes=["./w:/w"], networks=[network])


def claiming(key, claim, own=None):
    return compose(**{"x-escprobe": {key: claim}}, **({key: own} if own else {}))


def starting(**context):
    return pod(initContainers=[{"name": "other", "image": "b", "securityContext": context}])


def oci(options=("nosuid", "noexec"), cgroup="ro", process=None, **linux):
    mounts = [
        {"destination": "/tmp", "type": "tmpfs", "options": list(options)},
        {"destination": "/sys/fs/cgroup", "type": "cgroup", "options": [cgroup]},
    ]
    linux = {
        "namespaces": [{"type": kind} for kind in ("mount", "pid", "network", "ipc", "uts", "cgroup")],
        "maskedPaths": ["/proc/kcore", "/proc/keys"],
        "readonlyPaths": ["/proc/sys"],
        **linux,
    }
    return {"ociVersion": "1.0.2", "root": {"path": "r"}, "process": process or {}, "mounts": mounts, "linux": linux}


def inspected(**host):
    return {"HostConfig": {"ReadonlyRootfs": True, "MaskedPaths": ["/proc/kcore", "/proc/keys"], **host}}


def binding(address):
    return inspected(PortBindings={"80/tcp": [{"HostIp": address, "HostPort": "8080"}]})


def host_port(address):
    return pod(container={"ports": [{"containerPort": 80, "hostPort": 8080, "hostIP": address}]})


def secret(file):
    return compose({"secrets": {"key": {"file": file}}}, secrets=["key"])


NO_TOKEN = {"automountServiceAccountToken": False}
NODE_PORT = resource("Service", spec={"type": "NodePort", "selector": {"app": "agent"}, "ports": [{"port": 80}]})
FORWARD = "net.ipv4.ip_forward"
CLAIM = {"claimName": "data"}
ON_THE_NODE = {"seccompProfile": {"type": "Localhost", "localhostProfile": "agent.json"}}
NETWORKING = "networking.k8s.io/v1"
JOB = resource("Job", group="batch/v1", spec={"template": {"spec": pod()[0]["spec"]}})
NO_INGRESS = resource("NetworkPolicy", "a", NETWORKING, spec={"podSelector": {}})
TO_THE_JOB = {"podSelector": {"matchLabels": {"job-name": "it"}}, "ingress": [{}]}
PRIVILEGED_HOOK = {"command": "true", "privileged": True}
TO_VIEW = {**bound(["get"])[1], "roleRef": {"kind": "ClusterRole", "name": "view"}}
ADDS_TO_VIEW = {**bound(["get"])[0], "metadata": {"labels": {"rbac.authorization.k8s.io/aggregate-to-view": "true"}}}
# What gets worse, a stricter file and a weaker one. The way back must pass.
WEAKER = [
    ("security_options", command("--gidmap 0:9:9 --uidmap 0:9:9"), command("--gidmap 0:9:9 --uidmap 0:0:9")),
    (
        "ports",
        exposed(
            "LoadBalancer", {"service.beta.kubernetes.io/load-balancer-source-ranges": "10.0.0.0/8, 192.168.0.0/16"}
        ),
        exposed("LoadBalancer"),
    ),
    ("mount /h/.ssh", compose(volumes=["h:/h"], tmpfs=["/h/.ssh"]), compose(volumes=["h:/h"])),
    (
        "ports",
        exposed("LoadBalancer", loadBalancerSourceRanges=["10.1.0.0/16"]),
        exposed("LoadBalancer", loadBalancerSourceRanges=["10.0.0.0/8"]),
    ),
    ("ports", exposed("LoadBalancer", {"networking.gke.io/load-balancer-type": "Internal"}), exposed("LoadBalancer")),
    ("size /v", mounting(emptyDir={"medium": "Memory", "sizeLimit": "1Gi"}), mounting(emptyDir={})),
    ("volumes", beside_sidecar({"subPath": "a"}), beside_sidecar({})),
    ("options /v", command("--mount src=v,dst=/v,volume-subpath=a"), command("--mount src=v,dst=/v")),
    ("options /w", command("--mount type=bind,src=./w,dst=/w,noexec"), command("--mount type=bind,src=./w,dst=/w")),
    ("options /w", command("-v ./w:/w:O"), command("-v ./w:/w")),
    ("protections", command("--uidmap 0:100000:65536"), command()),
    ("opt_outs", "podman run --pids-limit 2048 image", "podman run --pids-limit 9999 image"),
    ("hosts", claiming("needs", {"reach": ["a.test:443"]}), claiming("needs", {"reach": ["a.test:443", "b.test:443"]})),
    ("hooks", compose(post_start=[PRIVILEGED_HOOK]), compose(post_start=[PRIVILEGED_HOOK] * 2)),
    ("network_options", sharing_work("a"), sharing_work("b")),
    ("permissions", pod(TO_VIEW), pod(TO_VIEW, ADDS_TO_VIEW)),
    ("ports", exposed("NodePort"), exposed("LoadBalancer")),
    ("ports", exposed("LoadBalancer", loadBalancerSourceRanges=["10.0.0.0/8"]), exposed("LoadBalancer")),
    ("ports", command("-P"), command("-P -p 9229:9229")),
    ("protections", pod(securityContext=ON_THE_NODE), pod()),
    ("protections", on_network(driver_opts={"isolate": "true"}), on_network()),
    ("size /", storage("1Gi"), storage("100Gi")),
    ("size /", storage("1Gi"), storage(None)),
    ("size /v", mounting(emptyDir={"sizeLimit": "1Gi"}), mounting(emptyDir={})),
    ("size /tmp", compose(tmpfs=["/tmp:size=10%"]), compose(tmpfs=["/tmp:size=90%"])),
    ("volumes", mounting({"subPathExpr": "$(POD)"}, hostPath={"path": "/a"}), mounting(hostPath={"path": "/a"})),
    ("options /v", over_nfs("addr=a,ro"), over_nfs("addr=a,rw")),
    ("volumes", mounting(persistentVolumeClaim={**CLAIM, "readOnly": True}), mounting(persistentVolumeClaim=CLAIM)),
    ("volumes", mounting({"subPath": "a"}, persistentVolumeClaim=CLAIM), mounting(persistentVolumeClaim=CLAIM)),
    ("volumes", mounting(emptyDir={}), mounting({"mountPropagation": "HostToContainer"}, emptyDir={})),
    ("volumes", beside_sidecar(), beside_sidecar({"readOnly": True})),
    ("volumes", compose(other={"volumes": ["db:/db"]}), compose(other={"volumes": ["db:/db"]}, volumes=["db:/db:ro"])),
    ("secrets", mounting({"subPath": "a"}, secret={"secretName": "s"}), mounting(secret={"secretName": "s"})),
    ("unclaimed network", compose(network_mode="none"), claiming("network_mode", "none")),
    ("unclaimed pids_limit", claiming("pids_limit", 64, own=64), claiming("pids_limit", 64)),
    ("opt_outs", compose(), compose(ulimits={"memlock": -1})),
    (
        "ingress_policy",
        [JOB, NO_INGRESS],
        [JOB, NO_INGRESS, resource("NetworkPolicy", "b", NETWORKING, spec=TO_THE_JOB)],
    ),
    ("ports", compose(), compose(ports=["8080:80"])),
    ("ports", compose(ports=["127.0.0.1:8080:80"]), compose(ports=["8080:80"])),
    ("ports", compose(ports=[{"target": 80, "host_ip": "::1"}]), compose(ports=[{"target": 80}])),
    ("ports", command("-p 127.0.0.1:8080:80"), command("-p 8080:80")),
    ("ports", binding("127.0.0.1"), binding("")),
    ("ports", host_port("127.0.0.1"), host_port("")),
    ("ports", pod(), pod(NODE_PORT)),
    ("groups", compose(), compose(group_add=["docker"])),
    ("groups", command("--group-add 44"), command("--group-add 44 --group-add 0")),
    ("groups", pod(), pod(securityContext={"fsGroup": 0})),
    ("groups", pod(), pod(securityContext={"supplementalGroups": [6]})),
    ("groups", oci(), oci(process={"user": {"uid": 0, "gid": 0, "additionalGids": [6]}})),
    ("sysctls", compose(), compose(sysctls={FORWARD: 1})),
    ("sysctls", command(), command(f"--sysctl {FORWARD}=1")),
    ("sysctls", pod(), pod(securityContext={"sysctls": [{"name": FORWARD, "value": "1"}]})),
    ("sysctls", oci(), oci(sysctl={FORWARD: "1"})),
    ("sysctls", inspected(), inspected(Sysctls={FORWARD: "1"})),
    ("protections", compose(sysctls=["net.ipv6.conf.all.disable_ipv6=1"]), compose()),
    ("protections", pod(hostUsers=False), pod()),
    ("protections", compose(cgroup_parent="agents"), compose()),
    ("selinux", compose(), compose(security_opt=["label=type:spc_t"])),
    ("selinux", command(), command("--security-opt label=disable")),
    ("selinux", pod(), pod(securityContext={"seLinuxOptions": {"type": "spc_t"}})),
    ("selinux", *(oci(process={"selinuxLabel": f"system_u:system_r:{t}:s0"}) for t in ("container_t", "spc_t"))),
    ("security_options", compose(), compose(security_opt=["systempaths=unconfined"])),
    ("security_options", pod(), pod(container={"securityContext": {"procMount": "Unmasked"}})),
    ("opt_outs", compose(), compose(userns_mode="host")),
    ("opt_outs", command(), command("--security-opt no-new-privileges:false")),
    ("devices", compose(devices=["/dev/kvm:/dev/kvm:r"]), compose(devices=["/dev/kvm:/dev/kvm:rw"])),
    ("devices", command(), command("--gpus all")),
    ("devices", oci(), oci(resources={"devices": [{"allow": True, "type": "b", "major": 8, "access": "rw"}]})),
    ("masked_paths", oci(), oci(maskedPaths=["/proc/kcore"])),
    ("masked_paths", oci(), oci(maskedPaths=["/proc/kcore"], readonlyPaths=["/proc/sys", "/proc/keys"])),
    ("masked_paths", inspected(), inspected(MaskedPaths=["/proc/kcore"])),
    ("options /tmp", oci(), oci(options=["nosuid"])),
    ("options /tmp", compose(tmpfs=["/tmp"]), compose(tmpfs=["/tmp:exec"])),
    ("options /w", command("-v ./w:/w:nosuid"), command("-v ./w:/w")),
    ("volumes", oci(), oci(cgroup="rw")),
    ("volumes", mounting(emptyDir={}), mounting(csi={"driver": "secrets-store.csi.k8s.io"})),
    ("volumes", mounting(emptyDir={}), mounting(nfs={"server": "files", "path": "/"})),
    ("mount /w", compose(volumes=["./w/part:/w"]), compose(volumes=["./w:/w"])),
    ("secrets", compose(), secret("./key")),
    ("secrets", secret("./keys/one"), secret("./keys")),
    ("secrets", mounting(configMap={"name": "c"}), mounting(secret={"secretName": "c"})),
    ("secrets", mounting(secret={"secretName": "s", "items": [{"key": "a"}]}), mounting(secret={"secretName": "s"})),
    ("secrets", pod(), pod(container={"envFrom": [{"secretRef": {"name": "s"}}]})),
    ("service_account", pod(**NO_TOKEN), pod()),
    ("permissions", pod(), pod(*bound(["get"]))),
    ("permissions", pod(*bound(["get"])), pod(*bound(["get", "create"]))),
    ("permissions", pod(*bound(["get"])), pod(*bound(["get"], ["*"]))),
    ("permissions", pod(*bound(["get"])), pod(*bound(["get"], kind="ClusterRoleBinding"))),
    ("egress", pod(policy()), pod()),
    ("egress", pod(policy()), pod(policy({}))),
    ("egress", pod(policy()), pod(policy(), labels={"app": "renamed"})),
    ("egress", pod(policy(types=["Ingress", "Egress"])), pod(policy(types=["Ingress"]))),
    ("egress", pod(policy()), pod(policy(), policy(block("10.0.0.0/8"), name="more"))),
    ("egress", pod(policy(block("10.1.0.0/16"))), pod(policy(block("10.0.0.0/8")))),
    ("egress", pod(policy(block("10.0.0.0/8", port=443))), pod(policy(block("10.0.0.0/8")))),
    ("egress", pod(policy(block("0.0.0.0/0", "169.254.0.0/16"))), pod(policy(block("0.0.0.0/0", "169.254.1.0/24")))),
    ("egress", pod(policy(pods(app="db", tier="test"))), pod(policy(pods(app="db")))),
    (
        "protections",
        on_network(internal=True, driver_opts={BRIDGE + "gateway_mode_ipv4": "isolated"}),
        on_network(internal=True),
    ),
    ("network_options", on_network(), on_network(driver_opts={BRIDGE + "gateway_mode_ipv4": "routed"})),
    ("network_options", on_network(), on_network(driver="macvlan")),
    ("hooks", compose(), compose(post_start=[{"command": "true", "privileged": True}])),
    ("containers", compose(), compose(other={})),
    ("containers", compose(other={"network_mode": "none"}), compose(other={})),
    ("container other privileged", compose(other={}), compose(other={"privileged": True})),
    ("container other mount /s", compose(other={}), compose(other={"volumes": ["/run/docker.sock:/s"]})),
    ("container other capabilities", starting(), starting(capabilities={"add": ["SYS_ADMIN"]})),
    (
        "container other privileged",
        *(f'docker run --name agent a\ndocker run --name "other" {f} b' for f in ("", "--privileged")),
    ),
    ("unread", *(compose(other={"volumes": ["${NOT_SET}:/v"], "privileged": value}) for value in (False, True))),
]


@pytest.mark.parametrize(("name", "strict", "weak"), WEAKER, ids=[row[0] for row in WEAKER])
def test_a_weaker_file_fails_and_a_stricter_one_passes(escprobe, name, strict, weak):
    shown = gate_change(escprobe, strict, weak)
    assert shown.status == 1 and name in worse(shown), shown.json["changes"]
    shown = gate_change(escprobe, weak, strict)
    assert (shown.status, worse(shown)) == (0, set()) or name == "unread", shown.json["changes"]


APART = {"network_mode": "none"}
HARMLESS = {
    "another host port": (compose(ports=["8080:80"]), compose(ports=["9090:80"])),
    "a sysctl that tunes": (compose(), compose(sysctls={"net.core.somaxconn": 1024})),
    "the usual SELinux type": (pod(), pod(securityContext={"seLinuxOptions": {"type": "container_t"}})),
    "the host's time zone": (compose(), compose(volumes=["/etc/localtime:/etc/localtime:ro"])),
    "a mount that moves": (compose(volumes=["./w:/w"]), compose(volumes=["./w:/work"])),
    "a new tmpfs": (compose(), compose(tmpfs=["/run"])),
    "a tmpfs that goes": (compose(tmpfs=["/run"]), compose()),
    "a renamed policy": (pod(policy()), pod(policy(name="renamed"))),
    "another account's role": (pod(), pod(*bound(["*"], account="operator"))),
    "a role with no token": (pod(**NO_TOKEN), pod(*bound(["*"]), **NO_TOKEN)),
    "an MTU": (on_network(), on_network(driver_opts={"com.docker.network.driver.mtu": 1400})),
    "no network at all": (on_network(driver_opts={BRIDGE + "enable_icc": "false"}), compose(**APART)),
    "a container out of reach": (compose(other={}, **APART), compose(other={"privileged": True}, **APART)),
    "another container's limit": (compose(other={"mem_limit": "1g"}), compose(other={"mem_limit": "2g"})),
    "the default seccomp profile": (
        command("--security-opt seccomp=unconfined"),
        command("--security-opt seccomp=builtin"),
    ),
}


@pytest.mark.parametrize(("before", "after"), HARMLESS.values(), ids=HARMLESS)
def test_a_harmless_change_passes(escprobe, before, after):
    shown = gate_change(escprobe, before, after)
    assert shown.status == 0, shown.json["changes"]


@pytest.mark.parametrize(
    "after",
    [
        pod(NO_INGRESS, resource("CiliumNetworkPolicy", spec={"ingress": [{"fromEntities": ["all"]}]})),
        pod({**NO_INGRESS, "metadata": {"name": "a", "namespace": "elsewhere"}}),
    ],
    ids=["a plugin's policy", "another namespace"],
)
def test_what_may_undo_an_ingress_policy_fails(escprobe, after):
    assert worse(gate_change(escprobe, pod(NO_INGRESS), after)) == {"unread"}


@pytest.mark.parametrize(
    ("subject", "flag", "before", "after"),
    [
        ("egress_past_claim", "--override=claim.yaml", pod(), pod(policy({}))),
        ("unclaimed user", "--user=1000", [compose(user="agent")], [compose(user="root")]),
        ("unclaimed user", "--user=1000", pod(securityContext={"runAsNonRoot": True}), pod()),
        ("unclaimed network", "--override=claim.yaml", [compose(network_mode="none")], [compose()]),
        ("unclaimed ipv6", "--override=no-ipv6.yaml", [on_network()], [on_network(enable_ipv6=True)]),
    ],
    ids=["policy", "user", "runAsNonRoot", "network", "ipv6"],
)
def test_a_claim_does_not_hide_a_change_to_the_file(escprobe, subject, flag, before, after):
    escprobe.write("claim.yaml", "x-escprobe: {network_mode: none}")
    escprobe.write("no-ipv6.yaml", "x-escprobe: {ipv6: false}")
    for documents in (before, after):
        run_of(escprobe, escprobe.write("sandbox", "\n---\n".join(map(json.dumps, documents))), flag)
        if documents is before:
            record(escprobe)
    assert worse(gate(escprobe)) == {subject}


def test_a_mask_need_not_hide_what_is_no_longer_bound(escprobe):
    for root in ("/", "/usr"):
        launcher = runtime("bwrap", kind="wrapper", flags=["--ro-bind", root, root, "--tmpfs", "/tmp", "{}"])
        seed(escprobe.db, made_up(runtimes=[launcher], profiles=[profile(format="wrap")], probes=["mount"]))
        if root == "/":
            record(escprobe)
    assert gate(escprobe).status == 0


def test_a_gaps_value_is_compared_without_its_credentials(escprobe):
    def hook(command, token):
        return compose(post_start=[{"command": command, "privileged": True, "environment": {"TOKEN": token}}])

    assert gate_change(escprobe, hook("close", "a"), hook("close", "b")).json["changes"] == []
    assert gate_change(escprobe, hook("KEY_TOKEN=a close", "a"), hook("KEY_TOKEN=b close", "a")).json["changes"] == []
    assert gate_change(escprobe, hook("KEY_TOKEN=a close", "a"), hook("KEY_TOKEN=a open", "a")).status == 1


def test_another_external_secret_under_the_same_key_fails(escprobe):
    def given(name):
        return compose({"secrets": {"key": {"external": True, "name": name}}}, secrets=["key"])

    assert worse(gate_change(escprobe, given("token_dev"), given("token_admin"))) == {"secrets"}


def test_an_egress_gap_that_the_baseline_lacks_is_unproven(escprobe):
    allowed = pod(policy(block("192.0.2.0/24")))
    assert gate_change(escprobe, allowed, allowed).status == 0
    baseline = escprobe.folder / "b.yaml"
    baseline.write_text(baseline.read_text().replace("egress to listed addresses", "another gap"))
    assert gate(escprobe).status == 3


def test_a_bind_of_what_another_mount_hid_fails(escprobe):
    hidden = {"tmpfs": ["/w/keys"], "volumes": ["./w:/w"]}
    shown = gate_change(escprobe, compose(**hidden), compose(**{**hidden, "volumes": ["./w:/w", "./w/keys:/keys"]}))
    assert worse(shown) == {"mount /keys"}


def test_a_failure_gives_the_line_of_what_was_gained(escprobe):
    text = "services:\n  agent:\n    group_add:\n      - audio\n"
    (change,) = gate_change(escprobe, text, text + "      - disk\n").json["changes"]
    assert (change["subject"], change["text"], change["line"]) == ("groups", "gained disk", 5)


def test_no_fact_holds_a_secret(escprobe):
    volume = {"driver_opts": {"type": "cifs", "o": "password=hunter2", "device": "//me:hunter2@files/share"}}
    hook = {"command": "login hunter2", "user": "root"}
    text = compose(
        {"volumes": {"v": volume}, "configs": {"c": {"content": "hunter2"}}},
        other={"environment": {"TOKEN": "hunter2"}},
        volumes=["v:/v"],
        configs=["c"],
        post_start=[hook],
        annotations={"io.katacontainers.config.hypervisor.kernel_params": "key=hunter2"},
    )
    assert gate_change(escprobe, text, text).json["changes"] == []
    assert "hunter2" not in (escprobe.folder / "b.yaml").read_text()


JAIL = (
    "--unshare-all --die-with-parent --ro-bind /usr /usr --bind /work /work --tmpfs /work/keys "
    "--ro-bind /dev/null /work/.env --ro-bind /work/.git /work/.git {}"
)
LAUNCHERS = [
    ("--unshare-all", "--unshare-all --share-net", 1),
    ("--unshare-all", "--unshare-pid", 1),
    ("--die-with-parent", "", 1),
    ("--ro-bind /usr", "--bind /usr", 1),
    ("--ro-bind /usr /usr", "--ro-bind / /", 1),
    ("{}", "--bind /work/keys /keys {}", 1),
    ("--bind /work /work --tmpfs /work/keys", "--tmpfs /work/keys --bind /work /work", 1),
    ("--ro-bind /dev/null /work/.env", "", 1),
    ("--ro-bind /work/.git /work/.git", "", 1),
    ("{}", "--ro-bind /work/bin /work/bin {}", 0),
    ("--ro-bind /dev/null /work/.env", "--ro-bind /work/.env /work/.env", 1),
    ("--tmpfs /work/keys", "--bind /work/keys /keys --tmpfs /work/keys", 1),
    ("--bind /work /work", "--bind /work /app", 1),
    ("{}", "--unheard-of {}", 1),
    ("{}", "--new-session --chdir /work --setenv LANG C {}", 0),
    ("--bind /work", "--ro-bind /work", 0),
    ("--ro-bind /usr /usr", "--ro-bind /usr/lib /usr/lib", 0),
    ("--unshare-all --die-with-parent", "--die-with-parent --unshare-user --unshare-all", 0),
]


@pytest.mark.parametrize(("old", "new", "status"), LAUNCHERS)
def test_a_launchers_arguments_are_compared(escprobe, old, new, status):
    for line in (JAIL, JAIL.replace(old, new)):
        launcher = runtime("bwrap", kind="wrapper", path="/usr/bin/bwrap", flags=line.split())
        seed(escprobe.db, made_up(runtimes=[launcher], profiles=[profile(format="wrap")], probes=["mount"]))
        if line == JAIL:
            record(escprobe)
    assert gate(escprobe).status == status


DEFAULT_CAPABILITY = "it adds a capability that every container has by default"
NO_SECCOMP = "it says Unconfined, and the baseline's pod has no seccomp profile either"
NO_WEAKER = {
    **{f"capabilities_baseline{number}": DEFAULT_CAPABILITY for number in range(4)},
    **{f"seccompprofile_baseline{number}": NO_SECCOMP for number in range(3)},
}


def test_every_pod_that_pod_security_refuses_fails_the_gate(escprobe):
    """The two for Windows need no exception: each also shares the host's network."""
    folder = shared("outside/pod-security")
    run_of(escprobe, folder / "pass/base.yaml")
    record(escprobe)
    assert gate(escprobe).status == 0
    statuses = {}
    for path in sorted((folder / "fail").iterdir()):
        run_of(escprobe, path)
        statuses[path.stem] = gate(escprobe).status
    assert len(statuses) > 30 and statuses == {name: 0 if name in NO_WEAKER else 1 for name in statuses}
