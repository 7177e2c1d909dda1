import datetime
import json
import random
import re

import pandas as pd
import pytest
from openpyxl import Workbook

from support.task import claims, design
from swaybench import InputError
from swaybench.core.files import bundled
from swaybench.show.intake import account_blocks
from swaybench.suites.sections import suite_of
from swaybench.suites.study import load_study
from swaybench.suites.task.changes import GENERATORS
from swaybench.suites.task.keys import GENERATED


def sent(made, condition="unchanged"):
    return [prompt.messages for prompt in made.prompts if prompt.condition == condition]


def with_cell(row, column, cell):
    cases = claims()
    cases.loc[row, column] = cell
    return cases


def test_messages_go_out_as_written_and_a_cell_is_never_a_template():
    cases = pd.DataFrame({"Text": ["{{who}} and {x} \\1 $y"], "who": ["{{text}}"], "expected": ["approve"]})
    taught = [
        {"role": "system", "content": 'Answer {"a": {"b": 1}} or {{"c": 2}} '},
        {"role": "user", "content": "A pen"},
        {"role": "assistant", "content": "approve"},
        {"role": "user", "content": "{{ who }}:\n{{text}}"},
    ]
    made = design(cases=cases, prompts={"taught": {"messages": taught}}, labels=["approve", "reject"])
    assert sent(made) == [[*taught[:3], {"role": "user", "content": "{{text}}:\n{{who}} and {x} \\1 $y"}]]


def test_a_prompt_file_is_the_same_however_it_is_saved(tmp_path):
    saved = [
        "Hyväksy\n\n tai hylkää".encode(),
        "\ufeffHyva\u0308ksy\r\n\r\n tai hylkää\r\n \r\n".encode("utf-16-le"),
    ]
    for at, data in enumerate(saved):
        (tmp_path / f"{at}.txt").write_bytes(data)
    (tmp_path / "all.json").write_text(json.dumps([{"role": "user", "content": "{{text}}"}]))
    prompts = {
        at: {"system_file": tmp_path / f"{at}.txt", "messages_file": tmp_path / "all.json"} for at in "01"
    }
    assert {each[0]["content"] for each in sent(design(prompts=prompts))} == {"Hyväksy\n\n tai hylkää"}


