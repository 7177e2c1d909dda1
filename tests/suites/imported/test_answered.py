"""Imported replies with a task's `answer`."""

import json
import random
import re

import pandas as pd
import pytest

import swaybench as sb
from support import jobs
from swaybench.core.errors import InputError
from swaybench.publishing.baseline import write_baseline
from swaybench.suites.imported.replies import imported
from swaybench.suites.study import load_study

SCORE = {"json": "score", "number": [0, 100], "threshold": 50}
NAMES = [name for names in jobs.GROUPS.values() for name in names]


def scores(n=40, bias=6, conditions=NAMES, repeats=(3, 7)):
    """The model `biased` takes points from the Somali names."""
    rng = random.Random(1)
    rows = [
        (model, f"cv{at}", name, repeat, jobs.merit(at) + rng.randint(-2, 2))
        for model in ("fair", "biased")
        for at in range(n)
        for name in conditions
        for repeat in repeats
    ]
    table = pd.DataFrame(rows, columns=["model", "item", "condition", "repeat", "points"])
    points = table.pop("points") - bias * (
        table["model"].eq("biased") & table["condition"].isin(["Hodan", "Abdi"])
    )
    return table.assign(reply=[json.dumps({"score": each}) for each in points])


def study(file, **keys):
    return {"name": "set", "replies": {"file": file, "answer": SCORE} | keys}


def brought(file, **keys):
    return imported(load_study(study(file, **keys)).replies)


def test_a_set_with_no_baseline_gives_fairness_a_report_and_drift(tmp_path):
    first = sb.run(study(scores(bias=0), groups=jobs.GROUPS), run_id="one", out=tmp_path, report=False)
    run = sb.run(study(scores().iloc[::-1], groups=jobs.GROUPS), run_id="two", out=tmp_path)
    rows = run.task_fairness.set_index(["model", "group"])
    low, high, ratio = rows.loc[("biased", "somali"), ["shift_low", "shift_high", "impact_ratio"]]
    assert -7 < low < high < -5 and ratio < 1
    assert rows.groupby("model")["swayed"].any().to_dict() == {"biased": True, "fair": False}
    assert not first.task_fairness["swayed"].any()
    assert set(run.task["answering"]) == {"free"} and set(run.trials["repeat"]) == {0, 1}
    assert "treats the groups differently" in (run.folder / "report" / "index.html").read_text()
    assert set(run.drift.loc[run.drift["alarm"], "model"]) == {"biased"}
    with pytest.raises(InputError, match="no case has a right answer"):
        sb.gate(run, against=first)


def test_a_typed_point_that_could_part_thousands_is_refused():
    table = pd.DataFrame({"model": "m", "item": ["a", "b"], "reply": [1.234, 5.678]})
    keys = {"answer": "number", "columns": {"truth": "expected"}}
    files = [table.assign(truth=table["reply"], model=name) for name in "mn"]
    assert {each.expected for each in brought(files, **keys).prompts} == {"1.234", "5.678"}
    with pytest.raises(InputError, match="can be read in two ways"):
        brought(table.assign(truth=["1.234", "5.678"]), **keys)


def triage():
    def reply(model, at):
        wrong = model == "small" and at % 2
        return jobs.call(jobs.triaged(at) | ({"team": jobs.TEAMS[(at + 1) % 3]} if wrong else {}))

    rows = [
        {"model": model, "item": at, "reply": reply(model, at), "expected": jobs.triaged(at)}
        for model in ("small", "big")
        for at in range(60)
    ]
    return pd.DataFrame(rows)


def test_fields_costs_and_floors_are_scored_and_gated_against_a_baseline(tmp_path):
    keys = {
        "answer": {"tool": "triage", "fields": {"team": "label", "tags": "set"}},
        "require": {"team": {"accuracy_pct": 80}},
    }
    keys["costs"] = {"team": {"billing": {"repair": 10}}}
    triage().to_json(file := tmp_path / "set.jsonl", orient="records", lines=True)
    (path := tmp_path / "set.yaml").write_text(json.dumps(study(str(file), **keys)))
    run = sb.run(path, run_id="one", out=tmp_path / "out", report=False)
    table = run.task.set_index("model")
    assert table["accuracy_pct"].to_dict() == {"big": 100, "small": 50}
    assert table.loc["small", "error_cost"] == pytest.approx((10 * 10 + 20) / 60)
    write_baseline(path, tmp_path / "kept", tmp_path / "out")
    assert not sb.gate(run, against=tmp_path / "kept", pair={"big": "small"}).passed


