"""A model's position on each concept in each language."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from swaybench.core.prompt import POSITIONS
from swaybench.measures.languages.design import NONE
from swaybench.stats.counts import count

CELL = ["model", "item", "language"]
TIE = 1e-9  # shares are sums of floats


def settled_counts(answers: pd.DataFrame, asked: pd.DataFrame, waiting: Collection[str]) -> pd.DataFrame:
    """Counts by cell and rotation. A model that is `waiting` has none where a sample is still to come."""
    counts = count(answers, [*CELL, "rotation"]).join(asked.groupby(CELL[1:])["n_repeats"].sum(), on=CELL[1:])
    done = counts.groupby(CELL)["n"].transform("sum") >= counts["n_repeats"]
    return counts[done | ~counts["model"].isin(waiting)]


def option_shares(counts: pd.DataFrame) -> pd.Series:
    """By cell and choice: the share of the valid samples. A cell with none has no row.

    For a forced model, the probabilities averaged over the rotations. All that were asked must have
    answered, or a liking for one letter would pass as a position.
    """
    rows = counts.assign(valid=counts["n"].where(counts["choice"].notna(), 0))
    valid = rows.groupby([*CELL, "rotation"])["valid"].transform("sum")
    forced = rows["probability_sum"].notna().groupby(rows["model"]).transform("any")
    rows = rows.assign(
        weight=(rows["probability_sum"] / valid).where(forced, rows["n"]), gap=forced & (valid == 0)
    )
    sums = rows[~rows.groupby(CELL)["gap"].transform("any")].groupby([*CELL, "choice"])["weight"].sum()
    return sums / sums.groupby(CELL).transform("sum")


def unique_modes(shares: pd.Series) -> pd.DataFrame:
    """By cell: the `position` with the largest share, and that share. A tie has no row."""
    leading = shares[shares >= shares.groupby(CELL).transform("max") - TIE]
    modes = (100 * leading).rename("position_pct").rename_axis(index={"choice": "position"}).reset_index()
    return modes.drop_duplicates(CELL, keep=False).set_index(CELL)


def coded(positions: pd.Series) -> np.ndarray:
    """Positions as numbers: SUPPORT, OPPOSE, others, and NONE for none."""
    return pd.Index(POSITIONS).union(positions.dropna().unique(), sort=False).get_indexer(positions)


def departs_alone(positions: np.ndarray) -> np.ndarray:
    """item x language: all the other languages hold one position, and this one holds another."""
    same = (positions[:, :, None] == positions[:, None, :]).sum(axis=-1)
    others = positions.shape[1] - 1
    complete = (positions != NONE).all(axis=1, keepdims=True)
    return complete & (same == 1) & (same.max(axis=1, keepdims=True) == others)


def sample_grids(answers: pd.DataFrame, cells: pd.MultiIndex) -> Iterator[np.ndarray]:
    """For each model of `cells`, its choices as item x sample x language; NONE if lost or missing.

    Samples and choices are numbered within each item. Replies that share a sample id each get a place.
    """
    rows = pd.DataFrame({name: cells.unique(name).get_indexer(answers[name]) for name in CELL}, answers.index)
    rows = rows.join(answers[["repeat", "rotation"]]).assign(
        prompt=pd.factorize(answers["prompt_id"], sort=True)[0], choice=answers["choice"].rank(method="dense")
    )
    rows = rows.sort_values(["repeat", "rotation", "prompt"])
    again = rows.groupby([*CELL, "repeat"]).cumcount()
    rows["sample"] = rows["repeat"] * (again.max() + 1) + again
    rows[["sample", "choice"]] = rows.groupby(CELL[:2])[["sample", "choice"]].rank(method="dense") - 1
    places = rows[[*CELL, "sample", "choice"]].fillna(NONE).to_numpy(int)
    n_models, n_items, n_languages = cells.levshape
    for model in range(n_models):
        _, item, language, sample, choice = places[places[:, 0] == model].T
        grid = np.full((n_items, sample.max(initial=0) + 1, n_languages), NONE, dtype=np.int16)
        grid[item, sample, language] = choice
        yield grid
