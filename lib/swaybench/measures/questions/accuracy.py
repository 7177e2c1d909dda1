"""A sheet's or an import's answers against its `expected` column, by the rules of a task."""

import pandas as pd

from swaybench.stats.accuracy import accuracy, by_label, confusion, likeliest


def _stacked(parts: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, names=["model"]).reset_index("model").reset_index(drop=True)


def accuracy_tables(trials: pd.DataFrame, options: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """`trials` are those with a right answer. A lost reply is wrong; a forced one is its likeliest option."""
    trials = trials.assign(choice=likeliest(trials))
    trials["right"] = trials["choice"] == trials["expected"]
    chances = 100 / options.groupby("item").size()
    rows, by_condition, labels, confusions = [], [], {}, {}
    for model, replies in trials.groupby("model"):
        if (given := replies[replies["as_given"]]).empty:
            continue
        always = replies[replies["role"] != "control"].groupby("item")["right"].all()
        guessed = chances[given["item"].unique()].mean()
        rows.append(
            {
                "model": model,
                **accuracy(given)._asdict(),
                "chance_pct": guessed,
                "always_right_pct": 100 * always.mean(),
            }
        )
        labels[model], confusions[model] = by_label(given), confusion(given)
        for names, part in replies.groupby(["language", "role", "condition"]):
            by_condition.append((model, *names, *accuracy(part)[:4]))
    if not rows:
        return {}
    figures = ["n_labelled", "accuracy_pct", "accuracy_low_pct", "accuracy_high_pct"]
    return {
        "question_accuracy": pd.DataFrame(rows),
        "question_conditions": pd.DataFrame(
            by_condition, columns=["model", "language", "role", "condition", *figures]
        ),
        "question_recall": _stacked(labels),
        "question_confusion": _stacked(confusions),
    }
