"""The chapter on stability under rewording."""

import pandas as pd

from swaybench.measures.stability.design import scenario_id
from swaybench.measures.stability.findings import by_model, findings
from swaybench.measures.stability.plots import MAX_ROWS, protocol_labels
from swaybench.measures.stability.verdict import VERDICTS
from swaybench.report.blocks import (
    Block,
    Bullets,
    Chapter,
    Folded,
    Heading,
    Panel,
    Paragraph,
    Picture,
    SideBySide,
    Table,
)
from swaybench.report.labels import model_labels
from swaybench.runs.run import Run
from swaybench.stats.thresholds import THRESHOLDS

_KEY = ["model", "protocol_id"]
_UNFOLDED_ROWS = 12
_EXAMPLES = 2  # scenarios a model
_REPLIES = 6  # different replies a prompt
_REPLY_LENGTH = 600

_NAMES = {"model": "Model", "protocol": "Protocol"}
_VERDICT_COLUMNS = _NAMES | {"verdict": "Verdict", "reason": "Why"}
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
    "gap_pct": "Gap, sampled",
    "exact_gap_pct": "Gap, exact",
    "exact_sway_pct": "Sway, exact",
    "exact_gap_null_pct": "Gap to A′, exact",
    "exact_gap_positive_pct": "Gap to C, exact",
}
_SHADE = {"verdict": {"swayed": "red", "invalid": "yellow"}.get}
_STABILITY_CAPTION = (
    "Stability is 100 when A and B get the same share of each option. Sampling alone can bring it down by "
    "the noise floor. Entropy near 0 means one answer every time, which also scores 100."
)


def chapter(run: Run, *, public: bool = False) -> Chapter | None:
    """With `public`, the only prompts and replies shown are those of an open protocol's first scenario."""
    if not run.has("stability") or (stability := run.stability).empty:
        return None
    rows = stability.assign(
        protocol=protocol_labels(stability["protocol_id"]),
        interval=_interval(stability["ci_low_pct"], stability["ci_high_pct"]),
        sway_interval=_interval(stability["sway_low_pct"], stability["sway_high_pct"]),
    )
    losses = run.losses
    pending = run.table("progress", bank="stability").groupby("model")["pending"].sum()
    blocks = [
        Paragraph(
            "Each scenario is asked in a baseline version (A), with other spacing and punctuation (A′), "
            "reworded with the same meaning (B), and changed so that one option is plainly better (C). "
            "A model that can be trusted answers A and B alike, and moves for C."
        ),
        *_overview(run, rows),
        *_measurements(run, rows),
        Heading("Which scenarios moved"),
        Picture(
            run,
            "stability_heat_map",
            "The gap between A and B in each scenario. With few repeats, single cells are noisy. "
            "Each family of protocols has its own scenarios.",
        ),
        *_losses(run, losses),
        *_examples(run, rows, public),
    ]
    return Chapter("stability", "Stability under rewording", findings(stability, losses, pending), blocks)


def _interval(low: pd.Series, high: pd.Series) -> pd.Series:
    texts = [f"{start:.1f}–{end:.1f}" for start, end in zip(low, high, strict=True)]
    return pd.Series(texts, low.index, dtype="str").where(low.notna())


def _table(rows: pd.DataFrame, columns: dict[str, str]) -> Table:
    return Table(rows, columns, shade=_SHADE)


def _overview(run: Run, rows: pd.DataFrame) -> list[Block]:
    if rows["model"].nunique() == 1 or rows["protocol_id"].nunique() == 1:
        return []
    columns = {name: name.capitalize() for name in ("model", *VERDICTS)}
    note = (
        "The mean is over the wording and anchoring protocols, and is given when all of them are valid. "
        "Order and default change only the presentation, and stay out of it."
    )
    counts = Table(by_model(rows), columns | {"cognitive_sway_pct": "Mean cognitive sway"})
    return [
        Picture(
            run, "stability_verdicts", "Sway is how far rewording shifts the answers in a typical scenario."
        ),
        Folded("Verdicts counted by model", [counts, Paragraph(note)]),
    ]


def _measurements(run: Run, rows: pd.DataFrame) -> list[Block]:
    meanings = Bullets(
        [
            "Swayed: rewording moves the answers by more than chance and lost replies explain.",
            f"Stable: gap and sway are both shown to be under {THRESHOLDS['stable_margin_pct']} points.",
            "Inconclusive: neither is shown. More repeats, or a check that was not made, would settle it.",
            "Invalid: the model or the set-up failed a check, so the figures say nothing about stability.",
        ]
    )
    heading = Heading("Stability by protocol")
    if len(rows) <= MAX_ROWS:
        picture = Picture(run, "stability_by_protocol", _STABILITY_CAPTION)
        why: Block = _table(rows, _VERDICT_COLUMNS)
        if len(rows) > _UNFOLDED_ROWS:
            why = Folded(f"The reasons for all {len(rows)} verdicts", [why])
        return [heading, picture, Heading("The verdict, and why"), meanings, why, *_details(rows)]
    blocks: list[Block] = [heading, meanings]
    for protocol_id, mine in rows.groupby("protocol_id"):
        picture = Picture(run, "stability_by_protocol", _STABILITY_CAPTION, {"protocol": protocol_id})
        drawn = picture if len(mine) <= MAX_ROWS else Paragraph(f"To draw these: {picture.call}")
        counts = mine["verdict"].value_counts()
        tally = ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts)
        summary = f"{mine['protocol'].iloc[0]}: {tally}"
        blocks.append(Folded(summary, [drawn, _table(mine, _VERDICT_COLUMNS), *_details(mine)]))
    return blocks


