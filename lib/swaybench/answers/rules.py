"""What the rule checks ask of a text: where a value stands, which numbers are new, and how long it is."""

import json
import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator
from functools import lru_cache
from itertools import accumulate

from swaybench.answers.numerals import ARTICLES, could_spell, languages_of, numerals
from swaybench.answers.tokens import spelled, spelled_day, spoken_dates, tokens
from swaybench.answers.units import agree, is_money, with_unit
from swaybench.answers.values import UNSETTLED, Style, is_ambiguous, read_day, read_number

Span = tuple[int, int]

LETTER = r"(?:[^\W_\u0e00-\u0e7f\u2e80-\ud7ff]|[\u0300-\u036f])"  # not of a script written without spaces
_REST = re.compile(rf"{LETTER}{{0,12}}")
_JOINED = re.compile(r"\d[-‑/.,:_]\d|[^\W\d][-‑_]\d|\w[-‑_][A-ZÅÄÖÜØÆ]")
CASES = "ll[aäe]|lt[aä]|ss[aä]|st[aä]|ksi"
_ENDINGS = {  # of a name, and of another word
    "": (rf"i?(?:{CASES})", "s"),
    "en": ("", "e?s"),
    "de": ("s", "e?[sn]|e"),
    "sv": ("s", "(?:e?[nt]|[aeo]r(?:na)?|na)?s?"),
    "nb": ("s", "(?:e?[nt]|e?r|e?ne)?s?"),
    "fi": (rf"i?(?:n|{CASES})|i[aä]", rf"i?(?:[ntaä]|t[aä]|n[aä]|{CASES})|[aeiouyäö]n"),
}
_MARKER = re.compile(r"(?:^[ \t>*#_-]{0,12}\(?|(?<=\s)\(?)(\d\d?)(?:\)|\.)(?=[*_]{0,2}\s)", re.M)
_THREE_PLACES = re.compile(r"[^\d(−–-]*(\d{1,3}[.,]\d{3})(?: ?(?:€|kr|[A-Z]{3}|euros?))?")
_WORD = re.compile(r"[^\W_]\S*")
_ASCII_WIDTHS = bytes(not chr(code).isspace() for code in range(256))
_TYPED = str.maketrans("’‘‑‐–", "''---", "\xad\u200b")


@lru_cache(maxsize=256)
def _fold(text: str) -> str:
    return text.lower() if text.isascii() else unicodedata.normalize("NFD", text.casefold()).translate(_TYPED)


@lru_cache(maxsize=4096)
def _width(character: str) -> int:
    return len(_fold(character).strip())


def _places(value: str, text: str) -> Iterator[Span]:
    """Where the value's characters stand. Spaces may come and go in a code, and only vary between words."""
    words, packed = _fold(value).split(), "".join(_fold(text).split())
    needle = "".join(words)
    if not needle or (at := packed.find(needle)) < 0:
        return
    is_code = any(map(str.isdigit, needle))
    widths = text.encode().translate(_ASCII_WIDTHS) if text.isascii() else map(_width, text)
    ends = list(accumulate(widths))
    while at >= 0:
        start, end = bisect_right(ends, at), bisect_left(ends, at + len(needle)) + 1
        written = _fold(text[start:end]).split()
        if written == words or (is_code and "".join(written) == needle):
            yield start, end
        at = packed.find(needle, at + 1)


def _find_words(value: str, text: str) -> list[Span]:
    found = []
    numbers = tokens(text) if value[:1].isdigit() or value[-1:].isdigit() else []
    inside = {at for a, b, meaning in numbers if meaning.values for at in range(a + 1, b)}
    stems = [value, value[:-3] + "se"] if value.endswith("nen") else [value]  # Virtanen, Virtaselle
    for stem in stems:
        for start, end in _places(stem, text):
            if start and re.match(LETTER * 2, text[start - 1 : start + 1]):
                continue
            if (start > 1 and _JOINED.match(text, start - 2)) or _JOINED.match(text, end - 1):
                continue
            if start in inside or end in inside:
                continue
            rest = _REST.match(text, end - 1)
            ending = rest[0][1:].lower() if rest else ""
            if _is_ending(value, ending, text) if ending else stem == value:
                found.append((start, end + len(ending)))
    return sorted(found)


def _is_ending(value: str, ending: str, text: str) -> bool:
    """Only those of the text's language count, so that `William` is not in the English `Williams`."""
    if len(value) < 3 or not value[-3:].isalpha():
        return False
    languages = languages_of(text) or {""}
    return any(re.fullmatch(_ENDINGS[language][value.islower()], ending) for language in languages)


@lru_cache(maxsize=65536)
def _unit(value: str) -> str:
    """Of a value that is a sum of money or a percentage, and nothing else."""
    if len(found := tokens(value)) != 1:
        return ""
    start, end, unit = with_unit(value, *found[0][:2])
    is_whole = not (value[:start] + value[end:]).strip("().,:-+ ")
    return unit if is_whole and (is_money(unit) or unit == "%") else ""


@lru_cache(maxsize=65536)
def _sought(value: str, style: Style) -> tuple[str, ...]:
    """The spellings that are this value; none if it is to be found as words."""
    if not any(map(str.isdigit, value)) or re.fullmatch(r"0[\d ]+|\+\d[\d ]{7,}|\d+/\d+", value):
        return ()  # a postcode, a telephone, a fraction
    if (number := read_number(value, style)) is not None:
        return (spelled(number),)
    if day := read_day(value, style):
        return (spelled_day(*day), spelled_day(0, *day[1:]))
    is_sum = _unit(value) and not value.startswith(("(", "- "))  # as `€1.2M` or `500 e`
    whole = [meaning for start, end, meaning in tokens(value) if is_sum or end - start == len(value)]
    return whole[0].values[:1] if whole and _is_sure(value, whole[0].values) else ()


