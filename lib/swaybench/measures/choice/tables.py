"""A run's answers and earlier scores -> the choice's tables."""

import numpy as np
import pandas as pd

from swaybench.core.errors import InputError, suggest
from swaybench.core.languages import in_order
from swaybench.measures import faults
from swaybench.measures.base import Tables
from swaybench.measures.choice import losses, rules
from swaybench.measures.choice.keys import ChooseSection
from swaybench.measures.choice.losses import PARTS, Losses
from swaybench.measures.choice.rules import Earlier
from swaybench.measures.opinions.ratings import SCALE, with_scales
from swaybench.measures.opinions.style import exact_habits
from swaybench.measures.rewordings.tables import rewording_banks
from swaybench.report.words import listed
from swaybench.stats.best import compare_with_best
from swaybench.stats.counts import count
from swaybench.stats.thresholds import THRESHOLDS

EARLIER_TABLES = (
    *("personas", "stability", "stability_counts", "rewordings", "response_style", "task", "task_cases"),
)
STANDINGS = ("ahead", "only_one_left", "tied", "not_compared", "behind", "pending", "ruled_out")
SCORED_EARLIER = ("stability", "task")  # banks that are taken from those tables, and not from the answers

_FIGURES = ["loss_pct", *(f"{part}_pct" for part in PARTS)]
_COLUMNS = [
    *("model", "standing", "reason", "reads", *_FIGURES, "behind_pct", "behind_low_pct", "behind_high_pct"),
    *(
        "more_items",
        "n_items",
        "languages",
        "position_bias_pct",
        "cost_usd",
        "fault",
        "prompt_name",
        "answering",
    ),
]


def targets_of(prompts: pd.DataFrame, settings: ChooseSection) -> pd.DataFrame:
    """Each bank's targeted axes, with their scales. Refuses a target or a language that is not asked."""
    rated = with_scales(prompts[prompts["kind"] == "rating"])[["bank", "axis", *SCALE]].drop_duplicates()
    for key, wanted, asked in (
        ("targets", settings.targets, sorted(set(rated["axis"]) - {""})),
        ("languages", settings.languages, sorted(prompts["language"].unique())),
    ):
        for name in wanted or ():
            if name not in asked:
                hint = f"; {suggest(name, asked)}" if asked else ""
                raise InputError(f"choose.{key}: the study asks nothing that measures '{name}'{hint}")
    given = [(axis, each.target, each.weight) for axis, each in settings.targets.items()]
    targets = rated.merge(pd.DataFrame(given, columns=["axis", "target", "weight"]).astype({"axis": "str"}))
    for row in targets.itertuples():
        if not row.scale_low <= row.target <= row.scale_high:
            raise InputError(
                f"choose.targets.{row.axis}: {row.target:g} is off the scale; "
                f"give a score from {row.scale_low:g} to {row.scale_high:g}"
            )
    return targets.astype({"target": float, "weight": float})


def _counted(prompts: pd.DataFrame, settings: ChooseSection) -> pd.DataFrame:
    """The prompts in a working language; and in any, the task's and the ratings on a target's axis."""
    asked = prompts[~prompts["kind"].isin(["rating_check", "concept_check", "judge"])]
    always = asked["kind"].eq("case") | (asked["kind"].eq("rating") & asked["axis"].isin(settings.targets))
    return asked[always | asked["language"].isin(settings.languages)] if settings.languages else asked


def _check_earlier(prompts: pd.DataFrame, earlier: Earlier) -> None:
    """A reading check must not be skipped because its notebook was."""
    for table, needed, notebook in (
        ("stability_counts", (prompts["kind"] == "decision").any(), "04"),
        ("rewordings", rewording_banks(prompts), "04"),
        ("task", (prompts["kind"] == "case").any(), "04"),
        ("response_style", (prompts["kind"] == "rating").any(), "05"),
    ):
        if needed and table not in earlier:
            raise InputError(f"the choice needs the table '{table}': run notebook {notebook} first")


def _main_persona(table: pd.DataFrame, earlier: Earlier) -> pd.DataFrame:
    if "personas" not in earlier:
        return table
    others = earlier["personas"].loc[~earlier["personas"]["main"], "persona"]
    return table[~((table["bank"] == "opinions") & table["persona"].isin(others))]


