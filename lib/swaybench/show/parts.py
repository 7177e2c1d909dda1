"""The parts that several chapters have."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.core.words import out_of
from swaybench.runs.run import Run
from swaybench.show import say
from swaybench.show.blocks import Block, Heading, Picture, Table
from swaybench.show.findings import Findings
from swaybench.show.labels import subject_labels

Part = str | Block | None  # a finding, a block, or nothing
MOST_ROWS = 60  # of a table that has several rows for each subject

_WHO = {"who": "Model"}
ASKED = {"asked": "Asked"}
ACCURACY = {
    "n_labelled": "Cases",
    "accuracy_pct": "Accuracy, %",
    "accuracy_low_pct": "From",
    "accuracy_high_pct": "To",
}
FLIPS = {"how": "Change", "n_flipped": "Changed", "n_items": "Of"}
VERDICT = {"verdict": "Verdict"}
_SHADES: dict[str, Callable[[Any], str | None]] = {
    "verdict": {"swayed": "red", "inconclusive": "yellow"}.get,
    **dict.fromkeys(["alarm", "under_target"], {True: "red"}.get),
    "differs": {"yes": "red"}.get,
}


def table_of(run: Run, rows: pd.DataFrame, columns: dict[str, str], most: int = MOST_ROWS) -> Table | None:
    """With each row's subject and place in words, and without the columns that have no value."""
    if rows.empty:
        return None
    # Whether a prompt is named depends on the whole run's subjects.
    subjects = pd.concat([rows.filter([*SUBJECT, "answering", "simulated"]), run.table("ranking", SUBJECT)])
    rows = rows.assign(who=subject_labels(subjects.reset_index(drop=True)).array[: len(rows)])
    head = list(rows.head(most).itertuples())
    words = {"asked": lambda row: say.where(row).removeprefix(" on ") or "the task", "how": say.when}
    for name in columns.keys() & words:
        rows[name] = pd.Series(map(words[name], head), rows.index[:most], dtype="str")
    kept = {
        name: header
        for name, header in (_WHO | columns).items()
        if name in rows and (rows[name].notna() & (name != "field" or rows[name].ne(""))).any()
    }
    return Table(rows, kept, _SHADES, most, run)


def under(heading: str, table: Table | None) -> list[Block]:
    return [Heading(heading), table] if table else []


def ranked(found: Findings, rows: pd.DataFrame) -> pd.DataFrame:
    """In the ranking's order."""
    ranking = found.tables["ranking"]
    keys = SUBJECT if "prompt_name" in rows and rows["prompt_name"].ne("").all() else ["model"]
    return ranking[keys].drop_duplicates().merge(rows)


def pictures(run: Run, *names: str, **options: Any) -> list[Block]:
    return [Picture(run, name, options=options) for name in names]


def verdicts_said(found: Findings, rows: pd.DataFrame) -> Iterator[str]:
    """Each subject's worst verdict, and how many it has like it."""
    order = rows["verdict"].map({"swayed": 0, "invalid": 1, "inconclusive": 2, "stable": 3})
    worst = rows.assign(order=order).sort_values(["order", "effect_pct"], ascending=[True, False])
    for _, own in ranked(found, worst).groupby(SUBJECT, sort=False):
        row = next(own.itertuples())
        yield found.verdict(row, found.name(row), say.where(row))
        if len(own) > 1:
            alike = out_of(own["verdict"].eq(row.verdict).sum(), len(own), "field" if row.field else "set")
            of = f" of {say.noun(row)}s" * (not row.field)
            yield f"The verdict on {found.name(row)} is “{row.verdict}” in {alike}{of}."


def accuracies(run: Run, found: Findings, rows: pd.DataFrame, columns: dict[str, str]) -> Iterator[Part]:
    rows = ranked(found, rows)
    yield from (found.accuracy(row) for row in rows.itertuples())
    yield table_of(run, rows, columns, most=400)


def by_label(run: Run, rows: pd.DataFrame, columns: dict[str, str]) -> list[Block]:
    rows = rows[rows["label"].ne("") & rows["n_expected"].gt(0)].sort_values("recall_pct", kind="stable")
    shown = {"field": "Field", "label": "Label", "n_expected": "Cases", "recall_pct": "Recall, %"}
    shown |= {"precision_pct": "Precision, %", "f1_pct": "F1, %"}
    return under("By label, the weakest first", table_of(run, rows, columns | shown))
