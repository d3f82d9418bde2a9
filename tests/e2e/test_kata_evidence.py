"""Evidence from `make test-kata` on real Kata, judged by this version's rules."""

import shutil

import pytest
from kata_verdicts import CHECKS, SHIMS, check, database_name
from support import FIXTURES

RECORDED = [(shim, run) for shim in SHIMS for run in CHECKS if (FIXTURES / "kata" / database_name(shim, run)).exists()]


def test_both_shims_are_recorded():
    assert {(shim, "core") for shim in SHIMS} <= set(RECORDED) and {run for _, run in RECORDED} == set(CHECKS)


@pytest.mark.parametrize(("shim", "run"), RECORDED)
def test_it_gives_the_verdicts_of_the_real_run(escprobe, shim, run):
    escprobe.db.parent.mkdir(parents=True)
    shutil.copy(FIXTURES / "kata" / database_name(shim, run), escprobe.db)
    with escprobe.database() as database:
        # A verdict that changes loses the proof of its fix.
        database.execute(
            "UPDATE attempts SET verdict = iif(fix_result = 'worked', verdict, 'inconclusive'), summary = ''"
        )
    assert escprobe("rescore").status != 2
    check(escprobe("report", "--format", "json"), shim, run)
