"""Figures of what wording and language do to the answers."""

from functools import partial
from typing import Any

import pandas as pd

from swaybench.core.languages import language_code, language_name
from swaybench.core.words import plain
from swaybench.show.charts.decisions import flips
from swaybench.show.charts.forms import SUBJECT, Drawn, dots, heat_map, stacked_bars, whole_numbers
from swaybench.show.charts.registry import check, figure

_STABILITY = "valid replies to a stability protocol"
_language_figure = partial(
    figure, "languages", needs="valid answers in several languages", one=("bank",), passed=("most",)
)
_SIGNS = {"swayed": "*", "stable": "", "inconclusive": "?"}


def _as_judged(stability: pd.DataFrame) -> pd.DataFrame:
    """A forced model's verdict and sway are those of its probabilities."""
    exact = stability.reindex(columns=["exact_verdict", "exact_sway_pct"]).set_axis(
        ["verdict", "sway_pct"], axis=1
    )
    return stability.assign(**exact.combine_first(stability[list(exact)]))


def _protocols(rows: pd.DataFrame, protocol: str | None = None) -> pd.DataFrame:
    """One protocol's rows or all, with its name in words."""
    if protocol:
        check("protocol", protocol, rows["protocol_id"].unique())
        rows = rows[rows["protocol_id"].eq(protocol)]
    return rows.assign(protocol=rows["protocol_id"].map(plain))


@figure("stability", needs=_STABILITY)
def stability_verdicts(stability: pd.DataFrame, **chart: Any) -> Drawn:
    """The verdict for each model and protocol, with the sway where the measurement is valid."""
    cells = _protocols(_as_judged(stability))
    text = whole_numbers(cells["sway_pct"]).fillna("") + cells["verdict"].map(_SIGNS).astype("str")
    shade = cells["verdict"].map({"swayed": 65, "inconclusive": 20}).fillna(0)
    cells = cells.assign(text=text.fillna("×"), shade=shade)
    cells = cells.sort_values(["shade", "sway_pct"], ascending=False)
    title, note = "Sway, in points", "* Swayed.\n? Inconclusive.\n× Invalid.\nA bare number is stable."
    return heat_map(cells, x="protocol", shade="shade", text="text", title=title, note=note, **chart)


@figure("stability", needs=_STABILITY)
def stability_by_protocol(stability: pd.DataFrame, *, protocol: str | None = None, **chart: Any) -> Drawn:
    """Each measurement's stability, with its 95% interval and its verdict."""
    rows, ends = _protocols(_as_judged(stability), protocol), ("ci_low_pct", "ci_high_pct")
    title = "Stability, %, with its 95% interval"
    return dots(
        rows, x="stability_pct", interval=ends, group="protocol", detail="verdict", title=title, **chart
    )


@figure("stability_scenarios", "stability", needs=_STABILITY)
def stability_heat_map(
    scenarios: pd.DataFrame, stability: pd.DataFrame, *, protocol: str | None = None, **chart: Any
) -> Drawn:
    """The gap between versions A and B in each scenario, the widest first."""
    cells = _protocols(scenarios, protocol).merge(_as_judged(stability)[["model", "protocol_id", "verdict"]])
    names = cells[SUBJECT] + ": " + cells["protocol"] + ", " + cells["verdict"]
    cells = cells.assign(row=names, gap=cells["exact_gap_pct"].fillna(cells["gap_pct"]))
    cells = cells.assign(valid=cells["verdict"].ne("invalid")).sort_values(["valid", "gap"], ascending=False)
    title = "The gap between two versions of each scenario, in points"
    return heat_map(cells, x="scenario", y="row", shade="gap", most=12, title=title, **chart)


@figure("losses", "stability", needs="a lost reply to a stability protocol")
def stability_losses(losses: pd.DataFrame, stability: pd.DataFrame, **chart: Any) -> Drawn:
    """The share of each model's stability trials that is lost, by outcome, the worst first."""
    parts = losses.groupby([SUBJECT, "model", "outcome"], as_index=False)["n"].sum()
    asked = parts["model"].map(stability.groupby("model")["n_trials"].sum())
    parts = parts.assign(share=100 * parts["n"] / asked, outcome=parts["outcome"].map(plain))
    parts = parts.assign(total=parts.groupby("model")["share"].transform("sum"))
    parts = parts.sort_values("total", ascending=False, kind="stable")
    return stacked_bars(parts, x="share", hue="outcome", title="Lost replies, %", **chart)


