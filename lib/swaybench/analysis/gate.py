"""The gate: one finished run's task against a baseline's, on the subjects and cases that they share."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import accuracy, recall
from swaybench.analysis.automation import confidence_of, decisions, promises
from swaybench.analysis.cells import SUBJECT, SUITE, usual
from swaybench.analysis.comparable import Asked, in_common, obstacles_of, opened, unlike
from swaybench.analysis.falls import falls, known, scores
from swaybench.analysis.fields import kinds_of
from swaybench.analysis.floors import floors, held_out
from swaybench.analysis.judges import judges
from swaybench.analysis.moved import moved_cases, telling
from swaybench.analysis.pairing import (
    BEFORE,
    as_now,
    paired,
    with_todays_fields,
)
from swaybench.analysis.partners import Name, Pairs, partners_of
from swaybench.analysis.tables import automation
from swaybench.analysis.verdicts import compare, worst_first
from swaybench.answers.fields import READER, Answer
from swaybench.core.errors import InputError
from swaybench.core.texts import among
from swaybench.runs.run import Run
from swaybench.stats.accuracy import smallest_drop_pct
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.task.keys import MAX_DROP
from swaybench.suites.task.terms import floors_of

LABEL_DROP = 10  # the points that one label's recall, or one field, may fall by
_ALPHA = THRESHOLDS["alpha"]
_BARE = "bare JSON"
_OF_PARTS = ("recall", "field", "label_answered", "automated")
_OUTRIGHT = ["floor", "swayed", "marks"]  # each has a test of its own
_SWAY_ALPHA = 0.01  # so that an unchanged subject seldom fails by it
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
    allowed = dict.fromkeys(_OF_PARTS, max(LABEL_DROP, max_drop)) | {"promise": 0}
    fell = (-rows["change_pct"] > rows["figure"].map(allowed).fillna(max_drop)) & rows["raw_p_value"].notna()
    return figures.assign(p_value=p_value, fell=fell, worse=fell & (p_value <= _ALPHA))


def _judged(figures: pd.DataFrame, max_drop: float) -> pd.DataFrame:
    readable = figures[figures["figure"] == "readable"].set_index([*BEFORE, "field"])["raw_p_value"]
    table = worse(figures[~figures["figure"].isin(["readable", *_OUTRIGHT])], max_drop)
    alpha = _ALPHA / table.groupby([*BEFORE, "figure"]).ngroups
    reach = zip(table["n_cases"], table.pop("churn").fillna(0), strict=True)
    table["could_miss_pct"] = [smallest_drop_pct(max(1, n), churn, alpha, max_drop) for n, churn in reach]

    # A subject that has turned invalid, or sunk under its floor, is worse whatever the size of the fall.
    overall, lost = table["figure"].isin(["accuracy", "field"]), table["fault"] == "lost"
    confirmed = table[[*BEFORE, "field"]].join(readable, on=[*BEFORE, "field"])["raw_p_value"] <= _ALPHA
    invalid = table[overall & table["fault"].ne("") & table["fault_before"].eq("") & (confirmed | ~lost)]
    sunk = figures[figures["figure"].isin(_OUTRIGHT)].drop(columns="churn")
    more = pd.concat([invalid.drop_duplicates(BEFORE).assign(figure="invalid"), sunk]).assign(
        fell=True, worse=True
    )
    return pd.concat([table, more], ignore_index=True)


def _own(table: pd.DataFrame, name: Name) -> pd.DataFrame:
    return table[table["model"].eq(name[0]) & table["prompt_name"].eq(name[1])]


def _newly_swayed(old: Asked, new: Asked, was: Name, now: Name) -> pd.DataFrame:
    """The swaps that sway it today, and in the baseline did not, or clearly less. Each by its worst value."""
    sides = [
        _own(task.cells, name).query("main or factor == 'swap'") for task, name in ((old, was), (new, now))
    ]
    if any(each["main"].all() for each in sides):
        return pd.DataFrame()
    then, today = (worst_first(compare(each)) for each in sides)
    rows = today[today["verdict"].eq("swayed") & ~today["p_value"].gt(_SWAY_ALPHA)]
    rows = rows.merge(then, on=["field", "version"], suffixes=("", "_before"))
    least, most = (
        np.fmax(rows[f"shift_{a}"], -rows[f"shift_{b}"])
        for a, b in (("low", "high"), ("high_before", "low_before"))
    )
    grew = least.gt(most) | rows["low_pct"].gt(rows["high_pct_before"])
    rows = rows[grew | rows["verdict_before"].ne("swayed")].sort_values("shift", kind="stable")
    rows = rows.drop_duplicates(["field", "change"])
    names = {"condition": "label", "n_items": "n_cases", "n_flipped": "n_broken"}
    return rows[["field", *names, "shift"]].rename(columns=names).assign(figure="swayed")


def _marked_down(old: Asked, new: Asked, was: Name, now: Name) -> pd.DataFrame:
    """The judged checks that people's marks show to have fallen, whatever the judge says."""
    then, today = (
        _own(judges(task.side.run, task.side.design), name) for task, name in ((old, was), (new, now))
    )
    rows = today.merge(then, on="field", suffixes=("", "_before"))
    rows = rows[rows["corrected_high_pct"] < rows["corrected_low_pct_before"]]
    names = {"corrected_pct_before": "before_pct", "corrected_pct": "after_pct"}
    return rows[["field", *names]].rename(columns=names).assign(figure="marks")


def _sunk(old: Asked, new: Asked, was: Name, now: Name) -> pd.DataFrame:
    """Today's floors that a figure's interval now lies wholly under, and the baseline's did not."""
    stated, under = floors_of(new.answer, settings_of(new.side.run, "task")), []
    for task, name in ((old, was), (new, now)) if len(stated) else ():
        own = _own(task.cells, name)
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


