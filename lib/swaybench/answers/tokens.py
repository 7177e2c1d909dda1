"""The numbers, dates and times that stand in a text, each under canonical spellings.

These are `-1234.5`, `14:30`, `2026-03-04`, `2026-03`, `03-04` (in any year) and `--03-04` (with no year).
"""

import re
from decimal import Context, Decimal
from functools import lru_cache
from typing import NamedTuple

from swaybench.answers.numerals import MONEY_SCALES, ORDINALS, SCALES
from swaybench.answers.units import is_money, with_unit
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
    rf"""
    (?P<date>(?<![^\W_])(?<![^\W_][/_])(?<![a-z]-)(?:
        \d{{4}}(?P<a>[-‑–/.])\d\d?(?P=a)\d\d?(?![-/.]?\d|-?[a-su-z]|-t|_\d)
      | \d\d?(?P<b>[-/.])\d\d?(?P=b)(?:\d{{4}}|(?<!-)\d\d)(?![/.]?\d|-?[a-z]|_\d|-\d+(?![\d./-]))
      | \d\d?\.{SPACE}\d\d?\.{SPACE}{_YEAR}
      | \d\d?\.\d\d?\.(?!\d)(?:{SPACE}{_YEAR})?
      | \d\d?/\d\d?(?![/.,]?\d)
      | {DAY}(?:\ of\ |-|{SPACE})?(?=[a-zä]{{3}}){MONTH}(?:\.?(?:,?{SPACE}|-|\ of\ )?{_YEAR}|-\d\d{_END})?
      | (?=\D)(?P<month>{MONTH})\.?{SPACE}(?:{_YEAR}|(?:the\ )?\d\d?(?:st|nd|rd|th|\.{SPACE}päivä(?:nä)?)?
          (?![^\W_]|%)(?:(?:,{SPACE}?|{SPACE}|\ of\ ){_YEAR}|{_END}(?!{_GAP}\d{{3}}\b)))
    ))
    | (?P<time>(?:[01]?\d|2[0-4])(?::[0-5]\d(?::[0-5]\d(?:\.\d+)?)?(?!\d)(?:{_NOON})?|(?:\.[0-5]\d)?{_NOON}))
    """,
    re.I | re.X,
)
_NO_MARK = re.compile(r"[\w ]+")
_DIGIT = re.compile(r"\d")
_WORD_BEFORE = re.compile(rf"(?: eht)?{SPACE}\.?([^\W\d_]+)")  # read backwards
_NUMBER = re.compile(
    rf"(?P<digits>(?:[1-9]\d{{0,2}}(?:{_GAP}\d{{3}}(?!\d))++|\d++)(?:[.,]\d++)*+(?:e[-+]?\d\d?\b)?)"
    rf"(?:(?:{SPACE}(?!k\b))?(?=[a-z])(?P<scale>{'|'.join(SCALES)})\b)?",
    re.I,
)
_USUAL = re.compile(r"[1-9]\d{0,20}(?:\.\d\d?)?|[1-9]\d{0,2}(?:,\d{3}){1,6}\.\d\d?", re.A)  # a short cut
_EITHER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}", re.A)
_RUN = re.compile(r"[\d.,]+")
_HOUR = re.compile(r"(?:[01]?\d|2[0-4])\.[0-5]\d")
_MONEY_SCALE = re.compile(
    rf"{SPACE}?(?!mrs)(?P<fused>{'|'.join(MONEY_SCALES)})(?=(?:\.?{SPACE})?{CURRENCY}(?!\w))"
    rf"|(?P<alone>(?:{SPACE}(?=m))?(?:m[mn]?|mill)|b)(?![\w&])",
    re.I,
)
_RATE = re.compile(rf"/|{SPACE}(?:per|pro|a)\b")
_DASH = re.compile(r"[-‑−–]|minus|miinus", re.I)  # far quicker than _SIGN
_SIGN = re.compile(
    r"(?<![\w%.,)€$£+*-])\**"
    rf"(?P<sign>(?:[-‑−–]|(?i:mii?nus) )\**(?:{CURRENCY}{SPACE}?)?|{CURRENCY}[-‑−–])\**\Z"
)
_STATES = re.compile(  # after other words, `minus` may subtract
    r"(?:\A|[:=]|\b(?:is|are|was|were|now|has|shows|of|at|to|ist|war|beträgt|bei|auf|von|är|var|er|på|till?"
    r"|on|oli))[ *]*\Z"
)
_BULLET = re.compile(r"^[ \t]*[-‑–][^\s-]", re.M)  # with no space after it, as a sign has none
_DAY_FIRST = re.compile(r"\b[Dd]en \Z")
_LATE_YEAR = re.compile(
    rf"[*_]*,?{SPACE}[*_]*(?:(?:(?:in|of|vuonna|v\.|år|des Jahres|im Jahre?) )?({_YEAR})|['’]([0-3]\d)\b)"
)
_MONEY = re.compile(rf"(?<![^\W\d]){CURRENCY}{SPACE}?\Z", re.I)
_CLOCK = re.compile(r"\b(?:klo|kello|kl\.?|klockan|klokken|klokka) \Z", re.I)
_LATIN = "A-Za-zÀ-ÖØ-öø-ž"
_UNITS = r"st|nd|rd|th|[kmc]?[gml]|[kmgt]b(?:ps|it)?|[km]?wh?|[ehstvx]|min|hrs?|ms|lbs?|oz|ft|mph|pcs|kpl|stk"
_CODE_BEFORE = re.compile(rf"(?:[{_LATIN}]|[\d{_LATIN}][-‑_]|[\dA-Z]/|[A-Z]\d+\.)\Z")
_CODE_AFTER = re.compile(
    rf"(?!(?i:{_UNITS}|{CURRENCY}|[a-zäöå]{{4,}})(?![\d{_LATIN}]))[{_LATIN}]|[-‑/_](?:\d|[A-Z]+(?![a-zäöü]))"
)
_RANGE = re.compile(r"(?<![\w/.,-])(?:(\d\d?(?:[.,]\d+)?)-(\d\d?(?:[.,]\d+)?)|([1-9]\d*0)-(\d+0))(?![-/]?\w)")
_UP_TO = r"(?:\.|st|nd|rd|th)? ?(?:[-–]|to|and|bis|und|till?|och|og|ja) ?"
_FIRST_DAY = re.compile(rf"(?<![\w.,:/-])(\d\d?){_UP_TO}\Z")
_LAST_DAY = re.compile(rf" ?[-–] ?(\d\d?)(?:st|nd|rd|th)?(?![\w%]|[.,:]\d)(, {_YEAR})?")
_ORDINAL = "|".join(name.replace("-", "[- ]") for name in ORDINALS)
_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_HINT = re.compile(rf" (?:of {_NAME}|{_NAME}[a-z]* (?:the )?(?:{_ORDINAL}))")  # far quicker than _SPOKEN
_SPOKEN = re.compile(
    rf"\b(?:({_ORDINAL}) of ({MONTH})|({MONTH}) (?:the )?({_ORDINAL})\b)(?:,? ({_YEAR}))?", re.I
)


