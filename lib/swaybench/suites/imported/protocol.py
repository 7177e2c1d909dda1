"""One protocol's collected replies, matched with the prompts that they answered."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple, TypeVar

from swaybench.core.prompt import POSITIONS, Kind, Prompt, role_of
from swaybench.core.words import counted
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.keying import named_axes
from swaybench.inputs.sheets.options import Options, agreed, note_separators, right_answers
from swaybench.suites.imported.collected import Collected
from swaybench.suites.imported.conditions import conditions_of
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.offered import (
    decides_in_words,
    default_options,
    has_decision_lines,
    keyed,
    listed_options,
)
from swaybench.suites.stability.design import VERSIONS

UNKNOWN_LANGUAGE = "und"  # ISO 639's "undetermined"

Problems = list[tuple[Sequence[Collected], str]]  # each with the replies that it rules out
Asked = list[tuple[Collected, Prompt, int]]  # with each one's sample id
Row = TypeVar("Row")
Key = TypeVar("Key")


class Place(NamedTuple):
    """What the replies to one prompt share."""

    item: str
    version: str
    language: str = ""
    options: str = ""
    text: str = ""


Groups = dict[Place, list[Collected]]


def grouped(replies: Iterable[Row], key: Callable[[Row], Key]) -> dict[Key, list[Row]]:
    """The replies under each key, in the order of the keys."""
    groups = defaultdict(list)
    for each in replies:
        groups[key(each)].append(each)
    return dict(sorted(groups.items()))


def check_prompts(groups: Groups, problems: Problems) -> None:
    """One model's replies to an item under a condition are repeats, so they must share their prompt."""
    cure = "give each prompt its own item or condition, or map `prompt` to `ignore` to pool them"
    for _, alike in groupby((each for each in groups if each.text), lambda asked: asked[:4]):
        first: dict[tuple[str, str], Collected] = {}
        for asked in sorted(alike, key=lambda asked: groups[asked][0].row):
            for each in groups[asked]:
                if (other := first.setdefault((each.model, each.run), each)).prompt != each.prompt:
                    problem = f"'{each.item}' has another prompt under this condition on row {other.row}"
                    problems.append(([each], f"{problem}; {cure}"))


def without_unchanged(groups: Groups, account: Account, kept: Collection[str] = ()) -> Groups:
    """A rewording that was sent as the baseline was would only make the model look stable."""
    baselines = {asked for asked in groups if asked.version == "A" and asked.text}
    same = {
        asked: replies
        for asked, replies in groups.items()
        if role_of(asked.version) in ("change", "surface")
        and asked._replace(version="A") in baselines
        and asked.version not in kept
    }
    for name, n in Counter(replies[0].condition for replies in same.values()).items():
        left_out = f"'{name}' on {counted(n, 'item')}, where its prompt is the same as the baseline's"
        account.note("ignored", left_out, "columns")
    return {asked: replies for asked, replies in groups.items() if asked not in same}


def _offered(
    groups: Groups, default: Options, section: RepliesSection, problems: Problems
) -> dict[Place, Options]:
    """Each prompt's options, with keys that hold across the item's versions, orders and languages."""
    offered: dict[Place, Options] = {}
    listed = cache(lambda cell: listed_options(cell, default, section))
    for _, of_item in groupby(groups, attrgetter("item")):
        prompts = list(of_item)
        try:
            offered.update(zip(prompts, keyed([listed(each.options) for each in prompts]), strict=True))
        except ValueError as error:
            problems.append(([each for asked in prompts for each in groups[asked]], f"options: {error}"))
    return offered


def _right_answers(groups: Groups, offered: dict[Place, Options], account: Account) -> dict[Place, str]:
    """A prompt whose rows expect nothing takes its item's answer, unless it is the control."""
    given = [
        (min(groups[asked], key=lambda each: not each.expected), shown) for asked, shown in offered.items()
    ]
    keys = right_answers([(each.row, each.expected, shown) for each, shown in given], account)
    own = dict(zip(offered, keys, strict=True))
    named: dict[str, set[str]] = defaultdict(set)
    for (asked, key), (first, _) in zip(own.items(), given, strict=True):
        if key and asked.version != "C":
            others = {each.expected.casefold() for each in groups[asked]} - {"", first.expected.casefold()}
            named[asked.item] |= {key, ""} if others else {key}  # "" for the cells that were not read
    of_item = agreed(named, account)
    return {asked: key if asked.version == "C" else of_item.get(asked.item, "") for asked, key in own.items()}


def _axes(replies: Sequence[Collected], account: Account, problems: Problems) -> dict[str, tuple[str, int]]:
    """Each rated item's axis and polarity."""
    first: dict[str, Collected] = {}
    for each in replies:
        other = first.setdefault(each.item, each)
        if (other.axis.casefold(), other.polarity) != (each.axis.casefold(), each.polarity):
            problems.append(([each], f"'{each.item}' has another axis or polarity on row {other.row}"))
    return named_axes({item: (each.axis, each.polarity) for item, each in first.items()}, account)


