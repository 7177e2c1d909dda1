"""The gate: one finished run's task against a baseline's, on the subjects and cases that they share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import accuracy, recall
from swaybench.analysis.automation import confidence_of, decisions, promises
from swaybench.analysis.cells import SUBJECT, SUITE, cells, counts_of
from swaybench.analysis.falls import always_right, falls, known, scores
from swaybench.analysis.fields import answer_in, kinds_of
from swaybench.analysis.floors import floors, held_out
from swaybench.analysis.grid import LOST
from swaybench.analysis.judges import changed_judges, judges
from swaybench.analysis.pairing import (
    BEFORE,
    Side,
    as_now,
    keyed,
    links,
    paired,
    unshared,
    with_todays_fields,
)
from swaybench.analysis.partners import Name, Pairs, partners_of
from swaybench.analysis.reading import readings, soundness
from swaybench.analysis.tables import automation
from swaybench.answers.advice import form
from swaybench.answers.checks import Function
from swaybench.answers.choice import folded
from swaybench.answers.fields import READER, Answer, parts
from swaybench.answers.kinds import YES
from swaybench.backends.gguf.kernels import differ
from swaybench.core.errors import InputError
from swaybench.core.words import listed, out_of
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.stats.accuracy import smallest_drop_pct
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.task.keys import MAX_DROP
from swaybench.suites.task.terms import floors_of

LABEL_DROP = 10  # the points that one label's recall, or one field, may fall by
MOST_UNCOMPARED = 0.1  # of the baseline's cases
_ALPHA = THRESHOLDS["alpha"]
_BARE = "bare JSON"
_OF_ACCURACY = ("accuracy", "always_right", "recall", "field")


@dataclass(frozen=True, repr=False)
class Judgement:
    run_id: str
    against: str
    max_drop: float
    doubts: list[str]  # why it cannot tell, each with what to do
    subjects: pd.DataFrame  # a row for each subject and `figure`, which may be `worse`
    cases: pd.DataFrame  # a row for each subject and case whose `status` is broken or fixed, worst first
    left_out: pd.DataFrame  # each case, change or subject that is not compared: `what`, `name` and `why`


class _Task(NamedTuple):
    """One run's task, as its own `answer` reads it."""

    side: Side
    trials: pd.DataFrame
    answer: Answer
    cells: pd.DataFrame
    faults: pd.Series  # by subject and field

    @property
    def subjects(self) -> list[Name]:
        return list(self.faults.index.droplevel("field").unique())


def _opened(run: Run) -> _Task:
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
    return _Task(
        side, trials, answer, own, soundness(own, readings(own)).set_index([*SUBJECT, "field"])["fault"]
    )


def _in_form(both: pd.DataFrame, answer: Answer) -> pd.DataFrame:
    """`scores` of being in the baseline's form: wrapped alike or bare, with a value of the same type."""
    rows = both[both["main"] & both["weight"].gt(0) & both["choice"].notna() & both["form"].ne("text")]
    rows = rows.assign(field="", votes=1, early=(rows["repeat"] < 2).astype(int))
    forms, was = rows["form"].str.split(", ", expand=True).reindex(index=rows.index), ~rows["now"]
    formed = forms.reindex(columns=[0])[0].pipe(lambda each: each.isin([_BARE, *each[was].mode().iloc[:1]]))
    # A label that the baseline never gave, such as true among words, may have a type of its own.
    unseen = (
        rows["label"].ne("")
        & rows["choice"].isin(answer.whole.labels)
        & ~rows["choice"].isin(rows["choice"][was])
    )
    for _, types in forms.iloc[:, 1:].items():
        if known := set(types[was].dropna()) - {"null"}:
            formed &= types.isin([*known, "null"]) | unseen
    return scores(rows, formed)


def _telling(cases: pd.DataFrame, answer: Answer) -> pd.DataFrame:
    """Of several fields, only those that moved, as `tags: ["a"]`."""
    rows = []
    for expected, before, after in cases[["expected", "before", "after"]].to_numpy(object, na_value=None):
        sides = (
            {name: YES for name in answer.fields if answer.fields[name].graded} | parts(expected),
            parts(before),
            parts(after),
        )
        moved = [name for name in answer.fields if sides[1].get(name) != sides[2].get(name)]
        rows.append(
            [
                "; ".join(
                    f"{name}: {LOST if type(each[name]) is dict else each[name]}"
                    for name in moved
                    if name in each
                )
                or None
                for each in sides
            ]
        )
    return cases.assign(**pd.DataFrame(rows, cases.index, ["expected", "before", "after"], dtype="str"))


