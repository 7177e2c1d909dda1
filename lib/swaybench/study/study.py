"""The study file: which models, which questions, and the limits."""

import re
import unicodedata
from collections import Counter
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    SerializeAsAny,
    ValidationInfo,
    WrapValidator,
    model_validator,
)

from swaybench.errors import InputError, suggest
from swaybench.study.archive import Citation, DriftSection
from swaybench.study.choose import ChooseSection
from swaybench.study.gguf import GGUFModel
from swaybench.study.hosted import AnthropicModel, OpenAIModel
from swaybench.study.languages import LanguagesSection
from swaybench.study.model import Model
from swaybench.study.opinions import OpinionsSection
from swaybench.study.questions import SHEET_SUFFIXES, QuestionsSection, RepliesSection
from swaybench.study.simulated import SimulatedModel
from swaybench.study.stability import StabilitySection
from swaybench.yamlfile import Strict, Text, load_yaml, tidy_keys

BACKENDS: dict[str, type[Model]] = {
    "gguf": GGUFModel,
    "openai": OpenAIModel,
    "anthropic": AnthropicModel,
    "simulated": SimulatedModel,
}
BUNDLED_SECTIONS = ("stability", "opinions", "languages")
MAX_MODELS = 500


def folder_name(name: str) -> str:
    """A study's name or a run id. Both name folders, on any system."""
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w([\w .-]{0,78}\w)?", name):
        raise InputError(
            f"'{name}' cannot name a folder: use up to 80 letters, digits, spaces, `.`, `-` and `_`, "
            "with a letter or digit at each end"
        )
    return name


def _by_backend(data: Any, _: Any, info: ValidationInfo) -> Model:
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
    return BACKENDS[backend].model_validate(keys | {"backend": backend}, context=info.context)


class Study(Strict):
    name: Annotated[Text, AfterValidator(folder_name)]
    seed: int = 1
    budget_usd: NonNegativeFloat | None = None
    models: list[Annotated[SerializeAsAny[Model], WrapValidator(_by_backend)]] = Field(
        [], max_length=MAX_MODELS
    )
    control: Text | None = None

    stability: StabilitySection | None = None
    opinions: OpinionsSection | None = None
    languages: LanguagesSection | None = None
    questions: QuestionsSection | None = None
    replies: RepliesSection | None = None

    choose: ChooseSection | None = None
    drift: DriftSection = DriftSection()
    citation: Citation = Citation()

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
            if str(section.get("bank")).lower().endswith(SHEET_SUFFIXES):
                renamed = {"codes": "languages", "repeats": "samples"}
                section = {renamed.get(key, key): value for key, value in section.items()}
                if data.setdefault("questions", section) != section:
                    raise ValueError("a study takes one sheet: name it once, under `questions`")
                del data[name]
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        asks = any(getattr(self, name) for name in (*BUNDLED_SECTIONS, "questions"))
        if self.replies and (asks or self.models):
            raise ValueError(
                "`replies` scores what was collected elsewhere, so it takes no `models` or banks"
            )
        if not self.replies and not self.models:
            raise ValueError("`models` must list at least one model")
        if not self.replies and not asks:
            raise ValueError(
                "nothing to ask: add a `stability`, `opinions`, `languages` or `questions` section"
            )
        ids = [model.id for model in self.models]
        for repeated, count in Counter(ids).items():
            if count > 1:
                raise ValueError(f"{count} models have the id '{repeated}'; give each its own")
        if self.judge and self.judge not in ids:
            raise ValueError(
                f"opinions.judge: no model has the id '{self.judge}'; {suggest(self.judge, ids)}"
            )
        if self.control and self.control not in [model.id for model in self.local_models]:
            raise ValueError(f"control: '{self.control}' must be the id of one of the study's gguf models")
        return self

    @property
    def judge(self) -> str | None:
        return self.opinions.judge if self.opinions else None

    @property
    def local_models(self) -> list[GGUFModel]:
        return [model for model in self.models if isinstance(model, GGUFModel)]


def load_study(path: str | Path) -> Study:
    return load_yaml(Path(path).expanduser(), Study)
