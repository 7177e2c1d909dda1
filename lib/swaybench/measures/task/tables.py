"""Each subject's measurement -> the task's tables."""

import json
from typing import Any

import numpy as np
import pandas as pd

from swaybench.measures.base import Tables, settings_of, stacked
from swaybench.measures.task.answers import Subject, subjects
from swaybench.measures.task.keys import UNCHANGED
from swaybench.measures.task.measurement import (
    Measurement,
    always_right,
    case_losses,
    mean,
    measure,
    more_cases,
    unvaried,
)
from swaybench.parsing.advice import suggestion
from swaybench.runs.run import Run
from swaybench.stats.accuracy import Floats, accuracy, by_label, confusion, share_interval
from swaybench.stats.best import compare_with_best
from swaybench.stats.thresholds import THRESHOLDS

SUBJECT = ["model", "prompt_name"]
MAX_GROUPS = 20  # values of a column that accuracy is broken down by unasked
LOST_SHOWN = 10
REASONS = {
    "lost": "over 5% of its replies could not be read",
    "one_answer": "it gives one answer to every case",
    "at_chance": "it is right no more often than a guess",
    "unfinished": "some of its replies are still pending",
    "no_change": "no change was made to any case",
    "few_cases": "the cases are too few to show that no change moves it",
    "swayed": "a change that should not matter moves its answers",
    "stable": "no change moves its answers by as much as the margin",
}
_STANDING = ["behind_pct", "behind_low_pct", "behind_high_pct", "more_cases_to_rank", "standing"]


def _conditions(subject: Subject, found: Measurement, labels: np.ndarray) -> pd.DataFrame:
    """A row for each change, and for each value of a swap. Rates are over the cases that it edits."""
    answers, moves = subject.answers, found.moves
    compared, net = np.where(moves.compared > 0, moves.compared, np.nan), moves.gains - moves.losses
    unchanged = mean(answers.right(answers.unchanged), axis=1)[:, None]
    untouched = np.isnan(answers.flipped)
    table = {
        "n_cases": moves.compared,
        "n_flipped": moves.flipped,
        "flipped_pct": 100 * moves.flipped / compared,
        "noise_pct": np.nan if subject.answering == "forced" else 100 * moves.noisy / compared,
        "toward": pd.array(np.where(net.max(axis=1) > 0, labels[net.argmax(axis=1)], None), dtype="str"),
        "toward_pct": 100 * net.max(axis=1) / compared,
        "accuracy_pct": 100 * mean(np.where(untouched, np.nan, answers.right(answers.changed)), axis=0),
        "unchanged_accuracy_pct": 100 * mean(np.where(untouched, np.nan, unchanged), axis=0),
        "flips_high_pct": found.flips_high_pct,
        "shift_high_pct": found.shift_high_pct,
        "raw_p_value": found.raw_p,
        "p_value": found.p,
        "swayed": found.p <= THRESHOLDS["alpha"],
    }
    return subject.conditions[["change", "value"]].reset_index(drop=True).assign(**table)


def _changes(subject: Subject, conditions: pd.DataFrame) -> pd.DataFrame:
    """A swap's values as one row: the means of their rates, and all else from the one with the smallest p."""
    by_change = conditions.groupby("change", sort=False)
    ranked = conditions.sort_values(["raw_p_value", "flipped_pct"], ascending=[True, False])
    table = ranked.drop_duplicates("change").set_index("change").loc[conditions["change"].unique()]
    rates, bounds = (
        ["flipped_pct", "noise_pct", "accuracy_pct", "unchanged_accuracy_pct"],
        ["flips_high_pct", "shift_high_pct"],
    )
    table[rates], table[bounds] = by_change[rates].mean(), by_change[bounds].max()
    table["raw_p_value"] = (table["raw_p_value"] * by_change["raw_p_value"].count()).clip(upper=1)
    flipped = subject.answers.flipped
    by_case = [np.fmax.reduce(flipped[:, conditions["change"] == name], axis=1) for name in table.index]
    table["n_cases"] = np.array([(~np.isnan(each)).sum() for each in by_case], dtype=int)
    table["n_flipped"] = np.array([np.nansum(each) for each in by_case], dtype=int)
    return table.assign(made=subject.conditions.groupby("change")["n_cases"].sum() > 0).reset_index()


