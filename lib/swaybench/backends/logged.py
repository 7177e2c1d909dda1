"""The replies that the cases' sheet already holds, as a subject. Nothing is called."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from swaybench.answers.calls import as_call
from swaybench.backends.base import Backend, Sitting
from swaybench.core.prompt import Prompt
from swaybench.core.trial import Reply, Trial
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase, OneOrMore, Text


class LoggedModel(Model):
    backend: Literal["logged"]
    column: Text
    sections: Annotated[list[Annotated[Literal["task"], AnyCase]], OneOrMore] = Field(["task"])  # type: ignore[assignment]
    structured_output: None = None

    SUBJECT: ClassVar[tuple[str, ...]] = ("column",)
    seeded: ClassVar[bool] = False

    def part_of(self, prompts: Sequence[Prompt]) -> list[Prompt]:
        """It has one reply to each case, and none under a change."""
        return [replace(prompt, repeats=(0,)) for prompt in prompts if prompt.logged]


class LoggedBackend(Backend[LoggedModel]):
    keys = LoggedModel
    cost_usd = None
    brings_tools = True

    @property
    def source(self) -> str:
        return f"the column {self.model.column}"

    def answer(self, trials: list[Trial], sitting: Sitting) -> None:
        sitting.store.add(
            (trial, Reply(as_call(json.loads(trial.prompt.logged)[self.model.column], trial.prompt.tool)))
            for trial in trials
        )
