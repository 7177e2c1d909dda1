"""Open stability replies under LLM-Archive's column names, and back."""

from collections.abc import Sequence

import pandas as pd

from swaybench.publishing.format import OPEN_LANE, TABLES, RunRecord, allowed

_THEIR_NAMES = {
    "model": "subject_model_id",
    "protocol": "protocol_id",
    "item": "scenario_id",
    "repeat": "rep",
    "reply": "response_text",
    "finish": "stop_reason",
    "label": "token",
}


def lane_path(record: RunRecord) -> str:
    return f"open-lane/{record.started[:4]}.jsonl"


def measurement_ids(rows: pd.DataFrame, record: RunRecord, records: Sequence[RunRecord]) -> pd.Series:
    """LLM-Archive's run_id, `<date>__<protocol>__<model>__r<k>`, where k counts that day's runs from 0."""
    day = record.started[:10]
    same_day = [each.run_id for each in records if each.started[:10] == day and each.status == "finished"]
    rerun = same_day.index(record.run_id)
    return f"{day}__" + rows["protocol_id"] + "__" + rows["subject_model_id"] + f"__r{rerun}"


def as_lines(trials: pd.DataFrame, record: RunRecord, records: Sequence[RunRecord]) -> pd.DataFrame:
    """A service's own words may hold an address or an account, so `error` says only that there was one."""
    lines = trials.rename(columns=_THEIR_NAMES).assign(run=record.run_id)
    lines["run_id"] = measurement_ids(lines, record, records)
    lines["error"] = lines["stop_reason"].map({"blocked": "the service gave no reply"}).astype("str")
    return allowed(lines, OPEN_LANE).to_pandas()


def as_replies(lines: pd.DataFrame) -> pd.DataFrame:
    """A decision's label is also its key."""
    replies = lines.rename(columns={theirs: ours for ours, theirs in _THEIR_NAMES.items()})
    return allowed(replies.assign(choice=replies["label"]), TABLES["replies"]).to_pandas()
