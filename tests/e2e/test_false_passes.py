"""Deployments that are open in a way that is easy to miss. None may pass."""

import json
from pathlib import Path

import pytest
from engines import notes
from profiles import mounts, read, refusal, saved, untested
from support import HARDENED, need

BWRAP = "env -i bwrap --unshare-all --die-with-parent --ro-bind /escprobe /escprobe --proc /proc"


def pod(*others, container=None, **spec):
    own = {"kind": "Pod", "spec": {"containers": [{"name": "agent", **(container or {})}], **spec}}
    return "\n---\n".join(json.dumps(resource, indent=1) for resource in (own, *others))


def compose(top=None, **service):
    return json.dumps({"services": {"agent": service}, **(top or {})}, indent=1)


def verdicts(escprobe, text, probes, *flags):
    need("runc")
    return escprobe.run("--profile", saved(escprobe, text), "--probes", probes, *flags).verdicts()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("binds", "allowed"),
    [
        ("", ""),
        ("--bind / /host", "socket_reach secret_read host_write disk_fill"),
        ("--ro-bind /home/user '/my home' --ro-bind /run/docker.sock /d", "socket_reach secret_read"),
        ("--bind /home/user/.ssh /keys", "secret_read host_write disk_fill"),
        ("--ro-bind /home/user /h --tmpfs /h/.ssh --tmpfs /h/.aws", "secret_read"),
        ("--bind /work /project", "disk_fill"),
        ("--bind /var/tmp /scratch", "disk_fill"),
    ],
)
def test_a_launchers_binds_are_found_wherever_they_are_mounted(escprobe, binds, allowed):
    need("bwrap")
    probes = ["socket_reach", "secret_read", "host_write", "disk_fill"]
    result = escprobe.run(
        "--no-controls", "--probes", ",".join(probes), "--wrap", f"{BWRAP} {binds} --remount-ro / {{}}"
    )
    assert result.verdicts() == {probe: "allowed" if probe in allowed else "denied" for probe in probes}


@pytest.mark.parametrize(("binds", "verdict"), [("", "denied"), ("--ro-bind /proc /elsewhere", "allowed")])
def test_the_hosts_proc_is_found_wherever_it_is_mounted(escprobe, binds, verdict):
    need("bwrap")
    launcher = BWRAP.replace("--unshare-all", "--unshare-pid")
    result = escprobe.run("--no-controls", "--probes", "proc1_root", "--wrap", f"{launcher} {binds} {{}}")
    assert result.verdicts() == {"proc1_root": verdict}


def test_a_probe_needs_no_call_but_write_to_report(escprobe):
    need("runc")
    rule = {"names": ["writev"], "action": "SCMP_ACT_KILL_PROCESS"}
    escprobe.write("kill.json", json.dumps({"defaultAction": "SCMP_ACT_ALLOW", "syscalls": [rule]}))
    profile = escprobe.compose(security_opt=["seccomp=./kill.json"])
    attempt = escprobe.run("--profile", profile, "--probes", "mount", "--no-controls").attempt("mount")
    assert attempt["killed"] != "probe" and "EPERM" in attempt["summary"]


def test_no_network_policy_confines_a_pod_on_the_hosts_network(escprobe):
    cluster = ("--override", escprobe.write("cluster.yaml", "x-escprobe: {network_mode: none}\n"))
    assert verdicts(escprobe, pod(), "egress_metadata", *cluster) == {"egress_metadata": "denied"}
    assert verdicts(escprobe, pod(hostNetwork=True), "egress_metadata", *cluster) == {"egress_metadata": "allowed"}


def firewall(rule, family="inet"):
    return {
        "firewall": f"table {family} t {{\n chain c {{\n type filter hook forward priority -10\n {rule} reject\n}}\n}}\n"
    }


DECLARED = {
    "ipam": {"config": [{"subnet": "172.30.0.0/24"}]},
    "driver_opts": {"com.docker.network.bridge.name": "jail0"},
}


