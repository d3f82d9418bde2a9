"""`escprobe profile` on command lines, inspected containers, Kubernetes manifests and OCI configurations."""

import json

import pytest
from profiles import FORMS, MIB, in_doubt, load, mounts, origin, pick, read, refusal, saved, settings, untested
from support import shared


def test_five_forms_give_one_profile_and_no_secret(escprobe):
    profiles = [load(escprobe, path) for path in FORMS]
    assert [profile["format"] for profile in profiles] == ["compose", "command", "inspect", "kubernetes", "oci"]
    expected = {"read_only": True, "capabilities": ["CHOWN"], "memory_bytes": 64 * MIB, "cpus": 1.5, "uid": 1000}
    assert pick(profiles[0], expected) == expected
    for profile in profiles:
        assert settings(profile) == settings(profiles[0])
        assert "hunter2" not in json.dumps(profile)
    assert [origin(profile, "read_only")[1:] for profile in profiles] == [
        (6, "read_only: true"),
        (2, "--read-only"),
        (16, "ReadonlyRootfs: true"),
        (13, "readOnlyRootFilesystem: true"),
        (3, "readonly: true"),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "docker run --read-only -m 64m image",
        "$ sudo -E /usr/bin/docker --context x container run -dit --read-only=true -m64m image sh -c 'a; b' | tee log",
        "```sh\n# Start it\ndocker pull image\ndocker run \\  \n  --read-only \\ # why\n  --memory=64m \\\n  image\n```",
        "docker run \\\n  --read-only `# why` \\\n  # --privileged \\\n  -itm 64m \\\n  $IMAGE bash 2>&1",
        "docker.exe run `\r\n  --read-only `\r\n  -m 64m `\r\n  image",
        "docker run ^\n --read-only\u00a0-m 64m ^\n image",
        '#!/bin/sh\nset -e\nSIZE="${UNSET_SIZE:-64m}"\nexec docker create -e "A: $(touch ran)" --read-only -m $SIZE image',
    ],
)
def test_a_command_as_people_paste_it(escprobe, text):
    profile = read(escprobe, text)
    assert (profile["read_only"], profile["memory_bytes"], profile["privileged"]) == (True, 64 * MIB, False)
    assert not (escprobe.folder / "ran").exists()


def test_a_commands_mounts_limits_and_network(escprobe):
    text = r"""
    docker network create --internal work
    docker run --network work -u $(id -u):$(id -g) --ulimit nproc=5:6 --cap-drop all --cap-add kill,chown \
      -v "$(pwd)":/a -v ${PWD}\sub:/b:ro -v '/$literal':/c --mount type=bind,src=/srv,dst=/d,readonly \
      --mount 'target=/e,volume-opt=device=/run,"volume-opt=o=bind,password=hunter2"' \
      --log-opt token=hunter2 --device /dev/kvm image --read-only
    """
    profile = read(escprobe, text, env={"PWD": "/project"})
    assert mounts(profile) == {
        "/a": ("bind", "/project", "rw"),
        "/b": ("bind", "/project/sub", "ro"),
        "/c": ("bind", "/$literal", "rw"),
        "/d": ("bind", "/srv", "ro"),
        "/e": ("bind", "/run", "rw"),
    }
    expected = {"network": "internal", "uid": None, "read_only": False, "capabilities": ["CHOWN", "KILL"]}
    assert pick(profile, expected) == expected
    assert profile["ulimits"] == [{"name": "nproc", "soft": 5, "hard": 6}]
    assert {"--device /dev/kvm", "--read-only", "-u $(id -u):$(id -g)"} <= untested(profile)
    assert "hunter2" not in json.dumps(profile)


def test_an_internal_network_does_not_count_once_another_is_connected(escprobe):
    text = (
        "docker network create --internal work\ndocker run --name agent --net work image\ndocker network connect out "
    )
    assert [read(escprobe, text + name)["network"] for name in ("proxy", "agent")] == ["internal", "bridge"]


def test_podman_runs_its_own_commands(escprobe):
    profile = read(escprobe, "podman run --userns keep-id image")
    assert profile["runtime"] == "podman" and "unshare" in in_doubt(profile)
    assert read(escprobe, "docker run --runtime=runsc image")["runtime"] == "runsc"


