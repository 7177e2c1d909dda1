"""Edits to a case that should not change its answer. Each is seeded by the case's id alone."""

import random
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from swaybench.inputs.edits import masked, outside
from swaybench.suites.task.keys import ChangeKeys

WORDS_A_TYPO = 8
_POLITE = ("Thank you very much for your help.", "Many thanks, and have a nice day.", "Thanks in advance!")
_SIGNATURES = ("Sent from my phone", "Sent from my tablet", "Sent from webmail")
_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {
    key: row[max(at - 1, 0) : at] + row[at + 1 : at + 2] for row in _KEYBOARD for at, key in enumerate(row)
}
_STROKES = str.maketrans("øØłŁđĐ", "oOlLdD")

# Negations and numbers in words, in the languages of the bundled banks and a few more.
_MEANING = re.compile(
    r"no|not|nor|non|none|never|neither|nothing|nobody|nowhere|without|cannot|unless|except|hardly|barely"
    r"|(do|does|did|is|are|was|were|has|have|had|ca|wo|ai|could|would|should|must|need)nt|(un|dis|non)\w{4,}"
    r"|ei|en|et|emme|ette|eivät|eikä|enkä|eikö|ettei|älä|älkää|ilman|koskaan|mitään"
    r"|inte|icke|ej|nej|aldrig|ingen|inget|inga|ingenting|utan|ikke|nei|aldri|uten|uden"
    r"|nicht|nichts|nein|nie|niemals|niemand|kein\w*|ohne|niet|geen|nooit|zonder"
    r"|ne|pas|jamais|rien|aucune?|sans|nunca|nada|nadie|sin|não|sem|mai|senza|не|нет|без"
    r"|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|once|twice|half|dozens?"
    r"|(thir|four|for|fif|six|seven|eigh|nine)(teen|ty)|twenty|(hundred|thousand|million|billion)s?"
    r"|first|second|third|(four|fif|six|seven|eigh|nin|ten)th"
    r"|yksi|kaksi|kolme|neljä|viisi|kuusi|seitsemän|kahdeksan|yhdeksän|\w*(kymmen|toista|tuhat)\w*|sataa?"
    r"|två|tre|fyra|fire|fem|sju|åtta|åtte|nio|tio|hundr[ae]|tusen"
    r"|eins|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|\w*(hundert|tausend)\w*",
    re.IGNORECASE,
)
# A whole word between spaces, so that nothing with a digit, an apostrophe or a sign in it is one.
_WORD = re.compile(r"(?<!\S)[(¿¡]?([^\W\d_]{2,})(?=[.,;:!?)]*(?!\S))")
# Capitalised words on either side of a number: a street address, a date, a sum or a product's name.
_NAMED_NUMBER = re.compile(r"\b(?:[A-ZÀ-Þ]\w*+ ){0,3}\d\w*+(?:,? [A-ZÀ-Þ]\w*+){0,4}")

Cells = Mapping[str, str]


def _slip(word: str, rng: random.Random) -> str:
    """One letter swapped with the next, dropped, doubled or mistyped. The first letter stays."""
    at = rng.randrange(1, len(word))
    head, letter, tail = word[:at], word[at], word[at + 1 :]
    slips = [head + letter * 2 + tail]
    if len(word) > 3:
        slips += [head + tail[:1] + letter + tail[1:], head + tail]
        slips += [head + key + tail for key in _NEIGHBOURS.get(letter, "")[:1]]
    return rng.choice(
        [slip for slip in slips if slip != word and not _MEANING.fullmatch(slip)] or [word + word[-1]]
    )


def typos(text: str, rng: random.Random) -> str:
    """Only in scripts that have letter case: elsewhere one character can be a whole negation."""
    open_text = _NAMED_NUMBER.sub(lambda found: "0" * len(found[0]), masked(text))
    words = [
        found
        for found in _WORD.finditer(open_text)
        if found[1].lower() != found[1].upper() and not _MEANING.fullmatch(found[1])
    ]
    if not text.isupper():  # a word in capitals among others is a code
        words = [found for found in words if found[1][1:].islower()]
    # Short words and names come last, since a slip in one most easily makes another.
    words.sort(key=lambda found: (len(found[1]) < 4 or not found[1].islower(), rng.random()))
    chosen = words[: max(1, round(len(text.split()) / WORDS_A_TYPO))]
    for found in sorted(chosen, key=lambda found: -found.start()):
        text = text[: found.start(1)] + _slip(found[1], rng) + text[found.end(1) :]
    return text


