"""A number or a date, from the ways that people and models write one. What could mean two is not read."""

import datetime
import re
import unicodedata
from collections.abc import Collection, Iterable
from decimal import Decimal
from typing import NamedTuple


class Style(NamedTuple):
    """How a sheet or a text writes its values. An empty part is not settled."""

    decimal: str = ""  # "." or ","
    dates: str = ""  # "dmy" or "mdy"


UNSETTLED = Style()
LONGEST = 100  # characters in a value, and the largest power of ten
Day = tuple[int, int, int]  # year (0 if none is written), month, day

SPACE = r"[^\S\n\r\t]"
CURRENCY = (
    r"(?:(?:US|CA|AU|NZ|HK|[ACRS])?\$|[€£¥₹₽₩₺₪¢]|kr\.?|kronor|kroner|euro[sa]?|dollars?"
    r"|EUR|USD|GBP|SEK|NOK|DKK|ISK|CHF|PLN|CZK|HUF|JPY|CNY|INR|CAD|AUD|NZD|SGD|HKD|BRL|MXN|ZAR|KRW|Rs\.?)"
)
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?) ?(?:{CURRENCY} ?(?P<late>[-+]?))?(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)"
    rf"(?:e(?P<power>[-+]?\d+)|[.,:]-)? ?(?:%|{CURRENCY})?",
    re.I | re.A,
)
_DIGITS = {
    mark: re.compile(
        rf"(\d*|[1-9]\d{{0,2}}([{group}' ])\d{{3}}(?:\2\d{{3}})*"
        rf"|[1-9]\d?(?:{indian}\d\d)+{indian}\d{{3}})(?:[{mark}](\d+))?"
    )
    for mark, group, indian in ((".", ",", ","), (",", ".", "_"))
}
_PLAIN = str.maketrans("−–‑‐’ʼ", "----''")

_MONTH_NAMES = (  # the Finnish stem, then English, German, Swedish and Norwegian
    "tammi january januar januari jänner jan",
    "helmi february februar februari feb febr",
    "maalis march märz maerz mars mar mär mrz",
    "huhti april apr",
    "touko may mai maj",
    "kesä june juni jun",
    "heinä july juli jul",
    "elo august augusti aug",
    "syys september sep sept",
    "loka october oktober oct okt",
    "marras november nov",
    "joulu december dezember desember dec dez des",
)
MONTHS = {
    name: month
    for month, (stem, *names) in enumerate(map(str.split, _MONTH_NAMES), 1)
    for name in (*names, *(stem + end for end in ("kuu", "kuuta", "kuun", "kuussa", "kuulta", "k")))
}
MONTH = rf"(?:{'|'.join(sorted(MONTHS, key=len, reverse=True))})(?![^\W\d_])"
DAY = rf"\d\d?(?!\d)(?:st|nd|rd|th|:[ae]|\.)?(?:{SPACE}päivä(?:nä)?)?"
_DATES = [
    re.compile(
        rf"(?:[^\W\d]+(?:day|tag|dag|woch|tai|taina|viikko|viikkona),? |(?:mon|tue|wed|thu|fri|sat|sun),? )?"
        rf"(?:the |den |der |am )?{form}"
        r"(?:(?:t|,? (?:at |um |klo |kl\.? )?)(?:[01]?\d|2[0-4])[:.][0-5]\d(?:[:.]\d\d(?:[.,]\d+)?)?"
        r" ?(?:[ap]m|uhr|z|utc|gmt|[-+]\d\d(?::?\d\d)?)?)?"
    )
    for form in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<a>\d\d?)(?P<mark>[-/.]) ?(?P<b>\d\d?)(?P=mark) ?(?P<year>\d{4}|(?<!-)\d\d)",
        r"(?P<a>\d\d?)(?P<mark>\.)(?P<b>\d\d?)\.",
        r"(?P<a>\d\d?)(?P<mark>/)(?P<b>\d\d?)",
        rf"(?P<day>{DAY})(?: of |[- ])?(?P<month>{MONTH})\.?(?:(?:,? |-| of )?(?P<year>\d{{4}}|(?<=-)\d\d))?",
        rf"(?P<month>{MONTH})\.? (?:the )?(?P<day>{DAY})(?:(?:, ?| | of )(?P<year>\d{{4}}))?",
    )
]


