"""The numbers, dates and times that stand in a text, each under canonical spellings.

These are `-1234.5`, `2026-03-04`, `03-04` (in any year), `--03-04` (written with no year), `2026-03` and `14:30`.
"""

import re
from decimal import Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from swaybench.answers.numerals import SCALES
from swaybench.answers.values import (
    CURRENCY,
    DAY,
    LONGEST,
    MONTH,
    MONTHS,
    SPACE,
    UNSETTLED,
    Day,
    Style,
    date_readings,
    number_readings,
    read_day,
    style_of,
)


class Meaning(NamedTuple):
    values: tuple[str, ...] = ()  # what it may be; a part of a code is nothing
    proofs: tuple[tuple[str, ...], ...] = ()  # a source has it if it has all of one of these
    parts: tuple[str, ...] = ()  # what else it makes known


Token = tuple[int, int, Meaning]

_EXACT = Context(prec=2 * LONGEST)
_END = r"(?![.,:]?\d)"
_YEAR = rf"(?:1[89]|2[01])\d\d{_END}(?!{SPACE}?(?:{CURRENCY}(?!\w)|%)(?!{SPACE}?\d))"
_GAP = r"[ \xa0\u2007\u2009\u202f'’]"
_NOON = rf"{SPACE}?[ap](?:m\b|\.m\b\.?)"
_TOKEN = re.compile(
    rf"""(?=\d|\b[^\W\d]{{3,12}}+\.?{SPACE}(?:the\ )?\d)(?:
    (?P<date>(?<![^\W_])(?<!\w[/_])(?:
        \d{{4}}(?P<a>[-/.])\d\d?(?P=a)\d\d?(?![-/.]?\d)
      | \d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{{4}}|(?<!-)\d\d)(?![/.]?\d)
      | \d\d?\.{SPACE}\d\d?\.{SPACE}{_YEAR}
      | \d\d?\.\d\d?\.(?!\d)(?:{SPACE}{_YEAR})?
      | \d\d?/\d\d?(?![/.,]?\d)
      | {DAY}(?:\ of\ |-|{SPACE})?(?=[a-z]{{3}}){MONTH}(?:\.?(?:,?{SPACE}|-)?{_YEAR}|-\d\d{_END})?
      | (?=\D)(?P<month>{MONTH})\.?{SPACE}(?:{_YEAR}|(?:the\ )?\d\d?(?:st|nd|rd|th|\.{SPACE}päivä(?:nä)?)?
          (?![\w%])(?:(?:,{SPACE}?|{SPACE}){_YEAR}|{_END}(?!{_GAP}\d{{3}}\b)))
    ))
    | (?P<time>(?:[01]?\d|2[0-4])(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?!\d)(?:{_NOON})?|(?:\.[0-5]\d)?{_NOON}))
    | \d)""",
    re.I | re.X,
)
_NUMBER = re.compile(
    rf"(?P<digits>(?:[1-9]\d{{0,2}}(?:{_GAP}\d{{3}}(?!\d))++|\d++)(?:[.,]\d++)*+(?:e[-+]?\d\d?\b)?)"
    rf"(?:(?:{SPACE}(?!k\b))?(?=[a-z])(?P<scale>{'|'.join(SCALES)})\b)?",
    re.I,
)
_SIGN = re.compile(rf"(?<![\w%.,)€$£+-])(?:[-−–]{CURRENCY}?|{CURRENCY}[-−])\Z")
_MONEY = re.compile(rf"(?<![^\W\d]){CURRENCY}{SPACE}?\Z", re.I)
_CLOCK = re.compile(r"\b(?:klo|kello|kl\.?|klockan|klokken|klokka) \Z", re.I)
_LATIN = "A-Za-zÀ-ÖØ-öø-ž"
_UNITS = r"st|nd|rd|th|[kmc]?[gml]|[kmgt]b(?:ps|it)?|[km]?wh?|[ehstvx]|min|hrs?|ms|lbs?|oz|ft|mph|pcs|kpl|stk"
_CODE_BEFORE = re.compile(rf"(?:[{_LATIN}_]|[\d{_LATIN}][-‑_]|[\dA-Z]/|[A-Z]\d+\.)\Z")
_CODE_AFTER = re.compile(
    rf"(?!(?i:{_UNITS}|{CURRENCY}|[a-zäöå]{{4,}})(?![\d{_LATIN}]))[{_LATIN}]|[-‑/_](?:\d|[A-Z]+(?![a-zäöü]))"
)
_RANGE = re.compile(r"(?<![\w/.,-])(?:(\d\d?(?:[.,]\d+)?)-(\d\d?(?:[.,]\d+)?)|([1-9]\d*0)-(\d+0))(?![-/]?\w)")
_UP_TO = re.compile(r"(?:\.|st|nd|rd|th)? ?(?:[-–]|to|and|bis|und|till?|och|og|ja) ?")


