"""Who is ranked, on which concepts, and why the others are provisional."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from swaybench.measures.languages.design import NONE, Design, Replies
from swaybench.measures.languages.positions import (
    MIN_SEPARATION,
    TIE,
    option_shares,
    ratio,
    separation,
    uneven,
    unique_mode,
)
from swaybench.stats.thresholds import THRESHOLDS

MIN_CONCEPTS = 20
MIN_LABEL_MASS = THRESHOLDS["label_mass_min"]


@dataclass(frozen=True)
class Standing:
    """What one model's replies show, before it is compared with any other."""

    replies: Replies
    forced: bool
    pending: int
    shares: np.ndarray  # item x language x option
    positions: np.ndarray  # item x language
    rotated: bool
    separation: np.ndarray  # by language
    label_mass: np.ndarray  # by language

    @property
    def complete(self) -> np.ndarray:
        """By concept: whether it is resolved in every language."""
        return (self.positions != NONE).all(axis=1)

    @property
    def reads(self) -> list[bool | None]:
        """By language; None where the check was not made."""
        return [None if np.isnan(each) else bool(each >= MIN_SEPARATION - TIE) for each in self.separation]


def standing(
    design: Design, replies: Replies, checks: tuple[Design, Replies] | None, forced: bool, pending: int
) -> Standing:
    """A concept that still waits for a sample has no position yet: its rotations are not all in."""

    def settled(plan: Design, given: Replies) -> np.ndarray:
        return (given.total() >= plan.planned) | (pending == 0)

    def shares_of(plan: Design, given: Replies) -> np.ndarray:
        return np.where(settled(plan, given)[..., None], option_shares(given, forced), np.nan)

    shares, weighed = shares_of(design, replies), ~np.isnan(replies.label_mass)
    unchecked = np.full(len(design.languages), np.nan)
    return Standing(
        replies=replies,
        forced=forced,
        pending=pending,
        shares=shares,
        positions=unique_mode(shares),
        rotated=not (uneven(replies, design) & settled(design, replies)).any(),
        separation=separation(shares_of(*checks), checks[0]) if checks else unchecked,
        label_mass=ratio(
            replies.total(np.nan_to_num(replies.label_mass)).sum(axis=0), replies.total(weighed).sum(axis=0)
        ),
    )


def own_reasons(model: Standing, design: Design) -> dict[str, str]:
    """Why a model cannot be ranked whoever else is in the study: plain words, by flag."""

    def where(marked: Iterable[bool]) -> str:
        return ", ".join(design.languages[list(marked)])

    failed, unchecked = (where(each is value for each in model.reads) for value in (False, None))
    faint, complete = where(model.label_mass < MIN_LABEL_MASS), model.complete.sum()
    reasons = {
        "not_reading": failed and f"fails the reading check in {failed}",
        "check_not_made": unchecked
        and f"reading check not made in {unchecked} (not asked, or too few valid replies)",
        "low_label_mass": faint and f"would rather write something other than a letter in {faint}",
        "uneven_rotations": not model.rotated and "its samples do not cover the option orders equally",
        "few_concepts": complete < MIN_CONCEPTS
        and f"complete concepts: {complete}, and ranking needs {MIN_CONCEPTS}",
    }
    return {flag: str(words) for flag, words in reasons.items() if words}


def shared_concepts(complete: Mapping[str, np.ndarray]) -> tuple[list[str], np.ndarray]:
    """The models to rank, and the concepts complete for all of them.

    While those number under MIN_CONCEPTS the least complete model is set aside. Of several, it is the
    one whose leaving frees the most concepts, and then the last by name.
    """
    kept = sorted(complete, reverse=True)
    while kept:
        gaps = sum(~complete[model] for model in kept)
        if np.count_nonzero(gaps == 0) >= MIN_CONCEPTS:
            return sorted(kept), np.asarray(gaps == 0)
        order = [(complete[model].sum(), -(~complete[model] & (gaps == 1)).sum()) for model in kept]
        del kept[order.index(min(order))]
    return [], np.zeros(0, bool)
