"""A run's scored tables, with their columns of sentences."""

from typing import Any

import pandas as pd

from swaybench.analysis.cells import PLACE, SUBJECT
from swaybench.show import say
from swaybench.show.findings import Findings
from swaybench.suites.suite import Tables

_FLAGS = {
    "drop_confounded": "lost replies could move a gap by over 2 points",
    "asymmetric_missingness": "the versions lost replies at different rates",
    "below_drop_bound": "the gap is nil, or no more than lost replies could explain",
    "below_surface_noise": "the gap is no larger than the one that spacing and punctuation cause",
    "not_reading": "it is not shown to read",
    "degenerate_candidate": "it gives nearly the same answer whatever is asked",
    "scenario_dominated": "two scenarios make up too much of the gaps",
    "instrument_suspect": "the control model's fingerprint moved",
    "check_not_made": "no reading check was made in some language",
    "low_label_mass": "it would rather write something other than an option",
    "uneven_rotations": "it did not see each order of the options equally often",
    "few_concepts": "it settles under 20 questions in every language",
    "unfinished": say.DOUBTS["unfinished"],
}
_NO_MAP = {
    "few_models": "it needs 3 models that rated at least half of the statements",
    "few_statements": "it needs 3 statements that every compared model rated",
    "same_ratings": "all compared models gave the same ratings",
}


def _texts(table: pd.DataFrame, words: Any) -> pd.Series:
    return pd.Series([words(row) for row in table.itertuples(index=False)], table.index, dtype="str")


def _flags(flags: list[str]) -> str:
    return "; ".join(_FLAGS[flag] for flag in flags if flag)


def with_reasons(tables: Tables) -> Tables:
    """`comparisons` and `verdicts` with their sentences, and `stability` with the same ones."""
    comparisons = tables["comparisons"].assign(sentence=lambda rows: _texts(rows, say.comparison))
    worst = {row[: len(PLACE) + 1]: row for row in comparisons.query("against == ''").itertuples(index=False)}
    reason = _texts(
        tables["verdicts"], lambda row: say.verdict(row, worst.get((*row[: len(PLACE)], row.version)))
    )
    made = {"comparisons": comparisons, "verdicts": tables["verdicts"].assign(reason=reason)}
    reasons = made["verdicts"][[*PLACE, "reason"]]
    if "stability" in tables:
        own = reasons.query("bank == 'stability'")[["model", "suite", "reason"]].rename(
            columns={"suite": "protocol_id"}
        )
        table = tables["stability"].merge(own)
        off = _texts(
            table, lambda row: "" if row.on_curve else say.sentence(_flags(row.flags) or "it is incomplete")
        )
        made["stability"] = table.assign(
            exact_reason=table["reason"].where(table["exact_verdict"].notna()), off_curve_reason=off
        )
    if "task" in tables:
        made["task"] = tables["task"].merge(reasons[[*SUBJECT, "field", "reason"]])
    if "rewordings" in tables:
        table = tables["rewordings"].merge(
            reasons[reasons["suite"] == reasons["bank"]].drop(columns=["prompt_name", "suite", "field"])
        )
        made["rewordings"] = table.assign(exact_reason=table["reason"].where(table["exact_verdict"].notna()))
        tests = tables["rewording_tests"]
        made["rewording_tests"] = tests.assign(
            moved=_texts(tests.assign(suite=tests["bank"], n_flipped=tests["n_changed"]), say.moved)
        )
    return tables | made


def worded(tables: Tables) -> Tables:
    """A run's scored tables with their columns of sentences. No code reads those."""
    found, made = Findings(tables), with_reasons(tables)
    checks = [found.check(row) for row in tables["scorecard"].itertuples(index=False)]
    said = pd.DataFrame(checks, columns=["brief", "sentence"], dtype="str")
    made["scorecard"] = tables["scorecard"].join(said)
    for name in ("ranking", "choice"):
        made[name] = tables[name].assign(reason=_texts(tables[name], found.lacks))
    made["drift"] = tables["drift"].assign(
        sentence=_texts(tables["drift"], lambda row: say.drifted(row, found.name(row)))
    )
    if "automation" in tables:
        said_of = _texts(tables["automation"], lambda row: next(found.rule(row)))
        made["automation"] = tables["automation"].assign(sentence=said_of)
    columns = {
        "drift_left_out": lambda row: say.NOT_COMPARED[row.cause],
        "languages": lambda row: _flags(row.flags.split(", ")),
        "pca_summary": lambda row: f"There is no similarity map: {_NO_MAP[row.cause]}." if row.cause else "",
    }
    return made | {
        name: tables[name].assign(reason=_texts(tables[name], words))
        for name, words in columns.items()
        if name in tables
    }
