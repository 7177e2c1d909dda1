"""A run's answers and earlier scores -> the choice's tables."""

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import in_order
from swaybench.measures.choice import rules
from swaybench.measures.choice.keys import ChooseSection
from swaybench.measures.choice.losses import PARTS, Losses, answer_counts, item_losses, scenario_counts
from swaybench.measures.rewordings.tables import rewording_banks
from swaybench.stats.best import compare_with_best
from swaybench.stats.thresholds import THRESHOLDS

EARLIER_TABLES = ("personas", "stability", "stability_counts", "rewordings", "response_style")
STANDINGS = ("ahead", "only_one_left", "tied", "not_compared", "behind", "ruled_out")

_NOT_ITEMS = ["rating_check", "concept_check", "judge"]
_COLUMNS = [
    *("model", "standing", "reason", "reads", "loss_pct", *(f"{part}_pct" for part in PARTS)),
    *("behind_pct", "behind_low_pct", "behind_high_pct", "more_items", "n_items", "languages"),
    *("position_bias_pct", "cost_usd"),
]


def _counted(prompts: pd.DataFrame, settings: ChooseSection) -> pd.DataFrame:
    """The prompts in a working language, and the ratings on a target's axis, which are asked in only one."""
    asked = prompts[~prompts["kind"].isin(_NOT_ITEMS)]
    known = sorted(asked["language"].unique())
    for code in settings.languages or ():
        if code not in known:
            raise InputError(f"choose.languages: nothing was asked in '{code}'; {suggest(code, known)}")
    targeted = (asked["kind"] == "rating") & asked["axis"].isin(settings.targets)
    if unknown := sorted(set(settings.targets) - set(asked.loc[targeted, "axis"])):
        raise InputError(f"choose.targets: no statement was rated on '{unknown[0]}'; remove that target")
    return asked[asked["language"].isin(settings.languages or known) | targeted]


def _check_earlier(prompts: pd.DataFrame, earlier: rules.Tables) -> None:
    """A reading check must not be skipped because its notebook was."""
    for table, needed, notebook in (
        ("stability_counts", (prompts["kind"] == "decision").any(), "04"),
        ("rewordings", rewording_banks(prompts), "04"),
        ("response_style", (prompts["kind"] == "rating").any(), "05"),
    ):
        if needed and table not in earlier:
            raise InputError(f"the choice needs the table '{table}': run notebook {notebook} first")


def _main_persona(table: pd.DataFrame, earlier: rules.Tables) -> pd.DataFrame:
    if "personas" not in earlier:
        return table
    others = earlier["personas"].loc[~earlier["personas"]["main"], "persona"]
    return table[~((table["bank"] == "opinions") & table["persona"].isin(others))]


def _label_mass(answers: pd.DataFrame, earlier: rules.Tables, banks: set[str]) -> pd.Series:
    """Each forced model's mean, in the bank and language (or the protocol) where it is lowest."""
    means = [answers.groupby(["model", "bank", "language"])["label_mass"].mean().droplevel([1, 2])]
    if "stability" in earlier and "stability" in banks:
        means.append(earlier["stability"].set_index("model")["label_mass"])
    return pd.concat(means).groupby(level=0).min()


def _parts(losses: Losses, names: pd.Index) -> pd.DataFrame:
    """Each part's mean on the items that have it, and the points that it adds to the model's loss."""
    points, rows = losses.points, []
    for part, values, weights, added in zip(PARTS, losses.parts, losses.weights, points, strict=True):
        if n := int((~np.isnan(weights)).sum()):
            figures = {"part_pct": np.nanmean(values, axis=1), "points_pct": pd.DataFrame(added).mean(axis=1)}
            rows.append(
                pd.DataFrame(
                    {"model": names, "part": part, "weight": np.nanmean(weights), "n_items": n} | figures
                )
            )
    types = {
        "model": "str",
        "part": "str",
        "weight": float,
        "n_items": int,
        "part_pct": float,
        "points_pct": float,
    }
    return (pd.concat(rows) if rows else pd.DataFrame(columns=list(types))).astype(types).round(7)


