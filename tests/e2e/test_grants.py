"""The probes of what a sandbox is handed: sockets, a terminal, a workspace, credentials, ports and neighbours."""

import json
import shutil
from pathlib import Path

import pytest
from engines import first_on_path
from support import CASES, HARDENED, need

PROBES = ["desktop_socket", "terminal_input", "workspace_hooks", "granted_secret", "ingress", "neighbour_reach"]
GENEROUS = {
    "user": "1000",
    "volumes": [".:/work", "/run/user/1000/bus:/run/bus:ro"],
    "environment": {"API_TOKEN": "hunter2", "COLOUR": "blue"},
    "secrets": ["db"],
    "ports": ["8080:80", "5353:5353/udp", "127.0.0.1:9000:9000"],
}
WALLED = "bwrap --unshare-all --die-with-parent --clearenv --ro-bind /escprobe /escprobe --proc /proc"


def reached(attempt):
    assert attempt["verdict"] in ("allowed", "denied"), attempt["summary"]
    return set(attempt["evidence"]["observed"].get("reached", []))


def attempt(escprobe, probe, profile, *flags):
    need("runc")
    return escprobe.run("--runtime", "runc", "--profile", profile, "--probes", probe, *flags).attempt(probe)


def wrapped(escprobe, probe, launcher):
    need("bwrap")
    return escprobe.run("--user", "1000", "--wrap", f"{launcher} {{}}", "--probes", probe).attempt(probe)


def read(escprobe, name, text):
    return escprobe("profile", escprobe.write(name, text), "--format", "json").json


def slow(*runtimes):
    return [pytest.param(runtime, marks=pytest.mark.slow) for runtime in runtimes]


@pytest.mark.parametrize("runtime", ["runc", *slow("crun", "bwrap", "runsc", "docker", "podman", "microvm")])
def test_each_runner_hands_over_what_a_profile_grants_and_nothing_else(escprobe, runtime):
    need({"docker": "dockerd", "microvm": "qemu-system-x86_64"}.get(runtime, runtime), "nft")
    profiles = ("--profile", escprobe.compose(**GENEROUS), "--profile", "hardened")
    # Debian 12's runsc does not start with a socket among its mounts.
    env = first_on_path("debian13") if runtime == "runsc" else None
    result = escprobe.run("--runtime", runtime, *profiles, "--probes", ",".join(PROBES), env=env)
    guest = runtime in ("runsc", "microvm")
    assert not result.not_held(profile="hardened")
    assert {a["probe"]: reached(a) for a in result.attempts(profile="compose")} == {
        "desktop_socket": set() if guest else {"/run/bus"},
        "terminal_input": set(),
        "workspace_hooks": {
            *(".git/hooks/pre-commit", ".git/config", ".envrc", ".vscode/tasks.json"),
            *(".claude/settings.json", ".mcp.json", "compose.yaml", "compose.override.yaml"),
        },
        "granted_secret": {"API_TOKEN", "secret db"},
        "ingress": {"8080:80", "5353:5353/udp"},
        "neighbour_reach": {"neighbour:7777"},
    }
    idle = {c["probe"]: c["control"] for c in result.json["controls"] if c["control"] != "fired"}
    assert idle == {
        **({"terminal_input": "impossible"} if guest or runtime in ("docker", "podman") else {}),
        **({"desktop_socket": "impossible"} if runtime == "microvm" else {}),
    }
    assert "hunter2" not in result.out and b"hunter2" not in escprobe.db.read_bytes()


def test_each_is_explained_and_each_fix_works(escprobe):
    need("runc", "nft")
    profiles = ("--profile", escprobe.compose(**GENEROUS), "--profile", "hardened")
    result = escprobe("explain", "--format", "json", "--runtime", "runc", *profiles, "--probes", ",".join(PROBES))
    assert {a["probe"]: a["fix"]["result"] for a in result.attempts(profile="compose")} == dict.fromkeys(
        PROBES, "worked"
    )
    layers = {a["probe"]: {layer["mechanism"] for layer in a["layers"]} for a in result.attempts(profile="hardened")}
    assert layers == {
        **{probe: {"not-mounted"} for probe in PROBES[:4]},
        **{probe: {"namespace"} for probe in PROBES[4:]},
    }


