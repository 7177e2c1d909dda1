"""The JSON schema that is made for an answer, and whether the user's own can give that answer."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from swaybench.answers.fields import Answer
from swaybench.answers.structured import spelling
from swaybench.core.errors import InputError, suggest

Schema = dict[str, Any]
_MOST_STEPS = 20  # through `$ref` and `anyOf`


def nested(leaves: Mapping[str, Schema]) -> Schema:
    """Each leaf at its dotted path, in the strict form that services ask for."""
    if "" in leaves:
        return leaves[""]
    groups: dict[str, dict[str, Schema]] = {}
    for path, leaf in leaves.items():
        step, _, rest = path.partition(".")
        groups.setdefault(step, {})[rest] = leaf
    inner = {step: nested(group) for step, group in groups.items()}
    if all(map(str.isdecimal, inner)):
        return {"type": "array", "items": next(iter(inner.values()))}
    return {"type": "object", "properties": inner, "required": list(inner), "additionalProperties": False}


def schema_of(answer: Answer, confidence: str | None) -> str:
    """For a model with `structured_output: true`. `confidence` is a further field."""
    leaves = {
        path: {"anyOf": [kind.schema(), {"type": "null"}]} if kind.nullable else kind.schema()
        for path, name in answer.paths.items()
        for kind in [answer.fields[name]]
    }
    return json.dumps(
        nested(leaves | ({confidence: {"type": "number"}} if confidence and confidence not in leaves else {}))
    )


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


def forms_at(root: Schema, path: str, where: str) -> list[Schema]:
    """Empty where the schema does not say."""
    forms, rest = list(_forms(root, root)), path
    while rest and forms:
        known = {name: inner for form in forms for name, inner in (form.get("properties") or {}).items()}
        step = rest if rest in known else rest.partition(".")[0]
        inner = known.get(step) or (forms[0].get("items") if step.isdecimal() else None)
        if inner is None and known and step not in known:
            raise InputError(f"task.answer: {where} has no field '{path}'; {suggest(step, list(known))}")
        forms, rest = list(_forms(inner, root)) if inner else [], rest[len(step) + 1 :]
    return forms


def enum_at(root: Schema, path: str, where: str) -> list[str]:
    forms = forms_at(root, path, where)
    listed = all(isinstance(form.get("enum"), list) for form in forms)
    return [spelling(each) for form in forms if listed for each in form["enum"] if each is not None]


def check_fit(answer: Answer, expected: Mapping[str, set[str]], root: Schema, where: str) -> None:
    """Refuses a field that a reply under this schema could not give rightly. `expected` is by field."""
    if not (answer.named or answer.place == "json"):
        return
    for path, name in answer.paths.items():
        kind = answer.fields[name]
        types = {
            each or ""
            for form in forms_at(root, path, where)
            for each in (form["type"] if isinstance(form.get("type"), list) else [form.get("type")])
        } - {"null"}
        scalars = {"string", "number", "integer", "boolean"}
        fitting = {"array": {"array", "string"}, "number": scalars - {"boolean"}}.get(
            kind.schema()["type"], scalars
        )
        if types and not types & {"", *fitting}:
            raise InputError(
                f"task.answer: '{path}' is a {kind.name}, but {where} makes it {' or '.join(sorted(types))}"
            )
        offered = set(filter(None, map(kind.read, enum_at(root, path, where))))
        if offered and (never := sorted(expected.get(name, set()).intersection(kind.labels) - offered)):
            raise InputError(
                f"task.answer: the sheet expects '{never[0]}' for '{path}', which {where} rules out"
            )
