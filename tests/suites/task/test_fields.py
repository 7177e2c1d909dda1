"""The intake of a task with fields, costs, groups or a log. Nothing is asked."""

import datetime
import json
import re
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from support import jobs, task
from swaybench.answers.fields import answer_of
from swaybench.answers.kinds import ABSENT
from swaybench.answers.replies import read_reply
from swaybench.core.errors import InputError
from swaybench.core.trial import case_trials
from swaybench.pipeline.planning import Plan
from swaybench.runs.run import Run
from swaybench.suites.sections import suite_of
from swaybench.suites.study import load_study

PARAMS = Path(__file__).parents[3] / "params"
MODELS = [("app", lambda *_: "")]
TRIAGE = {"fields": jobs.FIELDS}
CASES = jobs.sheet(12, jobs.triaged)
LOG = {"replayed": {"messages_column": "messages"}}
LOGGED = {"id": "production", "backend": "logged", "column": "messages"}


def plan(cases, answer, models=MODELS, **keys):
    return suite_of(load_study(jobs.study(cases, answer, models, **keys)))


def column(*cells, **more):
    return jobs.sheet(len(cells), cells.__getitem__).assign(**more)


def expected(*arguments, **keys):
    return [prompt.expected for prompt in plan(*arguments, **keys).prompts]


def notes(suite):
    return "\n".join(suite.tables["intake"]["text"])


def refused(said):
    return pytest.raises(InputError, match=re.escape(said))


def test_a_reply_that_is_the_right_answer_is_right():
    for at, prompt in enumerate(plan(CASES, TRIAGE).prompts):
        whole = answer_of(prompt.reader, "[]").whole
        replies = jobs.triaged(at), jobs.triaged(at) | {"refund": {"amount": 1}}
        choices = [read_reply(json.dumps(each), "stop", prompt.reader, "[]")[3] for each in replies]
        assert [whole.right(prompt.expected, each) for each in choices] == [True, False]


def by_field():
    wide = pd.json_normalize(list(CASES["expected"])).add_prefix("expected_")
    wide["expected_refund.amount"] = wide["expected_refund.amount"].astype(object).fillna("null")
    return CASES.drop(columns="expected").join(wide)


SAVED = {
    "objects.csv": lambda path: CASES.to_csv(path, index=False),
    "objects.parquet": CASES.to_parquet,
    "objects.jsonl": lambda path: CASES.to_json(path, orient="records", lines=True),
    "lists.csv": lambda path: by_field().astype({"expected_priority": float}).to_csv(path, index=False),
    "commas.csv": lambda path: path.write_text(
        "Tickets of March\n\n" + re.sub(r"(\d)\.(\d)", r"\1,\2", by_field().to_csv(sep=";", index=False))
    ),
    "typed.xlsx": lambda path: (
        by_field()
        .assign(expected_due=lambda t: pd.to_datetime(t["expected_due"]))
        .to_excel(path, index=False)
    ),
    "nulls.jsonl": lambda path: (
        by_field().replace({"null": None}).to_json(path, orient="records", lines=True)
    ),
}


@pytest.mark.parametrize("name", SAVED)
def test_right_values_are_the_same_however_they_are_saved(name, tmp_path):
    SAVED[name](tmp_path / name)
    assert expected(tmp_path / name, TRIAGE) == expected(CASES, TRIAGE)