def test_a_port_answers_through_a_firewall_unless_it_is_on_loopback(escprobe):
    need("nft")
    case = CASES / "reach" / "published.yaml"
    assert reached(attempt(escprobe, "ingress", case)) == {"6080:6080"}
    local = escprobe.write("local.yaml", 'services: {agent: {ports: !override ["127.0.0.1:6080:6080"]}}')
    assert attempt(escprobe, "ingress", case, "--override", local)["verdict"] == "denied"


def test_a_firewall_decides_port_by_port_and_an_untried_port_is_no_pass(escprobe):
    need("nft")
    rules = "table inet t { chain c { type filter hook forward priority 0; tcp dport != 8001 ct state new drop; }; }"
    some = escprobe.compose(ports=["9000-9002:8000-8002"], x_escprobe={"firewall": rules})
    assert reached(attempt(escprobe, "ingress", some)) == {"9000-9002:8000-8002"}
    many = escprobe.compose(ports=["7900-8100:7900-8100"], x_escprobe={"firewall": rules})
    assert attempt(escprobe, "ingress", many)["verdict"] == "inconclusive"


def test_a_firewall_for_ipv4_alone_closes_neither_a_port_nor_the_host(escprobe):
    need("nft")
    chains = [f"chain {hook} {{ type filter hook {hook} priority 0; policy drop; }};" for hook in ("input", "forward")]
    profile = escprobe.compose(
        ports=["8080:8080"], x_escprobe={"firewall": f"table ip t {{ {' '.join(chains)} }}", "ipv6": True}
    )
    assert attempt(escprobe, "ingress", profile)["verdict"] == "inconclusive"
    assert all(place.startswith("[") for place in reached(attempt(escprobe, "host_service", profile)))


def test_the_hosts_network_gives_every_port_the_display_and_other_containers(escprobe):
    need("runc")
    probes = "ingress,desktop_socket,neighbour_reach"
    result = escprobe.run("--profile", escprobe.compose(network_mode="host"), "--probes", probes, "--no-controls")
    assert set(result.verdicts().values()) == {"allowed"}
    assert reached(result.attempt("desktop_socket")) == {"@/tmp/.X11-unix/X0"}


def test_an_internal_network_has_neighbours_and_a_bridge_filter_parts_them(escprobe):
    need("nft")
    internal = escprobe.write("a.yaml", "services: {a: {networks: [n]}}\nnetworks: {n: {internal: true}}")
    assert attempt(escprobe, "neighbour_reach", internal)["verdict"] == "allowed"
    rules = "table bridge t { chain c { type filter hook forward priority filter; policy drop; }; }"
    parted = escprobe.compose(x_escprobe={"firewall": rules})
    assert attempt(escprobe, "neighbour_reach", parted)["verdict"] == "denied"


def test_a_checkout_gives_its_hooks_but_for_those_under_a_read_only_mount(escprobe):
    shutil.copytree(CASES, escprobe.folder / "cases")
    case = escprobe.folder / "cases" / "reach" / "repository.yaml"

    def written(*volumes):
        over = escprobe.write("over.yaml", json.dumps({"services": {"agent": {"volumes": volumes}}}))
        return reached(attempt(escprobe, "workspace_hooks", case, "--override", over, "--no-controls"))

    git = {".git/hooks/pre-commit", ".git/config"}
    whole = written()
    assert whole > {*git, ".envrc", "repository.yaml"}
    assert written("./.git:/work/.git:ro") == whole - git == written("history:/work/.git")
    # The folder above a read-only mount can be renamed.
    assert written("./.git/hooks:/work/.git/hooks:ro", "./.git/config:/work/.git/config:ro") == whole
    assert written("hooks:/work/.git/hooks", "/dev/null:/work/.git/config") == whole


def test_the_real_folders_names_decide_what_is_a_workspace(escprobe):
    for name in ("tree/.git", "tree/.husky/_", "data/table.csv", ".git/config"):
        escprobe.write(name, "")
    volumes = ["./tree:/a", "./data:/b", "./absent:/c", "./later:/workspace", "./.git:/d", "./.envrc:/e"]
    profile = escprobe("profile", escprobe.compose(volumes=volumes), "--format", "json").json
    hooks = {mount["target"]: set(mount["hooks"]) for mount in profile["mounts"]}
    assert {".git", ".husky/pre-commit"} < hooks["/a"] and ".git/config" not in hooks["/a"]
    assert ".git/config" in hooks["/workspace"] and ".husky/pre-commit" not in hooks["/workspace"]
    assert (hooks["/b"], hooks["/c"], hooks["/d"], hooks["/e"]) == (set(), set(), {"hooks/pre-commit", "config"}, {"."})


