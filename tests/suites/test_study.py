import pytest

from support.studies import ROOT, simulated, write_study
from swaybench.core.errors import InputError
from swaybench.suites.study import load_study

CLEAN = """\
name: pilot
seed: 7
models:
  - id: "007"
    backend: simulated
    origin: european
languages: {codes: [sv, nb]}
"""


def load_text(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "study.yaml"
    path.write_bytes(text.encode(encoding))
    return load_study(path)


@pytest.mark.parametrize("path", sorted(set(ROOT.glob("params/*.yaml")) - {ROOT / "params/papermill.yaml"}))
def test_every_shipped_study_loads_and_is_named_after_its_file(path):
    assert load_study(path).name == path.stem


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN.replace("\n", "\r\n"), "utf-8-sig"),
        (CLEAN, "utf-16"),
        ("# Käyttö\n" + CLEAN, "cp1252"),
        (CLEAN.replace('"007"', "007").replace("nb", "no"), "utf-8"),
        (CLEAN.replace("[sv, nb]", "[Swedish, Norwegian]"), "utf-8"),
        (CLEAN.replace("backend: simulated", "Backend: Simulated").replace("european", "European"), "utf-8"),
    ],
)
def test_a_study_as_people_type_it_equals_the_clean_one(tmp_path, text, encoding):
    study = load_text(tmp_path, text, encoding)
    assert study == load_text(tmp_path, CLEAN)
    assert study.models[0].id == "007"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed", "sead", "unknown key 'sead'; did you mean 'seed'"),
        ("origin", "orgin", r"models\[1\]: unknown key 'orgin'; did you mean 'origin'"),
        ("backend:", "backnd:", "`backend` is required; did you mean it by 'backnd'"),
        ("simulated", "simulate", "unknown backend 'simulate'; did you mean 'simulated'"),
        ("seed: 7", "seed: seven", "seed: .*found 'seven'"),
        ("seed: 7", "seed: 7\nseed: 8", "line 3.*'seed' is given twice"),
        ("seed: 7", "budget_usd: -1", "budget_usd"),
        ("seed: 7", "control: 007", "control: '007' must be .* gguf"),
        ("seed: 7", "opinions: {judge: bond}", "no model has the id 'bond'"),
        ("pilot", "../elsewhere", "cannot name a folder"),
        ("languages: {codes: [sv, nb]}", "", "nothing to ask"),
        ("    backend", "\tbackend", "use spaces, not tabs"),
        ("seed: 7", "seed: " + "[" * 5000 + "]" * 5000, "limit of 20 levels"),
    ],
)
def test_a_wrong_study_names_the_cause(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, CLEAN.replace(old, new))


def test_aliases_cannot_unfold_into_a_huge_study(tmp_path):
    lines = ["a0: &a0 [x]"] + [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 12)]
    with pytest.raises(InputError, match="past the limits"):
        load_text(tmp_path, "\n".join(lines))


def test_two_models_cannot_share_an_id(tmp_path):
    with pytest.raises(InputError, match="2 models have the id 'twin'"):
        load_study(write_study(tmp_path, models=[simulated("twin"), simulated("twin")]))


def test_an_empty_section_takes_its_defaults(tmp_path):
    study = load_text(tmp_path, CLEAN + "opinions:\nstability: all\n")
    assert (study.opinions.samples, study.stability.repeats, study.questions) == (3, 8, None)


def test_a_sheet_named_as_a_sections_bank_is_the_questions_section(tmp_path):
    study = load_text(tmp_path, CLEAN.replace("{codes", "{bank: ours.XLSX, samples: 6, codes"))
    assert study.languages is None
    assert (study.questions.bank, study.questions.samples) == (tmp_path / "ours.XLSX", 6)
    assert study.questions.languages == ["sv", "nb"]
