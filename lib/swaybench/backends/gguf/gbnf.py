"""A JSON schema as a grammar for llama.cpp, with the spacing of `json.dumps` and no other.

llama-cpp-python's own converter ignores bounds, moves optional keys to the end, forgets what a nullable
object holds, and allows line breaks in strings, which JSON does not.
"""

import json
import math
from collections.abc import Iterator
from fractions import Fraction
from functools import cache, lru_cache, reduce
from itertools import groupby
from typing import Any
from urllib.parse import unquote

from llama_cpp.llama_grammar import STRING_FORMAT_RULES

from swaybench.core.errors import InputError

Schema = dict[str, Any]

_DIGITS, _DECIMALS = 18, 6  # the most that a number has before and after its point
_MOST_COUNTED = 1000  # llama.cpp counts only so far, and a larger `maxLength` or `maxItems` is dropped
_MOST_DISTINCT = 8  # values that `uniqueItems` is kept among: each set of them needs a rule
_FORMATS = ("date", "time", "date-time")
_REFUSED = ("not", "if", "patternProperties", "dependentSchemas", "contains", "$dynamicRef")
_TYPES = ("object", "array", "string", "number", "boolean", "null")
# An escape cannot be half of a surrogate pair, which is no text.
_CHARACTER = r'[^"\\\x00-\x1f] | "\\" (["\\/bfnrt] | "u" ([0-9a-cefA-CEF] hex | [dD] [0-7]) hex hex)'


def _literal(value: Any) -> str:
    return json.dumps(json.dumps(value, ensure_ascii=False), ensure_ascii=False)


def _times(least: int, most: int | None) -> str:
    if most is not None and most < least:
        raise ValueError("its least length is above its greatest")
    return f"{{{least},{'' if most is None or most > _MOST_COUNTED else most}}}"


def _merged(one: Schema, other: Schema) -> Schema:
    both = one | other
    if "properties" in both:
        both["properties"] = one.get("properties", {}) | other.get("properties", {})
        both["required"] = list(dict.fromkeys([*one.get("required", ()), *other.get("required", ())]))
    return both


def _without(schema: Schema, key: str) -> Schema:
    return {name: value for name, value in schema.items() if name != key}


def _least(schema: Schema, side: str, scale: int) -> int:
    """The least whole number that a value times `scale` can be. A negative scale finds the upper bound."""
    closed, exclusive = schema.get(side), schema.get(f"exclusive{side.title()}")
    if isinstance(exclusive, bool):  # as in draft 4
        exclusive = closed if exclusive else None
    bounds = [1 - 10**_DIGITS * abs(scale)]
    if closed is not None:
        bounds.append(math.ceil(Fraction(str(closed)) * scale))
    if exclusive is not None:
        bounds.append(math.floor(Fraction(str(exclusive)) * scale) + 1)
    return max(bounds)


