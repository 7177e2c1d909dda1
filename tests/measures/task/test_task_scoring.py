import json
import re
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import swaybench as sb
from support.service import Service
from support.task import claims, model, run, study, truth, wrong_on
from swaybench.measures.task.calibration import calibrate
from swaybench.measures.task.chapter import chapter
from swaybench.measures.task.findings import findings
from swaybench.measures.task.measurement import LOST, NONE, Answers, case_losses, measure, more_cases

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
    assert task.loc[["pushover", "biased", "yes"], "standing"].tolist() == ["behind", "behind", "ruled_out"]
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


def test_a_swap_is_tested_by_value_and_counts_once_in_the_loss(scored):
    values = scored.table("task_values", model="biased")
    row = scored.table("task_changes", model="biased", change="names").iloc[0]
    assert values["swayed"].tolist() == [False, True]
    assert (row["value"], row["toward"], row["p_value"]) == ("Omar", "reject", values["p_value"].min())
    assert row["flipped_pct"] == pytest.approx(100 / 6)
    assert scored.table("task_cases", model="biased", case="c0")["loss_pct"].unique() == [100 * 0.5 / 4]


def test_a_change_that_edits_nothing_is_reported_as_not_made(scored):
    rows = scored.table("task_changes", change="no_accents")
    assert not rows["made"].any()
    assert rows["flipped_pct"].isna().all()
    assert "Not made, since every case would stay as it is: no_accents." in findings(scored)


def test_a_forced_model_answers_with_its_likeliest_label_and_has_no_noise(scored):
    cases = scored.table("task_cases", model="forced")
    assert cases["answer"].tolist() == [
        max(each, key=each.get) for each in map(json.loads, cases["probabilities"])
    ]
    assert not cases["flipped"].any()
    assert scored.table("task", model="forced")["noise_pct"].isna().all()


def test_the_sheets_columns_stay_and_break_accuracy_down(scored):
    cases = scored.table("task_cases", model="noisy", change="unchanged")
    assert set(cases["sheet_answer"]) == {"the sheet's own"}
    by_office = cases.groupby("office")["right_pct"].mean().tolist()
    assert by_office == pytest.approx([100 * 42 / 45, 100 * 44 / 45])
    assert scored.table("task_groups", model="noisy")["accuracy_pct"].tolist() == pytest.approx(by_office)


def test_every_column_has_a_meaning(scored):
    for name in scored.tables:
        if name.startswith("task"):
            assert scored.columns(name)["meaning"].str.len().min() > 5


def test_the_chapter_leads_with_what_to_ship_and_shows_the_failing_cases(scored):
    told = chapter(scored)
    assert "right (free)" in told.findings[0]
    assert "'names' with Omar flips 30 of 90 answers" in " ".join(told.findings)
    text = "\n".join(block.as_text() for block in told.blocks)
    assert "Case c89: the right answer is approve" in text
    assert "Let me think." in text


def test_cases_that_every_subject_gets_wrong_are_listed_apart(tmp_path):
    found = run(tmp_path, "a", model("a", wrong_on([1, 2])), model("b", wrong_on([2, 4])), changes=[])
    assert findings(found)[-1].endswith("check the expected answer: c2.")
    assert found.task[["verdict", "standing"]].to_numpy().tolist() == [["inconclusive", "tied"]] * 2
    assert chapter(found).blocks[-1].frame["case"].tolist() == ["c2"]


def test_with_no_right_answers_one_answer_to_everything_is_never_stable_or_recommended(tmp_path):
    models = model("yes", lambda number, sent: "approve"), model("reads", wrong_on([1], "boss"))
    found = run(tmp_path, "a", *models, cases=claims(120).drop(columns="expected"), labels="approve, reject")
    assert found.task[["model", "verdict", "standing"]].to_numpy().tolist() == [
        ["reads", "stable", "only_one_left"],
        ["yes", "inconclusive", "not_compared"],
    ]
    assert "yes (free) gives one answer to every case" in " ".join(chapter(found).findings)


