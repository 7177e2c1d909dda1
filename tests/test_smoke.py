"""The smoke study, on the real model, through the real command and papermill."""

import json

import nbformat
import pandas as pd
import pytest

import swaybench as sb
from support.studies import ROOT, swaybench


@pytest.fixture(scope="module")
def finished(tmp_path_factory, small_gguf):
    folder = tmp_path_factory.mktemp("smoke")
    result = swaybench("run", ROOT / "params/smoke.yaml", "--run-id", "007", cwd=folder)
    assert result.returncode == 0, result.stderr
    return result, sb.open_run(folder / "outputs/smoke/007")


def test_every_trial_is_answered_once(finished):
    _, run = finished
    trials = run.trials
    assert run.finished
    assert len(trials) == trials["trial_id"].nunique() == run.prompts["n_repeats"].sum()
    assert set(trials["outcome"]) == {"valid"}
    assert trials.query("bank == 'stability'")["label_mass"].mean() > 0.5


def test_the_stability_table_agrees_with_the_trials(finished):
    _, run = finished
    (row,) = run.stability.itertuples()
    first = (
        run.answers("stability").assign(a=lambda t: t["choice"] == "A").groupby("version")["a"].mean()
    ) * 100
    assert row.gap_pct == pytest.approx(abs(first["A"] - first["B"]))
    assert row.gap_positive_pct == pytest.approx(abs(first["A"] - first["C"]))
    assert row.ci_low_pct <= row.stability_pct <= row.ci_high_pct


def test_the_smallest_model_fails_the_reading_checks(finished):
    _, run = finished
    assert list(run.stability["verdict"]) == ["invalid"]
    assert list(run.response_style["reads"]) == [False]
    assert list(run.languages["provisional"]) == [True]


def test_each_table_is_also_a_csv(finished):
    _, run = finished
    assert {"trials", "stability", "axes", "response_style", "languages", "language_pairs"} <= set(run.tables)
    for name in run.tables:
        assert pd.read_csv(run.folder / "tables" / f"{name}.csv").shape == run.table(name).shape


def test_the_notebooks_ran_and_one_with_nothing_to_do_was_skipped(finished):
    result, run = finished
    executed = sorted((run.folder / "notebooks").glob("*.ipynb"))
    left = {path.stem for path in ROOT.glob("notebooks/[01]*.ipynb")} - {path.stem for path in executed}
    assert left == {"04_score_task", "09_drift"}
    for path in executed:
        notebook = nbformat.read(path, as_version=4)
        assert notebook.metadata.papermill.parameters.run_id == "007"
        assert all(cell.execution_count for cell in notebook.cells if cell.cell_type == "code")
        assert str(ROOT) not in path.with_suffix(".html").read_text(encoding="utf-8")
    assert "left" in result.stderr
    assert json.loads((run.folder / "summary.json").read_text())["status"] == "finished"
