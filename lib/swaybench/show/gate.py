"""The gate's result for a terminal, as JUnit XML, and as Markdown for a pull request."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from swaybench.analysis.gate import Judgement
from swaybench.analysis.grid import LOST
from swaybench.core.words import counted, interval
from swaybench.show.labels import model_labels
from swaybench.show.say import FAULTS, amount, floored, sentence

CASES_SHOWN = 20  # in full, of each subject's broken and of its fixed; the others by id
NAMES_SHOWN = 200
MARKDOWN_LENGTH = 60_000  # a comment on GitHub holds 65,536 characters

PASSED, UNTOLD, WORSE = 0, 2, 3  # the exit statuses

_FIGURES = {
    "accuracy": "Accuracy",
    "always_right": "Right under every change",
    "form": "Replies in the baseline's form",
    "answered": "Cases that it answers",
    "always_answered": "Cases that it answers under every change",
    "automated": "Cases that the baseline's threshold lets it decide",
    "side": "On the right side of the threshold",
    "cost": "The cost of its mistakes",
    "changed_cost": "The cost of its mistakes, under every change too",
}
_IF_FALLEN = ["recall", "form", "label_answered", "always_answered", "automated"]
# What XML cannot hold, what a terminal would obey, and what reverses the text after it.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKUP = re.compile(r"[&<>|`*\[\]\\~$]|(?<![^\W_])_|_(?![^\W_])")


class Gate(Judgement):
    """What `swaybench gate` found. Printed, it is the command's output. All forms follow from `status`."""

    @classmethod
    def untold(cls, why: str) -> "Gate":
        """Where nothing at all could be compared."""
        nothing = pd.DataFrame(columns=["worse", "status", "what", "name", "why"])
        return cls("", "", 0, [why], nothing, nothing, nothing)

    @property
    def status(self) -> int:
        return WORSE if self.subjects["worse"].any() else UNTOLD if self.doubts else PASSED

    @property
    def passed(self) -> bool:
        return self.status == PASSED

    @property
    def broken(self) -> pd.DataFrame:
        return self.cases[self.cases["status"] == "broken"]

    @property
    def fixed(self) -> pd.DataFrame:
        return self.cases[self.cases["status"] == "fixed"]

    @cached_property
    def _parts(self) -> list["_Part"]:
        return list(_subjects(self)) if len(self.subjects) else []

    def junit(self) -> str:
        """A test for each subject, with every case. A case is no test of its own, since noise breaks some."""
        parts, doubts = self._parts, self.doubts
        counts = {"tests": len(parts) + len(doubts), "failures": sum(part.worse for part in parts)}
        # Some readers require a time, though the gate asks nothing.
        totals = {name: str(n) for name, n in (counts | {"errors": len(doubts), "time": 0}).items()}
        root = Element("testsuites", totals)
        suite = SubElement(root, "testsuite", totals, name="swaybench gate")
        test = partial(SubElement, suite, "testcase", classname="swaybench.gate", time="0")
        for doubt in doubts:
            SubElement(
                test(name="the runs can be compared"), "error", message=_line(doubt), type="cannot tell"
            )
        for part in parts:
            failure = {"message": _line(" ".join(part.sentences[:2])), "type": "worse"} if part.worse else {}
            result = SubElement(test(name=_line(part.name)), "failure" if failure else "system-out", failure)
            result.text = "\n".join(_lines(part, None))
        SubElement(suite, "system-out").text = "\n".join(map(_line, [_verdict(self), *_left_out(self, None)]))
        indent(root)
        return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'

    def markdown(self) -> str:
        """With as many cases as a comment has room for."""
        comments = (_comment(self, most) for most in (CASES_SHOWN, 5, 1))
        return next((each for each in comments if len(each) <= MARKDOWN_LENGTH), None) or _comment(self, 0)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        blocks = ["\n  ".join([_line(part.heading), *_lines(part, CASES_SHOWN)]) for part in self._parts]
        left_out = "\n".join(map(_line, _left_out(self)))
        return "\n\n".join(filter(None, [_line(_verdict(self)), *blocks, left_out]))