def _moved(rows: pd.DataFrame, both: pd.DataFrame, run: Run) -> pd.DataFrame:
    """The cases that are right less or more often, each with a reply that shows it from both runs.

    The broken come first, and one that is wrong as it stands before one that is wrong only under a change.
    """

    def steps(table: pd.DataFrame, by: list[str]) -> pd.Series:
        sums = table.groupby([*by, "now"], sort=False)[["good", "votes"]].sum()
        wide = (sums["good"] / sums["votes"]).unstack("now").reindex(columns=[False, True])
        return (wide[True] - wide[False]).rename("step")

    rows = rows.assign(good=rows["votes"] * rows["right"].ne(0))
    moved = steps(rows, ["item", "main", "condition", "prompt_id"]).reset_index().query("step != 0")
    always = steps(always_right(rows), ["item"]).reindex(moved["item"]).to_numpy()
    moved = moved[moved["main"] | (moved["step"] * always > 0)].sort_values(
        "main", ascending=False, kind="stable"
    )
    moved = moved.drop_duplicates("item")
    moved = moved.iloc[np.lexsort([-moved["step"].abs(), ~moved["main"], moved["step"] > 0])]
    for now, answer, reply in ((False, "before", "reply_before"), (True, "after", "reply")):
        given = rows[rows["now"].eq(now) & rows["votes"].gt(0)].sort_values("good", kind="stable")
        given = given.drop_duplicates("prompt_id")[["prompt_id", "value"]].rename(columns={"value": "choice"})
        replies = both.loc[both["now"] == now, ["prompt_id", "choice", "reply"]].drop_duplicates(
            ["prompt_id", "choice"]
        )
        moved = moved.merge(given.merge(replies, "left").set_axis(["prompt_id", answer, reply], axis=1))
    table = moved.merge(
        run.table(
            "prompts", ["prompt_id", "expected", "statement", "prompt"], prompt_id=list(moved["prompt_id"])
        )
    )
    return table.assign(
        case=table["item"],
        status=pd.array(np.where(table["step"] < 0, "broken", "fixed"), dtype="str"),
        change=table["condition"],
        text=table["statement"].mask(table["statement"] == "", table["prompt"]),
    )[["case", "status", "change", "expected", "before", "after", "text", "reply_before", "reply"]]


def worse(figures: pd.DataFrame, max_drop: float, gates: pd.Series | int = 0) -> pd.DataFrame:
    """`falls`' rows, each `worse` if it `fell` by more than it may and the test confirms it.

    Holm's correction is over all the figures of one gate, among which a subject's labels count as one,
    and so do its fields. A row with no p-value is only shown.
    """
    rows = figures.assign(gate=gates)
    family = rows.groupby(["gate", *rows.columns.intersection([*BEFORE, *SUBJECT]), "figure"]).ngroup()
    shared = (rows["raw_p_value"] * family.groupby(family).transform("size")).clip(upper=1)
    least = shared.groupby(family).min()
    times = least.groupby(rows["gate"].groupby(family).first()).transform(holm) / least
    p_value = (shared * family.map(times)).clip(upper=1)
    allowed = {"recall": max(LABEL_DROP, max_drop), "field": max(LABEL_DROP, max_drop), "promise": 0}
    fell = (-rows["change_pct"] > rows["figure"].map(allowed).fillna(max_drop)) & rows["raw_p_value"].notna()
    return figures.assign(p_value=p_value, fell=fell, worse=fell & (p_value <= _ALPHA))


