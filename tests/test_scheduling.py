"""The example workflow's own shell steps, with stand-ins for `gh` and `swaybench`."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.sites import finished, small_study
from support.studies import ROOT
from swaybench.core.files import bundled

WORKFLOW = bundled("params", "monthly-workflow.yml")
STEPS = {step.get("id"): step for step in yaml.safe_load(WORKFLOW.read_text())["jobs"]["study"]["steps"]}
STAND_INS = {
    "gh": """case "$1 $2" in
        api*) echo "$VISIBILITY" ;;
        "release list") ls "$RELEASES" ;;
        "release download") cp -r "$RELEASES/$3" "$7" ;;
        "release create") mkdir -p "$RELEASES/$3" && cp "$4" "$RELEASES/$3" ;;
    esac""",
    "swaybench": 'touch "outputs/$4"; exit "$EXIT"',
}


@pytest.fixture
def job(tmp_path):
    """Runs steps in a fresh folder, as far as the first that fails, and gives the folder and the status."""
    if not shutil.which("timeout"):
        pytest.skip("the workflow's steps use GNU coreutils")
    for name, script in STAND_INS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "releases").mkdir()

    def run(name, ids, **variables):
        folder = tmp_path / name
        folder.mkdir()
        environment = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RELEASES": tmp_path / "releases"}
        environment |= {"RUNNER_TEMP": folder, "GITHUB_OUTPUT": folder / "output", **variables}
        for each in ids:
            command = ["bash", "-eo", "pipefail", "-c", STEPS[each]["run"]]
            if status := subprocess.run(command, cwd=folder, env=environment, check=False).returncode:
                break
        return folder, status

    return run


@pytest.mark.parametrize("code", [0, 1, 3])
def test_a_run_is_saved_whatever_its_status_and_the_job_then_ends_with_it(job, code):
    folder, status = job("first", ["restore", "study", "save"], RUN_ID="2026-01", EXIT=str(code))
    assert (status, (folder / "output").read_text()) == (0, f"status={code}\n")
    assert job("end", ["conclude"], STATUS=str(code))[1] == code
    assert (job("next", ["restore"])[0] / "outputs" / "2026-01").exists()


def test_the_days_after_run_the_study_only_if_it_is_waiting(job, tmp_path):
    assert job("end", ["conclude"], STATUS="4")[1] == 0
    for status, output in (("finished", "idle=true\n"), ("waiting", "status=0\n")):
        script = f'mkdir -p outputs/s/m; echo \'  "status": "{status}",\' > outputs/s/m/summary.json'
        (tmp_path / "gh").write_text(f"#!/bin/sh\n{script}\n")
        folder, _ = job(status, ["restore", "study"], RUN_ID="m", EXIT="0", ONLY_COLLECT="true")
        assert (folder / "output").read_text() == output


def test_a_failed_listing_is_not_taken_for_an_empty_archive(job, tmp_path):
    assert job("first", ["restore"], RELEASES=tmp_path / "missing")[1] != 0


@pytest.mark.parametrize(("visibility", "status"), [("private", 0), ("public", 1), ("", 1)])
def test_only_a_private_repository_may_hold_the_archive(job, visibility, status):
    assert job("first", ["private"], VISIBILITY=visibility)[1] == status


def test_a_study_of_ones_own_task_ends_green_with_nothing_published(tmp_path):
    (tmp_path / "cases.csv").write_text("text,expected\nTaxi,approve\nGift,reject\n")
    finished(small_study(tmp_path, stability=None, task={"cases": "cases.csv", "prompts": {"p": "{{text}}"}}))
    (tmp_path / "site").mkdir()
    (tmp_path / "site/.nojekyll").touch()
    environment = os.environ | {"STUDY": "study.yaml", "GITHUB_STEP_SUMMARY": "summary"}
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    command = ["bash", "-eo", "pipefail", "-c", STEPS["publish"]["run"]]
    subprocess.run(command, cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "summary").read_text().startswith("Nothing was published")
    assert [path.name for path in (tmp_path / "site").iterdir()] == [".nojekyll"]


def test_the_docs_gate_job_stays_green_where_it_may_not_comment(tmp_path):
    [job] = re.findall(r"```yaml\n(name: Prompt gate.*?)```", (ROOT / "docs/task.md").read_text(), re.DOTALL)
    [step] = [each for each in yaml.safe_load(job)["jobs"]["gate"]["steps"] if "gh pr" in each.get("run", "")]
    (tmp_path / "gate.md").write_text("## PASSED\n")
    command = ["bash", "-e", "-c", f"gh() {{ return 1; }}\n{step['run']}"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"GITHUB_STEP_SUMMARY": "summary"}, check=True)
    assert (tmp_path / "summary").read_text() == "## PASSED\n"


@pytest.mark.skipif(
    not (shutil.which("actionlint") or os.environ.get("CI")), reason="actionlint is not installed"
)
def test_actionlint_accepts_the_workflow():
    subprocess.run(["actionlint", WORKFLOW], check=True)
