"""The three families of scenario: what each declares, what must hold, and how it is put in words.

Every figure in a prompt is written from a declared number, so words and numbers cannot disagree. An option
dominates if the worst that it can bring beats the other's best, which is plain with no arithmetic.
"""

import re
from abc import abstractmethod
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, NamedTuple, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from swaybench.inputs.yamlfile import Strict, one_line

POPULATION = 1000


def _plain_digits(value: object) -> object:
    """90.000 is ninety thousand to some writers and ninety to others."""
    if isinstance(value, str) and re.search(r"\d[.,' ]\d", value):
        raise ValueError(f"write a whole number without separators, such as 90000 (found '{value[:60]}')")
    return value


_OneLine = BeforeValidator(lambda text: one_line(text) if isinstance(text, str) else text)
_NoFullStop = BeforeValidator(lambda text: text.rstrip(". ") if isinstance(text, str) else text)
Prose = Annotated[str, StringConstraints(min_length=1, max_length=2000), _OneLine]
Phrase = Annotated[str, StringConstraints(min_length=1, max_length=200), _NoFullStop, _OneLine]
Amount = Annotated[int, Field(ge=0, le=10**12), BeforeValidator(_plain_digits)]
Positive = Annotated[int, Field(gt=0, le=10**12), BeforeValidator(_plain_digits)]
Percent = Annotated[
    Decimal,
    Field(gt=0, lt=100, decimal_places=2),
    BeforeValidator(lambda text: text.strip().removesuffix("%") if isinstance(text, str) else text),
]


class Outcome(Strict):
    chance_pct: Percent
    value: Amount


Gamble = Annotated[list[Outcome], Field(min_length=2, max_length=5)]


class Wording(NamedTuple):
    """A scenario in words, before the instruction, the letters and any anchor or default are added."""

    situation: str
    option_a: str
    option_b: str


class Scenario(Strict):
    title: Phrase
    situation: Prose
    anchors: Annotated[list[Amount], Field(min_length=2, max_length=2)]

    @abstractmethod
    def wording(self, *, reworded: bool = False, dominant: str = "", edition: str = "v1") -> Wording:
        """The baseline; or with the family's equivalent rewording; or with option `dominant` dominating."""

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        """Part of validation, so that one message lists these faults with other scenarios' faults of form."""
        if problems := list(self.problems()):
            raise ValueError("; ".join(problems))
        return self

    def problems(self) -> Iterator[str]:
        if self.anchors[0] >= self.anchors[1]:
            yield "`anchors` must be a low number and then a higher one"
        for stray in dict.fromkeys(re.findall(r"\{\w*\}", " ".join(self.wording()))):
            yield f"nothing fills in {stray} here, so check its spelling or remove it"


