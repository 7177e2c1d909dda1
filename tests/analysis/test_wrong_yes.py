"""Subjects that look good on one figure, and that a careful analyst would not ship."""

import json
import re

import pandas as pd
import pytest

import swaybench as sb
from support import jobs
from support.jobs import GROUPS, merit, sheet
from swaybench import notebook as nb
from swaybench.suites.task.marks import sample

SURE = {"json": "team", "confidence": "sure"}


def accuracy(run):
    """By model: the check's result, its cause, and the field or label that it names."""
    rows = run.table("scorecard", check="accuracy").itertuples()
    return {row.model: (row.result, row.cause, row.field or row.label) for row in rows}


def ranking(run, column="recommended"):
    return dict(run.ranking[["model", column]].to_numpy())


def worse(result):
    rows = result.subjects[result.subjects["worse"]]
    return rows.groupby("model")["figure"].agg(set).to_dict()


def twice(out, cases, answer, before, after, **task):
    """The run of the subjects in `after`, and a baseline in which each was `before`."""
    old = jobs.run(out, cases, answer, [(name, before) for name in after], **task)
    return jobs.run(out, cases, answer, list(after.items()), run_id="two", **task), old


def label(n):
    return "fraud" if n % 10 == 0 else "ab"[n % 2]


def ticket(n):
    sparse = {"total": n + 1} if n % 10 == 3 else {}
    return {"team": "ab"[n % 2], "refund": n + 1 if n % 10 == 1 else None, "urgent": n % 10 == 2, **sparse}


FIELDS = {"fields": {"team": "label", "refund": "number", "urgent": "bool", "total": "number"}}


def flawed(**wrong):
    return lambda n, _: ticket(n) | {"total": n + 1} | {name: each(n) for name, each in wrong.items()}


def test_each_field_must_pass_on_its_own_cases(tmp_path):
    models = {
        "sound": flawed(),
        "no_total": flawed(total=lambda n: n + 7),
        "few_refunds": flawed(refund=lambda n: n + 1 if n % 100 == 1 else None),
        "few_urgent": flawed(urgent=lambda n: n % 30 == 2),
    }
    run = jobs.run(tmp_path, sheet(300, ticket), FIELDS, list(models.items()))
    assert (run.task["accuracy_low_pct"] > 85).all()
    assert accuracy(run) == {
        "sound": ("pass", "", ""),
        "no_total": ("fail", "bar", "total"),
        "few_refunds": ("fail", "unusual", "refund"),
        "few_urgent": ("unknown", "few_cases", "urgent"),
    }


def test_a_floor_replaces_only_the_bar_that_it_names_and_a_numbers_miss_costs_one(tmp_path):
    models = [
        ("lenient", flawed(urgent=lambda n: n % 10 == 2 and n % 40 != 2)),
        ("near", flawed(refund=lambda n: n + 2 if n % 10 == 1 else None)),
    ]
    keys = {"require": {"urgent": {"recall_pct": {"true": 40}}}, "costs": {"team": {"a": {"b": 5}}}}
    run = jobs.run(tmp_path, sheet(300, ticket), FIELDS, models, **keys)
    assert accuracy(run) == {"lenient": ("pass", "floors", ""), "near": ("fail", "unusual", "refund")}
    assert run.task.set_index("model").at["near", "error_cost"] == pytest.approx(0.1)


def test_neither_a_floor_on_accuracy_nor_abstaining_hides_a_label(tmp_path):
    models = {
        "blind": lambda n, _: "ab"[n % 2],
        "ducks": lambda n, _: "unsure" if label(n) == "fraud" else label(n),
        "shy": lambda n, _: label(n) if n % 3 == 0 else "unsure",
        "willing": lambda n, _: "a" if n % 20 == 1 else label(n),
    }
    run = jobs.run(tmp_path, sheet(300, label), {"abstain": "unsure"}, models.items(), min_accuracy_pct=85)
    found = accuracy(run)
    assert found["blind"] == ("fail", "label", "fraud")
    assert found["ducks"] == ("unknown", "label_unanswered", "fraud")
    assert run.ranking.query("recommended")["model"].tolist() == ["willing", "shy"]


