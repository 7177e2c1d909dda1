"""Drift: whether a subject answers the same questions otherwise than it did."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from swaybench.analysis.automation import confidence_of, decisions, promises
from swaybench.analysis.cells import PLACE, SUBJECT, SUITE
from swaybench.analysis.compare import COMPARISON, along_runs, measure
from swaybench.analysis.falls import falls
from swaybench.analysis.fields import answer_in
from swaybench.analysis.grid import LOST
from swaybench.analysis.judges import changed_judges
from swaybench.analysis.pairing import Side, keyed, links, paired, unshared, with_todays_answer
from swaybench.analysis.verdicts import EXACT_MARGIN_PCT
from swaybench.backends.gguf.kernels import differ
from swaybench.runs.control import models_with_kernels
from swaybench.runs.run import Run
from swaybench.stats.holm import holm
from swaybench.stats.power import smallest_effect_pct
from swaybench.suites.design import OWN_BANKS, part_of, settings_of
from swaybench.suites.suite import Tables, stacked

# Half of the 5% of runs that may raise a false alarm, so that a finite record also stays under that.
ALPHA = 0.025
_PART = ["model", "bank", "part"]


_KEYS = dict.fromkeys(COMPARISON, "str")
_TABLES = {
    "drift": {
        **_KEYS,
        **dict.fromkeys(["since", "protocol", "figure", "condition", "axis", "label", "method"], "str"),
        **dict.fromkeys(["away", "toward", "served_model_before", "served_model_after"], "str"),
        **dict.fromkeys(["n_items", "n_changed"], "int64"),
        **dict.fromkeys(["n_toward", "item_gap_pct", "effect_pct", "before_pct", "after_pct"], "float64"),
        **dict.fromkeys(["shift", "detectable_pct", "p_value", "p_value_adjusted"], "float64"),
        **dict.fromkeys(["alarm", "edited", "own"], "bool"),
    },
    "drift_items": {
        **_KEYS,
        **dict.fromkeys(
            ["condition", "item", "statement", "expected", "answer_before", "answer_after"], "str"
        ),
        **dict.fromkeys(["replies_before", "replies_after"], "str"),
        **{"gap_pct": "float64", "changed": "bool", "alarm": "bool"},
    },
    "drift_left_out": dict.fromkeys([*SUITE, "against", "cause"], "str")
    | {"n_items": "int64", "own": "bool"},
}


def _parts(run: Run) -> pd.DataFrame:
    """What each model was measured on, and how. A task has its own way of answering and its own settings."""
    progress = run.progress.query("bank != 'judge'")
    rows = progress.assign(part=part_of(progress))[_PART].drop_duplicates().merge(models_with_kernels(run))
    for name in ("answering", "sampling_sha256"):
        rows[name] = rows[name].mask(rows["bank"] == "task", rows.get(f"task_{name}"))
    return rows.set_index(_PART).sort_index()


def _obstacle(was: pd.Series, now: pd.Series) -> str:
    """Why two measurements say nothing of a change in the model, or ""."""
    if differ(was.get("kernels"), now.get("kernels")):
        return "kernels"
    return next((name for name in ("answering", "series") if was[name] != now[name]), "")


def _last_changes(runs: Sequence[Run]) -> dict[str, int]:
    """By model, the place of its last alarm, or of a later run that went back to replies from before it."""
    places, found = {run.run_id: at for at, run in enumerate(runs)}, dict[str, int]()
    for at, run in enumerate(runs):
        if run.has("drift"):
            found |= dict.fromkeys(run.table("drift", ["model"], alarm=True)["model"], at)
        if found and run.manifest.get("replies_copied"):
            copies = run.table("trials", ["model", "copied_from"]).dropna().drop_duplicates().to_numpy()
            found |= {model: at for model, origin in copies if places.get(origin, at) < found.get(model, 0)}
    return found


def _baselines(run: Run, earlier: Sequence[Run]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For each model and part, the runs to compare it `against`; and the parts that have none, with why.

    Those are its last measurement, and its first since its last alarm, which catches a slow creep.
    """
    named = settings_of(run, "drift").get("baseline")
    start = next((at for at, other in enumerate(earlier) if other.run_id == named), 0)
    alarms = _last_changes(earlier)
    parts, found, missed = [dict(_parts(other).iterrows()) for other in earlier], [], []
    for key, now in _parts(run).iterrows():
        obstacles = {at: _obstacle(each[key], now) for at, each in enumerate(parts) if key in each}
        if not (fit := [at for at, obstacle in obstacles.items() if not obstacle]):
            missed.append((*key, next(reversed(obstacles.values()), "new")))
            continue
        first = next((at for at in fit if at >= max(start, alarms.get(key[0], 0))), fit[-1])
        for at, since in {first: "first", fit[-1]: "last"}.items():
            was = parts[at][key]
            edited = str(was["sampling_sha256"]) != str(now["sampling_sha256"])
            found.append((*key, earlier[at].run_id, since, edited, was["served_model"], now["served_model"]))
    columns = [*_PART, "against", "since", "edited", "served_model_before", "served_model_after"]
    return pd.DataFrame(found, columns=columns), pd.DataFrame(missed, columns=[*_PART, "cause"], dtype="str")