def test_several_commands_need_a_choice(escprobe):
    text = "docker run --name db image && docker run --name=agent --read-only image"
    assert "choose one with --service: db, agent" in refusal(escprobe, text)
    profile = read(escprobe, text, "--service", "agent")
    assert profile["read_only"] and "container db" in untested(profile)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("docker run \\\n --readonly image", "sandbox:2: unknown flag --readonly; did you mean --read-only?"),
        ("docker run -privileged image", "sandbox:1: -privileged has one dash"),
        ("docker run \u2014privileged image", "sandbox:1: a typographic dash"),
        ("docker run --rm\n --privileged image", "sandbox:1: the command ends without an image"),
        ("docker run $(cat ./flags) image", "sandbox:1: a variable that may hold flags"),
        ("docker run -m", "sandbox:1: -m needs a value"),
        ("docker run $OPTIONS image", "sandbox:1: a variable that may hold flags"),
        ('docker run "${OPTIONS[@]}" image', "sandbox:1: a variable that may hold flags"),
        ("docker run --rm \\\n -m `touch ran` image", "sandbox:2: -m $(touch ran): commands are never run"),
        ("N=none\nif a; then N=host; fi\ndocker run --net $N image", "sandbox:3: --net $N: the file sets N more than"),
        ("docker run --mount type=bind,src=/a,dst=/b,read_only image", "did you mean readonly?"),
        ("docker run -e 'A=b image", "sandbox:1: a quote is not closed"),
        ("docker build .", "sandbox:1: found no `docker run`"),
    ],
)
def test_a_command_that_cannot_be_read(escprobe, text, said):
    assert said in refusal(escprobe, text)
    assert not (escprobe.folder / "ran").exists()


def test_an_inspected_container_without_what_its_engine_filled_in(escprobe):
    rules = {"defaultAction": "SCMP_ACT_ALLOW"}
    host = {
        "Memory": 64 * MIB,
        "MemorySwap": 128 * MIB,
        "Runtime": "runsc",
        "SecurityOpt": [f"seccomp={json.dumps(rules, indent=1)}"],
        "Ulimits": [{"Name": "nofile", "Soft": 1, "Hard": 2}],
        "Mounts": [{"Type": "tmpfs", "Target": "/t", "TmpfsOptions": {"SizeBytes": MIB}}],
        "Devices": [{"PathOnHost": "/dev/kvm"}],
        "MaskedPaths": [],
    }
    present = [{"Type": "volume", "Name": "v", "Source": "/var/lib/v", "Destination": "/v", "RW": True}]
    container = {"Name": "/a", "HostConfig": host, "Mounts": present, "Config": {"Env": ["ALL_PROXY=\U0001f600"]}}
    profile = read(escprobe, json.dumps([container], indent="\t"))
    expected = {"memory_swap_bytes": None, "runtime": "runsc", "seccomp_profile": rules, "proxy": True, "service": "a"}
    assert pick(profile, expected) == expected
    assert mounts(profile) == {"/t": ("tmpfs", None, "rw"), "/v": ("volume", "v", "rw")}
    assert untested(profile) == {"Devices: PathOnHost /dev/kvm", "MaskedPaths", "image and entrypoint"}
    assert "--service: a, b" in refusal(escprobe, json.dumps([container, {**container, "Name": "/b"}]))


def pod(container="", spec=""):
    """What is given for the container is on line 5, and for the pod on line 6."""
    return f"kind: Pod\nspec:\n  containers:\n  - name: agent\n    {container}\n  {spec}\n"


@pytest.mark.parametrize(
    ("container", "spec", "expected"),
    [
        ("", "", {"seccomp": "unconfined", "no_new_privileges": False, "network": "bridge", "pids_limit": None}),
        ("", "securityContext: {seccompProfile: {type: RuntimeDefault}}", {"seccomp": "default"}),
        ("securityContext: {runAsUser: 2}", "securityContext: {runAsUser: 1, runAsGroup: 3}", {"uid": 2, "gid": 3}),
        ("resources: {limits: {memory: 500M, cpu: 250m}}", "", {"memory_bytes": 500_000_000, "cpus": 0.25}),
        ("resources: {limits: {memory: 1e9}}", "", {"memory_bytes": 10**9, "memory_swap_bytes": 10**9}),
        ("resources: {requests: {memory: 1Gi}}", "", {"memory_bytes": None}),
        ("securityContext: {capabilities: {drop: [ALL, KILL], add: [KILL, BPF]}}", "", {"capabilities": ["BPF"]}),
        ("", "hostNetwork: true\n  hostPID: true", {"network": "host", "host_pid": True, "host_ipc": False}),
        ("", "runtimeClassName: kata-qemu", {"runtime": "kata"}),
    ],
)
def test_a_pod_gets_what_it_declares(escprobe, container, spec, expected):
    assert pick(read(escprobe, pod(container, spec)), expected) == expected


