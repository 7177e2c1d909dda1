"""Trying a prompt: what is asked, what is reused, what is said, and what a run then makes of it."""

import math
import re
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

import swaybench as sb
from support import jobs, task
from support.service import STOPS, Service, completion
from support.sites import without_pages
from support.task import claims, model, truth, wrong_on
from swaybench import cli
from swaybench.pipeline.attempts import DAY_S
from swaybench.pipeline.gating import gate_study
from swaybench.pipeline.planning import Plan
from swaybench.publishing.baseline import write_baseline
from swaybench.publishing.disclosure import Disclosure
from swaybench.publishing.publish import publish
from swaybench.runs.attempts import Attempts
from swaybench.runs.run import study_runs
from swaybench.show.attempt import history_text, prompts_text
from swaybench.show.findings import findings_of
from swaybench.stats.paired import paired_test
from swaybench.stats.signs import sign_p
from swaybench.suites.sections import suite_of
from swaybench.suites.study import load_study
from swaybench.suites.task.cases import load_task
from swaybench.suites.task.held_out import held_out

PRICE = {"input": 1000, "output": 0}  # 2 cents a call


def study(*models, system="Decide.", name="current", n=30, **keys):
    prompts = {name: {"system": system, "user": "{{text}}"}}
    return task.study(*models, **{"cases": claims(n), "prompts": prompts, "changes": []} | keys)


def hidden(cases, **keys):
    return held_out(load_task(load_study(study(cases=cases, **keys)).task))


def rightly(request):
    return truth(int(re.search(r"\d+", request.text)[0]))


def written(folder, keys):
    keys["task"]["cases"].to_csv(folder / "cases.csv", index=False)
    (path := folder / "study.yaml").write_text(
        yaml.safe_dump(keys | {"task": keys["task"] | {"cases": "cases.csv"}})
    )
    return path


@pytest.fixture
def later(monkeypatch):
    clock = time.time
    return lambda days: monkeypatch.setattr(time, "time", lambda: clock() + days * DAY_S)


def test_it_says_what_it_mended_and_broke_also_under_a_new_name(tmp_path):
    def rule(number, sent):
        return wrong_on({20} if "<b>well" in sent else range(10))(number, sent)

    first = sb.attempt(study(model("app", rule)), out=tmp_path)
    assert first.accuracy_pct == pytest.approx(200 / 3) and first.fixed == first.broken == []
    assert "Nothing is held out under 50 cases" in str(first)
    cases = claims(30)
    cases.loc[0, "expected"] = "reject"  # so its new answer is wrong, and no break
    second = sb.attempt(
        study(model("app", rule), system="Decide <b>well.", name="new", cases=cases), out=tmp_path
    )
    assert (second.fixed, second.broken) == ([f"c{n}" for n in range(1, 10)], ["c20"])
    assert "(“current”): 9 mended, 1 broken. That is better, by more than chance (p = 0.021)." in str(second)
    assert "Not compared: 1 case" in str(second)
    page = second._repr_html_()
    assert "<mark>" in page and "Claim 20 covers" in page and "<b>" not in page
    assert second.history[["attempt", "prompt_name"]].to_numpy().tolist() == [[1, "current"], [2, "new"]]
    assert not study_runs(tmp_path / "claims")


def test_a_forced_model_is_scored_by_its_likeliest_label_as_in_a_run(tmp_path):
    unsure = {"id": "m", "backend": "simulated", "answering": "forced", "noise_pct": 40, "wrong_pct": 20}
    tried, run = (
        sb.attempt(study(unsure, n=40), out=tmp_path),
        sb.run(study(unsure, n=40), out=tmp_path, report=False),
    )
    assert run.trials.groupby("item")["choice"].nunique().gt(1).any()
    assert tried.accuracy_pct == pytest.approx(run.task["accuracy_pct"].item())
    assert tried.cases["answer"].tolist() == run.task_cases["answer"].tolist()