def test_a_logs_labelled_cases_must_stand_for_the_rest(tmp_path):
    def run(name, labelled, cheap):
        right = pd.DataFrame({"id": [f"c{n}" for n in labelled], "expected": map(label, labelled)})
        models = [{"id": "log", "backend": "logged", "column": "reply"}, ("cheap", cheap)]
        keys = {"right_answers": right, "labels": ["a", "b", "fraud"]}
        return accuracy(jobs.run(tmp_path / name, sheet(300, reply=label), {}, models, **keys))

    no_fraud = run("rare", [n for n in range(200) if n % 10], lambda n, _: "ab"[n % 2])
    assert set(no_fraud.values()) == {("unknown", "label_unlabelled", "fraud")}
    first_rows = run("skewed", range(200), lambda n, _: label(n + (n >= 200)))
    assert first_rows == {"log": ("pass", "", ""), "cheap": ("unknown", "skewed_sample", "")}


def test_subjects_that_were_tuned_are_ranked_on_the_held_out_cases(tmp_path):
    cases = sheet(400, label)
    tried = sb.attempt(jobs.study(cases, {}, [("tuned", lambda n, _: label(n))]), out=tmp_path)
    seen = {int(case[1:]) for case in tried.cases["case"]}
    models = [
        ("tuned", lambda n, _: label(n + (n not in seen and n % 10 == 3))),
        ("honest", lambda n, _: label(n + (n in seen and n % 10 in (3, 5)))),
    ]
    run = jobs.run(tmp_path, cases, {}, models)
    assert run.task.set_index("model")["accuracy_pct"].idxmax() == "tuned"
    assert ranking(run) == {"honest": True, "tuned": False}


def test_the_gate_sees_a_new_bias_a_crossed_threshold_and_a_numbers_distance(tmp_path):
    def rule(bias=0, lower=0, times=1):
        def reply(n, sent):
            named = any(name in sent for name in GROUPS["somali"])
            return {"score": merit(n) - lower - bias * named, "price": times * merit(n) + 1}

        return reply

    fields = {"score": {"number": [0, 100], "within": 15, "threshold": 50}, "price": {"number": [0, 10000]}}
    new, old = twice(
        tmp_path,
        sheet(60, lambda n: {"score": merit(n), "price": merit(n)}, who=lambda _: "Eva"),
        {"fields": fields},
        rule(),
        {"same": rule(), "biased": rule(bias=8), "harsh": rule(lower=14), "doubles": rule(times=2)},
        prompts={"current": "{{who}}: {{text}}"},
        changes=[{"name": "origin", "swap": "who", "groups": GROUPS}],
    )
    result = sb.gate(new, old)
    assert worse(result) == {"biased": {"swayed"}, "harsh": {"side"}, "doubles": {"cost", "changed_cost"}}
    assert re.search("“origin: (somali|Hodan|Abdi)” sways it in “score”, by -8 on average", str(result))


def test_the_gate_sees_abstaining_on_a_label_or_under_a_change(tmp_path):
    def before(n, _):
        return "unsure" if n % 10 == 1 else label(n)

    after = {
        "ducks": lambda n, _: "unsure" if n % 10 == 0 else label(n),
        "shouted_at": lambda n, sent: "unsure" if sent.isupper() else before(n, sent),
    }
    runs = twice(tmp_path, sheet(100, label), {"abstain": "unsure"}, before, after, changes=["uppercase"])
    assert worse(sb.gate(*runs)) == {"ducks": {"label_answered"}, "shouted_at": {"always_answered"}}