def _line(text: object, width: int = 1_000_000) -> str:
    """Any text as one printable line."""
    line = _UNPRINTABLE.sub("\ufffd", " ".join(str(text).split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def _names(names: Sequence[str], most: int | None = NAMES_SHOWN) -> str:
    rest = len(names) - len(shown := list(names[:most]))
    return ", ".join(shown) + (f" and {rest:,} more" if rest else "")


class _Part(NamedTuple):
    """All that is said of one subject."""

    name: str
    worse: bool
    sentences: list[str]
    cases: dict[str, pd.DataFrame]  # by status

    @property
    def heading(self) -> str:
        return f"{self.name}: {'worse' if self.worse else 'not worse'}"


def _figure(row: Any) -> str:
    field = f" in “{row.field}”" * bool(row.field)
    p = "p < 0.001" if row.p_value < 0.001 else f"p = {row.p_value:.3f}"
    if row.figure == "invalid":
        return f"It is invalid now{field}, and was not in the baseline: it {FAULTS[row.fault]}."
    if row.figure == "floor":
        figure = floored(row.floored, row)
        return f"Its {figure} is now clearly under the {row.floor_pct:g}% that the study asks for."
    if row.figure == "swayed":
        by = f", by {amount(row.shift)} on average" * pd.notna(row.shift)
        return f"“{row.label}” sways it{field}{by}. In the baseline it did not, or clearly less."
    if row.figure == "marks":
        return f"By people's marks{field}: {row.before_pct:.0f}% to {row.after_pct:.0f}%."
    if row.figure == "promise":
        cases = counted(row.n_cases, "case")
        right = f", and is right on {row.after_pct:.1f}% of {cases}" * bool(row.n_cases)
        said = f"At the baseline's threshold, {row.threshold:.12g}, it decides {row.automated_pct:.0f}% alone"
        state = f"broken ({p})" if row.worse else "not shown to be broken"
        return f"{said}{right}. The promise of {row.before_pct:g}% is {state}."
    verb = "Right on" if row.figure == "recall" else "Answers"
    of_label = f"{verb} the {counted(row.n_cases, 'case')} of “{row.label}”"
    name = f"Right on “{row.field}”" if row.figure == "field" else _FIGURES.get(row.figure, of_label) + field
    figures = row.before_pct, row.after_pct, row.change_pct, row.change_low_pct, row.change_high_pct
    if dearer := "cost" in row.figure:  # the table has the points that are left
        figures = 100 - figures[0], 100 - figures[1], -figures[2], -figures[4], -figures[3]
    said = (
        f"{name}: {figures[0]:.1f}% to {figures[1]:.1f}%"
        f"{' of the cost of getting every case wrong' * dearer}, {figures[2]:+z.1f} points"
    ) + (f" (95% interval {interval(*figures[3:])})" if pd.notna(figures[3]) else "")
    if row.worse:
        return f"{said}. It {'rose' if dearer else 'fell'} by more than noise explains ({p})."
    unsure = f" The cases are too few to tell this {'rise' if dearer else 'fall'} from noise ({p})."
    return f"{said}.{unsure * bool(row.fell)}"


def _reach(accuracy: Any) -> str:
    cases = counted(accuracy.n_cases, "case")
    if math.isinf(accuracy.could_miss_pct):
        return f"With only {cases}, a drop of any size could have been missed."
    return f"With {cases}, a drop of up to {accuracy.could_miss_pct:.1f} points could have been missed."


def _subjects(gate: Gate) -> Iterator[_Part]:
    """The subjects that are worse come first, and in each what makes it worse."""
    pairs = ["model_before", "prompt_name_before"]
    table = gate.subjects.assign(
        name=model_labels(gate.subjects.drop(columns="fault")) + " with " + gate.subjects["prompt_name"]
    )
    groups = sorted(table.groupby(pairs, sort=False), key=lambda group: not group[1]["worse"].any())
    for was, rows in groups:
        first: Any = next(rows.itertuples())
        worse, invalid = bool(rows["worse"].any()), "invalid" in set(rows["figure"])
        shown = rows[rows["fell"] | rows["worse"] | ~(rows["figure"].isin(_IF_FALLEN) | rows["field"].ne(""))]
        shown = shown.sort_values("worse", ascending=False, kind="stable")
        sentences = [_figure(row) for row in shown.itertuples()]
        if first.fault and first.fault_before:
            sentences.append(f"It is invalid in both runs: it {FAULTS[first.fault]}.")
        elif first.fault and not invalid:
            sentences.append("It now loses over 5% of its replies, but noise could explain the rise.")
        against = "" if was == (first.model, first.prompt_name) else f", against {was[0]} with {was[1]}"
        own = gate.cases[(gate.cases[pairs] == list(was)).all(axis=1)].fillna({"before": LOST, "after": LOST})
        cases = {status: some for status in ("broken", "fixed") if len(some := own[own["status"] == status])}
        if not worse and pd.notna(first.raw_p_value):
            sentences.append(_reach(first))
        yield _Part(first.name + against, worse, sentences, cases)


def _verdict(gate: Gate) -> str:
    worse, runs = sum(part.worse for part in gate._parts), f"in run {gate.run_id} than in {gate.against}"
    doubts = " ".join(map(sentence, gate.doubts))
    if gate.status == WORSE:
        subjects = f"{worse} of {counted(len(gate._parts), 'subject')} {'is' if worse == 1 else 'are'}"
        return f"FAILED: {subjects} worse {runs}. {doubts}"
    if gate.status == UNTOLD:
        return " ".join([f"CANNOT TELL: {gate.doubts[0]}.", *map(sentence, gate.doubts[1:])])
    return f"PASSED: no subject is shown to be more than {gate.max_drop:g} points worse {runs}."


def _left_out(gate: Gate, most: int | None = NAMES_SHOWN) -> list[str]:
    return [
        f"Not compared: {counted(len(names), str(what))} {why} ({_names(names.tolist(), most)})."
        for (what, why), names in gate.left_out.groupby(["what", "why"], sort=False)["name"]
    ]


def _case(row: Any) -> str:
    reply = f" (it replied: {_line(row.reply, 80)})" if row.after == LOST and pd.notna(row.reply) else ""
    return (
        f"{row.case}, {row.change}: expected {row.expected}, was {row.before}, now {row.after}{reply}. "
        f'"{_line(row.text, 80)}"'
    )


def _lines(part: _Part, most: int | None) -> list[str]:
    lines = list(part.sentences)
    for status, cases in part.cases.items():
        lines.append(f"{counted(len(cases), 'case')} {status}:")
        lines += [f"- {_case(row)}" for row in cases[:most].itertuples()]
        if most is not None and len(cases) > most:
            lines.append(f"- also {_names(cases['case'][most:].tolist())}")
    return [_line(line) for line in lines]


def _inert(text: object, width: int = 1_000_000) -> str:
    """Text that Markdown shows as it is. A zero-width space keeps it from being a mention or a link."""
    named = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
    escaped = _MARKUP.sub(lambda found: named.get(found[0], f"&#{ord(found[0])};"), _line(text, width))
    return re.sub(r"@|://|www(?=\.)|(?<!&)#(?=\d)", r"\g<0>&#8203;", escaped)


def _table(cases: pd.DataFrame) -> list[str]:
    shown = cases[["case", "change", "expected", "before", "after", "text", "reply"]].fillna("")
    rows = [[name.capitalize() for name in shown], ["---"] * shown.shape[1]]
    rows += [[_inert(cell, 120) for cell in row] for row in shown.to_numpy()]
    return [f"| {' | '.join(row)} |" for row in rows]


def _comment(gate: Gate, most: int) -> str:
    lines = [f"## {_inert(_verdict(gate))}"]
    for part in gate._parts:
        lines += ["", f"### {_inert(part.heading)}", "", *(f"- {_inert(each)}" for each in part.sentences)]
        for status, cases in part.cases.items():
            lines += ["", f"**{counted(len(cases), 'case')} {status}**"]
            lines += ["", *_table(cases[:most])] if most else []
            if most and len(cases) > most:
                lines += ["", f"Also {_inert(_names(cases['case'][most:].tolist(), 10 * most))}."]
    lines += ["", *(f"- {_inert(each)}" for each in _left_out(gate, 10 * most + 1))]
    return "\n".join(lines).strip() + "\n"