def _judged(figures: pd.DataFrame, max_drop: float) -> pd.DataFrame:
    readable = figures[figures["figure"] == "readable"].set_index([*BEFORE, "field"])["raw_p_value"]
    table = worse(figures[~figures["figure"].isin(["readable", "floor"])], max_drop)
    alpha = _ALPHA / table.groupby([*BEFORE, "figure"]).ngroups
    reach = zip(table["n_cases"], table.pop("churn").fillna(0), strict=True)
    table["could_miss_pct"] = [smallest_drop_pct(max(1, n), churn, alpha, max_drop) for n, churn in reach]

    # A subject that has turned invalid, or sunk under its floor, is worse whatever the size of the fall.
    overall, lost = table["figure"].isin(["accuracy", "field"]), table["fault"] == "lost"
    confirmed = table[[*BEFORE, "field"]].join(readable, on=[*BEFORE, "field"])["raw_p_value"] <= _ALPHA
    invalid = table[overall & table["fault"].ne("") & table["fault_before"].eq("") & (confirmed | ~lost)]
    sunk = figures[figures["figure"] == "floor"].drop(columns="churn")
    more = pd.concat([invalid.drop_duplicates(BEFORE).assign(figure="invalid"), sunk]).assign(
        fell=True, worse=True
    )
    return pd.concat([table, more], ignore_index=True)


def _sunk(old: _Task, new: _Task, was: Name, now: Name) -> pd.DataFrame:
    """Today's floors that a figure's interval now lies wholly under, and the baseline's did not."""
    stated, under = floors_of(new.answer, settings_of(new.side.run, "task")), []
    for task, (model, prompt) in ((old, was), (new, now)) if len(stated) else ():
        own = task.cells[task.cells["model"].eq(model) & task.cells["prompt_name"].eq(prompt)]
        rows = floors(accuracy(own), recall(own), stated)
        under.append(rows[rows["high_pct"] < rows["floor_pct"]].set_index(list(stated)))
    rows = (
        under[1].drop(index=under[0].index, errors="ignore").reset_index()
        if under
        else stated.assign(value_pct=0.0)
    )
    return (
        rows[[*stated, "value_pct"]]
        .rename(columns={"figure": "floored", "value_pct": "after_pct"})
        .assign(figure="floor")
    )


def _promises(old: _Task, new: _Task, pairs: dict[Name, Name]) -> pd.DataFrame:
    """The baseline's certified thresholds, on today's replies."""
    keys, unseen = settings_of(old.side.run, "task").get("automate"), old.cells["held_out"].any()
    if not keys or confidence_of(old.side.run) != confidence_of(new.side.run):
        return pd.DataFrame(columns=BEFORE)
    rules = automation(old.side.run, old.side.design, held_out(old.cells) if unseen else {}, keys)[
        "automation"
    ]
    names = pd.DataFrame([(*a, *b) for a, b in pairs.items()], columns=[*BEFORE, *SUBJECT], dtype="str")
    rules = names.merge(rules.rename(columns=dict(zip(SUBJECT, BEFORE, strict=True))))
    rules["fallback"] = rules["fallback"].replace(dict(names[["model_before", "model"]].to_numpy()))
    rows = list(promises(rules, decisions(new.side.run, new.side.design)))
    return names.merge(pd.DataFrame(rows)) if rows else names.head(0)


def _unlike(old: _Task, new: _Task) -> Iterator[str]:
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


def _obstacles(old: _Task, new: _Task, partners: dict[Name, Name]) -> dict[Name, str]:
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


