"""What each release stored still opens whole. Its files are never written again."""

import json
import shutil

import pytest
from interface import interface
from seeding import made_up, seed
from studies import table
from support import FIXTURES

RELEASES = sorted((FIXTURES / "releases").iterdir())
LISTS = {"attempt": "attempts", "control": "controls", "experiment": "experiments"}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request, escprobe):
    escprobe.db.parent.mkdir(parents=True)
    shutil.copy(request.param / "escprobe.db", escprobe.db)
    return request.param


def test_this_release_is_among_them(escprobe):
    assert escprobe("--version").out.split()[1] in [release.name for release in RELEASES]


def test_every_run_attempt_and_sample_is_shown(escprobe, release):
    with escprobe.database() as database:
        runs = database.execute("SELECT id, status FROM runs").fetchall()
        attempts = database.execute("SELECT role, id, probe, verdict, summary, evidence FROM attempts").fetchall()
        (timed,) = database.execute(
            "SELECT count(*) FROM samples WHERE measure = 'lifecycle' AND NOT warmup"
        ).fetchone()
    shown = escprobe("report", "--run", "all", "--format", "json").json
    assert sorted((run["id"], run["status"]) for run in shown["runs"]) == sorted(runs) and len(runs) == 4
    assert {role for role, *_ in attempts} == set(LISTS)
    for role, number, *fields, evidence in attempts:
        (its,) = [attempt for attempt in shown[LISTS[role]] if attempt["id"] == number]
        assert [its["probe"], its["verdict"], its["summary"], its["evidence"]] == [*fields, json.loads(evidence)]
    assert sum(int(row["n"]) for row in table(escprobe, "lifecycle")) == timed > 0
    assert [layer["mechanism"] for a in shown["attempts"] for layer in a.get("layers", [])][:1] == ["seccomp"]


def test_its_evidence_is_judged_again_and_new_runs_join_it(escprobe, release):
    def verdicts():
        return [attempt["verdict"] for attempt in escprobe("report", "--run", "all", "--format", "json").attempts()]

    before = verdicts()
    assert escprobe("rescore", "--run", "all").status in (0, 1) and verdicts() == before
    seed(escprobe.db, made_up())
    assert len(verdicts()) == len(before) + 12


def test_its_baseline_passes_the_run_that_it_came_from(escprobe, release):
    gate = escprobe("report", "--baseline", release / "baseline.yaml", "--format", "json")
    assert (gate.status, gate.json["changes"]) == (0, [])
    assert gate.json["summary"]["allowed"] == 4


def test_every_flag_and_field_that_it_had_is_still_there(escprobe, release):
    now = interface(escprobe, release / "baseline.yaml")
    for kind, then in json.loads((release / "interface.json").read_text()).items():
        assert len(then) > 80 and set(then) - set(now[kind]) == set()
