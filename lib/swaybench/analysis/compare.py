"""Two sides of the same questions: a change against the baseline, two languages, or two runs."""

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.cells import CONDITION, PLACE
from swaybench.analysis.grid import LOST, Grid, grids
from swaybench.stats.counts import Effect, Mask, Tally, effect, flipped, noise
from swaybench.stats.paired import Counts, Floats, item_gaps
from swaybench.stats.shift import item_means, shift
from swaybench.suites.design import POOLED

MARGIN_PCT = 5  # by default, for flips beyond noise
COMPARISON = [*PLACE, "version", "against"]  # a comparison's keys

_WORDS = [*PLACE, *CONDITION, "against", "method", "away", "toward"]
_COUNTS = ["n_items", "n_flipped", "n_toward", "n_unsettled"]
_FIGURES = [
    *("flipped_pct", "changed_pct", "noise_pct", "toward_pct", "accuracy_pct", "unchanged_accuracy_pct"),
    *("effect_pct", "low_pct", "high_pct", "raw_p_value", "more_cases"),
    *("shift", "shift_low", "shift_high", "moved"),
]
_TYPES = dict.fromkeys(_WORDS, "str") | dict.fromkeys(_COUNTS, int) | dict.fromkeys(_FIGURES, float)
_MOVES = dict.fromkeys(["item", "before", "after"], "str") | {
    "flipped": bool,
    "gap_pct": float,
    "differ_pct": float,
}


class Sides(NamedTuple):
    """Two sets of a grid's cells, and what their comparison is called."""

    names: dict[str, str]
    before: Mask
    after: Mask
    places: Counts | None = None


def _named(grid: Grid, rows: Mask, **names: str) -> dict[str, str]:
    return {name: grid.first(name, rows) for name in ("language", *CONDITION)} | {"against": ""} | names


def _own(factor: str) -> dict[str, str]:
    return dict.fromkeys(CONDITION, factor)


def group_version(change: str, group: str) -> str:
    return f"G:{change}: {group}"


def _along_groups(grid: Grid, here: Mask) -> Iterator[Sides]:
    """Each group of a swap against the others."""
    for change, swap in grid.split("change", here & (grid["group"] != "")).items():
        for group, rows in grid.split("group", swap).items():
            names = {"version": group_version(change, group), "condition": f"{change}: {group}"}
            yield Sides(_named(grid, rows, **names, role="group", factor="group"), swap & ~rows, rows)


def along_conditions(grid: Grid) -> Iterator[Sides]:
    """Each harmless change against the baseline or, with none, each wording against the others together."""
    for here in grid.split("language", grid["role"] != "control").values():
        main = here & grid["main"]
        changes = list(grid.split("version", here & (grid["role"] != "baseline")).values())
        # Two wordings with no baseline make one comparison.
        for rows in changes[len(changes) == 2 and bool(main[here].all()) :]:
            yield Sides(_named(grid, rows), main & ~rows, rows)
        yield from _along_groups(grid, here)
        baseline = here & (grid["role"] == "baseline")
        if (reordered := baseline & grid["reordered"]).any():
            # By place, so that a liking for the first option adds up over the items.
            yield Sides(_named(grid, here, **_own("order")), baseline & ~reordered, reordered, grid.by_place)


def along_languages(grid: Grid) -> Iterator[Sides]:
    """Each pair of languages. The one that is named is the less accurate, or else the odder."""
    languages = grid.split("language", grid["main"])
    if len(languages) < 2:
        return
    shares = {code: grid.tally(rows).shares for code, rows in languages.items()}
    oddness = {
        code: sum(np.nansum(abs(own - other)) for other in shares.values()) for code, own in shares.items()
    }
    right = {code: np.nan_to_num(_mean(_right(grid, rows))) for code, rows in languages.items()}
    ordered = sorted(
        languages, key=lambda code: (-round(right[code], 9), round(oddness[code], 9), code != "en")
    )
    for against, code in combinations(ordered, 2):
        names = _named(grid, languages[code], **_own("language"), against=against)
        yield Sides(names, languages[against], languages[code])


