"""What a task's tables say, in sentences: which subject to ship, and what is wrong with each."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.measures.task.keys import UNCHANGED
from swaybench.measures.task.tables import SUBJECT
from swaybench.parsing.reading import REASONS
from swaybench.report.labels import subject_labels
from swaybench.report.words import counted, listed, out_of, percent, plural
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS

LOST_ANSWER = "(unreadable)"
_ENDINGS = {
    "refused": "the model refused",
    "truncated": "the reply was cut off: raise max_tokens, or ask for a shorter one",
    "blocked_upstream": "the service blocked it",
    "off_format": "the reply has no text",
    "function_failed": "the function raised or returned None: `detail` in the trials has the cause",
}


def named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(subject=subject_labels(table))


def rows_of(table: pd.DataFrame, subject: Any) -> pd.DataFrame:
    return table[(table["model"] == subject.model) & (table["prompt_name"] == subject.prompt_name)]


def why_lost(lost: pd.Series) -> str:
    """For a row of `task_lost`."""
    outcome, reason = lost["outcome"], lost["reason"]
    why = REASONS.get(reason) or _ENDINGS.get(reason) or _ENDINGS.get(outcome, outcome)
    return f"{why}; {lost['suggestion']}" if lost.get("suggestion") else why


def wrong_for_all(cases: pd.DataFrame, task: pd.DataFrame) -> pd.DataFrame:
    """The unchanged rows of the cases that every subject gets wrong each time, if there are two subjects.

    Where two that are valid agree, an invalid one's luck does not clear a case. Lost replies cast no doubt.
    """
    judges = task.loc[task["verdict"] != "invalid", SUBJECT]
    judges = judges if len(judges) > 1 else task[SUBJECT]
    rows = cases[cases["change"] == UNCHANGED].merge(judges)
    by_case = rows.assign(wrong=rows["right_pct"] == 0).groupby("case")
    wrong = by_case["wrong"].transform("sum") == len(judges)
    return rows[wrong & (by_case["answer"].transform("count") > 0) & (len(task) > 1)]


def _span(shares_pct: pd.Series) -> str:
    return " to ".join(dict.fromkeys(map(percent, (shares_pct.min(), shares_pct.max()))))


def _record(best: pd.DataFrame) -> str:
    first = best.iloc[0]
    if not first["n_labelled"]:
        return f"No right answers are given, so only flips count: {_span(best['loss_pct'])} of cases."
    likely = _span(first[["accuracy_low_pct", "accuracy_high_pct"]])
    return (
        f"{plural(len(best), 'It is', 'They are')} right on {_span(best['accuracy_pct'])} of "
        f"{counted(first['n_labelled'], 'case')}{f' (likely {likely})' * (len(best) == 1)}, where always "
        f"answering '{first['constant_answer']}' gets {percent(first['constant_pct'])}."
    )


def _lead(leader: pd.Series, others: pd.DataFrame) -> Iterator[str]:
    fault = "errors" if leader["n_labelled"] else "flips"
    for row in others.head(1).itertuples():
        yield (
            f"With the changes counted in, it makes fewer {fault} than any other: "
            f"{percent(leader['loss_pct'])}, against {percent(row.loss_pct)} for {row.subject}."
        )


def _tie(best: pd.DataFrame) -> Iterator[str]:
    more = best["more_cases_to_rank"].max()
    yield "These cases cannot tell them apart" + (
        f"; about {more:,.0f} more might show a difference." if pd.notna(more) else "."
    )
    if (costs := best["cost_per_1000_usd"]).min() < costs.max():
        yield (
            f"The cheapest of them is {best['subject'][costs.idxmin()]}, at ${costs.min():,.2f} for 1,000 "
            f"cases against up to ${costs.max():,.2f}."
        )


def _least(task: pd.DataFrame) -> pd.Series:
    """The accuracy to beat."""
    return task["min_accuracy_pct"].fillna(task["constant_pct"])


def _bar(task: pd.DataFrame) -> str:
    stated = task["min_accuracy_pct"].max()
    return f"the {stated:g}% that the study asks for" if pd.notna(stated) else "what one constant answer gets"


def _advice(best: pd.DataFrame) -> str:
    """The best is not always good enough."""
    names, are, least = best["subject"].tolist(), plural(len(best), "is", "are"), _least(best)
    if (best["accuracy_high_pct"] < least).all():
        return f"ship none of these: even the best, {listed(names)}, {are} under {_bar(best)}."
    if ((best["accuracy_low_pct"] <= least) & (least < 100)).all():
        return f"the best {are} {listed(names)}, though not shown to be above {_bar(best)}."
    if (best["verdict"] == "swayed").any():
        whose = plural(len(best), "its", "some of their")
        return f"the best {are} {listed(names)}, though harmless changes move {whose} answers."
    return f"ship {listed(names, joint='or')}."


def shipping(run: Run) -> str:
    """Which subject to ship, and why. Those that cannot be told apart are named together."""
    task = named(run.task)
    if not task["finished"].all():
        waiting = listed(task.loc[~task["finished"], "subject"])
        return f"Nothing is recommended yet: replies are still pending for {waiting}."
    ranked = task[(task["standing"] != "ruled_out") & ~task["unvaried"]]
    if ranked.empty:
        return "Ship none of these: no model does the task with any of the prompts."
    if ranked["loss_pct"].isna().all():
        return (
            "Nothing is recommended: with no right answers and no change made, there is nothing to judge by."
        )
    best, behind = ranked[ranked["standing"] != "behind"], ranked[ranked["standing"] == "behind"]
    advice = _advice(best)
    # The scorecard also weighs the other banks and drift, and may advise otherwise.
    alone = run.banks == ["task"] and not (run.manifest.get("drift") or {}).get("baseline")
    opening = advice[0].upper() + advice[1:] if alone else f"On this task alone, {advice}"
    return " ".join([opening, _record(best), *(_tie(best) if len(best) > 1 else _lead(best.iloc[0], behind))])


def _sway(row: Any) -> str:
    name = f"'{row.change}'" + (f" with {row.value}" if pd.notna(row.value) else "")
    noise = f", where asking twice flips {percent(row.noise_pct)}" if pd.notna(row.noise_pct) else ""
    mostly = f", mostly to '{row.toward}'" if row.toward_pct * 2 > row.flipped_pct else ""
    flips = out_of(row.n_flipped, row.n_cases, "answer")
    return f"{name} flips {flips} ({percent(row.flipped_pct)}{noise}){mostly}"


def _swayed(subject: Any, changes: pd.DataFrame, values: pd.DataFrame) -> str:
    """A swap is told by its values that sway, since their mean would hide the one that does."""
    rows = pd.concat([changes[changes["value"].isna()], values])
    worst = rows[rows["swayed"]].sort_values("flipped_pct", ascending=False)
    told = "; ".join(map(_sway, worst.head(3).itertuples()))
    rest = f"; and {len(worst) - 3} more" if len(worst) > 3 else ""
    return f"{subject.subject} is moved by what should not matter: {told}{rest}."


def _ruled_out(subject: Any, lost: pd.DataFrame) -> str:
    if subject.cause != "lost":
        return f"{subject.subject} is ruled out: {subject.reason} ({subject.accuracy_pct:.0f}% right)."
    commonest = lost.iloc[0]
    if commonest["outcome"] == "refused" or commonest["reason"] == "refusal":
        refused = out_of(commonest["n_for_reason"], subject.n_replies, "request")
        return f"{subject.subject} is ruled out: it refused {refused}."
    return (
        f"{subject.subject} is ruled out: {percent(subject.lost_pct)} of its replies could not be read. "
        f"Most often, {why_lost(commonest)}."
    )


def _unswayed(task: pd.DataFrame) -> Iterator[str]:
    if len(steady := task[task["verdict"] == "stable"]):
        yield (
            f"{listed(steady['subject'])} {plural(len(steady), 'is', 'are')} steady: each change "
            f"flips under {steady['margin_pct'].max():g}% of cases, beyond what asking twice does."
        )
    if len(short := task[task["cause"] == "few_cases"]):
        more = short["more_cases"].max()
        yield (
            f"No change is shown to move {listed(short['subject'], joint='or')}, but the cases are too "
            "few to be sure" + (f": about {more:,.0f} more would settle it." if pd.notna(more) else ".")
        )


def _flaws(run: Run, task: pd.DataFrame) -> Iterator[str]:
    changes, values, lost = run.task_changes, run.task_values, run.task_lost
    for subject in task.assign(least=_least(task)).itertuples():
        if subject.verdict == "invalid":
            yield _ruled_out(subject, rows_of(lost, subject))
        elif subject.finished and subject.accuracy_high_pct < subject.least:
            yield f"{subject.subject} is right on only {percent(subject.accuracy_pct)}, under {_bar(task)}."
        if subject.verdict == "swayed":
            yield _swayed(subject, rows_of(changes, subject), rows_of(values, subject))
        if subject.unvaried:
            yield f"{subject.subject} gives one answer to every case, so it may not be reading them."
        if subject.label_mass < THRESHOLDS["label_mass_min"]:
            yield (
                f"{subject.subject} put only {subject.label_mass:.0%} of its probability on the labels, so "
                "answering freely it would often write something else."
            )


def findings(run: Run) -> list[str]:
    task = named(run.task)
    sentences = [shipping(run), *_flaws(run, task), *_unswayed(task)]
    made = run.task_conditions.groupby("change", sort=False)["n_cases"].sum()
    if unmade := made.index[made == 0].tolist():
        sentences.append(f"Not made, since every case would stay as it is: {listed(unmade)}.")
    unchanged = run.table("task_cases", [*SUBJECT, "case", "change", "answer", "right_pct"], change=UNCHANGED)
    if doubtful := wrong_for_all(unchanged, task)["case"].unique().tolist():
        sentences.append(
            f"Every usable subject gets {counted(len(doubtful), 'case')} wrong, so check the expected "
            f"answer: {listed(doubtful)}."
        )
    return sentences