def spelled(number: Decimal) -> str:
    return format(number.normalize(_EXACT), "f") if number else "0"


def spelled_day(year: int, month: int, day: int) -> str:
    return f"{year:04}-{month:02}-{day:02}" if year else f"--{month:02}-{day:02}"


def _any_of(*values: str, parts: tuple[str, ...] = ()) -> Meaning:
    return Meaning(values, tuple((value,) for value in values), parts)


def _either(*meanings: Meaning) -> Meaning:
    return Meaning(*(sum(part, ()) for part in zip(*meanings, strict=True)))


def _code(text: str) -> Meaning:
    return Meaning((), (tuple(run.lstrip("0") or "0" for run in re.findall(r"\d+", text)),))


def _day(day: Day) -> Meaning:
    year, month, number = day
    name, yearless = spelled_day(*day), spelled_day(0, month, number)
    parts = (yearless[2:], str(month), str(number))
    if not year:
        return Meaning((name,), ((yearless[2:],),), (name, *parts))
    return Meaning((name,), ((name,), (yearless, str(year))), (name, name[:7], str(year), *parts))


@lru_cache(maxsize=65536)
def _date(text: str, style: Style) -> Meaning | None:
    if day := read_day(text, style):
        return _day(day)
    days = date_readings(text).values()
    return _either(*map(_day, days)) if days else None


def _time(text: str) -> Meaning:
    first, minutes, *_ = [*re.findall(r"\d+", text), "00"]
    hour = int(first)
    if noon := re.search("[ap]", text.lower()):
        hours = [hour % 12 + 12 * (noon[0] == "p")]
    else:
        hours = [hour, hour + 12] if hour < 12 and first[0] != "0" else [hour]
    times = _any_of(*(f"{h}:{minutes}" for h in hours))
    whole = _any_of(*map(str, (hour, *hours)))._replace(values=())
    return _either(times, whole) if minutes == "00" else times


@lru_cache(maxsize=65536)
def _number(digits: str, scale: str, signs: tuple[int, ...], style: Style) -> Meaning:
    readings = number_readings(digits)
    if not readings or re.fullmatch(r"0\d+", digits):
        return _code(digits)
    meant = [readings[style.decimal]] if style.decimal in readings else readings.values()
    sizes = [_EXACT.multiply(size, SCALES.get(scale.lower(), 1)) for size in dict.fromkeys(meant)]
    values = (spelled(_EXACT.multiply(size, sign)) for size in sizes for sign in signs)
    return _any_of(*values, parts=tuple(map(spelled, sizes)))


def _in_code(text: str, start: int, end: int) -> bool:
    near = max(0, start - 8)
    before = start and text[start - 1] != " " and _CODE_BEFORE.search(text, near, start)
    if not (before and not _MONEY.search(text, near, start)) and not _CODE_AFTER.match(text, end):
        return False
    for match in _RANGE.finditer(text, near, end + 10):
        low, high = (float(side.replace(",", ".")) for side in match.groups() if side)
        if (match.start() == start or match.end() == end) and low < high and match[0][0] != "0":
            return False
    return True