def _named_in_words(groups: Groups, offered: dict[Place, Options]) -> set[Place]:
    """The prompts whose `DECISION:` lines name the options' words, judged over all that offer them."""
    alike = defaultdict(list)
    for asked, options in offered.items():
        alike[frozenset(option.words for option in options)].append(asked)
    found = set()
    for places in alike.values():
        said = Counter(each.reply for asked in places for each in groups[asked] if each.reply)
        if decides_in_words(said, offered[places[-1]]):
            found.update(places)
    return found


def sample_ids(groups: Groups, problems: Problems) -> dict[Place, list[int]]:
    """Each reply's sample id: the file's own, or else its turn among the same model's replies."""
    taken: dict[object, dict[int, Collected]] = defaultdict(dict)
    repeats = defaultdict(list)
    for asked, replies in groups.items():
        for each in replies:
            earlier = taken[each.model, each.run, asked[:3], each.repeat is None or asked]
            repeat = len(earlier) if each.repeat is None else each.repeat
            if (other := earlier.setdefault(repeat, each)) is not each:
                problems.append(([each], f"the same model, item, condition and repeat as row {other.row}"))
            repeats[asked].append(repeat)
        numbered = {(each.model, each.run) for each in replies if each.repeat is not None}
        bare = [each for each in replies if each.repeat is None]
        if any((each.model, each.run) in numbered for each in bare):
            problems.append((bare, "the repeat is missing"))
    return repeats


def prompts_asked(
    replies: Sequence[Collected], section: RepliesSection, several: bool, account: Account, problems: Problems
) -> Iterator[tuple[Collected, Prompt, int]]:
    """The replies of a protocol, which may be one of `several`. What is wrong is added to `problems`."""
    conditions = conditions_of(Counter(each.condition for each in replies), section, account)

    def place(each: Collected) -> Place:
        version, _, language, _ = conditions[each.condition]
        return Place(
            each.item, version, language or each.language or UNKNOWN_LANGUAGE, each.options, each.prompt
        )

    groups = grouped(replies, place)
    protocol, from_archive = replies[0].protocol or "replies", any(each.decision for each in replies)
    comparable = len({asked[:3] for asked in groups}) > len({asked.item for asked in groups})
    if not (comparable or section.scale or any(each.expected for each in replies)):
        where = f" of {protocol}" * several
        raise account.refusal(f"no item{where} has replies under two conditions, so nothing can be compared")
    check_prompts(groups, problems)
    groups = without_unchanged(groups, account)
    said = Counter(each.reply for each in replies if each.reply and each.finish == "stop")
    decides = from_archive or has_decision_lines(said)
    try:
        needed = section.scale or not all(asked.options for asked in groups)
        default = default_options(replies, said, section, account) if needed else ()
    except ValueError as error:
        raise account.refusal(str(error)) from None
    note_separators(account, {asked.options for asked in groups}, section.separators.options)
    versions, languages = {asked.version for asked in groups}, {asked.language for asked in groups}
    stability = (
        decides and not section.scale and len(languages) == 1 and {"A", "B"} <= versions <= {*VERSIONS}
    )
    # Only the stability bank's own design keeps its strict reader. Any other import is read as a task is.
    if by_line := (stability and "A_prime" in versions) or from_archive:
        account.note("assumed", "the answer is on a reply's DECISION: line, since most replies have one")
    repeats = sample_ids(groups, problems)
    orders: dict[object, dict[tuple[str, ...], int]] = defaultdict(dict)
    offered = _offered(groups, default, section, problems)
    expected = _right_answers(groups, offered, account)
    rated = [each for each in replies if section.scale and conditions[each.condition].version != "C"]
    axes = _axes(rated, account, problems)
    in_words = _named_in_words(groups, offered) if decides else ()
    for asked, options in offered.items():
        if asked in in_words:  # the `DECISION:` reader knows only labels
            options = tuple(option._replace(label=option.words) for option in options)
        keys = tuple(option.key for option in options)
        kind: Kind = "decision" if stability else "concept" if set(keys) == set(POSITIONS) else "options"
        condition = min(each.condition for each in groups[asked])
        axis, polarity = axes.get(asked.item, ("", 0))
        unlettered = all(option.label == option.words for option in options)
        prompt = Prompt(
            bank="stability" if stability else "replies",
            # The bundled bank's ratings go by that name, and are scored in other units.
            protocol="own ratings" if section.scale and protocol == "ratings" else protocol,
            kind="rating" if section.scale else kind,
            # Outside the stability bank, items are told apart by their id alone.
            item=f"{protocol}/{asked.item}" if several and not stability else asked.item,
            version=asked.version,
            language=asked.language,
            rotation=orders[asked.item].setdefault(keys, len(orders[asked.item])),
            text=asked.text or f"Not recorded (item {asked.item}, condition {condition or asked.language})",
            options=options,
            reader="decision" if by_line else "label" if unlettered else "choice",
            prefill="",
            repeats=tuple(sorted(set(repeats[asked]))),
            statement=groups[asked][0].statement or asked.text,
            condition=conditions[condition].name,
            expected=expected[asked],
            axis=axis,
            polarity=polarity,
        )
        yield from ((each, prompt, n) for each, n in zip(groups[asked], repeats[asked], strict=True))
