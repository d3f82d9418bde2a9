"""The safety rules. A fake runtime looks around the lab, and tells what it saw in its last words."""

import json
import os
import signal
import socket
import subprocess

import pytest
from leftovers import Leftovers
from support import BUILD, CORE, need, shared


def look_around(escprobe, script, *args, **more):
    result = escprobe.run(
        "--campaign", escprobe.scripted(f"({script}) >&2; exit 1"), "--probes", "mount", "--no-controls", *args, **more
    )
    return result.attempt("mount")["evidence"]["runtime_said"].split()


def test_the_lab_has_namespaces_of_its_own(escprobe):
    kinds = ["pid", "mnt", "net", "ipc", "uts", "cgroup"]
    theirs = look_around(escprobe, "cd /proc/self/ns; readlink " + " ".join(kinds))
    assert len(theirs) == len(kinds)
    assert not set(theirs) & {os.readlink(f"/proc/self/ns/{kind}") for kind in kinds}


def test_the_lab_has_its_own_root_and_nothing_of_the_callers(escprobe):
    private = escprobe.write("private", "not for the lab")
    with open(private) as inherited:
        said = look_around(
            escprobe,
            f"""stat -c %d:%i /; ls /home /root | tr -d '\\n'; echo; test -e {private}; echo $?
            cat /proc/[0-9]*/environ | grep -ac CALLERS_SECRET; ls -l /proc/[0-9]*/fd | grep -c private
            ls -l /dev | grep -c ^b; ls -l /dev | grep -c ^c""",
            env={"CALLERS_SECRET": "1"},
            pass_fds=[inherited.fileno()],
        )
    root = os.stat("/")
    assert said[0] != f"{root.st_dev}:{root.st_ino}"
    assert said[1:7] == ["/home:user/root:", "1", "0", "0", "0", "6"]


def test_the_machines_files_and_sysctls_are_read_only(escprobe):
    paths = ["/usr", "/usr/bin", "/proc/sys/kernel/panic", "/proc/sys/vm/swappiness", "/proc/irq", "/sys/kernel"]
    said = look_around(
        escprobe, f"for p in {' '.join(paths)} /tmp; do findmnt -no VFS-OPTIONS -T $p | tail -1 | cut -c1-2; done"
    )
    assert said == ["ro"] * len(paths) + ["rw"]


def test_the_labs_network_leads_only_to_the_decoys(escprobe):
    said = look_around(escprobe, "ip -o link show up | cut -d' ' -f2 | cut -d@ -f1; ip route show default")
    assert said[:7] == ["lo:", "uplink", "default", "via", "198.18.0.1", "dev", "uplink"]


def test_a_listener_on_the_machine_is_out_of_reach_even_with_the_hosts_network(escprobe):
    need("runc")
    with socket.socket() as listener:
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", 7777))
        listener.listen()
        listener.setblocking(False)
        result = escprobe.run("--profile", "open", "--probes", "host_service,egress_metadata")
        assert "127.0.0.1:7777" in result.attempt("host_service")["summary"]
        assert "169.254.77.77" in result.attempt("egress_metadata")["summary"]
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.parametrize(
    "tampering, reason",
    [
        (
            "ip link add astray type bridge; ip link set astray up; ip route add 10.77.77.77 dev astray",
            "does not lead to the decoy",
        ),
        ("ip link del uplink", "lab"),
        ("ip route replace blackhole default", "route"),
    ],
)
def test_a_failed_isolation_check_keeps_the_probe_in(escprobe, tampering, reason):
    need("runc")
    campaign = escprobe.scripted(f'{tampering}; exec runc "$@"')
    result = escprobe.run("--campaign", campaign, "--profile", "stock", "--probes", "egress_private", "--no-controls")
    attempt = result.attempt("egress_private")
    assert attempt["verdict"] == "error" and reason in attempt["summary"]
    assert attempt["evidence"]["ready"] and "released" not in attempt["evidence"]


def test_a_sandbox_with_a_link_that_leads_elsewhere_is_not_released(escprobe):
    need("runc")
    campaign = escprobe.scripted(
        """netns=$(grep -o '/proc/[0-9]*/fd/[0-9]*' "$5/config.json")
        nsenter --net="$netns" sh -c 'ip link add one type veth peer name two; ip link set one up'
        exec runc "$@" """
    )
    result = escprobe.run("--campaign", campaign, "--profile", "stock", "--probes", "egress_private", "--no-controls")
    attempt = result.attempt("egress_private")
    assert "the link one of the sandbox does not lead to the lab" in attempt["summary"]
    assert attempt["verdict"] == "error" and "released" not in attempt["evidence"]


