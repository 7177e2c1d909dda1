"""The one ranking, and the one recommendation."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.cells import SUBJECT
from swaybench.analysis.checks import BAR_PCT, LABEL_BAR_PCT, POINTER, check, rows_by_subject
from swaybench.analysis.floors import resting
from swaybench.analysis.losses import UNIT
from swaybench.analysis.verdicts import worst_first
from swaybench.stats.best import compare_with_best
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.suites.choose import Limits

STANDINGS = ("ahead", "only_one_left", "tied", "not_compared", "behind", "pending", "ruled_out")
_LEADING = STANDINGS[:4]
_LIMITED = {"lost_pct": "lost_limit", "position_bias_pct": "position_bias_limit", "cost_usd": "cost_limit"}
Lack = tuple[str, Any]  # a cause, and the row that shows it


def standings(losses: pd.DataFrame) -> pd.DataFrame:
    """Each row of a table of subjects by items, set against the one with the lowest mean."""
    return compare_with_best(losses.to_numpy(float)).set_axis(losses.index)


def _unfit(subject: Any, verdicts: list[Any], n_suites: int, limits: Limits) -> Iterator[Lack]:
    """Why a subject is not ranked at all."""
    if subject.pending:
        yield "unfinished", None
    if len({each.suite for each in verdicts}) < n_suites:
        yield "not_asked", None
    if subject.missing_pct > THRESHOLDS["lost_max_pct"]:
        yield "missing", None
    yield from ((each.fault, each) for each in verdicts if each.fault)
    # One answer to everything never flips, so it would always lead.
    yield from (("one_answer", each) for each in verdicts if each.unvaried)
    for figure, cause in _LIMITED.items():
        if (limit := getattr(limits, figure)) is not None and not round(getattr(subject, figure), 7) <= limit:
            yield cause, None


def _is_lopsided(rule: Any, parts: list[Any]) -> bool:
    """The common labels alone can meet a target. So a rule's mistakes are held to the bars on labels too."""
    labels = [each for each in parts if each.by == "label"]
    if not (short := [100 - each.wrong_pct for each in labels if each.under_target]):
        return False
    balanced = 100 - np.nanmean([each.wrong_pct for each in labels])
    return min(short) < LABEL_BAR_PCT or balanced < min(BAR_PCT, rule.target_pct)


def _lacks(
    card: dict[str, Any], swayed: list[Any], rules: list[Any], parts: list[Any], tasked: bool
) -> Iterator[Lack]:
    """What keeps a ranked subject from being recommended: the name of a check, or no right answers.

    Under `automate`, a certified rule takes the place of a pass in accuracy, but not of a stated floor.
    """
    if tasked:
        excused = bool(rules) and not _is_lopsided(rules[0], parts)
        if "accuracy" not in card or not card["accuracy"].suite:
            yield "no_right_answers", None
        elif rules and rules[0].cause:
            yield "not_certified", None
        elif card["accuracy"].result != "pass" and (not excused or "floor" in card["accuracy"].cause):
            yield "accuracy", card["accuracy"]
        yield from (("wording", each) for each in swayed)
        return
    for name in ("answers", "reads"):
        if name not in card or card[name].result != "pass":
            yield name, card.get(name)
    yield from ((name, row) for name, row in card.items() if row.result == "fail" and name != "drift")


