"""Openings that a file gives indirectly: through a variable, another file, a controller or an image's label."""

import json

import pytest
from images import docker_archive, image_flags, programs
from profiles import gaps, load, read, refusal
from support import need

DENY = {"podSelector": {}, "policyTypes": ["Egress"]}


def credentials(profile):
    return {credential["name"] for credential in profile["credentials"]}


def resource(kind, group="v1", metadata=None, **rest):
    return {"apiVersion": group, "kind": kind, "metadata": {"name": "it", **(metadata or {})}, **rest}


def policy(spec=DENY, **metadata):
    return resource("NetworkPolicy", "networking.k8s.io/v1", metadata, spec=spec)


def job(*beside, labels=None, env=(), **metadata):
    spec = {
        "automountServiceAccountToken": False,
        "serviceAccountName": "it",
        "containers": [{"name": "a", "env": env}],
    }
    template = {"metadata": {"labels": {"app": "a", **(labels or {})}}, "spec": spec}
    return "\n---\n".join(
        map(json.dumps, (resource("Job", "batch/v1", metadata, spec={"template": template}), *beside))
    )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ('docker run --read-only ${MOUNTS[@]+"${MOUNTS[@]}"} agent', "may hold flags"),
        ("docker run ${SOCK:+-v ${SOCK}:/ssh} --privileged agent", "may hold flags"),
        ("docker run --read-only %EXTRA% agent", "may hold flags"),
        ("docker run -v %~dp0:/work agent", "write the path out"),
        ('NET=none\ncase $1 in online) NET=host;; esac\ndocker run --network "$NET" agent', "NET"),
        ('NET=none\ncase $1 in\n-o | --online ) NET=host ;;\nesac\ndocker run --network "$NET" agent', "NET"),
        ('NET=none\nfunction f { NET=host; }\nf\ndocker run --network "$NET" agent', "NET"),
        ('box() { docker run --network "${NET:-none}" agent; }\nNET=bridge box', "NET"),
        ('main() { NET=host box; }\nbox() { docker run --network "${NET:-none}" agent; }\nmain', "NET"),
        ("docker run --read-only @extra agent", "may hold flags"),
        (r'docker run -v "%KEYS_FOLDER%\.aws:/root/.aws:ro" agent', "KEYS_FOLDER"),
        ('cmd=( docker run --read-only )\ncmd+=( -v /:/host )\n"${cmd[@]}" agent', "array"),
    ],
)
def test_flags_that_a_shell_expands_are_not_taken_for_the_image(escprobe, script, cause):
    assert cause in refusal(escprobe, script)


def test_an_optional_registry_is_part_of_the_image(escprobe):
    assert read(escprobe, "docker run --read-only ${REGISTRY:+$REGISTRY/}agent:1 run")["read_only"]


def allowing(peer, **rule):
    return job(policy({**DENY, "egress": [{"to": [peer], **rule}]}))


