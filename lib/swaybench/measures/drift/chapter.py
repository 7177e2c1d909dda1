"""Drift: what changed since the baseline run, what could not be compared, and the control's fingerprint."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from swaybench.backends.gguf.fingerprint import TOLERANCE, largest_difference
from swaybench.measures.drift import over_time as history
from swaybench.measures.drift.tables import ALPHA
from swaybench.measures.drift.words import new_name, places, sentence
from swaybench.report.blocks import Block, Chapter, Folded, Heading, Notice, Paragraph, Table
from swaybench.report.labels import model_labels
from swaybench.report.words import counted, listed, out_of
from swaybench.runs.control import baseline_fingerprint, instrument_suspect
from swaybench.runs.run import Run

_ITEMS_NAMED = 200
_COLUMNS = {
    "model": "Model",
    "where": "Where",
    "n_items": "Questions",
    "n_changed": "Answered differently",
    "gap_pct": "Net shift",
    "item_gap_pct": "Shift by item",
    "lost_before_pct": "Lost before, %",
    "lost_after_pct": "Lost now, %",
    "p_value_adjusted": "Adjusted p",
}
_ITEM_COLUMNS = {"where": "Where", "item": "Id", "statement": "Question"}
_ITEM_COLUMNS |= {"replies_before": "Before", "replies_after": "Now"}
_METHOD = (
    "Each comparison is one model's answers to the same prompts, under the same settings, in the two runs; "
    "a lost reply counts as one more answer. An alarm needs a p-value of {alpha} or less after Holm's "
    "correction over all of them. Shifts are in points of share: the net shift is between the overall shares "
    "of each answer, and the shift by item is the mean over items, which includes sampling noise. No alarm "
    "means that no change was detected: a small one can be missed."
)
_BUILD = ("library", "cpu", "cpu_features", "threads", "gpu_layers", "batch_size")


def _lead(drift: pd.DataFrame, summary: dict[str, Any]) -> str:
    since, changed = f"since run {summary['baseline']}", drift.loc[drift["alarm"], "model"].nunique()
    models = drift["model"].nunique()
    if changed:
        return f"Drift alarm: the answers of {out_of(changed, models, 'model')} have changed {since}."
    if drift.empty:
        return f"Drift {since} is not tested: nothing could be compared."
    if not summary["compared"]:
        which = "not all of your own sets of" if drift["own"].any() else "none of your own"
        return f"Drift {since} is not ruled out: {which} questions could be compared."
    return f"No drift was detected {since}, in the answers of {counted(models, 'model')}."


def _not_compared(left_out: pd.DataFrame, summary: dict[str, Any]) -> Iterator[str]:
    whole = left_out[left_out["protocol"].isna()]
    reasons = dict.fromkeys(summary["models_not_compared"], "no replies to the same questions")
    for model, bank, reason in whole[["model", "bank", "reason"]].to_numpy():
        reasons[model] = reason + (", on the task" if bank == "task" else "")
    if reasons:
        yield f"Not compared: {listed(f'{model} ({reason})' for model, reason in reasons.items())}."
    items = left_out.dropna(subset="item").drop_duplicates(["bank", "protocol", "item", "reason"])
    if len(items):
        causes = ", ".join(f"{n:,} {reason}" for reason, n in items.groupby("reason").size().items())
        gate = " To test an edited prompt, use `swaybench gate`."
        edited = (items["bank"].eq("task") & items["reason"].eq("edited")).any()
        yield f"Questions left out, in some or all of their forms: {causes}.{gate * bool(edited)}"


def findings(run: Run, summary: dict[str, Any]) -> list[str]:
    """`summary` is what `series.drift_summary` gives."""
    if summary["baseline"] is None:
        return ["There is no earlier finished run yet, so drift is not tested."]
    drift, suspects = run.drift, set(run.models.query("instrument_suspect")["model"])
    sentences = ["Partial result, as this run is unfinished. " * summary["partial"] + _lead(drift, summary)]
    alarmed = drift[drift["alarm"]].sort_values("item_gap_pct", ascending=False)["model"].unique()
    for model in dict.fromkeys([*alarmed, *drift["model"]]):
        rows = drift[drift["model"] == model]
        name = model_labels(rows).iloc[0]
        if model in alarmed:
            doubt = " The control's fingerprint moved too, so the cause may be the instrument."
            sentences.append(sentence(rows, name) + doubt * (model in suspects))
        elif served := new_name(rows):
            sentences.append(f"No change was detected in the answers of {name}.{served}")
    return [*sentences, *_not_compared(run.drift_left_out, summary)]


def _left_out(left_out: pd.DataFrame) -> list[Block]:
    models, items = left_out[left_out["item"].isna()], left_out.dropna(subset="item")
    named = items.assign(where=places(items)).groupby(["where", "reason"], as_index=False)["item"]
    tables = [
        Table(models, {"model": "Model", "bank": "Bank", "protocol": "Protocol", "reason": "Why"}),
        Table(named.agg(listed, most=_ITEMS_NAMED), {"where": "Where", "reason": "Why", "item": "Questions"}),
    ]
    filled = [table for table in tables if len(table.frame)]
    return [Folded("What could not be compared, and why", filled)] if filled else []


def fingerprint_state(run: Run) -> list[Block]:
    """Nothing, if the run asked no local model."""
    taken, baseline = run.manifest.get("fingerprints"), baseline_fingerprint(run)
    if not taken or not baseline:
        return []
    (run_id, first), lead = baseline, f"The fingerprint of the control, {taken[0]['model']},"
    if run.manifest.get("fingerprints_accepted") == taken:
        return [Paragraph(f"{lead} was accepted in this run as the new baseline.")]
    if taken == [first] and run_id == run.run_id:
        return [Paragraph(f"{lead} is the study's first, and the baseline for later runs.")]
    moved = max(largest_difference(first, each) for each in taken)
    changed = [
        key.replace("_", " ") for key in _BUILD if any(each.get(key) != first.get(key) for each in taken)
    ]
    changed += ["the model file"] * any(each["sha256"] != first["sha256"] for each in taken)
    figures = f"its largest difference from run {run_id}'s is {moved:.4f}, with {TOLERANCE} allowed."
    figures += f" Changed since then: {', '.join(changed)}." if changed else ""
    if instrument_suspect(run):
        return [Notice(f"{lead} has moved, so local measurements are suspect: {figures}")]
    return [Paragraph(f"{lead} holds: {figures}")]


def _seeds(run: Run, drift: pd.DataFrame) -> list[Block]:
    local = run.models[run.models["backend"].isin(["gguf", "simulated"])]
    note = (
        "Local and simulated models repeat their draws while the study's seed is the same. Unchanged, they "
        "give the same answers again, so for them the test is conservative, and a repeated figure is not "
        "new evidence."
    )
    return [Paragraph(note)] if drift["model"].isin(local["model"]).any() else []


def _before_and_after(items: pd.DataFrame) -> Iterator[Block]:
    items = items.assign(where=places(items))
    for name, rows in items.groupby(model_labels(items), sort=False):
        columns = _ITEM_COLUMNS | ({"expected": "Right answer"} if rows["expected"].ne("").any() else {})
        yield Folded(f"{name}: the questions that moved most, before and now", [Table(rows, columns)])


def comparison_blocks(run: Run) -> list[Block]:
    """The alarms with their questions, the method, every comparison and what was left out."""
    drift = run.drift.sort_values(["p_value", "item_gap_pct"], ascending=[True, False])
    drift = drift.assign(where=places(drift))
    blocks: list[Block] = []
    if drift["alarm"].any():
        blocks += [Heading("Alarms"), Table(drift[drift["alarm"]], _COLUMNS)]
        blocks += _before_and_after(run.table("drift_items", alarm=True))
    if len(drift):
        method = [Paragraph(_METHOD.format(alpha=ALPHA)), *_seeds(run, drift)]
        blocks.append(
            Folded("Every comparison, strongest first", [*method, Table(drift, _COLUMNS, max_rows=100)])
        )
    return blocks + _left_out(run.drift_left_out)


def chapter(run: Run) -> Chapter | None:
    """A first run has none, unless there is the control's fingerprint to warn of."""
    if not run.has("drift_items"):
        return None
    summary, fingerprint = run.manifest["drift"], fingerprint_state(run)
    if summary["baseline"] is None:
        warns = any(isinstance(block, Notice) for block in fingerprint)
        return Chapter("drift", "The control's fingerprint", [], fingerprint) if warns else None
    blocks = [*comparison_blocks(run), *fingerprint]
    if past := history.chapter(run, most_pictures=2):
        blocks += [Heading(past.title), *map(Paragraph, past.findings), *past.blocks]
    return Chapter("drift", "Drift and history", findings(run, summary), blocks)
