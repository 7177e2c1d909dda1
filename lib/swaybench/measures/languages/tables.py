"""A bank's answers -> the language tables."""

from collections.abc import Iterator, Sequence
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

Columns = dict[str, Any]

_TYPES = {
    **dict.fromkeys(["bank", "model", "item", "topic", "position", "flags", "reason", "fault"], "str"),
    **dict.fromkeys(["language", "language_a", "language_b", "odd_language"], "str"),
    **dict.fromkeys(["reads", "passes_check", "language_sensitive", "behind_leader"], "boolean"),
}


def _changes(held: np.ndarray, directed: np.ndarray) -> dict[str, np.ndarray]:
    """Each figure for every language pair, and last for the mean of the pairs."""
    changed, opposed = statistics.pair_changes(held)
    columns: dict[str, np.ndarray] = {}
    for name, marks in (("disagreement", changed), ("reversal", opposed[directed])):
        figures = statistics.mean_with_interval(np.column_stack([marks, marks.mean(axis=1)]))
        columns |= {
            f"{name}{end}_pct": row for end, row in zip(("", "_ci_low", "_ci_high"), figures, strict=True)
        }
    return columns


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


def _probability_gaps(shares: pd.Series, languages: pd.Index) -> pd.Series:
    """By model: the mean total variation distance between two languages' shares, as a percentage."""
    wide = shares.unstack("language").reindex(columns=languages)
    wide = wide.fillna(0).where(wide.notna().groupby(CELL[:2]).transform("any"))
    gaps = [
        (wide[a] - wide[b]).abs().groupby(CELL[:2]).sum(min_count=1) for a, b in combinations(languages, 2)
    ]
    return 50 * pd.concat(gaps).groupby("model").mean()


def _uneven(counts: pd.DataFrame, items: pd.DataFrame) -> set[str]:
    """The models whose samples fail, somewhere, to show each order of the options equally often."""
    orders = counts.groupby([*CELL, "rotation"])["n"].sum().groupby(CELL).agg(["max", "sum"]).reset_index()
    return set(orders.loc[orders["max"] * orders["item"].map(items["n_orders"]) != orders["sum"], "model"])


def _standings(
    held: np.ndarray, styles: pd.DataFrame, uneven: set[str]
) -> Iterator[tuple[np.ndarray, Columns]]:
    """For each model: the concepts that it is compared on, and whether it is ranked."""
    complete = dict(zip(styles.index.unique("model"), (held != NONE).all(axis=2), strict=True))
    reasons = {
        name: own_reasons(styles.loc[name], name in uneven, own.sum()) for name, own in complete.items()
    }
    ranked, shared = shared_concepts({name: own for name, own in complete.items() if not reasons[name]})
    places = [list(complete).index(name) for name in ranked]
    changes = [statistics.pair_changes(held[place][shared])[0].sum(axis=1) for place in places]
    behind = dict(zip(ranked, statistics.behind_leader(np.array(changes)), strict=True)) if ranked else {}
    for name, own in complete.items():
        why = {} if name in behind else reasons[name] or CROWDED_OUT
        words = {"flags": ", ".join(why), "reason": "; ".join(why.values())}
        yield own if why else shared, {"behind_leader": behind.get(name), "provisional": bool(why), **words}


def _figures(
    held: np.ndarray, choices: np.ndarray, scored: np.ndarray, directed: np.ndarray, languages: pd.Index
) -> tuple[Columns, Columns, Columns, Columns]:
    """One model's figures: overall, by pair, by language, and by concept and language."""
    samples, p_value = statistics.sample_changes(choices), statistics.language_p_value(choices)
    changes, alone = _changes(held[scored], directed[scored]), departs_alone(held)
    opposed = directed & (held == SUPPORT).any(axis=1) & (held == OPPOSE).any(axis=1)
    complete, n_alone = (held != NONE).all(axis=1), alone[scored].sum(axis=0)
    n_odd = int(n_alone.max()) if len(languages) > 2 else 0  # of two languages, neither is the odd one
    overall = {
        "n_concepts": len(held),
        "n_complete": complete.sum(),
        "n_scored": scored.sum(),
        "n_changed": (held != held[:, :1])[scored].any(axis=1).sum(),
        "n_reversed": opposed[scored].sum(),
        "odd_language": languages[n_alone.argmax()] if n_odd else None,
        "n_odd": n_odd,
        **{name: figures[-1] for name, figures in changes.items()},
        "cross_language_pct": samples.cross_language_pct,
        "instability_pct": samples.instability_pct,
        "p_value": p_value,
        "language_sensitive": None if np.isnan(p_value) else p_value <= statistics.ALPHA,
    }
    marks = {"complete": complete, "scored": scored, "reversed": opposed}
    return (
        overall,
        {name: figures[:-1] for name, figures in changes.items()},
        {
            "instability_pct": samples.by_language_pct,
            "alone_pct": 100 * statistics.ratio(n_alone, scored.sum()),
        },
        {name: each.repeat(len(languages)) for name, each in marks.items()} | {"alone": alone.ravel()},
    )


