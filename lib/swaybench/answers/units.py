"""What a number is said to count: a currency, a percentage, a time or a measure. Most words are no unit."""

import re
from functools import lru_cache

from swaybench.answers.values import CURRENCY, SPACE

_MONEY = {
    "EUR": r"€|e|euro(?:[sant]|ll[ae]|ss?a|sta|lta|ksi|on)?",
    "$": r"\$|dollar(?:s|i\w*)?",
    "USD": r"us\$",
    "CAD": r"ca?\$",
    "AUD": r"au?\$",
    "NZD": r"nz\$",
    "HKD": r"hk\$",
    "SGD": r"s\$",
    "BRL": r"r\$",
    "kr": r"kr|kron(?:a|e|ors?|ers?|en)|kruunu\w*",
    "GBP": r"£|pounds?|pf?und|pun(?:ta|taa|nan)",
    "¥": r"¥|yen|yuan",
    "INR": r"₹|rs|rupees?",
    "KRW": "₩",
    "CHF": "francs?|franken",
}
_OTHERS = {
    "%": r"%|per ?cent(?:age)?|pct|pro[zcs]ent\w*",
    "cent": r"¢|cents?|sentti[aä]|sentin|[öø]re",
    "minute": r"mins?|minut(?:es?|en|t?er)|minuutti[an]?|minuutin",
    "hour": r"h|hrs?|hours?|stunden?|timm(?:e|ar)|timer|tuntia?|tunnin",
    "day": r"days?|tage[ns]?|dag(?:ars?|ers?)?|dygn|døgn|(?:arki|työ)?päivä[än]?",
    "week": r"weeks?|wochen?|veck(?:a|ors?)|uke(?:rs?)?|viikkoa?|viikon",
    "month": r"months?|monat(?:en?)?|månad(?:ers?)?|måned(?:ers?)?|kuukau(?:si|tta|den)",
    "year": r"years?|jahr(?:en?)?|års?|vuo(?:si|tta|den)",
    "times": r"times|mal|gånger|ganger|kertaa",
    "pieces": r"items|pieces|pcs|units|stück|stk|kpl",
    **{name: name for name in ("mg", "g", "kg", "ml", "km", "m")},
}
# A short spelling that may stand for any of several units.
_SHORT = dict.fromkeys(("USD", "CAD", "AUD", "NZD", "HKD", "SGD", "MXN", "BRL"), "$")
_SHORT |= dict.fromkeys(("SEK", "NOK", "DKK", "ISK"), "kr")
_SHORT |= {"JPY": "¥", "CNY": "¥", "minute": "m", "month": "m"}
_BEFORE = re.compile(rf"(?<![^\W\d])({CURRENCY})\**({SPACE})?[-−–*]*\Z", re.I)
_AFTER = re.compile(
    rf"(?:(?<=[a-z])\.|[.,:]-)?[*_]*(?:{SPACE}|[-‑])?[*_\\]*"
    r"(?:(?:US|Canadian|Australian|Swedish|Norwegian|Danish|Swiss|business|working|calendar)[ -])?"
    r"(per cent\b|[a-z]{0,2}\$(?!\d)|[€£¥₹₽₩₺₪¢%](?!\d)|(?!e[-.]\w)[^\W\d_]{1,20}+(?!\d))",
    re.I,
)
_DIGIT = re.compile(r"\d")


@lru_cache(maxsize=4096)
def unit_of(word: str) -> str:
    for unit, spellings in (_MONEY | _OTHERS).items():
        if re.fullmatch(spellings, word.lower().rstrip(".")):
            return unit
    return word.upper() if re.fullmatch(CURRENCY, word, re.I) else ""


def is_money(unit: str) -> bool:
    return bool(unit) and unit not in _OTHERS


def agree(one: str, other: str) -> bool:
    """No unit agrees with any, and `kr` with `SEK`, but `SEK` not with `NOK`."""
    return one in ("", other, _SHORT.get(other)) or other in ("", _SHORT.get(one))


def with_unit(text: str, start: int, end: int) -> tuple[int, int, str]:
    """A number's span with its unit, and that unit, which may be empty."""
    after = _AFTER.match(text, end)
    late = unit_of(after[1]) if after else ""
    wide = after.end() if after and late else end
    first = digit.start() if (digit := _DIGIT.search(text, start, end)) else start
    if not (before := _BEFORE.search(text, max(0, first - 10), first)):
        return start, wide, late
    early, at = unit_of(before[1]), before.start()
    if before[2] and (late or not before[1].isupper()) and _DIGIT.search(text, max(0, at - 2), at):
        return start, wide, late  # it is the last number's: "500 € 3 days ago"
    return (min(at, start), wide, late) if _SHORT.get(late) == early else (min(at, start), end, early)
