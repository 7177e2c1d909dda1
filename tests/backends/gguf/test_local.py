import threading

import pandas as pd
import pytest

from support.local import decision, local_model, plan, scenarios
from swaybench.backends.gguf import units
from swaybench.backends.gguf.local import ask_local, rough_seconds
from swaybench.backends.gguf.source import resolve
from swaybench.core.errors import InputError
from swaybench.core.store import Store


def ask(store, model, stop_after=None):
    """The sizes of the commits."""
    stop, steps = threading.Event(), []

    def advance(count):
        steps.append(count)
        if len(steps) == stop_after:
            stop.set()

    ask_local(store, model, resolve(model), advance=advance, stop=stop)
    return steps


@pytest.mark.parametrize("answering", ["forced", "free"])
def test_a_resumed_run_gives_exactly_the_replies_of_an_unbroken_one(
    small_gguf, tmp_path, monkeypatch, answering
):
    monkeypatch.setattr(units, "UNIT_PROMPTS", 2)
    model = local_model(small_gguf, answering=answering, max_tokens=4, context=512)
    with Store(tmp_path / "whole.sqlite") as whole, Store(tmp_path / "broken.sqlite") as broken:
        assert ask(plan(whole, scenarios(3)), model) == [8, 8, 8]
        assert ask(plan(broken, scenarios(3)), model, stop_after=2) == [8, 8]
        with broken.transaction() as db:  # half of a unit, as when a study has been edited
            db.execute("DELETE FROM replies WHERE rowid > 13")
        assert ask(broken, model) == [3, 8]
        assert ask(broken, model) == []
        pd.testing.assert_frame_equal(
            *(store.replies("small").drop(columns="latency_s") for store in (whole, broken)), check_exact=True
        )
        assert broken.count_replies() == 24


def test_a_prompt_longer_than_the_context_is_an_error_before_anything_is_asked(small_gguf, tmp_path):
    with Store(tmp_path / "store.sqlite") as store:
        plan(store, [decision(), decision("long", bank="questions", text="word " * 200)])
        with pytest.raises(
            InputError, match=r"item 'long' of the questions bank .* `context` is 128; raise it"
        ):
            ask(store, local_model(small_gguf, context=128))
        assert store.count_replies() == 0


def test_the_time_is_guessed_without_the_model():
    def guess(source, **keys):
        return rough_seconds(local_model(source, **keys), scenarios(20))

    small = guess("acme/Model2-135M-Instruct")
    assert small == guess("acme/model", parameters_b=0.135) > 0
    assert guess("acme/Model2.5-1.35B-GGUF") == pytest.approx(10 * small)
    assert guess("acme/Model2-135M-Instruct", answering="free") > small
    assert guess("acme/model") is guess("missing.gguf") is guess("acme/m-7B", gpu_layers=-1) is None