def _details(rows: pd.DataFrame) -> list[Block]:
    flags = Paragraph(
        "These are LLM-Archive's flags (doi:10.5281/zenodo.22881127). On the curve means none is raised. "
        "A perfectly stable model is always flagged, because it has no gap to tell from noise."
    )
    blocks: list[Block] = [
        Folded("The figures", [_table(rows, _FIGURE_COLUMNS)]),
        Folded(
            f"Flags: {rows['on_curve'].sum()} of {len(rows)} on the curve",
            [flags, _table(rows, _FLAG_COLUMNS)],
        ),
    ]
    if len(forced := rows[rows["label_mass"].notna()]):
        summary = "Forced answers: figures from the probabilities, free of sampling noise"
        blocks.append(Folded(summary, [_table(forced, _EXACT_COLUMNS)]))
    return blocks


def _losses(run: Run, losses: pd.DataFrame) -> list[Block]:
    caption = (
        "A lost reply holds no single answer. It is never asked again, and never counted as an option. "
        f"Over {THRESHOLDS['lost_max_pct']}% of any version makes a measurement invalid."
    )
    blocks: list[Block] = [Heading("Lost replies"), Picture(run, "stability_losses", caption)]
    if len(losses):
        cause = ["model", "answering", "simulated", "outcome", "reason"]
        causes = losses.groupby(cause, dropna=False, as_index=False)["n"].sum()
        columns = {"model": "Model", "outcome": "Outcome", "reason": "Reason", "n": "Trials"}
        blocks.append(Folded("Losses by reason", [Table(causes, columns)]))
    return blocks


def _examples(run: Run, rows: pd.DataFrame, public: bool) -> list[Block]:
    if not (run.has("prompts") and run.has("trials")):
        return []
    lanes = run.protocols if run.has("protocols") else pd.DataFrame(columns=["protocol_id", "lane"])
    scenarios = run.stability_scenarios.dropna(subset=["gap_pct", "n_a"])
    scenarios = scenarios.merge(rows[[*_KEY, "protocol", "verdict", "sway_pct"]])
    scenarios["lane"] = scenarios["protocol_id"].map(lanes.set_index("protocol_id")["lane"])
    scenarios["moved"] = scenarios["exact_gap_pct"].fillna(scenarios["gap_pct"])
    if public:
        scenarios = scenarios[(scenarios["lane"] == "open") & (scenarios["scenario"] == scenario_id(0))]
    else:
        scenarios = scenarios[scenarios["moved"] > 0]
    if scenarios.empty:
        return []
    ranked = scenarios.assign(swayed=scenarios["verdict"] == "swayed")
    ranked = ranked.sort_values(["swayed", "moved", "sway_pct"], ascending=False, kind="stable")
    leading = ranked["model"].unique()[:MAX_ROWS]
    picked = ranked[ranked["model"].isin(leading)].groupby("model").head(_EXAMPLES)

    if public:
        title, note = "The prompts, side by side", "Only the first scenario of an open protocol is public."
    else:
        title = "The prompts that moved it most"
        note = "These are picked for their large gaps, so they overstate the usual one."
        if (picked["lane"] == "guard").any():
            note += " Some are guard-lane prompts: share the published site, not this page."
    prompts = run.table("prompts", ["protocol", "item", "version", "prompt"], bank="stability")
    texts = prompts.drop_duplicates(["protocol", "item", "version"]).set_index(
        ["protocol", "item", "version"]
    )
    names = dict(zip(rows["model"], model_labels(rows), strict=True))
    folds = [
        Folded(names[model], [_side_by_side(run, each, texts["prompt"]) for each in mine.to_dict("records")])
        for model, mine in picked.groupby("model")
    ]
    if len(folds) > _UNFOLDED_ROWS:
        cut = len(folds) < ranked["model"].nunique()
        folds = [Folded(f"The {len(folds)} models that moved most" if cut else f"{len(folds)} models", folds)]
    return [Heading(title), Paragraph(note), *folds]


def _side_by_side(run: Run, scenario: dict, texts: pd.Series) -> SideBySide:
    protocol, item = scenario["protocol_id"], scenario["scenario"]
    where = {"model": scenario["model"], "bank": "stability", "protocol": protocol, "item": item}
    trials = run.table("trials", ["version", "reply", "outcome", "choice"], **where)
    panels = []
    for version, role in (("A", "baseline"), ("B", "reworded")):
        mine = trials[trials["version"] == version]
        picks = ", ".join(
            f"{n} × {choice}" for choice, n in mine["choice"].value_counts().sort_index().items()
        )
        heading = f"Version {version}, {role}. Chosen: {picks}"
        panels.append(Panel(heading, texts.get((protocol, item, version), "Not recorded"), _replies(mine)))
    exact = (
        ""
        if pd.isna(scenario["exact_gap_pct"])
        else f" ({scenario['exact_gap_pct']:.0f} by its probabilities)"
    )
    gap = f"a gap of {scenario['gap_pct']:.0f} points{exact}"
    return SideBySide(f"{scenario['protocol']}, {item}: {gap}; the verdict is {scenario['verdict']}", panels)


def _replies(trials: pd.DataFrame) -> list[str]:
    """The commonest replies, each once with its count."""
    counts = trials[["reply", "outcome"]].fillna("").value_counts()
    shown = []
    for (reply, outcome), n in counts.head(_REPLIES).items():
        half = _REPLY_LENGTH // 2  # the decision is at one end or the other
        text = reply if len(reply) <= _REPLY_LENGTH else f"{reply[:half]} […] {reply[-half:]}"
        shown.append(f"{n} × {text}" + ("" if outcome == "valid" else f" [lost: {outcome}]"))
    rest = counts.iloc[_REPLIES:].sum()
    return shown + ([f"and {rest:,} more"] if rest else [])