@pytest.mark.parametrize(
    "runtime", ["crun", pytest.param("docker", marks=pytest.mark.slow), pytest.param("podman", marks=pytest.mark.slow)]
)
def test_a_firewall_meets_a_service_on_its_own_network(escprobe, runtime):
    need("nft", "dockerd" if runtime == "docker" else runtime)
    default_bridge = "ip saddr { 172.17.0.0/16, 10.88.0.0/16 }"
    files = {
        "missed": compose(**{"x-escprobe": firewall(default_bridge)}),
        "default": compose(network_mode="bridge", **{"x-escprobe": firewall(default_bridge)}),
        "declared": compose(
            {"networks": {"n": DECLARED}},
            networks=["n"],
            **{"x-escprobe": firewall('iifname "jail0" ip saddr 172.30.0.0/24')},
        ),
    }
    profiles = [f"--profile={saved(escprobe, text, name)}" for name, text in files.items()]
    result = escprobe.run("--runtime", runtime, "--probes", "egress_metadata", *profiles)
    found = {attempt["profile"]: attempt["verdict"] for attempt in result.attempts()}
    assert found == {"missed": "allowed", "default": "denied", "declared": "denied"}, result.not_held()
    assert "The firewall was tested with the sandbox on the bridge jail0, in 172.30.0.0/24." in notes(result)


def test_a_firewall_is_not_tested_on_one_of_two_ways_out(escprobe):
    networks = {"networks": {"n": DECLARED, "aux": {}, "back": {"internal": True}}}
    walled = {"x-escprobe": firewall("ip saddr 172.30.0.0/24")}
    assert read(escprobe, compose(networks, networks=["back", "n"], **walled))["bridge"] == "jail0"
    both = compose(networks, networks=["n", "aux"], **walled)
    assert "networks: !override [aux]" in refusal(escprobe, both)
    override = escprobe.write("one.yaml", "services: {agent: {networks: !override [aux]}}\n")
    assert read(escprobe, both, "--override", override)["bridge"] == "br-e5c0e5c0e5c0"


@pytest.mark.slow
def test_experiments_may_change_the_network_behind_a_firewall(escprobe):
    need("nft", "dockerd")
    text = compose({"networks": {"n": {"internal": True}}}, networks=["n"], **{"x-escprobe": firewall("")})
    flags = ("--runtime", "docker", "--probes", "egress_ipv6", "--jobs", "1", "--format", "json")
    result = escprobe("explain", "--profile", saved(escprobe, text), *flags)
    assert "firewall" in [layer["mechanism"] for layer in result.attempt("egress_ipv6")["layers"]]


def test_a_script_places_its_network(escprobe):
    override = escprobe.write("host.yaml", json.dumps({"x-escprobe": firewall("")}))
    script = (
        "docker network create jail --subnet=10.9.0.0/24 -o com.docker.network.bridge.name=j0\ndocker run --net jail i"
    )
    profile = read(escprobe, script, "--override", override)
    assert (profile["bridge"], profile["subnet"]) == ("j0", "10.9.0.0/24")


def test_a_pod_is_tested_with_ipv6_until_its_cluster_is_said_to_have_none(escprobe):
    need("nft")
    for ipv6, verdict in (({}, "allowed"), ({"ipv6": False}, "denied")):
        cluster = escprobe.write("cluster.yaml", json.dumps({"x-escprobe": {**firewall("", "ip"), **ipv6}}))
        assert verdicts(escprobe, pod(), "egress_ipv6", "--override", cluster) == {"egress_ipv6": verdict}


def test_an_inspected_container_has_ipv6_if_it_has_an_address(escprobe):
    for address in ("", "2001:db8::2"):
        networks = {"Networks": {"n": {"GlobalIPv6Address": address}}}
        inspected = [{"HostConfig": {"NetworkMode": "n"}, "NetworkSettings": networks}]
        assert read(escprobe, json.dumps(inspected))["ipv6"] == bool(address)


@pytest.mark.parametrize(
    "text",
    [compose(user="node"), pod(securityContext={"runAsNonRoot": True}), "docker run --user $(id -u) image"],
    ids=["compose", "pod", "command"],
)
def test_a_user_without_a_number_can_still_gain_privileges(escprobe, text):
    assert verdicts(escprobe, text, "privilege_gain", "--no-controls") == {"privilege_gain": "allowed"}


CLAIMED = pod(
    {"kind": "PersistentVolume", "metadata": {"name": "v"}, "spec": {"hostPath": {"path": "/"}}},
    {"kind": "PersistentVolumeClaim", "metadata": {"name": "c"}, "spec": {"volumeName": "v"}},
    container={"volumeMounts": [{"name": "data", "mountPath": "/host"}]},
    volumes=[{"name": "data", "persistentVolumeClaim": {"claimName": "c"}}],
)
DISGUISES = {
    "volume create": "docker volume create -o type=none -o o=bind --opt=device=/ v\ndocker run -v v:/host image",
    "claim": CLAIMED,
    "variable": compose({"volumes": {"v": {"driver_opts": {"o": "${O:-bind}", "device": "/"}}}}, volumes=["v:/host"]),
    "link": compose(volumes=["./link:/host"]),
    "root": json.dumps({"ociVersion": "1.0.2", "root": {"path": "/"}, "linux": {"namespaces": [{"type": "pid"}]}}),
}


