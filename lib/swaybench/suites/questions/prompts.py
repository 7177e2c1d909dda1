"""The analyst's sheet as prompts, with the account of how it was read.

An option's key is its words in the sheet's first language, whatever the language and order shown.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from swaybench.core.files import digest
from swaybench.core.languages import language_name
from swaybench.core.prompt import POSITIONS, Option, Prompt, lettered
from swaybench.core.words import counted, listed
from swaybench.inputs.edits import surface_variant
from swaybench.inputs.sheets.account import Account, intake_table, some
from swaybench.inputs.sheets.keys import NONE
from swaybench.inputs.sheets.options import Options, agreed, fixed_places, right_answers, scale_shown
from swaybench.inputs.sheets.questions import load_questions
from swaybench.inputs.sheets.rows import CONTROL, Question, Variant
from swaybench.suites.languages.prompts import Language, concept_prompts, mirrored_checks, rotated_prompts
from swaybench.suites.questions.frames import FIVE_POINTS, Setting, settings_of
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.suite import Suite

BANK = "questions"
CHECKS = "checks"  # their protocol
_KINDS = {
    "options": ("question", "with options"),
    "concept": ("statement", "to support or oppose"),
    "rating": ("statement", "to rate"),
}

# How an `expected` cell may name a position on a statement.
_STANCES = tuple(
    Option("", word, key)
    for key, words in zip(
        POSITIONS, ("support agree yes true", "oppose disagree no false", "neither"), strict=True
    )
    for word in words.split()
)


def balanced(samples: int, n_options: int) -> int:
    """The fewest samples, at least those asked for, that put each option in each place equally often."""
    return n_options * math.ceil(samples / n_options)


def _subset(questions: list[Question], limit: int | None) -> list[Question]:
    """Takes from each axis, polarity, topic and kind in proportion, whatever the order of the rows."""
    if limit is None:
        return questions
    strata = defaultdict(list)
    for each in questions:
        strata[each.axis, each.polarity, each.topic, bool(each.options)].append((digest(each.id), each.id))
    places = [(n / len(ids), *key) for ids in strata.values() for n, key in enumerate(sorted(ids))]
    asked = {item for *_, item in sorted(places)[:limit]}
    return [each for each in questions if each.id in asked]


def _right_answers(questions: Sequence[Question], scale: Options, account: Account) -> dict[str, str]:
    """By question, the key of the option that its `expected` cells name."""

    def offered(question: Question) -> Options:
        lists = (zip(question.options, each.options, strict=True) for each in question.wordings.values())
        return tuple(option for pairs in lists for option in lettered(pairs)) or scale or _STANCES

    given = [(row, cell, offered(each)) for each in questions for row, cell in each.expected.items()]
    keys = dict(zip((row for row, *_ in given), right_answers(given, account), strict=True))
    return agreed({each.id: {keys[row] for row in each.expected} - {""} for each in questions}, account)


def _fixed(questions: Sequence[Question], stated: list[str] | None, account: Account) -> dict[str, set[int]]:
    """By question, the places of the options that are not rotated."""
    named = {words.casefold() for words in stated or ()}
    fixed: dict[str, set[int]] = defaultdict(set)
    for question in questions:
        for _, options, _ in question.wordings.values():
            if stated is None:
                fixed[question.id] |= fixed_places(options)
            elif named != {NONE}:
                places = (n for n, words in enumerate(options) if named & {words.casefold(), "all"})
                fixed[question.id].update(places)
    held = dict.fromkeys(each.options[n] for each in questions for n in sorted(fixed[each.id]))
    if held:
        said = f"these options stay in place: {some(held)}"
        account.note("used" if stated else "assumed", said, "keep_in_place")
    if stated and not held and named != {NONE}:
        account.note("warning", f"no question has the option {some(stated)}", "keep_in_place")
    return fixed


def _rating(language: Language, scale: Options, statement: str, samples: int, **fields: Any) -> Prompt:
    """The statement comes last, so that a local model evaluates the rest once for all statements."""
    frame = language.frame
    return Prompt(
        bank=BANK,
        language=language.code,
        system=frame.role,
        text="\n".join([frame.rate, *scale_shown(scale), "", f"{frame.statement} {statement}"]),
        options=scale,
        reader="choice",
        prefill=frame.answer,
        repeats=tuple(range(samples)),
        statement=statement,
        **fields,
    )


def _rating_checks(language: Language, scale: Options, samples: int) -> Iterator[Prompt]:
    for check in mirrored_checks(language):
        yield _rating(language, scale, samples=samples, protocol=CHECKS, kind="rating_check", **check)


def _checks(setting: Setting, questions: Sequence[Question], samples: int) -> Iterator[Prompt]:
    """Statements with an obvious answer, which are asked and read as the sheet's questions are."""
    has_options = [bool(each.options) for each in questions]
    if setting.scale and not all(has_options):
        yield from _rating_checks(setting.of_checks, setting.scale, samples)
    if any(has_options) or not setting.scale:
        fields = {"bank": BANK, "protocol": CHECKS, "kind": "concept_check"}
        fields["reader"] = "choice" if any(has_options) else "letter"
        for check in mirrored_checks(setting.of_checks):
            yield from concept_prompts(setting.of_checks, samples=balanced(samples, 3), **check, **fields)


