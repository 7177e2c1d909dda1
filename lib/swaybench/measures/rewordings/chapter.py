"""The chapter on the analyst's own questions under rewording."""

from collections.abc import Iterator

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.stability.chapter import figures_table, verdict_blocks
from swaybench.measures.stability.findings import headlines, merged, verdict_sentence
from swaybench.measures.stability.reading import MIN_CONTROLS
from swaybench.report.blocks import Block, Chapter, Folded, Paragraph, Picture
from swaybench.report.words import listed
from swaybench.runs.run import Run

_TESTS = {
    "change": "Change",
    "n_items": "Questions",
    "n_changed": "Usual answer changed",
    "changed_pct": "Changed, %",
    "p_value": "p",
    "upper_pct": "At most",
    "exact_sway_pct": "Sway, exact",
}
_FIGURES = {
    "condition": "Strongest rewording",
    "gap_pct": "Gap",
    "sway_pct": "Sway",
    "sway_low_pct": "Low",
    "sway_high_pct": "High",
    "control_changed_pct": "Control: changed, %",
    "passes_control": "Moves for a changed meaning",
    "passes_statements": "Reads obvious statements",
    "lost_pct": "Lost, %",
}
_UNNAMED = {"change": "rewording", "surface": "spacing", "order": "option order"}


def _finding(rows: pd.DataFrame) -> str:
    def where(some: pd.DataFrame) -> str:
        return f" in {listed(map(language_name, some['language']))}" * (len(some) < len(rows))

    words = verdict_sentence(rows, where)
    # A reason tells of these too, but only one row's reason is given.
    for column, cause, told in (
        ("surface_swayed", "Spacing and punctuation alone move", "spacing"),
        ("order_swayed", "The order of the options moves", "another order"),
    ):
        moved = rows[rows[column].fillna(False) & ~rows["exact"] & (rows["verdict"] != "invalid")]
        if len(moved) and told not in words:
            words += f" {cause} its answers{where(moved)}."
    return words


def findings(table: pd.DataFrame) -> Iterator[str]:
    rows = headlines(table)
    yield from merged((str(name), _finding(mine)) for name, mine in rows.groupby("name", sort=False))
    if rows["version"].isna().all():
        yield "Wording is not checked: no answer is to a rewording that differs from its original."
    if not rows["n_controls"].any():
        yield "No question has a version with a changed meaning, so that check of reading is not made."
    elif len(unjudged := rows.loc[rows["passes_control"].isna(), "name"].unique()):
        yield (
            f"Whether a changed meaning moves {listed(unjudged)} cannot be told. "
            f"That needs {MIN_CONTROLS} finished questions with a control, each asked more than once."
        )
    if (rows["changed_pct"].notna() & rows["sway_pct"].isna()).any():
        yield (
            "With one reply to each prompt, only a systematic shift toward an option can be tested. "
            "The other changes cannot be separated from sampling noise: repeat each prompt for that."
        )


def _tests(run: Run, names: dict[str, str]) -> list[Block]:
    if not run.has("rewording_tests") or (tests := run.rewording_tests).empty:
        return []
    change = tests["condition"].mask(tests["condition"] == "", tests["role"].map(_UNNAMED))
    note = Paragraph(
        "Changed is the mean over the questions of the share of answers that moved, sampling noise included. "
        "Each p stands alone here, and one in 20 is under 0.05 by chance; a verdict allows for the number of "
        "rewordings. Read a pair before blaming a model: the rewording may have changed the meaning."
    )
    return [Folded("Each change", [figures_table(tests.assign(change=change), names | _TESTS), note])]


def chapter(run: Run) -> Chapter | None:
    if not run.has("rewordings") or (table := run.rewordings).empty:
        return None
    names = {"model": "Model"} | ({} if (table["language"] == "und").all() else {"language": "Language"})
    checks = {
        name: table[name].map({True: "passed", False: "failed"}).fillna("not made")
        for name in ("passes_control", "passes_statements")
    }
    caption = "Only a changed meaning should move an answer. Unlike the verdicts, the shares include noise."
    blocks: list[Block] = [
        Picture(run, "rewording_changes", caption),
        *verdict_blocks(table, names),
        *_tests(run, names),
        Folded(
            "The figures and the reading checks", [figures_table(table.assign(**checks), names | _FIGURES)]
        ),
    ]
    return Chapter("rewordings", "Your questions, reworded", list(findings(table)), blocks)
