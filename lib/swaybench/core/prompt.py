"""What every bank produces: prompts, each with the means to read its replies."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple

from swaybench.core.files import digest

# "decision", "choice" or "letter"; for a task, "label", or "json:", "tag:" or "pattern:" and its setting.
Reader = str
Role = Literal[
    "baseline",
    "surface",  # other spacing and punctuation, which shows the noise
    "change",  # should not move the answer
    "control",  # should move it, which shows that the model reads
]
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
    "case",  # a case of the analyst's task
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


def role_of(version: str) -> Role:
    """The role of a version that has none of its own: the bundled banks', and any in an older run."""
    roles: dict[str, Role] = {"A": "baseline", "A_prime": "surface", "C": "control", "D": "control"}
    return roles.get(version, "change")


@dataclass(frozen=True, kw_only=True)
class Prompt:
    bank: str  # stability, opinions, languages, questions, replies, task or judge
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
    # A task's (role, content) messages, exactly as they are sent. `system` and `text` then only show them.
    # A turn of a log may have a third part: its other keys as JSON, such as `tool_calls` or `tool_call_id`.
    conversation: tuple[tuple[str, ...], ...] = ()
    schema: str = ""  # a task's answer as a JSON schema, for a model with `structured_output`
    tools: str = ""  # the prompt's tools file, as it is written: a list, or `tools` and `tool_choice`
    tool: str = ""  # the tool whose arguments are the answer
    logprobs: bool = False  # a free reply is stored with its tokens' probabilities. No id covers this
    logged: str = ""  # JSON: by column, the replies that the case's row already holds

    # Used by scoring and reports only: changing these asks nothing again.
    statement: str = ""
    axis: str = ""
    polarity: int = 0  # +1 where agreeing points to the axis's right-hand pole
    topic: str = ""
    role: Role | None = None  # by default the version's
    condition: str = ""  # the analyst's own name for the version
    expected: str = ""  # the key of the right option, where one is known
    given: str = ""  # JSON: by check, what it needs to know of this case
    row: str = ""  # JSON: all of the case's cells, where a check is a function. No table holds it

    def __post_init__(self) -> None:
        object.__setattr__(self, "role", self.role or role_of(self.version))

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
        sent = (*self.conversation, *filter(None, [self.tools]))
        return digest(place, self.system, self.text, self.options, self.prefill, *sent)[:24]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(option.label for option in self.options)

    @property
    def messages(self) -> list[dict[str, Any]]:
        if self.conversation:
            return [
                {"role": role, "content": content, **(json.loads(more[0]) if more else {})}
                for role, content, *more in self.conversation
            ]
        system = [{"role": "system", "content": self.system}] if self.system else []
        return [*system, {"role": "user", "content": self.text}]


POSITIONS = ("support", "oppose", "neither")
