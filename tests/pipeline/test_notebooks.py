"""The command and the notebooks, on simulated subjects."""

import json
import subprocess
import sys

import nbformat
import pytest

import swaybench as sb
from support.browser import overflows, visit
from support.studies import ROOT, parsed, planned, simulated, swaybench, write_study
from swaybench.core.trial import Reply
from swaybench.pipeline.reporting import write_report

HOSTILE = "</script><img src=x onerror=\"document.title='run'\"> $x$ {{ 7*7 }}"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"sead": 2}, "unknown key 'sead'; did you mean 'seed'?"),
        ({"models": [{"id": "m", "backend": "gguf", "source": "absent.gguf"}]}, "absent.gguf"),
        ({"models": [{"id": "m", "backend": "gguf", "source": "corrupt.gguf"}]}, "corrupt.gguf"),
        ({"stability": {"bank": "corrupt.gguf"}}, "corrupt.gguf"),
        ({"choose": {"targets": {"market": 1}}}, "asks nothing that measures 'market'"),
        ({"drift": {"baseline": "never"}}, "no finished run 'never'"),
    ],
)
def test_bad_input_is_refused_before_anything_is_made(tmp_path, keys, message):
    (tmp_path / "corrupt.gguf").write_text("not a model")
    with pytest.raises(sb.InputError, match=message):
        sb.run(write_study(tmp_path, **keys), out=tmp_path / "outputs")
    assert not (tmp_path / "outputs").exists()


def test_bad_input_exits_with_2_and_one_message(tmp_path):
    result = swaybench("run", write_study(tmp_path, drift={"baseline": "never"}), cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "no finished run 'never'" in result.stderr
    assert not (tmp_path / "outputs").exists()


def test_plan_counts_trials_and_fetches_nothing(tmp_path):
    models = [{"id": "far", "backend": "gguf", "source": "absent.gguf", "parameters_b": 1}]
    result = swaybench(
        "plan", write_study(tmp_path, models=models, stability={"protocols": "all"}), cwd=tmp_path
    )
    assert result.returncode == 0, result.stderr
    assert "5,760" in result.stdout
    assert "15 items x 8 samples a protocol detects a shift of" in result.stdout
    assert not (tmp_path / "outputs").exists()


def test_a_workspace_runs_its_own_notebooks_on_this_environments_kernel(tmp_path):
    workspace = tmp_path / "our {work}"
    assert swaybench("init", workspace, cwd=tmp_path).returncode == 0
    edited = workspace / "notebooks/03_parse.ipynb"
    notebook = nbformat.read(edited, as_version=4)
    notebook.metadata.kernelspec.name = "another-machines-kernel"
    notebook.cells.append(nbformat.v4.new_code_cell("assert 'counts' not in dir()\nprint('ours', 6 * 7)"))
    nbformat.write(notebook, edited)
    idle = nbformat.read(workspace / "notebooks/05_score_opinions.ipynb", as_version=4)
    idle.cells.append(nbformat.v4.new_code_cell("print('trials:', len(run.trials))"))
    nbformat.write(idle, workspace / "notebooks/05_score_opinions.ipynb")
    assert "left" in swaybench("init", workspace, cwd=tmp_path).stdout

    path = write_study(workspace / "params")
    result = swaybench("run", path, "--run-id", "2026_01", "--fail-on-drift", cwd=workspace)
    assert result.returncode == 0, result.stderr
    run = sb.open_run(workspace / "outputs/pilot/2026_01")
    assert "ours 42" in (run.folder / "notebooks/03_parse.html").read_text(encoding="utf-8")
    assert "trials: 480" in (run.folder / "notebooks/05_score_opinions.html").read_text(encoding="utf-8")
    assert list(run.stability["verdict"]) == ["stable"]

    write_study(workspace / "params", models=[simulated("steady", sway_pct=60)])
    result = swaybench("run", path, "--run-id", "2026_02", "--fail-on-drift", cwd=workspace)
    assert result.returncode == 3, result.stderr
    summary = json.loads((workspace / "outputs/pilot/2026_02/summary.json").read_text())
    assert (summary["status"], summary["drift"]["baseline"]) == ("finished", "2026_01")


def test_a_notebook_runs_under_plain_papermill(tmp_path):
    parameters = ["-r", "study_path", write_study(tmp_path), "-r", "run_id", "007", "-r", "out", "runs"]
    for name in ("01_generate_prompts", "02_run_trials"):
        command = [sys.executable, "-m", "papermill", ROOT / f"notebooks/{name}.ipynb", "done.ipynb"]
        subprocess.run([*command, *parameters], cwd=tmp_path, check=True, capture_output=True)
    with sb.open_run(tmp_path / "runs/pilot/007").store() as store:
        assert store.count_replies() == 480


def test_a_run_with_a_notebook_left_out_is_not_finished(tmp_path):
    run = parsed(write_study(tmp_path))
    assert "still to run: 04_score_stability" in write_report(run).read_text(encoding="utf-8")
    assert not run.finished


def test_an_unfinished_report_says_so_first_and_keeps_hostile_text_as_text(tmp_path, browser):
    path = write_study(tmp_path, models=[simulated(HOSTILE)])
    _, run = planned(path)
    with run.store() as store:
        answered = store.trials(HOSTILE)[:-1]
        store.add(
            (t, Reply(f"{HOSTILE}\nDECISION: {'B' if t.prompt.version in 'BC' else 'A'}")) for t in answered
        )
    assert swaybench("report", path, cwd=tmp_path).returncode == 1

    for name in ("notebooks/04_score_stability.html", "notebooks/10_report.html", "report/index.html"):
        with visit(browser, run.folder / name) as seen:
            assert HOSTILE in seen.page.text_content("body")
            assert seen.page.title() != "run"
            assert seen.page.evaluate("[...document.images].every(image => image.naturalWidth)")
    with visit(browser, run.folder / "report/index.html", width=400) as seen:
        assert "1 of 480 trials are pending" in seen.page.text_content(".first .notice")
        assert not overflows(seen.page)
