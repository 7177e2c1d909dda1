"""The scorecard. It makes no measurement of its own, and each row points to the one that it rests on."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy

from swaybench.analysis.cells import PLACE, SUBJECT
from swaybench.analysis.doubts import FEW_CASES, NO_DOUBT
from swaybench.analysis.floors import basis, n_discarded
from swaybench.analysis.reading import READING_FAULTS
from swaybench.analysis.verdicts import worst_first
from swaybench.stats.accuracy import share_interval, z_of
from swaybench.stats.holm import holm
from swaybench.stats.thresholds import THRESHOLDS

Rows = list[Any]  # of a long table, as named tuples

BAR_PCT = 80  # for the mean recall, where the study states no floor
LABEL_BAR_PCT = 50
# With drift's 2.5%, a flawless subject fails anything in at most 5% of runs.
WORDING_ALPHA, LANGUAGES_ALPHA = 0.015, 0.01
RESULTS = ("fail", "unknown", "pass")
POINTER = ["bank", "suite", "field", "language", "version", "against", "label"]


class Finding(NamedTuple):
    result: str
    cause: str
    row: Any = None
    n_failed: int = 0
    n_made: int = 0


class Own(NamedTuple):
    """One subject's rows. Those of a model's banks belong to each of its prompts."""

    verdicts: Rows
    comparisons: Rows
    accuracy: Rows
    recall: Rows
    floors: Rows
    drift: Rows
    drift_left_out: Rows

    def at(self, row: Any) -> Any:
        """The verdict in a row's place. Several fields together have that of one with a fault, if any has."""
        own = [each for each in self.verdicts if (each.suite, each.language) == (row.suite, row.language)]
        return max(own, key=lambda each: (each.field == row.field, bool(each.fault)))

    def by_language(self, verdict: Any) -> bool:
        """Whether its fault is its language's alone, since the suite is sound in another."""
        others = (each for each in self.verdicts if _place(each)[:2] == _place(verdict)[:2])
        return bool(verdict.fault) and any(not each.fault and not each.pending for each in others)

    @property
    def judged(self) -> Rows:
        """The verdicts, but for languages that it does not read. Those fail `languages` alone."""
        return [each for each in self.verdicts if not self.by_language(each)]


def _place(row: Any) -> tuple[str, str, str]:
    return row.suite, row.field, row.language


def _answers(own: Own) -> Finding | None:
    """Each bank on its own, so that good replies to one do not make up for another."""
    rows = sorted(own.judged, key=lambda each: -np.nan_to_num(each.lost_pct))
    for row in rows:
        bank = [each for each in rows if (each.bank, each.field) == (row.bank, row.field)]
        lost, asked = sum(each.n_lost for each in bank), sum(each.n_unchanged for each in bank)
        if row.fault == "lost" and (len(bank) == 1 or 100 * lost > THRESHOLDS["lost_max_pct"] * asked):
            return Finding("fail", "lost", row, lost, asked)
    for row in rows:
        if row.fault in ("lost", "label_mass"):
            return Finding("unknown", row.fault, row, row.n_lost, row.n_unchanged)
    row = max((each for each in rows if each.n_unchanged), key=lambda each: each.decides, default=None)
    return row and Finding("pass", "", row, row.n_lost, row.n_unchanged)


def _reads(own: Own) -> Finding | None:
    made = [each for each in own.judged if pd.notna(each.reads)]
    if failed := [each for each in made if not each.reads]:
        faults = [each.fault for each in failed]
        row = max(failed, key=lambda each: (each.decides, faults.count(each.fault)))
        return Finding(
            "fail", row.fault if row.fault in READING_FAULTS else "unanswered", row, len(failed), len(made)
        )
    for row in own.judged:
        if row.unvaried or (row.fault == "lost" and pd.isna(row.reads)):
            return Finding("unknown", row.fault or "one_answer", row, 0, len(made))
    return Finding("pass", "", max(made, key=lambda each: each.decides), 0, len(made)) if made else None