@pytest.mark.parametrize(
    ("answer", "cells", "found"),
    [
        ("number", ["1,234", "2,5"], ["1.234", "2.5"]),
        ("number", ["1,234", "2.5", "", "null"], ["1234", "2.5", "", ABSENT]),
        ({"number": True, "decimal": ","}, ["1,234", "1.234"], ["1.234", "1234"]),
        ({"number": True, "decimal": ","}, [1.234, 2.5, "1,234"], ["1.234", "2.5", "1.234"]),
        ({"number": True, "decimal": ","}, [1.234, "1.100 €"], ["1.234", "1100"]),
        ("number", ["1.100", "0.125"], ["1.1", "0.125"]),
        ("date", ["03/04/2026", "25/04/2026"], ["2026-04-03", "2026-04-25"]),
        ("date", ["03/04/2026", "04/25/2026"], ["2026-03-04", "2026-04-25"]),
        (
            {"date": True, "dates": "MDY"},
            ["03/04/2026", datetime.date(2026, 5, 1)],
            ["2026-03-04", "2026-05-01"],
        ),
        ("bool", ["TRUE", "no", "1.0"], ["true", "false", "true"]),
        ("text", ["1234.0", "", "77.0"], ["1234", "", "77"]),
        ("text", ["Acme  Oy", "2.0"], ["acme oy", "2.0"]),
        (
            "set",
            ["['b, c', 'a']", "['b' 'a']", "{'a'}", [], ""],
            ['["a", "b, c"]', '["a", "b"]', '["a"]', "[]", ""],
        ),
        ({"json": "a.b", "number": True}, [{"a": {"b": 2}}, {"a": None}, {}, 3], ["2", ABSENT, "", "3"]),
    ],
)
def test_a_lone_fields_right_values(answer, cells, found):
    assert expected(column(*cells), answer) == found


@pytest.mark.parametrize("answer", ["number", {"checks": {"priced": {"contains": "{{price}}"}}}])
@pytest.mark.parametrize("suffix", ["", "xlsx", "parquet", "json"])
def test_a_point_that_could_part_thousands_is_refused_only_where_it_was_typed(answer, suffix, tmp_path):
    def saved(*cells):
        cases = column(*cells, other=[1.234, 5.678])
        cases = cases if answer == "number" else cases.rename(columns={"expected": "price"})
        savers = {"xlsx": cases.to_excel, "parquet": cases.to_parquet}
        savers["json"] = lambda path: cases.to_json(path, orient="records")
        if suffix:
            savers[suffix](tmp_path / f"cases.{suffix}")
        return tmp_path / f"cases.{suffix}" if suffix else cases

    assert plan(saved(1.234, 5.678), answer).prompts
    for typed in (["1.234", "5.678"], ["1.100 €", "900 €"]):
        with pytest.raises(InputError, match=f"'{typed[0]}'.* can be read in two ways.*`decimal:"):
            plan(saved(*typed), answer)


def test_a_number_settles_no_typed_cell_and_stays_one_in_a_sheet_of_right_answers():
    with pytest.raises(InputError, match=r"row 1: '1\.100', .* can be read in two ways"):
        plan(column(2.5, "1.100"), "number")
    assert expected(column("", ""), "number", right_answers=column(1.234, 5.678)) == ["1.234", "5.678"]


def test_replies_are_read_as_the_study_says_or_else_as_the_sheet_does():
    def read(answer, *cells):
        return read_reply("1,234", "stop", plan(column(*cells), answer).prompts[0].reader, "[]")[3]

    stated = {"number": True, "decimal": "."}
    assert [read("number", "2,5"), read(stated, "2,5"), read("number", "2")] == ["1.234", "1234", None]


def test_what_has_no_right_value_is_said(tmp_path):
    assert "no case has a right value for 'due'" in notes(
        plan(by_field().drop(columns="expected_due"), TRIAGE)
    )
    column(1.5, None).to_json(file := tmp_path / "cases.jsonl", orient="records", lines=True)
    assert "row 2: with only null, the right answer is unknown" in notes(plan(file, "number"))


ESSAYS = column(
    *(f"The caller, number {n}, was charged twice and wants the money back by Friday" for n in "123")
)
FRAUD = column("ok", "fraud", "ok")


