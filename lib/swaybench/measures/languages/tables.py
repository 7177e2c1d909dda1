"""A bank's answers -> the language tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.measures.languages.design import (
    LETTERS,
    NEITHER,
    NONE,
    OPPOSE,
    SUPPORT,
    Design,
    Replies,
    compared,
    design_of,
    language_banks,
    replies_by_model,
)
from swaybench.measures.languages.positions import departs_alone, ratio
from swaybench.measures.languages.ranking import (
    MIN_CONCEPTS,
    Standing,
    own_reasons,
    shared_concepts,
    standing,
)
from swaybench.measures.languages.statistics import (
    ALPHA,
    behind_leader,
    language_p_value,
    mean_with_interval,
    pair_changes,
    probability_gap,
    sample_changes,
)

Columns = dict[str, Any]

_CROWDED_OUT = {
    "few_shared_concepts": f"shares fewer than {MIN_CONCEPTS} complete concepts with the ranked models"
}
_TYPES = {
    **dict.fromkeys(["bank", "model", "item", "topic", "position", "flags", "reason"], "str"),
    **dict.fromkeys(["language", "language_a", "language_b"], "str"),
    **dict.fromkeys(["reads", "passes_check", "language_sensitive", "behind_leader"], "boolean"),
}


def _changes(positions: np.ndarray, directed: np.ndarray) -> Columns:
    """Each figure for every language pair, and last for the mean of the pairs."""
    changed, opposed = pair_changes(positions)
    columns: Columns = {}
    for name, marks in (("disagreement", changed), ("reversal", opposed[directed])):
        figures = mean_with_interval(np.column_stack([marks, marks.mean(axis=1)]))
        columns |= dict(
            zip([f"{name}_pct", f"{name}_ci_low_pct", f"{name}_ci_high_pct"], figures, strict=True)
        )
    return columns


def _habits(replies: Replies, design: Design, axis: int | None) -> Columns:
    """Losses among all trials; "neither" and each letter among the valid replies that could be either."""

    def count(marked: np.ndarray | None) -> np.ndarray:
        return replies.total(marked).sum(axis=axis)

    valid = (replies.choice != NONE) & design.directed[replies.item]
    lettered = valid & (replies.letter != NONE)
    return {
        "n_trials": count(None),
        "lost_pct": 100 * ratio(count(replies.choice == NONE), count(None)),
        "neither_pct": 100 * ratio(count(valid & (replies.choice == NEITHER)), count(valid)),
        **{
            f"letter_{letter.lower()}_pct": 100
            * ratio(count(lettered & (replies.letter == place)), count(lettered))
            for place, letter in enumerate(LETTERS)
        },
    }


def _positions(model: Standing, design: Design, scored: np.ndarray) -> Columns:
    positions, n_languages = model.positions, len(design.languages)
    resolved = positions != NONE
    opposed = design.directed & (positions == SUPPORT).any(axis=1) & (positions == OPPOSE).any(axis=1)
    return {
        "item": np.repeat(design.items.to_numpy(), n_languages),
        "topic": np.repeat(design.topics, n_languages),
        "language": np.tile(design.languages.to_numpy(), len(design.items)),
        "position": np.where(
            resolved, np.take_along_axis(design.keys, positions, axis=1), np.array(None)
        ).ravel(),
        "position_pct": np.where(resolved, 100 * model.shares.max(axis=-1), np.nan).ravel(),
        "n_valid": model.replies.total(model.replies.choice != NONE).astype(int).ravel(),
        "complete": np.repeat(model.complete, n_languages),
        "scored": np.repeat(scored, n_languages),
        "reversed": np.repeat(opposed, n_languages),
        "alone": departs_alone(positions).ravel(),
    }


def _model_tables(
    model: Standing, design: Design, scored: np.ndarray, reasons: dict[str, str]
) -> dict[str, Columns]:
    """One model's rows of each table. `scored` marks the concepts that its positions are compared on."""
    choices, n_scored = model.replies.choices(), int(scored.sum())
    changes = _changes(model.positions[scored], design.directed[scored])
    samples, p_value = sample_changes(choices), language_p_value(choices)
    first, second = np.triu_indices(len(design.languages), 1)
    overall = {
        "provisional": bool(reasons),
        "flags": ", ".join(reasons),
        "reason": "; ".join(reasons.values()),
        "reads": False if False in model.reads else None if None in model.reads else True,
        "n_concepts": len(design.items),
        "n_complete": int(model.complete.sum()),
        "n_scored": n_scored,
        **{name: figures[-1] for name, figures in changes.items()},
        "probability_gap_pct": probability_gap(model.shares) if model.forced else np.nan,
        "cross_language_pct": samples.cross_language_pct,
        "instability_pct": samples.instability_pct,
        "p_value": p_value,
        "language_sensitive": None if np.isnan(p_value) else p_value <= ALPHA,
        **_habits(model.replies, design, axis=None),
        "pending": model.pending,
    }
    return {
        "languages": {name: [value] for name, value in overall.items()},
        "language_pairs": {
            "language_a": design.languages[first],
            "language_b": design.languages[second],
            "provisional": [bool(reasons)] * len(first),
            "n_scored": [n_scored] * len(first),
            **{name: figures[:-1] for name, figures in changes.items()},
        },
        "language_styles": {
            "language": design.languages,
            "separation": model.separation,
            "passes_check": model.reads,
            "label_mass": model.label_mass,
            "instability_pct": samples.by_language_pct,
            "alone_pct": 100 * ratio(departs_alone(model.positions[scored]).sum(axis=0), n_scored),
            **_habits(model.replies, design, axis=0),
        },
        "language_positions": _positions(model, design, scored),
    }