@pytest.mark.parametrize(
    ("before", "after", "keys", "said"),
    [
        (
            lambda n: "unsure" if n >= 20 else wrong_on(range(7))(n, ""),
            lambda n: wrong_on(range(20, 45))(n, ""),
            {"answer": {"abstain": "unsure"}},
            "7 mended, 25 broken. That is worse",
        ),
        (
            lambda n: "unsure" if n >= 10 else truth(n),
            lambda n: wrong_on(range(10, 15))(n, ""),
            {"answer": {"abstain": "unsure"}},
            "30 mended, 5 broken. But accuracy moved the other way.",
        ),
        (
            lambda n: "reject",
            lambda n: wrong_on({1, 2})(n, ""),
            {"costs": {"reject": {"approve": 50}}},
            "15 mended, 2 broken. But the cost of mistakes moved the other way.",
        ),
    ],
    ids=["abstentions turn wrong", "some turn wrong", "few dear mistakes"],
)
def test_nothing_is_called_better_that_is_less_accurate_or_dearer(tmp_path, before, after, keys, said):
    sb.attempt(study(model("app", lambda n, _: before(n)), n=45, **keys), out=tmp_path)
    assert said in str(sb.attempt(study(model("app", lambda n, _: after(n)), n=45, **keys), out=tmp_path))


def test_the_sign_test_is_the_paired_test():
    for ups, downs in [(1, 0), (3, 3), (9, 1), (12, 25), (230, 200)]:
        before = [[1, 0]] * ups + [[0, 1]] * downs
        assert sign_p(ups, downs) == pytest.approx(
            paired_test(before, [each[::-1] for each in before]).p_value
        )


def test_several_subjects_are_each_compared_with_their_own_past(tmp_path):
    logged = {"id": "production", "backend": "logged", "column": "said"}
    cases = claims(30).assign(said=lambda sheet: sheet["expected"])
    both = {"current": "Old. {{text}}", "other": "Other. {{text}}"}
    good = model("good", lambda n, sent: wrong_on({1, 2} if "Old" in sent else {1})(n, sent))
    models = model("poor", wrong_on(range(8))), good, logged
    sb.attempt(study(*models, cases=cases, prompts={"current": both["current"]}), out=tmp_path)
    done = sb.attempt(study(*models, cases=cases, prompts=both), out=tmp_path)
    assert done.subjects["model"].tolist() == ["good", "good", "poor", "poor", "production"]
    assert done.subjects["n_fixed"].tolist() == [1, 0, 0, 0, 0]
    assert done.fixed == ["c2"] and done.accuracy_pct == pytest.approx(2900 / 30)


def test_the_days_replies_are_reused_and_no_older_ones(tmp_path, later, unscored):
    with Service(rightly) as service:

        def calls(**keys):
            before = len(service.requests)
            assert sb.attempt(study(service.entry(batch=True), n=6, **keys), out=tmp_path).accuracy_pct == 100
            return len(service.requests) - before

        sb.run(study(service.entry(), n=6, system="Ran."), out=tmp_path, report=False)
        assert [calls(), calls(system="Edited."), calls(name="renamed")] == [6, 6, 0]
        later(0.9)
        assert [calls(), calls(system="Ran.")] == [0, 0]
        later(1.1)
        assert [calls(), calls(system="Ran.")] == [6, 6]


def test_a_function_is_asked_again_after_an_edit_or_with_no_version(tmp_path):
    def asked(*models):
        return int(re.search(r"Asked (\d+)", str(sb.attempt(study(*models), out=tmp_path)))[1])

    rules = [truth, truth, task.opposite, truth]
    assert [asked(model("app", rule, version="1")) for rule in rules] == [30, 0, 30, 0]
    assert [asked(model("app")), asked(model("app"))] == [30, 30]


def test_the_budget_covers_a_days_attempts_and_an_unfinished_one_resumes(tmp_path, later):
    with Service(rightly) as service:

        def tried(system, budget_usd):
            keys = study(service.entry(price_per_mtok=PRICE, concurrency=1), n=10, system=system)
            return sb.attempt(keys | {"budget_usd": budget_usd}, out=tmp_path)

        assert tried("One.", 0.45).cost_usd == pytest.approx(0.2)
        cut = tried("Two.", 0.45)
        assert not cut.finished and math.isnan(cut.accuracy_pct) and cut.cases.empty
        assert "is unfinished" in str(cut) and "last 24 hours" in cut._repr_html_()
        assert "(unfinished)" in history_text(Attempts(tmp_path / "claims"))
        done = tried("Two.", 1)
        assert (done.number, done.accuracy_pct, len(service.requests)) == (2, 100, 20)
        assert done.cost_usd == pytest.approx(0.2)
        later(1.1)
        assert tried("Three.", 0.45).finished


