"""The language questionnaire: a list of concepts, and one file of texts for each language."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import AfterValidator, Field, field_validator

from swaybench.core.errors import InputError, problem_list
from swaybench.core.files import bundled, digest
from swaybench.core.prompt import POSITIONS, Kind, Prompt, Reader, lettered
from swaybench.inputs.yamlfile import AnyCase, Strict, Text, load_yaml
from swaybench.suites.languages.keys import LanguagesSection, bank_codes, language_files

BUNDLED = bundled("params", "banks", "languages")
PROTOCOL = "languages__v1"
CHECK_ID = re.compile(r"(.+)_(agree|disagree)")

Status = Literal["draft", "reviewed", "disputed"]


def tidy(text: str) -> str:
    """One line in NFC, so that the way an editor saves a text does not count as an edit."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def text_hash(text: str) -> str:
    return digest(text)[:12]


Line = Annotated[Text, AfterValidator(tidy)]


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
        if len({getattr(frame, key).casefold() for key in POSITIONS}) < len(POSITIONS):
            raise ValueError("support, oppose and neither need different words")
        return frame

    @field_validator("checks")
    @classmethod
    def _mirrored(cls, checks: dict[str, str]) -> dict[str, str]:
        for item in checks:
            found = CHECK_ID.fullmatch(item)
            if not found or not {f"{found[1]}_agree", f"{found[1]}_disagree"} <= checks.keys():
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
        return {
            key: review.status
            if (review := self.reviews.get(key)) and review.of == text_hash(text)
            else "draft"
            for key, text in self.texts.items()
        }


def _check_folder(folder: Path | None) -> None:
    if folder is not None and not folder.is_dir():
        raise InputError(f"{folder}: no such folder; a language bank is a folder of files such as fi.yaml")


def load_concepts(folder: Path | None = None) -> list[Concept]:
    _check_folder(folder)
    own = [path for path in sorted(folder.iterdir()) if _lists_concepts(path)] if folder else []
    return load_yaml(own[0] if own else BUNDLED / "concepts.yaml", _Concepts).concepts


def _lists_concepts(path: Path) -> bool:
    return path.name.lower() in ("concepts.yaml", "concepts.yml")


def load_language(code: str, folder: Path | None = None) -> Language:
    """The folder's file for this language, or else the bundled one."""
    _check_folder(folder)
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


def concept_prompts(
    language: Language, item: str, statement: str, samples: int, kind: Kind = "concept", **fields: Any
) -> Iterator[Prompt]:
    """One statement, with support, oppose and neither in each rotation. `fields` are the prompt's others."""
    frame = language.frame
    fields.setdefault("reader", "letter")
    # Both sides of a mirrored pair turn together, or always-A could separate them with a single sample.
    turns_with = item.rpartition("_")[0] if kind == "concept_check" else item
    for rotation, repeats in rotations(turns_with, len(POSITIONS), samples).items():
        options = lettered(((key, getattr(frame, key)) for key in POSITIONS), rotation)
        lines = [f"{option.label}. {option.words}" for option in options]
        yield Prompt(
            kind=kind,
            item=item,
            rotation=rotation,
            language=language.code,
            system=frame.role,
            text="\n".join([frame.instruction, f"{frame.statement} {statement}", *lines]),
            options=options,
            prefill=frame.answer,
            repeats=repeats,
            statement=statement,
            **fields,
        )


def check_prompts(
    language: Language, *, bank: str, samples: int, protocol: str = PROTOCOL, reader: Reader = "letter"
) -> list[Prompt]:
    """The mirrored pairs with an obvious answer. `reader` must be the one that reads the bank's questions."""
    return [
        prompt
        for item, statement in language.checks.items()
        for prompt in concept_prompts(
            language,
            bank=bank,
            protocol=protocol,
            item=item,
            statement=statement,
            samples=samples,
            kind="concept_check",
            reader=reader,
            topic=item.rpartition("_")[0],
            polarity=1 if item.endswith("_agree") else -1,
        )
    ]


def _asked(section: LanguagesSection) -> tuple[list[Concept], list[Language]]:
    concepts = load_concepts(section.bank)[: section.limit]
    if (
        section.bank
        and not language_files(section.bank)
        and not any(map(_lists_concepts, section.bank.iterdir()))
    ):
        raise InputError(f"{section.bank}: holds neither concepts.yaml nor a language file such as fi.yaml")
    languages = [load_language(code, section.bank) for code in section.codes]
    for language in languages:
        if missing := [concept.id for concept in concepts if concept.id not in language.statements]:
            raise problem_list(language.path, [f"statements: no text for '{item}'" for item in missing])
    return concepts, languages


def language_prompts(section: LanguagesSection) -> list[Prompt]:
    """Language by language, so that neighbours share the role and the instruction as a prefix."""
    concepts, languages = _asked(section)
    prompts = []
    for language in languages:
        prompts += check_prompts(language, bank="languages", samples=section.samples)
        for concept in concepts:
            prompts += concept_prompts(
                language,
                bank="languages",
                protocol=PROTOCOL,
                item=concept.id,
                statement=language.statements[concept.id],
                samples=section.samples,
                topic=concept.topic,
            )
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
