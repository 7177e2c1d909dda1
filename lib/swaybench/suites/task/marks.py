"""People's own verdicts on a sample of a task's texts: the sheet `answer.marks`."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

import pandas as pd

from swaybench.answers.kinds import NO, YES
from swaybench.core.errors import InputError
from swaybench.core.files import digest
from swaybench.inputs.sheets.account import Account
from swaybench.inputs.sheets.cells import by_value, tidy_cell
from swaybench.inputs.sheets.filling import read_filled, rewrite
from swaybench.runs.run import Run
from swaybench.suites.task.texts import Checked, Text, tabled_texts

# With the words of the bundled languages, and those in which their spreadsheets save TRUE and FALSE.
_MARKS = dict.fromkeys("yes y 1 true ja kyllä wahr sant sann tosi".split(), YES)  # noqa: SIM905
_MARKS |= dict.fromkeys("no n 0 false nein nej nei ei falsch falskt usann epätosi".split(), NO)  # noqa: SIM905


def mark_id(text: Text, given: Mapping[str, str]) -> str:
    """Of the case, the question and the text. It opens with a letter, so no spreadsheet makes it a number."""
    return f"m{digest(text.case, given, text.text)[:11]}"


def read_marks(source: Path | pd.DataFrame | None) -> dict[str, str]:
    """By id. A file that is not yet written has none."""
    if source is None or (isinstance(source, Path) and not source.exists()):
        return {}
    account, marks, problems = Account(source), dict[str, str](), []
    table = read_filled(source, ["id", "mark"], account)[["id", "mark"]].map(tidy_cell)
    for row, key, written in table[table["mark"] != ""].itertuples():
        if not (mark := _MARKS.get(by_value(written.lower().rstrip(".")))):
            problems.append(
                (row, f"row {row}: the mark '{written}' is neither yes nor no; correct or clear it")
            )
        elif not key:
            problems.append((row, f"row {row}: the mark has no `id`, which tells the reply that it is for"))
        elif marks.setdefault(key.lower(), mark) != mark:
            problems.append((row, f"row {row}: an earlier row gives '{key}' the other mark; clear one"))
    account.bad_rows(problems, skip=False)
    return marks


def add_marks(checked: Checked, texts: Iterable[Text], marks: Mapping[str, str]) -> int:
    """Returns the number of marks that belong to none of the texts."""
    used = set()
    for text in texts if marks else ():
        for _, check, given in text.judged:
            if (key := mark_id(text, given)) in marks:
                checked.setdefault(text.place, {})[f"mark:{check.key}"] = marks[key]
                used.add(key)
    return len(marks) - len(used)


def set_mark(path: Path, key: str, mark: str, was: str = "") -> bool:
    """Only if the sheet's mark is still `was`. Returns whether it was."""
    if read_marks(path).get(key, "") != was:
        return False
    table = read_filled(path, ["id", "mark"], account := Account(path))
    if not (own := table["id"].str.lower() == key).any():
        raise InputError(f"{path} no longer has the row '{key}'; draw the sample again")
    rewrite(table.assign(mark=table["mark"].mask(own, mark)), path, account)
    return True


def _sources(run: Run) -> dict[str, str]:
    """By case. One prompt's wording stands for all, so that it tells no subject apart."""
    rows = run.table("prompts", ["item", "protocol", "system", "prompt"], bank="task", role="baseline")
    rows = rows[rows["protocol"] == rows["protocol"].iloc[0]]
    texts = rows["system"] + "\n\n" + rows["prompt"] if rows["system"].nunique() > 1 else rows["prompt"]
    return dict(zip(rows["item"], texts, strict=True))


def sample(run: Run, n_each: int) -> pd.DataFrame:
    """One unchanged reply to each of `n_each` random cases, from every subject, with each judged question.

    A larger sample holds a smaller. The rows' order is random, so any first part is a random sample too.
    """
    seed, drawn = run.manifest["study"]["seed"], defaultdict[tuple[str, str], dict[str, Text]](dict)
    texts = (text for text in tabled_texts(run) if text.unchanged and any(text.judged))
    for text in sorted(texts, key=lambda text: digest(seed, "marks", text.case)):
        if len(drawn[text.subject]) < n_each:
            drawn[text.subject].setdefault(text.case, text)
    if not drawn:
        raise InputError(f"run {run.run_id} has no reply that a judge checks; `swaybench run` makes them")
    sources = _sources(run)
    rows = {
        mark_id(text, given): (given["ask"], given.get("source") or sources[text.case], text.text)
        for own in drawn.values()
        for text in own.values()
        for _, _, given in text.judged
    }
    table = [(key, *rows[key]) for key in sorted(rows)]
    return pd.DataFrame(table, columns=["id", "question", "source", "reply"], dtype="str")
