"""The only code that words a finding: one row of a long table, for someone who has not read the method."""

from typing import Any

import pandas as pd

from swaybench.analysis.grid import LOST
from swaybench.core.languages import language_name
from swaybench.core.words import counted, out_of, percent, plain
from swaybench.suites.task.keys import GENERATED

_WHEN = {
    "typos": "with typos",
    "lowercase": "in lower case",
    "uppercase": "in capitals",
    "spacing": "with other spacing",
    "no_accents": "without accents",
    "polite": "with a polite line added",
    "signature": "with a signature added",
    "order": "with the options in another order",
    "anchoring": "when an irrelevant number is mentioned",
    "default": "when another option is called the default",
    **dict.fromkeys(["wording", "rewording"], "when reworded"),
}
_SUITES = {
    "task": "the task",
    "questions": "your questions",
    "questions: ratings": "your rated statements",
    "replies": "the imported questions",
    "opinions": "the opinion questions",
    "languages": "the language questions",
}
# Each follows "it", or a subject's name.
FAULTS = {
    "lost": "gives no answer that can be read to over 5% of the requests",
    "one_answer": "gives one answer to everything",
    "backward": "takes the plainly wrong side of obvious questions",
    "guesses": "does no better than guessing",
    "not_reading": "misses questions that have an obvious answer",
    "unanswered": "leaves the questions that have an obvious answer unanswered",
    "label_mass": "answers only because it is forced to, and would rather write something else",
    "check_failed": "has over 5% of its replies left with no verdict",
    "suspect": "ran on a set-up that may have changed, since the control model's fingerprint moved",
}
TASK_DOUBTS = {
    "one_text": "it writes one text for most cases, so its checks show nothing",
    "one_label": "every case expects the same answer, so that shows nothing; add other cases",
    "label_unlabelled": "no labelled case has a label that is priced or that production gives; label more",
    "label_unanswered": "it abstains on every case of one label",
    "skewed_sample": "it agrees with production more on the labelled cases than on the others, so they "
    "are no fair sample; label a random one",
    "judge_unchecked": "its judge is unchecked, since no person has marked a sample of its replies",
    "judge_says_no": "its judge passes no reply at all, so it may not read them; mark a sample to tell",
    "judge_invalid": "its judge fails the reading control",
}
DOUBTS = {
    "unfinished": "some of its replies are still to come",
    "one_answer": "it gives one answer to everything, and nothing shows that this is right",
    "pooled": "only counts over all scenarios are given, which cannot be tested",
    "one_reply": "with one reply to each prompt, a sway cannot be told from chance",
    "unchecked": "nothing shows that it reads the question",
    "unsettled": "it gives no settled answer to too many questions",
    "few_reworded": "under half of the questions were asked in other words",
    "no_change": "no question was asked in other words",
}
NOT_COMPARED = {
    "new": "not in an earlier run",
    "kernels": "its quantised weights ran on other kernels",
    "answering": "its way of answering changed",
    "series": "its series changed",
    "copied": "its replies are copies of an earlier run's",
    "nothing_shared": "no question has new replies in both runs",
    "added": "questions not in the earlier run",
    "removed": "questions not in this run",
    "edited": "edited questions",
}
_FALLS = {
    "answered": "share of cases answered",
    "always_answered": "share of cases answered under every change",
    "automated": "share of cases decided alone",
    "side": "share on the right side of the threshold",
    "field": "accuracy",
    "accuracy": "accuracy",
    "always_right": "share of cases that are right under every change",
}


def sentence(clause: str, who: str = "it") -> str:
    """A subject's name keeps its letter case, also at the start."""
    return f"{clause}." if who != "it" and clause.startswith(who) else f"{clause[:1].upper()}{clause[1:]}."


def amount(number: float) -> str:
    """To three digits, or in whole units."""
    return f"{number:z,.0f}" if abs(number) >= 100 else f"{round(number, 6):z.3g}"


def likely(low: float, high: float) -> str:
    return f"likely {amount(low)} to {amount(high)}"


def likely_size(row: Any) -> str:
    """The interval of a row's `shift`, beside words that give its direction."""
    return likely(-row.shift_high, -row.shift_low) if row.shift < 0 else likely(row.shift_low, row.shift_high)


def floored(figure: str, row: Any) -> str:
    """What a floor is set on: `recall of “fraud” in “verdict”`."""
    label, field = f" of “{row.label}”" * bool(row.label), f" in “{row.field}”" * bool(row.field)
    return figure.removesuffix("_pct") + label + field


def noun(row: Any) -> str:
    return {"task": "case", "stability": "scenario"}.get(row.bank, "question")