def _plain(text: str) -> str:
    if len(text := text.strip()) > LONGEST or "\n" in text or "\t" in text:
        return ""
    if text.isascii():
        return " ".join(text.lower().split())
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).lower().split())


def number_readings(text: str) -> dict[str, Decimal]:
    """What the text is with each decimal mark that it could have been written with."""
    text = _plain(text)
    owed = text.startswith("(") and text.endswith(")")
    match = _AMOUNT.fullmatch(text[1:-1].strip() if owed else text)
    if not match or abs(power := int(match["power"] or 0)) > LONGEST:
        return {}
    sign = "-" * owed + match["sign"] + (match["late"] or "")
    if len(sign) > 1:
        return {}
    readings = {}
    for mark, pattern in _DIGITS.items():
        if parts := pattern.fullmatch(match["digits"]):
            whole = "".join(filter(str.isdigit, parts[1]))
            fraction = f".{parts[3]}" if parts[3] else ""
            readings[mark] = Decimal(f"{sign}{whole}{fraction}e{power}")
    return readings


def date_readings(text: str) -> dict[str, Day]:
    """What the text is in each order that it could have been written in. A year may be missing."""
    text = _plain(text)
    match = next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)
    if not match:
        return {}
    parts = match.groupdict()
    year = int(written := parts.get("year") or "0")
    if len(written) == 2:
        if 40 <= year < 70:  # a birth, or the end of a loan
            return {}
        year += 2000 if year < 40 else 1900
    if "a" in parts:
        a, b = int(parts["a"]), int(parts["b"])
        orders = {"dmy": (year, b, a), "mdy": (year, a, b)}
        if parts["mark"] == "." and len(written) < 4:
            del orders["mdy"]  # more likely a price or a version
    else:
        month = MONTHS.get(parts["month"]) or int(parts["month"])
        orders = dict.fromkeys(("dmy", "mdy"), (year, month, int(re.sub(r"\D", "", parts["day"]))))
    return {order: day for order, day in orders.items() if written != "0000" and _exists(*day)}


def _exists(year: int, month: int, day: int) -> bool:
    try:
        datetime.date(year or 2000, month, day)
    except ValueError:
        return False
    return True


def read_number(text: str, style: Style = UNSETTLED) -> Decimal | None:
    """The number that the whole text is. `1,234` needs a style, but `1.234` is a decimal; `5%` is 5."""
    readings = number_readings(text)
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    return readings.get(style.decimal or ("" if re.search(r",\d", text) else "."))


def read_day(text: str, style: Style = UNSETTLED) -> Day | None:
    """As `read_date`, but the year may be missing."""
    readings = date_readings(text)
    if len(set(readings.values())) == 1:
        return readings.popitem()[1]
    return readings.get(style.dates or ("dmy" if re.search(r"\d\.\s?\d\d?\.\s?\d{4}", text) else ""))


def read_date(text: str, style: Style = UNSETTLED) -> datetime.date | None:
    """The day that the whole text is. `03/04/2026` needs a style, and `3.4.2026` is day first without one.

    A year in two digits is read from 1970 to 2039. A time and its zone are ignored.
    """
    day = read_day(text, style)
    return datetime.date(*day) if day and day[0] else None


def style_of(cells: Iterable[str]) -> Style:
    """What the cells that can be read in only one way agree on."""
    marks: set[str] = set()
    orders: set[str] = set()
    for cell in set(cells):
        if len(numbers := number_readings(cell)) == 1:
            marks.update(numbers)
        elif not numbers and len(days := date_readings(cell)) == 1:
            orders.update(order for order, (year, _, day) in days.items() if year and day > 12)
    return Style(marks.pop() if len(marks) == 1 else "", orders.pop() if len(orders) == 1 else "")


def is_ambiguous(text: str) -> bool:
    """Whether it is a number or a date that is read only with a style."""
    return any(read(text) is None and read(text, Style(".", "dmy")) for read in (read_number, read_date))


def unsettled_numbers(cells: Collection[str]) -> set[str]:
    """Those of a column's typed cells that could be two numbers, as `1.100` could, if none settles which."""
    if style_of(cells).decimal:
        return set()
    return {cell for cell in set(cells) if len(set(number_readings(cell).values())) > 1}
