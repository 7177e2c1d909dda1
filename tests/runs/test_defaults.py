"""What is measured is the study as it stands, and no default replaces or empties a finished run."""

import datetime
import json
import shutil

import pandas as pd
import pytest

import swaybench as sb
from support.service import Service, completion
from support.studies import ROOT, WORDING, simulated, swaybench, write_study
from support.task import claims, model, study
from swaybench.backends.simulated import SimulatedModel
from swaybench.pipeline.planning import matches_study
from swaybench.suites.study import Study, load_study

SMALL = {"protocols": [WORDING], "limit": 2, "repeats": 2}  # 16 trials
TODAY = datetime.date.today().isoformat()


def task(*models, second="Be brief.", **keys):
    prompts = {name: {"system": text, "user": "{{text}}"} for name, text in (("a", "Decide."), ("b", second))}
    return study(*models, **{"cases": claims(6), "prompts": prompts, "changes": [], "repeats": 2} | keys)


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def service():
    with Service(lambda request: completion("approve", usage=(100, 10))) as held:
        yield held


def test_an_edit_makes_a_new_run_that_copies_the_days_identical_trials(tmp_path, service, capsys):
    hosted = service.entry(price_per_mtok={"input": 1000, "output": 1000})
    old = sb.run(task(hosted), out=tmp_path, report=False)
    before = files(old.folder)
    assert (old.run_id, len(service.requests)) == (TODAY, 24) and old.trials["copied_from"].isna().all()

    new = sb.run(task(hosted, second="Be kind."), out=tmp_path, report=False)
    assert (new.run_id, len(service.requests)) == (f"{TODAY}-2", 36) and files(old.folder) == before
    said = capsys.readouterr().err
    assert f"12 replies to identical trials are copied from today's run {TODAY}" in said
    assert "12 of its 24 trials will be asked" in said
    assert set(new.table("trials", protocol="a")["copied_from"]) == {TODAY}
    assert new.table("trials", protocol="b")["copied_from"].isna().all()
    assert list(new.task["cost_per_1000_usd"]) == pytest.approx(list(old.task["cost_per_1000_usd"]))
    assert new.models["cost_usd"][0] == pytest.approx(old.models["cost_usd"][0])
    assert set(new.drift["prompt_name"]) == {"b"}  # the edited prompt's replies alone are new evidence
    assert list(new.table("drift_left_out", cause="copied")["prompt_name"]) == ["a"]

    third = sb.run(task(hosted, second="Be fair."), out=tmp_path, report=False)
    assert set(third.trials["copied_from"].dropna()) == {TODAY}
    undone = sb.run(task(hosted), out=tmp_path, report=False)
    with pytest.raises(sb.InputError, match="the baseline's own replies, or a copy"):
        sb.gate(undone, old)


def test_with_no_edit_only_a_local_models_replies_are_copied(tmp_path, service, monkeypatch):
    local = property(lambda study: [each for each in study.models if isinstance(each, SimulatedModel)])
    monkeypatch.setattr(Study, "local_models", local)
    monkeypatch.setattr("swaybench.pipeline.planning.check_room", lambda models: None)
    monkeypatch.setattr("swaybench.pipeline.asking.take_fingerprint", lambda *given: None)
    keys = task(service.entry(), simulated("local", answering="forced", noise_pct=20))
    old, new = (sb.run(keys, out=tmp_path, report=False) for _ in range(2))
    assert len(service.requests) == 48
    assert set(new.table("trials", copied_from=TODAY)["model"]) == {"local"}
    was, now = (run.table("trials", model="local").drop(columns="copied_from") for run in (old, new))
    pd.testing.assert_frame_equal(was, now)
    assert "local" not in set(new.drift["model"]) and len(new.drift)


def test_a_function_is_copied_only_with_a_version_and_the_same_code(tmp_path):
    def models(answer):
        return model("plain"), model("same", version="1"), model("edited", lambda *_: answer, version="1")

    sb.run(task(*models("approve")), out=tmp_path, report=False)
    new = sb.run(task(*models("reject"), second="Be kind."), out=tmp_path, report=False)
    assert set(new.table("trials", copied_from=TODAY)["model"]) == {"same"}
    assert set(new.table("trials", model="edited")["reply"]) == {"reject"}


@pytest.mark.parametrize(("days", "resumed"), [(6, True), (8, False)])
def test_an_unfinished_run_is_resumed_only_within_a_week(tmp_path, days, resumed):
    path = sb.run(task(model("app", lambda *_: 1 / 0)), run_id="old", out=tmp_path, report=False).folder
    started = (datetime.datetime.now(datetime.UTC) - datetime.timedelta(days)).isoformat()
    manifest = json.loads((path / "manifest.json").read_text())
    (path / "manifest.json").write_text(json.dumps(manifest | {"started": started}))
    assert sb.run(task(), out=tmp_path, report=False).run_id == ("old" if resumed else TODAY)