def _over(share_pct: float, n: float, bar_pct: float, row: Any) -> bool:
    """A pass is corrected for the number of subjects, so that the best of many does not pass by luck."""
    return bool(share_interval(share_pct / 100, n, -z_of(0.025 / row.n_subjects))[0] - row.kind_pct > bar_pct)


def _by_floors(row: Any, own: Own) -> Finding:
    """Each passes or fails when its interval lies wholly on one side."""
    harsh = {each.field: each.harsh_pct for each in own.accuracy if each.prompt_name}
    for each in own.floors:
        if each.high_pct + harsh.get(each.field, 0) < each.floor_pct:
            return Finding("fail", "floor", each)
    for each in own.floors:
        if each.floor_pct and not _over(each.value_pct, each.n_effective, each.floor_pct, row):
            return Finding("unknown", "near_floor", each)
    return Finding("pass", "floors", row)


def bar_of(field: str, floors: Rows) -> float:
    """A lower floor on a field, on a part of it or on the whole lowers its bar, but one on precision."""
    own = (each for each in floors if not field or each.field in (field, ""))
    return min([BAR_PCT, *(each.floor_pct for each in own if each.figure != "precision_pct")])


def _by_labels(row: Any, own: Own, floors: Rows) -> Finding | None:
    """What is wrong with one field. The labels of all the fields share one correction."""
    if (fault := own.at(row).fault) in ("guesses", "one_answer"):
        return Finding("fail", fault, row)
    bar = min(LABEL_BAR_PCT, bar_of(row.field, floors))
    every = [each for each in own.recall if (each.suite, each.language) == (row.suite, row.language)]
    every = [each for each in every if each.n_expected and (each.label or pd.notna(row.chance_pct))]
    floored = {each.label for each in floors if (each.field, each.figure) == (row.field, "recall_pct")}
    labels = [each for each in every if each.field == row.field and each.label not in floored]
    parts = [(each.recall_pct, each.n_expected, "label", each) for each in labels]
    if pd.isna(row.chance_pct):
        parts = [(row.weakest_pct, row.n_weakest, "unusual", row)] * (row.n_weakest < row.n_labelled)
    parts.sort(key=lambda each: each[0])
    for share, n, cause, each in parts:
        p_value = scipy.special.bdtr(np.ceil(round(share * n / 100, 9)), n, bar / 100)
        if max(1, len(every)) * p_value <= THRESHOLDS["alpha"]:
            return Finding("fail", cause, each)
    if parts and not floored and share_interval(row.mean_recall_pct / 100, row.n_balanced)[1] < bar:
        return Finding("fail", *parts[0][2:])  # since the mean is under the bar, so is some label
    wrong = (
        Finding("unknown", cause, each) for share, n, cause, each in parts if n >= FEW_CASES and not share
    )
    return next(wrong, None) if bar else None


def _by_bar(row: Any, floors: Rows) -> Finding | None:
    """A floor on its accuracy takes the bar's place. Under one on the whole, labels are not balanced."""
    stated = {each.field for each in floors if each.figure == "accuracy_pct"}
    if row.field in stated or not (bar := bar_of(row.field, floors)):
        return None
    if row.exact_only and not row.field:
        return Finding("unknown", "no_bar", row)
    if pd.isna(row.chance_pct) and row.accuracy_high_pct + row.harsh_pct < bar:
        return Finding("fail", "bar", row)
    figure = (row.accuracy_pct, row.n_effective) if stated & {""} else (row.mean_recall_pct, row.n_balanced)
    return Finding("pass", "", row) if _over(*figure, bar, row) else Finding("unknown", "few_cases", row)


def _accurate(row: Any, own: Own) -> Finding:
    """Of an answer as a whole. Each of its fields must also pass as it would alone, on its own cases."""
    floors = own.floors if row.prompt_name else []
    fields = [each for each in own.accuracy if (each.suite, each.language) == (row.suite, row.language)]
    found = [
        _by_floors(row, own) if floors else None,
        *(_by_labels(each, own, floors) for each in fields if not each.graded),
        *(_by_bar(each, floors) for each in sorted(fields, key=lambda each: each.field != "")),
    ]
    worst = min(filter(None, found), key=lambda each: RESULTS.index(each.result))
    # Where every case expects one answer, a subject that cannot read would be right on all.
    doubt = own.at(row).fault or row.doubt or "one_label" * (row.constant_pct == 100 and not row.graded)
    settled = worst.result == "fail" or worst.cause == "label" or not doubt
    return (
        worst
        if settled
        else Finding("unknown", doubt, SimpleNamespace(**row._asdict(), label=row.unmeasured))
    )


