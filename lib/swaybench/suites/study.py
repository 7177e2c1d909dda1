"""The study file: which models, which questions, and the limits."""

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import AfterValidator, Field, NonNegativeFloat, SerializeAsAny, WrapValidator, model_validator

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.registry import model_from
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import folder_name
from swaybench.inputs.citation import Citation
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import Strict, Text, checked, load_yaml, tidy_keys
from swaybench.suites.choose import ChooseSection
from swaybench.suites.imported.keys import RepliesSection
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.opinions.keys import OpinionsSection
from swaybench.suites.questions.keys import SHEET_SUFFIXES, QuestionsSection
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.task.keys import TaskSection

BUNDLED_SECTIONS = ("stability", "opinions", "languages")
MAX_MODELS = 500
_ASKING = (*BUNDLED_SECTIONS, "questions", "task")
# The keys of those sections that change no trial, so that `swaybench report` takes their new values.
SCORING_KEYS = {
    "opinions": ("refusals",),
    "languages": ("focus",),
    "task": ("margin_pct", "min_accuracy_pct", "costs", "require", "automate", "answer"),
    "replies": ("margin_pct", "min_accuracy_pct", "costs", "require"),
}


class DriftSection(Strict):
    baseline: Text | None = None  # the run to look for a slow creep from; by default the first


class Study(Strict):
    name: Annotated[Text, AfterValidator(folder_name)]
    seed: int = 1
    budget_usd: NonNegativeFloat | None = None
    models: list[Annotated[SerializeAsAny[Model], WrapValidator(model_from)]] = Field(
        [], max_length=MAX_MODELS
    )
    control: Text | None = None

    replies: RepliesSection | None = None
    citation: Citation = Citation()
    stability: StabilitySection | None = None
    opinions: OpinionsSection | None = None
    languages: LanguagesSection | None = None
    questions: QuestionsSection | None = None
    task: TaskSection | None = None
    choose: ChooseSection | None = None
    drift: DriftSection = DriftSection()

    @model_validator(mode="before")
    @classmethod
    def _sections(cls, data: Any) -> Any:
        """A section left empty takes its defaults. One whose bank is a sheet is the `questions` section."""
        if not isinstance(data, dict):
            return data
        data = tidy_keys(data)
        for name in (*BUNDLED_SECTIONS, "choose", "drift", "citation"):
            if name in data and (data[name] is None or str(data[name]).lower() == "all"):
                data[name] = {}
        for name in BUNDLED_SECTIONS:
            section = tidy_keys(data[name]) if isinstance(data.get(name), dict) else {}
            bank = section.get("bank")
            if isinstance(bank, pd.DataFrame) or str(bank).lower().endswith(SHEET_SUFFIXES):
                renamed = {"codes": "languages", "repeats": "samples"}
                section = {renamed.get(key, key): value for key, value in section.items()}
                if repr(data.setdefault("questions", section)) != repr(section):
                    raise ValueError("a study takes one sheet: name it once, under `questions`")
                del data[name]
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        asks = [name for name in _ASKING if getattr(self, name)]
        if self.replies and (asks or self.models):
            raise ValueError(
                "`replies` scores what was collected elsewhere, so it takes no `models` or banks"
            )
        if not self.replies and not self.models:
            raise ValueError("`models` must list at least one model")
        if not self.replies and not asks:
            raise ValueError(f"nothing to ask: add one of these sections: {', '.join(_ASKING)}")
        for repeated, count in Counter(model.id for model in self.models).items():
            if count > 1:
                raise ValueError(f"{count} models have the id '{repeated}'; give each its own")
        for model in self.models:
            for name in model.sections or ():
                if name not in asks:
                    raise ValueError(
                        f"model '{model.id}': the study has no section '{name}'; {suggest(name, asks)}"
                    )
        self._seat_judges(asks)
        for name in asks:
            if not any(model.is_asked(name) for model in self.models):
                raise ValueError(f"no model is asked `{name}`: add it to a model's `sections`, or remove it")
        if self.judge:
            self._place(self.judge, "opinions.judge")
        if self.task:
            self._check_automation(self.task)
        if self.control and self.control not in [model.id for model in self.local_models]:
            raise ValueError(f"control: '{self.control}' must be the id of one of the study's gguf models")
        return self

    def _place(self, model_id: str, where: str) -> int:
        if model_id not in (ids := [model.id for model in self.models]):
            raise ValueError(f"{where}: no model has the id '{model_id}'; {suggest(model_id, ids)}")
        return ids.index(model_id)

    def _seat_judges(self, asks: list[str]) -> None:
        """A check's judge is no subject of the task, unless its own `sections` say so."""
        for name, judge in self.task.answer.judges.items() if self.task else ():
            place = self._place(judge, where := f"task.answer.checks.{name}.judge")
            if (model := self.models[place]).backend == "logged":
                raise ValueError(f"{where}: '{judge}' is a log, which can be asked nothing")
            if model.sections is None:
                others = [each for each in asks if each != "task"]
                self.models[place] = model.model_copy(update={"sections": others})

    def _check_automation(self, task: TaskSection) -> None:
        asked = [model for model in self.models if model.is_asked("task")]
        ids = [model.id for model in asked]
        if task.automate and (fallback := task.automate.fallback) and fallback not in ids:
            raise ValueError(
                f"task.automate.fallback: the task asks no model '{fallback}'; {suggest(fallback, ids)}"
            )
        for model in self.local_models if task.answer.confidence == "probability" else ():
            if model in asked and model.for_task().answering == "forced" and not model.temperature:
                raise ValueError(
                    f"model '{model.id}': at temperature 0 a forced answer's probability is always 1. Remove "
                    "`temperature`; the answer stays the likeliest label"
                )

    @property
    def judge(self) -> str | None:
        return self.opinions.judge if self.opinions else None

    @property
    def local_models(self) -> list[GGUFModel]:
        return [model for model in self.models if isinstance(model, GGUFModel)]


def load_study(study: str | PathLike[str] | Mapping[str, Any]) -> Study:
    """From a file, or from a dict of the same keys, whose paths start from the working folder."""
    if isinstance(study, Mapping):
        return checked(dict(study), Study, "the study", Path.cwd())
    if not isinstance(study, str | PathLike):
        raise InputError(f"a study is the path of a YAML file or a dict, not a {type(study).__name__}")
    return load_yaml(Path(study).expanduser(), Study)
