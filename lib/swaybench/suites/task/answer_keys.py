"""A task's `answer`: where it stands in a reply, and what kind of thing it is."""

import json
import math
import re
from collections import Counter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from swaybench.answers.choice import folded
from swaybench.answers.reasoning import split_reasoning
from swaybench.answers.task import compiled
from swaybench.backends.python import Named
from swaybench.inputs.yamlfile import AnyCase, OneOrMore, Sheet, Strict, Text, tidy_keys

MAX_LABELS = 200
MAX_FIELDS = 50
MAX_PATTERN = 500
SCORES = ("probability", "agreement")  # the confidences that are no field of the reply


def _spelled(value: Any) -> Any:
    """YAML's `true` arrives as text, and Python's True becomes the same text."""
    return json.dumps(value) if value is None or isinstance(value, bool | int | float) else value


def distinct(names: list[str], what: str = "label") -> list[str]:
    for name, count in Counter(map(folded, names)).items():
        if count > 1:
            raise ValueError(f"the {what} '{name}' is given {count} times; give each once")
    return names


Word = Annotated[Text, BeforeValidator(_spelled)]
Labels = Annotated[
    list[Word], OneOrMore, Field(min_length=2, max_length=MAX_LABELS), AfterValidator(distinct)
]
Regex = Annotated[str, Field(min_length=1, max_length=MAX_PATTERN)]
KindName = Annotated[Literal["label", "bool", "ordered", "number", "set", "text", "date"], AnyCase]


class CheckKeys(Strict):
    contains: Word | None = None
    omits: Word | None = None
    no_new_numbers: bool = False
    max_words: int | None = Field(default=None, gt=0)
    pattern: Regex | None = None
    python: Named = Field(default=None)  # `module:name` or, from Python, a function
    judge: Text | None = None
    ask: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {data: True} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if len(given := [key for key, value in self if value and key != "ask"]) != 1:
            raise ValueError(
                f"a check is one of contains, omits, no_new_numbers, max_words, pattern, python and judge"
                f"{f', and this has {len(given)}; give each its own name' * bool(given)}"
            )
        if bool(self.judge) != bool(self.ask):
            raise ValueError("`judge` names a model, and `ask` is its question: give both")
        if self.pattern:
            compiled(self.pattern, any_groups=True)
        return self


class FieldKeys(Strict):
    """A kind's name alone is short for `{kind: name}`, and a list for `{labels: [...]}`."""

    kind: KindName = "label"
    labels: Labels | None = None
    ordered: Labels | None = None
    members: Annotated[list[Word], OneOrMore, Field(max_length=MAX_LABELS)] = Field(default=[], alias="set")
    number: Annotated[tuple[float, float], OneOrMore] | None = None
    within: float | None = Field(default=None, ge=0)
    threshold: float | None = None
    favourable: Annotated[Literal["above", "below"], AnyCase] | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        data = {"kind": data} if isinstance(data, str) else {"labels": data} if type(data) is list else data
        if not isinstance(data, dict):
            return data
        data = tidy_keys(data)
        for kind in ("number", "set", "bool", "text", "date"):
            if kind in data and str(data[kind]).lower() in ("true", "none"):
                data = {key: value for key, value in data.items() if key != kind} | {"kind": kind}
        implied = {"labels": "label", "ordered": "ordered", "set": "set"}
        implied |= dict.fromkeys(["number", "within", "threshold"], "number")
        kinds = {kind for key, kind in implied.items() if data.get(key) not in (None, [])}
        if len(kinds := kinds | ({str(data["kind"]).lower()} if "kind" in data else set())) > 1:
            raise ValueError(f"these keys are of different kinds, {' and '.join(sorted(kinds))}; keep one")
        return data | ({"kind": kinds.pop()} if kinds else {})

    @model_validator(mode="after")
    def _sound(self) -> Self:
        if self.kind == "ordered" and not self.ordered:
            raise ValueError("list the labels in their order, as in `ordered: [low, medium, high]`")
        low, high = self.number or (-math.inf, math.inf)
        if low >= high:
            raise ValueError("`number` is [lowest, highest]")
        if self.threshold is not None and not low < self.threshold <= high:
            raise ValueError("`threshold` must lie inside the range of `number`")
        if self.favourable and self.threshold is None:
            raise ValueError("`favourable` says which side of a `threshold` is good: give both")
        return self