def _accuracy(own: Own) -> Finding | None:
    """The task's, where there is one; else that of the worst suite and language."""
    rows = [each for each in own.accuracy if not each.field and not own.by_language(own.at(each))]
    rows = [each for each in rows if own.at(each).decides] or rows
    found = [_accurate(each, own) for each in sorted(rows, key=lambda each: each.accuracy_pct)]
    return min(found, key=lambda each: RESULTS.index(each.result), default=None)


def _swayed(rows: Rows, alpha: float) -> Finding | None:
    """A check never passes beside a swayed comparison. It fails if that survives its own correction."""
    valid = [each for each in rows if each.verdict != "invalid"]
    corrected = zip(valid, holm([each.raw_p_value for each in valid]), strict=True)
    swayed = [(each, p) for each, p in corrected if each.verdict == "swayed"]
    shown = [
        each
        for each, p in swayed
        if p <= alpha or (each.method == "exact" and each.effect_pct >= each.margin_pct)
    ]
    if shown:
        worst = max(shown, key=lambda each: (each.decides, each.role == "change"))
        # What is said of a model's banks is the same under each of its prompts.
        counted = [each.verdict for each in valid if each.prompt_name in ("", worst.prompt_name)]
        return Finding("fail", "swayed", worst, counted.count("swayed"), len(counted))
    return Finding("unknown", "perhaps_swayed", swayed[0][0], len(swayed), len(valid)) if swayed else None


def _wording(own: Own) -> Finding | None:
    judged = {_place(each): each for each in own.judged}
    rows = [each for each in own.comparisons if each.factor != "language" and _place(each) in judged]
    if not rows:
        return None
    reworded = [each for each in judged.values() if each.n_changes] or [judged[_place(rows[0])]]
    verdict = max(reworded, key=lambda each: (each.verdict != "stable", np.nan_to_num(each.high_pct)))
    row = next(each for each in rows if _place(each) == _place(verdict) and each.version == verdict.version)
    result = "pass" if verdict.verdict == "stable" else "unknown"
    return _swayed(rows, WORDING_ALPHA) or Finding(result, verdict.cause, row, 0, len(rows))


def _languages(own: Own) -> Finding | None:
    if not (rows := [each for each in own.comparisons if each.factor == "language"]):
        return None
    if unread := [each for each in own.verdicts if own.by_language(each)]:
        asked = {each.language for each in own.verdicts if each.suite in {row.suite for row in unread}}
        return Finding("fail", "unread", unread[0], len({each.language for each in unread}), len(asked))
    row = next((each for each in rows if each.verdict != "stable"), rows[0])
    result = "pass" if row.verdict == "stable" else "unknown"
    return _swayed(rows, LANGUAGES_ALPHA) or Finding(result, row.cause, row, 0, len(rows))


def _drift(own: Own) -> Finding | None:
    """It is judged whatever else is wrong, since a model that starts to refuse has changed."""
    if alarms := [each for each in own.drift if each.alarm]:
        return Finding("fail", "changed", alarms[0], len(alarms), len(own.drift))
    compared = {each.suite for each in own.drift}
    missed = [
        each for each in own.drift_left_out if each.suite not in compared and (each.own or not compared)
    ]
    if missed:
        return Finding("unknown", missed[0].cause, missed[0])
    return Finding("pass", "", own.drift[0], 0, len(own.drift)) if own.drift else None


CHECKS: dict[str, Callable[[Own], Finding | None]] = {
    "answers": _answers,
    "reads": _reads,
    "accuracy": _accuracy,
    "wording": _wording,
    "languages": _languages,
    "drift": _drift,
}


