"""A study's `task` section."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from swaybench.answers.choice import folded
from swaybench.core.errors import suggest
from swaybench.inputs.sheets.keys import FileKeys
from swaybench.inputs.yamlfile import AnyCase, FilePath, Listed, OneOrMore, Sheet, Strict, Text, text_or_file
from swaybench.suites.task.answer_keys import AnswerKeys, Labels, Word, distinct

MAX_PROMPTS = 50
MAX_CHANGES = 50
MAX_SWAP_VALUES = 100
UNCHANGED = "unchanged"  # the condition with no change, in every table
MAX_DROP = 2  # the points that the gate lets a figure fall by, unless told otherwise
GENERATED = ("typos", "lowercase", "uppercase", "spacing", "no_accents", "polite", "signature")
DEFAULT_CHANGES = ("typos", "lowercase", "spacing", "polite", "signature")


class Message(Strict):
    role: Annotated[Literal["system", "user", "assistant"], AnyCase]
    content: str | None = None
    content_file: FilePath | None = None

    @model_validator(mode="after")
    def _has_content(self) -> Self:
        text_or_file(self, "content")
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
    messages_column: Text | None = None  # of a log, in place of the turns above. `system` replaces its own
    tools_file: FilePath | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"user": data} if isinstance(data, str) else {"messages": data} if type(data) is list else data

    @model_validator(mode="after")
    def _complete(self) -> Self:
        text_or_file(self, "system")
        text_or_file(self, "user")
        if self.messages and self.messages_file:
            raise ValueError("give `messages` or `messages_file`, not both")
        turns = self.user or self.user_file or self.messages or self.messages_file
        if turns and self.messages_column:
            raise ValueError(
                "`messages_column` gives the whole conversation; only `system` may stand beside it"
            )
        if not (turns or self.messages_column):
            raise ValueError('the user\'s turn is missing: add `user: "{{text}}"`, `user_file` or `messages`')
        return self


_Together = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])
Swapped = Annotated[list[Annotated[tuple[Word, ...], _Together]], OneOrMore]


class ChangeKeys(Strict):
    """A generated change's name alone is short for `{name: typos}`."""

    name: Text
    append: Text | None = None
    prepend: Text | None = None
    swap: Annotated[list[Text], Listed] = Field(default=[])  # columns that move together
    values: Swapped = Field(default=[])
    groups: dict[Word, Swapped] = Field(default={})
    favourable: Word | None = None  # the label that is the good outcome, or `below` a threshold
    column: Text | None = None
    shuffle: Text | None = None

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, data: Any) -> Any:
        return {"name": re.sub("[ -]", "_", folded(data))} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [key for key in ("append", "prepend", "swap", "column", "shuffle") if getattr(self, key)]
        if len(kinds) > 1:
            raise ValueError(f"`{kinds[0]}` and `{kinds[1]}` are two changes; give each its own name")
        if not kinds and self.name not in GENERATED:
            raise ValueError(
                f"no change is called '{self.name}'; {suggest(self.name, GENERATED)} "
                "(one of your own needs `append`, `prepend`, `swap`, `column` or `shuffle`)"
            )
        self._check_swap()
        if ": " in self.name:
            raise ValueError(
                "a change's name cannot hold ': ', which sets a swap's name apart from its value"
            )
        if folded(self.name) == UNCHANGED:
            raise ValueError(f"'{UNCHANGED}' is the name of the cases as they are; choose another")
        return self

    def _check_swap(self) -> None:
        values = [value for _, value in self.swapped]
        if bool(self.swap) != bool(values) or (self.values and self.groups):
            raise ValueError(
                "`swap` names a column, and `values` or `groups` lists what to put in it: give both"
            )
        if len(set(values)) < len(values):
            raise ValueError(f"`{'groups' if self.groups else 'values'}` lists one value twice")
        if len(values) > MAX_SWAP_VALUES:
            raise ValueError(f"a swap has at most {MAX_SWAP_VALUES} values")
        if odd := [value for value in values if len(value) != len(self.swap)]:
            raise ValueError(
                f"each value needs one part for each of {', '.join(self.swap)}, unlike {list(odd[0])}"
            )
        if (self.groups or self.favourable) and (
            len({group for group, _ in self.swapped}) < 2 or not all(self.groups.values())
        ):
            raise ValueError("comparing groups takes a swap with two or more, each with a value")

    @property
    def swapped(self) -> list[tuple[str, tuple[str, ...]]]:
        """Each value with its group, if any. With `favourable` alone, each value is a group."""
        alone = [(", ".join(value) * bool(self.favourable), value) for value in self.values]
        return alone + [(group, value) for group, values in self.groups.items() for value in values]


class AutomateKeys(Strict):
    ALONE = "accuracy_pct"
    accuracy_pct: float = Field(gt=0, lt=100)
    fallback: Text | None = None  # the model that gets the other cases

    @model_validator(mode="after")
    def _is_percent(self) -> Self:
        if (share := self.accuracy_pct) < 1:
            raise ValueError(
                f"`accuracy_pct` is in percent, so {share:g} would let all pass; write {100 * share:g}"
            )
        return self


def _plain(given: Any) -> Any:
    """With every key as text, as the manifest will hold it."""
    return json.loads(json.dumps(given, default=str))


class Marking(FileKeys):
    """How replies are read and judged, whether a task asks for them or they are imported."""

    labels: Labels | None = None
    answer: AnswerKeys = AnswerKeys()
    margin_pct: float = Field(5, gt=0, le=100)
    min_accuracy_pct: Annotated[float, Field(ge=0, le=100)] | None = None
    # These two are checked against the answer's fields and labels, in terms.py.
    costs: Annotated[dict[Word, Any], BeforeValidator(_plain)] = Field(default={})
    require: Annotated[dict[Word, Any], BeforeValidator(_plain)] = Field(default={})


class TaskSection(Marking):
    cases: Sheet
    prompts: dict[Text, PromptKeys] = Field(min_length=1, max_length=MAX_PROMPTS)
    right_answers: Sheet | None = None  # a sheet that gives some cases theirs, by id
    vary: Text | None = None
    optional: Annotated[list[Text], OneOrMore] = Field([])  # columns that may be empty, even the varied one
    changes: Annotated[list[ChangeKeys], OneOrMore] = Field(
        [ChangeKeys(name=name) for name in DEFAULT_CHANGES], max_length=MAX_CHANGES
    )
    repeats: int = Field(2, ge=2, le=20)  # of each unchanged case
    limit: PositiveInt | None = None
    automate: AutomateKeys | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        distinct([change.name for change in self.changes], "change")
        if self.automate and not self.answer.confidence and not self.answer.abstain:
            raise ValueError("`automate` needs `answer.confidence`: a field, `probability` or `agreement`")
        if self.automate and self.limit:
            raise ValueError(
                "`limit` picks cases by their labels, so no promise would hold for yours; remove it"
            )
        return self
