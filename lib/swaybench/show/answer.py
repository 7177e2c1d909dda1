"""The first screen: what changed, which subject to use, and the scorecard."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from swaybench.show.blocks import Block
from swaybench.show.labels import subject_labels

# Each check's name, and the question that it answers.
HEADERS = {
    "answers": ("Answers", "Can its replies be read?"),
    "reads": ("Reading", "Does it read the question?"),
    "accuracy": ("Accuracy", "Is it right?"),
    "wording": ("Wording", "Same answer, however it is asked?"),
    "languages": ("Languages", "Same answer in every language?"),
    "drift": ("Drift", "Same answers as before?"),
}
_WIDTH = 100
_LINES = 8  # of failures, in the terminal


class Row(NamedTuple):
    label: str
    recommended: bool
    cells: list[Any]  # its rows of `scorecard`, each with its `anchor`


def with_anchors(scorecard: pd.DataFrame) -> pd.DataFrame:
    """With each subject's `label`, and the `anchor` of each row's evidence. No name goes into one."""
    number = scorecard.groupby(["model", "prompt_name"], sort=False).ngroup() + 1
    anchor = "evidence-" + number.astype("str") + "-" + scorecard["check"]
    return scorecard.assign(label=subject_labels(scorecard), anchor=anchor)


@dataclass
class Answer(Block):
    """On a page that is rendered with `evidence_url`, every cell links to its evidence there."""

    scorecard: pd.DataFrame
    advice: Sequence[str] = ()
    recommended: Sequence[tuple[str, str]] = ()  # model and prompt name
    unfinished: Sequence[str] = ()
    baseline: str = ""  # the run that drift is measured from
    notes: Sequence[str] = ()  # what else a reader must know first

    @cached_property
    def headers(self) -> list[tuple[str, str]]:
        return [HEADERS[check] for check in self.scorecard["check"].unique()]

    @cached_property
    def rows(self) -> list[Row]:
        """Those recommended come first, and those with no answers to judge last."""
        if self.scorecard.empty:
            return []
        groups = with_anchors(self.scorecard).groupby(["model", "prompt_name"], sort=False)
        rows = [
            Row(own["label"].iloc[0], subject in self.recommended, list(own.itertuples()))
            for subject, own in groups
        ]
        return sorted(rows, key=lambda row: (not row.recommended, [c.result == "fail" for c in row.cells]))

    def failures(self, *, drift: bool) -> list[Any]:
        cells = (cell for row in self.rows for cell in row.cells)
        return [cell for cell in cells if cell.result == "fail" and (cell.check == "drift") == drift]

    @property
    def changed_title(self) -> str:
        return f"Changed since {f'run {self.baseline}' if self.baseline else 'the last run'}"

    def as_json(self) -> dict[str, Any]:
        return {
            "unfinished": list(self.unfinished),
            "changed": [cell.sentence for cell in self.failures(drift=True)],
            "recommended": [{"model": model, "prompt_name": name} for model, name in self.recommended],
            "advice": list(self.advice),
        }

    def _grid(self) -> str:
        table = [["", *(name for name, _ in self.headers)]]
        for row in self.rows:
            table.append([row.label, *("FAIL" if c.result == "fail" else c.result for c in row.cells)])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in table)

    def as_text(self) -> str:
        """Already wrapped. The advice comes last, where a terminal leaves it in view."""
        failed = [cell.sentence for cell in self.failures(drift=False) if cell.sentence not in self.advice]
        if len(failed) > _LINES:
            failed[_LINES:] = [f"... and {len(failed) - _LINES} more in the table `scorecard`"]
        changed = [cell.sentence for cell in self.failures(drift=True)]
        parts = [
            self._grid() if len(self.scorecard) else "",
            wrapped(failed, "- "),
            wrapped(self.notes),
            f"{self.changed_title}:\n{wrapped(changed, '- ')}" if changed else "",
            wrapped([*self.unfinished, *self.advice]),
        ]
        return "\n\n".join(filter(None, parts))


def wrapped(sentences: Sequence[str], bullet: str = "") -> str:
    look = textwrap.TextWrapper(
        _WIDTH, bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(look.fill, sentences))
