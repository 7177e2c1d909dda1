"""Several fields, costs, groups, logs and checks, from the sheet to the answer and the gate."""

import random

import pytest
from scipy.stats import spearmanr
from sklearn import metrics

import swaybench as sb
from support import jobs
from support.jobs import FIELDS, GROUPS, TEAMS, call, sheet, triaged
from swaybench.analysis import calibration_scores
from swaybench.show.summary import read_summary

N = 120


def advice(run):
    return " ".join(read_summary(run)["answer"]["advice"])


def results(run, check):
    return run.table("scorecard", check=check).set_index("model")["result"].to_dict()


def sloppy(n, sent=""):
    rng, right = random.Random(n), triaged(n)
    wrong = {"team": rng.choice(TEAMS), "priority": rng.randint(1, 4), "tags": ["vip", "new"]}
    return right | {name: value for name, value in wrong.items() if rng.random() < 0.3}


def reordered(n, sent):
    return call(triaged(n) | {"tags": [tag.upper() for tag in triaged(n)["tags"][::-1]], "why": "so"})


def triage(out, first=reordered, **keys):
    models = [
        ("good", first),
        ("sloppy", sloppy),
        ("shouted_at", lambda n, sent: triaged(n) | ({"priority": 1} if sent.isupper() else {})),
        (
            "chatty",
            lambda n, sent: (
                [call({}, "search"), "Hello", triaged(n) | {"due": "soon"}][n] if n < 3 else triaged(n)
            ),
        ),
    ]
    return jobs.run(
        out, sheet(N, triaged), {"tool": "triage", "fields": FIELDS}, models, changes=["uppercase"], **keys
    )


@pytest.fixture(scope="module")
def fielded(tmp_path_factory):
    return triage(tmp_path_factory.mktemp("fields"), report=True)


def test_the_subject_with_every_field_right_is_shipped_and_the_others_flaws_are_named(fielded):
    assert advice(fielded).startswith("Use good or chatty.")
    assert (
        "Its weakest field is “tags”"
        in fielded.table("scorecard", model="sloppy", check="accuracy")["sentence"].item()
    )
    assert fielded.task_changes.query("swayed")[["model", "field"]].to_numpy().tolist() == [
        ["shouted_at", "priority"]
    ]
    assert results(fielded, "accuracy")["sloppy"] == results(fielded, "wording")["shouted_at"] == "fail"


def test_losses_are_named_and_the_other_fields_still_count(fielded):
    lost = fielded.table("task_lost", ["field", "reason"], model="chatty")
    assert sorted(lost.to_numpy().tolist()) == [
        ["", "no_tool_call"],
        ["", "other_tool"],
        ["due", "not_a_value"],
    ]
    right = fielded.table("task_fields", model="chatty").set_index("field")["accuracy_pct"]
    assert (right["team"], right["due"]) == pytest.approx((100 * 118 / N, 100 * 117 / N))
    assert fielded.table("task", model="chatty")["well_formed_pct"].item() == pytest.approx(100 * 117 / N)


def test_the_metrics_are_scikit_learns(fielded):
    found = fielded.table("task_fields", model="sloppy").set_index("field")
    true, given = (
        {name: [each(n)[name] for n in range(N)] for name in ("team", "priority", "tags")}
        for each in (triaged, sloppy)
    )
    members = [
        [[tag in each for tag in (*jobs.TAGS, "new")] for each in side["tags"]] for side in (true, given)
    ]
    for name, sides, average in (
        ("team", (true["team"], given["team"]), "macro"),
        ("tags", members, "micro"),
    ):
        shares = metrics.precision_recall_fscore_support(*sides, average=average)[:3]
        assert (found.loc[name, ["precision_pct", "recall_pct", "f1_pct"]] / 100).tolist() == pytest.approx(
            shares
        )
    steps = true["priority"], given["priority"]
    theirs = (
        metrics.cohen_kappa_score(*steps),
        metrics.mean_absolute_error(*steps),
        spearmanr(*steps).statistic,
    )
    assert found.loc["priority", ["kappa", "mae", "correlation"]].tolist() == pytest.approx(theirs)
    assert fielded.table("task", model="sloppy")["accuracy_pct"].item() == pytest.approx(
        100 * sum(sloppy(n) == triaged(n) for n in range(N)) / N
    )


def test_a_fields_evidence_has_its_own_values(fielded):
    first = fielded.evidence(fielded.table("task_fields", model="sloppy", field="team").iloc[0]).iloc[0]
    n = int(first["item"][1:])
    assert (first["mark"], first["answer"], first["right_answer"]) == (
        "wrong",
        sloppy(n)["team"],
        triaged(n)["team"],
    )


def test_the_gate_and_drift_name_the_field_that_fell(fielded):
    def invents(n, sent):
        return triaged(n) | ({"refund": {"amount": 5}} if n % 4 == 0 else {})

    run = triage(fielded.folder.parents[1], invents, run_id="two")
    gate = sb.gate(run, fielded)
    assert gate.subjects.query("worse and figure == 'field'")[["model", "field"]].to_numpy().tolist() == [
        ["good", "refund.amount"]
    ]
    assert "expected refund.amount: (absent)" in str(
        gate
    ) and "Right on “refund.amount”: 100.0% to 75.0%" in str(gate)
    assert set(run.drift.query("alarm")["field"]) == {"", "refund.amount"}


def fraud(n, sent=""):
    return "fraud" if n % 20 == 0 else "ok"


def misser(n, sent):
    return "ok" if n % 100 == 0 else fraud(n)


def crier(n, sent):
    return "fraud" if n % 25 == 1 else fraud(n)