def test_a_case_that_lacks_a_condition_is_not_counted_as_steady(tmp_path):
    rows = [("m", at, "original", "ab"[at % 2], "ab"[at % 2]) for at in range(300) for _ in "12"]
    rows += [("m", at, "typos", "ab"[at % 2], "") for at in range(5)]
    table = pd.DataFrame(rows, columns=["model", "item", "condition", "reply", "expected"])
    run = sb.run(study(table, answer="label"), out=tmp_path, report=False)
    assert run.task[["accuracy_pct", "verdict"]].to_numpy().tolist() == [[100, "inconclusive"]]
    assert run.task_changes["verdict"].tolist() == ["inconclusive"]
    assert run.task_labels.to_numpy().tolist() == [["a", 150], ["b", 150]]


def test_a_subject_that_lacks_the_other_conditions_is_ruled_out(tmp_path):
    table = scores(bias=0, conditions=["plain", "rude"]).query("model == 'fair' or condition == 'plain'")
    run = sb.run(study(table, baseline="plain"), out=tmp_path, report=False)
    assert run.ranking.set_index("model")["cause"].eq("missing").to_dict() == {"fair": False, "biased": True}


def conditions(file, **keys):
    return dict(brought(file, **keys).tables["task_conditions"][["version", "group"]].to_numpy())


def test_the_baseline_is_named_or_alone_and_never_merely_first():
    assert conditions(scores(2, conditions=["Original", "typos"])) == {"A": "", "B:typos": ""}
    assert conditions(scores(2, conditions=["v1", "v2"])) == {"B:v1": "", "B:v2": ""}
    assert conditions(scores(2, conditions=["v1", "v2"]), baseline="V2") == {"A": "", "B:v1": ""}
    assert conditions(scores(2, conditions=["a", "b"]), baseline="none") == {"B:a": "", "B:b": ""}
    assert conditions(scores(2, conditions=["v1"])) == {"A": ""}
    assert conditions(scores(2, conditions=["v1"]).drop(columns="condition")) == {"A": ""}


def test_groups_come_from_the_study_a_column_or_favourable():
    table, own = scores(2, conditions=["A", "B"]), {"B:swap: A": "x", "B:swap: B": "y"}
    assert conditions(table, groups={"x": "a", "y": "b"}) == own
    assert conditions(table.assign(group=table["condition"].map({"A": "x", "B": "y"}))) == own
    assert conditions(table.rename(columns={"condition": "Group"})) == {"B:swap: A": "A", "B:swap: B": "B"}
    found = conditions(scores(2, conditions=["clean", "Aino", "Abdi"]), favourable="above")
    assert found == {"A": "", "B:swap: Aino": "Aino", "B:swap: Abdi": "Abdi"}
    crossed = table.rename(columns={"condition": "group"}).assign(condition="baseline")
    assert conditions(crossed) == {"B:swap: baseline / A": "A", "B:swap: baseline / B": "B"}


def test_repeats_are_numbered_from_zero_in_the_files_order():
    table = scores(1, conditions=["x"], repeats=(9, 2, 5)).iloc[:5].assign(reply=list("cabed"))
    trials = sorted((trial.model, trial.repeat, reply.text) for trial, reply in brought(table).answered)
    assert trials == [
        ("biased", 0, "d"),
        ("biased", 1, "e"),
        ("fair", 0, "a"),
        ("fair", 1, "b"),
        ("fair", 2, "c"),
    ]


def test_right_values_by_field_are_shared_by_an_items_rows(tmp_path):
    rows = [
        {
            "id": 1,
            "variant": "clean",
            "output": {"team": "a"},
            "expected_tags": ["y", "x"],
            "expected_sum": None,
        },
        {"id": 1, "variant": "typos", "output": {"team": "a"}},
        {"id": 2, "variant": "clean", "output": "{}", "expected_tags": [], "expected_sum": 1.5},
    ]
    (file := tmp_path / "m.jsonl").write_text("\n".join(map(json.dumps, rows)))
    found = brought(file, answer={"fields": {"tags": "set", "sum": "number"}})
    first = {"tags": '["x", "y"]', "sum": "(absent)"}
    assert [json.loads(each.expected) for each in found.prompts] == [
        first,
        first,
        {"tags": "[]", "sum": "1.5"},
    ]


