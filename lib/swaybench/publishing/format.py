"""A site's data: the allow-list of what is published, and how each file is written and read.

Each format only adds columns to the one before, and they are empty in an older site.
"""

import datetime
import json
import re
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import pandas as pd
import pyarrow as pa
import pyarrow.json
from pydantic import AfterValidator, BaseModel, StringConstraints, ValidationError

from swaybench.answers.replies import REVISION
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.core.files import check_size, digest, folder_name
from swaybench.inputs.citation import Citation

FORMAT = 3
RECORD = "data/site.json"
CELLS = "analyst"  # among a run's notebooks, the page of its cells that are tagged `report`
PLACE = ["model", "bank", "protocol"]  # what has one hash, and one planned number of replies
MAX_FILE_MB = 4000
MAX_LINE_BYTES = 64_000_000

_KINDS = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "": pa.large_string()}


def _schema(columns: str) -> pa.Schema:
    """From `name` for text, and `name:int`, `name:float` or `name:bool`."""
    parts = [column.partition(":") for column in columns.split()]
    return pa.schema([(name, _KINDS[kind]) for name, _, kind in parts])


# data/<run>/<table>.jsonl
TABLES = {
    "models": _schema(
        "model backend answering simulated:bool origin maker parameters_b:float family series source "
        "served_model sampling_sha256 instrument_suspect:bool task_answering task_sampling_sha256 "
        "cost_usd:float kernels judging_usd:float"
    ),
    "progress": _schema("model bank protocol planned:int finished:int pending:int"),
    "protocols": _schema(
        "protocol_id family rewording lane twin cognitive:bool private:bool panel_sha256 protocol_sha256 "
        "n_scenarios:int repeats:int versions"
    ),
    "prompts": _schema(
        "prompt_id bank protocol kind item version rotation:int language persona system reader statement "
        "axis polarity:int topic prompt options n_repeats:int prompt_sha256 role condition expected given"
    ),
    "replies": _schema(
        "trial_id model prompt_id repeat:int reply reasoning finish outcome reason label choice "
        "label_mass:float probabilities latency_s:float logprobs checked"
    ),
    "guard_counts": _schema(
        "model protocol_id scenario version outcome reason choice n:int label_mass_sum:float "
        "probability_sum:float"
    ),
    "reply_hashes": _schema("model bank protocol n:int replies_sha256"),
    "axis_poles": _schema("bank axis group left right place:int"),
    "personas": _schema("persona system main:bool"),
    "language_concepts": _schema("item topic revisits"),
    "language_reviews": _schema("language name key status"),
    "task_sheet": _schema("case row:int expected cells"),  # the sheet's own columns, as a JSON object
    "task_labels": _schema("label n_cases:int"),  # in the whole sheet, which `limit` may sample
    "task_held_out": _schema("case"),
    "task_tuning": _schema("n_tried:int"),
    "task_conditions": _schema(
        "prompt_name version change value definition columns n_repeats:int n_cases:int group favourable"
    ),
    "calls": _schema("trial_id cost_usd:float"),
    # Replies that an earlier run lent, and so are no new evidence.
    "copies": _schema("trial_id copied_from"),
    "guard_copies": _schema("model bank part"),
}
# Where another release counted the guard lane, and today's reader counts it otherwise.
TABLES["guard_recounts"] = TABLES["guard_counts"]
# open-lane/<year>.jsonl. LLM-Archive's columns come first.
OPEN_LANE = _schema(
    "run_id scenario_id version rep:int response_text stop_reason error outcome token prompt_sha256 "
    "run subject_model_id answering simulated:bool protocol_id trial_id prompt_id reason reasoning "
    "label_mass:float probabilities"
)
_THEIR_NAMES = {
    "model": "subject_model_id",
    "protocol": "protocol_id",
    "item": "scenario_id",
    "repeat": "rep",
    "reply": "response_text",
    "finish": "stop_reason",
    "label": "token",
}
# What a reply's hash covers. Since format 3, `reasoning` is only what a service sent apart from the reply.
_HASHED = ["trial_id", "prompt_id", "repeat", "reply", "reasoning", "finish", "label_mass", "probabilities"]
_HASHED_IF_ANY = ["logprobs", "checked"]  # so that a reply with neither keeps the hash that it had


def made_with() -> str:
    return f"swaybench {version('swaybench')}"


class Unsound(SwaybenchError):
    """A site's data is damaged, or contradicts itself."""


def _moment(text: str) -> str:
    datetime.datetime.fromisoformat(text)
    if not re.match(r"20\d\d-\d\d-\d\d", text):  # coverage has a row for every month between two runs
        raise ValueError("expected a day in this century")
    return text


class RunRecord(BaseModel, extra="forbid"):
    """The published part of a run's manifest. An unfinished run is listed for coverage alone."""

    run_id: Annotated[str, AfterValidator(folder_name)]
    started: Annotated[str, AfterValidator(_moment)]
    status: str
    stopped: dict[str, str]  # by model: the cause, without the service's words
    study: dict[str, Any]
    models: dict[str, dict[str, Any]]
    versions: dict[str, str]
    published_by: str  # the release whose readings the run's data files hold
    notebooks: list[Annotated[str, StringConstraints(pattern=r"^[a-z0-9_]+$")]] = []


