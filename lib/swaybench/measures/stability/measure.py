"""Stability under rewording, as a measure."""

import pandas as pd

from swaybench.measures.base import Design, Measure, Section, Tables, asks
from swaybench.measures.stability.keys import StabilitySection
from swaybench.measures.stability.protocols import load_protocols, protocols_table
from swaybench.measures.stability.tables import score_stability, stability_counts
from swaybench.runs.run import Run


def _prompts(section: StabilitySection) -> Design:
    protocols = load_protocols(section)
    prompts = [prompt for protocol in protocols for prompt in protocol.prompts]
    return Design(prompts, {"protocols": protocols_table(protocols)})


def _due(run: Run) -> bool:
    return asks(run, "decision") or run.has("protocols") or run.has("imported_counts")


def _score(run: Run) -> Tables:
    """A site has only counts for its guard protocols, and an import may have only pooled ones."""
    counts = stability_counts(run.answers("stability"))
    if run.has("guard_counts"):
        counts = pd.concat([counts, run.guard_counts])
        counts = counts.sort_values(list(counts.columns[:7]), ignore_index=True)
    protocols, imported = (run.table(n) if run.has(n) else None for n in ("protocols", "imported_counts"))
    prompts = run.table(
        "prompts", ["protocol", "item", "version", "role", "condition", "expected"], bank="stability"
    )
    scores = score_stability(counts, protocols, run.progress, run.models, imported, prompts)
    return {"stability_counts": counts} | scores


STABILITY = Measure(
    "stability",
    "04_score_stability",
    _due,
    _score,
    "stability",
    Section("stability", StabilitySection, _prompts),
)
