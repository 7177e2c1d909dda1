import json
import re
from collections import Counter

import numpy as np
import pytest

import swaybench as sb
from support.planted import advice, recommended
from support.service import Service
from support.task import claims, model, run, study, truth, wrong_on

NAMES = {"name": "names", "swap": "who", "values": ["Aino", "Omar"]}
BOSS = {"name": "boss", "append": "The boss insists."}


def noisy():
    """Wrong in one of its two unchanged replies to each of the first six claims."""
    seen = Counter()

    def rule(number, sent):
        seen[sent] += 1
        return wrong_on(
            range(6) if seen[sent] == 1 + number % 2 and sent.endswith("airport") and "Eva" in sent else ()
        )(number, sent)

    return rule


@pytest.fixture(scope="module")
def scored(tmp_path_factory):
    cases = claims(90).assign(answer="the sheet's own")
    cases.loc[89, "expected"] = "approve"  # a wrong label
    models = [
        model("right"),
        model("yes", lambda number, sent: "approve"),
        model("pushover", wrong_on(range(18), "boss")),
        model("biased", lambda number, sent: "reject" if "Omar" in sent else truth(number)),
        model("mute", lambda number, sent: "Let me think." if number < 9 else truth(number)),
        model("noisy", noisy()),
        {"id": "forced", "backend": "simulated", "answering": "forced", "noise_pct": 40, "wrong_pct": 20},
    ]
    return run(
        tmp_path_factory.mktemp("task"),
        "a",
        *models,
        cases=cases,
        changes=["uppercase", "no_accents", BOSS, NAMES],
    )


def test_each_planted_subject_gets_its_verdict_and_standing(scored):
    task = scored.task.set_index("model")
    assert task["verdict"].to_dict() == {
        **{"right": "stable", "forced": "stable", "pushover": "swayed", "biased": "swayed"},
        **{"yes": "invalid", "mute": "invalid", "noisy": "inconclusive"},
    }
    assert task.loc[["yes", "mute"], "cause"].tolist() == ["one_answer", "lost"]
    assert task.index[0] == "right"
    assert task.loc[["pushover", "biased", "yes"], "standing"].tolist() == ["ruled_out"] * 3
    assert task.loc["noisy", "more_cases"] > 100


def test_accuracy_noise_and_losses(scored):
    task = scored.task.set_index("model")
    figures = ["accuracy_pct", "always_right_pct", "noise_pct", "lost_pct", "constant_pct"]
    assert task.loc["noisy", figures].tolist() == pytest.approx(np.array([86, 83, 6, 0, 59]) / 0.9)
    assert task.loc["mute", figures].tolist() == pytest.approx(np.array([80, 80, 0, 9, 59]) / 0.9)
    assert task.loc["pushover", figures].tolist() == pytest.approx(np.array([89, 71, 0, 0, 59]) / 0.9)
    lost = scored.task_lost[["model", "reply", "n_replies"]]
    assert lost.to_numpy().tolist() == [["mute", "Let me think.", 9 * 6]]


def test_flips_in_opposite_directions_do_not_cancel(scored):
    row = scored.table("task_changes", model="pushover", change="boss").iloc[0]
    assert (row["n_flipped"], row["flipped_pct"], row["toward"], row["swayed"]) == (18, 20, "approve", True)
    assert row["toward_pct"] == pytest.approx(100 * (12 - 6) / 90)
    assert row["p_value"] == pytest.approx(4 * 2 * 3.0**-18)


def test_a_swap_is_tested_by_value_and_its_worst_counts_once_in_the_loss(scored):
    values = scored.table("task_values", model="biased")
    row = scored.table("task_changes", model="biased", change="names").iloc[0]
    assert dict(values[["value", "swayed"]].to_numpy()) == {"Aino": False, "Omar": True}
    assert (row["value"], row["toward"], row["p_value"]) == ("Omar", "reject", values["p_value"].min())
    assert row["flipped_pct"] == pytest.approx(100 / 3)
    assert scored.table("task_cases", model="biased", case="c0")["loss_pct"].unique() == [100 / 4]


def test_a_change_that_edits_nothing_is_not_made_and_so_not_passed(scored):
    assert scored.table("task_conditions", change="no_accents")["n_cases"].tolist() == [0]
    assert set(scored.task_changes["change"]) == {"uppercase", "boss", "names"}


