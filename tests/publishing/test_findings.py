"""A company's own study: nothing of it leaves unless asked, and then the site has the report's findings."""

import sys

import nbformat
import pandas as pd
import pytest
import yaml

import swaybench as sb
from support.sites import SMALL, all_text, forge, published, small_study, without_pictures
from support.studies import WORDING
from swaybench.publishing.verify import verify

APP = """
def ask(messages):
    text = messages[-1]["content"]
    if "DECISION" in text or "crate" in text:
        return "DECISION: A" if "DECISION" in text else "A"
    return "Zebrafish said so.\\nAnswer: " + ("waive" if "late" in text else "collect")
"""
CASES = "id,text,expected,run\n" + "".join(
    f"k{n},Quokka invoice {n} is {'late,waive' if n % 2 else 'due,collect'},Narnia\n" for n in range(8)
)
SHEET = "text,options,rewording,axis\n" + "".join(
    f"Which wombat crate on day {n}?,Figs|Plums,Day {n}: which wombat crate?,\n" for n in range(4)
)
CONFIDENTIAL = [
    "Zebrafish",
    "Quokka",
    "Narnia",
    "waive",
    "wombat",
    "Plums",
    "Be frugal",
    "tightfisted",
    "987654",
]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    for name, text in {"company_app.py": APP, "cases.csv": CASES, "sheet.csv": SHEET}.items():
        (folder / name).write_text(text)
    path = small_study(
        folder,
        models=[
            {"id": "app", "backend": "python", "function": "company_app:ask"},
            {"id": "sim", "backend": "simulated"},
        ],
        stability=SMALL | {"protocols": [WORDING]},
        questions={"bank": "sheet.csv"},
        task={
            "cases": "cases.csv",
            "prompts": {"tightfisted": {"system": "Be frugal.", "user": "{{text}}"}},
            "changes": ["uppercase"],
        },
        choose={"limits": {"cost_usd": 987654}},
        citation={"licence": "Internal use only"},
    )
    with without_pictures():
        notebooks = sb.run(path, run_id="r1", out=folder / "outputs", report=False).folder / "notebooks"
        notebooks.mkdir()
        quoting = nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell("Quokka invoice 1")])
        nbformat.write(quoting, notebooks / "03_parse.ipynb")
        yield path


def test_nothing_confidential_leaves_unasked(study):
    notes = "\n".join(published(study).notes)
    assert "--with-questions" in notes and "--with-task" in notes
    text = all_text(study.parent / "site").casefold()
    assert [word for word in CONFIDENTIAL if word.casefold() in text] == []
    assert not (study.parent / "site/tables/choice.csv").exists()


def test_on_request_the_site_has_every_table_of_the_report_and_verifies(study):
    published(study, with_findings=True, with_columns=["run"])
    site, run = study.parent / "site", sb.open_run(study.parent / "outputs/pilot/r1")
    assert "Quokka invoice 1" in (site / "notebooks/r1/03_parse.html").read_text()
    for name in ("task", "task_changes", "rewordings", "question_answers", "choice", "scorecard"):
        ours, theirs = (
            pd.read_csv(run.folder / f"tables/{name}.csv"),
            pd.read_csv(site / f"tables/{name}.csv"),
        )
        pd.testing.assert_frame_equal(theirs[ours.columns], ours, check_dtype=False, atol=1e-8)
    assert pd.read_csv(site / "dictionary.csv").query("meaning.isna()").to_numpy().tolist() == []
    assert "these terms: Internal use only" in (site / "LICENSE").read_text()
    assert "license" not in yaml.safe_load((site / "CITATION.cff").read_text())

    sys.modules.pop("company_app", None)
    (study.parent / "company_app.py").write_text("raise SystemExit('verify ran the function')")
    assert verify(site).problems == [] and "company_app" not in sys.modules
    forge(site, "data/r1/task_sheet.jsonl", lambda rows: rows[0].update(expected="waive"))
    assert any(problem.startswith("tables/task") for problem in verify(site).problems)
