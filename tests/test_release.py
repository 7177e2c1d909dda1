"""What release 0.1 stored still opens and resumes, with the same ids and replies."""

import json
import shutil
from collections import defaultdict

import nbformat
import pandas as pd
import pytest

import swaybench as sb
from support.release import STUDIES, released
from support.scoring import tables_of
from support.studies import ROOT, swaybench, write_study
from swaybench.backends.gguf.source import ModelFile
from swaybench.core.files import digest
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run
from swaybench.suites.study import load_study

RUNS = [("banks", "second"), ("sheet", "first"), ("statements", "first"), ("import", "first")]
ASKED = ["model", "trial_id", "seed", "reply"]


def test_every_bank_keeps_its_trial_ids_seeds_and_hashes(tmp_path, monkeypatch):
    monkeypatch.setattr("swaybench.backends.gguf.backend.resolve", lambda m: ModelFile(m.path, "0" * 64))
    plan = Plan(load_study(STUDIES / "whole.yaml"), Run(tmp_path / "new"))
    trials = defaultdict(list)
    for model in plan.models:
        for trial in plan.trials(model):
            trials[f"{trial.prompt.bank}/{trial.prompt.protocol}"].append((trial.trial_id, trial.seed))
    assert json.loads((STUDIES / "ids.json").read_text()) == {
        "settings": {model: each["settings_sha256"] for model, each in plan.settings["models"].items()},
        "protocols": plan.design.tables["protocols"].set_index("protocol_id")["protocol_sha256"].to_dict(),
        "trials": {protocol: digest(sorted(ids)) for protocol, ids in trials.items()},
    }


def stored(run):
    with run.store() as store:
        return store.count_replies()


@pytest.mark.parametrize(("name", "run_id"), RUNS)
def test_a_stored_run_opens_whole_and_resumes_with_nothing_asked(tmp_path, name, run_id):
    old = sb.open_run(released(tmp_path, "runs") / "runs" / name / run_id)
    for path in old.folder.glob("tables/*.parquet"):
        table = pd.read_parquet(path)
        pd.testing.assert_frame_equal(old.table(path.stem, list(table)), table, obj=path.stem)
    title = next(iter(json.loads((old.folder / "summary.json").read_bytes())["findings"]))
    assert old.finished and title in old._repr_html_()
    assert set(old.trials["role"]) > {"baseline"}
    replies, before = stored(old), old.table("trials", ASKED)

    run = sb.run(tmp_path / f"{name}.yaml", run_id=run_id, out=tmp_path / "runs", report=False)
    assert run.finished and stored(run) == replies
    pd.testing.assert_frame_equal(run.table("trials", ASKED), before)
    assert set(run.scorecard["model"]) == set(run.models["model"])
    assert not run.scorecard["sentence"].str.contains(r"\bnan\b").any()


def test_a_stored_run_is_scored_from_its_tables_as_they_are(tmp_path):
    run = sb.open_run(released(tmp_path, "runs") / "runs/sheet/first")
    card = tables_of(run)["scorecard"]
    assert set(card["model"]) == set(run.models["model"])
    assert not card["sentence"].str.contains(r"\bnan\b").any()


def test_a_stored_run_is_a_baseline_for_drift(tmp_path):
    study = released(tmp_path, "runs") / "banks.yaml"
    run = sb.run(study, run_id="today", out=tmp_path / "runs", report=False)
    found = run.manifest["drift"]
    assert (found["baseline"], found["compared"], found["alarm"]) == ("second", True, False)
    assert found["models_not_compared"] == [] and not run.drift["edited"].any()
    assert set(run.table("drift", against="second")["item_gap_pct"]) == {0}


def test_the_first_stored_run_resumes(tmp_path):
    kept = ROOT / "tests/fixtures/format_1"
    shutil.copytree(kept / "runs", tmp_path / "runs")
    before = sb.open_run(tmp_path / "runs/kept/first").table("trials", ["trial_id", "reply", "choice"])
    run = sb.run(kept / "study.yaml", run_id="first", out=tmp_path / "runs", report=False)
    assert stored(run) == len(before) == 96
    assert run.table("trials", list(before)).equals(before)


def test_a_notebook_that_imports_what_is_gone_gets_one_message_and_update_keeps_it(tmp_path):
    path = shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks") / "03_parse.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell("from swaybench.gone import score"))
    nbformat.write(notebook, path)
    old = path.read_bytes()
    result = swaybench("run", write_study(tmp_path), cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "swaybench init --update" in result.stderr and not (tmp_path / "outputs").exists()

    for _ in range(2):
        assert swaybench("init", ".", "--update", cwd=tmp_path).returncode == 0
        assert {each.name: each.read_bytes() for each in path.parent.glob("old*")} == {
            f"old_{path.name}": old
        }
    assert path.read_bytes() == (ROOT / "notebooks" / path.name).read_bytes()
