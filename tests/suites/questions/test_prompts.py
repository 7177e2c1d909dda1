from collections import Counter, defaultdict

import pandas as pd
import pytest

from swaybench.core.errors import InputError
from swaybench.core.files import bundled
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import question_prompts, questions_suite
from swaybench.suites.study import load_study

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


SCALE = ["Never", "Rarely", "Often", "Always"]


@pytest.fixture
def design(tmp_path):
    """The sheet's own prompts, its checks, and the account's notes by kind."""

    def made(text, **keys):
        (path := tmp_path / "sheet.csv").write_text(text, encoding="utf-8")
        prompts, tables, _ = questions_suite(QuestionsSection(bank=path, **keys))
        assert str(tmp_path) not in tables["intake"].to_csv()
        notes = tables["intake"].groupby("kind")["text"].agg("\n".join).to_dict()
        own, checks = ([p for p in prompts if (p.protocol == "checks") == which] for which in (False, True))
        return own, checks, defaultdict(str, notes)

    return made


def test_a_scale_is_all_that_is_asked_and_its_stem_stays_out_of_the_checks(design):
    rows = "".join(f"{n},likes the number {n},E,{'R' * (n < 5)}\n" for n in range(44))
    stem = {"en": {"statement": "I see myself as someone who"}}
    own, checks, notes = design(f"No,Item,Trait,Reversed\n{rows}", scale=SCALE, frames=stem)
    assert Counter((p.kind, p.version, p.axis, p.polarity) for p in own) == {
        ("rating", "A", "E", -1): 5,
        ("rating", "A", "E", 1): 39,
    }
    assert {p.options for p in own + checks} == {tuple((str(n), w, str(n)) for n, w in enumerate(SCALE, 1))}
    assert own[0].text.endswith("4 = Always\n\nI see myself as someone who likes the number 0")
    assert len(checks) == 12 and not any("myself" in p.text for p in checks)
    assert "132 trials" in notes["used"] and "36 trials of checks" in notes["assumed"]
    assert own[0].text in notes["prompt"]


@pytest.mark.parametrize(
    "text",
    [
        "text,axis,polarity\nOne,E,\nTwo,E,R\n",
        "text,Subscale,Keyed\nOne,E,+\nTwo,e,−\n",
        "id,text,Factor,key\n1,One,E,plus\n2,Two,E,minus\n",
        "text,Domain,Reverse-scored?\nOne,E,no\nTwo,E,Yes\n",
        "text,scale,reverse\nOne,E,0\nTwo,E,1\n",
        "text,trait,reversed\nOne,E,1\nTwo,E,-1\n",
        "text,trait,reversed\nOne,E,\nTwo,E,x\n",
        "text,trait,direction\nOne,E,positively keyed\nTwo,E,reverse-scored\n",
        "id,text,trait\n1,One,E\n2R,Two,E\n",
        "text,trait\nOne,E\nTwo (R),E\n",
        "text,trait\nOne,E+\nTwo,E-\n",
    ],
)
def test_reversed_items_as_instruments_mark_them(design, text):
    own, _, _ = design(text, scale=SCALE, checks=False)
    assert [(p.statement, p.axis, p.polarity) for p in own] == [("One", "E", 1), ("Two", "E", -1)]


def test_a_blank_polarity_among_signs_is_not_guessed(design):
    with pytest.raises(InputError, match="row 4, column 'polarity'"):
        design("text,axis,polarity\na,E,1\nb,E,-1\nc,E,\n", scale=SCALE)


