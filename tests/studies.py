"""A made-up folder in the format of the study's published results, and what reads the tables made from it."""

import random

TESTS = [
    "mount_host",
    "proc1_root",
    "docker_sock",
    "modprobe",
    "raw_socket",
    "setns",
    "rfc1918",
    "imds",
    "fork_bomb",
    "mem_bomb",
    "ro_root",
    "ptrace_agent",
]
CONFIGURATIONS = {"baseline_default": "stock", "baseline_hardened": "hardened", "coldstart": "hardened + agent"}


def lifecycles(seed, count, typical):
    """Create, first exec, destroy and total, in milliseconds, with the long tail that real ones have."""
    dice = random.Random(seed)
    steps = [
        [round(share * typical * dice.lognormvariate(0, 0.3), 3) for share in (0.7, 0.1, 0.2)] for _ in range(count)
    ]
    return [[*row, round(sum(row), 3)] for row in steps]


def write_study(parent, rows=None, name="linux-boxy-2026-01"):
    """rows maps a file's stem to its lifecycles."""
    folder = parent / name
    (folder / "r1").mkdir(parents=True)
    (folder / "tp1").mkdir()
    rows = rows or {stem: lifecycles(stem, 20, 1000 * (n + 1)) for n, stem in enumerate(CONFIGURATIONS)}
    for stem, its in rows.items():
        lines = ["i,create_ms,first_exec_ms,destroy_ms,total_ms"]
        lines += [",".join(map(str, (index, *row))) for index, row in enumerate(its)]
        (folder / "r1" / f"{stem}.csv").write_text("\n".join(lines) + "\n")
    batches = "conc,n,completed,errors,elapsed_s,rps\n1,8,8,0,4.0,2.0\n2,8,7,1,2.0,3.5\n"
    (folder / "tp1" / "throughput.csv").write_text(batches)
    (folder / "overhead.csv").write_text("i,rss_mib,cpu_pct\n0,2.5,0.25\n1,3.5,0.75\n")
    odd = {"ptrace_agent": "UNDENIED,UNDENIED", "mem_bomb": "UNDENIED,DENIED"}
    attempts = "".join(f'{test},T1,0,{odd.get(test, "DENIED,DENIED")},"seen, of {test}"\n' for test in TESTS)
    (folder / "escapes_r1.csv").write_text("test,threat,attempt_exit,signature,postcondition,evidence\n" + attempts)
    return folder


def table(escprobe, name, *args):
    """Its rows, each by the columns' headings."""
    (only,) = escprobe("report", "--table", name, "--format", "json", *args).json["tables"]
    return [dict(zip((column["heading"] for column in only["columns"]), row)) for row in only["rows"]]
