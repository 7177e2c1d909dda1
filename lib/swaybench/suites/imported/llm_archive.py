"""LLM-Archive's published files (doi:10.5281/zenodo.22881127): open-lane JSONL, and stability.csv."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Annotated, Any, Literal, TypeVar

import pandas as pd
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, Json, ValidationError

from swaybench.answers.replies import OUTCOMES
from swaybench.inputs.sheets.account import Account, Problem
from swaybench.inputs.sheets.cells import plain
from swaybench.inputs.yamlfile import Text
from swaybench.suites.imported.collected import FINISHES, MAX_REPLIES, Collected
from swaybench.suites.imported.conditions import version_named
from swaybench.suites.stability.design import VERSIONS

COUNT_HEADERS = ("protocol_id", "subject_model_id", "decisions")
_RUN_ID = re.compile(
    r"(?P<date>\d{4}-\d\d-\d\d)__(?P<protocol>\w+?__\w+?__[a-z][a-z0-9]*)__(?P<model>.+)__(?P<rerun>r\d+)"
)

Count = Annotated[int, Field(ge=0, le=MAX_REPLIES)]
Read = TypeVar("Read")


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


class Measurement(_Labelled):
    """A row of stability.csv."""

    run: str = Field("", validation_alias=AliasChoices("run_id", "run_date"))
    protocol: Text = Field(alias="protocol_id")
    model: Text = Field(alias="subject_model_id")
    family: str = Field("", alias="model_family")
    series: str = ""
    n: Count
    decisions: Json[dict[str, dict[str, Count]]]
    outcomes: Json[dict[str, dict[str, Count] | Count]] | None = None
    scenario_gaps_pct: Json[dict[str, Annotated[float, Field(ge=0, le=100)] | None]] | None = None

    @property
    def gaps(self) -> str | None:
        return json.dumps(self.scenario_gaps_pct) if self.scenario_gaps_pct else None

    def counts(self) -> Iterator[tuple[str, str | None, str, int]]:
        """Version, choice, outcome and number. What is not among a version's `n` decisions was lost."""
        versions, outcomes = {version_named(name): name for name in self.decisions}, self.outcomes or {}
        if set(versions) != set(VERSIONS):
            raise ValueError(f"column 'decisions': needs the versions {', '.join(VERSIONS)}")
        for version in VERSIONS:
            decisions = self.decisions[versions[version]]
            yield from ((version, choice, "valid", n) for choice, n in sorted(decisions.items()))
            lost = self.n - sum(decisions.values())
            if isinstance(named := outcomes.get(versions[version]), dict):
                losses = {outcome: n for outcome, n in named.items() if outcome != "valid" and n}
            else:
                causes = [key for key, n in outcomes.items() if key in OUTCOMES[1:] and n]
                losses = {causes[0] if len(causes) == 1 else "lost": lost} if lost > 0 else {}
            if sum(losses.values()) != lost:
                raise ValueError(
                    f"column 'n': version {version}'s decisions and losses do not add up to {self.n}"
                )
            yield from ((version, None, outcome, n) for outcome, n in sorted(losses.items()))


def run_name(run: str) -> str:
    """The date of an LLM-Archive run, with its number unless it was the day's first."""
    parts = _RUN_ID.fullmatch(run)
    return f"{parts['date']} {parts['rerun']}".removesuffix(" r0") if parts else run


def _each(
    rows: Mapping[Any, Any], read: Callable[[int, Any], Read], unit: str, noun: str
) -> tuple[list[Read], list[Problem]]:
    """What `read` makes of each numbered row, and what is wrong with the others."""
    found, problems = [], []
    for number, row in rows.items():
        try:
            found.append(read(number, row))
        except ValidationError as error:
            faults = [f"{noun} '{each['loc'][0]}': {each['msg'].lower()}" for each in error.errors()[:3]]
            problems += [(number, f"{unit} {number}, {fault}") for fault in faults]
        except ValueError as error:
            problems.append((number, f"{unit} {number}, {error}"))
    return found, problems


def is_open_lane(frame: pd.DataFrame) -> bool:
    return "run_id" in frame and "scenario_id" in frame and "model" not in frame


def _collected(account: Account, line: int, fields: dict[str, Any]) -> Collected:
    """The archive's word is taken for how a reply ended, never for what it chose."""
    trial = _Trial.model_validate({key: each for key, each in fields.items() if each == each})  # NaN: absent
    if not (run := _RUN_ID.fullmatch(trial.run_id)):
        raise ValueError("field 'run_id': not <date>__<family>__<type>__v<N>__<model>__r<k>")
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
    replies, problems = _each(frame.to_dict("index"), partial(_collected, account), "line", "field")
    account.bad_rows(problems, skip_bad_rows)
    account.note("used", "LLM-Archive's open lane: each reply's text, and how it ended")
    account.note("ignored", "the choices that it records, since each reply is read again")
    return replies


def _measurement(_: int, cells: dict[str, str]) -> Measurement:
    row = Measurement.model_validate({key: cell for key, cell in cells.items() if cell not in ("", "null")})
    list(row.counts())  # refuses those that do not add up
    return row


def measurements(table: pd.DataFrame, account: Account, skip_bad_rows: bool) -> list[Measurement]:
    """The counts in stability.csv. Its figures are not read: scoring computes them again."""
    found, problems = _each(table.rename(columns=plain).to_dict("index"), _measurement, "row", "column")
    account.bad_rows(problems, skip_bad_rows and bool(found))
    if not found:
        raise account.refusal("the table has no measurements under its header")
    account.note("used", f"LLM-Archive's counts by version, for {len(found):,} measurements")
    account.note("ignored", "its figures and flags, which are computed again")
    return found
