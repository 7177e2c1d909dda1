"""What never changes, and so is Markdown: the terms of glossary.md, and the explanations of chapters.md."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Term(NamedTuple):
    name: str  # several, with commas between, where one meaning serves them all
    meaning: str

    @property
    def anchor(self) -> str:
        return "term-" + self.name.partition(",")[0].lower().replace(" ", "-")


@cache
def terms() -> list[Term]:
    text = files(__package__).joinpath("glossary.md").read_text(encoding="utf-8")
    return [Term(*row) for row in re.findall(r"^\| (.+?) \| (.+) \|$", text, re.MULTILINE)[1:]]


@cache
def term_in(header: str) -> Term | None:
    """The term that a table's header names: the first in it, and of those the longest."""
    found = [
        (match.start(), -len(name), term)
        for term in terms()
        for name in term.name.split(", ")
        if (match := re.search(rf"\b{re.escape(name)}\b", header.replace("_", " "), re.IGNORECASE))
    ]
    return min(found)[2] if found else None


@cache
def explanation(name: str) -> str:
    text = files(__package__).joinpath("chapters.md").read_text(encoding="utf-8")
    return dict(re.findall(r"^## (\w+)\n\n(.+)$", text, re.MULTILINE))[name]
