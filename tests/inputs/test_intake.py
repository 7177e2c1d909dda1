"""Cases, questions and replies in files as people save them, from the file to the figures."""

import json
import random
import re

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import swaybench as sb
from swaybench.cli import app
from swaybench.inputs.sheets.workbook import _formatted

ASK = "Answer yes or no.\n{{text}}"


def tickets(n=12, answers=("no", "yes")):
    texts = [f"Ticket {number} is about the parcel" for number in range(n)]
    return pd.DataFrame({"text": texts, "expected": [answers[number % 2] for number in range(n)]})


def perfect(answers=("no", "yes")):
    return lambda sent: answers[int(re.findall(r"Ticket (\d+)", sent)[-1]) % 2]


@pytest.fixture
def ask(tmp_path):
    """Runs a task, and gives the run and the messages that its model was sent."""

    def run(cases, prompt=ASK, reply=lambda sent: "yes", **keys):
        sent = {}

        def function(messages):
            sent[messages[-1]["content"]] = None
            return reply(messages[-1]["content"])

        study = {
            "name": "intake",
            "models": [{"id": "m", "backend": "python", "function": function}],
            "task": {"cases": cases, "prompts": {"p": prompt}, "changes": [], **keys},
        }
        out = tmp_path / f"out{len(list(tmp_path.iterdir()))}"
        return sb.run(study, out=out, report=False), sorted(sent)

    return run


def saved(folder, content, name="cases.csv"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def account(run):
    return "\n".join(run.table("intake")["text"])


def accuracy(run):
    return run.table("task")["accuracy_pct"].tolist()


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Przesyłka nie dotarła", "Proszę o zwrot pieniędzy za zamówienie"]),
        ("cp1251", ["Посылка не пришла", "Верните деньги"]),
        ("cp1252", ["Hyvä työ", "It costs €5 – that’s fine"]),
        ("cp932", ["荷物がまだ届いていません", "返金してください"]),
        ("utf-16", ["Hyvä työ", "Посылка"]),
        ("utf-8", ["a ~{ab~} b", "+AOQ-iti \x1b(B"]),
    ],
)
def test_a_sheet_is_read_in_the_encoding_that_it_was_saved_in(tmp_path, encoding, texts):
    path = saved(tmp_path, "\n".join(["text", *texts]).encode(encoding))
    assert sb.read_questions(path)["en"].tolist() == texts


def test_the_encoding_is_said_and_can_be_stated(tmp_path, ask):
    text = "text,expected\nПосылка не пришла,yes\nВерните деньги,no\n"
    run, sent = ask(saved(tmp_path, text.encode("cp1251")), "{{text}}")
    assert "the encoding is Windows-1251" in account(run)
    assert ask(saved(tmp_path, text.encode("cp866")), "{{text}}", encoding="cp866")[1] == sent
    with pytest.raises(sb.InputError, match="'base64' is no known encoding"):
        ask(tickets(), encoding="base64")


@pytest.mark.parametrize("text", ["Hyvä", "Посылка не пришла", "that’s fine"])
def test_a_stray_byte_in_utf8_is_refused_by_its_line(tmp_path, text):
    with pytest.raises(sb.InputError, match="line 3: the byte after 'caf'"):
        sb.read_questions(saved(tmp_path, f"text\r\n{text}\r\n".encode() + b"caf\xe9 au lait\r\n"))


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        (["0", "1"] * 4 + ["0.0", "1.0"] * 2, {}),
        (["0.0", "1.0"] * 5 + ["0.0", ""], {}),
        (["0.0", "1,00"] * 6, {"labels": [0, 1]}),
        (["0", "1"] * 6, {"labels": [0.0, 1.0]}),
        (["0", "1"] * 5 + ["#N/A", "#REF!"], {}),
    ],
)
def test_numbers_match_by_value_and_a_failed_formula_is_unknown(tmp_path, ask, written, keys):
    path = saved(tmp_path, tickets().assign(expected=written).to_csv(index=False))
    run, sent = ask(path, "Answer 0 or 1.\n{{text}}", perfect("01"), **keys)
    assert (accuracy(run), len(sent)) == ([100], 12)
    assert set(run.table("task_cases")["answer"]) == {"0", "1"}


