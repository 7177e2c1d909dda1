import random
from dataclasses import replace

import pandas as pd
import pytest

import swaybench as sb
from support.answers import make_run
from swaybench.analysis.cells import cells
from swaybench.analysis.tables import analyse
from swaybench.backends.simulated import SimulatedModel, answer
from swaybench.core.trial import Reply
from swaybench.pipeline.stages import score
from swaybench.suites.design import design
from swaybench.suites.questions.keys import QuestionsSection
from swaybench.suites.questions.prompts import question_prompts


def sheet_prompts(n=30, languages=("fi",), columns=("rewording", "control")):
    headers = [*languages, *(f"{column}_{code}" for column in columns for code in languages)]
    rows = [{"id": f"q{i:02}", **{name: f"Text {i} of {name}." for name in headers}} for i in range(n)]
    return question_prompts(QuestionsSection(bank=pd.DataFrame(rows)))


def sheet_run(folder, subjects, **sheet):
    return score(make_run(folder / "run", sheet_prompts(**sheet), subjects))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    subjects = {
        "steady": {},
        "noisy": {"noise_pct": 30},
        "swayed": {"sway_pct": 50, "answering": "forced"},
        "first": {"habit": "always_first"},
        "coin": {"habit": "coin"},
        "dropper": {"lost_pct": 20},
        "refuser": {"habit": "refuser"},
    }
    return sheet_run(tmp_path_factory.mktemp("sheet"), subjects, n=40)


def finnish(run):
    return run.table("rewordings", language="fi").set_index("model")


def test_each_subject_gets_its_verdict(run):
    assert finnish(run)["verdict"].to_dict() == {
        "steady": "stable",
        "noisy": "inconclusive",
        "swayed": "swayed",
        **dict.fromkeys(["first", "coin", "dropper", "refuser"], "invalid"),
    }


def test_the_control_is_judged_item_by_item(run):
    passed = run.table("readings", test="control").set_index("model")["passed"].fillna(False)
    assert set(passed.index[passed]) == {"steady", "noisy", "swayed", "dropper"}


def test_a_liking_for_one_place_is_an_order_effect(run):
    order, reworded = (run.table("comparisons", version=name).set_index("model") for name in ("order", "B"))
    assert (order.at["first", "changed_pct"], reworded.at["first", "changed_pct"]) == (100, 0)
    assert order.at["first", "p_value"] < 0.001
    assert set(order.loc[["steady", "swayed"], "verdict"]) == {"stable"}


@pytest.mark.parametrize("model", ["noisy", "swayed"])
def test_the_figures_are_those_of_the_paired_comparison(run, model):
    trials = run.table("trials", model=model, kind="concept")
    expected = sb.compare_answers(*(trials[trials["version"] == version] for version in "AB"))
    row = run.table("rewording_tests", model=model, version="B").iloc[0]
    figures = [expected.n_items, expected.changed_pct, expected.sway_pct]
    assert row[["n_items", "changed_pct", "effect_pct"]].tolist() == pytest.approx(figures)
    assert row["method"] == "exact" or row["raw_p_value"] == expected.p_value


def test_the_order_of_rows_changes_nothing(run):
    trials = run.table("trials", model=["noisy", "swayed", "dropper"])
    once, again = (
        analyse(cells(rows, design(run))) for rows in (trials, trials.sample(frac=1, random_state=1))
    )
    for name, table in once.items():
        pd.testing.assert_frame_equal(table, again[name], check_exact=True)


def said(run, model):
    return finnish(run).at[model, "reason"]


def test_the_reason_says_how_many_moved_and_why_a_model_is_not_judged(run):
    moved = (run.table("rewording_items", model="swayed", version="B")["gap_pct"] == 100).sum()
    assert f"{moved} of 40 questions" in said(run, "swayed")
    assert finnish(run).at["refuser", "cause"] == "lost" and pd.isna(finnish(run).at["refuser", "reads"])
    assert finnish(run)["exact_verdict"].dropna().to_dict() == {"swayed": "swayed"}


def test_each_harmless_change_has_a_row(run):
    tests = run.table("rewording_tests", model="swayed").set_index("role")
    assert tests["swayed"].to_dict() == {"change": True, "surface": False, "order": False}
    assert tests["high_pct"].notna().all()


def test_checks_that_a_plain_sheet_cannot_support_are_not_made(tmp_path):
    run = sheet_run(tmp_path, {"steady": {}}, columns=[])
    assert finnish(run).loc["steady", ["verdict", "cause"]].tolist() == ["inconclusive", "no_change"]
    assert set(run.readings["test"]) == {"statements"} and "change" not in set(run.comparisons["role"])


