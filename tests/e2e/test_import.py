"""escprobe import: the study's folders, and other databases."""

import csv
import io
import re

import pytest
from seeding import attempt, made_up, seed, start_seed
from studies import table, write_study
from support import shared


def contents(escprobe):
    with escprobe.database() as database:
        return list(database.iterdump())


def test_the_published_traces_give_the_studys_kata_row(escprobe):
    assert escprobe("import", shared("paper-traces")).status == 0
    (kata,) = [row for row in table(escprobe, "runtimes") if row["runtime"].startswith("kata (imported)")]
    assert (kata["stock"], kata["hardened"], kata["+ agent"]) == ("2947", "7750", "7824")
    cost, low, high = map(int, re.findall(r"\d+", kata["cost, ms"]))
    assert cost == 75 and abs(low - 63) <= 3 and abs(high - 89) <= 3
    assert (kata["peak/s"], kata["held"]) == ("0.5", "11/12, then 12/12")


def test_every_kind_of_file_arrives(escprobe):
    assert escprobe("import", write_study(escprobe.folder)).status == 0
    (row,) = table(escprobe, "runtimes")
    assert (row["runtime"], row["peak/s"], row["held"]) == ("boxy (imported)", "3.5", "11/12 (paper)")
    assert [(row["at once"], row["failed"]) for row in table(escprobe, "throughput")] == [("1", "0"), ("2", "1")]
    assert [(row["memory, MiB"], row["CPU, %"]) for row in table(escprobe, "idle")] == [("3.00", "0.50")]
    assert [row["probe"] for row in table(escprobe, "signature")] == ["memory_bomb"]


def test_importing_twice_changes_nothing(escprobe):
    paths = (write_study(escprobe.folder), escprobe.folder / "other.db")
    seed(paths[1], made_up())
    assert escprobe("import", *paths).status == 0
    before = contents(escprobe)
    again = escprobe("import", *paths)
    assert (again.status, again.out.count("already here"), contents(escprobe)) == (0, 2, before)


@pytest.mark.parametrize("form", ["table", "json", "csv", "markdown", "latex", "html"])
def test_imported_verdicts_are_marked_as_theirs(escprobe, form):
    escprobe("import", write_study(escprobe.folder))
    report = escprobe("report", "--format", form).out
    assert "imported" in report and "linux-boxy-2026-01" in report.replace("\\allowbreak{}", "")


def test_rescore_leaves_their_verdicts_alone(escprobe):
    escprobe("import", write_study(escprobe.folder))
    before = contents(escprobe)
    escprobe("rescore")
    assert contents(escprobe) == before


@pytest.mark.parametrize(
    ("file", "line", "text", "words"),
    [
        ("r1/coldstart.csv", 4, "2,soon,1,1,3", 'create_ms is "soon", not a number'),
        ("r1/coldstart.csv", 4, "2,-1,1,1,3", "negative"),
        ("r1/coldstart.csv", 4, "2,1,1", "the row has 3 fields"),
        ("r1/coldstart.csv", 4, "1,1,1,1,3", "it would count twice"),
        ("r1/coldstart.csv", 1, "i,create_ms,first_exec_ms,destroy_ms", "no column is headed total_ms"),
        ("tp1/throughput.csv", 3, "2,8,7,1,0,3.5", "a batch takes some time"),
        ("escapes_r1.csv", 13, "ptrace_agent,T1,0,DENIED,PERHAPS,x", "PERHAPS"),
        ("escapes_r1.csv", 13, "teleport,T1,0,DENIED,DENIED,x", "teleport"),
        ("escapes_r1.csv", 13, 'ptrace_agent,T1,0,DENIED,DENIED,"open', "quote"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_imported(escprobe, file, line, text, words):
    seed(escprobe.db, made_up())
    before = contents(escprobe)
    good, bad = write_study(escprobe.folder, name="a"), write_study(escprobe.folder, name="b")
    lines = (bad / file).read_text().splitlines()
    lines[line - 1] = text
    (bad / file).write_text("\n".join(lines) + "\n")
    result = escprobe("import", good, bad)
    assert result.status == 2 and f"{file}:{line}: " in result.err and words in result.err
    assert contents(escprobe) == before


def saved(rows, decimal=".", encoding="utf-8", **dialect):
    text = io.StringIO()
    spelt = ([re.sub(r"^(\d+)\.(\d+)$", rf"\1{decimal}\2", field) for field in row] for row in rows)
    csv.writer(text, **dialect).writerows(spelt)
    return text.getvalue().encode(encoding)


SPREADSHEETS = {
    "windows": lambda rows: saved(rows, encoding="utf-8-sig"),
    "european": lambda rows: saved(rows, decimal=",", delimiter=";"),
    "quoted": lambda rows: saved(rows, decimal=",", quoting=csv.QUOTE_ALL),
    "unicode text": lambda rows: saved(rows, encoding="utf-16", delimiter="\t"),
    "old mac": lambda rows: saved(rows, lineterminator="\r"),
    "title and padding": lambda rows: saved([["Results"], [], *([*row, ""] for row in rows), ["", ""]]),
    "sorted and rearranged": lambda rows: saved([row[::-1] for row in (rows[0], *rows[:0:-1])]),
}


@pytest.mark.parametrize("spreadsheet", SPREADSHEETS)
def test_csv_saved_again_reads_the_same(escprobe, spreadsheet):
    folder = write_study(escprobe.folder)
    escprobe("import", folder)
    before = contents(escprobe)
    for path in folder.rglob("*.csv"):
        path.write_bytes(SPREADSHEETS[spreadsheet](list(csv.reader(path.read_text().splitlines()))))
    # A run's id is a digest of its values.
    result = escprobe("import", folder)
    assert (result.status, "already here" in result.out, contents(escprobe)) == (0, True, before), result.err


def test_databases_of_many_hosts_land_in_one_comparison(escprobe):
    control = attempt("mount", "allowed", role="control", profile="control")
    for name, kernel, verdict in (("a.db", "6.1.0", "denied"), ("b.db", "6.12.0", "allowed")):
        seed(escprobe.folder / name, made_up({"ptrace": verdict}, host={"kernel": kernel}, extra=[control]))
    theirs = (escprobe.folder / "b.db").read_bytes()
    assert escprobe("import", "a.db", "b.db").status == 0 and (escprobe.folder / "b.db").read_bytes() == theirs
    report = escprobe("report", "--run", "all", "--format", "json")
    assert {(a["imported_from"], a["verdict"]) for a in report.attempts(probe="ptrace")} == {
        ("a.db", "denied"),
        ("b.db", "allowed"),
    }
    assert len(report.json["controls"]) == 2
    assert sorted(row["held"] for row in table(escprobe, "runtimes")) == ["11/12 (hardened)", "12/12 (hardened)"]


def test_a_run_that_is_still_going_is_left_for_later(escprobe):
    with start_seed(escprobe.folder / "busy.db", made_up(end="wait")) as writer:
        writer.stdout.readline()
        early = escprobe("import", "busy.db")
        writer.kill()
    assert early.status == 3 and "still running" in early.out
    assert escprobe("import", "busy.db").status == 0 and escprobe.stored_attempts() == 12


@pytest.mark.parametrize(
    ("path", "words"),
    [("absent", "No such file"), (".", "none of the study's files"), ("one.csv", "is one file"), ("text", "text")],
)
def test_what_is_neither_a_study_nor_a_database(escprobe, path, words):
    escprobe.write("one.csv", "i\n")
    escprobe.write("text", "not a database\n" * 100)
    result = escprobe("import", path)
    assert (result.status, words in result.err, escprobe.db.exists()) == (2, True, False), result.err
