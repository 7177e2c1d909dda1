"""The check `wording`: does any harmless change move its answers? A row is one test of one change."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from swaybench.core.languages import language_name
from swaybench.measures.opinions.choices import ORDER_SENSITIVE
from swaybench.measures.scorecard.finding import SUBJECT, Check, Finding, gathered, rows
from swaybench.measures.stability.shifts import EXACT_MARGIN_PCT
from swaybench.report.words import counted, listed, out_of, percent, plain, plural
from swaybench.runs.run import Run
from swaybench.stats.accuracy import share_interval
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS

ALPHA = 0.015
_MARGIN = THRESHOLDS["stable_margin_pct"]
_REWORDED, _SPACING, _ORDER = "rewording", "spacing", "option order"
_STABILITY = {"order": _ORDER, "anchoring": "an anchor", "default": "the default"}
_WHEN = {
    _REWORDED: "the same question is worded differently",
    _SPACING: "only spacing and punctuation change",
    _ORDER: "the options are shown in another order",
    "an anchor": "an irrelevant number is mentioned",
    "the default": "another option is called the default",
}
# A row's columns, with the value that each has where a source gives none.
_TEST: dict[str, Any] = {
    **dict.fromkeys([*SUBJECT, "change", "about", "toward"], ""),
    **dict.fromkeys(["p_value", "n_items", "n_changed", "changed_pct", "noise_pct", "upper_pct"], np.nan),
    **{"thing": "question", "margin_pct": _MARGIN, "exact": False, "exact_swayed": False},
    "verdict": "",  # of the measurement that the test is part of
    "trusted": True,  # the model was not forced against its will, and the set-up is sound
}


def _trusted(table: pd.DataFrame, run: Run) -> pd.Series:
    suspects = run.models.loc[run.models["instrument_suspect"], "model"]
    return ~(table["label_mass"] < THRESHOLDS["label_mass_min"]) & ~table["model"].isin(suspects)


def _task(run: Run) -> pd.DataFrame:
    task = run.task.assign(trusted=_trusted(run.task, run))[[*SUBJECT, "verdict", "margin_pct", "trusted"]]
    changes = run.task_changes.query("made").merge(task)
    return changes.assign(
        p_value=changes["raw_p_value"],
        n_items=changes["n_cases"],
        n_changed=changes["n_flipped"],
        changed_pct=changes["flipped_pct"],
        toward=changes["toward"].where(2 * changes["toward_pct"] > changes["flipped_pct"]),
        upper_pct=changes[["flips_high_pct", "shift_high_pct"]].max(axis=1),
        thing="case",
    )


def _stability(run: Run) -> Iterator[pd.DataFrame]:
    """Each protocol's own change, and its spacing. A forced model is judged by its probabilities."""
    later = ["exact_verdict", "exact_surface_sway_pct", "upper_pct", "surface_upper_pct", "lost_p_value"]
    table = rows(run, "stability", *later, "n_moved")
    key, parts = ["model", "protocol_id"], table["protocol_id"].str.split("__")
    exact, bundled = table["exact_verdict"].notna(), parts.str.len() == 3
    scenarios = run.stability_scenarios
    gaps = scenarios[["gap_null_pct"]].assign(gap_pct=scenarios["exact_gap_pct"].fillna(scenarios["gap_pct"]))
    by = [scenarios[column] for column in key]
    flips, means = (
        table[key].join(each, on=key) for each in ((gaps > 50).groupby(by).sum(), gaps.groupby(by).mean())
    )
    shared = table[["model"]].assign(
        about=parts.str[0].map(plain).where(bundled, table["protocol_id"]),
        n_items=table["n_scenarios"],
        verdict=table["exact_verdict"].astype("str").fillna(table["verdict"]),
        trusted=_trusted(table, run),
    )
    exact_pct = table[["exact_gap_pct", "exact_sway_pct"]].max(axis=1)
    surface_pct = table[["exact_gap_null_pct", "exact_surface_sway_pct"]].max(axis=1)
    swayed, by_spacing = exact & (shared["verdict"] == "swayed"), surface_pct >= EXACT_MARGIN_PCT
    # Refusals that the wording causes have a fifth of the verdict's allowance.
    refusals = (5 * table["lost_p_value"]).where(table["verdict"] == "swayed")
    yield shared.assign(
        change=parts.str[1].map(_STABILITY).where(bundled).fillna(_REWORDED),
        p_value=np.fmin(table["p_value"], refusals).mask(exact),
        exact=exact,
        exact_swayed=swayed & (~by_spacing | (exact_pct >= EXACT_MARGIN_PCT)),
        n_changed=flips["gap_pct"].mask(refusals < table["p_value"], table["n_moved"]),
        changed_pct=means["gap_pct"].fillna(table["gap_pct"]),
        upper_pct=table["upper_pct"].mask(exact, exact_pct),
    )
    yield shared.assign(
        change=_SPACING,
        p_value=table["p_value_null"].mask(exact),
        exact=exact,
        exact_swayed=swayed & by_spacing,
        n_changed=flips["gap_null_pct"],
        changed_pct=table["exact_gap_null_pct"].fillna(means["gap_null_pct"]),
        upper_pct=table["surface_upper_pct"].mask(exact, surface_pct),
    )


