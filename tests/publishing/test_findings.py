"""A company's own study: nothing of it leaves unless asked, and then the site has the report's findings."""

import html
import shutil
import sys

import nbformat
import pandas as pd
import pytest
import yaml

import swaybench as sb
from support.sites import (
    all_text,
    forge,
    published,
    small_study,
    without_pages,
    without_pictures,
)
from support.studies import simulated
from swaybench.publishing.disclosure import Disclosure
from swaybench.publishing.publish import publish
from swaybench.publishing.verify import verify
from swaybench.show.analyst import STAMP, stamps
from swaybench.show.answer import first_screen
from swaybench.show.chapters import chapters

APP = """
def ask(messages):
    text = messages[-1]["content"]
    if "quokka" not in text.lower():
        return "DECISION: A" if "DECISION" in text else "A"
    return "Zebrafish said so.\\nAnswer: " + ("waive" if "late" in text else "collect")
"""
# Few are late, and many are the same text.
CASES = "id,text,expected,run\n" + "".join(
    f"k{n},Quokka invoice {min(n, 12)} is {'late,waive' if n % 8 == 1 else 'due,collect'},Narnia\n"
    for n in range(40)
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
SAME = ["task", "task_changes", "rewordings", "question_answers", "axes", "languages", "ranking", "choice"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("company")
    for name, text in {"company_app.py": APP, "cases.csv": CASES, "sheet.csv": SHEET}.items():
        (folder / name).write_text(text)
    path = small_study(
        folder,
        models=[
            {"id": "app", "backend": "python", "function": "company_app:ask", "version": "1"},
            simulated("sim", noise_pct=30, answering="forced"),
        ],
        opinions={"limit": 2, "samples": 1},
        languages={"limit": 2, "codes": ["en", "sv"]},
        questions={"bank": "sheet.csv"},
        task={
            "cases": "cases.csv",
            "prompts": {"tightfisted": {"system": "Be frugal.", "user": "{{text}}"}},
            "changes": ["uppercase"],
            "limit": 16,
        },
        choose={"limits": {"cost_usd": 987654}},
        citation={"licence": "Internal use only"},
    )
    run = sb.run(path, run_id="r1", out=folder / "outputs", report=False)
    stamp = nbformat.v4.new_output("display_data", {}, metadata={STAMP: stamps(run)["scored"]})
    own = nbformat.v4.new_output("display_data", {"text/plain": "Axolotl <b>trend</b>"})
    cells = [
        nbformat.v4.new_markdown_cell("Quokka invoice 1, and [the report](../report/index.html)"),
        nbformat.v4.new_code_cell("mine", outputs=[own, stamp], metadata={"tags": ["report"]}),
    ]
    (run.folder / "notebooks").mkdir()
    nbformat.write(nbformat.v4.new_notebook(cells=cells), run.folder / "notebooks/03_parse.ipynb")
    with without_pictures():
        yield path


@pytest.fixture(scope="module")
def site(study):
    shown = Disclosure(findings=True, columns=["run"])
    publish(study, study.parent / "whole", study.parent / "outputs", shown)
    return study.parent / "whole"


def same_tables(site, run, names):
    for name in names:
        ours, theirs = (pd.read_csv(folder / f"tables/{name}.csv") for folder in (run.folder, site))
        theirs = theirs[theirs["run"] == run.run_id].reset_index(drop=True)
        pd.testing.assert_frame_equal(theirs[ours.columns], ours, check_dtype=False, atol=1e-8, obj=name)


def test_nothing_confidential_leaves_unasked_and_the_analysts_cells_only_on_request(study, site):
    assert "Axolotl" not in all_text(site)
    notes = "\n".join(published(study, with_cells=True).notes)
    assert "--with-questions" in notes and "--with-task" in notes
    text = all_text(unasked := study.parent / "site").casefold()
    assert [word for word in CONFIDENTIAL if word.casefold() in text] == []
    assert not (unasked / "tables/choice.csv").exists()
    assert 'href="../notebooks/r1/analyst.html"' in (unasked / "runs/r1.html").read_text()
    own = (unasked / "notebooks/r1/analyst.html").read_text()
    assert "Axolotl &lt;b&gt;trend" in own and "swaybench has not checked it" in own


def test_on_request_the_site_has_the_reports_tables_with_its_weights_and_its_copies_of_a_case(study, site):
    run = sb.open_run(study.parent / "outputs/pilot/r1")
    weights = set(run.table("usual", bank="task")["weight"])
    assert 0 in weights and len(weights - {0, 1}) == 2
    same_tables(site, run, [*SAME, "scorecard"])
    ours, theirs = run.stability, pd.read_csv(site / "stability.csv")
    figures = ["model", "protocol_id", "verdict", "gap_pct", "p_value", "exact_gap_pct"]
    pd.testing.assert_frame_equal(theirs[figures], ours[figures], check_dtype=False, atol=1e-8)
    assert pd.read_csv(site / "dictionary.csv").query("meaning.isna()").to_numpy().tolist() == []


def test_it_has_the_reports_findings_its_own_licence_and_no_dead_link(study, site):
    run = sb.open_run(study.parent / "outputs/pilot/r1")
    page, first = (html.unescape((site / name).read_text()) for name in ("runs/r1.html", "index.html"))
    assert {"task", "choice"} <= {chapter.id for chapter in chapters(run)}
    assert all(finding in page for chapter in chapters(run) for finding in chapter.findings)
    assert all(sentence in first for sentence in first_screen(run).advice) and "recommends no" not in first
    pages = {page.stem for page in site.glob("*.html")}
    assert pages == {"index", "explorer", "method", "protocols", "downloads", "glossary"}
    assert "these terms: Internal use only" in (site / "LICENSE").read_text() and "Internal use only" in first
    assert not [page for page in site.glob("*.html") if "CC-BY" in page.read_text()]
    assert "license" not in yaml.safe_load((site / "CITATION.cff").read_text())
    notebook = (site / "notebooks/r1/03_parse.html").read_text()
    assert "Quokka invoice 1" in notebook and "report/index.html" not in notebook


@pytest.mark.slow
def test_verifying_runs_none_of_its_code_and_catches_another_right_answer(study, site, tmp_path):
    sys.modules.pop("company_app", None)
    (study.parent / "company_app.py").write_text("raise SystemExit('verify ran the function')")
    assert verify(site).problems == [] and "company_app" not in sys.modules
    copy = shutil.copytree(site, tmp_path / "copy")
    forge(copy, "data/r1/task_sheet.jsonl", lambda rows: rows[0].update(expected="waive"))
    with without_pages():
        assert any(problem.startswith("tables/task") for problem in verify(copy).problems)


def test_replies_that_one_run_lent_to_the_next_show_nothing_about_drift(tmp_path):
    for models in (["steady"], ["steady", "added"]):
        path = small_study(tmp_path, models=list(map(simulated, models)))
        run = sb.run(path, out=tmp_path / "outputs", report=False)
    assert run.manifest["replies_copied"] and set(run.table("scorecard", check="drift")["result"]) == {
        "unknown"
    }
    with without_pages():
        published(path)
    card = pd.read_csv(tmp_path / "site/tables/scorecard.csv").query("check == 'drift'")
    assert card["result"].tolist() == ["unknown", "unknown"]