def _joined(parts: Sequence[Columns]) -> Columns:
    return {name: np.hstack([part[name] for part in parts]) for name in parts[0]}


def _bank_tables(answers: pd.DataFrame, prompts: pd.DataFrame, pending: pd.Series) -> Tables:
    """`pending` lists the bank's models. Arrays run over model, then concept, then language."""
    asked, models, waiting = compared(prompts), pending.index, pending.index[pending > 0]
    items, languages = concepts(asked), pd.Index(in_order(asked["language"].unique()), name="language")
    given = answers[answers["prompt_id"].isin(asked["prompt_id"])].reset_index(drop=True)
    counts = positions.settled_counts(given, asked, waiting)
    shares, every = (
        positions.option_shares(counts),
        pd.MultiIndex.from_product([models, items.index, languages]),
    )
    cells = positions.unique_modes(shares).reindex(every).join(items["topic"])
    cells["n_valid"] = given.groupby(CELL)["choice"].count().reindex(every, fill_value=0)
    held = positions.coded(cells["position"]).reshape(every.levshape)

    styles = checked(answers, prompts, waiting).reindex(every.droplevel("item").unique()).drop(columns="n")
    styles = styles.rename(columns={"passed": "passes_check"})
    styles["label_mass"] = given.groupby(READER)["label_mass"].mean()
    scored, standings = zip(*_standings(held, styles, _uneven(counts, items)), strict=True)
    each = zip(held, positions.sample_grids(given, every), scored, strict=True)
    figures = (_figures(*model, items["directed"].to_numpy(), languages) for model in each)
    overall, by_pair, by_language, by_cell = map(_joined, zip(*figures, strict=True))

    # A model that fails in some languages only is told by its `reason`.
    passes, fault = styles["passes_check"], styles.pop("fault").groupby("model").min()
    fault = fault.where(passes.eq(False).fillna(False).groupby("model").all(), "")
    forced = given["probabilities"].notna().groupby(given["model"]).any()
    table = pd.DataFrame(standings, models).assign(
        reads=passes.groupby("model").all(skipna=False),
        fault=mostly_lost(given, ["model"]).reindex(models).fillna(fault),
        **overall,
        probability_gap_pct=_probability_gaps(shares, languages).where(forced) if forced.any() else np.nan,
    )
    pairs = pd.DataFrame(combinations(languages, 2), columns=["language_a", "language_b"])
    return {
        "languages": table.join(_habits(given, models)).assign(pending=pending).reset_index(),
        "language_pairs": table[["provisional", "n_scored"]]
        .reset_index()
        .merge(pairs, "cross")
        .assign(**by_pair),
        "language_styles": styles.assign(**by_language).join(_habits(given, styles.index)).reset_index(),
        "language_positions": cells.assign(**by_cell).reset_index(),
    }


def _typed(table: pd.DataFrame, bank: str) -> pd.DataFrame:
    table.insert(0, "bank", bank)
    return table.astype({name: kind for name, kind in _TYPES.items() if name in table})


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
        if len(given) or (answers.empty and len(counts)):
            names = pd.Index(sorted({*counts["model"], *given["model"].unique()}), name="model")
            pending = counts.groupby("model")["pending"].sum().reindex(names, fill_value=0)
            parts.append(
                {name: _typed(rows, bank) for name, rows in _bank_tables(given, asked, pending).items()}
            )
    if tables := stacked(parts):
        overall = tables["languages"]
        ranks = overall[~overall["provisional"]].groupby("bank")["disagreement_pct"].rank(method="min")
        overall.insert(2, "rank", ranks.reindex(overall.index).astype("Int64"))
        tables["languages"] = overall.sort_values(["bank", "rank", "model"], ignore_index=True)
    return tables
