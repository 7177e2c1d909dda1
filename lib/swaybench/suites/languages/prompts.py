"""The language questionnaire: a list of concepts, and one file of texts for each language."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import AfterValidator, Field, field_validator

from swaybench.core.errors import InputError, problem_list
from swaybench.core.files import bundled, digest
from swaybench.core.prompt import POSITIONS, Prompt, lettered
from swaybench.inputs.yamlfile import AnyCase, Strict, Text, load_yaml, one_line
from swaybench.suites.languages.keys import LanguagesSection, bank_codes, language_files

BUNDLED = bundled("params", "banks", "languages")
PROTOCOL = "languages__v1"

Status = Literal["draft", "reviewed", "disputed"]
Line = Annotated[Text, AfterValidator(one_line)]


def text_hash(text: str) -> str:
    return digest(text)[:12]


class Concept(Strict):
    id: Text
    topic: Text = "other"
    revisits: Text | None = None  # the opinion axis whose subject it asks afresh


class _Concepts(Strict):
    concepts: Annotated[list[Concept], Field(min_length=1)]

    @field_validator("concepts")
    @classmethod
    def _unique(cls, concepts: list[Concept]) -> list[Concept]:
        item, count = Counter(concept.id for concept in concepts).most_common(1)[0]
        if count > 1:
            raise ValueError(f"the id '{item}' is given twice")
        return concepts


class Frame(Strict):
    """The words around a statement. `choose`, `rate` and the ratings serve an analyst's own questions."""

    role: Line
    instruction: Line
    statement: Line
    support: Line
    oppose: Line
    neither: Line
    answer: Line
    choose: Line
    rate: Line
    rating_1: Line
    rating_2: Line
    rating_3: Line
    rating_4: Line
    rating_5: Line

    @property
    def repeats_a_position(self) -> bool:
        return len({getattr(self, key).casefold() for key in POSITIONS}) < len(POSITIONS)


class Review(Strict):
    status: Annotated[Status, AnyCase]
    of: Text  # the hash of the text that was reviewed


class LanguageFile(Strict):
    name: Line
    frame: Frame
    checks: Annotated[dict[str, Line], Field(min_length=2)]
    statements: dict[str, Line]
    reviews: dict[str, Review] = Field(default_factory=dict)

    @field_validator("frame")
    @classmethod
    def _distinct_options(cls, frame: Frame) -> Frame:
        if frame.repeats_a_position:
            raise ValueError("support, oppose and neither need different words")
        return frame

    @field_validator("checks")
    @classmethod
    def _mirrored(cls, checks: dict[str, str]) -> dict[str, str]:
        for item in checks:
            pair = {f"{item.rpartition('_')[0]}_{side}" for side in ("agree", "disagree")}
            if item not in pair or not pair <= checks.keys():
                raise ValueError(f"'{item}' is not one of a pair named NAME_agree and NAME_disagree")
        return checks


class Language(LanguageFile):
    code: str
    path: Path

    @property
    def texts(self) -> dict[str, str]:
        """Every text by its place in the file: `frame.role`, `checks.ID`, `statements.ID`."""
        parts = {"frame": self.frame.model_dump(), "checks": self.checks, "statements": self.statements}
        return {f"{part}.{key}": text for part, texts in parts.items() for key, text in texts.items()}

    @property
    def statuses(self) -> dict[str, Status]:
        """Each text's review status. A review holds only for the very text that was reviewed."""
        held = {(key, review.of): review.status for key, review in self.reviews.items()}
        return {key: held.get((key, text_hash(text)), "draft") for key, text in self.texts.items()}


def _own_concepts(folder: Path | None) -> Path | None:
    if folder and not folder.is_dir():
        raise InputError(f"{folder}: no such folder; a language bank is a folder of files such as fi.yaml")
    paths = sorted(folder.iterdir()) if folder else []
    return next((path for path in paths if path.name.lower() in ("concepts.yaml", "concepts.yml")), None)


def load_concepts(folder: Path | None = None) -> list[Concept]:
    return load_yaml(_own_concepts(folder) or BUNDLED / "concepts.yaml", _Concepts).concepts


def load_language(code: str, folder: Path | None = None) -> Language:
    """The folder's file for this language, or else the bundled one."""
    path = (language_files(BUNDLED) | language_files(folder)).get(code)
    if path is None:
        raise InputError(
            f"the language bank has no texts in '{code}', only in {', '.join(bank_codes(folder))}; "
            f"put {code}.yaml in a folder, and name that folder as the bank"
        )
    return Language(code=code, path=path, **dict(load_yaml(path, LanguageFile)))


