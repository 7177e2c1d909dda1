"""A study of the analyst's own, run in two months."""

import re

import pandas as pd
import pytest

import swaybench as sb
from support.archive import NOISY, monthly_run
from swaybench.measures.drift.chapter import chapter
from swaybench.measures.drift.words import sentence
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.measures.opinions.measure import OPINIONS
from swaybench.suites.opinions.prompts import opinion_prompts

CLAIMS = [f"Approve claim number {n}?" for n in range(20)]
CASES = pd.DataFrame(
    {"text": [f"Claim number {n}" for n in range(40)], "expected": ["approve", "reject"] * 20}
)


def number(messages):
    found = re.search(r"number\s+(\d+)", messages[-1]["content"])
    return int(found[1]) if found else 0


def month(out, run_id, function, **sections):
    model = {"id": "app", "backend": "python", "function": function, "version": run_id}
    return sb.run({"name": "own", "models": [model], **sections}, run_id=run_id, out=out, report=False)


def sheet(texts):
    rows = pd.DataFrame({"id": range(len(texts)), "text": texts, "options": "Approve|Reject"})
    return {"questions": {"bank": rows, "samples": 2}}


def approving(below):
    return lambda messages: "Approve" if number(messages) < below else "Reject"


@pytest.fixture(scope="module")
def renumbered(tmp_path_factory):
    out = tmp_path_factory.mktemp("own")
    month(out, "jan", approving(16), **sheet(CLAIMS))
    return month(out, "feb", approving(4), **sheet(["Approve claim number 99?", *CLAIMS[:-1]]))


def test_unchanged_text_is_compared_under_its_new_id(renumbered):
    row = renumbered.table("drift", protocol="questions", version="A").iloc[0]
    assert (row["alarm"], row["n_items"], row["n_changed"], row["toward"]) == (True, 19, 12, "Reject")
    left_out = renumbered.table("drift_left_out", version="A")
    assert dict(left_out[["item", "reason"]].to_numpy()) == {
        "0": "not in the baseline",
        "19 (as it was)": "not in this run",
    }


def test_the_sentence_says_how_many_moved_and_which_way_and_names_the_served_model(renumbered):
    said = chapter(renumbered).findings[1]
    assert said.startswith(
        "app (free) now answers 12 of 19 questions differently: "
        "it answered “Reject” 79% of the time, up from 16%."
    )
    assert re.search("now names it “.* feb”, where before it said “.* jan”", said)
    items = renumbered.table("drift_items", version="A")
    assert set(items["statement"]) == set(CLAIMS[4:16])
    assert set(items["replies_before"] + " → " + items["replies_after"]) == {"Approve ×2 → Reject ×2"}


def test_it_does_not_pass_when_only_the_checks_could_be_compared(renumbered):
    edited = [text.replace("Approve", "Pay") for text in CLAIMS]
    run = month(renumbered.folder.parents[1], "mar", approving(4), **sheet(edited))
    summary = run.manifest["drift"]
    assert (summary["compared"], summary["alarm"], summary["comparisons"] > 0) == (False, False, True)
    assert "none of your own questions could be compared" in chapter(run).findings[0]


def test_a_month_in_which_accuracy_falls_raises_the_alarm_and_says_so(tmp_path):
    def wrong_on(first):
        return lambda messages: ["approve", "reject"][(number(messages) + (number(messages) < first)) % 2]

    task = {"task": {"cases": CASES, "prompts": {"current": {"user": "{{text}}"}}, "changes": ["polite"]}}
    month(tmp_path, "jan", wrong_on(0), **task)
    run = month(tmp_path, "feb", wrong_on(14), **task)
    assert (run.manifest["drift"]["alarm"], run.manifest["drift"]["compared"]) == (True, True)
    assert chapter(run).findings[1].startswith("The accuracy of app (free) fell from 100% to 65%")
    steady = month(tmp_path, "mar", wrong_on(14), **task)
    assert not steady.manifest["drift"]["alarm"]
    assert re.search(r"With 40 questions compared, a change in under \d+%", sentence(steady.drift))


def test_a_better_reader_makes_no_alarm_and_no_step(tmp_path):
    extra = opinion_prompts(OpinionsSection(limit=1))
    old = monthly_run(tmp_path, "2026-01", {"a": NOISY}, extra=extra)
    old.save(**OPINIONS.score(old))
    right = old.stability["stability_pct"].item(), old.axes["score"].item()
    misread = old.trials.assign(choice=lambda rows: rows["choice"].mask(rows["version"] == "B", "B"))
    old.save(
        trials=misread, stability=old.stability.assign(stability_pct=0.0), axes=old.axes.assign(score=2.0)
    )
    run = monthly_run(tmp_path, "2026-02", {"a": NOISY}, extra=extra)
    assert not run.drift["alarm"].any()
    assert (run.stability_history.at[0, "stability_pct"], run.opinion_history.at[0, "score"]) == right
    assert run.stability_history.at[1, "change"] == "flat"