def test_with_no_budget_it_stops_far_past_what_it_announced(tmp_path):
    with Service(lambda request: completion("reject", usage=(20, 1000))) as service:
        dear = service.entry(price_per_mtok={"input": 0, "output": 1000}, concurrency=1)
        done = sb.attempt(study(dear), out=tmp_path)
    assert not done.finished and "was announced" in str(done) and len(service.requests) < 10


def test_fields_and_costs_are_scored_and_a_copy_counts_once(tmp_path):
    keys = jobs.everything(45)  # wrong on tickets 1, 21 and 41; the mistake on 21 costs 5
    cases = keys["task"]["cases"]
    cases.loc[2] = cases.loc[1].replace("c1", "copy")
    done = sb.attempt(keys, out=tmp_path)
    assert done.accuracy_pct == pytest.approx(100 * 41 / 44)
    assert done.subjects["error_cost"][0] == pytest.approx(7 / 44)
    assert "The weakest field is team, at 93%. Mistakes cost 0.16 a case." in str(done)


def test_under_a_limit_the_labels_weigh_as_in_the_sheet(tmp_path):
    done = sb.attempt(study(model("app", lambda *_: "reject"), limit=10), out=tmp_path)
    assert done.cases["right"].mean() == 0.5 and done.accuracy_pct == pytest.approx(200 / 3)


def test_a_case_that_became_an_example_is_not_mended(tmp_path):
    app = model("app", wrong_on({4}))
    sb.attempt(study(app), out=tmp_path)
    done = sb.attempt(study(app, system=f"Reject this: {claims()['text'][4]}"), out=tmp_path)
    assert not done.fixed and "No longer asked: 1 case" in str(done)


def checked(judge, **more):
    def even(reply, row):
        return 1 / int(row["id"][1:]) and int(row["id"][1:]) % 2 == 0

    checks = {"named": {"judge": "hosted", "ask": "Does it name {{id}}?"}, "even": {"python": even}}
    app = model("app", lambda n, _: f"About c{n}." if n != 2 else "About nothing.", version="1")
    return study(app, judge, cases=claims(12).drop(columns="expected"), answer={"checks": checks}) | more


def reading(request):
    name = re.search(r"name (c\d+)", request.text)[1]
    return "hm" if name == "c4" else "yes" if f"About {name}." in request.text else "no"


def test_a_function_and_a_judge_check_an_attempt_and_no_verdict_is_no_pass(tmp_path, unscored):
    with Service(reading) as service:
        judge = service.entry(price_per_mtok=PRICE)
        assert not sb.attempt(checked(judge, budget_usd=0.01), out=tmp_path).finished
        sb.run(checked(judge, budget_usd=50), out=tmp_path, report=False)
        n_calls, done = len(service.requests), sb.attempt(checked(judge), out=tmp_path)
    right = done.cases.set_index("case")["right"]
    assert list(right.index[right == 1]) == ["c6", "c8", "c10"] and list(right.index[right.isna()]) == [
        "c0",
        "c4",
    ]
    assert done.accuracy_pct == 30 and "no verdict on 2 cases" in str(done) and "ZeroDivision" in str(done)
    assert done.subjects["model"].tolist() == ["app"]
    assert len(service.requests) == n_calls  # the run's verdicts are reused


def test_a_judge_that_says_yes_to_anything_passes_nothing(tmp_path):
    with Service(lambda request: "yes") as service:
        done = sb.attempt(checked(service.entry()), out=tmp_path)
    assert done.accuracy_pct == 0 and "its verdicts do not count" in str(done)


def test_the_held_out_part_is_fixed_by_id_and_takes_in_copies():
    few, many = hidden(claims(100)), hidden(claims(1000))
    assert few == many & set(claims(100)["id"]) and 260 < len(many) < 340
    assert not hidden(claims(49)) and hidden(claims(50))
    example = f"For example: {claims(50)['text'][0]}"
    assert hidden(claims(50), system=example) == hidden(claims(50)) - {"c0"}
    copies = claims(100).assign(id=lambda c: "copy " + c["id"], text=lambda c: c["text"].str.upper())
    both = hidden(pd.concat([claims(100), copies], ignore_index=True))
    assert both >= few and {f"copy {each}" for each in few} <= both


