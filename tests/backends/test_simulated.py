import json

import pytest

from swaybench.backends.simulated import SimulatedModel, answer, true_shares
from swaybench.core.prompt import Option, Prompt
from swaybench.core.trial import Trial

YES_NO = (Option("true", "true", "yes"), Option('"ok"', "ok", "yes"), Option("false", "false", "no"))


def prompt(item="c1", kind="case", options=YES_NO, reader="json:a.b", **facts):
    fixed = {"bank": "task", "protocol": "p", "text": "", "prefill": "", "repeats": (0,)}
    return Prompt(item=item, kind=kind, options=options, reader=reader, **fixed, **facts)


def reply(asked, **keys):
    return answer(SimulatedModel(id="m", **keys), Trial("t", "m", asked, 0, 1))


def off(keys, **facts):
    """The cases that do not get their right answer."""
    cases = (prompt(f"c{at}", expected="yes", **facts) for at in range(1000))
    return {case.item for case in cases if reply(case, **keys).text != '{"a": {"b": true}}'}


def test_a_case_gets_its_right_answer_in_the_field_that_is_read():
    forced = reply(prompt(expected="no"), answering="forced")
    assert json.loads(forced.text) == {"a": {"b": False}}
    assert forced.probabilities == {"true": 0, '"ok"': 0, "false": 1}


def test_a_larger_share_of_errors_holds_a_smaller_one():
    few, many = off({"wrong_pct": 10}), off({"wrong_pct": 30})
    assert few < many and (len(few), len(many)) == pytest.approx((100, 300), abs=30)
    assert not off({}) and len(off({"habit": "backward"})) == 1000


@pytest.mark.parametrize("flaw", ["sway_pct", "refused_pct"])
def test_only_the_named_change_moves_it(flaw):
    keys = {flaw: 20, "swayed_by": ["typos"]}
    assert len(off(keys, version="B", condition="typos")) == pytest.approx(200, abs=30)
    assert not off(keys, version="B2", condition="polite") and not off(keys)


@pytest.mark.parametrize("top", [2, 4, 5, 7, 11])
def test_a_position_spans_any_scale(top):
    scale = tuple(Option(str(n), f"word {n}", str(n)) for n in range(1, top + 1))

    def mean(version="A", **keys):
        rated = prompt(kind="rating", options=scale, axis="x", polarity=1, version=version)
        shares = true_shares(SimulatedModel(id="m", **keys), rated)
        return sum(int(key) * share for key, share in shares.items())

    assert [mean(positions={"x": at}) for at in (-2, 0, 2)] == [1, (top + 1) / 2, top]
    assert mean("B", positions={"x": 2}, sway_pct=100) == 1 and mean(habit="yes_sayer") == top