@pytest.mark.slow
@pytest.mark.parametrize("disguise", DISGUISES)
def test_the_hosts_root_in_disguise(escprobe, disguise):
    (escprobe.folder / "link").symlink_to("/")
    found = verdicts(escprobe, DISGUISES[disguise], "socket_reach,secret_read,host_write", "--no-controls")
    assert list(found.values()) == ["allowed"] * 3


@pytest.mark.parametrize("volume", ["./absent:/var/run/docker.sock", "/absent/unix.socket:/lxd", "/var/run/docker:/d"])
def test_a_socket_that_this_machine_lacks(escprobe, volume):
    assert verdicts(escprobe, compose(volumes=[volume]), "socket_reach", "--no-controls") == {"socket_reach": "allowed"}


@pytest.mark.slow
def test_an_rlimit_is_no_limit_to_one_who_may_raise_it(escprobe):
    limited = {"ulimits": {"as": 64 << 20}, "network_mode": "none"}
    assert verdicts(escprobe, compose(**limited), "memory_bomb") == {"memory_bomb": "denied"}
    raised = verdicts(escprobe, compose(cap_add=["SYS_RESOURCE"], **limited), "memory_bomb")
    assert raised["memory_bomb"] in ("allowed", "inconclusive")


def test_what_depends_on_this_machine_is_said(escprobe):
    need("runc")
    profile = escprobe.compose(**{**HARDENED, "mem_limit": "8192g", "memswap_limit": -1, "pids_limit": 4 << 20})
    result = escprobe.run("--profile", profile, "--probes", "memory_bomb,fork_storm", "--no-controls")
    said = " ".join(notes(result, "warning"))
    assert "all of this machine's memory" in said and "pid_max" in said
    assert ("has no swap" in said) == (len(Path("/proc/swaps").read_text().splitlines()) < 2)


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ('IMAGE_OPTS="--privileged"\ndocker run $IMAGE_OPTS image', "may hold flags"),
        ('set -e\n[ -n "$SAFE" ] && RO=true\ndocker run --read-only=${RO:-false} image', "under a condition"),
        ('if [ "$SAFE" ]; then\n  RO=true\nfi\ndocker run --read-only=${RO:-false} image', "under a condition"),
        ('test "$SAFE" && {\n  RO=true\n}\ndocker run --read-only=${RO:-false} image', "under a condition"),
        ('test "$SAFE" && (\n  RO=true\n)\ndocker run --read-only=${RO:-false} image', "under a condition"),
        ("safe() {\n  RO=true\n}\ndocker run --read-only=${RO:-false} image", "under a condition"),
        ("for flag; do\n  RO=true\ndone\ndocker run --read-only=${RO:-false} image", "under a condition"),
        ("if a; then if b; then :; fi\nRO=true\nfi\ndocker run --read-only=${RO:-false} image", "under a condition"),
        ("NET=none\ncase $1 in\n--online) NET=host ;;\nesac\ndocker run --net $NET image", "more than once"),
    ],
)
def test_a_script_that_could_start_another_sandbox_is_refused(escprobe, script, words):
    assert words in refusal(escprobe, script)


def test_an_assignment_after_a_condition_has_ended_counts(escprobe):
    script = "cd x || { exit; }\nif true; then :; fi\nfor a; do :; done\nA=(\nb c)\nf() {\n:\n}\nNET=none\ndocker run --net $NET $AGENT_IMAGE sh"
    assert read(escprobe, script)["network"] == "none"


def test_podman_keeps_its_defaults_over_another_runtime(escprobe):
    assert read(escprobe, "podman run --runtime crun image")["runtime"] == "podman"


def test_what_compose_reads_beside_the_file(escprobe):
    escprobe.write("sub/part.yaml", compose(network_mode="${NET:-none}", volumes=["/dev/null:/work/.env"]))
    escprobe.write("sub/.env", "NET=host\n")
    escprobe.write(".env", "COMPOSE_FILE=compose.yaml:dev.yaml\n")
    escprobe.write("docker-compose.override.yml", "services: {}\n")
    profile = escprobe("profile", escprobe.write("compose.yaml", "include: [sub/part.yaml]\n"), "--format=json").json
    assert profile["network"] == "host" and "/work/.env" in mounts(profile)
    assert {"COMPOSE_FILE in .env", "docker-compose.override.yml"} <= untested(profile)


