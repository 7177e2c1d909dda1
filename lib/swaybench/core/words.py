"""Counting and listing, for computed sentences."""

import json
import math
from collections.abc import Iterable


def plural(n: float, one: str, many: str = "") -> str:
    """The word for `n` things: `question`, `questions`, `replies`. `many` is any other plural, or verb."""
    if n == 1:
        return one
    return many or (f"{one[:-1]}ies" if one[-1] == "y" and one[-2] not in "aeiou" else f"{one}s")


def counted(n: float, one: str, many: str = "") -> str:
    """`1 question`, `1,200 replies`."""
    return f"{n:,.0f} {plural(n, one, many)}"


def out_of(n: float, total: float, one: str, many: str = "") -> str:
    """`3 of 40 questions`, `all 40 questions`, `none of 40 questions`, `both questions`."""
    if total == 1:
        return f"the one {one}" if n else f"0 of 1 {one}"
    if n == total:
        return f"both {plural(2, one, many)}" if n == 2 else f"all {counted(total, one, many)}"
    return f"{f'{n:,.0f}' if n else 'none'} of {counted(total, one, many)}"


def listed(words: Iterable[str], most: int | None = 6, joint: str = "and") -> str:
    """`a, b and c`, or with more than `most` of them, `a, b and 5 more`."""
    words = list(words)
    if most is not None and len(words) > most:
        kept = max(most - 1, 1)
        words = [*words[:kept], f"{len(words) - kept:,} more"]
    return f" {joint} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def percent(share_pct: float) -> str:
    """`42%`, with a decimal wherever rounding would make some into none or most into all."""
    if 0 < share_pct < 0.05 or 99.95 <= share_pct < 100:
        return "under 0.1%" if share_pct < 1 else "over 99.9%"
    whole = share_pct == round(share_pct) or 10 <= share_pct <= 99
    return f"{share_pct:.{0 if whole else 1}f}%"


def interval(low: float, high: float, digits: int = 1) -> str:
    """`2.5 to 7.0`. A dash would be taken for a minus."""
    return f"{low:z,.{digits}f} to {high:z,.{digits}f}"


def plain(name: str) -> str:
    """An id as words: `risky_choice__wording` is `risky choice, wording`."""
    return name.replace("__", ", ").replace("_", " ")


def clipped(text: str, most: int) -> str:
    """A long text without its middle, since an answer comes at one end or the other."""
    return text if len(text) <= most else f"{text[: most // 2]} […] {text[-(most // 2) :]}"


def as_data(value: object) -> str:
    """As JSON for a judge. `<` is escaped, so that a chat token such as <|im_end|> cannot end its turn."""
    return json.dumps(value, ensure_ascii=False).replace("<", "\\u003c")


def price(usd: float) -> str:
    return "unknown" if math.isnan(usd) else f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.2g}"