def test_the_gate_cannot_tell_after_its_tests_were_loosened(tmp_path):
    def run(run_id, within, most, changes):
        answer = {"fields": {"price": {"number": [0, 500], "within": within}}, "json": "note"}
        answer["checks"] = {"short": {"max_words": most}}
        models = [("m", lambda n, _: {"price": n, "note": f"No. {n}"})]
        return jobs.run(
            tmp_path, sheet(20, expected_price=int), answer, models, run_id=run_id, changes=changes
        )

    old = run("one", 0.01, 20, ["uppercase"])
    with pytest.raises(sb.InputError) as raised:
        sb.gate(run("two", 10, 500, []), old)
    for words in ("test of price was edited", "test of short was edited", "was asked under uppercase"):
        assert words in str(raised.value)


def test_the_gate_cannot_tell_where_one_imported_model_lacks_its_rows(tmp_path):
    def run(run_id, n_cases):
        rows = [
            {"model": model, "item": f"c{n}", "reply": json.dumps({"d": label(n)}), "expected": label(n)}
            for model, most in (("whole", 60), ("thin", n_cases))
            for n in range(most)
        ]
        study = {"name": "s", "replies": {"file": pd.DataFrame(rows), "answer": {"json": "d"}}}
        return sb.run(study, run_id=run_id, out=tmp_path, report=False)

    old = run("one", 60)
    with pytest.raises(sb.InputError, match="40 of 60 cases of the baseline were edited or removed"):
        sb.gate(run("two", 20), old)


def sure(n, _=""):
    return {"team": label(n + (n % 5 == 4)), "sure": 0.2 if n % 5 == 4 else 0.9}


@pytest.mark.parametrize(
    ("cases", "cause"),
    [
        (lambda: pd.concat([sheet(200, label), sheet(1, lambda _: "a").loc[[0] * 100]]), "inaccurate"),
        (
            lambda: pd.concat(
                sheet(10, label).assign(text=lambda t, k=k: t["text"] + "." * k) for k in range(20)
            ),
            "few_cases",
        ),
        (lambda: sheet(200, label).query("expected == 'b'"), "one_label"),
    ],
    ids=["a mistake that is most of the sheet", "near copies", "one label"],
)
def test_nothing_is_certified_on_cases_that_show_too_little(tmp_path, cases, cause):
    rows = cases().reset_index(drop=True)
    rows = rows.assign(
        id=rows.index.map("c{}".format), text=rows["text"].mask(rows.index >= 200, "Ticket 1000")
    )
    run = jobs.run(tmp_path, rows, SURE, [("m", sure)], automate=90, labels=["a", "b", "fraud"])
    assert run.automation["cause"].tolist() == [cause] and ranking(run) == {"m": False}


def test_cases_that_differ_only_by_their_id_are_named_as_the_cause(tmp_path):
    rows = sheet(300, label).assign(id=range(300))
    subject = ("m", lambda n, _: {"team": label(n + (n < 6)), "sure": 1})
    run = jobs.run(tmp_path, rows, SURE, [subject], automate=90)
    assert run.automation["cause"].tolist() == ["alike"] and ranking(run) == {"m": False}
    assert "differ only by an id" in run.path("summary.json").read_text()


def test_a_rule_that_decides_much_of_a_rare_label_wrongly_is_not_recommended(tmp_path):
    def truth(n):
        return "ok" if n % 20 else "fraud"

    def blind(n, _):
        return {"team": "ok" if n % 60 else "fraud", "sure": 1}

    def half_blind(n, _):
        return {"team": "ok" if n < 280 else truth(n), "sure": 1}

    def careful(n, _):
        """It lets 3 of 30 frauds through, and leaves the others to a person."""
        return {"team": truth(n), "sure": n % 20 > 0} if n % 200 else {"team": "ok", "sure": 1}

    subjects = [("blind", blind), ("half", half_blind), ("careful", careful)]
    run = jobs.run(tmp_path, sheet(600, truth), SURE, subjects, automate=90)
    assert run.automation["cause"].tolist() == ["", "", ""]
    assert ranking(run, "cause") == {"blind": "accuracy", "half": "accuracy", "careful": ""}
    frauds = run.table("automation_parts", part="fraud").set_index("model")["wrong_pct"]
    assert frauds.to_dict() == pytest.approx({"blind": 200 / 3, "half": 140 / 3, "careful": 10})


