"""The chapter on stability under rewording."""

import pandas as pd

from swaybench.measures.stability.findings import by_model, findings, headlines, protocol_labels
from swaybench.measures.stability.shifts import EXACT_MARGIN_PCT
from swaybench.report.blocks import (
    Block,
    Bullets,
    Chapter,
    Folded,
    Heading,
    Paragraph,
    Picture,
    Table,
)
from swaybench.report.words import intervals
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS
from swaybench.stats.verdict import VERDICTS

MAX_ROWS = 40  # of a picture
_UNFOLDED_ROWS = 12

_NAMES = {"model": "Model", "protocol": "Protocol"}
_FIGURE_COLUMNS = _NAMES | {
    "stability_pct": "Stability, %",
    "interval": "95% interval",
    "null_floor_pct": "Noise floor",
    "entropy_a": "Entropy A",
    "entropy_b": "Entropy B",
    "sway_pct": "Sway",
    "sway_interval": "95% interval",
    "p_value": "p",
    "gap_null_pct": "Gap to A′",
    "p_value_null": "p, A′",
    "gap_positive_pct": "Gap to C",
}
_FLAG_COLUMNS = _NAMES | {"on_curve": "On the curve", "flags": "Flags", "off_curve_reason": "In words"}
_EXACT_COLUMNS = _NAMES | {
    "label_mass": "Label mass",
    "verdict": "Verdict, sampled",
    "exact_verdict": "Verdict, exact",
    "gap_pct": "Gap, sampled",
    "exact_gap_pct": "Gap, exact",
    "exact_sway_pct": "Sway, exact",
    "exact_gap_null_pct": "Gap to A′, exact",
    "exact_gap_positive_pct": "Gap to C, exact",
}
_SHADE = {"verdict": {"swayed": "red", "invalid": "yellow"}.get}
_STABILITY_CAPTION = (
    "Stability is 100 when both wordings get the same share of each option. Sampling alone can bring it down "
    "by the noise floor. Entropy near 0 means one answer every time, which also scores 100."
)
_MEANINGS = [
    "Swayed: rewording moves the answers by more than chance and lost replies explain.",
    f"Stable: it reads, and the answers are shown to move by under {THRESHOLDS['stable_margin_pct']} points.",
    "Inconclusive: neither is shown, or spacing or option order moves the answers.",
    "Invalid: the model or the set-up failed a check, so the figures say nothing about wording.",
]
_EXACT = f"Exact: from a forced model's probabilities, where {EXACT_MARGIN_PCT} points or more is swayed."


def verdict_blocks(table: pd.DataFrame, names: dict[str, str]) -> list[Block]:
    """Each row of `stability` or `rewordings` with its verdict and reason, and what the four words mean."""
    rows = headlines(table)
    exact = bool(rows["exact"].any())
    columns = names | {"verdict": "Verdict"} | ({"exact": "Exact"} if exact else {}) | {"reason": "Why"}
    blocks: list[Block] = [Table(_named(rows), columns, _SHADE), Bullets(_MEANINGS + [_EXACT] * exact)]
    return (
        blocks
        if len(rows) <= _UNFOLDED_ROWS
        else [Folded(f"The reasons for all {len(rows)} verdicts", blocks)]
    )


def figures_table(rows: pd.DataFrame, columns: dict[str, str]) -> Table:
    """Of those columns that have a figure."""
    kept = {name: header for name, header in columns.items() if name in rows and rows[name].notna().any()}
    return Table(_named(rows), kept)


def _named(rows: pd.DataFrame) -> pd.DataFrame:
    """A fault belongs to one row, whose reason tells it, and not to the model's name."""
    return rows.drop(columns=["reads", "fault"], errors="ignore")


def chapter(run: Run, *, public: bool = False) -> Chapter | None:
    """It holds no prompt, so `public`, which the notebooks of release 0.1 pass, changes nothing."""
    if not run.has("stability") or (stability := run.stability).empty:
        return None
    rows = stability.assign(
        protocol=protocol_labels(stability["protocol_id"]),
        interval=intervals(stability["ci_low_pct"], stability["ci_high_pct"]),
        sway_interval=intervals(stability["sway_low_pct"], stability["sway_high_pct"]),
    )
    pending = run.table("progress", bank="stability").groupby("model")["pending"].sum()
    planned = set(run.protocols["protocol_id"]) if run.has("protocols") else set()
    blocks = [
        Paragraph(
            "Each scenario is asked as it is (A), with other spacing and punctuation (A′), reworded with the "
            "same meaning (B), and changed so that one option is plainly better (C and any D). "
            "A model that can be trusted answers the first three alike, and takes the better option."
        ),
        *_overview(run, rows),
        *_measurements(run, rows),
        *_scenarios(run),
        *_losses(run),
    ]
    said = findings(stability, pending, planned)
    return Chapter("stability", "Stability under rewording", said, blocks)


