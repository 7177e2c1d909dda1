"""A finished run stays finished and whole, wherever its reworking fails or dies."""

import itertools
import pathlib
import shutil

import pytest

import swaybench as sb
from support.studies import WORDING, simulated, write_study
from swaybench.pipeline.stages import open_stage
from swaybench.pipeline.tabulating import tabulate
from swaybench.runs.run import Run
from swaybench.runs.series import default_run_id

SMALL = {"protocols": [WORDING], "limit": 2, "repeats": 2}


class Killed(BaseException):
    pass


def run_with(folder, *models, report=False, **keys):
    path = write_study(folder, models=list(models), stability=SMALL, **keys)
    return sb.run(path, run_id="r1", out=folder / "outputs", report=report)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return run_with(tmp_path_factory.mktemp("finished"), simulated("a"), report=True).folder.parents[2]


@pytest.fixture
def finished(original, tmp_path):
    return sb.open_run(shutil.copytree(original, tmp_path, dirs_exist_ok=True) / "outputs/pilot/r1")


def contents(run):
    files = [*run.path("tables").iterdir(), run.path("summary.json"), run.path("report") / "index.html"]
    return {path.name: path.read_bytes() for path in files} | run.manifest


def test_a_mistyped_baseline_changes_nothing(finished, tmp_path):
    before = contents(finished)
    path = write_study(tmp_path, stability=SMALL, drift={"baseline": "r11"})
    with pytest.raises(sb.InputError, match="did you mean 'r1'"):
        tabulate(*open_stage(str(path), "", str(tmp_path / "outputs")))
    assert contents(finished) == before


def test_unfinished_new_results_wait_beside_the_finished_ones(finished, tmp_path):
    before, replies = contents(finished), []
    app = {"id": "app", "backend": "python", "function": lambda messages: replies.pop()}
    study = {"name": "pilot", "models": [simulated("a"), app], "stability": SMALL}
    draft = sb.run(study, run_id="r1", out=tmp_path / "outputs", report=False)
    assert not draft.finished and len(draft.trials) == 16
    assert contents(finished) == before
    assert default_run_id(finished.folder.parent) != "r1"

    replies += ["DECISION: B"] * 16
    assert sb.run(study, run_id="r1", out=tmp_path / "outputs", report=False).finished
    assert len(finished.trials) == 32 and not (finished.folder / "draft").exists()


def test_a_death_in_the_exchange_leaves_the_old_results_or_the_new(finished, tmp_path, monkeypatch):
    working = Run(finished.folder, working=True)
    working.save(models=working.models.assign(maker="new"))
    working.record(maker="new")
    for name in ("summary.json", "report/index.html"):
        (working.results / name).write_text("new")
    old, new, seen = contents(finished), contents(working), []
    for step in range(9):
        run = Run(shutil.copytree(finished.folder, tmp_path / str(step) / "r1"), working=True)
        moves = itertools.count()

        def dying(path, to, moves=moves, step=step, move=pathlib.Path.replace):
            if next(moves) == step:
                raise Killed
            return move(path, to)

        with monkeypatch.context() as patch, pytest.raises(Killed):
            patch.setattr(pathlib.Path, "rename", dying)
            patch.setattr(pathlib.Path, "replace", dying)
            run.commit("finished")
        seen.append([old, new].index(contents(Run(run.folder))))
    assert set(seen) == {0, 1}
    assert run_with(tmp_path, simulated("a")).finished


def test_a_better_reader_changes_readings_and_asks_nothing(finished, tmp_path):
    trials = finished.trials
    finished.save(trials=trials.assign(choice=trials["choice"].mask(trials.index < 3)))
    finished.record(reader_revision=1)
    assert finished.reread().trials["choice"].equals(trials["choice"])
    assert run_with(tmp_path, simulated("a")).manifest["readings_changed"] == 3
    assert run_with(tmp_path, simulated("a")).manifest["readings_changed"] == 0