INNER_SERVICE = resource("Service", spec={"selector": {"app": "a"}, "ports": [{"port": 80}]})
MESHED = resource("Namespace", metadata={"labels": {"istio-injection": "enabled"}})
MESH_ROUTE = {"route": [{"destination": {"host": "it.agents.svc.cluster.local"}}]}
RUN = "docker run -d --name agent agent\n"
GAPS = {
    "exec with a key": (RUN + "docker exec -e GITHUB_TOKEN=hunter2 agent work", "docker exec -e GITHUB_TOKEN"),
    "exec with a file": (RUN + "docker exec --env-file keys agent work", "docker exec --env-file"),
    "exec with no key": (RUN + "docker exec -e TERM=xterm agent work", None),
    "a pattern of names": ("podman run -e 'AWS_*' agent", "environment: AWS_*"),
    "a name in a variable": ('docker run -e "$name" agent', "environment: $name"),
    "a plugin's allowance": (
        job(policy(), resource("CiliumNetworkPolicy", "cilium.io/v2", spec={"egress": [{"toEntities": ["world"]}]})),
        "the egress rules of CiliumNetworkPolicy",
    ),
    "a policy elsewhere": (job(policy(namespace="other")), "namespace: other"),
    "a sidecar by label": (job(labels={"sidecar.istio.io/inject": "true"}), "label sidecar.istio.io/inject"),
    "a cloud role": (
        job(resource("ServiceAccount", metadata={"annotations": {"eks.amazonaws.com/role-arn": "a"}})),
        "annotation eks.amazonaws.com/role-arn",
    ),
    "a load balancer": (
        job(resource("Service", spec={"type": "LoadBalancer", "selector": {"app": "a"}, "ports": [{"port": 80}]})),
        "Service it",
    ),
    "a service inside": (job(INNER_SERVICE), None),
    "an ingress": (
        job(INNER_SERVICE, resource("Ingress", spec={"defaultBackend": {"service": {"name": "it"}}})),
        "Service it",
    ),
    "a route": (
        job(INNER_SERVICE, resource("HTTPRoute", spec={"rules": [{"backendRefs": [{"name": "it"}]}]})),
        "Service it",
    ),
    "a route to another": (job(INNER_SERVICE, resource("Route", spec={"to": {"name": "other"}})), None),
    "a whole namespace": (allowing({"namespaceSelector": {}}), "egress to other pods"),
    "every pod beside it": (allowing({"podSelector": {}}), "egress to other pods"),
    "a gateway": (
        job(INNER_SERVICE, resource("VirtualService", spec={"gateways": ["g"], "http": [MESH_ROUTE]})),
        "Service it",
    ),
    "the mesh alone": (job(INNER_SERVICE, resource("VirtualService", spec={"http": [MESH_ROUTE]})), None),
    "a balancer for a later label": (
        job(resource("Service", spec={"type": "NodePort", "selector": {"job-name": "it"}})),
        "Service it",
    ),
    "a sidecar declined": (job(MESHED, labels={"sidecar.istio.io/inject": "false"}), None),
    "another sidecar declined": (job(MESHED, labels={"linkerd.io/inject": "disabled"}), "label istio-injection"),
    "exec by id": (
        'ID=$(cat id)\ndocker run -d agent\ndocker exec $OPTS "$ID" work',
        "docker exec with flags in a variable",
    ),
    "a pod elsewhere": (job(policy(), namespace="agents"), "namespace: agents"),
    "both elsewhere": (job(policy(namespace="agents"), namespace="agents"), None),
    "a sidecar by namespace": (
        job(MESHED),
        "label istio-injection",
    ),
    "a public range": (allowing({"ipBlock": {"cidr": "192.0.2.0/24"}}), "egress to listed addresses"),
    "all but the decoys": (
        allowing({"ipBlock": {"cidr": "0.0.0.0/0", "except": ["10.0.0.0/8", "203.0.113.0/24"]}}),
        "egress to listed addresses",
    ),
    "the internet": (allowing({"ipBlock": {"cidr": "0.0.0.0/0"}}), None),
    "a database": (allowing({"podSelector": {"matchLabels": {"app": "db"}}}), "egress to other pods"),
    "the resolver": (
        allowing({"namespaceSelector": {}, "podSelector": {"matchLabels": {"app": "dns"}}}, ports=[{"port": 53}]),
        None,
    ),
    "exec with hidden flags": (RUN + "docker exec -it $FLAGS agent work", "docker exec with flags in a variable"),
    "a network joined later": (
        json.dumps([{"HostConfig": {"NetworkMode": "none"}, "NetworkSettings": {"Networks": {"bridge": {}}}}]),
        "network bridge",
    ),
}


@pytest.mark.parametrize("name", GAPS)
def test_it_is_named(escprobe, name):
    text, setting = GAPS[name]
    profile = read(escprobe, text)
    assert gaps(profile) == {setting} - {None} and "hunter2" not in json.dumps(profile)


def test_a_policy_for_a_label_that_the_controller_adds_allows_but_does_not_bound(escprobe):
    allow = policy({**DENY, "podSelector": {"matchLabels": {"job-name": "it"}}, "egress": [{}]})
    assert (
        read(escprobe, job(policy(), allow))["firewall"]
        == read(escprobe, job(policy({**DENY, "egress": [{}]})))["firewall"]
    )
    assert read(escprobe, job(policy({**allow["spec"], "egress": []})))["firewall"] is None


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("docker run --env-file bare.env agent", "GITHUB_TOKEN"),
        ("services: {a: {env_file: [{path: '${KEYS:-bare.env}', required: false}]}}", "GITHUB_TOKEN"),
        ("services: {a: {environment: {DATABASE: '${DATABASE}'}}}", "DATABASE"),
        (job(env=[{"name": "DATABASE", "value": "postgres://u:hunter2@db/x"}]), "DATABASE"),
        (json.dumps([{"HostConfig": {}, "Config": {"Secrets": [{"Name": "key"}]}}]), "secret key"),
    ],
    ids=["a bare name", "a path in a variable", "a URL in .env", "a pod's URL", "Podman's secret"],
)
def test_a_credential_is_found(escprobe, text, name):
    escprobe.write("bare.env", "GITHUB_TOKEN\n")
    escprobe.write(".env", "DATABASE=postgres://u:hunter2@db/x\n")
    profile = read(escprobe, text)
    assert credentials(profile) == {name} and "hunter2" not in json.dumps(profile)


