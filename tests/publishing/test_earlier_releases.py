"""Sites that releases 0.1 and 0.2 published. Never make corrected.tar.xz again.

It holds 0.1's study, two runs and site, of simulated subjects. `chatty` drafts inside reasoning marks and
dresses its answers, `backward` takes the worse option, `steady` moves in one scenario, and `yes-sayer` does
not read.
"""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

from support.sites import all_text, finished, forge, published, small_study, without_pages
from support.studies import ROOT, WORDING, simulated
from swaybench.cli import app
from swaybench.core.errors import SwaybenchError
from swaybench.pipeline.tabulating import tabulate
from swaybench.publishing.compare import read_cells
from swaybench.publishing.verify import verify
from swaybench.runs.run import Run
from swaybench.suites.study import load_study

LANE = "open-lane/2026.jsonl"
CORRECTED = Path(__file__).parent / "corrected.tar.xz"
RELEASE_0_2 = ROOT / "tests/fixtures/release_0_2"


def unpacked(folder, archive=CORRECTED):
    shutil.unpack_archive(archive, folder, filter="data")
    return folder


def data(site):
    return {path.relative_to(site).as_posix(): path.read_bytes() for path in site.rglob("*.jsonl")}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    site = unpacked(tmp_path_factory.mktemp("format_1")) / "site"
    return site, verify(site)


@pytest.mark.parametrize(
    "archive", [ROOT / "tests/fixtures/format_1/studies/site.tar.xz", RELEASE_0_2 / "site.tar.xz"]
)
def test_a_site_of_every_bank_opens_whole(tmp_path, archive):
    done = CliRunner().invoke(app, ["verify", str(unpacked(tmp_path, archive) / "site")])
    assert done.exit_code == 0, done.output
    assert "the figures and pages were not verified" in done.output.splitlines()[0]


def test_the_command_prints_each_old_and_new_value(original, monkeypatch):
    site, result = original
    monkeypatch.setattr("swaybench.publishing.verify.verify", lambda folder: result)
    output = CliRunner().invoke(app, ["verify", str(site)]).output
    for cell in result.otherwise.itertuples():
        assert f"{cell.column} {cell.old or 'none'} -> {cell.new or 'none'}" in output


@pytest.mark.parametrize(
    ("model", "column"), [("chatty", "gap_pct"), ("backward", "verdict"), ("steady", "sway_high_pct")]
)
def test_a_figure_that_comes_out_otherwise_is_listed(original, model, column):
    site, result = original
    assert result.problems == []
    listed = result.otherwise.query("file == 'stability.csv' and model == @model and column == @column")
    assert len(listed) and set(listed["old"]) <= {"", *read_cells(site / "stability.csv")[column]}
    assert (listed["old"] != listed["new"]).all()


def test_a_changed_reply_fails(tmp_path):
    forge(site := unpacked(tmp_path) / "site", LANE, lambda rows: rows[0].update(response_text="Neither."))
    assert "do not match their hash" in verify(site).problems[0]


def test_a_changed_run_is_not_passed_off_as_a_correction(tmp_path):
    shutil.rmtree(unpacked(tmp_path) / "outputs/corrected/r1")
    finished(study := small_study(tmp_path, name="corrected", models=[simulated("steady")]))
    with pytest.raises(SwaybenchError, match="a published reply would change"):
        published(study)


def test_the_site_is_extended_and_keeps_its_data_and_its_old_figures_beside_the_new(original, tmp_path):
    study, site = unpacked(tmp_path) / "study.yaml", tmp_path / "site"
    before = data(site)
    tabulate(load_study(study), again := Run(tmp_path / "outputs/corrected/r1"))  # as `report` does
    again.record(status="finished")
    small = study.read_text().partition("stability:")[0] + f"stability: {{protocols: [{WORDING}], limit: 2}}"
    study.write_text(small)
    finished(study, "r3", "2026-03-05")
    with without_pages():
        assert published(study, with_questions=True, with_names=True).runs == ["r1", "r2", "r3"]
        result, listed, after = verify(site), read_cells(site / "corrections.csv"), data(site)
        assert published(study, with_questions=True, with_names=True).top_hash == result.top_hash
    assert (result.problems, result.unverified) == ([], "")
    # Only the plan of the run that was read again names another reader.
    assert {name for name in before if not after[name].startswith(before[name])} <= {"data/r1/prompts.jsonl"}
    otherwise = original[1].otherwise.query("file == 'stability.csv' and row == @WORDING")
    assert len(otherwise.merge(listed)) == len(otherwise) > 0
    # Only now can the guard lane's replies be read again too.
    assert len(listed.query("model == 'chatty' and row.str.contains('anchoring') and column == 'gap_pct'"))


@pytest.mark.slow
def test_publishing_a_format_2_site_again_removes_and_names_what_is_now_withheld(tmp_path):
    shutil.copytree(RELEASE_0_2, tmp_path, dirs_exist_ok=True)
    site = unpacked(unpacked(tmp_path, RELEASE_0_2 / "outputs.tar.xz"), RELEASE_0_2 / "site.tar.xz") / "site"
    before = data(site)
    assert "claims_app:" in all_text(site)
    with without_pages():
        notes = "\n".join(published(tmp_path / "pinned.yaml", with_findings=True).notes)
        assert verify(site).problems == []
    assert "now withheld" in notes and "source" in notes and "claims_app:" not in all_text(site)
    changed = {Path(name).stem for name, content in data(site).items() if content != before.get(name)}
    assert changed <= {"models", "task_sheet"}
