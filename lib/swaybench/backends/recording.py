"""What a run records about each model."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from swaybench.backends.base import Backend
from swaybench.core.files import digest
from swaybench.core.prompt import Prompt
from swaybench.inputs.model import Model

_COLUMNS = {
    **dict.fromkeys(["model", "backend", "answering"], "str"),
    "simulated": "bool",
    **dict.fromkeys(["origin", "maker"], "str"),
    "parameters_b": "float64",
    **dict.fromkeys(["family", "series", "source", "served_model", "sampling_sha256"], "str"),
    "instrument_suspect": "bool",
    "cost_usd": "float64",
}


def _sampling(model: Model) -> dict[str, str]:
    return {
        "answering": getattr(model, "answering", "free"),
        "sampling_sha256": digest(model.backend, model.given(model.SAMPLING)),
    }


def model_row(model: Model, **facts: Any) -> dict[str, Any]:
    """What the study says of a model, under the `facts` that its backend knows."""
    stated = {key: getattr(model, key) for key in ("backend", "origin", "maker", "parameters_b", "series")}
    row = {"model": model.id, **stated, "family": model.family or model.id, "instrument_suspect": False}
    return row | _sampling(model) | facts


def models_table(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)


def planned_models(backends: Sequence[Backend], prompts: Sequence[Prompt]) -> pd.DataFrame:
    """The `models` table. With a task, `task_answering` and `task_sampling_sha256` say how that is asked."""
    cases = sum(prompt.kind == "case" for prompt in prompts)
    table = models_table(
        model_row(
            each.model.for_task() if cases == len(prompts) and each.model.is_asked("task") else each.model,
            simulated=each.simulated,
            series=each.model.series or each.series,
            source=each.source,
            cost_usd=each.cost_usd,
        )
        for each in backends
    )
    if not cases:
        return table
    asked = pd.DataFrame([_sampling(each.model.for_task()) for each in backends], dtype="str")
    schema = ["+schema" if each.model.structured_output else "" for each in backends]
    return table.join(asked.assign(sampling_sha256=asked["sampling_sha256"] + schema).add_prefix("task_"))