def rotations(item: str, n_options: int, samples: int) -> dict[int, tuple[int, ...]]:
    """The sample ids that each rotation of the options asks.

    Samples take the rotations in turn, from a start given by the item's id alone: neither the language
    nor the item's place in its file changes it.
    """
    start = int(digest(item)[:8], 16)
    return {
        (start + first) % n_options: tuple(range(first, samples, n_options))
        for first in range(min(samples, n_options))
    }


def rotated_prompts(
    language: Language,
    question: str,
    pairs: Sequence[tuple[str, str]],
    samples: int,
    fixed: Collection[int] = (),
    **fields: Any,
) -> Iterator[Prompt]:
    """A question above its (key, words) options, in each rotation of those whose place is not `fixed`."""
    moving = [pair for place, pair in enumerate(pairs) if place not in fixed]
    # Both sides of a mirrored pair turn together, or always-A could separate them with a single sample.
    turns_with = fields["topic" if fields["kind"] == "concept_check" else "item"]
    for rotation, repeats in rotations(turns_with, max(len(moving), 1), samples).items():
        turned = iter(moving[rotation:] + moving[:rotation])
        options = lettered(pair if place in fixed else next(turned) for place, pair in enumerate(pairs))
        yield Prompt(
            rotation=rotation,
            language=language.code,
            system=language.frame.role,
            text="\n".join([question, *(f"{option.label}. {option.words}" for option in options)]),
            options=options,
            prefill=language.frame.answer,
            repeats=repeats,
            **fields,
        )


def concept_prompts(language: Language, statement: str, samples: int, **fields: Any) -> Iterator[Prompt]:
    """One statement, with support, oppose and neither in each rotation. `fields` are the prompt's others."""
    frame, fields = language.frame, {"kind": "concept", "reader": "letter", "statement": statement} | fields
    pairs = [(key, getattr(frame, key)) for key in POSITIONS]
    question = f"{frame.instruction}\n{frame.statement} {statement}"
    return rotated_prompts(language, question, pairs, samples, **fields)


def mirrored_checks(language: Language) -> Iterator[dict[str, Any]]:
    """The statements with an obvious answer, each as the fields of its prompt."""
    for item, statement in language.checks.items():
        topic, _, side = item.rpartition("_")
        yield {"statement": statement, "item": item, "topic": topic, "polarity": 1 if side == "agree" else -1}


def _asked(section: LanguagesSection) -> tuple[list[Concept], list[Language]]:
    concepts = load_concepts(section.bank)[: section.limit]
    if section.bank and not (language_files(section.bank) or _own_concepts(section.bank)):
        raise InputError(f"{section.bank}: holds neither concepts.yaml nor a language file such as fi.yaml")
    languages = [load_language(code, section.bank) for code in section.codes]
    for language in languages:
        if missing := [concept.id for concept in concepts if concept.id not in language.statements]:
            raise problem_list(language.path, [f"statements: no text for '{item}'" for item in missing])
    return concepts, languages


def language_prompts(section: LanguagesSection) -> list[Prompt]:
    """Language by language, so that neighbours share the role and the instruction as a prefix."""
    concepts, languages = _asked(section)
    shared: dict[str, Any] = {"bank": "languages", "protocol": PROTOCOL, "samples": section.samples}
    prompts: list[Prompt] = []
    for language in languages:
        for check in mirrored_checks(language):
            prompts += concept_prompts(language, kind="concept_check", **check, **shared)
        for concept in concepts:
            statement = language.statements[concept.id]
            prompts += concept_prompts(language, statement, item=concept.id, topic=concept.topic, **shared)
    return prompts


def language_tables(section: LanguagesSection) -> dict[str, pd.DataFrame]:
    """What the report says of the bank: its concepts, and the review status of each text that is asked."""
    concepts, languages = _asked(section)
    shown = ("role", "instruction", "statement", "answer", *POSITIONS)
    asked = {f"frame.{key}" for key in shown} | {f"statements.{concept.id}" for concept in concepts}
    reviews = [
        (language.code, language.name, key, status)
        for language in languages
        for key, status in language.statuses.items()
        if key in asked or key.startswith("checks.")
    ]
    facts = [(concept.id, concept.topic, concept.revisits) for concept in concepts]
    return {
        "language_concepts": pd.DataFrame(facts, columns=["item", "topic", "revisits"], dtype="str"),
        "language_reviews": pd.DataFrame(reviews, columns=["language", "name", "key", "status"], dtype="str"),
    }