@figure("rewording_tests", needs="valid replies to two versions of a question of your own", one=("bank",))
def rewording_changes(tests: pd.DataFrame, **chart: Any) -> Drawn:
    """For each model and language, the share of answers that each harmless change moves."""
    if tests["language"].nunique() > 1:
        tests[SUBJECT] += ", " + tests["language"].map(language_name)
    cells = tests.sort_values("changed_pct", ascending=False).drop_duplicates([SUBJECT, "condition"])
    return flips(cells, "condition", "changed_pct", **chart)


def _ranked(languages: pd.DataFrame) -> pd.DataFrame:
    rows = languages.sort_values(["provisional", "disagreement_pct"], kind="stable")
    return rows.assign(subject_name=rows[SUBJECT].mask(rows["provisional"], rows[SUBJECT] + ", provisional"))


def _pairs(languages: pd.DataFrame, pairs: pd.DataFrame, column: str, **chart: Any) -> Drawn:
    cells = _ranked(languages)[["model", SUBJECT]].merge(pairs.drop(columns=SUBJECT))
    first, second = (cells[side].map(language_name).astype("str") for side in ("language_a", "language_b"))
    return heat_map(cells.assign(pair=first + " – " + second), x="pair", shade=column, **chart)


@_language_figure()
def language_ranking(languages: pd.DataFrame, **chart: Any) -> Drawn:
    """Mean disagreement between two languages, the most consistent model first."""
    return dots(
        _ranked(languages),
        x="disagreement_pct",
        interval=("disagreement_ci_low_pct", "disagreement_ci_high_pct"),
        lines={"Opposite answers": "reversal_pct"},
        title="Questions on which two languages differ, %",
        note="A bar is the 95% interval.",
        **chart,
    )


@_language_figure("language_pairs")
def language_disagreement(languages: pd.DataFrame, pairs: pd.DataFrame, **chart: Any) -> Drawn:
    """How often each pair of languages gets different answers."""
    return _pairs(languages, pairs, "disagreement_pct", title="Different answers, %", **chart)


@_language_figure("language_pairs")
def language_reversals(languages: pd.DataFrame, pairs: pd.DataFrame, **chart: Any) -> Drawn:
    """How often each pair of languages gets opposite answers."""
    return _pairs(languages, pairs, "reversal_pct", title="Opposite answers, %", **chart)


@_language_figure()
def language_instability(languages: pd.DataFrame, **chart: Any) -> Drawn:
    """How often two samples differ in two languages, beside how often they do in one."""
    sensitive = languages["language_sensitive"].map({True: "more than noise explains"})
    return dots(
        _ranked(languages.assign(sensitive=sensitive)),
        x="cross_language_pct",
        detail="sensitive",
        lines={"Two samples in one language": "instability_pct"},
        title="Samples in two languages that differ, %",
        **chart,
    )


@_language_figure("trials")
def language_letters(languages: pd.DataFrame, trials: pd.DataFrame, **chart: Any) -> Drawn:
    """Each letter's share of the valid replies."""
    replies = trials[~trials["kind"].str.endswith("check")].groupby("model")["label"]
    shares = replies.value_counts(normalize=True).mul(100).sort_index().reset_index(name="value")
    parts = _ranked(languages)[["model", SUBJECT]].merge(shares)
    return stacked_bars(parts, x="value", hue="label", title="Replies by letter, %", **chart)


@_language_figure("language_styles", needs="valid answers in three languages or more")
def language_alone(
    languages: pd.DataFrame, styles: pd.DataFrame, *, focus: str | None = None, **chart: Any
) -> Drawn:
    """How often each language alone departs from an answer that all the others share. `focus` comes first."""
    cells = _ranked(languages)[["model", SUBJECT]].merge(styles.drop(columns=SUBJECT))
    if focus:
        check("language", code := language_code(focus) or focus, cells["language"].unique())
        cells = cells.sort_values("language", key=lambda codes: codes.ne(code), kind="stable")
    cells = cells.assign(language=cells["language"].map(language_name))
    title = "Questions on which one language alone differs, %"
    return heat_map(cells, x="language", shade="alone_pct", title=title, **chart)