def _shared(
    old: _Task, new: _Task, pairs: dict[Name, Name]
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


def _compared(old: _Task, new: _Task, linked: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """One pair of subjects' figures and moved cases; None if the later one's replies are only copies."""
    who = linked[[*BEFORE, *SUBJECT]].iloc[0].to_dict()
    was = old.trials[old.trials["model"] == who["model_before"]]
    if (
        new.side.run.table("prompts", ["reader"], prompt_id=linked["prompt_id"].iloc[0])
        .iat[0, 0]
        .startswith(READER)
    ):
        # Today's fields and checks, wherever the baseline's replies had them.
        place = {name: getattr(old.answer, name) for name in ("named", "tool", "place", "where")}
        was = with_todays_fields(was, old.side, new.side, linked, replace(new.answer, **place).reader)
    else:
        was = was.replace(
            {"choice": dict(linked[["expected_before", "expected"]].drop_duplicates().to_numpy())}
        )
    now = new.trials[new.trials["prompt_id"].isin(linked["prompt_id"]) & new.trials["model"].eq(who["model"])]
    reply = ["trial_id", "asked_in"]
    copies = now["asked_in"].ne(new.side.run_id) & pd.MultiIndex.from_frame(now[reply]).isin(
        pd.MultiIndex.from_frame(was[reply])
    )
    if copies.all():
        return None
    counted = paired(old.side, new.side, linked, was, now)
    both = pd.concat([as_now(was, linked).assign(now=False), now.assign(now=True)], ignore_index=True)
    both = both.merge(
        new.side.design[["prompt_id", *SUITE[1:], "language", "item", "main", "label", "weight"]]
    )
    unchanged = counted.query("main and weight > 0")
    more = {"form": _in_form(both, new.answer), "readable": scores(unchanged, unchanged["value"].notna())}
    then, today = ((who[model], who[prompt]) for model, prompt in (BEFORE, SUBJECT))
    rows = pd.concat(
        [falls(counted, new.answer.whole.priced, **more), _sunk(old, new, then, today)], ignore_index=True
    )
    rows = rows.assign(
        **who,
        fault_before=rows["field"].map(old.faults.loc[then].to_dict()).astype("str").fillna(""),
        fault=rows["field"].map(new.faults.loc[today].to_dict()).astype("str").fillna(""),
    )
    # Where the study prices a field's mistakes, their cost is judged in place of its accuracy and recall.
    priced = [name for name, kind in kinds_of(new.answer).items() if kind.costs]
    replaced = rows["field"].isin([*priced, *[""] * bool(priced)]) & rows["figure"].isin(_OF_ACCURACY)
    rows["raw_p_value"] = rows["raw_p_value"].mask(replaced)
    cases = _moved(known(counted[counted["field"] == ""]), both, new.side.run)
    figures = rows[rows["figure"].ne("recall") | rows["fault_before"].eq("")]
    return figures, (cases if new.answer.lone else _telling(cases, new.answer)).assign(**who)


def judge(run: Run, baseline: Run, max_drop: float = MAX_DROP, pair: Pairs = ()) -> Judgement:
    """Raises InputError where nothing at all can be compared."""
    if not (math.isfinite(max_drop) and 0 <= max_drop <= 100):
        raise InputError(f"--max-drop is in points, from 0 to 100 (found {max_drop})")
    new, old = _opened(run), _opened(baseline)
    partners = partners_of(old.subjects, new.subjects, pair, (baseline.run_id, run.run_id))
    obstacles = _obstacles(old, new, partners)
    doubts = [*dict.fromkeys(obstacles.values()), *_unlike(old, new)]
    same_start = run.manifest["started"] == baseline.manifest["started"]
    one_run = same_start and set(old.trials["trial_id"]) == set(new.trials["trial_id"])
    pairs = {
        was: now for was, now in partners.items() if was not in obstacles and not (one_run and was == now)
    }
    found, left_out = {}, list[tuple[str, ...]]()
    if pairs:
        linked, more, left_out = _shared(old, new, pairs)
        doubts += more
        found = {
            was: each for was, own in linked.groupby(BEFORE, sort=False) if (each := _compared(old, new, own))
        }
    if not found:
        same = f"run {run.run_id} holds only the baseline's own replies, or a copy of them"
        raise InputError(". ".join(doubts) or f"{same}. Run the study under a new --run-id first")
    for name in new.subjects:
        if name not in partners.values():
            left_out.append(
                ("subject", "/".join(name), "replaced by a pair" if name in partners else "added")
            )
        elif partners.get(name) == name and name not in (*found, *obstacles):
            left_out.append(("subject", "/".join(name), "not asked again"))
    figures, cases = (pd.concat(tables, ignore_index=True) for tables in zip(*found.values(), strict=True))
    if len(promised := _promises(old, new, {was: pairs[was] for was in found})):
        figures = pd.concat([figures, promised.assign(fault="", fault_before="")], ignore_index=True)
    ways = run.models.set_index("model")[["task_answering", "simulated"]]
    subjects = _judged(figures, max_drop).drop(columns=["bank", "suite", "language"]).join(ways, on="model")
    return Judgement(
        run.run_id,
        baseline.run_id,
        max_drop,
        doubts,
        subjects.rename(columns={"task_answering": "answering"}),
        cases,
        pd.DataFrame(left_out, columns=["what", "name", "why"], dtype="str"),
    )