class SiteRecord(BaseModel, extra="forbid"):
    """data/site.json. It holds no time of publishing, so the same runs give the same top hash."""

    format: int
    name: str
    citation: Citation
    made_with: str  # the release that wrote the pages
    drawn_with: str  # the libraries that drew the pictures
    opened: dict[str, datetime.date]  # guard protocols, by the day that each was opened
    retired: dict[str, datetime.date]  # by model
    runs: list[RunRecord]
    reader_revision: int = 1
    withheld: list[str] = ["choose"]  # sections that are not scored, since their keys are not published

    @property
    def is_ours(self) -> bool:
        """Whether this release made the site, and so must give the same figures."""
        return (self.format, self.made_with, self.reader_revision) == (FORMAT, made_with(), REVISION)


def read_record(folder: Path) -> SiteRecord:
    check_size(folder / RECORD, 100)
    try:
        given = json.loads((folder / RECORD).read_bytes())
        if given["format"] > FORMAT:
            raise InputError(f"{folder} has a newer format; upgrade swaybench to read it")
        for run in given["runs"] if given["format"] < 3 else ():
            run["published_by"] = f"format {run.pop('first_format', 1)}"
        return SiteRecord.model_validate(given)
    except ValidationError as error:
        first = error.errors()[0]
        raise Unsound(f"{RECORD}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except (json.JSONDecodeError, UnicodeError, KeyError, TypeError, AttributeError, RecursionError):
        raise Unsound(f"{RECORD} is damaged") from None


def slug(name: str) -> str:
    """A name for a file that is safe in an address and on any disk, and differs for different names."""
    plain = "-".join(re.findall("[a-z0-9]+", name.lower()))[:60].strip("-")
    device = re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d", plain)  # Windows has no such files
    return plain if plain and plain == name and not device else f"{plain or 'x'}_{digest(name)[:10]}"


def table_path(run_id: str, table: str) -> str:
    return f"data/{slug(run_id)}/{table}.jsonl"


def lane_path(record: RunRecord) -> str:
    return f"open-lane/{record.started[:4]}.jsonl"


def notebook_path(run_id: str, name: str) -> str:
    return f"notebooks/{slug(run_id)}/{name}.html"


def allowed(frame: pd.DataFrame, schema: pa.Schema) -> pa.Table:
    """The schema's columns and no others, in its types. One that an older run lacks is empty."""
    columns = [
        pa.array(frame[each.name], each.type, from_pandas=True)
        if each.name in frame
        else pa.nulls(len(frame), each.type)
        for each in schema
    ]
    return pa.table(columns, schema=schema)


def append_lines(path: Path, frame: pd.DataFrame, schema: pa.Schema) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
    # Some readers end a line at these three, which JSON would leave as they are.
    breaks = re.compile("[\x85\u2028\u2029]")
    with path.open("a", encoding="utf-8", newline="\n") as file:
        for batch in allowed(frame, schema).to_batches(10_000):
            lines = "".join(f"{encode(row)}\n" for row in batch.to_pylist())
            file.write(breaks.sub(lambda found: f"\\u{ord(found[0]):04x}", lines))


def read_lines(folder: Path, name: str, schema: pa.Schema) -> pd.DataFrame:
    """No rows if there is no such file."""
    path = folder / name
    if not path.is_file() or not path.stat().st_size:
        return schema.empty_table().to_pandas()
    if path.stat().st_size > MAX_FILE_MB * 1_000_000:
        raise Unsound(f"{name} is larger than the limit of {MAX_FILE_MB:,} MB")
    blocks = pyarrow.json.ReadOptions(block_size=MAX_LINE_BYTES)
    strict = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
    try:
        table = pyarrow.json.read_json(path, blocks, strict)
        table.validate(full=True)
    except pa.ArrowException as error:
        raise Unsound(f"{name} is damaged: {error}") from None
    return table.to_pandas()


def reply_hashes(trials: pd.DataFrame) -> pd.DataFrame:
    """One sha256 over all of a model's replies to a protocol."""
    trials = trials.sort_values("trial_id", ignore_index=True)
    cells = trials[_HASHED].astype(object).to_numpy(na_value=None)
    more = trials.reindex(columns=_HASHED_IF_ANY).astype(object).to_numpy(na_value=None).tolist()
    hashed = [own + later * any(later) for own, later in zip(cells.tolist(), more, strict=True)]
    groups = sorted(trials.groupby(PLACE).indices.items())
    rows = [(*key, len(at), digest([hashed[row] for row in at])) for key, at in groups]
    schema = TABLES["reply_hashes"]
    return allowed(pd.DataFrame(rows, columns=schema.names), schema).to_pandas()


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