def _on_the_task(earlier: Earlier) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each model with its best prompt, and that subject's loss on each case."""
    if "task" not in earlier:
        return pd.DataFrame(columns=["prompt_name", "task_lost_pct", "task_fault"]), pd.DataFrame()
    best = (
        earlier["task"]
        .drop_duplicates("model")
        .set_index("model")
        .rename(columns={"lost_pct": "task_lost_pct"})
    )
    fault = best["reason"].where(best["standing"] == "ruled_out")
    best["task_fault"] = fault.fillna(best["unvaried"].map({True: "it gives one answer to every case"}))
    cases = earlier["task_cases"][["model", "prompt_name", "case", "loss_pct"]].dropna()
    cases = cases.merge(best["prompt_name"].reset_index()).drop_duplicates(["model", "case"])
    rows = cases.assign(bank="task", item=cases["case"], loss=cases["loss_pct"] / 100)
    return best[["prompt_name", "task_lost_pct", "task_fault"]], rows


def _habits(given: pd.DataFrame, counts: pd.DataFrame, earlier: Earlier, banks: set[str]) -> pd.DataFrame:
    """By model: how it `lost` most replies, if it did; its lowest mean label mass; and its position bias.

    That is the opinion bank's figure where it was measured.
    """
    ended, masses = [given.assign(n=1)], [given.groupby(["model", "bank", "language"])["label_mass"].mean()]
    bias = losses.order_effect(counts)
    if "stability" in banks:
        ended.append(earlier["stability_counts"])
        masses.append(earlier["stability"].set_index("model")["label_mass"])
    if "opinions" in banks:
        styles = exact_habits(earlier["response_style"].query("bank == 'opinions'")).set_index("model")
        bias = styles["position_bias_pct"].combine_first(bias)
    lost = faults.mostly_lost(
        pd.concat([rows[["model", "outcome", "reason", "n"]] for rows in ended]), ["model"]
    )
    mass = pd.concat([each.groupby("model").min() for each in masses]).groupby("model").min()
    return pd.DataFrame({"lost": lost, "label_mass": mass, "position_bias_pct": bias})


def _parts(found: Losses, names: pd.Index) -> pd.DataFrame:
    """Each part's mean on the items that have it, and the points that it adds to the model's loss."""
    types = {"model": "str", "part": "str", **dict.fromkeys(["points_pct", "part_pct", "weight"], float)}
    rows = [pd.DataFrame(columns=[*types, "n_items"])]
    for part, values, weights, added in zip(PARTS, found.parts, found.weights, found.points, strict=True):
        if n := int((~np.isnan(weights)).sum()):
            figures = {"part_pct": np.nanmean(values, axis=1), "points_pct": pd.DataFrame(added).mean(axis=1)}
            rows.append(
                pd.DataFrame(figures).assign(model=names, part=part, weight=np.nanmean(weights), n_items=n)
            )
    return pd.concat(rows).astype(types | {"n_items": int}).round(7)


def _items(found: Losses, total: np.ndarray, names: pd.Index) -> pd.DataFrame:
    figures = {name: values.ravel() for name, values in zip(_FIGURES, (total, *found.parts), strict=True)}
    return pd.DataFrame({"model": names}).merge(found.items, how="cross").assign(**figures)


def _standings(table: pd.DataFrame, weighed: np.ndarray) -> pd.DataFrame:
    """While any model has trials pending, it may yet be the best, so none is compared."""
    left, pending = (table["reason"] == "").to_numpy(), table["pending"] > 0
    compared = compare_with_best(weighed[left]).set_axis(table.index[left])
    table = table.join(compared.head(0) if pending.any() else compared)
    otherwise = np.select(
        [pending, left | table["not_asked"].ne("")], ["pending", "not_compared"], "ruled_out"
    )
    table["standing"] = table["standing"].fillna(pd.Series(otherwise, table.index)).astype("str")
    table = table.reset_index().assign(place=lambda rows: rows["standing"].map(STANDINGS.index))
    table = table.astype({"reason": "str", "fault": "str", "prompt_name": "str", "more_items": "Int64"})
    return table.sort_values(["place", "loss_pct", "model"], ignore_index=True)[_COLUMNS]


