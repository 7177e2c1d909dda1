"""A study over time, for the report and the site. `run` holds the tables of `runs.archive.over_time`."""

import pandas as pd

from swaybench.measures.drift.history import biggest_move, valid_steps
from swaybench.measures.drift.plots import SERIES_NAMES, unversioned
from swaybench.report.blocks import Block, Chapter, Folded, Heading, Paragraph, Picture, Table
from swaybench.report.labels import model_labels
from swaybench.runs.run import Run

_SERIES_ASK = {
    "commercial": "Hosted models can change without notice. What changed?",
    "open_weights": "These weights are meant to be frozen, as a control. Does the method work?",
}
_WHO = {"run_id": "Run", "model": "Model", "protocol_id": "Protocol"}
_FIGURES = {"stability_pct": "Stability, %", "entropy_a": "Entropy A", "entropy_b": "Entropy B"}


def counted(n: int, thing: str) -> str:
    return f"{n:,} {thing}{'' if n == 1 else 's'}"


def _newest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[(-pd.factorize(rows["run_id"])[0]).argsort(kind="stable")]


def _plain(protocol: str) -> str:
    return protocol.replace("__", ", ").replace("_", " ")


def biggest_moves(history: pd.DataFrame) -> list[str]:
    """A sentence for each series that has a measurement to compare with an earlier one."""
    sentences = []
    for series, rows in history.groupby("series"):
        if rows["change"].isna().all():
            continue
        name = SERIES_NAMES[series]
        if valid_steps(rows).empty:
            sentences.append(f"{name}: no two successive measurements are both valid, so none shows a move.")
            continue
        if (move := biggest_move(rows)) is None:
            sentences.append(
                f"{name}: no stability figure has moved beyond its noise between valid measurements."
            )
            continue
        who = model_labels(move.to_frame().T).iloc[0]
        earlier = "" if move["previous_model"] == move["model"] else f"{move['previous_model']} in "
        notes = (
            ""
            if move["on_curve"] and move["on_curve_before"]
            else " At least one of the two is off the curve."
        )
        notes += " The served model changed." if move["served_model_changed"] else ""
        sentences.append(
            f"{name}: the biggest move in stability is that of {who} on {_plain(move['protocol_id'])}, from "
            f"{move['stability_pct_before']:.1f} ({earlier}run {move['previous_run_id']}) to "
            f"{move['stability_pct']:.1f} (run {move['run_id']}).{notes} It is the largest of "
            f"{counted(rows['change'].count(), 'change')}, and not a test."
        )
    return sentences


def series_blocks(run: Run, most_pictures: int | None = None) -> list[Block]:
    """Each series under its own heading: its curves, labelled changes and off-curve rows."""
    blocks: list[Block] = []
    for series, rows in run.stability_history.groupby("series"):
        open_first = rows.assign(guard=rows["lane"] != "open").sort_values(["guard", "protocol_id"])
        protocols = unversioned(open_first["protocol_id"]).unique().tolist()
        caption = (
            "Stability in each finished run. A line joins measurements of one family under the same settings "
            "and protocol hash, and is dotted where either end is off the curve."
        )
        pictures = [
            Picture(run, "stability_over_time", caption, {"series": series, "protocol": protocol})
            for protocol in protocols[:most_pictures]
        ]
        blocks += [Heading(SERIES_NAMES[series]), Paragraph(_SERIES_ASK[series]), pictures[0]]
        blocks += [Folded(_plain(each.options["protocol"]).capitalize(), [each]) for each in pictures[1:]]
        if rest := protocols[len(pictures) :]:
            blocks.append(Paragraph(f"The same call draws the other protocols: {', '.join(rest)}."))
        blocks += _changes(rows) + _off_curve(rows)
    return blocks


def _changes(rows: pd.DataFrame) -> list[Block]:
    moved = rows[rows["change"].isin(["improved", "regressed"])]
    if moved.empty:
        return []
    note = (
        "A change is labelled if it reaches the two intervals' half-widths, added in quadrature, and exceeds "
        "what lost replies could explain. Among many changes some are labelled by chance, and a model that "
        "stops reading can look improved: see the verdict."
    )
    columns = _WHO | _FIGURES | {"change_pct": "Change", "change": "Label", "previous_run_id": "Since"}
    summary = f"Labelled improved or regressed: {len(moved):,} of {counted(rows['change'].count(), 'change')}"
    return [Folded(summary, [Paragraph(note), Table(_newest_first(moved), columns | {"verdict": "Verdict"})])]


