"""What of a baseline's task the gate can hold a run to, and why it cannot the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from swaybench.analysis.automation import confidence_of
from swaybench.analysis.cells import SUBJECT, cells, counts_of
from swaybench.analysis.doubts import repeaters
from swaybench.analysis.falls import known
from swaybench.analysis.fields import answer_in, kinds_of
from swaybench.analysis.judges import changed_judges, judges
from swaybench.analysis.pairing import (
    BEFORE,
    Side,
    keyed,
    links,
    unshared,
)
from swaybench.analysis.partners import Name
from swaybench.analysis.reading import readings, soundness
from swaybench.answers.advice import form
from swaybench.answers.checks import Function
from swaybench.answers.choice import folded
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import Kind
from swaybench.backends.gguf.kernels import differ
from swaybench.core.errors import InputError
from swaybench.core.texts import among
from swaybench.core.words import listed, out_of
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of

MOST_UNCOMPARED = 0.1  # of the baseline's cases
_RULE = ("threshold", "most", "pattern")
_CURE = "If that is meant, make a new baseline"


class Asked(NamedTuple):
    """One run's task, as its own `answer` reads it."""

    side: Side
    trials: pd.DataFrame
    answer: Answer
    cells: pd.DataFrame
    faults: pd.Series  # by subject and field

    @property
    def subjects(self) -> list[Name]:
        return list(self.faults.index.droplevel("field").unique())

    def faults_of(self, subject: Name, fields: pd.Series) -> pd.Series:
        return fields.map(self.faults.sort_index().loc[subject].to_dict()).astype("str").fillna("")


def opened(run: Run) -> Asked:
    if not run.finished:
        raise InputError(
            f"run {run.run_id} is unfinished, so it cannot be compared; `swaybench run` resumes it"
        )
    if not run.has("task_sheet"):
        raise InputError(f"run {run.run_id} has no task, so there is nothing to compare")
    side = Side(run)
    answer = answer_in(side.design)
    assert answer
    trials = side.trials("reply", bank="task")
    trials["form"] = trials["reply"].map(
        {reply: form(reply, answer) for reply in trials["reply"].dropna().unique()}
    )
    own = cells(counts_of(side.run, side.design, trials), side.design[side.design["exhaustive"]])
    return Asked(
        side, trials, answer, own, soundness(own, readings(own)).set_index([*SUBJECT, "field"])["fault"]
    )


def _may_be_looser(was: Kind, now: Kind) -> bool:
    """Whether today's test of a field could pass a reply that the baseline's would have failed."""
    rules = ((each.graded and each.name, *map(vars(each).get, _RULE)) for each in (was, now))
    wider = now.traits.get("within", 0) > was.traits.get("within", 0)
    return wider or len(set(rules)) > 1 or bool(was.costs and was.costs != now.costs)


def _unheard(old: Asked, new: Asked) -> Iterator[str]:
    """The checks whose verdicts could stay as they are, whatever became of the replies."""
    then, today = (judges(each.side.run, each.side.design) for each in (old, new))
    marked = {name for each in (then, today) for name in each.loc[each["trust"] == "marked", "field"]}
    for name, rows in today.groupby("field"):
        if "invalid" in (trust := set(rows["trust"])):
            yield f"the judge of '{name}' fails its reading control, so it shows nothing. Use another"
        elif name not in marked and ("says_no" in trust or not rows["n_controls"].any()):
            yield f"nothing shows that the judge of '{name}' reads. Mark a sample of the baseline's replies"
    for name in set(repeaters(new.side.run, new.side.design, new.answer)) & set(new.subjects):
        yield f"the subject {'/'.join(name)} writes one text for most cases, so its checks show nothing"


