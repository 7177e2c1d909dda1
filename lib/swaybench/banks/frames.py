"""A caller's own frames of replies, put through the same analysis as a run's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from swaybench.analysis.cells import cells
from swaybench.analysis.grid import grids
from swaybench.analysis.tables import analyse
from swaybench.banks.stability import stability
from swaybench.core.errors import InputError, suggest
from swaybench.stats.paired import item_gaps, option_shares, paired_test
from swaybench.stats.sway import measure_sway
from swaybench.suites.design import decision_prompts, laid_out
from swaybench.suites.stability.design import EDITIONS
from swaybench.suites.suite import Tables

MAX_OPTIONS = 1_000
MAX_CELLS = 10_000_000  # items x options
_KNOWN = EDITIONS["v2"]
_SPELLINGS = {version.lower(): version for version in _KNOWN}
_SPELLINGS |= dict.fromkeys(["a'", "a’", "a′", "a prime", "a-prime", "aprime"], "A_prime")
_PROTOCOL = "scenarios"


def _check_size(n_items: int, n_options: int) -> None:
    if n_options > MAX_OPTIONS or n_items * n_options > MAX_CELLS:
        raise InputError(
            f"{n_items:,} items x {n_options:,} different choices is past the limit "
            f"({MAX_OPTIONS:,} choices, {MAX_CELLS:,} in all); "
            "`choice` should hold the option picked, not the reply's text"
        )


def _checked(replies: object, name: str, columns: Sequence[str]) -> pd.DataFrame:
    """A caller's frame as text, so that 1, 1.0 and "1" are one label. Only `choice` may be missing."""
    if not isinstance(replies, pd.DataFrame):
        raise InputError(f"{name} must be a DataFrame with the columns {', '.join(columns)}")
    headers = list(map(str, replies.columns))
    for column in columns:
        if headers.count(column) != 1:
            fault = "more than one" if column in headers else "no"
            raise InputError(
                f"{name} has {fault} column '{column}'; it needs {', '.join(columns)} "
                f"and has {', '.join(headers[:20]) or 'none'}"
            )
    if replies.empty:
        raise InputError(f"{name} has no rows")
    clean = pd.DataFrame({column: _labels(replies[column], f"{name}['{column}']") for column in columns})
    for column in columns:
        if column != "choice" and len(blank := replies.index[clean[column].isna()]):
            raise InputError(f"{name} has no {column} in row {blank[0]}; only `choice` may be missing")
    return clean


def _labels(cells: pd.Series, where: str) -> pd.Series:
    try:
        codes, distinct = pd.factorize(cells)
    except (TypeError, NotImplementedError):
        raise InputError(f"{where} holds lists or mappings; give one label in each cell") from None
    whole = (
        int(each) if isinstance(each, float) and each.is_integer() else each for each in distinct.tolist()
    )
    texts = np.array([*(str(each).strip() or None for each in whole), None], dtype=object)
    return pd.Series(texts[codes], dtype="str")


def _cells(replies: pd.DataFrame, directed: bool = False) -> pd.DataFrame:
    """From `item`, `version` and `choice`, as one model's on one protocol."""
    _check_size(replies["item"].nunique(), replies["choice"].nunique())
    counts = replies.rename(columns={"choice": "value"}).value_counts(dropna=False).reset_index(name="n")
    counts = counts.assign(model="", protocol=_PROTOCOL, prompt_id=counts["version"] + "/" + counts["item"])
    return cells(counts, laid_out(decision_prompts(counts), directed=(_PROTOCOL,) * directed))


def stability_of(replies: pd.DataFrame) -> Tables:
    """The long tables of one model on one protocol, with its row of `stability`."""
    clean = _checked(replies, "replies", ["scenario", "version", "choice"])
    for column in ("model", "protocol", "protocol_id"):
        if column in replies and len(replies[[column]].astype("str").dropna().drop_duplicates()) > 1:
            raise InputError(f"replies has more than one {column}; measure each on its own rows")
    versions = clean["version"].str.lower().map(_SPELLINGS).astype("str")
    for unknown in clean["version"][versions.isna()].head(1):
        raise InputError(f"unknown version '{unknown[:40]}'; {suggest(unknown, _KNOWN)}")
    for version in {"A", "B"}.difference(versions):
        raise InputError(f"replies has no row of version {version}; stability compares A with B")
    in_c = replies.filter(["expected"])[(versions == "C").to_numpy()]
    directed = bool(in_c.size and in_c.isin(["B"]).all(axis=None))
    tables = analyse(_cells(clean.assign(version=versions).rename(columns={"scenario": "item"}), directed))
    return tables | {"stability": stability(tables)}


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
    columns = ["item", "choice"]
    frames = {"A": _checked(before, "before", columns), "B": _checked(after, "after", columns)}
    replies = pd.concat(frames, names=["version"]).reset_index("version")
    (grid,) = grids(_cells(replies))
    was, now = (grid.tally(grid["version"] == version).valid for version in frames)
    fewest = np.minimum(was.sum(axis=1), now.sum(axis=1))
    if not (paired := fewest > 0).any():
        raise InputError("no item has a valid reply both before and after; check that the item ids match")
    shifts, n_items = option_shares(now[paired]) - option_shares(was[paired]), int(paired.sum())
    return Comparison(
        n_items,
        len(fewest) - n_items,
        round(100 * float(item_gaps(was, now)[paired].mean()), 10),
        round(50 * float(np.abs(shifts.mean(axis=0)).sum()), 10),
        paired_test(was, now).p_value,
        *measure_sway(was, now),
        _note(n_items, int((fewest == 1).sum()), len(fewest) - n_items, int(replies["choice"].isna().sum())),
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