def _off_curve(rows: pd.DataFrame) -> list[Block]:
    off = _newest_first(rows[~rows["on_curve"]])
    table = Table(off, _WHO | _FIGURES | {"verdict": "Verdict", "off_curve_reason": "Why"})
    summary = f"Off the curve, with reasons: {len(off):,} of {counted(len(rows), 'measurement')}"
    return [Folded(summary, [table])] if len(off) else []


def twin_blocks(run: Run, most_pictures: int | None = None) -> list[Block]:
    twins = run.twins
    if twins.empty:
        return []
    blocks: list[Block] = [
        Heading("Twins"),
        Paragraph(
            "Open texts end up in training data. Each open protocol has a twin in the guard lane, so a "
            "difference that grows over time points to contamination, while a real change moves both. "
            "The two ask different things, so the difference need not be zero."
        ),
    ]
    # The bank's own versions are v1, v2, ...; a keeper's private ones are p1, p2, ...
    if not twins["twin"].str.contains(r"__p\d+$").all():
        blocks.append(
            Paragraph(
                "Some or all of these twins share their scenarios with the open protocols. They say little "
                "about contamination until the study has private guard panels."
            )
        )
    columns = _WHO | {"difference_pct": "Open minus twin", "difference_low_pct": "Low"}
    columns |= {"difference_high_pct": "High", "valid": "Both valid", "since_run_id": "Since"}
    columns |= {"since_model": "Model then", "growth_pct": "Growth"}
    columns |= {"growth_low_pct": "Growth, low", "growth_high_pct": "Growth, high"}
    for series, rows in twins.groupby("series"):
        caption = "The open protocol's stability minus its twin's, in the same run."
        pictures = [
            Picture(run, "twins_over_time", caption, {"series": series, "protocol": protocol})
            for protocol in sorted(unversioned(rows["protocol_id"]).unique())[:most_pictures]
        ]
        latest = Table(rows.drop_duplicates(["model", "protocol_id"], keep="last"), columns)
        blocks.append(Folded(f"{SERIES_NAMES[series]}: differences with 95% intervals", [*pictures, latest]))
    return blocks


def coverage_sentence(coverage: pd.DataFrame) -> str:
    due = coverage[~coverage["cause"].isin(["before the start", "model retired"])]
    gaps = ", ".join(f"{cause} ({n:,})" for cause, n in due.groupby("cause").size().items())
    return (
        f"Over {counted(coverage['month'].nunique(), 'month')}, {due['measured'].sum():,} of the "
        f"{len(due):,} monthly measurements that were due were made.{f' Gaps: {gaps}.' if gaps else ''}"
    )


def coverage_blocks(run: Run) -> list[Block]:
    coverage = run.coverage
    blocks: list[Block] = [
        Heading("Coverage"),
        Paragraph(coverage_sentence(coverage)),
        Picture(
            run, "coverage_by_month", "Every month from the first run to the last, by the day a run started."
        ),
    ]
    gaps = coverage[~coverage["measured"]].sort_values(["model", "month"])
    if len(gaps):
        number = pd.Series(pd.factorize(coverage["month"], sort=True)[0], coverage.index)[gaps.index]
        spell = gaps[["model", "cause"]].ne(gaps[["model", "cause"]].shift()).any(axis=1) | (
            number.diff() != 1
        )
        spells = gaps.assign(until=gaps.groupby(spell.cumsum())["month"].transform("last"))[spell]
        columns = {"model": "Model", "month": "From", "until": "To", "cause": "Cause"}
        blocks.append(Folded("Each gap, with its cause", [Table(spells, columns)]))
    return blocks


def guard_blocks(run: Run) -> list[Block]:
    guards = run.guard_status
    if guards.empty:
        return []
    eligible = int((guards["status"] == "eligible to open").sum())
    rule = (
        "A guard protocol becomes eligible to open once four newer models of one family have been measured "
        "on it. Only a person's command opens it."
    )
    columns = {"protocol_id": "Protocol", "newer_generations": "Newer generations", "status": "Status"}
    summary = f"{counted(len(guards), 'guard protocol')}, {eligible} eligible to open"
    return [Folded(summary, [Paragraph(rule), Table(guards, columns)])]


def chapter(run: Run, most_pictures: int | None = None) -> Chapter | None:
    """`most_pictures` limits the protocols drawn for each series."""
    if not run.has("coverage"):
        return None
    blocks = [*series_blocks(run, most_pictures), *twin_blocks(run, most_pictures)]
    blocks += [*coverage_blocks(run), *guard_blocks(run)]
    return Chapter("history", "Over time", biggest_moves(run.stability_history), blocks)