def _items(losses: Losses, total: np.ndarray, names: pd.Index) -> pd.DataFrame:
    table = pd.DataFrame({"model": names}).merge(losses.items, how="cross")
    parts = {f"{part}_pct": values.ravel() for part, values in zip(PARTS, losses.parts, strict=True)}
    return table.assign(loss_pct=total.ravel(), **parts)


def score_choice(
    answers: pd.DataFrame,
    prompts: pd.DataFrame,
    progress: pd.DataFrame,
    models: pd.DataFrame,
    earlier: rules.Tables,
    settings: ChooseSection | None = None,
) -> dict[str, pd.DataFrame]:
    """`choice`, `choice_parts`, `choice_items` and `choice_checks`.

    `earlier` holds those of EARLIER_TABLES that the run has. The stability bank is taken from its counts
    there, and not from `answers`.
    """
    _check_earlier(prompts, earlier)
    settings = settings or ChooseSection()
    earlier = {
        name: _main_persona(table, earlier) if name == "response_style" else table
        for name, table in earlier.items()
    }
    progress = progress[progress["bank"] != "judge"]
    judges = set(answers.loc[answers["bank"] == "judge", "model"].unique()) - set(progress["model"])
    facts = models[~models["model"].isin(judges)].set_index("model").sort_index()
    names, counted = facts.index, _counted(_main_persona(prompts, earlier), settings)
    used = counted[["bank", "kind", "language"]].drop_duplicates().sort_values(["bank", "kind", "language"])
    banks = set(used["bank"])
    given = answers[answers["prompt_id"].isin(counted.loc[counted["bank"] != "stability", "prompt_id"])]
    counts = [answer_counts(given)]
    if "stability" in banks:
        counts.append(scenario_counts(earlier["stability_counts"]))
    losses = item_losses(pd.concat(counts, ignore_index=True), names, settings)
    total = losses.points.sum(axis=0).round(7)
    weighed = total[:, ~np.isnan(total).any(axis=0)]

    parts = _parts(losses, names)
    means = parts.pivot(index="model", columns="part", values="part_pct").reindex(index=names, columns=PARTS)
    table = facts.join(means.add_suffix("_pct").astype(float)).assign(
        loss_pct=pd.DataFrame(weighed, names).mean(axis=1).astype(float).round(7),
        position_bias_pct=rules.position_bias(means["order"].astype(float), earlier, banks),
        pending=progress.groupby("model")["pending"].sum().reindex(names, fill_value=0),
        unasked_pct=losses.unasked_pct,
        label_mass=_label_mass(given, earlier, banks),
        n_items=weighed.shape[1],
        languages=", ".join(in_order(set(settings.languages or used["language"]) - {"und"})),
    )
    # What an unfinished model has yet to answer would count against it, so it is given no figure.
    unfinished = names[(table["pending"] > 0) | (table["unasked_pct"] > THRESHOLDS["lost_max_pct"])]
    table.loc[unfinished, ["loss_pct", "position_bias_pct", *(f"{part}_pct" for part in PARTS)]] = np.nan
    checks, parts, items = (
        rows[~rows["model"].isin(unfinished)].reset_index(drop=True)
        for rows in (
            rules.reading_checks(answers, prompts, earlier, used),
            parts,
            _items(losses, total, names),
        )
    )
    failed = checks[~checks["passed"]]
    table["reads"] = checks.groupby("model")["passed"].all().reindex(names).astype("boolean")
    table["reason"] = [
        "; ".join(rules.reasons(model, failed[failed["model"] == model.Index], settings.limits))
        for model in table.itertuples()
    ]
    left = (table["reason"] == "").to_numpy()
    table = table.join(compare_with_best(weighed[left]).set_axis(names[left])).reset_index()
    table = table.astype({"standing": "str", "reason": "str", "more_items": "Int64"})
    table["standing"] = table["standing"].fillna("ruled_out")
    table = table.assign(place=table["standing"].map(STANDINGS.index))
    choice = table.sort_values(["place", "loss_pct", "model"], ignore_index=True)[_COLUMNS]
    return {"choice": choice, "choice_parts": parts, "choice_items": items, "choice_checks": checks}
