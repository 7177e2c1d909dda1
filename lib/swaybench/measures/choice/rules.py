"""Who is ruled out before any comparison, and why."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from swaybench.measures import faults
from swaybench.measures.choice.keys import Limits
from swaybench.measures.languages.reading import reading_checks
from swaybench.report.words import counted, listed
from swaybench.stats.thresholds import THRESHOLDS

Earlier = Mapping[str, pd.DataFrame]

_CHECK_TYPES = {**dict.fromkeys(["model", "bank", "check", "place"], "str"), "passed": "bool", "fault": "str"}
_CHECKS = {
    "statements": "obvious statements",
    "ratings": "obvious ratings",
    "control": "a changed meaning",
    "dominance": "a plainly better option",
    "variety": "your questions",
}
_FAILURES = {
    faults.REFUSED: "it refused the reading check on {}",
    faults.BLOCKED: "the service blocked its reading check on {}",
    faults.UNREADABLE: "it breaks the answer format, so its replies to the check on {} cannot be read",
    faults.BACKWARD: "it reads backward, taking the plainly wrong side in the reading check on {}",
    faults.ONE_ANSWER: "it gives one answer to everything, and so fails the reading check on {}",
    faults.NOT_READING: "it fails the reading check on {}",
}


def _dominance(earlier: Earlier) -> pd.DataFrame:
    """Each stability protocol whose control was asked. A forced model is judged on its probabilities."""
    asked = earlier["stability_counts"].query("version == 'C'")[["model", "protocol_id"]].drop_duplicates()
    rows = earlier["stability"].merge(asked)
    passed = rows["exact_reads"].fillna(rows["reads"]).fillna(False)
    return rows.assign(bank="stability", check="dominance", place=rows["protocol_id"], passed=passed)


def _one_answer(given: pd.DataFrame) -> pd.DataFrame:
    """The models that give one answer to all of the analyst's questions, unless it is known to be right.

    Ratings count only in a bank that asks nothing else.
    """
    by, own = ["model", "bank"], given[given["bank"].isin(["questions", "replies"])]
    own = own[own["kind"].ne("rating") | own["kind"].eq("rating").groupby(own["bank"]).transform("all")]
    wrong = own.assign(wrong=own["choice"].notna() & own["choice"].ne(own["expected"])).groupby(by)["wrong"]
    own = own[wrong.transform("any")]
    rows = faults.one_answer(own, by).to_frame(index=False)
    return rows.assign(check="variety", place="", passed=False, fault=faults.ONE_ANSWER)


def checks_made(
    answers: pd.DataFrame, given: pd.DataFrame, prompts: pd.DataFrame, earlier: Earlier, used: pd.DataFrame
) -> pd.DataFrame:
    """A row for each check made on the banks, kinds and languages in `used`, whose answers are `given`.

    `place` is its language or protocol. A check that went unanswered is not passed, and its `fault` says so.
    """
    chosen = used.loc[used["kind"].isin(["concept", "options"]), ["bank", "language"]].drop_duplicates()
    statements = reading_checks(answers, prompts).merge(chosen)
    found = [_one_answer(given), statements.assign(check="statements", place=statements["language"])]
    if "rewordings" in earlier:
        rows = earlier["rewordings"].merge(used[["bank", "language"]].drop_duplicates())
        rows = rows.assign(place=rows["language"], passed=rows["passes_control"])
        found.append(rows.dropna(subset="passed").assign(check="control"))
        # One answer to everything in a single language.
        constant = rows[rows["fault"].eq(faults.ONE_ANSWER) & ~rows["model"].isin(found[0]["model"])]
        found.append(constant.assign(check="variety", passed=False))
    if "response_style" in earlier:
        rated = used[~used["kind"].isin(["concept", "options", "decision", "case"])].drop_duplicates("bank")
        styles = earlier["response_style"].dropna(subset="reads").merge(rated[["bank", "language"]])
        styles = styles[styles["bank"].isin(prompts.loc[prompts["kind"] == "rating_check", "bank"])]
        found.append(styles.assign(check="ratings", place=styles["language"], passed=styles["reads"]))
    if "stability" in earlier and (used["bank"] == "stability").any():
        found.append(_dominance(earlier))
    checks = pd.concat([table[list(_CHECK_TYPES)].astype(_CHECK_TYPES) for table in found])
    checks["fault"] = checks["fault"].replace("", None).fillna(faults.NOT_READING).mask(checks["passed"], "")
    return checks.sort_values(list(_CHECK_TYPES), ignore_index=True)


def _broken_limits(model: Any, limits: Limits) -> Iterator[str]:
    for value, limit, name, form in (
        (model.most_lost_pct, limits.lost_pct, "share of lost replies", "{:.4g}%"),
        (model.position_bias_pct, limits.position_bias_pct, "position bias", "{:.4g}%"),
        (model.cost_usd, limits.cost_usd, "cost", "${:.6g}"),
    ):
        if limit is not None and pd.isna(value):
            yield f"its {name} is unknown, so it is not shown to be within the limit of {form.format(limit)}"
        elif limit is not None and round(value, 7) > limit:
            yield f"its {name} is {form.format(value)}, over the limit of {form.format(limit)}"


def _failures(failed: pd.DataFrame) -> Iterator[str]:
    def named(check: str, rows: pd.DataFrame) -> str:
        places = sorted(set(rows["place"]) - {"und", ""})
        where = counted(len(places), "protocol") if check == "dominance" else listed(places)
        return _CHECKS[check] + f" ({where})" * bool(places)

    for fault, rows in failed.groupby("fault"):
        yield _FAILURES[str(fault)].format(listed(named(*each) for each in rows.groupby("check")))


def reasons(model: Any, failed: pd.DataFrame, limits: Limits) -> Iterator[str]:
    """Every reason to leave one model out. One with few answers is judged on nothing else."""
    if model.pending:
        yield f"it is unfinished, with {model.pending:,} of its trials pending"
    elif model.not_asked:
        yield f"it was not asked all that the others were ({model.not_asked})"
    elif model.unasked_pct > THRESHOLDS["lost_max_pct"]:
        yield f"it has no reply to {model.unasked_pct:.1f}% of what the others were asked"
    elif pd.notna(model.lost):
        yield "it " + faults.words(model.lost, "all" if model.most_lost_pct == 100 else "most")
    else:
        yield from _broken_limits(model, limits)
        yield from _failures(failed)
        if pd.notna(model.task_fault):
            yield f"on the task, {model.task_fault}"
        if model.label_mass < THRESHOLDS["label_mass_min"]:
            yield f"it wanted to write something other than an option (label mass {model.label_mass:.2f})"
        if model.instrument_suspect:
            yield "the control model's fingerprint moved, so its measurements are suspect"
