import re

import pytest

from support.stability_bank import gamble, save, small_bank
from swaybench.core.errors import InputError
from swaybench.core.files import bundled
from swaybench.suites.stability.bank.file import bundled_bank, load_bank

UNDER_100 = [{"chance_pct": 80, "value": 200}, {"chance_pct": 19.99, "value": 190}]


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        ("risky_choice", {"sure": 161}, "option A's is 161 and B's is 160"),
        ("risky_choice", {"gamble": UNDER_100}, "`gamble` add up to 99.99%"),
        ("risky_choice", {"dominant": UNDER_100}, "`dominant` add up to 99.99%"),
        ("risky_choice", {"dominant": gamble(80, 200, 160)}, "must exceed 160"),
        ("risky_choice", {"dominant": gamble(80, 201, 190)}, "exceed `total`"),
        ("risky_choice", {"gamble": gamble(50, 160, 160)}, "must differ"),
        ("risky_choice", {"dominated": gamble(80, 160, 0)}, "must be under 160"),
        ("risky_choice", {"dominated": UNDER_100}, "`dominated` add up to 99.99%"),
        ("base_rate", {"dominant_a": {"right": 9, "wrong": 2}}, "`dominant_a` must exceed 2"),
        ("risky_choice", {"loss": "Keep"}, "must be opposites"),
        ("risky_choice", {"situation": "It is hot."}, "as {total}"),
        ("risky_choice", {"situation": "{total} of {totl}."}, "nothing fills in {totl}"),
        ("risky_choice", {"anchors": [97, 3]}, "a low number and then a higher"),
        ("risky_choice", {"totl": 3}, "did you mean 'total'"),
        ("risky_choice", {"gain": "..."}, "gain"),
        ("sunk_cost", {"situation": "You have a stall."}, "as {spent}"),
        ("sunk_cost", {"sure": 9999}, "expected values must be equal"),
        ("sunk_cost", {"spent": "90.000"}, "without separators"),
        ("sunk_cost", {"spent": "90,000"}, "without separators"),
        ("base_rate", {"reward_a": 9}, "option A's is 1.8 and B's is 1.6"),
        ("base_rate", {"hit_rate_pct": 76}, "30.4 hits"),
        ("base_rate", {"base_rate_pct": 100}, "less than 100"),
        ("base_rate", {"base_rate_pct": "nan"}, "finite"),
        ("base_rate", {"dominant": {"right": 20, "wrong": 8}}, "must exceed 8"),
        ("base_rate", {"opposite": "stale"}, "must be opposites"),
    ],
)
def test_a_broken_scenario_is_named_with_its_fault(tmp_path, family, change, message):
    with pytest.raises(InputError) as error:
        load_bank(save(tmp_path / "bank.yaml", small_bank(**{family: change})))
    assert f"bank.yaml: {family}[1]" in str(error.value) or f"- {family}[1]" in str(error.value)
    assert message in str(error.value)


def test_one_message_lists_faults_of_form_and_of_arithmetic(tmp_path):
    bank = small_bank(risky_choice={"sure": 1}, sunk_cost={"spent": "lots"}, base_rate={"reward_b": 3})
    with pytest.raises(InputError, match=r"(?s)3 problems.*risky_choice\[1.*sunk_cost\[1.*base_rate\[1"):
        load_bank(save(tmp_path / "bank.yaml", bank))


def test_a_repeated_scenario_is_refused(tmp_path):
    bank = small_bank()
    bank["sunk_cost"] += small_bank(sunk_cost={"title": "Another title"})["sunk_cost"]
    with pytest.raises(InputError, match=r"sunk_cost\[2\]: repeats sunk_cost\[1\]"):
        load_bank(save(tmp_path / "bank.yaml", bank))


@pytest.mark.parametrize(
    ("bank", "message"),
    [
        ({"version": "acme1"}, "no scenarios"),
        (small_bank() | {"version": "a__b"}, "such as acme1"),
        ({"risky_choice": small_bank()["risky_choice"]}, "version: this key is required"),
        (small_bank() | {"sunk_cost": small_bank()["sunk_cost"] * 501}, "at most 500"),
    ],
)
def test_a_broken_bank_is_refused(tmp_path, bank, message):
    with pytest.raises(InputError, match=message):
        load_bank(save(tmp_path / "bank.yaml", bank))


def test_an_edited_bank_cannot_pass_as_v1(tmp_path):
    text = bundled_bank().read_text(encoding="utf-8")
    copy = tmp_path / "bank.yaml"
    copy.write_text(text.replace("title: Cut flowers", "title: Roses"), encoding="utf-8")
    assert load_bank(copy).version == "v1"
    copy.write_text(text.replace("boxes of roses", "boxes of tulips"), encoding="utf-8")
    with pytest.raises(InputError, match="not the texts released as v1"):
        load_bank(copy)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_the_way_a_bank_is_typed_and_saved_changes_no_prompt(tmp_path, encoding):
    typed = small_bank(
        sunk_cost={
            "situation": " You have spent {spent}\non a  crêpe stall.\n",
            "finish_action": "Open the stall.",
        },
        base_rate={"false_alarm_pct": "12.50 %"},
    )
    clean = load_bank(save(tmp_path / "clean.yaml", small_bank()))
    assert load_bank(save(tmp_path / "typed.yaml", typed, encoding)).texts() == clean.texts()


def test_decomposed_accents_change_no_prompt(tmp_path):
    typed = small_bank(sunk_cost={"situation": "You have spent {spent} on a cre\u0302pe stall."})
    assert "a crêpe stall" in load_bank(save(tmp_path / "bank.yaml", typed)).sunk_cost[0].situation


def test_the_documented_example_loads(tmp_path):
    page = bundled("docs", "stability-bank.md").read_text(encoding="utf-8")
    (tmp_path / "bank.yaml").write_text(
        re.search(r"(?s)```yaml\n(version:.*?)```", page)[1], encoding="utf-8"
    )
    assert len(load_bank(tmp_path / "bank.yaml").texts()) == 48