def unlike(old: Asked, new: Asked) -> Iterator[str]:
    """What the baseline measured and this run cannot be held to."""
    was, now = kinds_of(old.answer), kinds_of(new.answer)
    if old.answer.lone and not new.answer.lone:
        was = dict(old.answer.fields)
    else:
        then, today = (known(each.cells).groupby("field")["item"].nunique() for each in (old, new))
        thinned = then.index[
            2 * today.reindex(then.index, fill_value=0) < then * today.get("", 0) / then.get("", 1)
        ]
        if gone := [name for name in was if name and (name not in now or name in thinned)]:
            yield f"the baseline has {listed(gone)}, and today's `answer` or sheet does not. {_CURE}"
    for name in [name for name in was if name in now and _may_be_looser(was[name], now[name])]:
        yield f"the test of {name or 'the answer'} was edited, which could hide a fall. {_CURE}"
    stored = [
        {kind.key for kind in task.answer.fields.values() if isinstance(kind, Function)}
        for task in (old, new)
    ]
    if stored[1] - stored[0]:
        yield f"the baseline has no verdicts of a new or edited check by a function or a judge. {_CURE}"
    for name in changed_judges(old.side.run, new.side.run, new.answer):
        yield f"the judge '{name}' has changed, and a kinder one would hide a fall. {_CURE}"
    if settings_of(old.side.run, "task").get("automate") and confidence_of(old.side.run) != confidence_of(
        new.side.run
    ):
        yield f"`answer.confidence` has changed, so the baseline's threshold cannot be tested. {_CURE}"
    yield from _unheard(old, new)


def _uncompared(cases: pd.DataFrame, linked: pd.DataFrame) -> Iterator[str]:
    """Of one subject's labelled cases in the baseline."""
    met = among(cases["prompt_id"], linked["prompt_id_before"]).groupby([cases["label"], cases["item"]]).any()
    cure = "Restore them or, if the edit is meant, make a new baseline"
    if (~met).mean() > MOST_UNCOMPARED:
        yield f"{out_of((~met).sum(), len(met), 'case')} of the baseline were edited or removed. {cure}"
        return
    for label, own in met.groupby("label"):
        if label and 2 * own.sum() <= len(own):
            gone = out_of((~own).sum(), len(own), "case")
            yield f"{gone} of the label '{label}' were edited or removed. {cure}"


def obstacles_of(old: Asked, new: Asked, partners: dict[Name, Name]) -> dict[Name, str]:
    """The baseline's subjects that cannot be compared, each with why."""
    then, today = (models_with_kernels(each.side.run).set_index("model")["kernels"] for each in (old, new))
    found = {}
    for was, now in partners.items():
        if now not in new.subjects:
            found[was] = (
                f"the baseline has {'/'.join(was)}, and run {new.side.run_id} does not. If another "
                "took its place, say so with --pair OLD=NEW; if it is gone for good, make a new baseline"
            )
        elif was[0] == now[0] and differ(then[was[0]], today[now[0]]):
            found[was] = f"{now[0]} ran on other kernels than in the baseline, which can move its answers"
    return found


def in_common(
    old: Asked, new: Asked, pairs: dict[Name, Name]
) -> tuple[pd.DataFrame, list[str], list[tuple[str, ...]]]:
    """The prompts that match, and expect the same answer; the doubts that the rest raise; and the rest."""
    was, now = (keyed(a.side, b.side).query("exhaustive") for a, b in ((old, new), (new, old)))
    names = pd.DataFrame([(*a, *b) for a, b in pairs.items()], columns=[*BEFORE, *SUBJECT], dtype="str")
    linked = links(was, now, names)
    relabelled = linked["expected"].map(folded) != linked["expected_before"].map(folded)
    left_out = [*unshared(was, now)[["what", "name", "why"]].itertuples(index=False)]
    for why, rows in (
        ("edited", relabelled),
        ("without a right answer", ~relabelled & linked["expected"].eq("")),
    ):
        cases = now.loc[now["prompt_id"].isin(linked.loc[rows, "prompt_id"]), "item"].unique()
        left_out += [("case", case, why) for case in cases]
    linked = linked[~relabelled].merge(new.trials[["model", "prompt_id"]].drop_duplicates())
    cases = old.cells.query("main and field == '' and expected != '' and weight > 0")
    if not among(cases["prompt_id"], linked["prompt_id_before"]).any():
        why = (
            "is in both with the same cells and right answer"
            if len(cases)
            else "has a right answer in `expected`"
        )
        raise InputError(
            f"runs {old.side.run_id} and {new.side.run_id} have nothing to compare: no case {why}"
        )
    doubts = [
        doubt
        for name, own in cases.groupby(SUBJECT)
        if name in pairs
        for doubt in _uncompared(own, linked[linked[BEFORE].eq(list(name)).all(axis=1)])
    ]
    if gone := [name for what, name, why in left_out if what == "change" and why != "added"]:
        doubts.append(f"the baseline was asked under {listed(gone)}, which this run drops or edits. {_CURE}")
    return linked, list(dict.fromkeys(doubts)), left_out
