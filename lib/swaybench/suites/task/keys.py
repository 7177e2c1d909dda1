"""A study's `task` section."""

import json
import re
import unicodedata
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, field_validator, model_validator

from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.task import compiled
from swaybench.core.errors import suggest
from swaybench.inputs.sheets.keys import FileKeys
from swaybench.inputs.yamlfile import AnyCase, FilePath, OneOrMore, Sheet, Strict, Text

MAX_LABELS = 200
MAX_PROMPTS = 50
MAX_CHANGES = 50
MAX_SWAP_VALUES = 100
MAX_PATTERN = 500
UNCHANGED = "unchanged"  # the condition with no change, in every table
MAX_DROP = 2  # the points that the gate lets a figure fall by, unless told otherwise
GENERATED = ("typos", "lowercase", "uppercase", "spacing", "no_accents", "polite", "signature")
DEFAULT_CHANGES = ("typos", "lowercase", "spacing", "polite", "signature")


def folded(name: str) -> str:
    """A label or a name, without the letter case and spaces that do not tell two apart."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def _spelled(value: Any) -> Any:
    """YAML's `true` arrives as text, and Python's True becomes the same text."""
    return json.dumps(value) if value is None or isinstance(value, bool | int | float) else value


Word = Annotated[Text, BeforeValidator(_spelled)]


def _distinct(names: list[str], what: str) -> None:
    for name, count in Counter(map(folded, names)).items():
        if count > 1:
            raise ValueError(f"the {what} '{name}' is given {count} times; give each once")


def _text_or_file(keys: Strict, key: str) -> None:
    text = getattr(keys, key)
    if text is not None and getattr(keys, f"{key}_file"):
        raise ValueError(f"give `{key}` or `{key}_file`, not both")
    if text and re.fullmatch(r"[\w./\\~-]+\.(txt|md|prompt|j2|jinja2?)", text.strip(), re.IGNORECASE):
        raise ValueError(f"`{key}: {text}` would send that name itself; write `{key}_file` to send the file")


class Message(Strict):
    role: Annotated[Literal["system", "user", "assistant"], AnyCase]
    content: str | None = None
    content_file: FilePath | None = None

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        _text_or_file(self, "content")
        if not (self.content or self.content_file):
            raise ValueError("a message needs `content` or `content_file`")
        return self


class PromptKeys(Strict):
    """The system text, then the messages, then the user's text. Text alone is short for `{user: text}`."""

    system: str | None = None
    system_file: FilePath | None = None
    messages: list[Message] = Field([], max_length=500)
    messages_file: FilePath | None = None  # the same list, as JSON or YAML
    user: str | None = None
    user_file: FilePath | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"user": data} if isinstance(data, str) else {"messages": data} if type(data) is list else data

    @model_validator(mode="after")
    def _complete(self) -> Self:
        _text_or_file(self, "system")
        _text_or_file(self, "user")
        if self.messages and self.messages_file:
            raise ValueError("give `messages` or `messages_file`, not both")
        if not (self.user or self.user_file or self.messages or self.messages_file):
            raise ValueError('the user\'s turn is missing: add `user: "{{text}}"`, `user_file` or `messages`')
        return self


def _unbracketed(tag: Any) -> Any:
    return tag.strip("<>") if isinstance(tag, str) else tag


class AnswerKeys(Strict):
    json_: Text | None = Field(default=None, alias="json")  # the dotted path of the answer's field
    tag: Annotated[Text, BeforeValidator(_unbracketed)] | None = None  # the XML element that holds it
    pattern: str | None = Field(default=None, min_length=1, max_length=MAX_PATTERN)  # its group holds it
    values: dict[Word, Word] = Field(
        default={}, max_length=5 * MAX_LABELS
    )  # what the model writes: its label

    @field_validator("values", mode="before")
    @classmethod
    def _one_key_each(cls, values: Any) -> Any:
        if isinstance(values, dict):
            _distinct([str(_spelled(key)) for key in values], "value")
        return values

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if sum(map(bool, (self.json_, self.tag, self.pattern))) > 1:
            raise ValueError("`json`, `tag` and `pattern` each say where the answer is; give one")
        if self.tag and not re.fullmatch(r"[\w.:-]{1,40}", self.tag):
            raise ValueError(f"`tag` is an element's name, such as `verdict`, and not '{self.tag}'")
        if self.tag and split_reasoning(f"<{self.tag}>x")[1]:
            raise ValueError(
                f"<{self.tag}> marks a model's reasoning, which is never read; ask for another tag"
            )
        if self.pattern:
            compiled(self.pattern)
        return self

    @property
    def reader(self) -> str:
        places = {"json": self.json_, "tag": self.tag, "pattern": self.pattern}
        return next((f"{key}:{where}" for key, where in places.items() if where), "label")


class ChangeKeys(Strict):
    """A generated change's name alone is short for `{name: typos}`."""

    name: Text
    append: Text | None = None
    prepend: Text | None = None
    swap: Text | None = None
    values: Annotated[list[Word], OneOrMore] = Field(default=[], max_length=MAX_SWAP_VALUES)
    column: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"name": re.sub("[ -]", "_", folded(data))} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [key for key in ("append", "prepend", "swap", "column") if getattr(self, key)]
        if len(kinds) > 1:
            raise ValueError(f"`{kinds[0]}` and `{kinds[1]}` are two changes; give each its own name")
        if not kinds and self.name not in GENERATED:
            raise ValueError(
                f"no change is called '{self.name}'; {suggest(self.name, GENERATED)} "
                "(one of your own needs `append`, `prepend`, `swap` or `column`)"
            )
        if bool(self.swap) != bool(self.values):
            raise ValueError("`swap` names a column, and `values` lists what to put in it: give both")
        if len(set(self.values)) < len(self.values):
            raise ValueError("`values` lists one value twice")
        if ": " in self.name:
            raise ValueError(
                "a change's name cannot hold ': ', which sets a swap's name apart from its value"
            )
        if folded(self.name) == UNCHANGED:
            raise ValueError(f"'{UNCHANGED}' is the name of the cases as they are; choose another")
        return self


class TaskSection(FileKeys):
    cases: Sheet
    prompts: dict[Text, PromptKeys] = Field(min_length=1, max_length=MAX_PROMPTS)
    labels: Annotated[list[Word], OneOrMore, Field(min_length=2, max_length=MAX_LABELS)] | None = None
    answer: AnswerKeys = AnswerKeys()
    vary: Text | None = None
    optional: Annotated[list[Text], OneOrMore] = Field([])  # columns that may be empty, even the varied one
    changes: Annotated[list[ChangeKeys], OneOrMore] = Field(
        [ChangeKeys(name=name) for name in DEFAULT_CHANGES], max_length=MAX_CHANGES
    )
    repeats: int = Field(2, ge=2, le=20)  # of each unchanged case
    limit: PositiveInt | None = None
    margin_pct: float = Field(5, gt=0, le=100)
    min_accuracy_pct: Annotated[float, Field(ge=0, le=100)] | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        _distinct(self.labels or [], "label")
        _distinct([change.name for change in self.changes], "change")
        return self
