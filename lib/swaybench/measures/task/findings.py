"""What a task's tables say, in sentences: which subject to ship, and what is wrong with each."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.measures.task.keys import UNCHANGED
from swaybench.measures.task.tables import SUBJECT
from swaybench.parsing.reading import REASONS
from swaybench.report.labels import subject_labels
from swaybench.report.words import counted, listed, out_of, percent
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS

LOST_ANSWER = "(unreadable)"
_ENDINGS = {
    "refused": "the model refused",
    "truncated": "the reply was cut off: raise max_tokens, or ask for a shorter one",
    "blocked_upstream": "the service blocked it",
    "off_format": "the reply has no text",
}


def named(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(subject=subject_labels(table))


def rows_of(table: pd.DataFrame, subject: Any) -> pd.DataFrame:
    return table[(table["model"] == subject.model) & (table["prompt_name"] == subject.prompt_name)]


def why_lost(outcome: str, reason: Any) -> str:
    return REASONS[reason] if reason in REASONS else _ENDINGS.get(outcome, outcome)


def wrong_for_all(cases: pd.DataFrame, task: pd.DataFrame) -> pd.DataFrame:
    """The unchanged rows of the cases that every subject gets wrong each time, if there are two subjects.

    An invalid subject that is right by luck does not clear a case, and a lost reply casts no doubt on it.
    """
    judges = task.loc[task["verdict"] != "invalid", SUBJECT]
    rows = cases[cases["change"] == UNCHANGED].merge(judges if len(judges) else task[SUBJECT])
    by_case = rows.assign(wrong=rows["right_pct"] == 0).groupby("case")
    wrong = by_case["wrong"].transform("sum") == (len(judges) or len(task))
    return rows[wrong & (by_case["answer"].transform("count") > 0) & (len(task) > 1)]


def _record(row: Any) -> str:
    if not row.n_labelled:
        return f"No right answers are given, so it is judged by its flips alone ({row.loss_pct:.1f}%)."
    return (
        f"It is right on {percent(row.accuracy_pct)} of {counted(row.n_labelled, 'case')} (likely "
        f"{row.accuracy_low_pct:.0f}% to {row.accuracy_high_pct:.0f}%), where always answering "
        f"'{row.constant_answer}' gets {row.constant_pct:.0f}%."
    )


def _rivals(ranked: pd.DataFrame, n_subjects: int) -> str:
    leader, others = ranked.iloc[0], ranked.iloc[1:]
    if others.empty:
        return "No other subject is fit to compare with it." if n_subjects > 1 else ""
    if leader["standing"] == "not_compared":
        return "The cases are too few to compare it with the others."
    tied, fault = others[others["standing"] == "tied"], "errors" if leader["n_labelled"] else "flips"
    if tied.empty:
        return (
            f"It makes fewer {fault} than any other: {leader['loss_pct']:.1f}% over all the changes, against "
            f"{others['loss_pct'].iloc[0]:.1f}% for {others['subject'].iloc[0]}."
        )
    sentence = f"These cases cannot tell it from {listed(tied['subject'].tolist())}."
    if pd.notna(more := tied["more_cases_to_rank"].max()):
        sentence += f" About {counted(int(more), 'more case')} might."
    cheaper = tied[tied["cost_per_1000_usd"] < leader["cost_per_1000_usd"]].nsmallest(1, "cost_per_1000_usd")
    for row in cheaper.itertuples():
        sentence += (
            f" The cheapest of them is {row.subject}, at ${row.cost_per_1000_usd:,.2f} for 1,000 cases "
            f"against ${leader['cost_per_1000_usd']:,.2f}."
        )
    return sentence


def _advice(leader: Any) -> str:
    """The best subject is not always good enough."""
    stated = pd.notna(leader.min_accuracy_pct)
    least = leader.min_accuracy_pct if stated else leader.constant_pct
    bar = f"the {least:g}% that the study asks for" if stated else "what one constant answer gets"
    if leader.accuracy_high_pct < least:
        return f"Ship none of these: even the best, {leader.subject}, is under {bar}."
    if leader.accuracy_low_pct <= least < 100:
        return f"The best is {leader.subject}, but it is not shown to be above {bar}."
    if leader.verdict == "swayed":
        return (
            f"The best to ship is {leader.subject}, though changes that should not matter move its answers."
        )
    if leader.standing in ("tied", "not_compared"):
        return f"The best to ship, as far as these cases show, is {leader.subject}."
    return f"Ship {leader.subject}."


def shipping(run: Run) -> list[str]:
    """Which subject to ship, and why."""
    task = named(run.task)
    if not task["finished"].all():
        waiting = listed(task.loc[~task["finished"], "subject"].tolist())
        return [f"Nothing is recommended yet: replies are still pending for {waiting}."]
    ranked = task[(task["standing"] != "ruled_out") & ~task["unvaried"]]
    if ranked.empty:
        return ["Ship none of these: no model does the task with any of the prompts."]
    if ranked["loss_pct"].isna().all():
        return [
            "Nothing is recommended: with no right answers and no change made, there is nothing to judge by."
        ]
    leader = next(ranked.itertuples())
    return [" ".join(filter(None, (_advice(leader), _record(leader), _rivals(ranked, len(task)))))]


def _sway(row: Any) -> str:
    name = f"{row.change} ({row.value})" if pd.notna(row.value) else row.change
    noise = f", where asking twice changes {percent(row.noise_pct)}" if pd.notna(row.noise_pct) else ""
    mostly = row.toward_pct * 2 > row.flipped_pct
    return (
        f"{name} changes {out_of(row.n_flipped, row.n_cases, 'answer')} ({percent(row.flipped_pct)}{noise})"
        + (f", mostly to '{row.toward}'" if mostly else "")
    )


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
    return (
        f"{subject.subject} is ruled out: {percent(subject.lost_pct)} of its replies could not be read. "
        f"Most often, {why_lost(commonest['outcome'], commonest['reason'])}."
    )


def _flaws(run: Run) -> Iterator[str]:
    changes, values, lost = run.task_changes, run.task_values, run.task_lost
    for subject in named(run.task).itertuples():
        if subject.verdict == "invalid":
            yield _ruled_out(subject, rows_of(lost, subject))
        elif subject.verdict == "swayed":
            yield _swayed(subject, rows_of(changes, subject), rows_of(values, subject))
        elif subject.verdict == "stable":
            yield f"{subject.subject} is steady: no change moves over {subject.margin_pct:g}% of cases."
        elif subject.cause == "few_cases":
            more = counted(int(subject.more_cases), "more case") if pd.notna(subject.more_cases) else ""
            yield (
                f"No change is shown to move {subject.subject}, but the cases are too few to call it steady"
                + (f": about {more} would settle it." if more else ".")
            )
        if subject.unvaried:
            yield f"{subject.subject} gives one answer to every case, so it may not be reading them."
        if subject.label_mass < THRESHOLDS["label_mass_min"]:
            yield (
                f"{subject.subject} put only {subject.label_mass:.0%} of its probability on the labels, so "
                "answering freely it would often write something else."
            )


def findings(run: Run) -> list[str]:
    sentences = [*shipping(run), *_flaws(run)]
    made = run.task_conditions.groupby("change", sort=False)["n_cases"].sum()
    if unmade := made.index[made == 0].tolist():
        sentences.append(f"Not made, since every case would stay as it is: {listed(unmade)}.")
    unchanged = run.table("task_cases", [*SUBJECT, "case", "change", "answer", "right_pct"], change=UNCHANGED)
    if doubtful := wrong_for_all(unchanged, run.task)["case"].unique().tolist():
        sentences.append(
            f"No subject that does the task gets {counted(len(doubtful), 'case')} right, so check the "
            f"expected answer: {listed(doubtful)}."
        )
    return sentences