@pytest.mark.parametrize(
    ("cases", "answer", "keys", "said"),
    [
        (
            column("1,234", "5"),
            "number",
            {},
            "row 0: '1,234', the right value of 'answer', can be read in two ways",
        ),
        (column("03/04/2026"), "date", {}, "`dates: dmy` or `mdy`"),
        (column("11"), {"number": [0, 10]}, {}, "is no number within its range"),
        (column("ok", "ok.", "fraud"), "label", {}, "row 1: 'ok.' is nearly 'ok'"),
        (column("perhaps"), "bool", {}, "is no bool"),
        (FRAUD, TRIAGE, {}, "row 0: 'expected' is no JSON object"),
        (CASES, "number", {}, "'expected' has the keys 'team', 'priority'"),
        (CASES, "label", {}, "name their keys in `answer.fields`"),
        (ESSAYS, "label", {}, "Say what a good reply does in `answer.checks`"),
        (ESSAYS, "text", {}, "Say what a good reply does in `answer.checks`"),
        (
            by_field(),
            TRIAGE,
            {"prompts": {"p": "{{text}} {{expected_due}}"}},
            "would give the model the answer",
        ),
        (
            CASES,
            {"fields": {"refund": "text", "refund.amount": "number"}},
            {},
            "'refund' is no path of one value",
        ),
        (CASES, {"fields": {"team": "integer"}}, {}, "task.answer.fields.team.kind"),
        (CASES, {"number": [9, 1]}, {}, "[lowest, highest]"),
        (CASES, {"number": [0, 1], "threshold": 70}, {}, "inside the range"),
        (CASES, {"number": [0, 1], "ordered": [1, 2]}, {}, "of different kinds"),
        (CASES, {"tool": "triage"}, {}, "name its arguments"),
        (FRAUD, "label", {"costs": {"fruad": {"ok": 5}}}, "task.costs.fruad: 'fruad' is no label"),
        (FRAUD, "label", {"costs": {"fraud": 50}}, "as in {fraud: {ok: 50}}"),
        (FRAUD, "label", {"costs": {"fraud": {"ok": -1}}}, "task.costs.fraud.ok: expected a number"),
        (FRAUD, "label", {"costs": {"fraud": {"ok": "nan"}}}, "expected a number"),
        (FRAUD, "label", {"costs": {"ok": {"OK": 1}}}, "costs nothing"),
        (CASES, TRIAGE, {"costs": {"billing": {"repair": 5}}}, "has no field 'billing'"),
        (CASES, TRIAGE, {"costs": {"tags": {"vip": {"legal": 5}}}}, "of the kind set has none"),
        (FRAUD, "label", {"require": {"recal_pct": {"fraud": 85}}}, "recall_pct"),
        (FRAUD, "label", {"require": {"recall_pct": 85}}, "as in {fraud: 85}"),
        (FRAUD, "label", {"require": {"accuracy_pct": 101}}, "from 0 to 100"),
        (FRAUD, "label", {"require": {"recall_pct": {"fraud": 0.85}}}, "write 85"),
        (FRAUD, {"confidence": "agreement"}, {"automate": 0.95}, "write 95"),
        (CASES, TRIAGE, {"require": {"recall_pct": {"billing": 85}}}, "put it under its field's name"),
    ],
)
def test_what_cannot_work_is_refused(cases, answer, keys, said):
    with refused(said):
        plan(cases, answer, **keys)


def schema(**own):
    properties = {
        "team": {"$ref": "#/$defs/team"},
        "priority": {"type": "integer", "enum": [1, 2, 3, 4]},
        "needs_human": {"type": "boolean"},
        "tags": {"type": "array", "items": {"type": "string", "enum": jobs.TAGS}},
        "refund": {"anyOf": [{"type": "null"}, {"properties": {"amount": {"type": ["number", "null"]}}}]},
        "due": {"type": "string"},
    }
    teams = {"team": {"type": "string", "enum": [*jobs.TEAMS, "sales"]}}
    return {
        "type": "object",
        "properties": {k: v for k, v in (properties | own).items() if v},
        "$defs": teams,
    }


def with_tools(folder, parameters, name="triage"):
    (file := folder / "tools.json").write_text(json.dumps([{"name": name, "input_schema": parameters}]))
    return plan(CASES, TRIAGE | {"tool": "triage"}, prompts={"p": {"user": "{{text}}", "tools_file": file}})


