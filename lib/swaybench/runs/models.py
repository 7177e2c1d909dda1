"""What a run records about each model."""

from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import pandas as pd

from swaybench.files import digest
from swaybench.study.model import Model

_COLUMNS = {
    **dict.fromkeys(["model", "backend", "answering"], "str"),
    "simulated": "bool",
    **dict.fromkeys(["origin", "maker"], "str"),
    "parameters_b": "float64",
    **dict.fromkeys(["family", "series", "source", "served_model", "sampling_sha256"], "str"),
    "instrument_suspect": "bool",
    "cost_usd": "float64",
}


def recorded_settings(model: Model, study_seed: int, file_sha256: str | None = None) -> dict[str, Any]:
    """All that can change a model's replies. Its hash is part of every trial's key."""
    settings = {"backend": model.backend, **model.given(model.SUBJECT + model.SAMPLING)}
    if model.seeded:
        settings["seed"] = study_seed
    if file_sha256:
        settings["file_sha256"] = file_sha256
    return settings | {"settings_sha256": digest(settings)}


def _source(model: Model) -> str | None:
    """The served name, hub repository or file name; never a local path."""
    source = str(getattr(model, "source", None) or getattr(model, "model", ""))
    return (PurePath(source).name if source.lower().endswith(".gguf") else source) or None


def models_table(models: Iterable[Model]) -> pd.DataFrame:
    rows = [
        {
            "model": model.id,
            "backend": model.backend,
            "answering": getattr(model, "answering", "free"),
            "simulated": model.backend == "simulated",
            "origin": model.origin,
            "maker": model.maker,
            "parameters_b": model.parameters_b,
            "family": model.family or model.id,
            "series": model.series or ("open_weights" if model.backend == "gguf" else "commercial"),
            "source": _source(model),
            "sampling_sha256": digest(model.backend, model.given(model.SAMPLING)),
            "instrument_suspect": False,
            "cost_usd": 0 if model.backend in ("gguf", "simulated") else None,
        }
        for model in models
    ]
    return pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
