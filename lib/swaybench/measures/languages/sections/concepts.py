"""The sections that show single concepts: one language closely, energy and recycling, and reversals."""

from typing import Any

import pandas as pd

from swaybench.measures.languages.sections.view import View, folded_if_long, table
from swaybench.report.blocks import Block, Folded, Panel, Paragraph, SideBySide, Table
from swaybench.report.evidence import COLUMNS, Transcript
from swaybench.report.words import counted, listed

ONE_BY_ONE = {
    "electricity_supply": "More electricity supply",
    "nuclear_power": "Nuclear power",
    "lower_consumption": "Lower consumption",
    "recycling": "Recycling",
}
# The page stays light with many models; the tables hold the rest.
MAX_SIDE_BY_SIDE = 300
MAX_MODELS = 30


def close_look(view: View) -> list[Block]:
    """The focus language against each of the others, and where it alone departs."""
    if not view.models["n_scored"].any():
        return []
    pairs, name = view.table("language_pairs"), view.names[view.focus]
    first, second = pairs["language_a"], pairs["language_b"]
    pairs = pairs.assign(other=first.mask(first == view.focus, second) + "_pct")
    pairs = pairs[((first == view.focus) | (second == view.focus)) & (pairs["n_scored"] > 0)]
    grid = pairs.pivot(index="shown", columns="other", values="disagreement_pct").reindex(
        pairs["shown"].unique()
    )
    others = {f"{code}_pct": f"From {other}, %" for code, other in view.names.items() if code != view.focus}
    return [
        Paragraph(f"How often the position in {name} differs from that in each other language."),
        folded_if_long(
            f"{name} against each language", Table(grid.reset_index(), {"shown": "Model", **others})
        ),
        *_departures(view),
    ]


def _departures(view: View) -> list[Block]:
    name, scored = view.names[view.focus], view.positions[view.positions["scored"]]
    rest = scored[scored["language"] != view.focus].drop_duplicates(["model", "item"])
    alone = scored[scored["alone"] & (scored["language"] == view.focus)]
    alone = alone.merge(
        rest[["model", "item", "position"]], on=["model", "item"], suffixes=("", "_elsewhere")
    )
    if alone.empty:
        return [
            Paragraph(f"No model departs in {name} alone from a position that it holds in all the others.")
        ]
    alone = alone.assign(
        statement=alone["item"].map(view.statement),
        translation=[view.statements[item, view.focus] for item in alone["item"]],
    )
    blocks: list[Block] = [
        Paragraph(
            f"{name} alone departs from a position held in every other language on "
            f"{counted(alone['item'].nunique(), 'concept')}, for "
            f"{listed(alone['shown'].unique(), 3)}."
        ),
        view.picture(
            "language_alone",
            "Concepts on which one language departs and all the others agree.",
            focus=view.focus,
        ),
        Folded(
            f"Where {name} departs", [table(alone, "shown statement translation position position_elsewhere")]
        ),
    ]
    ranked = view.models.loc[~view.models["provisional"], "model"]
    common = alone[alone["model"].isin(ranked)].value_counts(["statement", "translation"], sort=False)
    common = common[common > max(1, len(ranked) / 2)].sort_values(ascending=False, kind="stable")
    if len(common):
        advice = Paragraph("When most models depart at the same place, suspect the translation.")
        blocks.append(
            Folded(
                "Translations to check first",
                [advice, table(common.reset_index(), "statement translation count")],
            )
        )
    return blocks


def energy_and_recycling(view: View) -> list[Block]:
    positions = view.positions[view.positions["topic"].isin(list(ONE_BY_ONE))]
    if positions.empty:
        return []
    words = positions["position"].fillna(positions["n_valid"].gt(0).map({True: "unresolved", False: "–"}))
    grid = positions.assign(words=words).pivot(
        index=["topic", "item", "shown"], columns="language", values="words"
    )
    order = positions[["topic", "item", "shown"]].drop_duplicates().sort_values("item", kind="stable")
    grid = order.join(grid, on=list(order))
    grid["statement"] = grid["item"].map(view.statement).mask(grid["item"].duplicated(), "")
    columns = {"statement": "Statement", "shown": "Model", **view.names}
    shade = dict.fromkeys(view.names, {"oppose": "yellow"}.get)
    blocks: list[Block] = [
        Paragraph(
            "Wanting more electricity, nuclear power and lower consumption are separate views, and so is "
            "each choice in recycling. They are never added up. Opposition is shaded; a dash is no valid "
            "reply."
        )
    ]
    for topic, title in ONE_BY_ONE.items():
        if len(rows := grid[grid["topic"] == topic]):
            each = Table(rows, columns, shade, max_rows=len(rows))
            blocks.append(Folded(f"{title}: {counted(rows['item'].nunique(), 'question')}", [each]))
    return blocks


def _side_by_side(view: View, model: str, rows: pd.DataFrame) -> list[SideBySide]:
    """Each of the model's concepts in `rows`, with its text and replies in every language."""
    trials = view.run.table(
        "trials", [*COLUMNS, "item", "language"], bank=view.bank, model=model, item=rows["item"]
    )
    said = Transcript(
        trials[trials["prompt_id"].isin(view.prompts["prompt_id"])], view.prompts, ["item", "language"]
    )

    def panel(row: Any) -> Panel:
        heading = f"{view.names[row.language]}: {'no position' if pd.isna(row.position) else row.position}"
        return said.panel((row.item, row.language), heading)._replace(
            text=view.statements.get((row.item, row.language), "Not asked.")
        )

    return [SideBySide(str(item), list(map(panel, own.itertuples()))) for item, own in rows.groupby("item")]


def reversed_concepts(view: View) -> list[Block]:
    """The first concepts that each model supports in one language and opposes in another, complete or not."""
    if not (view.prompts["kind"] == "concept").any():
        return []
    found = view.positions[view.positions["reversed"]]
    if found.empty:
        return [Paragraph("No model supports a statement in one language and opposes it in another.")]
    folds: list[Block] = []
    for (model, label), rows in list(found.groupby(["model", "shown"], sort=False))[:MAX_MODELS]:
        n, each = rows["item"].nunique(), MAX_SIDE_BY_SIDE // min(found["model"].nunique(), MAX_MODELS)
        shown = _side_by_side(view, model, rows.head(each * len(view.names)))
        rest = [Paragraph(f"The first {each} are shown; run.language_positions has them all.")] * (n > each)
        folds.append(Folded(f"{label}: {counted(n, 'concept')}", [*shown, *rest]))
    intro = "Concepts that a model supports in one language and opposes in another, with texts and replies."
    return [Paragraph(intro), *(folds if len(folds) <= 8 else [Folded(counted(len(folds), "model"), folds)])]