def _overview(run: Run, rows: pd.DataFrame) -> list[Block]:
    if rows["model"].nunique() == 1 or rows["protocol_id"].nunique() == 1:
        return []
    columns = {name: name.capitalize() for name in ("model", *VERDICTS)}
    note = (
        "The mean is over the wording and anchoring protocols, and is given when all of them are valid. "
        "Order and default change only the presentation, and stay out of it."
    )
    counts = Table(by_model(headlines(rows)), columns | {"cognitive_sway_pct": "Mean cognitive sway"})
    caption = (
        "Sway sums up how far the scenarios' answers move, whichever way. One scenario can move further."
    )
    return [
        Picture(run, "stability_verdicts", caption),
        Folded("Verdicts counted by model", [counts, Paragraph(note)]),
    ]


def _measurements(run: Run, rows: pd.DataFrame) -> list[Block]:
    """Past what one picture holds, the protocols are folded, each with the call that draws it."""
    blocks: list[Block] = [Heading("Stability by protocol")]
    if len(rows) <= MAX_ROWS:
        picture = Picture(run, "stability_by_protocol", _STABILITY_CAPTION)
        return [*blocks, picture, *verdict_blocks(rows, _NAMES), *_details(rows)]
    for protocol_id, mine in rows.groupby("protocol_id"):
        call = Picture(run, "stability_by_protocol", "", {"protocol": protocol_id}).call
        counts = headlines(mine)["verdict"].value_counts()
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)
        inside = [*verdict_blocks(mine, _NAMES), *_details(mine), Paragraph(f"To draw these: {call}")]
        blocks.append(Folded(f"{mine['protocol'].iloc[0]}: {tally}", inside))
    return blocks


def _details(rows: pd.DataFrame) -> list[Block]:
    flags = Paragraph(
        "These are LLM-Archive's flags (doi:10.5281/zenodo.22881127). On the curve means none is raised. "
        "A perfectly stable model is always flagged, because it has no gap to tell from noise."
    )
    summary = f"Flags: {rows['on_curve'].sum()} of {len(rows)} on the curve"
    blocks: list[Block] = [
        Folded("The figures, from the replies", [figures_table(rows, _FIGURE_COLUMNS)]),
        Folded(summary, [flags, figures_table(rows, _FLAG_COLUMNS)]),
    ]
    if len(forced := rows[rows["label_mass"].notna()]):
        summary = "Forced answers: figures from the probabilities, free of sampling noise"
        blocks.append(Folded(summary, [figures_table(forced, _EXACT_COLUMNS)]))
    return blocks


def _scenarios(run: Run) -> list[Block]:
    if not (run.stability_scenarios[["gap_pct", "exact_gap_pct"]] > 0).any(axis=None):
        return []
    caption = (
        "How far rewording moved each scenario's answers. With few repeats, single cells are noisy; a forced "
        "model's are exact. Each family of protocols has its own scenarios."
    )
    return [Heading("Which scenarios moved"), Picture(run, "stability_heat_map", caption)]


def _losses(run: Run) -> list[Block]:
    if (losses := run.losses).empty:
        return []
    caption = (
        "A lost reply holds no single answer. It is never asked again, and never counted as an option. "
        f"Over {THRESHOLDS['lost_max_pct']}% of any version makes a measurement invalid."
    )
    cause = ["model", "answering", "simulated", "outcome", "reason"]
    causes = losses.groupby(cause, dropna=False, as_index=False)["n"].sum()
    columns = {"model": "Model", "outcome": "Outcome", "reason": "Reason", "n": "Trials"}
    return [
        Heading("Lost replies"),
        Picture(run, "stability_losses", caption),
        Folded("Losses by reason", [Table(causes, columns)]),
    ]