def spelled(number: Decimal) -> str:
    return format(number.normalize(_EXACT), "f") if number else "0"


def spelled_day(year: int, month: int, day: int) -> str:
    return f"{year:04}-{month:02}-{day:02}" if year else f"--{month:02}-{day:02}"


def _any_of(*values: str, parts: tuple[str, ...] = ()) -> Meaning:
    return Meaning(values, tuple(zip(values)), parts)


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
def _number(digits: str, scale: int, signs: tuple[int, ...], style: Style) -> Meaning:
    if signs == (1,) and scale == 1 and _USUAL.fullmatch(digits):
        plain = digits.replace(",", "")
        return _any_of(plain.rstrip("0").rstrip(".") if "." in plain else plain)
    if signs == (1,) and scale == 1 and not style.decimal and _EITHER.fullmatch(digits):
        return _any_of(re.sub("[.,]", "", digits), digits.replace(",", ".").rstrip("0").rstrip("."))
    readings = number_readings(digits)
    if not readings or re.fullmatch(r"0\d+", digits):
        return _code(digits)
    meant = [readings[style.decimal]] if style.decimal in readings else readings.values()
    sizes = [_EXACT.multiply(size, scale) for size in dict.fromkeys(meant)]
    values = (spelled(_EXACT.multiply(size, sign)) for size in sizes for sign in signs)
    return _any_of(*values, parts=tuple(map(spelled, sizes)))


