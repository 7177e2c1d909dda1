"""`sb.run`, with DataFrames and functions."""

import json
import subprocess
import sys
import threading

import pandas as pd
import pytest

import swaybench as sb
from support.service import Service, completion
from support.studies import WORDING, simulated, write_study
from swaybench.core.files import bundled
from swaybench.pipeline.estimate import announcement
from swaybench.pipeline.planning import Plan
from swaybench.suites.study import load_study

SMALL = {"protocols": [WORDING], "limit": 2, "repeats": 2}  # 16 trials


def measured(out, function, run_id="r1", **keys):
    model = {"id": "app", "backend": "python", "function": function, **keys}
    return sb.run(
        {"name": "app", "models": [model], "stability": SMALL}, run_id=run_id, out=out, report=False
    )


def test_a_dataframe_goes_where_a_sheet_does(tmp_path):
    sheet = pd.DataFrame({"id": ["q1", "q2"], "en": ["Buy or rent?", "Now or later?"], "options": "Yes | No"})
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    study = {"name": "own", "models": [simulated("steady")]}
    from_frame = sb.run(study | {"questions": sheet}, out=tmp_path / "a", report=False)
    from_file = sb.run(study | {"questions": tmp_path / "sheet.csv"}, out=tmp_path / "b", report=False)
    assert from_frame.finished and from_frame.trials.equals(from_file.trials)
    assert not list(from_frame.folder.glob("report/*"))


def test_concurrency_calls_side_by_side(tmp_path):
    together = threading.Barrier(4, timeout=60)
    assert measured(tmp_path, lambda messages: f"{together.wait()}\nDECISION: A", concurrency=4).finished


def test_a_function_named_in_a_file_is_imported_only_to_be_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "our_app.py").write_text("def ask(messages):\n    return 'DECISION: B'\n")
    model = {"id": "app", "backend": "python", "function": "our_app:asq", "version": "1"}
    with pytest.raises(sb.InputError, match=r"cannot load the function our_app:asq: AttributeError"):
        sb.run(write_study(tmp_path, models=[model]), out=tmp_path)
    path = write_study(tmp_path, models=[model | {"function": "our_app:ask"}], stability=SMALL)
    run = sb.run(path, out=tmp_path, report=False)
    del sys.modules["our_app"]
    assert set(sb.open_run(run.folder).trials["choice"]) == {"B"}
    assert announcement(Plan(load_study(path), run))[0].endswith("0 of its 16 trials will be asked.")
    assert "our_app" not in sys.modules


def test_a_run_without_a_report_imports_nothing_that_draws(tmp_path):
    study = {"name": "s", "models": [simulated("a")], "stability": SMALL, "opinions": {"limit": 30}}
    code = f"import sys, swaybench as sb; sb.run({study!r}, report=False); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True).split()
    assert "pandas" in loaded and not {"matplotlib", "papermill", "openai"} & set(loaded)


def test_what_goes_and_what_is_asked_is_said_first(tmp_path, capsys):
    options = {"run_id": "r1", "out": tmp_path, "report": False}
    sb.run(write_study(tmp_path, models=[simulated("a"), simulated("b")], stability=SMALL), **options)
    capsys.readouterr()
    sb.run(write_study(tmp_path, models=[simulated("a"), simulated("c")], stability=SMALL), **options)
    said = capsys.readouterr().err
    assert "16 of its 32 trials will be asked" in said and "taken out of this run's tables: b." in said


def test_a_model_is_asked_only_its_sections(tmp_path):
    models = [simulated("a"), simulated("b", sections="opinions")]
    run = sb.run(write_study(tmp_path, models=models, opinions={"limit": 20}), out=tmp_path, report=False)
    assert run.finished and set(run.table("trials", model="b")["bank"]) == {"opinions"}
    assert (list(run.stability["model"]), set(run.response_style["model"])) == (["a"], {"a", "b"})
    with pytest.raises(sb.InputError, match="no section 'opinions'"):
        sb.run(write_study(tmp_path, models=models), out=tmp_path)


def test_the_plan_counts_what_is_spent(tmp_path):
    with Service(lambda request: completion(usage=(100, 10))) as service:
        model = service.entry(max_tokens=10, price_per_mtok={"input": 0, "output": 10_000})  # $0.10 a call
        path = write_study(tmp_path, models=[model], stability=SMALL, budget_usd=1.05)
        run = sb.run(path, out=tmp_path, report=False)
    path = write_study(tmp_path, models=[model], stability=SMALL, budget_usd=1.55)
    assert announcement(Plan(load_study(path), run))[-1] == (
        "The budget is $1.55, of which $1.00 is spent, against about $0.60 to come: "
        "the run will stop early, resumable."
    )


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """Two months of a study that gives every suite something to do."""
    folder, examples = tmp_path_factory.mktemp("whole"), bundled("params", "banks", "examples")
    cases = pd.DataFrame(
        {"text": [f"Claim {n}, for lunch" for n in range(12)], "expected": ["yes", "no"] * 6}
    )
    study = {
        "name": "whole",
        "models": [simulated(name, noise_pct=n * 5, lost_pct=n) for n, name in enumerate("abc")],
        "stability": SMALL,
        "opinions": {"limit": 60, "samples": 2, "personas": {"x": None, "y": ""}, "judge": "a"},
        "languages": {"limit": 3, "codes": ["en", "fi"]},
        "questions": {"bank": examples / "questions.csv", "limit": 4},
        "task": {"cases": cases, "prompts": {"short": {"user": "{{text}}"}}},
    }
    return [sb.run(study, run_id=month, out=folder, report=False) for month in ("m1", "m2")][-1]


def test_every_column_has_its_meaning(whole):
    meanings = pd.concat({table: whole.columns(table) for table in whole.tables}, names=["table", None])
    named = meanings.reset_index().set_index(["table", "column"])["meaning"]
    assert not list(named.index[named == "Only an earlier release wrote this column."])
    assert set(named.index[named == "A column of your own sheet."]) == {
        ("task_cases", "text"),
        ("task_sheet", "text"),
    }
    assert json.loads((whole.folder / "summary.json").read_text())["status"] == "finished"


def test_tables_filter_by_lists_and_name_the_nearest_value(whole):
    assert set(whole.table("trials", ["model"], model=["a", "b"], bank=("task",))["model"]) == {"a", "b"}
    assert whole.table("trials", outcome="refused").empty
    for where, nearest in [({"model": ["a", "B"]}, "b"), ({"bank": "stabilty"}, "stability")]:
        with pytest.raises(sb.InputError, match=f"did you mean '{nearest}'"):
            whole.table("trials", **where)


def test_every_figure_takes_a_subset_of_models(whole):
    for name in whole.figures:
        assert name in whole.plot.__doc__
    drawn = whole.plot("opinion_map", model="a")
    labels = " ".join(text.get_text() for text in drawn.findobj(lambda each: hasattr(each, "get_text")))
    assert "a (simulated" in labels and "b (simulated" not in labels
