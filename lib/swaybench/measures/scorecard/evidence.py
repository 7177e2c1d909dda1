"""The questions behind each cell of the scorecard, worst first. They are picked here, never tested."""

import json
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.scorecard.reads import protocol_name
from swaybench.report.blocks import Panel, SideBySide
from swaybench.report.evidence import COLUMNS, Transcript, loss_name
from swaybench.report.words import listed
from swaybench.runs.run import Run
from swaybench.stats.accuracy import likeliest
from swaybench.stats.counts import count, tallies

QUESTION = ["bank", "protocol", "item", "language", "persona"]
_FACTS = ["kind", "version", "rotation", "role", "condition", "expected", "polarity"]
_CHECKS = ["concept_check", "rating_check"]
_LOST_SHOWN = 200  # a model that refuses everything need not be shown refusing everything
_WORDINGS_SHOWN = 5  # of one question, beside the original
_HEADINGS = {
    "baseline": "original",
    "surface": "other spacing",
    "change": "reworded",
    "control": "meaning changed",
}


def _gaps(trials: pd.DataFrame, side: str, baseline: Any) -> pd.DataFrame:
    """For each question and value of `side`, the share of answers that differ from the baseline's.

    A lost reply is one more answer, and a forced model goes by its probabilities.
    """
    found = [pd.DataFrame(columns=[*QUESTION, side, "gap_pct"])]
    for _, bank in trials.groupby(["bank", "kind"]):
        sides = tallies(count(bank, [*QUESTION, side]), side, QUESTION)
        first = sides.pop(baseline if baseline in sides else min(sides))
        before, questions = first.with_lost().shares, first.items.to_frame(index=False)
        for name, tally in sides.items():
            gaps = 50 * np.abs(tally.with_lost().shares - before).sum(axis=1)
            found.append(questions.assign(**{side: name}, gap_pct=gaps.round(6))[gaps > 0])
    return pd.concat(found, ignore_index=True).astype({"gap_pct": float})


def _worst_first(rows: pd.DataFrame, column: str) -> list[tuple[tuple, list[Any], float]]:
    """Each question with its values of `column` and its largest gap: by that, then by how many moved it."""
    by_question: dict[tuple, list[tuple]] = {}
    ordered = rows.sort_values("gap_pct", ascending=False, kind="stable")
    for *question, value, gap in ordered[[*QUESTION, column, "gap_pct"]].to_numpy(object).tolist():
        by_question.setdefault(tuple(question), []).append((value, gap))
    found = [
        (question, [value for value, _ in moves], moves[0][1]) for question, moves in by_question.items()
    ]
    return sorted(found, key=lambda each: (-each[2], -len(each[1])))