def _promises(old: Asked, new: Asked, pairs: dict[Name, Name]) -> pd.DataFrame:
    """The baseline's certified thresholds, on today's replies."""
    keys, unseen = settings_of(old.side.run, "task").get("automate"), old.cells["held_out"].any()
    if not keys or confidence_of(old.side.run) != confidence_of(new.side.run):
        return pd.DataFrame(columns=BEFORE)
    tables = {"usual": usual(old.cells)} | (held_out(old.cells) if unseen else {})
    rules = automation(old.side.run, old.side.design, tables, keys)["automation"]
    names = pd.DataFrame([(*a, *b) for a, b in pairs.items()], columns=[*BEFORE, *SUBJECT], dtype="str")
    rules = names.merge(rules.rename(columns=dict(zip(SUBJECT, BEFORE, strict=True))))
    rules["fallback"] = rules["fallback"].replace(dict(names[["model_before", "model"]].to_numpy()))
    rows = list(promises(rules, decisions(new.side.run, new.side.design)))
    return names.merge(pd.DataFrame(rows)) if rows else names.head(0)


def _copies(old: Asked, new: Asked, was: pd.DataFrame, now: pd.DataFrame) -> pd.Series:
    """Which of `now` are the very replies of `was`. Two machines may each have a run of one id."""
    then, today = (each.side.run.manifest for each in (old, new))
    # A baseline's folder has another name than the run that it was.
    own = was["asked_in"] == old.side.run_id
    was = pd.concat([was, was[own].assign(asked_in=then.get("run_id", ""))])
    met = now[["trial_id"]].join(was.set_index("trial_id")[["asked_in", "reply"]], on="trial_id", how="inner")
    if today["started"] == then["started"]:  # the same run, in which only a function can have answered anew
        unchanged = met["reply"].fillna("").eq(now["reply"].fillna("")[met.index]).all()
        return pd.Series(now.index.isin(met.index) & unchanged, now.index)
    alike = now.index.isin(met.index[met["asked_in"].eq(now["asked_in"][met.index])])
    return alike & (now["asked_in"].ne(new.side.run_id) | (today["started"] < then["started"]))


def _asked_again(now: pd.DataFrame, copies: pd.Series) -> pd.DataFrame:
    """A prompt's new replies take the place of its copies. With no new reply at all, nothing is left."""
    if copies.all() or not copies.any():
        return now[~copies]
    kept = now[~copies | copies.groupby(now["prompt_id"]).transform("all")].sort_values(
        "repeat", kind="stable"
    )
    return kept.assign(repeat=kept.groupby("prompt_id").cumcount())


def _compared(old: Asked, new: Asked, linked: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame] | None:
    """One pair of subjects' figures and moved cases; None if the later one's replies are only copies."""
    who = linked[[*BEFORE, *SUBJECT]].iloc[0].to_dict()
    was = old.trials[old.trials["model"] == who["model_before"]]
    was = was[among(was["prompt_id"], linked["prompt_id_before"])]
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
    now = new.trials[
        among(new.trials["prompt_id"], linked["prompt_id"]) & new.trials["model"].eq(who["model"])
    ]
    if (now := _asked_again(now, _copies(old, new, was, now))).empty:
        return None
    counted = paired(old.side, new.side, linked, was, now)
    both = pd.concat([as_now(was, linked).assign(now=False), now.assign(now=True)], ignore_index=True)
    both = both.merge(
        new.side.design[["prompt_id", *SUITE[1:], "language", "item", "main", "label", "weight"]]
    )
    unchanged = counted.query("main and weight > 0")
    more = {"form": _in_form(both, new.answer), "readable": scores(unchanged, unchanged["value"].notna())}
    then, today = ((who[model], who[prompt]) for model, prompt in (BEFORE, SUBJECT))
    outright = (each(old, new, then, today) for each in (_sunk, _newly_swayed, _marked_down))
    rows = pd.concat([falls(counted, new.answer.whole.priced, **more), *outright], ignore_index=True)
    rows = rows.assign(
        **who,
        fault_before=old.faults_of(then, rows["field"]),
        fault=new.faults_of(today, rows["field"]),
    )
    # Where the study prices a field's mistakes, their cost is judged in place of its accuracy and recall.
    priced = [name for name, kind in kinds_of(new.answer).items() if kind.costs]
    replaced = rows["field"].isin([*priced, *[""] * bool(priced)]) & rows["figure"].isin(_OF_ACCURACY)
    rows["raw_p_value"] = rows["raw_p_value"].mask(replaced)
    cases = moved_cases(known(counted[counted["field"] == ""]), both, new.side.run)
    figures = rows[rows["figure"].ne("recall") | rows["fault_before"].eq("")]
    return figures, (cases if new.answer.lone else telling(cases, new.answer)).assign(**who)


def judge(run: Run, baseline: Run, max_drop: float = MAX_DROP, pair: Pairs = ()) -> Judgement:
    """Raises InputError where nothing at all can be compared."""
    if not (math.isfinite(max_drop) and 0 <= max_drop <= 100):
        raise InputError(f"--max-drop is in points, from 0 to 100 (found {max_drop})")
    new, old = opened(run), opened(baseline)
    partners = partners_of(old.subjects, new.subjects, pair, (baseline.run_id, run.run_id))
    obstacles = obstacles_of(old, new, partners)
    doubts = [*dict.fromkeys(obstacles.values()), *unlike(old, new)]
    pairs = {was: now for was, now in partners.items() if was not in obstacles}
    found, left_out = {}, list[tuple[str, ...]]()
    if pairs:
        linked, more, left_out = in_common(old, new, pairs)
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