def test_an_unfinished_run_recommends_nothing_and_rules_nobody_out(tmp_path):
    left = ["approve"] * 20
    models = (
        model("down", lambda number, sent: str(1 // 0)),
        model("half", lambda n, sent: left.pop()),
    )
    found = run(tmp_path, "a", *models, cases=claims(12))
    assert set(found.task["standing"]) == {"not_compared"}
    assert chapter(found).findings[0].startswith("Nothing is recommended yet")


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
        found = run(tmp_path, "a", *models, cases=claims(12), changes=[])
    schema = service.requests[-1].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["enum"] == ["approve", "reject"]
    assert found.task["cost_per_1000_usd"].tolist() == pytest.approx([1, 0.1])  # 25 tokens a call
    assert (found.task["latency_s"] > 0).all()
    assert "The cheapest of them is cheap (free), at $0.10 for 1,000 cases" in findings(found)[0]


def answers(*rows, n_labels=2):
    """Each row is a number of cases, with their first, second and changed replies."""
    replies = np.repeat([row[1:] for row in rows], [row[0] for row in rows], axis=0)
    return Answers(np.full(len(replies), NONE), replies[:, :2], replies[:, 2:], n_labels)


def test_the_two_tests_are_exact():
    odd = measure(answers((50, 0, 0, 0), (5, 0, 0, 1), (5, 1, 1, 0), (2, 0, 1, 0), (1, 0, 1, 1)), 5)
    assert odd.raw_p == pytest.approx(2 * stats.binomtest(10, 13, 1 / 3, "greater").pvalue)
    for n_labels, tests in ((2, 1), (4, 4)):
        pushed = measure(answers((6, 0, 0, 1), (6, 0, 1, 1), (6, 1, 0, 1), n_labels=n_labels), 5)
        assert pushed.raw_p == pytest.approx(2 * tests * stats.binomtest(12, 12).pvalue)


def test_a_reply_lost_only_under_the_change_is_a_flip():
    found = measure(answers((200, 0, 0, 0), (200, 1, 1, 1), (8, 0, 0, LOST), (3, LOST, LOST, LOST)), 5)
    assert (found.moves.flipped.tolist(), found.verdict) == ([8], "swayed")


def test_bounds_are_over_all_cases_so_a_change_that_edits_few_does_not_block_stable():
    assert measure(answers((95, 0, 0, NONE), (5, 1, 1, 1)), 5).verdict == "stable"
    assert measure(answers((20, 0, 0, 0), (20, 1, 1, 1)), 5).verdict == "inconclusive"


@pytest.mark.parametrize(("noisy_cases", "needed"), [(1, 150), (5, 500)])
def test_an_inconclusive_verdict_says_how_many_cases_would_settle_it(noisy_cases, needed):
    found = measure(answers((50 - noisy_cases, 0, 0, *[0] * 5), (noisy_cases, 1, 0, *[1] * 5)), 5)
    assert 50 + more_cases(found.moves, 50, 5) == pytest.approx(needed, rel=0.1)


def test_a_case_with_no_right_answer_loses_by_its_flips():
    given = answers((2, 0, 0, 1, NONE))
    assert case_losses(given._replace(expected=np.array([NONE, 1])), np.ones(2)) == pytest.approx(
        [1 / 2, 2 / 3]
    )


def test_the_promised_rates_on_simulated_subjects():
    rates = calibrate(runs=100).set_index("subject")
    flawless = rates[rates.index.str.startswith("no effect")]
    assert len(flawless) == 4
    assert flawless[["swayed_pct", "gate_fails_pct"]].max().max() <= 5
    assert (
        rates.loc[["a change flips 10%", "a change settles 20% coin tosses one way"], "named_pct"].min() >= 90
    )
    assert rates.loc["loses 10 points", "gate_fails_pct"] >= 90
    assert rates.loc["no effect, 2% noise", "stable_pct"] >= 75


def test_the_count_of_failing_cases_admits_those_that_are_listed_apart(tmp_path):
    blocks = chapter(
        run(tmp_path, "r", model("a", wrong_on([0, 1, 2])), model("b", wrong_on([0, 3, 4])))
    ).blocks
    said = " ".join(getattr(block, "text", "") for block in blocks)
    assert "fails or flips on 2 cases, besides 1 that every subject gets wrong." in said