def test_held_out_cases_are_never_asked_or_shown(tmp_path):
    with Service(lambda request: "approve") as service:
        for keys in ({"limit": 20}, {}):
            done = sb.attempt(study(service.entry(), n=60, **keys), out=tmp_path)
    sent = {"c" + re.search(r"\d+", each.text)[0] for each in service.requests}
    assert sent == set(done.cases["case"]) == set(claims(60)["id"]) - hidden(claims(60))
    assert set(re.findall(r"\bc\d+\b", str(done) + done._repr_html_())) <= sent


@pytest.mark.parametrize("ids", [{"id": list(claims(60)["id"])}, {}])
def test_a_text_is_the_same_case_under_another_id(ids, tmp_path, unscored):
    app = model("app", wrong_on(range(20)))
    first = sb.attempt(study(app, n=60), out=tmp_path)
    moved = study(app, cases=claims(60).drop(columns="id").iloc[::-1].assign(**ids))
    second = sb.attempt(moved, out=tmp_path)
    assert set(second.cases["text"]) == set(first.cases["text"])
    assert "no case mended, and none broken" in str(second) and "No" not in str(second)
    assert f"{60 - len(first.cases)} cases are held out" in str(second)
    run = sb.run(moved, out=tmp_path, report=False)
    assert set(run.task_held_out["case"]) == set(run.task_sheet["case"]) - set(second.cases["case"])


def test_cases_are_still_compared_when_the_prompt_names_another_column(tmp_path):
    cases = claims(30).rename(columns={"text": "claim"}).assign(a="x", b="y")
    sb.attempt(
        study(model("app", wrong_on({3})), cases=cases, prompts={"p": "{{claim}} {{a}}"}), out=tmp_path
    )
    wider = study(model("app"), cases=cases, prompts={"p": "{{claim}} {{a}} {{b}}"})
    assert sb.attempt(wider, out=tmp_path).fixed == ["c3"]


def test_a_plans_examples_are_open_cases():
    cases = claims(60).sort_values("id", key=lambda ids: ~ids.isin(hidden(claims(60))))
    _, tables, remarks = suite_of(load_study(study(cases=cases, changes=["uppercase"])))
    shown = re.findall(r"(?:Claim |In case c)(\d+)", f"{tables['intake']['text'].tolist()} {remarks}")
    assert len(shown) == 2 and not {f"c{each}" for each in shown} & hidden(cases)


def test_a_run_holds_out_only_what_no_attempt_saw(tmp_path, unscored):
    app = model("app")
    assert not sb.run(study(app), out=tmp_path, run_id="before", report=False).has("task_held_out")
    sb.attempt(study(app, n=40), out=tmp_path)
    sb.attempt(study(app, n=80), out=tmp_path)
    cases = claims(90)
    cases.loc[89, "text"] = cases.loc[0, "text"]
    run = sb.run(study(app, cases=cases), out=tmp_path, run_id="after", report=False)
    new = {f"c{n}" for n in range(80, 89)}
    assert set(run.task_held_out["case"]) == hidden(claims(80)) - set(claims(40)["id"]) | new
    sb.attempt(study(app, cases=cases), out=tmp_path)
    assert Plan(load_study(study(app, cases=cases)), run).matches(run, wholly=True)


APP = """
import random, re

def ask(messages):
    number = int(re.search(r"\\d+", messages[-1]["content"])[0])
    right = random.Random(f"{messages[0]['content']} {number}").random() < 0.8
    return "approve" if (number % 3 == 0) == right else "reject"
"""