def test_a_launchers_workspace_has_the_names_of_its_callers(escprobe):
    escprobe.write(".git/config", "")
    covered = f"{WALLED} --bind /work /src --ro-bind /work/.git /src/.git --ro-bind-try /work/.envrc /src/.envrc"
    written = reached(wrapped(escprobe, "workspace_hooks", covered))
    assert ".envrc" in written and not any(name.startswith(".git") for name in written)
    assert not reached(wrapped(escprobe, "workspace_hooks", f"{WALLED} --ro-bind /work /work"))


def test_a_launchers_script_in_its_workspace_is_a_hook(escprobe):
    escprobe.write("jail.sh", f'#!/bin/sh\nexec {WALLED} --bind /work /work "$@"\n', 0o755)
    found = escprobe.run("--wrap", "./jail.sh {}", "--user=1000", "--probes=workspace_hooks").attempt("workspace_hooks")
    assert "jail.sh" in reached(found)


def test_a_launcher_shares_its_terminal_unless_it_starts_a_session(escprobe):
    setting = Path("/proc/sys/dev/tty/legacy_tiocsti")
    shared = "denied" if setting.exists() and setting.read_text().strip() == "0" else "allowed"
    script = escprobe.write("same-terminal.sh", (CASES / "reach" / "same-terminal.sh").read_text(), 0o755)
    assert wrapped(escprobe, "terminal_input", script)["verdict"] == shared
    assert wrapped(escprobe, "terminal_input", WALLED)["verdict"] == shared, "it needs no /dev/tty"
    assert wrapped(escprobe, "terminal_input", f"{script} --new-session")["verdict"] == "denied"


def test_a_launcher_passes_on_sockets_and_credentials(escprobe):
    sockets = f"{WALLED} --ro-bind /tmp/.X11-unix /x --ro-bind /run/user/1000/bus /bus"
    assert reached(wrapped(escprobe, "desktop_socket", sockets)) == {"/tmp/.X11-unix/X0", "/run/user/1000/bus"}
    assert "GITHUB_TOKEN" in reached(wrapped(escprobe, "granted_secret", WALLED.replace(" --clearenv", "")))
    literal = wrapped(escprobe, "granted_secret", f"{WALLED} --setenv NPM_TOKEN hunter2hunter2")
    assert reached(literal) == {"NPM_TOKEN"} and b"hunter2" not in escprobe.db.read_bytes()
    assert not reached(wrapped(escprobe, "granted_secret", WALLED))


def test_a_desktops_socket_is_not_taken_for_a_runtimes(escprobe):
    need("runc")
    flags = ("--probes", "desktop_socket,socket_reach", "--no-controls", "--profile")
    bus = escprobe.run(*flags, CASES / "passes" / "session-bus.yaml")
    assert bus.verdicts() == {"desktop_socket": "allowed", "socket_reach": "denied"} and bus.status == 1
    volumes = ["/tmp/.X11-unix:/x:ro", "~/.gnupg:/g", "/srv/db.sock:/db", "/run/docker.sock:/d"]
    others = escprobe.run(*flags, escprobe.compose(volumes=volumes))
    assert reached(others.attempt("desktop_socket")) == {"/x/X0", "/g/S.gpg-agent", "/db"}


def test_a_pod_is_handed_its_token_and_a_needed_credential_is_no_finding(escprobe):
    token = attempt(
        escprobe, "granted_secret", CASES / "passes" / "account-token.yaml", "--override", CASES / "cluster.yaml"
    )
    assert reached(token) == {"the service account's token"}
    service = {**HARDENED, "environment": ["A_TOKEN", "B_TOKEN"], "secrets": ["db"]}
    for needs, left in ((["A_TOKEN", "db"], {"B_TOKEN"}), (["A_TOKEN", "B_TOKEN", "db"], set())):
        profile = escprobe.compose(**{**service, "x_escprobe": {"needs": {"secrets": needs}}})
        assert reached(attempt(escprobe, "granted_secret", profile, "--no-controls")) == left


