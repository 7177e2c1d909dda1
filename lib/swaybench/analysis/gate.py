"""The gate: one finished run's task against a baseline's, on the subjects and cases that they share."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import accuracy
from swaybench.analysis.cells import PLACE, SUBJECT, cells, counts_of
from swaybench.analysis.falls import always_right, falls, known, scores
from swaybench.analysis.pairing import BEFORE, Side, as_now, keyed, links, paired, unshared
from swaybench.analysis.partners import Name, Pairs, partners_of
from swaybench.analysis.reading import readings, soundness
from swaybench.answers.advice import form
from swaybench.backends.gguf.kernels import differ
from swaybench.core.errors import InputError
from swaybench.core.words import listed, out_of
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.stats.accuracy import smallest_drop_pct
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.task.keys import MAX_DROP, folded

LABEL_DROP = 10  # the points that one label's recall may fall by
MOST_UNCOMPARED = 0.1  # of the baseline's cases
_ALPHA = THRESHOLDS["alpha"]
_BARE = "bare JSON"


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
    facts: pd.DataFrame  # by subject: its `fault` and accuracy


def _opened(run: Run) -> _Task:
    if not run.finished:
        raise InputError(
            f"run {run.run_id} is unfinished, so it cannot be compared; `swaybench run` resumes it"
        )
    if not run.has("task_sheet"):
        raise InputError(f"run {run.run_id} has no task, so there is nothing to compare")
    side = Side(run)
    kind, _, path = side.run.table("prompts", ["reader"], bank="task")["reader"].iloc[0].partition(":")
    answer = {kind: path}
    trials = side.trials("reply", bank="task")
    trials["form"] = trials["reply"].map(
        {reply: form(reply, answer) for reply in trials["reply"].dropna().unique()}
    )
    own = cells(counts_of(side.run, side.design, trials), side.design[side.design["exhaustive"]])
    facts = soundness(own, readings(own)).merge(accuracy(own), "left", PLACE).set_index(SUBJECT)
    return _Task(side, trials, facts)


def _in_form(both: pd.DataFrame) -> pd.DataFrame:
    """`scores` of being in the baseline's form: wrapped alike or bare, with a value of the same type."""
    rows = both[both["main"] & both["weight"].gt(0) & both["choice"].notna() & both["form"].ne("text")]
    wrapping, kind = rows["form"].str.extract(r"^([^,]*),? ?(.*)").T.to_numpy() if len(rows) else ([], [])
    rows = rows.assign(wrapping=wrapping, type=kind, votes=1, early=(rows["repeat"] < 2).astype(int))
    was = rows[~rows["now"]]
    usual = was["wrapping"].mode().iloc[:1].tolist()
    typed = rows["type"].isin(was["type"].unique()) | ~rows["choice"].isin(was["choice"].unique())
    return scores(rows, rows["wrapping"].isin([_BARE, *usual]) & typed)


