"""The rule by which a subject may decide alone."""

import json
import random
import re

import matplotlib.pyplot as plt
import nbformat
import pytest

import swaybench as sb
from support import jobs
from support.jobs import TEAMS, sheet
from support.studies import ROOT
from swaybench import notebook as nb
from swaybench.analysis import calibration_scores
from swaybench.answers.confidence import probability, spans_of
from swaybench.answers.fields import answer_of
from swaybench.show import say_task
from swaybench.show.summary import read_summary

exec(re.search(r"(?s)```python\n(.*?)```", (ROOT / "docs/automating.md").read_text())[1], DOCS := {})


def team(n, wrong=False):
    return TEAMS[(n + wrong) % 3]


def sure(slips=0.0):
    def rule(n, sent):
        rng = random.Random(n)
        easy = rng.random() < 0.68
        wrong = rng.random() > (0.998 - slips if easy else 0.65)
        return {"team": team(n, wrong), "sure": rng.uniform(0.8, 1) if easy else rng.uniform(0.3, 0.8)}

    return rule


def study(out, first=None, **keys):
    models = [
        ("sure", first or sure()),
        ("modest", lambda n, _: {"team": "unsure" if n % 5 < 3 else team(n), "sure": 1}),
        ("cocky", lambda n, _: {"team": team(n, n % 12 == 0), "sure": 0.99}),
        ("big", lambda n, _: {"team": team(n)}),
    ]
    answer = {"json": "team", "confidence": "sure", "abstain": "unsure"}
    return jobs.run(out, sheet(1000, team), answer, models, automate={"accuracy_pct": 98}, **keys)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return study(tmp_path_factory.mktemp("automation"), report=True)


def test_subjects_are_ranked_by_what_they_automate(run):
    rules = run.automation.set_index("model")
    assert rules["cause"].to_dict() == {"sure": "", "modest": "", "cocky": "inaccurate", "big": "no_scores"}
    assert rules["automated_pct"].to_dict() == {"sure": 70, "modest": 40, "cocky": 0, "big": 0}
    use, rule, *_ = read_summary(run)["answer"]["advice"]
    assert use == "Use sure." and rule.endswith(
        "70% of cases, and with 95% confidence at least 98% of those are right."
    )
    assert run.table("task", ["accuracy_pct", "answered_pct"], model="modest").to_numpy().tolist() == [
        [100, 40]
    ]


def test_the_confident_mistakes_come_first(run):
    wrong = run.table("automation_cases", model="sure", right=0).nlargest(5, "confidence")
    assert (
        run.evidence(run.table("automation", model="sure").iloc[0])["item"].head(5).tolist()
        == wrong["item"].tolist()
    )


def test_the_docs_lines_decide_every_case_as_the_report_does(run):
    rules = {rule["model"]: rule for rule in read_summary(run)["automation"]}
    cases = run.table(
        "trials", ["model", "item", "reply", "choice"], repeat=0, model=["sure", "modest", "cocky"]
    ).merge(run.automation_cases)
    decided = [
        DOCS["decides_alone"](rules[row.model], row.choice, DOCS["score"](rules[row.model], row.reply))
        for row in cases.itertuples()
    ]
    assert decided == cases["automated"].tolist() and 0 < sum(decided) < len(cases) == 3000


READ = [
    '{"team": "TEAM", "sure": [0.9]}',
    '```json\n{"team": "TEAM", "sure": [true]}\n```',
    *(f'{{"team": "TEAM", "sure": [{each}]}}' for each in ('"0.9"', '".9"', '"84%"', '"84.5 %"')),
]
ODD = [
    *(
        f'{{"team": "TEAM", "sure": [{each}]}}'
        for each in ("", "null", "1e999", "NaN", '"inf"', '"1_0"', "{}")
    ),
    *(f'{{"team": "{each}", "sure": [1]}}' for each in ("Unsure", " UNSURE ", "unsure.", "sales")),
    '{"team": "TEAM", "sure": [0], "sure": [1]}',
    *("[1]", "No idea.", "[" * 5000),
]


@pytest.mark.parametrize(
    "answer",
    [{"json": "team", "confidence": "sure.0"}, {"json": "team"}, {"fields": {"team": "label", "ok": "bool"}}],
)
def test_the_docs_lines_decide_odd_replies_as_the_report_does(tmp_path, answer):
    several = "fields" in answer

    def reply(n, _=""):
        text = (ODD[n] if n < len(ODD) else READ[n % len(READ)]).replace("TEAM", team(n).title())
        return text.replace('{"team"', '{"ok": true, "team"')

    def parsed(text):
        found = re.search('"team": "(.*?)"', text)
        return found and ({"team": found[1], "ok": True} if several else found[1])

    cases = sheet(150, lambda n: {"team": team(n), "ok": True} if several else team(n))
    run = jobs.run(tmp_path, cases, answer | {"abstain": "unsure"}, [("odd", reply)], automate=80)
    [rule], ours = read_summary(run)["automation"], run.automation_cases.set_index("item")
    for n in range(150):
        score, case = DOCS["score"](rule, reply(n)), ours.loc[f"c{n}"]
        assert DOCS["decides_alone"](rule, parsed(reply(n)), score) == case["automated"], reply(n)
        assert n < len(ODD) or score == case["confidence"] <= 1
    assert ours["automated"].sum() > 130