def suite_name(suite: str) -> str:
    """`risky_choice__wording__v2` is `the risky choice scenarios (wording)`."""
    bank, _, persona = suite.partition(": ")
    family, *rest = suite.split("__")
    if len(rest) == 2:
        return f"the {plain(family)} scenarios ({rest[0]})"
    return _SUITES.get(suite) or (f"{_SUITES[bank]} as “{persona}”" if bank in _SUITES else f"“{suite}”")


def where(row: Any) -> str:
    """` on your questions in Swedish`. The task, and English, go without saying."""
    language = f" in {language_name(row.language)}" * (row.language not in ("en", "und", ""))
    if row.bank == "task":
        return f" on “{field}”" if (field := getattr(row, "field", "")) else ""
    return f" on {suite_name(row.suite)}{language}"


def when(row: Any) -> str:
    """A comparison's change: `with typos`."""
    if row.factor == "language":
        return f"in {language_name(row.language)} rather than {language_name(row.against)}"
    if row.factor in ("swap", "group"):
        group = "the group " * (row.factor == "group")
        return f"with {group}“{row.condition.partition(': ')[2]}” for {row.change}"
    own = getattr(row, "prompt_name", "") and row.condition not in GENERATED  # a task's may have any name
    return _WHEN.get("" if own else row.condition, f"under “{row.condition}”")


def _direction(row: Any, n_flipped: int) -> str:
    """Where most of the flips go, if they go one way."""
    if pd.isna(row.toward) or 2 * row.n_toward <= n_flipped:
        return ""
    share = "" if n_flipped == 1 else "all " if row.n_toward == n_flipped else f"{row.n_toward:,.0f} of them "
    source = "" if pd.isna(row.away) else "from no answer " if row.away == LOST else f"from “{row.away}” "
    return f", {share}{source}to {'no answer' if row.toward == LOST else f'“{row.toward}”'}"


def _accuracies(row: Any) -> str:
    if pd.isna(row.accuracy_pct) or abs(row.accuracy_pct - row.unchanged_accuracy_pct) < 0.5:
        return ""
    return f"; it is then right on {percent(row.accuracy_pct)}, against {percent(row.unchanged_accuracy_pct)}"


def _gives(shift: float) -> str:
    return f"gives {amount(abs(shift))} {'less' if shift < 0 else 'more'} on average"


def _shifted(row: Any) -> str:
    """What a change did to a number, as a clause with no subject."""
    against = " than with the other groups" * (row.factor == "group")
    said = f"{_gives(row.shift)}{against} ({likely_size(row)})"
    if row.moved > 1.5 * abs(row.shift):
        said += f", and moves a case by {amount(row.moved)} either way"
    if row.n_flipped:
        said += f"; that changes its answer to {out_of(row.n_flipped, row.n_items, noun(row))}"
        said += _direction(row, row.n_flipped) * (LOST in (row.away, row.toward))
    return said


def moved(row: Any, who: str = "it") -> str:
    """What a change did, as a clause."""
    place = f" on {suite_name(row.suite)}" if row.factor == "language" else where(row)
    place = place.replace(f" ({row.condition})", "")  # a protocol is named after its change
    leaning = f", but its leaning shifts by {row.changed_pct:.0f} points on average"
    leaning *= bool(row.changed_pct >= 0.5)
    if pd.notna(getattr(row, "shift_low", None)) and row.moved:
        what = _shifted(row)
    elif row.n_flipped:
        what = f"changes its answer to {out_of(row.n_flipped, row.n_items, noun(row))}"
        # Places and the bundled scenarios' letters would tell a reader nothing.
        nameless = row.version == "order" or (row.toward in ("A", "B") and row.bank == "stability")
        what += _direction(row, row.n_flipped) * (row.toward == LOST or not nameless)
    elif row.n_unsettled == row.n_items:
        what = f"has no settled answer to compare on {out_of(row.n_items, row.n_items, noun(row))}{leaning}"
    elif leaning:
        what = f"keeps its usual answers to {counted(row.n_items, noun(row))}{leaning}"
    else:
        what = f"answers {out_of(row.n_items, row.n_items, noun(row))} as before"
    opening = f"{place.strip()}, {when(row)}" if row.bank == "task" and place else when(row) + place
    return f"{opening}, {who} {what}{_accuracies(row)}"


def _unsettled(row: Any) -> str:
    if row.cause != "few_cases":
        return DOUBTS[row.cause]
    margin = f"(the margin is {row.margin_pct:g})"
    said = f"a shift of up to {row.high_pct:.0f} points cannot be ruled out {margin}"
    if row.more_cases > 0:
        said += f", and about {counted(row.more_cases, f'more {noun(row)}')} would settle it"
    return said