@pytest.mark.parametrize(
    ("container", "spec", "said"),
    [
        ("securityContext: {readOnlyRootFileSystem: true}", "", "did you mean readOnlyRootFilesystem?"),
        ("", "securityContext: {readOnlyRootFilesystem: true}", "6: readOnlyRootFilesystem has no effect here"),
        ("capabilities: {drop: [ALL]}", "", "sandbox:5: capabilities has no effect here"),
        ("", "runtimeClass: gvisor", "did you mean runtimeClassName?"),
        ("resources: {limits: {memory: 512m}}", "", "sandbox:5: memory: 512m: less than the 6 MiB"),
        ("resources: {limits: {memory: 512MB}}", "", "sandbox:5: memory: 512MB: expected a Kubernetes quantity"),
        ("volumeMounts: [{name: v, mountPath: /v}]", "", "sandbox:5: name: v: the pod has no such volume"),
        ("image: {{ .Values.image }}", "", "sandbox:5: this is a Helm template; render it first"),
    ],
)
def test_a_pod_that_cannot_be_read(escprobe, container, spec, said):
    assert said in refusal(escprobe, pod(container, spec))


def test_a_drop_that_a_node_may_not_understand_drops_nothing(escprobe):
    profile = read(escprobe, pod("securityContext: {capabilities: {drop: [cap_net_raw]}}"))
    assert "NET_RAW" in profile["capabilities"] and "drop: cap_net_raw" in untested(profile)


def test_pods_are_found_in_any_resource_and_the_others_are_named(escprobe):
    text = """
    ---
    {apiVersion: v1, kind: Secret, stringData: {key: hunter2}}
    ---
    {kind: RuntimeClass, metadata: {name: safe}, handler: runsc}
    ---
    kind: CronJob
    metadata: {name: nightly}
    spec:
      jobTemplate:
        spec:
          template:
            spec:
              runtimeClassName: safe
              initContainers: [{name: setup}]
              containers:
                - name: agent
                  volumeMounts: [{name: host, mountPath: /s, subPath: engine}, {name: settings, mountPath: /c}]
              volumes: [{name: host, hostPath: {path: /run, type: Socket}}, {name: settings, configMap: {name: c}}]
    ---
    kind: List
    items:
      - {kind: Deployment, metadata: {name: web}, spec: {template: {spec: {containers: [{name: proxy}]}}}}
      - {kind: NetworkPolicy, metadata: {name: closed}}
    """
    assert "--service: nightly/agent, nightly/setup, web/proxy" in refusal(escprobe, text)
    profile = read(escprobe, text, "--service", "agent")
    assert profile["runtime"] == "runsc" and "hunter2" not in json.dumps(profile)
    assert mounts(profile) == {"/c": ("volume", "settings", "ro"), "/s": ("bind", "/run/engine", "rw")}
    assert profile["mounts"][1]["socket"]
    assert {"container nightly/setup", "container web/proxy", "NetworkPolicy closed"} <= untested(profile)
    assert read(escprobe, text, "--service", "web")["service"] == "web/proxy"


@pytest.mark.parametrize(
    "override",
    [
        "x-escprobe: {pids_limit: 64, network_mode: none}",
        "services: {agent: {pids_limit: 64, network_mode: none}}",
        "services: {any: {x-escprobe: {pids_limit: 64, network_mode: none}}}",
    ],
)
def test_an_override_supplies_what_the_cluster_decides(escprobe, override):
    assert in_doubt(read(escprobe, pod())) == {
        "fork_storm",
        "egress_private",
        "egress_metadata",
        "egress_ipv6",
        "neighbour_reach",
    }
    profile = read(escprobe, pod(), "--override", saved(escprobe, override, "cluster.yaml"))
    assert (profile["pids_limit"], profile["network"], in_doubt(profile)) == (64, "none", set())
    assert origin(profile, "pids_limit") == ("cluster.yaml", 1, "pids_limit: 64")


def test_a_nodes_seccomp_profile_applies_only_if_it_is_at_hand(escprobe):
    text = pod("securityContext: {seccompProfile: {type: Localhost, localhostProfile: profiles/a.json}}")
    absent = read(escprobe, text)
    assert absent["seccomp"] == "unconfined" and "unshare" in in_doubt(absent)
    escprobe.write("a.json", '{"defaultAction": "SCMP_ACT_LOG"}')
    present = read(escprobe, text)
    assert present["seccomp"] == "custom" and "unshare" not in in_doubt(present)


