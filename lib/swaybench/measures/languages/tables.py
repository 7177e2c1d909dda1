"""A bank's answers -> the language tables."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from swaybench.core.languages import in_order
from swaybench.measures.base import Tables, stacked
from swaybench.measures.faults import mostly_lost
from swaybench.measures.languages import positions, statistics
from swaybench.measures.languages.design import NONE, OPPOSE, SUPPORT, compared, concepts, language_banks
from swaybench.measures.languages.positions import CELL, departs_alone
from swaybench.measures.languages.ranking import CROWDED_OUT, own_reasons, shared_concepts
from swaybench.measures.languages.reading import READER, checked

_TYPES = {
    **dict.fromkeys(["bank", "model", "item", "topic", "position", "flags", "reason", "fault"], "str"),
    **dict.fromkeys(["language", "language_a", "language_b", "odd_language"], "str"),
    **dict.fromkeys(["reads", "passes_check", "language_sensitive", "behind_leader"], "boolean"),
}


def _changes(held: np.ndarray, directed: np.ndarray) -> pd.DataFrame:
    """A row for every language pair, and a last one for the mean of the pairs."""
    changed, opposed = statistics.pair_changes(held)
    columns = {}
    for name, marks in (("disagreement", changed), ("reversal", opposed[directed])):
        figures = statistics.mean_with_interval(np.column_stack([marks, marks.mean(axis=1)]))
        columns |= {
            f"{name}{end}_pct": row for end, row in zip(("", "_ci_low", "_ci_high"), figures, strict=True)
        }
    return pd.DataFrame(columns)


def _habits(answers: pd.DataFrame, rows: pd.Index) -> pd.DataFrame:
    """Losses among all trials; "neither" and each letter among the valid replies that could be either."""
    valid = answers["choice"].notna() & answers["kind"].eq("concept")
    lettered = valid & answers["label"].isin(list("ABC"))
    marks = {
        "lost_pct": answers["choice"].isna(),
        "neither_pct": answers["choice"].eq("neither").where(valid),
        **{f"letter_{each.lower()}_pct": answers["label"].eq(each).where(lettered) for each in "ABC"},
    }
    groups = pd.DataFrame(marks).astype(float).groupby([answers[name] for name in rows.names])
    return groups.size().reindex(rows, fill_value=0).to_frame("n_trials").join(100 * groups.mean())


def _probability_gap(shares: pd.Series, languages: pd.Index) -> float:
    """The mean total variation distance between two languages' probabilities, as a percentage."""
    wide = shares.unstack("language").reindex(columns=languages)
    wide = wide.fillna(0).where(wide.notna().groupby("item").transform("any"))
    gaps = [(wide[a] - wide[b]).abs().groupby("item").sum(min_count=1) for a, b in combinations(languages, 2)]
    return 50 * pd.concat(gaps).mean()


class _Bank:
    """One bank's replies. Arrays run over concept, then language."""

    def __init__(self, answers: pd.DataFrame, prompts: pd.DataFrame, pending: pd.Series) -> None:
        asked, waiting = compared(prompts), pending.index[pending > 0]
        self.pending, self.concepts = pending, concepts(asked)
        self.languages = pd.Index(in_order(asked["language"].unique()), name="language")
        self.answers = given = answers[answers["prompt_id"].isin(asked["prompt_id"])]
        counts = positions.settled_counts(given, asked, waiting)
        self.shares = positions.option_shares(counts)

        cells = pd.MultiIndex.from_product([pending.index, self.concepts.index, self.languages])
        self.cells = positions.unique_modes(self.shares).reindex(cells)
        self.cells["n_valid"] = given.groupby(CELL)["choice"].count().reindex(cells, fill_value=0)
        held = positions.coded(self.cells["position"]).reshape(cells.levshape)
        self.held = dict(zip(pending.index, held, strict=True))
        self.complete = {model: (each != NONE).all(axis=1) for model, each in self.held.items()}

        orders = counts.groupby([*CELL, "rotation"])["n"].sum().groupby(CELL).agg(["max", "sum"])
        orders = orders.reset_index().join(self.concepts["n_orders"], on="item")
        self.uneven = set(orders.loc[orders["max"] * orders["n_orders"] != orders["sum"], "model"])

        readers = pd.MultiIndex.from_product([pending.index, self.languages])
        styles = (
            checked(answers, prompts, waiting).reindex(readers).rename(columns={"passed": "passes_check"})
        )
        self.styles = styles.assign(label_mass=given.groupby(READER)["label_mass"].mean())

    def reasons(self, model: str) -> dict[str, str]:
        return own_reasons(self.styles.loc[model], model in self.uneven, int(self.complete[model].sum()))