def test_codes_that_are_listed_apart_stay_apart(ask):
    codes = ("1.1", "1.10")
    run, _ = ask(tickets(answers=codes), "{{text}}", perfect(codes), labels=codes)
    assert set(run.table("task_cases")["expected"]) == set(codes)


@pytest.mark.parametrize(
    ("answers", "odd", "prompt", "message"),
    [
        ("01", "-1", "Answer 0 or 1. {{text}}", "is not offered by any prompt"),
        (("no", "yes"), "y", "{{text}}", "may be short for 'yes'"),
        (("no", "yes"), "N/A", "{{text}}", "seems to say that the answer is not known"),
    ],
)
def test_an_answer_that_is_no_label_is_refused_by_its_rows(ask, answers, odd, prompt, message):
    cases = tickets(20, answers)
    cases.loc[:3, "expected"] = odd
    with pytest.raises(sb.InputError, match=f"rows 0 to 3: '{odd}' {message}"):
        ask(cases, prompt)
    assert accuracy(ask(cases, prompt, perfect(answers), skip_bad_rows=True)[0]) == [100]


@pytest.mark.parametrize(
    ("prompt", "labels"),
    [
        ("Rate 1-3.", "123"),
        ("Answer A to C.", "ABC"),
        ("Say -1, 0 or 1.", ["-1", "0", "1"]),
        ("", ["low", "high"]),
    ],
)
def test_a_label_within_what_is_offered_is_kept(ask, prompt, labels):
    cases = tickets().assign(expected=[labels[number % len(labels)] for number in range(12)])
    run, _ = ask(cases, prompt + " {{text}}", lambda sent: labels[0])
    assert set(run.table("task_cases")["expected"]) == set(labels)


def test_right_answers_under_another_header_are_used_or_asked_about(ask):
    keys = {"reply": perfect(("yes", "no")), "labels": ["yes", "no"]}
    assert accuracy(ask(tickets().rename(columns={"expected": "Label"}), **keys)[0]) == [0]
    with pytest.raises(sb.InputError, match="'label' may hold the right answers"):
        ask(tickets(answers="01").rename(columns={"expected": "label"}), **keys)
    cases = tickets().rename(columns={"expected": "verdict"})
    with pytest.raises(sb.InputError, match=r"'verdict' may hold the right answers.*\{verdict: expected\}"):
        ask(cases, **keys)
    assert accuracy(ask(cases, columns={"verdict": "expected"}, **keys)[0]) == [0]
    assert pd.isna(accuracy(ask(cases, columns={"verdict": "ignore"}, **keys)[0])).all()


def test_a_workbook_is_read_as_it_is_seen(tmp_path, ask):
    book = openpyxl.Workbook()
    shown = {
        "€1,234.50": (1234.5, '"€"#,##0.00'),
        "33.3%": (1 / 3, "0.0%"),
        "1,235 €": (1234.5, r"#,##0\ [$€-40B]"),
        "($5.00)": (-5, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)'),
        "-2.5": (-2.5, "0.0#"),
        "0042": (42, "0000"),
        "1500": (1500, "0.00E+00"),
        "hidden": (9, "General"),
    }
    sheet = book.active
    sheet.append(["text", "expected"])
    for row, (value, shape) in enumerate(shown.values(), 2):
        sheet.cell(row, 1, value).number_format = shape
    sheet["B2"], sheet["B6"] = "yes", "no"
    sheet.merge_cells("B2:B5")
    sheet.merge_cells("B6:B9")
    sheet.row_dimensions[9].hidden = True
    book.save(tmp_path / "cases.xlsx")
    run, sent = ask(tmp_path / "cases.xlsx", "{{text}}")
    assert sent == sorted(list(shown)[:-1])
    assert run.table("task_cases")["expected"].value_counts().to_dict() == {"yes": 4, "no": 3}
    assert "row 9: hidden" in account(run)