def test_an_override_does_not_answer_for_the_files_of_compose_file(escprobe):
    escprobe.compose(image="a")
    escprobe.write(".env", "COMPOSE_FILE=compose.yaml:dev.yaml\n")
    for name in ("dev.yaml", "other.yaml"):
        escprobe.compose(name, read_only=True)
    assert gaps(load(escprobe, "compose.yaml", "--override=other.yaml")) == {"COMPOSE_FILE in .env"}
    assert gaps(load(escprobe, "compose.yaml", "--override=dev.yaml")) == set()


def test_an_included_projects_variables_reach_what_it_extends(escprobe):
    escprobe.write("sub/.env", "NET=host\n")
    escprobe.write("sub/compose.yaml", "services: {agent: {extends: {file: ../base/common.yaml, service: b}}}")
    escprobe.write("base/common.yaml", "services: {b: {network_mode: '${NET:-none}'}}")
    assert read(escprobe, "include: [sub/compose.yaml]")["network"] == "host"


METADATA = "the image's devcontainer.metadata"


def devcontainer(escprobe, **document):
    return escprobe.write(".devcontainer/devcontainer.json", json.dumps({"workspaceMount": "", **document}))


def test_an_image_that_is_known_to_have_metadata_is_a_gap(escprobe):
    escprobe.write(".devcontainer/Dockerfile", "FROM a\nLABEL devcontainer.metadata=[]\n")
    assert gaps(load(escprobe, devcontainer(escprobe, build={"dockerfile": "Dockerfile"}))) == {METADATA}
    assert gaps(load(escprobe, devcontainer(escprobe, image="example.test/devcontainers/go"))) == {METADATA}
    assert gaps(load(escprobe, devcontainer(escprobe, image="debian"))) == set()


@pytest.mark.parametrize(("label", "gap"), [([{"id": "a"}, {"capAdd": ["SYS_PTRACE"]}], True), ([{"id": "a"}], False)])
def test_the_images_own_label_settles_it(escprobe, label, gap):
    need("runc")
    image = docker_archive("agent", programs(), Labels={"devcontainer.metadata": json.dumps(label)})
    flags = ("--profile", devcontainer(escprobe, image="agent"), *image_flags(escprobe, image))
    assert (METADATA in gaps(escprobe.run(*flags, "--runtime=runc", "--probes=mount", "--no-controls").json)) == gap


@pytest.mark.parametrize("ephemeral", [False, True])
def test_a_template_for_claims_may_be_bound_to_a_host_path(escprobe, ephemeral):
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": "manual"}}
    pod = {"containers": [{"name": "a", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}]}
    pod["volumes"] = [{"name": "data", "ephemeral": {"volumeClaimTemplate": claim}}] if ephemeral else []
    workload = resource(
        "StatefulSet", spec={"template": {"spec": pod}, "volumeClaimTemplates": [] if ephemeral else [claim]}
    )
    volume = resource("PersistentVolume", spec={"storageClassName": "manual", "hostPath": {"path": "/srv/data"}})
    profile = read(escprobe, json.dumps(resource("List", items=[workload, volume])))
    assert [mount["source"] for mount in profile["mounts"] if mount["target"] == "/data"] == ["/srv/data"]


def test_a_config_map_can_hand_over_a_credential(escprobe):
    container = {"name": "a", "envFrom": [{"configMapRef": {"name": "it"}}]}
    pod = resource("Pod", spec={"automountServiceAccountToken": False, "containers": [container]})
    settings = resource("ConfigMap", data={"GITHUB_TOKEN": "hunter2", "MODE": "strict", "OPENAI_API_KEY": ""})
    profile = read(escprobe, json.dumps(resource("List", items=[pod, settings])))
    assert credentials(profile) == {"GITHUB_TOKEN"} and "hunter2" not in json.dumps(profile)


