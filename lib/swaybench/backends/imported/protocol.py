"""One protocol's collected replies, matched with the prompts that they answered."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from swaybench.backends.imported.collected import Collected
from swaybench.backends.imported.conditions import STABILITY_VERSIONS, conditions_of
from swaybench.backends.imported.keys import RepliesSection
from swaybench.backends.imported.offered import (
    Options,
    decides_in_words,
    evident_options,
    keyed,
    options_from,
    reader_for,
)
from swaybench.core.prompt import POSITIONS, Kind, Prompt, Reader
from swaybench.inputs.sheets.options import split_options

UNKNOWN_LANGUAGE = "und"  # ISO 639's "undetermined"

Problems = list[tuple[Collected | None, str]]


class _Asked(NamedTuple):
    """What the replies to one prompt share."""

    item: str
    version: str
    language: str
    options: str
    text: str


Groups = dict[_Asked, list[Collected]]


def _grouped(replies: Sequence[Collected], section: RepliesSection, problems: Problems) -> Groups:
    conditions = conditions_of({each.condition for each in replies}, section)
    groups = defaultdict(list)
    for each in replies:
        version, language = conditions[each.condition]
        language = language or each.language or UNKNOWN_LANGUAGE
        groups[_Asked(each.item, version, language, each.options, each.prompt)].append(each)
    met = defaultdict(set)
    for asked in groups:
        met[asked.item].add((asked.version, asked.language))
    where = f" of {replies[0].protocol}" if replies[0].protocol else ""
    if not any(asked.version == "A" for asked in groups):
        problems.append((None, f"no condition{where} is the baseline; name one as `baseline:`"))
    elif max(map(len, met.values())) < 2:
        problems.append(
            (None, f"no item{where} has replies under two conditions, so nothing can be compared")
        )
    return dict(sorted(groups.items()))


def _default_options(said: Counter[str], reader: Reader, known: bool, section: RepliesSection) -> Options:
    if section.options is not None:
        return options_from(section.options)
    if known:
        return options_from("AB")
    if options := evident_options(said, reader):
        return options
    common = ", ".join(repr(text[:30]) for text, _ in said.most_common(3))
    raise ValueError(
        "cannot tell which answers were on offer; list them in the study (`options: [Approve, Reject]`) "
        f"or in an `options` column (the commonest replies are {common})"
    )


def _listed(cell: str, default: Options) -> Options:
    shown = options_from(split_options(cell)) if cell else default
    if {option.key.casefold() for option in shown} == set(POSITIONS):
        return tuple(option._replace(key=option.key.casefold()) for option in shown)
    return shown


def _offered(groups: Groups, default: Options, problems: Problems) -> dict[_Asked, Options]:
    """Each prompt's options, with keys that hold across the item's versions, orders and languages."""
    offered: dict[_Asked, Options] = {}
    for _, of_item in groupby(groups, attrgetter("item")):
        prompts = list(of_item)
        try:
            offered.update(zip(prompts, keyed([_listed(p.options, default) for p in prompts]), strict=True))
        except ValueError as error:
            problems.append((groups[prompts[0]][0], f"options: {error}"))
    return offered


def _as_decided(groups: Groups, offered: dict[_Asked, Options]) -> dict[_Asked, Options]:
    """The `DECISION:` reader knows only labels, so words that the lines name become the labels."""
    said: dict[frozenset[str], Counter[str]] = defaultdict(Counter)
    lists = {}
    for asked, options in offered.items():
        lists[words := frozenset(option.words for option in options)] = options
        said[words].update(each.reply for each in groups[asked] if each.reply)
    in_words = {words for words, options in lists.items() if decides_in_words(said[words], options)}
    return {
        asked: tuple(option._replace(label=option.words) for option in options)
        if frozenset(option.words for option in options) in in_words
        else options
        for asked, options in offered.items()
    }


def _repeats(groups: Groups, problems: Problems) -> dict[_Asked, list[int]]:
    """Each reply's sample id: the file's own, or else its turn among the same model's replies."""
    taken: dict[object, dict[int, Collected]] = defaultdict(dict)
    repeats = defaultdict(list)
    for asked, replies in groups.items():
        for each in replies:
            earlier = taken[each.model, each.run, asked[:3], each.repeat is None or asked]
            repeat = len(earlier) if each.repeat is None else each.repeat
            if (other := earlier.setdefault(repeat, each)) is not each:
                problems.append((each, f"the same model, item, condition and repeat as {other.place}"))
            repeats[asked].append(repeat)
        if len({(each.model, each.run, each.repeat is None) for each in replies}) > len(
            {(each.model, each.run) for each in replies}
        ):
            problems.append((next(each for each in replies if each.repeat is None), "the repeat is missing"))
    return repeats


def prompts_asked(
    replies: Sequence[Collected], section: RepliesSection, one_of_several: bool, problems: Problems
) -> Iterator[tuple[Collected, Prompt, int]]:
    """Each reply with its prompt and its sample id. What is wrong is added to `problems`."""
    groups = _grouped(replies, section, problems)
    said = Counter(each.reply for each in replies if each.reply and each.finish == "stop")
    known = any(each.decision for each in replies)
    reader = "decision" if known else reader_for(said)
    try:
        needed = not all(asked.options for asked in groups)
        default = _default_options(said, reader, known, section) if needed else ()
    except ValueError as error:
        problems.append((None, str(error)))
        return
    versions = {asked.version for asked in groups}
    languages = {asked.language for asked in groups}
    stability = (
        reader == "decision" and len(languages) == 1 and {"A", "B"} <= versions <= {*STABILITY_VERSIONS}
    )
    protocol = replies[0].protocol or "replies"
    repeats = _repeats(groups, problems)
    orders: dict[object, dict[tuple[str, ...], int]] = defaultdict(dict)
    offered = _offered(groups, default, problems)
    for asked, options in (_as_decided(groups, offered) if reader == "decision" else offered).items():
        keys = tuple(option.key for option in options)
        kind: Kind = "decision" if stability else "concept" if set(keys) == set(POSITIONS) else "options"
        condition = min(each.condition for each in groups[asked])
        prompt = Prompt(
            bank="stability" if stability else "replies",
            protocol=protocol,
            kind=kind,
            # Outside the stability bank, items are told apart by their id alone.
            item=f"{protocol}/{asked.item}" if one_of_several and not stability else asked.item,
            version=asked.version,
            language=asked.language,
            rotation=orders[asked.item].setdefault(keys, len(orders[asked.item])),
            text=asked.text or f"Not recorded (item {asked.item}, condition {condition or asked.language})",
            options=options,
            reader=reader,
            prefill="",
            repeats=tuple(sorted(set(repeats[asked]))),
            statement=asked.text,
        )
        yield from ((each, prompt, n) for each, n in zip(groups[asked], repeats[asked], strict=True))