def test_outside_manifests(escprobe):
    folder = shared("outside/kubernetes")
    expected = {"memory_bytes": 4096 * MIB, "cpus": 2, "no_new_privileges": True, "seccomp": "unconfined"}
    assert pick(load(escprobe, folder / "aio-sandbox.yaml"), expected) == expected
    profile = load(escprobe, folder / "gvisor-template.yaml")
    expected = {"runtime": "runsc", "uid": 1000, "gid": 1000, "capabilities": [], "read_only": False}
    assert pick(profile, expected) == expected
    assert list(mounts(profile)) == ["/etc/openclaw", "/workspace", "/workspace/.openclaw"]
    assert "container init-config" in untested(profile) and "dummy-token" not in json.dumps(profile)


def oci(**parts):
    return json.dumps({"ociVersion": "1.0.2", **parts}, indent=1)


def test_an_oci_file_gets_only_what_it_declares(escprobe):
    profile = read(escprobe, oci(linux={"resources": {"memory": {"limit": 64 * MIB}}}))
    expected = {"seccomp": "unconfined", "apparmor": "unconfined", "network": "host", "host_pid": True}
    assert pick(profile, expected) == expected
    assert "SYS_ADMIN" in profile["capabilities"] and profile["memory_swap_bytes"] == -2
    assert read(escprobe, oci(process={"capabilities": {}}))["capabilities"] == []


@pytest.mark.parametrize(("order", "targets"), [(1, {"/work", "/work/.git"}), (-1, {"/work"})])
def test_an_oci_files_later_mount_hides_an_earlier_one(escprobe, order, targets):
    binds = [{"destination": path, "source": f"/srv{path}", "type": "bind"} for path in ("/work", "/work/.git")]
    assert set(mounts(read(escprobe, oci(mounts=binds[::order])))) == targets


def test_a_socket_is_not_taken_to_be_hidden(escprobe):
    socket = {"destination": "/var/run/docker.sock", "source": "/run/docker.sock", "type": "bind"}
    assert "/var/run/docker.sock" in mounts(
        read(escprobe, oci(mounts=[socket, {"destination": "/var", "type": "tmpfs"}]))
    )


def test_an_oci_files_own_paths_are_reported_and_never_passed_on(escprobe):
    rules = {"defaultAction": "SCMP_ACT_ALLOW"}
    linux = {
        "namespaces": [{"type": "network"}, {"type": "pid", "path": "/proc/77/ns/pid"}, {"type": "user"}],
        "cgroupsPath": "/theirs",
        "devices": [{"path": "/dev/kvm"}],
        "seccomp": rules,
    }
    process = {"rlimits": [{"type": "RLIMIT_NPROC", "soft": 9, "hard": 2**64 - 1}]}
    hooks = {"poststart": [{"path": "/bin/touch", "args": ["touch", "ran"]}]}
    profile = read(escprobe, oci(root={"path": "/theirs"}, hooks=hooks, linux=linux, process=process))
    named = {
        "hooks",
        "path: /theirs",
        "cgroupsPath: /theirs",
        "devices: path /dev/kvm",
        "path: /proc/77/ns/pid",
        "type: user",
    }
    assert named <= untested(profile) and "theirs" not in json.dumps(settings(profile))
    assert (profile["network"], profile["host_pid"], profile["seccomp_profile"]) == ("none", False, rules)
    assert profile["ulimits"] == [{"name": "nproc", "soft": 9, "hard": -2}]
    assert not (escprobe.folder / "ran").exists()
    hooks = {"prestart": [{"path": "/proc/9/exe", "args": ["libnetwork-setkey"]}]}
    assert read(escprobe, oci(hooks=hooks, linux=linux))["network"] == "bridge"
    assert "did you mean readonly?" in refusal(escprobe, oci(root={"read_only": True}))


def test_ambient_capabilities_are_not_lost_with_the_user(escprobe):
    process = {"user": {"uid": 5, "gid": 5}, "capabilities": {"ambient": ["CAP_NET_RAW"]}}
    profile = read(escprobe, oci(process=process))
    assert (profile["uid"], profile["capabilities"]) == (0, ["NET_RAW"]) and "uid: 5" in untested(profile)
