"""Sites that release 0.1 published. Never make corrected.tar.xz again.

It holds that release's study, two runs and site, of simulated subjects. `chatty` drafts inside reasoning
marks and dresses its answers, `backward` takes the worse option, `steady` moves in one scenario, `yes-sayer`
does not read, and the sheet was numbered afresh between the runs.
"""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from typer.testing import CliRunner

from support.release import released
from support.sites import finished, forge, published, resealed, small_study, without_pages, without_pictures
from support.studies import WORDING, simulated
from swaybench.cli import app
from swaybench.core.errors import SwaybenchError
from swaybench.suites.study import load_study
from swaybench.pipeline.tabulating import tabulate
from swaybench.publishing.compare import read_cells
from swaybench.publishing.format import read_record
from swaybench.publishing.verify import verify
from swaybench.runs.run import Run

LANE = "open-lane/2026.jsonl"


def unpacked(folder):
    shutil.unpack_archive(Path(__file__).parent / "corrected.tar.xz", folder, filter="data")
    return folder


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = unpacked(tmp_path_factory.mktemp("format_1")) / "site"
    return site, verify(site)


def test_a_site_of_every_bank_verifies_with_status_0(tmp_path):
    done = CliRunner().invoke(app, ["verify", str(released(tmp_path, "site") / "site")])
    assert done.exit_code == 0, done.output
    assert "by the reader and rules of release 0.1" in done.output


def test_the_command_prints_each_old_and_new_value(original, monkeypatch):
    site, result = original
    monkeypatch.setattr("swaybench.publishing.verify.verify", lambda folder: result)
    output = CliRunner().invoke(app, ["verify", str(site)]).output
    for cell in result.corrections.itertuples():
        assert f"{cell.column} {cell.old or 'none'} -> {cell.new or 'none'}" in output


@pytest.mark.parametrize(
    ("file", "model", "column"),
    [
        ("stability.csv", "chatty", "gap_pct"),
        ("stability.csv", "backward", "verdict"),
        ("stability.csv", "steady", "sway_high_pct"),
        ("tables/response_style.csv", "chatty", "lost_pct"),
        ("tables/origin_scores.csv", "", "n_models"),
        ("tables/pca_models.csv", "yes-sayer", "pc1"),
        ("tables/drift.csv", "steady", "n_items"),
    ],
)
def test_each_corrected_rule_is_repeated_and_listed(original, file, model, column):
    site, result = original
    assert result.problems == []
    listed = result.corrections.query("file == @file and model == @model and column == @column")
    assert len(listed) and set(listed["old"]) <= {"", *read_cells(site / file)[column]}
    assert (listed["old"] != listed["new"]).all()


def as_read_today(rows):
    draft = next(row for row in rows if row["response_text"].startswith("<|channel|>"))
    draft["token"] = draft["response_text"][-1]


def test_a_reading_forged_to_be_todays_is_caught(tmp_path):
    forge(site := unpacked(tmp_path) / "site", LANE, as_read_today)
    assert "but reads as" in verify(site).problems[0]


def test_an_altered_figure_is_caught_though_its_rule_was_corrected(tmp_path):
    site = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "site")
    high = read_cells(site / "stability.csv")["sway_high_pct"][1]
    forge(site, "stability.csv", lambda text: text.replace(high, "1.5", 1))
    assert "sway_high_pct for r1" in verify(site).problems[0]


def test_a_changed_run_is_not_passed_off_as_a_correction(tmp_path):
    site = shutil.copytree(Path(__file__).parent / "format_1", tmp_path / "site")
    (site / "tables").mkdir()
    (site / "tables/models.csv").write_text("run,model,instrument_suspect\n")  # which the fixture lacks
    resealed(site)
    models = [simulated("free"), simulated("forced", answering="forced")]
    finished(study := small_study(tmp_path, name=read_record(site).name, models=models))
    with without_pages(), pytest.raises(SwaybenchError, match="a published number would change"):
        published(study)


def test_the_site_is_extended_and_keeps_its_old_figures_beside_the_new(original, tmp_path):
    study, site = unpacked(tmp_path) / "study.yaml", tmp_path / "site"
    tabulate(load_study(study), again := Run(tmp_path / "outputs/corrected/r1"))  # as `report` does
    again.record(status="finished")
    small = study.read_text().partition("stability:")[0] + f"stability: {{protocols: [{WORDING}], limit: 2}}"
    study.write_text(small)
    finished(study, "r3", "2026-03-05")
    with without_pictures():
        assert published(study, with_questions=True).runs == ["r1", "r2", "r3"]
        result = verify(site)
    assert (result.problems, result.unverified) == ([], "")
    listed = read_cells(site / "corrections.csv")
    pd.testing.assert_frame_equal(listed, result.corrections)
    # Only now can the guard lane's replies be read again too.
    before = original[1].corrections.query("file == 'stability.csv' and row == @WORDING")
    assert len(before.merge(listed)) == len(before) > 0
    assert len(listed.query("model == 'chatty' and row.str.contains('anchoring') and column == 'gap_pct'"))