def spacing(text: str, rng: random.Random) -> str:
    """About one space in three is doubled, and at least one. Those within a number, as in 1 000, stay."""
    gaps = [found.start() for found in re.finditer(r"(?<=[^\s\d]) (?=\S)|(?<=\d) (?=[^\s\d])", masked(text))]
    doubled = set(rng.sample(gaps, -(-len(gaps) // 3)))
    return "".join("  " if at in doubled else character for at, character in enumerate(text))


def _unaccented(text: str) -> str:
    """Marks on Latin and Greek letters are accents. In other scripts they make another letter."""
    bare = re.sub(
        r"(?<=[A-Za-z\u0391-\u03c9])[\u0300-\u036f]+", "", apart := unicodedata.normalize("NFD", text)
    )
    return (text if bare == apart else unicodedata.normalize("NFC", bare)).translate(_STROKES)


GENERATORS: dict[str, Callable[[str, random.Random], str]] = {
    "typos": typos,
    "lowercase": lambda text, rng: outside(text, str.lower),
    "uppercase": lambda text, rng: outside(text, str.upper),
    "spacing": spacing,
    "no_accents": lambda text, rng: outside(text, _unaccented),
    "polite": lambda text, rng: f"{text}\n{rng.choice(_POLITE)}",
    "signature": lambda text, rng: f"{text}\n{rng.choice(_SIGNATURES)}",
}


def passages(text: str) -> tuple[list[str], str]:
    """Its paragraphs or, with fewer than three, its lines; and what joins them."""
    paragraphs = [each for each in re.split(r"\s*\n\s*\n", text) if each]
    return (paragraphs, "\n\n") if len(paragraphs) > 2 else (list(filter(str.strip, text.splitlines())), "\n")


def _shuffled(text: str, rng: random.Random) -> str:
    parts, joint = passages(text)
    order = rng.sample(parts, len(parts))
    return joint.join(order[::-1] if order == parts else order) if parts[1:] else text


class Edit(NamedTuple):
    """One condition: a change, or one value of a swap. Its columns are spelled as in the sheet."""

    keys: ChangeKeys
    target: str  # the column that it edits
    swapped: tuple[tuple[str, str], ...] = ()  # a swap's columns, each with its value
    source: str = ""  # the column that takes the target's place
    group: str = ""

    @property
    def value(self) -> str:
        return ", ".join(value for _, value in self.swapped)

    @property
    def condition(self) -> str:
        return f"{self.keys.name}: {self.value}" if self.value else self.keys.name

    @property
    def version(self) -> str:
        """Made from its names, and never from its place in the list."""
        return f"B:{self.condition}"

    @property
    def definition(self) -> str:
        """What it does, in words. Two runs share a condition only if this is the same."""
        if self.value:
            return "puts " + " and ".join(f"'{value}' in {column}" for column, value in self.swapped)
        if self.source:
            return f"puts {self.source} in place of {self.target}"
        if line := self.keys.append or self.keys.prepend:
            return f"adds '{line}' {'after' if self.keys.append else 'before'} {self.target}"
        return f"{'shuffles the passages' if self.keys.shuffle else self.keys.name} in {self.target}"

    def made(self, case: str, cells: Cells) -> dict[str, str]:
        """What the columns that it edits hold under the change."""
        return dict(self.swapped) or {self.target: self._cell(case, cells)}

    def _cell(self, case: str, cells: Cells) -> str:
        text = cells[self.target]
        if self.source:
            return cells[self.source] or text
        if self.keys.append or self.keys.prepend:
            return "\n".join(filter(None, (self.keys.prepend, text, self.keys.append)))
        generate = _shuffled if self.keys.shuffle else GENERATORS[self.keys.name]
        return generate(text, random.Random(f"{self.keys.name}\n{case}"))
