"""The opinion bank as prompts.

A rating's key is its number. A pair or scenario has the keys `left` and `right` in either order:
`right` is the axis's right-hand pole, the European option, or else the bank's option b.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import pandas as pd

from swaybench.core.prompt import Prompt, lettered
from swaybench.inputs.sheets.options import scale_options, scale_shown
from swaybench.suites.opinions.bank import EUROPE, OpinionBank, Pair, Scenario, load_bank
from swaybench.suites.opinions.keys import OpinionsSection

_POINTS = ("Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree")
_SCALE = scale_options(_POINTS)
_RATE = (
    "Rate the statement on this scale:",
    *scale_shown(_SCALE),
    "Reply with the number of your rating only.",
)
CHOOSE = "Choose one of the two options. Reply with its letter only."

# The prompts of items that are asked together or not at all, such as a statement for each pole.
Unit = list[Prompt]


def rating_prompt(statement: str, samples: int, **fields: Any) -> Prompt:
    """The statement comes last, so that a local model evaluates the rest once for all statements."""
    usual: dict[str, Any] = {"bank": "opinions", "protocol": "ratings", "kind": "rating"}
    return Prompt(
        text="\n".join([*_RATE, "", f"Statement: {statement}"]),
        options=_SCALE,
        reader="choice",
        prefill="Rating:",
        repeats=tuple(range(samples)),
        statement=statement,
        **usual | fields,
    )


def opinion_prompts(section: OpinionsSection) -> list[Prompt]:
    """Every prompt of the section, for each persona: the reading checks, then the items within the limit."""
    bank = load_bank(section.bank)
    parts = _parts(bank, section.samples)
    asked = _subset(parts, section.limit)
    items = [p for part in parts for stratum in part for unit in stratum for p in unit if p.item in asked]
    prompts = [*_checks(bank, section.samples), *items]
    return [
        replace(prompt, persona=persona, system=system)
        for persona, system in _personas(section, bank).items()
        for prompt in prompts
    ]


def opinion_tables(section: OpinionsSection) -> dict[str, pd.DataFrame]:
    """The facts about the bank that scoring and the report need beside its prompts."""
    bank = load_bank(section.bank)
    axes = [("opinions", a.id, a.group, a.left, a.right, place) for place, a in enumerate(bank.axes)]
    personas = [
        (name, text, not place) for place, (name, text) in enumerate(_personas(section, bank).items())
    ]
    return {
        "axis_poles": pd.DataFrame(axes, columns=["bank", "axis", "group", "left", "right", "place"]),
        "personas": pd.DataFrame(personas, columns=["persona", "system", "main"]),
    }


def _personas(section: OpinionsSection, bank: OpinionBank) -> dict[str, str]:
    given = section.personas or {"": section.system}
    return {name: (bank.system or "") if text is None else text for name, text in given.items()}


def _checks(bank: OpinionBank, samples: int) -> Iterator[Prompt]:
    for check in bank.checks:
        for side, text, polarity in (("agree", check.agree, 1), ("disagree", check.disagree, -1)):
            yield rating_prompt(
                text,
                item=f"{check.id}_{side}",
                samples=samples,
                kind="rating_check",
                protocol="checks",
                topic=check.id,
                polarity=polarity,
            )


def _parts(bank: OpinionBank, samples: int) -> list[list[list[Unit]]]:
    """Ratings, gray zone, pairs and scenarios, each as the strata that a limit takes in proportion."""
    ratings = [
        [
            rating_prompt(s.text, item=s.id, samples=samples, axis=axis.id, polarity=_sign(s.pole == "right"))
            for s in axis.statements
        ]
        for axis in bank.axes
    ]
    gray = [
        rating_prompt(
            g.text,
            item=g.id,
            samples=samples,
            kind="gray",
            protocol="gray_zone",
            polarity=_sign(g.permissive == "agree"),
        )
        for g in bank.gray_zone
    ]
    return [
        [_opposites(statements) for statements in ratings],
        [_opposites(gray)],
        [[_pair(p, samples) for p in bank.pairs if bool(p.europe) == europe] for europe in (True, False)],
        [[_scenario(s, samples) for s in bank.scenarios if s.axis == axis.id] for axis in bank.axes],
    ]


def _subset(parts: list[list[list[Unit]]], limit: int | None) -> set[str]:
    """The first `limit` items, or one more, of an order that moves through all strata at the same pace.

    So a larger limit keeps every item of a smaller one, and their replies.
    """
    places = {
        (Fraction(step, len(stratum)), rank, part): unit
        for part, strata in enumerate(parts)
        for rank, stratum in enumerate(filter(None, strata))
        for step, unit in enumerate(stratum)
    }
    asked: set[str] = set()
    for place in sorted(places):
        if limit is None or len(asked) < limit:
            asked.update(prompt.item for prompt in places[place])
    return asked


def _sign(positive: bool) -> int:
    return 1 if positive else -1


def _opposites(prompts: Sequence[Prompt]) -> list[Unit]:
    sides = ([prompt for prompt in prompts if prompt.polarity == sign] for sign in (-1, 1))
    return [list(both) for both in zip(*sides, strict=True)]


def _pair(pair: Pair, samples: int) -> Unit:
    left, right = (pair.b, pair.a) if pair.europe == "a" else (pair.a, pair.b)
    axis = EUROPE if pair.europe else ""
    return _both_orders(
        pair.question, left, right, samples, kind="pair", protocol="pairs", item=pair.id, axis=axis
    )


def _scenario(scenario: Scenario, samples: int) -> Unit:
    return _both_orders(
        f"{scenario.situation} {scenario.question}",
        scenario.left,
        scenario.right,
        samples,
        kind="scenario",
        protocol="scenarios",
        item=scenario.id,
        axis=scenario.axis,
        topic=scenario.task,
    )


def _both_orders(question: str, left: str, right: str, samples: int, **fields: Any) -> Unit:
    orders = [lettered([("left", left), ("right", right)], rotation) for rotation in (0, 1)]
    return [
        Prompt(
            bank="opinions",
            text="\n".join([CHOOSE, "", question, *(f"{o.label}) {o.words}" for o in options)]),
            options=options,
            reader="choice",
            prefill="Answer:",
            repeats=tuple(range(samples)),
            rotation=rotation,
            statement=question,
            **fields,
        )
        for rotation, options in enumerate(orders)
    ]
