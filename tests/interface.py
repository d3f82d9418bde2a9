"""What a program that uses escprobe may rely on. Each release keeps its own as interface.json."""

import re

# What is beneath these is the user's or the sandbox's, and no field of ours.
OPEN_ENDED = ("evidence", "details", "seccomp_profile", "pod")


def commands(escprobe):
    return re.findall(r"^  ([a-z]+)  ", escprobe("--help").out, re.MULTILINE)


def flags(escprobe, command):
    return re.findall(r"^  (--[a-z-]+)", escprobe(command, "--help").out, re.MULTILINE)


def fields(value, path=""):
    if isinstance(value, list):
        return {field for item in value for field in fields(item, path)}
    if not isinstance(value, dict) or path.endswith(OPEN_ENDED):
        return set()
    return {field for key, item in value.items() for field in (f"{path}.{key}", *fields(item, f"{path}.{key}"))}


def interface(escprobe, baseline):
    """With the release's database as escprobe's own."""
    reports = [escprobe("report", "--format=json", *more).json for more in (["--run=all"], ["--baseline", baseline])]
    return {
        "flags": sorted(f"{command} {flag}" for command in commands(escprobe) for flag in flags(escprobe, command)),
        "fields": sorted(fields(reports)),
    }
