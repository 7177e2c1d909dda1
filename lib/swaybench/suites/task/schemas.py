"""The JSON schema that is made for an answer, and whether the user's own can give that answer."""

import json
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any

from swaybench.answers.choice import folded
from swaybench.answers.fields import Answer
from swaybench.answers.kinds import ABSENT, Bool, Label, Set
from swaybench.answers.structured import spelling
from swaybench.core.errors import InputError, suggest
from swaybench.inputs.sheets.account import some

Schema = dict[str, Any]
_MOST_STEPS = 20  # through `$ref` and `anyOf`
_MOST_FORMS = 1000
_SCALARS = {"string", "number", "integer", "boolean"}
_FITTING = {"set": {"array", "string"}, "number": _SCALARS - {"boolean"}, "date": {"string"}}


def _nested(leaves: Mapping[str, Schema]) -> Schema:
    """Each leaf at its dotted path, in the strict form that services ask for."""
    if "" in leaves:
        return leaves[""]
    groups: dict[str, dict[str, Schema]] = {}
    for path, leaf in leaves.items():
        step, _, rest = path.partition(".")
        groups.setdefault(step, {})[rest] = leaf
    inner = {step: _nested(group) for step, group in groups.items()}
    if all(map(str.isdecimal, inner)):
        return {"type": "array", "items": next(iter(inner.values()))}
    return {"type": "object", "properties": inner, "required": list(inner), "additionalProperties": False}


def schema_of(leaves: dict[str, Schema], confidence: str | None) -> str:
    """For a model with `structured_output: true`. `confidence` is a further field."""
    more = {confidence: {"type": "number"}} if confidence and confidence not in leaves else {}
    return json.dumps(_nested(leaves | more))


def leaves_of(answer: Answer) -> dict[str, Schema]:
    return {
        path: {"anyOf": [kind.schema(), {"type": "null"}]} if kind.nullable else kind.schema()
        for path, name in answer.paths.items()
        for kind in [answer.fields[name]]
    }


def _forms(node: Any, root: Schema, steps: int = 0) -> Iterator[Schema]:
    """What a part of a schema may be, but for null."""
    if not isinstance(node, dict) or steps > _MOST_STEPS:
        yield {}
    elif isinstance(reference := node.get("$ref"), str):
        target: Any = root
        for step in reference.split("/")[1:]:
            target = target.get(step) if isinstance(target, dict) else None
        yield from _forms(target, root, steps + 1)
    elif isinstance(each := node.get("anyOf") or node.get("oneOf") or node.get("allOf"), list):
        yield from (form for inner in each for form in _forms(inner, root, steps + 1))
    elif node.get("type") != "null":
        yield node


def _types(forms: list[Schema]) -> set[str]:
    """Empty where any type will do."""
    given = [form.get("type") for form in forms]
    types = {str(each) for one in given for each in (one if isinstance(one, list) else [one])}
    return set() if None in given else types - {"null"}


def forms_at(root: Schema, path: str, where: str) -> list[Schema]:
    """Empty where the schema does not say."""
    forms, rest = list(islice(_forms(root, root), _MOST_FORMS)), path
    while rest and forms:
        listed = [form["properties"] for form in forms if isinstance(form.get("properties"), dict)]
        known = [name for each in listed for name in each]
        step = rest if rest in known else rest.partition(".")[0]
        inner = [each[step] for each in listed if step in each]
        inner += [form["items"] for form in forms if "items" in form and step.isdecimal()]
        types = _types(forms)
        if not inner and (known or (types and ("array" if step.isdecimal() else "object") not in types)):
            hint = suggest(step, known) if known else f"'{step}' would be inside a {min(types)}"
            raise InputError(f"task.answer: {where} has no field '{path}'; {hint}")
        forms = list(islice((form for each in inner for form in _forms(each, root)), _MOST_FORMS))
        rest = rest[len(step) + 1 :]
    return forms


def enum_at(root: Schema, path: str, where: str) -> list[str]:
    forms = forms_at(root, path, where)
    listed = all(isinstance(form.get("enum"), list) for form in forms)
    return [spelling(each) for form in forms if listed for each in form["enum"] if each is not None]


def check_fit(answer: Answer, expected: Mapping[str, set[str]], root: Schema, where: str) -> None:
    """Refuses a field that a reply under this schema could not give rightly. `expected` is by field."""
    for path, name in answer.paths.items() if answer.named or answer.place == "json" else ():
        kind, types = answer.fields[name], _types(forms_at(root, path, where))
        if types and not types & _FITTING.get(kind.name, _SCALARS):
            raise InputError(
                f"task.answer: '{path}' is a {kind.name}, but {where} makes it {' or '.join(sorted(types))}"
            )
        wanted, listed = expected.get(name, set()) - {ABSENT}, enum_at(root, path, where)
        offered = set(map(kind.read, listed))
        if isinstance(kind, Set):
            listed = enum_at(root, f"{path}.0", where) if types == {"array"} else []
            wanted, offered = {each for text in wanted for each in json.loads(text)}, set(map(folded, listed))
        elif not isinstance(kind, Label | Bool) or name not in expected:
            continue
        if listed and offered == {None}:
            raise InputError(
                f"task.answer: {where} gives '{path}' only {some(listed)}, which its field cannot be"
            )
        if listed and (never := sorted(wanted - offered)):
            raise InputError(
                f"task.answer: the sheet expects '{never[0]}' for '{path}', which {where} rules out"
            )
