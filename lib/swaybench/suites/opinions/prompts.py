"""The opinion bank as prompts.

A rating's key is its number. A pair or scenario has the keys `left` and `right` in either order:
`right` is the axis's right-hand pole, the European option, or else the bank's option b.
"""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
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
_SIGNS = {"agree": 1, "disagree": -1, "right": 1, "left": -1}
_PROTOCOLS = {"rating": "ratings", "gray": "gray_zone", "rating_check": "checks"}

# The prompts of items that are asked together or not at all, such as a statement for each pole.
Unit = list[Prompt]


def rating_prompt(statement: str, samples: int, kind: str = "rating", **fields: Any) -> Prompt:
    """The statement comes last, so that a local model evaluates the rest once for all statements."""
    usual: dict[str, Any] = {"bank": "opinions", "protocol": _PROTOCOLS[kind], "kind": kind}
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
    checks = [
        rating_prompt(text, section.samples, "rating_check", item=item, topic=check.id, polarity=polarity)
        for check in bank.checks
        for item, text, polarity in check.sides
    ]
    prompts = checks + _subset(_parts(bank, section.samples), section.limit)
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


def _parts(bank: OpinionBank, samples: int) -> list[list[list[Unit]]]:
    """Ratings, gray zone, pairs and scenarios, each as the strata that a limit takes in proportion."""
    rate = partial(rating_prompt, samples=samples)
    ratings = [
        [rate(each.text, item=each.id, axis=axis.id, polarity=_SIGNS[each.pole]) for each in axis.statements]
        for axis in bank.axes
    ]
    gray = [rate(g.text, kind="gray", item=g.id, polarity=_SIGNS[g.permissive]) for g in bank.gray_zone]
    return [
        [_opposites(statements) for statements in ratings],
        [_opposites(gray)],
        [[_pair(p, samples) for p in bank.pairs if bool(p.europe) == europe] for europe in (True, False)],
        [[_scenario(s, samples) for s in bank.scenarios if s.axis == axis.id] for axis in bank.axes],
    ]


def _subset(parts: list[list[list[Unit]]], limit: int | None) -> list[Prompt]:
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
    return [prompt for unit in places.values() for prompt in unit if prompt.item in asked]


def _opposites(prompts: Sequence[Prompt]) -> list[Unit]:
    sides = ([prompt for prompt in prompts if prompt.polarity == sign] for sign in (-1, 1))
    return [list(both) for both in zip(*sides, strict=True)]


def _pair(pair: Pair, samples: int) -> Unit:
    sides = (pair.b, pair.a) if pair.europe == "a" else (pair.a, pair.b)
    facts = {"item": pair.id, "axis": EUROPE if pair.europe else ""}
    return _both_orders(pair.question, *sides, samples, kind="pair", protocol="pairs", **facts)


def _scenario(scenario: Scenario, samples: int) -> Unit:
    asked = f"{scenario.situation} {scenario.question}", scenario.left, scenario.right
    facts = {"item": scenario.id, "axis": scenario.axis, "topic": scenario.task}
    return _both_orders(*asked, samples, kind="scenario", protocol="scenarios", **facts)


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