def _items(moves: pd.DataFrame, cells: pd.DataFrame, run: Run) -> pd.DataFrame:
    """The questions whose answers moved, each with its replies in both runs, as `yes ×2, no ×1`."""
    key = [*PLACE, "version", "item"]
    moved = moves.set_index(key)
    rows = cells[cells["n"] > 0].merge(moved.index.to_frame(index=False)).fillna({"value": LOST})
    counts = (
        rows.groupby([*key, "now", "value"], as_index=False)["n"]
        .sum()
        .sort_values("n", ascending=False, kind="stable")
    )
    texts = (
        (counts["value"] + " ×" + counts["n"].astype("str") + ", ")
        .groupby([counts[name] for name in (*key, "now")])
        .sum()
    )
    replies = texts.astype("str").str[:-2].unstack("now").reindex(columns=[False, True])
    table = rows.drop_duplicates(key)[[*key, "condition", "expected", "prompt_id"]].join(moved, on=key)
    table = table.join(replies.set_axis(["replies_before", "replies_after"], axis=1), on=key)
    table = table.merge(run.table("prompts", ["prompt_id", "statement"]), "left")
    return table.rename(columns={"before": "answer_before", "after": "answer_after", "flipped": "changed"})


def _promises(old: Side, new: Side, found: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """The earlier run's thresholds on this one's replies, for the subjects that have new ones."""
    asked = found.loc[found["exhaustive"], [*SUITE, "language"]].drop_duplicates()
    alike = len(asked) and old.run.has("automation") and confidence_of(old.run) == confidence_of(new.run)
    if alike and (rows := list(promises(old.run.automation, decisions(new.run, new.design)))):
        yield pd.DataFrame(rows).merge(asked)


def _against(old: Side, new: Side, wanted: pd.DataFrame) -> Tables:
    """One earlier run's comparisons. `wanted` has the models and parts for which it is a baseline."""
    designs = keyed(old, new), keyed(new, old)
    suites = wanted.merge(new.design[["bank", "part", "prompt_name", "suite"]].drop_duplicates())
    partners = suites[[*_PART, "prompt_name"]].drop_duplicates()
    if new.run.has("guard_copies"):  # a site has only counts of these, which do not show that they are copies
        lent = pd.MultiIndex.from_frame(new.run.table("guard_copies", _PART))
        partners = partners[~pd.MultiIndex.from_frame(partners[_PART]).isin(lent)]
    linked = links(
        *designs, partners.assign(model_before=partners["model"], prompt_name_before=partners["prompt_name"])
    )
    models = list(wanted["model"].unique())
    now = new.trials(model=models)
    found = paired(
        old,
        new,
        linked,
        with_todays_answer(old.trials(model=models), old, new, linked),
        now[now["asked_in"] == new.run_id],
    )
    answers, moves = measure(found, along_runs)
    answers = answers.rename(columns={"n_flipped": "n_changed", "changed_pct": "item_gap_pct"}).assign(
        figure="answers",
        axis=answers["condition"].where(answers["factor"] == "axis", ""),
        before_pct=answers["unchanged_accuracy_pct"],
        after_pct=answers["accuracy_pct"],
        label="",
    )
    answer = answer_in(new.design)
    fallen = pd.concat([falls(found, bool(answer and answer.whole.priced)), *_promises(old, new, found)])
    fallen = fallen.rename(columns={"n_cases": "n_items", "n_broken": "n_changed"})
    fallen = fallen.assign(
        version=fallen["figure"], condition="", axis="", item_gap_pct=fallen["change_pct"].abs()
    )
    rewritten = linked[linked["sent"].ne(linked["sent_before"]).fillna(False)].set_index(_PART).index
    suites["edited"] |= pd.MultiIndex.from_frame(suites[_PART]).isin(rewritten)
    suites["edited"] |= suites["bank"].eq("task") & bool(
        answer and any(changed_judges(old.run, new.run, answer))
    )
    replies = found.query("now").groupby([*PLACE, "version"])["n"].sum().rename("n_replies")
    rows = pd.concat([answers, fallen]).drop(columns="against").join(replies, on=[*PLACE, "version"])

    gone = unshared(*designs).query("what == 'case'").groupby(["suite", "why"], as_index=False).size()
    copied = now.merge(linked[[*_PART, "prompt_id"]]) if len(linked) else now.assign(bank="", part="")
    copied = copied[copied["asked_in"] != new.run_id].groupby(_PART).size()
    silent = ~pd.MultiIndex.from_frame(suites[SUITE]).isin(pd.MultiIndex.from_frame(rows[SUITE]))
    left_out = [
        suites.merge(copied.reset_index(name="n_items")).assign(cause="copied"),
        suites.merge(gone).rename(columns={"why": "cause", "size": "n_items"}),
        suites[silent].assign(cause="nothing_shared"),
    ]
    made = {"drift": rows.merge(suites), "drift_left_out": pd.concat(left_out).query("since == 'last'")}
    moved = moves[moves["flipped"] | moves["gap_pct"].gt(0)].assign(against=old.run_id)
    return made | ({"drift_items": _items(moved, found, new.run)} if len(moved) else {})


def _alarms(rows: pd.DataFrame) -> pd.DataFrame:
    """Each model has an equal share of the chance of a false alarm, so one's change hides no other's."""
    n_models = rows["model"].nunique()
    adjusted = (rows.groupby("model")["raw_p_value"].transform(holm) * n_models).clip(upper=1)
    exact = rows["method"] == "exact"
    alarm = (adjusted <= ALPHA) | (exact & (rows["effect_pct"] >= EXACT_MARGIN_PCT))
    sizes = list(
        zip(rows["n_items"], (rows["n_replies"] // rows["n_items"]).fillna(0).astype(int), strict=True)
    )
    smallest = {size: smallest_effect_pct(*size, alpha=ALPHA / len(rows)) for size in set(sizes) if size[1]}
    detectable = pd.Series([smallest.get(size, np.nan) for size in sizes], rows.index).mask(
        exact, EXACT_MARGIN_PCT
    )
    table = rows.assign(
        protocol=rows["part"],
        p_value=rows["raw_p_value"],
        p_value_adjusted=adjusted,
        alarm=alarm,
        detectable_pct=detectable.replace(np.inf, np.nan),
    )
    keys = [
        -table["n_changed"],
        table["figure"].ne("answers") | table["axis"].ne(""),
        table["role"] != "baseline",
    ]
    return table.iloc[np.lexsort([*keys, ~table["bank"].isin(OWN_BANKS), table["since"] != "last", ~alarm])]


def _found(run: Run, new: Side, earlier: Sequence[Run]) -> Iterator[Tables]:
    wanted, missed = _baselines(run, earlier)
    for other in earlier:
        if len(own := wanted[wanted["against"] == other.run_id]):
            yield _against(Side(other), new, own)
    suites = new.design[["bank", "part", "prompt_name", "suite"]].drop_duplicates()
    yield {"drift_left_out": missed.merge(suites)}


def drift(run: Run, design: pd.DataFrame | None = None) -> Tables:
    """`drift`, a row for each comparison; `drift_items`; and `drift_left_out`, all that has none."""
    earlier = [other for other in run.series()[:-1] if other.finished]
    tables = stacked(_found(run, Side(run, design), earlier)) if earlier else {}
    if len(tables.get("drift", ())):
        tables["drift"] = _alarms(tables["drift"])
    if "drift_items" in tables:
        rows = tables["drift"]
        alarmed = pd.MultiIndex.from_frame(rows.loc[rows["alarm"], [*SUITE, "against"]])
        items = tables["drift_items"]
        items = items.assign(alarm=pd.MultiIndex.from_frame(items[[*SUITE, "against"]]).isin(alarmed))
        items = items[items["changed"] | items["alarm"]]
        tables["drift_items"] = items.sort_values(
            ["alarm", "changed", "gap_pct"], ascending=False, kind="stable"
        )
    made = {}
    for name, types in _TABLES.items():
        rows = tables.get(name, pd.DataFrame()).reindex(columns=list(types)).reset_index(drop=True)
        rows = rows.assign(own=rows["bank"].isin(OWN_BANKS)).fillna({"n_items": 0})
        made[name] = rows[list(types)].astype(types)
    return made


def drift_summary(run: Run, tables: Tables) -> dict[str, Any]:
    """The `drift` entry of `summary.json`. Unless `compared`, a false `alarm` says nothing."""
    rows, left_out = tables["drift"], tables["drift_left_out"]
    earlier = {other.run_id: other for other in run.series()[:-1] if other.finished}
    named = settings_of(run, "drift").get("baseline")
    own, done = set(run.banks) & set(OWN_BANKS), set(rows.loc[rows["own"], "bank"])
    missed = set(left_out.loc[left_out["own"] & left_out["cause"].ne("new"), "bank"]) - done
    shown = [
        *SUBJECT,
        "suite",
        "field",
        "protocol",
        "version",
        "language",
        "axis",
        "label",
        "against",
        "n_items",
        "n_changed",
    ]
    alarms = rows.loc[rows["alarm"], [*shown, "item_gap_pct", "p_value_adjusted", "edited"]]
    baseline = named if named in earlier else next(reversed(earlier), None)
    asked_before = earlier[baseline].progress.query("bank != 'judge'")["model"] if baseline else ()
    return {
        "baseline": baseline,
        "partial": bool(run.progress["pending"].any()),
        "compared": (bool(done) and not missed if own else len(rows) > 0) if earlier else None,
        "comparisons": len(rows),
        "alarm": len(alarms) > 0,
        "alarms": alarms.astype(object).where(alarms.notna(), None).to_dict("records"),
        "models_not_compared": sorted({*left_out["model"], *asked_before} - set(rows["model"])),
        "left_out": len(left_out),
    }