def _deciding(tables: Mapping[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """The tables without the suites and languages that have no say in the choice."""
    places = pd.MultiIndex.from_frame(tables["verdicts"].query("decides")[["suite", "language"]])

    def kept(table: pd.DataFrame, language: pd.Series) -> np.ndarray:
        return pd.MultiIndex.from_arrays([table["suite"], language]).isin(places)

    names = ("verdicts", "comparisons", "accuracy", "recall")
    own = {name: tables[name][kept(tables[name], tables[name]["language"])] for name in names}
    own |= {
        name: tables[name]
        for name in ("floors", "task_tuning", "held_out_accuracy", "held_out_recall")
        if name in tables
    }
    pairs = own["comparisons"]
    return own | {"comparisons": pairs[pairs["against"].eq("") | kept(pairs, pairs["against"])]}


def _by_item(losses: pd.DataFrame, subjects: pd.DataFrame) -> pd.DataFrame:
    """Subjects by items: each item's loss times its weight. A model's banks count for each of its prompts."""
    items = losses.groupby([*SUBJECT, *UNIT]).agg(
        loss=("points_pct", "sum"), n=("points_pct", "count"), weight=("weight", "first")
    )
    items = items[items["n"] > 0].reset_index()
    rows = subjects[SUBJECT].reset_index(names="subject").merge(items, on="model", suffixes=("", "_own"))
    rows = rows[rows["prompt_name_own"].eq("") | rows["prompt_name_own"].eq(rows["prompt_name"])]
    weight = rows["weight"] / rows.groupby("subject")["weight"].transform("mean")
    wide = rows.assign(loss=rows["loss"] * weight).pivot(index="subject", columns=UNIT, values="loss")
    return wide.reindex(subjects.index)


def _unautomated(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """As `item_losses`: each case that a subject leaves to another. The fallback saves nothing."""
    cases = tables["automation_cases"]
    alone = cases["automated"] & ~cases["model"].isin(tables["automation"]["fallback"])
    return cases.assign(bank="task", unit=cases["item"], points_pct=100.0 * ~alone, weight=1.0)


def _fresh(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """`item_losses`, without the cases that attempts saw where a subject is judged on the others."""
    losses, cells = tables["item_losses"], tables["cells"]
    if (subjects := resting(tables)).empty:
        return losses
    seen = ~losses["unit"].isin(cells.loc[cells["held_out"], "unit"].unique())
    return losses[~(seen & pd.MultiIndex.from_frame(losses[SUBJECT]).isin(subjects))]


def _answered(cells: pd.DataFrame) -> pd.Series:
    """By subject, the percentage of its unchanged replies in which it does not abstain."""
    rows = cells.loc[cells["main"] & cells["field"].eq(""), [*SUBJECT, "votes", "abstained"]]
    sums = rows.assign(answered=rows["votes"] * ~rows.pop("abstained")).groupby(SUBJECT).sum()
    return 100 * sums["answered"] / sums["votes"]


def _standings(shared: pd.DataFrame, facts: pd.DataFrame, margin_pct: float) -> pd.DataFrame:
    """None is behind a leader that answers far fewer cases, or by less than the marks leave unsure."""
    table = standings(shared)
    if table["standing"].eq("behind").any():
        facts = facts.loc[table.index]
        leader = facts.loc[table["behind_pct"].idxmin()]
        unsure = np.hypot(facts["unsure_pct"], leader["unsure_pct"])
        table["behind_low_pct"] -= unsure
        table["behind_high_pct"] += unsure
        level = table["behind_low_pct"].le(0) | facts["answered_pct"].gt(leader["answered_pct"] + margin_pct)
        if level.any():
            table.loc[level | table["standing"].eq("ahead"), "standing"] = "tied"
    return table


def rank(
    tables: Mapping[str, pd.DataFrame],
    subjects: pd.DataFrame,
    limits: Limits,
    margin_pct: float,
    doubts: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """`subjects`, best first, each with its `standing`, what it lacks (`cause`), and `recommended`.

    The subjects that qualify are ranked among themselves. If none does, all that are fit are ranked, so that
    the first is the nearest. `tables` has the long tables, the scorecard and `item_losses`.
    """
    own, tasked = _deciding(tables), bool(subjects["prompt_name"].ne("").any())
    card, n_suites = check(own, doubts), own["verdicts"]["suite"].nunique()
    swayed = worst_first(own["comparisons"].query("verdict == 'swayed'"))
    swayed = swayed[swayed["prompt_name"].ne("") == tasked]
    swayed = swayed[swayed["factor"].isin(["swap", "group"]) | swayed["flipped_pct"].gt(margin_pct)]
    verdicts_of, checks_of, swayed_of = map(rows_by_subject, (own["verdicts"], card, swayed))
    rules_of, parts_of = (
        rows_by_subject(tables.get(name, pd.DataFrame())) for name in ("automation", "automation_parts")
    )
    found = []
    unfits: dict[tuple[Any, Any], Lack | None] = {
        key: next(_unfit(each, verdicts_of(*key), n_suites, limits), None)
        for each in subjects.itertuples()
        for key in [(each.model, each.prompt_name)]
    }
    for key, unfit in unfits.items():
        checks, rules = {row.check: row for row in checks_of(*key)}, rules_of(*key)
        others = [(each.fallback, key[1]) for each in rules if each.automated_pct < 100]
        barred = any(unfits.get(other) or swayed_of(*other) for other in others if other in unfits)
        cause, row = unfit or next(
            _lacks(checks, swayed_of(*key), rules, parts_of(*key), tasked), ("fallback" * barred, None)
        )
        found.append({"fit": not unfit, "cause": cause, **{name: getattr(row, name, "") for name in POINTER}})
    table = subjects.join(pd.DataFrame(found, subjects.index))
    fit, qualifies, unfinished = table.pop("fit"), table["cause"] == "", bool(table["pending"].any())
    pool = (qualifies if qualifies.any() else fit) & (not unfinished)

    facts = table[SUBJECT].assign(answered_pct=100.0, correction_pct=0.0, unsure_pct=0.0)
    if qualifies.any() and "automation" in tables:
        wide = _by_item(_unautomated(tables), table)
    else:
        if doubts is not None:
            known = doubts.assign(answered_pct=_answered(tables["cells"]))
            facts = table[SUBJECT].join(known, on=SUBJECT).fillna(facts)
        wide = _by_item(_fresh(tables), table).sub(facts["correction_pct"], axis=0)
    shared = wide[pool].dropna(axis=1)
    table = table.join(_standings(shared, facts, margin_pct)).assign(
        loss_pct=shared.mean(axis=1).combine_first(wide.mean(axis=1)).astype(float).round(7),
        n_items=wide.count(axis=1).mask(pool, shared.shape[1]),
        qualifies=qualifies & (not unfinished),
    )
    apart = table["cause"].eq("not_asked") | (unfinished & fit)
    otherwise = np.select([table["pending"] > 0, apart], ["pending", "not_compared"], "ruled_out")
    standing = table["standing"].fillna(pd.Series(otherwise, table.index)).astype("str")
    recommended = table["qualifies"] & standing.isin(_LEADING)
    scorecard = tables["scorecard"]
    flawed = scorecard[scorecard["result"].eq("fail") | scorecard["cause"].eq("perhaps_swayed")].set_index(
        SUBJECT
    )
    if "automation_parts" in tables:
        flawed = pd.concat([flawed, tables["automation_parts"].query("under_target").set_index(SUBJECT)])
    green = recommended & ~pd.MultiIndex.from_frame(table[SUBJECT]).isin(flawed.index)
    table = table.assign(standing=standing, recommended=recommended, green=green)
    # Among the recommended, the cheapest is named first, and then the one that answers most.
    price = table["cost_per_1000_usd"].fillna(table["cost_usd"]).fillna(np.inf).where(recommended, 0)
    order = np.lexsort(
        [
            table["loss_pct"],
            -facts["answered_pct"] * recommended,
            ~green,
            price,
            standing.map(STANDINGS.index),
            ~fit,
            ~pool,
        ]
    )
    return table.iloc[order].reset_index(drop=True)