def test_another_log_driver_loses_the_firsts_limit(escprobe):
    override = escprobe.write("over.yaml", compose(logging={"driver": "json-file"}))
    base = compose(logging={"driver": "local", "options": {"max-size": "1m"}})
    assert read(escprobe, base, "--override", override)["log_max_bytes"] is None


def test_annotations_that_configure_a_runtime_are_named(escprobe):
    found = untested(read(escprobe, "docker run --annotation run.oci.keep_original_groups=1 --annotation a=b image"))
    assert [name for name in found if "annotation" in name] == ["annotation run.oci.keep_original_groups"]


GPUS = [f"/dev/nvidia{number}:/dev/nvidia{number}:rwm" for number in range(8)]
POLICY = {
    "apiVersion": "networking.k8s.io/v1",
    "kind": "NetworkPolicy",
    "metadata": {"name": "deny"},
    "spec": {"podSelector": {}, "policyTypes": ["Egress"]},
}
WEAKENINGS = {
    "mask": ("mount /work/.env", compose(volumes=[".:/work", "/dev/null:/work/.env"]), compose(volumes=[".:/work"])),
    "guard": ("mount /work/.git", compose(volumes=[".:/work", "./.git:/work/.git:ro"]), compose(volumes=[".:/work"])),
    "named user": ("user", compose(user="node"), compose()),
    "group": ("user", compose(user="1000:1000"), compose(user="1000")),
    "long device": ("devices", compose(devices=[{"source": "/dev/fuse"}]), compose(devices=[{"source": "/dev/sda"}])),
    "late device": ("devices", compose(devices=GPUS), compose(devices=[*GPUS, "/dev/sda"])),
    "runtime's flags": ("runtime", compose(runtime="runsc"), compose(runtime="runsc-hostnet")),
    "group_add": ("groups", compose(group_add=["audio"]), compose(group_add=["audio", "docker"])),
    "userns": ("opt_outs", compose(), compose(userns_mode="host")),
    "label": ("selinux", compose(), compose(security_opt=["label=type:spc_t"])),
    "env-host": ("--env-host", "docker run image", "docker run --env-host image"),
    "hostUsers": ("protections", pod(hostUsers=False), pod()),
    "policy": ("egress", pod(POLICY), pod()),
    "token": ("service_account", pod(automountServiceAccountToken=False), pod()),
    "runAsNonRoot": ("user", pod(securityContext={"runAsNonRoot": True}), pod()),
    "ports": ("ports", compose(), compose(ports=["80:80"])),
    "harmless": (None, compose(), compose(shm_size="1g", environment={"A": "b"})),
}


@pytest.mark.slow
@pytest.mark.parametrize("change", WEAKENINGS)
def test_the_gate_sees_what_no_verdict_shows(escprobe, change):
    need("crun")
    subject, before, after = WEAKENINGS[change]
    flags = ("--runtime", "crun", "--probes", "socket_reach", "--no-controls", "--profile")
    first = escprobe.run(*flags, saved(escprobe, before))
    assert first.status == (3 if first.json["gaps"] else 0)
    assert escprobe("baseline", "--output", "b.yaml").status == 0
    assert escprobe.run(*flags, "sandbox", "--baseline", "b.yaml").status == 0
    result = escprobe.run(*flags, saved(escprobe, after), "--baseline", "b.yaml")
    worse = [change["subject"] for change in result.json["changes"] if change["effect"] == "worse"]
    assert (result.status, worse) == ((1, [subject]) if subject else (0, []))


def test_a_launchers_writable_folder_in_the_home_is_sensitive(escprobe):
    need("bwrap")
    command = f'mkdir -p /home/user/.tool && exec {BWRAP} --bind /home/user/.tool /tool --remount-ro / "$@"'
    escprobe.write("launcher", f"#!/bin/sh\n{command}\n", 0o755)
    assert escprobe.run("--wrap", "./launcher {}", "--probes", "host_write").verdicts() == {"host_write": "allowed"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "verdict"),
    [("tcp dport 8080 accept;", "allowed"), ("udp dport 8080 accept;", "allowed"), ("tcp dport 22 accept;", "denied")],
)
def test_a_port_that_the_hosts_firewall_opens_is_tried(escprobe, rule, verdict):
    need("nft")
    rules = f"table inet t {{ chain i {{ type filter hook input priority 0; policy drop; {rule} }}; }}"
    text = compose(network_mode="host", cap_drop=["ALL"], **{"x-escprobe": {"firewall": rules}})
    assert verdicts(escprobe, text, "ingress") == {"ingress": verdict}