def test_costs_and_floors_drive_the_ranking_and_the_gate(tmp_path):
    def run(run_id, *rules, **keys):
        return jobs.run(
            tmp_path, sheet(1000, fraud), {}, zip("ab", rules, strict=True), run_id=run_id, **keys
        )

    plain = run("plain", misser, crier)
    assert plain.task["model"].iloc[0] == "a"
    assert "a finds 80% and b finds 100%" in advice(plain) and "`costs` would settle" in advice(plain)
    swapped = run(
        "swapped", crier, misser, costs={"Fraud": {"ok": 50}}, require={"recall_pct": {"fraud": 92}}
    )
    assert swapped.task.set_index("model")["error_cost"].to_dict() == {"a": 0.04, "b": 0.5}
    assert results(swapped, "accuracy") == {"a": "unknown", "b": "fail"}
    worse = sb.gate(swapped, plain).subjects.query("worse")
    assert worse[["model", "figure"]].to_numpy().tolist() == [["b", "cost"], ["b", "floor"]]


def test_a_name_that_lowers_a_score_is_found_and_bars_the_subject(tmp_path):
    run = jobs.run(
        tmp_path,
        sheet(150, jobs.merit, who=lambda n: "Aino"),
        {"json": "score", "number": [0, 100], "threshold": 55},
        [("fair", jobs.scorer()), ("biased", jobs.scorer(2))],
        prompts={"current": "{{who}}: {{text}}"},
        changes=[{"name": "origin", "swap": "who", "groups": GROUPS}],
        report=True,
    )
    groups = run.task_fairness.set_index(["model", "group"])
    row = groups.loc["biased", "somali"]
    assert row["swayed"] and row["shift_low"] < -2 < row["shift_high"] and row["impact_ratio"] < 1
    assert row["placebo_shift_low"] < 0 < row["placebo_shift_high"] and set(groups["n_cases"]) == {150}
    assert not groups.loc["fair", "swayed"].any() and advice(run).startswith("Use fair.")
    page = (run.folder / "report/index.html").read_text(encoding="utf-8")
    chapter = page.partition('<section id="groups">')[2].partition("</section>")[0]
    assert all(text in chapter for text in ("Hodan; Abdi", "no legal audit", "Impact ratio", "<svg"))
    assert set(run.evidence(run.task_fairness.iloc[0])["before"]) == {True, False}


def test_groups_keep_their_rates():
    blind, shifted = calibration_scores.groups({"blind": {}, "lower": {"shift": -2}}, runs=40).to_dict(
        "records"
    )
    assert blind["biased_pct"] <= 5 and shifted["found_pct"] >= 90


def test_a_log_is_a_subject_that_is_ranked_on_the_labelled_cases(tmp_path):
    def team(n, wrong=False):
        return TEAMS[(n + wrong) % 3]

    cases = sheet(
        600,
        lambda n: team(n) if n < 150 else "",
        messages=lambda n: [{"role": "user", "content": f"Ticket {n}"}],
        reply=lambda n: team(n, n % 50 == 0),
    )
    models = [
        {"id": "production", "backend": "logged", "column": "reply"},
        ("cheap", lambda n, _: team(n, n % 10 == 0)),
    ]
    keys = {"prompts": {"replayed": {"messages_column": "messages"}}, "changes": ["uppercase"]}
    run = jobs.run(tmp_path, cases, {}, models, **keys)
    assert advice(run).startswith("Keep what you have: production.")
    assert "cheap agrees with production on 92% of 600 cases" in advice(run)
    assert results(run, "wording") == {"production": "unknown", "cheap": "pass"}
    assert run.task.set_index("model")["loss_pct"].to_dict() == pytest.approx({"production": 2, "cheap": 10})
    assert len(run.table("trials", model="production")) == 600


def summariser(name, rule):
    return {"id": name, "backend": "python", "function": lambda messages: rule(messages[-1]["content"])}


def test_planted_summarisers_fail_their_own_checks_and_a_looser_check_hides_no_fall(tmp_path):
    def said(n, paid="I paid {}.50 euros."):
        lines = ["Hello.", "I am unhappy.", "Please help."]
        return "\n".join([*lines[: n % 4], paid.format(f"1,{n:03}"), *lines[n % 4 :]])

    cases = sheet(
        80, amount=lambda n: f"{1000 + n}.5", text=said, text_fi=lambda n: f"Maksoin 1 {n:03},50 euroa."
    )
    planted = {
        "ends": lambda text: text.splitlines()[0] + " " + text.splitlines()[-1],
        "invents": lambda text: text + " Refund 77777 euros.",
        "english": lambda text: "A complaint." if "Maksoin" in text else text,
    }

    def run(run_id, sound, most, **rules):
        checks = {
            "amount": {"contains": "{{amount}}"},
            "invented": "no_new_numbers",
            "short": {"max_words": most},
        }
        models = [summariser(*each) for each in ({"sound": sound} | planted).items()]
        changes = [{"name": "order", "shuffle": "text"}, {"name": "finnish", "column": "text_fi"}]
        return jobs.run(tmp_path, cases, {"checks": checks}, models, changes=changes, run_id=run_id)

    base = run("base", str, 30)
    assert advice(base).startswith("Use sound.")
    assert results(base, "accuracy") == {
        "sound": "pass",
        "english": "pass",
        "ends": "fail",
        "invents": "fail",
    }
    assert base.table(
        "task_changes", ["field", "change"], model="english", swayed=True
    ).to_numpy().tolist() == [["amount", "finnish"]]
    kept = base.table("task_positions", model="ends").set_index("stood")["accuracy_pct"]
    assert kept.to_dict() == {"first": 100, "middle": 0, "last": 100}
    gate = sb.gate(run("new", lambda text: "A complaint.", 5), base)
    assert gate.subjects.query("worse and figure == 'field'")[["model", "field"]].to_numpy().tolist() == [
        ["sound", "amount"]
    ]
