"""swaybench: can this language model be trusted with decisions?

The names below are the whole public interface. Each is imported on first use, so that reading one
reply does not wait for pandas.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swaybench.answers.choice import read_choice
    from swaybench.answers.decision import read_decision
    from swaybench.answers.letter import read_letter
    from swaybench.api import measure_stability, run
    from swaybench.banks.frames import compare_answers
    from swaybench.core.errors import InputError, SwaybenchError
    from swaybench.inputs.sheets.questions import read_questions
    from swaybench.pipeline.attempts import attempt
    from swaybench.pipeline.gating import gate
    from swaybench.pipeline.results import open_run

_HOMES = {
    "InputError": "core.errors",
    "SwaybenchError": "core.errors",
    "attempt": "pipeline.attempts",
    "compare_answers": "banks.frames",
    "gate": "pipeline.gating",
    "measure_stability": "api",
    "open_run": "pipeline.results",
    "read_choice": "answers.choice",
    "read_decision": "answers.decision",
    "read_letter": "answers.letter",
    "read_questions": "inputs.sheets.questions",
    "run": "api",
}
__all__ = [
    "InputError",
    "SwaybenchError",
    "attempt",
    "compare_answers",
    "gate",
    "measure_stability",
    "open_run",
    "read_choice",
    "read_decision",
    "read_letter",
    "read_questions",
    "run",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'swaybench' has no attribute '{name}'")
    return getattr(import_module(f"swaybench.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