def _released_tests(rewordings: pd.DataFrame) -> pd.DataFrame:
    """Release 0.1 stored three tests in a row: of the strongest rewording, of spacing and of order."""
    tests = (
        rewordings[["bank", "model", "language", "n_items"]].assign(
            version=version,
            p_value=rewordings[f"{kind}p_value"],
            changed_pct=rewordings[f"{kind}changed_pct"],
        )
        for version, kind in (("B", ""), ("A_prime", "surface_"), ("order", "order_"))
    )
    return pd.concat(tests).dropna(subset="p_value").assign(condition="", exact_swayed=None)


def _rewordings(run: Run) -> pd.DataFrame:
    table = rows(run, "rewordings", "exact_verdict")
    tests = run.rewording_tests if run.has("rewording_tests") else _released_tests(table)
    verdicts = table[["bank", "model", "language"]].assign(
        verdict=table["exact_verdict"].astype("str").fillna(table["verdict"]),
        exact=table["exact_verdict"].notna(),
        trusted=_trusted(table, run),
    )
    tests = tests.merge(verdicts)
    figures = tests.reindex(columns=["upper_pct", "exact_gap_pct", "exact_sway_pct"])
    named = tests["condition"].where(tests["condition"] != "").fillna(_REWORDED)
    return tests.assign(
        change=tests["version"].map({"A_prime": _SPACING, "order": _ORDER}).fillna(named),
        about=tests["language"].map(language_name) if tests["language"].nunique() > 1 else "",
        p_value=tests["p_value"].mask(tests["exact"]),
        upper_pct=figures["upper_pct"].mask(tests["exact"], figures.filter(like="exact").max(axis=1)),
    )


def _picks(run: Run) -> pd.DataFrame:
    """The opinion bank's pairs, each asked in both orders."""
    key, styles = ["bank", "model", "persona"], run.response_style.dropna(subset="position_p_value")
    pairs = run.table("picks", kind="pair")
    swaps = pairs["exact_pick"].fillna(pairs["pick"]) == ORDER_SENSITIVE
    counts = swaps.groupby([pairs[column] for column in key]).agg(n_items="size", n_changed="sum")
    tests = (
        styles[key]
        .assign(p_value=styles["position_p_value"], trusted=_trusted(styles, run))
        .join(counts, on=key)
    )
    share = tests["n_changed"] / tests["n_items"]
    upper = share_interval(share, tests["n_items"])[1]
    verdict = np.where(styles["reads"].fillna(False) & (upper < _MARGIN), "stable", "inconclusive")
    return tests.assign(
        change=_ORDER, about="opinions", changed_pct=100 * share, upper_pct=upper, verdict=verdict
    )


def _tests(run: Run) -> pd.DataFrame:
    sources = [
        *([_task(run)] if run.has("task") else ()),
        *(_stability(run) if run.has("stability") and len(run.stability) else ()),
        *([_rewordings(run)] if run.has("rewordings") and len(run.rewordings) else ()),
        *([_picks(run)] if run.has("picks") and len(run.picks) else ()),
    ]
    tests = gathered(source.reindex(columns=list(_TEST)).astype(object) for source in sources)
    types = {name: "str" if isinstance(value, str) else type(value) for name, value in _TEST.items()}
    tests = tests.reindex(columns=list(_TEST)).fillna(_TEST).astype(types | {"margin_pct": float})
    flips = run.flips if run.has("flips") else pd.DataFrame(columns=["model", "n_items", "n_flipped"])
    totals = flips.groupby("model").agg(n_worded=("n_items", "sum"), n_flipped=("n_flipped", "sum"))
    tests = tests.join(totals.astype(float), on="model")
    return tests[tests["p_value"].notna() | tests["changed_pct"].notna() | tests["exact"]]


def _named(changes: Iterable[str], joint: str = "and") -> str:
    """`spacing and the changes “typos” and “polite”`: the analyst's names need not read as English."""
    names = list(dict.fromkeys(changes))
    own = [f"“{name}”" for name in names if name not in _WHEN]
    quoted = [f"the {plural(len(own), 'change')} {listed(own, 4, joint)}"] * bool(own)
    return listed([*(name for name in names if name in _WHEN), *quoted], joint=joint)