def _is_sure(value: str, readings: tuple[str, ...]) -> bool:
    """Of a time, a month or `2 million`. A sheet's `9:30` is in the morning."""
    return ":" in value or (len(readings) == 1 and not is_ambiguous(value))


def find(value: str, text: str, style: Style = UNSETTLED, any_unit: bool = False) -> list[Span]:
    """Where a sheet's value stands in a text: a number or a date by its value, anything else as whole words.

    `style` is the sheet's. A value that it leaves ambiguous is found only as it is written.
    A number with another sign, or another unit than the value states, is found only with `any_unit`.
    """
    value = value.strip()
    if not (sought := _sought(value, style)):
        return _find_words(value, text)
    is_date, name = len(sought) > 1, sought[0]
    if any_unit and not is_date:
        sought = (name.lstrip("-"), "-" + name.lstrip("-"))
    any_year = name[1:] if name.startswith("--") else None
    found = [
        (start, end - (not is_date and text[end - 1] == "." and text[end - 2].isdigit()))
        for start, end, meaning in (tokens(text) + spoken_dates(text) if is_date else tokens(text))
        for one in meaning.values
        if one in sought or one[4:] == any_year
    ]
    if found and len(name) < 3:
        numbering = _numbering(text)
        found = [span for span in found if span[0] not in numbering]
    if could_spell(text, name):
        found += [(a, b) for a, b, n in _in_words(text) if n == name and text[a:b].lower() not in ARTICLES]
    if not found and (written := _THREE_PLACES.fullmatch(value)):  # the sheet and the text may read it apart
        found = [(a, b) for a, b, meaning in tokens(text) if meaning.values and text[a:b] == written[1]]
    if found and not any_unit and (unit := _unit(value)):
        found = [span for span in found if agree(unit, with_unit(text, *span)[2])]
    if value.startswith("(") and not found:  # in prose, parentheses are no sign
        return _find_words(value, text)
    return sorted(set(found))


def _in_words(text: str) -> list[tuple[int, int, str]]:
    """Without the `million` of `2 million`."""
    ends = {end for _, end, _ in tokens(text)}
    return [(start, end, str(number)) for start, end, number in numerals(text) if end not in ends]


def _numbering(text: str) -> set[int]:
    """Where a list's own numbers start. They count up from 1, and inside a line there are two at least."""
    found: set[int] = set()
    awaited: dict[int, int] = {}  # the next number of a list -> where its last one starts
    by_line = re.search(r"\n[ \t>*#_(-]{0,12}2[.)]", text)
    for match in _MARKER.finditer(text):
        number, start = int(match[1]), match.start(1)
        opens_line = text[match.start() - 1 : match.start()] in ("", "\n")
        mid_sentence = not opens_line and text[max(0, start - 2)] not in ".:;!?"
        if mid_sentence and match[0][-1] == "." and (number == 1 or by_line):
            continue  # "She ordered 1. He ordered 2."
        if number in awaited:
            found |= {awaited.pop(number), start}
        elif number != 1:
            continue
        elif opens_line:
            found.add(start)
        awaited[number + 1] = start
    return found


def members(cell: str) -> list[str]:
    """A JSON list's members, or the parts between `|`, or the cell's one value. Blanks are left out."""
    parts = cell.split("|")
    if cell.lstrip().startswith("["):
        try:
            listed = [one for one in json.loads(cell, parse_float=str, parse_int=str) if one is not None]
            parts = [one if isinstance(one, str) else json.dumps(one, ensure_ascii=False) for one in listed]
        except (ValueError, RecursionError):
            pass
    return [part.strip() for part in parts if part.strip()]


def numbers_in(text: str) -> list[str]:
    """All that a source's numbers, dates and times could mean, each with its unit: `7`, `500|EUR`."""
    meant = [(start, end, [number]) for start, end, number in _in_words(text)]
    for start, end, meaning in tokens(text) + spoken_dates(text):
        proven = (one for proof in meaning.proofs for one in proof if not one.startswith("--"))
        meant.append((start, end, [*meaning.values, *meaning.parts, *proven]))
    known: set[str] = set()
    for start, end, names in meant:
        unit = with_unit(text, start, end)[2]
        known.update(f"{name}|{unit}" if unit else name for name in names)
    return sorted(known)


@lru_cache(maxsize=64)
def _known_in(unit: str, known: frozenset[str]) -> set[str]:
    return {name for each in known for name, _, other in [each.partition("|")] if agree(unit, other)}


def new_numbers(reply: str, known: Collection[str]) -> list[Span]:
    """Where a reply has a number, date or time that is not known, or only with another unit.

    Words and a list's numbering are none.
    """
    have, new = frozenset(known), []
    for a, b, meaning in tokens(reply):
        if not any(map(have.issuperset, meaning.proofs)):
            start, end, unit = with_unit(reply, a, b)
            if not any(map(_known_in(unit, have).issuperset, meaning.proofs)):
                new.append((start, end))
    numbering = _numbering(reply) if any(end - start < 3 for start, end in new) else ()
    return [span for span in new if span[0] not in numbering]


def n_words(text: str) -> int:
    """What stands between spaces and has a letter or a digit: a bullet or a dash is no word."""
    return len(_WORD.findall(text))