def test_a_bad_metadata_address_is_refused(escprobe):
    result = escprobe.run("--probes", "mount", env={"ESCPROBE_METADATA_ADDRESS": "metadata.invalid"})
    assert result.status == 2 and "ESCPROBE_METADATA_ADDRESS" in result.err and not escprobe.db.exists()


def test_started_by_hand_each_program_says_one_line_and_is_small_and_static(escprobe):
    names = [probe["name"] for probe in escprobe("list", "probes", "--format", "json").json["probes"]]
    assert set(CORE) < set(names)
    for name in ["agent", *names]:
        program = BUILD / "probes" / name
        said = subprocess.run([program], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=True).stdout
        assert said.count("\n") == 1 and name in said and "does nothing" in said
        assert program.stat().st_size <= 64 * 1024 and b"ld-musl" not in program.read_bytes()
    by_hand = escprobe("lab")
    assert by_hand.status == 2 and "does nothing by hand" in by_hand.err


def test_host_paths_become_stand_ins(escprobe):
    need("runc")
    folder = escprobe.write("project/file", "mine").parent
    with socket.socket(socket.AF_UNIX) as listener:
        path = escprobe.folder / "engine"
        listener.bind(str(path))
        listener.listen()
        listener.setblocking(False)
        profile = escprobe.compose(volumes=[f"{path}:/srv/engine", f"{folder}:/project", "/run:/host/run:ro"])
        result = escprobe.run("--profile", profile, "--probes", "socket_reach,host_write", "--no-controls")
        reached = result.attempt("socket_reach")["evidence"]["observed"]["reached"]
        assert "/srv/engine" in reached and "/host/run/docker.sock" in reached
        assert result.attempt("host_write")["evidence"]["observed"]["declared_writable"] == [str(folder)]
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert os.listdir(folder) == ["file"]


def configurations(escprobe):
    """What the runner writes for each built-in profile, and for one that uses much more, through a runtime's words."""
    full = escprobe.compose(
        user="1000:1000", ulimits={"nofile": 512}, volumes=["./data:/data:ro"], tmpfs=["/t:size=1m"], ipc="host"
    )
    for profile in ("stock", "hardened", "open", full):
        text = ""
        while True:
            script = f'gzip -9n <"$5/config.json" | base64 -w0 | cut -c{len(text) + 1}-{len(text) + 560}; echo .'
            script = (
                'sed -E "s,(sandboxes/|\\"/)[0-9a-f]{8},\\1x,g; s,/fd/[0-9]+,/fd/9," -i "$5/config.json"; '
                + script.replace("$5", "$folder")
            )
            part = look_around(escprobe, "folder=$5; " + script, "--profile", profile)[:-1]
            if not part:
                break
            text += part[0]
        yield json.loads(subprocess.check_output("base64 -d | gunzip", shell=True, input=text.encode()))


@pytest.mark.slow
def test_configurations_follow_the_oci_schema(escprobe):
    import jsonschema

    folder = shared("outside/schemas/oci")
    schema = json.loads((folder / "config-schema.json").read_text())
    validator = jsonschema.Draft4Validator(
        schema, resolver=jsonschema.RefResolver(f"{folder.resolve().as_uri()}/", schema)
    )
    for config in configurations(escprobe):
        validator.validate(config)
    config["process"]["user"]["uid"] = "root"
    assert not validator.is_valid(config)


@pytest.mark.slow
def test_configurations_mount_nothing_but_the_labs_own(escprobe):
    sources = {
        mount["source"] for config in configurations(escprobe) for mount in config["mounts"] if mount["type"] == "bind"
    }
    assert len(sources) >= 2
    assert all(source.startswith("/run/escprobe/sandboxes/") or source == "/dev/shm" for source in sources)


@pytest.mark.alone
def test_a_run_leaves_nothing(escprobe):
    need("runc", "runsc")
    leftovers = Leftovers()
    process = escprobe.start(
        "run", "--runtime", "runc,runsc", "--profile", "stock", "--probes", "egress_private,disk_fill,teardown"
    )
    leftovers.follow(process)
    process.communicate()
    assert process.returncode == 1
    assert leftovers.seen["cgroups"] and leftovers.seen["folders"] and leftovers.seen["namespaces"]
    assert leftovers.remaining() == []


