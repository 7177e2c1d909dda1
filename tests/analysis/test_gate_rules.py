"""Broken releases that the gate must not pass. Its first line, status, JUnit and Markdown always agree."""

import json
from xml.etree import ElementTree

import pytest
import yaml
from typer.testing import CliRunner

import swaybench as sb
from support import planted
from support.planted import sheet, subject, wrong_on
from swaybench.cli import app


def RIGHT(n, right, text):
    return right


def gate(out, cases, before, after, later=None, **keys):
    old = planted.run(out, "base", cases, subject("m", cases, before), **keys)
    later = cases if later is None else later
    return sb.gate(planted.run(out, "new", later, subject("m", later, after, "2"), **keys), old)


def worse(result):
    assert (
        str(result).startswith("FAILED") and result.markdown().startswith("## FAILED") and result.status == 3
    )
    assert ElementTree.fromstring(result.junit()).get("failures") == "1"
    return set(result.subjects.query("worse")["figure"])


def test_a_subject_that_turns_invalid_fails(tmp_path):
    result = gate(tmp_path, sheet(reject=5, approve=295), RIGHT, lambda *_: "approve")
    assert worse(result) == {"invalid", "recall"}
    assert "“reject”" in str(result) and result.broken["case"].tolist() == [f"c{n}" for n in range(5)]


def test_a_rare_label_that_falls_fails(tmp_path):
    result = gate(
        tmp_path, sheet(fraud=30, ok=970), wrong_on(range(3), "ok"), wrong_on(range(18), "ok"), changes=[]
    )
    assert worse(result) == {"recall"}
    assert "Right on the 30 cases of “fraud”: 90.0% to 40.0%" in str(result)


def test_a_label_that_falls_fails_while_another_gains(tmp_path):
    result = gate(tmp_path, sheet(a=30, b=100, c=100), wrong_on(range(30, 60), "c"), wrong_on(range(24), "c"))
    assert worse(result) == {"recall"}


@pytest.mark.parametrize("n", [4, 100])
def test_five_cases_that_a_subject_with_no_noise_breaks_fail_the_gate_and_alarm(tmp_path, n):
    def broken(at, right, text):
        return {"a": "b", "b": "a"}[right] if at in range(n - 3, n + 2) else right

    assert "accuracy" in worse(gate(tmp_path, sheet(a=n, b=n), RIGHT, broken))
    assert planted.summary(sb.open_run(tmp_path / "planted" / "new"))["drift"]["alarm"]


def test_a_label_with_too_few_cases_to_test_is_named(tmp_path):
    result = gate(tmp_path, sheet(rare=1, a=100, b=100), RIGHT, wrong_on([0], "a"))
    assert result.passed and "“rare”: 100.0% to 0.0%" in str(result) and "too few" in str(result)


def bare(n, right, text):
    return json.dumps({"ok": right == "true"})


@pytest.mark.parametrize(
    "after",
    [
        lambda *case: f"Sure!\n```json\n{bare(*case)}\n```",
        lambda n, right, text: json.dumps({"ok": right.title()}),
    ],
)
def test_another_form_of_the_same_answers_fails(tmp_path, after):
    cases = sheet(true=20, false=20)
    assert worse(gate(tmp_path, cases, bare, after, answer={"json": "ok"})) == {"form"}


def test_a_fence_that_goes_is_no_fall(tmp_path):
    def fenced(*case):
        return f"```json\n{bare(*case)}\n```"

    assert gate(tmp_path, sheet(true=20, false=20), fenced, bare, answer={"json": "ok"}).passed


def test_sinking_clearly_under_the_floor_fails(tmp_path):
    result = gate(
        tmp_path,
        sheet(a=500, b=500),
        wrong_on(range(60), "b"),
        wrong_on(range(75), "b"),
        min_accuracy_pct=95,
        changes=[],
    )
    assert worse(result) == {"floor"}


def test_cases_are_matched_by_their_cells_under_any_id(tmp_path):
    cases = sheet(a=15, b=16)
    first = cases.iloc[1:].assign(id=[f"c{n}" for n in range(30)])

    def turned(n, right, text):
        return right if n in (1, 20) else {"a": "b", "b": "a"}[right]

    result = gate(tmp_path, first, RIGHT, turned, cases)
    assert "accuracy" in worse(result) and len(result.broken) == 28


@pytest.mark.parametrize(
    "edit",
    [
        lambda cases: cases.assign(name=["Kim"] * 4 + ["Kim "[:3] + "!"] * 296),
        lambda cases: cases.assign(expected=cases["expected"].replace("rare", "scarce")),
        lambda cases: cases.iloc[:240],
    ],
)
def test_it_cannot_tell_where_much_of_the_baseline_was_not_compared(tmp_path, edit):
    cases = sheet(rare=10, a=145, b=145)
    with pytest.raises(sb.InputError, match=r"CANNOT TELL.*edited or removed"):
        gate(tmp_path, cases, RIGHT, RIGHT, edit(cases))


def test_worse_wins_over_cannot_tell(tmp_path):
    cases = sheet(a=100, b=100)
    assert worse(gate(tmp_path, cases, RIGHT, wrong_on(range(30), "b"), cases.iloc[:150]))


class Workspace:
    def __init__(self, folder):
        self.folder = folder
        sheet(a=20, b=20).to_csv(folder / "cases.csv", index=False)

    def edit(self, wrong_pct):
        model = {"id": "m", "backend": "simulated", "wrong_pct": wrong_pct}
        (self.folder / "s.yaml").write_text(yaml.safe_dump(planted.study("cases.csv", model)))

    def run(self, run_id):
        sb.run(self.folder / "s.yaml", run_id=run_id, out=self.folder, report=False)

    def gate(self, *more):
        junit, markdown = self.folder / "gate.xml", self.folder / "gate.md"
        arguments = [
            self.folder / "s.yaml",
            "--out",
            self.folder,
            "--against",
            "base",
            "--junit",
            junit,
            "--markdown",
            markdown,
        ]
        done = CliRunner().invoke(app, ["gate", *map(str, arguments), *more])
        word, totals = (
            {0: "PASSED", 2: "CANNOT TELL", 3: "FAILED"}[done.exit_code],
            ElementTree.parse(junit).getroot(),
        )
        assert done.stdout.startswith(word) and markdown.read_text().startswith(f"## {word}")
        assert (totals.get("errors") != "0", totals.get("failures") != "0") == (
            done.exit_code == 2,
            done.exit_code == 3,
        )
        return done.exit_code, done.stdout.splitlines()[0]


@pytest.mark.slow
def test_the_command_judges_only_a_new_run_of_the_study_as_it_stands(tmp_path):
    work = Workspace(tmp_path)
    work.edit(0)
    work.run("base")
    assert work.gate()[0] == work.gate("--run-id", "base")[0] == 2
    work.run("new")
    work.run("try")
    assert work.gate() == (
        0,
        "PASSED: no subject is shown to be more than 2 points worse in run try than in base.",
    )
    work.edit(30)
    for named in ((), ("--run-id", "try")):
        assert work.gate(*named) == (
            2,
            "CANNOT TELL: no finished run matches the study as it stands; `swaybench run` makes one.",
        )
    work.run("new")
    assert work.gate() == (3, "FAILED: 1 of 1 subject is worse in run new than in base.")