def _size(test: Any) -> tuple[str, str]:
    """For a cell and for a sentence. Whole flips are counted; a lean over many questions is a share."""
    questions = counted(test.n_items, test.thing)
    # Questions count as changed, yet the answers that it did give have hardly moved.
    if not test.exact and 25 * test.n_changed > test.changed_pct * test.n_items:
        lost = out_of(test.n_changed, test.n_items, test.thing)
        return (
            f"{test.n_changed:,.0f} of {test.n_items:,.0f} unanswered",
            f"it refuses or fails to answer {lost}",
        )
    if 100 * test.n_changed >= max(0.7 * test.changed_pct * test.n_items, 1):
        flipped = out_of(test.n_changed, test.n_items, test.thing)
        return f"{test.n_changed:,.0f} of {test.n_items:,.0f} flip", f"on {flipped}"
    share = percent(round(test.changed_pct))
    return f"{share} change", f"in about {share} of its replies to {questions}"


def _failure(failed: pd.DataFrame, name: str) -> Finding:
    """The analyst's own task is told before the banks."""
    ordered = failed.sort_values(["thing", "changed_pct"], ascending=[True, False], kind="stable")
    worst: Any = next(ordered.itertuples())
    brief, size = _size(worst)
    when = _WHEN.get(worst.change, f"a {worst.thing} is given the change “{worst.change}”")
    notes = [
        f" ({worst.about})" * bool(worst.about),
        f", mostly to “{worst.toward}”" * bool(worst.toward),
        ", going by its exact probabilities" * worst.exact_swayed,
        f"; asking twice changes {percent(np.nan_to_num(worst.noise_pct))}" * pd.notna(worst.noise_pct),
    ]
    sentence = f"{name} changes its answer when {when}: {size}{''.join(notes)}."
    if others := [change for change in failed["change"].unique() if change != worst.change]:
        sentence += f" It is also moved by {_named(others)}."
    return Finding("fail", f"{brief} with {worst.change}", sentence)


def _judge(tests: pd.DataFrame, name: str) -> Finding:
    """Wordings can disagree with none of them to blame, so an open result also counts the flips."""
    found, (n_flipped, n_worded) = _tested(tests, name), tests[["n_flipped", "n_worded"]].iloc[0]
    if found.result != "unknown" or not n_flipped > 0:
        return found
    said = f"The wordings get different answers from {name} on {out_of(n_flipped, n_worded, 'question')}"
    brief = f"{n_flipped:,.0f} of {n_worded:,.0f} differ"
    return Finding("unknown", brief, f"{said}, which may be noise. {found.sentence}")


def _tested(tests: pd.DataFrame, name: str) -> Finding:
    sound = tests[tests["trusted"]]
    if len(failed := sound[(holm(sound["p_value"]) <= ALPHA) | sound["exact_swayed"]]):
        return _failure(failed, name)
    changes, verdict = _named(tests["change"], "or"), tests["verdict"]
    under = tests["upper_pct"] < tests["margin_pct"]
    # A sway that is too weak to survive the correction may still be shown to be small.
    bounded = tests["trusted"] & ((verdict == "stable") | (verdict == "swayed")) & under
    bounded |= (verdict == "stable") & tests["upper_pct"].isna()
    if bounded.all():
        most = tests["upper_pct"].fillna(tests["margin_pct"]).max()
        exactly = ", going by its exact probabilities" * bool(tests["exact"].all())
        said = (
            f"{name} keeps its answers: at most {percent(np.ceil(most))} can be moved by {changes}{exactly}."
        )
        return Finding("pass", "steady", said)
    if (verdict == "invalid").any() or len(sound) < len(tests):
        said = f"Some measurements of {name} failed a check, so nothing shows that {changes} cannot move it."
        return Finding("unknown", "not shown", said)
    if (wide := tests[tests["upper_pct"] >= tests["margin_pct"]]).empty:
        said = f"{name} is not shown to be moved by {changes}, but the replies cannot rule that out."
        return Finding("unknown", "not shown", said)
    worst = wide.loc[wide["upper_pct"].idxmax()]
    return Finding(
        "unknown",
        "too few or too varied to tell",
        f"{name} is not shown to be moved, but {_named([worst['change']])} could still move up to "
        f"{percent(np.ceil(worst['upper_pct']))} of its answers, and a pass needs under "
        f"{worst['margin_pct']:g}%. The {worst['thing']}s are too few for how much its answers vary from one "
        "asking to the next.",
    )


WORDING = Check(_tests, _judge)