@pytest.mark.slow
def test_the_best_of_ten_equal_prompts_gets_no_false_pass_here_or_on_a_site(tmp_path, request):
    """Each is right on 80% of cases. At this seed, the best one clears a floor of 80% on all cases."""
    (tmp_path / "coin_app.py").write_text(APP)
    out, app = tmp_path / "outputs", {"id": "app", "backend": "python", "function": "coin_app:ask"}

    def path(number):
        return written(tmp_path, study(app, system=f"Try 15.{number}.", n=400, min_accuracy_pct=80))

    scores = [sb.attempt(path(number), out=out).accuracy_pct for number in range(10)]
    best = path(scores.index(max(scores)))
    run = sb.run(best, out=out, run_id="r1", report=False)
    assert run.task["accuracy_low_pct"].item() > 80
    assert run.table("scorecard", check="accuracy")["result"].item() == "unknown"
    assert run.task["held_out_accuracy_pct"].item() < max(scores)
    assert run.manifest["judged_on_held_out"] == [{"model": "app", "prompt_name": "current"}]

    write_baseline(best, tmp_path / "baseline", out)
    assert sb.open_run(tmp_path / "baseline").task_held_out.equals(run.task_held_out)
    with without_pages():
        publish(best, tmp_path / "site", out, Disclosure(task=True))
    shown = pd.read_csv(tmp_path / "site/tables/held_out_accuracy.csv").iloc[0]
    assert shown.rests and shown.accuracy_pct == pytest.approx(run.task["held_out_accuracy_pct"].item(), 1e-4)

    request.getfixturevalue("unscored")
    sb.run(best, out=out, run_id="r2", report=False)
    sb.attempt(best, out=out)
    assert gate_study(load_study(best), out, None, str(tmp_path / "baseline"), 2, ()).status == 0


def test_a_pass_on_too_few_held_out_cases_allows_for_the_attempts(tmp_path):
    (tmp_path / "near_app.py").write_text(re.sub("right = .*", "right = number % 9 != 1", APP))
    app = {"id": "app", "backend": "python", "function": "near_app:ask"}
    out, path = tmp_path / "outputs", written(tmp_path, study(app, n=100, min_accuracy_pct=80))

    def checked(run_id):
        run = sb.run(path, out=out, run_id=run_id, report=False)
        assert run.task["accuracy_pct"].item() == 89
        return run.table("scorecard", check="accuracy")["result"].item()

    assert checked("untuned") == "pass"
    for _ in range(10):
        sb.attempt(path, out=out)
    assert checked("tuned") == "unknown"
    with without_pages():
        publish(path, tmp_path / "site", out, Disclosure(task=True))
    card = pd.read_csv(tmp_path / "site/tables/scorecard.csv")
    assert card.query("check == 'accuracy' and run == 'tuned'")["cause"].item() == "near_floor"
    advice = " ".join(findings_of(sb.open_run(out / "claims/tuned")).advice())
    assert re.search(r"right on \d+% of 34 held-out cases", advice)


def test_a_prompt_is_had_back_as_it_was_written(tmp_path):
    text = "Reply as {% raw %}{{label}}{% endraw %}.\n\n  Thank you."
    (file := tmp_path / "system.txt").write_text(text)
    sb.attempt(study(prompts={"a/b": {"system_file": file, "user": "{{text}}"}}), out=tmp_path)
    file.unlink()
    shown = prompts_text(attempts := Attempts(tmp_path / "claims"), 1)
    assert text in shown and Path(re.search(r"system: (.*)", shown)[1]).read_text() == f"{text}\n"
    with pytest.raises(sb.InputError, match="no attempt 2; the last is 1"):
        prompts_text(attempts, 2)
    (attempts.folder / "seen.json").unlink()
    with pytest.raises(sb.InputError, match="damaged or missing"):
        sb.run(study(), out=tmp_path)


def test_a_study_with_no_task_is_refused(tmp_path):
    with pytest.raises(sb.InputError, match="no `task`"):
        sb.attempt({"name": "banks", "models": [model("app")], "stability": {}}, out=tmp_path)


def test_the_command_exits_with_1_until_it_is_finished_and_loads_nothing_slow(tmp_path, monkeypatch):
    def swaybench():
        command = [sys.executable, "-X", "importtime", "-m", "swaybench", "try", path]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    with Service(lambda request: STOPS["no credit"][0]) as service:
        path = written(tmp_path, study(service.entry(), n=6))
        assert (cut := swaybench()).returncode == 1 and "Attempt 1 is unfinished" in cut.stdout
        service.script = rightly
        assert (done := swaybench()).returncode == 0 and "right on 100% of 6 cases" in done.stdout
    slow = r"matplotlib|seaborn|sklearn|IPython|jinja2|scipy\.(special|stats)|swaybench\.(analysis|banks)"
    assert not re.search(rf"\| +({slow})\b", done.stderr)
    monkeypatch.setattr("gc.set_threshold", lambda _: None)
    listing = CliRunner().invoke(cli.app, ["try", str(path), "--history", "--out", str(tmp_path / "outputs")])
    assert re.search(r"1 .* hosted +current +6 +100\.0", listing.stdout)
