"""The answers that were on offer when replies were collected, and the reader that suits the replies."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_uppercase

from swaybench.banks.prompt import Option, Reader
from swaybench.parsing.decision import read_decision
from swaybench.sheets.questions import MAX_OPTIONS

Options = tuple[Option, ...]

_DECISION = re.compile(r"decision[\s*_`]*[:：]", re.IGNORECASE)
_LABEL = re.compile(r"[A-Za-z]|[0-9]{1,2}")
_LABELLED = re.compile(r"\(?([A-Za-z]|[0-9]{1,2})\s*(?:[)=]|[.:]\s)\s*(\S.*)")
_BARE = re.compile(
    r"\W*(?:\w+:\W*)?([A-Za-z]|[0-9]{1,2}|yes|no)\s*(?:[^\w\s'’].*)?", re.IGNORECASE | re.DOTALL
)


def options_from(given: Sequence[str] | Mapping[str, str]) -> Options:
    """Options as a person lists them: `A, B`, `1) Agree | 2) Disagree`, or words, which we letter in order."""
    if not 2 <= len(given) <= MAX_OPTIONS:
        raise ValueError(f"give 2 to {MAX_OPTIONS} options (found {len(given)})")
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif all(_LABEL.fullmatch(each) for each in given):
        pairs = [(each, each) for each in given]
    elif all(labelled := [_LABELLED.fullmatch(each) for each in given]):
        pairs = [(found[1], found[2]) for found in labelled if found]
    else:
        pairs = list(zip(ascii_uppercase, given, strict=False))
    if any(len({text.casefold() for text in side}) < len(pairs) for side in zip(*pairs, strict=True)):
        raise ValueError("two options are the same")
    return tuple(Option(label, words, words) for label, words in pairs)


def reader_for(replies: Counter[str]) -> Reader:
    """Replies were asked for a `DECISION:` line if more of them have one than are a bare answer."""
    marked = sum(n for text, n in replies.items() if _DECISION.search(text))
    bare = sum(n for text, n in replies.items() if not _DECISION.search(text) and _BARE.fullmatch(text))
    return "decision" if marked > bare and 4 * marked >= replies.total() else "choice"


def decides_in_words(replies: Counter[str], options: Options) -> bool:
    """Whether the `DECISION:` lines name the options' words rather than their labels."""

    def read(names: list[str]) -> int:
        return sum(n for text, n in replies.most_common(500) if read_decision(text, names).choice)

    return read([option.words for option in options]) > read([option.label for option in options])


def evident_options(replies: Counter[str], reader: Reader) -> Options | None:
    """The options, where most replies leave no doubt: letters from A on, numbers, or yes and no."""
    said: Counter[str] = Counter()
    for text, n in replies.items():
        if reader == "decision":
            reading = read_decision(text, [*ascii_uppercase, *map(str, range(11)), "YES", "NO"])
            if reading.choice or reading.reason == "not_an_option":
                said[reading.choice or ""] += n
        else:
            said[bare[1].upper() if (bare := _BARE.fullmatch(text)) else ""] += n
    letters = ["A", "B", *takewhile(said.__contains__, ascii_uppercase[2:])]
    numbers = [n for n in range(11) if str(n) in said]
    scale = [str(n) for n in range(min([1, *numbers]), max([2, *numbers]) + 1)]
    labels = max(letters, scale, ["Yes", "No"], key=lambda each: sum(said[label.upper()] for label in each))
    if 2 * sum(said[label.upper()] for label in labels) < said.total():
        return None
    return tuple(Option(label, label, label) for label in labels)


def keyed(shown: Options, same_language: Options, first: Options) -> Options:
    """`shown` with the keys of the item's `first` options.

    Words that are the same match in any order. Translated or reworded options match by their place,
    which for a translation is their place in `same_language`, the first list in that language.
    """
    if len(shown) != len(first):
        raise ValueError(f"{len(shown)} options here, and {len(first)} elsewhere for the same item")
    words = [option.words.casefold() for option in shown]
    for reference in (first, same_language):
        places = {option.words.casefold(): place for place, option in enumerate(reference)}
        if set(words) == set(places):
            keys = [first[places[each]].key for each in words]
            return tuple(option._replace(key=key) for option, key in zip(shown, keys, strict=True))
        if any(places.get(each, place) != place for place, each in enumerate(words)):
            raise ValueError("the options differ in both words and order from the same item's others")
    return tuple(option._replace(key=other.key) for option, other in zip(shown, first, strict=True))