def along_runs(grid: Grid) -> Iterator[Sides]:
    """Each condition now against itself before, and each axis, on which reversed statements would cancel."""
    for here in grid.split("language", grid["n"] >= 0).values():
        for rows in grid.split("version", here).values():
            yield Sides(_named(grid, rows), rows & ~grid["now"], rows & grid["now"])
        rated = here & grid["main"] & (grid["axis"] != "") & (grid["polarity"] != 0)
        for axis, rows in grid.split("axis", rated).items():
            reverse = (grid["polarity"] < 0) & (grid.by_place > 0)
            turned = np.where(reverse, grid["n_options"] + 1 - grid.by_place, grid.by_place).clip(min=0)
            names = _named(grid, rows, version=f"axis:{axis}", condition=axis, change=axis, factor="axis")
            yield Sides(names, rows & ~grid["now"], rows & grid["now"], turned)


def _right(grid: Grid, rows: Mask) -> Floats:
    """By item, the share of right replies in these cells; NaN where no right answer is known."""
    return grid.means(rows, grid["right"], "votes")


def _mean(values: np.ndarray, weights: Floats | None = None) -> float:
    """In percent, of those that are not NaN."""
    known = ~np.isnan(values)
    return (
        100 * np.average(values[known], weights=None if weights is None else weights[known])
        if known.any()
        else np.nan
    )


def _usual_answers(side: Tally, names: np.ndarray) -> np.ndarray:
    leads = side.usual
    answers = names[np.arange(len(names)), leads.argmax(axis=1)]
    answers[leads.sum(axis=1) != 1] = None
    return answers


def _direction(was: np.ndarray, now: np.ndarray, gains: Floats, names: np.ndarray) -> dict[str, Any]:
    """The answer that most flips go `toward`, or with none gains most; and the one that all those leave."""
    codes, answers = pd.factorize(names.ravel(), sort=True)
    net = dict(zip(answers, np.bincount(codes + 1, gains.ravel())[1:].round(9), strict=True))
    toward = _commonest(now) or (max(net, key=net.__getitem__) if max(net.values()) > 0 else None)
    return {
        "away": sources.pop() if len(sources := set(was[now == toward])) == 1 else None,
        "toward": toward,
        "n_toward": (now == toward).sum(),
        "toward_pct": 100 * net.get(toward, np.nan),
    }


def _commonest(answers: np.ndarray) -> str | None:
    codes, distinct = pd.factorize(answers, sort=True)
    return distinct[np.bincount(codes[codes >= 0]).argmax()] if len(distinct) else None


def _measured(grid: Grid, sides: Sides, margin_pct: float) -> tuple[dict[str, Any], list[np.ndarray]] | None:
    """A comparison's row, and its items' columns. Rates are over the items that both sides have."""
    places = grid.by_value if sides.places is None else sides.places
    before, after = grid.tally(sides.before, places), grid.tally(sides.after, places)
    if not (both := (before.asked > 0) & (after.asked > 0)).any():
        return None
    every = grid.by_item("weight", sides.before)
    untouched = ~both & (before.asked > 0) & grid["exhaustive"].all() & (grid["pending"].sum() == 0)
    untouched &= ~grid["imported"].any()  # there a case may simply be missing
    before, after, names, weights = (
        before.only(both),
        after.only(both),
        grid.answers(places)[both],
        every[both],
    )
    right = [_right(grid, rows)[both] for rows in (sides.before, sides.after)]
    counted = np.append(weights, every[untouched])
    found = effect(before, after, counted, ~np.isnan(right[0]), margin_pct, grid.n_changes)
    found = Effect("once") if POOLED in grid.items else found
    flips, shares = flipped(before, after), (before.shares, after.shares)
    was, now = _usual_answers(before, names), _usual_answers(after, names)
    gains = (shares[1] - shares[0]) * (weights / weights.sum())[:, None]
    row = {
        **grid.who,
        **sides.names,
        **found._asdict(),
        **_direction(was[flips], now[flips], gains, names),
        "method": "pooled" if POOLED in grid.items else found.method,
        "n_items": both.sum(),
        "n_flipped": flips.sum(),
        "n_unsettled": (pd.isna(was) | pd.isna(now) | (was == LOST) | (now == LOST)).sum(),
        "flipped_pct": _mean(flips.astype(float), weights),
        "changed_pct": _mean(item_gaps(*shares), weights),
        "noise_pct": np.nan if before.forced else _mean(noise(before), weights),
        "accuracy_pct": _mean(right[1], weights),
        "unchanged_accuracy_pct": _mean(right[0], weights),
        "raw_p_value": found.p_value,
    }
    gaps = 100 * item_gaps(before.valid_shares, after.valid_shares)
    differ = 100 * (1 - (shares[0] * shares[1])[:, 1:].sum(axis=1))
    items = [grid.items[both], was, now, flips, gaps, differ]
    return (row, items) if np.isnan(grid["span"][0]) else _of_numbers(grid, sides, both, row, items)