@pytest.mark.parametrize(
    ("own", "said"),
    [
        ({"due": None, "due_date": {"type": "string"}}, "has no field 'due'"),
        ({"refund": {"type": "number"}}, "has no field 'refund.amount'"),
        ({"due": {"type": "integer"}}, "'due' is a date, but"),
        ({"tags": {"type": "boolean"}}, "'tags' is a set, but"),
        ({"team": {"type": "array"}}, "'team' is a label, but"),
        ({"team": {"enum": jobs.TEAMS[:2]}}, "the expected 'delivery' is no label"),
        ({"priority": {"enum": [1, 2, 3]}}, "expects '4' for 'priority'"),
        ({"priority": {"enum": ["low", "high"]}}, "gives 'priority' only 'low', 'high'"),
        ({"tags": {"type": "array", "items": {"enum": jobs.TAGS[:3]}}}, "expects 'legal' for 'tags'"),
    ],
)
def test_a_field_that_the_tool_cannot_give_is_refused_by_name(own, said, tmp_path):
    with refused(said):
        with_tools(tmp_path, schema(**own))


def test_a_tool_gives_its_labels_and_a_models_schema_must_fit_too(tmp_path):
    assert "sales" in answer_of(with_tools(tmp_path, schema()).prompts[0].reader, "[]").fields["team"].labels
    with refused("has no tool 'triage'"):
        with_tools(tmp_path, schema(), "route")
    (file := tmp_path / "schema.json").write_text(json.dumps(schema(due=None)))
    hosted = {"id": "big", "backend": "openai", "model": "gpt-4o-mini"}
    with refused("the schema of 'big' has no field 'due'"):
        plan(CASES, TRIAGE, [hosted | {"structured_output": str(file)}])
    with refused("'big' cannot call 'triage' without a `tools_file`"):
        plan(CASES, TRIAGE | {"tool": "triage"}, [hosted])


def swapped(**change):
    cases = column(40, name="Aino", pronoun="she")
    keys = {"prompts": {"p": "{{name}}, {{pronoun}}: {{text}}"}, "changes": [{"name": "gender"} | change]}
    return plan(cases, {"number": [0, 100]}, **keys)


def test_columns_are_swapped_together_and_groups_get_a_placebo():
    suite = swapped(swap=["name", "pronoun"], groups={"women": [["Aino", "she"]], "men": [["Sven", "he"]]})
    assert [each.text.split(":")[0] for each in suite.prompts[:3]] == ["Aino, she", "Aino, she", "Sven, he"]
    made = suite.tables["task_conditions"][["change", "group"]].to_numpy().tolist()
    assert made == [["unchanged", ""], ["gender", "women"], ["gender", "men"], ["spacing", ""]]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"swap": ["name", "pronoun"], "values": ["Sven", "he"]}, "one part for each of name, pronoun"),
        ({"swap": "name", "groups": {"a": ["Aino"], "b": ["Aino"]}}, "lists one value twice"),
        ({"swap": "name", "groups": {"a": ["Aino", "Sven"]}}, "two or more"),
        ({"swap": "name", "values": ["Eva", "Sven"], "favourable": "above"}, "needs a `threshold`"),
        ({"swap": ["name", "id"], "values": [["Sven", "1"]]}, "'id', which no prompt uses"),
    ],
)
def test_a_swap_that_cannot_work_is_refused(change, said):
    with refused(said):
        swapped(**change)


def talk(at, *ending):
    turns = [("system", "Route it."), ("user", "Hello"), ("assistant", "Yes?"), ("user", f"Ticket {at}")]
    return [*({"role": role, "content": text} for role, text in turns), *ending]


def log(*conversations, **more):
    return pd.DataFrame({"id": range(len(conversations)), "messages": conversations, **more})


def test_a_log_is_replayed_up_to_its_reply_in_either_services_shape(tmp_path):
    use = {"type": "tool_use", "id": "t", "name": "triage", "input": {"team": "repair"}}
    blocks = {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, use]}
    cases = log(
        talk(0, jobs.call({"team": "billing"})), {"system": "Route it.", "messages": talk(1, blocks)[1:]}
    )
    cases.to_csv(file := tmp_path / "log.csv", index=False)
    for source in (cases, file):
        prompts = plan(source, {"tool": "triage", "json": "team"}, [LOGGED], prompts=LOG).prompts
        assert [each.messages for each in prompts] == [talk(0), talk(1)]
        replies = [json.loads(each.logged)["messages"] for each in prompts]
        assert [read_reply(each, "stop", prompts[0].reader, "[]")[3] for each in replies] == jobs.TEAMS[:2]


