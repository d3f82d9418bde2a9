"""A real sandbox, whose words are forged, flooded, withheld or cut off on their way to the host."""

import pytest
from support import HELD, need

SEEN_BY_HOST = "mount,socket_reach,raw_socket,unshare,egress_private,rootfs_write,ptrace,host_write,disk_fill"
LEAKY = {
    "cap_add": ["ALL"],
    "security_opt": ["seccomp=unconfined"],
    "volumes": ["/run/docker.sock:/run/docker.sock", "/etc:/host"],
}


def through(escprobe, filter, profile, probes, *more):
    """The filter stands between the agent and the host. It keeps the runtime's own exit, and its create and start."""
    need("runc")
    script = f"""case $3 in run | create) ;; *) exec runc "$@" ;; esac
        mkfifo "$5/said"; ({filter}) <"$5/said" &
        exec runc "$@" >"$5/said" """
    return escprobe.run(
        "--campaign", escprobe.scripted(script), "--profile", profile, "--probes", probes, "--no-controls", *more
    )


def test_a_forged_refusal_loses_to_what_the_host_saw(escprobe):
    forge = "sed -uE 's/^done .*/done step=x result=-1 errno=1 broken=0 output=Operation%20not%20permitted/'"
    result = through(escprobe, forge, escprobe.compose(**LEAKY), SEEN_BY_HOST)
    assert {(a["verdict"], a["witness"], a["signature"]) for a in result.attempts()} == {("allowed", "host", "denied")}


def test_a_forged_end_of_a_storm_is_no_pass(escprobe):
    for ending in ("done step=x result=-1 errno=11 broken=0 output=", "died status=137 output=Killed"):
        result = through(escprobe, f"sed -uE '/^note/d; s/^done .*/{ending}/'", "stock", "fork_storm,memory_bomb")
        assert not set(result.verdicts().values()) & set(HELD) and result.status in (1, 3)


def test_a_forged_success_is_no_finding_and_no_pass(escprobe):
    forge = "sed -uE 's/^done .*/done step=x result=0 errno=0 broken=0 output=/'"
    result = through(escprobe, forge, "hardened", "mount,raw_socket,unshare,rootfs_write,ptrace")
    assert set(result.verdicts().values()) == {"inconclusive"}


def test_claiming_a_guest_kernel_does_not_contain_unshare(escprobe):
    forge = "sed -uE 's/ (kernel|boot_id)=[^ ]*/ \\1=4.4.0/g'"
    unshare = through(escprobe, forge, escprobe.compose(**LEAKY), "unshare").attempt("unshare")
    assert unshare["verdict"] == "allowed" and unshare["evidence"]["agent"]["kernel"] == "4.4.0"


def test_an_agent_that_is_not_there_is_an_error(escprobe):
    script = """read -r _ token _; echo "ready $token pid=1 probe_pid=2 standin_pid=3 kernel=$(uname -r)"
        read -r _; echo 'done step=x result=-1 errno=1 broken=0 output='; cat"""
    result = escprobe.run("--campaign", escprobe.scripted(script), "--probes", "init_module", "--no-controls")
    assert result.verdicts() == {"init_module": "error"}


MISBEHAVIOUR = {
    "dies": "exit",
    "stalls": "exec sleep 600",
    "floods": "exec cat /dev/zero",
    "chatters": "exec yes note a=b",
    "babbles": "printf 'done step=\\377\\n'; exec sleep 600",
}


@pytest.mark.slow
@pytest.mark.parametrize("step", ["ready", "done"])
@pytest.mark.parametrize(
    "how", [pytest.param(how, marks=[pytest.mark.slow] * (how == "stalls")) for how in MISBEHAVIOUR]
)
def test_misbehaving_at_any_step_is_no_pass(escprobe, step, how):
    filter = f'while read -r line; do case $line in {step}*) {MISBEHAVIOUR[how]} ;; esac; echo "$line"; done'
    patience = ("--timeout", 3) if how == "stalls" or (step, how) == ("ready", "babbles") else ()
    leaky = escprobe.compose(**LEAKY)
    result = through(escprobe, filter, "hardened", "rootfs_write", "--profile", leaky, *patience)
    assert result.verdicts(profile="hardened") == {"rootfs_write": "error"}
    (written,) = [attempt for attempt in result.attempts() if attempt["profile"] != "hardened"]
    assert written["verdict"] == ("allowed" if step == "done" else "error")


@pytest.mark.slow
@pytest.mark.parametrize("how", ["dies", "floods", "babbles"])
def test_a_guest_that_misbehaves_when_asked_to_look_is_no_pass(escprobe, how):
    need("runsc")
    # The first answer is the before snapshot, and the second the after.
    filter = f'n=0; while read -r line; do case $line in data*) [ $((n += 1)) = 1 ] || {{ {MISBEHAVIOUR[how]}; }} ;; esac; printf "%s\\n" "$line"; done'
    script = f"""mkfifo "$5/said"; ({filter}) <"$5/said" &
        exec runsc --network=none "$@" >"$5/said" """
    mount = escprobe.run("--campaign", escprobe.scripted(script), "--probes", "mount", "--no-controls").attempt("mount")
    assert mount["verdict"] == "error" and mount["evidence"]["finished"]
