"""What release 0.2 (commit 2b5c975) stored opens whole and asks nothing again, and its notebooks run.

The fixtures were written by that commit, in a workspace that held the study files beside them:
`outputs` has pinned/first, pinned/second and import/first; `unfinished` has a run ended by Ctrl-C;
`baseline` is first's manifest and Parquet; `site` is `publish --with-findings`; `notebooks` is `init`'s.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import nbformat
import pandas as pd
import pytest

import swaybench as sb
from support.studies import ROOT, swaybench

FIXTURES = ROOT / "tests/fixtures/release_0_2"
REPLIES = ["model", "trial_id", "seed", "reply"]


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    """Works in a folder with the study files, and gives the function that adds what the release wrote."""
    shutil.copytree(FIXTURES, tmp_path, ignore=shutil.ignore_patterns("*.tar.xz"), dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)

    def parts(*names):
        for name in names:
            shutil.unpack_archive(FIXTURES / f"{name}.tar.xz", tmp_path, filter="data")

    return parts


def calls():
    """Those that the study's function has had."""
    return len(Path("calls.log").read_text()) if Path("calls.log").exists() else 0


def received(folder):
    """When each stored reply came, which shows a trial that was asked again."""
    with closing(sqlite3.connect(Path(folder, "store.sqlite"))) as store:
        return dict(store.execute("SELECT trial_id, received FROM replies"))


def replies(run):
    return run.table("trials", REPLIES).sort_values(REPLIES, ignore_index=True)


@pytest.mark.parametrize(
    "folder", ["outputs/pinned/first", "outputs/pinned/second", "outputs/import/first", "baseline"]
)
def test_a_stored_run_opens_with_every_table_as_it_was(unpack, folder):
    unpack("outputs", "baseline")
    stored = {path.stem: pd.read_parquet(path) for path in Path(folder).glob("tables/*.parquet")}
    run = sb.open_run(folder)
    assert run.finished and run.manifest["versions"]["swaybench"] == "0.2.0"
    assert {"trials", "models", "flips"} <= stored.keys() <= set(run.tables)
    for name, table in stored.items():
        pd.testing.assert_frame_equal(run.table(name, list(table)), table, obj=name)
    assert "steady" in run._repr_html_()


@pytest.mark.parametrize(("name", "run_id"), [("pinned", "second"), ("import", "first")])
def test_running_a_stored_id_again_asks_nothing(unpack, name, run_id):
    unpack("outputs")
    folder = Path("outputs", name, run_id)
    times, before = received(folder), replies(sb.open_run(folder))
    run = sb.run(f"{name}.yaml", run_id=run_id, out="outputs", report=False)
    assert run.finished and calls() == 0 and received(folder) == times
    pd.testing.assert_frame_equal(replies(run), before)


def test_an_unfinished_run_resumes_with_only_what_is_pending(unpack):
    unpack("unfinished", "baseline")
    folder = "unfinished/pinned/stopped"
    times = received(folder)
    assert not sb.open_run(folder).finished and len(times) == 1260
    run = sb.run("pinned.yaml", run_id="stopped", out="unfinished", report=False)
    assert run.finished and calls() == 116
    assert times.items() <= received(folder).items() and len(received(folder)) == 1260 + 116
    pd.testing.assert_frame_equal(replies(run), replies(sb.open_run("baseline")))


@pytest.mark.slow
def test_the_gate_takes_a_baseline_with_no_store(unpack):
    unpack("baseline")
    same = sb.gate(sb.run("pinned.yaml", run_id="same", out="outputs", report=False), "baseline")
    assert same.passed and set(same.subjects["model"]) == {"steady", "swayed", "app"}

    Path("worse_app.py").write_text("def ask(messages): return 'No idea.'")
    Path("worse.yaml").write_text(Path("pinned.yaml").read_text().replace("claims_app", "worse_app"))
    worse = sb.gate(sb.run("worse.yaml", run_id="worse", out="worse", report=False), "baseline")
    assert not worse.passed and set(worse.broken["model"]) == {"app"}
    assert not Path("baseline/store.sqlite").exists()


@pytest.mark.slow
def test_the_site_can_be_published_over_and_then_verifies(unpack, tmp_path):
    unpack("outputs", "site")
    published = {path: path.read_text(encoding="utf-8") for path in Path("site/open-lane").iterdir()}
    publish = ("publish", "pinned.yaml", "--to", "site", "--with-findings")
    for command in (publish, ("verify", "site", "--strict")):
        result = swaybench(*command, cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
    assert published
    for path, lines in published.items():
        assert len(path.read_text(encoding="utf-8").splitlines()) == len(lines.splitlines())


def test_the_notebooks_in_a_workspace_run_a_study(unpack, tmp_path):
    unpack("notebooks")
    paths = sorted(Path("notebooks").glob("[01]*.ipynb"))
    for path in paths:
        notebook = nbformat.read(path, as_version=4)
        notebook.cells.append(nbformat.v4.new_code_cell("print('ours', 6 * 7)"))
        nbformat.write(notebook, path)
    result = swaybench("run", "pinned.yaml", "--run-id", "old", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    folder = Path("outputs/pinned/old")
    assert json.loads((folder / "summary.json").read_text())["status"] == "finished"
    assert len(paths) == 11
    for path in paths:
        assert "ours 42" in (folder / "notebooks" / f"{path.stem}.html").read_text(encoding="utf-8")


@pytest.mark.slow
def test_the_explorer_and_calibration_notebooks_run(unpack, monkeypatch):
    unpack("notebooks", "outputs")
    monkeypatch.chdir("notebooks")
    names = {}
    for name in ("explore", "calibration"):
        cells = nbformat.read(f"{name}.ipynb", as_version=4).cells
        code = [cell.source for cell in cells if cell.cell_type == "code"]
        for source in code[:-1]:  # the last asserts rates, which so few runs cannot show
            exec(source.replace("RUNS = 1000", "RUNS = 4").replace("flawless=40", "flawless=2"), names)
    assert names["run"].finished and len(names["promises"]) == 14