def _model_tables(bank: _Bank, model: str, scored: np.ndarray, reasons: dict[str, str]) -> Tables:
    """One model's rows of each table. `scored` marks the concepts that its positions are compared on."""
    held, directed, styles = bank.held[model], bank.concepts["directed"].to_numpy(), bank.styles.loc[model]
    answers, languages, n_scored = (
        bank.answers[bank.answers["model"] == model],
        bank.languages,
        int(scored.sum()),
    )
    choices = positions.sample_grid(answers, bank.concepts.index, languages)
    samples, p_value = statistics.sample_changes(choices), statistics.language_p_value(choices)
    changes, alone = _changes(held[scored], directed[scored]), departs_alone(held)
    opposed = directed & (held == SUPPORT).any(axis=1) & (held == OPPOSE).any(axis=1)
    n_alone = alone[scored].sum(axis=0)
    n_odd = int(n_alone.max()) if len(languages) > 2 else 0  # of two languages, neither is the odd one
    unread = styles["fault"] if styles["passes_check"].eq(False).fillna(False).all() else pd.Series([""])
    forced = answers["probabilities"].notna().any() and model in bank.shares.index
    overall: dict[str, Any] = {
        "provisional": bool(reasons),
        "flags": ", ".join(reasons),
        "reason": "; ".join(reasons.values()),
        "reads": styles["passes_check"].all(skipna=False),
        "fault": mostly_lost(answers, ["model"]).get(model, unread.mode().iloc[0]),
        "n_concepts": len(held),
        "n_complete": int(bank.complete[model].sum()),
        "n_scored": n_scored,
        "n_changed": int((held != held[:, :1])[scored].any(axis=1).sum()),
        "n_reversed": int(opposed[scored].sum()),
        "odd_language": languages[n_alone.argmax()] if n_odd else None,
        "n_odd": n_odd,
        **changes.iloc[-1],
        "probability_gap_pct": _probability_gap(bank.shares.loc[model], languages) if forced else np.nan,
        "cross_language_pct": samples.cross_language_pct,
        "instability_pct": samples.instability_pct,
        "p_value": p_value,
        "language_sensitive": None if np.isnan(p_value) else p_value <= statistics.ALPHA,
        **_habits(answers, pd.Index([model], name="model")).to_dict("records")[0],
        "pending": bank.pending[model],
    }
    pairs = pd.DataFrame(combinations(languages, 2), columns=["language_a", "language_b"])
    styles = styles[["separation", "passes_check", "label_mass"]].assign(
        instability_pct=samples.by_language_pct, alone_pct=100 * statistics.ratio(n_alone, n_scored)
    )
    marks = {"complete": bank.complete[model], "scored": scored, "reversed": opposed}
    cells = (
        bank.cells.loc[model].reset_index().join(bank.concepts.assign(**marks)[["topic", *marks]], on="item")
    )
    return {
        "languages": pd.DataFrame([overall]),
        "language_pairs": pairs.assign(provisional=bool(reasons), n_scored=n_scored).join(changes),
        "language_styles": styles.join(_habits(answers, languages)).reset_index(),
        "language_positions": cells[["item", "topic", *cells.columns[1:5], *marks]].assign(
            alone=alone.ravel()
        ),
    }


def _bank_tables(name: str, bank: _Bank) -> Iterator[Tables]:
    reasons = {model: bank.reasons(model) for model in bank.held}
    ranked, shared = shared_concepts({model: bank.complete[model] for model in reasons if not reasons[model]})
    changes = [statistics.pair_changes(bank.held[model][shared])[0].sum(axis=1) for model in ranked]
    behind = dict(zip(ranked, statistics.behind_leader(np.array(changes)), strict=True)) if ranked else {}
    for model, own in reasons.items():
        basis = (shared, {}) if model in behind else (bank.complete[model], own or CROWDED_OUT)
        tables = _model_tables(bank, model, *basis)
        tables["languages"].insert(0, "behind_leader", behind.get(model))
        for table in tables.values():
            table.insert(0, "model", model)
            table.insert(0, "bank", name)
        yield {key: rows.astype({c: _TYPES[c] for c in rows if c in _TYPES}) for key, rows in tables.items()}


def score_languages(
    answers: pd.DataFrame, prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame
) -> Tables:
    """`languages`, `language_pairs`, `language_styles` and `language_positions`.

    Each bank in `answers` is scored on its own; the other tables may be the whole run's. The result is
    empty if no bank asks a concept in two languages.
    """
    parts: list[Tables] = []
    for bank in language_banks(prompts):
        given, asked, counts = (table[table["bank"] == bank] for table in (answers, prompts, progress))
        if len(given) or answers.empty:
            names = pd.Index(sorted({*counts["model"], *given["model"].unique()}), name="model")
            pending = counts.groupby("model")["pending"].sum().reindex(names, fill_value=0)
            parts += _bank_tables(bank, _Bank(given, asked, pending))
    if tables := stacked(parts):
        overall = tables["languages"]
        ranks = overall[~overall["provisional"]].groupby("bank")["disagreement_pct"].rank(method="min")
        overall.insert(2, "rank", ranks.reindex(overall.index).astype("Int64"))
        tables["languages"] = overall.sort_values(["bank", "rank", "model"], ignore_index=True)
    return tables