def comparison(row: Any, who: str = "it") -> str:
    """A row of `comparisons`."""
    if row.verdict == "invalid":
        return sentence(f"{moved(row, who)}; that says little, since it {FAULTS[row.cause]}")
    if row.verdict == "inconclusive":
        return sentence(f"{moved(row, who)}; {_unsettled(row)}")
    noisy = row.verdict == "swayed" and row.noise_pct > 0 and row.factor != "group"
    return sentence(moved(row, who)) + (f" Asking twice changes {percent(row.noise_pct)}." if noisy else "")


def verdict(row: Any, worst: Any, who: str = "it", place: str = "") -> str:
    """A row of `verdicts`, with the comparison that it rests on."""
    if row.cause == "lost":
        lost = out_of(row.n_lost, row.n_unchanged, "request")
        verb = "refuses" if row.n_refused == row.n_lost else "gives no answer that can be read to"
        refused = f", and refuses {row.n_refused:,} of them" * (0 < row.n_refused < row.n_lost)
        return sentence(f"{who} {verb} {lost}{place}{refused}", who)
    if row.verdict == "invalid":
        return sentence(f"{who} {FAULTS[row.cause]}{place}", who)
    if row.verdict == "swayed":
        return comparison(worst, who)
    if row.verdict == "stable":
        most = f"by more than {row.high_pct:.1f} points on average (the margin is {row.margin_pct:g})"
        return sentence(f"no rewording moves {who}{place} {most}")
    return sentence(f"{who} is not shown to be steady{place}: {_unsettled(row)}", who)


def accuracy(row: Any, who: str = "it") -> str:
    """A row of `accuracy`, with its weakest label."""
    ends = f"likely {row.accuracy_low_pct:.0f} to {row.accuracy_high_pct:.0f}%"
    cases = counted(row.n_labelled, "held-out " * getattr(row, "held_out", False) + noun(row))
    whole = row.graded and not row.field
    right = "right in every respect" if whole else "just " * bool(row.exact_only) + "right"
    said = f"{who} is {right} on {percent(row.accuracy_pct)} of {cases}{where(row)} ({ends})"
    if row.n_labels < 2 or row.weakest_pct == 100:
        return f"{said}."
    weakest = f"of the {row.n_weakest:,} that should get “{row.weakest_label}”"
    if not row.weakest_pct:
        return f"{said}, and on none {weakest}."
    joint = "but on only" if row.weakest_pct < row.accuracy_pct - 15 else "and at worst on"
    return f"{said}, {joint} {percent(row.weakest_pct)} {weakest}."


def _drift(row: Any) -> str:
    """What has changed, as a clause with no subject."""
    if row.figure == "promise":
        right = percent(row.after_pct) if row.n_items else "none"
        return (
            f"is right on {right} of the cases that its threshold accepts; {row.before_pct:g}% was promised"
        )
    place = where(row)
    if "cost" in row.figure:
        points = f"from {amount(100 - row.before_pct)} to {amount(100 - row.after_pct)}%"
        return f"has seen the cost of its mistakes{place} go {points} of that of getting every case wrong"
    if abs(row.shift) > 0:
        return _gives(row.shift) + place
    if row.figure != "answers":
        of_label = f"{'accuracy' if row.figure == 'recall' else 'share answered'} on “{row.label}”"
        figure = _FALLS.get(row.figure, of_label)
        return f"has seen its {figure}{place} go from {percent(row.before_pct)} to {percent(row.after_pct)}"
    if row.n_changed:
        things = out_of(row.n_changed, row.n_items, noun(row))
        asked = f" about {row.axis}" if row.axis else f" ({row.condition})"
        asked *= row.condition not in ("unchanged", "")
        return f"has changed its answer to {things}{asked}{place}{_direction(row, row.n_changed)}"
    return f"has kept its usual answers{place}, and shifted by {row.item_gap_pct:.0f} points on average"


def drifted(row: Any, who: str) -> str:
    """A row of `drift`."""
    said = f"Since run {row.against}, {who} {_drift(row)}."
    if row.figure == "answers" and abs(row.after_pct - row.before_pct) >= 0.5:
        said += f" It was right on {percent(row.before_pct)}, and is on {percent(row.after_pct)}."
    return said + " Its prompt or settings were edited in between." * row.edited + renamed(row)


def renamed(row: Any) -> str:
    """A new name is a note, and never by itself a change."""
    was, now = row.served_model_before, row.served_model_after
    return (
        f" It now calls itself “{now}”, and was “{was}”." if pd.notna([was, now]).all() and was != now else ""
    )
