"""An attempt, as the terminal and a notebook show it."""

import datetime
import math
from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.core.errors import InputError, printable
from swaybench.core.words import clipped, counted, percent, price
from swaybench.runs.attempts import Attempts, Parts, Record
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.task.held_out import FEWEST_CASES

_FIGURES = {
    "model": "Model",
    "prompt_name": "Prompt",
    "n_cases": "Cases",
    "accuracy_pct": "Right, %",
    "error_cost": "Cost of mistakes",
    "n_fixed": "Mended",
    "n_broken": "Broken",
    "p_value": "p",
}
_HEADERS = {"attempt": "Attempt", "started": "Started", **_FIGURES, "cost_usd": "Cost", "same_as": "Text of"}
_CASE_COLUMNS = [
    *("model", "prompt_name", "case", "text", "expected", "answer", "right", "change", "answer_before"),
    *("reply", "mistake"),
]
_WORDS = {"broken": "Broken", "fixed": "Mended", "": "Wrong"}
_LINES, _PANELS = 5, 20  # of each of those, for each subject: in the terminal, and in a notebook


def _whole(parts: Parts) -> str:
    return "\n\n".join(f"[{part}]\n{text}" for part, text in parts)


def history(attempts: Attempts) -> pd.DataFrame:
    """A row for each attempt and subject. `same_as` is the first attempt that had the prompt's text."""
    rows, first = [], dict[str, int]()
    for record in attempts.records():
        facts = {key: record[key] for key in ("attempt", "finished", "cost_usd")}
        facts["started"] = datetime.datetime.fromtimestamp(record["started"]).strftime("%Y-%m-%d %H:%M")
        for subject in record["subjects"] or [{"prompt_name": name} for name in record["prompts"]]:
            text = _whole(record["prompts"][subject["prompt_name"]])
            rows.append(
                facts | subject | {"prompt": text, "same_as": first.setdefault(text, facts["attempt"])}
            )
    counts = dict.fromkeys(["n_cases", "n_fixed", "n_broken"], "Int64")
    return pd.DataFrame(rows, columns=[*_HEADERS, "finished", "prompt"]).astype(counts)


def history_text(attempts: Attempts) -> str:
    from swaybench.show.blocks import Table

    if (table := history(attempts)).empty:
        return f"There is no attempt in {attempts.folder} yet."
    table["model"] = table["model"].where(table["finished"], "(unfinished)")
    table["cost_usd"] = table["cost_usd"].map(price).mask(table["attempt"].duplicated(), "")
    headers = {key: name for key, name in _HEADERS.items() if table[key].notna().any()}
    listing = Table(table, headers, max_rows=len(table)).as_text()
    return printable(f"{listing}\n\n`--show N` gives back the prompts of attempt N.")


def prompts_text(attempts: Attempts, number: int) -> str:
    records = {each["attempt"]: each for each in attempts.records()}
    if number not in records:
        known = f"the last is {max(records)}" if records else f"{attempts.folder} holds none"
        raise InputError(f"--show: there is no attempt {number}; {known}")
    files = attempts.files(records[number])
    return printable("\n\n".join(f"--- {name}, {part}: {path}\n{text}" for name, part, text, path in files))


def _accuracy(subject: Record) -> Iterator[str]:
    if subject["n_cases"]:
        yield f"right on {percent(subject['accuracy_pct'])} of {counted(subject['n_cases'], 'case')}."
    else:
        yield "no accuracy, as no answer can be called right or wrong."
    if subject["weakest_field"] and subject["weakest_pct"] < 100:
        yield f"The weakest field is {subject['weakest_field']}, at {percent(subject['weakest_pct'])}."
    if not math.isnan(subject["error_cost"]):
        yield f"Mistakes cost {subject['error_cost']:,.2f} a case."
    if n := subject["n_abstained"]:
        yield f"It abstains on {counted(n, 'case')}."
    if n := subject["n_unchecked"]:
        yield f"A check has no verdict on {counted(n, 'case')}, which cannot count as right."
    if subject["cause"]:
        yield f"One cause: {subject['cause']}."
    if n := subject["n_lost"]:
        yield f"{counted(n, 'reply is', 'replies are')} lost, most often as {subject['lost']}."


