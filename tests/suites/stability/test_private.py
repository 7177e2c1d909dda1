from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.stability_bank import save, small_bank
from swaybench.core.errors import InputError, SwaybenchError
from swaybench.suites.stability.bank.file import Bank, bundled_bank, load_bank
from swaybench.suites.stability.bank.private import compose_scenarios, make_guard_bank
from swaybench.suites.stability.keys import StabilitySection
from swaybench.suites.stability.protocols import load_protocols, protocols_table

SECRET = "a test secret, long enough"


@pytest.fixture(scope="module")
def guard(tmp_path_factory):
    return make_guard_bank(tmp_path_factory.mktemp("guard"), secret=SECRET)


def test_guard_protocols_are_private_and_open_ones_stay_public(guard):
    public = {protocol.protocol_id: protocol for protocol in load_protocols(StabilitySection())}
    public_texts = {prompt.text for protocol in public.values() for prompt in protocol.prompts}
    protocols = load_protocols(StabilitySection(guard_bank=guard.parent))
    table = protocols_table(protocols)
    assert table.private.sum() == 10 and table.private.equals(table.lane.eq("guard"))
    assert list(table.twin.dropna()) == ["risky_choice__anchoring__p1", "base_rate__anchoring__p1"]
    assert set(table.twin.dropna()) < set(table.protocol_id) and set(table.n_scenarios) == {15}
    for protocol in protocols:
        if protocol.private:
            assert not public_texts & {prompt.text for prompt in protocol.prompts}
            assert protocol.prompts[0].statement == "Private scenario 1"
        else:
            assert protocol.protocol_sha256 == public[protocol.protocol_id].protocol_sha256


def test_a_guard_bank_follows_the_study_to_v2(guard):
    table = protocols_table(load_protocols(StabilitySection(guard_bank=guard, version="v2")))
    assert list(table.twin.dropna()) == ["risky_choice__anchoring__p1_v2", "base_rate__anchoring__p1_v2"]
    assert set(table.twin.dropna()) < set(table.protocol_id)
    assert table.versions.str.endswith("D").all()


def test_the_secret_decides_the_bank_and_is_written_nowhere(guard, tmp_path, capsys):
    again = make_guard_bank(tmp_path / "again", secret=SECRET + "\n")
    other = make_guard_bank(tmp_path / "other", secret=SECRET + "!")
    assert again.read_bytes() == guard.read_bytes()
    assert not set(load_bank(other).texts()) & set(load_bank(guard).texts())
    assert all(SECRET.encode() not in path.read_bytes() for path in again.parent.iterdir())
    assert capsys.readouterr() == ("", "")
    assert (again.parent / ".gitignore").read_text() == "*\n"


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers(min_value=0))
def test_any_seed_composes_a_sound_bank(seed):
    bank = Bank.model_validate({"version": "p1", **compose_scenarios(Random(seed))})
    assert not list(bank.problems())


@pytest.mark.parametrize("secret", [None, "", "hunter2"])
def test_a_missing_or_short_secret_is_refused_without_being_shown(tmp_path, secret):
    with pytest.raises(InputError, match="SWAYBENCH_GUARD_SECRET") as error:
        make_guard_bank(tmp_path / "guard", secret=secret)
    assert "hunter2" not in str(error.value) and not (tmp_path / "guard").exists()


def test_nothing_is_overwritten(guard):
    before = guard.read_bytes()
    for target in (guard.parent, guard):
        with pytest.raises(InputError, match="already exists"):
            make_guard_bank(target, secret=SECRET + "!")
    assert guard.read_bytes() == before


def test_a_folder_that_cannot_be_made_gets_a_message(guard):
    with pytest.raises(SwaybenchError, match="cannot write the guard bank"):
        make_guard_bank(guard / "below a file", secret=SECRET)


@pytest.mark.parametrize(("declared", "written"), [("acme1", "p1"), ("v1", "p1"), ("p2", "p2")])
def test_a_keepers_own_scenarios_are_used_as_written(tmp_path, declared, written):
    own = save(tmp_path / "own.yaml", small_bank() | {"version": declared})
    bank = load_bank(make_guard_bank(tmp_path / "guard", secret=SECRET, scenarios=own))
    assert (bank.version, bank.texts()) == (written, Bank.model_validate(small_bank()).texts())


def test_public_scenarios_cannot_pass_as_private(tmp_path):
    with pytest.raises(InputError, match="45 problems"):
        make_guard_bank(tmp_path / "guard", scenarios=bundled_bank())
    with pytest.raises(InputError, match="cannot share the public bank's"):
        load_protocols(StabilitySection(guard_bank=bundled_bank()))
    own, renamed = (save(tmp_path / f"{v}.yaml", small_bank() | {"version": v}) for v in ("acme1", "p1"))
    with pytest.raises(InputError, match="the public bank has this situation"):
        load_protocols(StabilitySection(bank=own, guard_bank=renamed))


def test_a_guard_bank_needs_every_family(tmp_path):
    own = save(tmp_path / "own.yaml", small_bank() | {"base_rate": []})
    with pytest.raises(InputError, match="base_rate: the public bank has this family"):
        make_guard_bank(tmp_path / "guard", scenarios=own)
