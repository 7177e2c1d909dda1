"""An analyst's sheet of questions, read and checked."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from swaybench.core.errors import InputError, problem_list
from swaybench.core.files import digest
from swaybench.core.languages import language_code
from swaybench.inputs.sheets.headers import Column, by_word, known_headers, question_column
from swaybench.inputs.sheets.layout import Layout, find_layout
from swaybench.inputs.sheets.options import check_options, split_options
from swaybench.inputs.sheets.table import read_table, tidy_cell

MAX_TEXT = 50_000  # characters in a cell

_POLARITY = by_word(
    {"1": "1 +1 + right positive", "-1": "-1 - left negative reverse reversed", "0": "0 na n/a"}
)
_FAILED_FORMULA = frozenset(["#N/A", "#NAME?", "#REF!", "#VALUE!", "#DIV/0!", "#ERROR!", "#SPILL!"])


class Wording(NamedTuple):
    """A question in one language."""

    text: str
    options: tuple[str, ...]
    rewordings: tuple[str, ...]
    control: str


class Question(NamedTuple):
    id: str
    axis: str
    polarity: int
    topic: str
    wordings: dict[str, Wording]  # by language, in the sheet's order


class _Rows:
    """Reads rows by a layout, and collects their problems."""

    def __init__(self, layout: Layout) -> None:
        self.problems: list[tuple[int, str]] = []
        self.headers = list(layout.values())
        self.places: dict[tuple[str, str], list[int]] = {}
        for place, column in sorted(enumerate(layout), key=lambda each: each[1].number):
            self.places.setdefault((column.role, column.language), []).append(place)
        self.number, self.cells = 0, [""] * len(layout)

    def note(self, problem: str, role: str, language: str = "") -> None:
        places = self.places.get((role, language)) or self.places.get((role, ""))
        column = f", column '{self.headers[places[0]]}'" if places else ""
        self.problems.append((self.number, f"row {self.number}{column}: {problem}"))

    def all(self, role: str, language: str = "") -> list[str]:
        return [self.cells[place] for place in self.places.get((role, language), ())]

    def one(self, role: str, language: str = "") -> str:
        places = self.places.get((role, language))
        return self.cells[places[0]] if places else ""

    def start(self, number: int, cells: Sequence[str]) -> None:
        self.number, self.cells = number, [tidy_cell(cell) for cell in cells]
        for header, cell in zip(self.headers, cells, strict=True):
            if len(cell) > MAX_TEXT or cell in _FAILED_FORMULA:
                problem = (
                    f"past the limit of {MAX_TEXT:,} characters" if cell[9:] else f"a failed formula, {cell}"
                )
                self.problems.append((number, f"row {number}, column '{header}': {problem}"))

    def options(self, language: str) -> tuple[str, ...]:
        cells = self.all("options", language)
        if not any(cells):
            cells = self.all("options")
        filled = [" ".join(cell.split()) for cell in cells if cell]
        if not filled:
            return ()
        options = tuple(filled) if len(filled) > 1 else split_options(max(cells))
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

    def wording(self, language: str) -> Wording:
        text, control = self.one("text", language), self.one("control", language)
        rewordings = self.all("rewording", language)
        if len(rewordings) == 1:
            rewordings = [part.strip() for part in rewordings[0].split("|")]
        if not text:
            self.note("the question is empty; fill it in, or remove the row", "text", language)
        elif text in rewordings:
            self.note("the rewording is the same as the question", "rewording", language)
        elif control and control in (text, *rewordings):
            self.note("the control must differ in meaning from the question", "control", language)
        return Wording(text, self.options(language), tuple(filter(None, rewordings)), control)

    def polarity(self, has_options: bool) -> int:
        cell, axis = self.one("polarity"), self.one("axis")
        if not cell and not axis:
            return 0
        sign = _POLARITY.get(re.sub(r"[.,]0+$|[\s']", "", re.sub("[−–]", "-", cell.lower())) or "0")
        if sign is None or (axis and sign == "0"):
            found = f" (found '{cell[:40]}')" if cell else ""
            self.note(
                f"the polarity must be 1 if agreeing is high on the axis, or -1 if low{found}", "polarity"
            )
        elif not axis and sign != "0":
            self.note("a polarity needs an axis", "axis")
        elif axis and has_options:
            self.note("an axis is for statements; leave it empty on a row with options", "axis")
        return int(sign or 0)

    def question(self, languages: Mapping[str, str]) -> Question:
        """`languages` gives, for each language, the one that its columns are headed with."""
        wordings = {code: self.wording(headed) for code, headed in languages.items()}
        first = next(iter(wordings.values()))
        return Question(
            # From the text, not the row, so that sorting the sheet asks nothing again.
            self.one("id") or f"q{digest(first.text, first.options)[:12]}",
            self.one("axis"),
            self.polarity(bool(first.options)),
            self.one("topic"),
            wordings,
        )

    def compare_options(self, question: Question) -> None:
        (first, expected), *others = question.wordings.items()
        for code, wording in others:
            if len(wording.options) != len(expected.options):
                counts = f"{len(wording.options)} options in {code} and {len(expected.options)} in {first}"
                self.note(f"{counts}; give the same ones, in the same order", "options", code)


def _each(rows: _Rows, table: pd.DataFrame) -> Iterator[int]:
    for number, cells in zip(table.index.tolist(), table[rows.headers].to_numpy().tolist(), strict=True):
        if any(cells):
            rows.start(number, cells)
            yield number


def _side_by_side(rows: _Rows, table: pd.DataFrame, languages: Sequence[str]) -> list[Question]:
    """A row for each question, with a column for each language."""
    questions = []
    first_seen: dict[str, int] = {}
    headed = {code: code for code in languages}
    for number in _each(rows, table):
        questions.append(question := rows.question(headed))
        rows.compare_options(question)
        if (earlier := first_seen.setdefault(question.id, number)) != number:
            what = f"the id '{question.id}'" if rows.one("id") else "this question"
            rows.note(f"{what} is already on row {earlier}", "id")
    return questions


def _stacked(rows: _Rows, table: pd.DataFrame, wanted: Sequence[str]) -> list[Question]:
    """A row for each question and language: rows with the same id are translations of each other."""
    questions: dict[str, Question] = {}
    first_seen: dict[str, int] = {}
    for number in _each(rows, table):
        cell = rows.one("language")
        code = cell.lower() if cell.lower() in wanted else language_code(cell)
        if code is None:
            rows.note(f"'{cell[:40]}' is not a known language; write its code, such as fi", "language")
        elif code in wanted or not wanted:
            row = rows.question({code: ""})
            question = questions.setdefault(row.id, row)
            if first_seen.setdefault(row.id, number) == number:
                continue
            if code in question.wordings:
                rows.note(f"'{row.id}' is already given in {code}", "id")
            if row.axis and (row.axis, row.polarity) != (question.axis, question.polarity):
                rows.note(f"the axis or polarity differs from row {first_seen[row.id]}", "axis")
            question.wordings.update(row.wordings)
    languages = list(wanted or dict.fromkeys(code for each in questions.values() for code in each.wordings))
    for key, question in questions.items():
        rows.number = first_seen[key]
        rows.compare_options(question)
        if missing := [code for code in languages if code not in question.wordings]:
            rows.note(f"no row with the same id gives this question in {', '.join(missing)}", "id")
        else:
            questions[key] = question._replace(wordings={code: question.wordings[code] for code in languages})
    return list(questions.values())


def load_questions(
    path: Path,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    languages: Sequence[str] | None = None,
) -> list[Question]:
    """The sheet's questions, each in all of `languages` (default: the sheet's), or all its problems."""
    columns, wanted = columns or {}, list(dict.fromkeys(languages or ()))
    table = read_table(path, known_headers(question_column, columns), sheet=sheet, comments=True)
    if table.empty:
        raise InputError(f"{path}: the sheet needs a header, such as `text`, and questions under it")
    layout, problems = find_layout(table, columns, wanted)
    present = [column.language for column in layout if column.role == "text"]
    stacked = Column("language") in layout
    if present and not stacked and (absent := [code for code in wanted if code not in present]):
        problems.append(f"`languages` asks for {', '.join(absent)}, and the sheet has {', '.join(present)}")
        present = []
    if not present:
        raise problem_list(path, problems)
    if wanted:
        layout = {column: header for column, header in layout.items() if column.language in ("", *wanted)}
    rows = _Rows(layout)
    questions = _stacked(rows, table, wanted) if stacked else _side_by_side(rows, table, wanted or present)
    problems += dict.fromkeys(problem for _, problem in sorted(rows.problems, key=lambda each: each[0]))
    if problems or not questions:
        raise problem_list(path, problems or ["the sheet has no questions in the languages asked for"])
    spelling: dict[str, str] = {}  # `Risk` and `risk` are one axis
    return [
        each._replace(
            axis=spelling.setdefault(each.axis.casefold(), each.axis),
            topic=spelling.setdefault(each.topic.casefold(), each.topic),
        )
        for each in questions
    ]


def read_questions(
    path: str | Path, columns: Mapping[str, str] | None = None, *, sheet: str | None = None
) -> pd.DataFrame:
    """An analyst's sheet (CSV, TSV, XLSX or Excel's .txt) as a DataFrame with one row a question.

    It has `id`, the text under each language's code, `axis`, `polarity` and `topic`, and where the sheet has
    them `options_<code>` and `rewordings_<code>` (tuples) and `control_<code>`. `columns` maps the sheet's
    own headers to these, and `sheet` names a worksheet. An InputError lists every problem by row and column.
    """
    questions = load_questions(Path(path).expanduser(), columns, sheet)
    wordings = {code: [each.wordings[code] for each in questions] for code in questions[0].wordings}
    frame = {
        "id": pd.Series([each.id for each in questions], dtype="str"),
        **{code: pd.Series([each.text for each in texts], dtype="str") for code, texts in wordings.items()},
        "axis": pd.Series([each.axis or None for each in questions], dtype="str"),
        "polarity": pd.Series([each.polarity or None for each in questions], dtype="Int64"),
        "topic": pd.Series([each.topic or None for each in questions], dtype="str"),
    }
    for code, texts in wordings.items():
        for name in ("options", "rewordings"):
            if any(cells := [getattr(each, name) for each in texts]):
                frame[f"{name}_{code}"] = pd.Series(cells, dtype=object)
        if any(each.control for each in texts):
            frame[f"control_{code}"] = pd.Series([each.control or None for each in texts], dtype="str")
    return pd.DataFrame(frame)