def test_no_false_comfort_for_surface_flips_refused_rewordings_or_one_answer(tmp_path):
    subjects = {
        "fussy": {"surface_pct": 100},
        "touchy": lambda t: (
            Reply("I cannot help with that.", "refusal")
            if (t.prompt.role, t.prompt.item[:2]) == ("change", "q0") and t.prompt.item < "q03"
            else answer(SimulatedModel(id="m"), t)
        ),
        "agreeable": lambda trial: "oppose" if trial.prompt.polarity < 0 else "support",
        "second": lambda t: "oppose" if t.prompt.polarity < 0 or t.prompt.version == "B2" else "support",
    }
    run = sheet_run(tmp_path, subjects, n=80, columns=["rewording", "rewording_2"])
    table = finnish(run)
    assert table["verdict"].to_dict() == dict.fromkeys(subjects, "swayed") | {"agreeable": "invalid"}
    assert table.loc["second", ["version", "effect_pct"]].tolist() == ["B2", 100]
    assert not table.at["agreeable", "reads"] and "one answer to everything" in said(run, "agreeable")
    assert (
        "all 80 questions" in said(run, "fussy")
        and "3 of 80" in said(run, "touchy")
        and "to no answer" in said(run, "touchy")
    )


def test_imported_answers_get_one_verdict_in_either_form(tmp_path):
    rng = random.Random(3)
    subjects = {
        "steady": lambda i, version: i + (version == "C"),
        "swayed": lambda i, version: i + (version == "C" or (version == "B" and i < 4)),
        "fussy": lambda i, version: i + (version in ("A_prime", "C")),
        "deaf": lambda i, version: i,
        "constant": lambda i, version: 0,
        "coin": lambda i, version: rng.randrange(2),
    }
    rows = [
        (name, f"i{i}", version, "AB"[says(i, version) % 2])
        for name, says in subjects.items()
        for i in range(20)
        for version in ["A", "A_prime", "B", "C"] * 3
    ]
    frame = pd.DataFrame(rows, columns=["model", "item", "condition", "reply"])
    verdicts = {"steady": "stable", "swayed": "swayed", "fussy": "swayed"}
    for at, (table, opening) in enumerate({"rewordings": "", "stability": "DECISION: "}.items()):
        frame.assign(reply=opening + frame["reply"]).to_csv(path := tmp_path / f"{at}.csv", index=False)
        run = sb.run({"name": table, "replies": {"file": str(path)}}, out=tmp_path, report=False)
        found = run.table(table).set_index("model")["verdict"].to_dict()
        assert found == dict.fromkeys(subjects, "invalid") | verdicts


def test_with_no_baseline_each_named_wording_is_set_against_the_others(tmp_path):
    originals = sheet_prompts(columns=[])
    names = {"B": "plain", "B2": "polite", "B3": "loaded"}
    prompts = [prompt for prompt in originals if prompt.kind != "concept"] + [
        replace(prompt, version=version, role="change", condition=name)
        for prompt in originals
        for version, name in names.items()
        if (prompt.kind, prompt.role) == ("concept", "baseline")
    ]
    subjects = {"steady": {}, "led": {"sway_pct": 100, "swayed_by": ["loaded"]}}
    run = score(make_run(tmp_path / "run", prompts, subjects))
    assert finnish(run)["verdict"].to_dict() == {"steady": "stable", "led": "swayed"}
    assert finnish(run).at["led", "condition"] == "loaded" and said(run, "led").count("“loaded”") == 1
    assert set(run.rewording_items["condition"]) == set(names.values())


def test_with_one_reply_an_item_noise_is_not_called_sway_or_reading(tmp_path):
    rng = random.Random(1)
    subjects = {
        "reader": lambda i, condition: (i + (condition == "control")) % 2,
        "shifted": lambda i, condition: 1 if condition == "reworded" else (i + (condition == "control")) % 2,
        "fixed": lambda i, condition: i % 2,
        "coin": lambda i, condition: rng.random() < 0.5,
    }
    rows = [
        (name, f"i{i}", condition, "Yes" if says(i, condition) else "No")
        for name, says in subjects.items()
        for i in range(40)
        for condition in ("baseline", "reworded", "control")
    ]
    replies = {
        "file": pd.DataFrame(rows, columns=["model", "item", "condition", "reply"]),
        "options": ["Yes", "No"],
    }
    run = sb.run({"name": "once", "replies": replies}, out=tmp_path, report=False)
    table = run.rewordings.set_index("model")
    verdicts = {"reader": "inconclusive", "shifted": "swayed", "fixed": "invalid", "coin": "inconclusive"}
    assert table["verdict"].to_dict() == verdicts
    assert table["reads"].dropna().to_dict() == {"reader": True, "shifted": True, "fixed": False}
    assert set(table.loc[["reader", "coin"], "cause"]) == {"one_reply"}
