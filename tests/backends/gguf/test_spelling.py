import json

import numpy as np
import pytest

from support.local import case
from swaybench.backends.gguf import forced
from swaybench.backends.gguf.spelling import Pieces, Spellings, grammar_of
from swaybench.core.errors import InputError

PIECES = [b" ", b"A", b" A", b"1", b"0", b"10", b"A", b'"', b'"}', b"Ab", b"a"]


def spelt(spellings, written=b"", tokens=()):
    """Every sequence of tokens that completes an answer, with that answer."""
    for way in spellings.ways(written):
        if way.ends is not None:
            yield (*tokens, way.token), way.ends
        if way.leads_to:
            yield from spelt(spellings, way.written, (*tokens, way.token))


def ways(label, **options):
    return sorted(tokens for tokens, _ in spelt(Spellings(Pieces(PIECES), [label], **options)))


def test_a_label_is_spelt_with_and_without_a_space_and_by_each_token_that_writes_it():
    assert ways("A") == [(0, 1), (0, 6), (1,), (2,), (6,)]
    assert ways("10") == [(0, 3, 4), (0, 5), (3, 4), (5,)]
    assert set(ways("A", any_case=True)) - set(ways("A")) == {(10,), (0, 10)}


def test_a_closing_quote_may_share_its_token():
    assert {(7, 3, 7), (7, 3, 8)} < set(ways('"1"'))


def test_a_label_that_cannot_be_written_is_an_error():
    with pytest.raises(InputError, match="cannot write the label 'Z'"):
        ways("Z")


def test_a_label_does_not_count_a_longer_one_that_begins_with_it():
    shares = np.full(len(PIECES), 1e-12)
    shares[[3, 4, 9]] = 0.5, 0.2, 0.3  # of "1", "0" and a word, at every step
    growing = [root := forced.Begun(Spellings(Pieces(PIECES), ["1", "10", "100"]), np.zeros(3))]
    while growing:
        growing = [begun for _, begun in forced._extend(growing, np.log(shares))]
    assert root.chances == pytest.approx([0.4, 0.08, 0.02])


def field(name, inner):
    return {"type": "object", "properties": {name: inner}}


@pytest.mark.parametrize(
    ("schema", "values"),
    [
        ({"enum": [1, 10]}, [1, 10]),
        (field("ok", {"type": "boolean"}), [{"ok": True}, {"ok": False}]),
        (field("{ä", field("b", {"enum": ['x"y', None]})), [{"{ä": {"b": 'x"y'}}, {"{ä": {"b": None}}]),
        (field("a", {"type": "array", "items": {"enum": ["x", "y"]}}), [{"a": ["x"]}, {"a": ["y"]}]),
    ],
)
def test_a_grammar_allows_what_its_schema_does_and_a_forced_reply_closes_alike(schema, values):
    grammar = grammar_of(json.dumps(schema))
    assert [json.loads(grammar.opening + ending) for ending in grammar.endings] == values
    prompt = case("Hi", reader="json:a", prefill=grammar.opening)
    assert json.loads(forced.reply_text(prompt, grammar.endings[0].rstrip("]}"))) == values[0]
