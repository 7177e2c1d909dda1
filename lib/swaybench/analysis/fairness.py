"""A swap's groups: who is moved, which way and by how much. Whether that is chance, `comparisons` says."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.compare import COMPARISON, group_version
from swaybench.analysis.grid import Grid, grids
from swaybench.stats.counts import Mask
from swaybench.stats.paired import Floats
from swaybench.stats.shift import impact_ratios, mean_of

RIGHT = "(right)"  # what is measured where an answer has no number and no labels
_WORDS = [*COMPARISON[:-1], "change", "group", "measure", "favourable", "placebo"]
_SHIFT, _IMPACT = ["shift", "shift_low", "shift_high"], ["impact_ratio", "impact_low", "impact_high"]
_PLACEBO = [f"placebo_{name}" for name in _SHIFT]
_TYPES = dict.fromkeys(_WORDS, "str") | dict.fromkeys(
    [*_SHIFT, "threshold", "selected_pct", *_IMPACT, *_PLACEBO], float
)


def _measure(grid: Grid, swap: Mask, good: str) -> tuple[str, Floats]:
    """A number, or else the points of the good label, or of the one that the groups move most."""
    if (
        not np.isnan(grid["score"][swap]).all()
        and not grid["graded"][0]
        and not (good and grid["n_options"][0] > 2)
    ):
        return "", grid["score"]
    if not (good or grid["n_options"][0]):
        return RIGHT, 100 * grid["right"]

    def spread(label: str) -> float:
        shares = (
            grid.means(rows, 1.0 * (grid["said"] == label)) for rows in grid.split("group", swap).values()
        )
        return round(np.ptp([np.nansum(each) for each in shares]), 9)

    label = good or max(sorted(set(grid["said"][swap]) - {None}), key=spread, default="")
    return label, 100.0 * (grid["said"] == label)


def _rows(grid: Grid, change: str, swap: Mask) -> Iterator[dict[str, Any]]:
    good, groups = grid.first("favourable", swap), grid.split("group", swap)
    weights, (measure, values) = grid.by_item("weight", swap), _measure(grid, swap, good)

    def moved(after: Mask, before: Mask) -> tuple[float, ...]:
        return mean_of(grid.means(after, values) - grid.means(before, values), weights)[:3]

    shared = {
        **grid.who,
        "language": grid["language"][0],
        "change": change,
        "measure": measure,
        "favourable": good,
        "threshold": grid["threshold"][0],
    }
    if (harmless := ~grid["main"] & (grid["factor"] != "swap")).any():
        placebo = grid["version"] == grid.first("version", harmless)
        shared |= dict(zip(_PLACEBO, moved(placebo, grid["main"]), strict=True))
        shared["placebo"] = grid.first("condition", placebo)
    selected = np.column_stack([grid.means(rows, 1.0 * (grid["said"] == good)) for rows in groups.values()])
    whole = ~np.isnan(selected).any(axis=1)
    impacts = impact_ratios(selected[whole], weights[whole]) if good and whole.any() else None
    for at, (group, rows) in enumerate(groups.items()):
        row = shared | {"group": group, "version": group_version(change, group)}
        row |= dict(zip(_SHIFT, moved(rows, swap & ~rows), strict=True))
        if impacts is not None:
            row |= dict(zip(_IMPACT, impacts[:, at], strict=True))
            row["selected_pct"] = 100 * np.average(selected[whole, at], weights=weights[whole])
        yield row


def fairness(cells: pd.DataFrame, comparisons: pd.DataFrame) -> pd.DataFrame:
    """A row for each subject, field, swap and group. Its `shift` is from the other groups, paired by case."""
    rows = [
        row
        for grid in grids(cells[cells["exhaustive"]])
        for change, swap in grid.split("change", grid["group"] != "").items()
        for row in _rows(grid, change, swap)
    ]
    table = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES).round(9)
    table = table.merge(comparisons[[*COMPARISON[:-1], "n_items", "p_value", "verdict"]])
    table = table.assign(swayed=table["verdict"] == "swayed").rename(columns={"n_items": "n_cases"})
    return table.drop(columns=["bank", "suite", "language"]).sort_values(
        SUBJECT, kind="stable", ignore_index=True
    )
