"""A study's keys for a model that runs on this computer, through llama.cpp."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, StringConstraints, ValidationInfo, field_validator, model_validator

from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase, Text

Weights = Literal["bf16", "f16", "q8_0", "q6_k", "q4_0"]
# SmolLM2 is published in bf16, so this changes no weight. Quantising moves probabilities by several points.
DEFAULT_WEIGHTS: Weights = "bf16"


class GGUFModel(Model):
    backend: Literal["gguf"]
    source: Text  # a hub repository, or the path of a .gguf file
    file: Text | None = None  # the .gguf file in a hub repository
    revision: Text | None = None
    sha256: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$"), AnyCase] | None = None
    weights: Annotated[Weights, AnyCase] | None = None  # the type that safetensors are converted to

    answering: Annotated[Literal["free", "forced"], AnyCase] = "forced"
    thinking: bool | None = None  # the reasoning switch of the file's chat template
    temperature: float = Field(1.0, ge=0, le=100)
    top_k: int | None = Field(None, ge=1)
    top_p: float | None = Field(None, gt=0, le=1)
    min_p: float | None = Field(None, ge=0, le=1)
    # Unless the study gives it, it is only the room that a prompt must leave: see `cap`.
    max_tokens: int = Field(256, ge=1, le=32_768)

    threads: int | None = Field(None, ge=1, le=512)
    context: int = Field(4096, ge=64, le=262_144)
    gpu_layers: int = Field(0, ge=-1, le=10_000)  # -1 is all of them

    # The file's sha256 says who answers, wherever the file lies. It joins the key once it is known.
    SUBJECT: ClassVar[tuple[str, ...]] = ()
    SAMPLING: ClassVar[tuple[str, ...]] = (
        "answering",
        "thinking",
        "temperature",
        "top_k",
        "top_p",
        "min_p",
        "max_tokens",
    )

    @field_validator("source")
    @classmethod
    def _file_or_repository(cls, source: str, info: ValidationInfo) -> str:
        if "://" not in source and source.lower().endswith(".gguf"):
            return str(Path((info.context or {}).get("folder", ""), Path(source).expanduser()))
        if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", source):
            raise ValueError("give the path of a .gguf file, or a hub repository as `owner/name`")
        return source

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if self.path and (self.file or self.revision):
            raise ValueError(
                "`file` and `revision` are for a hub repository, and this source is a local file"
            )
        if self.weights and (self.path or self.file):
            raise ValueError("`weights` is for converted safetensors; a .gguf file is used as it is")
        if self.file and not self.file.lower().endswith(".gguf"):
            raise ValueError("`file` must name a .gguf file")
        if re.search(r"-\d{5}-of-\d{5}\.gguf$", self.file or self.source):
            raise ValueError("one sha256 cannot cover a split model; join it with `llama-gguf-split --merge`")
        if self.file and not (self.revision and self.sha256):
            raise ValueError(
                "pin a hub file with both `revision` and `sha256`; its page on the hub shows them"
            )
        if self.answering == "free" and self.max_tokens >= self.context:
            raise ValueError("`context` must hold the prompt as well as `max_tokens`; raise it")
        return self

    @property
    def path(self) -> Path | None:
        """The source, if it is a local file."""
        return Path(self.source) if self.source.lower().endswith(".gguf") else None

    @property
    def source_name(self) -> str:
        """The source as it may be published: a repository, or a file's name without its folder."""
        return self.path.name if self.path else self.source

    @property
    def cap(self) -> int | None:
        """Where a free reply is cut off. Only the study may say, since a cut reply counts against a model."""
        return self.max_tokens if "max_tokens" in self.model_fields_set else None

    @property
    def thread_count(self) -> int:
        """`threads`, or else OMP_NUM_THREADS, or else the physical cores that this process may use."""
        from joblib import cpu_count

        asked = os.environ.get("OMP_NUM_THREADS", "")
        return self.threads or (asked.isdecimal() and int(asked)) or cpu_count(only_physical_cores=True)

    def for_task(self) -> Self:
        """Unless the study says how it answers, it is forced on the banks and free on a task."""
        return self if "answering" in self.model_fields_set else self.model_copy(update={"answering": "free"})

    def given(self, keys: tuple[str, ...]) -> dict[str, Any]:
        """A forced reply has no token cap, so changing the cap asks nothing again."""
        unused = "max_tokens" if self.answering == "forced" else None
        return super().given(tuple(key for key in keys if key != unused))
