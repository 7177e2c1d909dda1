"""The study file: which models, which questions, and the limits."""

from collections import Counter
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import pandas as pd
from pydantic import (
    AfterValidator,
    Field,
    NonNegativeFloat,
    SerializeAsAny,
    WrapValidator,
    create_model,
    model_validator,
)

from swaybench.backends.gguf.model import GGUFModel
from swaybench.backends.imported.keys import RepliesSection
from swaybench.backends.registry import model_from
from swaybench.core.errors import InputError, suggest
from swaybench.core.files import folder_name
from swaybench.inputs.citation import Citation
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import Strict, Text, checked, load_yaml, tidy_keys
from swaybench.suites.questions.keys import SHEET_SUFFIXES
from swaybench.measures.registry import SECTIONS

BUNDLED_SECTIONS = ("stability", "opinions", "languages")
MAX_MODELS = 500
_ASKING = [section.key for section in SECTIONS if section.prompts]


class _Common(Strict):
    """All but the measures' sections."""

    name: Annotated[Text, AfterValidator(folder_name)]
    seed: int = 1
    budget_usd: NonNegativeFloat | None = None
    models: list[Annotated[SerializeAsAny[Model], WrapValidator(model_from)]] = Field(
        [], max_length=MAX_MODELS
    )
    control: Text | None = None

    replies: RepliesSection | None = None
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
        ids = [model.id for model in self.models]
        for repeated, count in Counter(ids).items():
            if count > 1:
                raise ValueError(f"{count} models have the id '{repeated}'; give each its own")
        for model in self.models:
            for name in model.sections or ():
                if name not in asks:
                    raise ValueError(
                        f"model '{model.id}': the study has no section '{name}'; {suggest(name, asks)}"
                    )
        for name in asks:
            if not any(model.is_asked(name) for model in self.models):
                raise ValueError(f"no model is asked `{name}`: add it to a model's `sections`, or remove it")
        if self.judge and self.judge not in ids:
            raise ValueError(
                f"opinions.judge: no model has the id '{self.judge}'; {suggest(self.judge, ids)}"
            )
        if self.control and self.control not in [model.id for model in self.local_models]:
            raise ValueError(f"control: '{self.control}' must be the id of one of the study's gguf models")
        return self

    @property
    def judge(self) -> str | None:
        return getattr(getattr(self, "opinions", None), "judge", None)

    @property
    def local_models(self) -> list[GGUFModel]:
        return [model for model in self.models if isinstance(model, GGUFModel)]


if TYPE_CHECKING:

    class Study(_Common):
        def __getattr__(self, section: str) -> Any: ...

else:
    Study = create_model(
        "Study",
        __base__=_Common,
        **{
            each.key: (each.schema, each.schema()) if each.always else (each.schema | None, None)
            for each in SECTIONS
        },
    )


def load_study(study: str | PathLike[str] | Mapping[str, Any]) -> Study:
    """From a file, or from a dict of the same keys, whose paths start from the working folder."""
    if isinstance(study, Mapping):
        return checked(dict(study), Study, "the study", Path.cwd())
    if not isinstance(study, str | PathLike):
        raise InputError(f"a study is the path of a YAML file or a dict, not a {type(study).__name__}")
    return load_yaml(Path(study).expanduser(), Study)
