"""The gate: one finished run's task against a baseline's, on the subjects and cases that they share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from swaybench.analysis.accuracy import accuracy
from swaybench.analysis.cells import PLACE, SUBJECT, cells, counts_of
from swaybench.analysis.falls import always_right, falls, known, scores
from swaybench.analysis.pairing import BEFORE, Side, as_now, keyed, links, paired, unshared
from swaybench.analysis.reading import readings, soundness
from swaybench.answers.advice import form
from swaybench.backends.gguf.kernels import differ
from swaybench.core.errors import InputError, suggest
from swaybench.core.words import listed, out_of
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.stats.accuracy import smallest_drop_pct
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.design import settings_of
from swaybench.suites.task.keys import MAX_DROP, folded

Name = tuple[str, str]  # a subject's model and prompt
Pairs = str | Iterable[str] | Mapping[str, str]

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


def _meaning(word: str, names: Sequence[Name], run_id: str) -> dict[int, str]:
    """What a side of a pair names: a model (0), a prompt (1), or both as MODEL/PROMPT."""
    parts = [{at: word} for at in (0, 1) if any(name[at] == word for name in names)]
    whole = [dict(enumerate(name)) for name in names if word in ("/".join(name), ":".join(name))]
    if len(parts) > 1:
        raise InputError(f"--pair: '{word}' is both a model and a prompt; write MODEL/PROMPT")
    if not (parts or whole):
        known = list(dict.fromkeys(part for name in names for part in name))
        raise InputError(f"--pair: run {run_id} has no model or prompt '{word}'; {suggest(word, known)}")
    return (parts or whole)[0]


def _partners(old: Sequence[Name], new: Sequence[Name], pairs: Pairs, run_ids: Name) -> dict[Name, Name]:
    """For each subject of the baseline, the subject that it is to be compared with."""
    if isinstance(pairs, Mapping):
        sides = list(pairs.items())
    else:
        sides = [pair.partition("=")[::2] for pair in ([pairs] if isinstance(pairs, str) else pairs)]
    renamed: dict[Name, dict[int, str]] = {name: {} for name in old}
    for before, after in sides:
        if not (before.strip() and after.strip()):
            raise InputError(
                f"--pair {before or after}: write OLD=NEW, each a model, a prompt or MODEL/PROMPT"
            )
        was, now = _meaning(before.strip(), old, run_ids[0]), _meaning(after.strip(), new, run_ids[1])
        if not was.keys() & now.keys():
            raise InputError(f"--pair {before}={after} sets a model against a prompt; pair two of a kind")
        for name in [name for name in old if all(name[at] == word for at, word in was.items())]:
            if renamed[name].keys() & now.keys():
                raise InputError(f"--pair: {'/'.join(name)} is paired twice; gate each pair on its own")
            renamed[name] |= now
    return {name: (to.get(0, name[0]), to.get(1, name[1])) for name, to in renamed.items()}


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
    """`scores` of being in the baseline's usual form: wrapped alike or bare, with a value of the same type."""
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
            yield f"{out_of((~own).sum(), len(own), 'case')} of the label '{label}' were edited or removed. {cure}"