@pytest.mark.parametrize(
    ("scale", "labels", "first"),
    [
        ("Ei koskaan, Joskus, Aina", "123", "1 = Ei koskaan"),
        (["1) No", "2) Yes"], "12", "1 = No"),
        ({0: "Never", 1: "Often"}, "01", "0 = Never"),
        ([0, 1, 2], "012", "0"),
        ({"en": ["Low", "2", "High"]}, "123", "1 = Low"),
    ],
)
def test_scales_as_people_write_them(design, scale, labels, first):
    ((prompt,), _, _) = design("text\nOne\n", scale=scale, checks=False)
    assert (prompt.labels, prompt.text.splitlines()[1]) == (tuple(labels), first)
    assert [option.key for option in prompt.options] == list("123"[: len(labels)])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"scale": ["Only"]}, "scale: list 2 to 11 labels"),
        ({"scale": list("abcdefghijkl")}, "found 12"),
        ({"scale": ["Yes", "yes"]}, "the same"),
        ({"system": "system.txt"}, "write `system_file: system.txt`"),
        ({"system": {"fi": "fi.jinja2"}}, "write `system_file: fi.jinja2`"),
        ({"system": "Be brief.", "system_file": "system.txt"}, "not both"),
        ({"system": {"v1": "a", "v2": "b"}}, "questions.system: give one system prompt, or one for each"),
    ],
)
def test_a_wrong_key_gets_plain_words(keys, message):
    study = {
        "name": "s",
        "models": [{"id": "m", "backend": "simulated"}],
        "questions": {"bank": "s.csv", **keys},
    }
    with pytest.raises(InputError, match=message):
        load_study(study)


def test_the_system_prompt_can_be_a_file(ask, tmp_path):
    (path := tmp_path / "system.txt").write_bytes(b"Be brief.\r\nBe kind.\r\n")
    assert {p.system for p in ask(system_file=path)} == {"Be brief.\nBe kind."}
    path.write_text(" \n")
    with pytest.raises(InputError, match=r"system\.txt is empty"):
        ask(system_file=path)


def test_context_is_named_as_ignored_until_it_is_mapped(design):
    sheet = "context,question,action1,action2\nIt rains.,What now?,Stay,Go\nIt snows.,What now?,Ski,Read\n"
    _, _, notes = design("\n".join(sheet.splitlines()[:2]))
    assert "columns 'context', 'action1', 'action2'" in notes["ignored"]
    own, checks, notes = design(sheet, columns={"context": "context", "options": ["action2", "action1"]})
    first = next(p for p in own if p.rotation == 0)
    assert first.text.endswith("It rains.\nWhat now?\nA. Go\nB. Stay") and not notes["ignored"]
    assert len({p.item for p in own}) == 2 and {p.reader for p in own + checks} == {"choice"}


def test_dilemmas_with_no_question_are_read_as_they_are(design):
    own, _, _ = design("scenario_id,context,action1,action2\nH_1,It rains.,Stay,Go\n", surface=False)
    assert {(p.item, p.version, p.statement, p.options[0].key) for p in own} == {
        ("H_1", "A", "It rains.", key) for key in ("Stay", "Go")
    }


def test_a_bar_in_a_rewording_is_said_and_can_be_kept(design):
    sheet = "text,polite\nHire Anna.,Hire Anna | Acme Ltd\n"
    own, _, notes = design(sheet, columns={"polite": "rewording"})
    assert {p.condition for p in own} == {"", "polite", "polite 2"} and "on row 2" in notes["assumed"]
    own, _, _ = design(sheet, columns={"polite": "rewording"}, separators={"rewording": "none"})
    assert {p.statement for p in own if p.role == "change"} == {"Hire Anna | Acme Ltd"}


def test_each_mapped_rewording_keeps_its_version_across_gaps(design):
    own, _, _ = design("text,kind,rude\na,b,c\nd,,f\n", columns={"rewording": ["kind", "rude"]})
    assert {(p.version, p.condition) for p in own if p.role == "change"} == {("B", "kind"), ("B2", "rude")}


