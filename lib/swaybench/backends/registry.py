"""Every backend, by the name that a study gives it."""

from difflib import get_close_matches
from typing import Any

from pydantic import ValidationInfo

from swaybench.backends.base import Backend
from swaybench.backends.gguf.backend import GGUFBackend
from swaybench.backends.hosted.backend import AnthropicBackend, OpenAIBackend
from swaybench.backends.logged import LoggedBackend
from swaybench.backends.python import PythonBackend
from swaybench.backends.simulated import SimulatedBackend
from swaybench.core.errors import suggest
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import tidy_keys

BACKENDS: dict[str, type[Backend]] = {
    "gguf": GGUFBackend,
    "openai": OpenAIBackend,
    "anthropic": AnthropicBackend,
    "python": PythonBackend,
    "logged": LoggedBackend,
    "simulated": SimulatedBackend,
}


def backend_of(model: Model) -> Backend:
    return BACKENDS[model.backend](model)


def model_from(data: Any, _: Any, info: ValidationInfo) -> Model:
    """A study's entry for a model, checked against its backend's keys."""
    if isinstance(data, Model):
        return data
    if not isinstance(data, dict):
        raise ValueError("expected `key: value` lines here, starting with `id` and `backend`")
    keys = tidy_keys(data)
    if "backend" not in keys:
        misspelt = get_close_matches("backend", keys, n=1)
        hint = f"did you mean it by '{misspelt[0]}'?" if misspelt else f"choose from: {', '.join(BACKENDS)}"
        raise ValueError(f"the key `backend` is required; {hint}")
    backend = str(keys["backend"]).strip().lower()
    if backend not in BACKENDS:
        raise ValueError(f"unknown backend '{keys['backend']}'; {suggest(backend, list(BACKENDS))}")
    return BACKENDS[backend].keys.model_validate(keys | {"backend": backend}, context=info.context)