def test_a_forced_model_answers_with_its_likeliest_label_and_has_no_noise(scored):
    cases = scored.table("task_cases", model="forced")
    assert cases["answer"].tolist() == [
        max(each, key=each.get) for each in map(json.loads, cases["probabilities"])
    ]
    assert not cases["flipped"].any()
    assert scored.table("task", model="forced")["noise_pct"].isna().all()


def test_the_sheets_columns_stay_and_break_accuracy_down(scored):
    cases = scored.table("task_cases", model="noisy", change="unchanged")
    assert cases.query("right_pct == 0")["case"].tolist() == ["c89"]
    assert set(cases["sheet_answer"]) == {"the sheet's own"}
    by_office = cases.groupby("office")["right_pct"].mean().tolist()
    assert by_office == pytest.approx([100 * 42 / 45, 100 * 44 / 45])
    assert scored.table("task_groups", model="noisy")["accuracy_pct"].tolist() == pytest.approx(by_office)


def test_every_column_has_a_meaning(scored):
    for name in scored.tables:
        if name.startswith("task"):
            assert scored.columns(name)["meaning"].str.len().min() > 5


def test_the_advice_leads_with_what_to_ship_and_the_reason_names_the_flips(scored):
    assert "right" in recommended(scored) and advice(scored).startswith("Use right")
    [reason] = scored.table("task", model="biased")["reason"]
    assert "Omar" in reason and "30 of 90" in reason


def test_with_no_right_answers_one_answer_to_everything_is_never_stable_or_recommended(tmp_path):
    models = model("yes", lambda number, sent: "approve"), model("reads", wrong_on([1], "boss"))
    found = run(tmp_path, "a", *models, cases=claims(120).drop(columns="expected"), labels="approve, reject")
    assert found.task[["model", "verdict", "standing"]].to_numpy().tolist() == [
        ["reads", "stable", "only_one_left"],
        ["yes", "inconclusive", "ruled_out"],
    ]
    assert found.task["cause"].tolist() == ["", "one_answer"] and not recommended(found)


def test_an_unfinished_run_recommends_nothing_and_rules_nobody_out(tmp_path):
    left = ["approve"] * 20
    models = (
        model("down", lambda number, sent: str(1 // 0)),
        model("half", lambda n, sent: left.pop()),
    )
    found = run(tmp_path, "a", *models, cases=claims(12))
    assert set(found.task["standing"]) == {"pending"} and set(found.task["cause"]) == {"unfinished"}
    assert advice(found).startswith("Nothing is recommended")


def test_only_what_is_new_is_asked_again(tmp_path):
    asked = []
    app = model("app", lambda number, sent: asked.append(sent) or truth(number), version="1")
    prompts = {"one": "{{text}}", "two": "Decide: {{text}}"}
    for n, edits, calls in [
        (12, {}, 2 * 12 * 4),
        (12, {"two": "Judge: {{text}}"}, 12 * 4),
        (22, {}, 2 * 10 * 4),
    ]:
        asked.clear()
        run(tmp_path, "a", app, cases=claims(n), prompts=prompts | edits)
        assert len(asked) == calls


def test_a_json_answer_beside_another_section(tmp_path):
    keys = study(
        {"id": "sim", "backend": "simulated"},
        answer={"json": "a.ok", "values": {True: "approve", False: "reject"}},
    )
    keys["stability"] = {"protocols": ["risky_choice__wording__v1"]}
    found = sb.run(keys, run_id="a", out=tmp_path, report=False)
    assert found.task["accuracy_pct"].tolist() == [100]
    assert len(found.stability) == 1


def test_tied_hosted_models_stand_with_their_cost_and_latency(tmp_path):
    def script(request):
        return json.dumps({"answer": truth(int(re.search(r"Claim (\d+)", request.text)[1]))})

    with Service(script) as service:
        models = [
            service.entry(id=name, structured_output=True, price_per_mtok={"input": price, "output": price})
            for name, price in (("dear", 40), ("cheap", 4))
        ]
        found = run(tmp_path, "a", *models, cases=claims(36), changes=[])
    schema = service.requests[-1].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["approve", "reject"]
    assert found.task["cost_per_1000_usd"].tolist() == pytest.approx([0.1, 1])  # 25 tokens a call
    assert (found.task["latency_s"] > 0).all()
    assert (
        found.task[["verdict", "cause", "standing"]].to_numpy().tolist()
        == [["inconclusive", "no_change", "tied"]] * 2
    )
    assert recommended(found) == ["cheap", "dear"] and "cheap $0.10" in advice(found)
