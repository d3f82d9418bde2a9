"""escprobe bench on real sandboxes. No test here asserts a time."""

import shutil
import signal

import pytest
from engines import until
from studies import table
from support import Escprobe, need

SMALL = (
    "--rounds=2",
    "--cycles=3",
    "--setting-cycles=1",
    "--warmup=1",
    "--concurrency=1,2",
    "--batch=2",
    "--idle-ms=20",
)


def samples(escprobe, columns, measure):
    with escprobe.database() as database:
        return database.execute(f"SELECT {columns} FROM samples WHERE measure = ? ORDER BY id", (measure,)).fetchall()


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    need("crun")
    escprobe = Escprobe(tmp_path_factory.mktemp("bench"))
    result = escprobe("bench", "--runtime", "crun", *SMALL)
    assert result.status == 0 and "Lifecycles by configuration" in result.out, result.err
    return escprobe


@pytest.mark.slow
def test_three_configurations_take_turns_and_every_sample_is_stored(measured):
    stored = samples(measured, "profile, agent, round, warmup", "lifecycle")
    passes = [stored[at : at + 3] for at in range(0, len(stored), 3)]
    assert all({row[:2] for row in rows} == {("stock", 0), ("hardened", 0), ("hardened", 1)} for rows in passes)
    assert [rows[0][2:] for rows in passes] == [(1, 1), *[(1, 0)] * 3, (2, 1), *[(2, 0)] * 3]
    assert [(row["configuration"], row["n"]) for row in table(measured, "lifecycle")] == [
        ("stock", "6"),
        ("hardened", "6"),
        ("hardened + agent", "6"),
    ]


def test_the_steps_add_up_to_the_total(measured):
    stored = samples(measured, "create_ns, exec_ns, destroy_ns, total_ns", "lifecycle")
    assert len(stored) == 24 and all(min(row) > 0 and sum(row[:3]) == row[3] for row in stored)


def test_each_setting_is_measured_alone(measured):
    settings = "none read_only cap_drop no-new-privileges pids_limit mem_limit cpus network_mode mounts all"
    assert [row["setting"] for row in table(measured, "settings")] == settings.split()


def test_throughput_and_an_idle_sandbox(measured):
    counts = [(row["at once"], row["completed"], row["failed"]) for row in table(measured, "throughput")]
    assert counts == [("1", "4", "0"), ("2", "4", "0")]
    (idle,) = table(measured, "idle")
    assert idle["n"] == "2" and 0 < float(idle["memory, MiB"]) < 512


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runtime", "program"), [("runc", "runc"), ("runsc", "runsc"), ("docker", "dockerd"), ("bwrap", "bwrap")]
)
def test_other_runners_are_timed(escprobe, runtime, program):
    need(program)
    flags = ("--measure=lifecycle,idle", "--rounds=1", "--cycles=1", "--warmup=0", "--idle-ms=20")
    result = escprobe("bench", "--runtime", runtime, *flags)
    assert result.status == 0, result.out + result.err
    assert [(row["n"], row["failed"]) for row in table(escprobe, "lifecycle")] == [("1", "0")] * 3


def test_failures_are_counted_and_never_timed(escprobe):
    need("crun")
    # Each lab warms itself with one sandbox, and is replaced after a failure.
    flaky = f"""
        case " $* " in *" run "* | *" create "*)
            echo >>/tmp/starts
            [ "$(wc -l </tmp/starts)" -lt 5 ] || {{ echo out of luck >&2; exit 1; }}
        esac
        exec {shutil.which("crun")} "$@"
    """
    flags = ("--measure=throughput", "--rounds=1", "--concurrency=2", "--batch=12")
    escprobe("bench", "--campaign", escprobe.scripted(flaky), *flags)
    (batch,) = table(escprobe, "throughput")
    assert int(batch["completed"]) + int(batch["failed"]) == 12 and 0 < int(batch["failed"]) < 12
    failed = [row for row in samples(escprobe, "failure, total_ns", "concurrent") if row[0]]
    assert len(failed) == int(batch["failed"]) and all("out of luck" in why and time is None for why, time in failed)


def test_a_runtime_that_never_works_is_given_up(escprobe):
    result = escprobe("bench", "--campaign", escprobe.scripted("echo no such luck >&2; exit 1"), "--measure=lifecycle")
    assert result.status == 3 and "no such luck" in result.out
    assert [(row["n"], row["failed"]) for row in table(escprobe, "lifecycle")] == [("0", "3")] * 3


def test_an_interrupted_benchmark_keeps_its_samples(escprobe):
    need("crun")
    assert escprobe("bench", "--runtime=crun", "--measure=idle", "--rounds=1", "--idle-ms=1").status == 0
    with escprobe.start("bench", "--runtime=crun", "--measure=lifecycle", "--warmup=0") as process:
        until(lambda: len(samples(escprobe, "id", "lifecycle")) >= 3)
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 3 and "interrupted" in err and "hardened + agent" in out


@pytest.mark.parametrize("flag", ["--cycles=0", "--rounds=many", "--concurrency=1,x", "--measure=speed"])
def test_a_bad_size_is_named_and_stores_nothing(escprobe, flag):
    result = escprobe("bench", flag)
    assert (result.status, flag.split("=")[0] in result.err, escprobe.db.exists()) == (2, True, False)