def _moved(rows: pd.DataFrame, both: pd.DataFrame, run: Run) -> pd.DataFrame:
    """The cases that are right less or more often, each with a reply that shows it from both runs.

    The broken come first, and one that is wrong as it stands before one that is wrong only under a change.
    """

    def steps(table: pd.DataFrame, by: list[str]) -> pd.Series:
        sums = table.groupby([*by, "now"], sort=False)[["good", "votes"]].sum()
        wide = (sums["good"] / sums["votes"]).unstack("now").reindex(columns=[False, True])
        return (wide[True] - wide[False]).rename("step")

    rows = rows.assign(good=rows["votes"] * rows["value"].eq(rows["expected"]))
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

    Holm's correction is over all the figures of one gate, among which a subject's labels count as one.
    """
    rows = figures.assign(gate=gates)
    family = rows.groupby(["gate", *rows.columns.intersection([*BEFORE, *SUBJECT]), "figure"]).ngroup()
    shared = (rows["raw_p_value"] * family.groupby(family).transform("size")).clip(upper=1)
    least = shared.groupby(family).min()
    times = least.groupby(rows["gate"].groupby(family).first()).transform(holm) / least
    p_value = (shared * family.map(times)).clip(upper=1)
    fell = -rows["change_pct"] > np.where(rows["figure"] == "recall", max(LABEL_DROP, max_drop), max_drop)
    return figures.assign(p_value=p_value, fell=fell, worse=fell & (p_value <= _ALPHA))


def _judged(figures: pd.DataFrame, max_drop: float) -> pd.DataFrame:
    readable = figures[figures["figure"] == "readable"].set_index(BEFORE)["raw_p_value"]
    table = worse(figures[figures["figure"] != "readable"], max_drop)
    alpha = _ALPHA / table.groupby([*BEFORE, "figure"]).ngroups
    reach = zip(table["n_cases"], table.pop("churn"), strict=True)
    table["could_miss_pct"] = [smallest_drop_pct(n, churn, alpha, max_drop) for n, churn in reach]

    # A subject that has turned invalid, or sunk under its floor, is worse whatever the size of the fall.
    overall, lost = table["figure"] == "accuracy", table["fault"] == "lost"
    confirmed = table[BEFORE].join(readable, on=BEFORE)["raw_p_value"] <= _ALPHA
    invalid = table[overall & table["fault"].ne("") & table["fault_before"].eq("") & (confirmed | ~lost)]
    sunk = table[
        overall & (table["high_pct"] < table["floor_pct"]) & ~(table["high_before_pct"] < table["floor_pct"])
    ]
    more = [
        rows.assign(figure=figure, worse=True) for figure, rows in (("invalid", invalid), ("floor", sunk))
    ]
    return pd.concat([table, *more], ignore_index=True)


def _uncompared(old: pd.DataFrame, linked: pd.DataFrame, run_ids: Name) -> Iterator[str]:
    cases = old[old["main"] & old["expected"].ne("") & old["weight"].gt(0)]
    met = (
        cases["prompt_id"].isin(linked["prompt_id_before"]).groupby([cases["expected"], cases["item"]]).any()
    )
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
    for label, own in met.groupby("expected"):
        if 2 * own.sum() <= len(own):
            gone = out_of((~own).sum(), len(own), "case")
            yield f"{gone} of the label '{label}' were edited or removed. {cure}"


def _obstacles(old: _Task, new: _Task, partners: dict[Name, Name]) -> dict[Name, str]:
    """The baseline's subjects that cannot be compared, each with why."""
    then, today = (models_with_kernels(each.side.run).set_index("model")["kernels"] for each in (old, new))
    found = {}
    for was, now in partners.items():
        if now not in new.facts.index:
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
    spelled = dict(linked[["expected_before", "expected"]].drop_duplicates().to_numpy())
    was = old.trials[old.trials["model"] == who["model_before"]].replace({"choice": spelled})
    now = new.trials[new.trials["prompt_id"].isin(linked["prompt_id"]) & new.trials["model"].eq(who["model"])]
    reply = ["trial_id", "asked_in"]
    copies = now["asked_in"].ne(new.side.run_id) & pd.MultiIndex.from_frame(now[reply]).isin(
        pd.MultiIndex.from_frame(was[reply])
    )
    if copies.all():
        return None
    counted = paired(old.side, new.side, linked, was, now)
    both = pd.concat([as_now(was, linked).assign(now=False), now.assign(now=True)], ignore_index=True)
    both = both.merge(new.side.design[["prompt_id", *PLACE[1:], "item", "main", "label", "weight"]])
    unchanged = counted.query("main and weight > 0")
    rows = falls(counted, form=_in_form(both), readable=scores(unchanged, unchanged["value"].notna()))
    before, after = old.facts.loc[tuple(map(who.get, BEFORE))], new.facts.loc[tuple(map(who.get, SUBJECT))]
    floor = settings_of(new.side.run, "task").get("min_accuracy_pct")
    figures = rows[rows["figure"].ne("recall") | (not before["fault"])].assign(
        **who,
        fault_before=before["fault"],
        fault=after["fault"],
        high_before_pct=before["accuracy_high_pct"],
        high_pct=after["accuracy_high_pct"],
        floor_pct=np.nan if floor is None else floor,
    )
    return figures, _moved(known(counted), both, new.side.run).assign(**who)


def judge(run: Run, baseline: Run, max_drop: float = MAX_DROP, pair: Pairs = ()) -> Judgement:
    """Raises InputError where nothing at all can be compared."""
    if not (math.isfinite(max_drop) and 0 <= max_drop <= 100):
        raise InputError(f"--max-drop is in points, from 0 to 100 (found {max_drop})")
    new, old = _opened(run), _opened(baseline)
    partners = partners_of(list(old.facts.index), list(new.facts.index), pair, (baseline.run_id, run.run_id))
    obstacles = _obstacles(old, new, partners)
    doubts = list(dict.fromkeys(obstacles.values()))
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
    for name in new.facts.index:
        if name not in partners.values():
            left_out.append(
                ("subject", "/".join(name), "replaced by a pair" if name in partners else "added")
            )
        elif partners.get(name) == name and name not in (*found, *obstacles):
            left_out.append(("subject", "/".join(name), "not asked again"))
    figures, cases = (pd.concat(tables, ignore_index=True) for tables in zip(*found.values(), strict=True))
    ways = run.models.set_index("model")[["task_answering", "simulated"]]
    subjects = _judged(figures, max_drop).drop(columns=PLACE[2:]).join(ways, on="model")
    return Judgement(
        run.run_id,
        baseline.run_id,
        max_drop,
        doubts,
        subjects.rename(columns={"task_answering": "answering"}),
        cases,
        pd.DataFrame(left_out, columns=["what", "name", "why"], dtype="str"),
    )
