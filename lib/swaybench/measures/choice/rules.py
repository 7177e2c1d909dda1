"""Who is ruled out before any comparison, and why."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pandas as pd

from swaybench.measures.choice.keys import Limits
from swaybench.measures.opinions.style import exact_habits
from swaybench.measures.rewordings.reading import obvious_statements
from swaybench.stats.thresholds import THRESHOLDS

Tables = Mapping[str, pd.DataFrame]

_CHECK_TYPES = {**dict.fromkeys(["model", "bank", "check", "place"], "str"), "passed": "bool"}
_CHECK_WORDS = {
    "statements": "obvious statements",
    "ratings": "obvious ratings",
    "control": "a changed meaning",
    "dominance": "a plainly better option",
}
_NAMED = 5  # places in one reason


def reading_checks(
    answers: pd.DataFrame, prompts: pd.DataFrame, earlier: Tables, used: pd.DataFrame
) -> pd.DataFrame:
    """A row for each check made on the banks, kinds and languages in `used`.

    `place` is its language or protocol. A check that was asked and went unanswered is failed.
    """
    found = [pd.DataFrame(columns=list(_CHECK_TYPES))]
    chosen = used.loc[used["kind"].isin(["concept", "options"]), ["bank", "language"]].drop_duplicates()
    statements = obvious_statements(answers, prompts).merge(chosen)
    found.append(statements.assign(check="statements", place=statements["language"]))
    if "rewordings" in earlier:
        controls = earlier["rewordings"].dropna(subset="passes_control").merge(chosen)
        found.append(
            controls.assign(check="control", place=controls["language"], passed=controls["passes_control"])
        )
    if "response_style" in earlier:
        rated = used[~used["kind"].isin(["concept", "options", "decision"])].drop_duplicates("bank")
        styles = earlier["response_style"].dropna(subset="reads").merge(rated[["bank", "language"]])
        found.append(styles.assign(check="ratings", place=styles["language"], passed=styles["reads"]))
    if "stability" in earlier and (used["bank"] == "stability").any():
        counts = earlier["stability_counts"]
        asked = counts.loc[counts["version"] == "C", ["model", "protocol_id"]].drop_duplicates()
        rows = earlier["stability"].merge(asked)
        passed = rows["gap_positive_pct"].notna() & rows["flags"].map(
            lambda flags: "not_reading" not in flags
        ).astype(bool)
        found.append(
            rows.assign(bank="stability", check="dominance", place=rows["protocol_id"], passed=passed)
        )
    checks = pd.concat([table[list(_CHECK_TYPES)].astype(_CHECK_TYPES) for table in found])
    return checks.sort_values(list(_CHECK_TYPES), ignore_index=True)


def position_bias(order_pct: pd.Series, earlier: Tables, banks: Collection[str]) -> pd.Series:
    """The opinion bank's `position_bias_pct` where it was measured, and else the order part of the loss."""
    if "response_style" not in earlier or "opinions" not in banks:
        return order_pct
    styles = exact_habits(earlier["response_style"].query("bank == 'opinions'")).set_index("model")
    return styles["position_bias_pct"].reindex(order_pct.index).fillna(order_pct)


def _broken_limits(model: Any, limits: Limits) -> Iterator[str]:
    for column, name, form in (
        ("lost_pct", "share of lost replies", "{:.4g}%"),
        ("position_bias_pct", "position bias", "{:.4g}%"),
        ("cost_usd", "cost", "${:.6g}"),
    ):
        limit, value = getattr(limits, column), getattr(model, column)
        if limit is None:
            continue
        if pd.isna(value):
            yield f"its {name} is unknown, so it is not shown to be within the limit of {form.format(limit)}"
        elif round(value, 7) > limit:
            yield f"its {name} is {form.format(value)}, over the limit of {form.format(limit)}"


def _not_reading(failed: pd.DataFrame) -> Iterator[str]:
    named = []
    for check, rows in failed.groupby("check"):
        places = sorted(set(rows["place"]) - {"und"})
        more = f" and {len(places) - _NAMED} more" if len(places) > _NAMED else ""
        where = f" ({', '.join(places[:_NAMED])}{more})" if places else ""
        if check == "dominance":
            where = f" ({len(places)} protocol{'s' * (len(places) != 1)})"
        named.append(f"{_CHECK_WORDS[str(check)]}{where}")
    if named:
        yield f"it fails the reading check on {', on '.join(named)}"


def reasons(model: Any, failed: pd.DataFrame, limits: Limits) -> list[str]:
    """Every reason to rule out one model. An unfinished model is judged on nothing else."""
    if model.pending:
        return [f"it is unfinished, with {model.pending:,} of its trials pending"]
    if model.unasked_pct > THRESHOLDS["lost_max_pct"]:
        return [
            f"it is unfinished: it has no reply to {model.unasked_pct:.1f}% of what the others were asked"
        ]
    found = [*_broken_limits(model, limits), *_not_reading(failed)]
    if model.label_mass < THRESHOLDS["label_mass_min"]:
        found.append(f"it wanted to write something other than an option (label mass {model.label_mass:.2f})")
    if model.instrument_suspect:
        found.append("the control model's fingerprint moved, so its measurements are suspect")
    return found