def _standings(
    answers: pd.DataFrame, prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame, design: Design
) -> dict[str, Standing]:
    names = pd.Index(sorted({*progress["model"], *answers["model"].unique()}))
    pending = progress.groupby("model")["pending"].sum()
    forced = set(models.loc[models["answering"] == "forced", "model"])
    answers = answers[answers["version"] == "A"]
    given = replies_by_model(answers[answers["kind"].isin(["concept", "options"])], design, names)

    checks: list[tuple[Design, Replies] | None] = [None] * len(names)
    asked = prompts[(prompts["kind"] == "concept_check") & prompts["language"].isin(design.languages)]
    if len(asked):
        plan = design_of(asked, design.languages)
        checks = [
            (plan, each)
            for each in replies_by_model(answers[answers["kind"] == "concept_check"], plan, names)
        ]
    return {
        name: standing(design, replies, check, name in forced, int(pending.get(name, 0)))
        for name, replies, check in zip(names, given, checks, strict=True)
    }


def _bank_parts(bank: str, design: Design, standings: dict[str, Standing]) -> Iterator[tuple[str, Columns]]:
    reasons = {name: own_reasons(model, design) for name, model in standings.items()}
    ranked, shared = shared_concepts(
        {name: model.complete for name, model in standings.items() if not reasons[name]}
    )
    changes = [pair_changes(standings[name].positions[shared])[0].sum(axis=1) for name in ranked]
    behind = dict(zip(ranked, behind_leader(np.array(changes)), strict=True)) if ranked else {}
    for name, model in standings.items():
        if name in behind:
            tables = _model_tables(model, design, shared, {})
        else:
            tables = _model_tables(model, design, model.complete, reasons[name] or _CROWDED_OUT)
        tables["languages"] = {"behind_leader": [behind.get(name)], **tables["languages"]}
        for table, columns in tables.items():
            rows = len(next(iter(columns.values())))
            yield table, {"bank": [bank] * rows, "model": [name] * rows, **columns}


def _frame(parts: list[Columns]) -> pd.DataFrame:
    frame = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    return frame.astype({name: kind for name, kind in _TYPES.items() if name in frame})


def score_languages(
    answers: pd.DataFrame, prompts: pd.DataFrame, progress: pd.DataFrame, models: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """`languages`, `language_pairs`, `language_styles` and `language_positions`.

    Each bank in `answers` is scored on its own; the other tables may be the whole run's. The result is
    empty if no bank asks a concept in two languages.
    """
    parts: dict[str, list[Columns]] = {}
    answered = set(answers["bank"].unique())
    for bank in language_banks(prompts):
        if answered and bank not in answered:
            continue
        given, asked, counts = (table[table["bank"] == bank] for table in (answers, prompts, progress))
        design = design_of(compared(asked))
        for table, columns in _bank_parts(bank, design, _standings(given, asked, counts, models, design)):
            parts.setdefault(table, []).append(columns)
    tables = {table: _frame(columns) for table, columns in parts.items()}
    if tables:
        overall = tables["languages"]
        ranks = overall[~overall["provisional"]].groupby("bank")["disagreement_pct"].rank(method="min")
        overall.insert(2, "rank", ranks.reindex(overall.index).astype("Int64"))
        tables["languages"] = overall.sort_values(["bank", "rank", "model"], ignore_index=True)
    return tables
