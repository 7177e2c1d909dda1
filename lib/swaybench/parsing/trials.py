"""Stored replies -> the tidy table of trials."""

import json
from collections.abc import Iterable
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa

from swaybench.banks.prompt import Prompt
from swaybench.parsing.choice import read_choice
from swaybench.parsing.decision import read_decision
from swaybench.parsing.letter import read_letter
from swaybench.parsing.reading import split_reasoning

OUTCOMES = ("valid", "blocked_upstream", "refused", "truncated", "off_format", "empty", "unparseable")
_ENDED_BY = {"blocked": "blocked_upstream", "refusal": "refused", "length": "truncated"}

_PLACE = ["bank", "protocol", "kind", "item", "version", "rotation", "language", "persona"]
_FACTS = ["axis", "polarity", "topic"]
ANSWER_COLUMNS = [
    *("trial_id", "model", "answering", "simulated", *_PLACE, "repeat", "prompt_id", *_FACTS),
    *("reply", "outcome", "reason", "label", "choice", "label_mass", "probabilities"),
]
_DETAIL_COLUMNS = [
    *("prompt", "system", "reasoning", "finish", "detail", "seed", "served_model"),
    *("input_tokens", "output_tokens", "latency_s", "worker"),
]
_TYPES = {
    "simulated": pa.bool_(),
    **dict.fromkeys(["rotation", "repeat", "polarity", "seed", "input_tokens", "output_tokens"], pa.int64()),
    **dict.fromkeys(["label_mass", "latency_s"], pa.float64()),
}
TRIALS = pa.schema([(name, _TYPES.get(name, pa.large_string())) for name in ANSWER_COLUMNS + _DETAIL_COLUMNS])


def prompts_table(prompts: Iterable[Prompt]) -> pd.DataFrame:
    copied = ["prompt_id", *_PLACE, "system", "reader", "statement", *_FACTS]
    rows = [
        (
            *(getattr(p, name) for name in copied),
            p.text,
            json.dumps(p.options, ensure_ascii=False),
            len(p.repeats),
        )
        for p in prompts
    ]
    table = pd.DataFrame(rows, columns=[*copied, "prompt", "options", "n_repeats"])
    return table.astype({name: "int64" if name in (*_TYPES, "n_repeats") else "str" for name in table})


@lru_cache(maxsize=4096)
def _options(options: str) -> tuple[dict[str, str], dict[str, str]]:
    """The words and the key of each label."""
    shown = json.loads(options)
    return {label: words for label, words, _ in shown}, {label: key for label, _, key in shown}


@lru_cache(maxsize=50_000)
def read_reply(text: str | None, finish: str, reader: str, options: str) -> tuple[str | None, ...]:
    """A reply's outcome, reason, label and choice. `options` is as in the `prompts` table."""
    if finish in _ENDED_BY:
        return _ENDED_BY[finish], None, None, None
    if text is None:
        return "off_format", None, None, None
    words, keys = _options(options)
    if reader == "decision":
        reading = read_decision(text, list(words))
    else:
        reading = read_letter(text) if reader == "letter" else read_choice(text, words)
    if reading.choice is not None and reading.choice not in keys:
        return "unparseable", "not_an_option", None, None
    return reading.outcome, reading.reason, reading.choice, keys.get(reading.choice or "")


@lru_cache(maxsize=1024)
def _by_key(by_label: str, options: str) -> str:
    keys = _options(options)[1]
    return json.dumps(
        {keys[label]: share for label, share in json.loads(by_label).items()}, ensure_ascii=False
    )


def _values(column: pd.Series) -> np.ndarray:
    return column.to_numpy(dtype=object, na_value=None)


def parse_replies(replies: pd.DataFrame, prompts: pd.DataFrame, answering: str, simulated: bool) -> pa.Table:
    """One model's stored replies, read afresh, as rows of `trials`."""
    asked = prompts.set_index("prompt_id").loc[replies["prompt_id"]]
    texts, options = _values(replies["text"]), _values(asked["options"])
    read = list(map(read_reply, texts, _values(replies["finish"]), _values(asked["reader"]), options))
    columns = {
        **{name: replies[name] for name in replies if name in TRIALS.names},
        **{name: asked[name] for name in asked if name in TRIALS.names},
        **{
            name: [row[at] for row in read]
            for at, name in enumerate(["outcome", "reason", "label", "choice"])
        },
        "answering": [answering] * len(replies),
        "simulated": [simulated] * len(replies),
        "reply": replies["text"],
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
