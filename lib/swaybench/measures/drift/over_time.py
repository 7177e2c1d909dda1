"""A study over time, for the report and the site. `run` holds the tables of `series.over_time`."""

import pandas as pd

from swaybench.measures.drift.history import SERIES_NAMES, biggest_move, unversioned, valid_steps
from swaybench.report.blocks import Block, Chapter, Folded, Heading, Paragraph, Picture, Table
from swaybench.report.labels import model_labels
from swaybench.report.words import counted, plain
from swaybench.runs.run import Run

_SERIES_ASK = {
    "commercial": "Hosted models can change without notice. What changed?",
    "open_weights": "These weights are meant to be frozen, as a control. Does the method work?",
}
_WHO = {"run_id": "Run", "model": "Model", "protocol_id": "Protocol"}
_FIGURES = {"stability_pct": "Stability, %", "entropy_a": "Entropy A", "entropy_b": "Entropy B"}


def _newest_first(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.iloc[(-pd.factorize(rows["run_id"])[0]).argsort(kind="stable")]


def biggest_moves(history: pd.DataFrame) -> list[str]:
    """A sentence for each series that has a measurement to compare with an earlier one."""
    compared = history[history["series"].isin(history.dropna(subset="change")["series"])]
    return [f"{SERIES_NAMES[series]}: {_biggest_move(rows)}" for series, rows in compared.groupby("series")]


def _biggest_move(rows: pd.DataFrame) -> str:
    if valid_steps(rows).empty:
        return "no two successive measurements are both valid, so none shows a move."
    if (move := biggest_move(rows)) is None:
        return "no model has become clearly more or less steady under rewording, whatever its answers."
    earlier = "" if move["previous_model"] == move["model"] else f"{move['previous_model']} in "
    return (
        f"{model_labels(move.to_frame().T).iloc[0]} became {'more' if move['change_pct'] > 0 else 'less'} "
        f"steady under rewording on {plain(move['protocol_id'])}, from {move['stability_pct_before']:.0f} "
        f"out of 100 ({earlier}run {move['previous_run_id']}) to {move['stability_pct']:.0f} (run "
        f"{move['run_id']}).{' The served model changed.' * bool(move['served_model_changed'])} That is the "
        f"largest of {counted(rows['change'].count(), 'change')}, and not a test."
    )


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
        blocks += [Folded(plain(each.options["protocol"]).capitalize(), [each]) for each in pictures[1:]]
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


def _followed(
    run: Run, table: str, heading: str, by: list[str], figure: str, most: int | None
) -> list[Block]:
    """A folded picture for each series and `by` that two or more runs measured."""
    rows = run.table(table) if run.has(table) else pd.DataFrame(columns=["series", *by, "run_id"])
    runs = rows.groupby(["series", *by], sort=False)["run_id"].nunique().loc[lambda n: n > 1]
    caption = "A line joins one model's answers to the same questions, under the same settings."
    folds: list[Block] = [
        Folded(
            f"{SERIES_NAMES[each['series']]}: {plain(each[by[-1]])}", [Picture(run, figure, caption, each)]
        )
        for each in runs.index.to_frame(index=False).to_dict("records")[:most]
    ]
    return [Heading(heading), *folds] if folds else []


def opinion_blocks(run: Run, most_pictures: int | None = None) -> list[Block]:
    by = ["bank", "axis"]
    return _followed(run, "opinion_history", "Opinions over time", by, "opinions_over_time", most_pictures)


def language_blocks(run: Run) -> list[Block]:
    return _followed(run, "language_history", "Languages over time", ["bank"], "languages_over_time", None)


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
    blocks: list[Block] = [Heading("Coverage"), Paragraph(coverage_sentence(coverage))]
    if coverage["month"].nunique() > 1:
        blocks.append(Picture(run, "coverage_by_month", "Every month from the first run to the last."))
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
    """`most_pictures` limits the protocols and the axes drawn for each series."""
    if not run.has("coverage"):
        return None
    blocks = [*series_blocks(run, most_pictures), *opinion_blocks(run, most_pictures), *language_blocks(run)]
    blocks += [*twin_blocks(run, most_pictures), *coverage_blocks(run), *guard_blocks(run)]
    return Chapter("history", "Over time", biggest_moves(run.stability_history), blocks)
