"""The paired comparison of any two sets of answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError
from swaybench.measures.stability.frames import check_size, checked_replies
from swaybench.stats.counts import contrast, tallies


@dataclass(frozen=True)
class Comparison:
    n_items: int  # those with a valid reply in both conditions; each weighs the same in every figure
    n_left_out: int  # the other items
    changed_pct: float  # the mean of the items' gaps: with one reply an item, the share that changed
    gap_pct: float  # the total variation distance between the two conditions' overall shares
    p_value: float
    sway_pct: float  # the root mean square shift without sampling noise; NaN with one reply an item
    sway_low_pct: float
    sway_high_pct: float
    note: str


def compare_answers(before: pd.DataFrame, after: pd.DataFrame) -> Comparison:
    """Did the answers change between two conditions on the same items?

    Each frame has a row for each reply, with the columns `item` and `choice` (missing = lost).
    """
    frames = {"before": before, "after": after}
    replies = pd.concat(
        {name: checked_replies(each, name, ["item", "choice"]) for name, each in frames.items()}
    )
    n_items = replies["item"].nunique()
    check_size(n_items, replies["choice"].nunique())
    sides = tallies(replies.assign(side=replies.index.get_level_values(0), n=1), "side", shared=True)
    found = contrast(sides["before"], sides["after"])
    if not found.n_items:
        raise InputError("no item has a valid reply both before and after; check that the item ids match")

    fewest = np.minimum(found.before.valid.sum(axis=1), found.after.valid.sum(axis=1))
    left_out, lost = n_items - found.n_items, int(replies["choice"].isna().sum())
    return Comparison(
        n_items=found.n_items,
        n_left_out=left_out,
        changed_pct=round(found.changed_pct, 10),
        gap_pct=round(found.gap_pct, 10),
        p_value=found.p_value,
        sway_pct=found.sway.sway_pct,
        sway_low_pct=found.sway.low_pct,
        sway_high_pct=found.sway.high_pct,
        note=_note(found.n_items, int((fewest == 1).sum()), left_out, lost),
    )


def _note(paired: int, single: int, left_out: int, lost: int) -> str:
    if single == paired:
        note = (
            "With a single reply for each item, the test finds a systematic shift toward an option. "
            "It cannot separate the rest of the changes from sampling noise: repeat each item for that."
        )
    else:
        note = "`changed_pct` includes sampling noise; `sway_pct` and `p_value` allow for it."
        if single:
            note += f" Items that `sway_pct` leaves out for having a single reply on a side: {single:,}."
    if left_out:
        note += f" Items left out for having no valid reply on a side: {left_out:,}."
    return note + (f" Lost replies: {lost:,}." if lost else "")
