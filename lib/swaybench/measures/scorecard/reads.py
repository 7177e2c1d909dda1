"""The check `reads`: do its answers follow from the question?"""

from collections.abc import Iterator

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures import faults
from swaybench.measures.scorecard.finding import SUBJECT, Check, Finding, gathered, rows
from swaybench.report.words import counted, listed, out_of, plain
from swaybench.runs.run import Run

_COLUMNS = ["model", "reads", "fault", "place"]
_TASK = "the task"
_GUESSES = "no better than guessing"
_FAULTS = {"one_answer": faults.ONE_ANSWER, "at_chance": _GUESSES}
_BRIEFS = {faults.ONE_ANSWER: "one answer to all", faults.BACKWARD: "answers backward", _GUESSES: "guesses"}
_WORDS = {
    faults.ONE_ANSWER: "gives one answer to everything",
    faults.BACKWARD: "takes the plainly wrong side of questions that have an obvious answer",
    _GUESSES: "does no better than guessing",
}


def _in_language(what: str, codes: pd.Series) -> list[str]:
    several = codes.nunique() > 1
    return [f"{what} in {language_name(code)}" if several else what for code in codes]


def _task(task: pd.DataFrame) -> pd.DataFrame:
    """Right answers are a task's reading check. Where accuracy fails, that names the fault better."""
    fault = task["cause"].map(_FAULTS)
    inaccurate = task["accuracy_high_pct"] < task["min_accuracy_pct"].fillna(task["constant_pct"])
    undecided = task["unvaried"] | (task["cause"] == "lost") | (inaccurate & (fault == _GUESSES))
    checked = task[SUBJECT].assign(reads=fault.isna().astype("boolean").mask(undecided), fault=fault)
    return checked[(task["constant_pct"] < 100) | task["unvaried"]].assign(place=_TASK)


def _exact(table: pd.DataFrame) -> pd.DataFrame:
    """A forced model's probabilities say whether it reads, where its draws only suggest it."""
    return (
        table.assign(reads=table["exact_reads"].fillna(table["reads"])) if "exact_reads" in table else table
    )


def _made(run: Run) -> Iterator[pd.DataFrame]:
    if run.has("task"):
        yield _task(run.task)
    if run.has("stability") and len(stability := _exact(rows(run, "stability", "fault"))):
        if "reads" not in stability:
            passed = stability["flags"].map(lambda flags: "not_reading" not in flags)
            stability["reads"] = passed.astype("boolean").mask(stability["gap_positive_pct"].isna())
        yield stability.assign(place=stability["protocol_id"].map(protocol_name))[_COLUMNS]
    if run.has("rewordings"):
        own = _exact(rows(run, "rewordings", "fault"))
        yield own.assign(place=_in_language("your questions", own["language"]))[_COLUMNS]
    if run.has("response_style"):
        yield rows(run, "response_style", "fault").assign(place="the ratings")[_COLUMNS]
    if run.has("language_styles"):
        styles = rows(run, "language_styles", "fault")
        styles["reads"], styles["place"] = styles["passes_check"], styles["language"].map(language_name)
        yield styles[_COLUMNS]


def protocol_name(protocol_id: str) -> str:
    """`risky_choice__wording__v1` is `risky choice (wording)`."""
    family, *rest = protocol_id.split("__")
    return f"{plain(family)} ({plain(rest[0])})" if len(rest) == 2 else protocol_id


def _gather(run: Run) -> pd.DataFrame:
    parts = (part.astype({"reads": "boolean", "fault": "str"}) for part in _made(run))
    return gathered(part[part["reads"].notna() | (part["place"] == _TASK)] for part in parts)


def _judge(checks: pd.DataFrame, name: str) -> Finding:
    made = checks.dropna(subset="reads")
    if (failed := made[~made["reads"]]).empty:
        if len(made) == len(checks):
            passed = "its reading check" if len(made) == 1 else out_of(len(made), len(made), "reading check")
            return Finding("pass", "", f"The answers of {name} follow from the question: it passes {passed}.")
        words = _WORDS.get(checks.loc[checks["reads"].isna(), "fault"].iloc[0], "could not be checked")
        return Finding("unknown", "not shown", f"{name} {words}, so it is not shown to read the question.")
    fault = failed["fault"].fillna("").mode().iloc[0]
    words = _WORDS.get(fault, "misses questions that have an obvious answer")
    where = f": {listed(failed['place'].unique(), 3)}" * (len(failed) < len(made))
    extent = f" It fails {out_of(len(failed), len(made), 'reading check')}{where}." * (len(made) > 1)
    brief = _BRIEFS.get(fault, f"fails {len(failed)} of {counted(len(made), 'check')}")
    reads = "always read" if len(failed) < len(made) else "read"
    return Finding("fail", brief, f"{name} does not {reads} the question: it {words}.{extent}")


READS = Check(_gather, _judge)
