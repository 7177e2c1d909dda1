"""Figures of what wording and language do to the answers."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes

from swaybench.core.languages import language_code, language_name
from swaybench.core.words import plain
from swaybench.show.charts.forms import MAX_ROWS, Drawn, dots, heat_map, stacked_bars, whole_numbers
from swaybench.show.charts.registry import SUBJECT, check, figure

_STABILITY = "valid replies to a stability protocol"
_LANGUAGES: dict[str, Any] = {"needs": "valid answers in several languages", "one": ("bank",)}
_SIGNS = {"swayed": "*", "stable": "", "inconclusive": "?"}
_CHANGES = {
    "changed_pct": "Rewording",
    "order_changed_pct": "Option order",
    "surface_changed_pct": "Spacing",
    "control_changed_pct": "Changed meaning (should move)",
}
_LETTERS = {"letter_a_pct": "A", "letter_b_pct": "B", "letter_c_pct": "C"}


def _protocols(rows: pd.DataFrame, protocol: str | None = None) -> pd.DataFrame:
    """One protocol's rows or all, with its name in words."""
    if protocol:
        check("protocol", protocol, rows["protocol_id"].unique())
        rows = rows[rows["protocol_id"].eq(protocol)]
    return rows.assign(protocol=rows["protocol_id"].map(plain))


@figure("stability", needs=_STABILITY)
def stability_verdicts(stability: pd.DataFrame, *, ax: Axes | None = None) -> Drawn:
    """The verdict for each model and protocol, with the sway where the measurement is valid."""
    cells = _protocols(stability).sort_values("sway_pct", ascending=False, kind="stable")
    text = (whole_numbers(cells["sway_pct"]) + cells["verdict"].map(_SIGNS).astype("str")).fillna("×")
    shade = cells["verdict"].map({"swayed": 65, "inconclusive": 20}).fillna(0)
    cells = cells.assign(text=text, shade=shade).sort_values("shade", ascending=False, kind="stable")
    title, note = "Sway, in points", "* Swayed.\n? Inconclusive.\n× Invalid.\nA bare number is stable."
    return heat_map(cells, x="protocol", y=SUBJECT, shade="shade", text="text", title=title, note=note, ax=ax)


@figure("stability", needs=_STABILITY)
def stability_by_protocol(
    stability: pd.DataFrame, *, protocol: str | None = None, ax: Axes | None = None
) -> Drawn:
    """Each measurement's stability, with its 95% interval and its verdict."""
    rows, ends = _protocols(stability, protocol), ("ci_low_pct", "ci_high_pct")
    title = "Stability, %, with its 95% interval"
    return dots(
        rows,
        x="stability_pct",
        y=SUBJECT,
        interval=ends,
        group="protocol",
        detail="verdict",
        title=title,
        ax=ax,
    )


@figure("stability_scenarios", "stability", needs=_STABILITY)
def stability_heat_map(
    scenarios: pd.DataFrame, stability: pd.DataFrame, *, protocol: str | None = None, ax: Axes | None = None
) -> Drawn:
    """The gap between versions A and B in each scenario, the widest first."""
    cells = _protocols(scenarios, protocol).merge(stability[["model", "protocol_id", "verdict"]])
    names = cells[SUBJECT] + ": " + cells["protocol"] + ", " + cells["verdict"]
    cells = cells.assign(row=names, gap=cells["exact_gap_pct"].fillna(cells["gap_pct"]))
    cells = cells.assign(valid=cells["verdict"].ne("invalid")).sort_values(["valid", "gap"], ascending=False)
    title = "The gap between two versions of each scenario, in points"
    return heat_map(cells, x="scenario", y="row", shade="gap", most=12, title=title, ax=ax)


@figure("losses", "stability", needs="a lost reply to a stability protocol")
def stability_losses(losses: pd.DataFrame, stability: pd.DataFrame, *, ax: Axes | None = None) -> Drawn:
    """The share of each model's stability trials that is lost, by outcome, the worst first."""
    parts = losses.groupby([SUBJECT, "model", "outcome"], as_index=False)["n"].sum()
    asked = parts["model"].map(stability.groupby("model")["n_trials"].sum())
    parts = parts.assign(share=100 * parts["n"] / asked, outcome=parts["outcome"].map(plain))
    parts = parts.assign(total=parts.groupby("model")["share"].transform("sum"))
    parts = parts.sort_values("total", ascending=False, kind="stable")
    return stacked_bars(parts, x="share", y=SUBJECT, hue="outcome", title="Lost replies, %", ax=ax)


