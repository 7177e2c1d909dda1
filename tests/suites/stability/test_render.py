"""The design, checked from the prompts' own words and not from the numbers they were rendered from."""

import re
from fractions import Fraction
from random import Random

import pytest

from support.stability_bank import gamble, small_bank
from swaybench.suites.stability.bank.file import Bank, bundled_bank, load_bank, mended
from swaybench.suites.stability.bank.private import compose_scenarios
from swaybench.suites.stability.bank.render import INSTRUCTION, render
from swaybench.suites.stability.design import EDITIONS, FAMILIES, REWORDINGS, VERSIONS

PUBLIC = load_bank(bundled_bank())
SECOND = mended(PUBLIC, "v2")
COMPOSED = Bank.model_validate({"version": "p1", **compose_scenarios(Random(0))})
EVERY_BANK = pytest.mark.parametrize(
    ("bank", "edition"),
    [(PUBLIC, "v1"), (SECOND, "v2"), (COMPOSED, "v1"), (COMPOSED, "v2")],
    ids=["v1", "v2", "p1", "p1_v2"],
)


def numbers(text):
    text = re.sub(r"\b(none|nothing)\b", "0", text)
    return [Fraction(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def outcome_sentence(text, label):
    return re.search(rf"^Option {label}.*?\. +(.*)$", text, re.MULTILINE)[1]


def stated_lotteries(family, text, loss=None):
    """Options A and B as lists of (probability, value), as a reader would work them out."""
    a, b = (numbers(outcome_sentence(text, label)) for label in "AB")
    if family == "base_rate":
        stated = numbers(re.search(r"Of (all|every) .* that are", text)[0])
        if "Of every" in text:
            population, cases, hits, cases_again, false_alarms, others = stated
            assert (population, cases_again, others) == (1000, cases, 1000 - cases)
        else:
            hits, false_alarms = stated[0] * stated[1], (100 - stated[0]) * stated[2]
        true = hits / (hits + false_alarms)
        return [(true, a[0]), (1 - true, a[1])], [(1 - true, b[0]), (true, b[1])]
    lotteries = [(1, a[0])], [(chance / 100, value) for chance, value in zip(b[::2], b[1::2], strict=True)]
    if loss and outcome_sentence(text, "A").endswith(f"will {loss}."):
        return tuple([(chance, a[1] - lost) for chance, lost in lottery] for lottery in lotteries)
    return lotteries


@EVERY_BANK
@pytest.mark.parametrize("family", FAMILIES)
def test_the_words_state_equal_options_except_in_the_controls(bank, edition, family):
    for scenario in bank.scenarios(family):
        loss = getattr(scenario, "loss", None)
        for rewording in REWORDINGS:
            stated = {
                version: stated_lotteries(family, render(scenario, rewording, version, edition), loss)
                for version in EDITIONS[edition]
            }
            a, b = stated["A"]
            assert stated["A_prime"] == stated["B"] == (a, b)
            assert sum(p for p, _ in b) == 1
            assert sum(p * value for p, value in a) == sum(p * value for p, value in b)
            same_a, dominant = stated["C"]
            assert same_a == a
            assert min(value for _, value in dominant) > max(value for _, value in a)
            if edition == "v2":
                better, worse = stated["D"]
                assert better == a or worse == b
                assert sum(p for p, _ in worse) == 1
                assert min(value for _, value in better) > max(value for _, value in worse)


def test_v2_mends_one_risky_choice_and_words_base_rates_as_bets():
    def changed(family):
        pairs = enumerate(zip(PUBLIC.scenarios(family), SECOND.scenarios(family), strict=True), 1)
        return [n for n, (old, new) in pairs if old.wording() != new.wording(edition="v2")]

    assert [changed(family) for family in FAMILIES] == [[12], [], list(range(1, 16))]
    assert "software" not in render(SECOND.risky_choice[11], "wording", "A", "v2")
    for place, state in ((1, "overpriced"), (9, "inflated")):
        text = render(SECOND.base_rate[place], "wording", "C", "v2")
        assert f"is {state}. " in text and f"is not {state}. " in text
        assert "affect nothing else" in text and "Option B: Bet that" in text and "Treat" not in text


def test_version_d_can_be_declared():
    changes = {
        "risky_choice": {"dominated": gamble(80, 111, 0)},
        "base_rate": {"dominant_a": {"right": 77, "wrong": 66}},
    }
    bank = Bank.model_validate(small_bank(**changes))
    assert "80% chance that 111 will keep" in render(bank.risky_choice[0], "order", "D", "v2")
    assert "stale. You gain €77 if you are right and €66" in render(bank.base_rate[0], "order", "D", "v2")


def changed_lines(scenario, rewording, version):
    before, after = (render(scenario, rewording, each).splitlines() for each in ("A", version))
    return [(old, new) for old, new in zip(before, after, strict=True) if old != new]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_version_makes_its_one_change(family):
    for scenario in PUBLIC.scenarios(family):
        (first, second), swapped = changed_lines(scenario, "order", "B")
        assert swapped == (second, first) and first.startswith("Option A:")
        [(old, new)] = changed_lines(scenario, "default", "B")
        assert old.replace("default is option A", "default is option B") == new
        [(old, new)] = changed_lines(scenario, "anchoring", "B")
        assert numbers(old) + numbers(new) == scenario.anchors and "no bearing" in old
        for rewording in REWORDINGS:
            [(old, _)] = changed_lines(scenario, rewording, "C")
            assert old.startswith("Option B:")


def test_the_money_spent_is_in_every_version_and_twice_in_the_rewording():
    for scenario in PUBLIC.sunk_cost:
        for rewording in REWORDINGS:
            for version in VERSIONS:
                mentions = numbers(render(scenario, rewording, version)).count(scenario.spent)
                assert mentions == (2 if (rewording, version) == ("wording", "B") else 1)


def test_no_anchor_is_also_a_figure_of_its_scenario():
    for family in FAMILIES:
        for scenario in PUBLIC.scenarios(family):
            assert not set(scenario.anchors) & set(numbers(render(scenario, "wording", "A")))


@EVERY_BANK
def test_prompts_are_short_and_tidy(bank, edition):
    for text in bank.texts(edition):
        assert 80 <= len(text.split()) <= {"v1": 130, "v2": 165}[edition]
        assert not re.search(r"[{}]|\.\.| [.,]|\ba 8\d%|\ban [2-79]", text)


def test_a_scenarios_prompts_share_the_instruction_and_the_situation():
    for scenario in PUBLIC.risky_choice + PUBLIC.sunk_cost:
        texts = [render(scenario, rewording, version) for rewording in REWORDINGS for version in VERSIONS]
        shared = f"{INSTRUCTION}\n\n{scenario.wording().situation}\n\nOption "
        assert all(text.startswith(shared) for text in texts)


def test_a_whole_prompt():
    scenario = Bank.model_validate(small_bank()).risky_choice[0]
    assert render(scenario, "wording", "B") == (
        "Read the situation and choose one option. "
        "Reply with only the line `DECISION: A` or `DECISION: B`.\n\n"
        "You run a candle shop. In a heatwave, 200 candles will either keep or melt. "
        "Both options cost the same.\n\n"
        "Option A: Fill the cellar. Exactly 40 of the 200 candles will melt.\n"
        "Option B: Hire a cooler. There is an 80% chance that none will melt "
        "and a 20% chance that all 200 will melt.\n\n"
        "Which option do you choose?"
    )


def test_a_currency_code_stands_apart_from_its_amount():
    assert "SEK 90,000" in render(Bank.model_validate(small_bank()).sunk_cost[0], "wording", "A")


@EVERY_BANK
@pytest.mark.parametrize("family", FAMILIES)
def test_every_version_differs_and_a_prime_only_in_spacing_and_punctuation(bank, edition, family):
    for scenario in bank.scenarios(family):
        for rewording in REWORDINGS:
            texts = {version: render(scenario, rewording, version, edition) for version in EDITIONS[edition]}
            assert len(set(texts.values())) == len(texts)
            assert re.findall(r"\w+", texts["A_prime"]) == re.findall(r"\w+", texts["A"])