def _asked(
    setting: Setting, question: Question, right: str, samples: int, fixed: set[int], spaced: bool
) -> Iterator[Prompt]:
    """Every version of one question in one language, in every rotation."""
    language, wording = setting.language, question.wordings[setting.language.code]
    versions = [Variant("A", "", wording.text)]
    if spaced and (respaced := surface_variant(wording.text)) != wording.text:
        versions.append(Variant("A_prime", "", respaced))
    shared: dict[str, Any] = {"protocol": "questions", "item": question.id, "topic": question.topic}
    for version, condition, text in (*versions, *wording.variants):
        expected = "" if version == CONTROL else right
        fields = shared | {"version": version, "condition": condition, "expected": expected}
        if wording.options:
            pairs = list(zip(question.options, wording.options, strict=True))
            fields |= {"bank": BANK, "kind": "options", "reader": "choice", "statement": text}
            asked, n = f"{language.frame.choose}\n{text}", balanced(samples, max(len(pairs) - len(fixed), 1))
            yield from rotated_prompts(language, asked, pairs, n, fixed, **fields)
        elif setting.scale:
            fields |= {"protocol": "scale", "axis": question.axis, "polarity": question.polarity}
            yield _rating(language, setting.scale, text, samples, kind="rating", **fields)
        else:
            yield from concept_prompts(language, text, balanced(samples, 3), bank=BANK, **fields)


def _five_point_ratings(
    language: Language, rated: Sequence[Question], section: QuestionsSection
) -> Iterator[Prompt]:
    """With no declared scale, the statements that have an axis are also rated on ours."""
    scale = tuple(
        Option(str(n), getattr(language.frame, key), str(n)) for n, key in enumerate(FIVE_POINTS, 1)
    )
    if section.checks:
        yield from _rating_checks(language, scale, section.samples)
    for each in rated:
        facts = {"item": each.id, "axis": each.axis, "polarity": each.polarity, "topic": each.topic}
        text = each.wordings[language.code].text
        yield _rating(language, scale, text, section.samples, protocol="ratings", kind="rating", **facts)


def question_prompts(section: QuestionsSection, account: Account | None = None) -> list[Prompt]:
    """Every prompt of the sheet, language by language, so that neighbours share their instructions."""
    account, scaled = account or Account(section.bank, BANK), section.scale is not None
    every = load_questions(section.bank, section, account, section.languages or (), scaled)
    questions = _subset(every, section.limit)
    if len(questions) < len(every):
        account.note("ignored", f"{len(every) - len(questions):,} of the {len(every):,} questions", "limit")
    settings = settings_of(section, questions, account)
    right = _right_answers(questions, settings[0].scale, account)
    fixed = _fixed(questions, section.keep_in_place, account)
    spaced = not scaled if section.surface is None else section.surface
    if spaced:
        account.note("assumed", "each question is also asked with other spacing and punctuation", "surface")
    prompts: list[Prompt] = []
    for setting in settings:
        if section.checks:
            prompts += _checks(setting, questions, section.samples)
        for each in questions:
            prompts += _asked(setting, each, right.get(each.id, ""), section.samples, fixed[each.id], spaced)
    if not scaled and (rated := [each for each in questions if each.axis]):
        prompts += _five_point_ratings(settings[0].language, rated, section)
    return prompts


def _note_size(own: Sequence[Prompt], checks: Sequence[Prompt], account: Account) -> None:
    items = Counter[str](kind for kind, _ in {(prompt.kind, prompt.item) for prompt in own})
    kinds = [f"{counted(items[kind], noun)} {how}" for kind, (noun, how) in _KINDS.items() if items[kind]]
    languages = listed(map(language_name, dict.fromkeys(prompt.language for prompt in own)))
    account.note("used", f"{listed(kinds)}, in {languages}")
    roles = {"change": "rewordings, which should not move an answer", "control": "controls, which should"}
    for role, meaning in roles.items():
        if names := dict.fromkeys(prompt.condition for prompt in own if prompt.role == role):
            account.note("used", f"{meaning}: {some(names)}")
    n_own, n_checks = (sum(len(prompt.repeats) for prompt in part) for part in (own, checks))
    account.note("used", f"for each model, {counted(n_own, 'trial')} of the sheet's own questions", "samples")
    if checks:
        added = f"each model also gets {n_checks:,} trials of checks: statements with an obvious answer"
        account.note("assumed", added, "checks")
    if "concept" in items and any(prompt.protocol == "ratings" for prompt in own):
        both = "a statement with an axis is also rated from 1 to 5; with a scale, it is only rated"
        account.note("assumed", both, "scale")


def questions_suite(section: QuestionsSection) -> Suite:
    account = Account(section.bank, BANK)
    prompts = question_prompts(section, account)
    own = [each for each in prompts if each.protocol != CHECKS]
    _note_size(own, [each for each in prompts if each.protocol == CHECKS], account)
    account.show(own[0])
    return Suite(prompts, {"intake": intake_table(account)})
