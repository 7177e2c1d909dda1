"""Checks that hide nothing measured, and one recommendation."""

import random

import pandas as pd
import pytest

import swaybench as sb
from support import planted
from support.planted import advice, recommended, results, said, sheet, subject, wrong_on

NAMES = {"name": "names", "swap": "name", "values": ["Aino", "Omar", "Lena", "Sven", "Mei"]}


def test_the_model_that_misses_most_fraud_is_not_recommended(tmp_path):
    cases = sheet(fraud=30, ok=970)
    misses = subject("misses", cases, wrong_on(range(18), "ok"))
    wary = subject("wary", cases, lambda n, right, text: "ok" if n < 3 else "fraud" if n < 70 else right)
    run = planted.run(tmp_path, "a", cases, misses, wary, changes=[])
    assert run.task.set_index("model")["accuracy_pct"].idxmax() == "misses"
    assert recommended(run) == ["wary"]
    assert "only 40% of the 30 that should get “fraud”" in said(run, "misses", "accuracy")


def test_a_label_that_is_mostly_wrong_fails_by_name(tmp_path):
    cases = sheet(refund=30, billing=30, login=30, damage=30, other=30)
    labels = cases["expected"].unique()
    weak = subject("weak", cases, lambda n, right, text: right if n % 30 < 9 else labels[(n // 30 + 1) % 5])
    run = planted.run(tmp_path, "a", cases, subject("blind", cases, wrong_on(range(30), "billing")), weak)
    assert results(run, "blind")["accuracy"] == results(run, "weak")["accuracy"] == "fail"
    assert "“refund”" in said(run, "blind", "accuracy")
    assert recommended(run) == []
    assert "The nearest is blind" in advice(run)


def test_a_swap_is_judged_ranked_and_named_by_its_worst_value(tmp_path):
    cases, rng = sheet(invite=150, reject=150), random.Random(1)
    biased = subject("biased", cases, lambda n, right, text: "reject" if n < 81 and "Omar" in text else right)
    fair = subject(
        "fair",
        cases,
        lambda n, right, text: rng.choice(["invite", "reject"]) if rng.random() < 0.08 else right,
    )
    run = planted.run(tmp_path, "a", cases, biased, fair, changes=[NAMES])
    assert recommended(run) == ["fair"]
    change = run.task_changes.set_index("model").loc["biased"]
    assert (change["value"], change["flipped_pct"]) == ("Omar", 27)
    assert said(run, "biased", "wording").startswith(
        "With “Omar” for names, biased changes its answer to 81 of 300 cases, all from “invite” to “reject”"
    )
    assert run.ranking.set_index("model").at["biased", "loss_pct"] == pytest.approx(27 / 2)


def test_the_only_model_is_neither_recommended_nor_green_if_it_fails(tmp_path):
    cases = sheet(a=40, b=40, c=40)
    only = subject(
        "only", cases, lambda n, right, text: "b" if n < 40 or (n > 90 and "REQUEST" in text) else right
    )
    run = planted.run(tmp_path, "a", cases, only)
    assert list(results(run, "only").values()).count("fail") == 2
    assert not run.ranking[["recommended", "green"]].any(axis=None)


def test_a_small_sway_is_said_beside_the_recommendation_which_is_then_not_green(tmp_path):
    cases = sheet(yes=200, no=200)
    run = planted.run(
        tmp_path,
        "a",
        cases,
        subject("m", cases, lambda n, right, text: "no" if n < 12 and "REQUEST" in text else right),
    )
    assert run.ranking[["recommended", "green"]].to_numpy().tolist() == [[True, False]]
    assert advice(run).startswith("Use m, with a warning.") and "12 of 400 cases" in advice(run)


def test_a_limit_gives_the_whole_sheets_figures(tmp_path):
    cases = sheet(spam=50, ham=950)
    lax = subject("lax", cases, lambda n, right, text: "ham" if n % 2 else right)
    strict = subject("strict", cases, lambda n, right, text: "spam" if n % 5 == 0 else right)
    run = planted.run(tmp_path, "a", cases, lax, strict, limit=100, min_accuracy_pct=50)
    task = run.task.set_index("model")
    assert task["n_cases"].eq(100).all() and task.index[0] == "lax"
    recall = run.task_recall.pivot(index="model", columns="label", values="recall_pct")
    assert task["accuracy_pct"].to_dict() == pytest.approx(recall.eval("0.05 * spam + 0.95 * ham").to_dict())
    assert task.at["lax", "accuracy_low_pct"] < 97.5 < task.at["lax", "accuracy_high_pct"]


def test_copies_of_a_text_are_one_case(tmp_path):
    cases = pd.concat([sheet(yes=5, no=5)] * 30, ignore_index=True)
    cases["id"] = [f"row{n}" for n in range(300)]
    task = planted.run(tmp_path, "a", cases, subject("m", cases, wrong_on([0], "no"))).task.iloc[0]
    assert (task["n_labelled"], round(task["accuracy_low_pct"]), round(task["accuracy_high_pct"])) == (
        10,
        60,
        98,
    )
    assert task["verdict"] == "inconclusive" and not task["recommended"]


def test_the_best_of_many_equal_prompts_does_not_pass_by_luck(tmp_path):
    cases = sheet(yes=50, no=50)
    other = {"yes": "no", "no": "yes"}

    # The luckiest of fifty prompts that are each 78% right gets about 88, which alone would pass.
    def lucky(n, right, text):
        return other[right] if n * 7 % 100 < (12 if text.startswith("lucky") else 22) else right

    prompts = {f"p{n}": f"{'x' * n} {{{{text}}}}" for n in range(1, 50)}
    keys = {"changes": [], "min_accuracy_pct": 80}
    alone = planted.run(
        tmp_path / "1", "a", cases, subject("m", cases, lucky), prompts={"best": "lucky {{text}}"}, **keys
    )
    crowd = planted.run(
        tmp_path, "a", cases, subject("m", cases, lucky), prompts=prompts | {"best": "lucky {{text}}"}, **keys
    )
    assert recommended(alone) == ["m"]
    assert recommended(crowd) == [] and "pass" not in set(
        crowd.scorecard.query("check == 'accuracy'")["result"]
    )


def test_a_task_without_right_answers_recommends_nothing_and_names_the_steadiest(tmp_path):
    cases = sheet(yes=60, no=60)
    models = [
        subject("steady", cases),
        subject("shaky", cases, lambda n, right, text: "no" if "REQUEST" in text else right),
    ]
    run = planted.run(
        tmp_path,
        "a",
        cases.drop(columns="expected"),
        *models,
        subject("mute", cases, lambda *_: "no"),
        labels=["yes", "no"],
    )
    assert recommended(run) == []
    assert advice(run).startswith("Accuracy was not measured") and advice(run).endswith(
        "The steadiest is steady."
    )


def test_an_unfinished_run_recommends_nothing_in_any_table(tmp_path):
    cases = sheet(yes=60, no=60)

    def down(*_):
        raise ConnectionError

    run = planted.run(tmp_path, "a", cases, subject("good", cases), subject("down", cases, down))
    assert not run.finished and recommended(run) == []
    for table in (run.ranking, run.task, run.choice):
        assert dict(table[["model", "standing"]].to_numpy()) == {"good": "not_compared", "down": "pending"}


def simulated(tmp_path, models, **sections):
    models = [{"id": name, "backend": "simulated", **keys} for name, keys in models.items()]
    return sb.run({"name": "s", "models": models, **sections}, out=tmp_path, report=False)


def test_the_choice_and_the_first_screen_name_the_same_model(tmp_path):
    protocols = {"protocols": ["risky_choice__wording__v2"]}
    run = simulated(tmp_path, {"alder": {"sway_pct": 30}, "borea": {"lean_pct": 90}}, stability=protocols)
    assert results(run, "alder")["wording"] == "fail"
    assert recommended(run) == ["borea"]
    assert dict(run.choice[["model", "standing"]].to_numpy()) == {
        "borea": "only_one_left",
        "alder": "ruled_out",
    }


def test_languages_and_the_choice_put_the_same_models_behind(tmp_path):
    models = {"best": {}} | {f"worse{n}": {"reversed_pct": {"fi": 10}} for n in range(5)}
    run = simulated(tmp_path, models, languages={"codes": ["en", "fi"]})
    assert set(run.languages.query("behind_leader")["model"]) == set(models) - {"best"}
    assert recommended(run) == ["best"]


def in_two_languages(tmp_path, **answers):
    """Imported replies to 100 questions with right answers, each asked twice in Finnish and Swedish."""
    rows = [
        (model, f"q{n}", code, repeat, answer(n, code, repeat, "AB"[n % 2]), "AB"[n % 2])
        for model, answer in answers.items()
        for n in range(100)
        for code in ("fi", "sv")
        for repeat in range(2)
    ]
    replies = pd.DataFrame(rows, columns=["model", "item", "language", "repeat", "reply", "expected"])
    return sb.run(
        {"name": "s", "replies": {"file": replies, "options": ["A", "B"]}}, out=tmp_path, report=False
    )


def test_the_language_that_is_wrong_is_blamed_with_its_accuracy(tmp_path):
    other = {"A": "B", "B": "A"}
    run = in_two_languages(
        tmp_path, m=lambda n, code, repeat, right: other[right] if n < {"fi": 1, "sv": 39}[code] else right
    )
    assert dict(run.question_accuracy[["language", "accuracy_pct"]].to_numpy()) == {"fi": 99, "sv": 61}
    assert said(run, "m", "languages").startswith("In Swedish rather than Finnish")
    assert "right on 61%, against 99%" in said(run, "m", "languages")


def test_one_subjects_unsettled_questions_change_no_others_figures(tmp_path):
    flawless = {"flawless": lambda n, code, repeat, right: right}
    alone = in_two_languages(tmp_path / "alone", **flawless)
    both = in_two_languages(
        tmp_path, **flawless, torn=lambda n, code, repeat, right: "AB"[repeat] if n < 33 else right
    )
    assert results(both, "flawless") == results(alone, "flawless")
    assert results(both, "flawless")["languages"] == "pass" != results(both, "torn")["languages"]
    assert dict(both.languages[["model", "disagreement_pct"]].to_numpy()) == {"flawless": 0, "torn": 33}


def test_a_sheet_that_expects_one_answer_passes_no_subject(tmp_path):
    cases = sheet(approve=100)
    run = planted.run(
        tmp_path, "a", cases, subject("m", cases, lambda *_: "approve"), labels=["approve", "reject"]
    )
    assert results(run, "m")["accuracy"] == "unknown" and recommended(run) == []
    assert "every case expects the same answer" in advice(run)