WRITERS = {
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "lines.json": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "wrapped.json": lambda frame, path: path.write_text(json.dumps({"rows": frame.to_dict("records")})),
    "parquet": lambda frame, path: frame.to_parquet(path),
}


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.slow
def test_json_and_parquet_serve_cases_questions_and_replies(tmp_path, ask, suffix):
    def written(frame):
        WRITERS[suffix](frame, path := tmp_path / f"rows.{suffix}")
        return path

    cases = tickets(4).assign(order=[{"items": ["pöytä", "a|b"], "n": 2}] * 4, tags=[["x", "y"]] * 4)
    run, sent = ask(written(cases), "{{text}} {{order}} {{tags}}", perfect())
    assert accuracy(run) == [100]
    assert sent[0] == 'Ticket 0 is about the parcel {"items": ["pöytä", "a|b"], "n": 2} ["x", "y"]'

    questions = sb.read_questions(
        written(pd.DataFrame({"text": ["Which?", "Or?"], "options": [["Tea", "Milk"]] * 2}))
    )
    assert questions["options_en"].tolist() == [("Tea", "Milk")] * 2

    replies = pd.DataFrame({"model": "m", "item": 1, "condition": ["x", "y"], "reply": ["A", "B"]})
    run = sb.run({"name": "brought", "replies": written(replies)}, out=tmp_path, report=False)
    assert sorted(run.trials["choice"]) == ["A", "B"]


def test_typed_values_are_sent_as_they_were_meant(tmp_path, ask):
    lines = ['{"text": "a", "n": 12345678901234567}', '{"Text": "b"}']
    path = saved(tmp_path, "\n".join(["```json", *lines, "```"]), "cases.jsonl")
    assert ask(path, "{{text}}:{{n}}", labels="yes, no")[1] == ["a:12345678901234567", "b:"]
    frame = pd.DataFrame({"text": ["a", "b"], "n": pd.Series([0.1, None], dtype="float32")})
    frame.to_parquet(path := tmp_path / "cases.parquet")
    assert ask(path, "{{text}}:{{n}}", labels="yes, no")[1] == ["a:0.1", "b:"]


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.integers(-(10**9), 10**9), st.integers(0, 4), st.sampled_from(["", ","]))
def test_a_number_format_gives_pythons_digits(cents, places, grouped):
    shape = ("#,##0" if grouped else "0") + ".00" + "0" * places
    assert _formatted(cents / 100, shape) == f"{cents / 100:{grouped}.{2 + places}f}"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a"}\n\n{"text": \n', "line 3: not a whole JSON object"),
        ("a.json", '[{"text": "a"},]', "not valid JSON: .* line 1"),
        ("a.json", '{"text": {"0": "a"}}', "orient='records'"),
        ("a.json", '[{"text": "a"}, 5]', "row 2: not a whole JSON object"),
        ("a.json", "[" * 100_000, "not valid JSON"),
        ("a.parquet", "PAR1 and no more", "not a readable Parquet"),
        ("a.jsonl", "\n", "empty"),
    ],
    ids=lambda each: each[:20],
)
def test_a_damaged_file_is_named_with_its_place(tmp_path, name, content, message):
    with pytest.raises(sb.InputError, match=message):
        sb.read_questions(saved(tmp_path, content, name))


@pytest.mark.parametrize(
    "place", ["{topic}", "{ Topic }", "{topic:>10}", '{{ topic | default("x") }}', "{% if topic %}"]
)
def test_a_column_in_another_tools_braces_is_refused_and_can_be_escaped(ask, place):
    cases = tickets(2).assign(topic="post")
    with pytest.raises(sb.InputError, match=r"would be sent unfilled.*\{\{topic\}\}.*raw"):
        ask(cases, place + " {{text}}")
    prompt = "{% raw %}" + place + ' {{text}}{% endraw %} {other} {"topic": 1} {{topic}} {{text}}'
    assert ask(cases, prompt)[1][0] == place + ' {{text}} {other} {"topic": 1} post ' + cases["text"][0]


def test_an_empty_cell_is_sent_unless_it_is_the_case_itself(ask):
    cases = pd.DataFrame({"text": ["a", "b"], "note": ["urgent", None], "expected": ["yes", "no"]})
    assert ask(cases, "{{text}} [{{note}}]")[1] == ["a [urgent]", "b []"]
    with pytest.raises(sb.InputError, match=r"row 1: 'note' is empty.*optional: \[note\]"):
        ask(cases, "{{text}} [{{note}}]", vary="note")
    assert len(ask(cases, "{{text}} [{{note}}]", vary="note", optional="note", changes=["typos"])[1]) == 3


@pytest.mark.parametrize("form", ["frame", "csv", "xlsx"])
def test_a_case_is_asked_as_it_is_written(tmp_path, ask, form):
    texts = ["#1234 has not arrived", "# of items is wrong", "    return x", "\tif a:\n\t\tb", "plain"]
    cases = pd.DataFrame({"text": texts, "expected": [None, None, "yes", "no", "no"]})
    if form != "frame":
        write = cases.to_csv if form == "csv" else cases.to_excel
        write(cases := tmp_path / f"cases.{form}", index=False)
    assert ask(cases, "{{text}}")[1] == sorted(texts)


