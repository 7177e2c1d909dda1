"""YAML files that people type, checked against a schema. Studies and banks share this."""

import re
import unicodedata
from os import PathLike
from pathlib import Path
from typing import Annotated, Any, ClassVar, TypeVar

import pandas as pd
import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    StringConstraints,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from swaybench.core.errors import InputError, problem_list, suggest
from swaybench.core.files import read_text
from swaybench.core.languages import code_of

MAX_MB = 5
MAX_DEPTH = 20
MAX_VALUES = 500_000

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
OneOrMore = BeforeValidator(
    lambda value: [part.strip() for part in value.split(",")] if isinstance(value, str) else value
)


def one_line(text: str) -> str:
    """Folded lines and decomposed accents look the same to the writer, so they must give the same prompt."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def beside_the_file(path: Path, info: ValidationInfo) -> Path:
    return Path((info.context or {}).get("folder", ""), path.expanduser())


def _sheet(given: Any, info: ValidationInfo) -> Path | pd.DataFrame:
    if isinstance(given, pd.DataFrame):
        return given
    if not isinstance(given, str | PathLike):
        raise ValueError("expected the path of a sheet or, from Python, a DataFrame")
    return beside_the_file(Path(given), info)


Code = Annotated[Text, AfterValidator(code_of)]
Listed = BeforeValidator(lambda value: [value] if isinstance(value, str | Path | pd.DataFrame) else value)
FilePath = Annotated[Path, AfterValidator(beside_the_file)]
Sheet = Annotated[
    Path | pd.DataFrame,
    PlainValidator(_sheet),
    PlainSerializer(lambda sheet: str(sheet) if isinstance(sheet, Path) else "DataFrame"),
]


class Plain(str):
    """Text that stood in a file without quotes, and so may be meant as a number or a truth."""

    __slots__ = ()


def tidy_keys(data: dict[Any, Any]) -> dict[str, Any]:
    tidy = {re.sub(r"[ -]", "_", str(key).strip().lower()): value for key, value in data.items()}
    if len(tidy) < len(data):
        raise ValueError("a key is given twice, in different spellings")
    return tidy


class Strict(BaseModel):
    """A mapping in a file. Keys are read in any letter case, and an unknown one is an error."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )
    ALONE: ClassVar[str] = ""  # the key whose value may stand in place of the whole mapping

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return {cls.ALONE: data} if cls.ALONE and not isinstance(data, cls) else data
        tidy = tidy_keys(data)
        known = [field.alias or name for name, field in cls.model_fields.items()]
        unknown = [f"unknown key '{key}'; {suggest(key, known)}" for key in tidy if key not in known]
        if unknown:
            raise ValueError(" ".join(unknown))
        return tidy


def no_file_name(text: str, cure: str = "give the prompt itself") -> str:
    if re.fullmatch(r"(\w:)?[^\s{}:]+\.(te?xt|md|prompt|j2|jinja2?)", text.strip(), re.IGNORECASE):
        raise ValueError(f"'{text}' would be sent as it is; {cure}")
    return text


def text_or_file(keys: Strict, key: str) -> None:
    """Refuses both `key` and `key_file`, and a file's name under `key`, in any of its languages."""
    given = getattr(keys, key)
    if given is not None and getattr(keys, f"{key}_file") is not None:
        raise ValueError(f"give `{key}` or `{key}_file`, not both")
    for text in given.values() if isinstance(given, dict) else [given or ""]:
        no_file_name(text, f"to send the file, write `{key}_file: {text}`")


class _TextLoader(yaml.SafeLoader):
    """Leaves `no`, `007` and `2026_01` as text: the schema, not YAML, decides what is a number."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [(tag, rule) for tag, rule in rules if tag.endswith((":null", ":merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_scalar(self, node: Any) -> Any:
        text = super().construct_scalar(node)
        return text if node.style else Plain(text)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.value in seen:
                problem = (
                    f"the key '{key.value}' is given twice" if key.id == "scalar" else "a key must be text"
                )
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def _check_extent(path: Path, root: yaml.Node) -> None:
    """Counts an alias at each use, so a short file cannot unfold into a huge one."""
    waiting, count = [(root, 0)], 0
    while waiting:
        node, depth = waiting.pop()
        if depth > MAX_DEPTH or (count := count + 1) > MAX_VALUES:
            raise InputError(f"{path}: past the limits of {MAX_DEPTH} levels and {MAX_VALUES:,} values")
        if isinstance(node, yaml.MappingNode):
            waiting += [(child, depth + 1) for _, child in node.value]
        elif isinstance(node, yaml.SequenceNode):
            waiting += [(child, depth + 1) for child in node.value]


def read_yaml(path: Path) -> Any:
    text = read_text(path, MAX_MB)
    try:
        loader = _TextLoader(text)
        root = loader.get_single_node()
        if root is None:
            raise InputError(f"{path}: the file is empty")
        _check_extent(path, root)
        return loader.construct_document(root)
    except RecursionError:
        raise InputError(f"{path}: nested past the limit of {MAX_DEPTH} levels") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; use spaces, not tabs" if "\\t" in str(error.problem) else ""
        raise InputError(f"{path}{line}: not valid YAML: {error.problem}{hint}") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path}: not valid YAML: {str(error).splitlines()[0]}") from None


def _describe(error: ErrorDetails) -> str:
    where = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in error["loc"])
    message = error["msg"].removeprefix("Value error, ")
    if error["type"] == "missing":
        message = "this key is required"
    elif error["input"] is None:
        message = "no value is given"
    elif error["type"] in ("model_type", "dict_type", "model_attributes_type"):
        message = "expected `key: value` lines here"
    elif error["type"] != "value_error" and isinstance(error["input"], str):
        message += f" (found '{error['input'][:60]}')"
    return f"{where.lstrip('.')}: {message}" if where else message


Schema = TypeVar("Schema", bound=BaseModel)


def checked(data: Any, schema: type[Schema], source: object, folder: Path) -> Schema:
    """`data` as `schema`, or an InputError that lists its problems. Paths in it start from `folder`."""
    try:
        return schema.model_validate(data, context={"folder": folder})
    except ValidationError as error:
        raise problem_list(source, [_describe(each) for each in error.errors()]) from None


def load_yaml(path: Path, schema: type[Schema]) -> Schema:
    return checked(read_yaml(path), schema, path, path.resolve().parent)
