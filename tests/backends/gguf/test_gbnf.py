"""Grammars as llama.cpp reads them, against the jsonschema package."""

import json
from decimal import Decimal
from random import Random

import jsonschema
import pytest

from swaybench.backends.gguf.gbnf import gbnf_of
from swaybench.backends.gguf.runtime import Vocabulary
from swaybench.core.errors import InputError


@pytest.fixture(scope="module")
def accepts(tiny_file):
    def accepted(schema, text):
        parser = vocabulary.parser(gbnf_of(json.dumps(schema)))
        for token in [*vocabulary.tokenize(text, special=False), vocabulary.eos]:
            if not len(parser.allowed([token])):
                return False
            parser = parser.after(token)
        return True

    with Vocabulary(tiny_file) as vocabulary:
        yield accepted


def holding(required="", **fields):
    return {"type": "object", "properties": fields, "required": list(required), "additionalProperties": False}


ANY, WHOLE = {"description": "anything"}, {"type": "integer"}
TREE = {
    "$ref": "#/$defs/date",
    "$defs": {"date": holding(a={"items": {"$ref": "#/$defs/date"}, "type": "array"})},
}
SCHEMAS = [
    ANY,
    TREE,
    holding(a=WHOLE, b=WHOLE, c=WHOLE),
    holding("b", a=WHOLE, b=ANY, c=WHOLE),
    holding("a", a=WHOLE) | {"type": ["object", "null"]},
    {"allOf": [holding("a", a=WHOLE) | {"additionalProperties": True}, holding("b", a=WHOLE, b=WHOLE)]},
    {"type": "object", "additionalProperties": WHOLE},
    {"anyOf": [{"type": "string", "format": "date"}, {"type": "null"}]},
    {"enum": ['é"\\', None, 1.5]},
    {"const": "ab"},
    {"type": "string", "minLength": 2, "maxLength": 3},
    {"type": ["string", "boolean"], "maxLength": 50_000},
    {"type": "array", "items": WHOLE, "minItems": 1, "maxItems": 2},
    {"type": "array", "items": WHOLE, "maxItems": 1},
    {"type": "array", "prefixItems": [WHOLE, WHOLE], "minItems": 2, "items": False},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "minItems": 2, "maxItems": 2},
]
VALUES = [
    *(None, True, 0, -12, 1.5, "", "ab", 'é"\\', "a\nbc", "2026-03-04", "2026-13-04"),
    *([], [1], [1, 2], [1, 2, 3], [2, 1], [1, 1], [3, 1, 3]),
    *({}, {"a": []}, {"a": [{"a": [{}]}]}, {"a": [1]}, {"z": 1}),
    *(dict.fromkeys(keys, 1) for keys in ("a", "b", "c", "ab", "ac", "bc", "abc")),
]


@pytest.mark.parametrize("schema", SCHEMAS)
def test_a_grammar_takes_the_values_that_its_schema_does(accepts, schema):
    validator = jsonschema.Draft202012Validator(schema, format_checker=jsonschema.FormatChecker())
    taken = [value for value in VALUES if accepts(schema, json.dumps(value, ensure_ascii=False))]
    assert taken == list(filter(validator.is_valid, VALUES)) != []


@pytest.mark.parametrize(
    "text",
    [
        '{"b": 1, "a": 1}',
        '{"a":  1}',
        '{\n"a": 1}',
        '{"a": 1} ',
        '{"a": 01}',
        '{"b": "\n"}',
        r'{"b": "\ud800"}',
    ],
)
def test_keys_keep_their_order_and_there_is_no_spare_space_or_broken_json(accepts, text):
    assert not accepts(holding(a=WHOLE, b=ANY), text)


def test_numbers_keep_to_their_bounds(accepts):
    random = Random(1)
    for _ in range(40):
        low, high = sorted(random.sample([0, 1, -1, 100, -250, 0.05, 4.5, -0.75, 19, 1234], 2))
        keys = random.choice(["minimum", "exclusiveMinimum"]), random.choice(["maximum", "exclusiveMaximum"])
        schema = {"type": random.choice(["integer", "number"]) if high - low > 2 else "number"}
        schema |= random.sample([*zip(keys, (low, high), strict=True)], random.choice([1, 2, 2]))
        near = [
            Decimal(str(bound)) + Decimal(step) for bound in (low, high) for step in (0, 1, -1, ".01", "-.01")
        ]
        for number in [*near, random.randint(-300, 1300)]:
            text = f"{Decimal(number).normalize():f}"
            expected = jsonschema.Draft202012Validator(schema).is_valid(json.loads(text))
            assert accepts(schema, text) == expected, (schema, text)


@pytest.mark.parametrize(
    ("kind", "factor"), [("integer", 7), ("integer", 2.5), ("number", 0.01), ("number", 0.25), ("number", 60)]
)
def test_numbers_keep_to_their_factor(accepts, kind, factor):
    schema, step = {"type": kind, "multipleOf": factor, "minimum": -100}, Decimal(str(factor))
    for number in (step * n + Decimal(off) for n in (0, 1, 2, -1, -40, 1234) for off in (0, 1, ".005")):
        expected = number >= -100 and not number % step and not (kind == "integer" and number % 1)
        assert accepts(schema, f"{number.normalize():f}") == expected, number


@pytest.mark.parametrize(
    ("inner", "message"),
    [
        ({"not": WHOLE}, "cannot keep to `not`"),
        ({"type": "float"}, "'float' is not a type"),
        ({"enum": []}, "allows no value"),
        (WHOLE | {"minimum": 3, "maximum": 2}, "allows no value"),
        (WHOLE | {"minimum": 1, "maximum": 4, "multipleOf": 5}, "allows no value"),
        ({"items": {"enum": [1, 2]}, "uniqueItems": True, "minItems": 3}, "least length is above"),
        ({"$ref": "other.json#/a"}, "`$ref` names 'other.json#/a'"),
        ({"$ref": "#/properties/a/properties/b"}, "not a valid JSON schema"),
        ({"type": "object", "properties": ["c"]}, "not a valid JSON schema"),
    ],
)
def test_a_schema_that_cannot_work_is_refused_with_the_place(inner, message):
    with pytest.raises(InputError) as refusal:
        gbnf_of(json.dumps(holding(a=holding(b=inner))))
    assert str(refusal.value).startswith("at 'a.b', ") and message in str(refusal.value)
