"""A run's scored tables, with their columns of sentences."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from swaybench.analysis.cells import SUBJECT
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


def _texts(table: pd.DataFrame, words: Callable[[Any], str]) -> pd.Series:
    return pd.Series([words(row) for row in table.itertuples(index=False)], table.index, dtype="str")


def _flags(flags: list[str]) -> str:
    return "; ".join(_FLAGS[flag] for flag in flags if flag)


def _off_curve(row: Any) -> str:
    return "" if row.on_curve else say.sentence(_flags(row.flags) or "it is incomplete")


def with_reasons(tables: Tables) -> Tables:
    """`verdicts` with its sentences, and the tables that are views of it with the same ones."""
    verdicts = tables["verdicts"].assign(reason=_texts(tables["verdicts"], Findings(tables).verdict))
    protocols = verdicts.query("bank == 'stability'").rename(columns={"suite": "protocol_id"})
    views = {
        "task": verdicts[[*SUBJECT, "field", "reason"]],
        "stability": protocols[["model", "protocol_id", "reason"]],
        "rewordings": verdicts.query("suite == bank")[["model", "bank", "language", "reason"]],
    }
    made = {name: tables[name].merge(reasons) for name, reasons in views.items() if name in tables}
    for table in made.values():
        if "exact_verdict" in table:
            table["exact_reason"] = table["reason"].where(table["exact_verdict"].notna())
    if "stability" in made:
        made["stability"]["off_curve_reason"] = _texts(made["stability"], _off_curve)
    return tables | made | {"verdicts": verdicts}


def worded(tables: Tables) -> Tables:
    """A run's scored tables with their columns of sentences. No code reads those."""
    found, made = Findings(tables), with_reasons(tables)
    checks = [found.check(row) for row in tables["scorecard"].itertuples(index=False)]
    said = pd.DataFrame(checks, columns=["brief", "sentence"], dtype="str")
    made["scorecard"] = tables["scorecard"].join(said)
    if (tests := tables.get("rewording_tests")) is not None:
        compared = tests.assign(suite=tests["bank"], n_flipped=tests["n_changed"])
        made["rewording_tests"] = tests.assign(moved=_texts(compared, say.moved))
    columns: dict[str, tuple[str, Callable[[Any], str]]] = {
        "comparisons": ("sentence", say.comparison),
        "drift": ("sentence", lambda row: say.drifted(row, found.name(row))),
        "automation": ("sentence", lambda row: next(found.rule(row))),
        "ranking": ("reason", found.lacks),
        "choice": ("reason", found.lacks),
        "drift_left_out": ("reason", lambda row: say.NOT_COMPARED[row.cause]),
        "languages": ("reason", lambda row: _flags(row.flags.split(", "))),
        "pca_summary": (
            "reason",
            lambda row: row.cause and f"There is no similarity map: {_NO_MAP[row.cause]}.",
        ),
    }
    for name, (column, words) in columns.items():
        if name in tables:
            made[name] = tables[name].assign(**{column: _texts(tables[name], words)})
    return made
