"""A study's keys for replies that were collected elsewhere."""

from typing import Annotated, Any, Self

from pydantic import Field, PlainValidator, TypeAdapter, model_validator

from swaybench.inputs.sheets.keys import Scale, SheetKeys
from swaybench.inputs.yamlfile import Listed, OneOrMore, Sheet, Text
from swaybench.suites.task.answer_keys import AnswerKeys, Word, distinct
from swaybench.suites.task.keys import Marking

_LISTED = TypeAdapter[list[str]](Annotated[list[Text], OneOrMore], config=SheetKeys.model_config)
_LABELLED = TypeAdapter(dict[Text, Text], config=SheetKeys.model_config)
# Not a union, whose errors would name both of its types.
_Offered = PlainValidator(
    lambda given: (
        None if given is None else (_LABELLED if isinstance(given, dict) else _LISTED).validate_python(given)
    )
)
_WITH_ANSWER = ("labels", "groups", "favourable", "costs", "require", "min_accuracy_pct", "margin_pct")
_WITHOUT_ANSWER = ("options", "scale", "surface", "reworded", "control")


class RepliesSection(SheetKeys, Marking):
    """`replies: my.csv`, or a list of files, is short for `replies: {files: ...}`."""

    ALONE = "files"
    files: Annotated[list[Sheet], Listed, Field(min_length=1)]
    # The answers on offer: a list of them, or each one's label and words.
    options: Annotated[Any, _Offered] = None
    scale: Scale | None = None
    # What the file calls each condition. The baseline and the control may be `none`.
    baseline: Text | None = None
    surface: Text | None = None
    reworded: Annotated[list[Text], Listed] = Field(default_factory=list)
    control: Text | None = None
    # With an answer, the replies are scored as a task's.
    answer: AnswerKeys | None = None  # type: ignore[assignment]
    groups: dict[Word, Annotated[list[Word], OneOrMore, Field(min_length=1)]] = Field({})  # conditions
    favourable: Word | None = None

    @model_validator(mode="before")
    @classmethod
    def _one_file(cls, data: Any) -> Any:
        if isinstance(data, dict) and "files" not in data:
            return {"files" if str(key).strip().lower() == "file" else key: data[key] for key in data}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.scale and self.options:
            raise ValueError("give `scale` for answers that are in order, or `options`, but not both")
        for key in _WITHOUT_ANSWER if self.answer else _WITH_ANSWER:
            if getattr(self, key) != type(self).model_fields[key].get_default(call_default_factory=True):
                cure = (
                    "has no use beside `answer`" if self.answer else "needs `answer`, such as `answer: label`"
                )
                raise ValueError(f"`{key}` {cure}")
        if self.answer and (self.answer.checks or self.answer.marks is not None or self.answer.confidence):
            raise ValueError(
                "`checks`, `marks` and `confidence` need a `task`; give it a model with `backend: logged`"
            )
        distinct([name for names in self.groups.values() for name in names], "condition")
        return self