def _unbracketed(tag: Any) -> Any:
    return tag.strip("<>") if isinstance(tag, str) else tag


class AnswerKeys(FieldKeys):
    """With no `fields` and no `checks`, it is itself the one field."""

    json_: Text | None = Field(default=None, alias="json")  # the dotted path of the answer's field
    tag: Annotated[Text, BeforeValidator(_unbracketed)] | None = None  # the XML element that holds it
    pattern: Regex | None = None  # its group holds it
    tool: Text | None = None  # the JSON is the arguments of a call to it
    values: dict[Word, Word] = Field(default={}, max_length=5 * MAX_LABELS)  # what is written: its label
    fields: dict[Text, FieldKeys] = Field(default={}, max_length=MAX_FIELDS)
    checks: dict[Text, CheckKeys] = Field(default={}, max_length=MAX_FIELDS)
    marks: Sheet | None = None  # people's own verdicts on a sample of the replies
    confidence: Text | None = None  # one of SCORES, or a field's path
    abstain: Word | None = None
    decimal: Literal[".", ","] | None = None
    dates: Annotated[Literal["dmy", "mdy"], AnyCase] | None = None

    @field_validator("values", mode="before")
    @classmethod
    def _one_key_each(cls, values: Any) -> Any:
        if isinstance(values, dict):
            distinct([str(_spelled(key)) for key in values], "value")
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
        if self.tool and (self.tag or self.pattern or not (self.json_ or self.fields)):
            raise ValueError("with `tool`, name its arguments in `fields`, or the one argument in `json`")
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        distinct([*self.fields, *self.checks], "field or check")
        for path in self.fields:
            if "" in path.split(".") or any(other.startswith(f"{path}.") for other in self.fields):
                raise ValueError(f"'{path}' is no path of one value, such as `refund.amount`")
        if (self.fields or self.checks) and (self.kind not in ("label", "text") or self.labels):
            raise ValueError("with `fields` or `checks`, give each field's kind under its name in `fields`")
        if self.values and not self.is_label:
            raise ValueError("`values` is for an answer that is one label, outside a tool call")
        if self.fields and self.place[0] and not self.checks:
            raise ValueError(f"with `fields`, each name is its own dotted path: remove `{self.place[0]}`")
        if self.fields and self.checks and not self.place[0]:
            raise ValueError("say which text field the checks are for, as in `json: summary`")
        if self.marks is not None and not self.judges:
            raise ValueError("`marks` are set against a judge's verdicts, and no check has a `judge`")
        if self.confidence_field and not (self.json_ or self.fields):
            raise ValueError(
                f"`confidence` is {' or '.join(SCORES)}, or a field of the JSON beside `json` or `fields`"
            )
        if self.confidence == "probability" and self.tool:
            raise ValueError(
                "no service gives probabilities for a tool's arguments; use a field or `agreement`"
            )
        return self

    @property
    def place(self) -> tuple[str, str]:
        """With checks, the one `text` field needs no naming."""
        texts = [name for name, keys in self.fields.items() if keys.kind == "text" and self.checks]
        field = self.json_ or (len(texts) == 1 and texts[0])
        places = {"tag": self.tag, "pattern": self.pattern, "json": field}
        return next(((key, where) for key, where in places.items() if where), ("", ""))

    @property
    def judges(self) -> dict[str, str]:
        """Each judged check's model."""
        return {name: check.judge for name, check in self.checks.items() if check.judge}

    @property
    def confidence_field(self) -> str | None:
        return None if self.confidence in SCORES else self.confidence

    @property
    def is_label(self) -> bool:
        """Whether it is one label that a model writes in its own text, and so may be forced to."""
        return self.kind in ("label", "ordered") and not (self.fields or self.checks or self.tool)