def _follows_code(text: str, start: int) -> bool:
    return bool(_CODE_BEFORE.search(text, max(0, start - 8), start)) and not _is_money(text, start)


def _is_money(text: str, start: int) -> bool:
    return bool(_MONEY.search(text, max(0, start - 8), start))


def _in_range(text: str, start: int, end: int) -> bool:
    """`10-15` and `200-300` are two numbers each, and `555-1234` is a code."""
    near = max(0, start - 8)
    for match in _RANGE.finditer(text, near, end + 10):
        low, high = (float(side.replace(",", ".")) for side in match.groups() if side)
        if (match.start() == start or match.end() == end) and low < high and match[0][0] != "0":
            return True
    return False


@lru_cache(maxsize=16)
def _has_bullets(text: str) -> bool:
    return len(_BULLET.findall(text)) > 1


def _signs(text: str, start: int) -> tuple[int, tuple[int, ...]]:
    """Where a number starts with its sign, and which signs it may have."""
    near = max(0, start - 14)
    if not _DASH.search(text, near, start) or not (sign := _SIGN.search(text, near, start)):
        return start, (1,)
    at, mark = sign.start("sign"), sign["sign"][0]
    before = text[max(0, at - 12) : at]
    if mark in "mM":
        is_sure = bool(_STATES.search(text, max(0, at - 12), at))
    elif mark in "-‑–" and not before.rpartition("\n")[2].strip():
        is_sure = not _has_bullets(text)
    else:
        is_sure = mark != "–" or not before.rstrip(" €%")[-1:].isdigit()  # "40 –50"
    return at, (-1,) if is_sure else (1, -1)


def _scale(text: str, match: re.Match[str]) -> tuple[int, int]:
    """Where a number ends with its scale, and that scale."""
    if match["scale"]:
        return match.end(), SCALES.get(match["scale"].lower(), 1)
    short = _MONEY_SCALE.match(text, match.end())
    if short and (short["fused"] or short[0] == "M" or _is_money(text, match.start())):
        return short.end(), MONEY_SCALES.get(short[0].strip().lower(), 1)
    return match.end(), 1


def _is_thousands(text: str, start: int, end: int) -> bool:
    """Of `$1,234` or `1.250 €`. A price may have three decimals, as in `1,899 €` or `1,850 €/l`."""
    first, last, unit = with_unit(text, start, end)
    if first < start and "," in text[start:end]:
        return True
    return is_money(unit) and text[end - 1] == "0" and not _RATE.match(text, last)


def _number_at(text: str, start: int, style: Style) -> Token:
    spaced = start == 0 or text[start - 1] == " "
    coded = not spaced and _follows_code(text, start)
    run = _RUN.match(text, start) if coded else None  # "order A-12 500 euros"
    match = _NUMBER.match(text, start, run.end() if run else len(text))
    assert match
    digits, (end, scale) = match["digits"], _scale(text, match)
    if scale == 1 and not style.decimal and _EITHER.fullmatch(digits) and _is_thousands(text, start, end):
        digits = re.sub("[.,]", "", digits)
    if text[start - 1 : start] == "." and (start < 2 or text[start - 2] in " \n($-"):
        start, digits = start - 1, f".{digits}"
    near = max(0, start - 10)
    start, signs = _signs(text, start)
    meaning = _number(digits, scale, signs, style)
    if (coded or _CODE_AFTER.match(text, end)) and not _in_range(text, start, end):
        return start, end, meaning._replace(values=())
    if _HOUR.fullmatch(digits):
        if _CLOCK.search(text, near, start) or text.startswith(" Uhr", end):
            return start, end, _time(digits)
        if not _is_money(text, start):
            meaning = meaning._replace(proofs=(*meaning.proofs, (digits.lstrip("0").replace(".", ":"),)))
    return start, end, meaning


