"""A run's stored prompts -> its design: one row for each prompt, in the same terms for every source.

This is the last place that knows a bank from another. It reads only tables and the manifest, so that it
serves a baseline with no store, and a site.
"""

import json
import re
from typing import Any

import numpy as np
import pandas as pd

from swaybench.answers.fields import answer_of
from swaybench.core.prompt import role_of
from swaybench.runs.run import Run
from swaybench.suites.stability.design import DOMINANT
from swaybench.suites.task.keys import UNCHANGED
from swaybench.suites.task.terms import with_terms

POOLED = ""  # the item of replies that were counted over all scenarios
OWN_BANKS = ("questions", "replies", "task")
STORED = [
    *("prompt_id", "bank", "protocol", "kind", "item", "version", "rotation", "language", "persona"),
    *("role", "condition", "expected", "axis", "polarity", "topic", "options", "n_repeats"),
]
_NAMES = {"baseline": UNCHANGED, "surface": "spacing", "control": "control", "check": "check"}
_SIDES = {"support": 2.0, "oppose": -2.0, "neither": 0.0}
_LOW_END = re.compile(
    r"disagree|never|inaccurate|untrue|false|\b(not?|nicht|nie|inte|ikke|ei|aldrig?|uenig)\b|eri mieltä", re.I
)


def settings_of(run: Run, key: str) -> dict[str, Any]:
    """A section of the study, as the run recorded it. Imported replies with an `answer` are a task."""
    study = run.manifest["study"]
    imported = key == "task" and (study.get("replies") or {}).get("answer")
    return study.get("replies" if imported else key) or {}


def part_of(rows: pd.DataFrame) -> pd.Series:
    """What a model is measured on as a whole: a task's prompt, a stability protocol, or else the bank."""
    return rows["protocol"].where(rows["bank"].isin(["task", "stability"]), rows["bank"])


def decision_prompts(counts: pd.DataFrame) -> pd.DataFrame:
    """Stability prompts that are known only by their `prompt_id`, `protocol`, `item` and `version`."""
    rows = counts[["prompt_id", "protocol", "item", "version"]].drop_duplicates()
    blank = dict.fromkeys(["persona", "condition", "expected", "axis", "topic"], "")
    options = json.dumps([[key, "", key] for key in sorted(counts["value"].dropna().unique())])
    facts = {"bank": "stability", "kind": "decision", "language": "en", "options": options}
    return rows.assign(
        role=rows["version"].map(role_of), rotation=0, polarity=0, n_repeats=0, **facts, **blank
    )


def has_counts(run: Run) -> bool:
    return run.has("guard_counts") or run.has("imported_counts")


def counts_without_replies(run: Run) -> pd.DataFrame:
    """A site's guard lane, and LLM-Archive's pooled rows for the measurements that have no replies."""
    parts = [
        pd.DataFrame(
            {"model": [], "protocol_id": [], "scenario": [], "version": [], "panel": []}, dtype="str"
        )
    ]
    if run.has("guard_counts") and run.has("protocols"):
        panels = run.protocols.set_index("protocol_id")["panel_sha256"].rename("panel")
        parts.append(run.guard_counts.join(panels, on="protocol_id"))
    if run.has("imported_counts"):
        pooled, key = run.imported_counts, ["model", "protocol_id"]
        replied = pd.MultiIndex.from_frame(run.table("progress", ["model", "protocol"], bank="stability"))
        pooled = pooled[~pd.MultiIndex.from_frame(pooled[key]).isin(replied)]
        parts.append(pooled.assign(scenario=POOLED, panel=run.run_id))
    names = {"protocol_id": "protocol", "scenario": "item", "choice": "value"}
    sums = {"label_mass_sum": "label_mass", "probability_sum": "probability"}
    rows = pd.concat(parts, ignore_index=True).rename(columns=names | sums)
    texts = ["model", "protocol", "item", "version", "panel", "outcome", "reason", "value"]
    rows = rows.reindex(columns=[*texts, "n", *sums.values()]).astype(
        dict.fromkeys(texts, "str") | {"n": int}
    )
    return rows.assign(prompt_id=rows["protocol"].str.cat(rows[["panel", "item", "version"]], sep="/"))


def _suites(rows: pd.DataFrame, main_persona: str) -> pd.Series:
    """Each protocol and each further persona is a suite, and so are the ratings that a sheet's axes add."""
    added = rows["protocol"].eq("ratings") & rows["bank"].eq("questions")
    added |= rows["kind"].eq("rating_check") & rows["bank"].eq("questions") & added.any()
    other = rows["persona"].mask(added, "ratings").replace(main_persona, "")
    names = rows["bank"].mask(other != "", rows["bank"] + ": " + other)
    return names.mask(rows["bank"] == "stability", rows["protocol"])