def judge(run: Run, baseline: Run, max_drop: float = MAX_DROP, pair: Pairs = ()) -> Judgement:
    """Raises InputError where nothing at all can be compared."""
    if not (math.isfinite(max_drop) and 0 <= max_drop <= 100):
        raise InputError(f"--max-drop is in points, from 0 to 100 (found {max_drop})")
    new, old = _opened(run), _opened(baseline)
    run_ids, names = (baseline.run_id, run.run_id), list(new.facts.index)
    partners = _partners(list(old.facts.index), names, pair, run_ids)
    one_run = run.manifest["started"] == baseline.manifest["started"] and set(old.trials["trial_id"]) == set(
        new.trials["trial_id"]
    )
    missing = ["/".join(was) for was, now in partners.items() if now not in names]
    doubts = [
        f"the baseline has {', '.join(missing)}, and run {run.run_id} does not. If a model or a prompt took its "
        "place, say so with --pair OLD=NEW; if it is gone for good, make a new baseline"
    ] * bool(missing)
    then, today = (models_with_kernels(each).set_index("model")["kernels"] for each in (baseline, run))
    rebuilt = [
        was for was, now in partners.items() if was[0] == now[0] and differ(then[was[0]], today.get(now[0]))
    ]
    doubts += [
        f"{model} ran on other kernels than in the baseline, which alone can move its answers. Make a baseline here"
        for model in dict(rebuilt)
    ]
    same = [was for was, now in partners.items() if one_run and was == now]
    pairs = [(*was, *now) for was, now in partners.items() if now in names and was not in same + rebuilt]
    nothing_new = (
        f"run {run.run_id} holds only the baseline's own replies. Run the study under a new --run-id first"
    )
    if not pairs:
        raise InputError([*doubts, nothing_new][0])

    designs = [keyed(a.side, b.side).query("exhaustive") for a, b in ((old, new), (new, old))]
    linked = links(*designs, pd.DataFrame(pairs, columns=[*BEFORE, *SUBJECT], dtype="str"))
    relabelled = linked["expected"].map(folded) != linked["expected_before"].map(folded)
    left_out = [*unshared(*designs)[["what", "name", "why"]].itertuples(index=False)]
    for why, rows in (
        ("edited", linked[relabelled]),
        ("without a right answer", linked[~relabelled & linked["expected"].eq("")]),
    ):
        left_out += [("case", case, why) for case in rows[["prompt_id"]].merge(designs[1])["item"].unique()]
    linked = linked[~relabelled]
    doubts += _uncompared(designs[0], linked, run_ids)

    spelled = dict(linked[["expected_before", "expected"]].drop_duplicates().to_numpy())
    was_trials = old.trials.assign(choice=old.trials["choice"].replace(spelled))
    floor, figures, cases = settings_of(run, "task").get("min_accuracy_pct"), [], []
    for names_of_pair, own in linked.groupby([*BEFORE, *SUBJECT], sort=False):
        who = dict(zip([*BEFORE, *SUBJECT], names_of_pair, strict=True))
        was, now = (
            trials[trials["model"] == model]
            for trials, model in ((was_trials, who["model_before"]), (new.trials, who["model"]))
        )
        found = paired(old.side, new.side, own, was, now)
        if len(found.copied):
            same.append(names_of_pair[2:])
            continue
        both = pd.concat(
            [as_now(was, own).assign(now=False), now.merge(own[["prompt_id"]]).assign(now=True)],
            ignore_index=True,
        )
        both = both.merge(new.side.design[["prompt_id", *PLACE[1:], "item", "main", "label", "weight"]])
        unchanged = found.cells.query("main and weight > 0")
        rows = falls(found.cells, form=_in_form(both), readable=scores(unchanged, unchanged["value"].notna()))
        before, after = old.facts.loc[names_of_pair[:2]], new.facts.loc[names_of_pair[2:]]
        facts = {
            "fault_before": before["fault"],
            "fault": after["fault"],
            "floor_pct": np.nan if floor is None else floor,
        }
        facts |= {"high_before_pct": before["accuracy_high_pct"], "high_pct": after["accuracy_high_pct"]}
        figures.append(rows[rows["figure"].ne("recall") | (not before["fault"])].assign(**who, **facts))
        cases.append(_moved(known(found.cells), both, new.side.run).assign(**who))
    if not figures:
        raise InputError([*doubts, nothing_new][0])
    left_out += [("subject", "/".join(name), "not asked again") for name in same]
    left_out += [
        ("subject", "/".join(name), "replaced by a pair" if name in partners else "added")
        for name in names
        if name not in partners.values()
    ]
    ways = run.models.set_index("model")[["task_answering", "simulated"]].rename(
        columns={"task_answering": "answering"}
    )
    return Judgement(
        run.run_id,
        baseline.run_id,
        max_drop,
        doubts,
        _judged(pd.concat(figures, ignore_index=True), max_drop)
        .drop(columns=PLACE[2:])
        .join(ways, on="model"),
        pd.concat(cases, ignore_index=True),
        pd.DataFrame(left_out, columns=["what", "name", "why"], dtype="str"),
    )