def _change(subject: Record) -> str:
    number, model, name = subject["against"]
    others = [model] * (model != subject["model"]) + [f"“{name}”"] * (name != subject["prompt_name"])
    since = f"Since attempt {number}" + f" ({', '.join(others)})" * bool(others)
    fixed, broken, p_value = subject["n_fixed"], subject["n_broken"], subject["p_value"]
    if not subject["n_compared"]:
        return f"{since}, no case is the same and has the same right answer and checks."
    if math.isnan(p_value):
        said = f"{since}: {counted(subject['n_changed'], 'answer')} changed."
    elif not fixed + broken:
        said = f"{since}: no case mended, and none broken."
    else:
        verdict = "That could be chance"
        if figure := subject.get("contrary"):
            verdict = f"But {'the cost of mistakes' if figure == 'cost' else 'accuracy'} moved the other way"
        elif p_value <= THRESHOLDS["alpha"]:
            verdict = f"That is {'better' if fixed > broken else 'worse'}, by more than chance"
        chance = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.2g}"
        said = f"{since}: {fixed:,} mended, {broken:,} broken. {verdict}{f' ({chance})' * (not figure)}."
    if n := subject["n_unmatched"]:
        said += f" Not compared: {counted(n, 'case')}, new or with another right answer or check."
    if n := subject["n_gone"]:
        said += f" No longer asked: {counted(n, 'case')}, such as any that a prompt now holds as an example."
    return said


