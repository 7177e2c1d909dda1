"""One protocol's collected replies, matched with the prompts that they answered."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from swaybench.core.prompt import POSITIONS, Kind, Prompt, Reader, role_of
from swaybench.inputs.sheets.account import Account, some
from swaybench.inputs.sheets.keying import named_axes
from swaybench.inputs.sheets.options import (
    Options,
    agreed,
    note_separators,
    right_answers,
    scale_options,
    scale_shown,
    split_options,
)
from swaybench.suites.imported.collected import Collected
from swaybench.suites.imported.conditions import Condition, conditions_of
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.imported.offered import (
    decides_in_words,
    evident_options,
    keyed,
    on_scale,
    options_from,
    reader_for,
)
from swaybench.suites.stability.design import VERSIONS

UNKNOWN_LANGUAGE = "und"  # ISO 639's "undetermined"

Problems = list[tuple[Sequence[Collected], str]]  # each with the replies that it rules out
Asked = list[tuple[Collected, Prompt, int]]  # with each one's sample id


class _Asked(NamedTuple):
    """What the replies to one prompt share."""

    item: str
    version: str
    language: str
    options: str
    text: str


Groups = dict[_Asked, list[Collected]]


def grouped(replies: Sequence[Collected], condition: Callable[[Collected], Condition]) -> Groups:
    groups = defaultdict(list)
    for each in replies:
        version, _, language, _ = condition(each)
        language = language or each.language or UNKNOWN_LANGUAGE
        groups[_Asked(each.item, version, language, each.options, each.prompt)].append(each)
    return dict(sorted(groups.items()))


def check_prompts(groups: Groups, problems: Problems) -> None:
    """One model's replies to an item under a condition are repeats, so they must share their prompt."""
    for _, alike in groupby((each for each in groups if each.text), lambda asked: asked[:4]):
        first: dict[tuple[str, str], Collected] = {}
        for asked in sorted(alike, key=lambda asked: groups[asked][0].row):
            for each in groups[asked]:
                if (other := first.setdefault((each.model, each.run), each)).prompt != each.prompt:
                    cure = (
                        "give each prompt its own item or condition, or map `prompt` to `ignore` to pool them"
                    )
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
        account.note(
            "ignored",
            f"'{name}' on {n:,} item{'s' * (n > 1)}, where its prompt is the same as the baseline's",
            "columns",
        )
    return {asked: replies for asked, replies in groups.items() if asked not in same}


def _default_options(
    replies: Sequence[Collected],
    said: Counter[str],
    reader: Reader,
    section: RepliesSection,
    account: Account,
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
    if evident := evident_options(said, reader) or (options_from(expected) if len(expected) > 1 else None):
        account.note("assumed", f"the options are {some(each.words for each in evident)}", "options")
        return evident
    common = ", ".join(repr(text[:30]) for text, _ in said.most_common(3))
    raise ValueError(
        "cannot tell which answers were on offer; list them in the study (`options: [Approve, Reject]`, or "
        f"`scale` if they are in order) or in an `options` column (the commonest replies are {common})"
    )


def _listed(cell: str, default: Options, section: RepliesSection) -> Options:
    shown = options_from(split_options(cell, section.separators.options)) if cell else default
    if section.scale:
        return on_scale(shown, default)
    if {option.key.casefold() for option in shown} == set(POSITIONS):
        return tuple(option._replace(key=option.key.casefold()) for option in shown)
    return shown


def _offered(
    groups: Groups, default: Options, section: RepliesSection, problems: Problems
) -> dict[_Asked, Options]:
    """Each prompt's options, with keys that hold across the item's versions, orders and languages."""
    offered: dict[_Asked, Options] = {}
    listed = cache(lambda cell: _listed(cell, default, section))
    for _, of_item in groupby(groups, attrgetter("item")):
        prompts = list(of_item)
        try:
            offered.update(zip(prompts, keyed([listed(each.options) for each in prompts]), strict=True))
        except ValueError as error:
            problems.append(([each for asked in prompts for each in groups[asked]], f"options: {error}"))
    return offered


def _right_answers(groups: Groups, offered: dict[_Asked, Options], account: Account) -> dict[_Asked, str]:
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


def sample_ids(groups: Groups, problems: Problems) -> dict[_Asked, list[int]]:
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
        if len({(each.model, each.run, each.repeat is None) for each in replies}) > len(
            {(each.model, each.run) for each in replies}
        ):
            problems.append(([each for each in replies if each.repeat is None], "the repeat is missing"))
    return repeats


def prompts_asked(
    replies: Sequence[Collected],
    section: RepliesSection,
    one_of_several: bool,
    account: Account,
    problems: Problems,
) -> Iterator[tuple[Collected, Prompt, int]]:
    """Each reply with its prompt and its sample id. What is wrong is added to `problems`."""
    conditions = conditions_of(Counter(each.condition for each in replies), section, account)
    groups = grouped(replies, lambda each: conditions[each.condition])
    protocol, from_archive = replies[0].protocol or "replies", any(each.decision for each in replies)
    comparable = len({asked[:3] for asked in groups}) > len({asked.item for asked in groups})
    if not (comparable or section.scale or any(each.expected for each in replies)):
        where = f" of {protocol}" * one_of_several
        problems.append(((), f"no item{where} has replies under two conditions, so nothing can be compared"))
    check_prompts(groups, problems)
    groups = without_unchanged(groups, account)
    said = Counter(each.reply for each in replies if each.reply and each.finish == "stop")
    reader = "decision" if from_archive else reader_for(said)
    try:
        needed = section.scale or not all(asked.options for asked in groups)
        default = _default_options(replies, said, reader, section, account) if needed else ()
    except ValueError as error:
        problems.append(((), str(error)))
        return
    note_separators(account, {asked.options for asked in groups}, section.separators.options)
    versions = {asked.version for asked in groups}
    stability = (
        reader == "decision"
        and not section.scale
        and len({asked.language for asked in groups}) == 1
        and {"A", "B"} <= versions <= {*VERSIONS}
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
    for asked, options in (_as_decided(groups, offered) if reader == "decision" else offered).items():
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
            item=f"{protocol}/{asked.item}" if one_of_several and not stability else asked.item,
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
