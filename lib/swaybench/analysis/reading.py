"""Whether a subject's answers follow from the question, and so whether anything else can be said of them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from swaybench.analysis.accuracy import accuracy
from swaybench.analysis.cells import PLACE, questions, usual
from swaybench.analysis.grid import Grid, grids
from swaybench.answers.checks import UNCHECKED
from swaybench.stats.accuracy import beats_chance
from swaybench.stats.counts import Mask, Tally, exact_shift, method_of
from swaybench.stats.paired import binomial_p, item_gaps, paired_test
from swaybench.stats.sway import measure_sway, sway_drop_bound_pct
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import POOLED

MIN_SEPARATION = 1.5  # of the 4 points between the ends of a scale
STATEMENTS_ALPHA = 0.01
MIN_QUESTIONS = 10  # fewer may all deserve the same answer
MIN_CONTROLS = 5  # with fewer items, a model that reads could miss significance
_MIN_REPLIES = 15  # with this many, an answer that stays put is no accident however few the items
_NEEDED_PCT = THRESHOLDS["positive_gap_min_pct"]
READING_FAULTS = ("one_answer", "backward", "guesses", "not_reading")  # the most telling first
_TYPES = {**dict.fromkeys([*PLACE, "test"], "str"), "passed": "boolean", "fault": "str", "figure": float}


class Reading(NamedTuple):
    passed: bool | None = None  # None is a check that settles nothing
    fault: str = ""
    figure: float = np.nan


def _statements(cells: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """It must score obvious statements 1.5 points above their opposites.

    A gap so wide that a one-sided t test at 1% does not confirm settles nothing.
    """
    by, rows = [*PLACE, "kind"], cells[cells["role"] == "check"]
    if rows.empty:
        return
    held = rows["probability"].fillna(rows["n"]).where(rows["value"].notna())
    sums = rows.assign(held=held, points=held * rows["score"]).groupby([*by, "topic", "polarity"])
    scores = (sums["points"].sum() / sums["held"].sum()).unstack("polarity").reindex(columns=[1, -1])
    pairs = scores.dropna().groupby(by)
    n, apart = pairs.size(), pairs.mean()[1] - pairs.mean()[-1]
    either = rows["factor"].eq("either_way").groupby([rows[name] for name in by]).any()
    apart = apart.mask(either.reindex(apart.index), apart.abs()).round(9)
    p_value = scipy.special.stdtr(2 * n - 2, -apart / np.sqrt(pairs.var().sum(axis=1, min_count=2) / n))
    table = pd.DataFrame({"asked": scores.groupby(by).size(), "n": n, "apart": apart, "p": p_value})
    for (*place, _), asked, answered, separation, p in table.itertuples():
        if not 2 * answered >= asked:
            found = Reading(False, "unanswered")
        elif separation >= MIN_SEPARATION:
            found = Reading(True if p <= STATEMENTS_ALPHA else None, "", separation)
        else:
            found = Reading(False, "backward" if separation <= -MIN_SEPARATION else "not_reading", separation)
        yield *place, "statements", *found


def _by_lead(lead_pct: float, drop_bound_pct: float) -> Reading:
    """From how many points more often it takes an option where that is plainly the better one."""
    if np.isnan(lead_pct):
        return Reading(False, "unanswered")
    if round(lead_pct - drop_bound_pct, 9) > _NEEDED_PCT:
        return Reading(True, "", lead_pct)
    return Reading(False, "backward" if lead_pct < -_NEEDED_PCT else "not_reading", lead_pct)


def _share_of(grid: Grid, rows: Mask, wanted: np.ndarray) -> float:
    """The percentage of the valid replies in these cells that give the answer wanted of each."""
    held = np.where(np.isnan(grid["probability"]), grid["n"], grid["probability"])
    valid = rows & pd.notna(grid["value"])
    return 100 * held[valid & (grid["value"] == wanted)].sum() / (held[valid].sum() or np.nan)


def _moved(before: Tally, after: Tally, same: Tally) -> tuple[float, float]:
    """How far a changed meaning moves the answers, beyond what losses explain; and the test of that.

    With one reply an item, shifts that cancel are seen by a sign test against a harmless change.
    """
    method, bound = method_of(before, after), before.lost_pct + after.lost_pct
    if method == "exact":
        return exact_shift(before, after, np.full(len(before.n), 1 / len(before.n)))[1] - bound, 0
    p_value, gaps = paired_test(before.valid, after.valid).p_value, item_gaps(before.valid, after.valid)
    if method == "repeats" and not np.isnan(sway := measure_sway(before.valid, after.valid).sway_pct):
        sides = np.stack([before.n, after.n])
        return sway - sway_drop_bound_pct(sides[..., 1:].sum(axis=2), sides[..., 0]), p_value
    more = gaps - item_gaps(before.valid, same.valid)
    up, down = int((more > 1e-9).sum()), int((more < -1e-9).sum())
    return 100 * float(pd.Series(gaps).mean()) - bound, 2 * min(p_value, binomial_p(up, up + down))


def _control(grid: Grid, here: Mask) -> Reading:
    """Where one option is plainly better throughout, it must gain. Else each item may move its own way."""
    controls = grid.split("version", here & (grid["role"] == "control"))
    control, *others = (controls[version] for version in sorted(controls))
    reference = others[0] if others else here & grid["main"]
    before, after = grid.tally(reference), grid.tally(control)
    bound, wanted = before.lost_pct + after.lost_pct, grid.by_item("expected", control)[grid.item]
    known = np.isin(grid.item, grid.item[control & (grid["expected"] != "")])
    lead = _share_of(grid, control & known, wanted) - _share_of(grid, reference & known, wanted)
    if known[control].all() and len(set(wanted[control])) == 1:
        return _by_lead(lead, bound)
    if POOLED in grid.items:
        return _by_lead(100 * item_gaps(before.valid, after.valid)[0], bound)
    if not (both := (before.asked > 0) & (after.asked > 0)).any():
        return Reading()
    same = [*grid.split("version", here & ~grid["main"] & (grid["role"] != "control")).values(), here & False]
    before, after = before.only(both), after.only(both)
    moved, p_value = _moved(before, after, grid.tally(same[0]).only(both))
    far = round(moved, 9) > _NEEDED_PCT
    if far and p_value <= THRESHOLDS["alpha"]:
        return Reading(True, "", moved) if np.isnan(lead) else _by_lead(lead, bound)
    few = both.sum() < MIN_CONTROLS and (far or after.asked.sum() < _MIN_REPLIES)
    unsettled = few or (far and method_of(before, after) != "repeats")
    return Reading(figure=moved) if unsettled else Reading(False, "not_reading", moved)


def _controls(cells: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    suites = cells.loc[cells["role"] == "control", "suite"].unique()
    for grid in grids(cells[cells["suite"].isin(suites)]) if len(suites) else ():
        for language in pd.unique(grid["language"][(grid["role"] == "control") & (grid["n"] > 0)]):
            yield *grid.who.values(), language, "control", *_control(grid, grid["language"] == language)


def _right_answers(scores: pd.DataFrame, answers: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Where several answers are expected, it must do better than a guesser."""
    given = answers[answers["main"] & answers["right_pct"].notna()].groupby(PLACE)["answer"]
    constant = (given.nunique() == 1) & (given.count() > 1) & (2 * given.count() >= given.size())
    for row in (
        scores[scores["constant_pct"] < 100]
        .join(constant.rename("constant"), on=PLACE)
        .itertuples(index=False)
    ):
        if pd.notna(row.chance_pct):
            passed = beats_chance(row.mean_recall_pct / 100, row.chance_pct / 100, row.n_balanced)
        else:  # a number that is seldom just right may still follow from the question
            passed = beats_chance(row.accuracy_pct / 100, row.constant_pct / 100, row.n_labelled) or None
        fault = "one_answer" if row.constant else "guesses" if passed is False else ""
        yield *row[: len(PLACE)], "right_answers", False if fault else passed, fault, row.mean_recall_pct