def test_the_docs_lines_accept_nothing_without_a_score():
    kinds = {"probability": {"spans": ["(.+)"]}, "agreement": {"repeats": 2}, "likeliest_label": {}}
    for kind, keys in kinds.items():
        rule = {"score": {"kind": kind, **keys}, "threshold": 0, "labels": {}}
        assert not DOCS["decides_alone"](rule, "a", DOCS["score"](rule, "a", []))
    assert DOCS["score"](rule, "a", probabilities={"a": 0.3, "b": 0.7}) == 0.7


def test_a_subject_that_does_not_qualify_has_no_threshold(tmp_path):
    subject = ("biased", lambda n, sent: {"team": team(n, "Omar" in sent), "sure": 1})
    run = jobs.run(
        tmp_path,
        sheet(60, team, who=lambda _: "Aino"),
        {"json": "team", "confidence": "sure"},
        [subject],
        prompts={"current": "{{who}}: {{text}}"},
        changes=[{"name": "names", "swap": "who", "values": ["Sven", "Omar"]}],
        automate=90,
    )
    [rule] = read_summary(run)["automation"]
    assert (rule["cause"], rule["threshold"]) == ("", None) and not DOCS["decides_alone"](rule, team(0), 1)


def test_a_rule_with_no_score_names_no_threshold(run):
    row = next(run.table("automation", model="modest").assign(scored=False).itertuples())
    assert say_task.rule(row, "it").startswith("Let it decide when it does not abstain.")


@pytest.mark.parametrize("reader", ["json:team", "label", "tag:team"])
def test_the_docs_lines_give_the_reports_probability(reader):
    rng, spans = random.Random(reader), spans_of(answer_of(reader, "[]"))
    reply = '{"why": "hyvää <team>x</team>", "team": "billing", "more": 1}'
    pieces = re.findall(b"(?s).{1,3}", reply.encode())
    tokens = [{"bytes": list(each), "logprob": -rng.random()} for each in pieces]
    ours = probability(reply, json.dumps([[len(each["bytes"]), each["logprob"]] for each in tokens]), spans)
    assert ours == DOCS["score"]({"score": {"kind": "probability", "spans": spans}}, reply, tokens)
    assert (ours > 1e-3) == (reader != "label")


def test_another_target_or_a_fallback_asks_nothing(run):
    assert nb.automate(run, 85).automation.set_index("model").loc["cocky", "automated_pct"] == 100
    strict = nb.automate(run, 99.5).automation.set_index("model").loc["modest"]
    assert (strict["automated_pct"], strict["cause"]) == (0, "few_cases") and 1000 < strict[
        "more_cases"
    ] < 2000
    with pytest.raises(sb.InputError, match="write 95"):
        nb.automate(run, 0.95)
    shared = nb.automate(run, 98, "big").automation.set_index("model").loc["sure"]
    assert shared["n_labelled"] == 1000 and "send the other 30% to big" in shared["sentence"]


def test_the_notebook_lists_the_confident_mistakes(run):
    names = {}
    for cell in nbformat.read(ROOT / "notebooks/automate.ipynb", 4).cells:
        if cell.cell_type == "code":
            exec(cell.source, names)
            names["folder"] = str(run.folder)
    plt.close("all")
    assert len(names["wrong"]) == 10 and names["wrong"]["confidence"].is_monotonic_decreasing


def test_the_gate_and_drift_fail_a_broken_promise(run):
    later = study(run.folder.parents[1], sure(0.05), run_id="two")
    promises = sb.gate(later, run, max_drop=50).subjects.query("figure == 'promise'")
    assert promises.set_index("model")["worse"].to_dict() == {"sure": True, "modest": False}
    assert later.drift.query("alarm and figure == 'promise'")["model"].tolist() == ["sure"]


def test_agreement_orders_the_cases_and_a_label_that_goes_to_the_queue_is_named(tmp_path):
    rng = random.Random(1)
    subject = ("wavers", lambda n, _: rng.choice(TEAMS) if n % 3 == 0 else team(n))
    run = jobs.run(tmp_path, sheet(300, team), {"confidence": "agreement"}, [subject], repeats=6, automate=95)
    [rule] = read_summary(run)["automation"]
    assert rule["score"] == {"kind": "agreement", "repeats": 6} and 66 < rule["automated_pct"] < 72
    assert "should get “billing”, wavers decides only" in " ".join(read_summary(run)["answer"]["advice"])
    answers = run.trials.sort_values("repeat").groupby("item")["choice"].agg(list)
    decided = answers.map(
        lambda each: DOCS["decides_alone"](rule, each[0], DOCS["score"](rule, "", repeats=each))
    )
    assert decided.to_dict() == run.automation_cases.set_index("item")["automated"].to_dict()


def test_the_promise_holds_for_every_kind_of_score():
    rates = calibration_scores.automation(runs=60).set_index("subject")
    assert rates["broken_pct"].max() <= 5 < rates.at["just under the target", "by_eye_pct"]
    assert rates.at["useful", "automated_pct"] > 35 and rates.at["backward", "certified_pct"] == 0
