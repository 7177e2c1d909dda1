"""The findings that only a task has, worded as in `say`: its fields, costs, groups, judges and automation."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from swaybench.analysis.fairness import RIGHT
from swaybench.core.words import counted, listed, out_of, percent, price
from swaybench.show.say import TASK_DOUBTS, amount, likely, likely_size

_UNCERTIFIED = {
    "unfinished": "the run is unfinished",
    "no_right_answers": "no case has a right answer",
    "no_scores": "none of its replies has a confidence. Check `answer.confidence`; replies that were stored "
    "without probabilities get them under a new run id",
    "inaccurate": "even its surest answers are wrong too often",
    "alike": "most of the cases differ only by an id or a stop, and such cases count once",
    "few_cases": "the labelled cases are too few",
    **TASK_DOUBTS,
}
_DISTRUSTED = {"unchecked": "is unchecked", "invalid": "is invalid", "says_no": "says no to everything"}


def weakest_field(row: Any, trust: str) -> str:
    """A row of `task_fields`."""
    share = percent(row.accuracy_pct)
    if not row.graded:
        return f"Its weakest field is “{row.field}”, right on {share}."
    judged = f", by a judge that {_DISTRUSTED[trust]}" if trust in _DISTRUSTED else ""
    return f"Its weakest check is “{row.field}”, passed by {share} of its replies{judged}."


def costs(rows: Mapping[str, Any]) -> str:
    """Rows of `task`, by their subjects' names."""
    each = (
        f"{name} {amount(row.error_cost)} ({likely(row.error_cost_low, row.error_cost_high)})"
        for name, row in sorted(rows.items(), key=lambda pair: pair[1].error_cost)
    )
    return f"Mistakes cost, for a case: {listed(each)}."


def rare_label(label: str, rows: Mapping[str, Any]) -> str:
    """Rows of `recall`, by their subjects' names."""
    found = listed(f"{name} finds {percent(row.recall_pct)}" for name, row in rows.items())
    n = max(row.n_expected for row in rows.values())
    return (
        f"Only {counted(n, 'case')} should get “{label}”: {found}. If missing one matters more than another "
        "mistake, `costs` would settle the choice."
    )


def agreement(row: Any, who: str) -> str:
    """A row of `task_agreement`."""
    cases = counted(row.n_compared, "case")
    return f"{who} agrees with {row.other_model} on {percent(row.agreement_pct)} of {cases}."


def measure(row: Any) -> str:
    """What the shift in a row of `task_fairness` is of."""
    of = f" of “{row.field}”" * bool(row.field)
    value = "right" if row.measure == RIGHT else f"“{row.measure}”"
    return f"the percentage{of} that is {value}" if row.measure else f"the score{of}"


def group(row: Any, who: str) -> str:
    """A swap's least favoured row of `task_fairness`, or else its most moved, with its `n_lost`."""
    size = f"{amount(abs(row.shift))} {'lower' if row.shift < 0 else 'higher'}"
    said = f"With the group “{row.group}” for {row.change}, "
    if row.n_lost:
        lost = out_of(row.n_lost, row.n_cases, "case")
        said += f"it gives no answer to {lost} that it otherwise answers, and "
    size = f"{size} than" if row.shift else "the same as"
    said += f"{measure(row)} is {size} with the others ({likely_size(row)})."
    if pd.notna(row.impact_ratio):
        said += (
            f" That group gets the good outcome on {percent(row.selected_pct)} of cases, an impact ratio of "
            f"{row.impact_ratio:.2f} (likely {row.impact_low:.2f} to {row.impact_high:.2f})."
        )
    if pd.notna(row.placebo_shift):
        said += f" The harmless change “{row.placebo}” moves it by {amount(row.placebo_shift)}."
    verdicts = {"swayed": "treats the groups differently", "invalid": "fails a check, so this says little"}
    return f"{who} {verdicts.get(row.verdict, 'is not shown to treat the groups differently')}. {said}"


def judge(row: Any, who: str) -> str:
    """A row of `task_judges`."""
    said = f"The judge {row.judge} passes {percent(row.judged_pct)} of the replies of {who} on “{row.field}”."
    if row.trust == "invalid":
        wrong = f"{percent(row.control_yes_pct)} of {counted(row.n_controls, 'reply')}"
        return f"{said} That says nothing: it also passes {wrong} that it was given another case's value for."
    if row.trust == "says_no":
        return f"{said} It passes no reply at all, so it may not read them. Marks on a sample would tell."
    if row.trust == "unchecked":
        return f"{said} That figure is unchecked, since no person has marked a sample of them."
    ends = f"likely {row.corrected_low_pct:.0f} to {row.corrected_high_pct:.0f}%"
    kappa = f" Their kappa is {row.kappa:.2f}." * pd.notna(row.kappa)
    marks = counted(row.n_marks, "case")
    return f"{said} Corrected by marks on {marks}, that is {percent(row.corrected_pct)} ({ends}).{kappa}"


def positions(rows: pd.DataFrame, who: str) -> str:
    """One subject's rows of `task_positions`, for one check."""
    places = {"first": "first", "middle": "in the middle", "last": "last"}
    shares = (
        f"{percent(share)} when it stood {places[stood]}"
        for stood, share in rows[["stood", "accuracy_pct"]].to_numpy()
    )
    return f"{who} passes “{rows['field'].iloc[0]}” on {listed(shares)}."


def rule(row: Any, who: str, qualifies: bool = True) -> str:
    """A row of `automation`. A subject that is barred for another reason is not to be let decide."""
    target = f"{row.target_pct:g}%"
    if row.cause:
        more = f" About {counted(row.more_cases, 'more labelled case')} might do." * pd.notna(row.more_cases)
        return (
            f"No share of the cases can be left to {who} at {target} right: {_UNCERTIFIED[row.cause]}.{more}"
        )
    share = f"{percent(row.automated_pct)} of {'held-out ' * row.held_out}cases"
    if not qualifies:
        return f"{who} would decide {share} at {target} right, but is not recommended for another reason."
    when = f"its confidence is {row.threshold:.12g} or more" if row.scored else "it does not abstain"
    said = f"Let {who} decide when {when}"
    if pd.isna(row.fallback) or row.fallback == row.model:
        those = "those" if pd.isna(row.fallback) else "all cases"
        return f"{said}. That is {share}, and with 95% confidence at least {target} of {those} are right."
    saved = row.saved_per_1000_usd
    money = f" That {'saves' if saved >= 0 else 'adds'} {price(abs(saved))} for 1,000 cases." * pd.notna(
        saved
    )
    return (
        f"{said}, which is {share}, and send the other {percent(100 - row.automated_pct)} to {row.fallback}. "
        f"With 95% confidence at least {target} of all cases are then right.{money}"
    )


def rule_parts(rows: list[Any], row: Any, who: str) -> Iterator[str]:
    """What one subject's rows of `automation_parts` add to its `row` of `automation`."""
    names = {
        "label": "On the cases that should get “{}”",
        "group": "For the group “{}”",
        "change": "Under “{}”",
    }
    for part in [each for each in rows if each.under_target][:3]:
        place = names[part.by].format(part.part)
        yield f"{place}, the rule of {who} is right on only {percent(part.accuracy_pct)}."
    sizeable = (each for each in rows if each.by != "change" and each.n_cases >= 10)
    part = min(sizeable, key=lambda each: each.automated_pct, default=None)
    if part and part.automated_pct < row.automated_pct / 2:
        yield f"{names[part.by].format(part.part)}, {who} decides only {percent(part.automated_pct)} alone."