class _Rules:
    """Each method gives the right-hand side of a rule. `place` is the path of keys, for errors."""

    def __init__(self, root: Schema) -> None:
        self._root = root
        self._names: dict[str, str] = {}
        self._digits, self._distinct = cache(self._named_digits), cache(self._named_distinct)
        self.rules = {"char": _CHARACTER, "hex": "[0-9a-fA-F]"}
        self.rules |= {name: STRING_FORMAT_RULES[name].content for name in _FORMATS}

    def _add(self, body: str) -> str:
        self.rules[name := f"r{len(self.rules)}"] = body
        return name

    def name(self, schema: Any, place: tuple[str, ...]) -> str:
        """The rule for a schema. It is named before it is written, since a schema may hold itself."""
        if (key := json.dumps(schema)) not in self._names:
            self._names[key] = name = self._add("")
            try:
                self.rules[name] = self._value(self._whole(schema), place)
            except InputError:
                raise
            except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
                cause = error if isinstance(error, ValueError) else "it is not a valid JSON schema"
                raise InputError(f"at '{'.'.join(place)}', {cause}" if place else str(cause)) from None
        return self._names[key]

    def _whole(self, schema: Any) -> Schema:
        """With its `$ref` and `allOf` merged in."""
        if schema is True:
            return {}
        parts = [*schema.get("allOf", ()), *([self._target(schema["$ref"])] if "$ref" in schema else ())]
        return reduce(_merged, [*map(self._whole, parts), _without(_without(schema, "allOf"), "$ref")])

    def _target(self, pointer: str) -> Any:
        file, *steps = unquote(pointer).split("/")
        found: Any = self._root if file == "#" else None
        for step in (step.replace("~1", "/").replace("~0", "~") for step in steps):
            found = found[int(step)] if isinstance(found, list) else (found or {}).get(step)
        if found is None:
            raise ValueError(f"`$ref` names '{pointer}', which is not in the schema")
        return found

    def _value(self, schema: Schema, place: tuple[str, ...]) -> str:
        if refused := [key for key in _REFUSED if key in schema]:
            raise ValueError(f"a grammar cannot keep to `{refused[0]}`; remove it")
        ways = list(self._ways(schema, place))
        if not ways:
            raise ValueError("it allows no value")
        return " | ".join(ways + (['"null"'] if schema.get("nullable") is True else []))

    def _ways(self, schema: Schema, place: tuple[str, ...]) -> Iterator[str]:
        if union := next((key for key in ("anyOf", "oneOf") if key in schema), None):
            for each in schema[union]:
                yield self.name(_merged(_without(schema, union), self._whole(each)), place)
        elif "const" in schema or "enum" in schema:
            yield from map(_literal, [schema["const"]] if "const" in schema else schema["enum"])
        else:
            implied = "object" if "properties" in schema else "array" if "items" in schema else _TYPES
            kinds = schema.get("type", implied)
            for kind in [kinds] if isinstance(kinds, str) else kinds:
                yield from self._of_type(kind, schema, place)

    def _of_type(self, kind: str, schema: Schema, place: tuple[str, ...]) -> Iterator[str]:
        match kind:
            case "object":
                yield f'"{{" {self._members(schema, place)} "}}"'
            case "array":
                yield f'"[" {self._items(schema, place)} "]"'
            case "string" if schema.get("format") in _FORMATS:
                yield rf'"\"" {schema["format"]} "\""'
            case "string":
                yield rf'"\"" char{_times(schema.get("minLength", 0), schema.get("maxLength"))} "\""'
            case "integer" | "number":
                yield from self._numbers(schema, _DECIMALS if kind == "number" else 0)
            case "boolean":
                yield '"true" | "false"'
            case "null":
                yield '"null"'
            case _:
                raise ValueError(f"'{kind}' is not a type of JSON's")

    def _members(self, schema: Schema, place: tuple[str, ...]) -> str:
        required = schema.get("required", ())
        fields = schema.get("properties", {})
        fields = fields | {key: {} for key in required if key not in fields}
        if not fields and (others := schema.get("additionalProperties", True)) is not False:
            pair = f'{self.name({"type": "string"}, place)} ": " {self.name(others, place)}'
            return f'({pair} (", " {pair})*)?'
        pairs = {
            key: f'{_literal(key)} ": " {self.name(each, (*place, key))}' for key, each in fields.items()
        }
        # From the last key back: what may follow a member, and what may come first.
        following = first = '""'
        for key, pair in reversed(pairs.items()):
            first = f"{pair} {following}" + ("" if key in required else f" | {first}")
            following = self._add(f'(", " {pair}){"" if key in required else "?"} {following}')
        return f"({first})"

    def _items(self, schema: Schema, place: tuple[str, ...]) -> str:
        items = schema.get("prefixItems", schema.get("items", {}))
        if isinstance(items, list):
            return ' ", " '.join(self.name(each, place) for each in items)
        least, most = schema.get("minItems", 0), schema.get("maxItems")
        if most == 0:
            return ""
        if schema.get("uniqueItems") and (values := self._whole(items).get("enum")):
            values = tuple(dict.fromkeys(map(_literal, values)))
            most = min(most or len(values), len(values))
            if least <= most and len(values) <= _MOST_DISTINCT:
                return self._distinct(values, least, most) + ("" if least else "?")
        item = self.name(items, place)
        further = self._add(f'", " {item}') + _times(max(least - 1, 0), most and most - 1)
        return f"({item} {further}){'' if least else '?'}"

    def _named_distinct(self, values: tuple[str, ...], least: int, most: int) -> str:
        """One or more of these values, in any order, and none twice."""

        def rest(value: str) -> str:
            others = self._distinct(tuple(each for each in values if each != value), least - 1, most - 1)
            return f'(", " {others}){"" if least > 1 else "?"}'

        return self._add(" | ".join(f"{value} {rest(value)}" if most > 1 else value for value in values))

    def _numbers(self, schema: Schema, decimals: int) -> Iterator[str]:
        """One way for each sign and count of digits, in units of the last decimal."""
        low, high = _least(schema, "minimum", 10**decimals), -_least(schema, "maximum", -(10**decimals))
        factor = Fraction(str(schema.get("multipleOf", 0)))
        step = (factor * 10**decimals).numerator if 0 < factor.numerator <= _MOST_COUNTED else 1
        for sign, least, most in (("", max(low, 0), high), ('"-" ', max(-high, 1), -low)):
            for whole in range(1, _DIGITS + 1):
                width = whole + decimals
                start = max(least, 10 ** (width - 1) if whole > 1 else 0)
                if values := range(start + -start % step, min(most + 1, 10**width), step):
                    yield sign + self._digits(values, width, decimals)

    def _named_digits(self, values: range, width: int, decimals: int) -> str:
        """These values, each in so many digits. Zeros at the end of a fraction may go."""
        if not width:
            return ""

        def rest(digit: int) -> str | None:
            unit = 10 ** (width - 1)
            start, stop = values.start - digit * unit, values.stop - digit * unit
            left = range(max(start, start % values.step), min(stop, unit), values.step)
            return self._digits(left, width - 1, decimals) if left else None

        runs = ((after, "".join(map(str, digits))) for after, digits in groupby(range(10), rest))
        ways = " | ".join(f"[{digits}] {after}" for after, digits in runs if after is not None)
        point = '"." ' if width == decimals else ""
        return self._add(f"({point}({ways})){'?' if width <= decimals and 0 in values else ''}")


@lru_cache
def gbnf_of(schema: str) -> str:
    """A space may come first, since most tokens begin with one."""
    written = _Rules(root := json.loads(schema))
    rules = {"root": f'" "? {written.name(root, ())}'} | written.rules
    return "".join(f"{name} ::= {body}\n" for name, body in rules.items())
