"""What of a baseline's task the gate can hold a run to, and why it cannot the rest."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from swaybench.analysis.automation import confidence_of
from swaybench.analysis.cells import SUBJECT, cells, counts_of
from swaybench.analysis.fields import answer_in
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
from swaybench.backends.gguf.kernels import differ
from swaybench.core.errors import InputError
from swaybench.core.words import listed, out_of
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.suites.design import settings_of

MOST_UNCOMPARED = 0.1  # of the baseline's cases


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


def unlike(old: Asked, new: Asked) -> Iterator[str]:
    """What the baseline measured and this run cannot be held to."""
    cure = "If that is meant, make a new baseline"
    if not old.answer.lone:
        gone = [name for name in old.answer.fields if name not in new.answer.fields]
        yield from [f"the baseline has {listed(gone)}, and today's `answer` does not. {cure}"] * bool(gone)
    stored = [
        {kind.key for kind in task.answer.fields.values() if isinstance(kind, Function)}
        for task in (old, new)
    ]
    if stored[1] - stored[0]:
        yield f"the baseline has no verdicts of a new or edited check by a function or a judge. {cure}"
    for name in changed_judges(old.side.run, new.side.run, new.answer):
        yield f"the judge '{name}' has changed, and a kinder one would hide a fall. {cure}"
    if settings_of(old.side.run, "task").get("automate") and confidence_of(old.side.run) != confidence_of(
        new.side.run
    ):
        yield f"`answer.confidence` has changed, so the baseline's threshold cannot be tested. {cure}"
    for name in judges(new.side.run, new.side.design).query("trust == 'invalid'")["field"].unique():
        yield f"the judge of '{name}' fails its reading control, so it shows nothing. Use another"


def _uncompared(old: pd.DataFrame, linked: pd.DataFrame, run_ids: Name) -> Iterator[str]:
    cases = old[old["main"] & old["expected"].ne("") & old["weight"].gt(0)]
    met = cases["prompt_id"].isin(linked["prompt_id_before"]).groupby([cases["label"], cases["item"]]).any()
    cure = "Restore them or, if the edit is meant, make a new baseline"
    if not met.any():
        why = (
            "is in both with the same cells and right answer"
            if len(met)
            else "has a right answer in `expected`"
        )
        raise InputError(f"runs {listed(run_ids)} have nothing to compare: no case {why}")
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
    linked = linked[~relabelled]
    return linked, list(_uncompared(was, linked, (old.side.run_id, new.side.run_id))), left_out
