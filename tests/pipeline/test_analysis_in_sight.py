"""The notebooks' own analysis agrees with the stored tables. Their cells run in this process."""

import ast
import html

import matplotlib.pyplot as plt
import pandas as pd
import pytest

import swaybench as sb
from support.everything import everything  # noqa: F401 - a fixture
from support.lab import cells
from support.studies import simulated, write_study
from swaybench.pipeline import PIPELINE_VARIABLE


@pytest.fixture
def execute(monkeypatch):
    """Gives a notebook's variables, with all that its cells displayed as `shown`."""
    monkeypatch.setenv(PIPELINE_VARIABLE, "1")

    def notebook(number, run, edit=("", "")):
        shown, out = [], run.folder.parents[1]
        names = {"display": shown.append}
        for source in cells(number, study_path=out.parent / "study.yaml", run_id=run.run_id, out=out):
            module = ast.parse(source.replace(*edit))
            if isinstance(last := module.body[-1], ast.Expr):
                last.value = ast.Call(ast.Name("display", ast.Load()), [last.value], [])
            exec(compile(ast.fix_missing_locations(module), number, "exec"), names)
        plt.close("all")
        pages = (each._repr_html_() for each in shown if hasattr(each, "_repr_html_"))
        return names | {"shown": html.unescape("".join(pages))}

    with plt.rc_context({"backend": "agg"}), pd.option_context("display.max_colwidth", 50):
        yield notebook


@pytest.fixture
def run(everything):  # noqa: F811
    return everything


def test_the_task_is_scored_as_the_report_scores_it_and_by_a_column_called_subject(execute, run):
    names = execute("04_score_task", run, ('else "expected"', 'else "subject"'))
    assert names["right"].loc["app"].to_dict() == {"car": 100, "home": 100 * 15 / 16}
    assert names["accuracy"]["accuracy_pct"].tolist() == run.task["accuracy_pct"].tolist()
    stored = run.table("comparisons", bank="task")
    assert sorted(names["changes"]["verdict"]) == sorted(stored["verdict"])


def test_the_comparisons_are_the_stored_ones(execute, run):
    changes = execute("04_score_stability", run)["changes"].sort_index()
    stored = run.table("comparisons", bank=["stability", "questions"])
    assert sorted(changes["high_pct"].dropna()) == sorted(stored["high_pct"].dropna())
    assert sorted(changes["verdict"]) == sorted(stored["verdict"])


def test_the_map_is_the_published_one_and_its_statements_are_whole(execute, run):
    names = execute("06", run)
    published = names["models"][["pc1", "pc2"]].abs().to_numpy()
    assert len(published) == 3
    assert names["points"][["pca0", "pca1"]].abs().to_numpy() == pytest.approx(published, abs=1e-6)
    statements = names["table"].loc[names["largest"], "statement"]
    assert statements.str.len().max() > 50 and all(each in names["shown"] for each in statements)


def test_the_reasons_for_no_rank_are_whole(execute, run):
    shown = execute("07", run)["shown"]
    assert run.languages["reason"].str.len().max() > 50 and all(
        each in shown for each in run.languages["reason"]
    )


@pytest.mark.parametrize("number", ["05", "09"])
def test_a_notebook_leads_with_the_reports_findings(execute, run, number):
    shown = execute(number, run)["shown"]
    assert {"05": "Pro-Europe pick: steady", "09": "since run first"}[number] in shown.partition("<table")[0]


def test_a_task_with_no_right_answers_has_its_analysis_and_its_advice(execute, tmp_path):
    (tmp_path / "cases.csv").write_text("text\nClaim one\nClaim two\nClaim three\n")
    task = {
        "cases": "cases.csv",
        "labels": ["yes", "no"],
        "prompts": {"only": {"user": "{{text}}"}},
        "changes": [],
    }
    models = [simulated("forced", answering="forced"), simulated("mute", habit="refuser")]
    path = write_study(tmp_path, models=models, stability=None, task=task)
    run = sb.run(path, out=tmp_path / "outputs", report=False)
    assert "accuracy is not measured" in execute("04_score_task", run)["shown"]
    advice = pd.read_json(run.folder / "summary.json", typ="series")["answer"]["advice"]
    assert advice and " ".join(advice) in execute("08", run)["shown"]
