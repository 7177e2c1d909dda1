"""What was asked of whom: the chapter that makes a run's other numbers traceable."""

import json
import re
from urllib.parse import urlsplit

from swaybench.core.words import counted
from swaybench.runs.run import Run
from swaybench.show.blocks import Chapter, Folded, Paragraph, Table
from swaybench.show.glossary import explanation
from swaybench.show.intake import intake_blocks

# The settings that a report, a site or a baseline shows. No address or free-form request field is one.
SETTINGS = (
    *("answering", "temperature", "top_k", "top_p", "min_p", "max_tokens", "reasoning_effort", "thinking"),
    *("seed", "send_seed", "structured_output", "file_sha256", "habit", "noise_pct", "lost_pct", "lean_pct"),
    *("sway_pct", "sway_pattern", "reversed_pct"),
)


def addresses(run: Run) -> list[str]:
    """Each `base_url` of the run, and its host, the longest first."""
    urls = {url for each in run.manifest.get("models", {}).values() if (url := each.get("base_url"))}
    hosts = {part for url in map(urlsplit, urls) for part in (url.netloc, url.hostname) if part}
    return sorted(urls | hosts, key=len, reverse=True)


def is_waiting(run: Run) -> bool:
    """Whether the run is unfinished only because a service has yet to end its batches."""
    progress, stopped = run.progress, run.manifest.get("stopped", {})
    reasons = [stopped.get(model, "") for model in progress["model"][progress["pending"] > 0]]
    return bool(reasons) and all(reason.startswith("waiting:") for reason in reasons)


def pending_work(run: Run) -> list[str]:
    if not run.has("progress") or not (pending := int((progress := run.progress)["pending"].sum())):
        return []
    stopped = run.manifest.get("stopped", {})
    reasons = "".join(f" {model} stopped ({reason.rstrip('.')})." for model, reason in stopped.items())
    bodies = json.dumps([each.get("extra_body") for each in run.manifest.get("models", {}).values()])
    # A service's error may quote the request.
    for private in [*addresses(run), *re.findall(r'[ \[]"([^"]{4,})"(?!:)', bodies)]:
        reasons = reasons.replace(private, "[withheld]")
    left = f"{pending:,} of {progress['planned'].sum():,} trials are pending, so its figures are partial."
    if is_waiting(run):
        return [f"This run is waiting for batches: {left} Run the same command again later to collect them."]
    return [f"This run is unfinished: {left}{reasons} Run the same command again to resume."]


def cautions(run: Run) -> list[str]:
    """What else a reader must know before any number."""
    models, manifest, texts = run.models, run.manifest, []
    if simulated := int(models["simulated"].sum()):
        texts.append(
            f"Simulated subjects: {simulated} of {len(models)}. Their answers are planted, "
            "and say nothing about any real model."
        )
    if models["instrument_suspect"].any():
        texts.append(
            "The control model's fingerprint has moved from its baseline, so local measurements are suspect. "
            "If the change is understood, accept it with `swaybench accept-fingerprint`."
        )
    if changed := manifest.get("readings_changed"):
        texts.append(
            f"Today's reader changed {counted(changed, 'reading')} of this run's stored replies. "
            "The figures use the new readings, and nothing was asked again."
        )
    if unused := manifest.get("marks_unused"):
        texts.append(
            f"{counted(unused, 'mark is', 'marks are')} not used: the replies have changed since the "
            "sample was drawn. Draw it again, and mark the new rows."
        )
    if late := manifest.get("marks_after_gap"):
        texts.append(
            f"{counted(late, 'mark is', 'marks are')} not used: rows that were drawn earlier are blank or "
            "missing, so the rest are no random sample. Mark them, as notebooks/mark.ipynb shows them."
        )
    if run.has("intake") and len(warnings := run.table("intake", kind="warning")):
        file, text = warnings[["file", "text"]].iloc[0]
        more = f" “The run” lists all {len(warnings):,} warnings." * (len(warnings) > 1)
        texts.append(f"A warning on {file}: {text.rstrip('.')}.{more}")
    return texts


def models_tested(run: Run) -> Table:
    models = run.models
    counts = (
        run.progress.groupby("model")[["finished", "pending"]].sum().reindex(models["model"], fill_value=0)
    )
    shown = {"model": "Model", "source": "Source", "origin": "Origin", "maker": "Maker"}
    shown |= {
        "parameters_b": "Parameters, bn",
        "finished": "Replies",
        "pending": "Pending",
        "cost_usd": "Cost, $",
    }
    if models.filter(["judging_usd"]).notna().any(axis=None):
        shown["judging_usd"] = "Judging, $"
    return Table(models.join(counts, on="model"), shown)


def _settings(run: Run) -> Table:
    recorded = {
        model: "; ".join(f"{key}: {json.dumps(value)}" for key, value in own.items() if key in SETTINGS)
        for model, own in run.manifest.get("models", {}).items()
    }
    rows = run.models.assign(settings=[recorded.get(model, "") for model in run.models["model"]])
    return Table(rows, {"model": "Model", "served_model": "Served as", "settings": "Settings"})


def chapter(run: Run) -> Chapter:
    versions = ", ".join(f"{name} {version}" for name, version in run.manifest.get("versions", {}).items())
    blocks = [
        models_tested(run),
        Paragraph(explanation("run")),
        *(intake_blocks(run.intake) if run.has("intake") else ()),
        Folded("Settings and versions", [_settings(run), Paragraph(f"Made with {versions}.")]),
    ]
    return Chapter("run", "The run", [], blocks)