class Attempt:
    """`subjects` has a row for each model and prompt, best first, and `cases` one for each of their cases.

    `accuracy_pct`, `fixed` and `broken` are the best subject's, with any logged one last. The two lists hold
    the ids of the cases that have turned right and wrong since the last attempt, as a case's `change` says.
    An unfinished attempt's accuracy is NaN, and so is a cost that is not known.
    """

    def __init__(self, attempts: Attempts, record: Record, cases: pd.DataFrame | None) -> None:
        self._attempts, self._record, self._cases = attempts, record, cases
        self.number: int = record["attempt"]
        self.finished: bool = record["finished"]
        self.cost_usd: float = record["cost_usd"]
        self.accuracy_pct: float = record["subjects"][0]["accuracy_pct"] if self.finished else math.nan
        self.fixed, self.broken = self._ids("fixed"), self._ids("broken")
        self.subjects = pd.DataFrame(record["subjects"], columns=[*_FIGURES, "weakest_field", "weakest_pct"])
        self.cases = pd.DataFrame(cases, columns=_CASE_COLUMNS)

    @property
    def history(self) -> pd.DataFrame:
        """A row for each of the study's attempts and subjects, with the text of its `prompt`."""
        return history(self._attempts)

    def _ids(self, change: str) -> list[str]:
        return self._rows(self._record["subjects"][0], change)["case"].tolist() if self.finished else []

    def _rows(self, subject: Record, change: str) -> pd.DataFrame:
        """With no `change`, the cases that stay wrong."""
        assert self._cases is not None
        own = self._cases[self._cases["model"].eq(subject["model"]) & self._cases["change"].eq(change)]
        own = own[own["prompt_name"].eq(subject["prompt_name"]) & own["weight"].gt(0)]
        return own if change else own[own["right"] == 0]

    def _name(self, subject: Record) -> str:
        name = subject["model"] + " (simulated)" * (subject["model"] in self._record["simulated"])
        return name + f" with “{subject['prompt_name']}”" * (len(self._record["prompts"]) > 1)

    def _summary(self) -> Iterator[str]:
        record, cost = self._record, self.cost_usd
        spent = "at an unknown cost" if math.isnan(cost) else f"for {price(cost)}"
        if not self.finished:
            yield from (f"{model} stopped ({reason})." for model, reason in record["stopped"].items())
            yield (
                f"Attempt {self.number} is unfinished, with {counted(record['n_pending'], 'trial')} pending, "
                f"{spent} so far. Try again to resume."
            )
            if any("Raise budget_usd" in reason for reason in record["stopped"].values()):
                yield "The budget covers all of the study's attempts in the last 24 hours."
            return
        if n := record["n_held_out"]:
            yield f"{counted(n, 'case is', 'cases are')} held out, for a run to judge your prompt on."
        else:
            yield (
                f"Nothing is held out under {FEWEST_CASES} cases, or once all were tried, so a run flatters "
                "a tuned prompt."
            )
        for check in record["disbelieved"]:
            yield f"The judge of {check} also says yes to other cases' values, so its verdicts do not count."
        for model in record["unversioned"]:
            yield f"The function {model} has no `version`, so it is asked afresh each time."
        for subject in record["subjects"]:
            yield " ".join([f"Attempt {self.number}, {self._name(subject)}:", *_accuracy(subject)])
            if "against" in subject:
                yield _change(subject)
        reused = record["n_trials"] - record["n_asked"]
        yield f"Asked {counted(record['n_asked'], 'trial')} and reused {reused:,}, {spent}."

    def _lines(self, subject: Record) -> Iterator[str]:
        for change, word in _WORDS.items():
            if len(rows := self._rows(subject, change)):
                yield f"{word}, {self._name(subject)}:"
            for row in rows.head(_LINES).to_dict("records"):
                said = clipped(row["mistake"] or f"was {row['mistake_before']}", 160)
                yield "  " + " ".join(f"{row['case']}: {said} | {clipped(row['text'], 70)}".split())
            if len(rows) > _LINES:
                yield f"  and {len(rows) - _LINES:,} more"

    def __repr__(self) -> str:
        lines = [line for subject in self._record["subjects"] for line in self._lines(subject)]
        return printable("\n".join([*lines, *[""] * bool(lines), *self._summary()]))

    def _blocks(self, subject: Record, prompts: dict[int, dict[str, Parts]]) -> Iterator[Any]:
        from swaybench.show.blocks import Folded, Panel, SideBySide

        name, now, then = self._name(subject), f"Attempt {self.number}", ""
        if "against" in subject:
            number, _, old = subject["against"]
            then = f"Attempt {number}"
            texts = _whole(prompts[number][old]), _whole(prompts[self.number][subject["prompt_name"]])
            if texts[0] != texts[1]:
                yield SideBySide(f"The prompt of {name}", [Panel(then, texts[0]), Panel(now, texts[1])])
        for change, word in _WORDS.items():
            rows, shown = self._rows(subject, change), []
            for row in rows.head(_PANELS).to_dict("records"):
                right = row["expected"] * (row["expected"] != "{}")
                sides = {then: "_before", now: ""} if change else {now: ""}
                panels = [
                    Panel(
                        heading,
                        row["text"],
                        [clipped(row[f"reply{when}"], 600)],
                        row[f"answer{when}"] or "no answer",
                        right,
                        ["wrong"] * (bool(when) == (change == "fixed")),
                    )
                    for heading, when in sides.items()
                ]
                title = f"{word} by {name}: {row['case']}" if change else row["case"]
                shown.append(SideBySide(title, panels))
            part = f", of which these are the first {_PANELS}" * (len(rows) > _PANELS)
            if change:
                yield from shown
            elif shown:
                yield Folded(f"{name} is wrong on {counted(len(rows), 'other case')}{part}", shown)

    def _repr_html_(self) -> str:
        from swaybench.show.blocks import Paragraph, templates

        prompts = {each["attempt"]: each["prompts"] for each in self._attempts.records()}
        blocks = [block for each in self._record["subjects"] for block in self._blocks(each, prompts)]
        return templates.get_template("cell.html").render(blocks=[*map(Paragraph, self._summary()), *blocks])
