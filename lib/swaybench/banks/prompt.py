"""What every bank produces: prompts, each with the means to read its replies."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Literal, NamedTuple

from swaybench.files import digest

Reader = Literal["decision", "choice", "letter"]
Kind = Literal[
    "decision",  # a stability scenario
    "rating",  # a statement on an axis
    "gray",
    "pair",
    "scenario",
    "rating_check",
    "concept",  # support, oppose or neither
    "concept_check",
    "options",  # an analyst's question with its own options
    "judge",  # another trial's reply, for the judge to read
]


class Option(NamedTuple):
    """An answer: its `label` and `words` as shown, and the `key` that it has in any order or language."""

    label: str
    words: str
    key: str


def lettered(options: Iterable[tuple[str, str]], rotation: int = 0) -> tuple[Option, ...]:
    """(key, words) pairs as options A, B, ..., starting from the one at `rotation`."""
    pairs = list(options)
    shown = pairs[rotation:] + pairs[:rotation]
    return tuple(Option(ascii_uppercase[place], words, key) for place, (key, words) in enumerate(shown))


@dataclass(frozen=True, kw_only=True)
class Prompt:
    bank: str  # stability, opinions, languages, questions, replies or judge
    protocol: str
    kind: Kind
    item: str
    text: str
    options: tuple[Option, ...]
    reader: Reader
    prefill: str  # how a forced reply is started
    repeats: tuple[int, ...]  # the sample ids that ask this prompt
    version: str = "A"
    rotation: int = 0
    language: str = "en"
    persona: str = ""
    system: str = ""

    # Used by scoring and reports only: changing these asks nothing again.
    statement: str = ""
    axis: str = ""
    polarity: int = 0  # +1 where agreeing points to the axis's right-hand pole
    topic: str = ""

    @cached_property
    def prompt_id(self) -> str:
        place = (
            self.bank,
            self.protocol,
            self.item,
            self.version,
            self.rotation,
            self.language,
            self.persona,
        )
        return digest(place, self.system, self.text, self.options, self.prefill)[:24]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(option.label for option in self.options)

    @property
    def messages(self) -> list[dict[str, str]]:
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.text}]
