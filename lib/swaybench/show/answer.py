"""The first screen: what changed, which subject to use, and the scorecard."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.checks import rows_by_subject
from swaybench.core.words import price
from swaybench.runs.run import Run
from swaybench.show import setup
from swaybench.show.blocks import Block
from swaybench.show.findings import findings_of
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
_LINES = 8  # of each list, in the terminal


class Row(NamedTuple):
    label: str
    ranked: Any  # its row of `ranking`
    cells: list[Any]  # its rows of `scorecard`

    @property
    def cost(self) -> str:
        if pd.notna(self.ranked.cost_per_1000_usd):
            return f"{price(self.ranked.cost_per_1000_usd)} for 1,000 cases"
        return price(self.ranked.cost_usd) + " for the run" * pd.notna(self.ranked.cost_usd)

    @property
    def figures(self) -> str:
        briefs = [cell.brief for cell in self.cells if cell.check in ("accuracy", "wording") and cell.suite]
        return f"{self.label}: {'; '.join([*briefs, 'cost ' * (self.cost == 'unknown') + self.cost])}"


@dataclass
class Answer(Block):
    run: Run
    advice: Sequence[str]
    unfinished: Sequence[str]
    notes: Sequence[str]  # what else a reader must know first

    @cached_property
    def headers(self) -> list[tuple[str, str]]:
        return [HEADERS[check] for check in self.run.scorecard["check"].unique()]

    @cached_property
    def rows(self) -> list[Row]:
        """In the ranking's order."""
        ranking, cells = self.run.ranking, rows_by_subject(self.run.scorecard)
        subjects = zip(subject_labels(ranking), ranking.itertuples(index=False), strict=True)
        return [Row(label, row, cells(str(row.model), str(row.prompt_name))) for label, row in subjects]

    @property
    def green(self) -> bool:
        chosen = [row.ranked.green for row in self.rows if row.ranked.recommended]
        return bool(chosen) and all(chosen)

    def failures(self, *, drift: bool) -> list[Any]:
        """A finding about a model's banks is there once, however many prompts it has."""
        cells = (cell for row in self.rows for cell in row.cells if cell.result == "fail")
        return list({cell.sentence: cell for cell in cells if (cell.check == "drift") == drift}.values())

    def source(self, sentence: str) -> Any:
        """The row of the scorecard, or of `automation`, that a sentence of the advice is from, if any."""
        cells = [cell for row in self.rows for cell in row.cells if cell.suite]
        cells += self.run.automation.itertuples(index=False) if self.run.has("automation") else ()
        return next((cell for cell in cells if cell.sentence.startswith(sentence)), None)

    def as_json(self) -> dict[str, Any]:
        return {
            "unfinished": list(self.unfinished),
            "changed": [cell.sentence for cell in self.failures(drift=True)],
            "recommended": self.run.table("ranking", SUBJECT, recommended=True).to_dict("records"),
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
        changed = [cell.sentence for cell in self.failures(drift=True)]
        parts = [
            self._grid() if self.rows else "",
            _few([row.figures for row in self.rows if row.ranked.prompt_name]),
            _few(failed),
            wrapped(self.notes),
            f"What changed:\n{wrapped(changed, '- ')}" if changed else "",
            wrapped([*self.unfinished, *self.advice]),
        ]
        return "\n\n".join(filter(None, parts))


def first_screen(run: Run) -> Answer:
    """Of a scored run. The report, the site, the terminal, Jupyter and `summary.json` all show this one."""
    return Answer(run, list(findings_of(run).advice()), setup.pending_work(run), setup.cautions(run))


def _few(lines: list[str]) -> str:
    more = [f"... and {len(lines) - _LINES} more in the table `scorecard`"] * (len(lines) > _LINES)
    return wrapped(lines[:_LINES] + more, "- ")


def wrapped(sentences: Sequence[str], bullet: str = "") -> str:
    look = textwrap.TextWrapper(
        _WIDTH, bullet, " " * len(bullet), break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(map(look.fill, sentences))
