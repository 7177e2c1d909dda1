"""What the tables mean, and reading them as a person asks for them."""

import re

import pytest
import yaml

import swaybench as sb
from support import jobs
from support.everything import everything  # noqa: F401 - a fixture
from support.service import Service
from support.studies import ROOT, WORDING
from swaybench.show.columns import column_meaning, row_meaning

WORDS = yaml.safe_load((ROOT / "lib/swaybench/show/columns.yaml").read_text(encoding="utf-8"))


@pytest.fixture
def run(everything):  # noqa: F811
    return everything


def test_no_meaning_is_missing_and_none_is_unused(run, tmp_path):
    stability = {"protocols": [WORDING], "limit": 1, "repeats": 2}
    with Service(lambda request: "DECISION: A") as service:
        study = {"name": "hosted", "models": [service.entry()], "stability": stability}
        hosted = sb.run(study, out=tmp_path, report=False)
    sb.attempt(jobs.everything(), out=tmp_path)
    runs = run, hosted, sb.run(jobs.everything(), out=tmp_path, report=False)
    held = {(name, column) for each in runs for name in each.tables for column in each.table(name)}
    held = {each for each in held if each[1] not in ("text", "who", "subject") or each[0] == "intake"}
    assert {name for name, _ in held} | {"imported_counts"} == WORDS["tables"].keys()
    assert all(row_meaning(name) for name, _ in held)
    assert not {each for each in held if not column_meaning(*each)}
    keys = WORDS["columns"].keys()
    assert not keys - {key if (key := f"{name}.{column}") in keys else column for name, column in held}


def test_each_meaning_stands_alone():
    leaning = re.compile(
        r"\b(The same|The other\b|Those\b|Their\b|that interval|of its 95|since then)|^Its? "
    )
    assert not [text for part in WORDS.values() for text in part.values() if leaning.search(text)]


def test_meanings_are_shown_whole_and_one_can_be_asked_for(run):
    sway = run.columns("stability", "sway_pct")
    assert len(sway) > 80 and sway in repr(run.columns("stability"))
    assert run.columns("stability")._repr_html_().count("<tr>") == len(run.stability.columns)
    assert "..." not in run.columns("stability")._repr_html_()
    assert run.columns("task_cases", "subject") == "A column of your own sheet."
    with pytest.raises(sb.InputError, match="did you mean 'sway_pct'"):
        run.columns("stability", "sway_pc")
    with pytest.raises(sb.InputError, match="did you mean 'stability'"):
        run.columns("stabilty")


def test_a_table_is_read_as_a_person_asks_for_it(run):
    trials = run.trials
    assert run.table("trials", "reply").equals(trials[["reply"]])
    assert len(run.table("trials", choice=5)) == trials["choice"].eq("5").sum() > 0
    assert len(run.table("trials", language="Swedish")) == trials["language"].eq("sv").sum() > 0
    assert len(run.table("trials", repeat="1")) == trials["repeat"].eq(1).sum() > 0