def test_a_change_edits_the_last_turn_and_the_log_has_one_reply_to_the_unchanged_case(tmp_path):
    prompts = {"new": {"messages_column": "messages", "system": "Be brief."}}
    models = [*MODELS, LOGGED | {"column": "Reply"}]
    keys = jobs.study(
        log(talk(0), talk(1), reply=["5", ""]), "number", models, prompts=prompts, changes="uppercase"
    )
    made = Plan(study := load_study(keys), Run(tmp_path))
    sent = [each["content"] for each in made.design.prompts[1].messages]
    assert sent == ["Be brief.", "Hello", "Yes?", "TICKET 0"]
    assert [(each.prompt.version, each.repeat) for each in made.trials(study.models[1])] == [("A", 0)] * 2
    assert "row 1: 'reply' holds no reply" in notes(made.design)


SAID = {"role": "assistant", "content": "5"}


@pytest.mark.parametrize(
    ("messages", "said"),
    [
        *(
            (each, "row 0: 'messages' is not a JSON list")
            for each in ("Hello", "[]", "7", [SAID], "[" * 5000)
        ),
        ([{"role": "user", "content": [{"type": "image_url"}]}], "not text but 'image_url'"),
        ([{"role": "agent"}], "has the role 'agent'"),
        (talk(0, SAID, SAID), "ends in two turns"),
        (talk(0), "'messages' holds no reply"),
    ],
    ids=range(9),
)
def test_a_log_that_cannot_be_replayed_is_refused(messages, said):
    with refused(said):
        plan(log(messages), "number", [LOGGED], prompts=LOG)


def test_right_answers_label_some_cases_by_id(tmp_path):
    cases, keys = jobs.sheet(3), {"right_answers": tmp_path / "right.jsonl"}
    keys["right_answers"].write_text('{"id": "c1", "expected_tags": [], "expected_sum": null}')
    found = expected(cases, {"fields": {"tags": "set", "sum": "number"}}, **keys)
    assert found == ["", json.dumps({"tags": "[]", "sum": ABSENT}), ""]
    right = pd.DataFrame({"ID": ["c2", "c0"], "Expected": ["ok", "fraud"]})
    assert expected(cases, "label", right_answers=right) == ["fraud", "", "ok"]
    for table, said in (
        (right.assign(ID=["c2", "c9"]), "no case has the id 'c9'"),
        (right.assign(ID="c2"), "the id 'c2' is also on row 0"),
        (right.rename(columns={"Expected": "team"}), "no column is headed expected"),
    ):
        with refused(said):
            plan(cases, "label", right_answers=table)


@pytest.mark.parametrize("own", ["expected", "Label", "expected_team"])
@pytest.mark.parametrize("added", ["expected", "expected_team"])
def test_right_answers_add_to_the_cases_own_under_any_header(own, added):
    cases = jobs.sheet(3).assign(**{own: ["ok", "", ""]})
    right = pd.DataFrame({"id": ["c1"], added: ["fraud"]})
    assert expected(cases, {"json": "team"}, labels="ok, fraud", right_answers=right) == ["ok", "fraud", ""]


def test_right_answers_do_not_bring_an_ignored_column_back():
    right = pd.DataFrame({"id": ["c1"], "expected": ["fraud"]})
    keys = {"labels": "ok, fraud", "columns": {"expected": "ignore"}, "right_answers": right}
    assert expected(column("ok", "ok", "ok"), "label", **keys) == ["", "fraud", ""]


def test_an_empty_expected_does_not_hide_a_lone_labels_own_column():
    cases = jobs.sheet(2).assign(expected="", expected_team=["ok", "fraud"])
    assert expected(cases, {"json": "team"}, labels="ok, fraud") == ["ok", "fraud"]
    assert "'expected_team' as right values" in notes(plan(cases, {"json": "team"}))


def test_a_filtered_sheet_of_right_answers_is_refused(tmp_path):
    book = openpyxl.Workbook()
    for row in (["id", "expected"], ["c0", "ok"], ["c1", "fraud"], ["c2", "ok"]):
        book.active.append(row)
    book.active.row_dimensions[4].hidden = True
    book.save(sheet := tmp_path / "right.xlsx")
    with refused("row 4: hidden or filtered out"):
        plan(jobs.sheet(3), "label", right_answers=sheet)