@pytest.fixture
def baseline(tmp_path, service):
    """A finished run with its manifest and Parquet tables alone."""
    models = [simulated("a", answering="forced"), service.entry(price_per_mtok={"input": 9, "output": 9})]
    path = write_study(tmp_path, models=models, stability=SMALL)
    run = sb.run(path, run_id="base", out=tmp_path / "outputs", report=False)
    for each in files(run.folder):
        if each.suffix != ".parquet" and each.name != "manifest.json":
            each.unlink()
    return run


def test_a_run_with_no_store_is_reported_from_its_tables(baseline, tmp_path):
    before, finished = (baseline.trials, baseline.calls, baseline.stability), baseline.manifest["finished"]
    result = swaybench("report", "study.yaml", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    for was, now in zip(before, (baseline.trials, baseline.calls, baseline.stability), strict=True):
        pd.testing.assert_frame_equal(was, now)
    assert (baseline.folder / "report/index.html").is_file() and not list(baseline.folder.glob("store.sql*"))
    assert baseline.manifest["finished"] == finished


def test_reading_makes_no_file_and_running_again_restores_the_store(baseline, tmp_path, service):
    before, trials, cost = files(baseline.folder), baseline.trials, baseline.models["cost_usd"]
    assert "0 of its 32 trials" in swaybench("plan", "study.yaml", "--run-id", "base", cwd=tmp_path).stdout
    with pytest.raises(sb.InputError, match=r"has no store\.sqlite"):
        baseline.store()
    assert files(baseline.folder) == before
    again = sb.run(tmp_path / "study.yaml", run_id="base", out=tmp_path / "outputs", report=False)
    assert len(service.requests) == 16 and list(again.models["cost_usd"]) == pytest.approx(list(cost))
    pd.testing.assert_frame_equal(again.trials, trials)


def test_the_bundled_example_is_its_study_and_nothing_is_fetched_to_tell(monkeypatch):
    monkeypatch.setattr("swaybench.backends.gguf.backend.already_here", lambda model: None)
    monkeypatch.setattr("swaybench.backends.gguf.backend.resolve", None)
    (folder,) = (ROOT / "outputs/example").iterdir()
    example = load_study(ROOT / "params/example.yaml")
    assert matches_study(example, sb.open_run(folder))
    assert not matches_study(example.model_copy(update={"seed": 2}), sb.open_run(folder))


def test_a_run_matches_only_the_study_that_it_asked(tmp_path):
    run = sb.run(task(), out=tmp_path, report=False)
    assert matches_study(load_study(task()), run)
    assert run.finished_at > run.manifest["started"]
    corrected = claims(6).assign(expected=["reject", "approve"] * 3)
    edits = [
        task(second="Be kind."),
        task(cases=corrected),
        task(repeats=3),
        task(model("app", lambda *_: "approve")),
        task(model("app"), model("other")),
    ]
    assert not any(matches_study(load_study(each), run) for each in edits)


def test_report_refuses_an_edited_study_unless_the_run_is_named(baseline, tmp_path):
    write_study(tmp_path, models=[simulated("a", answering="forced")], stability=SMALL)
    result = swaybench("report", "study.yaml", cwd=tmp_path)
    assert result.returncode == 2 and "give --run-id base" in result.stderr


@pytest.mark.slow
def test_a_run_with_nothing_to_ask_keeps_its_report_and_notebooks_while_they_hold(tmp_path):
    path = write_study(tmp_path, stability=SMALL)
    assert swaybench("run", path, "--run-id", "r1", cwd=tmp_path).returncode == 0
    folder = tmp_path / "outputs/pilot/r1"

    def shown():
        return files(folder / "report") | files(folder / "notebooks"), (folder / "summary.json").read_bytes()

    before = shown()
    assert sb.run(path, run_id="r1", out=tmp_path / "outputs", report=False).finished
    assert shown() == before and len(before[0]) > 5
    write_study(tmp_path, stability=SMALL, models=[simulated("other")])
    sb.run(path, run_id="r1", out=tmp_path / "outputs", report=False)
    assert not shown()[0]


def test_a_run_from_a_notebook_goes_to_the_workspaces_outputs(tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "notebooks", tmp_path / "notebooks")
    monkeypatch.chdir(tmp_path / "notebooks")
    run = sb.run(task(), report=False)
    assert run.folder == tmp_path / "outputs/claims" / TODAY
    assert str(run.folder) in capsys.readouterr().err
