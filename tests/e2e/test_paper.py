"""The study's statistics, tables and figures, and the make targets that write them."""

import os
import random
import re
import statistics
import subprocess
from xml.etree import ElementTree

import pytest
from seeding import hostile_run, mixed_run, seed
from studies import CONFIGURATIONS, lifecycles, table, write_study
from support import BUILD, ROOT, Escprobe, make, need

TABLES = ["lifecycle", "settings", "throughput", "idle", "runtimes", "verdicts", "signature"]


def bootstrap(before, after):
    """Plainly, and with another generator."""
    dice = random.Random(7)

    def resampled(values):
        return statistics.median(dice.choices(values, k=len(values)))

    cuts = statistics.quantiles([resampled(after) - resampled(before) for _ in range(10000)], n=40, method="inclusive")
    return cuts[0], cuts[-1]


@pytest.mark.parametrize("count", [40, 101])
def test_the_statistics_agree_with_pythons(escprobe, count):
    rows = {stem: lifecycles(stem, count, typical) for stem, typical in zip(CONFIGURATIONS, (9000, 6000, 7500))}
    escprobe("import", write_study(escprobe.folder, rows))
    before = None
    for shown, its in zip(table(escprobe, "lifecycle"), rows.values(), strict=True):
        *steps, totals = zip(*its)
        for name, values in zip(("create", "exec", "destroy", "total"), (*steps, totals)):
            assert float(shown[name]) == pytest.approx(statistics.median(values), abs=0.51)
        p95 = statistics.quantiles(totals, n=20, method="inclusive")[-1]
        assert float(shown["p95"]) == pytest.approx(p95, abs=0.51)
        if before:
            change = statistics.median(totals) - statistics.median(before)
            low, high = bootstrap(before, totals)
            assert float(shown["change"]) == pytest.approx(change, abs=0.51)
            assert (float(shown["low"]), float(shown["high"])) == pytest.approx((low, high), abs=(high - low) / 30)
            assert shown["reading"] == ("faster" if change < 0 else "slower")
        before = totals


@pytest.mark.parametrize(("count", "reading"), [(60, "within noise"), (4, "too few")])
def test_a_difference_that_is_not_shown_is_not_claimed(escprobe, count, reading):
    stock = lifecycles(1, count, 1000)
    slower = [[*row[:3], row[3] + 5] for row in stock]
    escprobe("import", write_study(escprobe.folder, {"baseline_default": stock, "baseline_hardened": slower}))
    hardened = table(escprobe, "lifecycle")[1]
    assert float(hardened["change"]) == 5 and hardened["reading"].startswith(reading)


def compile_latex(path):
    """Returns the log."""
    need("pdflatex")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=batchmode", path.name]
    done = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
    log = path.with_suffix(".log").read_text(errors="replace")
    assert done.returncode == 0 and path.with_suffix(".pdf").exists(), log[-2000:]
    return log


def make_in(escprobe, target, folder, *more):
    settings = (f"BUILD={os.path.relpath(BUILD, ROOT)}", f"DB={escprobe.db}", f"TABLES={escprobe.folder / folder}")
    make(ROOT, target, "SUBMAKE=:", *settings, *more)
    return {path.name: path.read_bytes() for path in (escprobe.folder / folder).iterdir()}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    need("crun")
    escprobe = Escprobe(tmp_path_factory.mktemp("paper"))
    flags = ("RUNTIME=crun", "SIZE=quick", f"IMPORT={write_study(escprobe.folder)}", "ARGS=--idle-ms=20 --cycles=3")
    escprobe.db.parent.mkdir(parents=True)
    escprobe.files = make_in(escprobe, "paper", "first", *flags)
    return escprobe


@pytest.mark.slow
def test_make_paper_sets_the_measured_beside_the_published(study):
    wanted = {f"{name}.{ending}" for name in TABLES for ending in ("md", "csv", "tex", "svg")} - {"idle.svg"}
    assert set(study.files) == wanted | {"report.html"}
    published, measured = table(study, "runtimes")
    assert published["runtime"].startswith("boxy (imported)") and measured["runtime"].startswith("crun [")
    assert measured["held"].endswith(", then 12/12") and float(measured["+ agent"]) > 0
    assert study.stored_attempts() == 12 + 2 * 3 * 12
    assert study.files["report.html"].count(b"<svg") >= 3


@pytest.mark.slow
def test_make_tables_gives_the_same_bytes_each_time(study):
    assert make_in(study, "tables", "second") == study.files == make_in(study, "tables", "third")


@pytest.mark.slow
def test_the_tables_compile_together_and_fit_the_page(study):
    inputs = "".join(f"\\input{{first/{name}}}\n" for name in TABLES)
    paper = study.write(
        "paper.tex",
        f"\\documentclass{{article}}\\usepackage{{booktabs}}\\begin{{document}}\n{inputs}\\end{{document}}\n",
    )
    assert "Overfull" not in compile_latex(paper)
    assert study.files["runtimes.tex"].count(b"\\toprule") == 1


@pytest.mark.slow
def test_each_figure_names_both_runtimes(study):
    for name in ("lifecycle", "runtimes", "verdicts", "signature"):
        text = " ".join(ElementTree.fromstring(study.files[f"{name}.svg"]).itertext())
        assert "crun" in text and "boxy" in text, name


def test_a_whole_report_compiles_alone(escprobe):
    seed(escprobe.db, mixed_run())
    assert escprobe("report", "--output", "report.tex").status == 0
    assert "Overfull" not in compile_latex(escprobe.folder / "report.tex")


def test_hostile_text_stays_text_in_latex(escprobe):
    run = hostile_run()
    run["run"]["notes"].append({"kind": "warning", "text": r"\typeout{OBEYED} ^^5ctypeout{OBEYED} %#~ } \end{table}"})
    seed(escprobe.db, run)
    for args in ((), ("--table", "notes"), ("--table", "signature")):
        source = escprobe("report", "--format", "latex", *args).out
        assert not re.search("[\x00-\x09\x0b-\x1f\u202e]", source)
        assert not re.search("^OBEYED", compile_latex(escprobe.write("report.tex", source)), re.MULTILINE)
        assert "notes" not in args or "OBEYED" in source


@pytest.mark.parametrize("name", ["verdicts", "signature"])
def test_hostile_text_stays_text_in_svg(escprobe, name):
    seed(escprobe.db, hostile_run())
    figure = ElementTree.fromstring(escprobe("report", "--table", name, "--format", "svg").out)
    assert not [element for element in figure.iter() if element.tag.endswith("script")]
    assert "<script>" in "".join(figure.itertext())