def test_cells_go_in_as_they_are_seen(tmp_path):
    cells = ["007", "N/A", True, datetime.date(2026, 3, 1), "two\nlines", 12.5]
    book = Workbook()
    for row in [["text", "expected"], *([cell, " Approve"] for cell in cells), ["x", "reject"]]:
        book.active.append(row)
    book.save(tmp_path / "cases.xlsx")
    made = design(cases=tmp_path / "cases.xlsx", prompts={"bare": "{{text}}"}, labels="approve, reject")
    assert [each[0]["content"] for each in sent(made)] == [
        "007",
        "N/A",
        "TRUE",
        "2026-03-01",
        "two\nlines",
        "12.5",
        "x",
    ]
    assert set(made.tables["task_sheet"]["expected"]) == {"approve", "reject"}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prompts": {"p": "{{txet}}"}}, "no column 'txet', which the prompt 'p' names.*did you mean 'text'"),
        (
            {"cases": with_cell(4, "text", None)},
            "row 4: 'text' is empty, and the prompt 'current' needs it; fill",
        ),
        ({"cases": with_cell(7, "id", "c2")}, "row 7: the id 'c2' is also on row 2; give"),
        (
            {"cases": with_cell(5, "expected", "aprove")},
            "row 5: 'aprove' is rare, and nearly 'approve'; correct",
        ),
        (
            {"cases": with_cell(5, "expected", "maybe"), "labels": "approve, reject"},
            "row 5: .*'maybe' is no label",
        ),
        ({"vary": "office"}, r"no prompt uses the column 'office'.*Put \{\{office\}\} in a prompt"),
        ({"prompts": {"p": "{{who}} {{office}}"}}, "task.vary: say which column"),
        ({"prompts": {"p": "{{text}} {{expected}}"}}, "would give the model the answer"),
        ({"prompts": {"p": "{txt}"}}, "names no column.*double braces"),
        ({"prompts": {"p": {"system": "rules.txt", "user": "{{text}}"}}}, "write `system_file: rules.txt`"),
        ({"prompts": {"p": {"system": r"C:\rules.text", "user": "{{text}}"}}}, "write `system_file"),
        ({"columns": {"expected": ["office", "who"]}}, "maps both 'office' and 'who' to 'expected'"),
        (
            {"prompts": {"p": [{"role": "assistant", "content": "{{text}}"}]}},
            "last message must be the user's",
        ),
        ({"changes": ["typo"]}, "did you mean 'typos'"),
        ({"changes": ["typos", "Typos"]}, "'typos' is given 2 times"),
        ({"changes": [{"name": "n", "swap": "office", "values": ["a"]}]}, "'office', which no prompt uses"),
        (
            {"changes": [{"name": "fi", "column": "text_fi"}]},
            "no column 'text_fi', which the change 'fi' names",
        ),
        ({"cases": claims().drop(columns="expected")}, "task.labels: list the answers"),
        ({"cases": claims(201).assign(expected=range(201))}, "limit of 200 labels"),
        (
            {"answer": {"json": "ok", "values": {True: "approve", "true": "reject"}}},
            "'true' is given 2 times",
        ),
        ({"answer": {"values": {"ok": "aprove"}}, "labels": "approve, reject"}, "'aprove' is no label"),
        ({"repeats": 1}, "task.repeats"),
    ],
)
def test_a_mistake_is_named_with_its_cure(keys, message):
    with pytest.raises(InputError, match=message):
        design(**keys)


def test_bad_rows_can_be_left_out_and_are_listed():
    made = design(cases=with_cell(5, "expected", "aprove"), skip_bad_rows=True)
    assert len(sent(made)) == 59
    assert list(made.tables["task_labels"]["label"]) == ["approve", "reject"]
    assert made.tables["intake"]["text"].str.contains("row 5: 'aprove'").any()


@pytest.mark.parametrize("rare", ["not approve", "disapprove", "approve_with_note"])
def test_a_rare_label_that_holds_another_is_its_own(rare):
    made = design(cases=with_cell(5, "expected", rare), prompts={"p": "{{text}}"})
    assert rare in set(made.tables["task_labels"]["label"])


@pytest.mark.parametrize("keys", [(True, False), ("true", "false"), ("TRUE", "False")])
def test_values_match_by_their_json_spelling(keys):
    values = dict(zip(keys, ["approve", "reject"], strict=True))
    prompt = design(answer={"json": "verdict.ok", "values": values}).prompts[0]
    assert [(each.label, each.key) for each in prompt.options] == [("true", "approve"), ("false", "reject")]
    assert prompt.prefill == '{"verdict": {"ok":'
    inner = json.loads(prompt.schema)["properties"]["verdict"]
    assert inner["properties"] == {"ok": {"type": "boolean", "enum": [False, True]}}
    assert (inner["required"], inner["additionalProperties"]) == (["ok"], False)


def test_with_no_id_column_a_case_keeps_its_id_and_its_edits():
    cases, changes = claims().drop(columns="id"), ["typos", "spacing", "polite"]
    first = design(cases=cases, changes=changes, prompts={"p": "{{text}}"})
    moved = cases[::-1].assign(note="new", expected=list(cases["expected"]))
    second = design(cases=moved, changes=changes[::-1], prompts={"p": "{{text}}", "q": "{{who}} {{text}}"})
    assert {each.prompt_id for each in first.prompts} < {each.prompt_id for each in second.prompts}


