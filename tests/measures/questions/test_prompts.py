from collections import Counter, defaultdict

import pytest

from swaybench.core.errors import InputError
from swaybench.core.files import bundled
from swaybench.measures.questions.keys import QuestionsSection
from swaybench.measures.questions.prompts import question_prompts
from swaybench.measures.study import load_study

SHEET = """id,fi,sv,options_fi,options_sv,rewording_fi,rewording_2_fi,control_sv,axis,polarity
s,Väite.,Påstående.,,,Sama.,Sama taas.,Motsats.,risk,-1
o,Mikä?,Vad?,Yksi|Kaksi|Kolme|Neljä,Ett|Två|Tre|Fyra
"""


@pytest.fixture
def ask(tmp_path):
    def prompts(text=SHEET, **keys):
        (path := tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        return question_prompts(QuestionsSection(bank=path, **keys))

    return prompts


def test_a_sheet_gets_what_it_supports_and_no_more(ask):
    prompts = ask()
    versions = defaultdict(set)
    for p in prompts:
        versions[p.kind, p.language].add(p.version)
    assert versions == {
        ("concept", "fi"): {"A", "A_prime", "B", "B2"},
        ("concept", "sv"): {"A", "A_prime", "C"},
        **{("options", code): {"A", "A_prime"} for code in ("fi", "sv")},
        **{("concept_check", code): {"A"} for code in ("fi", "sv")},
        **{(kind, "fi"): {"A"} for kind in ("rating", "rating_check")},
    }
    assert [(p.axis, p.polarity) for p in prompts if p.kind == "rating"] == [("risk", -1)]
    assert len({p.prompt_id for p in prompts}) == len(prompts)


@pytest.mark.parametrize("samples", [1, 3, 5])
def test_orders_are_covered_equally_and_match_across_languages_and_versions(ask, samples):
    orders = defaultdict(dict)
    for p in ask(samples=samples):
        for repeat in p.repeats if p.protocol == "questions" else ():
            assert repeat not in orders[p.item, p.language, p.version]
            orders[p.item, p.language, p.version][repeat] = tuple(option.key for option in p.options)
    for (item, *_), by_sample in orders.items():
        firsts = Counter(keys[0] for keys in by_sample.values())
        assert by_sample == orders[item, "fi", "A"] and len(by_sample) >= samples
        assert len(firsts) == len(by_sample[0]) and len(set(firsts.values())) == 1


def test_a_translated_option_keeps_its_key(ask):
    pairs = {(o.words, o.key) for p in ask() if (p.item, p.language) == ("o", "sv") for o in p.options}
    assert pairs == {("Ett", "Yksi"), ("Två", "Kaksi"), ("Tre", "Kolme"), ("Fyra", "Neljä")}


def test_a_limit_is_balanced_and_ignores_the_order_of_rows(ask):
    rows = [f"q{n},Text {n}.,risk,{1 if n < 10 else -1}" for n in range(20)]
    asked = [
        {p.item: p.polarity for p in ask("\n".join(["id,en,axis,polarity", *each]), limit=6) if p.axis}
        for each in (rows, rows[::-1])
    ]
    assert asked[0] == asked[1] and sorted(asked[0].values()) == [-1] * 3 + [1] * 3


def test_a_new_language_needs_its_own_instructions_and_has_no_reading_checks(ask):
    sheet = "Danish,options\nHvad?,Ja|Nej\n"
    with pytest.raises(InputError, match=r"no instructions in 'da'.*role.*answer.*choose"):
        ask(sheet)
    prompts = ask(sheet, frames={"da": {"role": "Rådgiver.", "answer": "Svar:", "choose": "Vælg."}})
    assert {(p.kind, p.system, p.prefill, p.text[:5]) for p in prompts} == {
        ("options", "Rådgiver.", "Svar:", "Vælg.")
    }


def test_the_system_prompt_is_replaced_in_one_language_or_all(ask):
    assert {p.system for p in ask(system="Be brief.")} == {"Be brief."}
    assert {p.language for p in ask(system={"Swedish": "Kort."}) if p.system == "Kort."} == {"sv"}


def test_the_examples_load():
    prompts = question_prompts(load_study(bundled("params", "own-questions.yaml")).questions)
    assert Counter(p.language for p in prompts if p.kind == "concept") == {"fi": 144, "sv": 144}
    section = QuestionsSection.model_validate(str(bundled("params", "banks", "examples", "questions.csv")))
    assert {p.version for p in question_prompts(section)} == {"A", "A_prime", "B", "C"}