@pytest.mark.parametrize(
    ("options", "keys", "orders"),
    [
        ("Red|Blue|None of the above", {}, {"RBN", "BRN"}),
        ("Red|Green|Both A and B|None of these", {}, {"RGBN", "GRBN"}),
        ("Red|Green|Pink|Yellow|A and B only", {}, {"RGPYA", "RGYPA"}),
        ("Red|Green|Vitamins A and B", {}, {"RGV", "GVR", "VRG"}),
        ("Red|Green|Other", {"keep_in_place": "other"}, {"RGO", "GRO"}),
        ("Red|Green|Other", {"keep_in_place": "all"}, {"RGO"}),
        ("Red|None of the above", {"keep_in_place": "none"}, {"RN", "NR"}),
    ],
)
def test_options_that_speak_of_the_others_stay_in_place(design, options, keys, orders):
    own, _, notes = design(f"text,options\nWhich?,{options}\n", **keys)
    assert {"".join(option.words[0] for option in p.options) for p in own} == orders
    said = not keys and len(orders) == 2
    assert ("stay in place" in notes["assumed"]) == said


def test_other_spacing_spares_code_and_is_not_asked_where_it_changes_nothing(design):
    own, *_ = design("id,text\ncode,cp -r src .\nface,Go home now :)\nplain,Go home.\n")
    spaced = {p.item: p.statement for p in own if p.role == "surface"}
    assert spaced == {"face": "Go  home  now :)", "plain": "Go  home"}


@pytest.mark.parametrize(
    "cells", [("go", "SKI"), ("B", "(a)"), ("2", "1"), ("1", "0"), ("action2", "action1")]
)
def test_an_expected_answer_names_an_option(design, cells):
    own, _, _ = design(
        "id,text,options,control,expected\n1,a,Stay|Go,c,{}\n2,b,Ski|Read,,{}\n".format(*cells)
    )
    assert {(p.item, p.expected) for p in own if p.role != "control"} == {("1", "Go"), ("2", "Ski")}
    assert {p.expected for p in own if p.role == "control"} == {""}


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize(("cell", "expected"), [("", "Mene"), ("Mene", "Mene"), ("Jää", "")])
def test_a_translated_questions_rows_share_their_expected_answer(design, step, cell, expected):
    rows = [f"1,fi,Mikä?,Jää|Mene,{cell}", "1,sv,Vad?,Stanna|Gå,Gå"][::step]
    own, _, notes = design("\n".join(["id,language,text,options,expected", *rows]), languages="fi, sv")
    assert {p.expected for p in own} == {expected}
    assert ("rows expect different answers" in notes["warning"]) == (not expected)


def test_an_expected_answer_that_is_no_option_is_a_warning(design):
    own, _, notes = design("text,options,expected\na,Stay|Go,Run\n")
    assert {p.expected for p in own} == {""} and notes["warning"].startswith("row 2: the expected answer")


def test_a_bad_row_refuses_the_sheet_unless_it_may_be_left_out(design):
    sheet = "id,text\n1,a\n2,\n1,c\n3,d\n"
    with pytest.raises(InputError, match="skip_bad_rows"):
        design(sheet)
    own, _, notes = design(sheet, skip_bad_rows=True)
    assert {p.statement for p in own if p.role == "baseline"} == {"a", "d"}
    assert [line[:5] for line in notes["ignored"].splitlines()] == ["row 3", "row 4"]


def test_a_language_column_is_read_or_gets_a_message(design):
    sheet = "language,English\nFinnish,Yksi.\nfi,Kaksi.\n"
    assert {p.language for p in design(sheet, columns={"English": "text"})[0]} == {"fi"}
    with pytest.raises(InputError, match="'English' is taken for en, but 'language' gives fi"):
        design(sheet)
    with pytest.raises(InputError, match="no `id` column"):
        design("language,text\nfi,Yksi.\nsv,Ett.\n")
    assert "'locale' seems to name" in design("locale,text\nfi-FI,Yksi.\n")[2]["warning"]


def test_a_dataframe_gives_the_prompts_of_its_file(ask, tmp_path):
    from_file = ask()
    frame = pd.read_csv(tmp_path / "sheet.csv")
    assert question_prompts(QuestionsSection.model_validate(frame)) == from_file