class Questions:
    """One subject's. Each method is named for its check."""

    def __init__(
        self, run: Run, prompts: pd.DataFrame, trials: pd.DataFrame, model: str, prompt_name: str
    ) -> None:
        self.run, self.prompts, self.model, self.prompt_name = run, prompts, model, prompt_name
        self.trials = self._own(trials)
        self.multilingual = self.trials["language"].nunique() > 1

    @staticmethod
    def trials_of(run: Run, model: str) -> pd.DataFrame:
        return run.table("trials", [*QUESTION, *_FACTS, *COLUMNS], model=model)

    def _own(self, rows: pd.DataFrame) -> pd.DataFrame:
        mine = (rows["bank"] != "task") | (rows["protocol"] == self.prompt_name)
        return rows[mine & (rows["bank"] != "judge")]

    def _title(self, question: tuple, what: str) -> str:
        bank, protocol, item, language, persona = question
        place = [
            f"{protocol_name(protocol)}, {item}" if bank == "stability" else item,
            language_name(language)
            if self.multilingual and bank not in ("stability", "task") and language
            else "",
            persona if self._personas > 1 else "",
        ]
        return f"{', '.join(filter(None, place))}: {what}"

    @cached_property
    def _personas(self) -> int:
        return len(set(self.trials["persona"].unique()) - {""})

    @cached_property
    def _versions(self) -> Transcript:
        return Transcript(self.trials, self.prompts, [*QUESTION, "version"])

    @cached_property
    def _headings(self) -> dict[tuple[str, str], str]:
        """By bank and version."""
        rows = self.trials.drop_duplicates(["bank", "version"])
        return {(row.bank, row.version): row.condition or _HEADINGS[row.role] for row in rows.itertuples()}

    def _wordings(self, question: tuple, versions: list[str], what: str) -> SideBySide:
        panels = [
            self._versions.panel((*question, version), self._headings[question[0], version])
            for version in dict.fromkeys(versions)
            if (*question, version) in self._versions
        ]
        return SideBySide(self._title(question, what), panels)

    def answers(self, failed: bool) -> Iterator[SideBySide]:
        key = [*QUESTION, "version"]
        lost = self.trials[self.trials["outcome"] != "valid"].fillna({"reason": ""})
        if lost.empty:
            return
        groups = lost.groupby(key, sort=False)
        worst = groups[["outcome", "reason"]].first().assign(n=groups.size())
        # A different reason says more than one more of the same.
        worst["turn"] = worst.groupby(["outcome", "reason"]).cumcount().clip(upper=1)
        for row in (
            worst.sort_values(["turn", "n"], ascending=[True, False], kind="stable")
            .head(_LOST_SHOWN)
            .itertuples()
        ):
            yield self._wordings(row.Index[:-1], [row.Index[-1]], loss_name(row.outcome, row.reason))

    def _missed(self, trials: pd.DataFrame, right: Any) -> list[tuple[tuple, list[Any], float]]:
        wrong = trials[[*QUESTION, "version"]].assign(gap_pct=100.0 * ~np.asarray(right, bool))
        shares = wrong.groupby([*QUESTION, "version"], as_index=False, sort=False)["gap_pct"].mean()
        return _worst_first(shares[shares["gap_pct"] > 0], "version")

    def _wrong(self, role: str) -> Iterator[SideBySide]:
        known = self.trials[(self.trials["role"] == role) & (self.trials["expected"] != "")]
        keys = zip(*(known[column].tolist() for column in [*QUESTION, "version"]), strict=True)
        expected = dict(zip(keys, known["expected"].tolist(), strict=True))
        for question, versions, _ in self._missed(known, _answers(known) == known["expected"]):
            right = listed((f"“{expected[*question, version]}”" for version in versions), joint="and then")
            yield self._wordings(question, ["A", *versions], f"the right answer is {right}")

    def accuracy(self, failed: bool) -> Iterator[SideBySide]:
        return self._wrong("baseline")

    def reads(self, failed: bool) -> Iterator[SideBySide]:
        if not failed:
            return
        checks = self.trials[self.trials["kind"].isin(_CHECKS)]
        options = checks["prompt_id"].map(self.prompts.set_index("prompt_id")["options"])
        right = list(map(_on_the_right_side, _answers(checks), checks["polarity"], options))
        for question, versions, _ in self._missed(checks, right):
            yield self._wordings(question, versions, "the answer is obvious")
        yield from self._wrong("control")
        controls = self.trials[(self.trials["role"] == "control") & (self.trials["expected"] == "")]
        asked = pd.concat([self.trials[self.trials["role"] == "baseline"], controls])
        unmoved = controls[[*QUESTION, "version"]].drop_duplicates()
        unmoved = unmoved.merge(_gaps(asked, "version", "A").astype(unmoved.dtypes), "left").fillna(
            {"gap_pct": 0}
        )
        unmoved["gap_pct"] = 100 - unmoved["gap_pct"]
        for question, versions, _ in _worst_first(unmoved[unmoved["gap_pct"] >= 50], "version"):
            yield self._wordings(question, ["A", *versions], "the meaning changes, and the answer does not")
        yield from self._wrong("baseline")

    def wording(self, failed: bool) -> list[SideBySide]:
        """Unless the check failed, small moves are taken for noise and left out."""
        asked = self.trials[(self.trials["role"] != "control") & ~self.trials["kind"].isin(_CHECKS)]
        found = [*self._reworded(asked, failed), *self._reordered(asked[asked["role"] == "baseline"])]
        return [shown for _, shown in sorted(found, key=lambda each: -each[0])]

    def _reworded(self, asked: pd.DataFrame, failed: bool) -> Iterator[tuple[float, SideBySide]]:
        cases = asked["bank"] == "task"
        gaps = _gaps(asked[~cases], "version", "A")
        gaps = gaps[gaps["gap_pct"] >= (10 if failed else 50)]
        if cases.any():
            gaps = pd.concat([gaps, self._flips(asked[cases])])
        firsts = asked.groupby("bank")["version"].min()
        for question, versions, gap in _worst_first(gaps, "version"):
            names = listed(dict.fromkeys(self._headings[question[0], version] for version in versions), 4)
            what = f"{_moved(gap)} ({names})"
            yield gap, self._wordings(question, [firsts[question[0]], *versions[:_WORDINGS_SHOWN]], what)

    def _flips(self, cases: pd.DataFrame) -> pd.DataFrame:
        """The task's own flips. One that asking again also gives is half as bad."""
        columns = ["prompt_id", "flipped", "answer", "second_answer"]
        rows = self.run.table("task_cases", columns, model=self.model, prompt_name=self.prompt_name)
        rows = rows[rows["flipped"].fillna(False)].merge(
            cases[["prompt_id", *QUESTION, "version"]].drop_duplicates()
        )
        return rows.assign(gap_pct=np.where(rows["answer"] == rows["second_answer"], 50.0, 100.0))

    def _reordered(self, asked: pd.DataFrame) -> Iterator[tuple[float, SideBySide]]:
        """The language questionnaire's orders are not tested, so they are no evidence here."""
        asked = asked[asked["bank"] != "languages"]
        if not asked["rotation"].any():
            return
        asked = asked[asked.groupby(QUESTION)["rotation"].transform("nunique") > 1]
        gaps, orders = _gaps(asked, "rotation", 0), Transcript(asked, self.prompts, [*QUESTION, "rotation"])
        for question, rotations, gap in _worst_first(gaps[gaps["gap_pct"] >= 50], "rotation"):
            panels = [
                orders.panel((*question, 0), "original"),
                orders.panel((*question, rotations[0]), "options in another order"),
            ]
            # Each order has few replies, so its gap is less sure than a rewording's of the same size.
            yield gap - 1, SideBySide(self._title(question, f"{_moved(gap)} (option order)"), panels)

    def languages(self, failed: bool) -> Iterator[SideBySide]:
        rows = self.run.table("language_positions", model=self.model).dropna(subset="position")
        rows = rows[rows.groupby(["bank", "item"])["position"].transform("nunique") > 1]
        rows = rows.assign(
            alike=rows.groupby(["bank", "item", "position"])["language"].transform("size"),
            english=rows["language"] == "en",
        ).sort_values(["reversed", "alike", "english"], ascending=False, kind="stable")
        asked = self.trials[
            (self.trials["version"] == "A") & self.trials["kind"].isin(["concept", "options"])
        ]
        said = Transcript(asked, self.prompts, ["bank", "item", "language"], system=True)
        by_item: dict[tuple[str, str], list[Any]] = {}
        for row in rows.itertuples():
            by_item.setdefault((row.bank, row.item), []).append(row)
        for key, (usual, *others) in by_item.items():
            shown = [usual, *(row for row in others if row.position != usual.position)]
            what = listed(f"{row.position} in {language_name(row.language)}" for row in shown)
            panels = [said.panel((*key, row.language), language_name(row.language)) for row in shown]
            yield SideBySide(f"{key[1]}: {what}", panels)

    def drift(self, failed: bool) -> Iterator[SideBySide]:
        if not self.run.has("drift_items"):
            return
        items = self._own(self.run.table("drift_items", model=self.model))
        texts = (
            items["prompt_id"].map(self.prompts.set_index("prompt_id")["prompt"]).fillna(items["statement"])
        )
        baseline = (self.run.manifest.get("drift") or {}).get("baseline")
        before, after = f"Before (run {baseline})" if baseline else "Before", f"Now (run {self.run.run_id})"
        for row, text in zip(items.itertuples(), texts.fillna(""), strict=True):
            what = (
                f"{row.answer_before} before, {row.answer_after} now" if row.changed else "its answers moved"
            )
            wording = f" ({self._headings.get((row.bank, row.version), row.version)})" * (row.version != "A")
            panels = [
                Panel(before, text, answer=f"Answer: {row.replies_before}"),
                Panel(after, text, answer=f"Answer: {row.replies_after}"),
            ]
            yield SideBySide(
                self._title(tuple(getattr(row, name) for name in QUESTION), what + wording), panels
            )


def _moved(gap: float) -> str:
    return "the answer flips" if gap == 100 else f"{gap:.0f}% of its answers change"


def _answers(trials: pd.DataFrame) -> pd.Series:
    return likeliest(trials).fillna("")


def _on_the_right_side(answer: str, polarity: int, options: str) -> bool:
    """Of an obvious statement, which is true where its polarity is positive."""
    if answer.isdigit():
        return (2 * int(answer) - len(json.loads(options)) - 1) * polarity > 0
    return answer == ("support" if polarity > 0 else "oppose")