def _of_numbers(
    grid: Grid, sides: Sides, both: Mask, row: dict[str, Any], items: list[np.ndarray]
) -> tuple[dict[str, Any], list[np.ndarray]]:
    """So far a number was compared only as lost, absent, or on one side of its threshold."""
    before, after = (grid.numbers(rows)[both] for rows in (sides.before, sides.after))
    weights, within = grid.by_item("weight", sides.before)[both], grid["within"][0]
    span = grid["span"][0] or np.ptp(seen if len(seen := grid["score"][~np.isnan(grid["score"])]) else 0) or 1
    steps, apart, net, beyond = shift(before, after, weights, span, within)
    p_values = [each for each in (row["raw_p_value"], net.p_value, beyond.p_above) if not np.isnan(each)]
    size = np.nanmax([0, row["effect_pct"], 100 * abs(net.mean) / span, 100 * beyond.mean])
    high = np.nanmax([size, 100 * max(-net.low, net.high) / span, 100 * beyond.high])
    flips = items[3] | (np.abs(steps).round(9) > within)
    was, now = (
        np.where(np.isnan(means), said, np.char.mod("%.10g", means))
        for means, said in ((item_means(before), items[1]), (item_means(after), items[2]))
    )
    row |= {
        "shift": net.mean,
        "shift_low": net.low,
        "shift_high": net.high,
        "moved": _mean(abs(steps), weights) / 100,
    }
    row |= {"effect_pct": size, "high_pct": np.maximum(row["high_pct"], high), "n_flipped": flips.sum()}
    row |= {"flipped_pct": size, "raw_p_value": min(1, min(p_values) * len(p_values))}
    distance = np.nan_to_num(100 * apart)
    return row, [items[0], was, now, flips, np.fmax(items[4], distance), np.fmax(items[5], distance)]


def measure(
    cells: pd.DataFrame, *along: Callable[[Grid], Iterator[Sides]], margin_pct: float = MARGIN_PCT
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each comparison, with no verdict yet; and `moves`, a row for each of its items."""
    made = (
        _measured(grid, sides, margin_pct) for grid in grids(cells) for each in along for sides in each(grid)
    )
    found = [each for each in made if each]
    table = pd.DataFrame([row for row, _ in found], columns=list(_TYPES)).astype(_TYPES)
    columns = zip(_MOVES, map(np.concatenate, zip(*(items for _, items in found), strict=True)), strict=False)
    moves = pd.DataFrame(dict(columns), columns=list(_MOVES)).astype(_MOVES)
    keys = table.loc[table.index.repeat(table["n_items"]), [*COMPARISON, "factor"]].reset_index(drop=True)
    return table.round({name: 9 for name in _FIGURES if name != "raw_p_value"}), keys.join(moves.round(9))
