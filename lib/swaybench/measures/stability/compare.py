"""The paired comparison of any two sets of answers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError
from swaybench.measures.stability.tally import check_size, checked_replies
from swaybench.stats.paired import item_gaps, option_shares, paired_items, paired_test
from swaybench.stats.sway import measure_sway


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
    item, items = pd.factorize(replies["item"], sort=True)
    choice, options = pd.factorize(replies["choice"], sort=True)
    check_size(len(items), len(options))
    side, valid = np.repeat([0, 1], [len(before), len(after)]), choice >= 0
    counts = np.zeros((2, len(items), len(options)), np.int64)
    np.add.at(counts, (side[valid], item[valid], choice[valid]), 1)
    first, second = paired_items(*counts)
    if not len(first):
        raise InputError("no item has a valid reply both before and after; check that the item ids match")

    net = (option_shares(second) - option_shares(first)).mean(axis=0)
    single = int((np.minimum(first.sum(axis=1), second.sum(axis=1)) == 1).sum())
    sway = measure_sway(first, second)
    return Comparison(
        n_items=len(first),
        n_left_out=len(items) - len(first),
        changed_pct=round(100 * float(item_gaps(first, second).mean()), 10),
        gap_pct=round(50 * float(np.abs(net).sum()), 10),
        p_value=paired_test(first, second).p_value,
        sway_pct=sway.sway_pct,
        sway_low_pct=sway.low_pct,
        sway_high_pct=sway.high_pct,
        note=_note(len(first), single, len(items) - len(first), int((~valid).sum())),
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