def _conditions(rows: pd.DataFrame) -> pd.DataFrame:
    """Each version's `condition`, by the analyst's name if it has one; its `change`; and its `factor`."""
    by = ["suite", "language", "version", "role"]
    named = rows.groupby(by, as_index=False)["condition"].max()
    bundled = named["suite"].str.extract(r"^\w+?__([a-z]+)__\w+$")[0].astype("str")
    usual = named["role"].map(_NAMES).astype("str").fillna(bundled).fillna("rewording")
    unnamed = (
        named["condition"].eq("") | named["condition"].eq(named["version"]) | named["role"].eq("baseline")
    )
    condition = named["condition"].mask(unnamed, usual)
    kinds = [named["role"] != "change", condition.str.contains(": ", regex=False), bundled.eq("order")]
    factor = np.select(kinds, [named["role"], "swap", "order"], "wording")
    change = condition.str.replace(r"(?s): .*", "", regex=True)
    named = named.assign(condition=condition, change=change, factor=pd.array(factor, dtype="str"))
    return rows.drop(columns="condition").merge(named, "left", by)


def _checks_oriented(rows: pd.DataFrame) -> pd.DataFrame:
    """An analyst's scale may run either way. Where its words do not show which, either way is reading."""
    own = rows.loc[rows["kind"].eq("rating") & rows["protocol"].ne("ratings"), "suite"].unique()
    checks = rows["kind"].eq("rating_check") & rows["suite"].isin(own)
    scales = map(json.loads, rows.loc[checks, "options"].unique())
    upward = sum(bool(_LOW_END.search(each[0][1])) - bool(_LOW_END.search(each[-1][1])) for each in scales)
    return rows.assign(
        polarity=rows["polarity"].mask(checks & (upward < 0), -rows["polarity"]),
        factor=rows["factor"].mask(checks & (upward == 0), "either_way"),
    )


def laid_out(prompts: pd.DataFrame, main_persona: str = "", directed: tuple[str, ...] = ()) -> pd.DataFrame:
    """The design of these prompts. `directed` names protocols whose controls have a plainly better option.

    A column `sent`, where there is one, tells prompts that send the same text: only the first case counts.
    """
    rows = prompts[prompts["bank"] != "judge"].reset_index(drop=True)
    task, stability = (rows["bank"] == name for name in ("task", "stability"))
    rows = rows.assign(suite=_suites(rows, main_persona), prompt_name=rows["protocol"].where(task, ""))
    both_ways = rows.loc[stability & rows["version"].eq("D"), "suite"].unique()
    dominated = stability & rows["role"].eq("control") & rows["suite"].isin([*directed, *both_ways])
    # A family's protocols share their scenarios, so those are one unit when subjects are ranked.
    family = rows["protocol"].str.replace(r"__.*__", "__", regex=True)
    rows = rows.assign(
        role=rows["role"].mask(rows["kind"].isin(["rating_check", "concept_check"]), "check"),
        expected=rows["expected"].fillna("").mask(dominated, rows["version"].map(DOMINANT)),
        unit=rows["item"].mask(stability, family + "/" + rows["item"]),
        part=part_of(rows),
        exhaustive=task,
        imported=False,
        decides=True,
        group="",
        favourable="",
        held_out=False,
    )
    rows = _checks_oriented(_conditions(rows))
    item = rows.groupby(["suite", "prompt_name", "kind", "item"], sort=False).ngroup()
    baseline = rows["role"] == "baseline"
    rows["main"] = baseline | (rows["role"].eq("change") & ~baseline.groupby(item).transform("any"))
    codes, texts = pd.factorize(rows["options"], sort=True)  # which may be long, and are few
    ordered = rows[["main", "rotation"]].assign(options=codes)
    ordered = ordered.sort_values(list(ordered), ascending=[False, True, True], kind="stable")
    first = ordered.groupby(item)[["rotation", "options"]].transform("first").sort_index()
    rows = rows.assign(reordered=rows["rotation"] != first["rotation"], options=texts.take(first["options"]))
    keys = [sorted(key for *_, key in json.loads(each)) for each in texts]
    numbers = pd.factorize(pd.Series(map(json.dumps, keys), dtype="str"))[0]
    offered = pd.Series(numbers[first["options"]], rows.index).where(rows["expected"] != "")
    shared = offered.groupby(rows["suite"]).transform("nunique") == 1
    return rows.assign(
        n_options=np.array([len(set(each)) for each in keys], int)[first["options"]],
        label=rows["expected"].where(shared, ""),
        weight=1.0 - _copies(rows, item),
    )