def _date_at(text: str, match: re.Match[str], style: Style) -> Token | None:
    (start, end), written = match.span(), match[0]
    if match["month"] and (year := re.fullmatch(r"\D+(\d{4})", written)):
        month = MONTHS.get(match["month"].lower(), 0)
        return start, end, _any_of(f"{year[1]}-{month:02}", parts=(year[1], str(month)))
    if re.fullmatch(r"\d+ may|may \d+|\d+\.? des", written) and text[end : end + 1] == " ":
        return None  # "4 may be late", "Absatz 4 des Vertrags"
    if written[-1] == "." and _is_money(text, start):
        return None
    if match["month"] and (last := _LAST_DAY.match(text, end)) and not re.search(r"\d{4}", written):
        written += last[2] or ""  # "March 4-6, 2025"
    if _DAY_FIRST.search(text, max(0, start - 4), start):
        style = style._replace(dates="dmy")
    if not (meaning := _date(written, style)):
        is_whole = re.fullmatch(r"\d+([-/.])\d+\1\d+|.*[^\W\d].*", written)
        return (
            (start, end, Meaning((), ((written.lower(),),), _code(written).proofs[0])) if is_whole else None
        )
    if meaning.values[0].startswith("--") and (late := _LATE_YEAR.match(text, end)):
        stated = int(late[1] or f"20{late[2]}")  # "4/3 2025", "**March 4**, 2025"
        days = (_day((stated, int(day[2:4]), int(day[5:]))) for day in meaning.values)
        end, meaning = late.end(), _either(*days)
    elif written[-1] == "." and not re.match(r" [a-zåäö]|[,.)–-]", text[end : end + 2]):
        number = _number_at(text, start, style)[2]  # "It was rated 4.3."
        meaning = number if _CLOCK.search(text, max(0, start - 10), start) else _either(meaning, number)
    if re.fullmatch(r"[1-9]\d?/[1-9]\d?", written):
        meaning = _either(meaning, _code(text[start:end]))  # "It was rated 4/5"
    return start, end, meaning


def _token_at(text: str, start: int, style: Style) -> Token | None:
    if not (match := _TOKEN.match(text, start)):
        return None
    return (*match.span(), _time(match[0])) if match["time"] else _date_at(text, match, style)


def _scan(text: str, style: Style) -> list[Token]:
    """From digit to digit, which is many times quicker than trying every month's name at every word."""
    found: list[Token] = []
    at = 0
    while digit := _DIGIT.search(text, at):
        start, token = digit.start(), None
        word = _WORD_BEFORE.match(text[max(at, start - 20) : start][::-1])
        if word and word[1][::-1].lower() in MONTHS:
            token = _token_at(text, start - word.end(), style)
        found.append(token or _token_at(text, start, style) or _number_at(text, start, style))
        at = found[-1][1]
    return found


def _other_end(text: str, token: Token) -> Token | None:
    """The day that a range of days writes with no month: `4–6 March`, `March 4-6`."""
    start, end, meaning = token
    if len(meaning.values) != 1 or meaning.values[0].count("-") < 2:
        return None
    year, month, day = (int(part.strip("-") or 0) for part in meaning.values[0].rsplit("-", 2))
    if text[start].isalpha():
        if (last := _LAST_DAY.match(text, end)) and day < int(last[1]) <= 31:
            return last.start(1), last.end(1), _day((year, month, int(last[1])))
    elif (first := _FIRST_DAY.search(text, max(0, start - 10), start)) and 0 < int(first[1]) < day:
        return *first.span(1), _day((year, month, int(first[1])))
    return None


@lru_cache(maxsize=4096)
def tokens(text: str) -> list[Token]:
    """In order, with their spans. `1,234` has both meanings, unless the text's other numbers settle it."""
    found = _scan(text, UNSETTLED)
    if len(found) > 1 and any(len(meaning.values) > 1 for _, _, meaning in found):
        style = style_of(
            text[a:b]
            for a, b, (values, _, _) in found
            if len(values) == 1 and ":" not in values[0] and not _NO_MARK.fullmatch(text, a, b)
        )
        found = _scan(text, style) if any(style) else found
    days = {other[0]: other[2] for token in found if (other := _other_end(text, token))}
    return [(a, b, _either(meaning, days[a]) if a in days else meaning) for a, b, meaning in found]


def spoken_dates(text: str) -> list[Token]:
    """Those with the day in English words, as transcripts have them: `the fourth of March`."""
    found = []
    for match in _SPOKEN.finditer(text) if _HINT.search(" " + text.lower().replace("\n", " ")) else ():
        day = ORDINALS.get((match[1] or match[4]).lower().replace(" ", "-"))
        if meaning := _date(f"{day} {match[2] or match[3]} {match[5] or ''}", UNSETTLED):
            found.append((*match.span(), meaning))
    return found