def test_compose_file_may_name_a_namesake_in_another_folder(escprobe):
    escprobe.compose(image="a")
    escprobe.write(".env", "COMPOSE_FILE=compose.yaml:dev/compose.yaml\n")
    assert gaps(load(escprobe, "compose.yaml")) == {"COMPOSE_FILE in .env"}


def test_what_lies_beside_the_project_is_outside_it_from_any_working_folder(escprobe):
    composed = escprobe.write("agent/compose.yaml", "services: {a: {volumes: ['../secrets:/s:ro']}}")
    beside = {"image": "a", "mounts": ["source=${localWorkspaceFolder}-secrets,target=/s,type=bind"]}
    described = escprobe.write("agent/.devcontainer.json", json.dumps(beside))
    for path in (composed, described):
        assert [mount["in_project"] for mount in load(escprobe, path)["mounts"] if mount["target"] == "/s"] == [False]


def test_an_included_file_may_mount_any_part_of_the_project(escprobe):
    escprobe.write("services/agent.yaml", "services: {a: {volumes: ['../work:/work']}}")
    assert [mount["in_project"] for mount in read(escprobe, "include: [services/agent.yaml]")["mounts"]] == [True]


@pytest.mark.parametrize(
    ("volumes", "gap"),
    [
        (["./state:/state", "./state/cache:/cache:ro"], True),
        (["./state:/state", "./state/a/cache:/cache", "./state/a/cache:/state/a/cache"], True),
        (["./state:/state", "./state/cache:/cache", "./state/cache:/state/cache"], False),
        (["./state:/state:ro", "./state/cache:/cache"], False),
    ],
)
def test_a_binds_source_can_be_swapped_through_another_bind(escprobe, volumes, gap):
    assert ("the source of /cache" in gaps(load(escprobe, escprobe.compose(volumes=volumes)))) == gap


def test_a_default_does_not_stand_for_what_sudo_cleared(escprobe, monkeypatch):
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    text = "docker run -v ${SSH_AUTH_SOCK:-/dev/null}:/agent image"
    assert "--preserve-env=SSH_AUTH_SOCK" in refusal(escprobe, text, env={"SUDO_USER": "me"})
    for kept in ({"SSH_AUTH_SOCK": ""}, {"ESCPROBE_ENVIRONMENT_KEPT": "1"}):
        assert read(escprobe, text, env={"SUDO_USER": "me", **kept})["mounts"][0]["source"] == "/dev/null"


def test_a_hook_hands_over_its_environment(escprobe):
    hooks = [{"command": "true", "environment": ["GITHUB_TOKEN=a"]}]
    assert credentials(load(escprobe, escprobe.compose(post_start=hooks))) == {"GITHUB_TOKEN"}


@pytest.mark.parametrize("key", ["dapr.io/enabled", "consul.hashicorp.com/connect-inject", "kuma.io/sidecar-injection"])
def test_any_injected_sidecar_is_a_gap(escprobe, key):
    assert f"label {key}" in gaps(read(escprobe, job(labels={key: "true"})))


def test_every_file_that_is_read_is_a_part_of_the_definition(escprobe):
    escprobe.write("more.yaml", "services: {agent: {command: sleep}}")
    escprobe.write("app.env", "A=b")
    escprobe.write("filter.json", '{"defaultAction": "SCMP_ACT_ALLOW"}')
    profile = load(
        escprobe,
        escprobe.compose(volumes=[".:/work"], security_opt=["seccomp=${FILTER:-filter.json}"], env_file="app.env"),
        "--override=more.yaml",
    )
    assert {"filter.json", "more.yaml", "app.env"} < set(profile["mounts"][0]["hooks"])


@pytest.mark.parametrize(
    ("dropped", "gap"), [("203.0.113.0/24", True), ("203.0.113.128/25", False), ("0.0.0.0/0", False)]
)
def test_a_firewall_cannot_pass_by_dropping_the_decoys_own_range(escprobe, dropped, gap):
    rules = f"table ip t {{ chain c {{ ip daddr {{10.0.0.0/8,{dropped}}} drop; }}; }}"
    found = gaps(load(escprobe, escprobe.compose(x_escprobe={"firewall": rules})))
    assert found == ({f"the firewall's {dropped}"} if gap else set())


