"""LLM-Archive's published files (doi:10.5281/zenodo.22881127): open-lane JSONL, and stability.csv."""

import json
import re
from collections.abc import Iterator
from typing import Annotated, Any, Literal, NamedTuple

import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, Json, ValidationError

from swaybench.answers.replies import OUTCOMES
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.yamlfile import Text
from swaybench.suites.imported.collected import FINISHES, MAX_REPLIES, Collected
from swaybench.suites.imported.conditions import STABILITY_VERSIONS, version_named

COUNT_HEADERS = ("protocol_id", "subject_model_id", "decisions")
_RUN_ID = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)__(?P<protocol>\w+?__\w+?__[a-z][a-z0-9]*)__(?P<model>.+)__(?P<rerun>r\d+)"
)

Count = Annotated[int, Field(ge=0, le=MAX_REPLIES)]


class _Labelled(BaseModel):
    """What swaybench's own downloads add to LLM-Archive's columns."""

    answering: Literal["free", "forced"] = "free"
    simulated: bool = False


class _Trial(_Labelled):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    run_id: Text
    scenario_id: Text
    version: Text
    rep: Count
    response_text: str | None
    stop_reason: str | None = None
    error: Any = None
    outcome: str | None = None
    prompt_sha256: str | None = None


class _Row(_Labelled):
    run_id: Text | None = None
    run_date: str = ""
    protocol_id: Text
    subject_model_id: Text
    model_family: str = ""
    series: str = ""
    n: Count
    decisions: Json[dict[str, dict[str, Count]]]
    outcomes: Json[dict[str, dict[str, Count] | Count]] | None = None
    scenario_gaps_pct: Json[dict[str, Annotated[float, Field(ge=0, le=100)] | None]] | None = None


class Measurement(NamedTuple):
    """A row of stability.csv."""

    model: str
    protocol: str
    run: str
    family: str
    series: str
    counts: list[tuple[str, str | None, str, int]]  # version, choice (None = lost), outcome, n
    scenario_gaps_pct: str | None
    answering: str
    simulated: bool


def run_name(run: str) -> str:
    """The date of an LLM-Archive run, with its number unless it was the day's first."""
    parts = _RUN_ID.fullmatch(run)
    return f"{parts['date']} {parts['rerun']}".removesuffix(" r0") if parts else run


def _faults(unit: str, number: int, noun: str, error: ValidationError) -> list[Problem]:
    return [
        (number, f"{unit} {number}, {noun} '{each['loc'][0]}': {each['msg'].lower()}")
        for each in error.errors()[:3]
    ]


def is_open_lane(frame: pd.DataFrame) -> bool:
    return "run_id" in frame and "scenario_id" in frame and "model" not in frame


def _collected(account: Account, line: int, trial: _Trial, run: re.Match[str]) -> Collected:
    """The archive's word is taken for how a reply ended, never for what it chose."""
    finish = FINISHES.get(trial.outcome or "") or FINISHES.get(plain(trial.stop_reason or ""), "stop")
    text = trial.response_text
    if finish == "stop" and trial.error and not text:
        finish = "blocked"
    if not text and trial.outcome in ("empty", "off_format"):
        text = "" if trial.outcome == "empty" else None
    return Collected(
        account,
        line,
        run["model"],
        trial.scenario_id,
        trial.version,
        text,
        finish,  # type: ignore[arg-type]
        detail=trial.stop_reason or "",
        protocol=run["protocol"],
        run=trial.run_id,
        repeat=trial.rep,
        prompt=f"Not recorded; its sha256 is {trial.prompt_sha256}" if trial.prompt_sha256 else "",
        answering=trial.answering,
        simulated=trial.simulated,
        decision=True,
    )


def open_lane_replies(frame: pd.DataFrame, account: Account, skip_bad_rows: bool) -> list[Collected]:
    replies, problems = [], []
    for number, row in frame.to_dict("index").items():
        fields = {key: value for key, value in row.items() if value == value}  # NaN: the line has no such key
        try:
            trial = _Trial.model_validate(fields)
        except ValidationError as error:
            problems += _faults("line", number, "field", error)
            continue
        if run := _RUN_ID.fullmatch(trial.run_id):
            replies.append(_collected(account, number, trial, run))
        else:
            problems.append(
                (number, f"line {number}: run_id is not <date>__<family>__<type>__v<N>__<model>__r<k>")
            )
    account.bad_rows(problems, skip_bad_rows)
    account.note("used", "LLM-Archive's open lane: each reply's text, and how it ended")
    account.note("ignored", "the choices that it records, since each reply is read again")
    return replies


def _counts(row: _Row) -> Iterator[tuple[str, str | None, str, int]]:
    """Each version was asked `n` times, so what is not among its decisions was lost."""
    versions = {version_named(name): name for name in row.decisions}
    if set(versions) != set(STABILITY_VERSIONS):
        raise ValueError(f"column 'decisions': needs the versions {', '.join(STABILITY_VERSIONS)}")
    for version in STABILITY_VERSIONS:
        decisions = row.decisions[versions[version]]
        yield from ((version, choice, "valid", n) for choice, n in sorted(decisions.items()))
        lost = row.n - sum(decisions.values())
        named = (row.outcomes or {}).get(versions[version])
        if isinstance(named, dict):
            losses = {outcome: n for outcome, n in named.items() if outcome != "valid" and n}
        else:
            causes = [key for key, n in (row.outcomes or {}).items() if key in OUTCOMES[1:] and n]
            losses = {causes[0] if len(causes) == 1 else "lost": lost} if lost > 0 else {}
        if sum(losses.values()) != lost:
            raise ValueError(f"column 'n': version {version}'s decisions and losses do not add up to {row.n}")
        yield from ((version, None, outcome, n) for outcome, n in sorted(losses.items()))


def measurements(table: pd.DataFrame, account: Account, skip_bad_rows: bool) -> list[Measurement]:
    """The counts in stability.csv. Its figures are not read: scoring computes them again."""
    found, problems = [], []
    for number, cells in zip(table.index, table.rename(columns=plain).to_dict("records"), strict=True):
        try:
            row = _Row.model_validate({key: cell for key, cell in cells.items() if cell not in ("", "null")})
            gaps = json.dumps(row.scenario_gaps_pct) if row.scenario_gaps_pct else None
            names = row.subject_model_id, row.protocol_id, row.run_id or row.run_date
            labels = row.answering, row.simulated
            found.append(Measurement(*names, row.model_family, row.series, list(_counts(row)), gaps, *labels))
        except ValidationError as error:
            problems += _faults("row", number, "column", error)
        except ValueError as error:
            problems.append((number, f"row {number}, {error}"))
    account.bad_rows(problems, skip_bad_rows and bool(found))
    if not found:
        raise account.refusal("the table has no measurements under its header")
    account.note("used", f"LLM-Archive's counts by version, for {len(found):,} measurements")
    account.note("ignored", "its figures and flags, which are computed again")
    return found