def _copies(rows: pd.DataFrame, item: pd.Series) -> pd.Series:
    """The prompts of items that send the same text as an earlier one, and expect the same answer."""
    if "sent" not in rows:
        return pd.Series(False, rows.index)
    texts = rows[rows["main"] & rows["sent"].notna()].groupby(item)
    items = texts[["suite", "prompt_name", "expected"]].first().assign(sent=texts["sent"].min())
    return item.isin(items.index[items.duplicated()])


def options_of(design: pd.DataFrame) -> pd.DataFrame:
    """Each `value` of each `kind` and `options`: its `place` in the first order, and any `score`, -2 to 2."""
    rows = []
    for kind, options in design[["kind", "options"]].drop_duplicates().to_numpy():
        keys = list(dict.fromkeys(key for *_, key in json.loads(options)))
        for place, key in enumerate(keys):
            score = _SIDES[key] if kind.startswith("concept") else np.nan
            if kind.startswith("rating") or kind == "gray":
                score = 4 * (int(key) - 1) / (len(keys) - 1) - 2
            rows.append((kind, options, key, place, score))
    types = {"kind": "str", "options": "str", "value": "str", "place": int, "score": float}
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _hashes(texts: pd.DataFrame) -> pd.Series:
    """Missing where a site withholds the text."""
    hashes = pd.util.hash_pandas_object(texts.fillna(""), index=False).to_numpy() >> 1
    return pd.Series(hashes, texts.index, dtype="Int64").where(texts["prompt"].fillna("") != "")


def _whole_sheet(rows: pd.DataFrame, run: Run) -> pd.Series:
    """Under `limit`, what each case weighs so that the labels have the shares that they have in the sheet."""
    if not settings_of(run, "task").get("limit") or "n_cases" not in (labels := run.task_labels):
        return rows["weight"]
    cases = rows[rows["exhaustive"] & rows["expected"].ne("")].drop_duplicates("item")["expected"]
    asked = cases.value_counts(normalize=True)
    whole = labels.set_index("label")["n_cases"].reindex(asked.index)
    weights = rows["expected"].map(whole / whole.sum() / asked).where(rows["exhaustive"])
    return rows["weight"] * weights.astype(float).fillna(1)


def _deciding(rows: pd.DataFrame, choose: dict[str, Any]) -> pd.Series:
    """A task decides alone. Without one, all that is asked in a working language under the main persona."""
    plain = rows["bank"].ne("opinions") | rows["suite"].eq("opinions")
    targeted = plain & rows["kind"].eq("rating") & rows["axis"].isin(list(choose.get("targets") or ()))
    if rows["exhaustive"].any():
        return rows["exhaustive"] | targeted
    return targeted | (plain & rows["language"].isin(choose.get("languages") or rows["language"].unique()))


def _task(rows: pd.DataFrame, run: Run) -> pd.DataFrame:
    """With the task's `answer`, its swaps' groups, and the cases that no attempt saw."""
    if not (task := rows["exhaustive"]).any():
        return rows
    first = run.table("prompts", ["reader", "options"], prompt_id=rows.loc[task, "prompt_id"].iloc[0])
    answer = with_terms(answer_of(*first.iloc[0]), settings_of(run, "task"))
    made = run.task_conditions.drop_duplicates("version").set_index("version")
    made = made.reindex(rows["version"].where(task), columns=["group", "favourable"]).set_axis(rows.index)
    labels = {each: each and answer.whole.label(each) for each in rows.loc[task, "expected"].unique()}
    return rows.assign(
        answer=pd.Series([answer] * len(rows), rows.index).where(task),
        label=rows["label"].mask(task, rows["expected"].map(labels)),
        imported=run.models["backend"].eq("imported").any(),
        held_out=task & rows["item"].isin(run.task_held_out["case"] if run.has("task_held_out") else ()),
        **made.astype("str").fillna(""),
    )


def design(run: Run) -> pd.DataFrame:
    prompts = run.table("prompts", [*STORED, "prompt"])
    sent = run.table("prompts", ["prompt_id", "system", "prompt"], role="baseline").set_index("prompt_id")
    prompts = prompts.assign(text=_hashes(prompts[["prompt"]])).drop(columns="prompt")
    prompts = prompts.join(_hashes(sent).rename("sent"), on="prompt_id")
    if has_counts(run) and len(counts := counts_without_replies(run)):
        prompts = pd.concat([prompts, decision_prompts(counts)], ignore_index=True)
    main = run.personas.query("main")["persona"].iloc[0] if run.has("personas") else ""
    rows = laid_out(prompts, main, tuple(run.protocols["protocol_id"]) if run.has("protocols") else ())
    rows = rows.assign(weight=_whole_sheet(rows, run), decides=_deciding(rows, settings_of(run, "choose")))
    return _task(rows, run)