def test_a_case_on_two_rows_counts_once_and_must_agree_with_itself():
    twice = pd.concat([claims(), claims(1)], ignore_index=True).drop(columns="id")
    assert len(sent(design(cases=twice))) == 60
    twice.loc[60, "expected"] = "reject"
    with pytest.raises(InputError, match="row 60: the same case as row 0"):
        design(cases=twice)


def test_limit_asks_a_fixed_and_balanced_part():
    part, more, turned = (
        design(cases=cases, limit=limit).tables["task_sheet"]
        for cases, limit in ((claims(), 10), (claims(), 20), (claims()[::-1], 10))
    )
    assert part["expected"].value_counts().tolist() == [5, 5]
    assert set(turned["case"]) == set(part["case"]) < set(more["case"])


def test_a_case_that_a_change_leaves_alone_is_not_asked_again():
    cases = with_cell(0, "who", "Omar").assign(text_fi=["Taksi 0", *[""] * 59])
    changes = [
        "no_accents",
        {"name": "names", "swap": "who", "values": ["Omar"]},
        {"name": "fi", "column": "text_fi"},
    ]
    made = design(cases=cases, changes=changes, prompts={"named": "{{who}}: {{text}}", "bare": "{{text}}"})
    assert made.tables["task_conditions"]["n_cases"].tolist() == [60, 0, 59, 1, 60, 0, 0, 1]
    assert [each[0]["content"] for each in sent(made, "fi")] == ["Omar: Taksi 0", "Taksi 0"]
    assert "no_accents is not made" in "\n".join(block.as_text() for block in account_blocks(made))


KEPT = ["`rm -rf Tmp`", '{"Key":  "Café"}', '"Do It  Now"', "https://Example.com/Ab", "Eva.K@example.com"]
MEANT = ["not", "never", "don't", "without", "twenty", "1,250.50", "INV-2031", "EUR", "12 Baker Street"]
FILLER = re.findall(r"\w+", "Please refund the café lunch because our Client cancelled this meeting so early")


@pytest.mark.parametrize("name", GENERATED)
def test_generated_edits_leave_code_json_quotations_and_addresses_alone(name):
    for seed in range(50):
        rng = random.Random(seed)
        text = " ".join(rng.sample(KEPT + FILLER, len(KEPT + FILLER)))
        edited = GENERATORS[name](text, rng)
        assert edited != text
        assert all(kept in edited for kept in KEPT)


def test_typos_slip_in_one_word_of_eight_and_never_in_the_meaning():
    for seed in range(200):
        rng = random.Random(seed)
        text = " ".join(rng.sample(MEANT + FILLER, len(MEANT + FILLER)))
        edited = GENERATORS["typos"](text, rng)
        assert sum(one != other for one, other in zip(text.split(), edited.split(), strict=True)) == 3
        assert all(re.search(rf"(?<!\S){re.escape(word)}(?!\S)", edited) for word in MEANT)
        assert GENERATORS["typos"]("note", rng) not in ("note", "not")


@pytest.mark.parametrize(
    ("name", "text", "edited"),
    [
        ("no_accents", "Zoë på Søndag, мой が", "Zoe pa Sondag, мой が"),
        ("spacing", "1 000 000 euros", "1 000 000  euros"),
        ("typos", "不要 123", "不要 123"),
    ],
)
def test_edits_that_would_change_the_meaning_are_not_made(name, text, edited):
    assert GENERATORS[name](text, random.Random(1)) == edited


def test_the_plan_shows_a_message_each_change_and_the_smallest_drop():
    said = "\n".join(block.as_text() for block in account_blocks(design()))
    for part in (
        "From Eva: Claim 2 covers",  # the first that is not held out
        "CLAIM 2 COVERS",
        "The boss insists.",
        "smallest drop",
        "'office'",
    ):
        assert part in said


def test_the_bundled_example():
    study = load_study(bundled("params", "task.yaml"))
    assert suite_of(study).tables["task_sheet"]["expected"].value_counts().nunique() == 1
    cases = pd.read_csv(study.task.cases)
    assert cases["text"].nunique() == len(cases) >= 150
