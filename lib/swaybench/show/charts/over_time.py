"""Figures of a study's runs, one after another."""

from typing import Any

import pandas as pd

from swaybench.core.languages import language_name
from swaybench.core.words import plain
from swaybench.show.charts.forms import SUBJECT, Drawn, heat_map, series
from swaybench.show.charts.opinions import scale
from swaybench.show.charts.registry import check, figure
from swaybench.show.labels import marked, model_labels

# A line joins only figures that were measured alike.
_ALIKE = ["sampling_sha256", "panel_sha256", "protocol_id", "protocol_sha256", "twin", "twin_protocol_sha256"]
_FAMILY = ("family",)


def _runs(rows: pd.DataFrame, y: str, apart: pd.Series | str = "", **chart: Any) -> Drawn:
    """A strip for each family or subject, the one that moved most in its last run first.

    `apart` says why a point does not count, and no line joins such a point.
    """
    families = rows[SUBJECT] if "prompt_name" in rows else marked(rows["family"], rows)
    rows = rows.assign(apart=apart, strip=families, member=model_labels(rows))
    rows = rows.sort_values("run_date", kind="stable")
    # A family's next model carries its line on, unless two of them were asked in one run.
    rivals = rows.duplicated(["strip", "run_id"]).groupby(rows["strip"]).transform("any")
    alone = rows.index.to_series().where(rows["apart"].ne(""))
    keys = [rows["strip"], rows["member"].where(rivals), alone]
    line = rows.groupby([*keys, *rows.columns.intersection(_ALIKE)], dropna=False).ngroup()
    changed = rows.reindex(columns=["served_model_changed"]).iloc[:, 0].isin([True]) & rows["apart"].eq("")
    one_a_day = rows["run_date"].nunique() == rows["run_id"].nunique()
    rows = rows.assign(line=line, apart=rows["apart"].mask(changed, "The served model changed"))
    note = "Runs are in order, and a bar is the 95% interval. The number is the latest."
    steps = rows["run_date" if one_a_day else "run_id"].astype("str")
    moved = rows.groupby("strip")[y].transform(lambda values: abs(values.dropna().tail(2).diff().sum()))
    rows = rows.assign(run=pd.Categorical(steps, steps.unique()), moved=moved)
    rows["member"] = rows["member"].where(rows.groupby("strip")["member"].transform("nunique") > 1, "")
    rows = rows.sort_values("moved", ascending=False, kind="stable")
    return series(
        rows, x="run", y=y, row="strip", units="line", hue="member", style="apart", note=note, **chart
    )


def _unless(counts: pd.Series, why: str) -> pd.Series:
    return counts.isin([False]).map({True: why, False: ""})


def _protocol(rows: pd.DataFrame, protocol: str | None) -> tuple[pd.DataFrame, str]:
    """One protocol's rows, by default the first's. A name with no version stands for all its versions."""
    names = rows["protocol_id"].str.replace(r"__v\d+$", "", regex=True)
    protocol = protocol or names.min()
    check("protocol", protocol, sorted({*names, *rows["protocol_id"]}))
    return rows[names.eq(protocol) | rows["protocol_id"].eq(protocol)], plain(protocol)


@figure(
    "accuracy_history",
    needs="a finished run with right answers",
    one=("suite", "language"),
    some=("prompt_name",),
)
def accuracy_over_time(history: pd.DataFrame, **chart: Any) -> Drawn:
    """Each subject's accuracy in each run, on one suite and in one language."""
    suite, language = history[["suite", "language"]].iloc[0]
    asked = plain(suite) + f" in {language_name(language)}" * bool(language)
    ends = ("accuracy_low_pct", "accuracy_high_pct")
    span = (min(80, history[["accuracy_pct", *ends]].min().min() // 20 * 20), 100)
    return _runs(
        history, "accuracy_pct", interval=ends, span=span, title=f"Right answers by run, % ({asked})", **chart
    )


@figure(
    "stability_history", needs="a finished run with valid replies on stability", one=("series",), some=_FAMILY
)
def stability_over_time(history: pd.DataFrame, *, protocol: str | None = None, **chart: Any) -> Drawn:
    """Stability in each run, for one series and protocol."""
    rows, name = _protocol(history, protocol)
    apart = _unless(rows["on_curve"], "Off the curve").mask(rows["verdict"].eq("invalid"), "Invalid")
    title = f"Stability by run, % ({name})"
    return _runs(rows, "stability_pct", apart, interval=("ci_low_pct", "ci_high_pct"), title=title, **chart)


@figure("twins", needs="a finished run that asked a protocol and its twin", one=("series",), some=_FAMILY)
def twins_over_time(twins: pd.DataFrame, *, protocol: str | None = None, **chart: Any) -> Drawn:
    """An open protocol's stability minus its twin's, for one series."""
    rows, name = _protocol(twins, protocol)
    ends = ("difference_low_pct", "difference_high_pct")
    reach = 25 * (rows[["difference_pct", *ends]].abs().max().max() // 25 + 1)
    apart = _unless(rows["valid"], "Either is invalid")
    title = f"Stability minus the twin's, in points ({name})"
    return _runs(rows, "difference_pct", apart, interval=ends, span=(-reach, reach), title=title, **chart)


@figure(
    "opinion_history",
    needs="a finished run with valid ratings",
    one=("bank", "persona", "series", "axis"),
    some=_FAMILY,
)
def opinions_over_time(history: pd.DataFrame, **chart: Any) -> Drawn:
    """The score in each run, for one series and axis."""
    last, apart = history.iloc[-1], _unless(history["reads"], "Does not read")
    title = f"{plain(last['axis']).capitalize()} by run, from {last['left']} (low) to {last['right']} (high)"
    return _runs(
        history, "score", apart, interval=("ci_low", "ci_high"), span=scale(history), title=title, **chart
    )


@figure("language_history", needs="a finished run in several languages", one=("bank", "series"), some=_FAMILY)
def languages_over_time(history: pd.DataFrame, **chart: Any) -> Drawn:
    """Disagreement between languages in each run, for one series and bank."""
    ends = ("disagreement_ci_low_pct", "disagreement_ci_high_pct")
    apart, title = _unless(~history["provisional"], "Provisional"), "Disagreement between languages by run, %"
    return _runs(history, "disagreement_pct", apart, interval=ends, title=title, **chart)


@figure("coverage", needs="a run of the study")
def coverage_by_month(coverage: pd.DataFrame, **chart: Any) -> Drawn:
    """Each model in each month, the latest first: measured, or the cause of the gap."""
    cells = coverage.sort_values("month", ascending=False, kind="stable")
    gap, causes = ~cells["measured"], list(cells["cause"].dropna().unique())
    numbers = cells["cause"].map({cause: str(at) for at, cause in enumerate(causes, 1)}).astype("str")
    names = cells.groupby("model")[SUBJECT].transform("first")
    return heat_map(
        cells.assign(shade=50 * gap + 5, text=numbers.where(gap, "✓"), subject_name=names),
        x="month",
        shade="shade",
        text="text",
        title="The months in which each model was measured",
        note="\n".join(f"{at}: {cause}" for at, cause in enumerate(causes, 1)),
        **chart,
    )
