"""`make test-arm64`: the harness and the probes on an arm64 kernel, under emulation."""

import shlex

from support import BUILD, CORE, DOCKER_ALLOWS, HELD
from vm.machine import Machine, arm64

RUNTIMES = ("runc", "crun")


def test_the_core_suite_gives_the_verdicts_of_x86(escprobe):
    outbox = escprobe.folder / "outbox"
    outbox.mkdir()
    run = [BUILD / "arm64" / "escprobe", "run", "--campaign=comparison", f"--runtime={','.join(RUNTIMES)}"]
    script = f"{shlex.join(map(str, run))} --jobs=1 --timeout=120 --db=/tmp/db; cp /tmp/db {shlex.quote(str(outbox))}"
    print(Machine("plain", ["sh", "-c", script], outbox=outbox, platform=arm64()).finish(3600))
    result = escprobe("report", "--db", outbox / "db", "--format", "json")
    assert result.json["runs"][0]["host"]["architecture"] == "aarch64"
    for runtime in RUNTIMES:
        stock = result.verdicts(runtime=runtime, profile="stock")
        assert stock == {probe: "allowed" if probe in DOCKER_ALLOWS else "denied" for probe in CORE}
        assert result.verdicts(runtime=runtime, profile="hardened") == dict.fromkeys(CORE, "denied")
    assert {a["control"] for a in result.attempts() if a["verdict"] in HELD} == {"fired"}
