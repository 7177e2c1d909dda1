"""The parts that several chapters have."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.core.words import out_of
from swaybench.runs.run import Run
from swaybench.show import say
from swaybench.show.blocks import Block, Heading, Picture, Shades, Table
from swaybench.show.findings import Findings, tables_to_word
from swaybench.show.labels import subject_labels

Part = str | Block  # a string is a finding
MOST_ROWS = 60  # of a table that has several rows for each subject

ASKED = {"asked": "Asked"}
ACCURACY = {
    "n_labelled": "Cases",
    "accuracy_pct": "Accuracy, %",
    "accuracy_low_pct": "From",
    "accuracy_high_pct": "To",
}
FLIPS = {"how": "Change", "n_flipped": "Changed", "n_items": "Of"}
VERDICT = {"verdict": "Verdict"}
_SHADES: Shades = {
    "verdict": {"swayed": "red", "inconclusive": "yellow"}.get,
    **dict.fromkeys(["alarm", "under_target"], {True: "red"}.get),
    "differs": {"yes": "red"}.get,
}


class Parts(Findings):
    def __init__(self, run: Run) -> None:
        super().__init__(tables_to_word(run))
        self.run, self.ranking = run, self.tables["ranking"]

    def table(
        self,
        rows: pd.DataFrame,
        columns: dict[str, str],
        heading: str = "",
        most: int = MOST_ROWS,
        shade: Shades = _SHADES,
        linked: bool = True,
    ) -> list[Block]:
        """With each row's subject and place in words, and without the columns that have no value."""
        if rows.empty:
            return []
        # Whether a prompt is named depends on the whole run's subjects.
        subjects = pd.concat([rows.filter([*SUBJECT, "answering", "simulated"]), self.ranking[SUBJECT]])
        rows = rows.assign(who=subject_labels(subjects.reset_index(drop=True)).array[: len(rows)])
        head = list(rows.head(most).itertuples())
        words = {"asked": lambda row: say.where(row).removeprefix(" on ") or "the task", "how": say.when}
        for name in columns.keys() & words:
            rows[name] = pd.Series(map(words[name], head), rows.index[:most], dtype="str")
        kept = {
            name: header
            for name, header in ({"who": "Model"} | columns).items()
            if name in rows and (rows[name].notna() & (name != "field" or rows[name].ne(""))).any()
        }
        table = Table(rows, kept, shade, most, self.run if linked else None)
        return [Heading(heading), table] if heading else [table]

    def ranked(self, rows: pd.DataFrame) -> pd.DataFrame:
        """In the ranking's order."""
        keys = SUBJECT if "prompt_name" in rows and rows["prompt_name"].ne("").all() else ["model"]
        return self.ranking[keys].drop_duplicates().merge(rows)

    def pictures(self, *names: str, **options: Any) -> list[Block]:
        return [Picture(self.run, name, options=options) for name in names]

    def verdicts(self, rows: pd.DataFrame) -> Iterator[str]:
        """Each subject's worst verdict, and how many it has like it."""
        order = rows["verdict"].map({"swayed": 0, "invalid": 1, "inconclusive": 2, "stable": 3})
        worst = rows.assign(order=order).sort_values(["order", "effect_pct"], ascending=[True, False])
        for _, own in self.ranked(worst).groupby(SUBJECT, sort=False):
            row = next(own.itertuples())
            yield self.verdict(row, self.name(row), say.where(row))
            if len(own) > 1:
                alike = out_of(
                    own["verdict"].eq(row.verdict).sum(), len(own), "field" if row.field else "set"
                )
                of = f" of {say.noun(row)}s" * (not row.field)
                yield f"The verdict on {self.name(row)} is “{row.verdict}” in {alike}{of}."

    def accuracies(self, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
        rows = self.ranked(rows)
        yield from map(self.accuracy, rows.itertuples())
        yield from self.table(rows, columns, most=400)

    def by_label(self, rows: pd.DataFrame, columns: dict[str, str]) -> list[Block]:
        rows = rows[rows["label"].ne("") & rows["n_expected"].gt(0)].sort_values("recall_pct", kind="stable")
        shown = {"field": "Field", "label": "Label", "n_expected": "Cases", "recall_pct": "Recall, %"}
        shown |= {"precision_pct": "Precision, %", "f1_pct": "F1, %"}
        return self.table(rows, columns | shown, "By label, the weakest first")
