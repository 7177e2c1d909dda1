"""Why a model's answers cannot be taken at face value. Every measure shares the words."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from swaybench.report.labels import model_labels
from swaybench.report.words import listed

REFUSED, BLOCKED, UNREADABLE = "refused", "blocked", "unreadable replies"
BACKWARD, ONE_ANSWER, NOT_READING = "reads backward", "does not read: one answer", "does not read"
LOST = (REFUSED, BLOCKED, UNREADABLE)
_WORDS = {
    REFUSED: "refused {} of the questions",
    BLOCKED: "had {} of its questions blocked by the service",
    UNREADABLE: "breaks the answer format: {} of its replies cannot be read",
    BACKWARD: "reads backward: it takes the plainly wrong side of obvious questions",
    ONE_ANSWER: "does not read: it gives one answer to everything",
    NOT_READING: "does not read: it fails questions that have an obvious answer",
}
MIN_QUESTIONS = 10  # fewer may all deserve the same answer


def refused(answers: pd.DataFrame) -> pd.Series:
    return answers["outcome"].eq("refused") | answers["reason"].eq("refusal")


def mostly_lost(answers: pd.DataFrame, by: Sequence[str]) -> pd.Series:
    """The commonest kind of loss, for each group that lost over half. `answers` may be counts, with `n`."""
    n = answers.get("n", 1)
    lost, declined = answers["outcome"].ne("valid"), refused(answers)
    blocked = answers["outcome"].eq("blocked_upstream")
    kinds = {REFUSED: declined, BLOCKED: blocked, UNREADABLE: lost & ~declined & ~blocked, "valid": ~lost}
    sums = answers[list(by)].assign(**{kind: n * rows for kind, rows in kinds.items()}).groupby(by).sum()
    losses = sums.loc[sums[list(LOST)].sum(axis=1) > sums["valid"], list(LOST)]
    return pd.Series(np.array(LOST)[losses.to_numpy().argmax(axis=1)], losses.index, dtype="str")


def one_answer(answers: pd.DataFrame, by: Sequence[str]) -> pd.Index:
    """The groups in which one option, or one letter, is the commonest on every question in every version.

    Going by each question's commonest answer keeps a little noise from hiding the habit.
    """
    question, found = [*by, "item", "version"], []
    for column in answers.columns.intersection(["choice", "label"]):
        counts = answers.assign(n=answers.get("n", 1)).groupby([*question, column])["n"].sum()
        usual = counts[counts == counts.groupby(question).transform("max")].reset_index().groupby(list(by))
        same = (usual[column].nunique() == 1) & (usual["item"].nunique() >= MIN_QUESTIONS)
        found.append(same[same])
    return pd.concat(found).index.unique()


def reading_faults(answers: pd.DataFrame, checks: pd.DataFrame, separation: pd.Series) -> pd.Series:
    """How each group fails the `checks` among its `answers`, if it does. A `separation` of 1 passes."""
    by = list(separation.index.names)
    faults = pd.Series(np.where(separation <= -1, BACKWARD, NOT_READING), separation.index, dtype="str")
    faults = faults.mask(faults.index.isin(one_answer(answers, by)), ONE_ANSWER)
    return mostly_lost(checks, by).reindex(faults.index).fillna(faults)


def of(rows: pd.DataFrame) -> pd.Series:
    """Each row's fault. Release 0.1 stored only whether a model reads."""
    return (
        rows["fault"] if "fault" in rows else rows["reads"].fillna(True).map({True: "", False: NOT_READING})
    )


def words(fault: str, share: str = "most") -> str:
    """The fault as the end of a sentence about a model."""
    return _WORDS.get(fault, "").format(share)


def who(rows: pd.DataFrame) -> str:
    """The subject of a sentence that says what is wrong with these models, in the singular."""
    labels = model_labels(rows.drop(columns=["reads", "fault"], errors="ignore"))
    return f"{'Each of ' * (len(rows) > 1)}{listed(labels)}"


def sentences(rows: pd.DataFrame, consequence: str) -> Iterator[str]:
    """A sentence for each fault among these models. `consequence` follows for those that did answer."""
    share = np.where(rows["lost_pct"] == 100, "all", "most")
    for (fault, how_many), models in rows.groupby([of(rows), share]):
        if fault:
            then = "Nothing else can be said of it." if fault in LOST else consequence
            yield f"{who(models)} {words(str(fault), str(how_many))}. {then}"
