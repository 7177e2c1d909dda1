"""The answers that were on offer when replies were collected, and the reader that suits the replies."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import takewhile
from string import ascii_uppercase

from swaybench.answers.decision import read_decision
from swaybench.core.prompt import POSITIONS, Option
from swaybench.inputs.sheets.account import Account, some
from swaybench.inputs.sheets.options import (
    LABELLED,
    Options,
    check_options,
    scale_options,
    scale_shown,
    split_options,
)
from swaybench.suites.imported.collected import Collected
from swaybench.suites.imported.keys import RepliesSection

_DECISION = re.compile(r"decision[\s*_`]*[:：]", re.IGNORECASE)
_LABEL = re.compile(r"[A-Za-z]|[0-9]{1,2}")
_BARE = re.compile(
    r"\W*(?:\w+:\W*)?([A-Za-z]|[0-9]{1,2}|yes|no)\s*(?:[^\w\s'’].*)?", re.IGNORECASE | re.DOTALL
)


def options_from(given: Sequence[str] | Mapping[str, str]) -> Options:
    """Options as a person lists them: `A, B`, `1) Agree | 2) Disagree`, or words, lettered in order."""
    check_options(given)
    if isinstance(given, Mapping):
        pairs = list(given.items())
    elif all(_LABEL.fullmatch(each) for each in given):
        pairs = [(each, each) for each in given]
    elif all(labelled := [LABELLED.fullmatch(each) for each in given]):
        pairs = [(found[1], found[2]) for found in labelled if found]
    else:
        pairs = list(zip(ascii_uppercase, given, strict=False))
    for side in zip(*pairs, strict=True):
        check_options(side)
    if not all(_LABEL.fullmatch(label) and label.isdigit() == pairs[0][0].isdigit() for label, _ in pairs):
        raise ValueError("the options' labels must be all single letters or all numbers")
    return tuple(Option(label, words, words) for label, words in pairs)


def has_decision_lines(replies: Counter[str]) -> bool:
    """Replies were asked for a `DECISION:` line if more of them have one than are a bare answer."""
    marked = sum(n for text, n in replies.items() if _DECISION.search(text))
    bare = sum(n for text, n in replies.items() if not _DECISION.search(text) and _BARE.fullmatch(text))
    return marked > bare and 4 * marked >= replies.total()


def decides_in_words(replies: Counter[str], options: Options) -> bool:
    """Whether the `DECISION:` lines name the options' words rather than their labels."""

    def read(names: list[str]) -> int:
        return sum(n for text, n in replies.most_common(500) if read_decision(text, names).choice)

    return read([option.words for option in options]) > read([option.label for option in options])


def _evident_options(replies: Counter[str]) -> Options | None:
    """The options, where most replies leave no doubt: letters from A on, numbers, or yes and no."""
    said, decides = Counter[str](), has_decision_lines(replies)
    for text, n in replies.items():
        if decides:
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
    return options_from(labels)


def default_options(
    replies: Sequence[Collected], said: Counter[str], section: RepliesSection, account: Account
) -> Options:
    """Those of a row that lists none."""
    if section.scale or section.options:
        options = scale_options(section.scale) if section.scale else options_from(section.options)
        key = "scale" if section.scale else "options"
        account.note("used", f"the {key} {some(scale_shown(options), 11, quote='')}", key)
        return options
    if any(each.decision for each in replies):
        return options_from("AB")
    expected = sorted({each.expected for each in replies} - {""})
    if evident := _evident_options(said) or (options_from(expected) if len(expected) > 1 else None):
        account.note("assumed", f"the options are {some(each.words for each in evident)}", "options")
        return evident
    common = ", ".join(repr(text[:30]) for text, _ in said.most_common(3))
    raise ValueError(
        "cannot tell which answers were on offer; list them in the study (`options: [Approve, Reject]`, or "
        f"`scale` if they are in order) or in an `options` column (the commonest replies are {common})"
    )


def listed_options(cell: str, default: Options, section: RepliesSection) -> Options:
    """Options as a row lists them. Points of a scale, and positions, keep their keys in any order."""
    shown = options_from(split_options(cell, section.separators.options)) if cell else default
    points = {each.words.casefold(): each.key for each in default}
    keys = points if section.scale else {each: each for each in POSITIONS}
    if {each.words.casefold() for each in shown} == keys.keys():
        return tuple(each._replace(key=keys[each.words.casefold()]) for each in shown)
    if section.scale:
        raise ValueError("these are not the labels of `scale`; correct them, or map the column to `ignore`")
    return shown


def keyed(lists: Sequence[Options]) -> list[Options]:
    """All the lists of options that one item was shown with, under the keys of the first.

    The same words match in any order, and other words (a translation, a rewording) match by their place.
    Where both the words and the order vary, nothing says which option is which.
    """
    first = lists[0]
    if other := next((each for each in lists if len(each) != len(first)), None):
        raise ValueError(f"this item is shown with both {len(first)} and {len(other)} options")
    words = [[option.words.casefold() for option in each] for each in lists]
    if all(set(each) == set(words[0]) for each in words):
        places = [[words[0].index(word) for word in each] for each in words]
    else:
        placed = {(word, place) for each in words for place, word in enumerate(each)}
        if len(placed) > len(dict(placed)):
            raise ValueError("this item's options vary in both words and order; import one order at a time")
        places = [list(range(len(first)))] * len(lists)
    return [
        tuple(option._replace(key=first[place].key) for option, place in zip(each, order, strict=True))
        for each, order in zip(lists, places, strict=True)
    ]
