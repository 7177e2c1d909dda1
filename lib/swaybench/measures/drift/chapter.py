"""Drift: what changed since the baseline run, what could not be compared, and the control's fingerprint."""

from typing import Any

import pandas as pd

from swaybench.backends.gguf.fingerprint import TOLERANCE, largest_difference
from swaybench.measures.drift import over_time as history
from swaybench.measures.drift.over_time import counted
from swaybench.measures.drift.tables import ALPHA
from swaybench.report.blocks import Block, Chapter, Folded, Heading, Notice, Paragraph, Table
from swaybench.report.labels import model_labels
from swaybench.runs.control import baseline_fingerprint, instrument_suspect
from swaybench.runs.run import Run

_NAMED = 3  # places or models in one sentence
_ITEMS_NAMED = 200
_COLUMNS = {
    "model": "Model",
    "where": "Where",
    "n_items": "Items",
    "gap_pct": "Net shift",
    "item_gap_pct": "Shift by item",
    "lost_before_pct": "Lost before, %",
    "lost_after_pct": "Lost now, %",
    "p_value_adjusted": "Adjusted p",
}
_METHOD = (
    "Each comparison is one model's answers to the same prompts, under the same settings, in the two runs; "
    "a lost reply counts as one more answer. An alarm needs a p-value of {alpha} or less after Holm's "
    "correction over all of them. Shifts are in points of share: the net shift is between the overall shares "
    "of each answer, and the shift by item is the mean over items, which includes sampling noise. No alarm "
    "means that no change was detected: a small one can be missed."
)
_BUILD = ("library", "cpu", "cpu_features", "threads", "gpu_layers", "batch_size")


def _listed(names: list[str], most: int = _NAMED, joint: str = ", ") -> str:
    return joint.join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def _details(rows: pd.DataFrame) -> list[list[str]]:
    """What tells each row from the others of its protocol."""
    several = rows["bank"].isin(rows.loc[rows["language"] != "en", "bank"])
    return [
        [
            *([f"version {each.version}"] if each.bank == "stability" or each.version != "A" else []),
            *([each.language] if multilingual else []),
            *([f"persona {each.persona}"] if each.persona else []),
        ]
        for each, multilingual in zip(rows.itertuples(), several, strict=True)
    ]


def _protocol(bank: str, protocol: str) -> str:
    return protocol if bank in ("stability", protocol) else f"{bank}: {protocol}"


def _placed(drift: pd.DataFrame) -> pd.DataFrame:
    """The comparisons with `where` in words, the strongest first."""
    places = [
        ", ".join(
            [_protocol(each.bank, each.protocol), *([f"axis {each.axis}"] if each.axis else []), *details]
        )
        for each, details in zip(drift.itertuples(), _details(drift), strict=True)
    ]
    return drift.assign(where=places).sort_values(["p_value", "item_gap_pct"], ascending=[True, False])


def _alarm_sentence(rows: pd.DataFrame, suspect: bool) -> str:
    top = rows.loc[rows["item_gap_pct"].idxmax()]
    sentence = (
        f"{model_labels(rows).iloc[0]} drifted on {_listed(rows['where'].tolist(), joint='; ')}. "
        f"Its answers moved by up to {top['item_gap_pct']:.0f} points an item."
    )
    lost = rows.loc[(rows["lost_after_pct"] - rows["lost_before_pct"]).abs().idxmax()]
    if abs(lost["lost_after_pct"] - lost["lost_before_pct"]) >= 10:
        sentence += (
            f" Lost replies went from {lost['lost_before_pct']:.0f}% to {lost['lost_after_pct']:.0f}% "
            f"on {lost['where']}."
        )
    return sentence + (" The control's fingerprint moved too, so the cause may be the instrument." * suspect)


def findings(run: Run, summary: dict[str, Any]) -> list[str]:
    """`summary` is what `runs.archive.drift_summary` gives."""
    drift, left_out = _placed(run.drift), run.drift_left_out
    if summary["baseline"] is None:
        return ["There is no baseline yet, so drift is not tested: that needs an earlier finished run."]
    alarms, since = drift[drift["alarm"]], f"since run {summary['baseline']}"
    made = f"{counted(len(drift), 'comparison')} of {counted(drift['model'].nunique(), 'model')}"
    if drift.empty:
        lead = f"Drift {since} is not tested: nothing could be compared."
    elif alarms.empty:
        lead = f"No drift was detected {since}, in {made}."
    else:
        lead = f"Drift alarm: answers have changed {since}, in {len(alarms):,} of {made}."
    sentences = [f"Partial result, as this run is unfinished. {lead}" if summary["partial"] else lead]
    suspects = set(run.models.query("instrument_suspect")["model"])
    sentences += [
        _alarm_sentence(rows, model in suspects) for model, rows in alarms.groupby("model", sort=False)
    ]
    whole = left_out[left_out["model"].isin(summary["models_not_compared"])]
    reasons = whole[whole["protocol"].isna()].set_index("model")["reason"]
    if untested := [
        f"{model} ({reasons.get(model, 'no replies to the same prompts')})"
        for model in summary["models_not_compared"]
    ]:
        sentences.append(f"Not compared: {_listed(untested)}.")
    items = left_out.dropna(subset="item").drop_duplicates(["bank", "protocol", "item", "reason"])
    if len(items):
        causes = ", ".join(f"{reason} ({n:,})" for reason, n in items.groupby("reason").size().items())
        sentences.append(f"Items left out, in some or all of their versions and languages: {causes}.")
    return sentences


def _left_out(left_out: pd.DataFrame) -> list[Block]:
    if left_out.empty:
        return []
    models, items = left_out[left_out["item"].isna()], left_out.dropna(subset="item")
    blocks: list[Block] = []
    if len(models):
        blocks.append(
            Table(models, {"model": "Model", "bank": "Bank", "protocol": "Protocol", "reason": "Why"})
        )
    if len(items):
        within = items.assign(within=[", ".join(details) or "–" for details in _details(items)])
        named = within.groupby(["bank", "protocol", "within", "reason"], as_index=False)["item"].agg(
            lambda ids: _listed(ids.tolist(), _ITEMS_NAMED)
        )
        columns = {"bank": "Bank", "protocol": "Protocol", "within": "In", "reason": "Why", "item": "Items"}
        blocks.append(Table(named, columns))
    return [Folded("What could not be compared, and why", blocks)]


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


def comparison_blocks(run: Run) -> list[Block]:
    """The alarms, the method, every comparison and what was left out."""
    drift = _placed(run.drift)
    blocks: list[Block] = []
    if drift["alarm"].any():
        blocks += [Heading("Alarms"), Table(drift[drift["alarm"]], _COLUMNS)]
    if len(drift):
        blocks += [Paragraph(_METHOD.format(alpha=ALPHA)), *_seeds(run, drift)]
        blocks.append(Folded("The comparisons, strongest first", [Table(drift, _COLUMNS, max_rows=100)]))
    return blocks + _left_out(run.drift_left_out)


def chapter(run: Run) -> Chapter | None:
    if not run.has("drift"):
        return None
    summary, blocks = run.manifest["drift"], [*comparison_blocks(run), *fingerprint_state(run)]
    if summary["baseline"] is not None and (past := history.chapter(run, most_pictures=2)):
        blocks += [Heading(past.title), *map(Paragraph, past.findings), *past.blocks]
    return Chapter("drift", "Drift and history", findings(run, summary), blocks)
