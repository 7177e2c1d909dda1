"""What release 0.1 stored still opens and resumes, with the same ids and figures."""

import json
import shutil
from collections import defaultdict

import pandas as pd
import pytest

import swaybench as sb
from support.release import STUDIES, released
from support.studies import ROOT, swaybench
from swaybench.backends.gguf.source import ModelFile
from swaybench.core.files import digest
from swaybench.suites.study import load_study
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run

RUNS = [("banks", "second"), ("sheet", "first"), ("statements", "first"), ("import", "first")]
PROSE = ["reason", "off_curve_reason"]
# By table: the columns whose rule was wrong in the release. docs/publishing.md lists the corrections.
CORRECTED = {
    "stability": ["sway_low_pct", "sway_high_pct"],
    "rewordings": ["sway_low_pct", "sway_high_pct"],
    "prompts": ["reader"],
    # The loss has gained a part, the answers that spacing changes; and a lost reply favours no position.
    "choice": [
        *("loss_pct", "standing", "behind_pct", "behind_low_pct", "behind_high_pct", "more_items"),
        "position_bias_pct",
    ],
    "choice_parts": ["points_pct"],
    "choice_items": ["loss_pct"],
}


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
def test_a_stored_run_opens_and_resumes_with_nothing_asked_and_the_same_figures(tmp_path, name, run_id):
    old = sb.open_run(released(tmp_path, "runs") / "runs" / name / run_id)
    before = {table: pd.read_parquet(old.folder / f"tables/{table}.parquet") for table in old.tables}
    replies = stored(old)
    assert old.finished and "steady" in old._repr_html_()
    assert set(old.trials["role"]) > {"baseline"}

    run = sb.run(tmp_path / f"{name}.yaml", run_id=run_id, out=tmp_path / "runs", report=False)
    assert run.finished and stored(run) == replies
    different = []
    for table, was in before.items():
        now = run.table(table, list(was))
        if table in ("choice", "choice_parts"):
            keys = was.filter(["model", "part"])
            now = keys.merge(now, "left", list(keys))
        for column in was.columns.difference([*PROSE, *CORRECTED.get(table, ())]):
            try:
                pd.testing.assert_series_equal(now[column], was[column], atol=1e-8)
            except AssertionError:
                different.append(f"{table}.{column}")
    assert not different


def test_the_first_stored_run_resumes(tmp_path):
    kept = ROOT / "tests/fixtures/format_1"
    shutil.copytree(kept / "runs", tmp_path / "runs")
    before = sb.open_run(tmp_path / "runs/kept/first").table("trials", ["trial_id", "reply", "choice"])
    run = sb.run(kept / "study.yaml", run_id="first", out=tmp_path / "runs", report=False)
    assert stored(run) == len(before) == 96
    assert run.table("trials", list(before)).equals(before)


def test_notebooks_that_import_what_is_gone_get_one_message_and_update_keeps_them(tmp_path):
    released(tmp_path, "notebooks")
    old = {path.name: path.read_bytes() for path in tmp_path.glob("notebooks/*.ipynb")}
    result = swaybench("run", "banks.yaml", cwd=tmp_path)
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)
    assert "swaybench init --update" in result.stderr and not (tmp_path / "outputs").exists()

    for _ in range(2):
        assert swaybench("init", ".", "--update", cwd=tmp_path).returncode == 0
        assert {path.name[4:]: path.read_bytes() for path in tmp_path.glob("notebooks/old*")} == old
    for name in old:
        assert (tmp_path / "notebooks" / name).read_bytes() == (ROOT / "notebooks" / name).read_bytes()
