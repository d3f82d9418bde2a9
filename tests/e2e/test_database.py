"""The database: shared between processes, killed, full, read-only, foreign, damaged and newer."""

import contextlib
import json
import re
import sqlite3
import subprocess

import pytest
from seeding import SEED, made_up, seed, start_seed, try_seed
from support import ROOT


def query(db, sql):
    with contextlib.closing(sqlite3.connect(db)) as connection, connection:
        return connection.execute(sql).fetchall()


def in_private_mounts(script, *args, runs=()):
    command = ["unshare", "--mount", "sh", "-c", script, "sh", *args]
    return subprocess.run(command, input=json.dumps(runs), capture_output=True, text=True, check=False)


def test_a_researcher_can_query_columns_and_views(escprobe):
    layers = [{"mechanism": "seccomp", "owner": "runtime"}, {"mechanism": "capability", "owner": "profile"}]
    seed(escprobe.db, made_up({"ptrace": ["denied", "allowed"], "mount": [{"layers": layers}]}, repeat=2))
    assert query(escprobe.db, "SELECT probe, repeat FROM attempts WHERE verdict = 'allowed'") == [("ptrace", 2)]
    assert query(escprobe.db, "SELECT held, allowed FROM verdicts WHERE probe = 'ptrace'") == [(1, 1)]
    assert query(escprobe.db, "SELECT kernel, cgroup FROM hosts") == [("6.1.0", "v2")]
    assert query(escprobe.db, "SELECT mechanism FROM layers ORDER BY position") == [("seccomp",), ("capability",)]


def test_the_manuals_queries_run(escprobe):
    seed(escprobe.db, made_up({"memory_bomb": {"signature": "allowed"}}))
    queries = re.findall(r"```sql\n(.*?)```", (ROOT / "docs/database.md").read_text(), re.DOTALL)
    assert queries and all(query(escprobe.db, sql) for sql in queries)


def test_the_default_database_follows_the_state_folder_then_the_home(escprobe):
    (run,) = seed(escprobe.folder / "home/.local/state/escprobe/escprobe.db", made_up())
    assert str(escprobe.db) in escprobe("report").err
    assert run in escprobe("report", env={"XDG_STATE_HOME": "", "HOME": str(escprobe.folder / "home")}).out


@pytest.mark.parametrize("name", [":memory:", "file:x.db?mode=memory", "100% #1.db"])
def test_no_name_means_anything_to_sqlite(escprobe, name):
    assert try_seed(name, made_up(), cwd=escprobe.folder).returncode == 0
    assert len(escprobe("report", "--db", name, "--format", "json").attempts()) == 12
    assert [path.name for path in escprobe.folder.iterdir()] == [name]


def test_several_processes_make_and_fill_one_file(escprobe):
    writers = [start_seed(escprobe.db, made_up(times=20)) for _ in range(4)]
    assert [writer.wait() for writer in writers] == [0] * 4
    assert query(escprobe.db, "SELECT count(*) FROM attempts GROUP BY run") == [(240,)] * 4
    assert query(escprobe.db, "SELECT DISTINCT status FROM runs") == [("finished",)]


def test_a_killed_run_is_interrupted_and_keeps_its_attempts(escprobe):
    writer = start_seed(escprobe.db, made_up({"ptrace": None}, end="wait"))
    try:
        run = writer.stdout.readline().strip()
        seed(escprobe.db, made_up())
        assert escprobe("report", "--run", run, "--format", "json").json["runs"][0]["status"] == "running"
    finally:
        writer.kill()
        writer.wait()
    shown = escprobe("report", "--run", run, "--format", "json")
    assert shown.json["runs"][0]["status"] == "interrupted" and len(shown.attempts()) == 11
    assert "Not proven" in escprobe("report", "--run", run).out
    seed(escprobe.db, made_up())
    assert query(escprobe.db, f"SELECT status FROM runs WHERE id = '{run}'") == [("interrupted",)]


def spoil_page(db):
    with open(db, "r+b") as file:
        file.seek(4096 * (query(db, "SELECT rootpage FROM sqlite_master WHERE name = 'attempts'")[0][0] - 1))
        file.write(b"\xff" * 4096)


SPOILED = {
    "text": (lambda db: db.write_text("services:\n  agent: {}\n" * 20), "not an escprobe database"),
    "one byte": (lambda db: db.write_text("x"), "not an escprobe database"),
    "foreign": (lambda db: (db.unlink(), query(db, "CREATE TABLE runs (x)")), "another program's database"),
    "newer": (lambda db: query(db, "PRAGMA user_version = 999"), "newer escprobe"),
    "cut short": (lambda db: db.write_bytes(db.read_bytes()[:10000]), "damaged"),
    "bad page": (spoil_page, "damaged"),
}


@pytest.mark.parametrize("kind", SPOILED)
def test_a_file_that_we_cannot_use_is_named_and_left_alone(escprobe, kind):
    spoil, words = SPOILED[kind]
    seed(escprobe.db, made_up())
    spoil(escprobe.db)
    before = escprobe.db.read_bytes()
    read, written = escprobe("report"), try_seed(escprobe.db, made_up())
    assert (read.status, read.out) == (2, "") and words in read.err and str(escprobe.db) in read.err
    assert written.returncode != 0 and words in written.stderr
    assert escprobe.db.read_bytes() == before


def test_an_unknown_verdict_is_damage_and_never_a_pass(escprobe):
    seed(escprobe.db, made_up())
    query(escprobe.db, "UPDATE attempts SET verdict = 'fine' WHERE probe = 'mount'")
    shown = escprobe("report")
    assert shown.status == 2 and "damaged" in shown.err and '"fine"' in shown.err


def test_reading_makes_no_database(escprobe):
    shown = escprobe("report")
    assert shown.status == 2 and "no database" in shown.err and not escprobe.db.parent.exists()


def test_a_read_only_database_can_be_read_and_not_written(escprobe):
    (run,) = seed(escprobe.db, made_up())
    script = 'mount --bind -o ro "$1" "$1" && "$2" report --db "$4" && ! "$3" "$4"'
    done = in_private_mounts(script, escprobe.db.parent, escprobe.program, SEED, escprobe.db, runs=[made_up()])
    assert done.returncode == 0 and run in done.stdout and "Read-only" in done.stderr


def test_a_full_disk_says_so_and_loses_nothing(escprobe):
    script = 'mount -t tmpfs -o size=1m none "$1" && ! "$3" "$1/db" && "$2" report --db "$1/db" --run all --format json'
    runs = [made_up(), made_up({"mount": {"output": "x" * 20000}}, times=200)]
    done = in_private_mounts(script, escprobe.folder, escprobe.program, SEED, runs=runs)
    assert done.returncode == 0 and "the disk is full" in done.stderr, done.stderr
    first, shown = done.stdout.split("\n", 1)
    shown = json.loads(shown)
    assert [run["status"] for run in shown["runs"]] == ["finished", "interrupted"]
    assert sum(attempt["run"] == first for attempt in shown["attempts"]) == 12 < len(shown["attempts"])
