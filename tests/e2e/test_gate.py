"""The gate on real sandboxes: by hand, through make, and as the GitHub Action and the GitLab job run it."""

import json
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
import yaml
from support import BUILD, ROOT, Escprobe, need

COMPOSE = """\
services:
  agent:
    image: example
    read_only: true
    network_mode: none
    volumes:
      - ./work:/work
"""
PROBES = "--probes=rootfs_write,raw_socket"
RUN = ("run", "--runtime=runc", "--profile=compose.yaml", PROBES)
GATE = (*RUN, "--baseline=escprobe-baseline.yaml")
EXAMPLE_BASELINE, WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/ci.md").read_text(), re.DOTALL)
JOB = yaml.safe_load(GITLAB)["escprobe"]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
# Keeps a make that the tests start apart from the one that started the tests.
QUIET_MAKE = {"NO_INSTALL": "1", "MAKEFLAGS": "", "MAKELEVEL": "0"}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """A project whose baseline has one known finding."""
    need("runc")
    escprobe = Escprobe(tmp_path_factory.mktemp("project"))
    escprobe.write("compose.yaml", COMPOSE)
    assert escprobe(*RUN).status == 1
    assert escprobe("baseline", "--output=escprobe-baseline.yaml").status == 0
    return escprobe


@pytest.fixture
def checkout(recorded, escprobe):
    """The same project in another folder, as in CI."""
    for name in ("compose.yaml", "escprobe-baseline.yaml"):
        shutil.copy(recorded.folder / name, escprobe.folder)
    return escprobe


def delete_read_only(escprobe):
    escprobe.write("compose.yaml", COMPOSE.replace("    read_only: true\n", ""))


def shell(escprobe, script, **env):
    command = ["bash", "-e", "-c", script]
    environment = escprobe.environment({**QUIET_MAKE, **{name: str(value) for name, value in env.items()}})
    return subprocess.run(command, cwd=escprobe.folder, env=environment, capture_output=True, text=True, check=False)


def make_variables(escprobe):
    build = BUILD.relative_to(ROOT) if BUILD.is_relative_to(ROOT) else BUILD
    return f"BUILD={build} DB={escprobe.db} RUNTIME=runc"


def test_deleting_read_only_fails_the_gate_and_names_the_fix(checkout):
    assert checkout(*GATE).status == 0
    delete_read_only(checkout)
    done = checkout(*GATE, "--output=out.sarif", "--output=out.md")
    worse = done.out[done.out.index("Worse than the baseline") :]
    assert done.status == 1 and "rootfs_write" in worse and "fix: read_only: true (compose.yaml:2)" in worse
    assert "raw_socket" not in worse and "read_only: true" in (checkout.folder / "out.md").read_text()
    results = json.loads((checkout.folder / "out.sarif").read_text())["runs"][0]["results"]
    (result,) = [result for result in results if result["ruleId"] == "rootfs_write"]
    place = result["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("compose.yaml", 2)
    diff = checkout("diff")
    assert diff.status == 1 and re.search(r"read_only +was true, now false", diff.out)


@pytest.mark.slow
def test_deleting_a_pods_runtime_class_fails_the_gate(escprobe):
    need("runc", "runsc")
    container = {"name": "agent", "image": "example", "securityContext": {"readOnlyRootFilesystem": True}}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "agent"}, "spec": {"containers": [container]}}
    run = ("--profile=pod.yaml", "--probes=rootfs_write")
    escprobe.write("pod.yaml", yaml.safe_dump({**pod, "spec": {**pod["spec"], "runtimeClassName": "gvisor"}}))
    assert escprobe.run(*run).verdicts(runtime="runsc") == {"rootfs_write": "denied"}
    escprobe("baseline", "--output=b.yaml")
    escprobe.write("pod.yaml", yaml.safe_dump(pod))
    done = escprobe.run(*run, "--runtime=runc", "--baseline=b.yaml")
    assert done.status == 1 and done.verdicts() == {"rootfs_write": "denied"}
    assert [change["subject"] for change in done.json["changes"] if change["effect"] == "worse"] == [
        "boundary",
        "runtime",
    ]


@pytest.mark.parametrize("flag", ["--baseline=compose.yaml", "--output=json=compose.yaml", "--output=json=no/where"])
def test_a_bad_baseline_or_output_starts_and_stores_nothing(escprobe, flag):
    path = escprobe.write("compose.yaml", COMPOSE)
    assert escprobe(*RUN, flag).status == 2 and not escprobe.db.exists() and path.read_text() == COMPOSE