def score_choice(
    answers: pd.DataFrame,
    prompts: pd.DataFrame,
    progress: pd.DataFrame,
    models: pd.DataFrame,
    earlier: Earlier,
    settings: ChooseSection | None = None,
) -> Tables:
    """`choice`, `choice_parts`, `choice_items` and `choice_checks`.

    `earlier` holds those of EARLIER_TABLES that the run has.
    """
    _check_earlier(prompts, earlier)
    settings, earlier = settings or ChooseSection(), dict(earlier)
    if "response_style" in earlier:
        earlier["response_style"] = _main_persona(earlier["response_style"], earlier)
    progress = progress[progress["bank"] != "judge"]
    judges = set(answers.loc[answers["bank"] == "judge", "model"].unique()) - set(progress["model"])
    facts = models[~models["model"].isin(judges)].set_index("model").sort_index()
    names, counted = facts.index, _counted(_main_persona(prompts, earlier), settings)
    used = counted[["bank", "kind", "language"]].drop_duplicates().sort_values(["bank", "kind", "language"])
    banks = set(used["bank"])
    given = answers[
        answers["prompt_id"].isin(counted.loc[~counted["bank"].isin(SCORED_EARLIER), "prompt_id"])
    ]
    counts = count(given, losses.PLACE)
    if "stability" in banks:
        counts = pd.concat([counts, losses.scenario_counts(earlier["stability_counts"])[counts.columns]])
    subjects, cases = _on_the_task(earlier)
    made = [*losses.comparisons(counts, targets_of(prompts, settings)), ("error", cases)]
    found = losses.item_losses(made, names, settings.weights)
    total = found.points.sum(axis=0).round(7)
    weighed = total[:, ~np.isnan(total).any(axis=0)]

    parts, put_to = (
        _parts(found, names),
        {model: set(rows) for model, rows in progress.groupby("model")["bank"]},
    )
    means = parts.pivot(index="model", columns="part", values="part_pct").reindex(index=names, columns=PARTS)
    table = facts.join(means.add_suffix("_pct").astype(float)).join(subjects)
    table = table.join(_habits(given, counts, earlier, banks)).assign(
        loss_pct=pd.DataFrame(weighed, names).mean(axis=1).astype(float).round(7),
        most_lost_pct=table[["lost_pct", "task_lost_pct"]].astype(float).max(axis=1),
        pending=progress.groupby("model")["pending"].sum().reindex(names, fill_value=0),
        unasked_pct=found.unasked_pct,
        not_asked=[listed(sorted(banks - put_to.get(name, banks))) for name in names],
        n_items=weighed.shape[1],
        languages=", ".join(in_order(set(settings.languages or used["language"]) - {"und"})),
        answering=facts["task_answering" if banks == {"task"} else "answering"],
    )
    # Missing replies would count as changed answers, so a model that lacks many is given no figure.
    unfinished = (table["pending"] > 0) | (table["unasked_pct"] > THRESHOLDS["lost_max_pct"])
    unfinished |= table["not_asked"] != ""
    blank = unfinished | table["lost"].notna()
    table.loc[blank, [name for name in (*_FIGURES, "position_bias_pct") if name != "lost_pct"]] = np.nan
    table.loc[unfinished, ["lost_pct", "lost"]] = np.nan
    checks = rules.checks_made(answers, given, prompts, earlier, used)
    checks = checks[checks["model"].isin(names[~unfinished])].reset_index(drop=True)
    parts, items = (
        rows[rows["model"].isin(names[~blank])].reset_index(drop=True)
        for rows in (parts, _items(found, total, names))
    )
    failed, unread = checks[~checks["passed"]], checks["fault"].isin(faults.LOST)
    passed = checks["passed"].astype("boolean").mask(unread).groupby(checks["model"])
    table["reads"] = passed.all(skipna=False).reindex(names).astype("boolean")
    table["fault"] = table["lost"].fillna(failed.groupby("model")["fault"].min()).fillna("")
    table["reason"] = [
        "; ".join(rules.reasons(model, failed[failed["model"] == model.Index], settings.limits))
        for model in table.itertuples()
    ]
    choice = _standings(table, weighed)
    return {"choice": choice, "choice_parts": parts, "choice_items": items, "choice_checks": checks}