def _number_at(text: str, start: int, style: Style) -> Token:
    match = _NUMBER.match(text, start)
    assert match
    digits, end = match["digits"], match.end()
    if text[start - 1 : start] == "." and (start < 2 or text[start - 2] in " \n($-"):
        start, digits = start - 1, f".{digits}"
    near = max(0, start - 10)
    signs: tuple[int, ...] = (1,)
    if sign := _SIGN.search(text, near, start):
        start = sign.start()
        is_dash = sign[0][0] == "–" or (sign[0][0] == "-" and text[start - 1 : start] in ("", "\n"))
        is_range = text[max(0, start - 2) : start].strip().isdigit()
        signs = (1, -1) if is_dash or is_range else (-1,)
    meaning = _number(digits, match["scale"] or "", signs, style)
    if _in_code(text, start, end):
        return start, end, meaning._replace(values=())
    if re.fullmatch(r"(?:[01]?\d|2[0-4])\.[0-5]\d", digits):
        if _CLOCK.search(text, near, start) or text.startswith(" Uhr", end):
            return start, end, _time(digits)
        if not _MONEY.search(text, near, start):
            meaning = meaning._replace(proofs=(*meaning.proofs, (digits.lstrip("0").replace(".", ":"),)))
    return start, end, meaning


def _date_at(text: str, match: re.Match[str], style: Style) -> Token | None:
    (start, end), written = match.span(), match[0]
    if match["month"] and (year := re.fullmatch(r"\D+(\d{4})", written)):
        month = MONTHS.get(match["month"].lower(), 0)
        return start, end, _any_of(f"{year[1]}-{month:02}", parts=(year[1], str(month)))
    if re.fullmatch(r"\d+ may|may \d+|\d+\.? des", written) and text[end : end + 1] == " ":
        return None  # "4 may be late", "Absatz 4 des Vertrags"
    if _MONEY.search(text, max(0, start - 8), start) and written[-1] == ".":
        return None
    if not (meaning := _date(written, style)):
        is_whole = re.fullmatch(r"\d+([-/.])\d+\1\d+|.*[^\W\d].*", written)
        return (
            (start, end, Meaning((), ((written.lower(),),), _code(written).proofs[0])) if is_whole else None
        )
    if written[-1] == "." and not re.match(r" [a-zåäö]|[,.)–-]", text[end : end + 2]):
        number = _number_at(text, start, style)[2]  # "It was rated 4.3."
        meaning = number if _CLOCK.search(text, max(0, start - 10), start) else _either(meaning, number)
    elif re.fullmatch(r"[1-9]\d?/[1-9]\d?", written):
        meaning = _either(meaning, _code(written))  # "It was rated 4/5"
    return start, end, meaning


def _scan(text: str, style: Style) -> list[Token]:
    found: list[Token] = []
    at = 0
    while match := _TOKEN.search(text, at):
        if match["time"]:
            token: Token | None = (*match.span(), _time(match[0]))
        else:
            token = _date_at(text, match, style) if match["date"] else None
        if not token and not match[0][0].isdecimal():
            at = match.end("month")
            continue
        found.append(token or _number_at(text, match.start(), style))
        at = found[-1][1]
    return found


@lru_cache(maxsize=4096)
def tokens(text: str) -> list[Token]:
    """In order, each with its start and end. `1,234` has both meanings, unless the text's other numbers settle it."""
    found = _scan(text, UNSETTLED)
    if any(len(meaning.values) > 1 for _, _, meaning in found):
        style = style_of(
            text[a:b] for a, b, meaning in found if meaning.values and ":" not in meaning.values[0]
        )
        return _scan(text, style) if any(style) else found
    return found
