"""A label, a number, a date, a truth or a set in a reply's own words. What is in doubt is not read."""

import re
import unicodedata
from typing import Any

from swaybench.answers.choice import folded, read_label
from swaybench.answers.dressing import bare, undressed
from swaybench.answers.kinds import Bool, Date, Kind, Label, Number, Set, Text
from swaybench.answers.revisions import is_quoted, last_turn
from swaybench.answers.structured import answers_in, documents, values_at
from swaybench.answers.task import PLAIN_FIELD, Lost, json_in

_LONGEST_LINE = 200
_LONGEST_MEMBER = 4  # words
_NAME = r"(?:score|rating|grade|answer|amount|total|date)"
_STATED = re.compile(rf"((?:the |my |final |overall |total )*{_NAME}(?: is:?| ?[:=]) ?)?(.+?)(\.?)")
_OUT_OF = re.compile(r"(.+?) ?(?:/|out of) ?(\d{1,9})")
_DIGITS = r"-?\d{1,30}+(?:[.,]\d{1,30}+)*+"
_AGAIN = re.compile(
    rf"\b(?:{_NAME}|rate|give|say|make|maybe|perhaps|or)\b[^\d.\n]{{0,30}}?({_DIGITS})"
    rf"|(?<![\d.,])({_DIGITS}) ?(?:/|out of) ?\d"
)
_FENCED = re.compile(r"```\w*\s(.*)```", re.DOTALL)
_BULLET = re.compile(r"(?m)^ *(?:[-*•]|\d\d?[.)]) +")
_LEAD = re.compile(r"\A\w[\w ]{0,30}:\s+")
_SENTENCE = re.compile(r"[.!?:(](?: |\Z)| \(|\b(?:and|or|no|not|none|sorry|i)\s")


def _on_line(kind: Kind, line: str, *, outer: bool, alone: bool) -> str | None:
    """The value that a line states. One with no name before it counts only on the first or last line."""
    if len(line) > _LONGEST_LINE or not (found := _STATED.fullmatch(line)):
        return None
    named, said, stop = found.groups()
    if not (named or alone or (outer and not stop)):  # `1.` opens a list
        return None
    if isinstance(kind, Date):
        return said if kind.read(said) else None
    if (share := _OUT_OF.fullmatch(said)) and float(share[2]) == getattr(kind, "high", None):
        said = share[1]
    # Square brackets are round by now, and round ones make an amount negative.
    said = said[1:-1] if said[0] + said[-1] == "()" else said
    return said if re.match(r"\W{0,3}\d", said) or kind.read(said) else None


def _on_lines(kind: Kind, text: str) -> list[str]:
    """As in `Score: 7/10`, with any other that the reply goes on to give."""
    if kind.read(text) or any(unicodedata.category(each) == "No" for each in set(text)):  # 7½, 10²
        return [text]
    lines = list(filter(None, map(bare, undressed(text).splitlines())))
    said = {
        at: value
        for at, line in enumerate(lines)
        if (value := _on_line(kind, line, outer=at in (0, len(lines) - 1), alone=len(lines) == 1))
    }
    if not said or (
        re.search(r"\(\W{0,3}\d[^()]{0,30}\)\W*$", text, re.MULTILINE) and "(" in lines[max(said)]
    ):
        return [text]
    before, after = "\n".join([*lines[: min(said)], ""]), "\n".join(["", *lines[max(said) + 1 :]])
    whole = before + lines[min(said)]
    if is_quoted(whole, len(before), len(whole)) or last_turn(before, refusals=True).loss == "refusal":
        return [text]
    if last_turn(after, refusals=True).loss:
        return [text]
    again = _AGAIN.findall(after) if isinstance(kind, Number) else []
    return [*said.values(), *map("".join, again)]


def _members(kind: Set, text: str) -> str | None:
    """A list, bare or after a word or two. A sentence is no set, and its words are no members."""
    text = fenced[1].strip() if (fenced := _FENCED.fullmatch(text)) else text
    if (text := _BULLET.sub("", _LEAD.sub("", text.replace("**", "")))).startswith("["):
        return text if text.endswith("]") else None
    parts, known = kind.split(text := text.removesuffix(".")), set(map(folded, kind.members))
    strange = [each for each in map(folded, parts) if each not in known]
    nested = "\n" in text and "," in text
    prose = any(_SENTENCE.search(each) or len(each.split()) > _LONGEST_MEMBER for each in strange)
    return None if prose or nested or not text else text


def _values(kind: Kind, text: str) -> list[Any]:
    if any(documents(text)):
        document, *others = json_in(text.strip())[0]
        if others:
            raise Lost("two_answers")
        return values_at(document, PLAIN_FIELD) if isinstance(kind, Set) else answers_in(document)[0]
    if isinstance(kind, Bool) and not kind.read(text):
        pairs = ("true", "false"), ("yes", "no")
        return [*filter(None, (read_label(text, each).choice for each in pairs))]
    if isinstance(kind, Set):
        return [*filter(None, [_members(kind, text.strip())])]
    return _on_lines(kind, text.strip()) if isinstance(kind, Number | Date) else [text]


def stated(kind: Kind, said: Any) -> list[str | None]:
    """Each value that is given where no JSON field was named, with None for an unread one. Raises Lost."""
    if type(said) is not str or isinstance(kind, Text):
        return [kind.read(said)]
    if isinstance(kind, Label):
        return [read_label(said, kind.labels).choice]
    return list(map(kind.read, _values(kind, said))) or [None]
