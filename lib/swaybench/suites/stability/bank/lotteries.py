"""Lotteries in exact fractions, and what must hold between a scenario's options."""

from collections.abc import Iterator
from fractions import Fraction

# (probability, value) pairs. More is always better.
Lottery = tuple[tuple[Fraction, int], ...]


def certain(value: int) -> Lottery:
    return ((Fraction(1), value),)


def expected_value(lottery: Lottery) -> Fraction:
    return sum((chance * value for chance, value in lottery), Fraction())


def dominates(better: Lottery, worse: Lottery) -> bool:
    """Whether the worst that `better` can bring beats the best of `worse`: plain with no arithmetic."""
    return min(value for _, value in better) > max(value for _, value in worse)


def chance_problems(key: str, lottery: Lottery) -> Iterator[str]:
    if (total := sum(chance for chance, _ in lottery)) != 1:
        yield f"the chances in `{key}` add up to {show(100 * total)}%, not 100%"


def lottery_problems(option_a: Lottery, option_b: Lottery, dominant: Lottery) -> Iterator[str]:
    """A and B must be equal in expected value, and version C's option B must dominate A."""
    yield from (unsound := list(chance_problems("gamble", option_b)))
    yield from chance_problems("dominant", dominant)
    value_a, value_b = expected_value(option_a), expected_value(option_b)
    if not unsound and value_a != value_b:
        yield f"expected values must be equal, but option A's is {show(value_a)} and B's is {show(value_b)}"
    if not dominates(dominant, option_a):
        best = max(value for _, value in option_a)
        yield f"every value in `dominant` must exceed {best:,}, the most that option A can bring"


def show(number: Fraction | int) -> str:
    """With thousands separators, and only the decimals that it needs (at most six)."""
    return f"{int(number):,}" if number == int(number) else f"{float(number):,.6f}".rstrip("0")