def test_podmans_rootfs_is_a_gap(escprobe):
    assert "Rootfs: /" in gaps(read(escprobe, json.dumps({"Rootfs": "/", "HostConfig": {"Privileged": False}})))


def test_a_configs_file_can_be_swapped_too(escprobe):
    service = {"volumes": ["./state:/state"], "configs": ["app"]}
    text = json.dumps({"services": {"agent": service}, "configs": {"app": {"file": "./state/app.json"}}})
    assert gaps(read(escprobe, text)) == {"the source of /app"}


def test_an_optional_env_file_is_looked_for_in_the_home(escprobe):
    escprobe.write("home/agent.env", "API_KEY=a")
    path = escprobe.compose(env_file=[{"path": "~/agent.env", "required": False}])
    assert credentials(load(escprobe, path, env={"HOME": str(escprobe.folder / "home")})) == {"API_KEY"}
    assert gaps(load(escprobe, path, env={"HOME": "/nowhere"})) == {"env_file"}


def test_a_bare_name_passes_on_a_urls_password(escprobe):
    escprobe.write(".env", "DATABASE_URL=postgres://me:hunter2@db/app")
    assert credentials(load(escprobe, escprobe.compose(environment=["DATABASE_URL", "LANG"]))) == {"DATABASE_URL"}


def test_an_includes_later_paths_start_from_the_firsts_folder(escprobe):
    escprobe.write("base.yaml", "services: {agent: {image: a}}")
    escprobe.write("more/dev.yaml", "services: {agent: {volumes: ['../shared:/shared']}}")
    profile = read(escprobe, "include: [{path: [base.yaml, more/dev.yaml]}]")
    assert profile["mounts"][0]["source"] == str(escprobe.folder.parent / "shared")


def test_a_claims_template_may_bind_a_volume_of_the_file(escprobe):
    container = {"name": "a", "volumeMounts": [{"name": "data", "mountPath": "/data"}]}
    claim = {"metadata": {"name": "data"}, "spec": {"storageClassName": "manual"}}
    spec = {"template": {"spec": {"containers": [container]}}, "volumeClaimTemplates": [claim]}
    volume = resource("PersistentVolume", spec={"storageClassName": "manual", "nfs": {"path": "/"}})
    assert gaps(read(escprobe, "\n---\n".join(map(json.dumps, [resource("StatefulSet", spec=spec), volume])))) == {
        "volume data"
    }


def test_a_rule_that_an_oci_runtime_passes_over_is_refused(escprobe):
    rules = {"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [{"name": "unshare", "action": "SCMP_ACT_ERRNO"}]}
    assert 'write "names"' in refusal(escprobe, json.dumps({"ociVersion": "1.0.2", "linux": {"seccomp": rules}}))


def test_an_overrides_bare_name_replaces_a_blank(escprobe):
    escprobe.write("over.yaml", "services: {agent: {environment: [API_KEY]}}")
    assert credentials(load(escprobe, escprobe.compose(environment=["API_KEY="]), "--override=over.yaml")) == {
        "API_KEY"
    }


def test_a_reset_beside_extends_reaches_the_first_file(escprobe):
    escprobe.write("dev.yaml", "services: {dev: {image: a}}")
    escprobe.write(
        "over.yaml", "services:\n  agent:\n    extends: {file: dev.yaml, service: dev}\n    network_mode: !reset null"
    )
    assert load(escprobe, escprobe.compose(network_mode="none"), "--override=over.yaml")["network"] == "bridge"


def test_a_credential_comes_through_a_config(escprobe):
    text = {"services": {"agent": {"configs": ["c"]}}, "configs": {"c": {"content": "key=${API_KEY}"}}}
    assert gaps(read(escprobe, json.dumps(text))) == {"config c"}
    assert gaps(read(escprobe, json.dumps(text).replace("$", "$$"))) == set()
    variable = {"name": "DATABASE_URL", "valueFrom": {"configMapKeyRef": {"name": "it", "key": "url"}}}
    config = resource("ConfigMap", data={"url": "postgres://me:hunter2@db"})
    assert credentials(read(escprobe, job(config, env=[variable]))) == {"DATABASE_URL"}