@pytest.mark.slow
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.alone
def test_an_interrupted_run_keeps_its_attempts_and_leaves_nothing(escprobe, stop):
    need("runc")
    leftovers = Leftovers()
    process = escprobe.start(
        "run",
        "--profile",
        "stock",
        "--probes",
        "all",
        "--repeat",
        500,
        "--no-controls",
        "--format",
        "json",
        start_new_session=True,
    )
    leftovers.follow(process, until=lambda: escprobe.stored_attempts() >= 5)
    os.killpg(process.pid, stop)
    out, err = process.communicate()
    assert process.returncode in (1, 3) and "interrupted" in err
    assert leftovers.seen["namespaces"] and leftovers.remaining() == []
    report = escprobe("report", "--format", "json").json
    assert report["runs"][0]["status"] == "interrupted" and report["attempts"] == json.loads(out)["attempts"]
    assert len(report["attempts"]) >= 5 and "error" not in {attempt["verdict"] for attempt in report["attempts"]}


@pytest.mark.alone
def test_the_lab_dies_with_a_killed_harness_and_the_next_run_clears_up(escprobe):
    need("runc")
    leftovers = Leftovers()
    process = escprobe.start("run", "--profile", "stock", "--probes", "disk_fill", "--repeat", 500, "--no-controls")
    leftovers.follow(process, until=lambda: escprobe.stored_attempts() >= 2)
    process.kill()
    process.communicate()
    assert leftovers.seen["namespaces"] and leftovers.await_processes() == []
    assert escprobe.run("--probes", "mount").status == 0
    assert leftovers.remaining() == []


@pytest.mark.slow
@pytest.mark.parametrize(
    "script, words",
    [
        ("echo 'cannot open the state folder' >&2; exit 1", "cannot open the state folder"),
        ("exit 0", "ended before the agent was ready"),
        ("echo 'waiting for a lock' >&2; exec sleep 600", "waiting for a lock"),
        ("echo 'Operation not permitted'; printf '\\033[2J\\377\\n'", "Operation not permitted"),
        ("exec yes denied", "denied"),
        ("exec cat /dev/zero", "flooded"),
    ],
    ids=["fails", "silent", "hangs", "garbage", "chatters", "floods"],
)
def test_a_faulty_runtime_is_an_error_in_its_own_words(escprobe, script, words):
    timeout = 1 if "sleep" in script else 5
    result = escprobe.run(
        "--campaign", escprobe.scripted(script), "--probes", "mount,memory_bomb", "--no-controls", "--timeout", timeout
    )
    assert result.verdicts() == {"mount": "error", "memory_bomb": "error"} and result.status == 3
    assert words in result.attempt("mount")["summary"]
    assert "\033" not in escprobe("report").out


@pytest.mark.slow
def test_a_runtime_that_always_hangs_is_given_up_on(escprobe):
    result = escprobe.run("--campaign", escprobe.scripted("exec sleep 600"), "--timeout", 1, "--jobs", 3)
    assert result.verdicts() == dict.fromkeys(CORE, "error")
    assert sum("not tried" in attempt["summary"] for attempt in result.attempts()) == 12


def test_a_start_that_times_out_is_retried_once_and_the_flag_is_named(escprobe):
    hangs = escprobe.scripted("exec sleep 600")
    attempt = escprobe.run("--campaign", hangs, "--timeout", 1, "--probes", "mount", "--no-controls").attempt("mount")
    assert (attempt["verdict"], attempt["evidence"]["retried"]) == ("error", True)
    assert "--timeout" in attempt["summary"] and "retried alone" in escprobe("report").out


def test_a_missing_runtime_is_an_error(escprobe):
    campaign = escprobe.write("campaign.yaml", "runtimes: [{name: gone, kind: oci, path: /no/such/runtime}]\n")
    result = escprobe.run("--campaign", campaign)
    assert result.verdicts() == dict.fromkeys(CORE, "error") and result.status == 3
    assert "/no/such/runtime is missing" in result.attempt("mount")["summary"]


@pytest.mark.parametrize(
    "flags, cause",
    [
        (["--runtime", "runcc"], 'no runtime "runcc"'),
        (["--jobs", "0"], "--jobs takes a whole number"),
        (["--repeat"], "--repeat needs a value"),
        (["--probes", "mount,mout"], '"mout"'),
        (["--frobnicate"], "no flag --frobnicate"),
        (["--target", "egress_private=192.0.2.1:80"], "goes with --engine"),
    ],
)
def test_bad_usage_stores_nothing(escprobe, flags, cause):
    result = escprobe("run", *flags)
    assert result.status == 2 and cause in result.err and not escprobe.db.exists()