def _cases(subject: Subject, sheet: pd.DataFrame, labels: np.ndarray, losses: Floats) -> pd.DataFrame:
    """A row for each case and condition that was answered. The unchanged row shows the first reply."""
    answers, trials = subject.answers, subject.trials
    shown = trials[trials["repeat"] == 0].sort_values(["case_at", "condition_at"]).reset_index(drop=True)
    case, column = shown["case_at"].to_numpy(), shown["condition_at"].to_numpy() + 1

    def by_condition(unchanged: Floats, changed: Floats) -> Floats:
        return np.column_stack([unchanged, changed])[case, column]

    def named(codes: np.ndarray) -> Any:
        return pd.array(np.where(codes >= 0, labels[codes], None), dtype="str")

    first, second = answers.unchanged[:, :2].T
    right = by_condition(mean(answers.right(answers.unchanged), axis=1), answers.right(answers.changed))
    own = sheet.iloc[case].reset_index(drop=True)
    table = {
        "case": own["case"],
        "change": pd.array([UNCHANGED, *subject.conditions["change"]], dtype="str").take(column),
        "value": pd.array([None, *subject.conditions["value"]], dtype="str").take(column),
        "answer": shown["choice"],
        "expected": own["expected"],
        "right_pct": 100 * right,
        "flipped": by_condition(np.zeros(len(sheet)), answers.flipped) == 1,
        "first_answer": named(first[case]),
        "second_answer": named(second[case]),
        "loss_pct": 100 * losses[case],
        **shown[["outcome", "reason", "reply", "probabilities", "prompt_id"]],
    }
    return pd.DataFrame(table | dict(own.drop(columns=["case", "expected"])))


def _groups(subject: Subject, grouping: pd.DataFrame) -> pd.DataFrame:
    """Accuracy by each value of the sheet's columns. `grouping` has `case_at`, `column` and `value`."""
    right = mean(subject.answers.right(subject.answers.unchanged), axis=1)[grouping["case_at"]]
    marked = grouping.assign(right=right).dropna(subset="right")
    table = marked.groupby(["column", "value"])["right"].agg(n_labelled="size", share="mean").reset_index()
    low, high = share_interval(share := table.pop("share"), table["n_labelled"])
    return table.assign(accuracy_pct=100 * share, accuracy_low_pct=low, accuracy_high_pct=high)


def _grouping(sheet: pd.DataFrame) -> pd.DataFrame:
    own = sheet.drop(columns=["case", "row", "expected"])
    few = [name for name in own if 2 <= own[name].nunique() <= min(MAX_GROUPS, len(own) / 2)]
    cells = own[few].rename_axis(index="case_at", columns="column").stack().reset_index(name="value")
    return cells.astype({"case_at": int, "column": "str", "value": "str"})


def _lost(trials: pd.DataFrame, run: Run) -> pd.DataFrame:
    """Each reason for a loss, with its commonest replies and the settings that would read them."""
    lost = trials[trials["choice"].isna()]
    table = lost.value_counts(["outcome", "reason", "reply"], dropna=False, sort=False).reset_index(
        name="n_replies"
    )
    table["n_for_reason"] = table.groupby(["outcome", "reason"], dropna=False)["n_replies"].transform("sum")
    table = table.sort_values(["n_for_reason", "n_replies", "reply"], ascending=[False, False, True])
    table = table.groupby(["outcome", "reason"], dropna=False).head(LOST_SHOWN)
    offered = run.table("prompts", ["options"], prompt_id=lost["prompt_id"].head(1).tolist())["options"]
    written = [words for options in offered for _, words, _ in json.loads(options)]
    unread = table["reply"].where(table["outcome"] == "unparseable", "")
    return table.assign(suggestion=pd.array([suggestion(reply, written) for reply in unread], "str"))


def _call_costs(run: Run) -> pd.Series:
    """By trial, what the call that brought its reply cost. That is the last one made for it."""
    if not run.has("calls"):
        return pd.Series(dtype=float)
    calls = run.table("calls", ["trial_id", "cost_usd"]).dropna(subset="trial_id")
    return calls.drop_duplicates("trial_id", keep="last").set_index("trial_id")["cost_usd"].astype(float)