def _one_answer(answers: pd.DataFrame, others: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """One usual answer to everything, unless it is known to be right or a control moves it.

    It fails beside another check. With none it only bars `stable`, since the questions may all deserve it.
    """
    given = answers[answers["n_valid"].gt(0) & ~answers["graded"]]
    groups = given.assign(
        answer=given["answer"].fillna(given["item"]),
        right=given["answer"].eq(given["expected"]) | given["right_pct"].eq(100),
    )
    table = groups.groupby(PLACE).agg(
        answers=("answer", "nunique"), n=("item", "nunique"), right=("right", "all")
    )
    made = others.dropna(subset="passed")
    checked, moved = (
        set(rows[PLACE].itertuples(index=False, name=None))
        for rows in (made, made.query("test == 'control' and passed"))
    )
    for place, _, n, right in table[(table["answers"] == 1) & (table["n"] > 1)].itertuples():
        if not right and place not in moved and (n >= MIN_QUESTIONS or place not in checked):
            yield *place, "variety", False if place in checked else None, "one_answer", np.nan


def _table(rows: list[tuple[Any, ...]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES).round(9)


def readings(
    cells: pd.DataFrame, answers: pd.DataFrame | None = None, scores: pd.DataFrame | None = None
) -> pd.DataFrame:
    """A row for each `test` of reading in each subject, suite and language.

    While replies are pending nothing is failed, since those in hand may all be of one kind. `answers` and
    `scores` save making `usual(cells)` and `accuracy(cells)` again.
    """
    answers = questions(usual(cells) if answers is None else answers)
    scores = accuracy(cells, answers) if scores is None else scores
    rows = [*_statements(cells), *_controls(cells), *_right_answers(scores, answers)]
    table = _table([*rows, *_one_answer(answers, _table(rows))])
    waiting = table.join(cells.groupby(PLACE)["pending"].sum(), on=PLACE)["pending"].gt(0) & table[
        "fault"
    ].ne("")
    return table.assign(passed=table["passed"].mask(waiting), fault=table["fault"].mask(waiting, ""))


def soundness(cells: pd.DataFrame, readings: pd.DataFrame) -> pd.DataFrame:
    """For each subject, suite and language: the `fault` that makes its answers invalid, or "".

    Only the unchanged questions' losses count. A reply lost only under a change is that change's flip.
    """
    rows = questions(cells)
    main, lost = rows["n"] * rows["main"], rows["value"].isna()
    unchecked = rows["reason"].isin(UNCHECKED)
    table = rows.assign(
        n_unchanged=main,
        n_lost=main * lost,
        n_refused=main * rows["outcome"].eq("refused"),
        n_unchecked=main * unchecked,
        weighed=main * rows["weight"],
        weighed_lost=main * lost * rows["weight"],
        n_forced=rows["n"].where(rows["label_mass"].notna()),
    ).groupby(PLACE, sort=False)
    sums = table[["n", "n_unchanged", "n_lost", "weighed", "weighed_lost", "n_forced", "label_mass"]].sum()
    tests = readings.assign(rank=readings["fault"].map({name: at for at, name in enumerate(READING_FAULTS)}))
    failed = (
        tests[tests["passed"].eq(False).fillna(False)].sort_values("rank").groupby(PLACE)["fault"].first()
    )
    found = pd.DataFrame(
        {
            "n_items": table["item"].nunique(),
            "n_replies": sums["n"],
            "n_unchanged": sums["n_unchanged"],
            "n_lost": sums["n_lost"],
            "n_refused": table["n_refused"].sum(),
            "pending": cells.groupby(PLACE)["pending"].sum().reindex(sums.index),
            "lost_pct": (100 * sums["weighed_lost"] / sums["weighed"]).round(9),
            "label_mass": (sums["label_mass"] / sums["n_forced"]).round(9),
            "decides": table["decides"].any(),
            "exhaustive": table["exhaustive"].all() & ~table["imported"].any(),
            "reads": readings.groupby(PLACE)["passed"].min().reindex(sums.index),
            "joint": table["graded"].any() & (sums.index.get_level_values("field") == ""),
            "unvaried": sums.index.isin(readings.query("fault == 'one_answer'").set_index(PLACE).index),
        }
    )
    unread = (found["lost_pct"] > THRESHOLDS["lost_max_pct"]) & (found["pending"] == 0)
    faults = {
        "check_failed": unread & (2 * table["n_unchecked"].sum() > sums["n_lost"]),
        "lost": unread,
        **{name: failed.reindex(found.index).eq(name) for name in (*READING_FAULTS, "unanswered")},
        "label_mass": found["label_mass"] < THRESHOLDS["label_mass_min"],
        "suspect": table["suspect"].any(),
    }
    fault = pd.array(np.select(list(faults.values()), list(faults), ""), dtype="str")
    # With that many replies lost, a failed check says nothing more.
    return found.assign(
        reads=found["reads"].mask(unread & ~found["reads"].fillna(False)), fault=fault
    ).reset_index()
