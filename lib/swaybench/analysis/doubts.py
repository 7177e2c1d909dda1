"""What keeps a task's figures from being believed: its judges, and what its labelled cases leave out."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT, questions
from swaybench.analysis.fields import answer_in, kinds_of
from swaybench.analysis.judges import allowances, judges
from swaybench.answers.fields import Answer
from swaybench.runs.run import Run
from swaybench.stats.accuracy import higher_p

FEW_CASES = 5  # so many of a kind are no accident
UNANSWERED, ONE_TEXT = "label_unanswered", "one_text"
NO_DOUBT = {"doubt": "", "unmeasured": "", "ceiling_pct": 100.0}
NO_DOUBT |= dict.fromkeys(["kind_pct", "harsh_pct", "correction_pct", "unsure_pct"], 0.0)
_ALPHA = 0.01  # with which a random sample is taken for a skewed one
Doubt = tuple[str, str]  # a cause, and the label that it is about


def _lacking(answer: Answer, rows: pd.DataFrame, log: pd.DataFrame) -> Iterator[Doubt]:
    """The labels that have a cost, or that production gives, and that no labelled case has."""
    for field, kind in kinds_of(answer).items():
        known = set(rows.loc[rows["field"] == field, "label"].unique()) - {""}
        if len(known) == 1 and answer.lone:
            yield "one_label", ""
        given = log.loc[log["field"] == field, "answer"].value_counts()
        for label in [each for each in kind.labels if known and each not in (*known, kind.abstain)]:
            if label in kind.costs or given.get(label, 0) >= FEW_CASES:
                yield "label_unlabelled", label


def _skewed(answer: Answer, rows: pd.DataFrame, log: pd.DataFrame) -> Iterator[Doubt]:
    """On a random sample, a subject agrees with production as often as it does on the other cases."""
    for _, theirs in log[log["field"] == ""].groupby(SUBJECT):
        pairs = rows.merge(theirs[["field", "item", "answer"]], on=["field", "item"])
        values = pairs[["answer_x", "answer_y"]].fillna("").to_numpy(object)
        same = np.array([a == b or bool(a and b and answer.whole.same(a, b)) for a, b in values], float)
        known, others = (100 * same[pairs["expected"].ne("") == side] for side in (True, False))
        if (
            len(known)
            and len(others)
            and higher_p(known.mean(), len(known), others.mean(), len(others)) <= _ALPHA
        ):
            yield "skewed_sample", ""


def _unanswered(answer: Answer, rows: pd.DataFrame) -> Iterator[Doubt]:
    """The labels on all of whose cases it abstains."""
    if any(kind.abstain for kind in answer.fields.values()):
        answered = rows[rows["label"] != ""].groupby(["field", "label"])["right_pct"].count()
        yield from ((UNANSWERED, label) for _, label in answered.index[answered == 0])


def repeaters(run: Run, design: pd.DataFrame, answer: Answer) -> Iterator[tuple[str, ...]]:
    """The subjects that write one text for most cases. A refusal invents nothing, and is short."""
    if any(kind.graded for kind in answer.fields.values()):
        asked = design.loc[design["main"] & design["weight"].gt(0), ["prompt_id", "prompt_name"]]
        trials = run.table("trials", ["model", "prompt_id", "reply"], bank="task")
        for subject, own in trials.drop_duplicates(["model", "prompt_id"]).merge(asked).groupby(SUBJECT):
            most = own["reply"].value_counts().head(1)
            if most.sum() > max(FEW_CASES, len(own) / 2) and answer.checked_text(most.index[0]):
                yield tuple(map(str, subject))


def doubts(run: Run, design: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """By subject of the task: any `doubt`, the `unmeasured` label that it is about, and `allowances`.

    `answers` is `usual`'s table.
    """
    answer = answer_in(design)
    assert answer
    cases = questions(answers[answers["exhaustive"] & answers["main"]])
    cases = cases[[*SUBJECT, "field", "item", "expected", "label", "answer", "right_pct"]]
    log = cases[cases["model"].isin(run.models.query("backend == 'logged'")["model"])]
    shared, repeating, found = list(_lacking(answer, cases, log)), set(repeaters(run, design, answer)), []
    judged = allowances(judges(run, design))
    for subject, own in cases.groupby(SUBJECT, sort=False):
        causes = [ONE_TEXT * (subject in repeating), judged["doubt"].get(subject, "")]
        every = [*((each, "") for each in causes if each), *shared, *_skewed(answer, own, log)]
        found.append((*subject, *next(iter([*every, *_unanswered(answer, own)]), ("", ""))))
    table = pd.DataFrame(found, columns=[*SUBJECT, "doubt", "unmeasured"], dtype="str").set_index(SUBJECT)
    return table.join(judged.drop(columns="doubt")).fillna(NO_DOUBT)