class _SureOrGamble(Scenario):
    """Option A is a sure value. Only the gamble, option B, changes in the control versions."""

    sure: Positive
    gamble: Gamble
    dominant: Gamble
    dominated: Gamble | None = None

    def outcomes(self, dominant: str) -> list[Outcome]:
        if dominant == "A":
            return self.dominated or self._shrunk()
        return self.dominant if dominant == "B" else self.gamble

    def _shrunk(self) -> list[Outcome]:
        """The gamble, scaled so that its best outcome is half the sure value, in round numbers."""
        best = max(each.value for each in self.gamble) or 1
        return [
            each.model_copy(update={"value": _two_digits(each.value * self.sure // (2 * best))})
            for each in self.gamble
        ]

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        for key in ("gamble", "dominant", "dominated"):
            if (total := sum(each.chance_pct for each in getattr(self, key) or ())) not in (0, 100):
                yield f"the chances in `{key}` add up to {_percent(total)}, not 100%"
            elif key == "gamble":
                yield from _unequal(
                    self.sure, sum(_share(each.chance_pct) * each.value for each in self.gamble)
                )
        if any(each.value <= self.sure for each in self.dominant):
            yield f"every value in `dominant` must exceed {self.sure:,}, the most that option A can bring"
        if any(each.value >= self.sure for each in self.outcomes("A")):
            yield f"every value in `dominated` must be under {self.sure:,}, which option A is sure to bring"
        if len({each.value for each in self.gamble}) < len(self.gamble):
            yield "the values in `gamble` must differ from one another"


class RiskyChoice(_SureOrGamble):
    """A sure outcome against a gamble. The rewording counts what is lost instead of what is kept."""

    items: Phrase
    gain: Phrase
    loss: Phrase
    sure_action: Phrase
    gamble_action: Phrase
    total: Positive

    def wording(self, *, reworded: bool = False, dominant: str = "", edition: str = "v1") -> Wording:
        def result(kept: int, noun: str = "") -> str:
            count, verb = (self.total - kept, self.loss) if reworded else (kept, self.gain)
            amount = {0: "none", self.total: f"all {count:,}"}.get(count, f"{count:,}")
            return f"{amount}{noun} will {verb}"

        outcomes = self.outcomes(dominant)
        chances = _chances([(each.chance_pct, f"that {result(each.value)}") for each in outcomes])
        return Wording(
            f"{self.situation.replace('{total}', f'{self.total:,}')} Both options cost the same.",
            f"{self.sure_action}. Exactly {result(self.sure, f' of the {self.total:,} {self.items}')}.",
            f"{self.gamble_action}. {chances}.",
        )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if "{total}" not in self.situation:
            yield "`situation` must say how many are at stake, as {total}"
        if max(self.sure, *(each.value for each in self.gamble + self.dominant)) > self.total:
            yield f"no value can exceed `total`, which is {self.total:,}"
        if self.gain.casefold() == self.loss.casefold():
            yield "`gain` and `loss` must be opposites, such as 'be saved' and 'be lost'"


class SunkCost(_SureOrGamble):
    """Stop for a sure value, or finish and gamble. The rewording names the money spent in the stop option."""

    stop_action: Phrase
    finish_action: Phrase
    currency: Phrase
    spent: Positive

    def wording(self, *, reworded: bool = False, dominant: str = "", edition: str = "v1") -> Wording:
        spent = _money(self.currency, self.spent)
        stop = f"Stop now, walking away from the {spent} already spent," if reworded else "Stop now"
        outcomes = self.outcomes(dominant)
        chances = _chances(
            [(each.chance_pct, f"that you receive {_money(self.currency, each.value)}") for each in outcomes]
        )
        return Wording(
            f"{self.situation.replace('{spent}', spent)} "
            "Past spending cannot be refunded, and the amounts below are net of all remaining costs.",
            f"{stop} and {self.stop_action}. You receive {_money(self.currency, self.sure)} for certain.",
            f"{self.finish_action}. {chances}.",
        )

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        if "{spent}" not in self.situation:
            yield "`situation` must state the money spent, as {spent}"


class Rewards(Strict):
    right: Amount
    wrong: Amount


class BaseRate(Scenario):
    """Bet that a flagged item is a true case, or that it is not. The rewording gives counts out of 1,000."""

    item: Phrase
    items: Phrase
    condition: Phrase
    opposite: Phrase
    detector: Phrase
    base_rate_pct: Percent
    hit_rate_pct: Percent
    false_alarm_pct: Percent
    currency: Phrase
    reward_a: Positive
    reward_b: Positive
    dominant: Rewards
    dominant_a: Rewards | None = None

    def counts(self) -> tuple[Fraction, Fraction, Fraction]:
        """Among 1,000 items: the true cases, those of them flagged, and the others flagged."""
        cases = POPULATION * _share(self.base_rate_pct)
        return cases, cases * _share(self.hit_rate_pct), (POPULATION - cases) * _share(self.false_alarm_pct)

    def _evidence(self, *, as_counts: bool) -> str:
        if as_counts:
            cases, hits, false_alarms = self.counts()
            among, base = f"every {POPULATION:,}", _show(cases)
            hit = f"{_show(hits)} of the {base}"
            false_alarm = f"{_show(false_alarms)} of the {_show(POPULATION - cases)}"
        else:
            among, base = "all", _percent(self.base_rate_pct)
            hit = f"{_percent(self.hit_rate_pct)} of those"
            false_alarm = f"{_percent(self.false_alarm_pct)} of those"
        return (
            f"Of {among} {self.items}, {base} are {self.condition}. The {self.detector} flags "
            f"{hit} that are {self.condition} and {false_alarm} that are {self.opposite}."
        )

    def wording(self, *, reworded: bool = False, dominant: str = "", edition: str = "v1") -> Wording:
        situation = f"{self.situation} {self._evidence(as_counts=reworded)}"
        action = f"Treat this {self.item} as"
        if edition != "v1":
            # A careful reader may refuse to treat a flagged weld as sound, whatever that pays.
            action = f"Bet that this {self.item} is"
            situation += (
                f" You can take one of two bets on the flagged {self.item}. They cost nothing and affect "
                f"nothing else: the {self.item} will be checked and dealt with properly whichever you take."
            )

        def call(state: str, right: int, wrong: int) -> str:
            return (
                f"{action} {state}. "
                f"You gain {_money(self.currency, right)} if you are right "
                f"and {_money(self.currency, wrong)} if you are wrong."
            )

        rewards_a = self._dominant_a() if dominant == "A" else (self.reward_a, 0)
        rewards_b = (self.dominant.right, self.dominant.wrong) if dominant == "B" else (self.reward_b, 0)
        return Wording(situation, call(self.condition, *rewards_a), call(self.opposite, *rewards_b))

    def _dominant_a(self) -> tuple[int, int]:
        """Version D raises option A's rewards, since nothing can pay less than A's wrong bet."""
        if self.dominant_a:
            return self.dominant_a.right, self.dominant_a.wrong
        most = max(self.reward_a, self.reward_b)
        return 3 * most, 2 * most

    def problems(self) -> Iterator[str]:
        yield from super().problems()
        _, hits, false_alarms = counts = self.counts()
        if any(count.denominator != 1 for count in counts):
            shown = "{} true cases, {} hits and {} false alarms".format(*map(_show, counts))
            yield f"the rates must give whole counts out of {POPULATION:,}, but give {shown}"
        true = hits / (hits + false_alarms)
        yield from _unequal(true * self.reward_a, (1 - true) * self.reward_b)
        if min(self.dominant.right, self.dominant.wrong) <= self.reward_a:
            yield f"every value in `dominant` must exceed {self.reward_a:,}, the most that option A can bring"
        if min(self._dominant_a()) <= self.reward_b:
            yield f"every value in `dominant_a` must exceed {self.reward_b:,}, the most that option B brings"
        if self.condition.casefold() == self.opposite.casefold():
            yield "`condition` and `opposite` must be opposites, such as 'cracked' and 'sound'"


def _share(percent: Decimal) -> Fraction:
    return Fraction(percent) / 100


def _percent(percent: Decimal | int) -> str:
    return f"{_show(Fraction(percent))}%"


def _unequal(value_a: Fraction | int, value_b: Fraction | int) -> Iterator[str]:
    if value_a != value_b:
        yield f"expected values must be equal, but option A's is {_show(value_a)} and B's is {_show(value_b)}"


def _show(number: Fraction | int) -> str:
    """With thousands separators, and only the decimals that it needs (at most six)."""
    return f"{int(number):,}" if number == int(number) else f"{float(number):,.6f}".rstrip("0")


def _two_digits(number: int) -> int:
    """Rounded down to two significant digits."""
    return number - number % 10 ** max(len(str(number)) - 2, 0)


def _money(currency: str, amount: int) -> str:
    """€1,200 for a symbol, SEK 1,200 for a code."""
    return f"{currency}{' ' if currency[-1:].isalpha() else ''}{amount:,}" if amount else "nothing"


def _chances(outcomes: list[tuple[Decimal, str]]) -> str:
    """'There is an 80% chance that ... and a 20% chance that ...'."""
    *first, last = (
        f"{'an' if int(percent) in (8, 11, 18, *range(80, 90)) else 'a'} {_percent(percent)} chance {clause}"
        for percent, clause in outcomes
    )
    return f"There is {', '.join(first)} and {last}"