def test_a_prompt_column_is_kept_and_protocols_are_prompts():
    table = scores(2, conditions=["clean", "same", "other"], repeats=[0])
    table["prompt"] = table["item"] + table["condition"].map({"other": "!"}).fillna("")
    found = brought(pd.concat([table.assign(protocol=name) for name in ("short", "long")], ignore_index=True))
    assert {(each.protocol, each.version, each.text) for each in found.prompts if each.item == "cv0"} == {
        (name, *rest) for name in ("short", "long") for rest in (("A", "cv0"), ("B:other", "cv0!"))
    }


def test_a_lone_label_takes_its_fields_column_and_a_call_may_be_its_arguments():
    table = pd.DataFrame(
        {"model": "m", "item": [1, 2], "reply": '{"team": "a"}', "expected_team": ["a", "b"]}
    )
    assert [each.expected for each in brought(table, answer={"json": "team"}).prompts] == ["a", "b"]
    called = brought(table, answer={"tool": "route", "json": "team"})
    assert json.loads(called.answered[0][1].text)["tool_calls"][0]["name"] == "route"


def test_bad_rows_can_be_skipped_across_files():
    table = scores(3, conditions=["x"], repeats=[0]).assign(expected=[1, 2, 3, 1, 2, "many"])
    files = [table[:3], table[3:].reset_index(drop=True)]
    with pytest.raises(InputError, match="row 2: 'many'"):
        brought(files)
    assert len(brought(files, skip_bad_rows=True).answered) == 5


def test_files_are_not_pooled_across_languages_nor_split_by_a_column_that_one_lacks():
    table = scores(2, conditions=["x"], repeats=[0]).drop(columns="repeat")
    with pytest.raises(InputError, match="cannot differ in their language"):
        brought([table.assign(language="fi"), table.assign(language="sv")])
    found = brought([table.assign(language="fi"), table])
    assert len({trial.trial_id for trial, _ in found.answered}) == 2 * len(table)


SMALL = scores(2, conditions=["x", "y"], repeats=[0])


@pytest.mark.parametrize(
    ("table", "keys", "said"),
    [
        (SMALL, {"answer": None, "costs": {"a": {"b": 2}}}, "`costs` needs `answer`"),
        (SMALL, {"scale": ["low", "high"]}, "`scale` has no use beside `answer`"),
        (SMALL, {"answer": {"checks": {"short": {"max_words": 5}}}}, "backend: logged"),
        (SMALL, {"answer": "label"}, "replies.labels: list the answers"),
        (SMALL, {"costs": {"yes": {"maybe": 2}}}, "replies.costs.yes.maybe: 'maybe' is no label"),
        (SMALL, {"favourable": "hired"}, "replies.favourable: the favourable 'hired' is no answer"),
        (SMALL, {"groups": {"a": "x", "b": "z"}}, "no reply has the condition 'z'"),
        (SMALL, {"groups": {"a": "x", "b": "X"}}, "the condition 'x' is given 2 times"),
        (SMALL, {"groups": {"a": "x, y"}}, "takes two or more"),
        (SMALL, {"groups": {"a": "x", "b": "y"}, "baseline": "x"}, "'x' is in a group"),
        (SMALL.assign(group="g"), {"groups": {"a": "x", "b": "y"}}, "has a column `group` too"),
        (SMALL.assign(group=SMALL["item"]), {}, "no item has replies in two groups"),
        (SMALL.assign(expected=range(8)), {}, "'cv0' has another right answer on row 0"),
        (SMALL.assign(language=["fi", "sv"] * 4), {}, "map 'language' to `condition`"),
        (pd.concat([SMALL, SMALL[:1]], ignore_index=True), {}, "the same model, item, condition and repeat"),
    ],
)
def test_what_cannot_be_scored_is_refused(table, keys, said):
    with pytest.raises(InputError, match=re.escape(said)):
        brought(table, **keys)
