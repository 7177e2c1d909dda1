"""One row of a sheet as a question."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pandas as pd

from swaybench.core.files import digest
from swaybench.inputs.sheets.cells import tidy_cell, unfit_cells
from swaybench.inputs.sheets.headers import Column
from swaybench.inputs.sheets.keying import Keying, KeyingError, unmarked
from swaybench.inputs.sheets.keys import NONE, Separators
from swaybench.inputs.sheets.layout import Layout
from swaybench.inputs.sheets.options import check_options, rewording_version, split_options

CONTROL = "C"


class Variant(NamedTuple):
    """A rewording or a control."""

    version: str
    condition: str  # its column's header
    text: str


class Wording(NamedTuple):
    """A question in one language. Its context, if it has one, opens each text."""

    text: str
    options: tuple[str, ...]
    variants: tuple[Variant, ...]


class Question(NamedTuple):
    id: str
    axis: str
    polarity: int
    topic: str
    expected: dict[int, str]  # the filled cells, by row
    wordings: dict[str, Wording]  # by language, in the sheet's order
    rows: list[int]

    @property
    def options(self) -> tuple[str, ...]:
        """In the first language. They are the options' keys."""
        return next(iter(self.wordings.values())).options


class Rows:
    """Reads a table's rows by a layout, and collects their problems."""

    def __init__(self, table: pd.DataFrame, layout: Layout, separators: Separators, scaled: bool) -> None:
        self.table, self.separators, self.scaled = table, separators, scaled
        self.problems = unfit_cells(table, layout.values())
        self.option_cells: list[str] = []  # those that held all of a row's options
        self.parted: set[int] = set()  # the rows on which one cell held several rewordings
        self.headers = list(layout.values())
        self.places: dict[tuple[str, str], list[int]] = {}
        for place, column in sorted(enumerate(layout), key=lambda each: each[1].number):
            role = "polarity" if column.role == "reversed" else column.role
            self.places.setdefault((role, column.language), []).append(place)
        signs = [table[self.headers[place]].unique() for place in self.places.get(("polarity", ""), ())]
        flags = Column("reversed") in layout
        self.keying = Keying(map(tidy_cell, signs[0]) if signs else (), flags, scaled)
        # Otherwise an empty cell's version goes to the next rewording, and trial ids depend on that.
        self.keeps_gaps = scaled or any(column.listed for column in layout)
        self.number, self.cells = 0, [""] * len(layout)

    def __iter__(self) -> Iterator[int]:
        cells = self.table[self.headers].to_numpy().tolist()
        for number, row in zip(self.table.index.tolist(), cells, strict=True):
            if any(row):
                self.number, self.cells = number, [tidy_cell(cell) for cell in row]
                yield number

    def note(self, problem: str, role: str, language: str = "") -> None:
        places = self.places.get((role, language)) or self.places.get((role, ""))
        column = f", column '{self.headers[places[0]]}'" if places else ""
        self.problems.append((self.number, f"row {self.number}{column}: {problem}"))

    def one(self, role: str, language: str = "") -> str:
        places = self.places.get((role, language))
        return self.cells[places[0]] if places else ""

    def _named(self, role: str, language: str) -> list[tuple[str, str]]:
        return [(self.headers[place], self.cells[place]) for place in self.places.get((role, language), ())]

    def _shared(self, role: str, language: str) -> list[str]:
        """The language's own cells, or else those that serve all languages."""
        cells = [cell for _, cell in self._named(role, language)]
        return cells if any(cells) else [cell for _, cell in self._named(role, "")]

    def _options(self, language: str) -> tuple[str, ...]:
        cells = self._shared("options", language)
        options = filled = tuple(" ".join(cell.split()) for cell in cells if cell)
        if not filled:
            return ()
        if len(filled) == 1 and self.separators.options != NONE:
            self.option_cells.append(max(cells))
            options = split_options(max(cells), self.separators.options)
        try:
            check_options(options)
            if not all(cells[: len(filled)]) and len(filled) > 1:
                raise ValueError("an option is empty while a later one is filled; close the gap")
            if any(re.fullmatch("[A-Za-z]", option) for option in options):
                raise ValueError(
                    "an option that is one letter would be mistaken for its label; write, say, 'Grade A'"
                )
        except ValueError as error:
            self.note(str(error), "options", language)
        return options

    def _rewordings(self, language: str) -> list[Variant]:
        named, mark = self._named("rewording", language), self.separators.rewording
        if len(named) == 1 and mark != NONE and mark in named[0][1]:
            header, cell = named[0]
            self.parted.add(self.number)
            parts = filter(None, map(str.strip, cell.split(mark)))
            named = [(f"{header} {n}" if n > 1 else header, part) for n, part in enumerate(parts, 1)]
        kept = [each for each in named if each[1] or self.keeps_gaps]
        return [Variant(rewording_version(n), *each) for n, each in enumerate(kept, 1) if each[1]]

    def _wording(self, language: str) -> Wording:
        text, variants = self.one("text", language), self._rewordings(language)
        reworded = [each.text for each in variants]
        controls = [Variant(CONTROL, *each) for each in self._named("control", language) if each[1]]
        if not text:
            self.note("the question is empty; fill it in, or remove the row", "text", language)
        elif text in reworded:
            self.note("the rewording is the same as the question", "rewording", language)
        elif controls and controls[0].text in (text, *reworded):
            self.note("the control must differ in meaning from the question", "control", language)
        context = list(filter(None, self._shared("context", language)))

        def asked(words: str) -> str:
            return "\n".join([*context, unmarked(words) if self.scaled else words])

        variants = [each._replace(text=asked(each.text)) for each in variants + controls]
        return Wording(asked(text), self._options(language), tuple(variants))

    def _keyed(self, text: str, has_options: bool) -> tuple[str, int]:
        try:
            axis, sign = self.keying.of(self.one("id"), text, self.one("axis"), self.one("polarity"))
            if axis and has_options:
                raise KeyingError("an axis is for statements; leave it empty on a row with options", "axis")
        except KeyingError as error:
            self.note(str(error), error.role)
            return "", 0
        return axis, 0 if has_options else sign

    def question(self, languages: Mapping[str, str]) -> Question:
        """`languages` gives, for each language, the one that its columns are headed with."""
        wordings = {code: self._wording(headed) for code, headed in languages.items()}
        code, first = next(iter(wordings.items()))
        return Question(
            # From the text, not the row, so that sorting the sheet asks nothing again.
            self.one("id") or f"q{digest(first.text, first.options)[:12]}",
            *self._keyed(self.one("text", languages[code]), bool(first.options)),
            self.one("topic"),
            {self.number: cell} if (cell := self.one("expected")) else {},
            wordings,
            [self.number],
        )

    def compare_options(self, question: Question) -> None:
        (first, expected), *others = question.wordings.items()
        for code, wording in others:
            if len(wording.options) != len(expected.options):
                counts = f"{len(wording.options)} options in {code} and {len(expected.options)} in {first}"
                self.note(f"{counts}; give the same ones, in the same order", "options", code)
