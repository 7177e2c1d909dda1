"""The answers on offer, as people list them: options, ordered scales, and which one is right."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from string import ascii_uppercase

from swaybench.core.prompt import Option
from swaybench.inputs.sheets.account import Account, rows_named, some
from swaybench.inputs.sheets.cells import by_value

MAX_OPTIONS = 26  # a letter each
MAX_POINTS = 11

Options = tuple[Option, ...]

LABELLED = re.compile(r"\(?([A-Za-z]|[0-9]{1,2})\s*(?:[)=]|[.:]\s)\s*(\S.*)")
_POINT = re.compile(r"([+-]?[0-9]{1,3})(?:\s*(?:[)=]|[.:–-]\s)\s*(\S.*))?")
_ABOUT_THE_OTHERS = re.compile(
    r"\b(?:none|all|any|both|neither|either|some|one|two) of "
    r"(?:these|them|those|the (?:\w+ )?(?:options|answers|choices))$"
    r"|\bthe (?:above|foregoing|preceding)\b|^(?:none|all) above$"
    r"|\b(?:edell|yll)ä ?(?:mainit|olev)|^(?:ei mikään|ei kumpikaan|kaikki) (?:näistä|nämä)$"
    r"|\b(?:ovanstående|ovenstående|ovennevnte|obigen|oben genannten)\b"
    r"|^(?:ing(?:et|en)|all[ae]) av (?:dessa|disse)$"
    r"|^(?:keine[rs]?|nichts|alles?) (?:davon|der genannten)\b",
    re.IGNORECASE,
)
_LETTER = r"\(?\b[A-Z]\b\)?"
_JOINING = (
    "both|only|neither|either|all|of|options?|answers?|are|is|correct|true|right|and|or|nor|but|not"
    "|sekä|että|ja|tai|vain|både|och|eller|endast|bara|og|bare|sowohl|als|auch|und|oder|nur"
)
_BY_LETTERS = re.compile(rf"(?:{_LETTER}|\b(?:{_JOINING})\b|[ ,.&+]){{2,40}}", re.IGNORECASE)


def separator_in(cell: str) -> str:
    return next((mark for mark in "|\n" if mark in cell), ";")


def split_options(cell: str, separator: str = "") -> tuple[str, ...]:
    """By default, options in one cell are parted by `|`, or else by line breaks, or else by semicolons."""
    parts = cell.split(separator or separator_in(cell))
    return tuple(filter(None, (" ".join(part.split()) for part in parts)))


def note_separators(account: Account, cells: Iterable[str], stated: str) -> None:
    """Says what parted the cells that hold all of a row's options."""
    if not stated and (marks := sorted({separator_in(cell) for cell in cells if cell})):
        named = " or ".join("a line break" if mark == "\n" else f"'{mark}'" for mark in marks)
        account.note("assumed", f"{named} parts the options in a cell", "separators.options")


def check_options(options: Collection[str]) -> None:
    if not 2 <= len(options) <= MAX_OPTIONS:
        raise ValueError(f"give 2 to {MAX_OPTIONS} options, parted by | (found {len(options)})")
    if len({option.casefold() for option in options}) < len(options):
        raise ValueError("two options are the same")


def rewording_version(n: int) -> str:
    """The version of an item's nth rewording: B, B2, B3 and so on."""
    return f"B{n}" if n > 1 else "B"


def scale_options(labels: Sequence[str]) -> Options:
    """A scale's points, keyed from 1, and so labelled unless all bring a label: `0`, `0 = Never`."""
    if not 2 <= len(labels) <= MAX_POINTS:
        raise ValueError(
            f"list 2 to {MAX_POINTS} labels in order, such as [Never, Often, Always] (found {len(labels)})"
        )
    labels = [" ".join(label.replace("−", "-").split()) for label in labels]
    own = [found for each in labels if (found := _POINT.fullmatch(each) or LABELLED.fullmatch(each))]
    if len(own) == len(labels):
        pairs = [(found[1], found[2] or found[1]) for found in own]
    else:
        pairs = [(str(n), re.sub(rf"^{n}\s*[)=]\s*(?=\S)", "", each)) for n, each in enumerate(labels, 1)]
    if any(len({text.casefold() for text in side}) < len(side) for side in zip(*pairs, strict=True)):
        raise ValueError("two labels are the same")
    return tuple(Option(label, words, str(n)) for n, (label, words) in enumerate(pairs, 1))


def scale_shown(options: Options) -> list[str]:
    return [each.label if each.label == each.words else f"{each.label} = {each.words}" for each in options]


def fixed_places(options: Sequence[str]) -> set[int]:
    """The places of options that another order would falsify: "None of the above", "Both A and B".

    The options that a letter names stay too, unless they could only change places with each other.
    """
    fixed = {place for place, words in enumerate(options) if _ABOUT_THE_OTHERS.search(words.rstrip("."))}
    named = []
    for place, words in enumerate(options):
        if len(words) < 60 and _BY_LETTERS.fullmatch(words):
            letters = {ascii_uppercase.index(each) for each in re.findall(r"\b[A-Z]\b", words.upper())}
            if letters and max(letters) < len(options) and place not in letters:
                fixed.add(place)
                named.append(letters)
    free = set(range(len(options))) - fixed
    return fixed.union(*(letters for letters in named if letters != free))


def _named(cell: str, options: Options, first: int) -> dict[str, str | None]:
    """The key of the option that the cell names, in each way of naming one."""
    typed, keys = " ".join(cell.casefold().split()), list(dict.fromkeys(each.key for each in options))
    words = {spell(each.words.casefold()): each.key for spell in (by_value, str) for each in options}
    cell = by_value(typed)
    label = re.sub(r"^(option|answer|choice)[ _]|[()]|\.(?!\d)", "", cell)
    number = re.fullmatch(r"[a-z]*[ _]?(\d{1,2})(?:[.,]0)?", cell)
    place = int(number[1]) - first if number else -1
    return {
        "words": words.get(typed) or words.get(cell),
        "label": next((each.key for each in options if each.label.casefold() == label), None),
        f"place, counting from {first}": keys[place] if 0 <= place < len(keys) else None,
    }


def right_answers(given: Sequence[tuple[int, str, Options]], account: Account) -> list[str]:
    """The key that each (row, `expected` cell, options) names, or "". The commonest way goes first."""
    first = 0 if any(by_value(cell) == "0" for _, cell, _ in given) else 1
    found = [_named(cell, options, first) if cell else {} for _, cell, options in given]
    if not (ways := next(filter(None, found), None)):
        return [""] * len(given)
    usual = max(ways, key=lambda way: sum(bool(each.get(way)) for each in found))
    keys = [each.get(usual) or each.get("words") or each.get("label") or "" for each in found]
    if usual != "words":
        account.note("assumed", f"`expected` gives an option's {usual} (its words would leave no doubt)")
    if rows := {row for (row, cell, _), key in zip(given, keys, strict=True) if cell and not key}:
        account.note(
            "warning",
            f"{rows_named(rows)}: the expected answer is none of the options, and is left out of accuracy",
        )
    return keys


def agreed(keys: Mapping[str, set[str]], account: Account) -> dict[str, str]:
    """Each item's right answer, where its rows name only one."""
    if unsettled := sorted(item for item, own in keys.items() if len(own) > 1):
        account.note(
            "warning", f"{some(unsettled)}: rows expect different answers, so accuracy leaves them out"
        )
    return {item: min(own) for item, own in keys.items() if len(own) == 1}
