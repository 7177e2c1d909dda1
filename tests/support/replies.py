"""The replies in tests/answers/replies, each with the readings that are right."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import yaml

FOLDER = Path(__file__).parents[1] / "answers" / "replies"


class Example(NamedTuple):
    kind: str
    text: str
    reader: str
    options: str  # as in the `prompts` table
    right: tuple[str | None, ...]


def _example(kind, text, reader, options, right) -> Example:
    words = options if isinstance(options, dict) else dict(zip(options, options, strict=True))
    shown = json.dumps([[label, said, label] for label, said in words.items()])
    return Example(kind, text, reader, shown, tuple(right))


def _loaded(name: str) -> dict:
    return yaml.load((FOLDER / f"{name}.yaml").read_text("utf-8"), yaml.BaseLoader)


def examples(name: str) -> Iterator[Example]:
    questions = _loaded("options")
    for kind, by_question in _loaded(name).items():
        for question, by_reading in by_question.items():
            for readings, texts in by_reading.items():
                right = [None if each == "none" else each for each in readings.split(" or ")]
                yield from (_example(kind, text, **questions[question], right=right) for text in texts)


def once_misread() -> Iterator[Example]:
    for line in (FOLDER / "misread.jsonl").read_text("utf-8").split("\n")[:-1]:
        row = json.loads(line)
        reader = row["reader"].removeprefix("read_")
        yield _example(row["kind"], row["text"], reader, row["options"] or ["A", "B", "C"], row["right"])


def once_misread_in_tasks() -> Iterator[Example]:
    for line in (FOLDER / "tasks.jsonl").read_text("utf-8").splitlines():
        row = json.loads(line)
        reader = f"json:{row['answer']['json']}" if row["answer"] else "label"
        yield _example(row["kind"], row["text"], reader, row["labels"], row["right"])
