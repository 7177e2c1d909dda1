"""A study's keys for models behind an HTTP API. No message here repeats a value that may be a secret."""

import re
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, NonNegativeFloat, field_validator, model_validator

from swaybench.backends.hosted.presets import ANTHROPIC, PRESETS, Preset, preset_at
from swaybench.core.errors import suggest
from swaybench.inputs.model import Model
from swaybench.inputs.yamlfile import AnyCase, OneOrMore, Plain, Strict, Text

# With no `max_tokens`, a reply's cap starts at the first of these, and moves between the others as it must.
FIRST_CAP, LEAST_CAP, MOST_CAP = 1024, 64, 32_768

_NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)(e[-+]?\d{1,2})?", re.ASCII | re.I)
_USE_A_VARIABLE = "put the key in an environment variable, and give that variable's name as `api_key_env`"
_KEY_FIELD = re.compile(
    r"(x.?)?(api.?)?key|(api.?|access.?|auth.?)?token|authorization|password|secret", re.I
)
_KEY_TEXT = re.compile(r"\b(sk-|gsk_|hf_|AIza)[\w-]{16,}")
# Keys mix the cases, or run on without an underscore.
_VARIABLE = re.compile(r"(?!.*[^_]{20})([A-Z_][A-Z0-9_]*|[a-z_][a-z0-9_]*)")
# A trial is one whole reply to one prompt, and the budget rests on the token cap.
_OWN_FIELDS = {
    *("model", "messages", "system", "n", "best_of", "stream", "seed", "random_seed"),
    *("max_tokens", "max_completion_tokens", "n_predict"),
}


