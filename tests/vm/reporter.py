"""A plugin for the pytest inside the test host: it sends each test's outcome out over the second serial port."""

import json
import os
import termios

port = os.open("/dev/ttyS1", os.O_WRONLY | os.O_NOCTTY)
reports = []


def pytest_runtest_logreport(report):
    reports.append(report)


def outcome():
    failed = [report for report in reports if report.failed]
    if failed:
        sections = [f"--- {title}\n{text[-4000:]}" for title, text in reports[-1].sections]
        return "failed", "\n".join([report.longreprtext[-12000:] for report in failed] + sections)
    for report in reports:
        if report.skipped:
            return "skipped", report.longrepr[2] if isinstance(report.longrepr, tuple) else "expected to fail"
    return ("passed", "") if any(report.when == "call" for report in reports) else ("failed", "it never ran")


def pytest_runtest_logfinish(nodeid):
    kind, text = outcome()
    reports.clear()
    with open(port, "w", closefd=False) as line:
        print(json.dumps({"test": nodeid, "outcome": kind, "text": text}), file=line)
    termios.tcdrain(port)