@pytest.mark.slow
def test_make_writes_a_baseline_and_the_gitlab_job_holds_to_it(escprobe):
    need("runc")
    escprobe.write("compose.yaml", COMPOSE)
    (escprobe.folder / "tools").mkdir()
    (escprobe.folder / "tools/escprobe").symlink_to(ROOT)
    (job,) = JOB["script"]
    job = job.replace('ARGS="', f'{make_variables(escprobe)} ARGS="{PROBES} ')
    files = f"PROFILE={escprobe.folder}/compose.yaml BASELINE={escprobe.folder}/escprobe-baseline.yaml"
    baseline, gate = (
        f"make -C tools/escprobe {target} {files} {make_variables(escprobe)} ARGS={PROBES}"
        for target in ("baseline", "gate")
    )
    assert shell(escprobe, job, CI_PROJECT_DIR=escprobe.folder).returncode != 0
    for script in (baseline, gate, job):
        done = shell(escprobe, script, CI_PROJECT_DIR=escprobe.folder)
        assert done.returncode == 0, done.stdout + done.stderr
    delete_read_only(escprobe)
    assert shell(escprobe, gate).returncode != 0
    assert shell(escprobe, job, CI_PROJECT_DIR=escprobe.folder).returncode != 0
    junit = ElementTree.parse(escprobe.folder / JOB["artifacts"]["reports"]["junit"])
    assert "read_only" in junit.find(".//testcase[failure]").get("name")


def run_action(escprobe, **inputs):
    """Runs the Action's step as a runner would. Returns the process, the Action's outputs and the job's summary."""
    (step,) = ACTION["runs"]["steps"]
    env = {
        name: inputs.get(re.fullmatch(r"\${{ inputs.([\w-]+) }}", value)[1], "") for name, value in step["env"].items()
    }
    output, summary = escprobe.write("output", ""), escprobe.write("summary", "")
    files = {"GITHUB_OUTPUT": output, "GITHUB_STEP_SUMMARY": summary}
    done = shell(escprobe, step["run"], **env, **files, GITHUB_ACTION_PATH=ROOT, RUNNER_TEMP=escprobe.folder)
    return done, dict(line.split("=", 1) for line in output.read_text().splitlines()), summary.read_text()


@pytest.mark.slow
def test_the_action_fails_the_job_and_writes_its_summary(checkout):
    inputs = {"profile": "compose.yaml", "runtime": "runc", "baseline": "escprobe-baseline.yaml", "args": PROBES}
    done, outputs, summary = run_action(checkout, **inputs)
    assert (done.returncode, outputs["status"]) == (0, "0") and "The same as the baseline" in summary, done.stderr
    delete_read_only(checkout)
    done, outputs, summary = run_action(checkout, **inputs)
    assert done.returncode == 1 and "read_only: true" in summary and set(outputs) == set(ACTION["outputs"])
    assert "rootfs_write" in (checkout.folder / outputs["sarif"]).read_text()


@pytest.mark.slow
def test_without_a_profile_the_action_checks_the_project(escprobe):
    escprobe.write("agent/compose.yaml", COMPOSE)
    inputs = {"path": "agent", "runtime": "runc", "args": PROBES}
    done, _, summary = run_action(escprobe, **inputs)
    assert done.returncode == 1 and "forge and sniff packets" in summary, done.stderr
    assert run_action(escprobe, **inputs, **{"fail-on": "high"})[0].returncode == 0
    assert run_action(escprobe, **inputs, profile="agent/compose.yaml")[0].returncode == 2


@pytest.mark.slow
def test_the_action_takes_a_binary_in_place_of_a_build(escprobe):
    escprobe.write("given", f'#!/bin/sh\ntouch used\nexec {escprobe.program} "$@"\n')
    inputs = {"profile": "hardened", "args": PROBES}
    done, outputs, _ = run_action(escprobe, binary="given", **inputs)
    assert outputs["status"] == "0" and (escprobe.folder / "used").exists(), done.stderr
    done, *_ = run_action(escprobe, binary="absent", **inputs)
    assert done.returncode == 2 and "names no file" in done.stdout


@pytest.mark.slow
def test_the_action_runs_none_of_its_inputs(escprobe):
    done, outputs, summary = run_action(escprobe, profile='"; touch ran; $(touch ran)', args="--user '$(touch ran)'")
    assert done.returncode == 2 and "Nothing was tested" in summary and "sarif" not in outputs
    assert not (escprobe.folder / "ran").exists()


def test_actionlint_accepts_the_workflow_and_the_action(escprobe):
    actionlint = BUILD / "engines" / "actionlint" / "bin" / "actionlint"
    need(str(actionlint))
    escprobe.write("tools/escprobe/action.yml", (ROOT / "action.yml").read_text())
    (escprobe.folder / ".git").mkdir()
    for text, accepted in ((WORKFLOW, True), (WORKFLOW.replace("fail-on:", "fail-no:"), False)):
        escprobe.write(".github/workflows/sandbox.yml", text)
        done = shell(escprobe, str(actionlint))
        assert (done.returncode == 0) == accepted, done.stdout + done.stderr


def test_the_manuals_baseline_is_one(recorded, tmp_path):
    (tmp_path / "b.yaml").write_text(EXAMPLE_BASELINE)
    assert "was denied, now not run" in recorded("report", "--baseline", tmp_path / "b.yaml").out