def rows_by_subject(table: pd.DataFrame) -> Callable[[str, str], Rows]:
    """Finds the rows of a model and a prompt. Those of a model's banks belong to each of its prompts."""
    by_model: dict[Any, Rows] = defaultdict(list)
    for row in table.itertuples(index=False):
        by_model[row.model].append(row)
    return lambda model, prompt: [row for row in by_model[model] if row.prompt_name in ("", prompt)]


def subjects_of(verdicts: pd.DataFrame) -> pd.DataFrame:
    """Each model with each of its prompts, and then the models that have none."""
    subjects = verdicts[SUBJECT].drop_duplicates()
    prompted = subjects[subjects["prompt_name"] != ""]
    return pd.concat([prompted, subjects[~subjects["model"].isin(prompted["model"])]], ignore_index=True)


def _allowed(scores: pd.DataFrame) -> pd.DataFrame:
    """However harsh a judge is, a whole answer is right no more often than a field that it does not judge.

    Nor more often than the marks allow, which may be under its judges' figure.
    """
    rows = scores[scores["judged"].notna()]
    apart = [bool(field) and field not in judged for field, judged in rows[["field", "judged"]].to_numpy()]
    ceiling = (
        rows["accuracy_high_pct"].where(apart).groupby([rows[name] for name in SUBJECT]).transform("min")
    )
    room = (ceiling - rows["accuracy_high_pct"]).clip(lower=0).where(rows["field"] == "")
    marked = (rows["ceiling_pct"] - rows["accuracy_high_pct"]).where(rows["field"] == "")
    harsh = rows["harsh_pct"].clip(upper=room).clip(upper=marked)
    return scores.assign(harsh_pct=harsh.mask(apart, 0), kind_pct=rows["kind_pct"].mask(apart, 0))


def check(tables: Mapping[str, pd.DataFrame], doubts: pd.DataFrame | None = None) -> pd.DataFrame:
    """A row for each subject, and each check that the study makes of any: `pass`, `fail` or `unknown`.

    `tables` has `verdicts`, `comparisons`, `accuracy` and `recall`; and `floors`, `task_tuning`, `drift`
    and `drift_left_out`, if any. `doubts` are the task's.
    """
    verdicts, scores = tables["verdicts"], basis(tables, "accuracy")
    scores = scores.assign(**NO_DOUBT) if doubts is None else scores.join(doubts, on=SUBJECT)
    scores = (_allowed(scores) if "judged" in scores and scores["judged"].notna().any() else scores).fillna(
        NO_DOUBT
    )
    decides = verdicts.groupby(["suite", "language"])["decides"].any()
    discarded = n_discarded(tables) * (scores["prompt_name"].ne("") & ~scores["held_out"])
    given = {
        **tables,
        "comparisons": worst_first(tables["comparisons"]).join(decides, on=["suite", "language"]),
        "accuracy": scores.assign(
            n_subjects=scores.groupby(PLACE[3:])["model"].transform("size") + discarded
        ),
        "recall": basis(tables, "recall"),
    }
    finders = [rows_by_subject(given.get(name, pd.DataFrame())) for name in Own._fields]
    found = {}
    for model, prompt in subjects_of(verdicts).to_numpy():
        own = Own._make(rows_of(model, prompt) for rows_of in finders)
        pending = sum(each.pending for each in own.verdicts)
        for name, judge in CHECKS.items():
            finding = judge(own)
            if pending and (finding or name == "answers") and not (finding and finding.cause == "changed"):
                finding = (finding or Finding("", ""))._replace(result="unknown", cause="unfinished")
            found[model, prompt, name] = finding
    made = {name for (*_, name), finding in found.items() if finding}
    rows = [
        (*key, result, cause, *(getattr(row, name, "") for name in POINTER), n_failed, n_made)
        for key, finding in found.items()
        if key[2] in made
        for result, cause, row, n_failed, n_made in [finding or Finding("unknown", "not_asked")]
    ]
    types = dict.fromkeys([*SUBJECT, "check", "result", "cause", *POINTER], "str") | {
        "n_failed": int,
        "n_made": int,
    }
    return pd.DataFrame(rows, columns=list(types)).astype(types).fillna("")