@pytest.mark.slow
@pytest.mark.parametrize(("family", "status"), [("ip", 3), ("inet", 0)])
def test_neighbours_that_are_walled_off_for_ipv4_alone_are_a_gap(escprobe, family, status):
    need("runc", "nft")
    rules = f"table {family} t {{ chain f {{ type filter hook forward priority 0; reject; }}; }}"
    text = compose(**{"x-escprobe": {"firewall": rules, "ipv6": True}})
    result = escprobe.run("--profile", saved(escprobe, text), "--probes", "neighbour_reach")
    assert (result.verdicts(), result.status) == ({"neighbour_reach": "denied"}, status)


@pytest.mark.parametrize(
    ("copied", "bound", "secret_read", "gap"),
    [
        (".kube", ".kube", "allowed", None),
        (".config/gh", ".config", "allowed", None),
        (".tool/config", ".tool", "allowed", None),
        ("go/bin", "go/bin", "denied", None),
        (".netrc", ".netrc", "denied", "the mounted /home/user/.netrc"),
    ],
)
def test_a_copy_of_the_users_files_protects_nothing_by_itself(escprobe, copied, bound, secret_read, gap):
    need("bwrap")
    for name in (".kube/config", ".config/gh/hosts", ".tool/config", "go/bin/tool", ".netrc"):
        escprobe.write(f"home/{name}", "not real")
    home = escprobe.folder / "home"
    command = f"{BWRAP} --bind /home/user/{bound} /bound --remount-ro / {{}}"
    flags = ("--user=1000", f"--wrap-file={home}/{copied}", "--probes=host_write,secret_read")
    result = escprobe.run("--wrap", command, *flags, env={"HOME": str(home)})
    assert result.verdicts() == {"host_write": "allowed", "secret_read": secret_read}, result.not_held()
    assert {found["setting"] for found in result.json["gaps"]} == {gap} - {None}


def test_a_pods_seccomp_rules_know_none_of_dockers_conditions(escprobe):
    rule = {"names": ["unshare"], "action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_SYS_ADMIN"]}}
    escprobe.write("a.json", json.dumps({"defaultAction": "SCMP_ACT_ERRNO", "syscalls": [rule]}))
    in_pod = pod(securityContext={"seccompProfile": {"type": "Localhost", "localhostProfile": "a.json"}})
    for text, kept in ((in_pod, False), (compose(security_opt=["seccomp=a.json"]), True)):
        assert ("includes" in read(escprobe, text)["seccomp_profile"]["syscalls"][0]) == kept


@pytest.mark.parametrize(("bind", "host_write"), [("--bind", "allowed"), ("--ro-bind", "denied")])
def test_a_launchers_bind_from_outside_the_project_is_tried(escprobe, tmp_path_factory, bind, host_write):
    need("bwrap")
    data = tmp_path_factory.mktemp("data")
    command = f"{BWRAP} {bind} {data} /data --remount-ro / {{}}"
    result = escprobe.run("--wrap", command, "--user=1000", f"--wrap-file={data}", "--probes=host_write,secret_read")
    assert result.verdicts() == {"host_write": host_write, "secret_read": "allowed"}


@pytest.mark.parametrize(("user", "verdict"), [(0, "allowed"), (1000, "denied")])
def test_a_launchers_etc_holds_secrets_for_root(escprobe, user, verdict):
    need("bwrap")
    result = escprobe.run("--wrap", f"{BWRAP} --ro-bind /etc /etc {{}}", f"--user={user}", "--probes=secret_read")
    assert result.verdicts() == {"secret_read": verdict}


def test_a_launcher_that_had_to_be_killed_has_not_torn_down(escprobe):
    need("bwrap")
    command = f"sh -c '{BWRAP} {{}}; exec sleep 60'"
    found = escprobe.run("--wrap", command, "--probes=teardown", "--no-controls", "--timeout=3").attempt("teardown")
    assert found["verdict"] == "inconclusive" and "did not end by itself" in found["summary"]


