"""The analyst's sheet as prompts.

An option's key is its words in the sheet's first language, whatever the language and order shown.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from swaybench.core.errors import problem_list, suggest
from swaybench.core.files import digest
from swaybench.core.prompt import POSITIONS, Prompt, lettered
from swaybench.inputs.edits import surface_variant
from swaybench.inputs.sheets.options import rewording_version
from swaybench.inputs.sheets.questions import Question, Wording, load_questions
from swaybench.measures.languages.keys import bank_codes
from swaybench.measures.languages.prompts import (
    Frame,
    Language,
    check_prompts,
    concept_prompts,
    load_language,
    rotations,
)
from swaybench.measures.opinions.prompts import RatingFrame, rating_prompt
from swaybench.measures.questions.keys import QuestionsSection

BANK = "questions"
_SCALE = tuple(f"rating_{n}" for n in range(1, 6))


def versions(wording: Wording) -> dict[str, str]:
    """The text of A, A_prime, each rewording (B, B2, ...) and the control (C)."""
    reworded = {rewording_version(n): text for n, text in enumerate(wording.rewordings, 1)}
    control = {"C": wording.control} if wording.control else {}
    return {"A": wording.text, "A_prime": surface_variant(wording.text, careful=False), **reworded, **control}


def balanced(samples: int, n_options: int) -> int:
    """The fewest samples, at least those asked for, that put each option in each place equally often."""
    return n_options * math.ceil(samples / n_options)


def _subset(questions: list[Question], limit: int | None) -> list[Question]:
    """Takes from each axis, polarity, topic and kind in proportion, whatever the order of the rows."""
    if limit is None:
        return questions
    strata = defaultdict(list)
    for each in questions:
        has_options = bool(next(iter(each.wordings.values())).options)
        strata[each.axis, each.polarity, each.topic, has_options].append((digest(each.id), each.id))
    places = [(n / len(ids), *key) for ids in strata.values() for n, key in enumerate(sorted(ids))]
    asked = {item for *_, item in sorted(places)[:limit]}
    return [each for each in questions if each.id in asked]


def _needed(questions: Sequence[Question], code: str, rated: bool, has_system: bool) -> list[str]:
    """The frame's texts that these questions use."""
    keys = ["answer"] if has_system else ["role", "answer"]
    if any(not each.wordings[code].options for each in questions):
        keys += ["instruction", "statement", *POSITIONS]
    if any(each.wordings[code].options for each in questions):
        keys += ["choose"]
    return [*keys, "rate", *_SCALE] if rated else keys


def _languages(section: QuestionsSection, questions: Sequence[Question]) -> list[Language]:
    """Each language's frame: the bundled one under the study's changes, or else the study's own."""
    codes, english = list(questions[0].wordings), load_language("en")
    systems = (
        dict.fromkeys(codes, section.system) if isinstance(section.system, str) else section.system or {}
    )
    languages, problems = [], []
    for code in codes:
        given = {key.lower(): text for key, text in section.frames.get(code, {}).items()}
        problems += [
            f"`frames.{code}`: unknown key '{key}'; {suggest(key, list(Frame.model_fields))}"
            for key in given
            if key not in Frame.model_fields
        ]
        if code in bank_codes(None):
            language = load_language(code)
        else:
            language = english.model_copy(update={"code": code, "checks": {}})
            rated = code == codes[0] and any(each.axis for each in questions)
            missing = [key for key in _needed(questions, code, rated, code in systems) if key not in given]
            if missing:
                texts = "; ".join(f'{key}: "{getattr(english.frame, key)}"' for key in missing)
                problems.append(
                    f"swaybench has no instructions in '{code}'. Leave it out with `languages:`, or "
                    f"translate these under `frames: {{{code}: ...}}` in the study: {texts}"
                )
        frame = language.frame.model_copy(update=given | ({"role": systems[code]} if code in systems else {}))
        if len({getattr(frame, key).casefold() for key in POSITIONS}) < len(POSITIONS):
            problems.append(f"`frames.{code}`: support, oppose and neither need different words")
        languages.append(language.model_copy(update={"frame": frame}))
    if problems:
        raise problem_list(section.bank, problems)
    return languages


def _option_prompts(
    language: Language, question: Question, text: str, samples: int, **fields: Any
) -> Iterator[Prompt]:
    keys = next(iter(question.wordings.values())).options
    pairs = list(zip(keys, question.wordings[language.code].options, strict=True))
    for rotation, repeats in rotations(question.id, len(pairs), balanced(samples, len(pairs))).items():
        options = lettered(pairs, rotation)
        yield Prompt(
            kind="options",
            rotation=rotation,
            language=language.code,
            system=language.frame.role,
            text="\n".join([language.frame.choose, text, *(f"{o.label}. {o.words}" for o in options)]),
            options=options,
            reader="choice",
            prefill=language.frame.answer,
            repeats=repeats,
            statement=text,
            **fields,
        )


def _asked(language: Language, question: Question, samples: int) -> Iterator[Prompt]:
    """Every version of one question in one language, in every rotation."""
    wording = question.wordings[language.code]
    for version, text in versions(wording).items():
        fields: dict[str, Any] = {"bank": BANK, "protocol": "questions", "item": question.id}
        fields |= {"version": version, "topic": question.topic}
        if wording.options:
            yield from _option_prompts(language, question, text, samples, **fields)
        else:
            yield from concept_prompts(language, statement=text, samples=balanced(samples, 3), **fields)


def _ratings(language: Language, questions: Sequence[Question], samples: int) -> Iterator[Prompt]:
    """The statements that have an axis, and the reading checks, each to be rated from 1 to 5."""
    words = language.frame
    scale = tuple(getattr(words, key) for key in _SCALE)
    frame = RatingFrame(words.rate, scale, "", words.statement, words.answer)
    shared: dict[str, Any] = {"samples": samples, "bank": BANK, "frame": frame}
    shared |= {"language": language.code, "system": words.role}
    checks = {p.item: p for p in check_prompts(language, bank=BANK, samples=1)}
    prompts = [
        rating_prompt(
            check.statement,
            item=item,
            kind="rating_check",
            protocol="checks",
            topic=check.topic,
            polarity=check.polarity,
            **shared,
        )
        for item, check in checks.items()
    ]
    for each in questions:
        facts: dict[str, Any] = {"axis": each.axis, "polarity": each.polarity, "topic": each.topic}
        prompts.append(rating_prompt(each.wordings[language.code].text, item=each.id, **facts, **shared))
    # `rate` already says how to reply, so the line kept for that is closed up.
    return (replace(prompt, text=prompt.text.replace("\n\n\n", "\n\n", 1)) for prompt in prompts)


def question_prompts(section: QuestionsSection) -> list[Prompt]:
    """Every prompt of the sheet, language by language, so that neighbours share their instructions."""
    questions = load_questions(section.bank, section.columns, section.sheet, section.languages)
    questions = _subset(questions, section.limit)
    languages = _languages(section, questions)
    prompts = []
    for language in languages:
        prompts += check_prompts(language, bank=BANK, samples=balanced(section.samples, 3), protocol="checks")
        for question in questions:
            prompts += _asked(language, question, section.samples)
    if rated := [each for each in questions if each.axis]:
        prompts += _ratings(languages[0], rated, section.samples)
    return prompts