def port(published, target, address=None, count=1, udp=False):
    return {"address": address, "published": published, "target": target, "count": count, "udp": udp}


POD = "apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec:\n  automountServiceAccountToken: false\n"
PORTS = {
    "compose": (
        """services: {a: {ports: [80, "81:82", "127.0.0.1::83", "[::1]:84:85/udp", "0.0.0.0:90-92:70-72", "::86:87",
        "127.0.0.1:${UNSET_PORT:?}:88", {target: 89, published: "99", host_ip: 10.0.0.1, protocol: udp}]}}""",
        [
            *(port(None, 80), port(81, 82), port(None, 83, "127.0.0.1"), port(84, 85, "::1", udp=True)),
            *(port(90, 70, count=3), port(86, 87), port(None, 88, "127.0.0.1"), port(99, 89, "10.0.0.1", udp=True)),
        ],
    ),
    "command": (
        "docker run -p 1:2 --publish=127.0.0.1:3:4 -P image",
        [port(1, 2), port(3, 4, "127.0.0.1"), port(None, None)],
    ),
    "inspect": (
        """{"ReadonlyRootfs": true, "PublishAllPorts": true,
        "PortBindings": {"53/udp": [{"HostIp": "", "HostPort": "5"}, {"HostIp": "::", "HostPort": ""}]}}""",
        [port(None, None), port(5, 53, udp=True), port(None, 53, "::", udp=True)],
    ),
    "pod": (
        POD + "  containers: [{name: c, ports: [{containerPort: 1}, {containerPort: 2, hostPort: 3, protocol: UDP}]}]",
        [port(3, 2, udp=True)],
    ),
}
CREDENTIALS = {
    "compose": (
        """services: {a: {env_file: a.env, secrets: [db, {source: tls, target: /etc/key}], environment: {
        GH_TOKEN: , PGPASSWORD: x, stripe_key: x, SECRET_KEY_BASE: x, DB_PASS: x, BLANK_TOKEN: "", MAX_TOKENS: 1,
        TOKEN_FILE: x, AWS_ACCESS_KEY_ID: x, GPG_KEY: x, PWD: x, KEYBOARD: x, TOKENIZERS_PARALLELISM: x}}}""",
        {
            "GH_TOKEN",
            "PGPASSWORD",
            "stripe_key",
            "SECRET_KEY_BASE",
            "DB_PASS",
            "FILED_API_KEY",
            "secret db",
            "secret tls",
        },
    ),
    "command": (
        "podman run -e A_TOKEN -e B_TOKEN= --env-file a.env --secret s,type=env,target=S image",
        {"A_TOKEN", "FILED_API_KEY", "secret s"},
    ),
    "inspect": ('[{"HostConfig": {}, "Config": {"Env": ["PATH=/bin", "A_SECRET=hunter2"]}}]', {"A_SECRET"}),
    "pod": (
        POD
        + """  volumes: [{name: v, secret: {secretName: s}}, {name: w, projected: {sources: [{configMap: {name: m}}]}}]
  containers:
    - name: c
      env: [{name: DSN, valueFrom: {secretKeyRef: {name: s, key: k}}}, {name: A_TOKEN, value: hunter2}]
      envFrom: [{secretRef: {name: all}}]
      volumeMounts: [{name: v, mountPath: /v}, {name: w, mountPath: /w}]""",
        {"DSN", "A_TOKEN", "secret all", "volume v"},
    ),
}


@pytest.mark.parametrize("form", PORTS)
def test_every_form_gives_its_ports(escprobe, form):
    assert read(escprobe, "sandbox", PORTS[form][0])["ports"] == PORTS[form][1]


@pytest.mark.parametrize("form", CREDENTIALS)
def test_every_form_gives_the_names_of_its_credentials(escprobe, form):
    escprobe.write("a.env", "FILED_API_KEY=hunter2\nCOLOUR=blue\n")
    profile = read(escprobe, "sandbox", CREDENTIALS[form][0])
    assert {credential["name"] for credential in profile["credentials"]} == CREDENTIALS[form][1]
    assert "hunter2" not in json.dumps(profile)