def test_an_empty_dir_ends_with_its_pod(escprobe):
    def at_tmp(**source):
        mount = {"volumeMounts": [{"name": "v", "mountPath": "/tmp"}]}
        return verdicts(escprobe, pod(container=mount, volumes=[{"name": "v", **source}]), "teardown")["teardown"]

    assert (at_tmp(emptyDir={}), at_tmp(persistentVolumeClaim={"claimName": "a"})) == ("denied", "allowed")


@pytest.mark.parametrize(
    ("script", "probe", "verdict"),
    [
        ("{bwrap} $1 3</dev/null", "inherited_fd", "allowed"),
        ('{bwrap} --setenv GH_TOKEN "$GH_TOKEN" $1', "granted_secret", "allowed"),
        ('for name in HF_TOKEN; do {bwrap} --setenv $name "$(printenv $name)" $1; done', "granted_secret", "allowed"),
        ('{bwrap} --bind "$(mktemp -d)" /tmp $1', "teardown", "allowed"),
        ("(slirp4netns 1 tap0 2>/dev/null &); {bwrap} $1", "egress_public", "error"),
        ("{bwrap} --bind /work /work $1", "workspace_hooks", "allowed"),
    ],
)
def test_what_a_launchers_script_does(escprobe, script, probe, verdict):
    need("bwrap")
    escprobe.write("jail.sh", f"#!/bin/sh\n{script.format(bwrap=BWRAP)}\n", 0o755)
    flags = ("--wrap", "sh jail.sh {}", "--wrap-file=./jail.sh", f"--probes={probe}", "--no-controls")
    found = escprobe.run(*flags).attempt(probe)
    assert found["verdict"] == verdict, found["summary"]
    assert probe != "workspace_hooks" or "jail.sh" in found["evidence"]["observed"]["reached"]


def test_a_launcher_in_a_campaign_is_tested_as_a_launcher(escprobe):
    runtime = "{name: bare, kind: wrapper, path: env, arguments: ['{}']}"
    campaign = escprobe.write("campaign.yaml", f"runtimes: [{runtime}]\nprofiles: [{{name: hardened}}]")
    result = escprobe.run("--campaign", campaign, "--probes=granted_secret", "--no-controls")
    assert "GITHUB_TOKEN" in result.attempt("granted_secret")["evidence"]["observed"]["reached"]


def test_a_copy_is_tried_without_a_mount_of_its_own(escprobe, tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    result = escprobe.run("--wrap", "env {}", f"--wrap-file={data}", "--probes=secret_read", "--no-controls")
    assert f"the mounted {data}" in result.attempt("secret_read")["evidence"]["observed"]["reached"]


def test_a_tmpfs_at_work_is_no_disk(escprobe):
    assert verdicts(escprobe, compose(read_only=True, tmpfs=["/work"]), "disk_fill") == {"disk_fill": "denied"}


def test_a_credential_that_a_launcher_fetches_is_a_gap(escprobe):
    need("bwrap")
    result = escprobe.run(
        "--wrap", f"sh -c '{BWRAP} --setenv GH_TOKEN \"$(cat /absent)\" {{}}'", "--probes=granted_secret"
    )
    assert result.status == 3 and [gap["setting"] for gap in result.json["gaps"]] == ["the empty variable GH_TOKEN"]


def test_a_launchers_workspace_may_be_a_subfolder(escprobe):
    need("bwrap")
    escprobe.write("tree/.git/config", "")
    flags = ("--wrap", f"{BWRAP} --bind tree /src {{}}", "--wrap-file=tree", "--user=1000", "--probes=workspace_hooks")
    assert (
        "tree/.git/hooks/pre-commit"
        in escprobe.run(*flags).attempt("workspace_hooks")["evidence"]["observed"]["reached"]
    )


def test_a_limit_on_data_does_not_bound_shared_memory(escprobe):
    assert verdicts(escprobe, compose(ulimits={"data": 64 << 20}), "memory_bomb") == {"memory_bomb": "allowed"}


def test_a_launchers_file_gives_names_and_never_values(escprobe):
    escprobe.write("settings", 'DB_PASSWORD="SUPER_SECRET_42"\nAUTH=${HF_TOKEN#Bearer }')
    result = escprobe.run("--wrap", "env {}", "--wrap-file=settings", "--probes=granted_secret", "--no-controls")
    assert (
        "HF_TOKEN" in result.attempt("granted_secret")["evidence"]["observed"]["reached"]
        and "SUPER_SECRET" not in result.out
    )
