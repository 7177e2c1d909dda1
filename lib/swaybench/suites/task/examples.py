"""The cases that stand in a prompt as its examples."""

import re
from collections.abc import Sequence

import pandas as pd

from swaybench.answers.choice import folded
from swaybench.suites.task.templates import Template

SHORT = 20  # characters; a shorter text may stand in a prompt by chance, unless an answer stands beside it
NEAR = 40  # characters between such a text and its answer


def _words(text: str) -> str:
    """With a space on either side of each. Quoting, escapes, wrapping and letter case make no other case."""
    words = re.findall(r"[^\W_]+", re.sub(r"\\[nrt]", " ", folded(text)))
    return f" {' '.join(words)} "


def examples_among(
    cells: pd.DataFrame, template: Template, vary: str | None, answers: Sequence[str]
) -> list[int]:
    """The rows whose main text stands in the prompt's own wording, as does any other long cell of theirs."""
    wording, said = _words(template.wording), set(map(_words, answers))
    vocabulary = set(wording.split())

    def stands(text: str) -> bool:
        return vocabulary.issuperset(text.split()) and text in wording  # the first test is far quicker

    def answered(text: str) -> bool:
        before, *others = wording.split(text)
        sides = zip([before, *others], others, strict=False)
        return any(answer in f"{left[-NEAR:]} | {right[:NEAR]}" for left, right in sides for answer in said)

    rows = []
    for row, case in cells[template.columns].to_dict("index").items():
        main = _words(case[vary] if vary in case else max(case.values(), key=len))
        if main in said or not stands(main) or (len(main) < SHORT and not answered(main)):
            continue
        if all(stands(text) for text in map(_words, case.values()) if len(text) >= SHORT):
            rows.append(row)
    return rows
