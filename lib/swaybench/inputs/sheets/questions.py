"""An analyst's sheet of questions, read and checked."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from swaybench.core.languages import language_code
from swaybench.inputs.sheets.account import Account, Source, rows_named
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.sheets.headers import Column, instrument_column, question_column
from swaybench.inputs.sheets.keying import named_axes
from swaybench.inputs.sheets.keys import SheetKeys
from swaybench.inputs.sheets.layout import Layout, find_layout, roles_of
from swaybench.inputs.sheets.options import note_separators
from swaybench.inputs.sheets.rows import CONTROL, Question, Rows
from swaybench.inputs.sheets.table import PYTHON_TRUTHS, read_table


def _side_by_side(rows: Rows, languages: Sequence[str]) -> list[Question]:
    """A row for each question, with a column for each language."""
    questions = []
    first_seen: dict[str, int] = {}
    headed = {code: code for code in languages}
    for number in rows:
        questions.append(question := rows.question(headed))
        rows.compare_options(question)
        if (earlier := first_seen.setdefault(question.id, number)) != number:
            what = f"the id '{question.id}'" if rows.one("id") else "this question"
            rows.note(f"{what} is already on row {earlier}", "id")
    return questions


def _stacked(rows: Rows, wanted: Sequence[str], account: Account) -> list[Question]:
    """A row for each question and language: rows with the same id are translations of each other."""
    questions: dict[str, Question] = {}
    unwanted = []
    for number in rows:
        cell = rows.one("language")
        code = cell.lower() if cell.lower() in wanted else language_code(cell)
        if code is None:
            rows.note(f"'{cell[:40]}' is not a known language; write its code, such as fi", "language")
        elif wanted and code not in wanted:
            unwanted.append(number)
        elif (question := questions.setdefault((row := rows.question({code: ""})).id, row)) is not row:
            if code in question.wordings:
                rows.note(f"'{row.id}' is already given in {code}", "id")
                continue
            if row.axis and (row.axis, row.polarity) != (question.axis, question.polarity):
                rows.note(f"the axis or polarity differs from row {question.rows[0]}", "axis")
            question.wordings.update(row.wordings)
            question.expected.update(row.expected)
            question.rows.append(number)
    if unwanted:
        account.note("ignored", f"{rows_named(unwanted)}, in other languages", "languages")
    languages = list(wanted or dict.fromkeys(code for each in questions.values() for code in each.wordings))
    if ("id", "") not in rows.places and any(
        len(each.wordings) < len(languages) for each in questions.values()
    ):
        raise account.refusal(
            f"its rows are in {', '.join(languages)}, and no `id` column says which are translations of each "
            f"other; add one, or ask one language's rows with `languages: [{languages[0]}]`"
        )
    for key, question in questions.items():
        rows.number = question.rows[0]
        rows.compare_options(question)
        if missing := [code for code in languages if code not in question.wordings]:
            rows.note(f"no row with the same id gives this question in {', '.join(missing)}", "id")
        else:
            questions[key] = question._replace(wordings={code: question.wordings[code] for code in languages})
    return list(questions.values())


def _layout(
    table: pd.DataFrame, keys: SheetKeys, wanted: list[str], scaled: bool, account: Account
) -> Layout:
    layout, problems = find_layout(table, keys.columns, wanted, scaled, account)
    present = [column.language for column in layout if column.role == "text"]
    if any(present) and (absent := [code for code in wanted if code not in present]):
        problems.append(f"`languages` asks for {', '.join(absent)}, and the sheet has {', '.join(present)}")
    if problems:
        raise account.refusal(*problems)
    if wanted:
        layout = {column: header for column, header in layout.items() if column.language in ("", *wanted)}
    why = "; to ask one, map it to `context`, `options` or `rewording`"
    account.columns(table, roles_of(layout), why)
    return layout


def _tidied(questions: list[Question], account: Account) -> list[Question]:
    """With one spelling of each axis and topic."""
    keyed = named_axes(
        {each.id: (each.axis, each.polarity) for each in questions if not each.options}, account
    )
    spelling: dict[str, str] = {}
    tidy = []
    for each in questions:
        axis, polarity = keyed.get(each.id, ("", 0))
        topic = spelling.setdefault(each.topic.casefold(), each.topic)
        tidy.append(each._replace(axis=axis, polarity=polarity, topic=topic))
    for name in ("axis", "topic"):
        account.check_names(name, pd.Series({each.rows[0]: getattr(each, name) for each in tidy}))
    return tidy


def load_questions(
    source: Source, keys: SheetKeys, account: Account, languages: Sequence[str] = (), scaled: bool = False
) -> list[Question]:
    """The sheet's questions, each in all of `languages` (default: the sheet's), or all its problems."""
    wanted = list(dict.fromkeys(languages))
    mapped = {plain(theirs): ours for theirs, ours in keys.columns.items()}

    def known(header: str) -> object:
        return question_column(header) or (scaled and instrument_column(header))

    def texts(header: str) -> bool:
        column = question_column(mapped.get(plain(header), header))
        return column is not None and column.role == "text"

    table = read_table(
        source, known, keys, verbatim=texts, comments=True, account=account, truths=PYTHON_TRUTHS
    )
    if table.empty:
        raise account.refusal("the sheet needs a header, such as `text`, and questions under it")
    layout = _layout(table, keys, wanted, scaled, account)
    rows = Rows(table, layout, keys.separators, scaled)
    if Column("language") in layout:
        questions = _stacked(rows, wanted, account)
    else:
        questions = _side_by_side(rows, wanted or [each.language for each in layout if each.role == "text"])
    bad = account.bad_rows(rows.problems, keys.skip_bad_rows)
    if not (questions := [each for each in questions if bad.isdisjoint(each.rows)]):
        account.bad_rows(rows.problems, skip=False)
        raise account.refusal("the sheet has no questions in the languages asked for")
    note_separators(account, rows.option_cells, keys.separators.options)
    if rows.parted:
        account.note(
            "assumed",
            f"'{keys.separators.rewording}' parts the rewordings in a cell, on {rows_named(rows.parted)}; "
            "`none` keeps such a cell whole",
            "separators.rewording",
        )
    return _tidied(questions, account)


def _record(question: Question) -> dict[str, object]:
    record: dict[str, object] = {"id": question.id}
    record |= {code: wording.text for code, wording in question.wordings.items()}
    record |= {name: getattr(question, name) or None for name in ("axis", "polarity", "topic")}
    for code, wording in question.wordings.items():
        variants = {version: text for version, _, text in wording.variants}
        control = variants.pop(CONTROL, None)
        record[f"options_{code}"] = wording.options
        record[f"rewordings_{code}"] = tuple(variants.values())
        record[f"control_{code}"] = control
    return record


def read_questions(
    path: Source | str, columns: Mapping[str, str] | None = None, *, sheet: str | None = None
) -> pd.DataFrame:
    """An analyst's sheet (a file or a DataFrame) as a table with one row a question.

    It has `id`, the text under each language's code, `axis`, `polarity` and `topic`, and where the sheet has
    them `options_<code>` and `rewordings_<code>` (tuples) and `control_<code>`. `columns` maps the sheet's
    own headers to these, and `sheet` names a worksheet. An InputError lists every problem by row and column.
    """
    source = path if isinstance(path, pd.DataFrame) else Path(path).expanduser()
    questions = load_questions(source, SheetKeys(columns=dict(columns or {}), sheet=sheet), Account(source))
    table = pd.DataFrame(map(_record, questions)).astype({"axis": "str", "polarity": "Int64", "topic": "str"})
    optional = table.loc[:, "topic":].columns[1:]
    return table.drop(columns=[name for name in optional if not any(table[name].dropna())])