def _typed(value: Any) -> Any:
    """A file's scalars arrive as text. No schema says what the unquoted ones are, so their spelling does."""
    if isinstance(value, dict):
        if any(_KEY_FIELD.fullmatch(str(name)) for name in value):
            raise ValueError(f"a study is copied into its results: {_USE_A_VARIABLE}")
        return {str(name): _typed(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(each) for each in value]
    if not isinstance(value, str):
        return value
    if _KEY_TEXT.search(value):
        raise ValueError(f"this holds what looks like a key: {_USE_A_VARIABLE}")
    if not isinstance(value, Plain):
        return value
    if value.lower() in ("true", "false"):
        return value.lower() == "true"
    if not _NUMBER.fullmatch(value):
        return str(value)
    return int(value) if value.lstrip("+-").isdigit() else float(value)


class Price(Strict):
    """US dollars for a million tokens."""

    input: NonNegativeFloat
    output: NonNegativeFloat


class HostedModel(Model):
    model_config = ConfigDict(hide_input_in_errors=True)

    model: Text
    base_url: Text | None = None
    api_key_env: Text | None = None
    answering: Annotated[Literal["free"], AnyCase] = "free"
    max_tokens: Annotated[int, Field(ge=1, le=1_000_000)] | None = None
    temperature: Annotated[float, Field(ge=0, le=2)] | None = None
    top_p: Annotated[float, Field(gt=0, le=1)] | None = None
    reasoning_effort: Annotated[Text, AnyCase] | None = None
    extra_body: dict[str, JsonValue] | None = None
    price_per_mtok: Price | None = None
    concurrency: Annotated[int, Field(ge=1, le=512)] | None = None
    timeout_s: Annotated[float, Field(gt=0, le=86_400)] = 300
    retries: Annotated[int, Field(ge=0, le=1000)] = 7
    context_tokens: Annotated[int, Field(ge=1)] | None = None
    served_as: Annotated[list[Text], OneOrMore] | None = None
    batch: bool = False

    SUBJECT: ClassVar[tuple[str, ...]] = ("model", "base_url")
    SAMPLING: ClassVar[tuple[str, ...]] = (
        "max_tokens",
        "temperature",
        "top_p",
        "reasoning_effort",
        "extra_body",
    )

    @model_validator(mode="before")
    @classmethod
    def _holds_no_key(cls, data: Any) -> Any:
        for name, value in data.items() if isinstance(data, dict) else ():
            if _KEY_FIELD.fullmatch(str(name).strip()):
                raise ValueError(f"remove `{name}`, as a study is copied into its results: {_USE_A_VARIABLE}")
            if _KEY_TEXT.search(f"{name} {value}"):
                raise ValueError(f"this model's entry holds what looks like a key: {_USE_A_VARIABLE}")
        return data

    @field_validator("api_key_env")
    @classmethod
    def _names_a_variable(cls, name: str | None) -> str | None:
        if name is not None and not _VARIABLE.fullmatch(name := name.strip("${}")):
            raise ValueError(f"expected a name such as MY_API_KEY: {_USE_A_VARIABLE}")
        return name

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str | None) -> str | None:
        if url is None:
            return None
        try:
            parts = urlsplit(url)
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            (parts.hostname or "").encode("idna")
        except ValueError:
            sound = False
        if not sound or " " in url or not url.isprintable():
            raise ValueError("expected an address such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or parts.fragment or not re.fullmatch(r"(api-version=[\w.-]+)?", parts.query):
            raise ValueError(
                f"an address may hold no user, password or query (but for api-version): {_USE_A_VARIABLE}"
            )
        # People paste the address of the call itself; Anthropic's SDK adds the /v1.
        call = r"(/v1(/messages)?)?$" if issubclass(cls, AnthropicModel) else r"/chat/completions$"
        return parts._replace(path=re.sub(call, "", parts.path.rstrip("/"))).geturl()

    @field_validator("extra_body", mode="before")
    @classmethod
    def _other_fields(cls, body: Any) -> Any:
        if isinstance(body, dict) and (taken := sorted(_OWN_FIELDS & set(body))):
            raise ValueError(f"swaybench sets {', '.join(taken)} itself: remove it from here")
        return _typed(body) or None

    @model_validator(mode="after")
    def _keys_agree(self) -> Self:
        if not self.url:
            raise ValueError("this preset needs `base_url`, such as https://NAME.openai.azure.com/openai/v1")
        extra = self.extra_body or {}
        config = extra.get("output_config")
        given = "response_format" in extra or (isinstance(config, dict) and "format" in config)
        if self.structured_output and given:
            raise ValueError("`structured_output` and `extra_body` both set the reply's format: keep one")
        if self.batch and not self.service.batches:
            raise ValueError("this service has neither OpenAI's batch API nor Anthropic's: remove `batch`")
        return self

    @property
    def first_cap(self) -> int:
        """A cap is always sent: without one, no call has a worst case."""
        return self.max_tokens or FIRST_CAP

    def given(self, keys: tuple[str, ...]) -> dict[str, Any]:
        """The first cap is part of every trial's id, whoever chose it."""
        return super().given(keys) | ({"max_tokens": self.first_cap} if "max_tokens" in keys else {})

    @property
    def service(self) -> Preset:
        raise NotImplementedError

    @property
    def url(self) -> str:
        """The endpoint. The environment never changes it."""
        return self.base_url or self.service.base_url or ""

    @property
    def key_variable(self) -> str | None:
        """Where the key is. A provider's usual variable is read only for that provider's own address."""
        return self.api_key_env or (self.service.key_env if self.service.owns(self.url) else None)

    @property
    def seeded(self) -> bool:
        return False


class OpenAIModel(HostedModel):
    backend: Literal["openai"]
    preset: Annotated[Text, AnyCase] | None = None
    send_seed: bool | None = None

    SUBJECT: ClassVar[tuple[str, ...]] = (*HostedModel.SUBJECT, "preset")
    SAMPLING: ClassVar[tuple[str, ...]] = (*HostedModel.SAMPLING, "send_seed")

    @field_validator("preset")
    @classmethod
    def _known_preset(cls, name: str | None) -> str | None:
        if name is not None and (name := re.sub("[ _]", "-", name)) not in PRESETS:
            raise ValueError(f"unknown preset; {suggest(name, list(PRESETS))}")
        return name

    @property
    def service(self) -> Preset:
        """The named preset, else that of the provider whose address this is."""
        if self.preset or not self.base_url:
            return PRESETS[self.preset or "openai"]
        return preset_at(self.base_url)

    @property
    def seeded(self) -> bool:
        return self.service.seeded if self.send_seed is None else self.send_seed


class AnthropicModel(HostedModel):
    backend: Literal["anthropic"]
    thinking: Annotated[Literal["disabled", "adaptive", "between_tools"], AnyCase] | None = None

    SAMPLING: ClassVar[tuple[str, ...]] = (*HostedModel.SAMPLING, "thinking")

    @field_validator("thinking", mode="before")
    @classmethod
    def _on_or_off(cls, value: Any) -> Any:
        words = {"off": "disabled", "no": "disabled", "false": "disabled"}
        words |= {"on": "adaptive", "yes": "adaptive", "true": "adaptive"}
        return words.get(str(value).lower(), value)

    @property
    def service(self) -> Preset:
        return ANTHROPIC
