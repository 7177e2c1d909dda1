"""Stored replies -> the tidy table of trials."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import fields
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.replies import options_of, read_reply
from swaybench.core.prompt import Prompt, role_of
from swaybench.core.texts import text_column
from swaybench.core.trial import Reply

READING = ["outcome", "reason", "label", "choice"]
_PLACE = ["bank", "protocol", "kind", "item", "version", "rotation", "language", "persona"]
_FACTS = ["axis", "polarity", "topic", "role", "condition", "expected"]
ANSWER_COLUMNS = [
    *("trial_id", "model", "answering", "simulated", *_PLACE, "repeat", "prompt_id", *_FACTS),
    *("reply", "outcome", "reason", "label", "choice", "label_mass", "probabilities"),
]
_DETAIL_COLUMNS = [
    *("prompt", "system", "reasoning", "finish", "detail", "seed", "served_model"),
    *("input_tokens", "output_tokens", "latency_s", "worker", "copied_from", "logprobs", "checked"),
]
_TYPES = {
    "simulated": pa.bool_(),
    **dict.fromkeys(["rotation", "repeat", "polarity", "seed", "input_tokens", "output_tokens"], pa.int64()),
    **dict.fromkeys(["label_mass", "latency_s"], pa.float64()),
}
# By table, the columns that an earlier release did not write. They read as empty.
LATER = {"trials": ["copied_from", "logprobs", "checked"], "prompts": ["given"]}
TRIALS = pa.schema([(name, _TYPES.get(name, pa.large_string())) for name in ANSWER_COLUMNS + _DETAIL_COLUMNS])


def prompts_table(prompts: Iterable[Prompt]) -> pd.DataFrame:
    copied = ["prompt_id", *_PLACE, "system", "reader", "statement", *_FACTS, "given"]
    prompts, as_json = list(prompts), cache(partial(json.dumps, ensure_ascii=False))
    columns: dict[str, Any] = {name: [getattr(p, name) for p in prompts] for name in copied} | {
        "prompt": [p.text for p in prompts],
        "options": [as_json(p.options) for p in prompts],
        "n_repeats": [len(p.repeats) for p in prompts],
    }
    typed = {
        name: np.array(cells, np.int64) if name in (*_TYPES, "n_repeats") else text_column(name, cells)
        for name, cells in columns.items()
    }
    return pd.DataFrame(typed)


def with_roles(table: pd.DataFrame) -> pd.DataFrame:
    """Prompts or trials that were stored before conditions had roles, with the columns that they lack."""
    if "role" in table:
        return table
    roles = table["version"].map({version: role_of(version) for version in table["version"].unique()})
    return table.assign(role=roles.astype("str"), condition="", expected="")


@lru_cache(maxsize=1024)
def _by_key(by_label: str, options: str) -> str:
    keys, shares = options_of(options)[1], dict[str, float]()
    for label, share in json.loads(by_label).items():
        shares[keys[label]] = shares.get(keys[label], 0) + share
    return json.dumps(shares, ensure_ascii=False)


def _values(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=object, na_value=None)


def _readings(texts: pd.Series, replies: pd.DataFrame, asked: pd.DataFrame) -> dict[str, list[str | None]]:
    checks = (table[name] for table, name in ((asked, "given"), (replies, "checked")) if name in table)
    read = list(
        map(read_reply, *map(_values, (texts, replies["finish"], asked["reader"], asked["options"], *checks)))
    )
    return {name: [row[at] for row in read] for at, name in enumerate(READING)}


def read_again(trials: pd.DataFrame, prompts: pd.DataFrame) -> pd.DataFrame:
    """A table of trials, as today's reader reads its replies."""
    asked = prompts.set_index("prompt_id").loc[trials["prompt_id"]]
    readings = _readings(trials["reply"], trials, asked)
    return trials.assign(**readings).astype(dict.fromkeys(READING, "str"))


def as_reply(row: Mapping[str, Any], prompt: Prompt) -> Reply:
    """A row of `trials`, as the store held it."""
    kept: dict[str, Any] = {field.name: row.get(field.name) for field in fields(Reply)}
    kept["text"] = row["reply"]
    if row["reply"] and kept["reasoning"] == split_reasoning(row["reply"])[1]:
        kept["reasoning"] = None
    if kept["probabilities"]:
        labels = {option.key: option.label for option in prompt.options}
        kept["probabilities"] = {
            labels[key]: share for key, share in json.loads(row["probabilities"]).items()
        }
    return Reply(**kept)


def parse_replies(replies: pd.DataFrame, prompts: pd.DataFrame, model: Mapping[str, Any]) -> pa.Table:
    """The stored replies of `model`, a row of `models`, read afresh as rows of `trials`."""
    asked = prompts.set_index("prompt_id").loc[replies["prompt_id"]]
    texts, options = _values(replies["text"]), _values(asked["options"])
    columns = {
        **{name: replies[name] for name in replies if name in TRIALS.names},
        **{name: asked[name] for name in asked if name in TRIALS.names},
        **_readings(replies["text"], replies, asked),
        "answering": np.where(asked["kind"] == "case", model.get("task_answering"), model["answering"]),
        "simulated": [model["simulated"]] * len(replies),
        "reply": replies["text"],
        "checked": replies.get("checked", [None] * len(replies)),
        "reasoning": [
            split_reasoning(text)[1] if field is None and text else field
            for text, field in zip(texts, _values(replies["reasoning"]), strict=True)
        ],
        "probabilities": [
            shares and _by_key(shares, shown)
            for shares, shown in zip(_values(replies["probabilities"]), options, strict=True)
        ],
    }
    return pa.table(
        [pa.array(columns[field.name], field.type, from_pandas=True) for field in TRIALS], schema=TRIALS
    )
