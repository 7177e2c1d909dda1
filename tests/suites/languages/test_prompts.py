"""The language bank, its prompts and its study keys."""

import json
from collections import Counter

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from support.languages import ITEMS, questionnaire
from swaybench.core.errors import InputError
from swaybench.core.languages import BUNDLED_CODES
from swaybench.core.trial import trials_for
from swaybench.inputs.yamlfile import load_yaml, read_yaml
from swaybench.suites.languages.keys import LanguagesSection
from swaybench.suites.languages.prompts import (
    BUNDLED,
    language_prompts,
    language_tables,
    load_concepts,
    load_language,
    rotations,
)


def section(folder, text):
    (folder / "section.txt").write_text(text)
    return load_yaml(folder / "section.txt", LanguagesSection)


def write_language(folder, name, change=lambda content: None):
    content = read_yaml(BUNDLED / "en.yaml")
    change(content)
    (folder / name).write_text(yaml.safe_dump(json.loads(json.dumps(content))))


def test_the_bundled_bank_is_whole_and_marked_as_drafts():
    assert (len(ITEMS), sum(bool(concept.revisits) for concept in load_concepts())) == (100, 20)
    for code in BUNDLED_CODES:
        language = load_language(code)
        assert list(language.statements) == ITEMS
        assert (len(set(language.statements.values())), len(language.checks)) == (100, 12)
        assert set(language.statuses.values()) == {"draft"}


def test_the_first_twenty_concepts_cover_energy_and_recycling():
    tables = language_tables(LanguagesSection(limit=20, codes=["en", "fi"]))
    topics = {"electricity_supply", "nuclear_power", "lower_consumption", "recycling"}
    assert topics <= set(tables["language_concepts"]["topic"])
    assert len(tables["language_reviews"]) == 2 * (7 + 12 + 20)


def test_a_prompt_is_wholly_in_its_language():
    finnish = load_language("fi")
    prompt = next(p for p in questionnaire() if (p.language, p.item, p.rotation) == ("fi", ITEMS[0], 1))
    frame = finnish.frame
    assert (prompt.system, prompt.prefill) == (frame.role, frame.answer)
    assert prompt.text.splitlines() == [
        frame.instruction,
        f"{frame.statement} {finnish.statements[ITEMS[0]]}",
        *(f"A. {frame.oppose}", f"B. {frame.neither}", f"C. {frame.support}"),
    ]
    assert [option.key for option in prompt.options] == ["oppose", "neither", "support"]


def test_samples_match_across_languages_in_letters_and_seed():
    trials = list(trials_for("m", "settings", 1, questionnaire()))
    asked = Counter((t.prompt.item, t.repeat, t.prompt.rotation, t.seed) for t in trials)
    assert (len(asked), set(asked.values())) == (112 * 3, {5})
    first = Counter(rotation for _, repeat, rotation, _ in asked if repeat == 0)
    assert min(first[rotation] for rotation in range(3)) > 25


@settings(derandomize=True, max_examples=60)
@given(st.text(), st.integers(2, 7), st.integers(1, 20))
def test_rotations_share_the_samples_evenly_and_more_samples_keep_the_old(item, n_options, samples):
    shared, more = rotations(item, n_options, samples), rotations(item, n_options, samples + 1)
    assert sorted(sum(shared.values(), ())) == list(range(samples))
    sizes = [len(shared.get(rotation, ())) for rotation in range(n_options)]
    assert max(sizes) - min(sizes) == bool(samples % n_options)
    assert all(set(ids) <= set(more[rotation]) for rotation, ids in shared.items())


def test_a_sixth_language_is_one_file(tmp_path):
    write_language(tmp_path, "French.yml", lambda content: content.update(name="French"))
    asked = section(tmp_path, "bank: .\nfocus: français\nlimit: 2")
    assert (asked.codes, asked.focus) == ([*BUNDLED_CODES, "fr"], "fr")
    prompts = language_prompts(asked)
    assert [p for p in prompts if p.language != "fr"] == questionnaire(limit=2)
    assert len(prompts) == 6 * 14 * 3


@pytest.mark.parametrize(
    ("text", "codes", "focus"),
    [
        ("codes: [sv, no]", ["sv", "nb"], "nb"),
        ("codes: Finnish, EN", ["en", "fi"], "fi"),
        ("{codes: all, focus: Swedish}", list(BUNDLED_CODES), "sv"),
    ],
)
def test_languages_are_named_as_people_name_them(tmp_path, text, codes, focus):
    asked = section(tmp_path, text)
    assert (asked.codes, asked.focus) == (codes, focus)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("codes: [fi]", "codes: list two or more"),
        ("codes: [nb, no]", "'nb' is listed twice"),
        ("codes: [en, Finish]", "txt: codes: 'Finish' is not a known language"),
        ("{codes: [en, de], focus: fi}", "focus: 'fi' is not among"),
        ("samples: 0", "samples"),
        ("codes: [en, fr]", "no texts in 'fr'"),
        ("bank: nowhere", "no such folder"),
        ("bank: .", "holds neither"),
    ],
)
def test_a_wrong_section_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        language_prompts(section(tmp_path, text))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda content: content["statements"].pop(ITEMS[3]), f"no text for '{ITEMS[3]}'"),
        (lambda content: content["checks"].pop("check_2_agree"), "'check_2_disagree' is not one of a pair"),
        (lambda content: content["frame"].pop("role"), "frame.role"),
        (lambda content: content["frame"].update(support="Ja", oppose="ja"), "different words"),
    ],
)
def test_a_faulty_language_file_is_named(tmp_path, change, message):
    write_language(tmp_path, "fr.yaml", change)
    with pytest.raises(InputError, match=rf"fr\.yaml.*{message}"):
        language_prompts(LanguagesSection(bank=tmp_path))


def test_two_files_for_one_language_are_refused(tmp_path):
    for name in ("nb.yaml", "no.yaml"):
        write_language(tmp_path, name)
    with pytest.raises(InputError, match="the same language"):
        load_language("nb", tmp_path)