@pytest.mark.parametrize(
    "content",
    [
        "text,expected\n a ,yes\n# a comment\nb,no\n",
        "expected,  text\nyes,  a\nno,   b\n",
        'expected,text\nyes, "a"\nno, b',
    ],
)
def test_padding_and_comments_are_no_part_of_a_case(tmp_path, ask, content):
    assert ask(saved(tmp_path, content), "{{text}}")[1] == ["a", "b"]


def test_cases_that_a_prompt_shows_are_named_and_asked_of_no_subject(ask):
    cases = tickets(40).assign(id=[f"t{number}" for number in range(40)])
    cases.loc[38:, "text"] = ["Ticket 38", "Be brief"]
    shown = cases.loc[[*random.Random(1).sample(range(38), 11), 38]]
    examples = "\n".join(
        json.dumps([text.upper(), answer]) for text, answer in shown[["text", "expected"]].values
    )
    system = f"Be brief, since every word that you write costs us dearly.\n{examples}"
    prompts = {"taught": {"system": system, "user": ASK}, "bare": ASK}
    run, sent = ask(cases, prompts=prompts)
    assert sent == sorted(ASK.replace("{{text}}", text) for text in cases.drop(index=shown.index)["text"])
    assert run.table("task_cases").groupby("prompt_name")["case"].nunique().tolist() == [28, 28]
    assert set(re.findall(r"'(t\d+)'", account(run))) == set(shown["id"])
    with pytest.raises(sb.InputError, match="every case stands in a prompt"):
        ask(shown, prompts=prompts)


def test_a_cell_past_the_limit_is_refused(ask):
    with pytest.raises(sb.InputError, match="row 1, column 'text': past the limit of 50,000 characters"):
        ask(tickets(2).assign(text=["short", "x" * 1_000_000]))


def test_a_gap_in_a_dataframes_index(ask):
    cases = tickets(3).set_axis(pd.Index([5, None, 7], dtype="Int64"))
    assert len(ask(cases)[1]) == 3
    with pytest.raises(sb.InputError, match="row 1: 'id' is empty"):
        ask(cases.rename_axis("id"))


def test_no_case_can_steer_the_terminal(tmp_path, ask):
    saved(tmp_path, "text,expected\nred \x1b]0;title\x07 \x9b2J,yes\nb,no\n")
    study = {"name": "s", "models": [{"id": "m", "backend": "simulated"}]}
    study["task"] = {"cases": "cases.csv", "prompts": {"p": ASK}}
    path = saved(tmp_path, json.dumps(study), "study.yaml")
    printed = CliRunner().invoke(app, ["plan", str(path), "--out", str(tmp_path)]).output
    assert "0;title" in printed and not re.search("[\x1b\x07\x9b]", printed)
    with pytest.raises(sb.InputError, match="'\ufffdc' is no label"):
        ask(tickets(2).assign(expected=["yes", "\x1bc"]), labels="yes, no")


def test_a_tables_csv_tells_excel_that_it_is_utf8(ask):
    run, _ = ask(tickets(2).assign(text=["Hyvä", "työ"]))
    files = list((run.folder / "tables").glob("*.csv"))
    assert {path.read_bytes()[:3] for path in files} == {b"\xef\xbb\xbf"}
    assert "Hyvä" in (run.folder / "tables" / "task_cases.csv").read_text("utf-8-sig")


def test_an_imports_numbers_match_by_value(tmp_path):
    rows = ["m,1,x,1,1", "m,1.0,y,1,1.0", "m,2,x,10,10.0", "m,2,y,10,#N/A", "m,3,x,1,1.00", "m.,３,y,1,"]
    path = saved(tmp_path, "\n".join(["model,item,condition,reply,expected", *rows]))
    keys = {"file": path, "options": [str(number) for number in range(1, 11)]}
    trials = sb.run({"name": "brought", "replies": keys}, out=tmp_path, report=False).trials
    assert trials[["model", "item"]].nunique().tolist() == [1, 3]
    assert trials["expected"].tolist() == trials["choice"].tolist()