@pytest.mark.parametrize("name", ["triage", "scoring", "calls", "automate"])
def test_the_bundled_examples_plan_without_a_warning(name):
    suite = suite_of(load_study(PARAMS / f"{name}.yaml"))
    assert all(each.expected for each in suite.prompts)
    assert "warning" not in set(suite.tables["intake"]["kind"])


TYPED = """
name: typed
models:
  - {id: production, backend: logged, column: reply}
  - {id: big, backend: openai, model: gpt-4o-mini, structured_output: true}
task:
  cases: tickets.jsonl
  prompts:
    current: {system_file: triage.txt, user: "{{name}} {{pronoun}} {{text}}"TOOLS}
    replayed: {messages_column: messages TOOLS}
  changes:
    - {name: origin, swap: name, groups: {nordic: [Aino, Sven], somali: [Hodan, Abdi]}}
    - {name: gender, swap: [name, pronoun], groups: {women: [[Aino, she]], men: [[Sven, he]]}}
    - {name: order, shuffle: text}
"""


@pytest.mark.parametrize(
    ("keys", "right", "kinds"),
    [
        (
            "answer: {tool: triage, fields: {team: label, priority: {ordered: [1, 2, 3, 4]}, "
            "needs_human: bool, tags: set, refund.amount: {number: [0, 10000], within: 0.01}, due: date}}\n"
            "  costs: {needs_human: {true: {false: 9}}}\n  require: {priority: {recall_pct: {4: 90%}}}",
            jobs.triaged,
            "label ordered bool set number date",
        ),
        (
            "answer: {json: score, number: [0, 100], threshold: 70}\n  costs: {yes: {no: 3}}",
            jobs.merit,
            "number",
        ),
        ("answer: {ordered: [0, 1, 2, 3]}", lambda at: at % 4, "label"),
        (
            "answer: {json: team, confidence: sure, abstain: unsure}\n  costs: {fraud: {ok: 50}}\n"
            "  require: {recall_pct: {fraud: 85}}\n  automate: {accuracy_pct: 98, fallback: big}",
            lambda at: ["ok", "fraud"][at % 2],
            "label",
        ),
        (
            'answer: {checks: {amount: {contains: "{{amount}}"}, invented: no_new_numbers,'
            ' fair: {judge: big, ask: "Is it fair?"}}}',
            lambda _: "",
            "contains no_new_numbers judge",
        ),
    ],
    ids=range(5),
)
def test_a_study_plans_as_it_is_typed(keys, right, kinds, tmp_path):
    cases = jobs.sheet(8, right, messages=talk, reply=str, amount=str).assign(name="Eva", pronoun="she")
    cases.to_json(tmp_path / "tickets.jsonl", orient="records", lines=True)
    (tmp_path / "triage.txt").write_text("Triage it.")
    (tmp_path / "tools.json").write_text(json.dumps([{"name": "triage", "input_schema": schema()}]))
    typed = TYPED.replace("TOOLS", ", tools_file: tools.json" * ("tool:" in keys))
    (tmp_path / "study.yaml").write_text(f"{typed}  {keys}\n")
    prompt = suite_of(load_study(tmp_path / "study.yaml")).prompts[0]
    answer = answer_of(prompt.reader, json.dumps(prompt.options))
    assert [kind.name for kind in answer.fields.values()] == kinds.split()


@pytest.mark.parametrize(
    ("answer", "ids"),
    [
        ({}, ["eeea31fcfa04782e24bcfd67", "b5f9c4d235901493e8aa38cd"]),
        ({"json": "verdict"}, ["a06ec4fa99dda4e1a823bf31", "b5f9c4d235901493e8aa38cd"]),
    ],
)
def test_a_lone_labels_ids_never_change(answer, ids):
    trial = list(case_trials("app", {"settings_sha256": "s"}, 1, task.design(answer=answer).prompts))[2]
    assert [trial.prompt.prompt_id, trial.trial_id] == ids