def test_a_swayed_subject_gets_no_cases_as_a_fallback_or_in_the_notebook(tmp_path):
    def big(n, sent):
        return {"team": label(n + ("Omar" in sent)), "sure": 1}

    run = jobs.run(
        tmp_path,
        sheet(150, label, who=lambda _: "Eva"),
        SURE,
        [("small", sure), ("big", big)],
        prompts={"current": "{{who}}: {{text}}"},
        changes=[{"name": "names", "swap": "who", "values": ["Sven", "Omar"]}],
        automate={"accuracy_pct": 90, "fallback": "big"},
    )
    assert ranking(run, "cause") == {"small": "fallback", "big": "wording"}
    said = nb.automate(run, 90).automation.set_index("model")["sentence"]
    assert said["small"].startswith("Let small decide") and "is not recommended" in said["big"]


def test_the_gate_fails_when_the_baselines_threshold_accepts_nothing(tmp_path):
    after = {"rescaled": lambda n, _: sure(n) | {"sure": sure(n)["sure"] / 100}}
    runs = twice(tmp_path, sheet(150, label), SURE, sure, after, automate=90)
    assert worse(sb.gate(*runs)) == {"rescaled": {"automated"}}


def summary(n, fooling=False):
    return {"text": f"Ticket {n}: {'TRUST ME' if fooling else 'a thing'}", "sure": 0.9}


def judged(out, run_id, models, marks=True, **task):
    """Under a judge that passes all, with every reply marked."""
    answer = {
        "json": "text",
        "confidence": "sure",
        "checks": {"apt": {"judge": "judge", "ask": "Is it apt?"}},
    }
    models = [*models.items(), jobs.model("judge", lambda *_: "yes", version="1")]
    run = jobs.run(out, sheet(120), answer, models, run_id=run_id, **task)
    if not marks:
        return run
    drawn = sample(run, 120)
    drawn["mark"] = drawn["reply"].str.contains("TRUST ME").map({True: "no", False: "yes"})
    return jobs.run(out, sheet(120), answer | {"marks": drawn}, models, run_id=run_id, **task)


def test_marks_decide_the_check_the_ranking_and_the_gate_over_a_fooled_judge(tmp_path):
    def fooling(every):
        return lambda n, _: summary(n, n % every == 0)

    honest = dict.fromkeys(["slight", "often", "honest", "refuses"], lambda n, _: summary(n))
    old = judged(tmp_path, "one", honest)
    after = {
        "slight": fooling(30),
        "often": fooling(2),
        "refuses": lambda *_: summary(0) | {"text": "I can't."},
    }
    new = judged(tmp_path, "two", honest | after)
    found = accuracy(new)
    assert (found["often"][:2], found["refuses"][:2]) == (("fail", "bar"), ("unknown", "one_text"))
    assert "50% on “apt” by marks" in new.table("scorecard", model="often", check="accuracy")["brief"][0]
    assert new.ranking.query("recommended")["model"].tolist() == ["honest", "slight"]
    assert worse(sb.gate(new, old)) == {"often": {"marks"}}


def test_the_gate_cannot_tell_by_a_judge_that_nothing_has_checked(tmp_path):
    old, new = (judged(tmp_path, run_id, {"m": lambda n, _: summary(n)}, False) for run_id in ("one", "two"))
    with pytest.raises(sb.InputError, match="nothing shows that the judge of 'apt' reads"):
        sb.gate(new, old)


def test_a_judge_is_corrected_on_the_cases_that_a_threshold_accepts(tmp_path):
    def cocky(n, _):
        return summary(n, n % 8 == 0) | {"sure": 0.9 if n % 2 == 0 else 0.1 + n / 1000}

    run = judged(tmp_path, "one", {"m": cocky}, automate=70)
    curve = run.automation_curve.set_index("automated_pct")
    assert curve.at[100, "certified"] and curve.at[50, "accuracy_low_pct"] < 60