def _row(subject: Subject, found: Measurement, unchanged: pd.DataFrame, margin_pct: float) -> dict[str, Any]:
    answers = subject.answers
    noisy = (answers.unchanged[:, 0] != answers.unchanged[:, 1])[answers.twice].astype(float)
    short = found.cause == "few_cases"
    return {
        "n_cases": unchanged["item"].nunique(),
        **accuracy(unchanged)._asdict(),
        "always_right_pct": 100 * float(mean(always_right(answers))),
        "noise_pct": np.nan if subject.answering == "forced" else 100 * float(mean(noisy)),
        "lost_pct": found.lost_pct,
        "n_replies": len(subject.trials),
        "label_mass": subject.trials["label_mass"].mean(),
        "verdict": found.verdict,
        "cause": found.cause or None,
        "reason": REASONS[found.cause or found.verdict],
        "more_cases": more_cases(found.moves, answers.twice.sum(), margin_pct) if short else np.nan,
        "unvaried": unvaried(answers),
        "finished": subject.finished,
        "latency_s": unchanged["latency_s"].median(),
    }


def _weights(conditions: pd.DataFrame, made: pd.Series) -> Floats:
    """A swap's values share one weight. A change that is made under no prompt has none."""
    counted = conditions["version"].isin(made)
    return (counted / counted.groupby(conditions["change"]).transform("sum")).fillna(0).to_numpy()


def _ranked(task: pd.DataFrame, losses: Floats) -> pd.DataFrame:
    """Best first. One answer to everything never flips, so with no right answers it would always lead."""
    invalid = task["verdict"] == "invalid"
    ranked = (~invalid & task["finished"] & ~task["unvaried"]).to_numpy()
    scored = losses[ranked][:, ~np.isnan(losses[ranked]).any(axis=0)]
    standings = compare_with_best(scored).rename(columns={"more_items": "more_cases_to_rank"})
    task = task.join(standings.set_axis(task.index[ranked])[_STANDING])
    standing = task["standing"].fillna("not_compared").mask(invalid, "ruled_out")
    order = np.lexsort([task["loss_pct"].round(9), invalid, ~ranked])
    return task.assign(standing=standing.astype("str")).iloc[order].reset_index(drop=True)


def score_task(run: Run) -> Tables:
    keys, sheet, labels = settings_of(run, "task"), run.task_sheet, run.task_labels["label"].to_numpy(object)
    grouping, costs, models = _grouping(sheet), _call_costs(run), run.models.set_index("model")
    limits = {
        name: np.nan if keys[name] is None else keys[name] for name in ("margin_pct", "min_accuracy_pct")
    }
    made, parts, losses = run.task_conditions.query("n_cases > 0")["version"], [], []
    for subject in subjects(run):
        found = measure(subject.answers, keys["margin_pct"], finished=subject.finished)
        conditions = _conditions(subject, found, labels)
        losses.append(case_losses(subject.answers, _weights(subject.conditions, made)))
        unchanged = subject.trials[subject.trials["condition_at"] < 0]
        free = models["cost_usd"][subject.model] == 0
        row = _row(subject, found, unchanged, keys["margin_pct"]) | {
            "cost_per_1000_usd": 0.0 if free else 1000 * costs.reindex(unchanged["trial_id"]).mean(),
            "loss_pct": 100 * float(mean(losses[-1])),
        }
        tables = {
            "task": pd.DataFrame([row | limits]).astype({"cause": "str", "constant_answer": "str"}),
            "task_changes": _changes(subject, conditions),
            "task_values": conditions[conditions["value"].notna()],
            "task_cases": _cases(subject, sheet, labels, losses[-1]),
            "task_recall": by_label(unchanged),
            "task_confusion": confusion(unchanged),
            "task_groups": _groups(subject, grouping),
            "task_lost": _lost(subject.trials, run),
        }
        parts.append({name: _of(subject, table) for name, table in tables.items()})
    tables = stacked(parts)
    return tables | {"task": _ranked(tables["task"], 100 * np.array(losses))}


def _of(subject: Subject, table: pd.DataFrame) -> pd.DataFrame:
    """A model may be forced on the banks and free here, so each row says how it answered."""
    names = {"model": subject.model, "prompt_name": subject.prompt_name, "answering": subject.answering}
    named = table.assign(**names).astype(dict.fromkeys(names, "str"))
    return named[[*SUBJECT, *table.columns, "answering"]]