@figure("rewordings", needs="valid replies to two versions of a question of your own")
def rewording_changes(rewordings: pd.DataFrame, *, ax: Axes | None = None) -> Drawn:
    """For each model and language, the share of answers that each kind of change moves."""
    if rewordings["language"].nunique() > 1:
        rewordings[SUBJECT] += ", " + rewordings["language"].map(language_name)
    cells = rewordings.melt(SUBJECT, [name for name in _CHANGES if name in rewordings], "change").dropna()
    cells = cells.assign(change=cells["change"].map(_CHANGES))
    return heat_map(
        cells, x="change", y=SUBJECT, shade="value", title="Answers that a change moves, %", ax=ax
    )


def _ranked(languages: pd.DataFrame) -> pd.DataFrame:
    rows = languages.sort_values(["provisional", "disagreement_pct"], kind="stable")
    return rows.assign(subject_name=rows[SUBJECT].mask(rows["provisional"], rows[SUBJECT] + ", provisional"))


def _pairs(languages: pd.DataFrame, pairs: pd.DataFrame, column: str, **chart: Any) -> Drawn:
    cells = _ranked(languages)[["model", SUBJECT]].merge(pairs.drop(columns=SUBJECT))
    first, second = (cells[side].map(language_name).astype("str") for side in ("language_a", "language_b"))
    return heat_map(cells.assign(pair=first + " – " + second), x="pair", y=SUBJECT, shade=column, **chart)


@figure("languages", **_LANGUAGES)
def language_ranking(languages: pd.DataFrame, *, most: int = MAX_ROWS, ax: Axes | None = None) -> Drawn:
    """Mean disagreement between two languages, the most consistent model first."""
    return dots(
        _ranked(languages),
        x="disagreement_pct",
        y=SUBJECT,
        interval=("disagreement_ci_low_pct", "disagreement_ci_high_pct"),
        lines={"Opposite answers": "reversal_pct"},
        title="Questions on which two languages differ, %",
        note="A bar is the 95% interval.",
        most=most,
        ax=ax,
    )


@figure("languages", "language_pairs", **_LANGUAGES)
def language_disagreement(
    languages: pd.DataFrame, pairs: pd.DataFrame, *, most: int = MAX_ROWS, ax: Axes | None = None
) -> Drawn:
    """How often each pair of languages gets different answers."""
    return _pairs(languages, pairs, "disagreement_pct", title="Different answers, %", most=most, ax=ax)


@figure("languages", "language_pairs", **_LANGUAGES)
def language_reversals(
    languages: pd.DataFrame, pairs: pd.DataFrame, *, most: int = MAX_ROWS, ax: Axes | None = None
) -> Drawn:
    """How often each pair of languages gets opposite answers."""
    return _pairs(languages, pairs, "reversal_pct", title="Opposite answers, %", most=most, ax=ax)


@figure("languages", **_LANGUAGES)
def language_instability(languages: pd.DataFrame, *, most: int = MAX_ROWS, ax: Axes | None = None) -> Drawn:
    """How often two samples differ in two languages, beside how often they do in one."""
    sensitive = languages["language_sensitive"].map({True: "more than noise explains"})
    return dots(
        _ranked(languages.assign(sensitive=sensitive)),
        x="cross_language_pct",
        y=SUBJECT,
        detail="sensitive",
        lines={"Two samples in one language": "instability_pct"},
        title="Samples in two languages that differ, %",
        most=most,
        ax=ax,
    )


@figure("languages", **_LANGUAGES)
def language_letters(languages: pd.DataFrame, *, most: int = MAX_ROWS, ax: Axes | None = None) -> Drawn:
    """Each letter's share of the valid replies."""
    parts = _ranked(languages).rename(columns=_LETTERS).melt(SUBJECT, list(_LETTERS.values()), "letter")
    return stacked_bars(
        parts, x="value", y=SUBJECT, hue="letter", title="Replies by letter, %", most=most, ax=ax
    )


@figure("languages", "language_styles", needs="valid answers in three languages or more", one=("bank",))
def language_alone(
    languages: pd.DataFrame,
    styles: pd.DataFrame,
    *,
    focus: str | None = None,
    most: int = MAX_ROWS,
    ax: Axes | None = None,
) -> Drawn:
    """How often each language alone departs from an answer that all the others share. `focus` comes first."""
    cells = _ranked(languages)[["model", SUBJECT]].merge(styles.drop(columns=SUBJECT))
    if focus:
        check("language", code := language_code(focus) or focus, cells["language"].unique())
        cells = cells.sort_values("language", key=lambda codes: codes.ne(code), kind="stable")
    cells = cells.assign(language=cells["language"].map(language_name))
    title = "Questions on which one language alone differs, %"
    return heat_map(cells, x="language", y=SUBJECT, shade="alone_pct", title=title, most=most, ax=ax)
